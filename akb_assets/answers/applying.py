"""Holds one rule against a scenario: whether it speaks of it, and what it then says."""

import re
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Literal

from akb_assets.answers.records import Comparison
from akb_assets.answers.thresholds import at_its_rate, compared
from akb_assets.answers.vocabulary import SYNONYMS, key_of, keys_in, root
from akb_assets.rules.quantities import (
    comparable,
    dimension,
    is_measure,
    quantities_in,
    without_quantities,
)
from akb_assets.rules.records import Quantity, Rule
from akb_assets.rules.words import terms

Verdict = Literal["allowed", "denied", "conditional"]

WORDS_BEFORE = 5

PARTIES = frozenset(
    terms(
        """agent ago allowed amount maximum minimum limit ask asked
        customer employee eligible entitled make permitted people
        person policy possible request required staff user want wish like case company support
        prohibited including status"""
    )
)
"""They say who acts or that something is asked for, and not which case it is."""
_LIGHT_VERBS = frozenset(
    map(root, "assist bring carry choose contain give go help hold include keep take use".split())
)
_VERB_END = re.compile(r"\b(?:at|up|on|in|for|within|after|than)\b")
_MODAL = re.compile(
    r"\b(?:can(?:not)?|may|must|shall|should|will|needs?|requires?|ha(?:s|ve) to|is|are|do|does|never"
    r"|gets?)\b|n['\u2019]t\b",
    re.I,
)
_NEEDS = re.compile(r"\b(?:needs?|needed|requires?|required)\b(?! to\b| at least)", re.I)
_CONDITION = re.compile(
    r"\b(or )?(if|when|unless|provided|except|(?:after|once)(?= (?:the \w+|they) ha(?:s|ve)\b))"
    r"\b([^,;.]*)",
    re.I,
)
_PROVISO = re.compile(r"\bwithout ([^,;.]+)", re.I)
_LEFT_OUT = re.compile(r"\b(?:other than|excluding|apart from|but not) ([^,;.]+)", re.I)
_ORDER = re.compile(r"\b(before|until|after) ([^,;.]+)", re.I)
_NEGATION = re.compile(r"\b(?:no|(?:can)?not|without|never|non)\b|n['\u2019]t\b", re.I)
_NEGATED = re.compile(rf"(?:{_NEGATION.pattern})((?:[ -]\w+){{1,3}})", re.I)
_CLAUSE_END = re.compile(r"\b(?:and|but|or|after|within|for|on|in|to)\b")
_CASE = re.compile(r"\b(?:for|on|during|outside) ((?:[\w-]+ ?){1,4})", re.I)
_DESCRIBES = re.compile(r"\b(?:can|may) be (?:in|an?|either|one of)\b", re.I)
_RECEIVES = re.compile(r"\s*(?:not )?(?:get|receive|have) ", re.I)
_REQUIRED_FOR = re.compile(r"(.+?) (?:is|are) (?:required|needed|mandatory) for ([^,;]+?)\.?")
_LIMIT = re.compile(r"\b(?:maximum|limit|window|deadline|cap)\b", re.I)


@dataclass(frozen=True)
class Facts:
    terms: frozenset[str]
    denied: frozenset[str]
    """Those said not to hold, as in "without insurance"."""
    quantities: list[Quantity]
    text: str

    @cached_property
    def meant(self) -> frozenset[str]:
        """The roots of its words and of their synonyms."""
        keys = keys_in(self.text)
        return frozenset(keys | {key_of(each) for key in keys for each in SYNONYMS.get(key, ())})


@dataclass
class Finding:
    rule: Rule
    verdict: Verdict | None
    """None while something is missing."""
    is_stated: bool = True
    """False where it only follows from a limit that is not met."""
    comparisons: list[Comparison] = field(default_factory=list)
    missing: list[str] = field(default_factory=list)


def facts_in(text: str) -> Facts:
    negated = " ".join(_CLAUSE_END.split(words)[0] for words in _NEGATED.findall(text))
    return Facts(_terms(text), _terms(negated), quantities_in(text), text)


