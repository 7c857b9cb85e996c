"""GC-k and GC-1 as a scikit-learn estimator."""

import copy
import os
import zlib
from dataclasses import dataclass
from typing import Any, Self

import numpy as np
import pandas as pd
from numpy.typing import NDArray
from sklearn.base import BaseEstimator, ClassifierMixin
from sklearn.utils import Tags, check_random_state
from sklearn.utils.multiclass import check_classification_targets
from sklearn.utils.validation import check_is_fitted

from mlcore.data.encoding import Table, encode_features, encode_labels
from mlcore.data.errors import DataError
from mlcore.evolution.loop import Evolution
from mlcore.evolution.settings import PUBLISHED, SHAPING, Settings
from mlcore.evolution.state import State
from mlcore.rules.ruleset import RuleSet
from mlcore.rules.storage import SavedModel

__all__ = ["GCClassifier"]


@dataclass(kw_only=True, eq=False, repr=False)
class GCClassifier(Settings, ClassifierMixin, BaseEstimator):
    """Evolves IF/THEN rules for multi-label data by gene expression programming.

    `X` is a DataFrame (numbers, categories, dates, gaps), an array or a sparse matrix. `Y` has a
    0/1 column for each label; rows with a NaN in it are left out. One column of classes works too.

    `random_state`, `n_jobs` and `warm_start` are as in scikit-learn. With `warm_start`,
    `generations` is the new total. docs/parameters.md lists the other parameters.

    Attributes
    ----------
    rules_ : RuleSet
        The model.
    path_ : sequence of RuleSet
        The rule sets that the run offers, from the smallest to the largest. Assign one of them to
        `rules_` to predict with it.
    history_ : DataFrame
        Statistics of the population, a row for each generation, from 0.
    """

    random_state: int | np.random.RandomState | None = None
    n_jobs: int | None = None
    warm_start: bool = False

    @classmethod
    def as_published(cls, **changes: Any) -> Self:
        """Return the algorithm as the thesis has it, which predicts nearly every label."""
        return cls(**{**PUBLISHED, **changes})

    def fit(self, X: Any, y: Any) -> Self:
        """Evolve rules that predict the labels `y` from the features `X`."""
        evolution = self._start(X, y)
        while evolution.generation < self.generations:
            evolution.step()
        return self._finish(evolution)

    def _finish(self, evolution: Evolution) -> Self:
        self._state, self._evolved_with = evolution.state, evolution.settings
        self.history_ = pd.DataFrame(evolution.state.history)
        self.path_ = evolution.path()
        self.rules_ = self.path_.recommended
        self._describe_input()
        return self

    def predict(self, X: Any) -> NDArray[Any]:
        """Return a rows x labels array of 0 and 1."""
        check_is_fitted(self, "rules_")
        if self._class_values is None:
            return self.rules_.predict(X)
        return self._class_values[self.predict_proba(X).argmax(axis=1)]

    def predict_proba(self, X: Any) -> NDArray[np.float64]:
        """Return a rows x labels array of probabilities."""
        check_is_fitted(self, "rules_")
        chances = self.rules_.predict_proba(X)
        return chances if self._class_values is None else chances / chances.sum(1, keepdims=True)

    def save(self, path: str | os.PathLike[str]) -> None:
        """Write the rules and the settings as JSON, for `load_model`."""
        check_is_fitted(self, "rules_")
        self._saved(self.rules_).save(path)

    def _saved(self, rules: RuleSet) -> SavedModel:
        seed = int(self.random_state) if isinstance(self.random_state, int | np.integer) else None
        settings = {**vars(self.checked()), "random_state": seed}
        classes = None if self._class_values is None else self._class_values.tolist()
        return SavedModel(rules, "gc-k", settings, classes)

    def _restore(self, saved: SavedModel) -> Self:
        self.rules_ = saved.rules
        self._class_values = None if saved.classes is None else np.array(saved.classes)
        self._describe_input()
        return self

    def _describe_input(self) -> None:
        names = [column.name for column in self.rules_.columns]
        self.n_features_in_ = len(names)
        self.__dict__.pop("feature_names_in_", None)
        if names != [f"x{place}" for place in range(len(names))]:
            self.feature_names_in_ = np.array(names, dtype=object)
        labels = np.arange(len(self.rules_.labels))
        self.classes_ = labels if self._class_values is None else self._class_values

    def _start(self, X: Any, y: Any) -> Evolution:
        """Return the run before its next step. `fit` and background runs both loop over it."""
        settings, table = self.checked(), encode_features(X)
        y, class_values = _as_label_table(y)
        labels, Y, labelled = encode_labels(y)
        if len(Y) != table.matrix.shape[0]:
            raise DataError(f"X has {table.matrix.shape[0]} rows, but the labels have {len(Y)}.")
        if not labelled.any():
            raise DataError("Every row has an unknown label, so there is nothing to train on.")
        table, Y = table.rows(labelled), Y[labelled]
        checksum = _checksum(table, Y)
        if self.warm_start and hasattr(self, "_state"):
            self._check_warm_start(settings, checksum)
            state = copy.deepcopy(self._state)
        else:
            state = State(int(check_random_state(self.random_state).randint(2**31 - 1)))
        self._class_values, self._data_checksum = class_values, checksum
        return Evolution(table, Y, labels, settings, state, self.n_jobs)

    def _check_warm_start(self, settings: Settings, checksum: int) -> None:
        if checksum != self._data_checksum:
            raise DataError("warm_start continues a run on the same data, but this data differs.")
        if settings.generations < (done := len(self._state.history) - 1):
            raise ValueError(f"With warm_start, generations is the total, and {done} are done.")
        for name in SHAPING:
            if getattr(settings, name) != getattr(self._evolved_with, name):
                raise ValueError(f"{name} cannot change during a run. Set warm_start=False.")

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.input_tags.allow_nan = tags.input_tags.sparse = tags.input_tags.string = True
        tags.target_tags.multi_output = tags.classifier_tags.multi_label = True
        return tags


def _as_label_table(y: Any) -> tuple[Any, NDArray[Any] | None]:
    """Turn one column of classes into a label for each, and return the classes too."""
    if y is None:
        raise DataError("GCClassifier requires y to be passed, but the target y is None.")
    if len(y.shape if hasattr(y, "shape") else np.asarray(y).shape) != 1:
        return y, None
    check_classification_targets(y)
    classes, own = np.unique(np.asarray(y), return_inverse=True)
    return pd.DataFrame(own[:, None] == np.arange(len(classes)), columns=classes), classes


def _checksum(table: Table, Y: NDArray[np.bool_]) -> int:
    checksum = 0
    for part in (table.matrix.data, table.matrix.indices, table.matrix.indptr, Y):
        checksum = zlib.crc32(np.ascontiguousarray(part).data, checksum)
    return checksum
