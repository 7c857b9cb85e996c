"""Columns that the learner works out from the user's own, such as a word's flag or a law.

To the search, a derived column is one more numeric column, after all the user's. It is cut, binned
and bred like any other. Only the column itself knows what `value > cut` means.

`derivations.py` says how to add a kind.
"""

from typing import ClassVar, Protocol

import numpy as np
from numpy.typing import NDArray

from mlcore.data.columns import Column
from mlcore.data.encoding import EncodedFeatures
from mlcore.rules.expressions import Test

# That one comparison may count for. Tables that are indexed by a rule's length rely on it.
MOST_CONDITIONS = 2


class DerivedColumn(Column):
    """It has the name of a user's column that it is made from, so guidance on that reaches it."""

    n_conditions: ClassVar[int] = 1
    """What a comparison on it counts for in a rule's length: how often it reads a column."""

    def __init_subclass__(cls) -> None:
        if not 1 <= cls.n_conditions <= MOST_CONDITIONS:
            raise TypeError(f"{cls.__name__} must count for 1 to {MOST_CONDITIONS} conditions.")

    def condition(self, low: float, high: float) -> Test:
        """Say in the user's own names that the value is above a cut between `low` and `high`."""
        raise NotImplementedError


class Recipe(Protocol):
    """How to make one derived column. It is a named tuple of integers, which a run stores."""

    def fits(self, columns: tuple[Column, ...]) -> bool:
        """Say whether one that comes from a file can be made from a table with these columns."""

    def column(self, columns: tuple[Column, ...]) -> DerivedColumn: ...

    def values(self, table: EncodedFeatures) -> NDArray[np.float64]:
        """Return its value in each row, or NaN. Shape (n_rows,)."""


def user_columns(columns: tuple[Column, ...]) -> tuple[Column, ...]:
    """Return the user's own columns, without the derived ones."""
    return tuple(column for column in columns if not isinstance(column, DerivedColumn))
