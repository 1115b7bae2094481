"""The six assets of upkeep, their job and its weekly schedule."""

from collections.abc import Iterator
from contextlib import contextmanager

import dagster as dg

from akb_assets.defs.assets import Result, published_snapshot
from akb_assets.defs.automation import UPKEEP_GROUP, scheduled_workspaces, workspace_request
from akb_assets.settings import load_settings
from akb_assets.upkeep.records import Stage
from akb_assets.upkeep.run import Upkeep, open_upkeep

_ASSETS: dict[Stage, tuple[str, str]] = {
    "analyze": ("gaps", "What the knowledge base lacks, ranked by the runs that it costs."),
    "research": ("research", "Pages and passages found for the gaps."),
    "curate": ("curation", "The best of what was found, proposed as documents."),
    "audit": ("audit", "What is damaged, doubled, unfounded or at odds."),
    "fix": ("fixes", "Repairs that lose nothing are made; merges and deletions are proposed."),
    "advise": ("advice", "Recommended changes to settings and tools, from the reports over time."),
}


class UpkeepResource(dg.ConfigurableResource[Upkeep]):
    """A run of upkeep on one workspace."""

    workspace: str | None = None
    """By default the one in the settings, or the sample while that is empty."""

    @contextmanager
    def yield_for_execution(self, context: dg.InitResourceContext) -> Iterator[Upkeep]:
        settings = load_settings(workspace=self.workspace)
        with open_upkeep(settings, settings.workspace_to_build(), is_unattended=True) as upkeep:
            yield upkeep


def upkeep_assets() -> list[dg.AssetsDefinition]:
    specs: dict[Stage, dg.AssetSpec] = {}
    before = published_snapshot.key
    for stage, (name, description) in _ASSETS.items():
        specs[stage] = dg.AssetSpec(
            name, deps=[before], description=description, group_name=UPKEEP_GROUP, skippable=True
        )
        before = specs[stage].key

    # One step for all six: as steps of their own, one that failed would stop those after it.
    @dg.multi_asset(specs=list(specs.values()), can_subset=True)
    def upkeep_stages(
        context: dg.AssetExecutionContext, upkeep: dg.ResourceParam[Upkeep]
    ) -> Iterator[Result]:
        failed = []
        for stage, spec in specs.items():
            if spec.key not in context.selected_asset_keys:
                continue
            report = upkeep.report_of(stage)
            if report.failed:
                failed.append(stage)
            else:
                # The Dagster UI has no login, so it gets counts alone.
                facts: dict[str, str | int] = {**report.counts, "workspace": report.workspace}
                yield dg.MaterializeResult(asset_key=spec.key, metadata=facts)
        if failed:
            why = f"akb maintain --last --workspace {upkeep.workspace.name}"
            raise dg.Failure(f"Failed stages: {', '.join(failed)}. `{why}` says why.")

    return [upkeep_stages]


upkeep_job = dg.define_asset_job(
    "upkeep",
    dg.AssetSelection.groups(UPKEEP_GROUP),
    description="Find gaps and faults, research and repair them, and advise.",
)


@dg.schedule(
    job=upkeep_job, cron_schedule="0 4 * * 1", default_status=dg.DefaultScheduleStatus.RUNNING
)
def weekly_upkeep() -> Iterator[dg.RunRequest]:
    """Runs upkeep on every workspace on Mondays at 04:00 UTC, after the nightly build."""
    for workspace in scheduled_workspaces(load_settings()):
        yield workspace_request(workspace, "upkeep")