def finding_of(rule: Rule, facts: Facts) -> Finding | None:
    """None if the rule decides nothing here."""
    statement = own_words(rule)
    if turned := _REQUIRED_FOR.fullmatch(statement):
        statement = f"{turned[2]} requires {turned[1]}."
    limits = _limits(rule, statement)
    if rule.kind == "workflow" or (rule.polarity == "states" and not limits):
        return None
    if _DESCRIBES.search(statement) and not limits:
        return None
    finding, main = Finding(rule, None), _CONDITION.sub(" ", statement)
    modal, subject = _MODAL.search(main), subject_of(main)
    cases = [] if rule.polarity == "requires" else _CASE.findall(without_quantities(main))
    for phrase in (subject, *cases):
        if (is_met := _is_met(phrase, facts)) is False:
            return None
        if is_met is None and (phrase is subject or not limits or rule.kind == "exception"):
            finding.missing.append(f"whether this is about \u201c{phrase.strip(' ,')}\u201d")
    predicate = main[modal.end() :] if modal else ""
    if rule.polarity in ("allows", "forbids") and _is_other_action(predicate, facts):
        return None
    if rule.polarity == "allows":
        provisos = (each for each in _PROVISO.findall(predicate) if _is_told(each, facts))
        finding.missing += [f"whether it is without \u201c{each}\u201d" for each in provisos]
    if any(_is_left_out(each, facts) for each in _LEFT_OUT.findall(main)):
        return None
    if rule.polarity == "forbids":
        if _is_other_time(main, facts):
            return None
        lacks = (each for each in _PROVISO.findall(main) if not _goes_without(each, facts))
        finding.missing += [f"whether it is without \u201c{each}\u201d" for each in lacks]
    results = _compare(limits, statement, facts, finding)
    triggers = [met for limit, met in results if _is_trigger(rule, statement, limit)]
    is_within = all(met for limit, met in results if not _is_trigger(rule, statement, limit))
    is_met = all(triggers) and is_within
    for alternative, word, clause in _CONDITION.findall(statement):
        state, is_way_out = _is_met(clause, facts), word.lower() in ("unless", "except")
        if alternative and is_met:
            continue
        if state is None:
            finding.missing.append(f"whether \u201c{clause.strip()}\u201d")
        elif alternative and state:
            is_met, finding.missing = True, []
        elif state == is_way_out and not alternative:
            is_met, triggers = False, [False]
    # Past the limit of what may be done "without approval", it may yet be done with approval.
    if rule.polarity == "allows" and not is_within:
        unsaid = (each for each in _PROVISO.findall(predicate) if not _goes_without(each, facts))
        finding.missing += [f"what holds with \u201c{each}\u201d" for each in unsaid]
    concluded = _concluded(finding, is_met, all(triggers), bool(results) and not triggers)
    if concluded and concluded.verdict == "conditional" and _goes_without(predicate, facts):
        concluded.verdict = "denied"
    return concluded


def subject_of(statement: str) -> str:
    modal = _MODAL.search(statement)
    return statement[: modal.start()] if modal else ""


def _is_other_action(predicate: str, facts: Facts) -> bool:
    """That a plan can be refunded within 30 days says nothing of pausing it."""
    opening = _VERB_END.split(without_quantities(predicate))[0].replace("non-", "")
    if received := _RECEIVES.match(opening):
        # In "get a full refund" the last word names the action.
        opening = " ".join(opening[received.end() :].split()[-1:])
    words = (word for word in re.findall(r"\w+", opening.lower()) if not word.endswith("ly"))
    verb = next((word for word in words if _terms(word)), None)
    if verb is None or " or " in opening or root(verb) in _LIGHT_VERBS:
        return False
    return root(verb) not in facts.meant and not _terms(verb) <= facts.terms


def _is_left_out(words: str, facts: Facts) -> bool:
    """In "staff other than interns may park", the words before the verb name who is left out."""
    named = re.split(r"\b(?:and|or)\b", subject_of(words) or words)
    return any(_terms(each) and _is_told(each, facts) for each in named)


def _is_other_time(ban: str, facts: Facts) -> bool:
    """What is forbidden before an event is not forbidden after it."""

    def times(text: str) -> list[tuple[bool, frozenset[str]]]:
        found = _ORDER.findall(without_quantities(text))
        return [(word.lower() == "after", _terms(event)) for word, event in found]

    return any(
        is_after != was_after and event and event <= told
        for is_after, event in times(ban)
        for was_after, told in times(facts.text)
    )


def _is_told(phrase: str, facts: Facts) -> bool:
    return _terms(phrase) <= (facts.terms | facts.meant) - facts.denied


def _goes_without(demand: str, facts: Facts) -> bool:
    """The scenario says that what is demanded is lacking, as in "without approval"."""
    demanded = facts_in(demand)
    return bool(facts.denied) and facts.denied <= demanded.terms - demanded.denied


