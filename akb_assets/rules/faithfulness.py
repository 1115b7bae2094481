"""Compares a model's wording with the text's own: does it say the same, and does it say it all?"""

import re
from collections.abc import Iterator, Sequence

from akb_assets.documents.records import Passage
from akb_assets.rules import language
from akb_assets.rules.clauses import clauses
from akb_assets.rules.outline import Item, Row, outline, plain, sentences
from akb_assets.rules.quantities import (
    comparable,
    dimension,
    magnitude,
    quantities_in,
    without_quantities,
)
from akb_assets.rules.records import Quantity
from akb_assets.rules.statements import Statement
from akb_assets.rules.words import terms

MIN_CONDITION_TERMS = 0.5
"""Of the terms of a sentence's condition, the share that a rule from it must keep."""
MIN_COVERED_TERMS = 0.8
"""Of an extracted statement's terms, the share that a model's must have to take its place."""

_NEGATION = re.compile(r"(?i)\b(?:no|not|never|cannot|non|without|unless|except)\b|n['\u2019]t\b")
_OPPOSITE = {"<": ">=", "<=": ">", ">": "<=", ">=": "<"}


def is_faithful(claim: Statement, passage: Passage, extracted: Sequence[Statement]) -> bool:
    """Each clause or step is held to the sentence of the quotation that it is most like."""
    originals = _originals(claim.quotes[0], passage.text, extracted)
    nearby = _subject(passage.text) - _subject(" ".join([*passage.headings, passage.lead_in]))
    for said in claim.steps or clauses(claim.text):
        ours = _subject(said)
        likeness = {each: len(ours & _subject(each)) for each in originals}
        best = max(likeness.values(), default=0)
        nearest = [each for each in originals if likeness[each] == best]
        if not best or not any(
            _agrees(said, each) and not _is_swapped(ours, _subject(each), nearby)
            for each in nearest
        ):
            return False
    return True


def completed(
    modelled: Sequence[Statement], extracted: Sequence[Statement], text: str
) -> list[Statement]:
    """The model's statements, and the binding ones that it left out, in the order of the text."""
    kept, reworded = [], {}
    for each in extracted:
        if cover := next((claim for claim in modelled if _covers(claim, each)), None):
            reworded[each.text] = cover.text
        elif _is_binding(each):
            each.context = reworded.get(each.context, each.context)
            kept.append(each)
    return sorted([*kept, *modelled], key=lambda each: text.find(each.quotes[0]))


def _is_binding(statement: Statement) -> bool:
    return bool(
        statement.kind != "decision"
        or language.polarity(statement.text) in ("forbids", "requires")
        or language.is_exclusive(statement.text)
        or quantities_in(statement.text)
    )


def _covers(claim: Statement, original: Statement) -> bool:
    """To quote a sentence is not enough: a model may quote three limits and state one."""
    if claim.kind != original.kind or not _overlap(claim.quotes[0], original.quotes[0]):
        return False
    needed = _subject(" ".join([*original.labels, original.text]))
    limits = {magnitude(each) for each in quantities_in(original.text)}
    return (
        limits <= {magnitude(each) for each in quantities_in(claim.text)}
        and len(needed & _subject(claim.text)) >= MIN_COVERED_TERMS * len(needed)
        and len(claim.steps) >= len(original.steps)
        and (bool(claim.steps) or _agrees(claim.text, original.text))
    )


def _originals(quote: str, text: str, extracted: Sequence[Statement]) -> list[str]:
    """Whole sentences, since a quotation may start after its "not". Extraction adds lead-ins."""
    ruling = [each for each in extracted if not each.steps and _overlap(quote, each.quotes[0])]
    taken = {each.quotes[0] for each in ruling}
    others = (
        clause
        for sentence in _sentences_of(outline(text))
        if sentence not in taken and _overlap(quote, sentence)
        for clause in clauses(plain(sentence))
    )
    return [*(each.text for each in ruling), *others]


def _sentences_of(parts: Sequence[Item | Row]) -> Iterator[str]:
    for part in parts:
        yield from sentences(part.text)
        if isinstance(part, Item):
            yield from _sentences_of(part.items)


def _overlap(one: str, other: str) -> bool:
    """A model often leaves the closing stop out of a quotation, or keeps a list's marker."""
    one, other = (each.strip("-*+.:; \n") for each in (one, other))
    return one in other or other in one


def _subject(text: str) -> set[str]:
    return set(terms(language.without_cues(without_quantities(text))))


def _is_swapped(ours: set[str], theirs: set[str], nearby: set[str]) -> bool:
    """A word has given way to one from a neighbouring sentence: gold's limit is given to silver."""
    return bool(theirs - ours and (ours - theirs) & nearby)


def _agrees(said: str, original: str) -> bool:
    said, original = (language.reason_in(each)[0] for each in (said, original))
    # "Allowed within 30 days" may be turned into "not allowed after 30 days".
    is_mirrored = _bans(said) != _bans(original)
    stances = {language.polarity(said), language.polarity(original)}
    pairs = _paired(quantities_in(said), quantities_in(original))
    if pairs is None or not _keeps_condition(said, original):
        return False
    if _negations(said) - _bans(said) != _negations(original) - _bans(original):
        return False
    if is_mirrored:
        return "requires" not in stances and {
            _OPPOSITE.get(ours.comparator) == theirs.comparator for ours, theirs in pairs
        } == {True}
    return (
        stances != {"allows", "requires"}
        and all(theirs.comparator in (ours.comparator, "=") for ours, theirs in pairs)
        and (bool(pairs) or language.is_exclusive(said) == language.is_exclusive(original))
    )


def _paired(ours: list[Quantity], theirs: list[Quantity]) -> list[tuple[Quantity, Quantity]] | None:
    """None if they differ. Of two sums in a sentence, one alone could be given to the wrong case."""
    shared = set(map(dimension, ours)) & set(map(dimension, theirs))
    if not shared:
        return None if any(each.unit or each.comparator != "=" for each in theirs) else []
    ours, theirs = (
        sorted((each for each in side if dimension(each) in shared), key=dimension)
        for side in (ours, theirs)
    )
    pairs = list(zip(ours, theirs, strict=False))
    is_same = all(comparable(*pair) and magnitude(pair[0]) == magnitude(pair[1]) for pair in pairs)
    return pairs if is_same and len(ours) == len(theirs) else None


def _keeps_condition(said: str, original: str) -> bool:
    condition = _subject(original) - _subject(language.main_clause(original))
    is_kept = len(condition & _subject(said)) >= MIN_CONDITION_TERMS * len(condition)
    return is_kept or not language.has_condition(original)


def _bans(text: str) -> bool:
    """The "not" of "must not exceed 5" is part of the comparator, and only sets a ceiling."""
    is_ceiling = any(_NEGATION.match(each.text) for each in quantities_in(text))
    return language.polarity(text) == "forbids" and not is_ceiling


def _negations(text: str) -> int:
    return max(len(_NEGATION.findall(without_quantities(text))), _bans(text))
