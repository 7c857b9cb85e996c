"""The forms that `y` may take, as a table of labels, and the way back to one column's values.

`y` is a table with a column for each label, a list of tags for each row, or one column of values.
"""

from collections.abc import Collection
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray
from sklearn.utils.multiclass import check_classification_targets

from mlcore.data.encoding import encode_labels
from mlcore.data.frames import as_pandas
from mlcore.data.labels.on_off import state_of
from mlcore.data.labels.states import OFF, ON
from mlcore.data.outcomes import AT_LEAST, with_lower_grades
from mlcore.data.spelling import spell
from mlcore.support.arrays import Floats
from mlcore.support.errors import DataError
from mlcore.support.messages import named

TargetValues = NDArray[Any]
"""One column's values. Classes have a label each. Grades, and so yes and no, go from the lowest
up, and have a label for each but the lowest."""


def as_label_table(y: Any) -> tuple[Any, TargetValues | None]:
    """Return the labels, and the values that they stand for if `y` is one column."""
    if y is None:
        raise DataError("This learner requires y to be passed, but the target y is None.")
    y = as_pandas(y)
    if _is_lists_of_tags(y):
        return _table_of_tags(y), None
    shape = y.shape if hasattr(y, "shape") else np.asarray(y).shape
    if len(shape) != 1:
        return y, None
    column = pd.Series(y if isinstance(y, pd.Series | pd.Categorical) else np.asarray(y))
    values, names = _values_and_label_names(column)
    return labels_of_values(column, values, names), values


def labels_by_name(y: Any, names: list[str]) -> Floats:
    """Return some labels of a `y` that is a table or lists of tags. Shape (n_rows, n_names).

    A label that no list has is off. A table with no names has the labels in their order.
    """
    y = as_pandas(y)
    if _is_lists_of_tags(y) or _is_empty_lists(y):
        table = _table_of_tags(y, names)
    else:
        table, _ = as_label_table(y)
    found, is_on, is_known = encode_labels(table)
    values = np.where(is_known, is_on, np.nan)
    if set(names) <= set(found):
        return values[:, [found.index(name) for name in names]]
    default_names = [f"y{place}" for place in range(len(names))]
    if len(found) == len(names) and default_names in (names, list(found)):
        return values
    lacking = [name for name in names if name not in found]
    raise DataError(f"y lacks labels that the model has: {named(lacking)}. It has {named(found)}.")


def labels_of_values(column: pd.Series, values: TargetValues, names: list[Any]) -> pd.DataFrame:
    """Return a column as a table of labels. They are unknown where it has none of the `values`."""
    value_places = pd.Index(values).get_indexer(pd.Index(column))[:, np.newaxis]
    label_places = np.arange(len(names))
    are_grades = len(names) < len(values)
    is_on = value_places > label_places if are_grades else value_places == label_places
    return pd.DataFrame(np.where(value_places < 0, np.nan, is_on), columns=names)


def probabilities_of_grades(at_least: Floats) -> Floats:
    """Turn the probabilities of at least each grade into those of just each grade.

    `at_least` has shape (n_rows, n_grades - 1), and the result (n_rows, n_grades).
    """
    steps = np.diff(with_lower_grades(at_least), axis=1, prepend=1, append=0)
    return 0.0 - steps  # A bare minus would give -0.0.


def _values_and_label_names(column: pd.Series) -> tuple[TargetValues, list[Any]]:
    """Read a column as grades if it is ordered, as yes and no if it can be, and else as classes."""
    cells = np.array(column.dropna().tolist())
    check_classification_targets(cells)
    if isinstance(column.dtype, np.dtype):
        cells = cells.astype(column.dtype)
    values = np.unique(cells)
    name = "y" if column.name is None else str(column.name)

    if len(values) > 1 and getattr(column.dtype, "ordered", False):
        grades = values[column.cat.categories.get_indexer(pd.Index(values)).argsort()]
        return grades, [f"{name}{AT_LEAST}{spell(grade)}" for grade in grades[1:].tolist()]
    states = [state_of(spell(value)) for value in values.tolist()]
    if states == [OFF, ON]:
        return values, [name]
    if states == [ON, OFF]:
        return values[::-1], [name]
    return values, list(values)


def _is_lists_of_tags(y: Any) -> bool:
    """Whether each row lists its labels. Equally long rows of numbers are a table instead."""
    is_column_of_objects = len(getattr(y, "shape", ())) == 1 and y.dtype == object
    if not (is_column_of_objects or isinstance(y, list | tuple)):
        return False
    lists = [row for row in y if _is_list(row)]
    if len({len(row) for row in lists}) > 1:
        return True
    return any(
        isinstance(row, set | frozenset) or any(isinstance(tag, str) for tag in row)
        for row in lists
    )


def _is_list(row: Any) -> bool:
    return isinstance(row, Collection) and not isinstance(row, str | bytes)


def _is_empty_lists(y: Any) -> bool:
    if not isinstance(y, list | tuple | pd.Series):
        return False
    return {len(row) for row in y if _is_list(row)} == {0}


def _table_of_tags(y: Any, more_names: Collection[str] = ()) -> pd.DataFrame:
    """Give each tag a column, in sorted order. A gap in place of a list leaves them all unknown."""
    tags = {spell(tag) for row in y if _is_list(row) for tag in row}
    names = sorted(tags.union(more_names))
    column_of_name = {name: column for column, name in enumerate(names)}
    Y = np.zeros((len(y), len(names)), np.float32)
    for place, row in enumerate(y):
        if _is_list(row):
            Y[place, [column_of_name[spell(tag)] for tag in row]] = 1
        elif pd.isna(row):
            Y[place] = np.nan
        else:
            raise DataError(
                f"Row {place + 1} of the labels is {row!r}, but others are lists. Write [{row!r}]."
            )
    return pd.DataFrame(Y, columns=names)
