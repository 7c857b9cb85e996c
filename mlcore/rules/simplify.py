"""Shorten an expression without changing where it is true, on any row, seen or not.

The constants that an expression compares a column with cut that column into *cells*: each constant,
the stretches around them, and the gap. A condition is then a set of cells, held as a bit mask.
"""

from collections import defaultdict
from typing import Any

from mlcore.rules import expressions
from mlcore.rules.expressions import ALWAYS, NEVER, And, Condition, Expression, Formula, Or

_GAP = 1
_ORDER = (">", "≥", "<", "≤", "=", "≠", "is missing", "is known")


def simplify(expression: Expression) -> Expression:
    """Push NOTs down, merge bounds, cut dead branches, and put a column's conditions together."""
    expression = expressions.without_not(expression)
    cells = _Cells(expression)
    while (shorter := cells.reduce(expression, {})) != expression:
        expression = shorter
    return expression


class _Cells:
    def __init__(self, expression: Expression) -> None:
        constants: dict[str, set[Any]] = defaultdict(set)
        for condition in expressions.readings(expression):
            if isinstance(condition, Condition):
                constants[condition.column].add(condition.value)
        self.constants = {column: sorted(values - {None}) for column, values in constants.items()}

    def every(self, column: str) -> int:
        return (4 << 2 * len(self.constants[column])) - 1

    def of(self, condition: Condition) -> int:
        known = self.every(condition.column) - _GAP
        if condition.value is None:
            return known if condition.operator == "is known" else _GAP
        at = 4 << 2 * self.constants[condition.column].index(condition.value)
        below = at - 1 - _GAP
        cells = {"=": at, "<": below, "≤": below | at}
        if condition.operator in cells:
            return cells[condition.operator]
        return known - cells[condition.opposite().operator]

    def reduce(self, expression: Expression, possible: dict[str, int]) -> Expression:
        """Shorten an expression that only matters where columns lie in their `possible` cells."""
        if isinstance(expression, Condition):
            open_cells = possible.get(expression.column, self.every(expression.column))
            true_cells = self.of(expression) & open_cells
            if true_cells in (0, open_cells):
                return ALWAYS if true_cells else NEVER
            if true_cells == open_cells - _GAP and open_cells & _GAP:
                return Condition(expression.column, "is known")
            return expression
        if isinstance(expression, Formula):
            return expression
        assert isinstance(expression, And | Or)
        join, terms = type(expression), list(expression.terms)
        for place in reversed(range(len(terms))):
            narrowed = dict(possible)
            # A term of an AND matters only where the others hold; one of an OR, where they don't.
            for other in terms[:place] + terms[place + 1 :]:
                if isinstance(other, Condition):
                    cells = self.of(other) if join is And else ~self.of(other)
                    before = narrowed.get(other.column, self.every(other.column))
                    narrowed[other.column] = before & cells
            if 0 in narrowed.values():
                return NEVER if join is And else ALWAYS
            terms[place] = self.reduce(terms[place], narrowed)
        return _joined(join, terms)


def _joined(join: type[And] | type[Or], terms: list[Expression]) -> Expression:
    decisive = NEVER if join is And else ALWAYS
    if decisive in terms:
        return decisive
    flat = dict.fromkeys(
        part for term in terms for part in (term.terms if isinstance(term, join) else (term,))
    )
    plain = [term for term in flat if isinstance(term, Condition)]
    columns = [condition.column for condition in plain]
    plain.sort(key=lambda c: (columns.index(c.column), _ORDER.index(c.operator)))
    ordered = (*plain, *(term for term in flat if not isinstance(term, Condition)))
    return ordered[0] if len(ordered) == 1 else join(ordered)
