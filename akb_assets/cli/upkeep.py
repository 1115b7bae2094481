"""`akb maintain`: the stages of upkeep, and their reports."""

from collections.abc import Sequence
from typing import Annotated

import typer

from akb_assets.cli.frame import Call, command
from akb_assets.cli.proposals import show_diff, show_next, shown_ledger
from akb_assets.cli.terminal import aside, say
from akb_assets.errors import UsageError
from akb_assets.upkeep.records import Report, Stage

LINES_SHOWN = 8


def register(root: typer.Typer) -> None:
    command(root)(maintain)


def maintain(
    call: Call,
    stage: Annotated[Stage | None, typer.Argument(help="By default all, in order.")] = None,
    last: Annotated[bool, typer.Option("--last", help="Print the last reports only.")] = False,
    in_full: Annotated[bool, typer.Option("--all", help="Print every line.")] = False,
    undo: Annotated[
        str | None, typer.Option(metavar="ID", help="Take back an approved fix.")
    ] = None,
) -> None:
    """Find the knowledge base's gaps and faults, and propose the repairs."""
    from akb_assets.cli.building import rebuild
    from akb_assets.skills.library import workspace_of_skills
    from akb_assets.upkeep import history, repairs

    if undo is not None:
        if stage or last:
            raise UsageError("--undo takes neither a stage nor --last.")
        with shown_ledger(call) as ledger:
            undone = repairs.undo(ledger, undo)
        rebuild(call, workspace_of_skills(call.settings))
        call.show(undone, lambda _: say(f"Undid {undone.id}. It will not be proposed again."))
        return
    if last:
        with shown_ledger(call) as ledger:
            reports = [each for each in history.last_reports(ledger) if stage in (None, each.stage)]
    else:
        reports = _run(call, stage)
    call.show_list(reports, lambda _: _show(call, reports, None if in_full else LINES_SHOWN))
    if not last and any(report.failed for report in reports):
        raise typer.Exit(1)


def _run(call: Call, stage: Stage | None) -> list[Report]:
    from akb_assets.skills.library import workspace_of_skills
    from akb_assets.upkeep.job import maintain_now

    workspace = workspace_of_skills(call.settings)
    if workspace.name != call.settings.workspace:
        aside("This is the synthetic sample. Your own traces: akb build PATH")
    with call.progress() as progress:
        return maintain_now(call.settings, workspace, stage, progress)


def _show(call: Call, reports: Sequence[Report], most: int | None) -> None:
    if not reports:
        say("No reports yet. Run `akb maintain`.")
    options = call.own_options()
    for report in reports:
        if report is not reports[0]:
            say()
        heading = f"{report.stage.capitalize()} ({report.created_at[:10]}): {report.summary}"
        say(heading, "bold red" if report.failed else "bold")
        shown = report.items[:most]
        for rank, item in enumerate(shown, 1):
            say(f"{rank:3}. {item.text}")
            if item.command:
                say(f"       {item.command}{options}", "cyan")
        problems = report.problems[:most]
        for problem in problems:
            say(f"     ! {problem}", "yellow")
        if rest := len(report.items) + len(report.problems) - len(shown) - len(problems):
            say(f"     {rest:,} more: akb maintain {report.stage} --last --all{options}", "dim")
        if report.diff:
            say()
            show_diff(report.diff)
            say("AKB does not write this file. Apply the diff with `patch -p1` beside it.", "dim")
    firsts = [(each.stage, each.items[0].command) for each in reports if each.items]
    steps = [(words.removeprefix("akb "), f"{stage}, line 1") for stage, words in firsts if words]
    if steps:
        show_next(call, *steps)
