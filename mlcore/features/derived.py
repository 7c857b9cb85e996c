"""Columns that the learner works out from the user's own, such as a word's flag or a law.

To the search, a derived column is one more numeric column, after all the user's. It is cut,
binned and bred like any other. Only the column itself knows what `value > cut` means.

This is the place to add a kind of condition: subclass `DerivedColumn`, and append its columns to
the table in `space.build_space`. Nothing in `evolution` or `selection` needs to change.
"""

from typing import ClassVar

from mlcore.data.columns import Column
from mlcore.rules.expressions import Test


class DerivedColumn(Column):
    """It has the name of a user's column that it is made from, so guidance on that reaches it."""

    n_conditions: ClassVar[int] = 1
    """What a comparison on it counts for in a rule's length: the columns that it reads."""

    def condition(self, low: float, high: float) -> Test:
        """Say in the user's own names that the value is above a cut between `low` and `high`."""
        raise NotImplementedError


def own_columns(columns: tuple[Column, ...]) -> tuple[Column, ...]:
    """Return the user's own columns, without the derived ones."""
    return tuple(column for column in columns if not isinstance(column, DerivedColumn))
