"""Tables with several rows for an item, one for each tag or variant, and joining those rows."""

from collections.abc import Collection
from dataclasses import replace
from itertools import islice

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from mlcore.data.cells import Cells, as_text, is_filled, taken, value_codes
from mlcore.data.notices import Notices
from mlcore.data.raw_table import RawTable
from mlcore.support.errors import DataError
from mlcore.support.messages import counted, in_full

# Fewer rows than this may follow a like one by chance, and would do little harm.
_FEWEST_CONTINUING = 5
# An item's name stands among a table's first columns, and so does what only its first row has.
_FIRST_COLUMNS = 50
_NEARLY_ALL = 0.9


def number_items(
    table: RawTable, column: str, label_columns: Collection[str] = ()
) -> NDArray[np.intp]:
    """Number each row's item, in order of appearance. A test file's items are its own."""
    if column in label_columns:
        message = f"{in_full(column)} holds the labels, so it cannot be the item column too."
        raise DataError(message, option="item", column=column)
    codes = value_codes(as_text(table.columns[column]))
    if codes.min() < 0:
        problem = f"the item column {in_full(column)} is empty. Fill it in, or choose another."
        raise table.refusal(int(codes.argmin()), column, problem, "item")
    is_test = np.arange(len(table)) >= len(table) - table.test_rows
    return pd.factorize(2 * codes + is_test)[0]


def one_row_each(
    table: RawTable, items: NDArray[np.intp], notices: Notices
) -> tuple[RawTable, set[str]]:
    """Keep each item's first filled cell. Also return the columns that differ within an item."""
    firsts = np.unique(items, return_index=True)[1]
    columns, differing = {}, set()
    for name, cells in table.columns.items():
        codes, rows = value_codes(cells), firsts.copy()
        filled = np.flatnonzero(codes >= 0)
        found, places = np.unique(items[filled], return_index=True)
        rows[found] = filled[places]
        if (codes[filled] != codes[rows][items[filled]]).any():
            differing.add(name)
        columns[name] = taken(cells, rows)
    notices.say(
        f"The {len(table):,} rows were joined into one for each of {len(firsts):,} items.",
        option="item",
    )
    n_test = int(np.count_nonzero(firsts >= len(table) - table.test_rows))
    return replace(table, columns=columns, lines=table.lines[firsts], test_rows=n_test), differing


def warn_of_continuations(
    table: RawTable, label_columns: Collection[str], notices: Notices
) -> None:
    """A shop's export has a row for each size of a product, and its title and tags in the first.

    Such a row has no labels, repeats a name from the row above, and leaves blank what others fill.
    """
    is_bare = np.ones(len(table), bool)
    for name in label_columns:
        is_bare &= ~is_filled(table.columns[name])
        if np.count_nonzero(is_bare) < _FEWEST_CONTINUING:
            return
    others = (pair for pair in table.columns.items() if pair[0] not in label_columns)
    columns = dict(islice(others, _FIRST_COLUMNS))
    for name, cells in columns.items():
        codes = value_codes(cells)
        goes_on = np.append(False, codes[1:] == codes[:-1]) & (codes >= 0)
        n_rows = int(goes_on.sum())
        # A name comes in one run of rows, while a category comes back again and again.
        names_items = codes.max() + 1 >= _NEARLY_ALL * (len(table) - n_rows) > 1
        if n_rows < _FEWEST_CONTINUING or not names_items or is_bare[goes_on].mean() < _NEARLY_ALL:
            continue
        if not is_bare[~goes_on].all() and any(_is_blank_in(goes_on, c) for c in columns.values()):
            line = table.line(int(goes_on.argmax()))
            notices.say(
                f"{counted(n_rows, 'row')}, such as {table.unit} {line}, only continue the row "
                f"above, and would be learned from as rows of their own. To join them, make "
                f"{in_full(name)} the item column.",
                option="item",
                column=name,
                line=line,
                is_danger=True,
            )
            return


def _is_blank_in(rows: NDArray[np.bool_], cells: Cells) -> bool:
    """Whether a column is blank in nearly all the marked rows, and filled in most others."""
    filled = is_filled(cells)
    return bool(filled[rows].mean() <= 1 - _NEARLY_ALL and filled[~rows].mean() > 0.5)
