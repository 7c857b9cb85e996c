"""The two kinds of model that the black box fits to a label."""

from typing import NamedTuple

import numpy as np
from scipy import sparse
from scipy.stats import entropy
from sklearn.ensemble import HistGradientBoostingClassifier

from mlcore.learners.base import Training
from mlcore.learners.binary import BinaryModel, logistic
from mlcore.learners.preprocessing import SPARSE_BELOW, Matrix
from mlcore.support.arrays import Flags, Floats, Ints
from mlcore.support.checking_in import check_in

# Boosting needs a dense matrix, and its time grows with the columns. So it gets those that are most
# correlated with the label. Of words and other columns that are mostly zeros, fewer matter.
MOST_FILLED_COLUMNS = 300
MOST_SPARSE_COLUMNS = 100
# Boosting stops once so many trees lower the log loss by less than this share of a constant's.
# Without the share, a label that is already learned would get ever more trees, only to be surer.
PATIENCE = 10
LEAST_GAIN = 0.002


class KnownRows(NamedTuple):
    """Rows in which one label is known."""

    X: Matrix
    y: Flags
    """Shape (n_rows,)."""
    copies: float
    """How many of the rows are as much evidence as one."""

    @classmethod
    def of(
        cls, X: Matrix, training: Training, label: int, among: Flags | None = None
    ) -> "KnownRows":
        """Take them from all the training's rows, which `X` has, or from those marked `among`."""
        is_taken = training.known[:, label]
        if among is not None:
            is_taken = is_taken & among
        if not is_taken.all():  # Otherwise a copy would only waste memory.
            X = X[is_taken]
        return cls(X=X, y=training.Y[is_taken, label], copies=training.copies)


def fit_logistic(rows: KnownRows, C: float) -> BinaryModel:  # noqa: N803
    check_in()
    # Newton's method needs far fewer passes over a large vocabulary than the default solver.
    estimator = logistic(C / rows.copies).set_params(solver="newton-cg")
    return BinaryModel(estimator, rows.X, rows.y)


class BoostedModel:
    """Histogram gradient boosting for one label, which must be on in some rows and off in some."""

    def __init__(
        self,
        rows: KnownRows,
        seed: int,
        n_trees: int,
        validation: KnownRows | None = None,
    ) -> None:
        """Grow `n_trees` trees, or stop once they no longer help on the `validation` rows."""
        self._columns = _most_correlated_columns(rows.X, rows.y)
        # Small trees that each see part of the columns overfit less than scikit-learn's defaults,
        # and small leaves let them learn rare labels. Set by hand on the benchmark sets.
        self._model = _CheckingInBooster(
            max_iter=n_trees,
            max_leaf_nodes=12,
            min_samples_leaf=round(5 * rows.copies),
            l2_regularization=rows.copies,
            max_features=0.3,
            early_stopping=True,  # Even with nothing to stop on, since that is when it checks in.
            validation_fraction=None,
            random_state=seed,
        )
        if validation is None:
            self._model.set_params(n_iter_no_change=n_trees, tol=0)
            self._model.fit(self._dense(rows.X), rows.y)
        else:
            loss_of_constant = entropy(np.bincount(rows.y))
            self._model.set_params(n_iter_no_change=PATIENCE, tol=LEAST_GAIN * loss_of_constant)
            X_val = self._dense(validation.X)
            self._model.fit(self._dense(rows.X), rows.y, X_val=X_val, y_val=validation.y)

    @property
    def best_n_trees(self) -> int:
        """How many trees did best on the validation rows."""
        return max(1, int(self._model.validation_score_.argmax()))

    @property
    def size(self) -> int:
        """The number of splits, which scikit-learn has no public way to count."""
        return sum(tree.get_n_leaf_nodes() - 1 for (tree,) in vars(self._model)["_predictors"])

    def probabilities(self, X: Matrix) -> Floats:
        """Return each row's probability of the label. Shape (n_rows,)."""
        return self._model.predict_proba(self._dense(X))[:, 1]

    def _dense(self, X: Matrix) -> Floats:
        chosen = X[:, self._columns]
        return chosen.toarray() if isinstance(chosen, sparse.csr_array) else chosen


class _CheckingInBooster(HistGradientBoostingClassifier):
    """Checks in after each tree, when early stopping is considered. There is no public hook."""

    def _should_stop(self, scores: list[float]) -> bool:
        check_in()
        return super()._should_stop(scores)


def n_boosted_columns(X: Matrix) -> int:
    """Return how many of the columns boosting looks at for a label."""
    n_filled = int(_is_filled(X).sum())
    n_sparse = X.shape[1] - n_filled
    return min(n_filled, MOST_FILLED_COLUMNS) + min(n_sparse, MOST_SPARSE_COLUMNS)


def _is_filled(X: Matrix) -> Flags:
    """Mark the columns that are not mostly zeros. Shape (n_features,)."""
    return (X != 0).sum(axis=0) >= SPARSE_BELOW * X.shape[0]


def _most_correlated_columns(X: Matrix, y: Flags) -> Ints:
    """Return the places of the columns that boosting gets for a label, in rising order."""
    variances = (X**2).mean(axis=0) - X.mean(axis=0) ** 2
    strengths = np.abs((y - y.mean()) @ X) / np.sqrt(variances.clip(1e-12))
    best_first = np.argsort(-strengths, kind="stable")
    is_filled = _is_filled(X)[best_first]
    best_filled = best_first[is_filled][:MOST_FILLED_COLUMNS]
    best_sparse = best_first[~is_filled][:MOST_SPARSE_COLUMNS]
    return np.sort(np.concatenate([best_filled, best_sparse]))
