"""Everything that went wrong in one episode, with what was tried next and what it cost."""

from bisect import bisect_right
from collections.abc import Iterable
from dataclasses import dataclass
from datetime import datetime
from functools import cached_property

from msgspec import Struct

from akb_assets.failures.attempt_wording import Wording, instead_of
from akb_assets.failures.behaviour import BEHAVIOURS, Lapse, lapses_in, way_out
from akb_assets.failures.corrections import Correction, corrections_in
from akb_assets.failures.faults import Fault, judge_steps
from akb_assets.failures.recovery import Attempt, attempts_after
from akb_assets.schema import Episode
from akb_assets.steps.pairing import Step
from akb_assets.steps.tokens import chars_in, estimate

EXAMPLE_CHARS = 240


class Finding(Struct, gc=False):
    """One occurrence of something that may belong to a failure mode."""

    episode_id: str
    turn: int
    kind: str
    signature: str
    wording: str = ""
    family: str = ""
    cause: str = ""
    value: str = ""
    message: str = ""
    action: str = ""
    options: list[str] = []
    previous_action: str = ""
    step: int | None = None
    result_turn: int | None = None
    seen_at: datetime | None = None
    attempt: str | None = None
    advice: str = ""
    slot: str = ""
    filler: str = ""
    worked: bool = False
    recurred: bool = False
    remedy_step: int | None = None
    retry_step: int | None = None
    fix_terms: list[str] = []
    wasted_turns: int = 0
    wasted_tokens: int = 0
    wasted_usd: float | None = None

    def tried(self, wording: Wording) -> None:
        self.attempt, self.advice, self.slot, self.filler = wording


def findings_in(episode: Episode, steps: list[Step], request: str) -> list[Finding]:
    """Also sets each step's status."""
    faults, files = judge_steps(episode, steps, request)
    lapses = list(lapses_in(episode, steps, faults, files))
    corrections = list(corrections_in(episode, steps))
    if not (faults or lapses or corrections):
        return []
    writer = _Writer(episode, steps)
    attempts = attempts_after(steps, faults)
    # Failing tests that the agent then called a success are told once, as that.
    covered = {lapse.step for lapse in lapses if lapse.key == "false_success"}
    covered = {at for at in covered if at is not None and steps[at].action.is_test}
    faults = [each for each in faults if each.index not in covered]
    ends = [fault.index for fault in faults[1:]] + [len(steps)]
    findings = [
        writer.fault(fault, attempts.get(fault.index), end)
        for fault, end in zip(faults, ends, strict=False)
    ]
    findings += map(writer.lapse, lapses)
    objected_to = {correction.step for correction in corrections}
    findings += (writer.correction(each, objected_to) for each in corrections)
    return sorted(findings, key=lambda finding: finding.turn)


