"""The replay evaluator. Nothing that the student proposes is run, so its score is a proxy."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cache

from akb_assets.knowledge import FailureMode
from akb_assets.llm.client import Models
from akb_assets.llm.errors import BadReplyError
from akb_assets.schema import ToolCall
from akb_assets.skills.document import rules_in
from akb_assets.skills.optimizing.answers import calls_in
from akb_assets.skills.optimizing.cases import Case, Scored
from akb_assets.skills.optimizing.points import Point, point_in
from akb_assets.skills.optimizing.request import Delivery
from akb_assets.skills.optimizing.scoring import Judged, judge, keeps_course, proven_recoveries
from akb_assets.skills.optimizing.transcript import shortened, tools_of, transcript, written
from akb_assets.skills.reminders import reminder
from akb_assets.steps.turns import request_of
from akb_assets.store.rawlog import one_episode
from akb_assets.store.workspace import Workspace

QUOTED_CHARS = 800


@dataclass
class Ruling:
    reason: str
    fits: bool


class Replay:
    is_proxy = True

    def __init__(
        self, models: Models, workspace: Workspace, modes: Sequence[FailureMode], delivery: Delivery
    ) -> None:
        self._models, self._delivery = models, delivery
        self._modes = {mode.id: mode for mode in modes}
        self.point = cache(lambda case: point_in(one_episode(workspace, case.episode_id), case))
        llm = models.settings
        how = "in the system prompt" if delivery == "system" else "given after the error"
        self.method = f"replay of the next action by {llm.student}, with the skill {how}"
        self.identity: object = [
            *(self.method, llm.base_url, llm.teacher, llm.temperature, llm.replay_tokens),
            *(llm.student_tools, llm.max_output_tokens),
            *map(models.prompt, ("student", "student_skill", "student_rule", "judge_action")),
        ]

    def can_score(self, case: Case) -> bool:
        mode = self._modes.get(case.mode_id or "")
        is_known = case.mode_id is None or (mode and proven_recoveries(mode))
        return bool(is_known and self.point(case))

    def score(self, skill: str | None, cases: Sequence[Case]) -> list[Scored]:
        return self._models.run_all(self._score(skill or "", case) for case in cases)

    async def next_action(
        self, point: Point, after_error: bool, in_system: str = "", at_end: str = ""
    ) -> list[ToolCall]:
        """The history is the same whatever is added to it, so that arms differ in that alone."""
        models, llm = self._models, self._models.settings
        # Calls without ids were written as text, as the episode's own system prompt will ask.
        native = llm.student_tools and any(step.call.id for step in point.steps)
        talk = transcript(point, point.step.turn + after_error, llm.replay_tokens, native)
        orders = [talk[0]["content"], models.prompt("student")]
        orders += [models.prompt("student_skill"), in_system] if in_system else []
        talk[0]["content"] = "\n\n".join(filter(None, orders))
        if at_end:
            talk[-1]["content"] += f"\n\n{models.prompt('student_rule')}\n\n{at_end}"
        return calls_in(await models.chat("student", talk, tools_of(point) if native else ()))

    async def _score(self, skill: str, case: Case) -> Scored:
        point = self.point(case)
        assert point
        if case.mode_id is None:
            return Scored(float(keeps_course(point, await self.next_action(point, False, skill))))
        if self._delivery == "system":
            calls = await self.next_action(point, False, skill)
        else:
            calls = await self.next_action(
                point, True, at_end=reminder_at(point, skill, case.mode_id)
            )
        mode = self._modes[case.mode_id]
        judged = judge(point, mode, calls)
        facts = {
            "failure_mode": mode.id,
            "request": shortened(request_of(point.episode), QUOTED_CHARS // 2),
            "failing_call": written(point.step, QUOTED_CHARS),
            "error": shortened(point.step.output, QUOTED_CHARS),
            "recorded_recovery": list(dict.fromkeys(written(s, QUOTED_CHARS) for s in point.cure)),
            "student_calls": [
                shortened(f"{c.name} {c.arguments}", QUOTED_CHARS) for c in calls[:3]
            ],
        }
        if judged.verdict == "undecided":
            judged = await self._ruled(judged, facts)
        paths = [each for each in (point.step.action.target,) if "/" in each or "." in each[1:]]
        return Scored(float(judged.verdict == "win"), facts | judged._asdict(), tuple(paths))

    async def _ruled(self, judged: Judged, facts: object) -> Judged:
        """The teacher sees neither the skill nor the arm, and weighs only the arguments."""
        try:
            ruling = await self._models.ask("teacher", "judge_action", facts, Ruling)
        except BadReplyError:
            return judged
        return judged._replace(verdict="win" if ruling.fits else "wrong arguments")


def reminder_at(point: Point, skill: str, mode_id: str) -> str:
    """The skill's rule for the mode, as the look-up words it after the error."""
    rule = next((each for each in rules_in(skill) if each.mode_id == mode_id), None)
    failed = point.step
    return reminder(rule, failed.command, failed.output, point.episode.project) if rule else ""
