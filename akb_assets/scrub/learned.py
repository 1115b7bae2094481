"""Values that a key or clear cue gave away, and the search for them in the rest of the run."""

import json
import re
from bisect import bisect_right
from collections import defaultdict
from collections.abc import Collection, Iterable, Iterator, Sequence
from datetime import date
from functools import lru_cache
from itertools import accumulate
from urllib.parse import quote, quote_plus

from akb_assets.scrub import lexicon
from akb_assets.scrub.credentials import looks_random
from akb_assets.scrub.dates import DATE, MONTHS, readings
from akb_assets.scrub.matching import Hit, encoded
from akb_assets.scrub.numbers import PHONE
from akb_assets.scrub.placeholders import Placeholder, unescaped

# These three see lower-cased text.
_WORD_START = re.compile(
    rb"(?<![a-z0-9\\%])(?<![\xc3-\xdf][\x80-\xbf])|(?<=\\[nrt])|(?<=\\)(?![nrtbfu])"
    rb"|(?<=%[2-7][0-9a-f])|(?<=\[\d\dm)|(?<=\[0m)"
)
_WORD_GOES_ON = re.compile(rb"[a-z]|\d{1,40}[a-z]|[\xc3-\xdf]|\\+u00[c-f]")
_NUMBER_GOES_ON = re.compile(rb"[a-z0-9]|\.\d")
_DATE = re.compile(rf"(?<!\d){DATE}(?!\d)".encode())
_NAME_BEFORE = re.compile(rb"<NAME_\w{12}>[ ._-]$")
_OWNER_COLUMN = re.compile(rb"[r-][w-][xtT-][@+.]? +\d+ +(?:\S+ +)?$|USER(?:NAME)?=$|\d\($")
_FEW = 64
"""Up to this many spellings, a search for each beats a look at every word. Both are linear."""
_LONGEST = 256


Value = tuple[str, str]
"""A kind, and the text that was found."""


@lru_cache(maxsize=4096)
def can_spread(kind: str, value: str) -> bool:
    """Whether a value is particular enough to be the same thing wherever it stands."""
    if len(value) > _LONGEST:
        return False
    if kind == "SECRET":
        return len(value) >= 12 or (len(value) >= 6 and looks_random(value))
    if kind == "NAME":
        return len(value) > 1 and value.lower() not in lexicon.PARTICLES - {"le", "al"}
    return len(value) >= (2 if kind == "USER" else 5)


@lru_cache(maxsize=4096)
def _spellings(kind: str, value: str) -> frozenset[bytes]:
    if kind == "DOB":
        return frozenset(b"%d" % day.year for day in readings(value))
    plain = unescaped(value)
    forms = {value, plain}
    if kind == "USER":
        forms.add(re.sub(r"[._ ]", "-", plain))
    elif kind in ("PHONE", "CARD", "NATIONAL_ID"):
        forms.add(re.sub(r"[ .()+-]", "", plain))
    if not plain.isascii():
        forms |= {plain.lower(), plain.upper(), plain.title()}
    for form in list(forms):
        forms |= {json.dumps(form)[1:-1], quote(encoded(form), ""), quote_plus(encoded(form))}
    return frozenset(encoded(form).lower() for form in forms if len(form) > 1)


class Learned:
    """What one run has given away so far."""

    def __init__(self) -> None:
        self.values: set[Value] = set()
        self._spelt: dict[bytes, Value] = {}
        self._birthdays: dict[date, str] = {}

    def add(self, values: Iterable[Value]) -> None:
        for value in values:
            if value in self.values:
                continue
            self.values.add(value)
            kind, text = value
            if kind == "DOB":
                self._birthdays.update(dict.fromkeys(readings(text)[:1], text))
            for spelling in _spellings(kind, text):
                # Where two kinds share a spelling, the order of learning must not choose.
                self._spelt[spelling] = min(self._spelt.get(spelling, value), value)

    def find(self, texts: Sequence[str]) -> dict[int, list[Hit]]:
        """The hits in each text, by its index."""
        joined = encoded("\0".join(texts))
        found: list[Hit] = []
        doubtful: list[Hit] = []
        for hit in self._occurrences(joined):
            (found if _is_meant(joined, hit) else doubtful).append(hit)
        if doubtful:
            found += _beside_a_name(joined, doubtful, found)
        hits = defaultdict(list)
        if found:
            starts = [0, *accumulate(_byte_length(text) + 1 for text in texts)]
            for hit in found:
                index = bisect_right(starts, hit.start) - 1
                if hit.end < starts[index + 1]:
                    hit.start -= starts[index]
                    hit.end -= starts[index]
                    hits[index].append(hit)
        return hits

    def _occurrences(self, text: bytes) -> Iterator[Hit]:
        lower = text.lower()
        for start, spelling in self._places(lower):
            kind, value = self._spelt[spelling]
            end = start + len(spelling)
            if kind == "DOB":
                yield from self._birthday_around(text, start)
            elif _WORD_START.match(lower, start) and not _goes_on(lower, spelling, end):
                yield Hit(start, end, kind, value)

    def _places(self, lower: bytes) -> Iterator[tuple[int, bytes]]:
        if len(self._spelt) <= _FEW:
            for spelling in self._spelt:
                start = lower.find(spelling)
                while start >= 0:
                    yield start, spelling
                    start = lower.find(spelling, start + len(spelling))
            return
        lengths = defaultdict(set)
        for spelling in self._spelt:
            lengths[spelling[:2]].add(len(spelling))
        for word in _WORD_START.finditer(lower):
            start = word.start()
            for length in lengths.get(lower[start : start + 2], ()):
                if (spelling := lower[start : start + length]) in self._spelt:
                    yield start, spelling

    def _birthday_around(self, text: bytes, year: int) -> Iterator[Hit]:
        for spelt in _DATE.finditer(text, max(year - 20, 0), year + 12):
            for day in readings(spelt[0].decode()):
                if day in self._birthdays:
                    yield Hit(*spelt.span(), "DOB", self._birthdays[day])


