"""Writes an episode, up to a point, as chat messages of a set size."""

from collections import defaultdict
from typing import Any

import msgspec

from akb_assets.llm.client import Message
from akb_assets.schema import ToolCall, Turn
from akb_assets.skills.optimizing.points import Point
from akb_assets.steps.pairing import REPLY, Step
from akb_assets.steps.tokens import CHARS_PER_TOKEN
from akb_assets.steps.turns import request_of

_CUT = "\n[...]\n"
_JSON_TYPES = {
    str: "string",
    bool: "boolean",
    int: "integer",
    float: "number",
    list: "array",
    dict: "object",
}


def transcript(point: Point, end: int, tokens: int, native: bool) -> list[Message]:
    """The system prompt, the request, and as many of the turns before `end` as fit.

    With `native`, calls are tool calls; without, they are fenced text.
    """
    turns, chars = point.episode.turns, tokens * CHARS_PER_TOKEN
    system = turns[0].content if turns[0].role == "system" else ""
    asked = next((at for at, turn in enumerate(turns[:end]) if turn.role == "user"), -1)
    opening = [
        {"role": "system", "content": shortened(system, chars // 4)},
        {"role": "user", "content": shortened(request_of(point.episode), chars // 6)},
    ]
    room = chars - _size(opening)
    made: dict[int, list[Step]] = defaultdict(list)
    for step in point.steps:
        made[step.turn].append(step)
    recent: list[Message] = []
    for at in range(end - 1, asked, -1):
        most = min(chars // 4, room)
        while (
            _size(group := _exchange(turns[at], at, made[at], most, native)) > room and not recent
        ):
            if (most := most // 2) < 2 * len(_CUT):
                break
        if recent and _size(group) > room:
            break
        recent[:0] = group
        room -= _size(group)
    return _alternating([*opening, *recent])


def tools_of(point: Point) -> list[dict[str, Any]]:
    """Traces seldom keep tool definitions, so these are read off the calls."""
    fields: dict[str, dict[str, Any]] = {}
    for step in point.steps:
        for key, value in step.call.arguments.items():
            kind: dict[str, Any] = {"type": _JSON_TYPES.get(type(value), "string")}
            kind |= {"items": {}} if isinstance(value, list) else {}
            fields.setdefault(step.call.name, {})[key] = kind
    return [
        {
            "type": "function",
            "function": {
                "name": name,
                "parameters": {"type": "object", "properties": fields.get(name, {})},
            },
        }
        for name in sorted({step.call.name for step in point.steps} - {REPLY})
    ]


def written(step: Step, most: int) -> str:
    """A call as a model without tool calling would write it."""
    if step.action.program:
        return f"```bash\n{shortened(step.command, most)}\n```"
    call = {"name": step.call.name, "arguments": _short_arguments(step.call, most)}
    return f"```json\n{_json(call)}\n```"


def shortened(text: str, most: int) -> str:
    """Both ends stay: an error is mostly at the end."""
    if len(text) <= most:
        return text
    half = max(most - len(_CUT), 2) // 2
    return text[:half] + _CUT + text[-half:]


def _exchange(turn: Turn, at: int, steps: list[Step], most: int, native: bool) -> list[Message]:
    """A turn, with the results of its calls."""
    said = shortened(turn.content, most)
    if turn.role != "assistant":
        return [{"role": "user", "content": said}] if said and turn.role != "tool" else []
    calls = [step for step in steps if step.call.name != REPLY]
    if native and calls:
        ids = [f"call{at:03}{number:02}" for number in range(len(calls))]
        requested = [
            {
                "id": call_id,
                "type": "function",
                "function": {
                    "name": step.call.name,
                    "arguments": _json(_short_arguments(step.call, most)),
                },
            }
            for call_id, step in zip(ids, calls, strict=True)
        ]
        results = [
            {"role": "tool", "tool_call_id": call_id, "content": _result(step, most)}
            for call_id, step in zip(ids, calls, strict=True)
        ]
        return [{"role": "assistant", "content": said, "tool_calls": requested}, *results]
    said = "\n\n".join(filter(None, [said, *(written(step, most) for step in calls)]))
    results = [{"role": "user", "content": _result(step, most)} for step in steps]
    return [{"role": "assistant", "content": said or "(no text)"}, *results]


def _result(step: Step, most: int) -> str:
    return shortened(step.output, most) or "(no output)"


def _short_arguments(call: ToolCall, most: int) -> dict[str, Any]:
    arguments = {}
    for key, value in call.arguments.items():
        text = value if isinstance(value, str) else _json(value)
        arguments[key] = value if len(text) <= most else shortened(text, most)
    return arguments


def _alternating(messages: list[Message]) -> list[Message]:
    """Many chat templates refuse two messages in a row from one side."""
    joined: list[Message] = []
    for message in messages:
        if joined and joined[-1]["role"] == message["role"] != "tool":
            message = message | {"content": f"{joined.pop()['content']}\n\n{message['content']}"}
        joined.append(message)
    return joined


def _size(messages: list[Message]) -> int:
    return sum(len(each["content"]) + len(_json(each.get("tool_calls", ""))) for each in messages)


def _json(value: object) -> str:
    return msgspec.json.encode(value).decode()