def _concluded(
    finding: Finding, is_met: bool, is_triggered: bool, is_limit: bool
) -> Finding | None:
    rule = finding.rule
    if rule.polarity == "allows":
        if not (is_met or is_limit or rule.is_exclusive) or (not is_met and rule.exception_to):
            return None
        finding.verdict = "allowed" if is_met else "denied"
        finding.is_stated = is_met or rule.is_exclusive
    elif not is_triggered:
        if not finding.comparisons or all(each.holds for each in finding.comparisons):
            return None
        finding.verdict, finding.is_stated = "allowed", False
    elif rule.polarity == "forbids":
        finding.verdict = "denied"
    else:
        finding.verdict = ("allowed" if is_met else "denied") if is_limit else "conditional"
    return replace(finding, verdict=None) if finding.missing else finding


def own_words(rule: Rule) -> str:
    """An exception's statement opens with the rule that it departs from."""
    statement = rule.statement or rule.rule
    return re.split(r"(?<=\.) (?=[A-Z])", statement)[-1] if rule.exception_to else statement


def _meant_for(limit: Quantity, statement: str, facts: Facts) -> list[Quantity]:
    """Of several times or sums, those that follow the same words as the limit does."""

    def words_before(quantity: Quantity, text: str) -> frozenset[str]:
        return _terms(" ".join(text.partition(quantity.text)[0].split()[-WORDS_BEFORE:]))

    wanted = words_before(limit, statement)
    alike = [given for given in facts.quantities if comparable(limit, given)]
    shared = [len(wanted & words_before(given, facts.text)) for given in alike]
    most = max(shared, default=0)
    return [given for given, count in zip(alike, shared, strict=True) if count == most]


def _terms(text: str) -> frozenset[str]:
    return frozenset(terms(without_quantities(text))) - PARTIES


def _is_met(phrase: str, facts: Facts) -> bool | None:
    """Whether the scenario says so, says otherwise, or (None) does not say."""
    states: list[bool | None] = []
    for option in re.split(r"\bor\b", phrase):
        needed = facts_in(option)
        if (needed.terms & facts.terms) & (needed.denied ^ facts.denied):
            states.append(False)
        else:
            states.append(True if needed.terms <= facts.terms | facts.meant else None)
    return True if any(states) else None if None in states else False


def _limits(rule: Rule, statement: str) -> list[Quantity]:
    """A bare number, such as a price, is a limit only where the rule calls it one."""
    limits = [each for each in rule.quantities if each.comparator not in ("=", "between")]
    if rule.polarity == "forbids":
        return [_forbidden_side(each, statement) for each in limits]
    if rule.polarity == "allows":
        limits += [each for each in rule.quantities if each.text.lower().startswith("between")]
    if limits or not _LIMIT.search(statement):
        return limits
    return [replace(each, comparator="<=") for each in rule.quantities if each.comparator == "="]


def _forbidden_side(limit: Quantity, statement: str) -> Quantity:
    """In "must not exceed 5" one "not" makes both the prohibition and the "<=" of the limit."""
    if not _NEGATION.match(limit.text) or _NEGATION.search(statement.partition(limit.text)[0]):
        return limit
    return replace(limit, comparator=">" if limit.comparator == "<=" else "<")


def _compare(
    limits: list[Quantity], statement: str, facts: Facts, finding: Finding
) -> list[tuple[Quantity, bool]]:
    results = []
    is_any_given = any(comparable(limit, given) for limit in limits for given in facts.quantities)
    for limit in limits:
        givens = _meant_for(limit, statement, facts)
        rates = [r for each in givens for r in at_its_rate(limit, statement, each, facts.text)]
        if comparison := compared(limit, givens + rates):
            finding.comparisons.append(comparison)
            results.append((limit, comparison.holds))
        elif is_measure(limit) or not is_any_given:
            finding.missing.append(f"one exact figure to compare with \u201c{limit.text}\u201d")
    sides = {
        (dimension(each), each.unit * (not is_measure(each)), each.comparator[0])
        for each, _ in results
    }
    if len(sides) < len(results) and len({met for _, met in results}) > 1:
        finding.missing.append("which of the rule's limits is meant")
    return results


def _is_trigger(rule: Rule, statement: str, limit: Quantity) -> bool:
    """Whether the number says when the rule applies, and not what the rule demands."""
    if rule.polarity in ("forbids", "states"):
        return rule.polarity == "forbids"
    modal = _MODAL.search(statement)
    stands_before = bool(modal and 0 <= statement.find(limit.text) < modal.start())
    if rule.polarity == "allows":
        return stands_before and limit.comparator[0] == ">"
    in_condition = any(limit.text in clause for *_, clause in _CONDITION.findall(statement))
    needs = bool(_NEEDS.search(statement)) and limit.comparator == ">"
    return stands_before or in_condition or needs
