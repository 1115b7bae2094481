"""Advise: recommends changes from the published knowledge and from the reports over time."""

import json
from collections.abc import Iterator

from akb_assets.errors import UsageError
from akb_assets.store.ledger import Ledger
from akb_assets.store.snapshots import Snapshot
from akb_assets.upkeep import history
from akb_assets.upkeep.config_diff import config_diff
from akb_assets.upkeep.records import Item, Report, Stage
from akb_assets.upkeep.run import Upkeep
from akb_assets.upkeep.setting_advice import on_settings
from akb_assets.upkeep.tool_advice import on_tools
from akb_assets.upkeep.wording import cut, several

LASTING_REPORTS = 3
"""Of different days, before something counts as lasting."""
GROWTH = 1.5
MOST_GROWING = 3


def advise(upkeep: Upkeep) -> Report:
    report = Report(stage="advise", summary="Nothing to recommend.")
    values: dict[tuple[str, ...], object] = {}
    if snapshot := upkeep.snapshot:
        for item, changed in on_settings(upkeep, snapshot):
            item.detail = {".".join(path): value for path, value in changed.items()}
            report.items.append(item)
            values |= changed
        report.items += [*_outcomes(snapshot), *on_tools(upkeep, snapshot, report.problems)]
    report.items += [*_lasting_gaps(upkeep.ledger), *_lasting_faults(upkeep.ledger)]
    try:
        report.diff = config_diff(upkeep.settings, values, upkeep.clean) if values else ""
    except UsageError as error:
        wanted = "; ".join(f"{'.'.join(path)} = {json.dumps(v)}" for path, v in values.items())
        report.problems.append(f"There is no diff to akb.toml, since {error}. Set: {wanted}")
    report.counts = {"recommendations": len(report.items)}
    if report.items:
        report.summary = f"{several(len(report.items), 'recommendation')}."
    return report


def _outcomes(snapshot: Snapshot) -> Iterator[Item]:
    [(unknown, total)] = snapshot.tables().rows(
        "SELECT count(*) FILTER (outcome = 'unknown'), count(*) FROM episodes"
    )
    if unknown > total / 2:
        text = (
            f"{unknown:,} of {several(total, 'episode')} have no outcome. Without outcomes AKB "
            "finds no silent failures, and cannot tell whether a skill raises success."
        )
        yield Item(kind="outcomes", id="outcomes", text=text, command="akb build --outcomes FILE")


def _recent(ledger: Ledger, stage: Stage) -> list[Report]:
    """The last of each day, newest first, or none if they are too few to show what lasts."""
    by_day: dict[str, Report] = {}
    for report in history.reports(ledger, stage):
        if not report.failed:
            by_day.setdefault(report.created_at[:10], report)
    recent = list(by_day.values())[:LASTING_REPORTS]
    return recent if len(recent) == LASTING_REPORTS else []


def _lasting_gaps(ledger: Ledger) -> Iterator[Item]:
    if not (recent := _recent(ledger, "analyze")):
        return
    then, since = {gap.id: gap.cost for gap in recent[-1].gaps}, recent[-1].created_at[:10]
    growing = (g for g in recent[0].gaps if g.id in then and g.cost >= max(GROWTH * then[g.id], 1))
    for gap in list(growing)[:MOST_GROWING]:
        text = (
            f'Take "{cut(gap.title)}" first: it has been a gap since {since}, and its cost has '
            f"grown from {then[gap.id]:g} to {gap.cost:g} runs."
        )
        yield Item(kind="growing_gap", id=gap.id, text=text, command=gap.command)


def _lasting_faults(ledger: Ledger) -> Iterator[Item]:
    if recent := _recent(ledger, "audit"):
        always = set.intersection(*({(i.kind, i.id) for i in each.items} for each in recent))
        if left := [item for item in recent[0].items if (item.kind, item.id) in always]:
            text = (
                f"Every audit since {recent[-1].created_at[:10]} has found the same "
                f"{several(len(left), 'fault')}. Start here: {left[0].text}"
            )
            yield Item(kind="lasting_fault", id=left[0].id, text=text, command=left[0].command)
    if recent := _recent(ledger, "research"):
        for problem in sorted(set.intersection(*(set(each.problems) for each in recent)))[:1]:
            text = f"Research has met this every time since {recent[-1].created_at[:10]}: {problem}"
            yield Item(kind="lasting_fault", id="research", text=text)
