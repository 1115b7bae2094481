"""Finds the approved rule for an error as it happens. A hook waits for it, so it imports little."""

from dataclasses import dataclass

from akb_assets.failures import curation
from akb_assets.failures.catalogue import KNOWN
from akb_assets.failures.causes import cause_of
from akb_assets.failures.identity import mode_id_of
from akb_assets.failures.masking import essence_of, template_of
from akb_assets.skills.document import SkillRule, rules_in
from akb_assets.skills.library import current_versions
from akb_assets.skills.reminders import reminder
from akb_assets.store.workspace import Workspace

MIN_LIKENESS = 0.75


@dataclass
class FoundRule:
    skill: str
    version: int
    mode_id: str
    title: str
    text: str
    """The rule as it applies to this failure."""


def rule_for_error(
    workspace: Workspace,
    error_text: str,
    tool: str = "",
    command: str = "",
    project: str | None = None,
) -> FoundRule | None:
    """Nothing is stored. A short error is known by its tool too.

    With the shell `command` that failed, and its `project`, the rule is made concrete for them.
    """
    if not workspace.exists():
        return None
    with workspace.ledger() as ledger:
        skills = current_versions(ledger).values()
        merges = curation.merges(ledger.pins(curation.PIN))
    held = {rule: skill for skill in skills for rule in rules_in(skill.text)}
    if not held or not (rule := _best(list(held), merges, error_text, tool, project)):
        return None
    skill = held[rule]
    text = reminder(rule, command, error_text, project)
    return FoundRule(skill.name, skill.version, rule.mode_id, rule.title, text)


def _best(
    rules: list[SkillRule], merges: dict[str, str], error_text: str, tool: str, project: str | None
) -> SkillRule | None:
    text = error_text.encode(errors="replace").decode()
    causes = [cause_of(text, is_program=True), cause_of(text, tool)]
    causes = [cause for cause in causes if cause.signature]
    by_mode = {rule.mode_id: rule for rule in rules}
    for cause in causes:
        is_own = cause.is_missing_module and cause.value == project
        own_package = [KNOWN["own_package"].signature] if is_own else []
        for signature in own_package or (cause.signature, cause.family):
            mode_id = mode_id_of(cause.kind, signature)
            if rule := by_mode.get(mode_id) or by_mode.get(merges.get(mode_id, "")):
                return rule
    # A cause from the catalogue is that cause, however like another its words are.
    if not causes or any(cause.key for cause in causes):
        return None
    asked = set(essence_of(template_of(causes[0].message)).split())
    likeness = {rule: _likeness(asked, rule.signature) for rule in rules if rule.signature}
    best = max(likeness, key=likeness.__getitem__, default=None)
    return best if best and likeness[best] >= MIN_LIKENESS else None


def _likeness(asked: set[str], signature: str) -> float:
    words = set(essence_of(signature).split())
    return len(asked & words) / len(asked | words) if len(words) > 1 else 0
