"""Decides a scenario from the compiled rules alone, or says why they do not decide it."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, replace
from math import log

from akb_assets.answers.applying import (
    PARTIES,
    Facts,
    Finding,
    Verdict,
    facts_in,
    finding_of,
    own_words,
    subject_of,
)
from akb_assets.answers.records import Decision, Ruling
from akb_assets.answers.rewording import reworded
from akb_assets.rules.quantities import is_measure
from akb_assets.rules.records import Rule
from akb_assets.rules.words import terms

MIN_FIT, MOST_WORDS = 0.5, 0.75
UNKNOWN_WORD = 0.35
"""A word that no rule has is mostly the telling of the story, and counts this much of a rare one."""
NEARLY = 0.3
"""The share of a restriction's words that casts doubt on a permission."""
IMPLIED = 0.85
MAX_ALSO = 5

# Each verdict, with whether a number was compared for it.
_STRICTEST_FIRST: list[tuple[Verdict | None, bool]] = [
    ("denied", True),
    ("denied", False),
    ("conditional", True),
    ("allowed", True),
    ("conditional", False),
    ("allowed", False),
]
_OPENINGS: dict[Decision, str] = {
    "allowed": "Allowed",
    "denied": "Not allowed",
    "conditional": "Only if this is followed",
}


@dataclass(frozen=True)
class _Match:
    finding: Finding
    shared: frozenset[str]
    fit: float
    """The share of the scenario's words, by rarity, that the rule has."""


def decide(rules: Sequence[Rule], scenario: str) -> Ruling:
    text, readings = reworded(scenario, PARTIES.union(*(rule.scope for rule in rules)))
    ruling = _decided(rules, facts_in(text))
    for said, word in readings.items():
        if ruling.rule and set(terms(word)) <= set(ruling.rule.scope):
            ruling.explanation += f" \u201c{said}\u201d is read as \u201c{word}\u201d."
    return ruling


def _decided(rules: Sequence[Rule], facts: Facts) -> Ruling:
    matches = _matches(rules, facts)
    overridden = {m.finding.rule.exception_to for m in matches if m.finding.verdict}
    matches = [each for each in matches if each.finding.rule.id not in overridden]
    if not matches:
        return Ruling("no_rule", "No compiled rule decides this scenario.")
    decided = [each for each in matches if each.finding.verdict and not _is_outdone(each, matches)]
    if not decided:
        return _undecided(matches)
    best = min(decided, key=lambda each: _precedence(each.finding))
    if best.finding.verdict == "allowed" and (doubt := _doubt(best, rules, facts)):
        return _undecided([doubt, best])
    permissions = [m.finding for m in decided if m.finding.verdict == "allowed"]
    opposed = (each for each in permissions if _is_opposed(best.finding, each))
    rival = _rival(best.finding, rules, facts) or next(opposed, None)
    return _conflict(best.finding, rival) if rival else _ruling(best, matches)


def _precedence(finding: Finding) -> tuple[int, bool]:
    return _STRICTEST_FIRST.index(
        (finding.verdict, bool(finding.comparisons))
    ), not finding.is_stated


def _matches(rules: Sequence[Rule], facts: Facts) -> list[_Match]:
    """Best first."""
    counts = Counter(term for rule in rules for term in facts.terms.intersection(rule.scope))
    rarest = log(1 + len(rules))
    weights = {
        term: log(1 + len(rules) / counts[term]) if counts[term] else UNKNOWN_WORD * rarest
        for term in facts.terms
    }
    matches = []
    for rule in rules:
        if not (shared := facts.terms.intersection(rule.scope)):
            continue
        fit = sum(weights[term] for term in sorted(shared)) / sum(weights.values())
        if not (finding := finding_of(rule, facts)):
            continue
        if _speaks_of(finding, facts, fit >= MIN_FIT and len(shared) >= min(len(weights), 2)):
            matches.append(_Match(finding, shared, fit))
    return sorted(
        matches,
        key=lambda m: (
            -m.fit,
            not m.finding.comparisons,
            -m.finding.rule.confidence,
            m.finding.rule.id,
        ),
    )


def _speaks_of(finding: Finding, facts: Facts, has_its_words: bool) -> bool:
    """A long story has many words that no rule has, so the rule's own words count too."""
    rule = finding.rule
    said = (
        rule.statement.partition(rule.quantities[0].text)[0] if rule.quantities else rule.statement
    )
    whole, *options = (facts_in(each).terms for each in (said, *said.split(" or ")))
    told = len(whole & facts.terms) / max(len(whole), 1)
    if finding.verdict == "allowed" and not finding.is_stated:
        return has_its_words
    if finding.verdict and not (finding.comparisons or rule.exception_to or rule.is_exclusive):
        is_an_option = any(each and each <= facts.terms for each in options)
        return told >= MOST_WORDS or (has_its_words and (told >= MIN_FIT or is_an_option))
    counts_too_many = _is_past_limit(finding) and not any(map(is_measure, rule.quantities))
    return has_its_words or told >= MOST_WORDS or counts_too_many


def _is_past_limit(finding: Finding) -> bool:
    return bool(finding.comparisons) and finding.verdict in ("denied", "conditional")


