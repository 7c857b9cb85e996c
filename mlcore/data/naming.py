"""Giving a column's values the names by which a model knows them as categories."""

from collections.abc import Collection
from functools import lru_cache, partial
from numbers import Real
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa
from numpy.typing import NDArray

from mlcore.data.categories import category_name, category_of
from mlcore.data.columns import Column
from mlcore.data.spelling import tidy
from mlcore.support.errors import DataError

# In a file, these are gaps in a column of any kind.
_BLANKS = ("", "?")


def as_in_a_file(word: str) -> str | None:
    """Padding means nothing, and a blank or ? is a gap."""
    word = tidy(word)
    return None if word in _BLANKS else word


def tidied(text: "pd.Categorical[Any]", known: Collection[str] = ()) -> "pd.Categorical[Any]":
    """Read each category `as_in_a_file`, unless it is a `known` one."""
    words, kept = text.categories.tolist(), set(known)
    names = [word if word in kept else as_in_a_file(word) for word in words]
    if names == words:
        return text
    return pd.Categorical(np.array([*names, None], object)[text.codes])


def as_text(array: Any, column: Column | None = None) -> "pd.Categorical[Any]":
    """Name the values. Those of new rows are spelt as the column's categories are."""
    if isinstance(array, pd.Categorical) and isinstance(array.categories.dtype, pd.StringDtype):
        return array
    if isinstance(array.dtype, pd.StringDtype):
        return pd.Categorical(array.astype("str"))
    cells = pd.Series(array, dtype=object)
    if column is None or not column.categories:
        return pd.Categorical(cells.map(category_name, na_action="ignore"))
    known: Any = lru_cache(None, typed=True)(partial(category_of, known=column.categories))

    def name(value: object) -> str:
        return known(value) if isinstance(value, Real | np.bool_) else category_name(value)

    try:
        return pd.Categorical(cells.map(name, na_action="ignore"))
    except ValueError as error:
        raise DataError(f"Column {column.name!r}: {error}") from error


class CategoricalNamer:
    """Does what `as_text` and `tidied` do, for the thousands of columns of a wide frame.

    It names a categorical's categories and not its cells, and builds no pandas object.
    """

    def __init__(self, is_read: bool) -> None:
        """With `is_read`, the frame is our reader's. Its categories are final, and one may be ?."""
        self._is_read = is_read
        # By the id of a dtype, which columns often share. Hashing one takes longer than naming it.
        self._names: dict[int, tuple[list[Any], bool]] = {}

    def words_and_codes(self, array: "pd.Categorical[Any]") -> tuple[tuple[str, ...], NDArray[Any]]:
        """Return the categories' names, and each row's place among them or -1."""
        if id(array.dtype) not in self._names:
            self._names[id(array.dtype)] = self._name(array.categories)
        names, are_as_given = self._names[id(array.dtype)]
        if are_as_given:
            return tuple(names), array.codes
        used = np.flatnonzero(np.bincount(array.codes + np.intp(1))[1:]).tolist()
        words = sorted({names[code] for code in used} - {None})
        places = {word: place for place, word in enumerate(words)}
        return tuple(words), np.array([*(places.get(name, -1) for name in names), -1])[array.codes]

    def _name(self, categories: pd.Index) -> tuple[list[Any], bool]:
        are_strings = isinstance(categories.dtype, pd.StringDtype)
        # pandas holds strings in Arrow, whose own way to list them is several times quicker.
        values = pa.array(categories.array).to_pylist() if are_strings else categories.tolist()
        names: list[Any] = list(map(category_name, values))
        if not self._is_read:
            names = list(map(as_in_a_file, names))
        return names, are_strings and names == values
