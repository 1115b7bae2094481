"""Turns a request into a dataset whose id stands for the request and the cells' content."""

import glob
import hashlib
from collections.abc import Iterator
from dataclasses import dataclass, replace
from fnmatch import fnmatchcase
from typing import Any, NamedTuple, TypeVar

import msgspec

from akb_assets.cells.taxonomy import cell_id_of
from akb_assets.datasets import catalogue, splits
from akb_assets.datasets.catalogue import Member
from akb_assets.datasets.conversation import Conversation
from akb_assets.datasets.lessons import lessons_of
from akb_assets.datasets.records import Dataset, DatasetCell, DatasetRequest
from akb_assets.errors import NotFoundError, UsageError
from akb_assets.scrub.rules import ScrubRules
from akb_assets.scrub.scrubber import Scrubber
from akb_assets.steps.tokens import chars_in, estimate
from akb_assets.store import cell_versions, manifest
from akb_assets.store.history import borrowed_turns
from akb_assets.store.ledger import OWNER, Ledger
from akb_assets.store.rawlog import RawLog
from akb_assets.store.snapshots import Snapshot

T = TypeVar("T")

MAX_WEIGHT = 100

_CANDIDATES = """
    SELECT episode_id, cell_id, outcome, model, turns FROM episodes
    WHERE cell_id IN (SELECT unnest($cells::VARCHAR[])) AND (
        len($modes::VARCHAR[]) = 0 OR episode_id IN (
            SELECT episode_id FROM occurrences WHERE mode_id IN (SELECT unnest($modes::VARCHAR[]))))"""


class _Pinned(NamedTuple):
    cell_id: str
    version: int
    digest: str
    members_digest: str
    episodes: int


def register(
    snapshot: Snapshot, asked: DatasetRequest, rules: ScrubRules, actor: str = OWNER
) -> Dataset:
    with snapshot.workspace.ledger() as ledger:
        request = _normalised(asked, snapshot, Scrubber(ledger.secret, rules))
        pins = [
            _pin(ledger, snapshot, each, request.versions.get(each)) for each in request.cell_ids
        ]
        request.versions = {pin.cell_id: pin.version for pin in pins}
        content = msgspec.json.encode((request, pins), order="sorted")
        dataset_id = f"ds-{hashlib.sha256(content).hexdigest()[:16]}"
        if not catalogue.holds(ledger, dataset_id):
            with ledger.transaction("DEFERRED"):
                for pin in pins:
                    _require_published(ledger, snapshot, pin)
                members = _Selection(snapshot, ledger, request).members()
            cells = [
                DatasetCell(pin.cell_id, pin.version, request.weights[pin.cell_id], pin.episodes)
                for pin in pins
            ]
            catalogue.add(ledger, dataset_id, request, cells, members, actor)
    return catalogue.describe(snapshot.workspace, dataset_id)


def _normalised(request: DatasetRequest, snapshot: Snapshot, scrubber: Scrubber) -> DatasetRequest:
    """Requests that mean the same are made equal."""
    cell_ids, filters = sorted(set(map(cell_id_of, request.cell_ids))), request.filters
    if not all(name.isprintable() for name in (*cell_ids, *filters.models)):
        raise UsageError("A cell's id and a model's name must be printable text.")
    if not cell_ids:
        raise UsageError("A dataset needs at least one cell. `akb cells` lists them.")
    if not 0 <= request.validation_share < 1:
        raise UsageError("The validation share must be at least 0 and under 1.")
    if not all(0 < weight <= MAX_WEIGHT for weight in request.weights.values()):
        raise UsageError(f"A weight must be above 0 and at most {MAX_WEIGHT}.")
    if not (
        0 <= request.seed < 2**63 and (filters.max_tokens is None or 0 < filters.max_tokens < 2**63)
    ):
        raise UsageError(
            "The seed must be 0 or more and the token limit 1 or more, both under 2^63."
        )
    weights = _by_cell(request.weights, cell_ids, "weight")
    filters = replace(
        filters,
        outcomes=sorted(set(filters.outcomes)),
        models=sorted({scrubber.identifier(model) for model in filters.models}),
        mode_ids=sorted({snapshot.mode(each).id for each in filters.mode_ids}),
    )
    return DatasetRequest(
        *(cell_ids, _by_cell(request.versions, cell_ids, "version")),
        {each: float(weights.get(each, 1)) for each in cell_ids},
        filters,
        abs(float(request.validation_share)),
        request.seed,
    )


