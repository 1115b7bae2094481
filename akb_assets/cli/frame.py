"""What every command shares: its three options, its settings, its output and its exit code."""

import inspect
import shlex
import sqlite3
import sys
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from functools import wraps
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any, TypeVar

import msgspec
import typer
from typer.core import TyperGroup

from akb_assets.cli import terminal
from akb_assets.errors import AkbError, NotFoundError, UsageError
from akb_assets.progress import Progress
from akb_assets.store.disk import naming_a_full_disk

if TYPE_CHECKING:
    from akb_assets.settings import Settings
    from akb_assets.store.snapshots import Snapshot

T = TypeVar("T")
Command = Callable[..., None]


@dataclass
class Call:
    settings: "Settings"
    as_json: bool

    def show(self, result: T, render: Callable[[T], None]) -> None:
        if self.as_json:
            sys.stdout.buffer.write(msgspec.json.encode(result) + b"\n")
            sys.stdout.flush()
        else:
            render(result)

    def show_list(self, items: Sequence[T], render: Callable[[Sequence[T]], None]) -> None:
        self.show({"items": items, "total": len(items)}, lambda _: render(items))

    def snapshot(self) -> "Snapshot":
        from akb_assets.store.snapshots import Snapshot

        workspace = self.settings.shown_workspace()
        if workspace.name != self.settings.workspace:
            terminal.aside("This is the synthetic sample. Your own traces: akb build PATH")
        return Snapshot.current(workspace)

    def own_options(self) -> str:
        """What a suggested command needs, with a leading space, to reach this same workspace."""
        from akb_assets.settings import load_settings

        usual = load_settings()
        return "".join(
            f" --{name} {shlex.quote(str(getattr(self.settings, name)))}"
            for name in ("workdir", "workspace")
            if getattr(self.settings, name) != getattr(usual, name)
        )

    @contextmanager
    def progress(self) -> Iterator[Progress]:
        from akb_assets.cli.bars import progress_bars

        with progress_bars() as progress:
            yield progress


def _shared_options(
    workdir: Annotated[
        Path | None, typer.Option(help="Where AKB keeps its data.", show_default="data/portal")
    ] = None,
    workspace: Annotated[
        str | None, typer.Option(help="The workspace to use.", show_default="default")
    ] = None,
    as_json: Annotated[bool, typer.Option("--json", help="Print one JSON document.")] = False,
) -> None:
    pass


def command(app: typer.Typer, name: str | None = None) -> Callable[[Command], Command]:
    """Register a function whose first parameter is the Call."""

    def register(function: Command) -> Command:
        @wraps(function)
        def run(*, workdir: Path | None, workspace: str | None, as_json: bool, **own: Any) -> None:
            from akb_assets.settings import load_settings

            with _plain_errors():
                settings = load_settings(workdir=workdir, workspace=workspace)
                try:
                    function(Call(settings, as_json), **own)
                except NotFoundError as error:
                    raise NotFoundError(f"{error}{_where_it_looked(settings)}") from None

        own = list(inspect.signature(function).parameters.values())[1:]
        parameters = [*own, *inspect.signature(_shared_options).parameters.values()]
        run.__signature__ = inspect.Signature(parameters)  # type: ignore[attr-defined]
        run.__annotations__ = {each.name: each.annotation for each in parameters}
        app.command(name)(run)
        return function

    return register


class ShowByDefault(TyperGroup):
    """Lets `akb cells` and `akb cells ID` stand for `akb cells show`."""

    def parse_args(self, ctx: Any, args: list[str]) -> list[str]:
        if not args or args[0] not in (*self.commands, "--help"):
            args = ["show", *args]
        return super().parse_args(ctx, args)


def _where_it_looked(settings: "Settings") -> str:
    """Run in the wrong folder, or with a misspelt workspace, a command finds nothing at all."""
    from akb_assets.store.workspace import workspaces_in

    if settings.shown_workspace().exists():
        return ""
    if names := ", ".join(each.name for each in workspaces_in(settings.workdir)):
        return f"\nThe workspaces in {settings.workdir} are: {names}. --workspace names one."
    return f"\n{settings.workdir} holds no data. If yours is elsewhere, name it with --workdir."


@contextmanager
def _plain_errors() -> Iterator[None]:
    try:
        with naming_a_full_disk():
            yield
    except BrokenPipeError:
        raise
    except (AkbError, OSError, sqlite3.DatabaseError) as error:
        terminal.error(str(error))
        raise typer.Exit(2 if isinstance(error, UsageError) else 1) from None
