"""The IF part of a rule: conditions joined by AND, OR and NOT."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any, Literal

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from mlcore.data.encoding import Values, to_seconds

Operator = Literal[">", "≥", "<", "≤", "=", "≠", "is missing", "is known"]
Constant = float | str | pd.Timestamp | None

OPPOSITE: dict[Operator, Operator] = {
    ">": "≤",
    "≤": ">",
    "<": "≥",
    "≥": "<",
    "=": "≠",
    "≠": "=",
    "is missing": "is known",
    "is known": "is missing",
}
_COMPARE = {">": np.greater, "≥": np.greater_equal, "<": np.less, "≤": np.less_equal, "=": np.equal}


@dataclass(frozen=True, slots=True)
class Condition:
    """One comparison of a column with a number, a category or a date, or a test for a gap."""

    column: str
    operator: Operator
    value: Constant = None

    def opposite(self) -> "Condition":
        return Condition(self.column, OPPOSITE[self.operator], self.value)

    def holds(self, values: Values) -> NDArray[np.bool_]:
        """Mark the rows where this is true. A comparison with a gap never is."""
        known = ~pd.isna(values)
        if self.value is None:
            return known if self.operator == "is known" else ~known
        if self.operator == "≠":
            return known & ~self.opposite().holds(values)
        if isinstance(values, pd.Categorical):
            return np.asarray(values == self.value)
        constant: Any = self.value
        if isinstance(constant, pd.Timestamp):
            constant = to_seconds(constant.to_datetime64())
        return _COMPARE[self.operator](values, constant)


@dataclass(frozen=True, slots=True)
class And:
    terms: tuple["Expression", ...]


@dataclass(frozen=True, slots=True)
class Or:
    terms: tuple["Expression", ...]


@dataclass(frozen=True, slots=True)
class Not:
    term: "Expression"


Expression = Condition | And | Or | Not

ALWAYS = And(())
NEVER = Or(())


def conditions(expression: Expression) -> Iterator[Condition]:
    """Yield the conditions from left to right."""
    if isinstance(expression, Condition):
        yield expression
    elif isinstance(expression, Not):
        yield from conditions(expression.term)
    else:
        for term in expression.terms:
            yield from conditions(term)


def without_not(expression: Expression, negate: bool = False) -> Expression:
    """Push every NOT down into the conditions, which keeps SQL's treatment of gaps."""
    if isinstance(expression, Condition):
        return expression.opposite() if negate else expression
    if isinstance(expression, Not):
        return without_not(expression.term, not negate)
    join = And if isinstance(expression, And) != negate else Or
    return join(tuple(without_not(term, negate) for term in expression.terms))


def rewrite(expression: Expression, place: int, new: Condition | None) -> Expression | None:
    """Replace the condition at a place from the left, or remove it. None is nothing left."""
    if isinstance(expression, Condition):
        return new if place == 0 else expression
    if isinstance(expression, Not):
        inner = rewrite(expression.term, place, new)
        return inner and Not(inner)
    join, terms = type(expression), list[Expression]()
    for term in expression.terms:
        if kept := rewrite(term, place, new):
            terms += kept.terms if isinstance(kept, join) else [kept]
        place -= sum(1 for _ in conditions(term))
    if expression.terms and len(terms) < 2:
        return terms[0] if terms else None
    return join(tuple(terms))
