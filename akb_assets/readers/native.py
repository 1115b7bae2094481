"""AKB's own Episode, strictly first and then as people type it."""

from collections.abc import Iterator
from typing import Any

import msgspec

from akb_assets.errors import BadRecordError
from akb_assets.readers.messages import call_of, role_of, text_of
from akb_assets.readers.source import Probe, Reader, Source
from akb_assets.readers.values import outcome_of, time_of
from akb_assets.schema import Episode, Turn, Usage

_strict = msgspec.json.Decoder(Episode).decode
_NAMES = ("episode_id", "task_id", "project", "skill_id", "skill_version", "parent_id", "topic")


def recognises(record: Probe) -> bool:
    keys = {_field_name(key) for key in record}
    if "episode_id" in keys:
        # Without turns it is a faulty Episode only if it could not be a row of an outcome table.
        return "turns" in keys or ("outcome" not in keys and keys <= set(Episode.__struct_fields__))
    turns = next((record[key] for key in record if _field_name(key) == "turns"), None)
    return isinstance(turns, list) and any(isinstance(turn, dict) for turn in turns)


def read(source: Source) -> Iterator[Episode]:
    return source.decoded(_episode)


def _episode(record: bytes) -> Episode:
    try:
        return _strict(record)
    except msgspec.ValidationError:
        return _lenient(msgspec.json.decode(record))


def _lenient(record: Any) -> Episode:
    """Accept other letter case, nulls, numeric ids and times. Extra fields go to `metadata`."""
    fields, extra = _split(record, Episode, "the record")
    for name in _NAMES:
        if isinstance(fields.get(name), int | float):
            fields[name] = str(fields[name])
    for name in ("persona", "intention"):
        if name in fields:
            fields[name] = _field_name(str(fields[name]))
    for name in ("started_at", "ended_at"):
        fields[name] = time_of(fields.get(name))
    fields["outcome"] = outcome_of(fields.get("outcome"))
    if isinstance(fields.get("turns"), list):
        turns = [_turn(turn) for turn in fields["turns"]]
        fields["turns"] = [turn for turn, _ in turns]
        by_turn = {str(index): more for index, (_, more) in enumerate(turns) if more}
        extra |= {"turns": by_turn} if by_turn else {}
    episode = msgspec.convert(fields, Episode, strict=False)
    episode.metadata = extra | episode.metadata
    return episode


def _turn(record: Any) -> tuple[dict[str, Any], dict[str, Any]]:
    fields, extra = _split(record, Turn, "a turn")
    fields["role"] = role_of(fields.get("role"))
    fields["content"] = text_of(fields.get("content"))
    fields["tool_call_id"] = str(fields.get("tool_call_id", ""))
    fields["at"] = time_of(fields.get("at"))
    if isinstance(fields.get("tool_calls"), list):
        fields["tool_calls"] = [
            call_of(_renamed(call, "a tool call")) for call in fields["tool_calls"]
        ]
    return fields, extra


def _split(
    record: Any, shape: type[msgspec.Struct], what: str
) -> tuple[dict[str, Any], dict[str, Any]]:
    """Part a record into the fields that `shape` has and the rest, and its usage likewise."""
    fields = _renamed(record, what)
    known = {key: fields.pop(key) for key in shape.__struct_fields__ if key in fields}
    if "usage" in known:
        known["usage"], more = _split(known["usage"], Usage, "usage")
        fields |= {"usage": more} if more else {}
    return known, fields


def _renamed(record: Any, what: str) -> dict[str, Any]:
    if not isinstance(record, dict):
        raise BadRecordError(f"{what} is not a JSON object")
    return {_field_name(key): value for key, value in record.items() if value is not None}


def _field_name(key: str) -> str:
    name = key.strip().lower().replace(" ", "_").replace("-", "_")
    return _BY_LETTERS.get(name, name)


_BY_LETTERS = {
    name.replace("_", ""): name
    for shape in (Episode, Turn, Usage)
    for name in shape.__struct_fields__
}

READER = Reader("episode", recognises, read, grows=False, independent_lines=True)
