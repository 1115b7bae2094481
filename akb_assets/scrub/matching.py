"""Rules, and the single RE2 pass that tells which of them a text needs."""

from collections.abc import Callable, Iterable, Sequence
from enum import IntEnum
from functools import cached_property
from typing import Any, cast

import re2
from msgspec import Struct

START = r"(?:\\+[nrtbf]|\\+u[0-9a-fA-F]{4}|%[0-7][0-9A-F]|\[[0-9;]*m|^|[^A-Za-z0-9\\]|\\+)"
"""What comes before a word. Escapes and colour codes end in a letter, so `\\b` misses them."""

WIDE_LETTER = (
    r"(?:[\xc3-\xdf][\x80-\xbf]|[\xe0\xe1\xe4-\xed][\x80-\xbf]{2}|\xe3[\x81-\x83][\x80-\xbf]"
    r"|\\+u(?:00[c-fC-F]|0[1-9][0-9a-fA-F]|[14-9][0-9a-fA-F]{2})[0-9a-fA-F])"
)
"""A letter outside ASCII, as UTF-8 or as a JSON escape."""

CAPITALISED = (
    r"(?:[A-Z]|\xc3[\x80-\x9e]|[\xc4\xc5][\x80-\xbf]|\xce[\x86-\xa9]|\xd0[\x80-\xaf])"
    r"(?:[A-Za-z]|[\xc3-\xd5][\x80-\xbf]|\xe1[\xb8-\xbb][\x80-\xbf])+"
)
"""A word that opens with a Latin, Greek or Cyrillic capital."""

_BATCH = 32

Match = Any
"""A match of the `re2` package, which ships no types."""


class Hit(Struct, gc=False):
    """A value to replace. Its place is counted in bytes of UTF-8."""

    start: int
    end: int
    kind: str
    value: str
    is_certain: bool = False
    """Whether a key or a clear cue named it, so that it goes wherever else the run holds it."""


class Reach(IntEnum):
    """The narrowest sort of text that a rule is safe for. It runs on the wider sorts too."""

    IDENTIFIER = 0
    LONE_TEXT = 1
    """Cutting a text between words must not make such a rule fire."""
    RUN = 2


Reader = Callable[[bytes, Match], Iterable[Hit]]
Check = Callable[[bytes, int, int], object]


def encoded(text: str) -> bytes:
    return text.encode("utf-8", "surrogatepass")


def decoded(data: bytes) -> str:
    return data.decode("utf-8", "surrogatepass")


def options(*, is_unicode: bool = False) -> Any:
    """Built-in rules see plain bytes, which makes their automata smaller and faster."""
    chosen = re2.Options()
    chosen.log_errors = False
    chosen.max_mem = 64 << 20
    if not is_unicode:
        chosen.encoding = re2.Options.Encoding.LATIN1
    return chosen


class Rule:
    """A pattern that finds candidates, and a reader that turns each into hits."""

    def __init__(
        self, pattern: str, read: Reader, reach: Reach = Reach.LONE_TEXT, is_unicode: bool = False
    ) -> None:
        self.pattern = encoded(pattern if is_unicode else f"(?m){pattern}")
        self.read = read
        self.reach = reach
        self.is_unicode = is_unicode

    @cached_property
    def compiled(self) -> Any:
        return re2.compile(self.pattern, options(is_unicode=self.is_unicode))

    def find(self, text: bytes) -> list[Hit]:
        return [hit for match in self.compiled.finditer(text) for hit in self.read(text, match)]


class KeyRule(Rule):
    """What looks like one key's value can be the next key, so the search resumes inside it."""

    def find(self, text: bytes) -> list[Hit]:
        hits: list[Hit] = []
        at = 0
        while match := self.compiled.search(text, at):
            hits += self.read(text, match)
            at = match.end(1)
        return hits


def captured(match: Match) -> tuple[int, int]:
    """The place of the last group that took part in a match."""
    group = match.re.groups
    while (span := match.span(group))[0] < 0:
        group -= 1
    return cast("tuple[int, int]", span)


def value_of(kind: str, check: Check | None = None, *, is_certain: bool = False) -> Reader:
    """Read the captured group as a value of this kind, if it passes the check."""

    def read(text: bytes, match: Match) -> Iterable[Hit]:
        start, end = captured(match)
        if check is None or check(text, start, end):
            yield Hit(start, end, kind, decoded(text[start:end]), is_certain)

    return read


class RuleSet:
    """Rules that share an encoding. A text that none of them matches costs one pass."""

    def __init__(self, rules: Sequence[Rule]) -> None:
        self.rules = rules

    @cached_property
    def matching(self) -> Callable[[bytes], list[int] | None]:
        gate = re2.Set.SearchSet(options(is_unicode=self.rules[0].is_unicode))
        for rule in self.rules:
            gate.Add(rule.pattern)
        gate.Compile()
        return gate.Match  # type: ignore[no-any-return]

    def find(self, text: bytes, reach: Reach = Reach.RUN) -> list[Hit]:
        """Hits in the order of the rules, so that of two equal ones the earlier rule's wins."""
        hits: list[Hit] = []
        if indexes := self.rules and self.matching(text):
            for index in sorted(indexes):
                if self.rules[index].reach <= reach:
                    hits += self.rules[index].find(text)
        return hits


def suspects(texts: list[bytes], may_hit: Callable[[bytes], object], short: int) -> list[int]:
    """The positions worth a look. Short texts go in batches: a call costs more than they do."""
    places = [at for at, text in enumerate(texts) if len(text) > short]
    rest = [at for at, text in enumerate(texts) if len(text) <= short]
    for first in range(0, len(rest), _BATCH):
        batch = rest[first : first + _BATCH]
        if may_hit(b"\n".join([texts[at] for at in batch])):
            places += batch
    return places
