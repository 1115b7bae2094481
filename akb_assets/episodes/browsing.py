"""The list of episodes, with its filters and search, and one episode's turns a page at a time."""

import threading
from collections.abc import Sequence
from dataclasses import dataclass, fields
from functools import lru_cache, partial
from typing import Any

import msgspec
import numpy as np

from akb_assets.episodes.cards import Card, CardFilter, CardIndex, Rows, Selection, time_on_card
from akb_assets.episodes.text_search import TextSearch, finder_of
from akb_assets.knowledge import ModeKind
from akb_assets.schema import Episode, Outcome, Turn
from akb_assets.store.ledger import Ledger
from akb_assets.store.manifest import locate
from akb_assets.store.rawlog import RawLog, exported, one_episode
from akb_assets.store.snapshots import Snapshot
from akb_assets.store.workspace import Workspace

REQUEST_CHARS = 200
FILTERS_KEPT = 8
SEARCHES_KEPT = 16
STEPS_A_REQUEST = 32

_ADDED = "FROM entries WHERE part = 0"


@dataclass
class Cards:
    items: list[Card]
    total: int
    """While `share_searched` is under 1, those found so far."""
    not_built: int
    """Episodes that arrived after the last build. They come first, and no filter finds them."""
    share_searched: float = 1
    """Under 1, asking again for a page that is not full, or for a later one, searches on."""


@dataclass
class Mark:
    turn: int
    mode_id: str
    name: str
    kind: ModeKind
    recovered: bool


@dataclass(kw_only=True)
class Trace:
    episode_id: str
    cell_id: str | None = None
    outcome: Outcome
    task_id: str | None = None
    project: str | None = None
    model: str | None = None
    parent_id: str | None = None
    skill_id: str | None = None
    skill_version: str | None = None
    started_at: str | None = None
    ended_at: str | None = None
    usage: dict[str, Any] | None = None
    metadata: dict[str, Any] | None = None
    turns: list[dict[str, Any]]
    """The page that was asked for. Each has its place in the episode as `turn`."""
    total_turns: int
    findings: list[Mark]
    """Over the whole episode, as are `matching_turns`."""
    matching_turns: list[int]


class _Search:
    """A search as far as it has come. What it finds later goes at the end, so pages stay put."""

    def __init__(self, index: CardIndex, workspace: Workspace, text: str) -> None:
        self._index, self._scan, self._lock = index, TextSearch(workspace, text), threading.Lock()
        self._rows: Rows = np.empty(0, np.intp)

    def more_than(self, count: int, among: Selection) -> tuple[Rows, float]:
        """Goes on, for one request's steps at most. Gives the rows, and the share searched."""
        with self._lock:
            for _ in range(STEPS_A_REQUEST):
                if self._scan.share_searched == 1 or among.has_row[self._rows].sum() > count:
                    break
                self._rows = np.append(self._rows, self._index.rows_of(self._scan.step()))
            return self._rows[among.has_row[self._rows]], self._scan.share_searched


