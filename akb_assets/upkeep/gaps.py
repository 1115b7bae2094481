"""The gaps of each kind, with what each costs in runs lost."""

import shlex
from collections import defaultdict
from collections.abc import Iterator
from datetime import UTC, datetime, timedelta

from akb_assets.answers.gaps import open_gaps
from akb_assets.knowledge import FailureMode
from akb_assets.rules.published import rules_of
from akb_assets.rules.records import Rule
from akb_assets.skills import library
from akb_assets.skills.document import rules_in
from akb_assets.skills.retirement import naive
from akb_assets.skills.routing import LOADS
from akb_assets.store.ledger import Ledger
from akb_assets.store.snapshots import Snapshot
from akb_assets.upkeep.questions import about_mode, about_source
from akb_assets.upkeep.records import Gap
from akb_assets.upkeep.settings import UpkeepSettings
from akb_assets.upkeep.wording import cut, several, short_source

# Traces do not show what these cost, so they are conventions that rank below a lost run.
DOUBTFUL_RULE_COST, MOST_FOR_A_SOURCE, UNUSED_SKILL_COST = 0.05, 0.9, 0.25
INSTALL_SKILLS = "akb skills export FOLDER"

# A check that catches a wrong change is doing its job. No rule or page would prevent that.
_ORDINARY_WORK = ("tests_fail", "still_reproduces")

_EXCESS_FAILURES = """
    WITH known AS (SELECT episode_id, (outcome = 'failure')::INT AS failed FROM episodes
        WHERE outcome != 'unknown')
    SELECT mode_id, sum(failed) - count(*) * (SELECT avg(failed) FROM known)
    FROM (SELECT DISTINCT mode_id, episode_id FROM occurrences) JOIN known USING (episode_id)
    GROUP BY mode_id"""


def open_modes(snapshot: Snapshot) -> list[FailureMode]:
    return [mode for mode in snapshot.modes.values() if mode.status in ("open", "reopened")]


def mode_costs(snapshot: Snapshot) -> dict[str, float]:
    """The larger of the runs that its wasted tokens would pay for, and its excess of failed runs."""
    tables = snapshot.tables()
    run_tokens = tables.value("SELECT avg(tokens) FROM episodes") or 1
    excess = dict(tables.rows(_EXCESS_FAILURES))
    return {
        mode.id: round(max(mode.wasted_tokens / run_tokens, float(excess.get(mode.id, 0))), 2)
        for mode in snapshot.modes.values()
    }


def citing_skills(ledger: Ledger) -> dict[str, str]:
    """For each mode that has an approved rule, its skill."""
    held = library.current_versions(ledger).values()
    return {rule.mode_id: skill.name for skill in held for rule in rules_in(skill.text)}


def in_modes(snapshot: Snapshot, ledger: Ledger) -> Iterator[Gap]:
    costs, approved = mode_costs(snapshot), citing_skills(ledger)
    drafts = library.pending_drafts(ledger).values()
    drafted = {rule.mode_id: each for each in drafts for rule in rules_in(each.content["text"])}
    for mode in open_modes(snapshot):
        draft = drafted.get(mode.id)
        if approved.keys() & {mode.id, *mode.merged} or not (draft or _wants_a_rule(mode)):
            continue
        gap = Gap(
            kind="no_skill" if draft or mode.recovery else "no_recovery",
            id=mode.id,
            title=mode.name,
            question="",
            draft=draft.target if draft else "",
            cost=costs[mode.id],
            counted_over=f"{mode.support:,} of {several(snapshot.report['episodes'], 'episode')}",
            command=f"akb proposals show {draft.id}" if draft else f"akb failures {mode.id}",
        )
        # Agents may get past an unknown error without showing how, and a page can say how.
        if not (draft or (mode.recovery and mode.cause)):
            gap.question, gap.error, gap.tool = about_mode(mode)
        yield gap


def _wants_a_rule(mode: FailureMode) -> bool:
    """What lies in the environment is cured there, and the advice says how."""
    is_environment = "environment" in (mode.kind, mode.subject)
    return mode.cause not in _ORDINARY_WORK and not (is_environment and mode.recovery)


