"""The IF part of a rule, as a test of the dict `x`, which has a row's cells as they were read."""

from collections.abc import Iterable

import pandas as pd

from mlcore.data.columns import Level
from mlcore.rules.expressions import (
    FINDING,
    And,
    ColumnValue,
    Condition,
    Expression,
    Formula,
    Not,
    Operation,
    Term,
    breadth_first,
    without_not,
)

_SIGNS = {">": ">", "≥": ">=", "<": "<", "≤": "<=", "=": "==", "+": "+", "−": "-", "×": "*"}

_FILLED = """
def filled(value, fill):
    return fill if value is GAP else value
"""

_QUOTIENT = """
def quotient(top, bottom):
    return 0.0 if bottom == 0 or is_gap(top / bottom) else top / bottom
"""

_PER = """
def per(top, bottom):
    return GAP if bottom == 0 else top / bottom
"""


def arithmetic_functions(bodies: Iterable[Expression]) -> list[str]:
    """Return the source of each function that the formulas among some bodies call."""
    parts = breadth_first(*bodies)
    signs = {part.sign for part in parts if isinstance(part, Operation)}
    sources = []
    if any(isinstance(part, ColumnValue) and part.fill is not None for part in parts):
        sources.append(_FILLED)
    if "÷" in signs:
        sources.append(_QUOTIENT)
    if "per" in signs:
        sources.append(_PER)
    return sources


def python_test(expression: Expression, is_inner: bool = False) -> str:
    if isinstance(expression, Condition):
        return _comparison(expression)
    if isinstance(expression, Formula):
        return f"{_term(expression.term)} {_SIGNS[expression.operator]} {expression.value!r}"
    if isinstance(expression, Not):  # Python's `not` would hold of a comparison with a gap.
        return python_test(without_not(expression), is_inner)
    terms = [python_test(term, is_inner=True) for term in expression.terms]
    if isinstance(expression, And):
        text = " and ".join(terms) or "True"
    else:
        text = " or ".join(terms) or "False"
    return f"({text})" if is_inner else text


def _term(term: Term) -> str:
    if isinstance(term, Operation):
        left, right = _term(term.left), _term(term.right)
        if term.sign == "÷":
            return f"quotient({left}, {right})"
        if term.sign == "per":
            return f"per({left}, {right})"
        return f"({left} {_SIGNS[term.sign]} {right})"
    if isinstance(term, ColumnValue):
        cell = f"x[{term.column!r}]"
        return cell if term.fill is None else f"filled({cell}, {term.fill!r})"
    if isinstance(term, Condition):
        return f"float({_comparison(term)})"
    return repr(term)


def _comparison(condition: Condition) -> str:
    cell = f"x[{condition.column!r}]"
    if condition.value is None:
        return f"{cell} is GAP" if condition.operator == "is missing" else f"{cell} is not GAP"
    if condition.sought is not None:
        search = f"finds({cell}, {condition.sought!r})"
        return search if condition.operator in FINDING.values() else f"not {search}"
    if condition.operator == "≠":  # Python's != would hold of a gap.
        return f"{cell} not in (GAP, {_constant(condition)})"
    return f"{cell} {_SIGNS[condition.operator]} {_constant(condition)}"


def _constant(condition: Condition) -> str:
    """A date or an ordered answer is read as a cell is, so that the two can be compared."""
    value = condition.value
    if isinstance(value, pd.Timestamp):
        return f"date({value.isoformat()!r})"
    if isinstance(value, Level):
        return f"COLUMNS[{condition.column!r}]({value!r})"
    return repr(value)
