"""Dividing rows by one column, to see how a model does in each part.

Pages call these parts groups. In the code a group is rows that are not independent of each other,
so here they are *segments*.
"""

from collections.abc import Callable, Hashable, Iterator
from itertools import pairwise
from typing import NamedTuple

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from mlcore.rules.text.printing import constant_text

GAPS, OTHERS = "(missing)", "(others)"
# A year of months, or two. A column of numbers with more values is put into bands.
MOST_SEGMENTS = 24
# These part the bands, which so have about a fifth of the rows each.
_QUANTILES = (0.2, 0.4, 0.6, 0.8)
# As pandas names them, from the shortest, each with how it is written.
_PERIODS = {"D": "%Y-%m-%d", "W": "week to %Y-%m-%d", "M": "%Y-%m", "Q": "%Y Q%q", "Y": "%Y"}


class Segment(NamedTuple):
    name: Hashable
    """The column's value, or words for a band, a period, `OTHERS` or `GAPS`."""
    rows: NDArray[np.intp]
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
    values = pd.Series(np.asarray(column)) if hasattr(column, "sparse") else column
    values = values.reset_index(drop=True)
    if is_text:
        found = _bands(values.dropna().str.len(), " characters")
    elif values.dtype.kind == "M":
        found = _periods(values.dropna())
    elif values.dtype.kind in "iuf" and values.nunique() > MOST_SEGMENTS:
        found = _bands(values.dropna())
    else:
        values = values.explode() if values.dtype == object else values
        found = _by_value(values.dropna())
    gaps = Segment(GAPS, _rows_of(values[values.isna()]))
    return [segment for segment in (*found, gaps) if len(segment.rows)]


def pooled(segments: list[Segment], is_kept: Callable[[Segment], bool]) -> list[Segment]:
    """Keep some segments, in their order, and put the rest together as `OTHERS`."""
    kept, rest = [], []
    for segment in segments:
        if segment.name != OTHERS and is_kept(segment):
            kept.append(segment)
        else:
            rest.append(segment.rows)
    return [*kept, Segment(OTHERS, np.unique(np.concatenate(rest)))] if rest else kept


def _by_value(values: pd.Series) -> Iterator[Segment]:
    """Numbers and ordered answers come in their order, and other values from the commonest."""
    rows = values.index.to_numpy()
    places = values.groupby(values, observed=True, sort=False).indices
    if values.dtype.kind in "biuf" or getattr(values.dtype, "ordered", False):
        names = values.drop_duplicates().sort_values().tolist()
    else:
        names = sorted(places, key=lambda name: -len(places[name]))
    return (Segment(name, np.unique(rows[places[name]]), is_value=True) for name in names)


def _periods(dates: pd.Series) -> Iterator[Segment]:
    """Take the shortest periods of which there are not too many."""
    for length, written in _PERIODS.items():
        periods = dates.dt.tz_localize(None).dt.to_period(length)
        if periods.nunique() <= MOST_SEGMENTS or length == "Y":
            for period, its_dates in dates.groupby(periods):
                yield Segment(pd.Period(str(period), length).strftime(written), _rows_of(its_dates))
            return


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


def _round_edges(numbers: NDArray[np.float64]) -> list[float]:
    """Return the quantiles, each rounded by no more than a quarter of the way to the next."""
    edges = np.unique(np.quantile(numbers, _QUANTILES, method="lower"))
    if len(edges) == 1:
        return edges.tolist()
    widths = np.diff(edges)
    room = np.minimum(np.r_[np.inf, widths], np.r_[widths, np.inf]) / 2
    decimals = -np.floor(np.log10(room)).astype(int)
    return [round(edge, n) for edge, n in zip(edges.tolist(), decimals.tolist(), strict=True)]


def _rows_of(values: pd.Series) -> NDArray[np.intp]:
    return values.index.to_numpy(np.intp)
