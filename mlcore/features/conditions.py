"""From a literal to a condition in the user's own names."""

import numpy as np

from mlcore.data.columns import SEARCHED, Column
from mlcore.features.derived import DerivedColumn, user_columns
from mlcore.features.rounding import shortest_date, shortest_decimal
from mlcore.features.vocabulary import ABOVE, MISSING, Vocabulary
from mlcore.rules.expressions import ComparedValue, Condition, Test
from mlcore.support.arrays import Flags


class Conditions:
    """A vocabulary's literals as conditions. Each is worked out when it is first asked for."""

    def __init__(self, vocabulary: Vocabulary) -> None:
        self.vocabulary = vocabulary
        self.columns = user_columns(vocabulary.columns)
        self._by_literal: dict[int, Test] = {}

    def __getitem__(self, literal: int) -> Test:
        if literal not in self._by_literal:
            condition = self._of_comparison(literal >> 1)
            self._by_literal[literal] = condition.opposite() if literal & 1 else condition
        return self._by_literal[literal]

    @property
    def is_about_gaps(self) -> Flags:
        """Mark the comparisons that ask whether a value is missing. Shape (n_comparisons,)."""
        vocabulary = self.vocabulary
        only_marks_gaps = np.array([_only_marks_gaps(column) for column in vocabulary.columns])
        return (vocabulary.test == MISSING) | only_marks_gaps[vocabulary.column]

    def _of_comparison(self, comparison: int) -> Test:
        """A threshold is the shortest decimal, or date, that splits the training rows alike."""
        vocabulary = self.vocabulary
        column = vocabulary.columns[vocabulary.column[comparison]]
        test = vocabulary.test[comparison]
        low, high = float(vocabulary.low[comparison]), float(vocabulary.high[comparison])
        if isinstance(column, DerivedColumn):
            return column.condition(low, high)
        if test == MISSING or _only_marks_gaps(column):
            return Condition(column.name, "is missing")
        if column.kind == "ordered":
            return Condition(column.name, "≥", column.level(column.categories[int(high)]))
        value: ComparedValue
        if column.kind == "category":
            value = column.categories[int(low)]
        elif column.kind == "date":
            value = shortest_date(low, high)
        else:
            value = shortest_decimal(low, high)
        return Condition(column.name, ">" if test == ABOVE else "=", value)


def _only_marks_gaps(column: Column) -> bool:
    """A text's or a list's own column does, since its flags hold what it says."""
    return column.kind in SEARCHED and not isinstance(column, DerivedColumn)
