"""What every learner takes and gives."""

import warnings
import zlib
from collections.abc import Iterator
from typing import Any, NamedTuple, Self

import numpy as np
import pandas as pd
from numpy.typing import NDArray
from sklearn.base import BaseEstimator, ClassifierMixin, clone
from sklearn.utils import Tags
from sklearn.utils.validation import check_is_fitted

from mlcore import metrics
from mlcore.data.columns import Column
from mlcore.data.copied_rows import originals_of
from mlcore.data.encoding import EncodedFeatures, encode_features, encode_labels
from mlcore.data.frames import as_pandas
from mlcore.data.weights import checked_weights, copies_of_each, repeated
from mlcore.features.derived import own_columns
from mlcore.features.flags import Terms, with_flags
from mlcore.learners.targets import TargetValues, as_label_table, chances_of_grades, labels_by_name
from mlcore.support.errors import DataError
from mlcore.support.messages import counted
from mlcore.support.parameters import checked_values

_INSTEAD = "By default, GC-k learns from every known label."


class RowsLeftOutWarning(UserWarning):
    """A learner cannot use the rows in which only some labels are known."""


class GuidanceWarning(UserWarning):
    """A precision or a recall that the guidance asks for cannot be promised."""


class Training(NamedTuple):
    """The rows in which some label is known. An unknown label is off in `Y`."""

    table: EncodedFeatures
    Y: NDArray[np.bool_]
    labels: tuple[str, ...]
    class_values: TargetValues | None
    """What the labels stand for, if the target was one column."""
    checksum: int
    """Of the rows as they were given, whatever terms were chosen for them."""
    known: NDArray[np.bool_]
    rows: NDArray[np.intp]
    """Their places among those that were given. Under weights, a row may be here many times."""

    @classmethod
    def of(
        cls,
        X: Any,
        y: Any,
        weights: Any = None,
        terms: Terms | None = None,
        whole: bool = False,
        skips_copies: bool = False,
    ) -> "Training":
        """With `whole`, take only the rows whose labels are all known.

        With `skips_copies`, a row that is in the table many times is taken once.
        """
        table = encode_features(X := as_pandas(X))
        y, class_values = as_label_table(y)
        labels, Y, known = encode_labels(y)
        if len(Y) != table.matrix.shape[0]:
            raise DataError(f"X has {table.matrix.shape[0]} rows, but the labels have {len(Y)}.")
        if not known.any():
            raise DataError("Every label is unknown, so there is nothing to train on.")
        annotated = np.asarray(known.any(axis=1))
        labelled = np.asarray(known.all(axis=1)) if whole else annotated
        if not labelled.any():
            raise DataError(
                f"This learner needs rows whose labels are all known, but there is none. {_INSTEAD}"
            )
        if notice := whole_row_notice("This learner", labelled, annotated):
            warnings.warn(notice, RowsLeftOutWarning, stacklevel=3)
        weights = None if weights is None else checked_weights(weights, len(Y))
        rows = np.flatnonzero(labelled if weights is None else labelled & (weights > 0))
        if skips_copies and len(rows):
            originals = rows[originals_of(table.rows(rows), np.hstack([Y, known])[rows])]
            if weights is not None:  # An original gets the mean weight of its copies.
                totals = np.bincount(originals, weights[rows], len(Y))
                weights = totals / np.bincount(originals, minlength=len(Y)).clip(1)
            rows = rows[originals == rows]
        rows = repeated(rows, weights)
        table, Y, known = table.rows(rows), Y[rows], known[rows]
        flagged, checksum = with_flags(table, X, rows, Y, terms), _checksum(table, Y, known)
        return cls(flagged, Y, labels, class_values, checksum, known, rows)

    @property
    def copies(self) -> float:
        """How many of the rows are as much evidence as one."""
        return float(copies_of_each(self.rows).mean())


