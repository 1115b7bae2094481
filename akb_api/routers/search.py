"""Search over passages, rules, failure modes and cells. It sees only what every persona may."""

from typing import Annotated

from fastapi import Query

from akb_api.answers import Limit
from akb_api.callers import CallerParam
from akb_api.routing import Router, allow
from akb_assets.search.records import MAX_QUERY_CHARS, Found, HitKind
from akb_assets.search.searching import Searcher

router = Router(prefix="/v1", tags=["search"])


@router.get("/search")
@allow("all", searches=True)
def search(
    caller: CallerParam,
    q: Annotated[str, Query(max_length=MAX_QUERY_CHARS)],
    kind: HitKind | None = None,
    limit: Limit = 10,
) -> Found:
    """Best first: by BM25, and by meaning too where embeddings are on. Any text is just words."""
    searcher = caller.published.derived(Searcher)
    return searcher.search(caller.settings, q, kind, limit) if searcher else Found([], 0)