def in_questions(ledger: Ledger) -> Iterator[Gap]:
    for asked in open_gaps(ledger):
        yield Gap(
            kind="question",
            id=asked.id,
            title=asked.question,
            question=asked.question,
            cost=asked.count,
            counted_over="asked once" if asked.count == 1 else f"asked {asked.count:,} times",
            command="akb docs add PATH_OR_URL",
        )


def in_cells(snapshot: Snapshot, limits: UpkeepSettings) -> Iterator[Gap]:
    """A cell whose outcomes are all unknown lacks labels, not knowledge."""
    sql = "SELECT cell_id, count(*) FROM episodes WHERE outcome = 'failure' GROUP BY cell_id"
    failures = dict(snapshot.tables().rows(sql))
    for cell in snapshot.cells.values():
        has_success = any(each.outcome == "success" for each in cell.exemplars)
        failed = failures.get(cell.cell_id)
        if failed and cell.episodes >= limits.busy_cell_episodes and not has_success:
            counted = f"{failed:,} of its {cell.episodes:,} episodes failed"
            if top := max(cell.failure_modes, key=lambda mode: mode.support, default=None):
                counted += f'; start with "{cut(top.name)}", in {top.support:,}'
            yield Gap(
                kind="no_success",
                id=cell.cell_id,
                title=cell.cell_id,
                question="",
                cost=failed,
                counted_over=counted,
                command=shlex.join(["akb", "cells", cell.cell_id]),
            )


def in_rules(snapshot: Snapshot, limits: UpkeepSettings) -> Iterator[Gap]:
    """One gap a source. A rule is old only if every source of it is dated, and old."""
    days = timedelta(days=limits.old_source_days)
    limit = (datetime.now(UTC) - days).date().isoformat()
    doubtful: dict[str, list[Rule]] = defaultdict(list)
    for rule in rules_of(snapshot):
        if rule.stale or all(each.date and each.date < limit for each in rule.evidence):
            doubtful[rule.evidence[0].document_id].append(rule)
    for document_id, rules in doubtful.items():
        first, changed = rules[0].evidence[0], [rule for rule in rules if rule.stale]
        why = "whose source has changed" if changed else f"dated {first.date}"
        yield Gap(
            kind="old_rules",
            id=document_id,
            title=short_source(first.source),
            question=about_source(first.source, next(iter(rules[0].headings), "")),
            cost=round(min(DOUBTFUL_RULE_COST * len(rules), MOST_FOR_A_SOURCE), 2),
            counted_over=f"{several(len(changed or rules), 'rule')} {why}",
            command=f"akb rules {changed[0].id}" if changed else f"akb docs show {document_id}",
        )


def loaded_skills(snapshot: Snapshot) -> list[str]:
    sql = f"SELECT DISTINCT skill FROM ({LOADS.format(episodes='episodes')}) ORDER BY skill"
    return [name for (name,) in snapshot.tables().rows(sql)]


def in_skills(snapshot: Snapshot, ledger: Ledger, limits: UpkeepSettings) -> Iterator[Gap]:
    """The user's own skills were there before AKB knew them; AKB's only since their approval."""
    loaded = loaded_skills(snapshot)
    in_use = {*loaded, *ledger.pins(library.BLOCK_PIN)}
    for name in sorted(library.current_versions(ledger).keys() - in_use):
        first = library.get_skill(ledger, name, 1)
        chances = snapshot.tables().value(
            "SELECT count(*) FROM episodes WHERE $is_own OR started_at >= $since",
            is_own=first.origin == "added",
            since=naive(first.created_at),
        )
        if chances >= limits.unused_skill_episodes:
            yield Gap(
                kind="unused_skill",
                id=name,
                title=name,
                question="",
                cost=UNUSED_SKILL_COST,
                counted_over=several(chances, "episode"),
                command=f"akb skills effect {name}" if loaded else INSTALL_SKILLS,
            )
