"""Every comparison that a rule may make, in numbers.

A *comparison* is one of `x > c`, `x = category` and `x is missing`, and is known by its place here.

A *literal* is a comparison or its opposite: `2 * comparison`, plus 1 for the opposite. So
`literal >> 1` is its comparison, and `literal ^ 1` its opposite. As in SQL, a gap meets neither a
comparison with a constant nor the opposite of that.

A *terminal* is what a genome names: a column with a constant. Terminal t is also comparison t. The
terminals are sorted by column and then by constant, and a column's test for a gap comes last.
"""

from typing import NamedTuple

import numpy as np

from mlcore.data.columns import Column
from mlcore.data.encoding import EncodedFeatures
from mlcore.features.derived import DerivedColumn
from mlcore.support.arrays import Flags, Floats, Ints

# The tests that a comparison can make.
ABOVE, EQUALS, MISSING = range(3)

# The relations that a genome may put before a terminal: =, ≠, > and <.
N_RELATIONS = 4
IS_EQUAL, IS_UNEQUAL, IS_GREATER, IS_LESS = range(N_RELATIONS)

# Stands where a list of literals has a free place.
NO_LITERAL = -1


class Cut(NamedTuple):
    """A threshold on a column, anywhere from `low` to just under `high`."""

    column: int
    low: float
    high: float


class Vocabulary(NamedTuple):
    """What each comparison says. Arrays have shape (n_comparisons,), unless they say otherwise.

    Only the even grid has comparisons beyond those of the terminals.
    """

    columns: tuple[Column, ...]
    column: Ints
    test: Ints
    low: Floats
    """The constant, or a category's place in its column's list."""
    high: Floats
    """The next training value. Any constant from `low` to just under this splits the rows alike."""
    literal: Ints
    """The literal that a terminal gives under each relation. Shape (n_terminals, N_RELATIONS)."""
    variables: Ints = np.empty(0, np.int64)
    """What a formula may read: see `variables.py`. Shape (n_variables,)."""
    fills: Floats = np.empty(0)
    """For each variable, the number that stands for a gap, or NaN. Shape (n_variables,)."""

    @property
    def n_terminals(self) -> int:
        return len(self.literal)

    @property
    def lengths(self) -> Ints:
        """How many conditions each comparison counts for."""
        by_column = [
            column.n_conditions if isinstance(column, DerivedColumn) else 1
            for column in self.columns
        ]
        return np.array(by_column, np.int64)[self.column]

    def with_cuts(self, cuts: list[Cut]) -> "Vocabulary":
        """Add a terminal for each cut. The result is not sorted, and serves only to decode."""
        column, low, high = np.reshape(cuts, (-1, len(Cut._fields))).T
        new_comparisons = len(self.test) + np.arange(len(cuts))
        return self._replace(
            column=np.append(self.column, column.astype(int)),
            test=np.append(self.test, np.full(len(cuts), ABOVE)),
            low=np.append(self.low, low),
            high=np.append(self.high, high),
            literal=np.vstack([self.literal, plain_literals(new_comparisons)]),
        )

    def fits(self, table: EncodedFeatures) -> bool:
        """Say whether kernels, which check no bounds, can use a vocabulary from a file."""
        checks = _has_its_shapes, _names_what_exists, _has_known_constants, _can_be_binned
        return all(check(self, table) for check in checks)


def plain_literals(comparisons: Ints) -> Ints:
    """Return `Vocabulary.literal` where = and > give a comparison, and ≠ and < its opposite."""
    return 2 * comparisons[:, None] + np.array([0, 1, 0, 1])


def _has_its_shapes(vocabulary: Vocabulary, _: EncodedFeatures) -> bool:
    arrays = vocabulary.column, vocabulary.test, vocabulary.low, vocabulary.high
    return (
        len(set(map(len, arrays))) == 1
        and 0 < vocabulary.n_terminals <= len(vocabulary.test)
        and vocabulary.literal.shape == (vocabulary.n_terminals, N_RELATIONS)
        and len(vocabulary.variables) == len(vocabulary.fills)
    )


def _names_what_exists(vocabulary: Vocabulary, table: EncodedFeatures) -> bool:
    n_columns = len(table.columns)
    return bool(
        _is_within(vocabulary.column, 0, n_columns).all()
        and np.isin(vocabulary.column, vocabulary.column[: vocabulary.n_terminals]).all()
        and np.isin(vocabulary.test, (ABOVE, EQUALS, MISSING)).all()
        and _is_within(vocabulary.literal, 0, 2 * len(vocabulary.test)).all()
        and _is_within(vocabulary.variables, -n_columns, vocabulary.n_terminals).all()
    )


def _has_known_constants(vocabulary: Vocabulary, table: EncodedFeatures) -> bool:
    n_categories = np.array([len(column.categories) for column in table.columns])[vocabulary.column]
    is_ordered = np.array([column.kind == "ordered" for column in table.columns])[vocabulary.column]
    return bool(
        np.isfinite([vocabulary.low, vocabulary.high]).all()
        and _is_within(vocabulary.low, 0, n_categories)[n_categories > 0].all()
        and _is_within(vocabulary.high, 0, n_categories)[is_ordered].all()
    )


def _can_be_binned(vocabulary: Vocabulary, table: EncodedFeatures) -> bool:
    """The terminals must be in order, and every value must have a bin that 16 bits can name."""
    column = vocabulary.column[: vocabulary.n_terminals]
    is_gap_test = vocabulary.test[: vocabulary.n_terminals] == MISSING
    is_followed_in_its_column = np.diff(column) == 0
    columns_with_gaps = np.intersect1d(table.columns_where(np.isnan(table.matrix.data)), column)
    return bool(
        (np.diff(column) >= 0).all()
        and not is_gap_test[:-1][is_followed_in_its_column].any()
        and np.isin(columns_with_gaps, column[is_gap_test]).all()
        and np.unique_counts(column).counts.max() < np.iinfo(np.int16).max
    )


def _is_within(values: Floats, start: int, stop: int | Ints) -> Flags:
    return (values >= start) & (values < stop)
