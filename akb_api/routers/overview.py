"""What the portal's first page needs: who is asking, the totals, and the last build."""

from dataclasses import dataclass
from typing import Annotated, Any

import msgspec
from fastapi import Request, Response

from akb_api.answers import DEFAULT_LIMIT, Described, Limit, Offset, Page, answer, page_of
from akb_api.callers import CELL_VIEWS, MODE_VIEWS, AnyCell, AnyMode, Caller, CallerParam
from akb_api.routers.cells import all_cells
from akb_api.routers.failures import modes_of
from akb_api.routing import Router, allow
from akb_assets.access.keys import Persona
from akb_assets.door.report import IngestReport
from akb_assets.economics.accounts import account_of, priced_lines
from akb_assets.economics.records import Account
from akb_assets.knowledge import Check, narrowed
from akb_assets.store.workspace import SAMPLE_WORKSPACE

router = Router(prefix="/v1/portal", tags=["overview"])

TOP_MODES = 8


@dataclass
class Me:
    persona: Persona
    personas: list[Persona]
    """Those that `X-Persona` can switch to."""
    workspace: str
    is_sample: bool
    """Whether what is shown is the synthetic sample."""
    can_approve: bool
    needs_key: bool
    dagster_url: str | None
    """For a developer, under `akb up`. It answers only on the server's own machine."""
    version: str


@dataclass(kw_only=True)
class ReportSummary:
    workspace: str
    built_at: str
    episodes: int
    cells: int
    failure_modes: int
    skill_rewrites: int
    checks: list[Check]


@dataclass(kw_only=True)
class BuildReport(ReportSummary):
    ingest: Annotated[Any, Described(IngestReport)]


@dataclass
class Knowledge:
    cells: Page[AnyCell]
    report: BuildReport | ReportSummary | None


@dataclass
class Tokens:
    tokens: int
    estimated_share: float


@dataclass
class TokenAccount:
    """An Account without its money."""

    episodes: int
    spend: Tokens
    waste: Tokens
    silent: Tokens


@dataclass
class Runs:
    succeeded: int = 0
    failed: int = 0
    unknown: int = 0
    with_a_mode: int = 0


@dataclass
class Overview:
    report: ReportSummary | None
    """Null before the first build, as is `totals`."""
    totals: Account | TokenAccount | None
    """Each token counts once, however many modes its run shows."""
    runs: Runs
    top_modes: list[AnyMode]


@router.get("/me")
@allow("all")
def me(request: Request, caller: CallerParam) -> Me:
    """Who the server takes the caller for."""
    everyone: list[Persona] = ["user", "manager", "developer"]
    key = caller.key
    return Me(
        persona=caller.persona,
        personas=[each for each in everyone if not key or each in ("user", key.persona)],
        workspace=caller.named.name,
        is_sample=caller.shown.name == SAMPLE_WORKSPACE,
        can_approve=caller.can_approve,
        needs_key=key is not None,
        dagster_url=request.app.state.dagster_url if caller.persona == "developer" else None,
        version=request.app.version,
    )


@router.get("/overview", response_model=Overview)
@allow("all", kept=True)
def overview(caller: CallerParam) -> Response:
    """What failures cost, and the commonest modes. Only a manager or a developer sees money."""
    if (snapshot := caller.published.snapshot()) is None:
        return answer(Overview(None, None, Runs(), []))
    tables, modes = snapshot.tables(), modes_of(caller)
    account = account_of(priced_lines(tables, caller.settings.economics.prices))
    (counts,) = tables.rows(
        """SELECT count(*) FILTER (outcome = 'success'), count(*) FILTER (outcome = 'failure'),
            count(*) FILTER (outcome = 'unknown'),
            (SELECT count(DISTINCT episode_id) FROM occurrences
                WHERE mode_id IN (SELECT id FROM failure_modes WHERE status != 'muted'))
        FROM episodes"""
    )
    return answer(
        Overview(
            msgspec.convert(snapshot.report, ReportSummary),
            narrowed(account, TokenAccount) if caller.persona == "user" else account,
            Runs(*counts),
            page_of(modes, MODE_VIEWS[caller.persona], TOP_MODES, 0).items,
        )
    )


@router.get("/knowledge", response_model=Knowledge)
@allow("all", kept=True)
def knowledge(caller: CallerParam, limit: Limit = DEFAULT_LIMIT, offset: Offset = 0) -> Response:
    """The cells and the last build report, whose `ingest` only a developer gets."""
    cells: Page[Any] = page_of(all_cells(caller), CELL_VIEWS[caller.persona], limit, offset)
    return answer({"cells": cells, "report": _report(caller)})


def _report(caller: Caller) -> object:
    if (snapshot := caller.published.snapshot()) is None:
        return None
    is_developer = caller.persona == "developer"
    return snapshot.report if is_developer else msgspec.convert(snapshot.report, ReportSummary)
