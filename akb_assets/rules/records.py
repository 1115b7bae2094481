"""What the compiler publishes. Every persona may see all of it."""

from dataclasses import dataclass, field
from typing import Literal

Comparator = Literal["<", "<=", "=", ">=", ">", "between"]
Polarity = Literal["allows", "forbids", "requires", "states"]
RuleKind = Literal["decision", "workflow", "exception"]

ORIGIN = "rules"
"""Of the proposals that put rules into skills."""


@dataclass(frozen=True)
class Quantity:
    value: float
    unit: str
    """Singular: `day`, `business day`, `usd`, `percent`, a counted thing, or empty."""
    comparator: Comparator = "="
    upper: float | None = None
    """The far end of `between`."""
    text: str = ""
    """As it was written."""


@dataclass(frozen=True)
class Quotation:
    source: str
    quote: str
    """Stands word for word in the passage."""
    passage_id: str = ""
    date: str | None = None
    """The source's own date, never that of its arrival."""
    document_id: str = ""


@dataclass(kw_only=True)
class Rule:
    id: str
    category: str
    rule: str
    """Reads alone: it carries its heading and lead-ins."""
    rationale: str = ""
    evidence: list[Quotation]
    source_files: list[str]
    confidence: float
    stale: bool = False
    """A source that said so has changed or gone, and what is left is talk or contradicted."""
    review_required: bool = False
    kind: RuleKind = "decision"
    polarity: Polarity = "states"
    statement: str = ""
    """The rule without its heading."""
    headings: list[str] = field(default_factory=list)
    """From the document's title inwards, then any label such as `Payment:`."""
    scope: list[str] = field(default_factory=list)
    """The `terms` of its statement and nearest headings."""
    quantities: list[Quantity] = field(default_factory=list)
    is_exclusive: bool = False
    """It says "only": what it allows is forbidden where its conditions fail."""
    steps: list[str] = field(default_factory=list)
    exception_to: str | None = None
    contradicts: list[str] = field(default_factory=list)
    extracted_by: Literal["text", "model"] = "text"


@dataclass
class Side:
    rule_id: str
    rule: str
    source: str
    quote: str
    date: str | None


@dataclass
class Contradiction:
    id: str
    kind: Literal["threshold", "polarity"]
    explanation: str
    sides: list[Side]
    """Two: a document before talk, and otherwise the newer first where both are dated."""
