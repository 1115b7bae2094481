"""Gives every episode its cell, and every cell its counts and tool profile."""

from dataclasses import asdict

from msgspec import Struct

from akb_assets.cells.discovery import Topic, assign, discover
from akb_assets.cells.taxonomy import DEFAULT_TOPIC
from akb_assets.readers.values import digest
from akb_assets.store.ledger import Ledger
from akb_assets.store.tables import table_of
from akb_assets.store.warehouse import Warehouse

DISCOVERY_SAMPLE = 5000
ASSIGNED_AT_ONCE = 50_000
TOOLS_IN_PROFILE = 10

_NAMED_TOPIC = "coalesce(labelled_topic, listed_topic, project_topic)"
_MEMBERS = f"""
    SELECT concat_ws('|', persona, intention, topic) AS cell_id, * FROM (
        SELECT episode_id,
            coalesce(labelled_persona, persona) AS persona,
            coalesce(labelled_intention, intention) AS intention,
            coalesce({_NAMED_TOPIC}, found.topic, '{DEFAULT_TOPIC}') AS topic,
            coalesce({_NAMED_TOPIC}, found.topic) IS NULL AS is_default_topic
        FROM scrubbed_episodes LEFT JOIN discovered_topics AS found USING (episode_id))"""
_CELLS = f"""
    WITH tools AS (
        SELECT cell_id, action AS tool, count(*) AS calls,
            count(*) FILTER (status = 'fault') AS faults, count(*) FILTER (is_first_use) AS episodes
        FROM steps JOIN cell_members USING (episode_id) GROUP BY cell_id, action
        QUALIFY row_number() OVER (PARTITION BY cell_id ORDER BY calls DESC, action)
            <= {TOOLS_IN_PROFILE}),
    profiles AS (
        SELECT cell_id,
            list(struct_pack(tool, calls, faults, episodes) ORDER BY calls DESC, tool) AS tools
        FROM tools GROUP BY cell_id),
    counts AS (
        SELECT cell_id, member.persona, member.intention, topic, count(*) AS episodes,
            count(*) FILTER (outcome = 'success') AS successes,
            count(*) FILTER (outcome = 'failure') AS failures,
            sum(calls)::BIGINT AS calls, sum(tokens)::BIGINT AS tokens,
            sum(text_tokens)::BIGINT AS text_tokens,
            round(sum(cost_usd::DECIMAL(24, 8)), 4)::DOUBLE AS spend_usd,
            bit_xor(md5_number_lower(concat_ws(' ', episode_id, outcome, turns)))::VARCHAR
                AS members_digest
        FROM cell_members AS member JOIN scrubbed_episodes USING (episode_id) GROUP BY ALL)
    SELECT counts.*, coalesce(tools, []) AS tool_profile
    FROM counts LEFT JOIN profiles USING (cell_id) ORDER BY episodes DESC, cell_id"""


class Discovered(Struct, gc=False):
    episode_id: str
    seq: int
    topic: str | None


def build_cells(warehouse: Warehouse, ledger: Ledger, listed_topics: list[str]) -> None:
    with warehouse.transaction():
        _discover_topics(warehouse, ledger, listed_topics)
        warehouse.replace("cell_members", _MEMBERS)
        warehouse.replace("cells", _CELLS)


def _discover_topics(warehouse: Warehouse, ledger: Ledger, listed_topics: list[str]) -> None:
    """Topics are pinned once found, so that cells keep their ids as the data grows."""
    unnamed = f"FROM scrubbed_episodes WHERE {_NAMED_TOPIC} IS NULL"
    topics = [Topic(**topic) for topic in ledger.pins("topic").values()]
    sample = warehouse.rows(
        f"SELECT terms {unnamed} ORDER BY md5(episode_id) LIMIT {DISCOVERY_SAMPLE}"
    )
    named = warehouse.rows(f"SELECT DISTINCT {_NAMED_TOPIC} FROM scrubbed_episodes")
    taken = {DEFAULT_TOPIC, *listed_topics, *(name for (name,) in named if name)}
    if sample and (new := discover([terms for (terms,) in sample], topics, taken)):
        with ledger.transaction():
            for topic in new:
                ledger.pin("topic", topic.name, asdict(topic))
        topics = sorted([*topics, *new], key=lambda topic: topic.name)
    if warehouse.state("topics") != digest(topics):
        warehouse.store("discovered_topics", Discovered, [])
        warehouse.set_state("topics", digest(topics))
    warehouse.run(
        "DELETE FROM discovered_topics "
        "WHERE (episode_id, seq) NOT IN (SELECT (episode_id, seq) FROM scrubbed_episodes)"
    )
    while lot := warehouse.rows(
        f"SELECT episode_id, seq, terms FROM ({unnamed}) "
        f"ANTI JOIN discovered_topics USING (episode_id) LIMIT {ASSIGNED_AT_ONCE}"
    ):
        names = assign([terms for _, _, terms in lot], topics)
        rows = [Discovered(row[0], row[1], name) for row, name in zip(lot, names, strict=True)]
        warehouse.append("discovered_topics", table_of(Discovered, rows))
