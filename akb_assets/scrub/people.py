"""Guesses at people's names in prose."""

import re
from collections.abc import Callable, Iterable, Iterator
from functools import cache, lru_cache

from akb_assets.scrub import lexicon
from akb_assets.scrub.matching import CAPITALISED, Hit, Match, Rule, decoded

Span = tuple[int, int]

_CAPITAL = r"[A-Z\xc0-\xd6\xd8-\xde\u0100-\u017f\u0386-\u03a9\u0400-\u042f]"
_REST_OF_WORD = r"[^\W\d_]{1,24}+"
_WORD = re.compile(_CAPITAL + _REST_OF_WORD)
_LINK = (
    rf"(?: {_CAPITAL}\.?| (?:{'|'.join(sorted(lexicon.PARTICLES))})){{0,2}}[ -](?:[OD]['\u2019])?"
)
# The capital comes before the look-behind, so that the search can skip to it.
_RUN = re.compile(
    rf"{_CAPITAL}(?<![\w/\\@#$<=-].)(?<!\w\..){_REST_OF_WORD}(?:{_LINK}{_WORD.pattern}){{0,5}}"
    r"(?![\w(/=]|\.\w|['\u2019]t)"
)
_INITIAL = re.compile(rf" {_CAPITAL}\.? ")
_CUE = re.compile(
    r"(?i:\b(?:dear|hi|hello|hey|thanks|thank you|i'm|i am|calls? me|named (?:him|her)|says|said"
    r"|ask|tell|wife|husband|partner|son|daughter|mother|father|brother|sister|friend|colleague|boss"
    r"|regards|sincerely|cheers|signed by|name is),?\s)$"
)
_ARTICLE = re.compile(r"(?i:\b(?:the|an?|in|this|using|via|on) )$")
_IN_SENTENCE = re.compile(r"[a-z,;?] $")
_PERSON_ACTS = re.compile(
    r"['\u2019]s|[,:]|\.?$| (?:is|was|has|had|and|from|will|would|said|says|lives|wants"
    r"|wrote|told|sent|went|left|gave|took|\w+ed)\b"
)
_THEORY = "series|theorem|form|method|algorithm|function|polynomial|rule"
_EPONYM = re.compile(rf" (?:{_THEORY})\b|[*\"]* (?:font|typeface|theme|palette|colou?r ?scheme)")
# "Maria's disease" is about a patient, so the name of an illness takes no possessive.
_NAMED_AFTER_ONE = re.compile(
    rf"(?:['\u2019]s?)? (?i:{_THEORY}|law|equation|equilibrium|coefficient|kappa|exact test)\b"
    r"| (?i:regression|statistic|disease|syndrome|virus|kinase|scale|curves?)\b"
)
_TERM = re.compile(r"\b([A-Z][a-z]++)(?:-[a-z\d]| [\u03b1-\u03c9]\b)")
_ENGLISH_ENDING = re.compile(
    r".{5}(?:ic|ive|ated?|ating|[st]ion|ase|ous|ical|ional|ment|ity|ogy|sis|itis|ular)$"
)
_DESIGN_BEFORE = re.compile(r"(?i:\b(?:font(?:.family)?|typeface|theme|palette)s?[ :*\"']+)$")
_TYPEFACE = re.compile(r" (?:Sans|Serif|Mono|Code|Slab|Display|Neue|Grotesk|Condensed|Nerd)\b")
_FAMILY_ENDING = re.compile(
    r"...(?:ov[aá]?|ev[aá]?|sk[iay]|sson|dóttir|i[cć]h|ić|dze|shvili|enko|escu)$"
)
_LOWER_PAIR = re.compile(r"(?<![^\s,])([a-z]{3,}+) (?:[a-z]\.? )?(?=([a-z]{3,}+)(?![^\s,.?!]))")
_LOGIN = re.compile(r"(?<![\w\\])([a-z]{2,20}+)[._]([a-z]{2,20}+)[._]?\d{2,}\b")
_MESSAGE_CHARACTERS = 1000
"""Longer texts are written with care or pasted, and in both names have capitals."""

# These two read the letters that `_sort` gives to a run's words.
_FULL_NAME = re.compile(r"(?<!p)(?:g[gf?]*[gf?GF]|G[gf][gf?]*|[f?][gf?]?[gf])")
_ANY_WORDS = re.compile("[gf?G][gf?]*[gf?F]")
# An acronym is an unknown word, so a name in capitals must be on the lists, or follow a cue.
_FULL_IN_CAPITALS = re.compile("g[gf]*[gfF]")
_CUED_IN_CAPITALS = re.compile(r"g\??|G[gf]")


def _sort(word: str) -> str:
    """g: a given name, f: a family name, G and F: the same but also a plain word, ?: unknown."""
    lower = word.lower()
    is_acronym_or_class = not word[1:].islower() and not re.match("Ma?c[A-Z][a-z]+$", word)
    if is_acronym_or_class or not word[0].isupper() or lower in lexicon.NOBODY:
        return "-"
    if lower in lexicon.PLACE_PREFIXES:
        return "p"
    is_family = lower in lexicon.family_names() or _FAMILY_ENDING.search(lower)
    sort = "g" if lower in lexicon.given_names() else "f" if is_family else "?"
    if lexicon.is_ordinary(lower) or lower in lexicon.places():
        return "-" if sort == "?" or len(word) < 3 else sort.upper()
    return sort


