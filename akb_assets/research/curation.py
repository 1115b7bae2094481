"""The curate stage: ranks the pages found by relevance and novelty, and proposes the best."""

from dataclasses import dataclass

from akb_assets import proposals
from akb_assets.research import pages, proposing
from akb_assets.research.stage import NOTHING_PUBLISHED
from akb_assets.research.weighing import Weighed, novelty, runs_in, weigh
from akb_assets.search.searching import Searcher
from akb_assets.upkeep.records import Gap, Item, Report
from akb_assets.upkeep.run import Upkeep
from akb_assets.upkeep.wording import several

FOCUS_BONUS = 0.25


@dataclass
class _Candidate:
    gap: Gap
    page: pages.Page
    weighed: Weighed
    novelty: float = 1

    def worth(self) -> float:
        return self.weighed.relevance * self.novelty * (1 + FOCUS_BONUS * self.weighed.focus)


def curate(upkeep: Upkeep) -> Report:
    if upkeep.snapshot is None:
        return Report(stage="curate", summary=NOTHING_PUBLISHED)
    ledger, limits, searcher = upkeep.ledger, upkeep.settings.research, Searcher(upkeep.snapshot)
    found = _candidates(upkeep, searcher)
    left = [each for each in found if each.weighed.relevance >= limits.min_relevance]
    total = _pages_in(found)
    counts = {"pages": total, "irrelevant": total - _pages_in(left), "known": 0, "proposed": 0}
    seen = runs_in(proposing.proposed_texts(ledger) if left else [])
    room = limits.max_proposals - len(proposals.listed(ledger, status="pending", kind="document"))
    while left and counts["proposed"] < room:
        # Each choice makes what resembles it less new.
        for each in left:
            each.novelty = novelty(upkeep.settings, searcher, each.weighed.bearing(), seen)
        new = [each for each in left if each.novelty >= limits.min_novelty]
        counts["known"] += _pages_in(left) - _pages_in(new)
        if not (left := new):
            break
        best = max(left, key=_Candidate.worth)
        proposing.propose_page(ledger, best.page, best.gap, best.weighed.relevance, best.novelty)
        counts["proposed"] += 1
        seen |= runs_in([best.page.text])
        open_gaps = proposing.gaps_with_room(ledger, [each.gap for each in left])
        left = [
            each
            for each in left
            if each.gap in open_gaps and each.page.document_id != best.page.document_id
        ]
    pending = proposals.listed(ledger, status="pending", kind="document")
    items = [_item(each) for each in reversed(pending)]
    summary = "Research has found no new page."
    if found:
        summary = (
            f"Proposed {counts['proposed']} of {several(total, 'page')} found; "
            f"{counts['irrelevant']} missed the point, and {counts['known']} said nothing new."
        )
    if held_back := total - counts["proposed"] - counts["irrelevant"] - counts["known"]:
        is_full = counts["proposed"] >= room
        limit = "research.max_proposals" if is_full else f"{proposing.PAGES_PER_GAP} pages a gap"
        summary += f" Held back by the limit of {limit}: {held_back}."
    if items:
        summary += f" Waiting for a decision: {len(items)}."
    return Report(stage="curate", summary=summary, items=items, counts=counts)


def _candidates(upkeep: Upkeep, searcher: Searcher) -> list[_Candidate]:
    """For the gaps that are still open, the costliest first."""
    ledger, proposed = upkeep.ledger, proposing.proposed_ids(upkeep.ledger)
    return [
        _Candidate(gap, page, weigh(searcher, gap.question, page))
        for gap in proposing.gaps_with_room(ledger, upkeep.gaps())
        for page in pages.found_for(ledger, gap)
        if not (page.document_id in proposed or pages.is_document(ledger, page.document_id))
    ]


def _pages_in(candidates: list[_Candidate]) -> int:
    """A page may have been found for several gaps."""
    return len({each.page.document_id for each in candidates})


def _item(proposal: proposals.Proposal) -> Item:
    detail = {name: proposal.content[name] for name in ("url", "relevance", "novelty")}
    scores = "relevance {relevance:.2f}, novelty {novelty:.2f}".format_map(detail)
    return Item(
        kind="proposal",
        id=proposal.id,
        text=f"{proposal.summary} ({scores})",
        command=f"akb proposals show {proposal.id}",
        detail=detail,
    )
