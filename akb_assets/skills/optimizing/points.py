"""The moment in a recorded episode at which the student takes over."""

from dataclasses import dataclass

from akb_assets.failures.faults import Fault, judge_steps
from akb_assets.failures.recovery import Attempt, attempts_after
from akb_assets.schema import Episode
from akb_assets.skills.optimizing.cases import Case, draw
from akb_assets.steps.pairing import Step, steps_of
from akb_assets.steps.turns import request_of


@dataclass(frozen=True)
class Point:
    episode: Episode
    steps: list[Step]
    index: int
    """The step that failed, or else one that went well."""
    fault: Fault | None = None
    attempt: Attempt | None = None
    """What the recorded agent did about the fault."""

    @property
    def step(self) -> Step:
        return self.steps[self.index]

    @property
    def cure(self) -> list[Step]:
        """The recorded remedy and retry, if they worked."""
        attempt = self.attempt
        return (
            [self.steps[attempt.remedy], self.steps[attempt.retry]]
            if attempt and attempt.worked
            else []
        )


def point_in(episode: Episode, case: Case) -> Point | None:
    """None where the case is no failed call, or the episode has no step that went well."""
    steps = steps_of(episode)
    faults, _ = judge_steps(episode, steps, request_of(episode))
    if case.mode_id is None:
        sound = [
            at
            for at, step in enumerate(steps)
            if step.status == "ok"
            and (not at or (steps[at - 1].status == "ok" and steps[at - 1].turn < step.turn))
        ]
        return Point(episode, steps, sound[draw(case.task) % len(sound)]) if sound else None
    fault = next((each for each in faults if steps[each.index].turn == case.turn), None)
    if fault is None:
        return None
    return Point(episode, steps, fault.index, fault, attempts_after(steps, faults).get(fault.index))
