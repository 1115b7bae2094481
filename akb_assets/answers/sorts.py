"""The sort of answer that a question wants, as tests of a text."""

import re
from collections.abc import Callable

from akb_assets.answers.vocabulary import SYNONYMS, key_of, keys_in, root
from akb_assets.rules.language import has_condition, has_cue, is_order, polarity
from akb_assets.rules.quantities import dimension, quantities_in

Test = Callable[[str], bool]

_UNIT = "(?:second|minute|hour|day|week|month|quarter|year)"
_NEGATION = r"\b(?:no|not|never|without|cannot)\b|n['\u2019]t\b"
_WHAT_IS = r"(?:what (?:is|are|was)|(?:is|are) there)\b.*\b"
_HOW_MANY = re.compile(r"\b(?:how many|(?:maximum|minimum) number of) (\w+(?: \w+)?)")
_TO_DEFINE = re.compile(
    r"(?:what|who) (?:is|are|counts as) (?:meant by )?(?:an? |the )?(?!.* (?:of|for) )(\S+(?: \S+){0,2})"
    r"|what does (?:an? |the )?(.+?) (?:mean|stand for)\b.*"
)


def figure_test(question: str) -> Test | None:
    """For the sum, time or count that it asks for. `question` is in lower case, as below."""
    test = next((test for asks, test in _FIGURES if re.search(rf"\b(?:{asks})\b", question)), None)
    if test is None and (how_many := _HOW_MANY.search(question)):
        return _counting(how_many[1].split())
    return test


def form_tests(question: str) -> list[Test]:
    """For how its answer would read: a reason for "why", a list for "which steps"."""
    tests = [test for asks, test in _FORMS if re.search(asks, question)]
    if counted := [each.unit.split()[-1] for each in quantities_in(question) if each.unit]:
        tests.append(_counting(counted))
    if term := term_to_define(question):
        name = re.escape(term.removesuffix("s"))
        is_defined = r"(?:[-:(\u2013\u2014|]|(?:is|are|means|refers|stands)\b)"
        tests.append(_saying(rf"{name}s?[\s*_\"'`]*{is_defined}|\({name}\)"))
    return tests


def term_to_define(question: str) -> str | None:
    defined = _TO_DEFINE.fullmatch(question.rstrip("?"))
    return defined[1] or defined[2] if defined else None


def _saying(pattern: str) -> Test:
    return lambda text: bool(re.search(pattern, text, re.I))


def _measuring(*dimensions: str, otherwise: str) -> Test:
    says = _saying(rf"\b(?:{otherwise})\b")
    return lambda text: (
        says(text)
        or any(not dimensions or dimension(each) in dimensions for each in quantities_in(text))
    )


def _counting(things: list[str]) -> Test:
    """A number with no noun, as in a table, may count anything."""
    roots = set(map(root, things))
    roots |= {key_of(word) for each in roots for word in SYNONYMS.get(each, ())}
    says = _saying(r"\b(?:unlimited|any number|one or more)\b")
    return lambda text: (
        says(text)
        or any(not each.unit or roots & keys_in(each.unit) for each in quantities_in(text))
    )


def _has_limit(text: str) -> bool:
    found = quantities_in(text)
    is_named = re.search(r"\b(?:max|min|limit|cap\b|least|most)|\|", text, re.I)
    return any(is_named or each.comparator != "=" for each in found)


_has_amount = _measuring(otherwise="once|twice|unlimited")
_has_price = _measuring(
    *("usd", "eur", "gbp", "percent"),
    otherwise=r"for free|free of|(?:is|are) free|no (?:\w+ )?(?:cost|charge|fee)s?",
)
_has_date = _saying(r"\b(?:19|20)\d\d\b|\bago\b|\byesterday\b|\blast (?:week|month|year|\w+day)\b")
_has_time = _measuring(
    "time",
    otherwise=r"immediately|(?:bi)?(?:hour|dai|night|week|month|quarter|year)ly|\w*annual(?:ly)?"
    rf"|forever|indefinitely|(?:every|each|per|an?|same|next|few) (?:\w+ )?{_UNIT}s?"
    r"|[a-z]+\s\d\d?,\s\d{4}|\d{4}-\d\d-\d\d",
)
_is_list = _saying(r"\n\s*(?:[-*+]|\d+[.)]) |(?:, [^,.]+){2}|\beither\b|, (?:or|and) ")

_FIGURES: tuple[tuple[str, Test], ...] = (
    (r"how (?:long|often|soon|quickly|early|frequently|far (?:ahead|in advance))", _has_time),
    (rf"how many (?:\w+ )?{_UNIT}s|how much (?:time|notice)", _has_time),
    (rf"{_WHAT_IS}(?:deadline|window|timeout|timeframe|time limit|duration)", _has_time),
    (r"when (?:was|were|did)", _has_date),
    (
        rf"how much (?:is|are)|(?:how much\b.*\b|what do.*\b|{_WHAT_IS})(?:cost|price|fee|charge)s?",
        _has_price,
    ),
    (r"how (?:many times|much|big|large|fast)|what percent\w*", _has_amount),
    (rf"{_WHAT_IS}(?:maximum|minimum|limits?|cap)(?! number of)", _has_limit),
)
_FORMS: tuple[tuple[str, Test], ...] = (
    (
        r"\bwhy\b",
        _saying(r"\b(?:because|since|so that|reasons?|due to|prevents?|to avoid|as it)\b"),
    ),
    (r"\b(?:steps|what are|include|contain|which \w+s)\b", _is_list),
    (r"\bhow (?:do|does|can|should|to)\b|\b(?:should|do) (?:i|we) do\b", is_order),
    (r"^when\b", lambda text: has_condition(text) or _has_time(text)),
    (r"\bif\b|\bwhat happens\b", has_condition),
    (_NEGATION, _saying(_NEGATION)),
    (r"\bwho\b", _saying(r"\b(?:by|any\w*|every\w+|responsible|approval of|people)\b|<NAME_")),
    (
        r"\b(?:can|may|allowed|permitted|possible|ok|okay)\b",
        lambda text: polarity(text) in ("allows", "forbids"),
    ),
    (r"\b(?:must|should|ha(?:ve|s) to|need\w*|required)\b", has_cue),
    (r"\bhow (?:many|much|long|often|soon)\b", _has_limit),
)
