"""Finds what failed runs do differently though nothing raised an error.

Every pattern is defined without looking at outcomes, and only then tested against them. A pattern
defined by what successful runs do would pass the test even on shuffled outcomes.
"""

from dataclasses import dataclass

from msgspec import Struct

from akb_assets.knowledge import Effect
from akb_assets.statistics import Association, Stratum, association, discovery_cutoff
from akb_assets.store.warehouse import Warehouse

FALSE_DISCOVERY_RATE = 0.05
MIN_DIFFERENCE = 0.15
SAME_RUNS_SHARE = 0.8
"""A pattern whose runs are nearly all those of a stronger one adds nothing."""

# A run with an error left standing, or a lapse, has its explanation; here it would only cast
# shadows of that. Runs of one task are not independent: a task that saw both outcomes is a
# stratum of its own, and every other sends one run to be compared with runs of its topic and of
# about its length.
_RUNS = """
    WITH explained AS (
        SELECT episode_id FROM findings WHERE cause != 'out_of_context'
        GROUP BY episode_id, signature HAVING NOT bool_or(worked AND kind != 'behaviour')),
    graded AS (
        SELECT episode_id, coalesce(task, episode_id) AS task, topic, calls, last_reply,
            outcome = 'failure' AS failed
        FROM scrubbed_episodes JOIN cell_members USING (episode_id)
        ANTI JOIN explained USING (episode_id) WHERE outcome != 'unknown'),
    mixed AS (SELECT task FROM graded GROUP BY task HAVING count(DISTINCT failed) = 2),
    single AS (
        FROM graded ANTI JOIN mixed USING (task)
        QUALIFY row_number() OVER (PARTITION BY task ORDER BY md5(episode_id)) = 1)
    SELECT episode_id, failed, last_reply, true AS within, task AS stratum
    FROM graded SEMI JOIN mixed USING (task)
    UNION ALL
    SELECT episode_id, failed, last_reply, false,
        concat(topic, ' ', floor(2.999 * percent_rank() OVER (PARTITION BY topic ORDER BY calls)))
    FROM single"""

# What all runs of a stratum do alike can tell nothing, and is most of what they do.
_VARYING = """
    WITH size AS (SELECT within, stratum, count(*) AS runs FROM compared_runs GROUP BY ALL),
    counted AS (
        SELECT within, stratum, facet, subject, count(*) AS times,
            min(hash(value)) != max(hash(value)) AS has_values
        FROM traits JOIN compared_runs USING (episode_id)
        WHERE facet NOT IN ('file', 'answer')
            AND if(within, facet != 'order', facet NOT IN ('argument', 'times'))
        GROUP BY ALL),
    shares AS (
        SELECT *, times / runs AS share, facet IN ('look', 'act', 'run') AS is_step
        FROM counted JOIN size USING (within, stratum))
    SELECT within, stratum, facet, subject, has_values,
        is_step AND share >= 1 / 3 AND (within, stratum, subject) NOT IN (
            SELECT (within, stratum, subject) FROM shares WHERE is_step AND share = 1) AS is_usual,
        share <= 2 / 3 AND (facet IN ('act', 'gave_up', 'order') OR (facet = 'run' AND NOT within))
            AS is_unusual
    FROM shares WHERE has_values OR is_usual OR is_unusual"""
_VARYING_TRAITS = """
    FROM traits JOIN compared_runs USING (episode_id)
    JOIN varying_subjects USING (within, stratum, facet, subject)"""

# `departs` marks a run that shows the pattern. The runs of a stratum that have no row for a
# pattern depart from it if the pattern is an omission, and otherwise do not.
_SHOWN = """
    WITH given AS (
        SELECT episode_id, failed, stratum, facet, subject, min(turn) AS turn,
            list_sort(list(value)) AS value
        FROM varying_traits WHERE has_values GROUP BY ALL),
    tally AS (
        SELECT stratum, facet, subject, value, count(*) AS runs FROM given GROUP BY ALL),
    commonest AS (
        SELECT stratum, facet, subject, min(value) AS usual FROM (
            FROM tally WHERE runs > 1
            QUALIFY runs = max(runs) OVER (PARTITION BY stratum, facet, subject))
        GROUP BY ALL)
    SELECT 'omits' AS pattern, subject, within, stratum, episode_id, failed, turn, false AS departs
    FROM varying_traits WHERE is_usual
    UNION ALL
    SELECT if(facet = 'act' OR facet = 'run', 'adds', facet), subject, within, stratum, episode_id,
        failed, turn, true
    FROM varying_traits WHERE is_unusual
    UNION ALL
    SELECT facet, subject, true, stratum, episode_id, failed, turn, value != usual
    FROM given JOIN commonest USING (stratum, facet, subject)"""

_STRATA = """
    WITH size AS (
        SELECT within, stratum, count(*) AS runs, sum(failed::INT) AS failures
        FROM compared_runs GROUP BY ALL),
    counted AS (
        SELECT pattern, subject, within, stratum,
            count(*) FILTER (departs) AS off, count(*) FILTER (departs AND failed) AS off_failed,
            count(*) FILTER (NOT departs) AS kept,
            count(*) FILTER (NOT departs AND failed) AS kept_failed
        FROM (SELECT DISTINCT * EXCLUDE (turn) FROM shown) GROUP BY ALL)
    SELECT * FROM (
        SELECT pattern, subject, within, stratum,
            if(pattern = 'omits', runs - kept, off)::BIGINT AS exposed,
            if(pattern = 'omits', failures - kept_failed, off_failed)::BIGINT AS exposed_failed,
            if(pattern IN ('omits', 'argument', 'times'), kept, runs - off)::BIGINT AS others,
            if(pattern IN ('omits', 'argument', 'times'), kept_failed, failures - off_failed)::BIGINT
                AS others_failed
        FROM counted JOIN size USING (within, stratum))
    WHERE exposed > 0 AND others > 0"""

