"""Small parts of the reports' sentences."""

from collections.abc import Sequence

MAX_NAMED = 3
MAX_QUOTE_CHARS = 160


def several(count: int, noun: str) -> str:
    return f"{count:,} {noun}" + "s" * (count != 1)


def some_of(names: Sequence[str], separator: str = ", ") -> str:
    rest = len(names) - MAX_NAMED
    return separator.join([*names[:MAX_NAMED], *([f"and {rest:,} more"] if rest > 0 else [])])


def cut(text: str, most: int = 90) -> str:
    text = " ".join(text.split())
    return text if len(text) <= most else text[:most].rsplit(" ", 1)[0] + "\u2026"


def short_source(source: str) -> str:
    return source if "://" in source else "/".join(source.split("/")[-3:])
