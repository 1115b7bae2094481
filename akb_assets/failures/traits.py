"""What a run did, as a set of traits that can be compared with other runs of its task."""

import re
from collections.abc import Iterator
from itertools import islice, pairwise
from typing import Any

import msgspec
import xxhash
from msgspec import Struct

from akb_assets.schema import Episode
from akb_assets.steps.action import base_name
from akb_assets.steps.pairing import REPLY, Step
from akb_assets.steps.turns import reply_before

MAX_VALUE_CHARS = 80
MAX_ACTS = 40
MAX_ANSWER_FACTS = 60
MIN_REQUEST_WORDS = 4
REQUEST_CHARS = 4000

_FACETS = {"read": "look", "run": "run"}
_WORD = re.compile(r"\w+")
_COURTESY = re.compile(
    r"\A(?:\W*(?:hi|hello|hey|please|(?:can|could|would|will) you|i(?: would|'d) like you to"
    r"|i (?:need|want) you to)\b)+"
)
_IDLE_WORDS = frozenset("an the please kindly thanks thank".split())
# A run's id, as harnesses put into every request.
_STAMP = re.compile(r"\b(?:run|session|trace|request)[ _]?id\W{1,3}[0-9a-f-]{8,36}\b")
_FACT = re.compile(r"<[A-Z_]+_[0-9a-f]+>|\d+(?:[.:]\d+)?|(?<=[a-z,:] )\W{0,3}([A-Z][a-z]{2,})")
_GIVES_UP = re.compile(
    r"\b(?:could ?n[o']t|can ?n[o']t|can't|unable to|not able to|was ?n[o']t able to"
    r"|do ?n[o']t have (?:enough|access|any|the))\b|\bno (?:information|record|results?)\b"
)


class Trait(Struct, gc=False):
    """`facet` says what kind of thing, `subject` names it for any task, `value` is one task's.

    look: a reading call. act: a call that changes state. run: a program. times: how often an act
    was done. argument: a value given to an act. file: one that was edited. answer: a fact in the
    final message. gave_up: the final message says so. order: two steps in a row.
    """

    episode_id: str
    facet: str
    subject: str
    value: str
    turn: int


def request_key(request: str) -> str | None:
    """Equal for requests that differ only in case, punctuation, courtesies, articles or run ids.

    Nothing looser is safe: two requests that differ in one name or number are two tasks.
    """
    text = request.lower()
    if "id" in text:
        text = _STAMP.sub(" ", text[:REQUEST_CHARS]) + text[REQUEST_CHARS:]
    opening = _WORD.findall(_COURTESY.sub("", text[:REQUEST_CHARS], 1))
    words = [word for word in opening if word not in _IDLE_WORDS]
    if len(opening) < MIN_REQUEST_WORDS:
        return None
    return xxhash.xxh3_64_hexdigest(" ".join([*words, text[REQUEST_CHARS:]]).encode())


def traits_of(episode: Episode, steps: list[Step], request: str) -> list[Trait]:
    first_turn: dict[tuple[str, str, str], int] = {}
    for facet, subject, value, turn in (*_of_steps(steps), *_of_answer(episode, request)):
        first_turn.setdefault((facet, subject, value), turn)
    return [Trait(episode.episode_id, *trait, turn) for trait, turn in first_turn.items()]


def _of_steps(steps: list[Step]) -> Iterator[tuple[str, str, str, int]]:
    done = [
        step
        for step in steps
        if step.status in ("ok", "expected", "empty", "unanswered") and step.action.kind != "plan"
        if step.call.name != REPLY
    ]
    acts: dict[str, list[int]] = {}
    act_count = 0
    for step in done:
        action = step.action
        for part in (action, *action.others):
            if part.kind != "plan" and not (part.program and part.kind in ("read", "edit")):
                yield _FACETS.get(part.kind, "act"), part.label, "", step.turn
        for path in action.edits:
            yield "file", "", base_name(path)[:MAX_VALUE_CHARS], step.turn
        if not action.program and action.kind in ("change", "unknown") and act_count < MAX_ACTS:
            act_count += 1
            acts.setdefault(action.label, []).append(step.turn)
            for key, given in islice(step.call.arguments.items(), 20):
                for value in _values(given):
                    yield "argument", f"{action.label}.{key[:40]}", value, step.turn
    for label, turns in acts.items():
        yield "times", label, str(len(turns)), turns[-1]
    for first, second in pairwise(done):
        if first.action.label != second.action.label and second.action.kind != "read":
            yield "order", f"{first.action.label}\n{second.action.label}", "", second.turn


def _values(given: Any) -> Iterator[str]:
    """Short values, spelled one way. Long text is never the same twice, and is left out."""
    for item in given[:20] if isinstance(given, list) else [given]:
        if isinstance(item, dict | list):
            yield xxhash.xxh3_64_hexdigest(msgspec.json.encode(item, order="sorted"))
        elif item is not None and 0 < len(text := str(item).strip(" .")) <= MAX_VALUE_CHARS:
            yield text.removesuffix(".0") if "<" in text else text.lower().removesuffix(".0")


def _of_answer(episode: Episode, request: str) -> Iterator[tuple[str, str, str, int]]:
    if (at := reply_before(episode)) is None:
        return
    answer = episode.turns[at].content[-3000:]
    if _GIVES_UP.search(answer.lower()):
        yield "gave_up", "", "", at
    facts = dict.fromkeys(_fact(match) for match in _FACT.finditer(answer))
    asked = {_fact(match) for match in _FACT.finditer(request[:3000])} if facts else set()
    for fact in islice((fact for fact in facts if fact not in asked), MAX_ANSWER_FACTS):
        yield "answer", "", fact, at


def _fact(match: re.Match[str]) -> str:
    text = match[1] or match[0]
    return (text.rstrip("0").rstrip(".") if "." in text else text).lstrip("0") or "0"
