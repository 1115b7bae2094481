"""The message shapes that many formats share: OpenAI chat messages and Anthropic blocks."""

from collections.abc import Mapping
from typing import Any

import msgspec

from akb_assets.errors import BadRecordError
from akb_assets.readers.tools import with_command
from akb_assets.schema import Role, ToolCall, Turn, Usage

ROLES: dict[str, Role] = {
    "system": "system",
    "developer": "system",
    "user": "user",
    "human": "user",
    "assistant": "assistant",
    "ai": "assistant",
    "agent": "assistant",
    "model": "assistant",
    "tool": "tool",
    "function": "tool",
}
NO_MESSAGES = "the run has no messages"
_CALL_BLOCKS = ("tool_use", "server_tool_use", "mcp_tool_use", "tool_call", "tool-call")
_THINKING_BLOCKS = ("thinking", "redacted_thinking", "reasoning")
_THOUGHT_FIELDS = ("thinking", "text", "reasoning", "content")
_TEXT_FIELDS = frozenset(
    "type text annotations cache_control cache_prompt citations internal logprobs refusal".split()
)
_MEDIA = ("image", "audio", "file", "document")


def role_of(name: object) -> Role:
    role = ROLES.get(str(name).strip().lower())
    if role is None:
        raise BadRecordError("a role is not one of system, user, assistant or tool")
    return role


def is_message(record: Mapping[str, Any]) -> bool:
    """Whether a record is a chat message, and not some other thing that has a role."""
    has_calls = "tool_calls" in record or "function_call" in record
    has_body = has_calls or isinstance(record.get("content"), str | list)
    # Rows of Hermes's database look alike, but mix in withdrawn turns and encoded content.
    is_row = "observed" in record and "active" in record
    return has_body and not is_row and str(record.get("role")).lower() in ROLES


def text_of(content: Any) -> str:
    """Flatten message content to text. Media become a marker: pixels cannot be scrubbed."""
    if isinstance(content, str):
        return content
    if content is None:
        return ""
    if isinstance(content, list) and all(map(_is_part, content)):
        return "\n".join(filter(None, map(_part_text, content)))
    return _part_text(content) if _is_part(content) else msgspec.json.encode(content).decode()


def arguments_of(value: Any) -> dict[str, Any]:
    """A call's arguments, from an object or JSON text. Anything else is kept under `input`."""
    if isinstance(value, str) and value.lstrip()[:1] == "{":
        try:
            value = msgspec.json.decode(value)
        except msgspec.DecodeError:
            return {"input": value}
    if isinstance(value, dict):
        return value
    return {} if value is None or value == "" else {"input": value}


def call_of(call: Any) -> ToolCall:
    """A tool call, flat or nested under `function`."""
    if not isinstance(call, dict):
        raise BadRecordError("a tool call is not an object")
    function = call.get("function") or call.get("custom")
    inner = function if isinstance(function, dict) else call
    name = inner.get("name") or function
    if not isinstance(name, str):
        raise BadRecordError("a tool call has no name")
    arguments = next((inner[key] for key in ("arguments", "args", "input") if key in inner), None)
    return ToolCall(name, str(call.get("id") or ""), arguments_of(arguments))


def turns_of(message: Any) -> list[Turn]:
    """Convert one message. An Anthropic user message gives a turn for each tool result in it."""
    if not isinstance(message, dict):
        raise BadRecordError("a message is not an object")
    turn = Turn(role_of(message.get("role")))
    content = message.get("content")
    results: list[Turn] = []
    if isinstance(content, list) and turn.role != "tool":
        results = add_blocks(turn, content)
    else:
        turn.content = text_of(content)
    turn.content = turn.content or text_of(message.get("refusal"))
    calls = message.get("tool_calls") or message.get("function_call") or []
    if isinstance(calls, str):
        # Tables and data sets keep the list as JSON text.
        calls = msgspec.json.decode(calls) or []
    for call in calls if isinstance(calls, list) else [calls]:
        turn.tool_calls.append(with_command(call_of(call)))
    turn.tool_call_id = str(message.get("tool_call_id") or "")
    turn.is_error = message.get("is_error") is True
    thought = message.get("reasoning_content") or message.get("reasoning")
    turn.reasoning = turn.reasoning or text_of(thought)
    if turn.role == "assistant":
        return [turn, *results]
    return [*results, turn] if turn.content or not results else results


