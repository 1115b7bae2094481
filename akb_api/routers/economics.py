"""Spend, waste, and where GPU hours would pay best."""

from functools import partial
from typing import Annotated

from fastapi import Query, Response

from akb_api.answers import answer
from akb_api.callers import CallerParam
from akb_api.routing import Router, allow
from akb_assets.economics.planning import Planner
from akb_assets.economics.records import Economics

router = Router(prefix="/v1", tags=["economics"])

GpuHours = Annotated[
    float | None,
    Query(ge=0, allow_inf_nan=False, description="By default, `gpu_hours` in `[economics]`."),
]


@router.get("/economics", response_model=Economics)
@allow("manager", kept=True)
def economics(caller: CallerParam, gpu_hours: GpuHours = None) -> Response:
    """Spend and waste, and the cells most worth training on within a budget of GPU hours."""
    plan = partial(Planner.of, settings=caller.settings.economics)
    planner = caller.published.derived(plan, key=Planner) or plan(caller.snapshot())
    return answer(planner.answer(gpu_hours))
