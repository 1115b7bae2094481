"""Everyday English: which words mean the same, and which say little about a subject."""

import re
from collections import defaultdict
from functools import lru_cache
from importlib.resources import files
from itertools import pairwise

from akb_assets.rules.words import FUNCTION_WORDS, stem
from akb_assets.search.terms import STOP_WORDS, prose, words_in

_IRREGULAR = """begin began begun; break broke broken; bring brought; build built; buy bought;
    catch caught; child children; choose chose chosen; come came; find found; fly flew flown flies;
    forget forgot forgotten; freeze froze frozen; give gave given; go goes going went gone;
    hide hid hidden; hold held; keep kept; know knew known; lead led; lose lost; make made;
    mean meant; pay paid; run ran; say said; see saw seen; sell sold; send sent; sit sat;
    speak spoke spoken; spend spent; steal stole stolen; take took taken; tell told; try tried tries;
    think thought; use used uses using; wake woke woken; wear wore worn; write wrote written"""
_BASE_FORMS = {form: forms[0] for forms in map(str.split, _IRREGULAR.split(";")) for form in forms}
_ADVERB = re.compile(r"(?<=\w{4}[^pi])(?<!month)(?<!quarter)ly$")
_HYPHENATED = re.compile(r"(?<![\w-])([^\W\d_]+)-([^\W\d_]+)\b")
_TAG = re.compile(r"</?[a-z][^<>]{0,200}>")


@lru_cache(maxsize=1 << 16)
def root(word: str) -> str:
    """The same for every form of a lower-case word."""
    return stem(_ADVERB.sub("", _BASE_FORMS.get(word, word)))


def key_of(phrase: str) -> str:
    """What `keys_in` gives for a text that holds this word or pair of words."""
    return " ".join(map(root, phrase.split()[:2]))


def keys_in(text: str) -> set[str]:
    """The roots of its words and of each pair, and `wifi` for `Wi-Fi`."""
    roots = list(map(root, words_in(text := _readable(text))))
    joined = (root("".join(parts).lower()) for parts in _HYPHENATED.findall(text))
    return {*roots, *map(" ".join, pairwise(roots)), *joined}


def content_roots(text: str) -> list[str]:
    return [root(word) for word in words_in(_readable(text)) if word not in EMPTY_WORDS]


def _readable(text: str) -> str:
    return _TAG.sub(" ", prose(text))


def _synonyms() -> dict[str, list[str]]:
    """A line of the file holds words that can stand for each other. `_` joins a phrase."""
    found: dict[str, list[str]] = defaultdict(list)
    for line in files(__package__).joinpath("synonyms.txt").read_text().splitlines():
        group = [each.replace("_", " ") for each in line.split()]
        for phrase in group:
            found[key_of(phrase)] += [other for other in group if other != phrase]
    return dict(found)


SYNONYMS = _synonyms()
"""By the key of a word or phrase."""

EMPTY_WORDS = (
    STOP_WORDS
    | FUNCTION_WORDS
    | frozenset(
        """able acceptable accepted allow allowed allows alright anybody anything anyway considered
        define definition describe exactly expected explain fine happen happens hello hey hi mean
        means myself necessary needed ok okay permitted possible really require required requires
        somebody someone something supposed thanks themselves want wanted wants yourself""".split()
    )
)
"""They make a sentence a question, and say nothing of what it is about."""

GENERAL_ROOTS = frozenset(
    map(
        root,
        """accept actual afterwards ago ahead allowance amount apply appear around ask available away
        back bad become begin best better big bring call cap carry case certain charge choose class
        come common company consist contain correct cost count cover current deadline deal decide
        detail difference different due early easy end enough entire error everyone everything
        exist expect face fact far fast fee feel find finish fix follow forget full further general
        give go good great guess guideline half hand handle hard hear help high hit hold idea
        important include inform information instance involve item job keep kind know large last
        late later leave length level like likely limit list little long longer look lot low main
        make manage many matter max maximum meet mention method min minimum moment morning name near
        new next normal number obtain occur offer often old option pair part particular people
        period person personal pick piece place plenty point policy prefer present price problem
        procedure process proper provide put question quick quite rather reach ready reason receive
        recent recommend regard regular relevant responsible rest result right rule run say see seem
        send set several short show similar simple single sit situation small soon sort specific
        stand standard start stay step stuff suggest sure take talk tell term thing think time
        timeframe today together tomorrow total treat try turn type typical understand use usual
        various wait way well whole window wish wonder work worth wrong yesterday
        agent customer user""".split(),
    )
)
"""A text can answer a question without having these words of it."""
