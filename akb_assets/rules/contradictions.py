"""Finds rules that speak of the same thing and disagree."""

import re
from collections import defaultdict
from collections.abc import Container, Iterator
from dataclasses import dataclass
from itertools import islice
from typing import Literal, NamedTuple

from akb_assets.readers.values import digest
from akb_assets.rules import language, scopes
from akb_assets.rules.quantities import comparable, magnitude, without_quantities
from akb_assets.rules.records import Contradiction, Quantity, Quotation, Rule, Side
from akb_assets.rules.words import terms

MAX_COMPARED = 50
"""For each rule, so that even a pile of near copies takes linear time."""
AHEAD, EVEN, BEHIND = 0.6, 0.5, 0.4
"""The share of its confidence that a contradicted rule keeps."""

_WEAK = frozenset(
    terms(
        """window period limit time deadline available offer give receive request customer user
        currently maximum minimum cap issue grant set make take use longer"""
    )
)
_CIRCUMSTANCE = re.compile(
    r"\b(?:of|in|from|since) (?:the |an? |its |their )?([a-z]+)(?=\W*$|,| +(?:of|in|from|and|or)\b|  )"
)
_LOGIC = re.compile(r"\b(?:before|without|unless|until|except|not|no)\b|\b\d+\b", re.I)
_DIRECTION = {"<": -1, "<=": -1, ">": 1, ">=": 1}

Finding = tuple[Literal["threshold", "polarity"], str]


class _Standing(NamedTuple):
    """Any document goes before any talk, and then the newer before the older."""

    is_written: bool
    date: str


@dataclass
class _Subject:
    rule: Rule
    core: frozenset[str]
    """The terms that another rule must have too, to be about the same."""
    circumstances: frozenset[str]
    """As in "of purchase": one rule may leave them unsaid."""
    known: frozenset[str]
    logic: frozenset[str]


def mark_contradictions(rules: list[Rule], spoken: Container[str]) -> None:
    """Each rule is compared only with those that have all its core terms.

    `spoken` holds the ids of the documents that are threads or tickets.
    """
    subjects = [_subject(rule) for rule in rules if rule.kind == "decision"]
    having: dict[str, dict[int, None]] = defaultdict(dict)
    for at, subject in enumerate(subjects):
        for term in subject.known:
            having[term][at] = None
    for subject in subjects:
        rarest = min((having[term] for term in sorted(subject.core)), key=len, default={})
        for other in (subjects[at] for at in islice(rarest, MAX_COMPARED)):
            one, two = subject.rule, other.rule
            if two.id not in one.contradicts and _is_same(subject, other) and _clash(one, two):
                one.contradicts.append(two.id)
                two.contradicts.append(one.id)
    standings = {rule.id: _standing(rule, spoken) for rule in rules if rule.contradicts}
    for rule in filter(lambda each: each.contradicts, rules):
        share = _share(standings[rule.id], max(standings[other] for other in rule.contradicts))
        rule.review_required, rule.confidence = True, round(rule.confidence * share, 2)
        rule.contradicts.sort()


def contradictions_among(rules: list[Rule], spoken: Container[str]) -> Iterator[Contradiction]:
    """Each marked pair, once."""
    by_id = {rule.id: rule for rule in rules}
    for rule in rules:
        for other in (by_id[each] for each in rule.contradicts if each > rule.id):
            pair = sorted((rule, other), key=lambda each: _standing(each, spoken), reverse=True)
            if finding := _clash(*pair):
                sides = [_side(each, spoken) for each in pair]
                yield Contradiction("c" + digest(rule.id, other.id)[:11], *finding, sides)


def _subject(rule: Rule) -> _Subject:
    text = language.without_cues(without_quantities(language.reason_in(rule.statement)[0]))
    said = frozenset(terms(text)) - _WEAK
    loose = frozenset(terms(" ".join(_CIRCUMSTANCE.findall(text)))) - scopes.QUALIFIERS
    known = said | frozenset(terms(" ".join(rule.headings)))
    logic = frozenset(word.lower() for word in _LOGIC.findall(text))
    return _Subject(rule, said - loose, said & loose, known, logic)


def _is_same(one: _Subject, other: _Subject) -> bool:
    if not (one.core <= other.known and other.core <= one.known and other.core):
        return False
    if one.circumstances - other.known and other.circumstances - one.known:
        return False
    ours, theirs = one.rule.evidence[0], other.rule.evidence[0]
    # Lines that stand together are tiers or cases: their writer saw both.
    if ours.passage_id == theirs.passage_id or one.logic != other.logic:
        return False
    said, is_one_document = one.core | other.core, ours.document_id == theirs.document_id
    return not scopes.differ(one.rule.headings, other.rule.headings, said, is_one_document)


def _clash(one: Rule, other: Rule) -> Finding | None:
    is_opposed = (one.polarity == "forbids") != (other.polarity == "forbids")
    opposed: Finding = ("polarity", f"One {one.polarity} what the other {other.polarity}.")
    is_direct = is_opposed and "states" not in (one.polarity, other.polarity)
    if not (one.quantities and other.quantities):
        # A limit narrows a permission; only an outright ban goes against one.
        ban = one if one.polarity == "forbids" else other
        return opposed if is_direct and not ban.quantities else None
    if len(one.quantities) != len(other.quantities):
        return None
    pairs = list(zip(one.quantities, other.quantities, strict=True))
    if not all(comparable(*pair) for pair in pairs):
        return None
    unequal = [pair for pair in pairs if magnitude(pair[0]) != magnitude(pair[1])]
    if not unequal:
        is_same_side = all(_direction(a, False) == _direction(b, False) for a, b in pairs)
        return opposed if is_direct and is_same_side else None
    # Two numbers that both differ are two rows of one scale.
    if len(unequal) > 1:
        return None
    ours, theirs = unequal[0]
    if not ours.unit and ours.comparator == theirs.comparator == "=":
        return None  # Bare numbers are mostly names: room 12, docket 746.
    way = _direction(ours, one.polarity == "forbids")
    is_range = way * _direction(theirs, other.polarity == "forbids") < 0
    if is_range and (magnitude(ours) < magnitude(theirs)) == (way > 0):
        return None
    return "threshold", f"One says \u201c{ours.text}\u201d, the other \u201c{theirs.text}\u201d."


def _direction(quantity: Quantity, is_forbidden: bool) -> int:
    """-1 for a ceiling and 1 for a floor: to forbid more than 5 is to allow at most 5."""
    return _DIRECTION.get(quantity.comparator, 0) * (-1 if is_forbidden else 1)


def _share(ours: _Standing, theirs: _Standing) -> float:
    is_undated = not (ours.date and theirs.date)
    if ours == theirs or (ours.is_written == theirs.is_written and is_undated):
        return EVEN
    return AHEAD if ours > theirs else BEHIND


def _weightiest(rule: Rule, spoken: Container[str]) -> Quotation:
    """A ticket that repeats an old policy does not make the policy any newer."""
    written = [each for each in rule.evidence if each.document_id not in spoken]
    return max(written or rule.evidence, key=lambda each: each.date or "")


def _standing(rule: Rule, spoken: Container[str]) -> _Standing:
    best = _weightiest(rule, spoken)
    return _Standing(best.document_id not in spoken, best.date or "")


def _side(rule: Rule, spoken: Container[str]) -> Side:
    best = _weightiest(rule, spoken)
    return Side(rule.id, rule.rule, best.source, best.quote, best.date)
