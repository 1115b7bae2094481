"""Values that a key or a clear cue names: in dicts, in JSON, YAML and code, and in sentences."""

import re
from collections.abc import Iterable, Mapping
from functools import lru_cache
from typing import Any

from akb_assets.scrub import lexicon, numbers
from akb_assets.scrub.dates import DATE
from akb_assets.scrub.judges import judged
from akb_assets.scrub.matching import (
    CAPITALISED,
    WIDE_LETTER,
    Hit,
    KeyRule,
    Match,
    Reach,
    Reader,
    Rule,
    captured,
)

# How a key ends, with "_" for any separator or none.
_KEYS = {
    "password": r"pass(?:word|wd|phrase|code)|(?:db|user|smtp|mysql|admin)_(?:pass|pwd?)",
    "token": r"secret|token|(?:api|access|secret|private|auth|license|signing|encryption"
    r"|master|subscription|role)_key|secret_key_base|credentials?|cookie|authorization|\bauth",
    "name": r"(?:full|first|last|middle|given|family|maiden|sur|fore|legal|real|customer|passenger"
    r"|holder|patient|guest|employee|contact|recipient|author|committer)_name|card_holder",
    "account": r"(?:user|customer)_id|user_name",
    "maybe_name": r"name|author|sender|recipient|customer|passenger|assignee|first|last|patient"
    r"|guest|employee|beneficiary|(?:account|policy)_holder",
    "street": r"(?:address|addr)(?:_line)?_[123]?|street(?:_name)?",
    "line": r"line_[12]",
    "postcode": r"zip(?:_code)?|post(?:al)?_code",
    "dob": r"dob|birth_(?:date|day)|date_of_birth",
    "phone": rf"(?:{numbers.PHONE_KEY})(?:_(?:number|num|no)s?)?s?",
    "national_id": rf"(?:{numbers.NATIONAL_ID_KEY})(?:_(?:number|no))?",
    "card": r"(?:card|cc)_(?:number|num|no)|credit_card",
    "card_code": r"cv[vc]2?",
}
_KEYS = {cue: re.sub(r"(?<!\[ )_", "[ _-]?", key) for cue, key in _KEYS.items()}
_KEY = re.compile(
    "(?:" + "|".join(f"(?P<{cue}>{key})" for cue, key in _KEYS.items()) + ")$", re.IGNORECASE
)
_NOT_A_SECRET = re.compile(r"(?i)(?:page|next|continuation|[be]os|pad|unk|sep|max|stop).?token$")


@lru_cache(maxsize=4096)
def _cue_of(key: str) -> str | None:
    match = _KEY.search(key)
    return None if match is None or _NOT_A_SECRET.search(key) else match.lastgroup


def cue_of(key: str) -> str | None:
    """What a key says about its value."""
    return _cue_of(key[-40:])


_DETAIL = rf"e-?mail(?:[ _-]?address)?|{_KEYS['dob']}|{_KEYS['phone']}|{_KEYS['national_id']}"
_DETAIL_KEY = re.compile(rf"(?i:{_DETAIL})$")
_DETAIL_IN_TEXT = re.compile(rf"""(?i:{_DETAIL})(?:\\*["'])?\** ?[:=]""".encode())
_CLIENT_KEY = re.compile(r"(?i:customer|passenger)$")
_RECORD_BYTES = 240


def cue_in(record: Mapping[Any, Any], key: str) -> str | None:
    """What a key says about its value, given the rest of its record."""
    if key in ("value", "Value"):
        labels = (record.get(label) for label in ("name", "key", "Name", "Key"))
        cues = (cue_of(label) for label in labels if isinstance(label, str))
        return next((cue for cue in cues if cue in ("password", "token")), None)
    cue = cue_of(key)
    if cue == "maybe_name" and (
        _CLIENT_KEY.search(key)
        or (key.lower() == "name" and any(_DETAIL_KEY.search(str(other)[-40:]) for other in record))
    ):
        return "likely_name"
    return cue


def _cue_before(text: bytes, end: int) -> str | None:
    key = text[max(end - 24, 0) : end].rpartition(b'"')[2]
    return _cue_of(key.decode("latin-1"))


def _read_keyed(text: bytes, match: Match) -> Iterable[Hit]:
    return judged(_cue_before(text, match.end(1)), text, *captured(match))


