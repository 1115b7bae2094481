"""Follows a fault to the agent's next try at the same thing, and says what it changed."""

import re
from difflib import SequenceMatcher
from typing import NamedTuple

from akb_assets.failures.attempt_wording import UNDO, Wording, describe_attempt
from akb_assets.failures.catalogue import KNOWN
from akb_assets.failures.causes import HOOK_BLOCKS, reports_failed_tests
from akb_assets.failures.faults import Fault
from akb_assets.steps.action import Action, base_name
from akb_assets.steps.pairing import REPLY, Step
from akb_assets.steps.tools import written_text

WINDOW = 12
"""How many steps later a try still counts as a response to the fault."""
MAX_TERMS = 30

# A method that is called, or a name of several words: plain words say little.
_TERM = re.compile(
    r"(?<![\w<.])(?:[a-z_]{3,20}\.[a-z_]{3,30}(?=\()|[A-Za-z]{2,20}_[A-Za-z_]{2,30}\b(?![.>]))"
)
_TESTS_RAN = re.compile(r"(?i)\bpass(?:ed|ing)?\b|\bok\b|\bran \d|\bfail")
_COMMENT = re.compile(r"#.*")


class Attempt(NamedTuple):
    wording: Wording
    worked: bool
    recurred: bool
    """The same error came back. An attempt that met another error neither worked nor recurred."""
    retry: int
    """The step that tried again."""
    remedy: int
    """The step that did something about it; the retry itself if that is what changed."""
    terms: list[str]
    """Words that the fix brought in."""

    @property
    def action(self) -> str:
        return self.wording.told


def attempts_after(steps: list[Step], faults: list[Fault]) -> dict[int, Attempt]:
    """For each fault that was tried again, by its step."""
    causes = {fault.index: fault.cause.signature for fault in faults}
    attempts: dict[int, Attempt] = {}
    for fault in reversed(faults):
        if (retry := _next_try(steps, fault)) is None:
            continue
        worked = _succeeded(steps[fault.index], steps[retry])
        # An error that gave way to another is cured if the very same command then got through.
        recurred = causes.get(retry) == fault.cause.signature
        if not (worked or recurred) and retry in attempts:
            later = attempts[retry]
            worked = later.worked and steps[later.retry].action.label == steps[retry].action.label
        wording, remedy = describe_attempt(steps, fault, retry)
        # Tests that pass once the change is taken back show only that the change broke them.
        worked = worked and not wording.told.startswith(UNDO)
        terms = _new_terms(steps, fault, retry) if worked else []
        attempts[fault.index] = Attempt(wording, worked, recurred, retry, remedy, terms)
    return attempts


def _succeeded(failed: Step, retry: Step) -> bool:
    if failed.call.name == REPLY:
        return retry.call.name != REPLY
    if retry.action.is_test and not retry.output.strip():
        return False
    # A test file that is run as a plain script may exit cleanly without running a test.
    stands_in = failed.action.is_test and not retry.action.is_test
    if stands_in and not _TESTS_RAN.search(retry.output[-1500:]):
        return False
    if retry.status == "empty":
        return failed.action.kind != "run"
    return retry.status in ("ok", "expected")


def _next_try(steps: list[Step], fault: Fault) -> int | None:
    failed = steps[fault.index]
    for index in range(fault.index + 1, min(fault.index + 1 + WINDOW, len(steps))):
        step = steps[index]
        # A call made in the same reply cannot be a response.
        if step.turn <= failed.turn or step.status in ("cancelled", "refused", "unanswered"):
            continue
        if failed.call.name == REPLY or _same_aim(failed, step, fault):
            return index
    return None


