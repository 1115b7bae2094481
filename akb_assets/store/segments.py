"""Segments: the immutable zstd Parquet files that hold scrubbed episode bodies."""

import errno
import hashlib
import uuid
from array import array
from bisect import bisect_right
from collections.abc import Callable, Iterator, Sequence
from functools import lru_cache, partial
from itertools import accumulate
from pathlib import Path

import pyarrow as pa
import pyarrow.parquet as pq
from msgspec import Struct

from akb_assets.errors import AkbError
from akb_assets.limits import MIB
from akb_assets.store.disk import checksum, sync
from akb_assets.store.ledger import NewerFormatError

FORMAT_VERSION = 1
ROW_GROUP_BYTES = MIB
"""Small, since reading one episode means unpacking its whole group."""
SHORT_ROW_BYTES = 16_000
ZSTD_LEVEL, ZSTD_LEVEL_OF_SHORT_ROWS = 3, 9
"""Short episodes cost so much more to read, byte for byte, that packing them harder is not felt."""

_Opened = tuple[pq.ParquetFile, list[int]]
"""A file, and the row at which each of its groups starts."""


class DamagedSegmentError(AkbError):
    def __init__(self, segment: int | str) -> None:
        super().__init__(segment)

    def __str__(self) -> str:
        return (
            f"Segment {self.args[0]} of the raw log is missing or damaged. `akb verify` names the "
            "episodes that it costs, and `akb build` sets them aside and goes on."
        )


class Row(Struct, gc=False):
    body: bytes
    """The Episode as canonical JSON; in an extension, with only the turns from `from_turn` on."""
    prints: bytes = b""
    """Eight bytes for each turn of the whole episode: a keyed hash of the unscrubbed turn."""
    spans: bytes = b""
    """For a trace made of spans, those that this row adds, as JSON."""
    marks: bytes = b""
    """The placeholders of values that are removed throughout the episode, one to a line."""

    def sha256(self) -> bytes:
        digest = hashlib.sha256(self.body)
        digest.update(self.spans)
        return digest.digest()


_SCHEMA = pa.schema(
    [
        ("body", pa.large_string()),
        ("prints", pa.large_binary()),
        ("spans", pa.large_string()),
        ("marks", pa.large_string()),
    ],
    metadata={"akb_format": str(FORMAT_VERSION)},
)


def segment_path(folder: Path, segment: int | str) -> Path:
    """A listed segment goes by its id, and a staged one by a random name."""
    return folder / f"{segment}.parquet"


def write_segment(folder: Path, rows: Sequence[Row]) -> Path:
    """Write the rows, durably, to a new file in `folder`."""
    path = segment_path(folder, uuid.uuid4().hex)
    are_short = sum(len(row.body) for row in rows) < SHORT_ROW_BYTES * len(rows)
    with pq.ParquetWriter(
        path,
        _SCHEMA,
        compression="zstd",
        compression_level=ZSTD_LEVEL_OF_SHORT_ROWS if are_short else ZSTD_LEVEL,
        use_dictionary=False,
        write_statistics=False,
        write_page_checksum=True,
    ) as writer:
        for group in _groups(rows):
            columns = [
                _column([getattr(row, column.name) for row in group], column.type)
                for column in _SCHEMA
            ]
            writer.write_table(pa.Table.from_arrays(columns, schema=_SCHEMA))
    sync(path)
    return path


class SegmentReader:
    """Reads rows by position, keeping the last few row groups unpacked."""

    def __init__(self, folder: Path) -> None:
        # Cached methods would make a cycle, and hold a dropped reader's rows until a collection.
        self._open = lru_cache(16)(partial(_open_file, folder))
        self._group = lru_cache(8)(partial(_read_group, self._open))

    def row(self, segment: int | str, index: int, sha256: bytes | None = None) -> Row:
        try:
            _, starts = self._open(segment)
            group = bisect_right(starts, index) - 1
            row = self._group(segment, group)[index - starts[group]]
        except (OSError, IndexError, TypeError, ValueError, pa.ArrowException) as error:
            if is_passing(error):
                raise
            raise DamagedSegmentError(segment) from None
        if sha256 and row.sha256() != sha256:
            raise DamagedSegmentError(segment)
        return row

    def intact_row(self, segment: int, index: int, sha256: bytes) -> Row | None:
        try:
            return self.row(segment, index, sha256)
        except (DamagedSegmentError, NewerFormatError):
            return None

    def count(self, segment: int) -> int:
        return self._open(segment)[1][-1]


def _open_file(folder: Path, segment: int | str) -> _Opened:
    path = segment_path(folder, segment)
    file = pq.ParquetFile(path, pre_buffer=False, page_checksum_verification=True)
    if int((file.metadata.metadata or {}).get(b"akb_format", 0)) > FORMAT_VERSION:
        raise NewerFormatError(f"Segment {segment} was written by a newer AKB. Upgrade AKB.")
    sizes = (file.metadata.row_group(group).num_rows for group in range(file.num_row_groups))
    return file, list(accumulate(sizes, initial=0))


def _read_group(
    opened: Callable[[int | str], _Opened], segment: int | str, group: int
) -> list[Row]:
    table = opened(segment)[0].read_row_group(group, use_threads=False)
    columns = (column.combine_chunks().view(pa.large_binary()) for column in table.columns)
    return list(map(Row, *(column.to_pylist() for column in columns)))


def is_intact(folder: Path, segment: int, expected: bytes) -> bool:
    try:
        return checksum(segment_path(folder, segment)) == expected
    except OSError as error:
        if is_passing(error):
            raise
        return False


def is_passing(error: Exception) -> bool:
    """A lack of permission, descriptors or memory says nothing of the file."""
    return isinstance(error, OSError) and error.errno not in (None, errno.ENOENT, errno.EIO)


def _groups(rows: Sequence[Row]) -> Iterator[Sequence[Row]]:
    start = size = 0
    for end, row in enumerate(rows, 1):
        size += len(row.body) + len(row.spans)
        if size >= ROW_GROUP_BYTES or end == len(rows):
            yield rows[start:end]
            start, size = end, 0


def _column(values: list[bytes], kind: pa.DataType) -> pa.Array:
    # `pa.array` would import pandas, which costs each worker half a second.
    offsets = array("q", accumulate(map(len, values), initial=0))
    buffers = [None, pa.py_buffer(offsets), pa.py_buffer(b"".join(values))]
    return pa.Array.from_buffers(kind, len(values), buffers)
