"""Puts a scenario into the rules' own words, where it has an everyday synonym for one of them."""

import re
from collections.abc import Set

from akb_assets.answers.vocabulary import SYNONYMS, key_of
from akb_assets.rules.words import terms

_WORDS = re.compile(r"([^\W_]+(?:[-_][^\W_]+)*)")


def reworded(scenario: str, known: Set[str]) -> tuple[str, dict[str, str]]:
    """With what was read as what. A word that the rules have is theirs to define, and stays."""
    parts, readings = _WORDS.split(scenario), {}
    # Words and what parts them alternate, so three parts are a phrase such as "money back".
    for at in range(1, len(parts), 2):
        for size in (3, 1):
            said = "".join(parts[at : at + size])
            if word := _known_synonym(said.lower(), known):
                parts[at : at + size] = [word] + [""] * (len(parts[at : at + size]) - 1)
                readings[said] = word
                break
    return "".join(parts), readings


def _known_synonym(said: str, known: Set[str]) -> str | None:
    if not re.fullmatch(r"\w+(?: \w+)?", said) or known >= set(terms(said)):
        return None
    synonyms = SYNONYMS.get(key_of(said), [])
    return next((each for each in synonyms if each.isalpha() and known & set(terms(each))), None)
