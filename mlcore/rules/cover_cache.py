"""Rows that rules are tried on."""

from collections import defaultdict
from collections.abc import Sequence
from itertools import chain
from typing import Any

import numpy as np
from numpy.typing import NDArray

from mlcore.data.columns import Column
from mlcore.data.encoding import Values, read_features
from mlcore.rules.expressions import (
    And,
    Condition,
    Expression,
    Formula,
    Or,
    Test,
    conditions,
    readings,
    without_not,
)
from mlcore.support.arrays import Flags
from mlcore.support.checking_in import check_in

PackedRows = NDArray[np.uint8]
"""A bit for each row, as `np.packbits` gives."""


class CoverCache:
    """Remembers where each condition holds, so that trying many similar rule sets is quick."""

    def __init__(self, X: Any, columns: Sequence[Column]) -> None:
        self._X = X
        self._columns = columns
        self._holds: dict[Test, PackedRows] = {}
        self._searched_columns: dict[str, Values] = {}
        """The texts and lists that have been read, since that takes long."""

    def for_columns(self, columns: Sequence[Column]) -> "CoverCache":
        """Return a cache of the same rows for rules whose columns may know other values."""
        return self if columns == self._columns else CoverCache(self._X, columns)

    def covers(self, bodies: Sequence[Expression]) -> Flags:
        """Mark where each body is true. Shape (n_bodies, n_rows)."""
        bodies = [without_not(body) for body in bodies]
        untried = {test for body in bodies for test in conditions(body) if test not in self._holds}
        n_rows = self._try(untried)
        n_bytes = (n_rows + 7) // 8
        packed = np.empty((len(bodies), n_bytes), np.uint8)
        for place, body in enumerate(bodies):
            packed[place] = self._cover(body)
        return np.unpackbits(packed, axis=1, count=n_rows).view(bool)

    def _try(self, tests: set[Test]) -> int:
        """Remember where the tests hold, and return the number of rows.

        Columns are read one at a time and then let go, but for those that formulas need together.
        """
        formulas = [test for test in tests if isinstance(test, Formula)]
        in_formulas = {reading.column for formula in formulas for reading in readings(formula)}
        conditions_of: dict[str, list[Condition]] = defaultdict(list)
        for test in tests:
            if isinstance(test, Condition):
                conditions_of[test.column].append(test)
        wanted = conditions_of.keys() | in_formulas
        searched = self._searched_columns.copy()  # Another thread may add to it.
        at_hand = {name: values for name, values in searched.items() if name in wanted}
        n_rows, newly_read = read_features(self._X, self._columns, wanted - at_hand.keys())
        formula_values: dict[str, Values] = {}
        for name, values in chain(newly_read, at_hand.items()):
            for condition in conditions_of[name]:
                check_in()  # A model's searches of a large column of texts add up to seconds.
                self._holds[condition] = np.packbits(condition.holds(values))
            if values.dtype == object:
                self._searched_columns[name] = values
            if name in in_formulas:
                formula_values[name] = values
        for formula in formulas:
            # A formula of constants alone gives one answer for all the rows.
            holds = np.broadcast_to(formula.holds(formula_values), n_rows)
            self._holds[formula] = np.packbits(holds)
        return n_rows

    def _cover(self, expression: Expression) -> PackedRows | np.uint8:
        """An AND or an OR of nothing gives one byte, which stands for all the bytes."""
        if isinstance(expression, Test):
            return self._holds[expression]
        assert isinstance(expression, And | Or)
        is_and = isinstance(expression, And)
        rows: PackedRows | np.uint8 = np.uint8(0xFF if is_and else 0)
        for term_rows in map(self._cover, expression.terms):
            rows = rows & term_rows if is_and else rows | term_rows
        return rows
