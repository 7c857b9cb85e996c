"""Choosing the black box's settings on folds of its training rows."""

import math
from collections.abc import Iterable
from typing import NamedTuple

import numpy as np

from mlcore.data.stratification import stratify
from mlcore.learners.base import Training
from mlcore.learners.black_box.models import (
    BoostedModel,
    KnownRows,
    fit_logistic,
    n_boosted_columns,
)
from mlcore.learners.preprocessing import Matrix
from mlcore.support.arrays import Flags, Floats, Ints

N_FOLDS = 5
# No more folds are fitted once this many known labels are held out: more hardly move a threshold.
ENOUGH_HELD_OUT = 4000
# Standardised numbers want the small values of C, and TF-IDF the large ones.
C_VALUES = (0.01, 0.1, 1.0, 10.0, 100.0)
# C is chosen on this many of the commonest labels, which saves most of the fits.
LABELS_FOR_C = 5
# What boosting may count for in the average with logistic regression. The first wins a tie.
BOOSTING_SHARES = (0.5, 0.0, 1.0)
# Boosting is by far the slower of the two. Past this many labels, or this many labels x rows x
# columns, the rarer labels get logistic regression alone. Either is a minute or two of work.
MOST_BOOSTED_LABELS = 100
MOST_BOOSTED_CELLS = 100_000_000
# Early stopping nearly always ends the boosting before this many trees.
MOST_TREES = 500
# With fewer rows on its rarer side, a fold may have none of them.
LEAST_ROWS_TO_BOOST = 5


class Tuned(NamedTuple):
    """The chosen settings, and what they predict for held-out rows."""

    C: float
    n_trees: dict[int, int]
    """By the place of each label that is boosted."""
    boosting_share: float
    probabilities: Floats
    """From models that were not fitted to the row. Shape (n_rows, n_labels)."""
    is_scored: Flags
    """Marks the `probabilities` that count: those of the known labels of held-out rows."""


def tune(X: Matrix, training: Training, seed: int) -> Tuned:
    """Choose what gives the least squared error on held-out folds. `X` has the training's rows."""
    folds = _Folds(X, training, seed)
    labels = range(len(training.labels))
    commonest_first = sorted(labels, key=lambda label: -_n_on_rarer_side(training, label))
    best_c = _best_c(folds, commonest_first[:LABELS_FOR_C])
    by_regression = np.column_stack([folds.predict_logistic(label, best_c) for label in labels])

    n_affordable = MOST_BOOSTED_CELLS // (X.shape[0] * n_boosted_columns(X))
    by_boosting = by_regression.copy()
    n_trees = {}
    for label in commonest_first[: np.clip(n_affordable, 1, MOST_BOOSTED_LABELS)]:
        if folds.can_boost(label):
            by_boosting[:, label], n_trees[label] = folds.predict_boosted(label)

    def blend(boosting_share: float) -> Floats:
        return boosting_share * by_boosting + (1 - boosting_share) * by_regression

    best_share = min(BOOSTING_SHARES, key=lambda share: folds.error(blend(share)))
    return Tuned(
        C=best_c,
        n_trees=n_trees if best_share > 0 else {},
        boosting_share=best_share,
        probabilities=blend(best_share),
        is_scored=folds.is_scored,
    )


def _best_c(folds: "_Folds", labels: list[int]) -> float:
    """Raise C until the error grows. The large values are the slowest to fit."""
    best_c = C_VALUES[0]
    least_error = np.inf
    for value in C_VALUES:
        error = folds.logistic_error(labels, value)
        if error > least_error:
            break
        best_c = value
        least_error = error
    return best_c


def _n_on_rarer_side(training: Training, label: int) -> int:
    """Count the rows in which a label is on, or those in which it is off if they are fewer."""
    n_on = int(training.Y[:, label].sum())
    n_off = int(training.known[:, label].sum()) - n_on
    return min(n_on, n_off)


class _Folds:
    """Gives each held-out row a probability from a model that saw no copy of it."""

    def __init__(self, X: Matrix, training: Training, seed: int) -> None:
        self._X = X
        self._training = training
        self._seed = seed
        fold_of_row = _fold_of_each_row(training, seed)
        n_needed = math.ceil(N_FOLDS * ENOUGH_HELD_OUT * training.copies / training.known.sum())
        n_used = min(N_FOLDS, n_needed)
        self._held_out_parts = [fold_of_row == fold for fold in range(n_used)]
        self.is_scored = training.known & (fold_of_row < n_used)[:, np.newaxis]

    def error(self, probabilities: Floats) -> float:
        """Return the squared error of held-out `probabilities`, of shape (n_rows, n_labels)."""
        return float(np.square(probabilities - self._training.Y).sum(where=self.is_scored))

    def logistic_error(self, labels: Iterable[int], C: float) -> float:  # noqa: N803
        total = 0.0
        for label in labels:
            errors = self.predict_logistic(label, C) - self._training.Y[:, label]
            total += np.square(errors).sum(where=self.is_scored[:, label])
        return total

    def predict_logistic(self, label: int, C: float) -> Floats:  # noqa: N803
        """Return a label's probabilities, with 0 for rows never held out. Shape (n_rows,)."""
        probabilities = np.zeros(self._X.shape[0])
        for held_out in self._held_out_parts:
            if held_out.any():
                model = fit_logistic(self._rows(label, ~held_out), C)
                probabilities[held_out] = model.probabilities(self._X[held_out])
        return probabilities

    def can_boost(self, label: int) -> bool:
        """Whether each fold has rows to stop on, and leaves rows of both kinds to learn from."""
        if _n_on_rarer_side(self._training, label) < LEAST_ROWS_TO_BOOST:
            return False
        y, known = self._training.Y[:, label], self._training.known[:, label]
        return all(
            known[held_out].any() and len(np.unique(y[known & ~held_out])) == 2
            for held_out in self._held_out_parts
        )

    def predict_boosted(self, label: int) -> tuple[Floats, int]:
        """Return probabilities as `predict_logistic` does, and the mean best number of trees."""
        probabilities = np.zeros(self._X.shape[0])
        best_n_trees = []
        for held_out in self._held_out_parts:
            validation = self._rows(label, held_out)
            model = BoostedModel(self._rows(label, ~held_out), self._seed, MOST_TREES, validation)
            probabilities[held_out] = model.probabilities(self._X[held_out])
            best_n_trees.append(model.best_n_trees)
        return probabilities, round(np.mean(best_n_trees))

    def _rows(self, label: int, among: Flags) -> KnownRows:
        return KnownRows.of(self._X, self._training, label, among)


def _fold_of_each_row(training: Training, seed: int) -> Ints:
    """Give each fold its share of every label. Copies share a fold. Shape (n_rows,)."""
    _, originals, original_of_row = np.unique(training.rows, return_index=True, return_inverse=True)
    if len(originals) < N_FOLDS:  # Each row is a fold by itself, and the other folds stay empty.
        return original_of_row
    return stratify(training.Y[originals], [1] * N_FOLDS, seed)[original_of_row]
