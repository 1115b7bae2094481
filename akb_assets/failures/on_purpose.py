"""Tells a failure that the agent provoked, to see a bug, from one that befell it."""

import re

from akb_assets.failures.catalogue import KNOWN
from akb_assets.failures.causes import Cause, reports_failed_tests
from akb_assets.failures.file_history import CODE_FILE, FileHistory
from akb_assets.schema import Episode
from akb_assets.steps.pairing import Step

_MEANT_TO_FAIL = re.compile(
    r"(?i)\breproduc|\brepro\b|(?:should|will|to|must) (?:still )?fail|failing test"
    r"|(?:confirm|see|show|watch|verify)\w* (?:that )?(?:it|the \w+|this) fail|\bbaseline\b"
    r"|(?:confirm|see|show|demonstrate|trigger)\w* the (?:bug|issue|problem|failure|error|crash)"
)
_CONFIRMS = re.compile(
    r"(?i)(?<!not )(?<!n't )(?:\breproduced\b|\breproduces\b|fail\w* as expected|expected failure"
    r"|confirm(?:s|ed|ing) (?:the|that|my)\b|as expected\W+(?:\w+ ){1,4}fail|can reproduce"
    r"|(?:issue|bug) is confirmed)"
)
_BROKEN_SCRIPT = frozenset(
    {"indentation", "syntax", "inline_syntax", "invented_module", "uncreated_script"}
)


def shows_the_task(steps: list[Step], index: int, cause: Cause, files: FileHistory) -> bool:
    """Tests that fail on untouched code, which the agent then sets about changing."""
    if files.has_changed_code or cause.key or not reports_failed_tests(steps[index].output):
        return False
    later = (step.action for step in steps[index + 1 : index + 20])
    response = next((action for action in later if action.kind not in ("read", "plan")), None)
    return (
        response is not None and response.kind == "edit" and bool(CODE_FILE.search(response.target))
    )


def is_meant(
    episode: Episode, step: Step, cause: Cause, request: str, files: FileHistory, is_own: bool
) -> bool:
    """Whether the agent ran this in order to see it fail, and it failed for the reason it meant."""
    if cause.key in _BROKEN_SCRIPT or (cause.key and KNOWN[cause.key].is_setup):
        return False
    if cause.kind == "environment":
        return False
    # In a long session each new request starts afresh, but then the agent must say what it means.
    since_change = episode.turns[files.last_change_turn : step.turn]
    if files.has_changed_code and not any(turn.role == "user" for turn in since_change):
        return False
    after = episode.turns[step.result_turn + 1 : step.result_turn + 4]
    reaction = next((turn.content for turn in after if turn.role == "assistant"), "")
    if _CONFIRMS.search(reaction, 0, 400):
        return True
    before = episode.turns[max(step.turn - 2, 0) : step.turn + 1]
    intent = " ".join(turn.content[-600:] for turn in before if turn.role == "assistant")
    announced = bool(_MEANT_TO_FAIL.search(f"{intent} {step.action.target}"))
    if not announced and (files.has_changed_code or not (is_own or step.action.is_test)):
        return False
    detail = cause.message.partition(": ")[2][:40]
    is_reported = len(detail) > 12 and detail in request
    is_verdict = cause.key == "tests_fail" or cause.is_assertion or not cause.signature
    is_verdict |= announced and not cause.key and reports_failed_tests(step.output)
    return (
        is_reported or is_verdict or (is_own and "Traceback" not in step.output and not cause.key)
    )
