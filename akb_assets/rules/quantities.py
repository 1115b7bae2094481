"""Reads amounts, durations and counts out of English, and compares them."""

import math
import re

from akb_assets.rules.records import Comparator, Quantity
from akb_assets.rules.words import FUNCTION_WORDS
from akb_assets.schema import PLACEHOLDER

_ONES = """zero one two three four five six seven eight nine ten eleven twelve thirteen fourteen
fifteen sixteen seventeen eighteen nineteen""".split()
_TENS = "twenty thirty forty fifty sixty seventy eighty ninety".split()
_NAMED = {word: n for n, word in enumerate(_ONES)} | {w: 10 * n for n, w in enumerate(_TENS, 2)}
_SCALES = {"hundred": 100, "k": 1e3, "thousand": 1e3, "million": 1e6, "billion": 1e9}
_MONEY_SCALES = {"m": 1e6, "mm": 1e6, "mn": 1e6, "b": 1e9, "bn": 1e9}
"""Only after a currency: "5m" alone is minutes or metres."""
_SIGNS = {"$": "usd", "\u20ac": "eur", "\u00a3": "gbp"}
_UNITS = {
    spelling: unit
    for unit, spellings in {
        "millisecond": "ms",
        "second": "s sec",
        "minute": "min",
        "hour": "h hr",
        "day": "d",
        "week": "wk",
        "month": "",
        "year": "yr",
        "usd": "dollar",
        "eur": "euro \u20ac",
        "gbp": "",
        "percent": "%",
        "kb": "",
        "mb": "",
        "gb": "",
        "tb": "",
    }.items()
    for spelling in (unit, *spellings.split())
}
_DAY = 86_400
_MEASURES: dict[str, tuple[str, float]] = {
    "millisecond": ("time", 0.001),
    "second": ("time", 1),
    "minute": ("time", 60),
    "hour": ("time", 3600),
    "day": ("time", _DAY),
    "business day": ("time", _DAY),
    "week": ("time", 7 * _DAY),
    "month": ("time", 30 * _DAY),
    "year": ("time", 360 * _DAY),
    **{unit: ("size", 1000**power) for power, unit in enumerate(("kb", "mb", "gb", "tb"))},
}

