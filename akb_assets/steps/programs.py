"""Says what a shell command does, from common knowledge of programs."""

import re
from functools import lru_cache

from msgspec import structs

from akb_assets.schema import PLACEHOLDER
from akb_assets.steps.action import Action, Kind, base_name
from akb_assets.steps.shell import Command, commands_in


def _words(text: str) -> frozenset[str]:
    return frozenset(text.split())


_READS = _words(
    "ls cat head tail less more grep egrep fgrep rg ag ack find fd tree wc nl tee sed awk cut sort "
    "uniq tr diff cmp stat file du df pwd which whereis type whoami uname date printenv ps lsof jq "
    "yq xxd od strings basename dirname realpath readlink xargs test [ [[ bat dir column curl "
    "nvidia-smi free top ss netstat id hostname man"
)
_CHANGES = _words("rm rmdir mv cp mkdir touch chmod chown ln kill pkill killall scp rsync wget")
_ASIDES = _words("cd pushd popd echo printf true false set export unset source . sleep for done fi")
_PATCHERS = _words("patch apply_patch applypatch edit create insert")
_FAMILIAR = _READS | _CHANGES | _ASIDES | _PATCHERS
_INTERPRETERS = _words("python node ruby perl php bash sh zsh deno tsx ts-node elixir Rscript java")
_WITH_SUBCOMMANDS = _words(
    "git npm pnpm yarn bun pip uv poetry conda cargo go mix docker kubectl helm make gh apt "
    "apt-get brew gradle gradlew mvn dotnet terraform aws gcloud az systemctl bundle rails rake "
    "composer django-admin manage.py ruff just str_replace_editor npx uvx"
)
_GROUPS = frozenset(
    {"uv pip", "go mod", "docker compose", "gh pr", "gh issue", "gh run", "gh auth"}
)
_LAUNCHES = _words("run exec")
_LAUNCHERS = _words("npm pnpm yarn bun uv poetry bundle conda")
_READING_VERBS = _words(
    "status log diff show blame grep ls-files ls-tree rev-parse branch remote describe list ls get "
    "logs ps view info freeze search inspect help version"
)
_CHANGING_VERBS = _words(
    "add commit push pull fetch merge rebase checkout switch restore reset stash tag clone clean "
    "rm mv cherry-pick revert config init install uninstall i ci sync update upgrade remove "
    "publish deploy apply delete create close restart start stop scale rollout login pr deps.get "
    "tidy"
)
_TEST = re.compile(r"(?:^|[\W_])(?:(?:py|unit|run_?|doc|vi|c|nose)?tests?|jest|mocha|rspec|tox)\b")
_CHECK = re.compile(
    r"lint|check|build|compile|\b(?:ruff|mypy|pyright|flake8|tsc|clippy|vet|credo|dialyzer|make)\b"
)
_VERSIONED = re.compile(r"(?<=python)[\d.]+$|(?<=pip)[\d.]+$")
_SUBCOMMAND = re.compile(r"[a-z][a-z:._-]{0,24}")
_FLAG = re.compile(r"--[a-zA-Z][\w-]{1,30}|-[a-zA-Z]{1,12}")
_PATCHED_FILE = re.compile(r"^(?:\*\*\* (?:Update|Add|Delete) File: |\+\+\+ b/)(\S+)", re.M)
_WEIGHT: dict[Kind, int] = {"run": 4, "edit": 3, "change": 2, "read": 1, "plan": 0, "unknown": 0}

INSTALLS = re.compile(r"\b(?:install|deps\.get|npm (?:i|ci)|(?:uv|yarn|pnpm|poetry) (?:add|sync))$")


def shell_action(line: str) -> Action:
    """Describe a command line by its weightiest command; of equals the last, which sets the exit."""
    return _cached(line) if len(line) < 300 else _shell_action(line)


def patched_files(patch: str) -> tuple[str, ...]:
    return tuple(_PATCHED_FILE.findall(patch))


def _shell_action(line: str) -> Action:
    commands = commands_in(line)
    actions = [_action(each) for each in commands]
    leading = [
        action
        for action, command in zip(actions, commands, strict=True)
        if not (command.is_piped_into and action.kind == "read")
    ]
    if not leading:
        return Action("shell", "unknown", program="shell")
    main = max(reversed(leading), key=lambda action: (action.is_test, _WEIGHT[action.kind]))
    edits = tuple(path for action in actions for path in action.edits)
    if "" in edits:
        edits = patched_files(line) or edits
    if len(actions) == 1 and edits == main.edits:
        return main
    others = tuple(action for action in actions if action is not main)
    return structs.replace(
        main, edits=edits, others=others, target=main.target or "".join(edits[:1])
    )


