"""Compares a scenario's numbers with one threshold of a rule."""

import math
import re
from dataclasses import replace

from akb_assets.answers.records import Comparison
from akb_assets.rules.quantities import comparable, holds, magnitude, quantities_in
from akb_assets.rules.records import Quantity

WEEKEND_DAYS = 2

_TIMES = ("second", "minute", "hour", "day", "business day", "week", "month", "year")
_RELATIONS = {
    "<": "less than",
    "<=": "within the limit of",
    ">": "more than",
    ">=": "at least",
    "=": "exactly",
    "between": "between",
}
_PER = re.compile(r"(?:(?: \w+){0,2}? (?:per|each|every) | an? |/)([a-z]+)", re.I)


def compared(threshold: Quantity, givens: list[Quantity]) -> Comparison | None:
    """None if no number of that kind is given, or those given could fall on either side."""
    alike = [given for given in givens if comparable(threshold, given)]
    results = {holds(threshold, each) for given in alike for each in _readings(given, threshold)}
    if len(results) != 1:
        return None
    given, is_met = alike[0], bool(results.pop())
    value = magnitude(given)[0] / magnitude(replace(threshold, value=1, upper=None))[0]
    bound = _amount(threshold.upper or threshold.value, threshold.unit)
    if threshold.upper:
        bound = f"{threshold.value:,.10g} and {bound}"
    relation = ("" if is_met else "not ") + _RELATIONS[threshold.comparator]
    working = f"{_amount(value, threshold.unit)} is {relation} {bound}"
    return Comparison(given.text, threshold.text, is_met, working)


def at_its_rate(threshold: Quantity, rule: str, given: Quantity, scenario: str) -> list[Quantity]:
    """What `given` would be if spread evenly: "$600 for 3 nights", against a limit per night."""
    if not (period := _period(threshold, rule)):
        return []
    stated = _period(given, scenario)
    spans = [stated] if stated and comparable(period, stated) else quantities_in(scenario)
    shares = (
        magnitude(period)[0] / magnitude(span)[0]
        for span in spans
        if span != given and span.value and comparable(period, span) and _is_span(span, scenario)
    )
    # One meal in 2 hours is not twelve in a day, but a stated rate does go on.
    return [replace(given, value=given.value * each) for each in shares if stated or each < 1]


def _is_span(quantity: Quantity, scenario: str) -> bool:
    """As against a moment, such as "after 3 days" or "3 days ago"."""
    return not quantity.text.lower().startswith("after") and f"{quantity.text} ago" not in scenario


def _period(quantity: Quantity, text: str) -> Quantity | None:
    per = _PER.match(text.partition(quantity.text)[2])
    return next(iter(quantities_in(f"1 {per[1]}")), None) if per else None


def _amount(value: float, unit: str) -> str:
    is_plural = value != 1 and unit in _TIMES
    return f"{value:,.10g} {unit}{'s' * is_plural}".strip()


def _readings(given: Quantity, threshold: Quantity) -> list[Quantity]:
    """The least and the most that it can mean. "After 20 days" is a moment, not all later time."""
    readings = [given]
    if given.upper:
        readings.append(Quantity(given.upper, given.unit))
    elif given.comparator in ("<", "<=") and not given.text.lower().startswith("only"):
        readings.append(Quantity(0, given.unit))
    elif given.comparator in (">", ">=") and not given.text.lower().startswith("after"):
        readings.append(Quantity(math.inf, given.unit))
    # Which days are business days depends on a calendar that the scenario does not give.
    days = magnitude(given)[0] / magnitude(Quantity(1, "day"))[0]
    if threshold.unit == "business day" != given.unit:
        weekends = math.ceil(days / 7)
        readings.append(Quantity(max(days - WEEKEND_DAYS * weekends, 0), "day"))
    elif given.unit == "business day" != threshold.unit:
        readings.append(Quantity(days + WEEKEND_DAYS * math.ceil(days / 5), "day"))
    return readings
