"""Choosing the black box's settings on folds of its training rows."""

from collections.abc import Iterable
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from mlcore.learners.base import Training
from mlcore.learners.black_box.models import Boosted, KnownRows, fit_logistic, n_boosted_columns
from mlcore.learners.numeric import Matrix

N_FOLDS = 5
# No more folds are fitted once this many known labels are held out: more hardly move a cut-off.
ENOUGH_HELD_OUT = 4000
# Standardised numbers want the small values of C, and TF-IDF the large ones.
C_VALUES = (0.01, 0.1, 1.0, 10.0, 100.0)
# C is chosen on this many of the commonest labels, which saves most of the fits.
LABELS_FOR_C = 5
BOOSTING_SHARES = (0.5, 0.0, 1.0)
"""What boosting may count for in the average with logistic regression. The first wins a tie."""
# Boosting is by far the slower of the two. Past this many labels, or this many labels x rows x
# columns, the rarer labels get logistic regression alone. Either is a minute or two of work.
MOST_BOOSTED_LABELS, MOST_BOOSTED_CELLS = 100, 100_000_000
# With fewer rows on its rarer side, a fold may have none of them.
LEAST_ROWS_TO_BOOST = 5


class Tuned(NamedTuple):
    C: float
    n_trees: dict[int, int]
    """By the place of each label that is boosted."""
    boosting_share: float
    chances: NDArray[np.float64]
    """From models that were not fitted to the row. Shape (n_rows, n_labels)."""
    is_scored: NDArray[np.bool_]
    """Marks the `chances` that were worked out: those of the known labels of held-out rows."""


def tune(X: Matrix, training: Training, seed: int) -> Tuned:
    """Choose what gives the least squared error on held-out folds. `X` has the training's rows."""
    folds = _Folds(X, training, seed)
    commonest = _commonest_first(training)
    best_c = _best_c(folds, commonest[:LABELS_FOR_C])
    chances = np.zeros(training.Y.shape)
    for label in range(len(training.labels)):
        chances[:, label] = folds.logistic_chances(label, best_c)

    affordable = MOST_BOOSTED_CELLS // (X.shape[0] * n_boosted_columns(X))
    n_trees, boosted = {}, chances.copy()
    for label in commonest[: np.clip(affordable, 1, MOST_BOOSTED_LABELS)]:
        if _rarer_side(training, label) >= LEAST_ROWS_TO_BOOST and folds.can_boost(label):
            boosted[:, label], n_trees[label] = folds.boosted_chances(label)

    def blend(share: float) -> NDArray[np.float64]:
        return share * boosted + (1 - share) * chances

    share = min(BOOSTING_SHARES, key=lambda share: folds.error(blend(share)))
    return Tuned(best_c, n_trees if share else {}, share, blend(share), folds.is_scored)


def rows_of(
    X: Matrix, training: Training, label: int, among: NDArray[np.bool_] | bool
) -> KnownRows:
    """Return those `among` the rows in which a label is known."""
    chosen = training.known[:, label] & among
    return KnownRows(X if chosen.all() else X[chosen], training.Y[chosen, label], training.copies)


def _best_c(folds: "_Folds", labels: list[int]) -> float:
    """Raise C until the error grows. The large values are the slowest to fit."""
    best, least_error = C_VALUES[0], np.inf
    for value in C_VALUES:
        if (error := folds.logistic_error(labels, value)) > least_error:
            break
        best, least_error = value, error
    return best


def _commonest_first(training: Training) -> list[int]:
    return sorted(range(len(training.labels)), key=lambda label: -_rarer_side(training, label))


def _rarer_side(training: Training, label: int) -> int:
    """Count the rows in which a label is on, or those in which it is off if they are fewer."""
    n_on = int(training.Y[:, label].sum())
    return min(n_on, int(training.known[:, label].sum()) - n_on)


class _Folds:
    """Gives each held-out row a probability from a model that saw no copy of it."""

    def __init__(self, X: Matrix, training: Training, seed: int) -> None:
        self._X, self._training, self._seed = X, training, seed
        fold_of_row = _dealt(training, seed)
        n_wanted = int(np.ceil(N_FOLDS * ENOUGH_HELD_OUT * training.copies / training.known.sum()))
        self._held_out = [fold_of_row == fold for fold in range(min(N_FOLDS, n_wanted))]
        self.is_scored = training.known & (fold_of_row < n_wanted)[:, np.newaxis]

    def error(self, chances: NDArray[np.float64]) -> float:
        return float(np.square(chances - self._training.Y).sum(where=self.is_scored))

    def logistic_error(self, labels: Iterable[int], C: float) -> float:  # noqa: N803
        total = 0.0
        for label in labels:
            errors = self.logistic_chances(label, C) - self._training.Y[:, label]
            total += np.square(errors).sum(where=self.is_scored[:, label])
        return total

    def logistic_chances(self, label: int, C: float) -> NDArray[np.float64]:  # noqa: N803
        chances = np.zeros(self._X.shape[0])
        for held in self._held_out:
            if held.any():
                chances[held] = fit_logistic(self._rows(label, ~held), C).chances(self._X[held])
        return chances

    def can_boost(self, label: int) -> bool:
        """Whether each fold has rows to stop on, and leaves rows of both kinds to learn from."""
        y, known = self._training.Y[:, label], self._training.known[:, label]
        return all(
            known[held].any() and len(np.unique(y[known & ~held])) == 2 for held in self._held_out
        )

    def boosted_chances(self, label: int) -> tuple[NDArray[np.float64], int]:
        """Return the probabilities, and the mean number of trees that did best."""
        chances, n_trees = np.zeros(self._X.shape[0]), []
        for held in self._held_out:
            model = Boosted(
                self._rows(label, ~held), self._seed, validation=self._rows(label, held)
            )
            chances[held] = model.chances(self._X[held])
            n_trees.append(model.best_n_trees)
        return chances, round(np.mean(n_trees))

    def _rows(self, label: int, among: NDArray[np.bool_]) -> KnownRows:
        return rows_of(self._X, self._training, label, among)


def _dealt(training: Training, seed: int) -> NDArray[np.intp]:
    """Return each row's fold. Shape (n_rows,).

    Copies of a row share a fold. The rows are dealt in the order of their rarest label, so that
    each fold has its share of every rare label.
    """
    _, firsts, original_of_row = np.unique(training.rows, return_index=True, return_inverse=True)
    Y = training.Y[firsts]
    rarest_first = np.argsort(Y.sum(axis=0), kind="stable")
    rarest = np.where(Y.any(axis=1), Y[:, rarest_first].argmax(axis=1), Y.shape[1])
    order = np.lexsort([np.random.default_rng(seed).random(len(Y)), rarest])
    return (order.argsort() % N_FOLDS)[original_of_row]
