"""Checking rules, or counting their record, on a data set or on a table in memory."""

import os
from collections.abc import Sequence
from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from mlcore.data.dataset import Dataset, column_of
from mlcore.data.encoding import read_features
from mlcore.data.frames import as_pandas
from mlcore.data.splits import groups_of
from mlcore.data.weights import checked_weights
from mlcore.evaluation.checking.findings import find_changes
from mlcore.evaluation.checking.report import Check
from mlcore.evaluation.inspection import Inspection
from mlcore.learners.rule_learner import RuleLearner
from mlcore.learners.targets import labels_by_name, labels_of_values
from mlcore.learners.update.changes import changes_between
from mlcore.learners.update.earlier_model import EarlierModel
from mlcore.rules.files.model_file import SavedModel
from mlcore.rules.ruleset import RuleSet
from mlcore.rules.track.counting import TriedRows, count_record
from mlcore.rules.track.record import TrackRecord
from mlcore.support.errors import DataError

__all__ = ["check_rules"]

# A share of so many rows is known to within a tenth.
ENOUGH_NEW_ROWS = 100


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
    if isinstance(model, str | os.PathLike):
        saved = SavedModel.load(model)
    elif isinstance(model, RuleLearner) and hasattr(model, "rules_"):
        saved = model.saved_model(model.rules_)
    else:
        raise DataError("The model must be a fitted learner of rules, or a model file's path.")
    record, rows = saved.track_record, _rows_in_memory(saved, X, Y)
    if then is not None:
        record = count_record(saved.rules, _rows_in_memory(saved, *then), "earlier")
    if sample_weight is not None:
        rows = rows._replace(weights=checked_weights(sample_weight, len(rows.truth)))
    if groups is not None:
        if np.shape(groups := as_pandas(groups)) != (len(rows.truth),):
            raise DataError(f"`groups` needs a value for each of the {len(rows.truth)} rows.")
        rows = rows._replace(groups=_numbered(pd.Series(groups)))
    return check(saved.rules, record, rows)


def check(rules: RuleSet, record: TrackRecord | None, rows: TriedRows) -> Check:
    if not len(rows.truth):
        raise DataError("There are no rows to check the rules on.")
    return Check(find_changes(rules, record, rows))


def rows_of(rules: RuleSet, data: Dataset, id_columns: Sequence[str] = ()) -> TriedRows:
    """Take a file of new rows. Those that share a value of one of the `id_columns` are a group."""
    Y = data.Y[list(rules.labels)].to_numpy()
    ids = [column for name in id_columns if (column := column_of(data, name)) is not None]
    groups = min(map(_numbered, ids), key=lambda numbers: len(set(numbers)), default=None)
    return TriedRows(data.X, Y == 1, pd.notna(Y), data.weights, groups)


def record_of(tried: Inspection, earlier: EarlierModel | None = None) -> TrackRecord:
    """Count the track record of rules on their held-out rows, or with none, their training rows.

    After an update from an `earlier` model, a blend of old and new rows may be like neither month.
    So the new ones count alone, unless they are few and have changed no rule.
    """
    part = tried.parts[0]
    places = getattr(tried.split, part)
    if earlier is not None and len(new := places[earlier.is_new[places]]):
        has_changed = bool(changes_between(earlier.rules, tried.rules))
        places = new if has_changed or len(new) >= ENOUGH_NEW_ROWS else places
    rows = TriedRows(
        X=tried.data.X.iloc[places],
        truth=tried.truth[places],
        known=tried.known[places],
        weights=None if tried.weights is None else tried.weights[places],
        groups=None if tried.groups is None else tried.groups[places],
    )
    return count_record(tried.rules, rows, "held-out" if part == "test" else "training")


def with_record(saved: SavedModel, data: Dataset) -> SavedModel:
    """Keep a model file's record if it is of these rules, and else count one on some data."""
    if saved.track_record is not None and saved.track_record.is_of(saved.rules):
        return saved
    rows = rows_of(saved.rules, data)._replace(groups=groups_of(data, None))
    return replace(saved, track_record=count_record(saved.rules, rows, "earlier"))


def _numbered(ids: pd.Series) -> NDArray[np.intp]:
    """Give equal ids one number. A row without an id stands alone."""
    codes, _ = pd.factorize(ids.mask(ids.astype(object) == ""))
    return np.where(codes < 0, len(codes) + np.arange(len(codes)), codes)


def _rows_in_memory(saved: SavedModel, X: Any, Y: Any) -> TriedRows:
    X, Y, labels = as_pandas(X), as_pandas(Y), list(saved.rules.labels)
    n_rows, _ = read_features(X, saved.rules.columns, ())
    if Y is None:
        values = np.full((n_rows, len(labels)), np.nan)
    elif saved.classes is not None and np.ndim(Y) == 1:
        values = labels_of_values(pd.Series(Y), np.array(saved.classes), labels).to_numpy()
    elif isinstance(Y, pd.DataFrame) and not set(labels).isdisjoint(map(str, Y.columns)):
        # A label that has no column is unknown.
        values = labels_by_name(Y.rename(columns=str).reindex(columns=labels), labels)
    else:
        values = labels_by_name(Y, labels)
    if len(values) != n_rows:
        raise DataError(f"X has {n_rows} rows, but the labels have {len(values)}.")
    return TriedRows(X, values == 1, ~np.isnan(values))
