"""Looks for text in the stored episodes, the last stored first, a bounded step at a time.

An index that finds any substring would take more disk than the episodes do.
"""

from collections.abc import Callable

import msgspec
import re2

from akb_assets.limits import MIB
from akb_assets.store.manifest import Place
from akb_assets.store.rawlog import RawLog
from akb_assets.store.workspace import Workspace

STEP_BYTES = 4 * MIB

_IN_STRING = rb'(?:[^"\\]|\\[^u]|\\u....)*'
_EARLIER_ENTRIES = """
    SELECT seq, episode_id, segment, row, from_turn, sha256 FROM entries
    WHERE seq < ? ORDER BY seq DESC"""


def finder_of(text: str) -> Callable[[bytes], bool]:
    """Says whether compact JSON has the text, in any letter case, in a value and not in a name."""
    options = re2.Options()
    options.case_sensitive = False
    literal = re2.escape(msgspec.json.encode(text)[1:-1])
    anywhere = re2.compile(literal, options)
    # From the start, so that neither the JSON around the strings nor half an escape can match.
    in_a_value = re2.compile(
        b'^(?:[^"]|"%b")*"%b%b%b"[^:]' % (_IN_STRING, _IN_STRING, literal, _IN_STRING), options
    )
    # The first is much the quicker, and most documents fail it.
    return lambda document: bool(anywhere.search(document) and in_a_value.search(document))


class TextSearch:
    """Its place is a `seq` of the manifest, which stays the same when segments are merged."""

    def __init__(self, workspace: Workspace, text: str) -> None:
        self._workspace, self._holds = workspace, finder_of(text)
        with workspace.ledger() as ledger:
            self._start: int = (ledger.value("SELECT max(seq) FROM entries") or 0) + 1
        self._place = self._start
        self._found: set[str] = set()

    @property
    def share_searched(self) -> float:
        return 1 - self._place / self._start

    def step(self) -> list[str]:
        """The ids of the episodes that this step finds, and no earlier one did."""
        log, budget, found = RawLog(self._workspace.segments), STEP_BYTES, set[str]()
        with self._workspace.ledger() as ledger:
            for seq, episode_id, *place in ledger.execute(_EARLIER_ENTRIES, self._place):
                if budget <= 0:
                    self._place = seq + 1
                    break
                body = log.row(episode_id, Place(*place)).body
                budget -= len(body)
                if episode_id not in self._found and self._holds(body):
                    found.add(episode_id)
            else:
                self._place = 0
        self._found |= found
        return list(found)
