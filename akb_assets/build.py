"""One build of a workspace, stage by stage. Each Dagster asset calls one of these methods."""

from collections.abc import Callable
from contextlib import ExitStack
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path

import msgspec

from akb_assets.build_checks import Checks, refusal
from akb_assets.build_report import BuildReport, CompileReport
from akb_assets.cells.attribution import frozen_taxonomy
from akb_assets.cells.documents import write_documents
from akb_assets.cells.membership import build_cells
from akb_assets.cells.taxonomy import topic_name
from akb_assets.documents.stages import split_passages, sync_documents
from akb_assets.door.intake import take_in
from akb_assets.door.report import IngestReport
from akb_assets.economics.spend import build_spend
from akb_assets.episodes.raw import copy_manifest
from akb_assets.episodes.scrubbed import analyse_new
from akb_assets.errors import AkbError
from akb_assets.failures import curation, naming
from akb_assets.failures.comparison import build_references
from akb_assets.failures.mining import mine, store_modes
from akb_assets.freshness import analysis_stamp, inputs_stamp
from akb_assets.knowledge import Cell, FailureMode
from akb_assets.llm.client import Models
from akb_assets.progress import SILENT, Progress
from akb_assets.rules import exporting, versions
from akb_assets.rules.records import Rule
from akb_assets.rules.stages import compile_rules, lay_out_contradictions
from akb_assets.scrub.scrubber import Scrubber
from akb_assets.search.indexing import update_index
from akb_assets.settings import Settings
from akb_assets.skills import drafting
from akb_assets.store import cell_versions, snapshots
from akb_assets.store.ledger import Ledger, now
from akb_assets.store.rawlog import RawLog
from akb_assets.store.warehouse import Warehouse
from akb_assets.store.workspace import Workspace, write_atomically

# What readers get. Episode bodies stay in the segments.
_PUBLISHED = {
    name: f"FROM {name}"
    for name in (
        "cell_documents cell_modes failure_modes mode_signatures skill_rewrites task_runs "
        "mode_scopes skill_routes task_traits build_state build_report spend "
        "documents passages rules contradictions"
    ).split()
} | {
    "episodes": "SELECT cell_id, scrubbed_episodes.* EXCLUDE (own_outcome, seq, borrowed, terms) "
    "FROM scrubbed_episodes JOIN cell_members USING (episode_id)",
    "occurrences": "SELECT mode_id, episode_id, turn, worked, wasted_tokens, wasted_usd "
    "FROM occurrences",
}


class _Document(msgspec.Struct):
    document: str


