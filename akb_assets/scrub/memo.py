"""Runs repeat each other: prompts, tool names, keys, files. Each such text is examined once."""

from collections.abc import Callable, Iterable, Mapping
from typing import Generic, TypeVar

T = TypeVar("T")

_CAPACITY = 4 << 20
"""In characters, with each entry's upkeep counted as `_ENTRY` of them."""
_ENTRY = 100


class Memo(Generic[T]):
    """Remembers what `examine` said of recent texts. It leaves out those it has nothing on."""

    def __init__(self, examine: Callable[[list[str]], dict[str, T]]) -> None:
        self._examine = examine
        self._known: dict[str, T | None] = {}
        self._size = 0

    def __call__(self, texts: Iterable[str]) -> Mapping[str, T | None]:
        """A mapping that holds at least these texts."""
        known = self._known
        if new := [text for text in texts if text not in known]:
            # Threads share a memo, so entries arrive whole, and a full one is replaced, not cleared.
            known.update(dict.fromkeys(new) | self._examine(new))
            self._size += sum(map(len, new)) + _ENTRY * len(new)
            if self._size > _CAPACITY:
                self._known, self._size = {}, 0
        return known
