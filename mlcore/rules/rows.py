"""Rows that rules are tried on."""

from collections import defaultdict
from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from mlcore.data.columns import Column
from mlcore.data.encoding import read_features
from mlcore.rules.expressions import And, Condition, Expression, conditions, without_not


class Rows:
    """Remembers where each condition holds, so that trying many similar rule sets is quick."""

    def __init__(self, X: Any, columns: Sequence[Column]) -> None:
        self._X, self._columns = X, columns
        self._holds: dict[Condition, NDArray[np.uint8]] = {}

    def covers(self, bodies: Sequence[Expression]) -> NDArray[np.bool_]:
        """Return a bodies x rows array: where each is true."""
        bodies = [without_not(body) for body in bodies]
        new = defaultdict(set)
        for body in bodies:
            for condition in conditions(body):
                if condition not in self._holds:
                    new[condition.column].add(condition)
        n_rows, features = read_features(self._X, self._columns, new)
        for name, values in features:
            self._holds.update({c: np.packbits(c.holds(values)) for c in new[name]})
        packed = np.empty((len(bodies), -(-n_rows // 8)), np.uint8)
        for place, body in enumerate(bodies):
            packed[place] = self._cover(body)
        return np.unpackbits(packed, axis=1, count=n_rows).view(bool)

    def _cover(self, expression: Any) -> Any:
        if isinstance(expression, Condition):
            return self._holds[expression]
        rows = np.uint8(255 if isinstance(expression, And) else 0)
        for term in map(self._cover, expression.terms):
            rows = rows & term if isinstance(expression, And) else rows | term
        return rows
