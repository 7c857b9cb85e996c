"""Shorten an expression without changing where it is true, on any row, seen or not.

The constants that an expression compares a column with cut that column into *cells*: each constant,
the stretches around them, and the gap. A condition is then a set of cells, held as a bit mask.
With the constants 1 and 5, the bits stand for, from the lowest up:

    gap, below 1, exactly 1, between them, exactly 5, above 5

A formula's arithmetic is cut up in the same way. Each thing that a text or a list is searched for
is like a column of its own, with two cells.
"""

from collections import defaultdict
from typing import Any, NamedTuple, get_args

import numpy as np

from mlcore.data.columns import Column, Level
from mlcore.rules import expressions
from mlcore.rules.expressions import ALWAYS, NEVER, And, Condition, Expression, Or, Term, Test

_GAP = 0b1
_FOUND, _NOT_FOUND = 0b10, 0b100
# The conditions on one column are put in this order, in which two bounds print as a range.
_OPERATOR_ORDER = (
    *(">", "≥", "<", "≤", "=", "≠"),
    *get_args(expressions.SearchVerb),
    *("is missing", "is known"),
)


class _Axis(NamedTuple):
    """What is cut into cells: a column or some arithmetic, or one search of a column."""

    subject: str | Term
    sought: str | None

    @classmethod
    def of(cls, test: Test) -> "_Axis":
        return cls(test.subject, test.sought)


PossibleCells = dict[_Axis, int]
"""The cells that a row may lie in. An axis that is left out may have any."""


def simplify(expression: Expression) -> Expression:
    """Push NOTs down, merge bounds, cut dead branches, and put a column's conditions together."""
    expression = expressions.without_not(expression)
    cells = _Cells(expression)
    while (shorter := cells.shortened(expression, {})) != expression:
        expression = shorter
    with_answers = _with_lone_answers(expression)
    return expression if with_answers == expression else simplify(with_answers)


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
    """The cells that one expression's constants make."""

    def __init__(self, expression: Expression) -> None:
        constants: dict[str | Term, set[Any]] = defaultdict(set)
        for test in expressions.conditions(expression):
            if test.sought is None:
                constants[test.subject].add(test.value)
        self._constants = {
            subject: sorted(values - {None}, key=_rank) for subject, values in constants.items()
        }

    def shortened(self, expression: Expression, possible: PossibleCells) -> Expression:
        """Shorten an expression that only matters for rows which lie in the `possible` cells."""
        if isinstance(expression, Test):
            return self._shortened_test(expression, possible)
        assert isinstance(expression, And | Or)
        join, terms = type(expression), list(expression.terms)
        for place in reversed(range(len(terms))):
            narrowed = dict(possible)
            # A term of an AND matters only where the others hold; one of an OR, where they don't.
            for other in terms[:place] + terms[place + 1 :]:
                if isinstance(other, Test):
                    cells = self._true_cells(other) if join is And else ~self._true_cells(other)
                    narrowed[_Axis.of(other)] = self._open_cells(other, narrowed) & cells
            if 0 in narrowed.values():
                return NEVER if join is And else ALWAYS
            terms[place] = self.shortened(terms[place], narrowed)
        return _joined(join, terms)

    def _shortened_test(self, test: Test, possible: PossibleCells) -> Expression:
        open_cells = self._open_cells(test, possible)
        true_cells = self._true_cells(test) & open_cells
        if true_cells == 0:
            return NEVER
        if true_cells == open_cells:
            return ALWAYS
        fails_only_on_gap = open_cells - true_cells == _GAP
        if fails_only_on_gap and isinstance(test, Condition):
            return Condition(test.column, "is known")
        return test

    def _all_cells(self, test: Test) -> int:
        if test.sought is not None:
            return _FOUND | _NOT_FOUND
        # The gap, each constant with the stretch below it, and the stretch above them all.
        n_cells = 1 + 2 * len(self._constants[test.subject]) + 1
        return (1 << n_cells) - 1

    def _true_cells(self, test: Test) -> int:
        if test.sought is not None:
            return _FOUND if test.operator in expressions.FINDING.values() else _NOT_FOUND
        known = self._all_cells(test) - _GAP
        if test.value is None:
            return known if test.operator == "is known" else _GAP
        n_lower_constants = self._constants[test.subject].index(test.value)
        at = 1 << (2 + 2 * n_lower_constants)
        below = at - 1 - _GAP  # All the lower bits, but for the gap's.
        cells = {"=": at, "<": below, "≤": below | at}
        if test.operator in cells:
            return cells[test.operator]
        return known - cells[expressions.OPPOSITE[test.operator]]

    def _open_cells(self, test: Test, possible: PossibleCells) -> int:
        """Return the possible cells of a test's axis.

        One search of a text can settle another: what contains `cancelled` contains `cancel*` too.
        """
        cells = possible.get(_Axis.of(test), self._all_cells(test))
        if not test.sought or test.operator not in ("contains", "does not contain"):
            return cells
        for axis, its_cells in possible.items():
            if axis.subject != test.subject or not axis.sought:
                continue
            if its_cells == _FOUND and test.sought in axis.sought:
                cells &= _FOUND
            elif its_cells == _NOT_FOUND and axis.sought in test.sought:
                cells &= _NOT_FOUND
        return cells


def _rank(constant: Any) -> Any:
    return constant.rank if isinstance(constant, Level) else constant


def _joined(join: type[And] | type[Or], terms: list[Expression]) -> Expression:
    """Join terms without repeats. The tests come first, with those of one subject together."""
    decisive = NEVER if join is And else ALWAYS
    if decisive in terms:
        return decisive
    flat = dict.fromkeys(
        part for term in terms for part in (term.terms if isinstance(term, join) else (term,))
    )
    tests = [term for term in flat if isinstance(term, Test)]
    subjects = [test.subject for test in tests]
    tests.sort(
        key=lambda test: (subjects.index(test.subject), _OPERATOR_ORDER.index(test.operator))
    )
    ordered = (*tests, *(term for term in flat if not isinstance(term, Test)))
    return ordered[0] if len(ordered) == 1 else join(ordered)
