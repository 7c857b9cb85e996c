"""A law as one more numeric column of the table."""

from typing import NamedTuple

import numpy as np

from mlcore.data.columns import Column
from mlcore.data.encoding import EncodedFeatures
from mlcore.features.derived import DerivedColumn
from mlcore.features.rounding import shortest_decimal
from mlcore.rules.expressions import ColumnValue, Formula, Operation, Sign, calculate
from mlcore.support.arrays import Floats

# From the easiest to read. Stored runs name a sign by its place here.
SIGNS: tuple[Sign, ...] = ("−", "+", "×", "per")


class LawColumn(DerivedColumn):
    n_conditions = 2
    term: Operation

    def condition(self, low: float, high: float) -> Formula:
        return Formula(self.term, ">", shortest_decimal(low, high))


class Law(NamedTuple):
    """A `Recipe`: the places of a sign in SIGNS, and of two columns in the table."""

    sign: int
    left: int
    right: int

    def fits(self, columns: tuple[Column, ...]) -> bool:
        numeric = {place for place, column in enumerate(columns) if column.kind == "number"}
        return 0 <= self.sign < len(SIGNS) and {self.left, self.right} <= numeric

    def column(self, columns: tuple[Column, ...]) -> LawColumn:
        left, right = columns[self.left].name, columns[self.right].name
        column = LawColumn(left, "number")
        column.term = Operation(SIGNS[self.sign], ColumnValue(left), ColumnValue(right))
        return column

    def values(self, table: EncodedFeatures) -> Floats:
        values = calculate(SIGNS[self.sign], table.values(self.left), table.values(self.right))
        return np.nan_to_num(values, nan=np.nan)  # An overflow becomes the largest float.
