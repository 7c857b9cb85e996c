"""Shorten an expression without changing where it is true, on any row, seen or not.

The constants that an expression compares a column with cut that column into *cells*: each constant,
the stretches around them, and the gap. A condition is then a set of cells, held as a bit mask.
Each thing that a text or a list is searched for is like a column of its own, with two cells.
"""

from collections import defaultdict
from typing import Any, get_args

from mlcore.rules import expressions
from mlcore.rules.expressions import ALWAYS, NEVER, And, Condition, Expression, Formula, Or

_GAP = 1
_ORDER = (">", "≥", "<", "≤", "=", "≠", *get_args(expressions.Finding), "is missing", "is known")
_FOUND, _NOT_FOUND = 2, 4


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
            if isinstance(condition, Condition) and condition.sought is None:
                constants[condition.column].add(condition.value)
        self.constants = {
            column: sorted(values - {None}, key=lambda value: getattr(value, "rank", value))
            for column, values in constants.items()
        }

    def every(self, condition: Condition) -> int:
        if condition.sought is not None:
            return _FOUND | _NOT_FOUND
        return (4 << 2 * len(self.constants[condition.column])) - 1

    def of(self, condition: Condition) -> int:
        if condition.sought is not None:
            return _FOUND if condition.operator in expressions.FINDING.values() else _NOT_FOUND
        known = self.every(condition) - _GAP
        if condition.value is None:
            return known if condition.operator == "is known" else _GAP
        at = 4 << 2 * self.constants[condition.column].index(condition.value)
        below = at - 1 - _GAP
        cells = {"=": at, "<": below, "≤": below | at}
        if condition.operator in cells:
            return cells[condition.operator]
        return known - cells[condition.opposite().operator]

    def open_to(self, condition: Condition, possible: dict[Any, int]) -> int:
        """Return the cells left to it. A text that contains `cancelled` contains `cancel*` too."""
        cells = possible.get((condition.column, sought := condition.sought), self.every(condition))
        if sought and condition.operator in ("contains", "does not contain"):
            for (column, other), own in possible.items():
                is_decisive = other and (sought in other if own == _FOUND else other in sought)
                if column == condition.column and is_decisive and own in (_FOUND, _NOT_FOUND):
                    cells &= own
        return cells

    def reduce(self, expression: Expression, possible: dict[Any, int]) -> Expression:
        """Shorten an expression that only matters where columns lie in their `possible` cells."""
        if isinstance(expression, Condition):
            open_cells = self.open_to(expression, possible)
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
                    narrowed[other.column, other.sought] = self.open_to(other, narrowed) & cells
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
