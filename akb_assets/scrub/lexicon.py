"""Which words are names and which are ordinary, from Faker's lists for some sixty locales."""

import re
from functools import cache, lru_cache
from importlib import import_module
from importlib.util import find_spec
from pathlib import Path

from akb_assets.scrub.dates import MONTHS

NOBODY = frozenset(
    """test testing tester user admin name first last middle full given family firstname lastname
    surname none null nil true false unknown anonymous example sample foo bar baz string str text
    optional required value field default new old updated customer guest assistant agent bot ai
    claude gemini copilot cursor codex chatgpt github actions team mr mrs ms miss mx dr prof sir
    madam jr sr the and of not your my there all everyone world any varchar""".split()
)
"""Words that stand where a name would."""

STOCK_NAMES = frozenset(
    """john doe,jane doe,joe bloggs,richard roe,max mustermann,erika mustermann,monte carlo""".split(
        ","
    )
)
"""Names that examples and textbooks use, and that are no one's."""

ORGANISATIONS = frozenset(
    """inc llc ltd gmbh corp co company group foundation software labs project developers authors
    contributors maintainers support sales services systems solutions technologies university bank
    hotel restaurant cafe store shop airlines""".split()
)

PARTICLES = frozenset("van von de der den del della di da dos du la le bin al el ter ten".split())

# Names somewhere, but in an agent's trace nearly always tools, terms, places or plain words.
_ALSO_ORDINARY = """
    monday tuesday wednesday thursday friday saturday sunday jan feb mar apr jun jul aug sep oct nov
    dec mon tue wed thu fri sat sun am an as at be by do go he hi if in is it me my no oh ok on or
    so to up us we are was has had her him his the can did does hello hey dear thanks sorry okay
    django python ruby julia java perl ada swift rust dart crystal jenkins travis hugo jekyll apache
    cassandra kafka maven jest mocha jasmine alexa siri sentry stripe slack jira linux darwin debian
    fedora pandas sphinx jinja pascal haskell lua node sage maple maxima aurora athena sonnet opus
    llama gemma bert adam lambda alpha beta gamma delta sigma theta kappa zeta eta phi pi rho tau
    max min abs sum add mod dir del val var len lib bin dev doc log map pip tag job meta mock sync
    bash shell token index array merge patch query lint diff temp util cache async tuple byte ping
    mark bill will rose grace hope joy faith ray dawn chase chip frank grant miles rich pat rob sue
    gene guy art drew don ever royal golden silver gold basic visa amber sunny angel prince king
    edit server client framework skip county metro urban mac cloud delete deploy fetch render
    brown gray grey green young long hall hill wood cook bell ward fox reed lane stone berry wolf
    ala arg asn asp cys gln glu gly ile leu lys phe ser thr trp tyr
""".split()

_PLACES = frozenset(
    """austin charlotte dallas denver houston orlando phoenix boston seattle atlanta miami chicago
    detroit newark philadelphia cleveland madison savannah virginia georgia carolina dakota montana
    indiana washington york paris london berlin milan sofia sydney florence adelaide geneva vienna
    america india china france germany israel jordan kenya chad asia africa europe canada holland
    english german french roman latin""".split()
)

PLACE_PREFIXES = frozenset("san santa santo são los las saint st fort lake port mount new".split())

_QUOTED_WORD = re.compile(r'"([^\W\d_]{2,})"')
_ASSIGNMENT = re.compile(r"\n    (\w+)(?::[^=\n]+)? = ")


def _source(provider: str, locale: str) -> list[str]:
    # Reading the lists as text takes a fraction of the time and memory of importing each locale.
    spec = find_spec("faker")
    assert spec is not None and spec.origin is not None
    paths = (Path(spec.origin).parent / "providers" / provider).glob(f"{locale}/__init__.py")
    return [path.read_text("utf-8") for path in paths]


@cache
def ordinary_words() -> frozenset[str]:
    listed = _QUOTED_WORD.findall("".join(_source("lorem", "en_US")).lower())
    # Python's own manual supplies the vocabulary of programming.
    manual = " ".join(import_module("pydoc_data.topics").topics.values())
    technical = (word for word in set(manual.split()) if word.isalpha() and word.islower())
    return NOBODY.union(listed, technical, MONTHS, _ALSO_ORDINARY)


@cache
def places() -> frozenset[str]:
    """Words of American states and street names, and cities that are also given names."""
    return _PLACES.union(_QUOTED_WORD.findall("".join(_source("address", "en_US")).lower()))


@cache
def _names() -> tuple[frozenset[str], frozenset[str]]:
    given: set[str] = set()
    family: set[str] = set()
    for source in _source("person", "*"):
        parts = _ASSIGNMENT.split(source)
        for label, body in zip(parts[1::2], parts[2::2], strict=True):
            if "first" in label or "last" in label:
                (given if "first" in label else family).update(_QUOTED_WORD.findall(body.lower()))
    return frozenset(given), frozenset(family)


def given_names() -> frozenset[str]:
    return _names()[0]


def family_names() -> frozenset[str]:
    return _names()[1]


@lru_cache(maxsize=1 << 14)
def is_ordinary(word: str) -> bool:
    """Whether a lower-case word is everyday English, or an inflection of such a word."""
    words = ordinary_words()
    if word in words:
        return True
    stem = re.sub(r"(?<=...)(?:ing|ed|s)$", "", word)
    return stem != word and (stem in words or f"{stem}e" in words) and word not in given_names()


def is_listed(word: str) -> bool:
    return word in given_names() or word in family_names()
