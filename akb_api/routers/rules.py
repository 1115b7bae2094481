"""Rules compiled from documents: their evidence, contradictions and versions."""

from typing import Annotated

from fastapi import Query, Response

from akb_api.answers import DEFAULT_LIMIT, Limit, Offset, Page, answer, page_of
from akb_api.callers import CallerParam
from akb_api.routing import Router, allow
from akb_assets.rules import published, versions
from akb_assets.rules.bearing import bearing_on
from akb_assets.rules.diffing import Diff
from akb_assets.rules.records import Contradiction, Rule
from akb_assets.rules.versions import RuleVersion

router = Router(prefix="/v1/rules", tags=["rules"])

Version = Annotated[int | None, Query(ge=0, le=10**9)]


@router.get("", response_model=Page[Rule])
@allow("all", kept=True)
def rules(
    caller: CallerParam,
    category: str = "",
    review_required: bool = False,
    mode_id: str | None = None,
    version: Version = None,
    limit: Limit = DEFAULT_LIMIT,
    offset: Offset = 0,
) -> Response:
    """By category. With `mode_id`, those that bear on that failure mode, best first."""
    if version is not None:
        found = published.rules_at(caller.snapshot(), version)
    else:
        found = caller.published.derived(published.rules_of) or []
    if mode_id is not None:
        found = bearing_on(found, caller.snapshot().mode(mode_id))
    return answer(
        page_of(published.selected(found, category, review_required), Rule, limit, offset)
    )


@router.get("/contradictions", response_model=Page[Contradiction])
@allow("all", kept=True)
def contradictions(
    caller: CallerParam, limit: Limit = DEFAULT_LIMIT, offset: Offset = 0
) -> Response:
    """Pairs of rules that disagree, with both quotations: a document before talk, then the newer."""
    snapshot = caller.published.snapshot()
    found = published.contradictions_of(snapshot) if snapshot else []
    return answer(page_of(found, Contradiction, limit, offset))


@router.get("/versions", response_model=Page[RuleVersion])
@allow("all")
def rule_versions(
    caller: CallerParam, limit: Limit = DEFAULT_LIMIT, offset: Offset = 0
) -> Response:
    """Newest first. Exactly one is current."""
    if not caller.shown.exists():
        return answer(Page([], 0))
    with caller.ledger() as ledger:
        return answer(page_of(versions.history(ledger), RuleVersion, limit, offset))


@router.get("/diff", response_model=Diff)
@allow("all")
def rule_diff(caller: CallerParam, old: Version = None, new: Version = None) -> Response:
    """The rules added, removed and changed: by default, in the current version."""
    if not (caller.shown.exists() or old or new):
        return answer(Diff())
    with caller.ledger() as ledger:
        return answer(versions.diff_between(ledger, old, new))


@router.get("/{rule_id}", response_model=Rule)
@allow("all", kept=True)
def rule(caller: CallerParam, rule_id: str) -> Response:
    """One rule, with its quotations."""
    return answer(published.rule_by_id(caller.published.derived(published.rules_of) or [], rule_id))
