"""Snapshots: read-only DuckDB files, and a pointer to the one that readers are to use."""

import uuid
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path
from typing import Any

import duckdb
import msgspec

from akb_assets.cells.taxonomy import cell_id_of
from akb_assets.errors import AkbError, NotFoundError
from akb_assets.knowledge import Cell, FailureMode
from akb_assets.store.disk import checksum, sync
from akb_assets.store.warehouse import CONNECTION_CONFIG, DAMAGE, Warehouse
from akb_assets.store.workspace import Workspace, write_atomically

POINTER = "current.json"
UNREADABLE = "The published snapshot cannot be read. Run `akb build`."


@dataclass(frozen=True)
class Pointer:
    file: str
    inputs: str
    """Stands for all that the build read; equal inputs would give the same snapshot."""
    built_at: str
    checksum: str = ""
    """The file's, filled in when it is published."""


def pointer_of(workspace: Workspace) -> Pointer | None:
    path, last = workspace.snapshots / POINTER, None
    try:
        # A build may replace the pointer, and remove its file, between the two looks.
        while (pointer := msgspec.json.decode(path.read_bytes(), type=Pointer)) != last:
            if (workspace.snapshots / pointer.file).exists():
                return pointer
            last = pointer
    except (FileNotFoundError, NotADirectoryError, ValueError):
        pass
    return None


def is_intact(workspace: Workspace) -> bool:
    """Whether a snapshot is published, and is byte for byte as it was written."""
    while pointer := pointer_of(workspace):
        with suppress(FileNotFoundError):
            return checksum(workspace.snapshots / pointer.file).hex() == pointer.checksum
    return False


def write_snapshot(warehouse: Warehouse, workspace: Workspace, tables: dict[str, str]) -> Path:
    """Copy each query's rows to a new file. Its name is new, since DuckDB caches files by path."""
    path = workspace.snapshots / f"{uuid.uuid4().hex}.duckdb"
    quoted = str(path).replace("'", "''")
    _remove_unpublished(workspace)
    try:
        warehouse.run(f"ATTACH '{quoted}' AS snapshot")
        with warehouse.transaction():
            for table, query in tables.items():
                warehouse.run(f"CREATE TABLE snapshot.{table} AS {query}")
        # Detaching would do it too, but might not say that the disk was full.
        warehouse.run("CHECKPOINT snapshot")
        warehouse.run("DETACH snapshot")
        sync(path)
    except BaseException:
        _remove_unpublished(workspace)
        raise
    return path


def publish(workspace: Workspace, pointer: Pointer) -> None:
    pointer = replace(pointer, checksum=checksum(workspace.snapshots / pointer.file).hex())
    write_atomically(workspace.snapshots / POINTER, msgspec.json.encode(pointer))
    _remove_unpublished(workspace)


def _remove_unpublished(workspace: Workspace) -> None:
    pointer = pointer_of(workspace)
    for path in workspace.snapshots.iterdir():
        if path.name not in (POINTER, pointer and pointer.file):
            path.unlink()


class _Tables(Warehouse):
    @contextmanager
    def reading(self) -> Iterator[None]:
        """Damage in the middle of the file shows only when a query reaches it."""
        try:
            yield
        except DAMAGE:
            raise AkbError(UNREADABLE) from None


class Snapshot:
    """One whole build. It stays readable after its file is removed."""

    def __init__(self, workspace: Workspace, pointer: Pointer) -> None:
        """Opens a later build if this one has been superseded since its pointer was read."""
        self.workspace, self.pointer = workspace, pointer
        while True:
            try:
                path = workspace.snapshots / self.pointer.file
                self._connection = duckdb.connect(path, read_only=True, config=CONNECTION_CONFIG)
                return
            except duckdb.Error:
                later = pointer_of(workspace)
                if later is None or later == self.pointer:
                    raise AkbError(UNREADABLE) from None
                self.pointer = later

    @classmethod
    def current(cls, workspace: Workspace) -> "Snapshot":
        if (pointer := pointer_of(workspace)) is None:
            raise NotFoundError(
                f"Nothing is published in workspace {workspace.name} yet. Run `akb build`."
            )
        return cls(workspace, pointer)

    def tables(self) -> Warehouse:
        """A connection of the caller's own, so that threads and temporary tables do not meet."""
        return _Tables(self._connection.cursor())

    @cached_property
    def cells(self) -> dict[str, Cell]:
        return {cell.cell_id: cell for cell in self.tables().documents("cell_documents", Cell)}

    @cached_property
    def modes(self) -> dict[str, FailureMode]:
        """By support; the muted ones too."""
        return {mode.id: mode for mode in self.tables().documents("failure_modes", FailureMode)}

    @cached_property
    def report(self) -> dict[str, Any]:
        return self.tables().documents("build_report", dict[str, Any])[0]

    def listed_modes(self) -> list[FailureMode]:
        return [mode for mode in self.modes.values() if mode.status != "muted"]

    def cell(self, cell_id: str) -> Cell:
        if cell := self.cells.get(cell_id_of(cell_id)):
            return cell
        raise NotFoundError("There is no such cell. An id reads persona|intention|topic.")

    def mode(self, mode_id: str) -> FailureMode:
        """A merged mode's id leads to the mode that it joined."""
        merged = (mode for mode in self.modes.values() if mode_id in mode.merged)
        if mode := self.modes.get(mode_id) or next(merged, None):
            return mode
        raise NotFoundError("There is no failure mode with that id. `akb failures` lists them.")

    def modes_in(self, cell_id: str) -> list[FailureMode]:
        """By their support in the cell."""
        rows = self.tables().rows(
            "SELECT mode_id FROM cell_modes WHERE cell_id = $cell ORDER BY support DESC, mode_id",
            cell=self.cell(cell_id).cell_id,
        )
        return [self.modes[mode_id] for (mode_id,) in rows]
