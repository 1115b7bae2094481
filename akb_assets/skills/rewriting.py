"""The local rewrite: a skill's next text from its failure modes, with no model."""

import json
import re
from collections.abc import Collection, Mapping, Sequence
from contextlib import suppress

from akb_assets.knowledge import FailureMode
from akb_assets.skills.advice import listed
from akb_assets.skills.document import (
    SECTION_END,
    SECTION_HEADING,
    SECTION_START,
    SkillRule,
    rules_in,
)
from akb_assets.skills.edits import MAX_EDITS, Edit, EditError, apply_edits
from akb_assets.skills.quoting import is_plain_name
from akb_assets.skills.rules import Scope, rule_text
from akb_assets.skills.settings import DEFAULTS, SkillSettings
from akb_assets.steps.pairing import REPLY

MAX_CALLS_NAMED = 8

# By subject: the name of a new skill, what it is about, and the moment to load it.
_NEW_SKILLS = {
    "tests": ("running-tests", "running tests", "before running tests or linters"),
    "files": ("working-with-files", "handling files", "before reading, editing or removing files"),
    "git": ("using-git", "using git", "before staging, committing, pushing or resetting with git"),
    "environment": (
        "using-the-environment",
        "relying on what is installed",
        "before running tests, programs or scripts",
    ),
    "scripts": ("writing-scripts", "writing scripts", "before writing or running a script"),
    "replies": ("formatting-replies", "formatting a reply", "before the first reply of a task"),
    "tools": ("calling-tools", "calling tools", "before the first tool call of a task"),
    "work": (
        "finishing-tasks",
        "carrying out a task",
        "when planning a task, and before reporting it done or impossible",
    ),
}
_SECTION = f"\n{SECTION_START}\n{SECTION_HEADING}\n\n{SECTION_END}\n"
_COUNTED_ADVICE = re.compile(r"(?:- Do: |; or )(.+?) \(worked \d+ of \d+ times\)")


def subject_of(mode: FailureMode) -> str:
    return "git" if mode.actions and mode.actions[0].startswith("git ") else mode.subject


def new_skill_name(mode: FailureMode) -> str:
    return _NEW_SKILLS[subject_of(mode)][0]


def local_rewrite(
    current: str | None,
    modes: Sequence[FailureMode],
    *,
    name: str | None = None,
    scopes: Mapping[str, Scope] | None = None,
    retired: Collection[str] = (),
    limits: SkillSettings = DEFAULTS,
) -> str | None:
    """None if there is nothing to change. An existing skill gets at most four changes at a time.

    A rule that is there already keeps its words and counts until the advice itself changes.
    """
    ranked = sorted(modes, key=lambda mode: (-mode.support, mode.id))
    worded = [(mode, rule_text(mode, (scopes or {}).get(mode.id), limits)) for mode in ranked]
    rules = [(mode, rule) for mode, rule in worded if rule and mode.id not in retired]
    if current is None and not rules:
        return None
    start = current or _new_skill(name, [mode for mode, _ in rules[: limits.max_rules]])
    held = {rule.mode_id: rule for rule in rules_in(start)}
    steps = [[Edit(held[mode_id].text, "", "delete")] for mode_id in held if mode_id in retired]
    section = [] if SECTION_END in start else [Edit("", _SECTION, "append")]
    for mode, rule in rules:
        old = next((held[each] for each in (mode.id, *mode.merged) if each in held), None)
        if old is None:
            steps.append([*section, Edit(SECTION_END, rule, "insert_before")])
        elif _is_overtaken(old, rule):
            steps.append([Edit(old.text, rule, "replace")])
    text, changes = start, 0
    for step in steps:
        # A rule that does not fit the budget is passed over for a shorter one.
        with suppress(EditError):
            edited = apply_edits(text, step[-1:] if SECTION_END in text else step, limits)
            if len(rules_in(edited)) <= max(limits.max_rules, len(rules_in(text))):
                text, changes = edited, changes + 1
        if current and changes == MAX_EDITS:
            break
    return text if changes else None


def _is_overtaken(old: SkillRule, new: str) -> bool:
    """Advice that someone has reworded no longer has AKB's counts, and is left alone."""
    advice = set(_COUNTED_ADVICE.findall(old.text))
    return bool(advice) and advice.isdisjoint(_COUNTED_ADVICE.findall(new))


def _new_skill(name: str | None, modes: list[FailureMode]) -> str:
    default_name, about, moment = _NEW_SKILLS[subject_of(modes[0])]
    errors = [mode for mode in modes if mode.kind == "tool_error"]
    calls = dict.fromkeys(call for mode in errors for call in mode.actions[:2] if call != REPLY)
    named = [call for call in calls if is_plain_name(call) and "<" not in call][:MAX_CALLS_NAMED]
    failing = f", and when {listed(named)} fails" if named else ""
    description = f"What goes wrong here when {about}, and what works instead. "
    description += f"Use {moment}{failing}."
    name = name or default_name
    title = name.replace("-", " ").capitalize()
    return f"---\nname: {name}\ndescription: {json.dumps(description)}\n---\n\n# {title}\n"
