"""Has a model extract a passage's rules, and keeps only what the passage bears out."""

import asyncio
import re
from collections.abc import Sequence
from dataclasses import dataclass, field

from akb_assets.documents.records import CONVERSATIONS, Passage
from akb_assets.errors import AkbError
from akb_assets.llm.client import Models
from akb_assets.llm.errors import BadReplyError, BudgetSpentError
from akb_assets.rules.clauses import as_sentence
from akb_assets.rules.extraction import extract
from akb_assets.rules.faithfulness import completed, is_faithful
from akb_assets.rules.figures import has_new_figure
from akb_assets.rules.framing import is_retired
from akb_assets.rules.outline import plain
from akb_assets.rules.records import RuleKind
from akb_assets.rules.statements import MAX_SENTENCE_CHARS, Statement, workflow
from akb_assets.rules.talk import messages
from akb_assets.rules.words import terms

MIN_SHARED_TERMS = 0.5
"""Of a rule's terms, the share that must stand in its quotation or headings."""

_KINDS: tuple[RuleKind, ...] = ("decision", "workflow", "exception")
_BARE_NAME = re.compile(r"\w+\.?", re.A)
_BULLET = re.compile(r"^\s*[-*+] ")


@dataclass
class Claim:
    quote: str
    rule: str
    rationale: str = ""
    steps: list[str] = field(default_factory=list)
    exception_to: str = ""


@dataclass
class Claims:
    rules: list[Claim]


@dataclass
class Reading:
    statements: list[Statement] = field(default_factory=list)
    """With the binding ones that extraction finds and the model did not."""
    dropped: int = 0
    failure: str | None = None
    """Why the passage must be read without the model."""


def read_all(models: Models, passages: Sequence[Passage]) -> list[Reading]:
    """A few at a time, so that an endpoint that is down is not waited for on every passage."""
    size = models.settings.concurrency
    lots = (passages[start : start + size] for start in range(0, len(passages), size))
    return [done for lot in lots for done in models.run_all(_read(models, each) for each in lot)]


async def _read(models: Models, passage: Passage) -> Reading:
    if is_retired([passage.title, *passage.headings]):
        return Reading()
    data = {name: getattr(passage, name) for name in ("kind", "headings", "lead_in", "text")}
    asked = (models.ask("teacher", f"extract_{kind}s", data, Claims) for kind in _KINDS)
    answers = await asyncio.gather(*asked, return_exceptions=True)
    claims: list[tuple[RuleKind, Claim]] = []
    for kind, answer in zip(_KINDS, answers, strict=True):
        if isinstance(answer, AkbError):
            if not isinstance(answer, BadReplyError):
                models.may_spend = False
            is_unpaid = isinstance(answer, BudgetSpentError)
            return Reading(failure="no cached answer, and no budget" if is_unpaid else str(answer))
        if isinstance(answer, BaseException):
            raise answer
        claims += [(kind, claim) for claim in answer.rules]
    extracted = extract(passage)
    quoted = filter(None, (borne_out(kind, claim, passage) for kind, claim in claims))
    kept = [each for each in quoted if is_faithful(each, passage, extracted)]
    failure = "the passage bore out none of the model's rules" if claims and not kept else None
    return Reading(
        completed(_tied(kept), extracted, passage.text), len(claims) - len(kept), failure
    )


def borne_out(kind: RuleKind, claim: Claim, passage: Passage) -> Statement | None:
    quote, rule = _located(claim.quote, passage.text), plain(_BULLET.sub("", claim.rule))
    steps = [as_sentence(step) for step in map(plain, claim.steps) if step and kind == "workflow"]
    said = " ".join([rule, *steps])
    if not quote or not terms(rule) or len(rule) > MAX_SENTENCE_CHARS:
        return None
    # A small model gives a field's name for a rule, and a list of fields for a workflow.
    parts = steps or [rule]
    if 2 * sum(bool(_BARE_NAME.fullmatch(each)) for each in parts) >= len(parts):
        return None
    if kind == "workflow" and len(steps) < 2:
        return None
    if passage.kind in CONVERSATIONS and not any(
        quote in message or (message and message in quote) for message in messages(passage.text)
    ):
        return None
    source = plain(" ".join([*passage.headings, passage.lead_in, quote]))
    stated = set(terms(said))
    if has_new_figure(said, source):
        return None
    if len(stated & set(terms(source))) < MIN_SHARED_TERMS * len(stated):
        return None
    return Statement(
        text=workflow(rule, steps) if steps else as_sentence(rule),
        quotes=[quote],
        kind=kind,
        context=_located(claim.exception_to, passage.text) if kind == "exception" else "",
        rationale=plain(_located(claim.rationale, passage.text)),
        steps=steps,
        extracted_by="model",
    )


def _tied(statements: list[Statement]) -> list[Statement]:
    """An exception that the decisions also hold is kept once, and tied to its rule."""
    excepted = {each.text for each in statements if each.kind == "exception" and each.context}
    decisions = [
        each for each in statements if each.kind == "decision" and each.text not in excepted
    ]
    for each in statements:
        if each.context:
            fits = (
                d for d in decisions if each.context in d.quotes[0] or d.quotes[0] in each.context
            )
            each.context = next((rule.text for rule in fits), plain(each.context))
    return [*decisions, *(each for each in statements if each.kind != "decision")]


def _located(quote: str, text: str) -> str:
    """As the text has it: a model joins wrapped lines and leaves emphasis out."""
    words = re.sub(r"[*`]", "", quote).split()
    pattern = r"[\s*`]+".join(
        r"[*`]*".join(map(re.escape, re.findall(r"\w+|\W", w))) for w in words
    )
    match = re.search(rf"(?<!\w){pattern}(?!\w)", text) if len(words) > 1 else None
    return match[0] if match else ""