def _numbers(finding: Finding) -> set[str]:
    return {each.given for each in finding.comparisons}


def _is_outdone(match: _Match, matches: list[_Match]) -> bool:
    return any(_outdoes(other, match) for other in matches)


def _outdoes(other: _Match, match: _Match) -> bool:
    """A rule that is more particular to the scenario comes first, but lifts no other limit."""
    ours, theirs = match.finding, other.finding
    is_closer, is_open = match.shared < other.shared, theirs.verdict is None
    # A section often gives a limit twice, as a permission and as a prohibition.
    is_restated = ours.verdict == "denied" and ours.rule.headings == theirs.rule.headings
    if theirs.rule.exception_to == ours.rule.id or (theirs.rule.exception_to and is_restated):
        return is_closer
    if _is_past_limit(ours):
        return is_closer and not ours.is_stated and _numbers(ours) <= _numbers(theirs)
    if ours.verdict == ("conditional" if ours.is_stated else "allowed"):
        # Staying clear of one rule permits nothing while another might still forbid it.
        return is_closer or (is_open and match.shared == other.shared)
    if ours.comparisons:
        return is_closer and bool(theirs.comparisons)
    is_hedged = is_open and (theirs.rule.is_exclusive or bool(theirs.comparisons))
    return is_closer or (ours.verdict == "allowed" and is_hedged and match.shared == other.shared)


def _doubt(permission: _Match, rules: Sequence[Rule], facts: Facts) -> _Match | None:
    """A restriction that nearly applies, by something in the scenario that the permission omits."""
    permitted = facts_in(own_words(permission.finding.rule)).terms
    for rule in rules:
        if rule.polarity != "forbids" and not rule.is_exclusive:
            continue
        shared = facts.terms & (own := facts_in(own_words(rule)).terms)
        is_near = len(shared) >= max(2, NEARLY * len(own)) and not shared <= permitted
        if is_near and (finding := finding_of(rule, facts)) and finding.verdict != "allowed":
            missing = finding.missing or ["whether this rule applies"]
            return _Match(replace(finding, verdict=None, missing=missing), shared, permission.fit)
        if _carves_out(rule, permission.finding.rule, facts):
            finding = Finding(rule, None, missing=["whether this rule applies"])
            return _Match(finding, shared, permission.fit)
    return None


def _carves_out(ban: Rule, permission: Rule, facts: Facts) -> bool:
    """As "Alcohol is not reimbursable" does, beside an allowance for meals."""
    if ban.polarity != "forbids" or ban.quantities or ban.headings != permission.headings:
        return False
    subject = facts_in(subject_of(own_words(ban))).terms
    return subject <= facts.terms - facts.denied and not subject <= set(permission.scope)


def _is_opposed(denial: Finding, permission: Finding) -> bool:
    """Keeping within one limit does not permit passing another."""
    is_on_the_same = _numbers(denial) == _numbers(permission)
    return denial.verdict == "denied" and permission.is_stated and is_on_the_same


def _rival(finding: Finding, rules: Sequence[Rule], facts: Facts) -> Finding | None:
    """A rule that contradicts this one, unless the scenario comes out the same under both."""
    for rule in rules:
        if rule.id in finding.rule.contradicts:
            other = finding_of(rule, facts) or Finding(rule, None)
            if other.verdict != finding.verdict:
                return other
    return None


def _conflict(one: Finding, other: Finding) -> Ruling:
    explanation = (
        f"The rules disagree, so a person must decide. {_cited(one.rule)} "
        f"Against it: {_cited(other.rule)}"
    )
    comparisons = [*one.comparisons, *other.comparisons]
    return Ruling("conflict", explanation, 0, one.rule, comparisons, also=[other.rule])


def _undecided(matches: list[_Match]) -> Ruling:
    waiting = [each for each in matches if not each.finding.verdict]
    nearest = min(
        (m for m in waiting if m.fit == waiting[0].fit), key=lambda m: len(m.finding.missing)
    )
    finding = nearest.finding
    explanation = f"Still needed: {'; '.join(finding.missing)}. {_cited(finding.rule)}"
    ruling = Ruling(
        "needs_facts", explanation, 0, finding.rule, finding.comparisons, finding.missing
    )
    ruling.also = _others(nearest, matches)
    return ruling


def _ruling(best: _Match, matches: list[_Match]) -> Ruling:
    finding, verdict = best.finding, best.finding.verdict or "cannot_tell"
    working = "".join(f" Here, {each.working}." for each in finding.comparisons)
    confidence = (
        finding.rule.confidence * (1 + best.fit) / 2 * (1 if finding.is_stated else IMPLIED)
    )
    explanation = f"{_OPENINGS[verdict]}. {_cited(finding.rule)}{working}"
    ruling = Ruling(verdict, explanation, round(confidence, 3), finding.rule, finding.comparisons)
    ruling.also = _others(best, matches)
    return ruling


def _others(chosen: _Match, matches: list[_Match]) -> list[Rule]:
    return [each.finding.rule for each in matches if each is not chosen][:MAX_ALSO]


def _cited(rule: Rule) -> str:
    return f"\u201c{rule.rule}\u201d ({', '.join(rule.source_files)})."
