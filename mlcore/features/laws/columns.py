"""A law as one more numeric column of the table."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from scipy import sparse

from mlcore.data.columns import Column
from mlcore.data.encoding import EncodedFeatures
from mlcore.features.derived import DerivedColumn
from mlcore.kernels.bitsets import Floats
from mlcore.rules.expressions import Formula, Operation, Reading, Sign, calculate
from mlcore.rules.rounding import shortest_decimal

# From the easiest to read. Stored runs name a sign by its place here.
SIGNS: tuple[Sign, ...] = ("−", "+", "×", "per")


class Law(NamedTuple):
    """The places of a sign in SIGNS, and of two columns in the table."""

    sign: int
    left: int
    right: int

    def values(self, table: EncodedFeatures) -> Floats:
        """Return its value in each row, or NaN. Shape (n_rows,)."""
        values = calculate(SIGNS[self.sign], table.values(self.left), table.values(self.right))
        return np.nan_to_num(values, nan=np.nan)  # An overflow becomes the largest float.


class LawColumn(DerivedColumn):
    n_conditions = 2
    term: Operation

    def condition(self, low: float, high: float) -> Formula:
        return Formula(self.term, ">", shortest_decimal(low, high))


def with_laws(table: EncodedFeatures, laws: Sequence[Law]) -> EncodedFeatures:
    """Add a column for each law."""
    if not laws:
        return table
    columns = []
    for law in laws:
        left, right = table.columns[law.left].name, table.columns[law.right].name
        column = LawColumn(left, "number")
        column.term = Operation(SIGNS[law.sign], Reading(left), Reading(right))
        columns.append(column)
    values = sparse.csc_array(np.column_stack([law.values(table) for law in laws]))
    return EncodedFeatures((*table.columns, *columns), sparse.hstack([table.matrix, values], "csc"))


def are_laws(laws: Sequence[Law], columns: tuple[Column, ...]) -> bool:
    """Say whether laws from a file name signs and numeric columns."""
    numeric = {place for place, column in enumerate(columns) if column.kind == "number"}
    return all(0 <= law.sign < len(SIGNS) and {law.left, law.right} <= numeric for law in laws)
