"""Chooses the few episodes that show a cell's modes, recoveries and successes, and weighs them."""

from collections import defaultdict
from dataclasses import dataclass, field

from akb_assets.cells.excerpts import Moment
from akb_assets.store.warehouse import Warehouse

COMPRESSION = 55
BUDGET_TOKENS = (3500, 40_000)
"""A cell's exemplars get a `COMPRESSION`th of its tokens, within these bounds."""
EPISODE_TOKENS = 220
MOMENT_TOKENS = 280
ENOUGH_COVERAGE = 0.97
CANDIDATES_FOR_MODE = 12

_CELL_MODES = """
    SELECT cell_id, mode_id, count(DISTINCT episode_id) AS support, bool_or(worked) AS has_recovery
    FROM occurrences JOIN cell_members USING (episode_id)
    SEMI JOIN (SELECT id AS mode_id FROM failure_modes WHERE status != 'muted') USING (mode_id)
    GROUP BY ALL"""

# Where a mode has a recovery in the cell, only an episode that recovered shows it.
_SHOWABLE = """
    SELECT cell_id, episode_id, outcome, support,
        (mode_id, turn, step, result_turn, remedy_step, retry_step, worked, message) AS moment, mode_id
    FROM {} JOIN cell_members USING (episode_id) JOIN cell_modes USING (cell_id, mode_id)
    JOIN scrubbed_episodes USING (episode_id) WHERE worked OR NOT has_recovery
    QUALIFY row_number() OVER (PARTITION BY episode_id, mode_id ORDER BY turn, step) = 1"""

_CANDIDATES = f"""
    WITH reach AS (SELECT episode_id, sum(support) AS reach FROM showable GROUP BY episode_id),
    best AS (
        SELECT episode_id FROM showable JOIN reach USING (episode_id)
        QUALIFY row_number() OVER (
            PARTITION BY cell_id, mode_id, outcome ORDER BY reach DESC, md5(episode_id))
            <= {CANDIDATES_FOR_MODE})
    SELECT cell_id, episode_id, outcome, list(moment ORDER BY support DESC, mode_id)
    FROM showable SEMI JOIN best USING (episode_id)
    GROUP BY cell_id, episode_id, outcome ORDER BY md5(episode_id)"""

# The episodes of a cell, by outcome and set of modes, each group with one to stand for it.
_GROUPS = """
    WITH modes AS (
        SELECT episode_id, list_sort(list(DISTINCT mode_id)) AS modes FROM occurrences GROUP BY ALL)
    SELECT cell_id, outcome, coalesce(modes, []) AS modes, count(*) AS episodes,
        arg_min(episode_id, md5(episode_id))
    FROM cell_members JOIN scrubbed_episodes USING (episode_id) LEFT JOIN modes USING (episode_id)
    GROUP BY ALL ORDER BY episodes DESC, 5"""


@dataclass
class Pick:
    episode_id: str
    outcome: str
    moments: list[Moment] = field(default_factory=list)
    stands_for: int = 0


@dataclass
class _Group:
    outcome: str
    modes: list[str]
    episodes: int
    member: str


def find_showable(warehouse: Warehouse, occurrences: str = "occurrences") -> None:
    """Leave in `showable` the moments at which an episode could show each of its modes."""
    warehouse.replace("showable", _SHOWABLE.format(occurrences), temporary=True)


def choose_exemplars(warehouse: Warehouse) -> dict[str, list[Pick]]:
    warehouse.replace("cell_modes", _CELL_MODES)
    find_showable(warehouse)
    candidates: dict[str, list[Pick]] = defaultdict(list)
    for cell_id, episode_id, outcome, moments in warehouse.rows(_CANDIDATES):
        candidates[cell_id].append(Pick(episode_id, outcome, [Moment(*each) for each in moments]))
    groups: dict[str, list[_Group]] = defaultdict(list)
    for cell_id, *group in warehouse.rows(_GROUPS):
        groups[cell_id].append(_Group(*group))
    support: dict[str, dict[str, int]] = defaultdict(dict)
    for cell_id, mode_id, count in warehouse.rows(
        "SELECT cell_id, mode_id, support FROM cell_modes"
    ):
        support[cell_id][mode_id] = count
    chosen = {}
    for cell_id, tokens in warehouse.rows("SELECT cell_id, text_tokens FROM cells"):
        budget = min(max(tokens // COMPRESSION, BUDGET_TOKENS[0]), BUDGET_TOKENS[1])
        picks = _cover(candidates[cell_id], support[cell_id], budget)
        chosen[cell_id] = _weighed(picks, groups[cell_id])
    return chosen


def _cover(candidates: list[Pick], support: dict[str, int], budget: int) -> list[Pick]:
    """Greedily, the most support not yet shown for the tokens spent."""
    picks: list[Pick] = []
    left = dict(support)
    while sum(left.values()) > (1 - ENOUGH_COVERAGE) * sum(support.values()):
        room = (budget - EPISODE_TOKENS) // MOMENT_TOKENS
        offers = [
            Pick(
                each.episode_id, each.outcome, [m for m in each.moments if m.mode_id in left][:room]
            )
            for each in (candidates if room > 0 else ())
        ]
        offers = [offer for offer in offers if offer.moments]
        if not offers:
            break
        best = max(offers, key=lambda p: sum(left[m.mode_id] for m in p.moments) / _cost(p))
        picks.append(best)
        budget -= _cost(best)
        for moment in best.moments:
            del left[moment.mode_id]
    return picks


def _cost(pick: Pick) -> int:
    return EPISODE_TOKENS + MOMENT_TOKENS * len(pick.moments)


def _weighed(picks: list[Pick], groups: list[_Group]) -> list[Pick]:
    """Each episode counts for the exemplar of its own outcome that shows most of its modes."""
    for group in groups:
        alike = [pick for pick in picks if pick.outcome == group.outcome]
        is_plain_success = group.outcome == "success" and not group.modes
        if not alike or (
            is_plain_success and 4 * group.episodes >= sum(g.episodes for g in groups)
        ):
            alike = [Pick(group.member, group.outcome)]
            picks += alike
        shared = [sum(moment.mode_id in group.modes for moment in pick.moments) for pick in alike]
        nearest = [pick for pick, count in zip(alike, shared, strict=True) if count == max(shared)]
        for at, pick in enumerate(nearest):
            pick.stands_for += (group.episodes + at) // len(nearest)
    for pick in picks:
        donors = [each for each in picks if each.outcome == pick.outcome]
        if not pick.stands_for:
            max(donors, key=lambda each: each.stands_for).stands_for -= 1
            pick.stands_for = 1
    return sorted(picks, key=lambda pick: -pick.stands_for)