def _byte_length(text: str) -> int:
    return len(text) if text.isascii() else len(encoded(text))


def _goes_on(lower: bytes, spelling: bytes, end: int) -> bool:
    # Digits may follow a name, as in a login, unless the whole could be part of a hash.
    is_word = not spelling[-1:].isdigit() and spelling.strip(b"abcdef")
    return bool((_WORD_GOES_ON if is_word else _NUMBER_GOES_ON).match(lower, end))


def _is_meant(text: bytes, hit: Hit) -> bool:
    """Whether these letters stand for the value here, and are not a plain word or code."""
    before = text[max(hit.start - 60, 0) : hit.start]
    after = text[hit.end : hit.end + 3]
    word = hit.value.lower()
    if hit.kind == "USER":
        if after.startswith(b"@") or _OWNER_COLUMN.search(before):
            return True
        is_code = before.endswith((b"import ", b".")) or after.startswith(b"(")
        return len(word) > 3 and not is_code and not lexicon.is_ordinary(word)
    if hit.kind == "NAME":
        if after.startswith(b">") and before.endswith((b"<", b"</")):
            return False
        if lexicon.is_ordinary(word):
            is_date = word in MONTHS and re.search(rb"\d", before[-2:] + after)
            is_code = before.endswith((b"class ", b".")) or bool(re.match(rb"\(|\.\w", after))
            return text[hit.start : hit.end].istitle() and not is_date and not is_code
    return hit.kind != "POSTCODE" or not re.search(rb"[\d][.-]$|[$#]$|line $", before[-5:])


def _beside_a_name(text: bytes, doubtful: list[Hit], found: list[Hit]) -> Iterator[Hit]:
    """`will` is a word, but not in `will_brown_12`."""
    names = [hit for hit in (*doubtful, *found) if hit.kind == "NAME"]
    starts, ends = {hit.start for hit in names}, {hit.end for hit in names}
    for hit in doubtful:
        is_first = hit.end + 1 in starts or text.startswith(b"<NAME_", hit.end + 1)
        is_second = hit.start - 1 in ends or _NAME_BEFORE.search(text, hit.start - 20, hit.start)
        if hit.kind == "NAME" and (
            (is_first and text[hit.end] in b" ._-")
            or (is_second and text[hit.start - 1] in b" ._-")
        ):
            yield hit


_ESCAPE = re.compile(r"\\+[nrt]|\x1b\[[\d;]*m")
_SHAPES = {
    "NAME": (r"[^\W\d_]+",),
    "USER": (r"[^\W_]+", r"[^\W\d_]+", r"\w+(?:[.-]\w+)*", r"(?:Users|home)-(\w+-\w+)"),
    "DOB": (DATE,),
    "PHONE": (PHONE,),
    "CARD": (r"\d{12,19}",),
    "IBAN": (r"[A-Z]{2}\d\w+",),
    "NATIONAL_ID": (r"\b[A-Z]*\d[\w.-]*\w",),
    "POSTCODE": (r"\b\d{5,6}(?:-\d{3,4})?\b|\b\w{2,4} ?\d\w\w\b",),
    "SECRET": (r"""[^\s"'`\\]{6,}""", r"""[^\s"'`\\=:,;&()]{6,}""", r"[\w+/-]{6,}=*"),
}
_ADDRESS_WORDS = 12


def _address_shaped(text: str) -> Iterator[str]:
    """Every short run of words on one line that holds a number."""
    for line in set(re.split(r'[\n"\0]', text)):
        words = list(re.finditer(r"[^\W_]+", line))
        has_digit = [not word[0].isalpha() for word in words]
        for first in range(len(words)):
            window = has_digit[first : first + _ADDRESS_WORDS]
            if True in window:
                for last in range(first + max(window.index(True), 1), first + len(window)):
                    yield line[words[first].start() : words[last].end()]


def recovered(
    texts: Sequence[str], marks: Collection[str], placeholder: Placeholder
) -> Iterator[Value]:
    """The values behind marks whose own text is gone, found by hashing what could be them."""
    text = unescaped(_ESCAPE.sub("\n", "\0".join(texts)))
    for kind in sorted({mark[1:].rpartition("_")[0] for mark in marks}):
        candidates = {found for shape in _SHAPES.get(kind, ()) for found in re.findall(shape, text)}
        if kind == "ADDRESS":
            candidates = {run for run in _address_shaped(text) if len(run) <= _LONGEST}
        elif kind == "DOB":
            candidates = {day.isoformat() for found in candidates for day in readings(found)}
        elif kind == "SECRET":
            candidates |= {found.rstrip(".,;:!?)") for found in candidates}
        yield from sorted(
            (kind, value) for value in candidates if placeholder(kind, value) in marks
        )
