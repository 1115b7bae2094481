"""The built-in and the user's rules together: finding the hits in a text and replacing them."""

import re
from collections import Counter
from collections.abc import Collection
from functools import partial

from msgspec import Struct

from akb_assets.schema import PLACEHOLDER
from akb_assets.scrub import accounts, credentials, keys, numbers, prose, queries, tables
from akb_assets.scrub.custom import custom_rules
from akb_assets.scrub.learned import Value, can_spread
from akb_assets.scrub.matching import Hit, Reach, RuleSet, decoded, encoded, suspects
from akb_assets.scrub.memo import Memo
from akb_assets.scrub.ner import NameModel
from akb_assets.scrub.placeholders import keyed_placeholders
from akb_assets.scrub.rules import ScrubRules

MAX_ROUNDS = 8
"""Real text settles in two or three. The bound keeps a crafted chain from taking a round a link."""

_ID_BYTES = 40
"""Ids, keys and names of tools are at most about this long, and rarely hit."""

_BUILT_IN = RuleSet(
    [
        rule
        for each in (credentials, accounts, numbers, keys, queries, tables)
        for rule in each.RULES
    ]
)
_STANDING = re.compile(PLACEHOLDER.pattern.encode())


class Change(Struct, frozen=True, gc=False):
    """What became of one text."""

    text: str
    kinds: list[str]
    """The lower-case kind of each replacement."""
    revealed: list[Value]
    """The values that must also go from the rest of the run."""
    unfitted: list[Hit] | None
    """The hits, if one is a name in a dashed folder, whose end the rest of the run may show."""


class Engine:
    def __init__(self, secret: bytes, rules: ScrubRules) -> None:
        self.placeholder = keyed_placeholders(secret)
        self._model = NameModel(rules.ner_model) if rules.ner else None
        self._custom = RuleSet(custom_rules(rules))
        self._allowed = [encoded(value).lower() for value in rules.allow if value]
        self.matched = Memo(self._matched)
        self.guessed_in_typed = Memo(partial(self._guessed, is_typed=True))
        self.guessed_in_replies = Memo(partial(self._guessed, is_typed=False))

    def change(self, text: bytes, hits: list[Hit]) -> Change | None:
        """Of hits that overlap, the first and longest wins; what sticks out is replaced too."""
        if not (hits and (hits := self._admitted(text, hits))):
            return None
        pieces: list[bytes] = []
        kinds = []
        done = 0
        for hit in sorted(hits, key=lambda hit: (hit.start, -hit.end)):
            if hit.end > done:
                value = hit.value if hit.start >= done else decoded(text[done : hit.end])
                pieces += (text[done : hit.start], self.placeholder(hit.kind, value).encode())
                kinds.append(hit.kind.lower())
                done = hit.end
        pieces.append(text[done:])
        certain = dict.fromkeys([(hit.kind, hit.value) for hit in hits if hit.is_certain])
        return Change(
            decoded(b"".join(pieces)),
            kinds,
            [value for value in certain if can_spread(*value)],
            hits if any(map(accounts.is_dashed, hits)) else None,
        )

    def fitted(self, text: str, change: Change, known: Collection[str] = ()) -> Change:
        """The change, with each name in a dashed folder ending where real paths show it to."""
        if not change.unfitted:
            return change
        data = encoded(text)
        return self.change(data, accounts.fitted(data, change.unfitted, known)) or change

    def scrub_alone(self, text: str, reach: Reach, counts: Counter[str]) -> str:
        for _ in range(MAX_ROUNDS):
            data = encoded(text)
            hits = _BUILT_IN.find(data, reach) + self._custom.find(data)
            if not (change := self.change(data, hits)):
                break
            change = self.fitted(text, change)
            counts.update(change.kinds)
            text = change.text
        return text

    def _matched(self, texts: list[str]) -> dict[str, Change]:
        data = list(map(encoded, texts))
        hits = {
            at: _BUILT_IN.find(data[at]) for at in suspects(data, _BUILT_IN.matching, _ID_BYTES)
        }
        # The user's patterns may be anchored to a whole text, so they see no batches.
        for at, text in enumerate(data) if self._custom.rules else ():
            hits[at] = hits.get(at, []) + self._custom.find(text)
        return self._changes(texts, data, hits)

    def _guessed(self, texts: list[str], is_typed: bool) -> dict[str, Change]:
        data = list(map(encoded, texts))
        hits = {at: prose.guesses(text, is_typed, self._model) for at, text in enumerate(data)}
        return self._changes(texts, data, hits)

    def _changes(
        self, texts: list[str], data: list[bytes], hits: dict[int, list[Hit]]
    ) -> dict[str, Change]:
        changes = ((at, self.change(data[at], found)) for at, found in hits.items() if found)
        return {texts[at]: change for at, change in changes if change}

    def _admitted(self, text: bytes, hits: list[Hit]) -> list[Hit]:
        """The hits that are neither placeholders already nor inside an allowed value."""
        if _STANDING.search(text):
            hits = _clear_of_placeholders(text, hits)
        return [hit for hit in hits if not self._is_allowed(text, hit)] if self._allowed else hits

    def _is_allowed(self, text: bytes, hit: Hit) -> bool:
        return any(
            value in text[max(hit.end - len(value), 0) : hit.start + len(value)].lower()
            for value in self._allowed
        )


def _clear_of_placeholders(text: bytes, hits: list[Hit]) -> list[Hit]:
    """Leave out the hits that start in a placeholder, and cut those that run into one."""
    taken = bytearray(len(text))
    for standing in _STANDING.finditer(text):
        taken[standing.start() : standing.end()] = b"\1" * len(standing[0])
    kept = []
    for hit in hits:
        end = taken.find(1, hit.start, hit.end)
        if end < 0:
            kept.append(hit)
        elif end > hit.start:
            kept.append(Hit(hit.start, end, hit.kind, decoded(text[hit.start : end])))
    return kept
