"""Turns folders, compressed files and archives into sources, within the limits on expansion."""

import gzip
import io
import lzma
import os
import sys
import tarfile
import zlib
from collections.abc import Callable, Hashable, Iterator
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import IO, Any

from akb_assets.errors import BadRecordError
from akb_assets.limits import (
    EXPANSION_ALLOWANCE_BYTES,
    MAX_ARCHIVE_DEPTH,
    MAX_EXPANSION_RATIO,
    MAX_RECORD_BYTES,
    MIB,
)
from akb_assets.readers.registry import reader_for
from akb_assets.readers.source import Source

# Inspect writes zip members with zstd, which the standard library reads only from 3.14.
if sys.version_info >= (3, 14):
    import zipfile

    from compression import zstd
else:
    from backports import zstd
    from backports.zstd import zipfile

BUFFER_BYTES = 1 << 18
IGNORED_FOLDERS = frozenset({".git", ".venv", "node_modules", "__pycache__", "__MACOSX"})

_ZIP = b"PK\x03\x04"
_DECOMPRESSORS: dict[bytes, Callable[[IO[bytes]], Any]] = {
    b"\x1f\x8b": lambda stream: gzip.GzipFile(fileobj=stream),
    b"\xfd7zXZ": lzma.LZMAFile,
    b"\x28\xb5\x2f\xfd": zstd.ZstdFile,
}
_DAMAGE = (
    EOFError,
    OSError,
    zlib.error,
    lzma.LZMAError,
    zstd.ZstdError,
    zipfile.BadZipFile,
    tarfile.TarError,
)
_DAMAGED = "the compressed data is damaged or cut short"
_EXPANDS_TOO_FAR = f"expands to more than the limit of {MAX_EXPANSION_RATIO} times its size"


@dataclass
class _Budget:
    """What is left of the bytes that one file may expand to, at all depths together."""

    left: int

    @classmethod
    def for_size(cls, packed_bytes: int) -> "_Budget":
        return cls(EXPANSION_ALLOWANCE_BYTES + MAX_EXPANSION_RATIO * packed_bytes)


class _Expanding(io.RawIOBase):
    """Reads a decompressor, turning damage and overspending into a rejection."""

    def __init__(self, stream: Any, budget: _Budget) -> None:
        self._stream, self._budget = stream, budget

    def readable(self) -> bool:
        return True

    def readinto(self, buffer: Any) -> int:
        try:
            data = self._stream.read1(len(buffer))
        except _DAMAGE:
            raise BadRecordError(_DAMAGED) from None
        self._budget.left -= len(data)
        if self._budget.left < 0:
            raise BadRecordError(_EXPANDS_TOO_FAR)
        buffer[: len(data)] = data
        return len(data)


def walk(root: Path, on_error: Callable[[OSError], None], exclude: Path) -> Iterator[Path]:
    """Yield the regular files under `root` in a fixed order, following each link once."""
    visited = {_identity(exclude)}
    for folder, subfolders, names in os.walk(root, onerror=on_error, followlinks=True):
        if (identity := _identity(Path(folder))) in visited:
            subfolders.clear()
            continue
        visited.add(identity)
        subfolders[:] = sorted(set(subfolders) - IGNORED_FOLDERS)
        yield from filter(Path.is_file, (Path(folder, name) for name in sorted(names)))


def _identity(folder: Path) -> Hashable:
    """Not its resolved path, which on macOS keeps whatever letter case it was typed in."""
    with suppress(OSError):
        if (status := folder.stat()).st_ino:  # Some network file systems number nothing.
            return status.st_dev, status.st_ino
    return folder.resolve()


def is_packed(head: bytes) -> bool:
    return head.startswith((_ZIP, *_DECOMPRESSORS)) or _is_tar(head)


def sources(name: str, stream: io.BufferedReader, path: Path | None = None) -> Iterator[Source]:
    """Yield the stream itself, or whatever is packed in it."""
    if not is_packed(stream.peek(512)):
        yield Source(name, stream, path)
        return
    stream = _seekable(stream)
    budget = _Budget.for_size(stream.seek(0, os.SEEK_END))
    stream.seek(0)
    yield from _unpacked(name, stream, budget, depth=0)


