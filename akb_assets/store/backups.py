"""Copies what cannot be rebuilt to a folder, and back. Both are safe beside a running server.

A backup is laid out as a workdir. Its `backup.json` is written last, and marks it as whole.
"""

import shutil
import sqlite3
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from dataclasses import dataclass, field
from pathlib import Path

import msgspec

from akb_assets.access import keys
from akb_assets.errors import AkbError, NotFoundError, UsageError
from akb_assets.progress import SILENT, Progress
from akb_assets.store import reuse, salvage
from akb_assets.store.disk import DiskFullError, naming_a_full_disk, replacing
from akb_assets.store.ledger import Ledger, NewerFormatError, now
from akb_assets.store.manifest import Listed
from akb_assets.store.segments import Row, SegmentReader
from akb_assets.store.staging import sweep
from akb_assets.store.verifying import Verification, verify_keys, verify_lasting
from akb_assets.store.workspace import (
    LEDGER_NAME,
    REMEMBERED_CONFIG,
    Workspace,
    workspaces_in,
    write_atomically,
)

MARKER = "backup.json"
FORMAT_VERSION = 1


@dataclass
class _Marker:
    format: int
    created_at: str = ""
    workspaces: list[str] = field(default_factory=list)


@dataclass
class Copied:
    created_at: str
    workspaces: list[Verification]
    forgotten_since: dict[str, list[str]] = field(default_factory=dict)
    """By workspace: episodes that a restore brought back, though they were erased since."""


def back_up(workdir: Path, folder: Path, workers: int = 1, progress: Progress = SILENT) -> Copied:
    """Each workspace is copied as it stood at one moment, and the copy is verified."""
    if not (workspaces := workspaces_in(workdir)):
        raise NotFoundError(f"{workdir} holds no workspace, so there is nothing to back up.")
    if folder.exists() and (not folder.is_dir() or any(folder.iterdir())):
        raise UsageError(f"{folder} is in use. Name a new or empty folder for the backup.")
    for workspace in workspaces:
        workspace.require_known_format()
    copied = Copied(now(), [])
    folder.mkdir(parents=True, exist_ok=True)
    folder.chmod(0o700)
    try:
        with naming_a_full_disk():
            for workspace in workspaces:
                copy = Workspace(folder, workspace.name)
                copied.workspaces.append(_back_up(workspace, copy, workers, progress))
            _copy_shared_files(workdir, folder)
            verify_keys(folder, copied.workspaces[0])
            marker = _Marker(FORMAT_VERSION, copied.created_at, [each.name for each in workspaces])
            write_atomically(folder / MARKER, msgspec.json.encode(marker))
    except BaseException:
        for path in folder.iterdir():
            shutil.rmtree(path) if path.is_dir() else path.unlink()
        raise
    return copied


def restore(
    folder: Path, workdir: Path, force: bool, workers: int = 1, progress: Progress = SILENT
) -> Copied:
    """Verify the backup, then put each of its workspaces in place in one step."""
    marker, is_in_use = _marker_of(folder), _holds_anything(workdir)
    if workdir.exists() and folder.samefile(workdir):
        raise UsageError("The backup and the workdir are the same folder.")
    if is_in_use and not force:
        raise AkbError(
            f"{workdir} is not empty, and nothing was changed. Name another --workdir, or give "
            "--force to replace its workspaces with the backup's."
        )
    copied = Copied(marker.created_at, [Verification(name) for name in marker.workspaces])
    with naming_a_full_disk(), ExitStack() as stack:
        plan = []
        for report in copied.workspaces:
            source, target = (Workspace(each, report.workspace) for each in (folder, workdir))
            held = _readable_ledger(target, stack)
            ledger = stack.enter_context(_working_copy(source, target))
            verify_lasting(ledger, source.segments, report, workers, progress)
            verify_keys(folder, report)
            _refuse_if_worse(report, is_in_use)
            plan.append((source, target, ledger, held))
        # Keys first: a server trusts its callers until there are any.
        _restore_shared_files(folder, workdir)
        for source, target, ledger, held in plan:
            progress.start(f"Restoring {target.name}")
            if again := _put_in_place(source, target, ledger, held):
                copied.forgotten_since[target.name] = again
    return copied


def restore_damaged(folder: Path, workspace: Workspace, ledger: Ledger, staging: Path) -> int:
    """Bring back only the set-aside episodes, by their hashes. Return how many were found."""
    if workspace.name not in _marker_of(folder).workspaces:
        raise NotFoundError(f"The backup has no workspace {workspace.name}.")
    source = Workspace(folder, workspace.name)
    reader = SegmentReader(source.segments)
    with _working_copy(source, workspace) as old:

        def find(key: bytes, entry: Listed) -> Row | None:
            sql = "SELECT segment, row, sha256 FROM entries WHERE key = ? AND sha256 = ?"
            place = old.execute(sql, key, entry.sha256).fetchone()
            return reader.intact_row(*place) if place else None

        return salvage.reinstate(ledger, workspace, staging, find)


