"""A snapshot's episode cards in memory, so that a page costs the same however many there are.

The snapshot is stored by column, and fetching scattered rows from it means unpacking thousands.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from datetime import datetime
from itertools import compress
from typing import Any, NamedTuple

import numpy as np
import pyarrow.compute as pc
from numpy.typing import NDArray

from akb_assets.cells.taxonomy import cell_id_of
from akb_assets.schema import Outcome
from akb_assets.store.snapshots import Snapshot

Rows = NDArray[np.intp]
Keys = NDArray[np.uint64]

MAX_FACET_VALUES = 200

_CARDS = """
    SELECT hash(episode_id) AS key, episode_id, cell_id, request, outcome, task_id, project, model,
        started_at, turns, faults, tokens, cost_usd
    FROM episodes"""
_OCCURRENCES = """
    SELECT hash(episode_id) AS key, turn, mode_id, coalesce(worked, false) AS worked
    FROM occurrences ORDER BY key, turn, mode_id"""
_NEWEST_FIRST = [("started_at", "descending"), ("episode_id", "ascending")]
_NO_ROW = -1


class CardFilter(NamedTuple):
    cell: str | None = None
    mode: str | None = None
    outcome: Outcome | None = None
    model: str | None = None


@dataclass(kw_only=True)
class Card:
    episode_id: str
    cell_id: str | None = None
    """None until a build has placed the episode."""
    request: str | None
    outcome: Outcome
    task_id: str | None
    project: str | None
    model: str | None
    started_at: str | None
    turns: int
    faults: int | None = None
    tokens: int | None = None
    cost_usd: float | None
    mode_ids: tuple[str, ...] = ()


@dataclass
class Facet:
    value: str
    episodes: int


@dataclass
class Facets:
    models: list[Facet]
    outcomes: list[Facet]


class Occurrence(NamedTuple):
    turn: int
    mode_id: str
    worked: bool


class Selection(NamedTuple):
    rows: Rows
    """Newest first."""
    has_row: NDArray[np.bool_]


class CardIndex:
    """An episode is known by its row, which is found through a 64-bit hash of its id."""

    def __init__(self, snapshot: Snapshot) -> None:
        self._snapshot = snapshot
        cards, occurrences = self._load(_CARDS), self._load(_OCCURRENCES)
        self._keys = cards["key"].to_numpy()
        self._by_key = np.argsort(self._keys)
        self._cards = cards.drop_columns("key")
        self._occurrence_keys = occurrences["key"].to_numpy()
        self._occurrences = occurrences.drop_columns("key")
        self._newest_first = pc.sort_indices(cards, _NEWEST_FIRST).to_numpy().astype(np.intp)
        self._rank = np.argsort(self._newest_first)

    def __len__(self) -> int:
        return len(self._keys)

    def lacking(self, episode_ids: Sequence[str]) -> list[str]:
        """Those that the snapshot does not hold."""
        return list(compress(episode_ids, self._rows_with(self._keys_of(episode_ids)) == _NO_ROW))

    def rows_of(self, episode_ids: Sequence[str]) -> Rows:
        """Of those that the snapshot holds, newest first."""
        rows = self._rows_with(self._keys_of(episode_ids))
        rows = rows.compress(rows != _NO_ROW)
        return rows.take(np.argsort(self._rank[rows]))

    def card(self, row: int) -> Card:
        (card,) = self._cards.slice(row, 1).to_pylist()
        card["started_at"] = time_on_card(card["started_at"])
        mode_ids = {each.mode_id for each in self.occurrences(row)}
        return Card(**card, mode_ids=tuple(sorted(mode_ids)))

    def occurrences(self, row: int) -> list[Occurrence]:
        keys, key = self._occurrence_keys, self._keys[row]
        own = self._occurrences[keys.searchsorted(key) : keys.searchsorted(key, "right")]
        return [Occurrence(**each) for each in own.to_pylist()]

    def select(self, wanted: CardFilter) -> Selection:
        has_row = np.ones(len(self), bool)
        cell_id = wanted.cell and cell_id_of(wanted.cell)
        values = {"cell_id": cell_id, "outcome": wanted.outcome, "model": wanted.model}
        for column, value in values.items():
            if value:
                has_row &= _is_equal(self._cards[column], value)
        if wanted.mode:
            keys = self._occurrence_keys[_is_equal(self._occurrences["mode_id"], wanted.mode)]
            has_mode = np.zeros_like(has_row)
            has_mode[self._rows_with(keys)] = True
            has_row &= has_mode
        return Selection(self._newest_first[has_row[self._newest_first]], has_row)

    def _keys_of(self, episode_ids: Sequence[str]) -> Keys:
        hashed = self._load("SELECT hash(unnest($ids::VARCHAR[])) AS key", ids=episode_ids)
        return np.asarray(hashed["key"])

    def _rows_with(self, keys: Keys) -> Rows:
        if not len(self):
            return np.full(len(keys), _NO_ROW)
        rows = self._by_key.take(self._keys.searchsorted(keys, sorter=self._by_key), mode="clip")
        return np.where(self._keys[rows] == keys, rows, _NO_ROW)

    def _load(self, sql: str, **parameters: Any) -> Any:
        tables = self._snapshot.tables()
        with tables.reading():
            return tables.connection.sql(sql, params=parameters or None).to_arrow_table()


def facets_of(snapshot: Snapshot) -> Facets:
    def counted(column: str) -> list[Facet]:
        rows = snapshot.tables().rows(
            f"SELECT {column}, count(*) FROM episodes WHERE {column} IS NOT NULL "
            f"GROUP BY 1 ORDER BY 2 DESC, 1 LIMIT {MAX_FACET_VALUES}"
        )
        return [Facet(*row) for row in rows]

    return Facets(counted("model"), counted("outcome"))


def time_on_card(in_utc: datetime | None) -> str | None:
    return in_utc.strftime("%Y-%m-%dT%H:%M:%SZ") if in_utc else None


def _is_equal(column: Any, value: str) -> NDArray[np.bool_]:
    return np.asarray(pc.equal(column, value).fill_null(False))
