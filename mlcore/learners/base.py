"""What every learner takes and gives."""

import warnings
import zlib
from collections.abc import Iterator
from functools import cache
from typing import Any, NamedTuple, Self

import numpy as np
import pandas as pd
from numpy.typing import NDArray
from sklearn.base import BaseEstimator, ClassifierMixin, clone
from sklearn.utils import Tags, check_random_state
from sklearn.utils.validation import check_is_fitted
from threadpoolctl import ThreadpoolController

from mlcore import metrics
from mlcore.data.columns import Column
from mlcore.data.copied_rows import originals_of
from mlcore.data.encoding import EncodedFeatures, encode_features, encode_labels
from mlcore.data.frames import as_pandas
from mlcore.data.weights import checked_weights, copies_of_each, repeated
from mlcore.decision.thresholds import OBJECTIVES
from mlcore.features.derived import user_columns
from mlcore.features.flags import Terms, with_flags
from mlcore.learners.targets import (
    TargetValues,
    as_label_table,
    labels_by_name,
    probabilities_of_grades,
)
from mlcore.support.arrays import Flags, Floats, Ints
from mlcore.support.errors import DataError
from mlcore.support.messages import counted
from mlcore.support.parameters import MODEL, checked_values, declare

_USE_GC_K = "By default, GC-k learns from every known label."


class RowsLeftOutWarning(UserWarning):
    """A learner cannot use the rows in which only some labels are known."""


class GuidanceWarning(UserWarning):
    """A precision or a recall that the guidance asks for cannot be promised."""


class Training(NamedTuple):
    """The rows that a learner learns from, encoded. Under weights, a row may be here many times."""

    table: EncodedFeatures
    Y: Flags
    """Shape (n_rows, n_labels). An unknown label is off."""
    labels: tuple[str, ...]
    class_values: TargetValues | None
    """What the labels stand for, if the target was one column."""
    checksum: int
    """Of the rows as they were given, whatever terms were chosen for them."""
    known: Flags
    """Shape (n_rows, n_labels)."""
    rows: Ints
    """Each row's place among those that were given, in rising order. Shape (n_rows,)."""

    @classmethod
    def of(
        cls,
        X: Any,
        y: Any,
        weights: Any = None,
        terms: Terms | None = None,
        needs_whole_rows: bool = False,
        skips_copies: bool = False,
    ) -> "Training":
        """Encode the arguments of `fit`, and take the rows in which some label is known.

        `terms` are those to look for in texts and lists, and are chosen here if None. With
        `needs_whole_rows`, all of a row's labels must be known. With `skips_copies`, a row that is
        in the table many times is taken once.
        """
        X = as_pandas(X)
        table = encode_features(X)
        y, class_values = as_label_table(y)
        labels, Y, known = encode_labels(y)
        if len(Y) != table.matrix.shape[0]:
            raise DataError(f"X has {table.matrix.shape[0]} rows, but the labels have {len(Y)}.")

        is_used = _usable_rows(known, needs_whole_rows)
        if weights is not None:
            weights = checked_weights(weights, len(Y))
            is_used = is_used & (weights > 0)
        rows = np.flatnonzero(is_used)
        if skips_copies and len(rows):
            rows, weights = _without_copies(table, np.hstack([Y, known]), rows, weights)
        rows = repeated(rows, weights)

        table, Y, known = table.rows(rows), Y[rows], known[rows]
        return cls(
            table=with_flags(table, X, rows, Y, terms),
            Y=Y,
            labels=labels,
            class_values=class_values,
            checksum=_checksum(table, Y, known),
            known=known,
            rows=rows,
        )

    @property
    def copies(self) -> float:
        """How many of the rows are as much evidence as one."""
        return float(copies_of_each(self.rows).mean())


