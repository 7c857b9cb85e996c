"""A law is three numbers: its place in `SIGNS`, and its two columns.

To the search it is one more numeric column, after all the others.
"""

import numpy as np
from scipy import sparse

from mlcore.data.columns import Column
from mlcore.data.encoding import EncodedFeatures
from mlcore.kernels.bitsets import Flags, Floats, Ints
from mlcore.rules.expressions import Operation, Reading, Sign, calculate

SIGNS: tuple[Sign, ...] = ("−", "+", "×", "per")
"""From the easiest to read."""


class LawColumn(Column):
    """Like a flag, it has the name of a column that it is made from."""

    term: Operation


def is_law(columns: tuple[Column, ...]) -> Flags:
    return np.array([isinstance(column, LawColumn) for column in columns])


def no_laws() -> Ints:
    return np.empty((0, 3), np.int64)


def law_values(table: EncodedFeatures, law: Ints) -> Floats:
    sign, left, right = law
    values = calculate(SIGNS[sign], table.values(left), table.values(right))
    return np.nan_to_num(values, nan=np.nan)


def with_laws(table: EncodedFeatures, laws: Ints) -> EncodedFeatures:
    if not len(laws):
        return table
    columns = []
    for sign, *places in laws:
        left, right = (Reading(table.columns[place].name) for place in places)
        columns.append(column := LawColumn(left.column, "number"))
        column.term = Operation(SIGNS[sign], left, right)
    values = sparse.csc_array(np.column_stack([law_values(table, law) for law in laws]))
    return EncodedFeatures((*table.columns, *columns), sparse.hstack([table.matrix, values], "csc"))


def are_laws(laws: Ints, columns: tuple[Column, ...]) -> bool:
    """Check an array that comes from a file."""
    numeric = [place for place, column in enumerate(columns) if column.kind == "number"]
    return bool(np.isin(laws[:, 0], range(len(SIGNS))).all() & np.isin(laws[:, 1:], numeric).all())
