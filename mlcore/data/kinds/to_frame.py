"""Columns as the DataFrame that users get."""

from collections.abc import Mapping
from typing import Any

import numpy as np
import pandas as pd
from scipy import sparse

from mlcore.data.cells import MOST_EXACT, Cells, Dates, Numbers, Text
from mlcore.data.items import Items
from mlcore.data.kinds.string_kinds import MARKED_AS_TEXT
from mlcore.data.notation import Notation, attach_notations

# A sparse value takes 12 bytes and a dense one 8, but pandas is slower with sparse columns.
_SPARSE_BELOW = 0.25
_STRING = pd.api.types.pandas_dtype("str")

_Dtypes = dict[tuple[tuple[str, ...], bool], pd.CategoricalDtype]
"""By their categories and whether those are ordered. Making one is slow, so columns share them."""


def to_frame(
    columns: Mapping[str, Cells], length: int, notations: Mapping[str, Notation] | None = None
) -> pd.DataFrame:
    """The numeric columns are all sparse if together they are mostly zeros, and else all dense.

    pandas takes long over each column that it is given alone, so numbers go in as matrices.
    """
    numbers = {at: cells for at, cells in enumerate(columns.values()) if isinstance(cells, Numbers)}
    dtypes: _Dtypes = {}
    others = {
        place: _array(cells, dtypes)
        for place, cells in enumerate(columns.values())
        if not isinstance(cells, Numbers)
    }
    n_stored = sum(np.count_nonzero(cells.values) for cells in numbers.values())
    if n_stored < _SPARSE_BELOW * length * len(numbers):
        parts = [_sparse(numbers, length)]
    else:
        parts = _dense(numbers, length)
    if others or not parts:
        parts.append(pd.DataFrame(others, pd.RangeIndex(length), copy=False))
    frame = pd.concat(parts, axis=1).sort_index(axis=1) if len(parts) > 1 else parts[0]
    frame.columns = pd.Index(list(columns), dtype=_STRING)
    texts = [name for name, c in columns.items() if isinstance(c, Text) and c.kind == "text"]
    if texts:
        frame.attrs[MARKED_AS_TEXT] = texts
    attach_notations(frame, {n: found for n, found in (notations or {}).items() if n in columns})
    return frame


def _array(cells: Text | Dates, dtypes: _Dtypes) -> Any:
    if isinstance(cells, Dates):
        return cells.values.copy()
    words = cells.words.tolist()
    if cells.kind == "text":
        return pd.Series([*words, None], dtype=_STRING).array[cells.codes]
    if cells.kind == "list":
        return np.fromiter([*map(Items.from_json, words), None], object)[cells.codes]
    is_ordered = cells.kind == "ordered"
    if (key := (tuple(words), is_ordered)) not in dtypes:
        dtypes[key] = pd.CategoricalDtype(pd.Index(words, dtype=_STRING), is_ordered)
    return pd.Categorical.from_codes(cells.codes.copy(), dtype=dtypes[key], validate=False)


def _sparse(numbers: dict[int, Numbers], length: int) -> pd.DataFrame:
    rows, values = zip(*(cells.stored() for cells in numbers.values()), strict=True)
    starts = np.cumsum([0, *map(len, rows)])
    entries = np.concatenate(values), np.concatenate(rows), starts
    matrix = sparse.csc_array(entries, (length, len(numbers)))
    frame: Any = pd.DataFrame  # The stubs lack its accessor.
    return frame.sparse.from_spmatrix(matrix, columns=list(numbers))


def _dense(numbers: dict[int, Numbers], length: int) -> list[pd.DataFrame]:
    """One frame of whole numbers and one of the rest."""
    places: dict[type, list[int]] = {}
    for place, cells in numbers.items():
        places.setdefault(np.int64 if _are_whole(cells.values) else np.float64, []).append(place)
    frames = []
    for dtype, chosen in places.items():
        matrix: Any = np.empty((len(chosen), length), dtype)
        for row, place in enumerate(chosen):
            matrix[row] = numbers[place].dense()
        frames.append(pd.DataFrame(matrix.T, columns=chosen, copy=False))
    return frames


def _are_whole(values: Any) -> bool:
    if not len(values):
        return True
    # Most columns of decimals show it at once, and then the rest need not be searched.
    if not values.item(0).is_integer():
        return False
    return bool((np.rint(values) == values).all() and abs(values).max() < MOST_EXACT)