# To "carry over 5 days" is not to carry more than 5.
_OVER = "".join(
    f"(?<!{verb} )" for verb in "carry carries carried carrying roll rolls rolled rolling".split()
)
_ABOVE = (
    rf"(?:more|greater|longer|higher|larger|older|later) than|exceed(?:s|ing)?|{_OVER}over|above"
)
_BELOW = r"(?:less|fewer|shorter|lower|smaller|newer|earlier|sooner) than|under|below"
_LEADS: dict[Comparator, str] = {
    "<=": rf"(?:no|not|never|cannot) (?:{_ABOVE})|within(?: the)?(?: first| last| past| next)?"
    r"|at most|up to|(?:a )?max(?:imum)?(?: of| is)?|(?:limited|capped) (?:to|at)"
    r"|(?:limit|cap) (?:of|is)|(?:in|during|for) the (?:first|last|past)|only|<=|\u2264"
    r"|(?:(?<=can )|(?<=may )|(?<=should )|(?<=must ))(?:only|at most) (?!if|when|after|for)[a-z]+"
    r"|maximum [a-z ]{1,60} is",
    ">=": rf"(?:no|not|never) (?:{_BELOW})|at least|(?:a )?min(?:imum)?(?: of| is)?|>=|\u2265"
    r"|minimum [a-z ]{1,60} is",
    ">": rf"{_ABOVE}|in excess of|after(?: the first)?|beyond|past|>",
    "<": rf"{_BELOW}|<",
}
_LEAD = re.compile(
    r"(?<!\w)(?:" + "|".join(f"({lead})" for lead in _LEADS.values()) + r") ?$", re.I
)
_TRAIL = re.compile(r" or (?:(more|longer|higher|above|over)|less|fewer|lower|below|under)\b", re.I)
_CONTINENTAL = r"[1-9]\d{0,2}(?:\.\d{3}){1,4}(?:,\d\d?)?|\d{1,15},\d\d?"
_NUMBER = (
    rf"(?:(?<=\u20ac)|(?<=\u20ac )|(?<=eur )|(?=[\d.,]{{1,22}} ?(?:\u20ac|eur)))"
    rf"(?:{_CONTINENTAL})(?![.,]?\d)"
    r"|(?:\d{1,3}(?:,\d{3}){1,4}|\d{1,15})(?:\.\d+)?(?![.,]?\d)"
    rf"|(?:(?:{'|'.join(_TENS)})(?:[- ](?:{'|'.join(_ONES[1:10])}))?|{'|'.join(_ONES)})\b"
)
_SPAN = r"(?= (?:business |working )?(?:minute|hour|day|week|month|year)\b)"
_AMOUNT = re.compile(
    rf"(?<![\w.#/:@-])(?:between (?=\W?[\w.,]+(?:%| [a-z]+)? and ))?"
    r"(?P<sign>[$\u20ac\u00a3] ?|(?:usd|eur|gbp) )?"
    rf"(?P<low>{_NUMBER}|half an?{_SPAN}|an?{_SPAN}|a single\b)(?: \(\d+\))?"
    r"(?:(?:(?P<twice>%| [a-z]+?)s?(?= and [\d.,]+(?P=twice)))?"
    rf"(?P<join> to | and | ?[-\u2013] ?)[$\u20ac\u00a3]?(?P<high>{_NUMBER}))?"
    rf"(?P<scale>(?: ?(?:{'|'.join(_SCALES)})\b){{1,2}}"
    rf"|(?(sign)(?: (?=[bm]n))?(?:{'|'.join(_MONEY_SCALES)})\b|(?!)))?(?P<plus>\+)?",
    re.I,
)
_NOUNS = re.compile(r"[ -]?(%|\u20ac|[a-z]+\b)(?: ([a-z]+)\b)?(?: ([a-z]+)\b)?", re.I)
_NO_AMOUNT = re.compile(
    rf"{PLACEHOLDER.pattern}|`[^`\n]*`|https?://\S+|\b\d{{1,4}}[-/.]\d\d?[-/.]\d{{1,4}}\b|\b24/7|(?<![\d.,])0\d+"
    r"|\b\d\d?(?::\d\d)+|\b\d\d? ?[ap]\.?m\b|\b\d+(?:st|nd|rd|th)\b"
    r"|\b(?:in|since) (?:19|20)\d\d\b(?! \w+s\b)"
    r"|\b(?:step|section|tier|level|sev|severity|version|page|figure|table|path|port|http|ticket) \d[\d.]*"
    r"|\b(?:jan|feb|mar|apr|jun|jul|aug|sep|oct|nov|dec)"
    r"(?:[a-z]*(?:ary|ber|ch|il|ust)|e|y)? \d+(?:, \d{4})?"
    r"|\b(?:no|the|this|that|which|any|each|new) one\b|\bone[ -](?:of|way|off|another|day (?:it|you|we))\b",
    re.I,
)


def quantities_in(text: str) -> list[Quantity]:
    """Dates, clock times, labels such as `SEV-2` and code are not quantities."""
    return [quantity for _, _, quantity in _located(text)]


def without_quantities(text: str) -> str:
    """With counted things kept, since they say what a limit is about."""
    for start, end, quantity in reversed(_located(text)):
        kept = "" if quantity.unit in _MEASURES or quantity.unit in _UNITS else quantity.unit
        text = f"{text[:start]} {kept} {text[end:]}"
    return text


def is_measure(quantity: Quantity) -> bool:
    """A time, sum, size or share, as against a count of things."""
    return quantity.unit in _MEASURES or quantity.unit in _UNITS


def dimension(quantity: Quantity) -> str:
    """`time`, `size`, a currency, `percent`, or the noun that is counted."""
    return _MEASURES.get(quantity.unit, (quantity.unit.rpartition(" ")[2], 1))[0]


def comparable(one: Quantity, other: Quantity) -> bool:
    """`bag` goes with `checked bag`, but `gift card` does not go with `credit card`."""
    ours, theirs = set(one.unit.split()), set(other.unit.split())
    is_alike = one.unit in _MEASURES or ours <= theirs or theirs <= ours
    return dimension(one) == dimension(other) and is_alike


def magnitude(quantity: Quantity) -> tuple[float, float]:
    """Both ends in the dimension's smallest unit. A month is 30 days, and a year 12 months."""
    scale = _MEASURES.get(quantity.unit, ("", 1))[1]
    return quantity.value * scale, (quantity.upper or quantity.value) * scale


