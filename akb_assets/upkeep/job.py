"""Upkeep that someone asked for, from the command line or as a job. It may build."""

from pkgutil import resolve_name
from typing import TYPE_CHECKING

from akb_assets.errors import AkbError
from akb_assets.progress import Progress
from akb_assets.settings import Settings
from akb_assets.skills.library import workspace_of_skills
from akb_assets.store.workspace import Workspace
from akb_assets.upkeep.records import Report, Stage
from akb_assets.upkeep.run import maintain

if TYPE_CHECKING:
    from akb_assets.jobs.running import JobRun

# Named, not imported: Dagster is slow to load, and most runs need no build.
_BUILD = "akb_assets.defs.running:run_build"


def maintain_now(
    settings: Settings, workspace: Workspace, stage: Stage | None, progress: Progress
) -> list[Report]:
    def rebuild() -> None:
        resolve_name(_BUILD)(settings, workspace, progress=progress)

    return maintain(settings, workspace, stage, progress, rebuild)


def upkeep(run: "JobRun") -> dict[str, str]:
    """The result is each stage's summary; the ledger has the reports."""
    workspace = workspace_of_skills(run.settings)
    reports = maintain_now(run.settings, workspace, run.job.config.get("stage"), run)
    if failed := [f"{each.stage.capitalize()}: {each.summary}" for each in reports if each.failed]:
        raise AkbError(" ".join(failed))
    return {report.stage: report.summary for report in reports}
