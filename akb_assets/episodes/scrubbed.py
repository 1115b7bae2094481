"""Keeps the per-episode tables in step with the manifest, analysing only what has changed."""

from collections.abc import Iterator
from typing import Any

from akb_assets import parallel
from akb_assets.cells.attribution import Taxonomy
from akb_assets.episodes.analysis import TABLES, Analysis, Lot, Pending, analyse
from akb_assets.progress import Progress
from akb_assets.store.manifest import Located, Place
from akb_assets.store.warehouse import Warehouse
from akb_assets.store.workspace import Workspace

BYTES_WORTH_WORKERS = 3 << 20
"""Of compressed segments. Below this, starting workers takes longer than they save."""
LOT_BYTES = 1 << 20
MAX_LOT_EPISODES = 4000

_LATEST = """
    SELECT episode_id, max(seq) AS seq, coalesce(any_value(turns), []) AS borrowed
    FROM raw_episodes LEFT JOIN borrowed_turns USING (episode_id) GROUP BY episode_id"""
_PLACES = "list((segment, row, from_turn, sha256) ORDER BY part)"
_LATE_OUTCOMES = """
    UPDATE scrubbed_episodes AS held SET outcome = due FROM (
        SELECT episode_id, coalesce(late.outcome, own_outcome) AS due
        FROM scrubbed_episodes AS own LEFT JOIN late_outcomes AS late USING (episode_id)
        WHERE own.outcome != due) AS changed
    WHERE held.episode_id = changed.episode_id"""


def analyse_new(
    warehouse: Warehouse, workspace: Workspace, taxonomy: Taxonomy, workers: int, progress: Progress
) -> int:
    """Return how many episodes were analysed."""
    with warehouse.transaction():
        for table, rows in Analysis().tables().items():
            warehouse.append(table, rows)
        warehouse.replace("latest", _LATEST, temporary=True)
        outdated = "FROM scrubbed_episodes ANTI JOIN latest USING (episode_id, seq, borrowed)"
        warehouse.replace("outdated", f"SELECT episode_id {outdated}", temporary=True)
        for table in TABLES if warehouse.count("outdated") else ():
            warehouse.run(f"DELETE FROM {table} WHERE episode_id IN (FROM outdated)")
        warehouse.replace(
            "pending",
            f"""SELECT row_number() OVER (ORDER BY min(raw.seq)) AS position, episode_id,
                    any_value(latest.seq) AS seq, any_value(borrowed) AS borrowed,
                    {_PLACES} AS places
                FROM latest ANTI JOIN scrubbed_episodes USING (episode_id)
                JOIN raw_episodes AS raw USING (episode_id) GROUP BY episode_id ORDER BY position""",
            temporary=True,
        )
    pending = warehouse.count("pending")
    progress.start("Analysing episodes", pending)
    stored = float(warehouse.state("segment_bytes") or 0)
    bytes_each = stored / max(warehouse.count("latest"), 1)
    size = min(int(LOT_BYTES / max(bytes_each, 1)) + 1, MAX_LOT_EPISODES)
    segments = workspace.segments.resolve()
    lots = (Lot(lot, segments, taxonomy) for lot in _lots(warehouse, pending, size))
    workers = workers if pending * bytes_each >= BYTES_WORTH_WORKERS else 1
    for tables in parallel.run(analyse, lots, workers, workspace.scheduler if pending else None):
        with warehouse.transaction():
            for table, rows in tables.items():
                warehouse.append(table, rows)
        progress.advance(len(tables["scrubbed_episodes"]))
    warehouse.run(_LATE_OUTCOMES)
    return pending


def locate(warehouse: Warehouse, episode_ids: list[str]) -> list[Located]:
    """Find episodes as this build sees them, whatever has reached the ledger since."""
    rows = warehouse.rows(
        f"SELECT episode_id, {_PLACES} FROM raw_episodes "
        "WHERE episode_id IN (SELECT unnest($ids::VARCHAR[])) GROUP BY episode_id ORDER BY min(seq)",
        ids=episode_ids,
    )
    return [_located(episode_id, places) for episode_id, places in rows]


def _lots(warehouse: Warehouse, pending: int, size: int) -> Iterator[list[Pending]]:
    for start in range(0, pending, size):
        rows = warehouse.rows(
            "SELECT episode_id, places, seq, borrowed FROM pending "
            "WHERE position > $start AND position <= $start + $size",
            start=start,
            size=size,
        )
        yield [Pending(_located(each, places), seq, shared) for each, places, seq, shared in rows]


def _located(episode_id: str, places: list[Any]) -> Located:
    parts = (Place(segment, row, turn, bytes.fromhex(sha)) for segment, row, turn, sha in places)
    return Located(episode_id, tuple(parts))