def _by_cell(given: dict[str, T], cell_ids: list[str], what: str) -> dict[str, T]:
    by_cell = {cell_id_of(name): value for name, value in given.items()}
    if not by_cell.keys() <= set(cell_ids):
        raise UsageError(f"A {what} is given for a cell that is not among the dataset's cells.")
    return by_cell


def _pin(ledger: Ledger, snapshot: Snapshot, cell_id: str, version: int | None) -> _Pinned:
    if version is None or not ledger.value(
        "SELECT 1 FROM cell_versions WHERE cell_id = ?", cell_id
    ):
        version = snapshot.cell(cell_id).version
    episodes = cell_versions.load(ledger, cell_id, version).episodes
    sql = "SELECT digest, members_digest FROM cell_versions WHERE cell_id = ? AND version = ?"
    digest, members = ledger.execute(sql, cell_id, version).fetchone()
    return _Pinned(cell_id, version, digest, members, episodes)


def _require_published(ledger: Ledger, snapshot: Snapshot, pin: _Pinned) -> None:
    """A version keeps a digest of its episodes, and only the published build lists them."""
    published = _pin(ledger, snapshot, pin.cell_id, None)
    if published.members_digest != pin.members_digest:
        raise UsageError(
            f"Version {pin.version} of {pin.cell_id} had other episodes or outcomes than today's "
            f"version {published.version}, and no list of them is kept. Leave the version out, or "
            "use a dataset that was registered at the time."
        )


@dataclass
class _Selection:
    snapshot: Snapshot
    ledger: Ledger
    request: DatasetRequest

    def members(self) -> list[Member]:
        request, borrowed = self.request, borrowed_turns(self.ledger)
        if not (members := dict(self._read(borrowed))):
            raise NotFoundError("No episode of those cells passes the filters.")
        groups = splits.groups_of(members, self.snapshot.tables(), self.ledger, borrowed)
        for each, split in splits.splits_of(groups, request.validation_share, request.seed).items():
            member = members[each]
            member.split = split
            if split == "train":
                weight = request.weights[member.cell_id]
                member.copies = int(weight + splits.draw(request.seed, f"copies {each}"))
        return list(members.values())

    def _read(self, borrowed: dict[str, tuple[int, ...]]) -> Iterator[tuple[str, Member]]:
        filters, rows = self.request.filters, self._candidates()
        log = RawLog(self.snapshot.workspace.segments)
        for position, located in enumerate(manifest.locate(self.ledger, list(rows))):
            row = rows[located.episode_id]
            episode, _ = catalogue.as_registered(log, located, row["turns"])
            tokens = estimate(sum(map(chars_in, episode.turns)))
            if tokens > (filters.max_tokens or tokens):
                continue
            untrained, pairs = lessons_of(episode, frozenset(borrowed.get(located.episode_id, ())))
            conversation = Conversation(episode, untrained)
            pairs = [pair for pair in pairs if conversation.preference(pair)]
            is_wanted = row["outcome"] != "failure" or "failure" in filters.outcomes
            sql = "SELECT key, max(seq) FROM entries WHERE episode_id = ?"
            key, seq = self.ledger.execute(sql, located.episode_id).fetchone()
            member = Member(
                *(position, key, seq, len(episode.turns), row["cell_id"], row["outcome"], "train"),
                tokens=tokens,
                weight=round(self.request.weights[row["cell_id"]] * row["stands_for"], 6),
                copies=1,
                is_example=is_wanted and conversation.example() is not None,
                untrained=msgspec.json.encode(untrained).decode(),
                pairs=msgspec.json.encode(pairs).decode(),
            )
            yield located.episode_id, member

    def _candidates(self) -> dict[str, dict[str, Any]]:
        request, filters = self.request, self.request.filters
        exemplars = {
            exemplar.episode_id: exemplar.weight * cell.episodes
            for pin in (request.versions.items() if filters.exemplars_only else ())
            for cell in [cell_versions.load(self.ledger, *pin)]
            for exemplar in cell.exemplars
        }
        # Only * is special: a name may hold brackets, as in opus[1m].
        models = ["*".join(map(glob.escape, each.lower().split("*"))) for each in filters.models]
        tables = self.snapshot.tables()
        return {
            row["episode_id"]: row | {"stands_for": round(exemplars.get(row["episode_id"], 1))}
            for row in tables.records(_CANDIDATES, cells=request.cell_ids, modes=filters.mode_ids)
            if row["outcome"] in (filters.outcomes or [row["outcome"]])
            and any(fnmatchcase((row["model"] or "").lower(), each) for each in models or ["*"])
            and (row["episode_id"] in exemplars or not filters.exemplars_only)
        }
