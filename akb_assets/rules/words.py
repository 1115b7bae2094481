"""The words of a rule that say what it is about. English only."""

import re
from functools import lru_cache

from akb_assets.schema import PLACEHOLDER

FUNCTION_WORDS = frozenset(
    """a about above after again against all already also always am an and another any anyone are
    as at be because been before being below between beyond both but by can cannot could did do
    does doing done down during each either else even ever every except few fewer first for from
    further get gets got had has have having he her here him his how however i if in instead into
    is it its just least less let may me might more most much must my need needs neither never no
    nor not now of off on once one only onto or other otherwise ought our out over own per please
    same shall she should since so some still such than that the their them then there these they
    this those though through to too under unless until up upon us very via was we were what when
    whenever where whether which while who whom whose why will with within without would yet you
    your""".split()
)
_WORD = re.compile(r"[^\W\d_][^\W_]*(?:-\d+\b)?")
_CONTRACTION = re.compile(r"\b(?:can|won|\w+n)['\u2019]t\b|['\u2019](?:s|re|ll|ve|d|m)\b", re.I)
_ENDING = re.compile(
    r"(?<=\w{3})(?:(?:ic)?ations?|ables?|ings?|ments?|ed|(?<=[vs])als?|(?<=ss)es|(?<![su])s)$"
)


def terms(text: str) -> list[str]:
    """Stems of the words that carry meaning, once each, in their order."""
    text = re.sub(r"\bUS\b", "USA", text)
    words = _WORD.findall(_CONTRACTION.sub("", PLACEHOLDER.sub(" ", text)).lower())
    return list(dict.fromkeys(stem(word) for word in words if word not in FUNCTION_WORDS))


@lru_cache(maxsize=1 << 16)
def stem(word: str) -> str:
    """Enough to bring `cancel`, `cancelled` and `cancellations` together; not a word itself."""
    word = _ENDING.sub("", re.sub(r"(?<=\w\w)i(?:es|ed)$", "y", word))
    return re.sub(r"(?<=\w\w)(\w)\1$|(?<=\w{3})[ey]$", r"\1", word)
