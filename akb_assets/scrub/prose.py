"""Guesses that are safe only in prose, kept out of the code and logs pasted into it."""

import re
from collections.abc import Callable, Iterable

from akb_assets.scrub import numbers, people, streets
from akb_assets.scrub.matching import Hit, RuleSet, decoded, encoded

_RULES = RuleSet([*streets.RULES, *numbers.PROSE_RULES, *people.RULES])
_CODE = re.compile(
    rb"```.*?(?:```|\Z)|~~~.*?(?:~~~|\Z)|`[^`\n]*`|https?://\S+"
    rb"|\n(?:\t| {4}(?! *[-*] )|>>> |\$ |  File |[\w.]+(?:Error|Exception|Warning):"
    rb"|\[?\d{4}-\d\d-\d\d[T ]\d|\[?(?:DEBUG|INFO|WARN|ERROR)|(?:from \S+ )?import |class |def "
    rb"|[\w.]+ = )[^\n]*",
    re.DOTALL,
)

Guesser = Callable[[str], Iterable[people.Span]]
"""Finds the words of names, counted in characters."""


def _without_code(text: bytes) -> bytes:
    return _CODE.sub(lambda code: b"\n".ljust(len(code[0]), b"\0"), b"\n" + text)[1:]


def _name_hits(text: str, spans: Iterable[people.Span]) -> list[Hit]:
    hits = []
    characters = position = 0
    for start, end in sorted(set(spans)):
        if start >= characters:
            position += len(encoded(text[characters:start]))
            characters = start
            word = text[start:end]
            hits.append(Hit(position, position + len(encoded(word)), "NAME", word))
    return hits


def guesses(text: bytes, is_typed: bool, model: Guesser | None) -> list[Hit]:
    hits = _RULES.find(text)
    words = decoded(text)
    if spans := people.names(words, is_typed):
        hits += _name_hits(words, spans)
    if not (hits or model):
        return hits
    masked = _without_code(text)
    if model:
        hits += _name_hits(decoded(masked), model(decoded(masked)))
    return [hit for hit in hits if masked.find(0, hit.start, hit.end) < 0]
