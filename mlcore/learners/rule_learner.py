"""What the learners whose model is a rule set share."""

import os
from collections.abc import Mapping
from types import MappingProxyType
from typing import Any, Self

import numpy as np
from sklearn.utils.validation import check_is_fitted

from mlcore.data.columns import Column
from mlcore.data.copied_rows import originals_of
from mlcore.data.encoding import encode_features, encode_labels
from mlcore.data.frames import as_pandas
from mlcore.data.weights import checked_weights
from mlcore.learners.base import Learner
from mlcore.learners.targets import TargetValues, as_label_table
from mlcore.rules.files.model_file import SavedModel
from mlcore.rules.ruleset import RuleSet
from mlcore.rules.track.counting import TriedRows, count_record
from mlcore.rules.track.record import TrackRecord
from mlcore.support.arrays import Floats, Ints


class RuleLearner(Learner):
    """Predicts with its `rules_`, and can be saved. A subclass also writes `_recipe`."""

    rules_: RuleSet
    random_state: int | np.random.RandomState | None
    _id_columns: tuple[str, ...] = ()
    _merged_labels: Mapping[str, list[str]] = MappingProxyType({})
    """These two are of the model file that it was loaded from, to be saved again."""
    _track_record: TrackRecord | None = None
    """From its training rows or its model file. It is not saved with other rules than its own."""

    def fit(self, X: Any, y: Any, sample_weight: Any = None) -> Self:
        """Learn rules that predict the labels `y` from the features `X`. Rows may have weights."""
        super().fit(X, y, sample_weight)
        self._count_record(X, y, sample_weight)
        return self

    def save(self, path: str | os.PathLike[str]) -> None:
        """Write the rules, their track record and the settings as JSON, for `load_model`.

        The file holds no value of a column that the rules do not read.
        """
        check_is_fitted(self, "rules_")
        self.saved_model(self.rules_).save(path)

    def _recipe(self) -> tuple[str, dict[str, Any]]:
        """Return a name in `LEARNERS`, and plain values for all parameters but the seed."""
        raise NotImplementedError

    def _labels_for(self, X: Any) -> Ints:
        return self.rules_.predict(X)

    def _probabilities_for(self, X: Any) -> Floats:
        return self.rules_.predict_proba(X)

    def _classes_for(self, X: Any) -> Ints:
        if self.rules_.gives_one_class:
            return self.rules_.predict(X).argmax(axis=1)
        return super()._classes_for(X)

    def model_size(self) -> int:
        return self.rules_.n_conditions

    def saved_model(self, rules: RuleSet) -> SavedModel:
        """Return what a model file holds for some rules that it has learned."""
        name, settings = self._recipe()
        seed = int(self.random_state) if isinstance(self.random_state, int | np.integer) else None
        classes = None if self._class_values is None else self._class_values.tolist()
        return SavedModel(
            rules=rules,
            learner=name,
            settings=settings | {"random_state": seed},
            classes=classes,
            id_columns=self._id_columns,
            merged_labels=dict(self._merged_labels),
            track_record=self._track_record,
        )

    def restore(self, saved: SavedModel) -> Self:
        """Become fitted with a model file's rules."""
        self.rules_ = saved.rules
        class_values = None if saved.classes is None else np.array(saved.classes)
        self._describe(saved.rules.columns, saved.rules.labels, class_values)
        self._id_columns = saved.id_columns
        self._merged_labels = saved.merged_labels
        self._track_record = saved.track_record
        return self

    def _count_record(self, X: Any, y: Any, sample_weight: Any) -> None:
        """End a fit by counting what `rules_` do on its rows, which are not kept."""
        if self.is_trial:  # Only a saved model needs a record, which takes up to a fifth of a fit.
            return
        X = as_pandas(X)
        label_table, _ = as_label_table(y)
        _, truth, known = encode_labels(label_table)
        weights = None if sample_weight is None else checked_weights(sample_weight, len(truth))
        copies = originals_of(encode_features(X), np.hstack([truth, known]))
        rows = TriedRows(X, truth, known, weights, groups=copies)
        self._track_record = count_record(self.rules_, rows, "training")

    def _describe(
        self,
        columns: tuple[Column, ...],
        labels: tuple[str, ...],
        class_values: TargetValues | None,
    ) -> None:
        super()._describe(columns, labels, class_values)
        # A new fit may be of another table.
        self._id_columns = ()
        self._merged_labels = {}
