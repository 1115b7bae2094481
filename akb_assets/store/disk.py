"""Durable writes, checksums of files, and plain words for a disk that is full."""

import fcntl
import hashlib
import os
import sqlite3
import sys
import uuid
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

import xxhash

from akb_assets.errors import AkbError

# Arrow, DuckDB and SQLAlchemy pass the system's error on only as text.
_FULL = ("No space left on device", "disk is full", "Disk quota exceeded", "File too large")
_NO_ROOM_FOR_WAL = ("SQLITE_IOERR_SHMOPEN", "SQLITE_IOERR_SHMSIZE", "SQLITE_IOERR_WRITE")


class DiskFullError(AkbError):
    def __init__(self, *_: object) -> None:
        super().__init__(
            "The disk is full, or a quota or file size limit was reached. Nothing stored was "
            "lost. Free some space and run the command again."
        )


def is_disk_full(error: BaseException | None) -> bool:
    # The chain is a circle where a wrapped error has been raised again in its wrapper's place.
    seen = set()
    while error and id(error) not in seen:
        seen.add(id(error))
        if any(words in str(error) for words in _FULL) or (
            isinstance(error, sqlite3.Error)
            and getattr(error, "sqlite_errorname", "") in _NO_ROOM_FOR_WAL
        ):
            return True
        error = error.__cause__ or error.__context__
    return False


@contextmanager
def naming_a_full_disk() -> Iterator[None]:
    try:
        yield
    except Exception as error:
        if is_disk_full(error):
            raise DiskFullError from error
        raise


def checksum(path: Path) -> bytes:
    with path.open("rb") as file:
        return hashlib.file_digest(file, xxhash.xxh3_128).digest()


def sync(path: Path) -> None:
    """Wait until a file's contents, or a folder's entries, are on the disk."""
    descriptor = os.open(path, os.O_RDONLY)
    try:
        os.fsync(descriptor)
        if sys.platform == "darwin":  # There, fsync leaves the data in the drive's own cache.
            with suppress(OSError):  # Not every file system can do it.
                fcntl.fcntl(descriptor, fcntl.F_FULLFSYNC)
    finally:
        os.close(descriptor)


@contextmanager
def replacing(path: Path) -> Iterator[Path]:
    """Gives a draft to write, which then takes the file's place in one durable step."""
    draft = path.with_name(f".{path.name}.{uuid.uuid4().hex}")
    try:
        yield draft
        sync(draft)
        draft.replace(path)
    finally:
        draft.unlink(missing_ok=True)
    sync(path.parent)