def holds(threshold: Quantity, given: Quantity) -> bool | None:
    """Whether `given` meets the threshold; None if they measure different things.

    "After 30 days" is taken as just over 30.
    """
    if not comparable(threshold, given):
        return None
    (low, high), value = magnitude(threshold), magnitude(given)[0]
    if threshold.comparator not in ("=", "between"):
        towards = {">": math.inf, "<": -math.inf}.get(given.comparator, value)
        value = math.nextafter(value, towards)
    bounds = {"<": value < low, "<=": value <= low, ">=": value >= low, ">": value > low}
    return bounds.get(threshold.comparator, low <= value <= high)


def _located(text: str) -> list[tuple[int, int, Quantity]]:
    masked = _NO_AMOUNT.sub(lambda match: "\0" * len(match[0]), re.sub(r"\s", " ", text))
    found: list[tuple[int, int, Quantity]] = []
    at = 0
    while match := _AMOUNT.search(masked, at):
        is_range = match["high"] and (match["join"] != " and " or match[0].lower()[:3] == "bet")
        end = match.end() if is_range or not match["high"] else match.end("low")
        unit, at = (_currency(match["sign"]), end) if match["sign"] else _unit(masked, end)
        start = match.start()
        lead = _LEAD.search(masked, max(start - 80, 0), start)
        comparator: Comparator = "="
        if lead and lead.lastindex:
            comparator, start = list(_LEADS)[lead.lastindex - 1], lead.start()
        if trail := _TRAIL.match(masked, at):
            comparator, at = ">=" if trail[1] else "<=", trail.end()
            unit, at = (unit, at) if unit else _unit(masked, at)
        low = match["low"].lower()
        # Alone, these are far more often an article or a pronoun: "$5 a month", "ask for one".
        if (low in ("a", "an") and not lead and masked[at : at + 4] != " ago") or (
            low in _NAMED and not unit
        ):
            continue
        named = re.findall("[a-z]+", (match["scale"] or "").lower())
        scale = math.prod(_SCALES.get(each) or _MONEY_SCALES.get(each, 1) for each in named)
        upper = _value(match["high"], unit) * scale if is_range else None
        comparator = "between" if is_range else ">=" if match["plus"] else comparator
        quantity = Quantity(_value(low, unit) * scale, unit, comparator, upper, text[start:at])
        if found and _goes_on(found[-1][2], masked[found[-1][1] : start], quantity):
            start, _, first = found.pop()
            whole = (magnitude(first)[0] + magnitude(quantity)[0]) / _MEASURES[unit][1]
            quantity = Quantity(whole, unit, first.comparator, None, text[start:at])
        found.append((start, at, quantity))
    return found


def _goes_on(first: Quantity, joint: str, second: Quantity) -> bool:
    """Whether they are one length of time, as "4 weeks and 4 days" is."""
    if joint not in (" ", " and ") or first.upper or second.comparator != "=":
        return False
    is_time = (
        dimension(first) == dimension(second) == "time"
        and {first.unit, second.unit} <= _MEASURES.keys()
    )
    return is_time and magnitude(second)[0] < _MEASURES[first.unit][1]


def _value(number: str, unit: str) -> float:
    if unit == "eur" and re.fullmatch(_CONTINENTAL, number):
        return float(number.replace(".", "").replace(",", "."))
    if number[0].isdigit():
        return float(number.replace(",", ""))
    words = re.split("[- ]", number.lower())
    return (
        0.5 if words[0] == "half" else float(sum(_NAMED.get(w, 0) for w in words) or "a" in number)
    )


def _currency(sign: str) -> str:
    return _SIGNS.get(sign.strip(), sign.strip().lower())


def _unit(text: str, start: int) -> tuple[str, int]:
    """The noun phrase after a number, and where it ends."""
    match = _NOUNS.match(text, start)
    words: list[str] = []
    end = start
    for group, written in enumerate(match.groups() if match else (), 1):
        if not (match and written) or written.lower() in FUNCTION_WORDS:
            break
        word = re.sub(r"(?<=\w[^su])s$", "", re.sub(r"(?<=\w\w)ies$", "y", written.lower()))
        word = re.sub(r"(ch|sh|x|ss)e$", r"\1", word) if word != written.lower() else word
        end = match.end(group)
        if unit := _UNITS.get(word):
            is_working = unit == "day" and words[-1:] in (["business"], ["working"])
            return "business day" if is_working else unit, end
        words.append(word)
        if word != written.lower() and word not in ("business",):
            break
    return " ".join(words), end
