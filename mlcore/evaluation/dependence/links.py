"""Which pairs of labels are linked, and what that means for the choice of objective."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
import pandas as pd
from scipy.special import ndtri

from mlcore.data.dataset import Dataset
from mlcore.data.statistics import label_frequencies
from mlcore.metrics.uncertainty import ALPHA
from mlcore.support.arrays import Floats
from mlcore.support.errors import DataError
from mlcore.support.messages import counted

# Unless the user picks some, so many of the commonest labels are measured. They make 45 pairs.
USUAL_LABELS = 10
# The models of `residuals.py` need some rows to learn from, and someone waits while they do.
FEWEST_ROWS = 50
MOST_ROWS = 4000
# With many rows any correlation is beyond chance, so a weaker one than this is not called a link.
WEAKEST_LINK = 0.2
# Residuals count as at least this share of a label's variance, so that tiny ones make no link.
LEAST_VARIANCE = 0.1


class Links(NamedTuple):
    """Both tables have a row and a column for each label."""

    correlation: pd.DataFrame
    clear: pd.DataFrame
    """Marks the correlations that are neither weak nor likely to be chance."""

    @property
    def n_clear(self) -> int:
        """The number of pairs that are clearly linked."""
        return int(self.clear.to_numpy().sum()) // 2


class Dependence(NamedTuple):
    overall: Links
    given_features: Links
    n_rows: int
    """How many rows were looked at."""

    @property
    def advice(self) -> str:
        """Say what the links mean for the choice of objective."""
        n_labels = len(self.overall.clear)
        pairs = counted(n_labels * (n_labels - 1) // 2, "pair")
        n_overall, n_given_features = self.overall.n_clear, self.given_features.n_clear
        found = (
            f"Of {pairs} of labels, {n_overall or 'none'} {'are' if n_overall > 1 else 'is'} "
            f"clearly linked over the whole set, and {n_given_features or 'none'} given the "
            "features."
        )
        if n_given_features:
            return (
                f"{found} So a row's likeliest set of labels may differ from its likeliest labels "
                "taken one by one: aim at subset accuracy if the whole set must be right, and at "
                "Hamming loss if each label counts by itself."
            )
        strongest = abs(np.triu(self.given_features.correlation, 1)).max()
        if strongest > 2 * WEAKEST_LINK:
            return (
                f"{found} Some seem to stay linked, but too few rows show it. Aiming at Hamming "
                "loss or at subset accuracy may give different predictions, so try both."
            )
        return (
            f"{found} So nothing here speaks against judging each label by itself: aiming at "
            "Hamming loss or at subset accuracy should give much the same predictions."
        )


def label_dependence(data: Dataset, labels: Sequence[str] | None = None) -> Dependence:
    """Correlate some labels, by default the commonest, and then what the features leave of them.

    What is left of a label is its error under a forest and a linear model that did not see the row.
    """
    # This imports scikit-learn, which the Data page must open without.
    from mlcore.evaluation.dependence.residuals import label_residuals

    names = list(label_frequencies(data).index[:USUAL_LABELS] if labels is None else labels)
    labelled_rows = np.flatnonzero(data.Y[names].notna().all(axis=1))
    if len(names) < 2 or len(labelled_rows) < FEWEST_ROWS:
        raise DataError(f"Measuring dependence takes 2 labels and {FEWEST_ROWS} labelled rows.")
    rows = np.random.default_rng(0).permutation(labelled_rows)[:MOST_ROWS]
    Y = data.Y[names].to_numpy()[rows].astype(float)
    residuals = label_residuals(data.X.iloc[rows], Y)
    return Dependence(
        overall=_links(residuals.around_mean, names, len(rows) - 1),
        given_features=_links(residuals.given_features, names, len(rows) - residuals.n_fitted),
        n_rows=len(rows),
    )


def _links(residuals: Floats, names: list[str], degrees_of_freedom: int) -> Links:
    """Correlate columns whose means are 0. `residuals` has shape (n_rows, n_labels)."""
    n_rows, n_labels = residuals.shape
    products = residuals.T @ residuals
    squares = residuals**2
    sums_of_squares = squares.sum(axis=0).clip(LEAST_VARIANCE * n_rows)
    squared_scale = np.outer(sums_of_squares, sums_of_squares)
    correlation = products / np.sqrt(squared_scale)

    # The first variance is the larger where a few rows make the link, as with rare labels.
    variance = np.maximum(squares.T @ squares, squared_scale / max(1, degrees_of_freedom))
    # Bonferroni's correction, for both tails of every pair.
    least_z = -ndtri(ALPHA / (n_labels * (n_labels - 1)))
    is_beyond_chance = abs(products) > least_z * np.sqrt(variance)
    is_clear = is_beyond_chance & (abs(correlation) >= WEAKEST_LINK)
    np.fill_diagonal(is_clear, False)
    return Links(
        correlation=pd.DataFrame(correlation, names, names),
        clear=pd.DataFrame(is_clear, names, names),
    )
