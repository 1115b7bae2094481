"""Every string of an Episode: gathering them, and putting their replacements back."""

from collections.abc import Callable, Iterable, Sequence
from itertools import chain, product
from operator import attrgetter
from typing import Any

from akb_assets.errors import BadRecordError
from akb_assets.limits import MAX_NESTING
from akb_assets.schema import Episode, Span
from akb_assets.scrub.keys import cue_in

_LABELS = ("project", "model", "topic", "skill_id", "skill_version")
_labels_of = attrgetter(*_LABELS)
_CONTAINERS = (dict, list, tuple)
_SMALLEST_CARD = 10**13


class Strings:
    """The distinct strings of one run: what people typed, then the replies, then the rest."""

    def __init__(self, episodes: Sequence[Episode]) -> None:
        self._episodes = episodes
        # Pieces share turns, and a turn must be rewritten only once.
        self._turns = {id(turn): turn for piece in episodes for turn in piece.turns}.values()
        self._calls = [call for turn in self._turns for call in turn.tool_calls]
        self.cued: dict[tuple[str, str], None] = {}
        """The values of sensitive keys, each after its cue."""
        typed: list[str] = []
        replies: list[str] = []
        outputs: list[str] = []
        ids: list[str] = []
        for turn in self._turns:
            if turn.role == "assistant":
                replies += (turn.content, turn.reasoning)
            elif turn.role == "user":
                typed.append(turn.content)
                outputs.append(turn.reasoning)
            else:
                outputs += (turn.content, turn.reasoning)
            ids += (turn.tool_call_id, turn.uid)
        for call in self._calls:
            ids += (call.name, call.id)
        for piece in episodes:
            ids += filter(None, _labels_of(piece))
            ids += piece.skills
        self._ids = ids
        self._in_calls = [self._gather(call.arguments, None, 1, []) for call in self._calls]
        self._in_metadata = [self._gather(piece.metadata, None, 1, []) for piece in episodes]

        self.typed = range(len(set(typed)))
        self.replies = range(len(self.typed), len({*typed, *replies}))
        found = chain(typed, replies, outputs, ids, *self._in_calls, *self._in_metadata)
        self.all = list(dict.fromkeys(found))

    def _gather(self, value: Any, cue: str | None, depth: int, found: list[str]) -> list[str]:
        if depth > MAX_NESTING and isinstance(value, _CONTAINERS):
            raise BadRecordError(
                f"arguments or metadata are nested more than {MAX_NESTING} levels deep; "
                "flatten them"
            )
        if isinstance(value, dict):
            for key, item in value.items():
                found.append(name := str(key))
                if (inner := cue_in(value, name)) is None and type(item) is str:
                    found.append(item)
                else:
                    self._gather(item, inner, depth + 1, found)
        elif isinstance(value, _CONTAINERS):
            for item in value:
                self._gather(item, cue, depth + 1, found)
        elif (text := _as_text(value, cue)) is not None:
            found.append(text)
            if cue:
                self.cued[cue, text] = None
        return found

    def replace(self, changes: dict[str, str], cued: dict[tuple[str, str], str]) -> None:
        touched = changes.keys() | [text for _, text in cued]
        for turn in self._turns:
            if turn.content in changes:
                turn.content = changes[turn.content]
            if turn.reasoning in changes:
                turn.reasoning = changes[turn.reasoning]
        for call, texts in zip(self._calls, self._in_calls, strict=True):
            if not touched.isdisjoint(texts):
                call.arguments = _rewritten(call.arguments, None, changes, cued)
        for piece, texts in zip(self._episodes, self._in_metadata, strict=True):
            if not touched.isdisjoint(texts):
                piece.metadata = _rewritten(piece.metadata, None, changes, cued)
        if not touched.isdisjoint(self._ids):
            _replace_fields(self._turns, ("tool_call_id", "uid"), changes)
            _replace_fields(self._calls, ("name", "id"), changes)
            _replace_fields(self._episodes, _LABELS, changes)
            for piece in self._episodes:
                piece.skills = [changes.get(skill, skill) for skill in piece.skills]


def _replace_fields(records: Iterable[object], names: Sequence[str], new: dict[str, str]) -> None:
    for record, name in product(records, names):
        if (text := getattr(record, name)) in new:
            setattr(record, name, new[text])


def _rewritten(
    value: Any, cue: str | None, changes: dict[str, str], cued: dict[tuple[str, str], str]
) -> Any:
    if isinstance(value, dict):
        copy: dict[Any, Any] = {}
        for key, item in value.items():
            name = changes.get(key, key)
            while name in copy:  # Two spellings of one value were both keys.
                name = f"{name} {len(copy)}"
            copy[name] = _rewritten(item, cue_in(value, str(key)), changes, cued)
        return copy
    if isinstance(value, _CONTAINERS):
        return [_rewritten(item, cue, changes, cued) for item in value]
    if (text := _as_text(value, cue)) is None:
        return value
    return (cue and cued.get((cue, text))) or changes.get(text, value)


def _as_text(value: Any, cue: str | None) -> str | None:
    """A string, or a whole number that could be personal."""
    if isinstance(value, str):
        return value
    if type(value) is float and value.is_integer():
        value = int(value)
    if type(value) is int and (0 if cue else _SMALLEST_CARD) <= value < 10**20:
        return str(value)
    return None


def replace_ids(piece: Episode, identifier: Callable[[str], str]) -> None:
    piece.episode_id = identifier(piece.episode_id)
    piece.parent_id = piece.parent_id and identifier(piece.parent_id)
    piece.task_id = piece.task_id and identifier(piece.task_id)
    if isinstance(piece, Span):
        piece.span_id = identifier(piece.span_id)
        piece.parent_span_id = identifier(piece.parent_span_id)
