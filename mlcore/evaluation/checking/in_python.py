"""`mlcore.check_rules`, which takes a model or its file, and tables in memory."""

import os
from typing import Any

import numpy as np
import pandas as pd

from mlcore.data.encoding import read_features
from mlcore.data.frames import as_pandas
from mlcore.data.weights import checked_weights
from mlcore.evaluation.checking.records import group_numbers
from mlcore.evaluation.checking.report import Check, check
from mlcore.learners.rule_learner import RuleLearner
from mlcore.learners.targets import labels_by_name, labels_of_values
from mlcore.rules.files.model_file import SavedModel
from mlcore.rules.track.counting import TriedRows, count_record
from mlcore.support.arrays import Floats
from mlcore.support.errors import DataError

__all__ = ["check_rules"]


def check_rules(
    model: Any,
    X: Any,
    Y: Any = None,
    *,
    sample_weight: Any = None,
    groups: Any = None,
    then: tuple[Any, Any] | None = None,
) -> Check:
    """Say whether a model's rules still hold on new rows, with or without their labels `Y`.

    `model` is a fitted learner of rules, or the path of a model file. `groups` has the same value
    for rows that are not independent, such as one patient's. `then` is an older `(X, Y)` to compare
    with, in place of the model's own track record.

    The result has `holds`, a `sentence`, and the tables `labels`, `rules` and `columns`.
    """
    saved = _saved_model(model)
    rows = _tried_rows(saved, X, Y)
    n_rows = len(rows.truth)
    if then is None:
        record = saved.track_record
    else:
        record = count_record(saved.rules, _tried_rows(saved, *then), "earlier")
    if sample_weight is not None:
        rows = rows._replace(weights=checked_weights(sample_weight, n_rows))
    if groups is not None:
        ids = as_pandas(groups)
        if np.shape(ids) != (n_rows,):
            raise DataError(f"`groups` needs a value for each of the {n_rows} rows.")
        rows = rows._replace(groups=group_numbers(pd.Series(ids)))
    return check(saved.rules, record, rows)


def _saved_model(model: Any) -> SavedModel:
    if isinstance(model, str | os.PathLike):
        return SavedModel.load(model)
    if isinstance(model, RuleLearner) and hasattr(model, "rules_"):
        return model.saved_model(model.rules_)
    raise DataError("The model must be a fitted learner of rules, or a model file's path.")


def _tried_rows(saved: SavedModel, X: Any, Y: Any) -> TriedRows:
    X = as_pandas(X)
    n_rows, _ = read_features(X, saved.rules.columns, ())
    values = _label_values(saved, as_pandas(Y), n_rows)
    if len(values) != n_rows:
        raise DataError(f"X has {n_rows} rows, but the labels have {len(values)}.")
    return TriedRows(X=X, truth=values == 1, known=~np.isnan(values))


def _label_values(saved: SavedModel, Y: Any, n_rows: int) -> Floats:
    """Return 0, 1 or NaN for each of the model's labels. Shape (n_rows, n_labels)."""
    labels = list(saved.rules.labels)
    if Y is None:
        return np.full((n_rows, len(labels)), np.nan)
    if saved.classes is not None and np.ndim(Y) == 1:
        return labels_of_values(pd.Series(Y), np.array(saved.classes), labels).to_numpy()
    if isinstance(Y, pd.DataFrame) and not set(labels).isdisjoint(map(str, Y.columns)):
        Y = Y.rename(columns=str).reindex(columns=labels)  # A label with no column is unknown.
    return labels_by_name(Y, labels)