@dataclass
class _Writer:
    episode: Episode
    steps: list[Step]

    def __post_init__(self) -> None:
        self._charged: set[int] = set()
        self._ways_out: set[int] = set()

    def fault(self, fault: Fault, attempt: Attempt | None, next_fault: int) -> Finding:
        cause = fault.cause
        finding = self._at(self.steps[fault.index].turn, fault.index, cause.kind, cause.signature)
        finding.family, finding.cause, finding.value = cause.family, cause.key, cause.value
        finding.message, finding.wording = _cut(cause.message), cause.wording
        if attempt:
            finding.tried(attempt.wording)
            finding.worked, finding.recurred = attempt.worked, attempt.recurred
            finding.retry_step, finding.remedy_step = attempt.retry, attempt.remedy
            finding.fix_terms = attempt.terms
        # The detour runs to the retry; from the next fault on, it is that fault's.
        end = min(attempt.retry, next_fault) if attempt else fault.index + 1
        return self._charge(finding, range(fault.index, end))

    def lapse(self, lapse: Lapse) -> Finding:
        finding = self._at(lapse.turn, lapse.step, "behaviour", BEHAVIOURS[lapse.key].signature)
        finding.cause = lapse.key
        if lapse.step is not None and lapse.key != "unchecked":
            finding.message = _cut(self.steps[lapse.step].output.strip().partition("\n")[0])
        left = way_out(self.steps, lapse.wasted[-1]) if lapse.wasted else None
        if left and left[0] not in self._ways_out:
            self._ways_out.add(left[0])
            is_same_tool = self.steps[left[0]].action.label == finding.action
            finding.attempt = "change the call's arguments" if is_same_tool else "use another tool"
            finding.worked = left[1]
            finding.remedy_step = finding.retry_step = left[0]
        return self._charge(finding, lapse.wasted)

    def correction(self, correction: Correction, objected_to: set[int | None]) -> Finding:
        activity = correction.activity(self.steps)
        finding = self._at(
            correction.turn, correction.step, "user_correction", f"the person objects to {activity}"
        )
        finding.cause, finding.value = correction.how, activity
        finding.result_turn = correction.said_at
        said = self.episode.turns[correction.said_at : correction.said_at + 3]
        finding.message = _cut(next((turn.content for turn in said if turn.role == "user"), ""))
        if correction.step is None:
            return finding
        # What the agent did next, before the person spoke again, and whether that was let stand.
        old = self.steps[correction.step].action
        start = bisect_right(self.steps, correction.said_at, key=lambda step: step.turn)
        for at, step in enumerate(self.steps[start : start + 4], start):
            if step.action.kind in (old.kind, "change", "run", "edit"):
                if step.action.kind != old.kind and "edit" in (old.kind, step.action.kind):
                    break  # It went on to other work.
                finding.tried(instead_of(self.steps[correction.step], step))
                finding.recurred = at in objected_to
                finding.worked = step.status == "ok" and not finding.recurred
                finding.remedy_step = finding.retry_step = at
                break
        return self._charge(finding, [correction.step])

    def _at(self, turn: int, step: int | None, kind: str, signature: str) -> Finding:
        episode = self.episode
        finding = Finding(episode.episode_id, turn, kind, signature, signature, step=step)
        finding.seen_at = episode.turns[turn].at or episode.started_at
        if step is not None:
            action = self.steps[step].action
            finding.action, finding.options = action.label, sorted(set(action.options))[:8]
            finding.result_turn = max(self.steps[step].result_turn, turn)
            finding.previous_action = self.steps[step - 1].action.label if step else ""
        return finding

    def _charge(self, finding: Finding, steps: Iterable[int]) -> Finding:
        """Count each reply as waste once, however many findings touch it."""
        wasted = [self.steps[at] for at in steps]
        replies = sorted({step.turn for step in wasted} - self._charged)
        self._charged.update(replies)
        turns, usage = self.episode.turns, self.episode.usage
        finding.wasted_turns = len(replies)
        spent = [each for at in replies if (each := turns[at].usage)]
        if spent:
            finding.wasted_tokens = sum(each.input_tokens + each.output_tokens for each in spent)
        else:
            chars = sum(len(step.output) for step in wasted if step.turn in replies)
            finding.wasted_tokens = estimate(chars + sum(chars_in(turns[at]) for at in replies))
        if costs := [each.cost_usd for each in spent if each.cost_usd is not None]:
            finding.wasted_usd = sum(costs)
        elif usage and usage.cost_usd is not None:
            finding.wasted_usd = usage.cost_usd * min(finding.wasted_tokens / self._all_tokens, 1)
        return finding

    @cached_property
    def _all_tokens(self) -> int:
        turns = self.episode.turns
        stated = sum(t.usage.input_tokens + t.usage.output_tokens for t in turns if t.usage)
        return stated or estimate(sum(map(chars_in, turns))) or 1


def _cut(text: str) -> str:
    return text if len(text) <= EXAMPLE_CHARS else text[:EXAMPLE_CHARS].rpartition(" ")[0]
