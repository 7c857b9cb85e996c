"""How the values that a rule looks at are spread, in the rows with its labels and in the others."""

from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from mlcore.data.columns import Column
from mlcore.evaluation.inspection import Inspection
from mlcore.evaluation.rule_review.compared_values import compared_with
from mlcore.rules.explaining import term_values
from mlcore.rules.expressions import FINDING, Condition, Term
from mlcore.rules.ruleset import Rule
from mlcore.support.arrays import Flags, Floats, Ints

# As many bars as a small chart has room for. Categories need more, since each has its name.
MOST_BINS = 30
MOST_CATEGORIES = 12
# Values beyond these quantiles join the outermost bins, so that outliers do not squash the rest.
_INNER_QUANTILES = [0.005, 0.995]


class _Bins(NamedTuple):
    titles: pd.Index
    """Each bin's category, or its middle."""
    bin_of_row: Ints
    """Shape (n_rows,). It is -1 for a gap, and for a category that has no bin."""


def value_shares(tried: Inspection, rule: Rule, subject: str | Term) -> pd.DataFrame:
    """Return how a column or a term spreads in training rows `with` the labels, and `others`.

    The index holds the bins' middles, the answers in their order, the terms or items that the
    rule searches for, or the rule's own categories and then the commonest. Weights play no part.
    """
    labels, _ = tried.claim(rule)
    is_judged, has_labels = tried.claim_rows(labels, are_present=True)
    rows = tried.split.train[is_judged[tried.split.train]]
    sides = {"with": has_labels[rows], "others": ~has_labels[rows]}

    if isinstance(subject, str):
        column = tried.rules.columns_by_name[subject]
        if column.kind in FINDING:
            return _shares_of_terms(tried, rule, column, rows, sides)
        bins = _column_bins(rule, column, pd.Series(np.asarray(tried.data.X[subject])[rows]))
    else:
        results = term_values(subject, tried.rules, tried.data.X)[rows]
        bins = _number_bins(pd.Series(results).where(np.isfinite(results)))
    shares = {
        side: _bin_shares(bins.bin_of_row[is_on_side], len(bins.titles))
        for side, is_on_side in sides.items()
    }
    return pd.DataFrame(shares, bins.titles)


def _shares_of_terms(
    tried: Inspection, rule: Rule, column: Column, rows: Ints, sides: dict[str, Flags]
) -> pd.DataFrame:
    """Return the share of each side's rows that have each term. A row may have several."""
    terms = list(dict.fromkeys(compared_with(rule, column.name)))
    has_term = tried.covers([Condition(column.name, FINDING[column.kind], term) for term in terms])
    shares = {
        side: has_term[:, rows[is_on_side]].sum(axis=1) / max(1, is_on_side.sum())
        for side, is_on_side in sides.items()
    }
    return pd.DataFrame(shares, terms)


def _bin_shares(bin_of_row: Ints, n_bins: int) -> Floats:
    """Rows that are in no bin count in the whole, so the shares may sum to less than 1."""
    counts = np.bincount(bin_of_row[bin_of_row >= 0], minlength=n_bins)
    return counts / max(1, len(bin_of_row))


def _column_bins(rule: Rule, column: Column, values: pd.Series) -> _Bins:
    if column.kind == "ordered":
        categories = pd.Index(column.categories)
    elif column.kind == "category":
        commonest = values.value_counts().index[:MOST_CATEGORIES]
        categories = pd.Index([*compared_with(rule, column.name), *commonest]).unique()
    else:
        return _number_bins(values)
    return _Bins(titles=categories, bin_of_row=categories.get_indexer(pd.Index(values)))


def _number_bins(values: pd.Series) -> _Bins:
    """Give each number or date a bin, or if there are many, make bins of equal width."""
    bin_of_row, distinct = pd.factorize(values, sort=True)
    if len(distinct) <= MOST_BINS:
        return _Bins(titles=distinct, bin_of_row=bin_of_row)
    numbers = pd.to_numeric(values.dropna())
    clipped = numbers.clip(*numbers.quantile(_INNER_QUANTILES)).to_numpy(float)
    edges = np.histogram_bin_edges(clipped, MOST_BINS)
    bin_of_row[bin_of_row >= 0] = np.searchsorted(edges[1:-1], clipped)
    dtype: Any = values.dtype if values.dtype.kind == "M" else float  # Dates stay dates.
    middles = ((edges[1:] + edges[:-1]) / 2).astype(dtype)
    return _Bins(titles=pd.Index(middles), bin_of_row=bin_of_row)
