"""Shorten an expression without changing where it is true, on any row, seen or not.

The constants that an expression compares a column with cut that column into *cells*: each constant,
the stretches around them, and the gap. A condition is then a set of cells, held as a bit mask.
Each thing that a text or a list is searched for is like a column of its own, with two cells.
So is a formula's arithmetic, with as many cells as a number.
"""

from collections import defaultdict
from typing import Any, get_args

import numpy as np

from mlcore.data.columns import Column, Level
from mlcore.rules import expressions
from mlcore.rules.expressions import ALWAYS, NEVER, And, Condition, Expression, Or, Test

_GAP = 1
_ORDER = (">", "≥", "<", "≤", "=", "≠", *get_args(expressions.SearchVerb), "is missing", "is known")
_FOUND, _NOT_FOUND = 2, 4


def simplify(expression: Expression) -> Expression:
    """Push NOTs down, merge bounds, cut dead branches, and put a column's conditions together."""
    expression = expressions.without_not(expression)
    cells = _Cells(expression)
    while (shorter := cells.reduce(expression, {})) != expression:
        expression = shorter
    named = _with_lone_answers(expression)
    return expression if named == expression else simplify(named)


def _with_lone_answers(expression: Expression) -> Expression:
    """Say `x = fair` for two bounds on an ordered column that leave no other answer.

    Cells cannot tell, since they do not know what lies between two constants.
    """
    if not isinstance(expression, And | Or):
        return expression
    terms = [_with_lone_answers(term) for term in expression.terms]
    if isinstance(expression, Or):
        return Or(tuple(terms))
    tests_of: dict[Column, list[Condition]] = defaultdict(list)
    for term in terms:
        if isinstance(term, Condition) and isinstance(term.value, Level):
            tests_of[term.value.column].append(term)
    for column, tests in tests_of.items():
        ranks = np.arange(len(column.categories), dtype=float)
        passing = np.flatnonzero(np.all([test.holds(ranks) for test in tests], axis=0))
        if len(tests) > 1 and len(passing) == 1:
            answer = Condition(column.name, "=", column.level(column.categories[passing[0]]))
            terms = [answer if term in tests else term for term in terms]
    # The answer now stands there more than once, which the next round of `simplify` mends.
    return And(tuple(terms))


class _Cells:
    def __init__(self, expression: Expression) -> None:
        constants: dict[Any, set[Any]] = defaultdict(set)
        for condition in expressions.conditions(expression):
            if condition.sought is None:
                constants[condition.subject].add(condition.value)
        self.constants = {
            column: sorted(values - {None}, key=lambda value: getattr(value, "rank", value))
            for column, values in constants.items()
        }

    def every(self, condition: Test) -> int:
        if condition.sought is not None:
            return _FOUND | _NOT_FOUND
        return (4 << 2 * len(self.constants[condition.subject])) - 1

    def of(self, condition: Test) -> int:
        if condition.sought is not None:
            return _FOUND if condition.operator in expressions.FINDING.values() else _NOT_FOUND
        known = self.every(condition) - _GAP
        if condition.value is None:
            return known if condition.operator == "is known" else _GAP
        at = 4 << 2 * self.constants[condition.subject].index(condition.value)
        below = at - 1 - _GAP
        cells = {"=": at, "<": below, "≤": below | at}
        if condition.operator in cells:
            return cells[condition.operator]
        return known - cells[condition.opposite().operator]

    def open_to(self, condition: Test, possible: dict[Any, int]) -> int:
        """Return the cells left to it. A text that contains `cancelled` contains `cancel*` too."""
        cells = possible.get((condition.subject, sought := condition.sought), self.every(condition))
        if sought and condition.operator in ("contains", "does not contain"):
            for (column, other), own in possible.items():
                is_decisive = other and (sought in other if own == _FOUND else other in sought)
                if column == condition.subject and is_decisive and own in (_FOUND, _NOT_FOUND):
                    cells &= own
        return cells

    def reduce(self, expression: Expression, possible: dict[Any, int]) -> Expression:
        """Shorten an expression that only matters where columns lie in their `possible` cells."""
        if isinstance(expression, Test):
            open_cells = self.open_to(expression, possible)
            true_cells = self.of(expression) & open_cells
            if true_cells in (0, open_cells):
                return ALWAYS if true_cells else NEVER
            is_any_value = true_cells == open_cells - _GAP and open_cells & _GAP
            if is_any_value and isinstance(expression, Condition):
                return Condition(expression.column, "is known")
            return expression
        assert isinstance(expression, And | Or)
        join, terms = type(expression), list(expression.terms)
        for place in reversed(range(len(terms))):
            narrowed = dict(possible)
            # A term of an AND matters only where the others hold; one of an OR, where they don't.
            for other in terms[:place] + terms[place + 1 :]:
                if isinstance(other, Test):
                    cells = self.of(other) if join is And else ~self.of(other)
                    narrowed[other.subject, other.sought] = self.open_to(other, narrowed) & cells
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
    tests = [term for term in flat if isinstance(term, Test)]
    subjects = [test.subject for test in tests]
    tests.sort(key=lambda test: (subjects.index(test.subject), _ORDER.index(test.operator)))
    ordered = (*tests, *(term for term in flat if not isinstance(term, Test)))
    return ordered[0] if len(ordered) == 1 else join(ordered)