@dataclass
class Build:
    """The caller holds the workspace's writer lock."""

    settings: Settings
    workspace: Workspace
    ledger: Ledger
    connect: Callable[[Path], Warehouse]
    progress: Progress = SILENT
    ingest: IngestReport | None = None
    """Given where the caller has taken the traces in already."""
    is_unattended: bool = False
    """Started by a schedule, the sensor or the Dagster UI, which has no login."""
    report: BuildReport | None = None
    _compiled: CompileReport = field(default_factory=CompileReport)

    @cached_property
    def checks(self) -> Checks:
        return Checks(self)

    @cached_property
    def warehouse(self) -> Warehouse:
        """Started afresh if other code or settings analysed its episodes."""
        stamp = analysis_stamp(self.settings)
        stamp_file = self.workspace.warehouse.with_suffix(".stamp")
        if not stamp_file.exists() or stamp_file.read_text() != stamp:
            self.workspace.discard_warehouse()
            stamp_file.write_text(stamp)
        return self.connect(self.workspace.warehouse)

    def raw_episodes(self) -> int:
        if self.ingest is None:
            self.ingest = take_in(self.settings, self.workspace, progress=self.progress)
        return copy_manifest(self.ledger, self.warehouse)

    def scrubbed_episodes(self) -> int:
        taxonomy, workers = frozen_taxonomy(self.settings.topics), self.settings.workers
        return analyse_new(self.warehouse, self.workspace, taxonomy, workers, self.progress)

    def cells(self) -> None:
        self.progress.start("Grouping into cells")
        build_cells(self.warehouse, self.ledger, self.topics)

    def failure_modes(self) -> None:
        self.progress.start("Mining failure modes")
        # A table that is replaced keeps its blocks until the new one is written, and the file grows.
        self.warehouse.drop("occurrences", "task_traits")
        self.warehouse.run("CHECKPOINT")
        modes = mine(self.warehouse, self.ledger.pins(curation.PIN), self.settings.min_support)
        named = naming.improve(modes, self.settings, self.workspace, self.is_unattended)
        if named != modes:
            store_modes(self.warehouse, named)
        build_references(self.warehouse)

    def cell_documents(self) -> None:
        self.progress.start("Choosing exemplars")
        log = RawLog(self.workspace.segments)
        write_documents(self.warehouse, self.ledger, log, self.modes(), self.scrubber.text)

    def skill_rewrites(self) -> None:
        self.progress.start("Drafting skills")
        log, limits = RawLog(self.workspace.segments), self.settings.skills
        drafting.draft_skills(
            self.warehouse, self.ledger, log, self.modes(), limits, self.scrubber.text
        )

    def economics(self) -> None:
        build_spend(self.warehouse)

    def documents(self) -> None:
        sync_documents(self.ledger, self.warehouse)

    def passages(self) -> int:
        self.progress.start("Splitting documents")
        return split_passages(self.ledger, self.warehouse)

    def rules(self) -> CompileReport:
        self.progress.start("Compiling rules")
        with ExitStack() as stack:
            models = None
            if self.settings.llm.base_url and self.warehouse.count("passages"):
                models = stack.enter_context(
                    Models(self.settings, self.workspace, spend=self._may_spend)
                )
            self._compiled = compile_rules(self.warehouse, self.ledger, self.scrubber.text, models)
        return self._compiled

    def contradictions(self) -> None:
        lay_out_contradictions(self.warehouse)

    def publish(self) -> BuildReport:
        self.progress.start("Publishing")
        warehouse, checks = self.warehouse, self.checks.run_all()
        if blocked := self.checks.blocked_by():
            raise AkbError(refusal(blocked))
        rules = warehouse.documents("rules", Rule)
        report = BuildReport(
            workspace=self.workspace.name,
            built_at=now(),
            ingest=self.ingest or IngestReport(),
            episodes=warehouse.count("scrubbed_episodes"),
            cells=warehouse.count("cells"),
            failure_modes=warehouse.count("failure_modes"),
            skill_rewrites=warehouse.count("skill_rewrites"),
            # The four metrics and the two gates always show; this one only when it has news.
            checks=[each for each in checks if not (each.name == drafting.NO_HARM and each.passed)],
            documents=warehouse.count("documents"),
            passages=warehouse.count("passages"),
            rules=len(rules),
            contradictions=warehouse.count("contradictions"),
            compile=self._compiled,
        )
        document = msgspec.json.encode(report)
        warehouse.store("build_report", _Document, [_Document(document.decode())])
        path = snapshots.write_snapshot(warehouse, self.workspace, _PUBLISHED)
        members = dict(warehouse.rows("SELECT cell_id, members_digest FROM cells"))
        with self.ledger.transaction():
            for cell in self.served_cells():
                cell_versions.record(self.ledger, cell, members[cell.cell_id])
            versions.record(self.ledger, rules)
            exporting.propose_skills(self.ledger, rules, self.settings.skills, self.scrubber.text)
            drafting.propose_drafts(warehouse, self.ledger)
        inputs = inputs_stamp(self.settings, int(warehouse.state("revision") or 0))
        snapshots.publish(self.workspace, snapshots.Pointer(path.name, inputs, report.built_at))
        write_atomically(self.workspace.build_report, msgspec.json.format(document))
        if note := update_index(self.settings, self.workspace, self.progress, self._may_spend):
            report.notes.append(note)
        self.report = report
        return report

    @cached_property
    def scrubber(self) -> Scrubber:
        return Scrubber(self.ledger.secret, self.settings.scrub)

    @property
    def _may_spend(self) -> bool:
        return not self.is_unattended or self.settings.llm.spend_in_scheduled_builds

    @property
    def topics(self) -> list[str]:
        return [topic_name(name) for name in self.settings.topics]

    def modes(self) -> list[FailureMode]:
        return self.warehouse.documents("failure_modes", FailureMode)

    def served_cells(self) -> list[Cell]:
        return self.warehouse.documents("cell_documents", Cell)
