"""What the stages of upkeep report. Nothing here holds trace text or an episode's id."""

from dataclasses import dataclass, field
from typing import Any, Literal, get_args

Stage = Literal["analyze", "research", "curate", "audit", "fix", "advise"]
STAGES: tuple[Stage, ...] = get_args(Stage)

GapKind = Literal["no_recovery", "no_skill", "question", "no_success", "old_rules", "unused_skill"]


@dataclass(kw_only=True)
class Gap:
    """Something that the knowledge base ought to know, and does not."""

    kind: GapKind
    id: str
    """Of the mode, question, cell, document or skill. The same in every run."""
    title: str
    question: str
    """What a page would have to answer. Empty where none could fill the gap."""
    error: str = ""
    """The failure's own words, masked, where the question is about an error."""
    tool: str = ""
    """What gave that error."""
    draft: str = ""
    """The skill whose pending draft would close the gap."""
    cost: float
    """In runs lost: see docs/upkeep.md."""
    counted_over: str
    command: str = ""


@dataclass(kw_only=True)
class Item:
    """One line of a report."""

    kind: str
    id: str
    text: str
    command: str = ""
    """What to run about it, starting with `akb`."""
    detail: dict[str, Any] = field(default_factory=dict)


FaultKind = Literal[
    "damage",
    "contradiction",
    "lost_evidence",
    "invalid_skill",
    "duplicate_mode",
    "duplicate_document",
    "inconsistent_name",
    "overlapping_skills",
    "long_skill",
    "duplicate_rule",
]
"""The most pressing first."""
Action = Literal[
    "rebuild",
    "rename_mode",
    "merge_mode",
    "retire_document",
    "drop_rule",
    "name_skill",
    "describe_skill",
]


@dataclass(frozen=True)
class Change:
    """A repair. It names what it changes by id, so an erasure has no copy to miss."""

    action: Action
    subject: str = ""
    """The mode, document or skill."""
    to: str = ""
    """The mode or document that stays, the cited mode, or the new name or description."""
    versions: tuple[int, ...] = ()
    """Of the two documents, when they were compared."""

    @property
    def key(self) -> str:
        """What a rejection is remembered by."""
        if self.action in ("merge_mode", "retire_document"):
            return " ".join([self.action, *sorted([self.subject, self.to])])
        if self.action == "drop_rule":
            return f"{self.action} {self.subject} {self.to}"
        return f"{self.action} {self.subject}"


@dataclass
class Fault:
    kind: FaultKind
    id: str
    text: str
    command: str = ""
    repair: Change | None = None
    likeness: float = 0


@dataclass(kw_only=True)
class Report:
    stage: Stage
    summary: str
    items: list[Item] = field(default_factory=list)
    """The most pressing first."""
    gaps: list[Gap] = field(default_factory=list)
    """Analyze's: the costliest first."""
    diff: str = ""
    """Advise's: a unified diff to akb.toml."""
    counts: dict[str, int] = field(default_factory=dict)
    problems: list[str] = field(default_factory=list)
    """What could not be done. Each cost one item, and the stage went on."""
    failed: bool = False
    model_calls: int = 0
    workspace: str = ""
    created_at: str = ""
