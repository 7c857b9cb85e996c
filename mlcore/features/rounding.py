"""The plainest constant that splits the training rows in a given place."""

import math
from functools import lru_cache

import pandas as pd


@lru_cache  # All of a text's thousands of flags ask for the same.
def shortest_decimal(low: float, high: float) -> float:
    """Return the number with the fewest digits from `low` up to, but not including, `high`."""
    if low <= 0 < high:
        return 0.0
    if low < high:
        middle = low / 2 + high / 2
        # At most one multiple of this first power of ten lies in the range.
        coarsest = max(-math.floor(math.log10(high - low)) - 1, -307)
        for digits in range(coarsest, coarsest + 4):
            for near in (middle, low):
                if low <= (candidate := round(near, digits)) < high:
                    return candidate
    return low


def shortest_date(low: float, high: float) -> pd.Timestamp:
    """Return the roundest moment from `low` up to `high`, both in seconds since 1970."""
    for seconds in (86400, 3600, 60, 1):
        if (candidate := math.ceil(low / seconds) * seconds) < high:
            return to_date(candidate)
    return to_date(low)


def to_date(seconds: float) -> pd.Timestamp:
    return pd.Timestamp(round(seconds * 1e6), unit="us")
