"""Pairs each call with its result."""

from typing import Any, Literal

from msgspec import Struct

from akb_assets.schema import Episode, ToolCall, Turn
from akb_assets.steps.action import Action
from akb_assets.steps.tools import action_of, command_of

Status = Literal["ok", "fault", "expected", "empty", "cancelled", "refused", "unanswered"]
"""expected: a failure that the agent meant to provoke. empty: a search or test that said no."""

REPLY = "reply"
"""Stands for the tool where a harness refused a whole reply, and so no call was made."""

_REMARKS = frozenset({"description", "explanation", "thought"})


class Step(Struct, gc=False):
    turn: int
    call: ToolCall
    action: Action
    result: Turn | None = None
    result_turn: int = -1
    status: Status = "unanswered"

    @property
    def output(self) -> str:
        return self.result.content if self.result else ""

    @property
    def command(self) -> str:
        """Empty for a named tool."""
        return command_of(self.call.arguments) if self.action.program else ""

    @property
    def parameters(self) -> dict[str, Any]:
        """What the call was given, without the agent's remarks on it."""
        if self.action.program:
            return {"command": self.command}
        return {key: value for key, value in self.call.arguments.items() if key not in _REMARKS}


def steps_of(episode: Episode) -> list[Step]:
    steps: list[Step] = []
    by_id: dict[str, list[Step]] = {}
    latest: list[Step] = []
    last_reply = 0
    for index, turn in enumerate(episode.turns):
        if turn.role == "assistant":
            last_reply = index
            latest = [Step(index, call, action_of(call)) for call in turn.tool_calls]
            steps += latest
            for step in reversed(latest):
                by_id.setdefault(step.call.id, []).append(step)
        elif turn.role == "tool":
            answered = _nearest(by_id.get(turn.tool_call_id)) if turn.tool_call_id else None
            answered = answered or next((each for each in latest if each.result is None), None)
            if answered is None and turn.is_error:
                answered = Step(last_reply, ToolCall(REPLY), Action(REPLY, "plan"))
                steps.append(answered)
            if answered:
                answered.result, answered.result_turn = turn, index
    return steps


def _nearest(candidates: list[Step] | None) -> Step | None:
    """Call ids can repeat within a run."""
    while candidates:
        if (step := candidates.pop()).result is None:
            return step
    return None