def _back_up(source: Workspace, copy: Workspace, workers: int, progress: Progress) -> Verification:
    report = Verification(source.name)
    copy.segments.mkdir(parents=True)
    progress.start(f"Copying {source.name}")
    with source.removal_lock():
        with source.ledger() as ledger:
            ledger.copy_to(copy.ledger_path)
        with Ledger(copy.ledger_path) as ledger:
            # One file, which can be read from a disk that cannot be written.
            ledger.value("PRAGMA journal_mode = DELETE")
            _copy_segments(ledger, source, copy)
    with Ledger(copy.ledger_path) as ledger:
        verify_lasting(ledger, copy.segments, report, workers, progress)
    return report


def _put_in_place(
    source: Workspace, target: Workspace, ledger: Ledger, held: Ledger | None
) -> list[str]:
    """Return the episodes that are back though the replaced ledger had forgotten them."""
    with target.writer_lock():
        _copy_segments(ledger, source, target)
        ledger.execute("DELETE FROM meta WHERE name = ?", reuse.TIE)
        revision, erased = ledger.counter("revision"), []
        with suppress(sqlite3.DatabaseError):
            if held:
                revision = max(revision, held.counter("revision"))
                erased = held.column("SELECT key FROM forgotten")
        sql = "SELECT episode_id FROM entries WHERE part = 0 AND key IN ({})"
        again = sorted(row[0] for row in ledger.among(sql, erased))
        ledger.execute_many("INSERT OR IGNORE INTO forgotten VALUES (?)", zip(erased))
        ledger.set("revision", revision + 1)
        ledger.audit("restore")
        ledger.value("PRAGMA journal_mode = WAL")
        target.discard_warehouse()
        if held:
            # Through SQLite, so that other processes' connections see the old or the new.
            ledger.copy_to(target.ledger_path)
        else:
            with replacing(target.ledger_path) as draft:
                ledger.copy_to(draft)
                for log in target.root.glob(f"{LEDGER_NAME}-*"):
                    log.unlink()
        with target.ledger() as restored:
            sweep(target, restored)
    return again


@contextmanager
def _working_copy(source: Workspace, target: Workspace) -> Iterator[Ledger]:
    """A backup's ledger, migrated. The backup itself is never written to."""
    damaged = AkbError(f"{source.ledger_path} is missing or damaged. Nothing was changed.")
    if not (source.exists() and source.ledger_path.stat().st_size):
        raise damaged
    target.create()
    scratch = target.derived / "restoring"
    shutil.rmtree(scratch, ignore_errors=True)
    scratch.mkdir(parents=True)
    try:
        path = Path(shutil.copyfile(source.ledger_path, scratch / LEDGER_NAME))
        try:
            ledger = Ledger(path)
        except NewerFormatError:
            raise _newer(source.workdir) from None
        except DiskFullError:
            raise
        except AkbError:
            raise damaged from None
        with ledger:
            yield ledger
    finally:
        shutil.rmtree(scratch, ignore_errors=True)


def _readable_ledger(workspace: Workspace, stack: ExitStack) -> Ledger | None:
    try:
        return stack.enter_context(workspace.ledger()) if workspace.exists() else None
    except (NewerFormatError, DiskFullError):
        raise
    except AkbError:
        return None


def _refuse_if_worse(report: Verification, is_in_use: bool) -> None:
    """What is left of a damaged backup may fill an empty workdir, but replaces nothing."""
    for damage in report.damage:
        if damage.store in ("ledger", "keys") or (is_in_use and damage.store != "set_aside"):
            raise AkbError(
                f"The backup is damaged, and nothing was changed. In workspace {report.workspace}, "
                f"{damage.store} {damage.name}: {damage.reason}."
            )


def _copy_segments(ledger: Ledger, source: Workspace, target: Workspace) -> None:
    """One that is missing is left for the verification to name."""
    for name in ledger.column("SELECT name FROM segments"):
        _copy(source.segments / name, target.segments / name)


def _copy_shared_files(source: Path, target: Path) -> None:
    for name in (keys.FILE_NAME, REMEMBERED_CONFIG):
        _copy(source / name, target / name)


def _restore_shared_files(folder: Path, workdir: Path) -> None:
    """Keys that can be read stay as they are, so that none that was revoked comes back to life."""
    with suppress(AkbError):
        if keys.read_keys(workdir):
            return
    _copy_shared_files(folder, workdir)


def _copy(source: Path, target: Path) -> None:
    if source.exists():
        with replacing(target) as draft:
            shutil.copyfile(source, draft)


def _holds_anything(workdir: Path) -> bool:
    """Empty folders do not count: a refused restore leaves some, and a cluster needs links."""
    segments = workdir.glob("workspaces/*/segments/*")
    return any(segments) or any(path.is_file() for path in workdir.rglob("*"))


def _marker_of(folder: Path) -> _Marker:
    try:
        marker = msgspec.json.decode((folder / MARKER).read_bytes(), type=_Marker)
    except (FileNotFoundError, NotADirectoryError, ValueError):
        raise AkbError(
            f"{folder} is not a whole backup: it has no readable {MARKER}. `akb backup` makes one."
        ) from None
    if marker.format > FORMAT_VERSION:
        raise _newer(folder)
    return marker


def _newer(folder: Path) -> NewerFormatError:
    return NewerFormatError(f"{folder} was written by a newer AKB. Upgrade; nothing was changed.")
