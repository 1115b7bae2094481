"""Merges the statements that say the same into rules, each with all its evidence."""

import re
from collections import Counter, defaultdict
from collections.abc import Iterable
from dataclasses import dataclass
from datetime import date

from msgspec import Struct

from akb_assets.readers.values import digest
from akb_assets.rules import language, scopes
from akb_assets.rules.categories import category_of
from akb_assets.rules.outline import plain
from akb_assets.rules.quantities import dimension, magnitude, quantities_in, without_quantities
from akb_assets.rules.records import Quotation, Rule
from akb_assets.rules.statements import Statement
from akb_assets.rules.words import FUNCTION_WORDS, stem, terms
from akb_assets.skills.guard import gives_orders

WRITTEN, SPOKEN, UNDATED = 0.75, 0.55, 0.05
"""What one source is worth as a document or as talk, and what it loses for having no date."""
OUTDATED_DAYS = 365
"""A source this much older than the rule's newest counts half. Talk outdates no document."""
MOST_FROM_TALK = 0.65
"""Below what one undated document gives, however often a thing is said."""
MOST_CONFIDENT = 0.99
MAX_SCOPES_TRIED = 20

_LOGICAL = frozenset("before after not no or without unless until except from".split())
_FILLER = frozenset(terms("currently simply just strictly really generally however explicitly"))


class Analysed(Struct):
    """A statement as a rule with no source yet. It depends on its passage alone, so it is kept."""

    rule: Rule
    quotes: list[str]
    context: str
    wording: str
    """Stands for its words in their order, whatever the numbers, modal verbs and endings."""
    meaning: str
    """The wording with the polarity and the numbers."""


@dataclass(frozen=True)
class Source:
    passage_id: str
    document_id: str
    source: str
    part: str
    date: str | None
    is_spoken: bool


Said = tuple[Source, Analysed]


def analyse(statement: Statement, headings: list[str]) -> Analysed | None:
    """None for text that tries to take over its reader."""
    text, headings = statement.text, [*filter(None, map(plain, headings)), *statement.labels]
    body = text if statement.steps else language.reason_in(text)[0]
    polarity = "requires" if statement.steps else language.polarity(body)
    whole = f"{statement.context} {text}".strip()
    # "Never email passwords" trips the same guard, so a prohibition is kept, for a person to see.
    is_suspect = gives_orders(" ".join([*headings, whole, statement.rationale]))
    if is_suspect and (polarity != "forbids" or gives_orders(statement.context)):
        return None
    nearest = list(dict.fromkeys(headings[-1 - bool(statement.labels) :]))
    rule = Rule(
        id="",
        category=category_of(text, headings),
        rule=f"{' / '.join(nearest)} \u2014 {whole}" if nearest else whole,
        rationale=statement.rationale,
        evidence=[],
        source_files=[],
        confidence=0,
        review_required=is_suspect,
        kind=statement.kind,
        polarity=polarity,
        statement=text,
        headings=headings,
        scope=terms(" ".join([body, *nearest])),
        quantities=quantities_in(" ".join(statement.steps) or body),
        is_exclusive=language.is_exclusive(body),
        steps=statement.steps,
        extracted_by=statement.extracted_by,
    )
    wording = digest(_wording(body), _wording(statement.context))
    limits = [(dimension(each), each.comparator, magnitude(each)) for each in rule.quantities]
    meaning = digest(wording, polarity, rule.is_exclusive, limits)
    return Analysed(rule, statement.quotes, statement.context, wording, meaning)


def merge(said: Iterable[Said]) -> list[Rule]:
    """`said` comes with documents before talk, then oldest first. The first wording is kept."""
    groups: list[list[Said]] = []
    by_meaning: dict[str, list[list[Said]]] = defaultdict(list)
    for each in said:
        alike = by_meaning[each[1].meaning]
        fitting = [group for group in alike[:MAX_SCOPES_TRIED] if _fits(each, group[0])]
        # Talk that could be about either of two scopes supports neither.
        if fitting and (len(fitting) == 1 or each[1].rule.headings):
            fitting[0].append(each)
        else:
            groups.append([each])
            alike.append(groups[-1])
    taken: Counter[str] = Counter()
    rules = [_rule(group, taken) for group in groups]
    stated = {
        (source.passage_id, analysed.rule.statement): rule.id
        for rule, group in zip(rules, groups, strict=True)
        for source, analysed in group
    }
    for rule, ((source, analysed), *_) in zip(rules, groups, strict=True):
        if rule.kind == "exception":
            rule.exception_to = stated.get((source.passage_id, analysed.context))
    categories = {rule.id: rule.category for rule in rules}
    for rule in rules:
        rule.category = categories[rule.id] = categories[rule.exception_to or rule.id]
    return sorted(rules, key=lambda rule: rule.category)


def _fits(one: Said, other: Said) -> bool:
    said = frozenset(terms(one[1].rule.statement))
    is_one_document = one[0].document_id == other[0].document_id
    return not scopes.differ(one[1].rule.headings, other[1].rule.headings, said, is_one_document)


def _rule(group: list[Said], taken: Counter[str]) -> Rule:
    """Its id leaves numbers and polarity out, so a rule keeps it when its threshold changes."""
    first, analysed = group[0]
    rule = analysed.rule
    name = digest(first.source, first.part, rule.headings, analysed.wording)
    taken[name] += 1
    rule.id = "r" + digest(name, taken[name])[:11]
    rule.evidence = list(
        dict.fromkeys(
            Quotation(source.source, quote, source.passage_id, source.date, source.document_id)
            for source, each in group
            for quote in each.quotes
        )
    )
    rule.source_files = list(dict.fromkeys(each.source for each in rule.evidence))
    rule.rationale = next(filter(None, (each.rule.rationale for _, each in group)), "")
    rule.confidence = _confidence({source.document_id: source for source, _ in group}.values())
    return rule


def _confidence(sources: Iterable[Source]) -> float:
    """Each independent source removes a share of the doubt. Today's date plays no part."""
    days = {each: date.fromisoformat(each.date).toordinal() if each.date else 0 for each in sources}
    written = [day for source, day in days.items() if not source.is_spoken]
    doubt, newest_of_all, newest_written = 1.0, max(days.values()), max(written, default=0)
    for source, day in days.items():
        newest = newest_of_all if source.is_spoken else newest_written
        worth = (SPOKEN if source.is_spoken else WRITTEN) - UNDATED * (not day)
        doubt *= 1 - (worth / 2 if day and newest - day > OUTDATED_DAYS else worth)
    return min(round(1 - doubt, 2), MOST_CONFIDENT if written else MOST_FROM_TALK)


def _wording(text: str) -> list[str]:
    words = re.findall(r"[^\W_]+", language.without_cues(without_quantities(text)).lower())
    stems = (stem(word) for word in words if word in _LOGICAL or word not in FUNCTION_WORDS)
    return [each for each in stems if each not in _FILLER]