def open_member(archive: zipfile.ZipFile, member: zipfile.ZipInfo) -> io.BufferedReader:
    """Open a zip member, refusing at once one that declares too large an expansion."""
    budget = _Budget.for_size(member.compress_size)
    if member.file_size > budget.left:
        raise BadRecordError(_EXPANDS_TOO_FAR)
    try:
        return _bounded(archive.open(member), budget)
    except NotImplementedError:
        raise BadRecordError("the zip's compression method is not supported; unpack it") from None
    except RuntimeError:
        raise BadRecordError("the zip is encrypted; unpack it first") from None
    except (*_DAMAGE, ValueError):
        raise BadRecordError(_DAMAGED) from None


def from_bytes(data: bytes) -> io.BufferedReader:
    return io.BufferedReader(io.BytesIO(data))


def _unpacked(
    name: str, stream: io.BufferedReader, budget: _Budget, depth: int
) -> Iterator[Source]:
    try:
        head = stream.peek(512)
        if not is_packed(head):
            yield Source(name, stream)
        elif _is_tar(head):
            yield from _tar_members(name, stream, budget, depth)
        elif head.startswith(_ZIP):
            yield from _zip_members(name, _seekable(stream), budget, depth)
        else:
            _check_depth(depth)
            magic = next(magic for magic in _DECOMPRESSORS if head.startswith(magic))
            inner = _bounded(_DECOMPRESSORS[magic](stream), budget)
            yield from _unpacked(name, inner, budget, depth + 1)
    except BadRecordError as error:
        yield _refused(name, str(error))
    except (*_DAMAGE, ValueError, NotImplementedError):
        yield _refused(name, _DAMAGED)


def _zip_members(
    name: str, stream: io.BufferedReader, budget: _Budget, depth: int
) -> Iterator[Source]:
    _check_depth(depth)
    if (reader := reader_for(Source(name, stream))) and reader.recognises_bytes:
        stream.seek(0)
        yield Source(name, stream)
        return
    archive = zipfile.ZipFile(stream)
    if sum(member.file_size for member in archive.infolist()) > budget.left:
        raise BadRecordError(_EXPANDS_TOO_FAR)
    for member in sorted(archive.infolist(), key=lambda member: member.filename):
        if member.is_dir() or IGNORED_FOLDERS.intersection(member.filename.split("/")):
            continue
        inner_name = f"{name}/{member.filename}"
        try:
            inner = _bounded(open_member(archive, member), budget)
        except BadRecordError as error:
            yield _refused(inner_name, str(error))
        else:
            yield from _unpacked(inner_name, inner, budget, depth + 1)


def _tar_members(
    name: str, stream: io.BufferedReader, budget: _Budget, depth: int
) -> Iterator[Source]:
    _check_depth(depth)
    with tarfile.open(fileobj=stream, mode="r|") as archive:
        for member in archive:
            if member.isfile() and not IGNORED_FOLDERS.intersection(member.name.split("/")):
                inner = _bounded(archive.extractfile(member), budget)
                yield from _unpacked(f"{name}/{member.name}", inner, budget, depth + 1)


def _is_tar(head: bytes) -> bool:
    return head[257:262] == b"ustar" and head[99] == 0


def _check_depth(depth: int) -> None:
    if depth >= MAX_ARCHIVE_DEPTH:
        raise BadRecordError(f"archives are nested deeper than the limit of {MAX_ARCHIVE_DEPTH}")


def _bounded(stream: Any, budget: _Budget) -> io.BufferedReader:
    return io.BufferedReader(_Expanding(stream, budget), BUFFER_BYTES)


def _seekable(stream: io.BufferedReader) -> io.BufferedReader:
    """Hold a piped or nested archive in memory: unscrubbed bytes may not be spooled to disk."""
    if stream.seekable():
        return stream
    data = stream.read(MAX_RECORD_BYTES + 1)
    if len(data) > MAX_RECORD_BYTES:
        raise BadRecordError(
            f"a piped or nested archive is larger than the limit of {MAX_RECORD_BYTES // MIB} MiB; "
            "name the file, or unpack it"
        )
    return from_bytes(data)


def _refused(name: str, reason: str) -> Source:
    source = Source(name, from_bytes(b""))
    source.reject(reason)
    return source
