"""Checks the numbers that a model wrote against its source."""

import re

from akb_assets.rules.quantities import is_measure, quantities_in
from akb_assets.rules.records import Quantity

_DIGITS = re.compile(r"\d+(?:\.\d+)?")


def has_new_figure(text: str, source: str) -> bool:
    """Whether the text has a number that the source lacks, or gives one another unit."""
    said, held = quantities_in(text), quantities_in(source)
    if not _numbers(text, said) <= _numbers(source, held):
        return True
    for figure in said:
        alike = [each for each in held if figure.value in (each.value, each.upper)]
        is_borne_out = any(_may_mean(figure, each) for each in alike)
        if not is_borne_out and (alike or is_measure(figure)):
            return True
    return False


def _numbers(text: str, quantities: list[Quantity]) -> set[float]:
    digits = map(float, _DIGITS.findall(text.replace(",", "")))
    return {*digits, *(each.value for each in quantities)}


def _may_mean(said: Quantity, held: Quantity) -> bool:
    """What is merely counted may go by another noun, and a table's cell has no unit of its own."""
    is_either_bare = not (said.unit and held.unit)
    return is_either_bare or said.unit == held.unit or not (is_measure(said) or is_measure(held))
