"""`akb skills optimize` and `akb jobs`."""

import shlex
import sys
from collections.abc import Sequence
from dataclasses import replace
from typing import TYPE_CHECKING, Annotated, Any, Literal

import typer

from akb_assets.cli import skills, terminal
from akb_assets.cli.frame import Call, command
from akb_assets.errors import AkbError, UsageError

if TYPE_CHECKING:
    from akb_assets.jobs.records import Event, Job
    from akb_assets.store.workspace import Workspace

jobs_app = typer.Typer(help="Builds and optimisations that run as jobs.", no_args_is_help=True)
JobId = Annotated[str, typer.Argument(metavar="ID")]


def register(root: typer.Typer) -> None:
    root.add_typer(jobs_app, name="jobs")


@command(skills.app)
def optimize(
    call: Call,
    skill: Annotated[
        str | None, typer.Argument(help="By default, the one whose failures are commonest.")
    ] = None,
    iterations: Annotated[
        int | None, typer.Option(help="Steps of search.", show_default="4")
    ] = None,
    points: Annotated[
        int | None, typer.Option(help="The most tasks in each part.", show_default="40")
    ] = None,
    delivery: Annotated[
        Literal["system", "after_error"] | None,
        typer.Option(help="Where replay gives the student the skill.", show_default="system"),
    ] = None,
    evaluator: Annotated[
        str | None, typer.Option(help="Your own command that scores a skill, in place of replay.")
    ] = None,
    teacher: Annotated[str | None, typer.Option(help="Diagnoses and judges.")] = None,
    student: Annotated[str | None, typer.Option(help="Is replayed.")] = None,
    optimizer: Annotated[str | None, typer.Option(help="Edits the skill.")] = None,
    max_calls: Annotated[int | None, typer.Option(help="Budget of model calls.")] = None,
    max_tokens: Annotated[int | None, typer.Option(help="Budget of tokens.")] = None,
    max_usd: Annotated[float | None, typer.Option(help="Budget in US dollars.")] = None,
    key_stdin: Annotated[
        bool, typer.Option("--key-stdin", help="Read a key for this run from standard input.")
    ] = False,
) -> None:
    """Search for a better skill with a model, test it on held-out tasks, and propose it.

    Without a model, this is the local rewrite.
    """
    from akb_assets.jobs.starting import run_job
    from akb_assets.skills.optimizing.request import KIND, OptimizeRequest, checked

    limits = _given(max_calls=max_calls, max_tokens=max_tokens, max_usd=max_usd)
    try:
        words = _given(evaluator=tuple(shlex.split(evaluator)) if evaluator else None)
        # The owner may raise the budget, which a request cannot.
        llm = replace(call.settings.llm, **limits, **words)
    except ValueError as error:
        raise UsageError(f"Wrong option: {error}.") from None
    settings, workspace = call.settings.model_copy(update={"llm": llm}), _workspace(call)
    options = _given(iterations=iterations, points=points, delivery=delivery)
    request = OptimizeRequest(
        skill, teacher=teacher, student=student, optimizer=optimizer, **options
    )
    key = sys.stdin.readline().strip() if key_stdin else None
    job = run_job(settings, workspace, KIND, checked(settings, workspace, request, key), key, _tell)
    if job.state != "succeeded":
        call.show(job, lambda _: None)
        raise AkbError(job.error or f"The job was {job.state}.")
    call.show(job, _show_optimized)


@command(jobs_app, "list")
def list_all(call: Call) -> None:
    """List the jobs, newest first."""
    from akb_assets.jobs.records import list_jobs

    def render(jobs: Sequence["Job"]) -> None:
        if rows := [(job.id, job.kind, job.state, job.created_at) for job in jobs]:
            terminal.table(("Job", "Kind", "State", "Created"), rows)
        else:
            terminal.say("No jobs.")

    call.show_list(list_jobs(_workspace(call)), render)


@command(jobs_app)
def show(call: Call, job_id: JobId) -> None:
    """Show a job and its events."""
    from akb_assets.jobs.records import events_after

    job, events = events_after(_workspace(call), job_id)

    def render(_: object) -> None:
        for line in filter(None, map(_told, events)):
            terminal.say(line)
        _show_state(job)

    call.show(vars(job) | {"events": events}, render)


@command(jobs_app)
def cancel(call: Call, job_id: JobId) -> None:
    """Stop a job."""
    from akb_assets.jobs.records import cancel_job

    call.show(cancel_job(_workspace(call), job_id), _show_state)


@jobs_app.command(hidden=True)
def work(job_id: JobId) -> None:
    """Run a recorded job. Standard input holds a key for this run, or nothing."""
    from akb_assets.jobs import running
    from akb_assets.settings import load_settings

    settings = load_settings()
    running.work(settings, settings.open_workspace(), job_id, sys.stdin.read() or None)


def _workspace(call: Call) -> "Workspace":
    from akb_assets.store.workspace import Workspace

    return Workspace(call.settings.workdir, call.settings.workspace)


def _told(event: "Event") -> str:
    if event.type == "progress":
        return ""
    return f"{event.message}\n{event.data.get('diff', '')}".rstrip()


def _show_state(job: "Job") -> None:
    state = "being cancelled" if job.cancel_requested and not job.is_over else job.state
    terminal.say(f"{job.id} ({job.kind}): {state}. {job.error or ''}".rstrip())


def _given(**options: Any) -> dict[str, Any]:
    return {name: value for name, value in options.items() if value is not None}


def _tell(event: "Event") -> None:
    if line := _told(event):
        terminal.aside(line)


def _show_optimized(job: "Job") -> None:
    usage = job.result["usage"]
    terminal.say(job.result["summary"])
    if usage["calls"] or usage["cached_calls"]:
        cost = "" if usage["cost_usd"] is None else f", ${usage['cost_usd']:.4f}"
        terminal.say(
            f"{terminal.counted(usage['calls'], 'model call')} and {usage['cached_calls']:,} cached; "
            f"{usage['input_tokens']:,} tokens in, {usage['output_tokens']:,} out{cost}."
        )
    terminal.say(f"The record: akb jobs show {job.id}")
