"""What a reader is given: one file's records, and the means to account for those it cannot use."""

import io
import re
import weakref
from collections import Counter
from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass
from functools import cache
from itertools import chain
from pathlib import Path, PurePosixPath
from typing import Any, TypeVar

import msgspec

from akb_assets.errors import BadRecordError
from akb_assets.limits import MAX_NESTING
from akb_assets.readers import framing
from akb_assets.schema import Episode

T = TypeVar("T")

PROBED_RECORDS = 200
TOO_DEEP = f"nested deeper than the limit of {MAX_NESTING} levels"

_QUOTED_VALUE = re.compile(
    r"(?<=Invalid enum value) .*?(?= - at `|$)|(?<=unknown field) `.*?`", re.S
)
_fields = msgspec.json.Decoder(dict[str, msgspec.Raw]).decode


class Probe(Mapping[str, Any]):
    """A record's top-level fields, each decoded only when it is asked for."""

    def __init__(self, fields: dict[str, msgspec.Raw]) -> None:
        self._fields = fields
        self._decoded: dict[str, Any] = {}

    def __getitem__(self, key: str) -> Any:
        if key not in self._decoded:
            try:
                self._decoded[key] = msgspec.json.decode(str(self._fields[key], errors="replace"))
            except (ValueError, RecursionError):
                self._decoded[key] = None
        return self._decoded[key]

    def __contains__(self, key: object) -> bool:
        return key in self._fields

    def __iter__(self) -> Iterator[str]:
        return iter(self._fields)

    def __len__(self) -> int:
        return len(self._fields)


class Source:
    """One file, archive member or stream.

    `name` is its path as shown, with an archive counting as a folder. `path` is set for a plain
    file on disk, so that a reader can look at its neighbours. `line` follows the record last read.
    """

    def __init__(
        self, name: str, stream: io.BufferedReader, path: Path | None = None, first_line: int = 1
    ) -> None:
        self.name = PurePosixPath(name)
        self.stream = stream
        self.path = path
        self.line = first_line
        self.problems: list[tuple[int, str]] = []
        self.skipped: Counter[str] = Counter()
        self.unfinished_line: int | None = None
        self.is_binary = False
        """Whether its reader was chosen by its first bytes, and not by a JSON record."""
        self._part = ""
        self._frames = framing.frames(stream, first_line)
        self._guard = _Guard(self)
        self._probed: list[framing.Frame] = []

    def probes(self) -> Iterator[Probe]:
        """Yield the first records for telling the format. `records` still gives them all."""
        for frame in self._frames:
            self._probed.append(frame)
            try:
                yield Probe(_fields(frame[1]))
            except (ValueError, RecursionError):
                yield from _salvaged_probes(frame[1])
            if len(self._probed) >= PROBED_RECORDS:
                return

    def records(self, shape: type[T]) -> Iterator[T]:
        """Yield each record decoded as `shape`. Those that do not fit are rejected."""
        return self.decoded(_decoder(shape))

    def decoded(self, decode: Callable[[bytes], T]) -> Iterator[T]:
        """Like `records`, for a reader that decodes a record's bytes in its own way."""
        probed, self._probed = self._probed, []
        for line, frame in chain(probed, self._frames):
            self.line = line
            try:
                record = decode(frame)
            except (ValueError, RecursionError, BadRecordError):
                yield from self._second_try(frame, decode)
            else:
                yield record

    def parts(self, parts: list[msgspec.Raw], shape: type[T], noun: str) -> Iterator[T]:
        """Decode the elements of a list inside a record, so that a bad one costs only itself."""
        decode = _decoder(shape)
        for number, part in enumerate(parts, 1):
            self._part = f"{noun} {number}: "
            with self.guard():
                yield decode(part)
        self._part = ""

    def reject(self, reason: str) -> None:
        """Account for the current record as rejected. `reason` must not quote its text."""
        self.problems.append((self.line, self._part + reason))

    def skip(self, record_type: str) -> None:
        """Account for a record of a type that the reader does not know."""
        self.skipped[record_type[:60]] += 1

    def guard(self) -> "_Guard":
        """A context that rejects the current record, and goes on, if converting it fails."""
        return self._guard

    def _second_try(self, frame: bytes, decode: Callable[[bytes], T]) -> list[T]:
        records = []
        with self.guard():
            pieces, leftover = framing.salvage(frame)
            for piece in pieces:
                with self.guard():
                    records.append(decode(piece))
            if leftover and self._may_be_in_writing(frame):
                self.unfinished_line = self.line
            elif leftover:
                self.reject(leftover)
        return records

    def _may_be_in_writing(self, frame: bytes) -> bool:
        return self.path is not None and frame[:1] == b"{" and b"\n" not in frame


class _Guard:
    """A class, since it is entered once a line and `contextmanager` costs five times as much."""

    def __init__(self, source: Source) -> None:
        self._source = weakref.proxy(source)

    def __enter__(self) -> None:
        pass

    def __exit__(self, kind: object, error: BaseException | None, traceback: object) -> bool:
        reason = error and _reason(error)
        if reason:
            self._source.reject(reason)
        return bool(reason)


def _reason(error: BaseException) -> str | None:
    match error:
        case BadRecordError():
            return str(error)
        case msgspec.ValidationError():
            return _QUOTED_VALUE.sub("", str(error))
        case msgspec.DecodeError() | UnicodeError() if "utf-8" in str(error).lower():
            return "not UTF-8; save the file as UTF-8"
        case msgspec.DecodeError() | UnicodeError():
            return "not valid JSON"
    return TOO_DEEP if isinstance(error, RecursionError) else None


@dataclass(frozen=True)
class Reader:
    """A trace format. `read` yields Episodes, or Spans for the door to assemble."""

    name: str
    recognises: Callable[[Probe], bool]
    read: Callable[[Source], Iterator[Episode]]
    grows: bool = True
    """Whether a longer record under a held id extends that episode."""
    independent_lines: bool = False
    """Whether any run of whole lines can be read alone, so that workers can share a large file."""
    recognises_bytes: Callable[[bytes], bool] | None = None
    """For a format that is not JSON: given the first bytes; `read` then uses `source.stream`."""


_decoders: Callable[..., msgspec.json.Decoder[Any]] = cache(msgspec.json.Decoder)


def _decoder(shape: type[T]) -> Callable[[bytes | msgspec.Raw], T]:
    return _decoders(shape, strict=False).decode


def _salvaged_probes(frame: bytes) -> list[Probe]:
    try:
        pieces = framing.salvage(frame)[0][:PROBED_RECORDS] or [framing.outline(frame)]
        return [Probe(_fields(piece)) for piece in pieces if piece[:1] == b"{"]
    except (ValueError, RecursionError):
        return []
