"""Reads tables of outcomes, and joins them to episodes by episode id or task id."""

import csv
import io
import re
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, Literal, NamedTuple
from uuid import UUID

from akb_assets.door.report import IngestReport, Problem
from akb_assets.door.sealing import Sealer
from akb_assets.errors import AkbError, BadRecordError
from akb_assets.readers.files import from_bytes
from akb_assets.readers.source import Source
from akb_assets.readers.values import outcome_of
from akb_assets.schema import Outcome
from akb_assets.store.ledger import Ledger

KeyKind = Literal["episode", "task", "instance", "either"]

# Column names without case or punctuation, the most telling first.
_KEY_COLUMNS: dict[str, KeyKind] = {
    "episodeid": "episode",
    "episode": "episode",
    "sessionid": "episode",
    "traceid": "episode",
    "taskid": "task",
    "task": "task",
    "instanceid": "instance",
    "instance": "instance",
    "runid": "either",
    "id": "either",
}
_OUTCOME_COLUMNS = (
    "outcome resolved success passed pass succeeded correct result verdict reward score status"
).split()
_REPORT_LISTS = {
    "resolved": True,
    "unresolved": False,
    "empty_patch": False,
    "no_generation": False,
}
_HEX_ID = re.compile(r"(?:0x)?[0-9a-f]{8}(?:-?[0-9a-f]{4}){3}-?[0-9a-f]{12}", re.IGNORECASE)
_DELIMITERS = ",;\t|"
_TITLE_ROWS = 20
_EXPECTED = (
    "Expected an id column (episode_id, task_id, instance_id or id) and an outcome column "
    "(outcome, resolved, success, passed, result or reward), or a SWE-bench report."
)


class OutcomeRow(NamedTuple):
    line: int
    kind: KeyKind
    key: str
    outcome: Outcome


@dataclass
class OutcomeTable:
    path: Path
    rows: list[OutcomeRow] = field(default_factory=list)
    problems: list[tuple[int, str]] = field(default_factory=list)


def read_outcomes(path: Path) -> OutcomeTable:
    from bs4 import UnicodeDammit

    table = OutcomeTable(path)
    try:
        # A fixed order: a guess from a few odd bytes can take UTF-8 for Cyrillic.
        decoded = UnicodeDammit(path.read_bytes(), user_encodings=["utf-8", "cp1252"])
        text = decoded.unicode_markup or ""
        is_json = text.lstrip()[:1] in ("{", "[")
        for line, record in _json_records(text, table) if is_json else _csv_records(text):
            try:
                table.rows.append(_row(line, record))
            except BadRecordError as error:
                table.problems.append((line, str(error)))
    except OSError as error:
        raise AkbError(f"The outcomes file {path} cannot be read: {error.strerror}.") from None
    except (csv.Error, BadRecordError) as error:
        raise AkbError(f"The outcomes file {path} cannot be read: {error}.") from None
    if not table.rows:
        cause = "Line {}: {}.".format(*table.problems[0]) if table.problems else ""
        raise AkbError(f"{path} holds no outcomes. {cause} {_EXPECTED}".replace("  ", " "))
    return table


def join_outcomes(
    table: OutcomeTable,
    scope: set[bytes] | None,
    ledger: Ledger,
    sealer: Sealer,
    report: IngestReport,
) -> None:
    """Store the outcomes. `scope` holds the keys of the episodes that were named with the table."""
    scrub = sealer.scrubber.identifier
    problems = list(table.problems)
    verdicts: dict[str, dict[Outcome, int]] = defaultdict(dict)
    with ledger.transaction():
        episodes = _Episodes(ledger, scope)
        for row in table.rows:
            names = spellings(row.key)
            try:
                tried = (
                    episodes.matching(row.kind, scrub(name), sealer.key(name)) for name in names
                )
                matches = next(filter(None, tried), [])
            except BadRecordError as error:
                problems.append((row.line, str(error)))
                continue
            report.outcomes.unmatched += not matches
            # An outcome by episode id may come before its episode.
            for episode_id in matches or (map(scrub, names) if row.kind == "episode" else []):
                if row.outcome != "unknown":
                    verdicts[episode_id].setdefault(row.outcome, row.line)
        agreed = {each: next(iter(said)) for each, said in verdicts.items() if len(said) == 1}
        for first, second in {tuple(said.values()) for said in verdicts.values() if len(said) > 1}:
            problems.append((second, f"contradicts line {first} on one episode; neither is used"))
        if ledger.execute_many(
            "INSERT INTO outcomes VALUES (?, ?) ON CONFLICT DO UPDATE "
            "SET outcome = excluded.outcome WHERE outcome != excluded.outcome",
            agreed.items(),
        ):
            ledger.advance()
    report.outcomes.joined += len(agreed.keys() & episodes.matched)
    report.outcomes.rejected += len(problems)
    for line, reason in sorted(problems):
        report.note(Problem(scrub(str(table.path)), line, sealer.scrubber.text(reason)))
    if not episodes.matched and not agreed:
        report.unusable_paths.append(scrub(str(table.path)))


