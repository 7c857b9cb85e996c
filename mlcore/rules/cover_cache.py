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
    Test,
    conditions,
    readings,
    without_not,
)


class CoverCache:
    """Remembers where each condition holds, so that trying many similar rule sets is quick."""

    def __init__(self, X: Any, columns: Sequence[Column]) -> None:
        self._X, self._columns = X, columns
        self._holds: dict[Test, NDArray[np.uint8]] = {}
        self._parsed: dict[str, Values] = {}
        """Texts and lists, which take long to read."""

    def for_columns(self, columns: Sequence[Column]) -> "CoverCache":
        """Return a cache of the same rows for rules whose columns may know other values."""
        return self if columns == self._columns else CoverCache(self._X, columns)

    def covers(self, bodies: Sequence[Expression]) -> NDArray[np.bool_]:
        """Return a bodies x rows array: where each is true."""
        bodies = [without_not(body) for body in bodies]
        n_rows = self._try({t for body in bodies for t in conditions(body) if t not in self._holds})
        packed = np.empty((len(bodies), -(-n_rows // 8)), np.uint8)
        for place, body in enumerate(bodies):
            packed[place] = self._cover(body)
        return np.unpackbits(packed, axis=1, count=n_rows).view(bool)

    def _try(self, tests: set[Test]) -> int:
        """Remember where the tests hold, and return the number of rows."""
        formulas, by_column = [t for t in tests if isinstance(t, Formula)], defaultdict(list)
        for test in tests:
            if isinstance(test, Condition):
                by_column[test.column].append(test)
        # Only formulas need several columns at once.
        kept: dict[str, Any] = {r.column: None for formula in formulas for r in readings(formula)}
        wanted, parsed = {*by_column, *kept}, self._parsed.copy()
        n_rows, features = read_features(self._X, self._columns, wanted - parsed.keys())
        for name, values in chain(features, (own for own in parsed.items() if own[0] in wanted)):
            self._holds.update({c: np.packbits(c.holds(values)) for c in by_column[name]})
            if values.dtype == object:
                self._parsed[name] = values
            if name in kept:
                kept[name] = values
        for formula in formulas:
            self._holds[formula] = np.packbits(np.broadcast_to(formula.holds(kept), n_rows))
        return n_rows

    def _cover(self, expression: Any) -> Any:
        if isinstance(expression, Test):
            return self._holds[expression]
        rows = np.uint8(255 if isinstance(expression, And) else 0)
        for term in map(self._cover, expression.terms):
            rows = rows & term if isinstance(expression, And) else rows | term
        return rows
