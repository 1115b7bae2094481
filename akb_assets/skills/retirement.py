"""Tells whether a failure has stopped by itself, as against through its rule."""

from collections.abc import Mapping, Sequence
from datetime import datetime

from msgspec import Struct

from akb_assets.knowledge import FailureMode
from akb_assets.skills.document import rules_in
from akb_assets.skills.library import BLOCK_PIN, versions
from akb_assets.skills.routing import LOADS
from akb_assets.store.ledger import Ledger
from akb_assets.store.warehouse import Warehouse

MIN_QUIET_EPISODES = 20
MAX_CHANCE = 0.01

# Only an episode that makes the call, in a topic that had the failure, could have had it. Where
# traces never record that the skill is loaded, any episode after its approval may have read it.
_CHANCES = f"""
    WITH loads AS ({LOADS.format(episodes="scrubbed_episodes")}),
    struck AS (SELECT DISTINCT mode_id, topic FROM occurrences JOIN cell_members USING (episode_id)),
    calls AS (
        SELECT mode_id, topic, unnest(calls) AS action FROM watched JOIN struck USING (mode_id)),
    exposed AS (
        SELECT DISTINCT mode_id, episode_id
        FROM steps JOIN cell_members USING (episode_id) JOIN calls USING (topic, action)
        WHERE is_first_use)
    SELECT mode_id, count(*) FILTER (started_at IS NULL OR started_at <= last_seen),
        count(*) FILTER (started_at > last_seen AND loads.skill IS NULL
            AND (started_at < since OR (needs_loading AND watched.skill IN (SELECT skill FROM loads))))
    FROM exposed JOIN watched USING (mode_id) JOIN scrubbed_episodes USING (episode_id)
    LEFT JOIN loads ON loads.episode_id = exposed.episode_id AND loads.skill = watched.skill
    GROUP BY mode_id"""


class _Watched(Struct):
    mode_id: str
    calls: list[str]
    last_seen: datetime
    skill: str
    since: datetime
    needs_loading: bool


def stopped_modes(
    warehouse: Warehouse, ledger: Ledger, modes: Sequence[FailureMode], cited: Mapping[str, str]
) -> set[str]:
    """Those that episodes which cannot have read the rule no longer show.

    `cited` names the skill that holds a mode's rule.
    """
    in_block, watched = ledger.pins(BLOCK_PIN), []
    for mode in modes:
        if mode.last_seen and mode.actions:
            skill = cited.get(mode.id, "")
            since = _first_cited(ledger, mode, skill) if skill else datetime.max
            last_seen, needs_loading = naive(mode.last_seen), skill not in in_block
            watched.append(_Watched(mode.id, mode.actions, last_seen, skill, since, needs_loading))
    warehouse.store("watched", _Watched, watched, temporary=True)
    support = {mode.id: mode.support for mode in modes}
    return {
        mode_id
        for mode_id, earlier, quiet in warehouse.rows(_CHANCES)
        if quiet >= MIN_QUIET_EPISODES
        and (1 - support[mode_id] / max(earlier, support[mode_id])) ** quiet < MAX_CHANCE
    }


def _first_cited(ledger: Ledger, mode: FailureMode, skill: str) -> datetime:
    ids = {mode.id, *mode.merged}
    citing = (v for v in versions(ledger, skill) if ids & {r.mode_id for r in rules_in(v.text)})
    return min((naive(each.created_at) for each in citing), default=datetime.min)


def naive(moment: str) -> datetime:
    """A time in UTC, as the warehouse keeps it."""
    return datetime.fromisoformat(moment).replace(tzinfo=None)
