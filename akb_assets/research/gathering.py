"""Searches outside the machine: one round of queries, and a second where little came back."""

import time
from collections.abc import Sequence
from dataclasses import dataclass, field
from itertools import chain, zip_longest

from akb_assets.documents.fetching import FetchError
from akb_assets.research import pages
from akb_assets.research.pages import Page
from akb_assets.research.proposing import proposed_ids
from akb_assets.research.queries import plan
from akb_assets.research.reading import PageReader
from akb_assets.research.searching import Answers, search
from akb_assets.research.servers import Server
from akb_assets.research.summarising import summarise
from akb_assets.research.weighing import weigh
from akb_assets.search.searching import Searcher
from akb_assets.upkeep.records import Gap, Item, Report
from akb_assets.upkeep.run import Upkeep
from akb_assets.upkeep.wording import cut

ENOUGH_PAGES = 2
TRIES_PER_PAGE = 3
"""A URL that fails is replaced by the next, up to this many times `pages_per_gap` in all."""


@dataclass
class _Inquiry:
    gap: Gap
    queries: list[str] = field(default_factory=list)
    seen: set[str] = field(default_factory=set)
    relevant: list[Item] = field(default_factory=list)


class Gathering:
    def __init__(
        self, upkeep: Upkeep, searcher: Searcher, servers: Sequence[Server], report: Report
    ) -> None:
        self._upkeep, self._searcher, self._report = upkeep, searcher, report
        self._servers, self._limits = servers, upkeep.settings.research
        self._reader = PageReader(upkeep.settings, upkeep.ledger.secret)
        self._deadline = time.monotonic() + self._limits.max_seconds
        self._passed_over = proposed_ids(upkeep.ledger)
        self._fetched = 0

    def run(self, gaps: Sequence[Gap]) -> None:
        inquiries = [_Inquiry(gap) for gap in gaps]
        self._round(inquiries)
        self._round([each for each in inquiries if each.queries and _has_little(each)])
        asked = [each for each in inquiries if each.queries]
        relevant = [item for each in asked for item in each.relevant]
        self._report.items += sorted(relevant, key=lambda item: -item.detail["relevance"])
        for each in asked:
            text = f'For "{cut(each.gap.title)}", searched: {" | ".join(each.queries)}'
            detail = {"queries": each.queries}
            self._report.items.append(
                Item(kind="queries", id=pages.key_of(each.gap), text=text, detail=detail)
            )
        self._report.counts |= {
            "searched": len(asked),
            "queries": sum(len(each.queries) for each in asked),
            "fetched": self._fetched,
            "relevant": len(relevant),
        }

    def _round(self, inquiries: list[_Inquiry]) -> None:
        if not (inquiries and self._servers and self._has_time()):
            return
        problems = self._report.problems
        plans = [plan(self._upkeep, each.gap, each.queries, problems) for each in inquiries]
        queries = list(dict.fromkeys(chain(*plans)))
        answers = search(self._servers, queries, self._limits.search_seconds) if queries else []
        problems += (problem for each in answers for problem in each.problems)
        self._servers = [each.server for each in answers if each.urls]
        for inquiry, planned in zip(inquiries, plans, strict=True):
            inquiry.queries += planned
            self._upkeep.log("queries", gap=pages.key_of(inquiry.gap), queries=planned)
            is_answered = any(query in each.urls for each in answers for query in planned)
            # A gap with nothing fit to send has had its turn too.
            if (is_answered or not planned) and self._has_time():
                self._follow(inquiry, _interleaved(answers, planned))
                pages.note_turn(self._upkeep.ledger, inquiry.gap)

    def _follow(self, inquiry: _Inquiry, urls: list[str]) -> None:
        room = self._limits.pages_per_gap
        for url in urls[: room * TRIES_PER_PAGE]:
            if not (room and self._has_time()):
                return
            if (page := self._page(url)) and page.document_id not in inquiry.seen:
                inquiry.seen.add(page.document_id)
                self._keep(inquiry, page)
                room -= 1

    def _page(self, url: str) -> Page | None:
        """None where it fails, is held already, or has been proposed before."""
        ledger = self._upkeep.ledger

        def is_wanted(document_id: str) -> bool:
            return not (document_id in self._passed_over or pages.is_document(ledger, document_id))

        if not is_wanted(document_id := self._reader.id_of(url)):
            return None
        if kept := pages.get(ledger, document_id):
            return kept
        try:
            page = self._reader.read(url)
        except FetchError as error:
            self._passed_over.add(document_id)
            self._report.problems.append(f"{self._reader.shown(url)} {error}.")
            return None
        self._fetched += 1
        # It may have redirected to a page that is known.
        if not is_wanted(page.document_id):
            return None
        return pages.get(ledger, page.document_id) or page

    def _keep(self, inquiry: _Inquiry, page: Page) -> None:
        gap = inquiry.gap
        weighed = weigh(self._searcher, gap.question, page)
        is_relevant = weighed.relevance >= self._limits.min_relevance
        if is_relevant or not page.summary:
            page.summary = summarise(self._upkeep, gap.question, weighed, self._report.problems)
        pages.keep(self._upkeep.ledger, page, gap)
        if is_relevant:
            text = f"{page.url} (relevance {weighed.relevance:.2f}) for: {gap.title}"
            detail = {"gap": pages.key_of(gap), "url": page.url, "relevance": weighed.relevance}
            inquiry.relevant.append(
                Item(kind="page", id=page.document_id, text=text, detail=detail)
            )

    def _has_time(self) -> bool:
        if time.monotonic() < self._deadline:
            return True
        self._report.problems.append("Time ran out (research.max_seconds). The next run goes on.")
        return False


def _has_little(inquiry: _Inquiry) -> bool:
    return len(inquiry.relevant) < ENOUGH_PAGES


def _interleaved(answers: Sequence[Answers], queries: Sequence[str]) -> list[str]:
    """Every list's first result, then every list's second."""
    lists = [each.urls.get(query, []) for query in queries for each in answers]
    return list(dict.fromkeys(filter(None, chain(*zip_longest(*lists)))))
