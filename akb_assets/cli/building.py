"""Commands that take traces in and build knowledge from them."""

import tempfile
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import msgspec
import typer

from akb_assets.cli import reports, terminal
from akb_assets.cli.frame import Call, command
from akb_assets.door.report import IngestReport
from akb_assets.errors import AkbError, UsageError
from akb_assets.knowledge import Check

if TYPE_CHECKING:
    from akb_assets.build_report import BuildReport
    from akb_assets.door.outcomes import OutcomeTable
    from akb_assets.store.workspace import Workspace

Paths = Annotated[
    list[Path] | None,
    typer.Argument(help="Trace files, folders or archives; - is standard input.", readable=False),
]
Outcomes = Annotated[
    list[Path] | None,
    typer.Option(help="A CSV, JSON Lines or SWE-bench report that says which runs succeeded."),
]
Discover = Annotated[
    bool, typer.Option("--discover", help="Add the local logs of the known coding agents.")
]
Strict = Annotated[bool, typer.Option("--strict", help="Exit 1 if any record is rejected.")]

folders_app = typer.Typer(help="The folders that builds watch.", no_args_is_help=True)


def register(root: typer.Typer) -> None:
    for function in (build, ingest, smoke):
        command(root)(function)
    command(root, "eval")(evaluate)
    root.add_typer(folders_app, name="folders")


def ingest(
    call: Call,
    paths: Paths = None,
    outcomes: Outcomes = None,
    discover: Discover = False,
    strict: Strict = False,
) -> None:
    """Take in traces, scrubbed, without building."""
    from akb_assets.door.ingest import open_door

    if not (paths or outcomes or discover):
        raise UsageError("Name a trace file or folder, - for standard input, or use --discover.")
    named, tables = _inputs(paths, outcomes, discover)
    settings = call.settings
    with (
        call.progress() as progress,
        open_door(settings.open_workspace(), settings.scrub, settings.workers, progress) as door,
    ):
        door.take(named, tables)
    call.show(door.report, reports.show_ingest)
    _exit_on_faults(door.report, strict)


def build(
    call: Call,
    paths: Paths = None,
    outcomes: Outcomes = None,
    discover: Discover = False,
    strict: Strict = False,
    force: Annotated[bool, typer.Option("--force", help="Build even if nothing is new.")] = False,
) -> None:
    """Take in traces, materialise every asset, run the checks and publish.

    Named folders are watched from then on. With no traces at all, it builds the sample.
    """
    from akb_assets.door.intake import take_in

    named, tables = _inputs(paths, outcomes, discover)
    settings = call.settings
    workspace = settings.open_workspace() if named or tables else settings.workspace_to_build()
    with call.progress() as progress:
        taken = take_in(settings, workspace, named, tables, progress)
    if taken.unusable_paths and workspace.is_empty():
        call.show({"ingest": taken}, lambda _: reports.show_ingest(taken))
    else:
        report = rebuild(call, workspace, taken, force)
        call.show(report, lambda _: _show_build(call, workspace, report))
    _exit_on_faults(taken, strict)


def rebuild(
    call: Call, workspace: "Workspace", taken: IngestReport | None = None, force: bool = True
) -> "BuildReport":
    from akb_assets.rebuilding import build_if_needed

    with call.progress() as progress:
        return build_if_needed(call.settings, workspace, taken, progress, force)


def evaluate(call: Call) -> None:
    """Report the four metrics, M1.1 to M1.4, and the blocking checks of the published build."""
    checks = msgspec.convert(call.snapshot().report["checks"], list[Check])
    call.show_list(
        [check for check in checks if not check.blocking], lambda _: reports.show_checks(checks)
    )


def smoke(call: Call) -> None:
    """Test this installation on the sample, in a temporary folder."""
    from akb_assets.sample.smoke import smoke_checks
    from akb_assets.settings import Settings

    with tempfile.TemporaryDirectory(prefix="akb-smoke-") as folder:
        settings = Settings.model_construct(workdir=Path(folder))
        workspace = settings.workspace_to_build()
        report = rebuild(Call(settings, call.as_json), workspace)
        checks = [*report.checks, *smoke_checks(workspace)]
    passed = all(check.passed for check in checks)
    call.show({"passed": passed, "checks": checks}, lambda _: reports.show_checks(checks))
    if not passed:
        raise AkbError("The smoke test failed.")


@command(folders_app, "list")
def list_folders(call: Call) -> None:
    """List the watched folders."""
    from akb_assets.door.folders import registered

    with call.settings.open_workspace().ledger() as ledger:
        folders = [str(folder) for folder in registered(ledger)]
    call.show_list(folders, lambda _: terminal.say("\n".join(folders) or "No folder is watched."))


@command(folders_app, "remove")
def remove_folder(call: Call, folder: Path) -> None:
    """Stop watching a folder. Its episodes stay."""
    from akb_assets.door.folders import unregister

    with call.settings.open_workspace().ledger() as ledger:
        unregister(ledger, folder)
    call.show({"removed": str(folder)}, lambda _: terminal.say(f"{folder} is no longer watched."))


def _inputs(
    paths: list[Path] | None, outcomes: list[Path] | None, discover: bool
) -> tuple[list[Path], list["OutcomeTable"]]:
    """Check everything that was named before anything is stored."""
    from akb_assets.door.ingest import require_paths
    from akb_assets.door.outcomes import read_outcomes
    from akb_assets.readers.discovery import local_logs

    found = local_logs() if discover else []
    if discover and not (found or paths):
        raise AkbError("No logs of Claude Code, Codex, Gemini CLI or Cursor were found here.")
    named = [path.expanduser() for path in paths or []]
    require_paths(named)
    return [*named, *found], [read_outcomes(path.expanduser()) for path in outcomes or []]


def _show_build(call: Call, workspace: "Workspace", report: "BuildReport") -> None:
    from akb_assets.store.snapshots import Snapshot

    reports.show_build(report, Snapshot.current(workspace).listed_modes(), call.own_options())


def _exit_on_faults(report: IngestReport, strict: bool) -> None:
    if report.unusable_paths:
        raise AkbError(
            f"Nothing usable in {', '.join(report.unusable_paths)}. "
            "docs/formats.md lists the traces that AKB reads. A table of results goes after "
            "--outcomes, and documents go in with `akb docs add`."
        )
    if strict and report.problems:
        raise AkbError("Some records were rejected, and --strict was given.")
