"""The warehouse: the assets' tables in DuckDB. It can be deleted, and is rebuilt from the log."""

from collections.abc import Iterator, Sequence
from contextlib import AbstractContextManager, contextmanager, nullcontext
from typing import Any, TypeVar

import duckdb
import msgspec

T = TypeVar("T")

CONNECTION_CONFIG: dict[str, Any] = {
    "autoinstall_known_extensions": False,
    "autoload_known_extensions": False,
    "python_enable_replacements": False,
    "memory_limit": "2GB",
    # The smallest at which DuckDB still packs integers. Larger ones are often left half empty.
    "default_block_size": 65536,
}
DAMAGE = (duckdb.IOException, duckdb.SerializationException, duckdb.FatalException)


class Warehouse:
    def __init__(self, connection: duckdb.DuckDBPyConnection) -> None:
        self.connection = connection

    def run(self, sql: str, **parameters: Any) -> None:
        self.rows(sql, **parameters)

    def value(self, sql: str, **parameters: Any) -> Any:
        rows = self.rows(sql, **parameters)
        return rows[0][0] if rows else None

    def rows(self, sql: str, **parameters: Any) -> list[tuple[Any, ...]]:
        with self.reading():
            return self.connection.execute(sql, parameters or None).fetchall()

    def records(self, sql: str, **parameters: Any) -> list[dict[str, Any]]:
        rows = self.rows(sql, **parameters)
        names = [column[0] for column in self.connection.description]
        return [dict(zip(names, row, strict=True)) for row in rows]

    def reading(self) -> AbstractContextManager[None]:
        """Surrounds each query."""
        return nullcontext()

    def documents(self, table: str, shape: type[T]) -> list[T]:
        """The records that a table keeps as JSON in its `document` column."""
        rows = self.rows(f"SELECT document FROM {table}")
        return [msgspec.json.decode(document, type=shape) for (document,) in rows]

    def count(self, table: str) -> int:
        return int(self.value(f"SELECT count(*) FROM {table}"))

    def replace(self, table: str, query: str, temporary: bool = False, **parameters: Any) -> None:
        self.run(f"CREATE OR REPLACE {'TEMP ' * temporary}TABLE {table} AS {query}", **parameters)

    def drop(self, *tables: str) -> None:
        for table in tables:
            self.run(f"DROP TABLE IF EXISTS {table}")

    def store(self, table: str, shape: type, rows: Sequence[Any], temporary: bool = False) -> None:
        """Replace a table with typed rows."""
        from akb_assets.store.tables import table_of

        with self._registered(table_of(shape, rows)):
            self.replace(table, "FROM incoming", temporary)

    def append(self, table: str, rows: Any) -> None:
        """Add an Arrow table's rows, creating the table if need be."""
        with self._registered(rows):
            self.run(f"CREATE TABLE IF NOT EXISTS {table} AS FROM incoming LIMIT 0")
            self.run(f"INSERT INTO {table} FROM incoming")

    def state(self, name: str) -> str | None:
        self.run("CREATE TABLE IF NOT EXISTS build_state (name VARCHAR, value VARCHAR)")
        value: str | None = self.value(
            "SELECT value FROM build_state WHERE name = $name", name=name
        )
        return value

    def set_state(self, name: str, value: object) -> None:
        # Without a primary key, since no scan would find damage in its index.
        if (held := self.state(name)) is None:
            self.run("INSERT INTO build_state VALUES ($name, $value)", name=name, value=str(value))
        elif held != str(value):
            sql = "UPDATE build_state SET value = $value WHERE name = $name"
            self.run(sql, name=name, value=str(value))

    @contextmanager
    def transaction(self) -> Iterator[None]:
        self.connection.begin()
        try:
            yield
        except BaseException:
            self.connection.rollback()
            raise
        self.connection.commit()

    @contextmanager
    def _registered(self, rows: Any) -> Iterator[None]:
        self.connection.register("incoming", rows)
        yield
        self.connection.unregister("incoming")
