"""Does a model take up the skills that AKB writes? Four arms, on held-out failure points.

python -m benchmarks.replay --base-url http://127.0.0.1:8080/v1 --model NAME

Each skill is written from the search's tasks and tried on the others. Every arm gets the same
history, cut just after the error. No model judges: an action that needs a judge is no win, and so
the modes are the commonest ones whose best recovery is not an edit to code.
"""

import argparse
import re
import sys
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass

from akb_assets.errors import AkbError
from akb_assets.knowledge import FailureMode
from akb_assets.llm.client import Models
from akb_assets.llm.settings import LlmSettings
from akb_assets.settings import Settings
from akb_assets.skills.optimizing.cases import chosen, failure_cases
from akb_assets.skills.optimizing.evidence import search_evidence
from akb_assets.skills.optimizing.points import Point
from akb_assets.skills.optimizing.replay import Replay, reminder_at
from akb_assets.skills.optimizing.scoring import judge, proven_recoveries
from akb_assets.skills.rewriting import local_rewrite
from akb_assets.statistics import wilson
from akb_assets.store.snapshots import Snapshot
from benchmarks.harness import built, print_table, swe_bench

ARMS = NONE, SYSTEM, AFTER, UNRELATED = (
    "no skill",
    "skill in the system prompt",
    "rule after the error",
    "unrelated skill after the error",
)
TARGET_POINTS = 50
MIN_POINTS = 5

_EDITS_CODE = re.compile(r"edit |correct the |write the ")
_UNRELATED = """### Release notes are hard to scan

- When: about to write release notes, a changelog entry or the summary of a version.
- Do: group the entries under Added, Changed and Fixed, and begin each with a verb in the past tense.
- Do: put breaking changes first, and say in one sentence what a user must do about each.
- Not: listing every commit; thanking contributors in the middle of an entry; internal ticket names.
- Do: keep each entry to one line, and link to the page of the manual that explains the feature.
- Not: words such as various, several and miscellaneous, which tell the reader nothing.
"""


@dataclass
class Subject:
    mode: FailureMode
    skill: str
    points: list[Point]

    def delivery(self, arm: str, point: Point) -> dict[str, str]:
        rule = reminder_at(point, self.skill, self.mode.id)
        unrelated = (_UNRELATED * (len(rule) // len(_UNRELATED) + 1))[: len(rule)]
        return {
            NONE: {},
            SYSTEM: {"in_system": self.skill},
            AFTER: {"at_end": rule},
            UNRELATED: {"at_end": unrelated},
        }[arm]


def subjects(
    settings: Settings, snapshot: Snapshot, models: Models, most: int
) -> Iterator[Subject]:
    modes, scopes = search_evidence(settings, snapshot, snapshot.modes)
    replay = Replay(models, snapshot.workspace, modes, "after_error")
    for mode in modes:
        best = next(iter(proven_recoveries(mode)), None)
        skill = local_rewrite(None, [mode], scopes=scopes)
        if skill and best and not _EDITS_CODE.match(best):
            cases = failure_cases(snapshot, [mode.id])
            held_out = chosen(cases, ["validation", "gate"], most, replay.can_score)
            if len(held_out) >= min(MIN_POINTS, most):
                yield Subject(mode, skill, [*filter(None, map(replay.point, held_out))])


def play(replay: Replay, models: Models, subject: Subject, arm: str) -> Counter[str]:
    actions = models.run_all(
        replay.next_action(point, True, **subject.delivery(arm, point)) for point in subject.points
    )
    judged = Counter(
        judge(point, subject.mode, calls)
        for point, calls in zip(subject.points, actions, strict=True)
    )
    print(f"{subject.mode.name}; {arm}", file=sys.stderr)
    for (verdict, action), count in judged.most_common():
        print(f"  {count} {verdict}: {action or '-'}", file=sys.stderr)
    return Counter(each.verdict for each in judged.elements())


def report(played: list[Subject], results: dict[str, list[Counter[str]]]) -> None:
    def wins(verdicts: Counter[str]) -> str:
        low, high = wilson(verdicts["win"], verdicts.total())
        return f"{verdicts['win']} of {verdicts.total()} ({low:.0%} to {high:.0%})"

    totals = {arm: sum(results[arm], Counter[str]()) for arm in ARMS}
    rows = [
        [subject.mode.name, *(wins(results[arm][at]) for arm in ARMS)]
        for at, subject in enumerate(played)
    ]
    rows.append(["All", *(wins(totals[arm]) for arm in ARMS)])
    print_table("Wins, with 95% intervals", ["Failure mode", *ARMS], rows)
    kinds = sorted(set().union(*totals.values()))
    rows = [[kind, *(str(totals[arm][kind]) for arm in ARMS)] for kind in kinds]
    print_table("All verdicts", ["Verdict", *ARMS], rows)
    rate = {arm: 100 * totals[arm]["win"] / totals[arm].total() for arm in ARMS}
    better = max(SYSTEM, AFTER, key=rate.__getitem__)
    print(
        f"The better delivery, {better}: {rate[better] - rate[NONE]:+.0f} points over no skill and "
        f"{rate[better] - rate[UNRELATED]:+.0f} over the unrelated one. Target: {TARGET_POINTS}."
    )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--base-url", required=True, help="A key goes in AKB_MODEL_KEY.")
    parser.add_argument("--model", required=True)
    parser.add_argument("--modes", type=int, default=3)
    parser.add_argument("--points", type=int, default=12, help="The most for each mode.")
    parser.add_argument("--context", type=int, default=700, help="Tokens of history.")
    parser.add_argument("--reply", type=int, default=160, help="The most tokens in a reply.")
    parser.add_argument("--concurrency", type=int, default=1)
    parser.add_argument("--tools", action="store_true", help="The model has tool calling.")
    options = parser.parse_args()
    llm = LlmSettings(
        base_url=options.base_url,
        student=options.model,
        student_tools=options.tools,
        replay_tokens=options.context,
        max_output_tokens=options.reply,
        concurrency=options.concurrency,
        timeout_seconds=600,
        max_calls=len(ARMS) * options.modes * options.points * 2,
    )
    with built(swe_bench()) as build:
        settings = build.settings.model_copy(update={"llm": llm})
        with Models(settings, build.workspace) as models:
            snapshot = Snapshot.current(build.workspace)
            played = list(subjects(settings, snapshot, models, options.points))[: options.modes]
            replay = Replay(models, build.workspace, [], "after_error")
            # Arm by arm, since a server keeps the prefix of the request before.
            report(played, {arm: [play(replay, models, s, arm) for s in played] for arm in ARMS})
            print(f"{options.model}: {models.usage}")


if __name__ == "__main__":
    try:
        main()
    except AkbError as error:
        sys.exit(str(error))
