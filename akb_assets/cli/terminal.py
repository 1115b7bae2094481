"""Writes to the terminal. Text from traces is never taken for markup or control codes."""

import os
import re
from collections.abc import Iterable, Sequence
from functools import cache
from typing import TYPE_CHECKING

import typer

if TYPE_CHECKING:
    from rich.console import Console

_CONTROL = re.compile(r"[\x00-\x08\x0b-\x1f\x7f-\x9f]")


@cache
def console(stderr: bool = False) -> "Console":
    from rich.console import Console

    terminal = Console(stderr=stderr, markup=False, highlight=False, emoji=False)
    if not terminal.is_terminal:
        terminal.width = 120
    return terminal


def say(text: str = "", style: str = "") -> None:
    """`style` is any of `bold` and `dim`, and a colour."""
    typer.echo(_styled(text, style))


def aside(text: str, style: str = "dim") -> None:
    typer.echo(_styled(text, style), err=True)


def error(text: str) -> None:
    aside(f"Error: {text}", "red")


def table(headings: Sequence[str], rows: Iterable[Sequence[object]]) -> None:
    """Numbers are set to the right, and the first column is never broken."""
    from rich import box
    from rich.table import Table

    rows = list(rows)
    grid = Table(box=box.SIMPLE_HEAD if any(headings) else None, pad_edge=False, show_edge=False)
    grid.show_header = any(headings)
    for at, heading in enumerate(headings):
        is_number = all(isinstance(row[at], int | float) for row in rows)
        justify = "right" if is_number else "left"
        grid.add_column(heading, justify=justify, no_wrap=is_number or not at, overflow="fold")  # type: ignore[arg-type]
    for row in rows:
        grid.add_row(*(f"{each:,}" if type(each) is int else _inert(str(each)) for each in row))
    console().print(grid)


def counted(count: int, noun: str) -> str:
    return f"{count:,} {noun}{'s' * (count != 1)}"


def _styled(text: str, style: str) -> str:
    # Not by Rich, whose import takes a twentieth of a quick command's time.
    words = set(style.split())
    colour = None if os.environ.get("NO_COLOR") else min(words - {"bold", "dim"}, default=None)
    bold, dim = ("bold" in words) or None, ("dim" in words) or None
    return typer.style(_inert(text), fg=colour, bold=bold, dim=dim, reset=bool(words))


def _inert(text: str) -> str:
    return _CONTROL.sub("\ufffd", text)
