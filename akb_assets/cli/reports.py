"""The ingest and build reports, for a person."""

from collections.abc import Sequence
from typing import TYPE_CHECKING

import msgspec

from akb_assets.cli.terminal import aside, counted, say, table
from akb_assets.door.report import IngestReport, Problem
from akb_assets.knowledge import Check, FailureMode

if TYPE_CHECKING:
    from akb_assets.build_report import BuildReport

PROBLEMS_SHOWN = 20
MODES_SHOWN = 10


def show_ingest(report: IngestReport) -> None:
    outcomes = msgspec.structs.asdict(report.outcomes)
    rows = {
        "Files": listed_counts(msgspec.structs.asdict(report.files)) or "none",
        "Formats": ", ".join(f"{count:,} {name}" for name, count in report.formats.items()),
        "Episodes": listed_counts(msgspec.structs.asdict(report.episodes)) or "none new",
        "Outcomes": listed_counts(outcomes),
        "Scrubbed": listed_counts(report.redactions),
        "Rescrubbed": counted(report.rescrubbed, "stored episode") if report.rescrubbed else "",
        "Unknown records": ", ".join(f"{n:,} {kind}" for kind, n in report.unknown_records.items()),
    }
    table(("", ""), [row for row in rows.items() if row[1]])
    show_problems([*report.problems, *report.waiting], report.problems_not_listed)


def show_problems(problems: Sequence[Problem], not_listed: int = 0) -> None:
    for problem in problems[:PROBLEMS_SHOWN]:
        place = f"{problem.path}:{problem.line}" if problem.line else problem.path
        aside(f"{place}: {problem.reason}", "yellow")
    if more := len(problems[PROBLEMS_SHOWN:]) + not_listed:
        aside(f"... and {more:,} more; --json lists the first thousand.", "yellow")


def published(report: "BuildReport") -> str:
    is_sample = report.workspace == "sample"
    counts = (
        counted(report.episodes, "synthetic episode" if is_sample else "episode"),
        counted(report.cells, "cell"),
        counted(report.failure_modes, "failure mode"),
        counted(report.skill_rewrites, "skill draft"),
    )
    from_documents = (
        counted(report.documents, "document"),
        counted(report.rules, "rule"),
        counted(report.contradictions, "contradiction"),
    )
    shown = [*counts * bool(report.episodes or not report.documents)]
    shown += from_documents if report.documents else ()
    return f"Published {', '.join(shown)}."


def show_build(report: "BuildReport", modes: list[FailureMode], options: str = "") -> None:
    if report.ingest != IngestReport():
        show_ingest(report.ingest)
        say()
    is_sample = report.workspace == "sample"
    say(f"{published(report)}\n", "bold")
    show_problems(report.compile.problems)
    for note in report.notes:
        aside(note, "yellow")
    if modes:
        show_modes(modes[:MODES_SHOWN])
    elif report.episodes:
        say("No failure recurs in enough episodes yet to be a mode.")
    if report.episodes:
        say()
        show_checks([check for check in report.checks if not check.blocking])
    steps = [
        (f"akb failures {modes[0].id}{options}", "the top mode, with its evidence")
        if modes
        else (),
        (f"akb skills export ./skills --drafts{options}", "write the SKILL.md drafts")
        if report.skill_rewrites
        else (),
        (f"akb rules{options}", "what the documents lay down") if report.rules else (),
        (f"akb build PATH{options}", "take in your own traces") if is_sample else (),
        (f"akb up{options}", "the Dagster UI and the API"),
    ]
    say("\nNext:", "bold")
    for step in filter(None, steps):
        say("  {}   # {}".format(*step))


def show_modes(modes: Sequence[FailureMode]) -> None:
    table(
        ("Id", "Episodes", "Failure mode", "What worked"),
        [(mode.id, mode.support, _titled(mode), _best_recovery(mode)) for mode in modes],
    )


def show_checks(checks: Sequence[Check]) -> None:
    table(
        ("Check", "Value", "Needs", "", "Counted over"),
        [
            (
                check.name,
                "-"
                if check.value is None
                else f"{round(check.value, 2 if check.value < 20 else 0):,g}",
                f"{check.threshold:g}",
                "pass" if check.passed else "FAIL" if check.blocking else "warn",
                check.note,
            )
            for check in checks
        ],
    )


def _titled(mode: FailureMode) -> str:
    marks = [mode.kind] * (mode.kind != "tool_error") + [mode.status] * (mode.status != "open")
    return f"{mode.name} ({', '.join(marks).replace('_', ' ')})" if marks else mode.name


def _best_recovery(mode: FailureMode) -> str:
    if not mode.recoveries:
        return "none seen"
    best = mode.recoveries[0]
    return f"{best.action} ({best.worked} of {best.tried})"


def listed_counts(counts: dict[str, int]) -> str:
    return ", ".join(f"{n:,} {name.replace('_', ' ')}" for name, n in counts.items() if n)