def _read_maybe_name(text: bytes, match: Match) -> Iterable[Hit]:
    """A plain `name` is a person's if its record also holds an e-mail address or the like."""
    start, end = captured(match)
    before = text[max(start - _RECORD_BYTES, 0) : match.start(1)]
    after = text[end : end + _RECORD_BYTES]
    record = re.split(rb"[{(]|\n\n", before)[-1] + b" " + re.split(rb"[})]|\n\n", after)[0]
    is_plain_name = match[1].lower() == b"name" and not re.search(rb"(?<!\\)[\w-]\Z", before[-2:])
    if _CLIENT_KEY.search(match[1].decode()) or (is_plain_name and _DETAIL_IN_TEXT.search(record)):
        return judged("likely_name", text, start, end)
    return _read_keyed(text, match)


def _read_bare_secret(text: bytes, match: Match) -> Iterable[Hit]:
    """Without quotes, what follows `password=` is as often code as it is a password."""
    start, end = captured(match)
    is_code = text[end : end + 1] in (b"(", b"[") or re.fullmatch(
        rb"[A-Za-z_]\w*(?:\.[A-Za-z_]\w{0,19})+|[a-z_]*(?:pass(?:word|wd)|token|secret|key)[a-z_]*\d?",
        text[start:end],
    )
    return [] if is_code else _read_keyed(text, match)


def _read_as(cue: str) -> Reader:
    return lambda text, match: judged(cue, text, *captured(match))


def _read_author(text: bytes, match: Match) -> Iterable[Hit]:
    """Teams and robots commit too, and their words must not be hunted through the code."""
    hits = judged("name", text, *captured(match))
    is_person = len(hits) > 1 and any(
        lexicon.is_listed(word) and not lexicon.is_ordinary(word)
        for word in (hit.value.lower() for hit in hits)
    )
    for hit in hits:
        hit.is_certain = is_person
    return hits


def _read_introduction(text: bytes, match: Match) -> Iterable[Hit]:
    hits = judged("name", text, *captured(match))
    for index, hit in enumerate(hits):
        word = hit.value.lower()
        if lexicon.is_ordinary(word) and (hit.value == word or not lexicon.is_listed(word)):
            return hits[:index]
    return hits


def _key(*cues: str) -> str:
    return "((?i:" + "|".join(_KEYS[cue] for cue in cues) + "))"


_IS = r"""(?:\\*["']|(?:\x1b|\\+u001b)\[0?m)?\]?\** ?(?::|=>?|:=|: (?:str|[Ss]tring) =)\**(?:[ \t]|\\+t)*"""
# A value that opens with punctuation is the gap between two strings, as in "password: ", "next".
# One that opens with a placeholder has been read already.
_OPENING = r"""(?:[^\s"'`\\,:)\]}<]|<[A-Z]*[^A-Z_\s"'`\\])"""
_QUOTED = (
    rf'''(?:"((?:{_OPENING}|\\u)(?:[^"`\\\n]|\\[^\n])*)"'''
    rf'''|\\+"((?:{_OPENING}|\\+u)(?:[^"`\\\n]|\\+[^"\\\n])*)\\+"'''
    rf"""|'({_OPENING}[^'"`\\\n]*)')"""
)
_BARE = r"""[^\s"'`\\<>,;&()\[\]{}=]"""
_LINE_END = r"(?:\r?$|\\+[nr])"
_MIDDLE = rf"(?: [A-Z]\.?| (?:{'|'.join(sorted(lexicon.PARTICLES))})){{0,2}}"
_NAME = rf"{CAPITALISED}(?:{_MIDDLE}[ '-]{CAPITALISED}){{0,3}}"
_LOOSE_NAME = rf"(?:[A-Za-z]|{WIDE_LETTER})+(?:[ '.-]{{1,2}}(?:[A-Za-z]|{WIDE_LETTER})+){{0,4}}"
_FILLER = r"""(?: is| was| on| of| as|\\*["']|[*:=(), -]){1,8}"""