# A failed run is evidence only where the pattern goes with failure in its own stratum, and only
# if the call in question did not raise an error there.
_OCCURRENCES = """
    WITH telling AS (
        FROM strata JOIN silent_patterns USING (pattern, subject, within)
        WHERE exposed_failed / exposed > others_failed / others
            AND (NOT within OR exposed - exposed_failed <= (others - others_failed) / 2)),
    departed AS (
        SELECT signature, subject, episode_id, turn
        FROM telling JOIN shown USING (pattern, subject, within, stratum) WHERE departs AND failed
        UNION
        SELECT signature, subject, episode_id, last_reply
        FROM telling JOIN compared_runs USING (within, stratum)
        ANTI JOIN shown USING (pattern, subject, episode_id)
        WHERE pattern = 'omits' AND failed)
    SELECT signature, episode_id, min(turn) AS turn FROM departed
    ANTI JOIN (SELECT episode_id, action AS subject FROM steps WHERE status = 'fault')
        USING (episode_id, subject)
    GROUP BY ALL"""

# A run that gave up never came to its last step, so leaving that out is no fault of its own.
_AFTER_GIVING_UP = """
    DELETE FROM silent_occurrences
    WHERE signature IN (
            SELECT signature FROM silent_patterns WHERE pattern = 'omits'
                AND subject IN (SELECT subject FROM traits WHERE facet = 'act'))
        AND episode_id IN (
            SELECT episode_id FROM silent_occurrences JOIN silent_patterns USING (signature)
            WHERE pattern = 'gave_up')"""

_STEPS = {
    "compared_runs": _RUNS,
    "varying_subjects": _VARYING,
    "varying_traits": _VARYING_TRAITS,
    "shown": _SHOWN,
    "strata": _STRATA,
}
_SIGNATURES = {
    "omits": "leaves out {}",
    "adds": "adds {}",
    "argument": "another value for {}",
    "times": "another number of calls to {}",
    "gave_up": "gives up{}",
    "order": "the sequence {}",
}


def signature_of(pattern: str, subject: str) -> str:
    return _SIGNATURES[pattern].format(subject.replace("\n", ", then "))


class _Key(Struct):
    pattern: str
    subject: str
    within: bool
    signature: str


@dataclass(frozen=True)
class Pattern:
    pattern: str
    subject: str
    within: bool
    strata: list[Stratum]
    association: Association

    @property
    def signature(self) -> str:
        return signature_of(self.pattern, self.subject)

    @property
    def totals(self) -> Stratum:
        return Stratum(*map(sum, zip(*self.strata, strict=True)))

    @property
    def effect(self) -> Effect:
        difference, low, high, p_value = self.association
        return Effect(
            round(difference, 3),
            (round(low, 3), round(high, 3)),
            float(f"{p_value:.2g}"),
            "within tasks" if self.within else "across tasks",
            self.totals.exposed + self.totals.others,
        )


def mine_silent(warehouse: Warehouse, min_support: int) -> dict[str, Pattern]:
    """Return the patterns by signature, and leave their runs in `silent_occurrences`."""
    for table, query in _STEPS.items():
        warehouse.replace(table, query, temporary=True)
    tested = []
    for pattern, subject, within, rows in warehouse.rows(
        "SELECT pattern, subject, within, "
        "list([exposed, exposed_failed, others, others_failed] ORDER BY stratum) FROM strata "
        "GROUP BY pattern, subject, within HAVING least(sum(exposed), sum(others)) >= $least",
        least=min_support,
    ):
        strata = [Stratum(*row) for row in rows]
        tested.append(Pattern(pattern, subject, within, strata, association(strata)))
    cutoff = discovery_cutoff([each.association.p_value for each in tested], FALSE_DISCOVERY_RATE)
    found: dict[str, Pattern] = {}
    for each in sorted(tested, key=lambda each: (each.association.p_value, each.signature)):
        if each.association.p_value <= cutoff and each.association.difference >= MIN_DIFFERENCE:
            found.setdefault(each.signature, each)
    keys = [_Key(each.pattern, each.subject, each.within, name) for name, each in found.items()]
    warehouse.store("silent_patterns", _Key, keys, temporary=True)
    warehouse.replace("silent_occurrences", _OCCURRENCES, temporary=True)
    warehouse.run(_AFTER_GIVING_UP)
    warehouse.drop(*_STEPS)
    return _distinct(warehouse, found, min_support)


def _distinct(warehouse: Warehouse, found: dict[str, Pattern], least: int) -> dict[str, Pattern]:
    pairs = warehouse.rows(
        "SELECT one.signature, other.signature, count(*) FROM silent_occurrences AS one "
        "JOIN silent_occurrences AS other USING (episode_id) GROUP BY ALL"
    )
    shared = {(one, other): count for one, other, count in pairs}
    kept: dict[str, Pattern] = {}
    for signature, pattern in found.items():
        support = shared.get((signature, signature), 0)
        overlap = max((shared.get((signature, other), 0) for other in kept), default=0)
        if support >= least and overlap < SAME_RUNS_SHARE * support:
            kept[signature] = pattern
    return kept
