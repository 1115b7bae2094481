"""Decides which steps are real faults: not an empty search, a knock-on or a failure on purpose."""

import re
from dataclasses import dataclass

from msgspec import structs

from akb_assets.failures.causes import (
    HOOK_BLOCKS,
    Cause,
    cause_of,
    ends_in_traceback,
    known_cause,
    reports_failed_tests,
    tests_summary,
)
from akb_assets.failures.file_history import FileHistory
from akb_assets.failures.on_purpose import is_meant, shows_the_task
from akb_assets.schema import Episode
from akb_assets.steps.action import Action, base_name
from akb_assets.steps.pairing import Status, Step
from akb_assets.steps.programs import INSTALLS

_REFUSED = re.compile(
    r"the user (?:doesn't|does not) want to|user (?:rejected|denied|declined|refused|cancell?ed)"
    r"|(?:rejected|denied|declined|cancell?ed|aborted|interrupted) by (?:the )?user"
)
_KNOCK_ON = re.compile(r"sibling tool call errored|cancell?ed: parallel tool call")
_READS_AS_ERROR = re.compile(
    r"""\s*(?:(?:Error|ERROR|error|Exception|\w+Error|\w+Exception)(?::| executing| calling)"""
    r"""|<tool_use_error>|Traceback \(most|\{\s*"error":\s*(?:"[^"]|\{\s*"|true)"""
    r"""|\{\s*"(?:ok|success)":\s*false|\{\s*"errors":\s*\[\s*[{"])"""
)
_NEVER_STARTED = re.compile(r"command not found|: No module named \S+$")
_NEVER_RAN = re.compile(r"\[(?:build|setup) failed\]")
_SAYS_NO = frozenset(
    {"grep", "egrep", "fgrep", "rg", "ag", "git grep", "diff", "cmp", "git diff", "test", "["}
    | {"which", "pgrep", "pkill", "lsof", "xargs", "find", "type", "git check-ignore"}
)
_NO_MATCHES = re.compile(r"(?i)\s*(?:\w+: )?no (?:matching )?\w+ (?:were )?found\b.{0,120}$")
_SEARCHES = re.compile(r"(?i)search|find|grep|glob|query")
_NO_SUCH_TEST = re.compile(r"ERROR: (?:file or directory )?not found: ")
_RAISED_FOR_A_PATH = ("FileNotFoundError", "Error: ENOENT")
_KILLED_BY_TIMEOUT = 124
_ONLY_IMPORTS = re.compile(r""" -c +(['"])import [\w., ]+(?:; *print\([^;\n]*\))?\1""")
_LINTERS = re.compile(r"lint|credo|ruff|flake8|clippy|rubocop|\bvet\b|format|prettier|black")


@dataclass(frozen=True)
class Fault:
    index: int
    """Its place among the episode's steps."""
    cause: Cause
    source: str
    """The agent's own code that failed, if any."""


def judge_steps(
    episode: Episode, steps: list[Step], request: str
) -> tuple[list[Fault], FileHistory]:
    """Set each step's status, and return the faults."""
    faults: list[Fault] = []
    files = FileHistory()
    for index, step in enumerate(steps):
        step.status = _status(step)
        if step.status in ("ok", "unanswered") or step.action.kind != "edit":
            files.follow(step)
        if step.action.label.endswith("<script>"):
            step.action = files.with_script_named(step)
        if step.status != "fault":
            continue
        source = files.source_of(step)
        cause = _in_context(episode, step, source, files)
        step.action = _blamed(step.action, cause, step.output)
        if faults and _is_next_missing(cause, faults[-1], steps[faults[-1].index : index + 1]):
            cause = known_cause("one_by_one", cause.message, cause.value)
        if step.action.kind == "run" and not files.rewrites_files(step):
            attempt = f"{base_name(step.action.target)} {cause.signature}"
            announced = is_meant(episode, step, cause, request, files, bool(source))
            if announced or shows_the_task(steps, index, cause, files):
                step.status = "expected"
                files.reproductions.add(attempt)
                continue
            if attempt in files.reproductions and not step.action.is_test:
                cause = known_cause("still_reproduces", cause.message)
        faults.append(Fault(index, cause, source))
    return faults, files


def _status(step: Step) -> Status:
    if (result := step.result) is None:
        return "unanswered"
    if result.event in ("refused", "interrupted"):
        return "refused"
    if result.event == "cancelled":
        return "cancelled"
    output, action = result.content, step.action
    if not (result.is_error or result.exit_code):
        if not _fails_unflagged(action, output):
            return "ok"
        return "empty" if _only_says_no(action, 0, output) or _is_probe(step) else "fault"
    opening = output[:200].lower()
    if "user" in opening and _REFUSED.search(opening):
        return "refused"
    if _KNOCK_ON.search(opening):
        return "cancelled"
    says_no = _only_says_no(action, result.exit_code, output) or _is_probe(step)
    return "empty" if says_no else "fault"


def _is_probe(step: Step) -> bool:
    """The agent asked whether something is installed, and it is not."""
    action = step.action
    asks = action.options == ("--version",) and not action.operands
    asks |= action.label == "python -c" and bool(_ONLY_IMPORTS.search(step.command[:500]))
    is_alone = all(part.kind in ("read", "plan") for part in action.others)
    return asks and is_alone and bool(_NEVER_STARTED.search(step.output[-300:].rstrip()))