class Learner(ClassifierMixin, BaseEstimator):
    """A multi-label estimator.

    A subclass writes `_labels_for`, `_probabilities_for` and `model_size`. It also writes `_learn`,
    or else a `fit` that ends with `_describe`.
    """

    _class_values: TargetValues | None = None
    is_trial = False
    """Whether it is one of a study's many fits, which is only scored, and never saved."""

    @property
    def needs_whole_rows(self) -> bool:
        """Whether it learns only from the rows whose labels are all known."""
        return True

    def checked(self) -> Any:
        """Raise a ValueError if a parameter's value is not allowed."""
        checked_values(self)
        return self

    def for_trial(self) -> Self:
        """Return an unfitted copy that `is_trial`."""
        copy = clone(self)
        copy.is_trial = True
        return copy

    def fit(self, X: Any, y: Any, sample_weight: Any = None) -> Self:
        """Learn to predict the labels `y` from the features `X`. Rows may have weights."""
        self.checked()
        training = Training.of(X, y, sample_weight, needs_whole_rows=self.needs_whole_rows)
        self._learn(training)
        columns = user_columns(training.table.columns)
        self._describe(columns, training.labels, training.class_values)
        return self

    def fit_in_steps(self, X: Any, y: Any, sample_weight: Any = None) -> Iterator[Any]:
        """Fit, yielding after each generation if it has any. The caller may wait there, or quit."""
        self.fit(X, y, sample_weight)
        yield from ()

    def predict(self, X: Any) -> NDArray[Any]:
        """Return 0 or 1 in shape (n_rows, n_labels), or the values of a `y` that was one column."""
        check_is_fitted(self, "classes_")
        if self._class_values is None:
            return self._labels_for(X)
        if self._has_grades:
            return self._class_values[self._labels_for(X).sum(axis=1)]
        return self._class_values[self._classes_for(X)]

    def predict_proba(self, X: Any) -> NDArray[np.float64]:
        """Return a probability for each row and each of `classes_`."""
        check_is_fitted(self, "classes_")
        probabilities = self._probabilities_for(X)
        if self._class_values is None:
            return probabilities
        if self._has_grades:
            # `classes_` is sorted by value, and not from the lowest grade up.
            return probabilities_of_grades(probabilities)[:, self._class_values.argsort()]
        return probabilities / probabilities.sum(axis=1, keepdims=True)

    def score(self, X: Any, y: Any, sample_weight: Any = None) -> float:
        """Return the share of rows whose known labels are all predicted right.

        `y` may have any form that `fit` takes. Its labels are matched to the model's by name.
        """
        predicted = self.predict(X)
        if self._class_values is None:
            truth = labels_by_name(y, self.label_names_.tolist())
            return metrics.score("subset", truth, predicted, sample_weight)

        values = pd.Series(np.asarray(as_pandas(y), object).ravel())
        if len(values) != len(predicted):
            raise DataError(f"X has {len(predicted)} rows, but y has {len(values)} values.")
        # As one label, "the value is the predicted one", gaps and weights are treated as above.
        is_right = np.where(values.isna(), np.nan, values.fillna("") == predicted)[:, np.newaxis]
        return metrics.score("subset", is_right, np.ones(is_right.shape, int), sample_weight)

    def model_size(self) -> int:
        """Count what the model is made of: conditions, splits, weights or remembered values."""
        raise NotImplementedError

    @property
    def _has_grades(self) -> bool:
        """Whether `y` was a column of grades, whose lowest has no label."""
        return len(self.classes_) > len(self.label_names_)

    def _learn(self, training: Training) -> None:
        raise NotImplementedError

    def _labels_for(self, X: Any) -> Ints:
        """Return 0 or 1 for a user's table. Shape (n_rows, n_labels)."""
        raise NotImplementedError

    def _probabilities_for(self, X: Any) -> Floats:
        """Return the probabilities for a user's table. Shape (n_rows, n_labels)."""
        raise NotImplementedError

    def _classes_for(self, X: Any) -> Ints:
        """Return the place of each row's class, if `y` was a column of those. Shape (n_rows,)."""
        return self.predict_proba(X).argmax(axis=1)

    def _describe(
        self,
        columns: tuple[Column, ...],
        labels: tuple[str, ...],
        class_values: TargetValues | None,
    ) -> None:
        """Set the attributes that a fitted estimator has in scikit-learn."""
        self._columns = columns
        self._class_values = class_values
        self.n_features_in_ = len(columns)
        self.label_names_ = np.array(labels, dtype=object)

        names = [column.name for column in columns]
        if names == [f"x{place}" for place in range(len(names))]:
            # The columns had no names, though those of an earlier fit may have had.
            self.__dict__.pop("feature_names_in_", None)
        else:
            self.feature_names_in_ = np.array(names, dtype=object)

        if class_values is not None:
            self.classes_ = np.sort(class_values)
        elif len(labels) > 2:
            self.classes_ = np.arange(len(labels))
        else:  # scikit-learn's scorers would take [0, 1] for the two classes of one column.
            self.classes_ = np.tile([0, 1], (len(labels), 1))

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.input_tags.allow_nan = True
        tags.input_tags.sparse = True
        tags.input_tags.string = True
        tags.target_tags.multi_output = True
        tags.classifier_tags.multi_label = True
        return tags