_cached = lru_cache(4096)(_shell_action)


def _action(command: Command) -> Action:
    program, *words = command.words
    name = _VERSIONED.sub("", base_name(program))
    flags = [word.partition("=")[0] for word in words if word[:1] == "-"]
    options = (*filter(_FLAG.fullmatch, flags), *command.variables)
    label, operands = _label(name, program, words)
    edits = _edits(name, label, flags, operands, command.writes)
    kind = "edit" if edits else _kind(label if _is_test_runner(program) else name, label, flags)
    if edits and command.writes:
        label = f"{name} > <file>"
    elif edits and name in ("sed", "perl"):
        label = f"{name} -i"
    reads_last = kind == "read" and name in ("sed", "grep", "rg", "awk", "head", "tail")
    target = edits[0] if edits else "".join(operands[-1:] if reads_last else operands[:1])
    is_test = kind == "run" and bool(_TEST.search(label))
    is_check = is_test or (kind == "run" and bool(_CHECK.search(label)))
    return Action(label, kind, target, edits, program, options, tuple(operands), is_check, is_test)


def _label(name: str, program: str, words: list[str]) -> tuple[str, list[str]]:
    """The command without its operands, and those operands."""
    operands = [word for word in words if word[:1] != "-"]
    if name in _INTERPRETERS:
        if "-m" in words[:2] and operands:
            rest = words[words.index("-m") + 2 :]
            label, operands = _label(operands[0], operands[0], rest)
            return (label if label.startswith("pip") else f"{name} -m {label}"), operands
        if not operands or {"-c", "-e", "-"}.intersection(words[:2]):
            return f"{name} -c", []
        if "-jar" in words:
            return f"{name} -jar", operands
        script = operands[0]
        if base_name(script) in _WITH_SUBCOMMANDS or _is_test_runner(script):
            return _label(base_name(script), script, words[words.index(script) + 1 :])
        return f"{name} <script>", operands
    if _is_test_runner(program):
        path = PLACEHOLDER.sub("<name>", program.removeprefix("./"))
        return "/".join(path.split("/")[-2:]), operands
    if name == "git" and words[:1] == ["-C"]:
        operands = operands[1:]
    first = operands[0] if operands else ""
    if name in _LAUNCHERS and first in _LAUNCHES and len(operands) > 1:
        rest = words[words.index(operands[1], words.index(first) + 1) + 1 :]
        label, operands = _label(base_name(operands[1]), operands[1], rest)
        return f"{name} {first} {label}", operands
    if f"{name} {first}" in _GROUPS and len(operands) > 1 and _SUBCOMMAND.fullmatch(operands[1]):
        return f"{name} {first} {operands[1]}", operands[2:]
    # An unfamiliar program's first word is a subcommand when it is a plain word.
    unfamiliar = name not in _FAMILIAR and not _TEST.search(name)
    is_plain = words[:1] == [first] and first.isalpha() and unfamiliar
    if (name in _WITH_SUBCOMMANDS or is_plain) and _SUBCOMMAND.fullmatch(first):
        return f"{name} {first}", operands[1:]
    return PLACEHOLDER.sub("<name>", name)[:40], operands


def _is_test_runner(path: str) -> bool:
    """A project's own entry point for tests, such as `bin/test` or `tests/runtests.py`."""
    stem = base_name(path).partition(".")[0]
    return stem in ("test", "doctest", "runtests", "run_tests", "run-tests") and (
        "/" in path or stem != "test"
    )


def _edits(
    name: str, label: str, flags: list[str], operands: list[str], writes: list[str]
) -> tuple[str, ...]:
    """The files that it writes; an empty name stands for one that the line does not show."""
    if name in ("sed", "perl") and any(flag.startswith(("-i", "-pi", "--in-p")) for flag in flags):
        return ("".join(operands[-1:]),)
    if name == "tee":
        return tuple(path for path in operands if not path.endswith((".log", ".out")))
    if name in _PATCHERS or label == "git apply":
        return ("",)
    if name == "str_replace_editor" and not label.endswith("view"):
        return ("".join(operands[:1]),)
    return tuple(writes) if name in ("cat", "echo", "printf", "sed", "awk", "head", "tail") else ()


def _kind(name: str, label: str, flags: list[str]) -> Kind:
    verb = label.rpartition(" ")[2] if " " in label else ""
    if name in _ASIDES:
        return "plan"
    if name == "curl" and {"-X", "-d", "--data", "--request", "--json"}.intersection(flags):
        return "change"
    if name in _READS or verb in _READING_VERBS or flags[:1] in (["--version"], ["--help"]):
        return "read"
    return "change" if name in _CHANGES or verb in _CHANGING_VERBS else "run"