def _fails_unflagged(action: Action, output: str) -> bool:
    """A pipe hides a command's exit code, and some formats have no flag for errors at all."""
    if not action.program:
        shows_a_file = action.kind == "read" and action.target and output.count("\n") > 1
        return len(output) < 2000 and not shows_a_file and bool(_READS_AS_ERROR.match(output))
    if action.kind != "run":
        return False
    if ends_in_traceback(output) or (action.is_test and reports_failed_tests(output)):
        return True
    return len(output) < 300 and bool(_NEVER_STARTED.search(output))


def _only_says_no(action: Action, exit_code: int | None, output: str) -> bool:
    if action.kind == "read" and _NO_MATCHES.match(output):
        return True
    if not action.program:
        found_nothing = output.rstrip(". \n").endswith("not found")
        return found_nothing and bool(_SEARCHES.search(action.label))
    parts = [part for part in (action, *action.others) if part.kind != "plan"]
    if exit_code not in (None, 1, 123) or not any(part.label in _SAYS_NO for part in parts):
        return False
    text = re.sub(r"\AExit code \d+", "", output).strip()
    if not text or any(part.kind == "run" for part in parts):
        return not text
    programs = {"bash", "sh", "fatal", "error", "usage", *(part.program for part in parts)}
    lines = (line for line in text.split("\n")[-20:] if not line.endswith("binary file matches"))
    return not any(line.partition(":")[0].lower() in programs for line in lines)


def _in_context(episode: Episode, step: Step, source: str, files: FileHistory) -> Cause:
    action, output = step.action, step.output
    has_exit_code = step.result is not None and step.result.exit_code is not None
    is_program = bool(action.program) and (
        has_exit_code or action.is_check or output.startswith("Exit code")
    )
    values = () if action.program else step.call.arguments.values()
    given = [each for each in values if isinstance(each, str) and 2 < len(each) < 60]
    cause = cause_of(output, action.label, is_program, given)
    if cause.wording.startswith(HOOK_BLOCKS):
        return cause
    if cause.package:
        return _failed_import(cause, episode, step, source, files)
    if action.is_test and _NO_SUCH_TEST.search(cause.message):
        return known_cause("wrong_test_name", cause.message)
    if cause.key == "no_such_path":
        return _missing_path(cause, action)
    if cause.key:
        return cause
    if step.result and step.result.exit_code == _KILLED_BY_TIMEOUT:
        return known_cause("timeout", cause.message)
    if action.is_check and _LINTERS.search(action.label):
        return known_cause("lint_fails", cause.message, action.label)
    if action.kind != "run":
        return cause
    if cause.is_assertion:
        return known_cause("tests_fail", cause.message)
    crashed = "Error" in cause.message or _NEVER_RAN.search(output[-1500:])
    if not crashed and reports_failed_tests(output):
        return known_cause("tests_fail", tests_summary(output))
    return cause


def _failed_import(
    cause: Cause, episode: Episode, step: Step, source: str, files: FileHistory
) -> Cause:
    package = cause.package
    if _only_named_in(source, package):
        return known_cause("invented_module", cause.message)
    if step.action.is_test and _is_operand(package, step.action):
        return known_cause("wrong_test_name", cause.message)
    if package in files.made_folders:
        return known_cause("invented_module", cause.message)
    if cause.is_missing_module and _is_in_project(package, episode, step, files):
        return known_cause("own_package", cause.message)
    return cause


def _missing_path(cause: Cause, action: Action) -> Cause:
    if action.program and action.kind == "run" and cause.message.startswith(_RAISED_FOR_A_PATH):
        return known_cause("code_lacks_file", cause.message)
    is_written = any(f": {path}: " in cause.message for path in action.edits if "/" in path)
    if is_written and action.label.endswith("> <file>"):
        return known_cause("no_parent_folder", cause.message)
    return cause


def _is_next_missing(cause: Cause, last: Fault, since: list[Step]) -> bool:
    if cause.key != "missing" or last.cause.key not in ("missing", "one_by_one"):
        return False
    parts = (part for step in since[1:] for part in (step.action, *step.action.others))
    is_another = cause.value != last.cause.value and since[0].action.label == since[-1].action.label
    return is_another and len(since) <= 4 and any(INSTALLS.search(part.label) for part in parts)


def _is_in_project(module: str, episode: Episode, step: Step, files: FileHistory) -> bool:
    if module == episode.project or module in files.folders:
        return True
    return any(f"src/{module}/" in turn.content for turn in episode.turns[: step.turn])


def _blamed(action: Action, cause: Cause, output: str) -> Action:
    """The command of a compound line that the error is about."""
    parts = (*action.others, action)
    if len(parts) == 1 or (action.kind == "run" and cause.key != "missing"):
        return action
    for part in parts:
        is_named = part.program == cause.value or cause.message.startswith(f"{part.program}: ")
        if part.kind == action.kind == "change":
            paths = tuple(word for word in output[:300].split() if "/" in word or "." in word[:-1])
            is_named |= any(operand.startswith(paths) for operand in part.operands)
        if is_named:
            return structs.replace(part, others=tuple(each for each in parts if each is not part))
    return action


def _is_operand(module: str, action: Action) -> bool:
    named = (operand.partition(".")[0] for operand in action.operands if "/" not in operand)
    return module in named and module not in action.label.split()


def _only_named_in(source: str, module: str) -> bool:
    quoted = f"'{module}" in source or f'"{module}' in source
    return quoted and not re.search(
        rf"(?:import|from|require\() ?['\"]?{re.escape(module)}", source
    )
