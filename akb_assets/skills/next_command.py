"""Applies a rule's advice to the shell command that failed. Nothing here runs anything.

It gives a command only where the advice leaves nothing to guess.
"""

import re
from collections.abc import Collection
from typing import NamedTuple

from akb_assets.steps.action import Action, base_name
from akb_assets.steps.programs import INSTALLS, shell_action
from akb_assets.steps.shell import Command, commands_in

MAX_CHARS = 1000

_INSTEAD = re.compile(r"run `([^`<]+)` instead")
_FIRST = re.compile(r"run `([^`<]+)`(?: first|, then try again)")
# A long option on its own may need a value that the rule does not hold.
_WITH = re.compile(r"run `([^`]+)` with `(-[a-zA-Z]+|(?:--)?[\w-]+=[^`\s]+)`(?! and)")
# Subshells, expansions, here-documents and branches: what ran, and where, is not plain to see.
_HARD_TO_FOLLOW = re.compile(r"[()`$]|<<|\|\||\b(?:for|while|until|if|case)\b")
_SETS_UP_SHELL = re.compile(r"source|\.|export|unset|pushd|popd|\w+ (?:activate|use)")
_PATH = re.compile(r"[\w./*-]*(?:/|\.[a-z]{1,4}$)[\w./*-]*")


class _Typed(NamedTuple):
    """One simple command of the line, just as it was typed."""

    variables: list[str]
    words: list[str]
    action: Action
    lead: str
    """The changes of folder before it, without which its paths would mean other files."""


def next_command(advice: str, line: str, error: str, calls: Collection[str]) -> str | None:
    """`calls` are the labels of the calls that the rule is about."""
    if len(line) > MAX_CHARS or _HARD_TO_FOLLOW.search(line):
        return None
    varied = _WITH.match(advice)
    if not (failed := _failed_command(line, error, [varied[1]] if varied else calls)):
        return None
    first, words = "", None
    if varied:
        words = _with(failed, varied[2])
    elif other := _INSTEAD.match(advice):
        words = _instead(failed, other[1])
    elif (step := _FIRST.match(advice)) and INSTALLS.search(shell_action(step[1]).label):
        first, words = f"{step[1]} && ", failed.words
    return failed.lead + first + " ".join([*failed.variables, *words]) if words else None


def _failed_command(line: str, error: str, labels: Collection[str]) -> _Typed | None:
    commands = commands_in(line)
    actions = [shell_action(" ".join(each.words)) for each in commands]
    matching = [at for at, action in enumerate(actions) if action.label in labels]
    if not matching or any(_SETS_UP_SHELL.fullmatch(each.label) for each in actions):
        return None
    at = max(matching, key=lambda each: any(name in error for name in actions[each].operands))
    # After `rm a b; mv new a`, to run the `rm` again would delete the new file.
    if commands[at].is_piped_into or not all(map(_leaves_nothing_new, actions[at + 1 :])):
        return None
    moves = [each for each in commands[:at] if each.words[0] == "cd"]
    # Some harnesses keep the folder from call to call, so only an absolute path is sure.
    if moves and not "".join(moves[0].words[1:]).startswith("/"):
        return None
    variables = _as_typed(commands[at], line)
    if variables is None or any(_as_typed(each, line) is None for each in moves):
        return None
    lead = "".join(f"{' '.join(each.words)} && " for each in moves)
    return _Typed(variables, commands[at].words, actions[at], lead)


def _leaves_nothing_new(action: Action) -> bool:
    return action.kind == "read" or action.label in ("rm", "rmdir", "echo")


def _as_typed(command: Command, line: str) -> list[str] | None:
    """Its variables with their values; None if splitting took away quotes, or a word like `sudo`."""
    variables = "".join(rf"({name}=[^\s'\"\\]*) +" for name in command.variables)
    words = " +".join(map(re.escape, command.words))
    typed = re.search(rf"(?:^|[\n;&|])\s*{variables}{words}(?=$|[\s;&|>])", line)
    return list(typed.groups()) if typed else None


def _with(failed: _Typed, addition: str) -> list[str] | None:
    if not addition.startswith("-"):
        return [addition, *failed.words]
    if (end := _name_length(failed)) is None or addition in failed.words:
        return None
    return [*failed.words[:end], addition, *failed.words[end:]]


def _instead(failed: _Typed, other: str) -> list[str] | None:
    if (end := _name_length(failed)) is None:
        return None
    arguments, new = failed.words[end:], shell_action(other)
    program = failed.action.label.rpartition(" -m ")[2]
    if other == program or other.endswith(f" {program}"):
        return [other, *arguments]
    # Another test runner takes the same files, but not the same options. `make test` takes neither.
    files = [each.partition("::")[0] for each in failed.action.operands]
    takes_files = new.is_test and not other.endswith(" test")
    if failed.action.is_test and takes_files and files and all(map(_PATH.fullmatch, files)):
        return [other, *dict.fromkeys(files)]
    return None


def _name_length(failed: _Typed) -> int | None:
    """How many words name the call: 3 of `python3 -m pytest -x`."""
    last = base_name(failed.action.label.rpartition(" ")[2])
    return next((n for n, word in enumerate(failed.words, 1) if base_name(word) == last), None)
