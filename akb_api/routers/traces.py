"""The stored episodes, for developers."""

from typing import Annotated

from fastapi import Query, Response

from akb_api.answers import Limit, Offset, answer
from akb_api.callers import Caller, CallerParam
from akb_api.routing import Router, allow
from akb_assets.door.ingest import open_door
from akb_assets.episodes import browsing
from akb_assets.episodes.browsing import Browser, Cards, Trace
from akb_assets.episodes.cards import CardFilter, Facets, facets_of
from akb_assets.schema import Outcome

router = Router(prefix="/v1/portal", tags=["traces"])

Text = Annotated[
    str | None, Query(max_length=500, description="Found anywhere in it, in any letter case.")
]


@router.get("/traces", response_model=Cards)
@allow("developer")
def traces(
    caller: CallerParam,
    cell: str | None = None,
    mode: str | None = None,
    outcome: Outcome | None = None,
    model: str | None = None,
    q: Text = None,
    limit: Limit = 50,
    offset: Offset = 0,
) -> Response:
    """Episode cards, newest first. With `q`, those stored last are searched and listed first."""
    wanted, page = CardFilter(cell, mode, outcome, model), slice(offset, offset + limit)
    return answer(browsing.list_cards(caller.shown, _browser(caller), wanted, q, page))


@router.get("/trace-filters", response_model=Facets)
@allow("developer", kept=True)
def trace_filters(caller: CallerParam) -> Response:
    """The models and outcomes that there are to filter by."""
    return answer(caller.published.derived(facets_of) or Facets([], []))


@router.get("/traces/{episode_id:path}", response_model=Trace)
@allow("developer")
def trace(
    caller: CallerParam, episode_id: str, q: Text = None, limit: Limit = 500, offset: Offset = 0
) -> Response:
    """A page of one episode's turns, with its findings and the turns that hold `q`."""
    workspace, turns = caller.existing(), slice(offset, offset + limit)
    return answer(browsing.open_trace(workspace, _browser(caller), episode_id, turns, q))


def _browser(caller: Caller) -> Browser | None:
    """Stored text is shown only under today's scrub rules. Opening the door sees to that."""
    workspace, library = caller.shown, caller.library
    if workspace.name not in library.rescrubbed and workspace.exists():
        with open_door(workspace, caller.settings.scrub):
            library.rescrubbed.add(workspace.name)
    return library.current(workspace.name).derived(Browser)
