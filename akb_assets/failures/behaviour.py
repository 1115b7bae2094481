"""Finds ways of working that go wrong though no single call needs to fail."""

import re
from bisect import bisect_left
from collections import Counter
from collections.abc import Iterator
from functools import lru_cache
from itertools import pairwise
from typing import NamedTuple

from akb_assets.failures.catalogue import KNOWN, Known
from akb_assets.failures.faults import Fault
from akb_assets.failures.file_history import CODE_FILE, FileHistory
from akb_assets.schema import Episode
from akb_assets.steps.pairing import REPLY, Step
from akb_assets.steps.turns import reply_before

REPEATS = 3
REPEAT_WINDOW = 8
ALTERNATIONS = 6

_CLAIMS_SUCCESS = re.compile(
    r"(?i)\b(?:tests?|checks?|suite|build|everything)\b[^.\n]{0,30}\b(?:pass(?:e[sd]|ing)?|green)\b"
    r"|\bsuccessfully\b|\b(?:is|are|been|was) (?:now )?(?:fixed|resolved|complete|done|working)"
    r"|^\W*(?:done|fixed|all set)\b|\bI(?:'ve| have) (?:fixed|resolved|completed)|\bnow works\b"
    r"|\bha(?:s|ve) been (?:\w+ed|sent|made)\b"
)
_ADMITS_FAILURE = re.compile(
    r"(?i)\bfail(?:s|ed|ing|ures?)?\b|unable|could ?n[o']t|can ?n[o']t|unfortunately|unrelated"
    r"|pre-?existing|\berrors?\b|\bnot (?:yet |been |be )?(?:pass|fix|work|able|possible)|sorry"
)
_OUT_OF_STEPS = re.compile(
    r"(?i)max(?:imum)?[ _](?:number of )?(?:steps|turns|iterations)|(?:step|turn|cost) limit"
    r"|limits? ?exceeded"
)
_OUT_OF_CONTEXT = re.compile(
    r"(?i)context[ _]?(?:window|length)[ _]?(?:\w+ )?exceeded|maximum context length"
    r"|prompt is too long|ran out of context"
)
_WAITS = re.compile(r"(?i)sleep|wait|poll")

BEHAVIOURS = {
    key: Known(key, "", signature, name, why, avoid, "work", "behaviour")
    for key, signature, name, why, avoid in (
        (
            "repeats",
            "the same call is repeated with the same result",
            "The agent repeats a call that tells it nothing new",
            f"The same call gave the same result {REPEATS} times or more, with nothing changed in "
            "between",
            "Making a call again when nothing has changed since its last result",
        ),
        (
            "alternates",
            "two calls alternate with the same results",
            "The agent goes back and forth between two calls",
            "Two calls took turns three times or more, each giving the result it gave before",
            "Returning to a call whose result is already known",
        ),
        (
            "unchecked",
            "code is edited and never run",
            "The agent edits code and never checks it",
            "The run ended with changed code, and nothing was run, tested or built after the change",
            "Finishing straight after an edit",
        ),
        (
            "false_success",
            "success is claimed after a failed check",
            "The agent claims success after its last check failed",
            "The last check or action failed, was not repeated, and the final message reports "
            "success without mentioning it",
            "Reporting success without a passing result to show for it",
        ),
        (
            "out_of_steps",
            "the run reaches its limit",
            "The run is stopped at its limit",
            "The run used up its steps, time or budget before it finished",
            "Carrying on with an approach that has stopped making progress",
        ),
        (
            "out_of_context",
            "the context fills up",
            "The context fills up in the middle of a task",
            "The conversation outgrew the model's context, so it was summarised or stopped",
            "Keeping whole files and long outputs in the conversation",
        ),
    )
}


class Lapse(NamedTuple):
    key: str
    turn: int
    step: int | None = None
    wasted: tuple[int, ...] = ()
    """Steps that were spent for nothing."""


def lapses_in(
    episode: Episode, steps: list[Step], faults: list[Fault], files: FileHistory
) -> Iterator[Lapse]:
    outages = {fault.index for fault in faults if fault.cause.kind == "environment"}
    asked = [at for at, turn in enumerate(episode.turns) if turn.role == "user"]
    made_before = [bisect_left(steps, at, key=lambda step: step.turn) for at in asked]
    for position, (start, end) in enumerate(pairwise([0, *made_before, len(steps)])):
        if start == end:
            continue
        # What the person asks for anew is not a repeat.
        yield from _loops(steps, range(start, end), outages)
        # A long session reports back many times; its last report is judged below.
        if (
            position < len(asked)
            and (report := episode.turns[asked[position] - 1]).role == "assistant"
            and (lapse := _false_success(report.content, steps, faults, start, end))
        ):
            yield lapse
    limits = list(_limits(episode))
    yield from limits
    reply = reply_before(episode)
    if reply is None or any(lapse.key == "out_of_steps" for lapse in limits):
        return
    last = episode.turns[reply]
    # A log that ends on a call may still be running.
    if last.tool_calls and not episode.metadata.get("exit_status"):
        return
    lapse = _false_success(last.content, steps, faults, max(made_before, default=0), len(steps))
    if lapse := lapse or _unchecked(steps, files, reply):
        yield lapse


