"""Follows each workspace's newest snapshot, and keeps what was worked out from it."""

import gc
import os
import threading
import weakref
from collections.abc import AsyncIterator, Callable, Hashable
from contextlib import asynccontextmanager
from functools import lru_cache
from pathlib import Path
from typing import Any, TypeVar

import anyio

from akb_assets.errors import AkbError
from akb_assets.failures.matching import ModeIndex
from akb_assets.store.snapshots import POINTER, Snapshot, pointer_of
from akb_assets.store.workspace import DEFAULT_WORKSPACE, SAMPLE_WORKSPACE, Workspace

T = TypeVar("T")
Stamp = tuple[int, int, int] | None

MAX_KEPT_BYTES = 64 << 20
SWEEP_SECONDS = 1


def stamp_of(path: str) -> Stamp:
    """Changes when the file does, for the price of one system call."""
    try:
        status = os.stat(path)  # noqa: PTH116 - a Path costs more than the call
    except (FileNotFoundError, NotADirectoryError):
        return None
    return status.st_size, status.st_ino, status.st_mtime_ns


class Published:
    """A workspace as of one build, or before its first. Making one touches no file."""

    def __init__(self, workspace: Workspace, stamp: Stamp) -> None:
        self.workspace, self.stamp = workspace, stamp
        self.answers: dict[Hashable, Any] = {}
        self._kept_bytes = 0
        self._derived: dict[Hashable, Any] = {}
        self._making: dict[Hashable, threading.Lock] = {}
        self._snapshot: Snapshot | None = None
        self._lock = threading.Lock()

    def snapshot(self) -> Snapshot | None:
        if self._snapshot:
            return self._snapshot
        with self._lock:
            while self._snapshot is None and (pointer := pointer_of(self.workspace)):
                try:
                    self._snapshot = Snapshot(self.workspace, pointer)
                except AkbError:
                    if pointer_of(self.workspace) == pointer:
                        raise
            return self._snapshot

    def derived(self, make: Callable[[Snapshot], T], key: Hashable = None) -> T | None:
        """What `make` gives for this snapshot, made once and dropped with it.

        `key` stands for a `make` that is new at each request.
        """
        key = key or make
        if key not in self._derived:
            # A lock each, so that nobody waits while something else is being made.
            with self._making.setdefault(key, threading.Lock()):
                if key not in self._derived and (snapshot := self.snapshot()):
                    self._derived[key] = make(snapshot)
        return self._derived.get(key)

    def is_derived(self, make: Callable[[Snapshot], object]) -> bool:
        return make in self._derived

    def keep(self, key: Hashable, answer: object, size: int) -> None:
        if self._kept_bytes + size > MAX_KEPT_BYTES:
            self.answers, self._kept_bytes = {}, 0
        self.answers[key] = answer
        self._kept_bytes += size


class Library:
    def __init__(self, workdir: Path) -> None:
        self._published: dict[str, Published] = {}
        self.rescrubbed: set[str] = set()
        self._default_is_used = self._has_let_go = False
        self._empty_at: Stamp = None

        @lru_cache(256)
        def located(name: str) -> tuple[Workspace, str, str]:
            workspace = Workspace(workdir, name)
            return workspace, str(workspace.snapshots / POINTER), str(workspace.ledger_path)

        self._located = located

    def workspace(self, name: str) -> Workspace:
        return self._located(name)[0]

    def current(self, name: str) -> Published:
        """What a reader of that workspace is shown now."""
        if name == DEFAULT_WORKSPACE and self._sample_stands_in():
            name = SAMPLE_WORKSPACE
        return self._of(name)

    @asynccontextmanager
    async def swept(self) -> AsyncIterator[None]:
        """Meanwhile, let go of an old snapshot even if nobody asks for its workspace."""

        async def sweep() -> None:
            while True:
                await anyio.sleep(SWEEP_SECONDS)
                for name in list(self._published):
                    self._of(name)
                if self._has_let_go:
                    # A failed request leaves reference cycles, which may hold the snapshot.
                    self._has_let_go = False
                    gc.collect()

        async with anyio.create_task_group() as tasks:
            tasks.start_soon(sweep)
            yield
            tasks.cancel_scope.cancel()

    def _of(self, name: str) -> Published:
        workspace, pointer, _ = self._located(name)
        stamp, held = stamp_of(pointer), self._published.get(name)
        if held and held.stamp == stamp:
            return held
        published = Published(workspace, stamp)
        self._has_let_go |= held is not None
        if stamp:
            self._published[name] = published
            # That cache would keep the snapshot open after its last request has ended.
            weakref.finalize(published, ModeIndex.of.cache_clear)
        else:
            self._published.pop(name, None)
        return published

    def _sample_stands_in(self) -> bool:
        """`Workspace.shown`, without opening the ledger unless it may have changed."""
        if self._default_is_used or not stamp_of(self._located(SAMPLE_WORKSPACE)[2]):
            return False
        default, _, ledger = self._located(DEFAULT_WORKSPACE)
        # In this order: a checkpoint moves a change from the log to the ledger.
        log, stamp = stamp_of(f"{ledger}-wal"), stamp_of(ledger)
        if stamp and (stamp != self._empty_at or (log and log[0])):
            self._default_is_used, self._empty_at = not default.is_empty(), stamp
        return not self._default_is_used
