"""The forms that `y` may take, as a table of labels, and the way back to one column's values."""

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
from mlcore.support.errors import DataError
from mlcore.support.messages import named

TargetValues = NDArray[Any]
"""One column's values. Classes have a label each. Grades, and so yes and no, go from the lowest
up, and have a label for each but the lowest."""


def as_label_table(y: Any) -> tuple[Any, TargetValues | None]:
    """Return the labels, and the values that they stand for if `y` is one column."""
    if y is None:
        raise DataError("This learner requires y to be passed, but the target y is None.")
    if _lists_names(y := as_pandas(y)):
        return _listed(y), None
    if len(y.shape if hasattr(y, "shape") else np.asarray(y).shape) != 1:
        return y, None
    column = y if isinstance(y, pd.Series | pd.Categorical) else np.asarray(y)
    column = pd.Series(column)
    known = column.dropna()
    check_classification_targets(cells := np.array(known.tolist()))
    values = np.unique(cells.astype(column.dtype) if isinstance(column.dtype, np.dtype) else cells)
    name = "y" if column.name is None else str(column.name)
    states = [state_of(spell(value)) for value in values.tolist()]
    if len(values) > 1 and getattr(column.dtype, "ordered", False):
        values = values[column.cat.categories.get_indexer(pd.Index(values)).argsort()]
        names = [f"{name}{AT_LEAST}{spell(value)}" for value in values[1:].tolist()]
    elif states in ([OFF, ON], [ON, OFF]):
        values, names = values[:: 1 if states[0] == OFF else -1], [name]
    else:
        names = list(values)
    return labels_of_values(column, values, names), values


def labels_by_name(y: Any, names: list[str]) -> NDArray[np.float64]:
    """Return some labels of a `y` that is a table or lists of tags. Shape (n_rows, n_names).

    A label that no list has is off. A table with no names has the labels in their order.
    """
    if _lists_names(y := as_pandas(y)) or _are_empty_lists(y):
        table = _listed(y, names)
    else:
        table = as_label_table(y)[0]
    found, is_on, is_known = encode_labels(table)
    values = np.where(is_known, is_on, np.nan)
    if set(names) <= set(found):
        return values[:, [found.index(name) for name in names]]
    unnamed = [f"y{place}" for place in range(len(names))]
    if len(found) == len(names) and unnamed in (names, list(found)):
        return values
    lacking = [name for name in names if name not in found]
    raise DataError(f"y lacks labels that the model has: {named(lacking)}. It has {named(found)}.")


def labels_of_values(column: pd.Series, values: TargetValues, names: list[Any]) -> pd.DataFrame:
    places = pd.Index(values).get_indexer(pd.Index(column))[:, None]
    own = np.arange(len(names))
    on = places > own if len(names) < len(values) else places == own
    return pd.DataFrame(np.where(places < 0, np.nan, on), columns=names)


def chances_of_grades(at_least: NDArray[np.float64]) -> NDArray[np.float64]:
    """Turn the probabilities of at least each grade into those of just each grade."""
    return 0.0 - np.diff(with_lower_grades(at_least), axis=1, prepend=1, append=0)


def _lists_names(y: Any) -> bool:
    """Rows of numbers that are equally long are a table, and no lists of names."""
    is_column = len(getattr(y, "shape", ())) == 1 and y.dtype == object
    if not (is_column or isinstance(y, list | tuple)):
        return False
    lists = [row for row in y if _is_list(row)]
    return len(set(map(len, lists))) > 1 or any(
        isinstance(row, set | frozenset) or any(isinstance(name, str) for name in row)
        for row in lists
    )


def _is_list(row: Any) -> bool:
    return isinstance(row, Collection) and not isinstance(row, str | bytes)


def _are_empty_lists(y: Any) -> bool:
    is_flat = isinstance(y, list | tuple | pd.Series)
    return is_flat and any(map(_is_list, y)) and not any(len(row) for row in y if _is_list(row))


def _listed(y: Any, more_names: Collection[str] = ()) -> pd.DataFrame:
    names = sorted({spell(name) for row in y if _is_list(row) for name in row}.union(more_names))
    places = {name: place for place, name in enumerate(names)}
    Y = np.zeros((len(y), len(names)), np.float32)
    for number, (states, row) in enumerate(zip(Y, y, strict=True), 1):
        if _is_list(row):
            states[[places[spell(name)] for name in row]] = 1
        elif pd.isna(row):
            states[:] = np.nan
        else:
            raise DataError(
                f"Row {number} of the labels is {row!r}, but others are lists. Write [{row!r}]."
            )
    return pd.DataFrame(Y, columns=names)
