"""Measures the signs that a quotation answers a question. `extracting` weighs them."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from math import log
from typing import NamedTuple

from akb_assets.answers.questions import Question, Term
from akb_assets.answers.quotations import Span, spans_in
from akb_assets.answers.vocabulary import content_roots, key_of, keys_in
from akb_assets.search.records import Hit
from akb_assets.search.searching import Searcher

# What a term of the question earns, by where it stands. In the quotation itself it earns 1.
IN_HEADING, IN_PARAGRAPH, IN_PASSAGE = 0.9, 0.7, 0.5
AS_SYNONYM = 0.75
FEW_TERMS, MANY_TERMS = 2, 8
MINOR_WEIGHT, MINOR_RARITY = 0.35, 0.5
"""A minor term that happens to be rare in these documents is no more telling for that."""

_OTHER_QUESTION = re.compile(r"[\W\d_]*(?!what|who)[a-z][^.!?\n]*\?", re.I)
"""A text that opens with "Is this an outage?" names the thing, and does not say what it is."""


class Signs(NamedTuple):
    """A share is of the question's terms, each weighted by its rarity."""

    quoted: float = 0
    """The share that stands in the quotation or its headings."""
    covered: float = 0
    """The share that stands in it or around it, counting less the further away."""
    missed: float = 0
    """The weight that is not covered. One missing word is often the very thing asked."""
    terms: float = 0
    """Grows from few to many: a few words meet by chance, and of many some are always missed."""
    headed: float = 0
    """How nearly the last heading says just what was asked, as in a glossary."""
    worded: float = 0
    """How many of the question's pairs of words it has."""
    lacks_figure: float = 0
    """A sum, time or count is asked for, and it has none."""
    form: float = 0
    """It reads like an answer to that sort of question."""
    length: float = 0
    rank: float = 0
    """Its hit's score, as a share of the best."""
    likeness: float = 0
    """By embeddings, to the whole question."""
    least_likeness: float = 0
    """By embeddings, to the question's token that has the poorest match."""


@dataclass
class Candidate:
    hit: Hit
    span: Span
    signs: Signs

    @property
    def quote(self) -> str:
        return self.hit.text[self.span.start : self.span.end]


@dataclass(frozen=True)
class _Sought:
    key: str
    alike: set[str]
    weight: float

    def credit(self, keys: set[str]) -> float:
        return 1 if self.key in keys else 0 if self.alike.isdisjoint(keys) else AS_SYNONYM


def candidates_in(searcher: Searcher, asked: Question, hits: Sequence[Hit]) -> Iterator[Candidate]:
    if not (asked.terms and hits):
        return
    sought, top = _sought(searcher, asked.terms), max(hit.score for hit in hits)
    for hit in hits:
        yield from _measured(asked, sought, hit, hit.score / (top or 1))


def _measured(asked: Question, sought: list[_Sought], hit: Hit, rank: float) -> Iterator[Candidate]:
    title, passage = keys_in(hit.title), keys_in(hit.text)
    total = sum(each.weight for each in sought)
    headed = _headed(sought, hit.title.rpartition(" > ")[2])
    for span in spans_in(hit.text) if hit.kind == "passage" else [Span(0, len(hit.text))]:
        quote = hit.text[span.start : span.end]
        if asked.wants_definition and _OTHER_QUESTION.match(quote):
            continue
        own = keys_in(quote)
        places = (
            (own, IN_PARAGRAPH if span.is_whole else 1),
            (title, IN_HEADING),
            (keys_in(span.context), IN_PARAGRAPH),
            (passage, IN_PASSAGE),
        )
        earned = sum(
            each.weight * max(worth * each.credit(keys) for keys, worth in places)
            for each in sought
        )
        signs = Signs(
            quoted=_share(sought, own | title),
            covered=earned / total,
            missed=total - earned,
            terms=log(min(max(len(sought), FEW_TERMS), MANY_TERMS)),
            headed=headed,
            worded=len(asked.pairs & (own | title)) / max(len(asked.pairs), 1),
            lacks_figure=bool(asked.has_figure and not asked.has_figure(quote)),
            form=sum(has_form(quote) for has_form in asked.forms) / max(len(asked.forms), 1),
            length=log(1 + len(quote) / 100),
            rank=rank,
        )
        yield Candidate(hit, span, signs)


def _share(sought: list[_Sought], keys: set[str]) -> float:
    earned = sum(each.weight * each.credit(keys) for each in sought)
    return earned / sum(each.weight for each in sought)


def _headed(sought: list[_Sought], heading: str) -> float:
    roots = set(content_roots(heading))
    wanted = {key for each in sought for key in (*each.key.split(), *each.alike)}
    return len(roots & wanted) / max(len(roots), 1) * _share(sought, keys_in(heading))


def _sought(searcher: Searcher, terms: list[Term]) -> list[_Sought]:
    """A word is rare only in part if the documents often have another for the same thing."""
    rarity = searcher.rarity({form for term in terms for form in (*term.forms, *term.synonyms)})
    sought = []
    for term in terms:
        own = min(rarity[form] for form in term.forms)
        least = min([own, *(rarity[each] for each in term.synonyms)])
        weight = MINOR_WEIGHT * min(own, MINOR_RARITY) if term.is_minor else (own + least) / 2
        sought.append(_Sought(key_of(term.words), set(map(key_of, term.synonyms)), weight))
    return sought
