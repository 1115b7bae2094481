"""The audit's checks of approved skills."""

import re
from collections import defaultdict
from collections.abc import Iterator, Mapping, Set
from itertools import combinations

from akb_assets.rules.words import terms
from akb_assets.skills import document
from akb_assets.skills.settings import SkillSettings
from akb_assets.steps.tokens import estimate
from akb_assets.upkeep.likeness import alike
from akb_assets.upkeep.records import Change, Fault
from akb_assets.upkeep.repairs import with_field
from akb_assets.upkeep.wording import cut, several

SAME_PURPOSE = 0.6
"""Of the terms in two descriptions. An agent picks a skill by its description alone."""

Skills = Mapping[str, str]
"""Each name with its current text."""
_CITED_RULE = re.compile(r"\(rule (r[0-9a-f]{11})\)")


def malformed(skills: Skills, limits: SkillSettings) -> Iterator[Fault]:
    for name, text in skills.items():
        fields = document.front_matter(text)
        if fields and fields.get("name") != name and (named := with_field(text, "name", name)):
            said = f"Skill {name} has another name in its front matter."
            yield Fault("inconsistent_name", name, said, repair=Change("name_skill", name, name))
            text = named
        if faults := document.specification_faults(name, text):
            said = f"Skill {name} is invalid: {'; '.join(faults)}. Correct it, and add it again."
            yield Fault("invalid_skill", name, said, "akb skills add PATH")
        lines, tokens = len(document.lines_of(text)), estimate(len(text))
        sizes = (
            ("lines", lines, limits.max_lines),
            ("estimated tokens", tokens, limits.max_tokens),
        )
        if over := [
            f"{size:,} {unit} (at most {most:,})" for unit, size, most in sizes if size > most
        ]:
            said = (
                f"Skill {name} has {' and '.join(over)}, so AKB can add no rule to it. "
                "Move detail to files beside it."
            )
            yield Fault("long_skill", name, said, "akb skills add PATH")


def overlapping(skills: Skills, own: Set[str]) -> Iterator[Fault]:
    """`own` are the user's. The descriptions that AKB writes share a pattern, not a purpose."""
    purposes = {name: " ".join(terms(document.description_of(t))) for name, t in skills.items()}
    found = alike(purposes, SAME_PURPOSE, fits=lambda *pair: bool(own & set(pair)))
    reasons = {(one, two): "describe the same purpose" for one, two, _ in found}
    citing = defaultdict(list)
    for name, text in skills.items():
        for mode_id in {rule.mode_id for rule in document.rules_in(text)}:
            citing[mode_id].append(name)
    for mode_id, names in sorted(citing.items()):
        for pair in combinations(names, 2):
            reasons.setdefault(pair, f"both have a rule for mode {mode_id}")
    for (one, two), reason in reasons.items():
        said = f"Skills {one} and {two} {reason}. Join them, or say what sets them apart."
        yield Fault("overlapping_skills", f"{one} {two}", said, "akb skills list")


def unfounded(skills: Skills, mode_ids: Set[str], rule_ids: Set[str]) -> Iterator[Fault]:
    for name, text in skills.items():
        for rule in document.rules_in(text):
            if rule.mode_id not in mode_ids:
                said = f'Skill {name}: "{cut(rule.title)}" cites a failure mode that is gone.'
                repair = Change("drop_rule", name, rule.mode_id)
                yield Fault("lost_evidence", f"{name} {rule.mode_id}", said, repair=repair)
        if gone := set(_CITED_RULE.findall(text)) - rule_ids:
            said = f"Skill {name} cites {several(len(gone), 'rule')} that no document gives now."
            yield Fault("lost_evidence", name, said, f"akb skills diff {name}")