class Learner(ClassifierMixin, BaseEstimator):
    """A multi-label estimator. A subclass writes `_learn`, or ends its `fit` with `_describe`."""

    _class_values: TargetValues | None = None

    @property
    def needs_whole_rows(self) -> bool:
        """Whether it learns only from the rows whose labels are all known."""
        return True

    def for_trial(self) -> Self:
        """Return an unfitted copy that is only to be scored, and never saved."""
        return clone(self)

    def fit(self, X: Any, y: Any, sample_weight: Any = None) -> Self:
        """Learn to predict the labels `y` from the features `X`. Rows may have weights."""
        self.checked()
        self._learn(training := Training.of(X, y, sample_weight, whole=self.needs_whole_rows))
        columns = own_columns(training.table.columns)
        self._describe(columns, training.labels, training.class_values)
        return self

    def predict(self, X: Any) -> NDArray[Any]:
        """Return a rows x labels array of 0 and 1, or the values of a `y` that was one column."""
        check_is_fitted(self, "classes_")
        if self._class_values is None:
            return self._labels_for(X)
        places = self._labels_for(X).sum(axis=1) if self._has_grades else self._classes_for(X)
        return self._class_values[places]

    def predict_proba(self, X: Any) -> NDArray[np.float64]:
        """Return a probability for each row and each of `classes_`."""
        check_is_fitted(self, "classes_")
        chances = self._chances_for(X)
        if self._class_values is None:
            return chances
        if self._has_grades:
            return chances_of_grades(chances)[:, self._class_values.argsort()]
        return chances / chances.sum(axis=1, keepdims=True)

    def score(self, X: Any, y: Any, sample_weight: Any = None) -> float:
        """Return the share of rows whose known labels are all predicted right.

        `y` may have any form that `fit` takes. Its labels are matched to the model's by name.
        """
        predicted = self.predict(X)
        if self._class_values is None:
            truth = labels_by_name(y, self.label_names_.tolist())
        else:
            given = pd.Series(np.asarray(as_pandas(y), object).ravel())
            if len(given) != len(predicted):
                raise DataError(f"X has {len(predicted)} rows, but y has {len(given)} values.")
            truth = np.where(given.isna(), np.nan, given.fillna("") == predicted)[:, np.newaxis]
            predicted = np.ones(truth.shape, int)
        return metrics.score("subset", truth, predicted, sample_weight)

    @property
    def _has_grades(self) -> bool:
        return len(self.classes_) > len(self.label_names_)

    def fit_in_steps(self, X: Any, y: Any, sample_weight: Any = None) -> Iterator[Any]:
        """Fit, yielding after each generation if it has any. The caller may wait there, or quit."""
        self.fit(X, y, sample_weight)
        yield from ()

    def checked(self) -> Any:
        """Say which parameter's value is not allowed, if any."""
        checked_values(self)
        return self

    def _learn(self, training: Training) -> None:
        raise NotImplementedError

    def _labels_for(self, X: Any) -> NDArray[np.int64]:
        raise NotImplementedError

    def _chances_for(self, X: Any) -> NDArray[np.float64]:
        raise NotImplementedError

    def _classes_for(self, X: Any) -> NDArray[np.intp]:
        return self.predict_proba(X).argmax(axis=1)

    def model_size(self) -> int:
        """Count what the model is made of: conditions, splits, weights or remembered values."""
        raise NotImplementedError

    def _describe(
        self,
        columns: tuple[Column, ...],
        labels: tuple[str, ...],
        class_values: TargetValues | None,
    ) -> None:
        names = [column.name for column in columns]
        self._columns, self.n_features_in_, self._class_values = columns, len(names), class_values
        self.__dict__.pop("feature_names_in_", None)
        if names != [f"x{place}" for place in range(len(names))]:
            self.feature_names_in_ = np.array(names, dtype=object)
        self.label_names_ = np.array(labels, dtype=object)
        if class_values is not None:
            self.classes_ = np.sort(class_values)
        elif len(labels) > 2:
            self.classes_ = np.arange(len(labels))
        else:  # scikit-learn's scorers would take [0, 1] for the two classes of one column.
            self.classes_ = np.tile([0, 1], (len(labels), 1))

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.input_tags.allow_nan = tags.input_tags.sparse = tags.input_tags.string = True
        tags.target_tags.multi_output = tags.classifier_tags.multi_label = True
        return tags


def whole_row_notice(who: str, labelled: NDArray[np.bool_], annotated: NDArray[np.bool_]) -> str:
    """Say what a learner that needs whole rows leaves out, if anything."""
    n_rows, n_whole = int(annotated.sum()), int(labelled.sum())
    if n_whole == n_rows:
        return ""
    return (
        f"{who} can learn only from rows whose labels are all known, which leaves out "
        f"{n_rows - n_whole:,} of {counted(n_rows, 'row')}. {_INSTEAD}"
    )


def _checksum(table: EncodedFeatures, Y: NDArray[np.bool_], known: NDArray[np.bool_]) -> int:
    matrix, checksum = table.matrix, 0
    # The width of scipy's indices is its own choice, and must not matter to a stored run.
    places = (part.astype(np.int32, copy=False) for part in (matrix.indices, matrix.indptr))
    for part in (matrix.data, *places, Y, np.flatnonzero(~known)):
        checksum = zlib.crc32(np.ascontiguousarray(part).data, checksum)
    return checksum