class _Episodes:
    def __init__(self, ledger: Ledger, scope: set[bytes] | None) -> None:
        self._ledger = ledger
        self.matched: set[str] = set()
        self._by_task: dict[str, list[str]] = defaultdict(list)
        sql = "SELECT DISTINCT task_id, episode_id, key FROM entries WHERE task_id IS NOT NULL"
        for task_id, episode_id, key in ledger.execute(sql):
            if scope is None or key in scope:
                self._by_task[task_id].append(episode_id)

    def matching(self, kind: KeyKind, name: str, key: bytes) -> list[str]:
        by_task = self._by_task.get(name, [])
        sql = "SELECT DISTINCT episode_id FROM entries WHERE key = ? OR episode_id = ?"
        by_id = self._ledger.column(sql, key, name)
        matches = (by_id or by_task) if kind in ("episode", "either") else (by_task or by_id)
        if kind == "instance" and len(matches) > 1:
            raise BadRecordError(
                f"this grades one run of its instance, but {len(matches)} runs match; "
                "name that run's folder beside --outcomes"
            )
        self.matched.update(matches)
        return matches


def spellings(name: str) -> list[str]:
    """A UUID or a trace id is the same id in any letter case, with or without its dashes."""
    if re.fullmatch(r"\d+\.0", name):  # pandas writes a column of numbers with a gap as floats.
        return [name, name.removesuffix(".0")]
    if not _HEX_ID.fullmatch(name):
        return [name]
    number = UUID(name.lower().removeprefix("0x"))
    return list(dict.fromkeys((name, str(number), number.hex)))


def _plain(name: object) -> str:
    return re.sub(r"[\W_]+", "", str(name).lower())


def _row(line: int, record: dict[str, Any]) -> OutcomeRow:
    cells = {_plain(name): value for name, value in record.items()}
    filled = {name for name, value in cells.items() if value is not None and str(value).strip()}
    key = next((name for name in _KEY_COLUMNS if name in filled), None)
    column = next((name for name in _OUTCOME_COLUMNS if name in cells), None)
    if key is None or column is None:
        raise BadRecordError(f"the row has no {'outcome' if key else 'id'}")
    return OutcomeRow(line, _KEY_COLUMNS[key], str(cells[key]).strip(), outcome_of(cells[column]))


def _csv_records(text: str) -> Iterator[tuple[int, dict[str, Any]]]:
    """The header is the first row that names both columns, which also tells the delimiter."""
    for delimiter in _DELIMITERS:
        rows = csv.reader(
            io.StringIO(text, newline=None), delimiter=delimiter, skipinitialspace=True
        )
        header: list[str] = []
        for row in rows:
            names = [_plain(cell) for cell in row]
            if not header:
                if _KEY_COLUMNS.keys() & names and set(_OUTCOME_COLUMNS).intersection(names):
                    header = names
                elif rows.line_num > _TITLE_ROWS:
                    break
            elif any(map(str.strip, row)) and names != header:
                yield rows.line_num, dict(zip(header, row, strict=False))
        if header:
            return


def _json_records(text: str, table: OutcomeTable) -> Iterator[tuple[int, dict[str, Any]]]:
    source = Source(str(table.path), from_bytes(text.encode(errors="replace")))
    for record in source.records(dict[str, Any]):
        for row in _rows_in(record):
            yield source.line, row
    table.problems += source.problems


def _rows_in(record: dict[str, Any]) -> list[dict[str, Any]]:
    """A record is a row, a SWE-bench report, a wrapper around rows, or a map from id to verdict."""
    if _KEY_COLUMNS.keys() & map(_plain, record) and not _lists_in(record):
        return [record]
    graded = [
        {"instance_id": instance, "resolved": resolved}
        for name, resolved in _REPORT_LISTS.items()
        for instances in (record.get(f"{name}_ids"), record.get(name))
        if isinstance(instances, list)
        for instance in instances
    ]
    if graded or "resolved_ids" in record:
        return graded
    if nested := _lists_in(record):
        return nested[0]
    if set(_OUTCOME_COLUMNS).intersection(map(_plain, record)):
        return [record]
    return [
        {"instance_id": name} | value if isinstance(value, dict) else {"id": name, "outcome": value}
        for name, value in record.items()
    ]


def _lists_in(record: dict[str, Any]) -> list[list[dict[str, Any]]]:
    """The record's lists of rows."""
    return [
        rows
        for rows in record.values()
        if isinstance(rows, list) and rows and all(isinstance(row, dict) for row in rows)
        if _KEY_COLUMNS.keys() & map(_plain, rows[0])
        and set(_OUTCOME_COLUMNS).intersection(map(_plain, rows[0]))
    ]
