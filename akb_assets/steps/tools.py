"""Says what a call to a named tool does, from the verbs in its name."""

import re
from collections.abc import Sequence
from functools import lru_cache
from typing import Any

from akb_assets.schema import PLACEHOLDER, ToolCall
from akb_assets.steps.action import Action, Kind
from akb_assets.steps.programs import patched_files, shell_action

_VERBS: dict[Kind, str] = {
    "plan": "todo todos think thinking plan taskcreate taskupdate tasklist finish ask wait sleep",
    "read": "get list read search find view fetch query lookup look show describe grep glob ls cat "
    "browse inspect retrieve check calculate calculator count load open status output info stat "
    "recall explore preview download diff scroll screenshot snapshot poll",
    "edit": "edit write patch replace multiedit insert",
    "run": "run exec execute bash shell terminal python test build compile eval evaluate lint "
    "ipython task agent delegate benchmark train validate",
    "change": "create update delete remove add set send post put book cancel schedule reschedule "
    "transfer pay refund modify move rename share upload publish deploy append save commit push "
    "merge close assign invite reserve exchange return issue register start stop restart kill "
    "install enable disable approve reject apply reset refresh click type navigate reply mark "
    "rollback promote login authenticate grant revoke toggle submit flush rebuild sign bump",
}
_KINDS = {verb: kind for kind, verbs in _VERBS.items() for verb in verbs.split()}
_BOOKKEEPING = frozenset(
    "skill activateskill updateplan exitplanmode enterplanmode submit toolsearch".split()
)
_WORD = re.compile(r"[A-Z]?[a-z]+|[A-Z]+(?![a-z])")
_SHELL_WORDS = frozenset("bash shell terminal command cmd exec sh zsh powershell run".split())
_PATH_KEYS = (
    "file_path path filePath absolute_path target_file notebook_path filename file file_name"
).split()
_TEXT_KEYS = ("content", "contents", "new_string", "new_str", "file_text", "text", "code", "patch")


def action_of(call: ToolCall) -> Action:
    arguments = call.arguments
    label, kind, is_shell = _named(call.name)
    if is_shell and (line := command_of(arguments)):
        return shell_action(line)
    path = _first_text(arguments, _PATH_KEYS) or ""
    if "editor" in label.lower() and isinstance(verb := arguments.get("command"), str):
        label, kind = f"{label} {verb[:20]}", "read" if verb == "view" else "edit"
    if kind == "change" and path and written_text(arguments):
        kind = "edit"
    if kind == "edit":
        edits = (path,) if path else patched_files(written_text(arguments))
        if not edits and "patch" not in label.lower() and "edit" not in label.lower():
            return Action(label, "change")
        return Action(label, "edit", "".join(edits[:1]), edits or ("",))
    is_test = kind == "run" and "test" in label.lower()
    return Action(label, kind, path, is_check=is_test, is_test=is_test)


def command_of(arguments: dict[str, Any]) -> str:
    command = arguments.get("command") or arguments.get("cmd") or arguments.get("keystrokes")
    if isinstance(command, list):
        is_wrapped = len(command) == 3 and command[1] in ("-c", "-lc")
        return str(command[2]) if is_wrapped else " ".join(map(str, command))
    command = command or arguments.get("input")
    return command if isinstance(command, str) else ""


def written_text(arguments: dict[str, Any]) -> str:
    """What a call writes or runs."""
    text = _first_text(arguments, _TEXT_KEYS)
    return command_of(arguments) if text is None else text


def _first_text(arguments: dict[str, Any], keys: Sequence[str]) -> str | None:
    for key in keys:
        if key in arguments:
            return value if isinstance(value := arguments[key], str) else None
    return None


@lru_cache(4096)
def _named(name: str) -> tuple[str, Kind, bool]:
    label = PLACEHOLDER.sub("<name>", name)[:80]
    own_name = re.split(r"__|[./:]", label)[-1] or label
    words = [word.lower() for word in _WORD.findall(own_name)]
    kinds = [_KINDS[word] for word in ("".join(words), *words) if word in _KINDS]
    # `TaskOutput` reads and `TodoWrite` plans: a noun that doubles as a verb does not decide.
    if len(kinds) > 1 and words[0] in ("task", "agent", "bash", "shell", "eval", "benchmark"):
        kinds = kinds if "".join(words) in _KINDS else kinds[1:]
    if {"todo", "todos"} & set(words) or "".join(words) in _BOOKKEEPING:
        kinds = ["plan"]
    return label, kinds[0] if kinds else "unknown", not _SHELL_WORDS.isdisjoint(words)
