"""The advice that is a change to akb.toml: a scrub pattern, a topic or a threshold."""

import tomllib
from collections import Counter
from collections.abc import Iterator

from akb_assets.cells.taxonomy import topic_name
from akb_assets.store.snapshots import Snapshot
from akb_assets.upkeep import repairs
from akb_assets.upkeep.config_diff import Values, config_text
from akb_assets.upkeep.duplicates import NEARLY_SAME
from akb_assets.upkeep.records import Item
from akb_assets.upkeep.run import Upkeep

Advice = tuple[Item, Values]

ENOUGH = 3
"""Values or decisions, before they are taken for a pattern."""
TOPIC_SHARE = 0.1

# A pattern is made of these words alone, so that nothing from the data can reach the file.
_PEOPLE = (
    "emp employee staff badge cust customer client acct account member patient mrn student "
    "subscriber driver claimant"
).split()
_IDENTIFIERS = rf"""
    SELECT lower(regexp_extract(id, '^[A-Za-z]+')) AS prefix, count(DISTINCT id) FROM (
        SELECT unnest(regexp_extract_all(text, '(?i)\b(?:{"|".join(_PEOPLE)})[-_#]?\d{{4,}}\b')) AS id
        FROM (SELECT request AS text FROM episodes UNION ALL SELECT last_reply FROM episodes
            UNION ALL SELECT text FROM passages))
    GROUP BY prefix HAVING count(DISTINCT id) >= {ENOUGH} ORDER BY prefix"""


def on_settings(upkeep: Upkeep, snapshot: Snapshot) -> Iterator[Advice]:
    yield from _scrub_patterns(upkeep, snapshot)
    yield from _topics(upkeep, snapshot)
    yield from _min_support(upkeep, snapshot)
    yield from _similarity(upkeep)


def _scrub_patterns(upkeep: Upkeep, snapshot: Snapshot) -> Iterator[Advice]:
    for prefix, count in snapshot.tables().rows(_IDENTIFIERS):
        if (label := f"{prefix}_number") not in upkeep.settings.scrub.patterns:
            text = (
                f"{count:,} different ids of the form {prefix.upper()}-digits are stored "
                "unscrubbed. If they stand for people, add this scrub pattern."
            )
            pattern = rf"(?i)\b{prefix}[-_#]?\d{{4,}}\b"
            item = Item(kind="scrub_pattern", id=label, text=text)
            yield item, {("scrub", "patterns", label): pattern}


def _topics(upkeep: Upkeep, snapshot: Snapshot) -> Iterator[Advice]:
    """Its keywords are the words of its name, which every cell id shows already."""
    settings, sizes = upkeep.settings, Counter[str]()
    for cell in snapshot.cells.values():
        sizes[cell.cell_id.rpartition("|")[2]] += cell.episodes
    least = max(settings.upkeep.busy_cell_episodes, TOPIC_SHARE * sizes.total())
    # A [topics] table replaces the built-in ones, so those in use must move into it.
    is_listed = "topics" in tomllib.loads(config_text(settings))
    kept: Values = {
        ("topics", name): words
        for name, words in settings.topics.items()
        if not is_listed and topic_name(name) in sizes
    }
    found = upkeep.ledger.pins("topic").keys() - set(map(topic_name, settings.topics))
    for name, size in sizes.most_common():
        words = [word for word in name.split("_") if word.isalpha()]
        if name in found and size >= least and words:
            text = (
                f"AKB found the topic {name} in {size:,} of {sizes.total():,} episodes. "
                "List it, and add your own keywords, to decide what belongs to it."
            )
            yield Item(kind="topic", id=name, text=text), {**kept, ("topics", name): words}


def _min_support(upkeep: Upkeep, snapshot: Snapshot) -> Iterator[Advice]:
    now = upkeep.settings.min_support
    smallest = [mode for mode in snapshot.modes.values() if mode.support == now]
    muted = sum(mode.status == "muted" for mode in smallest)
    faulty = snapshot.tables().value("SELECT count(*) FROM episodes WHERE faults > 0")
    if muted >= max(ENOUGH, len(smallest) / 2):
        text = f"You muted {muted} of the {len(smallest)} rarest failure modes. Raise min_support."
        yield Item(kind="threshold", id="min_support", text=text), {("min_support",): now + 1}
    elif not snapshot.modes and now > 2 and faulty >= ENOUGH:
        text = f"{faulty:,} episodes have faults, but none recurs {now} times. Lower min_support."
        yield Item(kind="threshold", id="min_support", text=text), {("min_support",): 2}


def _similarity(upkeep: Upkeep) -> Iterator[Advice]:
    now = upkeep.settings.upkeep.similarity
    declined = (each.content["likeness"] for each in repairs.declined_proposals(upkeep.ledger))
    if len(scores := [each for each in declined if now <= each < NEARLY_SAME]) >= ENOUGH:
        text = (
            f"You turned down {len(scores)} merges, at up to {max(scores):.0%} alike. "
            "Raise upkeep.similarity above that."
        )
        item = Item(kind="threshold", id="upkeep.similarity", text=text)
        yield item, {("upkeep", "similarity"): round(max(scores) + 0.01, 2)}
