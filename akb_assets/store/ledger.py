"""The ledger: SQLite in WAL mode, holding what cannot be rebuilt. Several processes write it."""

import json
import secrets
import sqlite3
from collections.abc import Iterable, Iterator, Sequence
from contextlib import closing, contextmanager
from datetime import UTC, datetime
from functools import cached_property
from pathlib import Path
from typing import Any, Self

from akb_assets.errors import AkbError
from akb_assets.store.disk import DiskFullError, is_disk_full

MIGRATIONS = sorted(Path(__file__).with_name("migrations").glob("*.sql"))
"""The schema, as numbered steps. A released step is never edited: add the next one."""
BUSY_SECONDS = 600
OWNER = "owner"


class NewerFormatError(AkbError):
    """A later release wrote it."""


def now() -> str:
    return datetime.now(UTC).isoformat(timespec="seconds")


class Ledger:
    def __init__(self, path: Path) -> None:
        self._db = sqlite3.connect(path, timeout=BUSY_SECONDS, isolation_level=None)
        try:
            self._db.executescript(
                "PRAGMA synchronous = FULL; PRAGMA fullfsync = ON;"  # The second is for macOS.
                "PRAGMA secure_delete = ON; PRAGMA cache_size = -65536"
            )
            if self._version(path) < len(MIGRATIONS):
                self._migrate(path)
        except (sqlite3.DatabaseError, NewerFormatError) as error:
            self._db.close()
            if isinstance(error, NewerFormatError):
                raise
            if is_disk_full(error):
                raise DiskFullError from None
            is_damaged = not isinstance(error, sqlite3.OperationalError)
            remedy = " Run `akb restore BACKUP --force`." * is_damaged
            raise AkbError(f"The ledger {path} cannot be opened: {error}.{remedy}") from None

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self._db.close()

    def execute(self, sql: str, *parameters: Any) -> sqlite3.Cursor:
        return self._db.execute(sql, parameters)

    def execute_many(self, sql: str, rows: Iterable[Sequence[Any]]) -> int:
        """Return the number of rows changed."""
        return self._db.executemany(sql, rows).rowcount

    def value(self, sql: str, *parameters: Any) -> Any:
        row = self.execute(sql, *parameters).fetchone()
        return row[0] if row else None

    def column(self, sql: str, *parameters: Any) -> list[Any]:
        return [row[0] for row in self.execute(sql, *parameters)]

    def among(self, sql: str, values: Sequence[Any]) -> Iterator[Any]:
        """Run a query whose `IN ({})` lists any number of values."""
        for start in range(0, len(values), 500):
            some = values[start : start + 500]
            yield from self._db.execute(sql.format(",".join("?" * len(some))), some).fetchall()

    @contextmanager
    def transaction(self, mode: str = "IMMEDIATE") -> Iterator[None]:
        """Hold the write lock, or with DEFERRED a steady view. Inside another, just join it."""
        if self._db.in_transaction:
            yield
            return
        self._db.execute(f"BEGIN {mode}")
        with self._db:
            yield

    def copy_to(self, path: Path) -> None:
        """Replace that database's content with one steady view of this one, in one transaction."""
        with closing(sqlite3.connect(path, timeout=BUSY_SECONDS)) as copy:
            self._db.backup(copy)

    @cached_property
    def secret(self) -> bytes:
        """Keys the placeholders, ids and fingerprints of this workspace."""
        return bytes(self.get("secret"))

    def get(self, name: str) -> Any:
        return self.value("SELECT value FROM meta WHERE name = ?", name)

    def set(self, name: str, value: str | int) -> None:
        self.execute("REPLACE INTO meta VALUES (?, ?)", name, value)

    def counter(self, name: str) -> int:
        return int(self.get(name) or 0)

    def advance(self, name: str = "revision") -> None:
        """`revision` moves whenever a build would give something new."""
        self.execute(
            "INSERT INTO meta VALUES (?, 1) ON CONFLICT DO UPDATE SET value = value + 1", name
        )

    def audit(self, action: str, actor: str = OWNER, **detail: Any) -> None:
        self.execute(
            "INSERT INTO audit (at, actor, action, detail) VALUES (?, ?, ?, ?)",
            *(now(), actor, action, json.dumps(detail)),
        )

    def pins(self, kind: str) -> dict[str, Any]:
        rows = self.execute("SELECT name, value FROM pins WHERE kind = ? ORDER BY name", kind)
        return {name: json.loads(value) for name, value in rows}

    def pin(self, kind: str, name: str, value: Any) -> None:
        self.execute("REPLACE INTO pins VALUES (?, ?, ?)", kind, name, json.dumps(value))

    def _version(self, path: Path) -> int:
        version: int = self.value("PRAGMA user_version")
        if version > len(MIGRATIONS):
            raise NewerFormatError(
                f"{path} has format version {version}, and this AKB reads up to "
                f"{len(MIGRATIONS)}. Upgrade AKB; nothing was changed."
            )
        return version

    def _migrate(self, path: Path) -> None:
        from filelock import FileLock

        # SQLite does not wait for its lock when two processes switch a new file to WAL at once.
        with FileLock(path.with_suffix(".lock")):
            self.execute("PRAGMA journal_mode = WAL")
            with self.transaction():
                # Statement by statement, since `executescript` would commit half way.
                for migration in MIGRATIONS[self._version(path) :]:
                    for statement in migration.read_text().split(";\n"):
                        self.execute(statement)
                secret = secrets.token_bytes(32)
                self.execute("INSERT OR IGNORE INTO meta VALUES ('secret', ?)", secret)
                self.execute(f"PRAGMA user_version = {len(MIGRATIONS)}")
