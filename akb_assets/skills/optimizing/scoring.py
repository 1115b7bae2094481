"""Judges a student's next action. It is described by the code that describes recorded ones."""

import posixpath
import re
from typing import Literal, NamedTuple

from msgspec import structs

from akb_assets.failures.attempt_wording import UNCHANGED
from akb_assets.failures.recovery import attempts_after
from akb_assets.knowledge import FailureMode
from akb_assets.schema import ToolCall, Turn
from akb_assets.skills.optimizing.points import Point
from akb_assets.steps.action import Action, base_name
from akb_assets.steps.pairing import REPLY, Step
from akb_assets.steps.tools import action_of, written_text

Verdict = Literal["win", "no action", "repeats", "not a recovery", "wrong arguments", "undecided"]
"""undecided: a proven recovery, whose arguments only a judge can weigh."""

MIN_WORKED = 2
MIN_SUCCESS_RATE = 0.5

_TEMPLATE_SLOT = re.compile(r"<[a-z][a-z _-]{1,40}>|\bpath/to/|\byour_\w+")
_PATH = re.compile(r"[\w.-]*(?:/[\w.-]+)+/?|[\w-]+\.[a-z]{1,4}")


class Judged(NamedTuple):
    verdict: Verdict
    action: str = ""
    """In the words that recoveries are counted in."""


def proven_recoveries(mode: FailureMode) -> list[str]:
    return [
        each.action
        for each in mode.recoveries
        if each.worked >= max(MIN_WORKED, MIN_SUCCESS_RATE * each.tried)
        and each.action != UNCHANGED
    ]


def judge(point: Point, mode: FailureMode, calls: list[ToolCall]) -> Judged:
    """A win is a recovery that the traces show to work, with arguments that fit this episode."""
    assert point.fault
    failed = point.step
    if not calls:
        return Judged("no action")
    # The student's steps are taken to succeed, and the failed call to be tried again after them.
    tried = [_step(call, failed.turn + 1) for call in calls]
    again = structs.replace(failed, turn=failed.turn + 2, status="ok")
    steps = [*point.steps[: point.index + 1], *tried, again]
    attempt = attempts_after(steps, [point.fault]).get(point.index)
    if attempt is None or steps[attempt.remedy] is again:
        return Judged("not a recovery")
    if attempt.action == UNCHANGED:
        return Judged("repeats", attempt.action)
    proven = proven_recoveries(mode)
    proven += [point.attempt.action] if point.attempt and point.cure else []
    # A recovery holds a value, such as a variable's, once several episodes share it.
    slot, filler = attempt.wording.slot, attempt.wording.filler
    spellings = {attempt.action, attempt.action.replace(slot, filler) if slot else attempt.action}
    if set(map(_first_move, spellings)).isdisjoint(map(_first_move, proven)):
        return Judged("not a recovery", attempt.action)
    step, is_retry = steps[attempt.remedy], attempt.remedy == attempt.retry
    return Judged(_fit(point, mode, step, is_retry, attempt.action), attempt.action)


def keeps_course(point: Point, calls: list[ToolCall]) -> bool:
    """Whether the student does the kind of thing that went well at this point."""
    return any(action_of(call).label == point.step.action.label for call in calls)


def _step(call: ToolCall, turn: int) -> Step:
    return Step(turn, call, action_of(call), Turn("tool", "ok"), turn, "ok")


def _first_move(recovery: str) -> str:
    """One action can only begin a recovery of two."""
    return recovery.partition(", then ")[0]


def _fit(point: Point, mode: FailureMode, step: Step, is_retry: bool, words: str) -> Verdict:
    assert point.fault
    failed, action = point.step, step.action
    cure = point.cure[1:] if is_retry else point.cure[:1]
    if any(map(_TEMPLATE_SLOT.search, action.edits or (action.target, *action.operands))):
        return "wrong arguments"
    if failed.call.name == REPLY:
        return "win" if _names_known_paths(point, action) else "wrong arguments"
    if any(_same_call(step, each) for each in cure):
        return "win"
    if action.edits:
        return _edit_fit(point, mode, step, cure)
    # Where the fault lay in an argument, having that argument again proves nothing.
    is_guess = point.fault.cause.key == "no_such_path" or re.search("other arg|a different", words)
    known = cure if is_guess else [*cure, failed]
    wanted = set().union(*(_objects(each.action) for each in known))
    if not (action.program or action.target) or action.label.endswith(" -c") or not known:
        return "undecided"
    if not is_retry and not action.is_test and action.program:
        # A command that prepares the retry, such as an install.
        named = _objects(action)
        if not named or named & (wanted | {point.fault.cause.value}):
            return "win"
        return "wrong arguments" if cure else "undecided"
    if is_guess and not _objects(action) - _objects(failed.action):
        return "undecided"
    is_aimed = _objects(action) & wanted or not _objects(failed.action)
    return "win" if is_aimed and _names_known_paths(point, action, wanted) else "wrong arguments"


def _edit_fit(point: Point, mode: FailureMode, step: Step, cure: list[Step]) -> Verdict:
    files = {path for each in cure for path in each.action.edits} | {point.step.action.target}
    if cure and set(map(base_name, files)).isdisjoint(map(base_name, step.action.edits)):
        return "wrong arguments"
    text = written_text(step.call.arguments)
    if mode.fix_terms and not any(term in text for term in mode.fix_terms):
        return "wrong arguments"
    return "undecided"


def _same_call(one: Step, other: Step) -> bool:
    if one.action.program:
        return one.command.split() == other.command.split()
    return one.call.name == other.call.name and one.parameters == other.parameters


def _objects(action: Action) -> set[str]:
    """What a call acts on. `./a.py::test_b` and `a.py` are one file."""
    words = filter(None, (action.target, *action.operands))
    return {posixpath.normpath(word.partition("::")[0]) for word in words}


def _names_known_paths(point: Point, action: Action, wanted: set[str] | None = None) -> bool:
    """A path that the episode has never mentioned was made up, or copied from the skill."""
    paths = set(filter(_PATH.fullmatch, _objects(action))) - (wanted or set())
    paths -= {posixpath.normpath(path) for path in action.edits}
    seen = "\n".join(
        f"{turn.content} {[call.arguments for call in turn.tool_calls]}"
        for turn in point.episode.turns[: point.step.result_turn + 1]
    )
    return all(base_name(path) in seen for path in paths)
