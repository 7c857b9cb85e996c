"""How labels depend on each other: over a whole data set, and given the features."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
import pandas as pd
from numpy.typing import NDArray
from scipy import sparse
from scipy.stats import norm
from sklearn import preprocessing
from sklearn.ensemble import RandomForestRegressor
from sklearn.linear_model import RidgeCV
from sklearn.model_selection import cross_val_predict

from mlcore.data.dataset import Dataset
from mlcore.data.encoding import encode_features
from mlcore.data.statistics import label_frequencies
from mlcore.features.flags import with_flags
from mlcore.learners.numeric import logistic
from mlcore.support.errors import DataError
from mlcore.support.messages import counted

__all__ = ["label_dependence"]

USUAL_LABELS, MOST_FEATURES, N_TREES = 10, 80, 40
FEWEST_ROWS, MOST_ROWS = 50, 4000
WEAKEST_LINK, SIGNIFICANCE = 0.2, 0.05
LEAST_VARIANCE = 0.1
"""Errors count as at least this share of a label's variance, so that tiny ones make no link."""


class Links(NamedTuple):
    """Two labels x labels tables."""

    correlation: pd.DataFrame
    clear: pd.DataFrame
    """Marks the correlations that are neither weak nor likely to be chance."""

    @property
    def n_clear(self) -> int:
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
        overall, given = self.overall.n_clear, self.given_features.n_clear
        found = (
            f"Of {pairs} of labels, {_are(overall)} clearly linked over the whole set, and "
            f"{given or 'none'} given the features."
        )
        if given:
            return (
                f"{found} So a row's likeliest set of labels may differ from its likeliest labels "
                "taken one by one: aim at subset accuracy if the whole set must be right, and at "
                "Hamming loss if each label counts by itself."
            )
        if abs(np.triu(self.given_features.correlation, 1)).max() > 2 * WEAKEST_LINK:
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
    names = list(label_frequencies(data).index[:USUAL_LABELS] if labels is None else labels)
    rows = np.flatnonzero(data.Y[names].notna().all(axis=1))
    if len(names) < 2 or len(rows) < FEWEST_ROWS:
        raise DataError(f"Measuring dependence takes 2 labels and {FEWEST_ROWS} labelled rows.")
    rows = np.random.default_rng(0).permutation(rows)[:MOST_ROWS]
    Y = data.Y[names].to_numpy()[rows].astype(float)
    features = data.X.iloc[rows]
    table = with_flags(encode_features(features), features, Y=Y == 1)
    Y = preprocessing.scale(Y)  # So that the forest attends to rare labels too.
    X = _telling_features(table.matrix, Y)
    guesses = _guesses(X, Y)
    # Both models understate what they know, and the rest would pass for a link.
    weights, _, n_fitted, _ = np.linalg.lstsq(guesses, Y)
    given = _links(Y - guesses @ weights, names, len(Y) - int(n_fitted))
    return Dependence(_links(Y, names, len(Y) - 1), given, len(Y))


def _telling_features(X: sparse.csc_array, Y: NDArray) -> NDArray:
    """Of many features, keep those that are best correlated with each label."""
    if X.shape[1] > MOST_FEATURES:
        filled = preprocessing.maxabs_scale(X)
        filled.data = np.nan_to_num(filled.data)
        variance = filled.power(2).mean(axis=0) - filled.mean(axis=0) ** 2
        strength = abs(filled.T @ Y) / np.sqrt(variance.clip(1e-12))[:, None]
        best_rank = (-strength).argsort(axis=0).argsort(axis=0).min(axis=1)
        X = X[:, best_rank.argsort(kind="stable")[:MOST_FEATURES]]
    # Ranks tame outliers, and survive the forest's single precision. Gaps rank lowest.
    return preprocessing.scale(pd.DataFrame(X.toarray()).rank(na_option="top").to_numpy())


def _guesses(X: NDArray, Y: NDArray) -> NDArray:
    n_tried = min(X.shape[1], 10)
    forest = RandomForestRegressor(
        N_TREES, min_samples_leaf=3, max_features=n_tried, oob_score=True, random_state=0
    )
    linear = cross_val_predict(RidgeCV(np.logspace(0, 4, 5)), X, Y, cv=10)
    chances = [
        logistic(C=100).fit(score[:, None], y > 0).predict_proba(score[:, None])[:, 1]
        for score, y in zip(linear.T, Y.T, strict=True)
        if y.any()
    ]
    return np.column_stack([forest.fit(X, Y).oob_prediction_, *chances, np.ones(len(Y))])


def _links(values: NDArray, names: list[str], freedom: int) -> Links:
    """Correlate columns whose means are 0. Chance is judged over all the pairs together."""
    products, squares = values.T @ values, values**2
    totals = squares.sum(axis=0).clip(LEAST_VARIANCE * len(values))
    scale = np.outer(totals, totals)
    correlation = products / np.sqrt(scale)
    # The first variance is the larger where a few rows make the link, as with rare labels.
    variance = np.maximum(squares.T @ squares, scale / max(1, freedom))
    least = norm.isf(SIGNIFICANCE / (len(names) * (len(names) - 1)))
    clear = (abs(correlation) >= WEAKEST_LINK) & (abs(products) > least * np.sqrt(variance))
    np.fill_diagonal(clear, False)
    return Links(*(pd.DataFrame(table, names, names) for table in (correlation, clear)))


def _are(count: int) -> str:
    return f"{count or 'none'} {'are' if count > 1 else 'is'}"
