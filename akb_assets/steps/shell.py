"""Splits a shell command line into its simple commands. Nothing here runs anything."""

import re
from typing import NamedTuple

from akb_assets.schema import PLACEHOLDER

MAX_PARSED_CHARS = 4000

_HEREDOC = re.compile(r"<<-?[ \t]*\\?(['\"]?)(\w{1,64})\1([^\n]{0,1000})\n")
# The angle brackets of the scrubber's placeholders redirect nothing.
_LITERAL = rf"""\\.|'[^']*+'|"(?:[^"\\]|\\.)*+"|{PLACEHOLDER.pattern}"""
_TOKEN = re.compile(
    rf"""(?:[^\s'"\\;&|<>()#]|{_LITERAL})
        (?:[^\s'"\\;&|<>()]++|{_LITERAL})*+(?:[<>]&[\d-]|(?<=\s\d)>>?)?
      | \#[^\n]*+ | && | \|\| | &>>? | >&[\d-] | >>? | <+ | [;|&\n()]""",
    re.X | re.S,
)
_SEPARATORS = frozenset({"&&", "||", ";", "|", "&", "\n", "(", ")"})
_WRITES = frozenset({">", ">>", "&>", "&>>", "1>", "1>>"})
_OTHER_REDIRECTS = frozenset({"<", "<<", "<<<", "2>", "2>>"})
_ASSIGNMENT = re.compile(r"[A-Za-z_]\w*=")
_PREFIXES = frozenset("sudo time env nohup exec command do then else if while until ! { }".split())
_SHELLS = frozenset({"bash", "sh", "zsh"})


class Command(NamedTuple):
    words: list[str]
    variables: list[str]
    """Names of the variables set for it."""
    writes: list[str]
    """Files that its output is sent to."""
    is_piped_into: bool


def commands_in(line: str) -> list[Command]:
    commands = []
    current = Command([], [], [], False)
    redirect = ""
    text = _without_heredocs(line)[:MAX_PARSED_CHARS].replace("\\\n", " ")
    for token in [*_TOKEN.findall(text), ";"]:
        if token in _SEPARATORS:
            commands += _unwrapped(current)
            current, redirect = Command([], [], [], token == "|"), ""
        elif token in _WRITES or token in _OTHER_REDIRECTS:
            redirect = token
        elif redirect:
            if redirect in _WRITES and not token.startswith("/dev/"):
                current.writes.append(token.strip("'\""))
            redirect = ""
        elif token[0] == "#" or token.endswith((">&1", ">&2", ">&-")):
            continue
        elif current.words:
            current.words.append(token[1:-1] if token[0] == token[-1] in "'\"" else token)
        elif _ASSIGNMENT.match(token):
            current.variables.append(token.partition("=")[0])
        elif token == "-v":  # Of `command -v`, which only looks a program up.
            current.words.append("which")
        elif token not in _PREFIXES and token[0] != "-":
            current.words.append(token.strip("'\"") or token)
    return commands


def _unwrapped(command: Command) -> list[Command]:
    words = command.words
    if words[:1] == ["timeout"]:
        rest = [at for at, word in enumerate(words) if at and word[:1] not in "-0123456789"]
        words = words[rest[0] :] if rest else words
    if len(words) > 2 and words[0].rpartition("/")[2] in _SHELLS and words[1] in ("-c", "-lc"):
        return commands_in(words[2]) if words[2].count("sh -") < 10 else []
    return [command._replace(words=words)] if words else []


def _without_heredocs(line: str) -> str:
    kept, position = [], 0
    while "<<" in line and (start := _HEREDOC.search(line, position)):
        kept.append(f"{line[position : start.start()]} {start[3]}\n")
        end = line.find(f"\n{start[2]}\n", start.end() - 1)
        position = len(line) if end < 0 else end + len(start[2]) + 2
    return "".join(kept) + line[position:]