class Browser:
    """The episodes of one snapshot. Searches are kept, so that paging does not repeat them."""

    def __init__(self, snapshot: Snapshot) -> None:
        self._snapshot, self._index = snapshot, CardIndex(snapshot)
        self._select = lru_cache(FILTERS_KEPT)(self._index.select)
        self._search = lru_cache(SEARCHES_KEPT)(partial(_Search, self._index, snapshot.workspace))
        self._unbuilt: list[str] = []
        self._last_seq: int | None = None
        self._lock = threading.Lock()

    def cards(self, wanted: CardFilter, text: str | None, page: slice) -> Cards:
        selection = self._select(wanted)
        rows, share_searched = selection.rows, 1.0
        if text:
            rows, share_searched = self._search(text).more_than(page.stop, selection)
        return Cards(list(map(self._index.card, rows[page])), len(rows), 0, share_searched)

    def placing(self, episode_id: str) -> tuple[str | None, list[Mark]]:
        for row in self._index.rows_of([episode_id]):
            marks = [
                Mark(turn, mode.id, mode.name, mode.kind, worked)
                for turn, mode_id, worked in self._index.occurrences(row)
                if (mode := self._snapshot.modes.get(mode_id)) and mode.status != "muted"
            ]
            return self._index.card(row).cell_id, marks
        return None, []

    def unbuilt(self, ledger: Ledger) -> Sequence[str]:
        """The episodes that came after the build, oldest first. Call inside a transaction."""
        with self._lock:
            if self._last_seq is None:
                self._last_seq = self._seq_before_the_unbuilt(ledger)
            sql = f"SELECT seq, episode_id {_ADDED} AND seq > ? ORDER BY seq"
            if added := dict(ledger.execute(sql, self._last_seq)):
                # An episode that is scrubbed further is added again, and may be known already.
                ids = self._index.lacking(list(added.values()))
                self._unbuilt = list(dict.fromkeys([*self._unbuilt, *ids]))
                self._last_seq = max(added)
            return self._unbuilt

    def _seq_before_the_unbuilt(self, ledger: Ledger) -> int:
        """Looks back from the newest episode only as far as it must."""
        left = ledger.value(f"SELECT count(*) {_ADDED}") - len(self._index)
        seq: int = ledger.value("SELECT max(seq) FROM entries") or 0
        newest = ledger.execute(f"SELECT seq, episode_id {_ADDED} ORDER BY seq DESC")
        while left > 0 and (added := dict(newest.fetchmany(max(left, 1000)))):
            left -= len(self._index.lacking(list(added.values())))
            seq = min(added) - 1
        return seq


def list_cards(
    workspace: Workspace,
    browser: Browser | None,
    wanted: CardFilter,
    text: str | None,
    page: slice,
) -> Cards:
    """`browser` is None before the first build."""
    if not workspace.exists():
        return Cards([], 0, 0)
    with workspace.ledger() as ledger, ledger.transaction("DEFERRED"):
        if browser:
            unbuilt = browser.unbuilt(ledger)
        else:
            unbuilt = ledger.column(f"SELECT episode_id {_ADDED} ORDER BY seq")
        ahead = 0 if text or any(wanted) else len(unbuilt)
        ids = [unbuilt[-1 - at] for at in range(ahead)[page]]
        located = locate(ledger, ids)
    log = RawLog(workspace.segments)
    waiting = {each.episode_id: _card_of(log.episode(each)) for each in located}
    rest = slice(max(page.start - ahead, 0), max(page.stop - ahead, 0))
    built = browser.cards(wanted, text, rest) if browser else Cards([], 0, 0)
    items = [*(waiting[each] for each in ids if each in waiting), *built.items]
    return Cards(items, ahead + built.total, len(unbuilt), built.share_searched)


def open_trace(
    workspace: Workspace, browser: Browser | None, episode_id: str, turns: slice, text: str | None
) -> Trace:
    episode = one_episode(workspace, episode_id)
    page = msgspec.json.decode(
        exported(msgspec.structs.replace(episode, turns=episode.turns[turns]))
    )
    for place, turn in enumerate(page["turns"], turns.start):
        turn["turn"] = place
    page["cell_id"], marks = browser.placing(episode_id) if browser else (None, [])
    return Trace(
        **{each.name: page[each.name] for each in fields(Trace) if each.name in page},
        total_turns=len(episode.turns),
        findings=marks,
        matching_turns=_turns_holding(episode.turns, text) if text else [],
    )


def _turns_holding(turns: list[Turn], text: str) -> list[int]:
    holds = finder_of(text)
    shown = (
        (turn.content, turn.reasoning, [(call.name, call.arguments) for call in turn.tool_calls])
        for turn in turns
    )
    return [at for at, each in enumerate(shown) if holds(msgspec.json.encode(each))]


def _card_of(episode: Episode) -> Card:
    request = next((turn.content for turn in episode.turns if turn.role == "user"), "")
    return Card(
        episode_id=episode.episode_id,
        request=request[:REQUEST_CHARS],
        outcome=episode.outcome,
        task_id=episode.task_id,
        project=episode.project,
        model=episode.model,
        started_at=time_on_card(episode.started_at),
        turns=len(episode.turns),
        cost_usd=episode.usage.cost_usd if episode.usage else None,
    )
