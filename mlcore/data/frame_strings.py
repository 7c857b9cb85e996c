"""The strings in a table that is given to `fit` or `predict`, read as a file's cells would be."""

import warnings
from collections.abc import Mapping
from typing import Any

import numpy as np
import pandas as pd

from mlcore.data.cells import Cells, Dates, Numbers, Text, cells_of
from mlcore.data.columns import Column
from mlcore.data.formats.frame import FORMAT
from mlcore.data.formats.typed_columns import stored_as_text
from mlcore.data.kinds.column_reader import ColumnReader
from mlcore.data.notation import Notation
from mlcore.data.notices import Notices
from mlcore.data.raw_table import RawTable
from mlcore.data.spelling import spell
from mlcore.support.errors import DataError


class StrayCellWarning(UserWarning):
    """A column of amounts or dates was taken for categories, since a few of its cells are not."""


def figures_among(columns: Mapping[str, Any], n_rows: int) -> dict[str, tuple[Any, Notation]]:
    """Return those of some arrays of strings that hold amounts or dates, as such."""
    if not columns:
        return {}
    texts = {
        name: stored_as_text(_text(array), may_hold_amounts=True) for name, array in columns.items()
    }
    reader = ColumnReader(_table(texts, n_rows), list(texts), Notices(), guesses_strings=False)
    found = {}
    for name, text in texts.items():
        try:
            cells = reader.read(name)
        except DataError as error:
            cure = "load_dataset(frame) has the options, or convert the column yourself."
            if error.option != "kinds":
                message = f"{error} {cure}"
                raise DataError(
                    message, option=error.option, column=name, line=error.line
                ) from error
            warnings.warn(
                f"{error} It was taken for categories: {cure}", StrayCellWarning, stacklevel=2
            )
            continue
        if not isinstance(cells, Text) and text.words.any():
            found[name] = _values(cells), reader.notations.get(name, Notation())
    return found


def read_figures(array: Any, column: Column) -> Any:
    """Read strings as a model's column of numbers or dates. Shape (n_rows,)."""
    table = _table({column.name: _text(array)}, len(array))
    reader = ColumnReader(table, [column.name], Notices(), known={column.name: column.notation})
    return _values(reader.read(column.name, column.kind, strict=True))


def _text(array: Any) -> Text:
    codes, values = pd.factorize(pd.Series(array))
    text = cells_of([*map(spell, values.tolist()), ""])
    assert isinstance(text, Text)
    return text._replace(codes=text.codes[codes], untidied=None)


def _table(columns: Mapping[str, Cells], n_rows: int) -> RawTable:
    return RawTable("X", dict(columns), np.arange(1, n_rows + 1), "row", format=FORMAT)


def _values(cells: Cells) -> Any:
    assert isinstance(cells, Numbers | Dates)
    return cells.dense() if isinstance(cells, Numbers) else cells.values
