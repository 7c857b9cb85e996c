"""Tables with a row for each item and tag, which become a row for each item."""

from collections.abc import Collection
from dataclasses import replace

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from mlcore.data.formats.raw_table import Cells, Numbers, RawTable, as_text, taken
from mlcore.support.errors import DataError
from mlcore.support.messages import Notices, quoted


def number_items(
    table: RawTable, column: str, label_columns: Collection[str] = ()
) -> NDArray[np.intp]:
    """Number each row's item, in order of appearance. A test file's items are its own."""
    if column in label_columns:
        raise DataError(f"{quoted(column)} holds the labels, so it cannot be the item column too.")
    codes = _filled_codes(as_text(table.columns[column]))
    if codes.min() < 0:
        raise DataError(
            f"{table.where(int(codes.argmin()))}: the item column {quoted(column)} is empty. "
            "Fill it in, or choose another."
        )
    is_test = np.arange(len(table)) >= len(table) - table.test_rows
    return pd.factorize(2 * codes + is_test)[0]


def one_row_each(
    table: RawTable, items: NDArray[np.intp], notices: Notices
) -> tuple[RawTable, set[str]]:
    """Keep each item's first filled cell. Also return the columns that differ within an item."""
    firsts = np.unique(items, return_index=True)[1]
    columns, differing = {}, set()
    for name, cells in table.columns.items():
        codes, rows = _filled_codes(cells), firsts.copy()
        filled = np.flatnonzero(codes >= 0)
        found, places = np.unique(items[filled], return_index=True)
        rows[found] = filled[places]
        if (codes[filled] != codes[rows][items[filled]]).any():
            differing.add(name)
        columns[name] = taken(cells, rows)
    notices.say(f"The {len(table):,} rows were joined into one for each of {len(firsts):,} items.")
    n_test = int(np.count_nonzero(firsts >= len(table) - table.test_rows))
    return replace(table, columns=columns, lines=table.lines[firsts], test_rows=n_test), differing


def _filled_codes(cells: Cells) -> NDArray[np.intp]:
    if isinstance(cells, Numbers):
        return pd.factorize(cells.dense())[0]
    text = as_text(cells)
    return np.where(np.append(text.words == "", True)[text.codes], -1, text.codes.astype(np.intp))
