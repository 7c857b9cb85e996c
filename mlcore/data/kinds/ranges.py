"""Answers that order themselves: ranges such as 18-24, their open ends, and amounts."""

import re
from collections.abc import Sequence
from itertools import pairwise
from math import isnan
from typing import NamedTuple

from mlcore.data.kinds.numbers import spelt_number

_NUMBER = r"((?:(?<![\w%])-)?\d++(?:[.,]\d++| \d{3}\b)*+)"
_ANSWER = re.compile(rf"(\D*?){_NUMBER}(?:(\D+?){_NUMBER})?(\D*)")
_TO = re.compile(r"[-\u2013\u2014~]| \w+ ")
_HALF_OPEN = re.compile(r"\(.*\]|\[.*\)")
_BELOW = re.compile(r"[<≤]|\b(?:under|below|less|fewer|younger|up to|at most)\b")
_ABOVE = re.compile(r"[>≥+]|\b(?:over|above|more|greater|older|plus|up$|at least)\b")
_UNIT = re.compile(r"%|\b(?!(?:or|and)\b)[^\W\d]+")
_CURRENCY = re.compile("[$€£¥₹]")


class _Span(NamedTuple):
    low: float
    high: float
    side: int
    """-1 for an end that is open below, and 1 for one that is open above."""
    unit: str
    is_named: bool
    """Whether words come first, as in Ward 3."""


def natural_order(answers: Sequence[str]) -> tuple[str, ...] | None:
    """Return the answers from lowest to highest, if they have one unit and do not overlap."""
    joined = " ".join(answers)
    decimal = "." if re.search(r"\.(?!\d{3}\b)\d|\b0\.\d|[1-9]\d*,\d{3}\b", joined) else ","
    spans = {}
    for answer in answers:
        if (span := _span(answer.strip().casefold(), decimal)) is None:
            return None
        spans[answer] = span
    order = sorted(spans, key=spans.__getitem__)
    ranked = [spans[answer] for answer in order]
    # Zero needs no unit, and an open end often goes without.
    units = {span.unit for span in ranked if span.unit or not (span.side or span.high == 0)}
    has_ranges = any(span.low < span.high for span in ranked)
    if len(units) > 1 or len(set(_CURRENCY.findall(joined))) > 1:
        return None
    if not has_ranges and any(span.is_named for span in ranked):
        return None
    for lower, upper in pairwise(ranked):
        are_same = (lower.low, lower.high, lower.side) == (upper.low, upper.high, upper.side)
        overlap = lower.high > upper.low or lower.side > 0 or upper.side < 0
        if are_same or overlap:
            return None
    return tuple(order)


def _span(answer: str, decimal: str) -> _Span | None:
    if answer == "none":
        return _Span(0, 0, -1, "", False)
    if not (match := _ANSWER.fullmatch(answer)):
        return None
    before, first, between, second, after = match.groups("")
    low, high = (spelt_number(number, decimal)[0] for number in (first, second or first))
    is_range = low < high and (_TO.search(between) or _HALF_OPEN.fullmatch(answer))
    if isnan(low) or (second and not is_range):
        return None
    side = 0 if second else -1 if _BELOW.search(answer) else 1 if _ABOVE.search(answer) else 0
    unit = _UNIT.search(_ABOVE.sub("", _BELOW.sub("", after)))
    singular = re.sub(r"(?<=\w\w)s$", "", unit[0]) if unit else ""
    return _Span(low, high, side, singular, not side and any(map(str.isalpha, before)))