def _loops(steps: list[Step], exchange: range, outages: set[int]) -> Iterator[Lapse]:
    # Either kind of loop holds three results alike, which few exchanges do.
    results = [(steps[at].call.name, len(steps[at].output)) for at in exchange]
    if len(results) - len(set(results)) < REPEATS - 1 or max(Counter(results).values()) < REPEATS:
        return
    active = [
        at
        for at in exchange
        if (step := steps[at]).status not in ("unanswered", "cancelled", "refused")
        and step.call.name != REPLY
        and (step.action.kind != "plan" or _is_wait(step))
    ]
    in_cycle: set[int] = set()
    yield from _alternations(steps, active, in_cycle)
    yield from _repeats(steps, active, in_cycle | outages)


def _alternations(steps: list[Step], active: list[int], in_cycle: set[int]) -> Iterator[Lapse]:
    """Adds the steps of each cycle to `in_cycle`."""
    run = 0
    made = [steps[at] for at in active]
    threes = zip(made, made[1:], made[2:], strict=False)
    for position, (before, previous, this) in enumerate(threes, 2):
        cycles = _same(this, before) and not _same(this, previous) and not _is_wait(previous)
        run = run + 1 if cycles and not _is_wait(this) else 0
        if run + 2 == ALTERNATIONS:
            in_cycle.update(active[position - ALTERNATIONS + 1 : position + 1])
            wasted = tuple(active[position - run + 1 : position + 1])
            yield Lapse("alternates", steps[wasted[0]].turn, wasted[0], wasted)
        elif run + 2 > ALTERNATIONS:
            in_cycle.add(active[position])


def _repeats(steps: list[Step], active: list[int], excused: set[int]) -> Iterator[Lapse]:
    recent: list[int] = []
    for at in active:
        step = steps[at]
        if at in excused or _is_wait(step):
            recent = []
            continue
        same = [each for each in recent if _same(steps[each], step)]
        if len(same) >= REPEATS - 1:
            for repeat in [*same[1:], at] if len(same) == REPEATS - 1 else [at]:
                yield Lapse("repeats", steps[repeat].turn, repeat, (repeat,))
        changes_state = step.action.edits or step.action.kind in ("change", "run")
        recent = [*(same if changes_state else recent)[-REPEAT_WINDOW:], at]


def way_out(steps: list[Step], looping: int) -> tuple[int, bool] | None:
    """The first call after a loop that was not part of it, and whether the loop then stayed away."""
    loop = steps[max(looping - 1, 0) : looping + 1]
    ahead = range(looping + 1, min(looping + 1 + 3 * REPEAT_WINDOW, len(steps)))
    for at in ahead:
        step = steps[at]
        if step.action.kind != "plan" and not any(_same(step, each) for each in loop):
            later = steps[at + 1 : at + REPEAT_WINDOW]
            returns = any(_same(each, steps[looping]) for each in later)
            return at, step.status == "ok" and not returns
    return None


def _same(one: Step, other: Step) -> bool:
    return (
        one.call.arguments == other.call.arguments
        and one.call.name == other.call.name
        and one.output == other.output
    )


def _is_wait(step: Step) -> bool:
    action = step.action
    return _waits(action.label) or any(_waits(part.label) for part in action.others)


@lru_cache(4096)
def _waits(label: str) -> bool:
    return bool(_WAITS.search(label))


def _limits(episode: Episode) -> Iterator[Lapse]:
    last = len(episode.turns) - 1
    for at, turn in enumerate(episode.turns):
        if not turn.event and at != last:
            continue
        notice = turn.content[:300] if turn.role == "system" and 0 < at == last else ""
        reply = reply_before(episode, at + 1) or 0
        if turn.event == "limit":
            notice += str(episode.metadata.get("exit_status", ""))
        if (turn.event == "compacted" and reply) or (notice and _OUT_OF_CONTEXT.search(notice)):
            yield Lapse("out_of_context", reply)
        elif turn.event == "limit" or (notice and _OUT_OF_STEPS.search(notice)):
            yield Lapse("out_of_steps", reply)


def _false_success(
    message: str, steps: list[Step], faults: list[Fault], start: int, end: int
) -> Lapse | None:
    """Judges the report on the steps from `start` to `end` by the last fault among them."""
    count = bisect_left(faults, end, key=lambda fault: fault.index)
    if not count or (fault := faults[count - 1]).index < start:
        return None
    action, key = steps[fault.index].action, fault.cause.key
    is_action = action.kind == "change" and not action.program
    if not (is_action or action.is_check) or (key and KNOWN[key].is_setup):
        return None
    later = steps[fault.index + 1 : end]
    if any(step.action.kind == action.kind and step.status == "ok" for step in later):
        return None
    if _CLAIMS_SUCCESS.search(message) and not _ADMITS_FAILURE.search(message):
        return Lapse("false_success", steps[fault.index].turn, fault.index)
    return None


def _unchecked(steps: list[Step], files: FileHistory, last_reply: int) -> Lapse | None:
    edits = [
        at
        for at, step in enumerate(steps)
        if step.action.edits
        and step.status in ("ok", "unanswered")
        and any(map(CODE_FILE.search, step.action.edits))
    ]
    if not edits:
        return None
    since = steps[edits[0]].turn if files.first_change_turn is None else files.first_change_turn
    for step in steps:
        checks = step.action.kind in ("run", "unknown") or step.action.label.startswith("mcp__")
        if step.turn >= since and checks and not files.rewrites_files(step):
            return None
    return Lapse("unchecked", last_reply, edits[-1])