def conversation_of(messages: list[Any]) -> list[Turn]:
    """Convert all the messages of a run, of which there must be some."""
    if not messages:
        raise BadRecordError(NO_MESSAGES)
    return [turn for message in messages for turn in turns_of(message)]


def add_blocks(turn: Turn, blocks: list[Any]) -> list[Turn]:
    """Add content blocks to `turn`, and return the tool results among them as turns."""
    results = []
    for block in blocks:
        kind = str(block.get("type")) if isinstance(block, dict) else "text"
        if kind in _CALL_BLOCKS:
            turn.tool_calls.append(with_command(call_of(block)))
        elif kind.endswith(("tool_result", "tool-result")):
            call_id = str(block.get("tool_use_id") or "")
            failed = block.get("is_error") is True
            text = text_of(block.get("content"))
            results.append(Turn("tool", text, tool_call_id=call_id, is_error=failed))
        elif kind in _THINKING_BLOCKS:
            # Where reasoning is redacted, its field holds ciphertext.
            keys = ("summary",) if block.get("redacted") else _THOUGHT_FIELDS
            thought = text_of(next(filter(None, map(block.get, keys)), None))
            turn.reasoning = joined(turn.reasoning, thought)
        else:
            text = text_of(block.get("refusal") if kind == "refusal" else block)
            turn.content = joined(turn.content, text)
    return results


def usage_of(usage: Any) -> Usage | None:
    """Usage as OpenAI or Anthropic reports it. Only Anthropic leaves the cache out of its input."""
    if not isinstance(usage, dict) or not usage:
        return None
    read = count_of(usage.get("cache_read_input_tokens"))
    written = count_of(usage.get("cache_creation_input_tokens"))
    details = usage.get("prompt_tokens_details") or usage.get("input_tokens_details")
    cached = count_of(details.get("cached_tokens")) if isinstance(details, dict) else 0
    return Usage(
        count_of(usage.get("prompt_tokens"))
        or count_of(usage.get("input_tokens")) + read + written,
        count_of(usage.get("completion_tokens") or usage.get("output_tokens")),
        read or cached,
        written,
        cost_of(usage.get("cost")),
    )


def count_of(value: object) -> int:
    """A token count, or 0 where the log holds something else."""
    if isinstance(value, str) and value.isdecimal():
        value = float(value)
    return int(value) if isinstance(value, int | float) and 0 < value < 2**32 else 0


def cost_of(value: object) -> float | None:
    return float(value) if isinstance(value, int | float) and 0 <= value < 1e6 else None


def joined(text: str, more: str) -> str:
    """Add `more` on a new line, unless it is blank."""
    if not more or more.isspace():
        return text
    return f"{text}\n{more}" if text else more


def _is_part(part: Any) -> bool:
    if not isinstance(part, dict):
        return isinstance(part, str)
    kind = str(part.get("type"))
    is_media = any(medium in kind for medium in _MEDIA) and not {"name", "path"} & part.keys()
    is_text = kind.endswith("text") and (len(part) <= 4 or part.keys() <= _TEXT_FIELDS)
    return (
        is_media or is_text or (isinstance(part.get("text"), str) and part.keys() <= _TEXT_FIELDS)
    )


def _part_text(part: Any) -> str:
    if isinstance(part, str):
        return part
    kind = str(part.get("type"))
    medium = next((medium for medium in _MEDIA if medium in kind), None)
    return f"[{medium}]" if medium else text_of(part.get("text", part.get("content")))
