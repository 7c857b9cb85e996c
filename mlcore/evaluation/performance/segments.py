"""Dividing rows by one column, to see how a model does in each part.

Pages call these parts groups. In the code a group is rows that are not independent of each other,
so here they are *segments*.
"""

from collections.abc import Callable, Hashable, Iterator
from itertools import pairwise
from typing import NamedTuple

import numpy as np
import pandas as pd

from mlcore.rules.text.printing import constant_text
from mlcore.support.arrays import Floats, Ints

GAPS = "(missing)"
OTHERS = "(others)"
# A year of months, or two. A column of numbers with more values is put into bands.
MOST_SEGMENTS = 24
# These part the bands, which so have about a fifth of the rows each.
_QUANTILES = (0.2, 0.4, 0.6, 0.8)
# As pandas names them, from the shortest, each with how it is written.
_PERIODS = {"D": "%Y-%m-%d", "W": "week to %Y-%m-%d", "M": "%Y-%m", "Q": "%Y Q%q", "Y": "%Y"}


class Segment(NamedTuple):
    name: Hashable
    """The column's value, or words for a band, a period, `OTHERS` or `GAPS`."""
    rows: Ints
    """Positions in the column."""
    is_value: bool = False
    """Whether its name is what cells say."""

    @property
    def title(self) -> str:
        return constant_text(float(self.name)) if isinstance(self.name, float) else str(self.name)


def segments_of(column: pd.Series, is_text: bool = False) -> list[Segment]:
    """Divide rows by period, band or value. A text goes by its length, and a list by its items.

    Only the segments of a list overlap.
    """
    if isinstance(column.dtype, pd.SparseDtype):
        column = pd.Series(np.asarray(column))
    values = column.reset_index(drop=True)  # From here on, the index holds each row's position.
    if is_text:
        segments = _bands(values.dropna().str.len(), " characters")
    elif values.dtype.kind == "M":
        segments = _periods(values.dropna())
    elif values.dtype.kind in "iuf" and values.nunique() > MOST_SEGMENTS:
        segments = _bands(values.dropna())
    else:
        if values.dtype == object:
            values = values.explode()
        segments = _by_value(values.dropna())
    gaps = Segment(GAPS, _rows_of(values[values.isna()]))
    return [segment for segment in (*segments, gaps) if len(segment.rows)]


def pooled(segments: list[Segment], is_kept: Callable[[Segment], bool]) -> list[Segment]:
    """Keep some segments, in their order, and put the rest together as `OTHERS`."""
    kept, rest = [], []
    for segment in segments:
        if segment.name != OTHERS and is_kept(segment):
            kept.append(segment)
        else:
            rest.append(segment.rows)
    if rest:
        kept.append(Segment(OTHERS, np.unique(np.concatenate(rest))))
    return kept


def _by_value(values: pd.Series) -> Iterator[Segment]:
    """Numbers and ordered answers come in their order, and other values from the commonest."""
    rows = values.index.to_numpy()  # A list's row is here once for each of its items.
    places = values.groupby(values, observed=True, sort=False).indices
    if values.dtype.kind in "biuf" or getattr(values.dtype, "ordered", False):
        names = values.drop_duplicates().sort_values().tolist()
    else:
        names = sorted(places, key=lambda name: -len(places[name]))
    return (Segment(name, np.unique(rows[places[name]]), is_value=True) for name in names)


def _periods(dates: pd.Series) -> Iterator[Segment]:
    """Take the shortest periods of which there are not too many, or else years."""
    for length in _PERIODS:
        periods = dates.dt.tz_localize(None).dt.to_period(length)
        if periods.nunique() <= MOST_SEGMENTS:
            break
    for period, its_dates in dates.groupby(periods):
        name = pd.Period(str(period), length).strftime(_PERIODS[length])
        yield Segment(name, _rows_of(its_dates))


def _bands(numbers: pd.Series, unit: str = "") -> Iterator[Segment]:
    if numbers.empty:
        return
    edges = _round_edges(numbers.to_numpy(float))
    texts = [constant_text(edge) for edge in edges]
    names = [f"{texts[0]}{unit} or less"]
    names += [f"over {low}, up to {high}{unit}" for low, high in pairwise(texts)]
    names += [f"over {texts[-1]}{unit}"]
    bands = np.searchsorted(edges, numbers)
    for band, name in enumerate(names):
        yield Segment(name, _rows_of(numbers[bands == band]))


def _round_edges(numbers: Floats) -> list[float]:
    """Return the quantiles, each rounded by no more than a quarter of the way to the next."""
    edges = np.unique(np.quantile(numbers, _QUANTILES, method="lower"))
    if len(edges) == 1:
        return edges.tolist()
    widths = np.diff(edges)
    to_nearest_edge = np.minimum(np.r_[np.inf, widths], np.r_[widths, np.inf])
    # Rounding moves a number by up to half of its last digit's unit.
    decimals = -np.floor(np.log10(to_nearest_edge / 2)).astype(int)
    return [round(edge, n) for edge, n in zip(edges.tolist(), decimals.tolist(), strict=True)]


def _rows_of(values: pd.Series) -> Ints:
    return values.index.to_numpy(np.intp)
