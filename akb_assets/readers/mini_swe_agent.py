"""mini-swe-agent trajectories: version 1 (fenced commands) and 1.1 (tool calls)."""

import re
from collections.abc import Iterator
from typing import Any

from msgspec import Struct, field, structs

from akb_assets.errors import BadRecordError
from akb_assets.readers.messages import NO_MESSAGES, cost_of, text_of, turns_of, usage_of
from akb_assets.readers.projects import project_of_instance
from akb_assets.readers.source import Probe, Reader, Source
from akb_assets.readers.tools import skills_in
from akb_assets.readers.values import digest, time_of
from akb_assets.schema import Episode, ToolCall, Turn, Usage, total_usage

_ACTION = re.compile(r"```(?:bash|mswea_bash_command)\s*\n(.*?)\n```", re.S)
_RETURN_CODE = re.compile(r"<returncode>(-?\d{1,9})</returncode>\n?")
_WRAPPER = re.compile(r"</?(?:output|output_head|output_tail|exception)>\n?")


class _Response(Struct):
    id: str | None = None
    created: float | None = None
    model: str | None = None
    usage: Any = None


class _Extra(Struct):
    response: _Response | str | None = None
    cost: float | None = None
    timestamp: float | None = None


class _Message(Struct):
    role: str
    content: Any = None
    reasoning_content: Any = None
    tool_calls: Any = None
    tool_call_id: Any = None
    extra: _Extra | None = None


class _Info(Struct):
    exit_status: str | None = None
    model_stats: dict[str, Any] = {}
    config: dict[str, dict[str, Any] | str | None] = {}


class _Trajectory(Struct):
    messages: list[_Message]
    instance_id: str | None = None
    info: _Info = field(default_factory=_Info)


def recognises(record: Probe) -> bool:
    if "trajectory_format" in record:
        return str(record["trajectory_format"]).startswith("mini-swe-agent")
    info = record.get("info") if "messages" in record else None
    return isinstance(info, dict) and "exit_status" in info


def read(source: Source) -> Iterator[Episode]:
    for trajectory in source.records(_Trajectory):
        with source.guard():
            yield _episode(trajectory)


def _episode(trajectory: _Trajectory) -> Episode:
    info, task = trajectory.info, trajectory.instance_id
    turns: list[Turn] = []
    for index, message in enumerate(trajectory.messages):
        is_last = index == len(trajectory.messages) - 1
        turns += _turns(message, turns[-1] if turns else None, is_last and bool(info.exit_status))
    if not turns:
        raise BadRecordError(NO_MESSAGES)
    if re.search("Limit|Context", info.exit_status or ""):
        turns[-1].event = "limit"
    usage = total_usage([turn.usage for turn in turns if turn.usage])
    if cost := cost_of(info.model_stats.get("instance_cost")):
        usage = usage or Usage()
        usage.cost_usd = round(cost, 8)
    responses = [response for response in map(_response, trajectory.messages) if response]
    model = info.config.get("model")
    name = model.get("model_name") if isinstance(model, dict) else None
    # Every run of a task shares its instance id; the first response's id is this run's alone.
    run = digest(responses[0].id if responses and responses[0].id else turns)
    return Episode(
        f"{task or 'mini-swe-agent'}.{run}",
        turns,
        task_id=task,
        project=project_of_instance(task),
        model=text_of(name or (responses[0].model if responses else None)) or None,
        skills=skills_in(turns),
        usage=usage,
        metadata={"exit_status": info.exit_status} if info.exit_status else {},
    )


def _turns(message: _Message, previous: Turn | None, closes_run: bool) -> list[Turn]:
    if message.role == "exit":
        return [Turn("system", text_of(message.content))]
    turns = turns_of(structs.asdict(message))
    turn, extra, response = turns[0], message.extra or _Extra(), _response(message)
    turn.at = time_of(extra.timestamp or (response.created if response else None))
    if turn.role == "assistant":
        turn.usage = usage_of(response.usage) if response else None
        if turn.usage and extra.cost is not None:
            turn.usage.cost_usd = cost_of(extra.cost)
        # The harness runs a reply only if it holds exactly one block.
        if not turn.tool_calls and len(blocks := list(_ACTION.finditer(turn.content))) == 1:
            turn.tool_calls = [ToolCall("bash", arguments={"command": blocks[0][1].strip()})]
            turn.content = turn.content.replace(blocks[0][0], "").strip()
    elif turn.role == "tool" or (previous and previous.role in ("assistant", "tool")):
        _read_observation(turn, previous, closes_run)
    return turns


def _read_observation(turn: Turn, previous: Turn | None, closes_run: bool) -> None:
    """The harness speaks as the user: with a command's result, or with a complaint and no code."""
    if code := _RETURN_CODE.search(turn.content):
        turn.role, turn.exit_code = "tool", int(code[1])
        turn.is_error = turn.exit_code != 0
        turn.content = _WRAPPER.sub("", turn.content.replace(code[0], "", 1)).rstrip()
    elif closes_run:
        turn.role = "tool" if previous and previous.tool_calls else "system"
    elif turn.role == "user" and not turn.content.startswith(("Interrupted by", "The user added")):
        turn.role, turn.is_error = "tool", True
        turn.event = "refused" if turn.content.startswith("Command not executed") else None


def _response(message: _Message) -> _Response | None:
    response = message.extra.response if message.extra else None
    return response if isinstance(response, _Response) else None


READER = Reader("mini_swe_agent", recognises, read)
