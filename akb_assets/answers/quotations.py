"""Cuts a passage into what could be quoted from it, and finds a quotation in its source."""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import pairwise
from typing import NamedTuple

WHOLE_CHARS, RUN_CHARS, RUN_SENTENCES = 1200, 500, 3

_ITEM = re.compile(r"^(?P<indent>[ \t]*)(?:(?:[-*+]|\d{1,3}[.)])[ \t]+|(?=\|))", re.M)
_BLANK = re.compile(r"\n(?:[ \t]*\n)+")
_SENTENCE_END = re.compile(
    r"(?<!\be\.g)(?<!\bi\.e)(?<!\bvs)(?<!\bext)(?<!\bNo)(?<!\b[A-Z])[.!?]+[\"')*_\u201d]*\s+(?![a-z\s])"
    r"|\u3002"
)
_REFERS_BACK = re.compile(r"\W*(?:this|these|it|they|that|otherwise|however|but|except)\b", re.I)
_NOT_PROSE = re.compile(r"(?:!\[[^\]]*\]\([^)]*\)|</?[a-z][^<>]*>|[\s|:_-])+|!!! .*")
_MARKUP_LINES = re.compile(r"(?:(?:!\[[^\]\n]*\]\([^)\n]*\)|</?[a-z][^<>\n]*>|[ \t])+\n)*")


@dataclass(frozen=True)
class Span:
    start: int
    end: int
    context: str = ""
    """The paragraph around it, and the words that open its list or table."""
    is_list: bool = False
    is_whole: bool = False
    """It is the passage from its start."""


def spans_in(text: str) -> Iterator[Span]:
    """Each short run of sentences, each list with the words that lead into it, and the whole."""
    blocks, lead_in = _blocks(text), ""
    for at, block in enumerate(blocks):
        body, sentences = text[block.start : block.end], _sentences(text, block)
        lead_in = lead_in if block.depth else ""
        context, last = f"{lead_in}\n{body}", _last_led_by(blocks, at, body)
        if last > at:
            opening = sentences[-1][0]
            yield Span(opening, blocks[last].end, context, is_list=True)
            lead_in = lead_in if block.depth else text[opening : block.end]
            if not body.rstrip("*_").endswith((".", "!")):
                sentences.pop()
        yield from (Span(start, end, context) for start, end in _runs(text, sentences))
        if body.startswith("|") and not lead_in.endswith("|"):
            lead_in += body
    if short := [block for block in blocks if block.end <= WHOLE_CHARS]:
        is_steps = all(block.depth for block in short) and text.lstrip()[0].isdigit()
        start = text.rfind("\n", 0, short[0].start) + 1
        yield Span(start, short[-1].end, is_list=is_steps, is_whole=True)


def located(quote: str, text: str) -> str | None:
    """The quotation as the text has it: only the spacing may differ."""
    words = quote.split()
    found = re.search(r"\s+".join(map(re.escape, words)), text) if words else None
    return found[0] if found else None


class _Block(NamedTuple):
    """A paragraph, an item without its mark, or a row."""

    start: int
    end: int
    depth: int
    """0 for a paragraph, and more for an item the further it is indented."""


def _blocks(text: str) -> list[_Block]:
    items = {item.start(): item for item in _ITEM.finditer(text)}
    after_blanks = (blank.end() for blank in _BLANK.finditer(text))
    blocks = []
    for start, end in pairwise(sorted({0, len(text), *items, *after_blanks})):
        item = items.get(start)
        opening = item or _MARKUP_LINES.match(text, start, end)
        start, end = _stripped(text, opening.end() if opening else start, end)
        if start < end and not _NOT_PROSE.fullmatch(text, start, end):
            blocks.append(_Block(start, end, 1 + len(item["indent"]) if item else 0))
    return blocks


def _stripped(text: str, start: int, end: int) -> tuple[int, int]:
    part = text[start:end]
    return end - len(part.lstrip()), start + len(part.rstrip())


def _last_led_by(blocks: list[_Block], at: int, body: str) -> int:
    """A block leads the items that are deeper than it, or after a colon the next block."""
    last = at
    while last + 1 < len(blocks) and blocks[last + 1].depth > blocks[at].depth:
        last += 1
    has_colon = body.rstrip("*_").endswith(":") and at + 1 < len(blocks)
    return max(last, at + has_colon)


def _sentences(text: str, block: _Block) -> list[tuple[int, int]]:
    ends = (end.end() for end in _SENTENCE_END.finditer(text, block.start, block.end))
    cuts = pairwise([block.start, *ends, block.end])
    return [_stripped(text, start, end) for start, end in cuts if start < end]


def _runs(text: str, sentences: list[tuple[int, int]]) -> Iterator[tuple[int, int]]:
    """A sentence that refers back, as with "However", is never parted from the one before."""
    units: list[tuple[int, int]] = []
    for start, end in sentences:
        leans = units and _REFERS_BACK.match(text, start, end) and end - units[-1][0] <= WHOLE_CHARS
        units.append((units.pop()[0] if leans else start, end))
    for at, (start, first_end) in enumerate(units):
        for _, end in units[at : at + RUN_SENTENCES]:
            if text[end - 1] != "?" and (end == first_end or end - start <= RUN_CHARS):
                yield start, end
