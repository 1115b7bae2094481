"""Erases episodes for good, and keeps them from being read in again."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import islice
from pathlib import Path

import msgspec

from akb_assets import parallel
from akb_assets.door.admission import Admission
from akb_assets.door.outcomes import spellings
from akb_assets.errors import NotFoundError, UsageError
from akb_assets.schema import PLACEHOLDER
from akb_assets.scrub.scrubber import Scrubber
from akb_assets.store import compaction, manifest
from akb_assets.store.erasure import begin_erasure, clean_ledger, finish_erasure
from akb_assets.store.manifest import Located
from akb_assets.store.segments import SegmentReader

GONE = "<FORGOTTEN>"
MIN_VALUE_CHARS = 3
EPISODES_A_TASK = 5000


@dataclass(frozen=True)
class Sought:
    """The ways in which some values may stand in stored text."""

    texts: list[str]
    together: list[list[bytes]]
    """A name's words may lie apart, under `first_name` and `last_name`."""

    @classmethod
    def of(cls, values: Sequence[str], scrubber: Scrubber) -> "Sought":
        if any(len(value.strip()) < MIN_VALUE_CHARS for value in values):
            raise UsageError(f"A value to forget needs at least {MIN_VALUE_CHARS} characters.")
        forms = [
            form for value in values for form in (value.strip(), *scrubber.placeholders_of(value))
        ]
        together = [
            [each.encode() for each in PLACEHOLDER.findall(form)]
            for form in forms
            if not PLACEHOLDER.sub("", form).strip(" ,")
        ]
        return cls(forms, together)

    def pattern(self) -> re.Pattern[str]:
        """Whole words, in any letter case."""
        choices = [
            r"(?<![^\W_])" * form[0].isalnum()
            + re.escape(form)
            + r"(?![^\W_])" * form[-1].isalnum()
            for form in sorted(self.texts, key=len, reverse=True)
        ]
        return re.compile("|".join(choices) or "(?!)", re.I)


class _Child(msgspec.Struct):
    parent_id: str = ""


@dataclass(frozen=True)
class _Task:
    episodes: list[Located]
    segments: Path
    sought: Sought


def find_episodes(
    admission: Admission, episode_ids: Sequence[str], sought: Sought, workers: int
) -> list[str]:
    """The named episodes, those that hold a value, and the sub-agents of both."""
    ledger, sealer = admission.ledger, admission.sealer
    chosen = set()
    for position, given in enumerate(episode_ids, 1):
        where = "WHERE key = ?1 OR episode_id = ?2"
        sql = (
            f"SELECT episode_id FROM entries {where} UNION SELECT episode_id FROM set_aside {where}"
        )
        if held := ledger.value(sql, sealer.key(given), given):
            chosen.add(held)
        # One that is forgotten already is no fault: the command may be run again after a crash.
        elif not ledger.value("SELECT 1 FROM forgotten WHERE key = ?", sealer.key(given)):
            # By its place, since an id may itself be personal.
            which = f"id {position} of those given" if len(episode_ids) > 1 else "that id"
            raise NotFoundError(f"There is no episode with {which}. Nothing was erased.")
    tasks = (_Task(lot, admission.workspace.segments, sought) for lot in _lots(admission))
    held_count = ledger.value("SELECT count(*) FROM entries")
    parents: dict[str, str] = {}
    for holders, found in parallel.run(
        _scan, tasks, workers if held_count > EPISODES_A_TASK else 1
    ):
        chosen.update(holders)
        parents |= found
    while more := {child for child, parent in parents.items() if parent in chosen} - chosen:
        chosen |= more
    return sorted(chosen)


def forget(admission: Admission, episode_ids: list[str], sought: Sought) -> int:
    """Hold the writer lock. Return how many other records, such as documents, were rewritten."""
    ledger, workspace, sealer = admission.ledger, admission.workspace, admission.sealer
    erased, pattern = frozenset(episode_ids), sought.pattern()
    with ledger.transaction():
        keys = list(ledger.among("SELECT key FROM entries WHERE episode_id IN ({})", episode_ids))
        sql = "DELETE FROM set_aside WHERE episode_id IN ({}) RETURNING key"
        keys += ledger.among(sql, episode_ids)
        keys += [(sealer.key(episode_id),) for episode_id in episode_ids]
        ledger.execute_many("INSERT OR IGNORE INTO forgotten VALUES (?)", keys)
        compaction.remove(ledger, workspace, admission.staging, episode_ids)
        # An outcome may be waiting for an episode whose id holds the value.
        graded = ledger.column("SELECT episode_id FROM outcomes")
        spelled = {spelling for each in episode_ids for spelling in spellings(each)}
        gone = [(each,) for each in graded if each in spelled or pattern.search(each)]
        ledger.execute_many("DELETE FROM outcomes WHERE episode_id = ?", gone)
        rewritten = clean_ledger(
            ledger, lambda text: GONE if text in erased else pattern.sub(GONE, text)
        )
        ledger.audit("forget", episodes=len(episode_ids), by_value=bool(sought.texts))
        begin_erasure(ledger)
    finish_erasure(workspace, ledger)
    return rewritten


def _lots(admission: Admission) -> Iterator[list[Located]]:
    episodes = manifest.locate_all(admission.ledger)
    while lot := list(islice(episodes, EPISODES_A_TASK)):
        yield lot


def _scan(task: _Task) -> tuple[list[str], dict[str, str]]:
    """Which episodes hold a value, in replaced turns too; and each sub-agent's parent."""
    reader, sought, pattern = SegmentReader(task.segments), task.sought, task.sought.pattern()
    needles = [msgspec.json.encode(each).decode()[1:-1].casefold() for each in sought.texts]
    holders, parents = [], {}
    for episode_id, places in task.episodes:
        rows = [reader.row(place.segment, place.row, place.sha256) for place in places]
        if b'"parent_id":' in rows[-1].body:
            parents[episode_id] = msgspec.json.decode(rows[-1].body, type=_Child).parent_id
        parts = [part for row in rows for part in (row.body, row.spans) if part and needles]
        data = b"".join(parts)
        folded = data.decode().casefold()
        texts = (text for part in parts for text in _texts(msgspec.json.decode(part)))
        if any(all(each in data for each in words) for words in sought.together) or (
            any(needle in folded for needle in needles) and any(map(pattern.search, texts))
        ):
            holders.append(episode_id)
    return holders, parents


def _texts(value: object, is_free: bool = False) -> Iterator[str]:
    """What the trace said, without the Episode's own field names and roles."""
    if isinstance(value, dict):
        for name, item in value.items():
            if is_free:
                yield name
            if is_free or name not in ("role", "outcome", "usage"):
                yield from _texts(item, is_free or name in ("arguments", "metadata"))
    elif isinstance(value, list):
        for item in value:
            yield from _texts(item, is_free)
    else:
        # JSON inside a string: a word may follow an escaped line break.
        yield str(value).replace("\\n", "\n")
