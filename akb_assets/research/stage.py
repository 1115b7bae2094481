"""The research stage: looks for what would fill each gap, in the workspace and then outside it."""

import shlex
from collections.abc import Iterator

from akb_assets.answers.asking import PASSAGES_READ
from akb_assets.answers.extracting import best_quotations
from akb_assets.errors import AkbError
from akb_assets.research import pages
from akb_assets.research.proposing import gaps_with_room
from akb_assets.research.queries import local_queries
from akb_assets.research.servers import Server, configured_servers
from akb_assets.research.weighing import own_passages
from akb_assets.search.records import Hit
from akb_assets.search.searching import Searcher
from akb_assets.search.terms import prose, stems_of, terms_of
from akb_assets.upkeep.records import Gap, Item, Report
from akb_assets.upkeep.run import Upkeep
from akb_assets.upkeep.wording import MAX_QUOTE_CHARS, cut, several, short_source

NOTHING_PUBLISHED = "Nothing is published yet. Run `akb build`."


def research(upkeep: Upkeep) -> Report:
    if upkeep.snapshot is None:
        return Report(stage="research", summary=NOTHING_PUBLISHED)
    report, searcher = Report(stage="research", summary=""), Searcher(upkeep.snapshot)
    gaps = [gap for gap in upkeep.gaps() if gap.question]
    held = [item for gap in gaps if (item := _held(upkeep, searcher, gap))]
    report.items += held
    report.counts = {"gaps": len(gaps), "held": len(held)}
    outside = _search_outside(upkeep, searcher, gaps, report)
    inside = f"The workspace's own documents bear on {len(held) or 'none'} of them."
    found = f"Pages could fill {several(len(gaps), 'gap')}. {inside}"
    report.summary = (
        f"{found if gaps else 'There is no gap that a page could fill.'} {outside}".strip()
    )
    report.problems = list(dict.fromkeys(report.problems))
    return report


def _search_outside(upkeep: Upkeep, searcher: Searcher, gaps: list[Gap], report: Report) -> str:
    """Adds what it finds to the report, and says what it did."""
    servers = _servers(upkeep, report.problems)
    if report.problems and not servers:
        report.failed = True
        return "Nothing left the machine: no search server could be used."
    if not gaps:
        return ""
    if not servers:
        report.items += _unsent(upkeep, gaps[: upkeep.settings.research.max_gaps])
        return "Nothing left the machine. To search the web, name a search server in mcp.json."
    if not (waiting := pages.in_turn(upkeep.ledger, gaps_with_room(upkeep.ledger, gaps))):
        return "Each has its pages already, proposed or approved."
    # The MCP client and the converters are slow to import.
    from akb_assets.research.gathering import Gathering

    Gathering(upkeep, searcher, servers, report).run(waiting[: upkeep.settings.research.max_gaps])
    counts = report.counts
    return (
        f"Searched the web for {counts['searched']}, and found "
        f"{several(counts['relevant'], 'relevant page')}."
    )


def _servers(upkeep: Upkeep, problems: list[str]) -> list[Server]:
    try:
        return configured_servers(upkeep.settings, problems)
    except AkbError as error:
        problems.append(str(error))
        return []


def _unsent(upkeep: Upkeep, gaps: list[Gap]) -> Iterator[Item]:
    """To search by hand, or to see what would leave before a server is named."""
    for gap in gaps:
        if queries := local_queries(gap, upkeep.clean)[0]:
            text = f'For "{cut(gap.title)}", try: {" | ".join(queries)}'
            yield Item(kind="unsent", id=pages.key_of(gap), text=text, detail={"queries": queries})


def _is_about(hit: Hit, error: str, tool: str) -> bool:
    """Errors are made of everyday words. A passage must quote one, or have them all and its tool."""
    passage, quoted, terms, of_tool = stems_of(
        [f"{hit.title}\n{hit.text}", error, " ".join(terms_of(error)), tool]
    )
    if f" {' '.join(quoted)} " in f" {' '.join(passage)} ":
        return True
    return {*terms} <= {*passage} and bool(({*of_tool} - {*terms}) & {*passage})


def _held(upkeep: Upkeep, searcher: Searcher, gap: Gap) -> Item | None:
    question = prose(gap.question)
    hits = own_passages(upkeep.settings, searcher, question, PASSAGES_READ)
    # An old source is no news about itself.
    hits = [hit for hit in hits if short_source(hit.source) != gap.title]
    if gap.error:
        hits = [hit for hit in hits if _is_about(hit, question, gap.tool)]
    quotations = best_quotations(searcher, question, hits) if hits else []
    best = max(quotations, key=lambda each: each.score, default=None)
    if best is None or best.score < upkeep.settings.research.min_relevance:
        return None
    return Item(
        kind="held",
        id=best.id,
        text=f'See whether {short_source(best.source)} settles "{cut(gap.title)}". '
        f'It says: "{cut(best.quote, MAX_QUOTE_CHARS)}"',
        command=shlex.join(["akb", "search", question.lstrip("-")]),
        detail={"gap": pages.key_of(gap), "relevance": best.score},
    )
