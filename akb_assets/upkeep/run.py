"""One run of upkeep: what its stages are given, and how each is called, logged and stored."""

import sqlite3
import traceback
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field, replace
from functools import cached_property
from pathlib import Path
from pkgutil import resolve_name
from typing import TypeVar

import msgspec
from filelock import FileLock

from akb_assets.errors import AkbError
from akb_assets.llm.cleaning import Clean
from akb_assets.llm.client import Models
from akb_assets.llm.errors import ModelError
from akb_assets.progress import SILENT, Progress
from akb_assets.search.scrubbing import prose_cleaner
from akb_assets.settings import Settings
from akb_assets.store.disk import naming_a_full_disk
from akb_assets.store.ledger import Ledger, now
from akb_assets.store.snapshots import Snapshot, is_intact
from akb_assets.store.workspace import Workspace
from akb_assets.upkeep import history
from akb_assets.upkeep.records import STAGES, Fault, Gap, Report, Stage

STAGE_CODE: dict[Stage, str] = {
    "analyze": "akb_assets.upkeep.analysis:analyze",
    "research": "akb_assets.research.stage:research",
    "curate": "akb_assets.research.curation:curate",
    "audit": "akb_assets.upkeep.auditing:audit",
    "fix": "akb_assets.upkeep.fixing:fix",
    "advise": "akb_assets.upkeep.advising:advise",
}
"""Each is `(Upkeep) -> Report`, imported when needed."""
LOG_NAME = "upkeep.jsonl"
MAX_LOG_BYTES = 1 << 20
MAX_STORED_ITEMS = 200

T = TypeVar("T")
Rebuild = Callable[[], object]


@dataclass
class Upkeep:
    settings: Settings
    workspace: Workspace
    ledger: Ledger
    models: Models | None
    """None without a model. The stages of a run share its budget."""
    progress: Progress = SILENT
    is_unattended: bool = False
    rebuild: Rebuild | None = None
    """Builds the workspace. Without it, a build that a repair needs is left to the sensor."""
    stage: Stage = "analyze"
    reports: dict[Stage, Report] = field(default_factory=dict)
    """Those of this run, uncut."""
    faults: list[Fault] = field(default_factory=list)
    """What the audit found."""

    @cached_property
    def snapshot(self) -> Snapshot | None:
        """None before the first build, and where the file is damaged."""
        return Snapshot.current(self.workspace) if is_intact(self.workspace) else None

    def forget_snapshot(self) -> None:
        """Before a build, which publishes another."""
        vars(self).pop("snapshot", None)

    @cached_property
    def clean(self) -> Clean:
        return prose_cleaner(self.settings, self.workspace)

    def ask(self, prompt: str, data: object, shape: type[T], problems: list[str]) -> T | None:
        """The teacher's answer. None without one, and the stage then does its local work."""
        if self.models is None:
            return None
        try:
            return self.models.run(self.models.ask("teacher", prompt, data, shape))
        except ModelError as error:
            if self.models.may_spend and (problem := f"No model was used: {error}") not in problems:
                problems.append(problem)
            return None

    def report_of(self, stage: Stage) -> Report:
        """This run's report. A stage that has not run yet runs now, so nothing acts on old news."""
        return self.reports.get(stage) or self.run(stage)

    def relying_on(self, stage: Stage) -> Report:
        """For a stage that has nothing to work on if this one failed."""
        if (report := self.report_of(stage)).failed:
            raise AkbError(f"Nothing was done, since the {stage} stage failed.")
        return report

    def gaps(self) -> list[Gap]:
        return self.relying_on("analyze").gaps

    def run(self, stage: Stage) -> Report:
        """A stage that fails says so in its report, and the later ones still run."""
        outer, self.stage = self.stage, stage
        calls = self._model_calls()
        self.progress.start(stage.capitalize())
        self.log("started")
        try:
            with naming_a_full_disk():
                report: Report = resolve_name(STAGE_CODE[stage])(self)
        except Exception as error:
            report = Report(stage=stage, summary=self.clean(_why(error)), failed=True)
        report.workspace, report.created_at = self.workspace.name, now()
        report.model_calls = self._model_calls() - calls
        self.reports[stage] = report
        history.store(self.ledger, _cut(report), self.settings.upkeep.keep_reports)
        for problem in report.problems:
            self.log("problem", message=problem)
        ending = "failed" if report.failed else "finished"
        self.log(ending, summary=report.summary, counts=report.counts)
        self.stage = outer
        return report

    def log(self, event: str, **data: object) -> None:
        """Append a JSON line. `data` is scrubbed already. An erasure deletes the log."""
        path = self.workspace.derived / LOG_NAME
        path.parent.mkdir(exist_ok=True)
        line = {"at": now(), "stage": self.stage, "workspace": self.workspace.name, "event": event}
        with path.open("ab") as log:
            log.write(msgspec.json.encode(line | data) + b"\n")
            is_full = log.tell() > MAX_LOG_BYTES
        if is_full:
            path.replace(path.with_suffix(".1.jsonl"))

    def _model_calls(self) -> int:
        return self.models.usage.calls if self.models else 0


@contextmanager
def open_upkeep(
    settings: Settings,
    workspace: Workspace,
    progress: Progress = SILENT,
    is_unattended: bool = False,
    rebuild: Rebuild | None = None,
) -> Iterator[Upkeep]:
    """Runs on one workspace take turns."""
    with FileLock(workspace.root / "upkeep.lock"), workspace.ledger() as ledger:
        upkeep = Upkeep(settings, workspace, ledger, None, progress, is_unattended, rebuild)
        if not (settings.upkeep.use_model and settings.llm.is_usable()):
            yield upkeep
            return
        spend = not is_unattended or settings.upkeep.scheduled_model_calls
        with Models(settings, workspace, spend=spend) as upkeep.models:
            yield upkeep


def maintain(
    settings: Settings,
    workspace: Workspace,
    stage: Stage | None = None,
    progress: Progress = SILENT,
    rebuild: Rebuild | None = None,
) -> list[Report]:
    """Run one stage, or all in order."""
    with open_upkeep(settings, workspace, progress, rebuild=rebuild) as upkeep:
        return [upkeep.report_of(each) for each in ([stage] if stage else STAGES)]


def _why(error: Exception) -> str:
    if isinstance(error, AkbError | OSError | sqlite3.DatabaseError):
        return str(error)
    # Its message could quote a key or a trace, which no report may hold.
    frame = traceback.extract_tb(error.__traceback__)[-1]
    place = f"{Path(frame.filename).name}, line {frame.lineno}"
    return f"AKB met a fault of its own: {type(error).__name__} in {place}. Please report it."


def _cut(report: Report) -> Report:
    most = MAX_STORED_ITEMS
    return replace(report, items=report.items[:most], gaps=report.gaps[:most])
