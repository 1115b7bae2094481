"""The `akb` command. Each command imports what it needs when it runs, so that all start quickly."""

import atexit
import gc
import io
import os
import sys
from importlib import import_module
from typing import Annotated

import typer

# Each has `register(app)`. Their order is that of the help.
_MODULES = (
    "serving building diagnosing failures cells skills optimizing proposals economics documents "
    "rules answering upkeep exporting access forgetting operations"
)

app = typer.Typer(
    help="Agent Knowledge Base: agent traces in; failure modes, recoveries and skills out.",
    no_args_is_help=True,
    add_completion=False,
    # Typer's own tracebacks show local variables, which may hold unscrubbed text.
    pretty_exceptions_enable=False,
)
for _name in _MODULES.split():
    import_module(f"akb_assets.cli.{_name}").register(app)


def _show_version(asked: bool) -> None:
    if asked:
        from importlib.metadata import version

        typer.echo(f"akb {version('akb')}")
        raise typer.Exit


@app.callback()
def _own_options(
    version: Annotated[
        bool, typer.Option("--version", callback=_show_version, help="Show the release and exit.")
    ] = False,
) -> None:
    pass


def main() -> None:
    # NumPy's idle threads spin on the cores that the workers need.
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
    # Imports and parsing make millions of objects and no cycles, so collect far less often.
    gc.set_threshold(100_000)
    # Nor at the end, when the system takes all the memory back anyway.
    atexit.register(gc.freeze)
    # Looking for plug-ins reads every installed package's files, and one would be shown traces.
    os.environ.setdefault("PYDANTIC_DISABLE_PLUGINS", "__all__")
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="replace")
    app(prog_name="akb")