def declare_objective(default: str) -> Any:
    return declare(MODEL, "Objective", "The score that labels are chosen for.", default, OBJECTIVES)


def draw_seed(random_state: int | np.random.RandomState | None) -> int:
    """Turn scikit-learn's `random_state` into the seed of one fit."""
    return int(check_random_state(random_state).randint(2**31 - 1))


@cache
def thread_pools() -> ThreadpoolController:
    """Find the libraries' pools once, since that takes longer than a small fit."""
    return ThreadpoolController()


def whole_row_notice(who: str, labelled: Flags, annotated: Flags) -> str:
    """Say what a learner that needs whole rows leaves out, if anything.

    The arrays mark the rows in which all labels are known, and some label. Shape (n_rows,).
    """
    n_annotated = int(annotated.sum())
    n_left_out = n_annotated - int(labelled.sum())
    if not n_left_out:
        return ""
    return (
        f"{who} can learn only from rows whose labels are all known, which leaves out "
        f"{n_left_out:,} of {counted(n_annotated, 'row')}. {_USE_GC_K}"
    )


def _usable_rows(known: Flags, needs_whole_rows: bool) -> Flags:
    """Mark the rows with enough known labels, and warn if that wastes any. Shape (n_rows,)."""
    annotated = np.asarray(known.any(axis=1))
    if not annotated.any():
        raise DataError("Every label is unknown, so there is nothing to train on.")
    if not needs_whole_rows:
        return annotated
    labelled = np.asarray(known.all(axis=1))
    if not labelled.any():
        raise DataError(
            f"This learner needs rows whose labels are all known, but there is none. {_USE_GC_K}"
        )
    if notice := whole_row_notice("This learner", labelled, annotated):
        warnings.warn(notice, RowsLeftOutWarning, stacklevel=4)  # That is the caller of `fit`.
    return labelled


def _without_copies(
    table: EncodedFeatures, label_cells: Flags, rows: Ints, weights: Floats | None
) -> tuple[Ints, Floats | None]:
    """Keep the first of each set of equal `rows`, and give it the mean of their weights.

    `label_cells` and both arrays of weights have a place for each row of the table.
    """
    originals = rows[originals_of(table.rows(rows), label_cells[rows])]
    if weights is not None:
        totals = np.bincount(originals, weights[rows], minlength=len(weights))
        weights = totals / np.bincount(originals, minlength=len(weights)).clip(1)
    return rows[originals == rows], weights


def _checksum(table: EncodedFeatures, Y: Flags, known: Flags) -> int:
    # The width of scipy's indices is its own choice, and must not matter to a stored run.
    indices = table.matrix.indices.astype(np.int32, copy=False)
    column_starts = table.matrix.indptr.astype(np.int32, copy=False)
    checksum = 0
    for part in (table.matrix.data, indices, column_starts, Y, np.flatnonzero(~known)):
        checksum = zlib.crc32(np.ascontiguousarray(part).data, checksum)
    return checksum