def _same_aim(failed: Step, step: Step, fault: Fault) -> bool:
    old, new = failed.action, step.action
    if old.kind == new.kind == "edit" and fault.cause.key != "no_such_path":
        return base_name(old.target) == base_name(new.target) or "" in (old.target, new.target)
    if fault.cause.key == "no_such_path" and old.kind == new.kind:
        return _names_alike(old, new, fault.cause.message)
    if not old.program:
        return old.label == new.label and _same_object(failed, step, fault)
    is_setup = bool(fault.cause.key) and KNOWN[fault.cause.key].is_setup
    # To ask a program for its version is not to run it again.
    parts = (part for part in (new, *new.others) if part.options != ("--version",))
    if any(old.label == part.label and _same_target(old, part) for part in parts):
        return True
    if fault.cause.key in ("not_allowed", "no_such_script") or fault.cause.wording.startswith(
        HOOK_BLOCKS
    ):
        # The call never ran, so another program on the same operands, or of like name, stands in.
        job = {*old.operands, *re.findall(r"[a-z]{3,}", old.label)[1:]} - {"run"}
        stands_in = not job.isdisjoint((*new.operands, *re.findall(r"[a-z]{3,}", new.label)[1:]))
        if stands_in and new.kind == old.kind:
            return True
    if old.is_test and new.is_test:
        # Tests that ran and failed are not made good by other tests that pass.
        return is_setup or not reports_failed_tests(failed.output)
    if old.label.endswith(" -c") and new.label.endswith("<script>"):
        return fault.cause.key == "inline_syntax"
    core = old.label.rpartition(" -m ")[2]
    if new.label.endswith(f" {core}") or fault.cause.key in ("missing", "not_permitted"):
        shares_operand = bool(old.target) and old.target in new.operands
        relaunched = new.label.endswith(f" {core}") or old.program in new.operands
        return (relaunched or shares_operand) and new.kind == old.kind
    return False


def _same_target(old: Action, new: Action) -> bool:
    if old.kind == "change" or not old.target:
        return True
    if old.is_check and not new.target:
        return True
    old_name, new_name = base_name(old.target), base_name(new.target)
    return old_name == new_name or (not old.is_test and _alike(old_name, new_name, 0.85))


def _names_alike(old: Action, new: Action, message: str) -> bool:
    """Whether `new` reaches for the file that `old` missed, perhaps elsewhere or respelled."""
    named = [path for path in old.operands if path and path in message] or [old.target]
    tried = [base_name(path) for path in (new.target, *new.operands[:8]) if path]
    if new.label in ("find", "Glob", "ls") and new.label != old.label:
        return False
    return any(_alike(base_name(named[-1]), name, 0.75) for name in tried)


def _alike(one: str, other: str, threshold: float) -> bool:
    return one == other or SequenceMatcher(None, one[:60], other[:60]).ratio() >= threshold


def _same_object(failed: Step, step: Step, fault: Fault) -> bool:
    """The same tool on another record is another job, unless the id was what was wrong."""
    old, new = failed.call.arguments, step.call.arguments
    if failed.action.target and fault.cause.key != "directory":
        return failed.action.target == step.action.target
    ids = [key for key in old if key in new and re.search(r"(?:^|_)id$|Id$", key)]
    if not ids or any(old[key] == new[key] for key in ids):
        return True
    message = fault.cause.message
    blames_id = re.search(r"(?i)not found|invalid|unknown|no such|not exist|no \w+ with", message)
    return bool(blames_id)


def _new_terms(steps: list[Step], fault: Fault, retry: int) -> list[str]:
    """What a corrected script holds that the failing one did not."""
    script = base_name(steps[fault.index].action.target)
    rewrites = [
        written_text(step.call.arguments)
        for step in steps[fault.index + 1 : retry + 1]
        if script in map(base_name, step.action.edits)
    ]
    if not (fault.source and rewrites):
        return []
    old = set(_TERM.findall(_COMMENT.sub("", fault.source[:20000])))
    new = dict.fromkeys(_TERM.findall(_COMMENT.sub("", rewrites[-1][:20000])))
    return [term for term in new if term not in old][:MAX_TERMS]
