"""Picks the sentences or list that answer a question, and says how well they do."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from math import exp
from operator import mul

from akb_assets.answers.questions import understood
from akb_assets.answers.records import Citation
from akb_assets.answers.signs import Candidate, Signs, candidates_in
from akb_assets.search.embedding import TokenReader, of_length_one
from akb_assets.search.records import Hit
from akb_assets.search.searching import Searcher

READ_FOR_MEANING = 16
NEARLY_AS_GOOD, WIDENED_CHARS = 2.5, 600
FADING = 8
"""How slowly a quotation's score falls as it is preferred less than the best."""


@dataclass(frozen=True)
class Weights:
    """Fitted to the tuning questions. `benchmarks.answer_weights` gives nearly the same."""

    preference: Signs
    """Which quotation is the answer, if there is one."""
    support: Signs
    """Whether that one answers at all."""
    bias: float

    def preferred(self, candidate: Candidate) -> float:
        return float(sum(map(mul, self.preference, candidate.signs)))

    def score(self, signs: Signs) -> float:
        odds = exp(sum(map(mul, self.support, signs)) + self.bias)
        return odds / (1 + odds)


BY_WORDS = Weights(
    Signs(quoted=11.5, worded=7, headed=2.5, rank=2, length=-1.5, lacks_figure=-3, form=2.5),
    Signs(covered=4.3, missed=-2.9, terms=4.6, headed=2.3, rank=1.5, lacks_figure=-5.5, form=1.3),
    -8.7,
)
BY_MEANING = Weights(
    Signs(
        quoted=7,
        worded=4.5,
        headed=1.5,
        rank=1.5,
        length=-1.5,
        lacks_figure=-1.5,
        form=2.5,
        likeness=6,
        least_likeness=8.5,
    ),
    Signs(
        covered=3.1,
        missed=-2.5,
        terms=3.9,
        headed=0.7,
        rank=0.9,
        lacks_figure=-5,
        form=0.9,
        likeness=2.3,
        least_likeness=4.9,
    ),
    -9.1,
)


def citation_of(hit: Hit, quote: str, score: float) -> Citation:
    return Citation(hit.source, quote, round(score, 3), hit.kind, hit.id, hit.title, hit.part)


def best_quotations(
    searcher: Searcher, question: str, hits: Sequence[Hit], reader: TokenReader | None = None
) -> list[Citation]:
    """The best of each hit, best first. With a reader, meaning counts as well as words."""
    weights = BY_MEANING if reader else BY_WORDS
    ranked = ranked_candidates(searcher, question, hits, reader)
    by_hit = defaultdict(list)
    for candidate in ranked:
        by_hit[candidate.hit.id].append(candidate)
    citations = []
    for best, *others in by_hit.values():
        preferred = weights.preferred(best)
        # Or a question that the best does not answer would get as many more tries as there are hits.
        score = min(weights.score(best.signs), weights.score(ranked[0].signs))
        score *= exp((preferred - weights.preferred(ranked[0])) / FADING)
        rivals = [each for each in others if weights.preferred(each) >= preferred - NEARLY_AS_GOOD]
        citations.append(citation_of(best.hit, _widened(best, rivals), score))
    return sorted(citations, key=lambda each: -each.score)


def ranked_candidates(
    searcher: Searcher, question: str, hits: Sequence[Hit], reader: TokenReader | None
) -> list[Candidate]:
    found = candidates_in(searcher, understood(question), hits)
    ranked = sorted(found, key=BY_WORDS.preferred, reverse=True)
    if not reader:
        return ranked
    read = _read(reader, question, ranked[:READ_FOR_MEANING])
    return sorted(read, key=BY_MEANING.preferred, reverse=True)


def _read(reader: TokenReader, question: str, candidates: list[Candidate]) -> list[Candidate]:
    asked = reader(question)
    for candidate in candidates:
        said = reader(f"{candidate.hit.title}\n{candidate.quote}")
        # The first and last tokens only mark the ends of a text.
        matches = (of_length_one(asked[1:-1]) @ of_length_one(said).T).max(axis=1)
        candidate.signs = candidate.signs._replace(
            likeness=float(of_length_one(asked.mean(axis=0)) @ of_length_one(said.mean(axis=0))),
            least_likeness=float(matches.min(initial=1)),
        )
    return candidates


def _widened(best: Candidate, rivals: list[Candidate]) -> str:
    """Where a sentence close by is about as likely to be the answer, both are quoted."""
    start, end = best.span.start, best.span.end
    for span in (rival.span for rival in rivals):
        # A span around the best one is likely only for holding it.
        is_apart = span.end <= best.span.start or span.start >= best.span.end
        if (is_apart or span.is_list) and max(end, span.end) - min(
            start, span.start
        ) <= WIDENED_CHARS:
            start, end = min(start, span.start), max(end, span.end)
    return best.hit.text[start:end]
