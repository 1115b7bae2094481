"""Registered datasets in the ledger. They hold references to episodes, and none of their text."""

from collections import Counter
from collections.abc import Iterator, Sequence
from typing import Any

import msgspec
from msgspec import Struct, structs

from akb_assets.datasets.records import Counts, Dataset, DatasetCell, DatasetRequest, Part, Split
from akb_assets.errors import NotFoundError
from akb_assets.schema import Episode, Outcome
from akb_assets.store.ledger import Ledger, now
from akb_assets.store.manifest import Located, Place
from akb_assets.store.rawlog import RawLog
from akb_assets.store.workspace import Workspace

MEMBERS_AT_ONCE = 200


class Member(Struct, gc=False):
    """See `migrations/004_datasets.sql`."""

    position: int
    key: bytes
    seq: int
    turns: int
    cell_id: str
    outcome: Outcome
    split: Split
    tokens: int
    weight: float
    copies: int
    is_example: bool
    untrained: str
    pairs: str


_COLUMNS = ", ".join(Member.__struct_fields__)
_COUNTS = """
    SELECT split, outcome,
        (SELECT min(seq) FROM entries WHERE entries.key = member.key) > member.seq AS is_rewritten,
        count(*), sum(tokens), sum(copies * is_example), sum(copies * json_array_length(pairs))
    FROM dataset_members AS member WHERE dataset_id = ? GROUP BY 1, 2, 3 ORDER BY 2"""
# Whatever takes an episode out of the manifest, or puts it back, leaves one of these records.
_LAST_REMOVAL = """
    SELECT max(seq) FROM audit
    WHERE action IN ('forget', 'rescrub', 'segment.set_aside', 'segment.reinstate')"""
_NO_SUCH = "There is no dataset with that id. `akb datasets list` lists them."


def holds(ledger: Ledger, dataset_id: str) -> bool:
    return bool(ledger.value("SELECT 1 FROM datasets WHERE dataset_id = ?", dataset_id))


def add(
    ledger: Ledger,
    dataset_id: str,
    request: DatasetRequest,
    cells: list[DatasetCell],
    members: Sequence[Member],
    actor: str,
) -> None:
    with ledger.transaction():
        if holds(ledger, dataset_id):
            return
        documents = (msgspec.json.encode(each).decode() for each in (request, cells))
        ledger.execute("INSERT INTO datasets VALUES (?, ?, ?, ?)", dataset_id, *documents, now())
        ledger.execute_many(
            f"INSERT INTO dataset_members (dataset_id, {_COLUMNS}) "
            f"VALUES (?{', ?' * len(Member.__struct_fields__)})",
            ((dataset_id, *structs.astuple(member)) for member in members),
        )
        ledger.audit("dataset.register", actor, dataset_id=dataset_id, episodes=len(members))


def dataset_ids(workspace: Workspace) -> list[str]:
    """Newest first."""
    if not workspace.exists():
        return []
    with workspace.ledger() as ledger:
        return ledger.column("SELECT dataset_id FROM datasets ORDER BY rowid DESC")


def describe(workspace: Workspace, dataset_id: str) -> Dataset:
    if not workspace.exists():
        raise NotFoundError(_NO_SUCH)
    with workspace.ledger() as ledger:
        if not holds(ledger, dataset_id):
            raise NotFoundError(_NO_SUCH)
        sql = "SELECT request, cells, created_at FROM datasets WHERE dataset_id = ?"
        request, cells, created_at = ledger.execute(sql, dataset_id).fetchone()
        rows = _counts(ledger, dataset_id)
    counts = {"train": Counts(), "validation": Counts()}
    outcomes: Counter[str] = Counter()
    erased = rewritten = 0
    for split, outcome, is_rewritten, episodes, tokens, examples, pairs in rows:
        if is_rewritten is None:
            erased += episodes
            continue
        rewritten += episodes * is_rewritten
        outcomes[outcome] += episodes
        counts[split].episodes += episodes
        counts[split].tokens += tokens
        counts[split].chat_examples += examples
        counts[split].preference_pairs += pairs
    return Dataset(
        dataset_id,
        created_at,
        msgspec.json.decode(request, type=DatasetRequest),
        msgspec.json.decode(cells, type=list[DatasetCell]),
        episodes=outcomes.total(),
        erased=erased,
        rewritten=rewritten,
        outcomes=dict(outcomes),
        train=counts["train"],
        validation=counts["validation"],
    )


def members_of(
    workspace: Workspace, dataset_id: str, part: Part
) -> Iterator[tuple[Member, Located]]:
    """Those still held. No connection stays open, since a server resumes this on any thread."""
    after = -1
    while True:
        with workspace.ledger() as ledger, ledger.transaction("DEFERRED"):
            rows = ledger.execute(
                f"SELECT {_COLUMNS} FROM dataset_members WHERE dataset_id = ? AND position > ? "
                f"AND ? IN (split, 'all') ORDER BY position LIMIT {MEMBERS_AT_ONCE}",
                *(dataset_id, after, part),
            )
            lot = [(each, _located(ledger, each)) for each in [Member(*row) for row in rows]]
        if not lot:
            return
        yield from ((member, located) for member, located in lot if located)
        after = lot[-1][0].position


def as_registered(log: RawLog, located: Located, turns: int) -> tuple[Episode, frozenset[str]]:
    """The episode, and the marks that its scrubbing needs."""
    stored = log.stored(located)
    del stored.episode.turns[turns:]
    return stored.episode, stored.marks


def _counts(ledger: Ledger, dataset_id: str) -> list[Any]:
    """Counting looks up every member, so the result is kept until episodes are next removed."""
    name, removal = f"counts of {dataset_id}", ledger.value(_LAST_REMOVAL)
    counted_after, rows = msgspec.json.decode(ledger.get(name) or "[0, []]")
    if counted_after != removal:
        rows = ledger.execute(_COUNTS, dataset_id).fetchall()
        ledger.set(name, msgspec.json.encode([removal, rows]).decode())
    return list(rows)


def _located(ledger: Ledger, member: Member) -> Located | None:
    # Rewriting an episode joins its parts into a new part 0.
    rows = ledger.execute(
        "SELECT episode_id, segment, row, from_turn, sha256 FROM entries "
        "WHERE key = ? AND (seq <= ? OR part = 0) ORDER BY part",
        *(member.key, member.seq),
    ).fetchall()
    return Located(rows[0][0], tuple(Place(*row[1:]) for row in rows)) if rows else None
