"""Text as it may leave the machine: scrubbed, and without masks, ids, paths or operators."""

import re
from itertools import groupby

from akb_assets.llm.cleaning import Clean
from akb_assets.skills.guard import task_literals

MAX_WORDS = 24

_GAP = "\u2026"
_MASK = re.compile(rf"<[^<>]{{1,60}}>(?:'s\b)?|\{{\w*\}}|\[redacted\]|\*{{3,}}|{_GAP}", re.I)
# An apostrophe inside a word, as in "can't", is no quotation mark.
_QUOTATION_MARK = re.compile(r"[`\"\u201c\u201d]|(?<!\w)'|'(?!\w)")
# A path or address, a private host, a long number, or a run of letters and digits such as a hash.
_PRIVATE_WORD = re.compile(
    r"^\W*[~./\\]*[/\\]|[/\\].*[/\\]|/.*\.\w|\w@|\.(?:internal|local|corp|lan)\b|\d{5}"
    r"|(?:\d+\.){3}\d|(?:\d[a-z]+){2}\d|\b(?=[a-f]*\d)[\da-f]{7,}\b",
    re.I,
)
_LEADING_UP = frozenset("a an and at by for from in of on or the to with".split())


def outgoing(text: str, clean: Clean) -> str:
    return " ".join(" ".join(public_runs(text, clean)).split()[:MAX_WORDS])


def public_runs(text: str, clean: Clean) -> list[str]:
    """The stretches between what must stay here, without the words that only led up to it."""
    words = _QUOTATION_MARK.sub("", _MASK.sub(f" {_GAP} ", clean(text))).split()
    # To a search engine, a leading hyphen means "without this word".
    words = [word.lstrip("-") for word in words if word == _GAP or any(map(str.isalnum, word))]
    runs: list[list[str]] = []
    for is_public, run in groupby(words, _is_public):
        if is_public:
            runs.append(list(run))
        else:
            while runs and runs[-1] and runs[-1][-1] in _LEADING_UP:
                runs[-1].pop()
    return [" ".join(run) for run in runs if run]


def _is_public(word: str) -> bool:
    is_mask = word == _GAP or "<" in word or ">" in word
    return not (is_mask or _PRIVATE_WORD.search(word) or task_literals(word))
