"""What LightRAG is to hold. It is made of the search index's entries: all that a `user` may see."""

import re
from collections import defaultdict
from itertools import groupby

from akb_assets.documents.library import keyed
from akb_assets.search.entries import Entry, entries_in
from akb_assets.store.snapshots import Snapshot

_HEADINGS = {"passage": "Document", "rule": "Rules from", "failure_mode": "Failure mode"}
SLUG_CHARS = 60


def prefix_of(secret: bytes) -> str:
    """Starts the names of one workspace's entries, and no one else's."""
    return f"akb-{keyed(secret, 'lightrag').hex()[:12]}-"


def wanted_entries(snapshot: Snapshot, secret: bytes) -> dict[str, str]:
    """Texts by name: a document, a source's rules or a mode. A changed text has a new name."""
    groups: dict[tuple[str, str, str], list[Entry]] = defaultdict(list)
    for entry in entries_in(snapshot):
        if entry.kind in _HEADINGS:
            groups[entry.kind, entry.source, entry.part].append(entry)
    wanted = {}
    for (kind, source, part), entries in groups.items():
        heading = f"{_HEADINGS[kind]} {source} {part}".strip()
        text = "\n\n".join([f"# {heading}", *_sections(entries)])
        # LightRAG cuts a name at its last slash.
        slug = re.sub(r"[^a-z0-9]+", "-", heading.lower())[:SLUG_CHARS].strip("-")
        name = f"{prefix_of(secret)}{slug}-{keyed(secret, text).hex()[:16]}.md"
        # It also refuses a text that it holds under another name, which may be someone else's.
        wanted[name] = f"{text}\n\nAKB entry {name}"
    return wanted


def _sections(entries: list[Entry]) -> list[str]:
    paragraphs = []
    for title, run in groupby(entries, lambda entry: entry.title):
        if title:
            paragraphs.append(f"## {title}")
        paragraphs += (f"{entry.terms}\n{entry.text}".strip() for entry in run)
    return paragraphs
