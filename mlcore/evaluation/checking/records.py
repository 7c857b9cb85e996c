"""Counting the track record of some rules, which a later check compares new rows with."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np
import pandas as pd

from mlcore.data.dataset import Dataset, column_of
from mlcore.data.splits import groups_of
from mlcore.evaluation.inspection import Inspection
from mlcore.learners.update.changes import changes_between
from mlcore.learners.update.earlier_model import EarlierModel
from mlcore.rules.files.model_file import SavedModel
from mlcore.rules.ruleset import RuleSet
from mlcore.rules.track.counting import TriedRows, count_record
from mlcore.rules.track.record import TrackRecord
from mlcore.support.arrays import Ints

# A share of so many rows is known to within a tenth.
ENOUGH_NEW_ROWS = 100


def record_of(tried: Inspection, earlier: EarlierModel | None = None) -> TrackRecord:
    """Count the track record of rules on their held-out rows, or with none, their training rows.

    After an update from an `earlier` model, a blend of old and new rows may be like neither month.
    So the new ones count alone, unless they are few and have changed no rule.
    """
    part = tried.fairer_part
    rows = tried.rows(part)
    if earlier is not None and earlier.is_new[rows].any():
        new_rows = rows[earlier.is_new[rows]]
        if len(new_rows) >= ENOUGH_NEW_ROWS or changes_between(earlier.rules, tried.rules):
            rows = new_rows
    counted_rows = TriedRows(
        X=tried.data.X.iloc[rows],
        truth=tried.truth[rows],
        known=tried.known[rows],
        weights=None if tried.weights is None else tried.weights[rows],
        groups=None if tried.groups is None else tried.groups[rows],
    )
    return count_record(tried.rules, counted_rows, "held-out" if part == "test" else "training")


def with_record(saved: SavedModel, data: Dataset) -> SavedModel:
    """Keep a model file's record if it is of these rules, and else count one on some data."""
    if saved.track_record is not None and saved.track_record.is_of(saved.rules):
        return saved
    rows = rows_of(saved.rules, data)._replace(groups=groups_of(data, None))
    return replace(saved, track_record=count_record(saved.rules, rows, "earlier"))


def rows_of(rules: RuleSet, data: Dataset, id_columns: Sequence[str] = ()) -> TriedRows:
    """Take all rows of a data set. Those that share an id are a group.

    Of several `id_columns`, the one that makes the fewest groups counts: it is the most cautious.
    """
    Y = data.Y[list(rules.labels)].to_numpy()
    columns = [column_of(data, name) for name in id_columns]
    groupings = [group_numbers(column) for column in columns if column is not None]
    groups = min(groupings, key=lambda numbers: len(set(numbers)), default=None)
    return TriedRows(X=data.X, truth=Y == 1, known=pd.notna(Y), weights=data.weights, groups=groups)


def group_numbers(ids: pd.Series) -> Ints:
    """Give equal ids one number. A row without an id stands alone. Shape (n_rows,)."""
    codes, _ = pd.factorize(ids.mask(ids.astype(object) == ""))
    unused_numbers = len(codes) + np.arange(len(codes))
    return np.where(codes < 0, unused_numbers, codes)
