"""Builds the failure modes, with their occurrences and recoveries in tables beside them."""

import msgspec
from msgspec import Struct

from akb_assets.failures import curation
from akb_assets.failures.describing import Description, describe_error
from akb_assets.failures.describing_conduct import describe_behaviour, describe_correction
from akb_assets.failures.describing_silent import describe_silent
from akb_assets.failures.grouping import Facts, gather_facts, grouping_sql
from akb_assets.failures.identity import mode_id_sql
from akb_assets.failures.silent import Pattern, mine_silent
from akb_assets.failures.trends import trends
from akb_assets.knowledge import Evidence, FailureMode, Trend
from akb_assets.store.warehouse import Warehouse


class ModeRow(Struct):
    id: str
    name: str
    kind: str
    status: str
    support: int
    occurrences: int
    wasted_tokens: int
    recovery: str | None
    document: str


class RecoveryRow(Struct):
    mode_id: str
    rank: int
    action: str
    worked: int
    tried: int


class _Merge(Struct):
    own_id: str
    target_id: str


# A value enters an attempt's wording where several tasks and nearly all its cures share it, or
# where it is the very thing that the mode is about.
_SHARED_VALUES = """
    WITH found AS NOT MATERIALIZED (FROM findings JOIN mode_signatures USING (kind, signature)),
    tries AS (SELECT own_id, attempt, count(*) FILTER (worked) AS cures FROM found GROUP BY ALL)
    SELECT own_id, attempt, filler, true AS is_shared
    FROM found JOIN scrubbed_episodes USING (episode_id) JOIN tries USING (own_id, attempt)
    WHERE filler != '' GROUP BY own_id, attempt, filler, cures
    HAVING (count(DISTINCT coalesce(task, episode_id)) > 1
            AND count(*) FILTER (worked) >= 0.8 * greatest(cures, 1))
        OR bool_and(contains(mode_signature, value) AND filler = ' ' || value || '`')"""

# A silent failure wastes its whole run.
_OCCURRENCES = """
    WITH before AS (
        SELECT episode_id, silent.signature, arg_max(action, step) AS previous_action
        FROM silent_occurrences AS silent JOIN steps USING (episode_id)
        WHERE steps.turn < silent.turn AND kind != 'plan' GROUP BY ALL),
    found AS (
        SELECT own_id, mode_signature, findings.* FROM findings JOIN mode_signatures
            USING (kind, signature)
        UNION ALL BY NAME
        SELECT own_id, mode_signature, episode_id, turn, kind, signature, '' AS cause,
            '' AS message, previous_action, false AS worked, started_at AS seen_at, replies AS wasted_turns,
            tokens AS wasted_tokens, cost_usd AS wasted_usd
        FROM silent_occurrences JOIN mode_signatures USING (signature)
        LEFT JOIN before USING (episode_id, signature)
        JOIN scrubbed_episodes USING (episode_id) WHERE kind = 'silent')
    SELECT coalesce(target_id, own_id) AS mode_id, found.* REPLACE (
        if(is_shared, replace(attempt, slot, filler), attempt) AS attempt,
        if(is_shared, replace(advice, slot, filler), advice) AS advice)
    FROM found LEFT JOIN merges USING (own_id)
    LEFT JOIN shared_values USING (own_id, attempt, filler)"""


def mine(warehouse: Warehouse, pins: curation.Pins, min_support: int) -> list[FailureMode]:
    """Store the modes, and return them by support."""
    with warehouse.transaction():
        patterns = mine_silent(warehouse, min_support)
        merges = [_Merge(*pair) for pair in curation.merges(pins).items()]
        warehouse.store("merges", _Merge, merges, temporary=True)
        warehouse.replace(
            "mode_signatures",
            f"""SELECT *, {mode_id_sql(signature="mode_signature")} AS own_id FROM (
                ({grouping_sql("findings", min_support)}) UNION ALL
                SELECT 'silent', name, name FROM (SELECT unnest($silent::VARCHAR[]) AS name))""",
            silent=list(patterns),
        )
        # In one query, DuckDB takes this for the large side and holds all occurrences in memory.
        warehouse.replace("shared_values", _SHARED_VALUES, temporary=True)
        warehouse.replace("occurrences", _OCCURRENCES)
        trend = trends(warehouse)
        modes = [
            _mode(facts, _describe(facts, patterns), patterns, trend.get(mode_id, Trend()))
            for mode_id, facts in gather_facts(warehouse).items()
        ]
        modes = [curation.curated(mode, pins.get(mode.id, {})) for mode in modes]
        modes.sort(key=lambda mode: (-mode.support, -mode.occurrences, mode.id))
        store_modes(warehouse, modes)
    return modes


def store_modes(warehouse: Warehouse, modes: list[FailureMode]) -> None:
    rows = [
        ModeRow(
            *(mode.id, mode.name, mode.kind, mode.status, mode.support, mode.occurrences),
            *(mode.wasted_tokens, mode.recovery, msgspec.json.encode(mode).decode()),
        )
        for mode in modes
    ]
    warehouse.store("failure_modes", ModeRow, rows)
    recoveries = [
        RecoveryRow(mode.id, rank, each.action, each.worked, each.tried)
        for mode in modes
        for rank, each in enumerate(mode.recoveries, 1)
    ]
    warehouse.store("recoveries", RecoveryRow, recoveries)


def _describe(facts: Facts, patterns: dict[str, Pattern]) -> Description:
    match facts.totals["kind"]:
        case "silent":
            return describe_silent(patterns[facts.totals["signature"]], facts)
        case "behaviour":
            return describe_behaviour(facts)
        case "user_correction":
            return describe_correction(facts)
    return describe_error(facts)


def _mode(
    facts: Facts, described: Description, patterns: dict[str, Pattern], trend: Trend
) -> FailureMode:
    totals = facts.totals
    counts = "support occurrences tasks wasted_turns wasted_tokens wasted_usd first_seen last_seen"
    pattern = patterns.get(totals["signature"]) if totals["kind"] == "silent" else None
    return FailureMode(
        id=totals["mode_id"],
        kind=totals["kind"],
        name=described.name,
        mined_name=described.name,
        signature=described.signature,
        subject=described.subject,
        root_cause=described.root_cause,
        failing_sequence=described.failing_sequence,
        recovery=described.recoveries[0].action if described.recoveries else None,
        recoveries=described.recoveries,
        anti_pattern=described.anti_pattern,
        trend=trend,
        effect=pattern.effect if pattern else None,
        actions=[action for action, _ in facts.prevailing("action", 0.1)],
        cause=pattern.pattern if pattern else totals["cause"],
        error_text=described.error_text,
        fix_terms=list(described.fix_terms),
        merged=totals["merged"] or [],
        evidence=[
            Evidence(
                each["episode_id"], each["turn"], each["message"], each["attempt"], each["worked"]
            )
            for each in facts.examples
        ],
        **{name: totals[name] for name in counts.split()},
    )
