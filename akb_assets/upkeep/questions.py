"""Puts a failure mode or an old source into the words that others would use for it."""

import re
from pathlib import PurePosixPath
from typing import NamedTuple

from akb_assets.failures.error_text import GAP, without_call
from akb_assets.knowledge import FailureMode
from akb_assets.search.terms import terms_of

TELLING_TITLE_TERMS = 3

_BEHAVIOURS = {
    "repeats": "How to stop an LLM agent looping on the same tool call?",
    "alternates": "How to stop an LLM agent oscillating between two tool calls?",
    "unchecked": "How to make a coding agent run tests before finishing?",
    "false_success": "How to stop a coding agent claiming success when tests fail?",
    "out_of_steps": "How to keep an LLM agent from exceeding its step budget?",
    "out_of_context": "How to keep an LLM agent from overflowing its context window?",
}
_MASK = re.compile(rf"(?::(?= \S+:))? ?(?:<[^<>]*>|<\w+|{GAP})")
_MCP_TOOL = re.compile(r"mcp__(.+?)__(.+)")


class Question(NamedTuple):
    text: str = ""
    error: str = ""
    tool: str = ""


def about_mode(mode: FailureMode) -> Question:
    """Empty for what only this workspace could explain: silent failures and people's objections."""
    if mode.kind == "behaviour":
        return Question(_BEHAVIOURS.get(mode.cause, f"How to prevent in an LLM agent: {mode.name}"))
    if mode.kind not in ("tool_error", "environment"):
        return Question()
    # A catalogued mode's signature is AKB's summary, and no program prints that.
    error = mode.error_text or without_call(mode)
    meaning = mode.signature if mode.cause else error
    return Question(_MASK.sub("", meaning).strip(" :"), error, _tool_of(mode))


def _tool_of(mode: FailureMode) -> str:
    """The call without its options, masks and paths: `python -m pytest` gives `python pytest`."""
    call = _MCP_TOOL.sub(r"\1 MCP \2", mode.actions[0]) if mode.actions else ""
    return " ".join(word for word in call.split() if re.fullmatch(r"\w[\w.-]*", word))


def about_source(source: str, title: str) -> str:
    """A title such as "Overview" needs the file's name to say of what."""
    if len(held := terms_of(title)) >= TELLING_TITLE_TERMS:
        return title
    name = re.findall(r"[^\W\d_]{2,}", PurePosixPath(source).stem)
    return " ".join([*(word for word in name if word.lower() not in held), title]).strip()