def _sort_in_capitals(word: str) -> str:
    return _sort(word.title() if word.isupper() and len(word) > 2 else word)


def _words_of(names: Iterable[re.Match[str]], words: list[re.Match[str]]) -> list[Span]:
    return [word.span() for name in names for word in words[name.start() : name.end()]]


def _reading_of_capitals(words: list[re.Match[str]]) -> tuple[bool, list[Span]] | None:
    sorts = "".join(_sort_in_capitals(word[0]) for word in words)
    if names := list(_FULL_IN_CAPITALS.finditer(sorts)):
        return True, _words_of(names, words)
    name = _CUED_IN_CAPITALS.search(sorts)
    return (False, _words_of([name], words)) if name and words[name.start()][0].isupper() else None


@lru_cache(maxsize=1 << 15)
def _reading(run: str) -> tuple[bool, list[Span]] | None:
    """The words of a run that may be a name, after whether they are one wherever they stand."""
    words = list(_WORD.finditer(run))
    sorts = "".join(_sort(word[0]) for word in words)
    if sorts[0] == "?" and _ENGLISH_ENDING.search(words[0][0]):
        sorts = "-" + sorts[1:]
    names = list(_FULL_NAME.finditer(sorts))
    if (_INITIAL.search(run) or not run.isascii()) and (whole := _ANY_WORDS.fullmatch(sorts)):
        names = [whole]
    if names:
        return True, _words_of(names, words)
    if any(word[0].isupper() for word in words) and (reading := _reading_of_capitals(words)):
        return reading
    spans = _words_of(re.finditer(r"(?:^|(?<=^[-GF]))(?:[gf]|\?\?)$", sorts), words)
    return (False, spans) if spans else None


def _is_no_one(text: str, run: re.Match[str]) -> bool:
    """Theorems, typefaces and themes are named like people, and so is the person in an example."""
    return bool(
        _EPONYM.match(text, run.end())
        or (" " not in run[0] and _NAMED_AFTER_ONE.match(text, run.end()))
        or _TYPEFACE.search(run[0])
        or _DESIGN_BEFORE.search(text, max(run.start() - 20, 0), run.start())
        or run[0].lower() in lexicon.STOCK_NAMES
    )


def _is_person_here(text: str, start: int, end: int, terms: Callable[[], set[str]]) -> bool:
    """One word, or two unknown ones, are a name only where the sentence treats them as one."""
    if _CUE.search(text, max(start - 12, 0), start):
        return True
    word, before = text[start:end], (max(start - 8, 0), start)
    return bool(
        len(word) > 2
        and not word.isupper()
        and word.lower() in lexicon.given_names()
        and word not in terms()
        and not _ARTICLE.search(text, *before)
        and (_IN_SENTENCE.search(text, *before) or _PERSON_ACTS.match(text, end, end + 24))
    )


@cache
def _plain_given_names() -> frozenset[str]:
    return lexicon.given_names() - lexicon.ordinary_words() - lexicon.PLACE_PREFIXES


def _lower_case_names(text: str) -> Iterator[Span]:
    given = _plain_given_names()
    pairs = list(_LOGIN.finditer(text)) if "_" in text else []
    if not given.isdisjoint(text.split()):
        pairs += _LOWER_PAIR.finditer(text)
    for pair in pairs:
        if pair[1] in given and _sort(pair[2].title()) in "gf":
            yield from (pair.span(1), pair.span(2))


def names(text: str, is_typed: bool) -> list[Span]:
    """The words of each name. People also type names in lower case; assistants do not."""
    found = list(_lower_case_names(text)) if is_typed and len(text) < _MESSAGE_CHARACTERS else []
    if any(map(_reading, _RUN.findall(text))):
        # A text that says "Ras-dependent" or "Tim-4" means no person by Ras or Tim.
        terms = cache(lambda: set(_TERM.findall(text)))
        for run in _RUN.finditer(text):
            if (reading := _reading(run[0])) and not _is_no_one(text, run):
                is_full, words = reading
                spans = [(run.start() + start, run.start() + end) for start, end in words]
                if is_full or _is_person_here(text, spans[0][0], spans[-1][1], terms):
                    found += spans
    return found


def _read_titled(text: bytes, match: Match) -> Iterable[Hit]:
    for group in (1, 2):
        word = decoded(match.group(group) or b"-")
        if _sort_in_capitals(word) in "-p":
            return
        # In capitals, "MR" is also a scan, and what follows a name may be a degree.
        is_doubtful = group == 2 or match[0].isupper()
        if word.isupper() and is_doubtful and not lexicon.is_listed(word.lower()):
            return
        yield Hit(match.start(group), match.end(group), "NAME", word)


RULES = [
    Rule(
        rf"(?:^|[\s(])(?:(?:[Mm]rs?|MRS?|[Mm]s|Mx|Miss|Dr|Prof|Herr|Frau|Mme|Sra)\.?|MS\.|DR\.)"
        rf" ({CAPITALISED})(?: ({CAPITALISED}))?",
        _read_titled,
    )
]