RULES = [
    KeyRule(
        _key("password", "token", "name", "street", "line", "account") + _IS + _QUOTED, _read_keyed
    ),
    Rule(
        rf"""{_key("maybe_name")}{_IS}(?:\\*["'])?"""
        rf"""((?:[OD]')?{CAPITALISED}(?:{_MIDDLE}[ -](?:[OD]')?{CAPITALISED}){{1,3}})"""
        rf"""(?:\\*["']|,|{_LINE_END})""",
        _read_maybe_name,
        Reach.RUN,
    ),
    # Tickets and records put the family name first.
    Rule(
        rf"""{_key("name", "maybe_name")}{_IS}(?:\\*["'])?([A-Z]{{2,}}(?:, |/)[A-Z]{{3,}})\b""",
        _read_as("inverted_name"),
        Reach.RUN,
    ),
    Rule(
        rf"{_key('password', 'token')}{_IS}({_BARE}*\d{_BARE}*=*|{_BARE}{{24,}}=*)",
        _read_bare_secret,
    ),
    # The key and the value stand apart: in a list of variables, a default, a Dockerfile, a table.
    Rule(
        rf"""(PASSWORD|SECRET|TOKEN|(?:API|ACCESS|SECRET)_KEY)(?:\\*["'])?,?(?:\s|\\+n)+"""
        rf"""(?:\\*["'])?[Vv]alue(?:\\*["'])?: (?:\\*["'])?({_BARE}+)""",
        _read_bare_secret,
        Reach.RUN,
    ),
    Rule(
        r"""(?:(?:getenv|environ\.get)\(\\*["']|ENV )[A-Z_]*(?:PASSWORD|SECRET|TOKEN|_KEY)"""
        rf"""(?:\\*["'], ?\\*["']| )({_BARE}+)"""
        rf"|\| (?i:password|api key|secret|token) +\| ({_BARE}{{12,}}) +\|",
        _read_as("token"),
        Reach.RUN,
    ),
    Rule(rf"(PASSWORD|PASSWD|_PASS|_PWD|Password|-password)=({_BARE}+)", _read_bare_secret),
    Rule(
        r"""((?i:password))(?:=|:(?:[ \t]|\\+t)+)(\w*\d\w*[(&;,\[][^\s"'`\\=]*[\w!#$%*])"""
        rf'(?:{_LINE_END}|")',
        _read_keyed,
        Reach.RUN,
    ),
    Rule(rf"(password): ([a-z!@#$%^*-]{{6,}}){_LINE_END}", _read_bare_secret, Reach.RUN),
    Rule(rf"{_key('password', 'token', 'name', 'street')}>([^<>\n\\\"]+)</", _read_keyed),
    Rule(rf"{_key('name')}\**:\** +({_NAME})", _read_keyed, Reach.RUN),
    Rule(
        rf"""{_key("street")}\**:\** +((?:\d+[A-Za-z]? [A-Z]|[A-Z][a-z]+\.? #?\d)"""
        r"""(?:[^\n"'`\\,<]{0,60}\w)?)""",
        _read_keyed,
        Reach.RUN,
    ),
    Rule(
        rf"""{_key("postcode", "card_code")}{_IS}(?:\\*["'])?"""
        r"(\d{3,6}(?:-\d{3,4})?|[A-Z]{1,2}\d[A-Z\d]? ?\d[A-Z][A-Z\d])\b",
        _read_keyed,
    ),
    Rule(rf"(?i:{_KEYS['dob']}|\bborn|d\.o\.b\.?){_FILLER}({DATE})", _read_as("dob")),
    Rule(
        rf"(?i:(?:user|customer) ?(?:id|name)){_FILLER}`?([a-z]+[._][a-z]+[._]?\d*)\b",
        _read_as("account"),
        Reach.RUN,
    ),
    Rule(
        rf"(?i:author|committer|commit|-by|from|to|cc): +({_LOOSE_NAME}) "
        r"(?:<|\\+u003c)(?:\S+@|<EMAIL_)"
        rf"""|user\.name(?:=| = | )(?:\\*["'])?({CAPITALISED}(?: {CAPITALISED})+)""",
        _read_author,
    ),
    Rule(
        rf"(?i:\b(?:my|his|her) (?:\w+'s )?(?:(?:full|first|last|maiden|legal) )?name(?: is|'s|:)) "
        rf"({_NAME}|[a-z]+(?: [a-z]+)?)",
        _read_introduction,
        Reach.RUN,
    ),
]
