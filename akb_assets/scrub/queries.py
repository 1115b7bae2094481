"""Credentials in the query of a URL, where a parameter's name says more than a key in code does."""

import re
from collections.abc import Iterable

from akb_assets.scrub.credentials import is_stand_in, looks_random
from akb_assets.scrub.keys import cue_of
from akb_assets.scrub.matching import Hit, KeyRule, Match, Reach, captured, decoded

_PASSWORD = "pass|pwd"
_PROOF = "sig|hmac|jwt|[\\w-]*signature"
_AMBIGUOUS = "key|rlkey|code|ticket|appid|sid|session|[a-z]*sess(?:ion)?id|tempauth"
"""These also name fields, errors and pages, so their value must look made by a machine."""
_KEYED = "[\\w-]*(?:key|token|secret|credentials?|pass(?:word|wd|code|phrase))|auth"

_NAME = f"((?i:{_PASSWORD}|{_PROOF}|{_AMBIGUOUS}|{_KEYED}))"
_PLAIN = r"[\w~+/=!*@$:-]|\\+/"
_INNER_ESCAPE = "%(?:2[0-57-9A-Fa-f]|3[0-9A-Ea-e]|[4-7][0-9A-Fa-f])"
"""Any but %26 and %3F, which open the next parameter."""
_VARIABLE = re.compile(r"[A-Z_]+|[a-z]+(?:[_-][a-z]+)+|[a-z]+(?:[A-Z][a-z]+)+|:\w+|\$\w+")
_FILE = re.compile(r".*\.[a-z][a-z0-9]{1,4}")


def _value(escape: str) -> str:
    """A full stop at its end belongs to the sentence."""
    return rf"((?:\.*(?:{_PLAIN}|{escape}))+)"


def _is_secret(name: str, value: str) -> bool:
    if is_stand_in(value):
        return False
    if re.fullmatch(_AMBIGUOUS, name):
        has_noise = any(map(looks_random, re.findall("[A-Za-z0-9]{8,}", value)))
        return len(value) >= 16 and has_noise and not _FILE.fullmatch(value)
    cue = cue_of(name)
    if cue == "password" or re.fullmatch(_PASSWORD, name):
        return len(value) >= 4 and not re.fullmatch(r"[A-Z_]+|[:$]\w+", value)
    is_named = cue == "token" or re.fullmatch(_PROOF, name)
    return bool(is_named) and len(value) >= 8 and not _VARIABLE.fullmatch(value)


def _read(text: bytes, match: Match) -> Iterable[Hit]:
    start, end = captured(match)
    value = decoded(text[start:end])
    if _is_secret(decoded(match[1]).lower(), value):
        yield Hit(start, end, "SECRET", value, is_certain=True)


RULES = [
    KeyRule(
        rf"(?:[?&]|&amp;|\\+u0026|[\w/]#|\w;j){_NAME}={_value('%[0-9A-Fa-f]{2}')}",
        _read,
        Reach.IDENTIFIER,
    ),
    # A URL inside another's query.
    KeyRule(
        rf"%(?:3[Ff]|26){_NAME}%3[Dd]{_value(_INNER_ESCAPE)}",
        _read,
        Reach.IDENTIFIER,
    ),
]
