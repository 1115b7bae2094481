"""Upkeep's reports, starting a run, and taking back a fix."""

from dataclasses import dataclass
from typing import Annotated, Any

import msgspec
from fastapi import Body, Response

from akb_api.answers import Limit, Offset, Page, answer, page_of
from akb_api.callers import CallerParam
from akb_api.routers.jobs import Started
from akb_api.routers.proposals import ProposalSummary
from akb_api.routing import Router, allow
from akb_assets.jobs.starting import start_job
from akb_assets.knowledge import narrowed
from akb_assets.upkeep import history, repairs
from akb_assets.upkeep.records import Item, Report, Stage

router = Router(prefix="/v1", tags=["upkeep"])


@dataclass
class UpkeepRequest:
    stage: Stage | None = None


_COPY = "archive/refunds.md says nothing that policies/refunds.md does not."
_AUDIT = Report(
    stage="audit",
    summary="1 fault: duplicate document 1.",
    items=[
        Item(
            kind="duplicate_document",
            id="d5c1e07a94b3f268",
            text=_COPY,
            command="akb docs show d5c1e07a94b3f268",
        )
    ],
    counts={"duplicate_document": 1},
    workspace="default",
    created_at="2026-10-05T04:00:02+00:00",
)
_UNDONE = ProposalSummary("7be04c19a2d6", "fix", "approved", f"{_COPY} Retire the first?")


def _showing(example: object) -> dict[int | str, dict[str, Any]]:
    return {200: {"content": {"application/json": {"example": msgspec.to_builtins(example)}}}}


@router.get("/upkeep", response_model=Page[Report], responses=_showing(Page([_AUDIT], 1)))
@allow("developer")
def reports(
    caller: CallerParam, stage: Stage | None = None, limit: Limit = 50, offset: Offset = 0
) -> Response:
    """The last report of each stage. With `stage`, all that are kept of it, newest first."""
    if not caller.shown.exists():
        return answer(Page([], 0))
    with caller.skills_ledger() as ledger:
        held = history.reports(ledger, stage) if stage else history.last_reports(ledger)
    return answer(page_of(held, Report, limit, offset))


@router.post(
    "/upkeep", response_model=Started, responses=_showing(Started("job-3f9a61c07d2e", "queued"))
)
@allow("developer", limit="model")
def start_upkeep(
    caller: CallerParam,
    body: Annotated[UpkeepRequest | None, Body(examples=[{"stage": "audit"}])] = None,
) -> Response:
    """Start one stage, or all six, as a job."""
    caller.existing()
    config = {"stage": body.stage if body else None}
    job = start_job(caller.settings, caller.named, "upkeep", config, actor=caller.actor)
    return answer(Started(job.id, job.state))


@router.post(
    "/proposals/{proposal_id}/undo", response_model=ProposalSummary, responses=_showing(_UNDONE)
)
@allow("approver", limit="write")
def undo_fix(caller: CallerParam, proposal_id: str) -> Response:
    """Take back an approved `fix`. The next build publishes the result. A second time gets 409."""
    with caller.skills_ledger() as ledger:
        return answer(narrowed(repairs.undo(ledger, proposal_id, caller.actor), ProposalSummary))
