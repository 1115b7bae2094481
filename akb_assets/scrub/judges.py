"""Whether a value is what its key, header or cue says it is."""

import re
from collections.abc import Callable
from functools import lru_cache

from akb_assets.scrub import lexicon, numbers
from akb_assets.scrub.credentials import is_stand_in, looks_random
from akb_assets.scrub.dates import DATE, iso_date
from akb_assets.scrub.matching import WIDE_LETTER, Hit, decoded
from akb_assets.scrub.placeholders import unescaped

_WORD = re.compile(rf"(?:[A-Za-z]|{WIDE_LETTER})+".encode())
_NAME_SHAPE = re.compile(r"[^\W\d_]+(?:(?:[ '\u2019-]|[.,] )[^\W\d_]+){0,5}\.?")


def name_words(value: bytes, is_certain: bool = True) -> list[Hit]:
    """One hit a word, so that a first name alone gets the placeholder it has in the full name."""
    words = ((word, decoded(word[0])) for word in _WORD.finditer(value))
    return [
        Hit(*word.span(), "NAME", text, is_certain)
        for word, text in words
        if (len(text) > 1 or not text.isascii())
        and text.lower() not in lexicon.NOBODY
        and not (text in lexicon.PARTICLES and b" " in value)
    ]


def _name(value: bytes) -> list[Hit]:
    text = unescaped(decoded(value))
    if not _NAME_SHAPE.fullmatch(text) or re.match(r"\w+(?:Field|Type|Name)$", text):
        return []
    words = re.split(r"\W+", text.lower())
    is_label = text[0].islower() or not lexicon.NOBODY.isdisjoint(words[:1])
    if is_label and not any(
        lexicon.is_listed(word) and word not in lexicon.NOBODY for word in words
    ):
        return []
    return name_words(value)


def _maybe_name(value: bytes) -> list[Hit]:
    """Keys such as `name` also name files and products, so the value must look like a person."""
    text = unescaped(decoded(value))
    has_capitals = all(word.istitle() or word.isupper() for word in text.split(" "))
    if " " not in text or not has_capitals or text.lower() in lexicon.STOCK_NAMES:
        return []
    first, *_, last = text.lower().split(" ")
    plain_words = lexicon.is_ordinary(first) + lexicon.is_ordinary(last)
    is_family_name = last in lexicon.family_names()
    is_person = first in lexicon.given_names() and plain_words <= is_family_name
    # Acronyms are unknown words too, so in capitals an unknown given name proves nothing.
    is_person |= is_family_name and not plain_words and text.istitle()
    is_person &= is_family_name or text.istitle()
    return _name(value) if is_person and first not in lexicon.PLACE_PREFIXES else []


def _inverted_name(value: bytes) -> list[Hit]:
    """Such as `REYES, ANA` and `REYES/ANA`."""
    family, given = re.split(r", |/", decoded(value))
    return name_words(value) if _maybe_name(f"{given} {family}".encode()) else []


def _likely_name(value: bytes) -> list[Hit]:
    """Beside a person's details, a name need not be on a list. Firms have such details too."""
    text = unescaped(decoded(value))
    words = re.findall(r"[^\W\d_]{2,}", text.lower())
    rare = [word for word in words if not lexicon.is_ordinary(word)]
    plain = [word for word in words if word not in rare and not lexicon.is_listed(word)]
    is_person = (
        text[0].isupper()
        and (len(words) > 1 or not lexicon.given_names().isdisjoint(rare))
        and len(plain) <= len(rare)
        and lexicon.ORGANISATIONS.isdisjoint(words)
        and lexicon.NOBODY.isdisjoint(words)
    )
    return _name(value) if is_person else _maybe_name(value)


def _account(value: bytes) -> list[Hit]:
    """An id made of a given name and a family name, such as `ana_reyes_12`."""
    parts = re.fullmatch(r"([a-z]+)[._]([a-z]+)[._]?\d*", decoded(value).lower())
    words = parts.groups() if parts else ()
    listed = [lexicon.is_listed(word) for word in words]
    rare = [not lexicon.is_ordinary(word) for word in words]
    is_person = (all(listed) and any(rare)) or (any(listed) and all(rare))
    return name_words(value) if is_person else []


def _whole(kind: str, check: Callable[[str], object]) -> Callable[[bytes], list[Hit]]:
    def judge(value: bytes) -> list[Hit]:
        text = decoded(value)
        return [Hit(0, len(value), kind, text, True)] if check(text) else []

    return judge


def _is_token(value: str) -> bool:
    if len(value) < 8 or is_stand_in(value) or re.match(r"[~.]*/\w+/|\w+://|\S+\.json$", value):
        return False
    return looks_random(value) and (" " not in value or "=" in value)


def _token(value: bytes) -> list[Hit]:
    bare = re.sub(rb"^(?i:basic|bearer|token) ", b"", value)
    text = decoded(bare)
    return (
        [Hit(len(value) - len(bare), len(value), "SECRET", text, True)] if _is_token(text) else []
    )


def _is_street(value: str) -> bool:
    has_number = re.search(r"(?:^|[ #])\d+[A-Za-z]?\b", value)
    return bool(has_number and re.search(r"[^\W\d_]{2}", value) and " " in value) and not re.search(
        r"[{}<>@=]|0x|://", value
    )


def _dob(value: bytes) -> list[Hit]:
    day = re.match(DATE.encode(), value)
    return _whole("DOB", iso_date)(day[0]) if day else []


_JUDGES: dict[str, Callable[[bytes], list[Hit]]] = {
    "password": _whole("SECRET", lambda value: len(value) > 2 and not is_stand_in(value)),
    "token": _token,
    "name": _name,
    "account": _account,
    "maybe_name": _maybe_name,
    "inverted_name": _inverted_name,
    "likely_name": _likely_name,
    "street": _whole("ADDRESS", _is_street),
    "line": _whole("ADDRESS", re.compile(r"(?:\d+\w? [A-Z]|Apt|Suite |Unit )[\w .'#-]+").fullmatch),
    "postcode": _whole(
        "POSTCODE", re.compile(r"(?=.*\d)[A-Z\d]{2,6}(?:[ -][A-Z\d]{2,4})?").fullmatch
    ),
    "dob": _dob,
    "phone": _whole(
        "PHONE",
        lambda value: re.fullmatch(numbers.PHONE, value) and numbers.is_phone(value.encode()),
    ),
    "national_id": _whole("NATIONAL_ID", re.compile(numbers.NATIONAL_ID).fullmatch),
    "card": _whole("CARD", re.compile(r"\d(?:[ -]?\d){11,18}").fullmatch),
    "card_code": _whole("SECRET", re.compile(r"\d{3,4}").fullmatch),
}
_LONGEST = {"password": 1 << 10, "token": 1 << 14}


@lru_cache(maxsize=1 << 12)
def _judged(cue: str, value: bytes) -> list[Hit]:
    return _JUDGES[cue](value)


def judged(cue: str | None, text: bytes, start: int, end: int) -> list[Hit]:
    """The hits in a part of a text that stands under a key with this cue."""
    if cue is None or not 0 < end - start <= _LONGEST.get(cue, 160):
        return []
    return [
        Hit(start + hit.start, start + hit.end, hit.kind, hit.value, hit.is_certain)
        for hit in _judged(cue, text[start:end])
    ]
