"""Laws: the difference, sum, product or ratio of two numeric columns.

A law is three numbers: its place in `SIGNS`, and its two columns. To the search it is one more
numeric column, after all of the table's own.
"""

import numpy as np
from scipy import sparse

from mlcore.data.columns import Column
from mlcore.data.encoding import EncodedFeatures
from mlcore.kernels.bitsets import Floats, Ints
from mlcore.rules.expressions import Operation, Reading, Sign, calculate

SIGNS: tuple[Sign, ...] = ("−", "+", "×", "per")
"""From the easiest to read."""
NO_LAWS = np.empty((0, 3), np.int64)


def law_term(law: Ints, columns: tuple[Column, ...]) -> Operation:
    sign, left, right = law
    return Operation(SIGNS[sign], Reading(columns[left].name), Reading(columns[right].name))


def column_values(table: EncodedFeatures, place: int) -> Floats:
    matrix = table.matrix
    own, values = slice(*matrix.indptr[place : place + 2]), np.zeros(matrix.shape[0])
    values[matrix.indices[own]] = matrix.data[own]
    return values


def law_values(table: EncodedFeatures, law: Ints) -> Floats:
    sign, left, right = law
    return calculate(SIGNS[sign], column_values(table, left), column_values(table, right))


def law_table(table: EncodedFeatures, laws: Ints) -> EncodedFeatures:
    """Return a table of the laws alone."""
    values = np.column_stack([law_values(table, law) for law in laws])
    return EncodedFeatures((Column("", "number"),) * len(laws), sparse.csc_array(values))


def with_law_columns(table: EncodedFeatures, laws: Ints) -> EncodedFeatures:
    if not len(laws):
        return table
    columns, matrix = law_table(table, laws)
    return EncodedFeatures(table.columns + columns, sparse.hstack([table.matrix, matrix], "csc"))


def are_laws(laws: Ints, columns: tuple[Column, ...]) -> bool:
    """Check an array that comes from a file."""
    numeric = [place for place, column in enumerate(columns) if column.kind == "number"]
    return laws.shape[1:] == (3,) and bool(
        np.isin(laws[:, 0], range(len(SIGNS))).all() and np.isin(laws[:, 1:], numeric).all()
    )
