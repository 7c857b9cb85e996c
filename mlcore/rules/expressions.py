"""The IF part of a rule: conditions and formulas, joined by AND, OR and NOT."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import Any, Literal

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from mlcore.data.columns import Level
from mlcore.data.encoding import Values, to_seconds
from mlcore.data.words import pattern

SearchVerb = Literal["contains", "does not contain", "has", "does not have"]
Operator = Literal[">", "≥", "<", "≤", "=", "≠", "is missing", "is known"] | SearchVerb
ComparedValue = float | str | pd.Timestamp | None
Sign = Literal["+", "−", "×", "÷", "per"]
"""By 0, or with a gap, `per` gives a gap, as a law needs. GEP-MLC's `÷` gives 0."""

OPPOSITE: dict[Operator, Operator] = {
    ">": "≤",
    "≤": ">",
    "<": "≥",
    "≥": "<",
    "=": "≠",
    "≠": "=",
    "is missing": "is known",
    "is known": "is missing",
    "contains": "does not contain",
    "does not contain": "contains",
    "has": "does not have",
    "does not have": "has",
}
FINDING: dict[str, Operator] = {"text": "contains", "list": "has"}
"""How a text is asked for a term, and a list for an item."""
_COMPARE = {">": np.greater, "≥": np.greater_equal, "<": np.less, "≤": np.less_equal, "=": np.equal}
_ARITHMETIC = {"+": np.add, "−": np.subtract, "×": np.multiply, "÷": np.divide, "per": np.divide}


@dataclass(frozen=True, slots=True)
class Condition:
    """A comparison with a constant, a search of a text or a list, or a test for a gap."""

    column: str
    operator: Operator
    value: ComparedValue = None

    def opposite(self) -> "Condition":
        return Condition(self.column, OPPOSITE[self.operator], self.value)

    @property
    def subject(self) -> str:
        return self.column

    @property
    def sought(self) -> str | None:
        """What a search looks for in a column's `Values`. Other conditions have None."""
        if self.operator in ("contains", "does not contain"):
            return pattern(str(self.value))
        return str(self.value) if self.operator in ("has", "does not have") else None

    def holds(self, values: Values) -> NDArray[np.bool_]:
        """Mark the rows where this is true. A comparison with a gap never is. A gap has nothing."""
        if (sought := self.sought) is not None:
            found = np.array([own is not None and sought in own for own in values], bool)
            return found if self.operator in FINDING.values() else ~found
        known = ~pd.isna(values)
        if self.value is None:
            return known if self.operator == "is known" else ~known
        if self.operator == "≠":
            return known & ~self.opposite().holds(values)
        if isinstance(values, pd.Categorical):
            return np.asarray(values == self.value)
        constant: Any = self.value.rank if isinstance(self.value, Level) else self.value
        if isinstance(constant, pd.Timestamp):
            constant = to_seconds(constant.to_datetime64())
        return _COMPARE[self.operator](values, constant)


@dataclass(frozen=True, slots=True)
class ColumnValue:
    """A numeric column's value, or `fill` in place of a gap."""

    column: str
    fill: float | None = None


@dataclass(frozen=True, slots=True)
class Operation:
    sign: Sign
    left: "Term"
    right: "Term"


Term = float | ColumnValue | Condition | Operation
"""A part of a formula. In it, a condition is 1 where it holds, and else 0."""


@dataclass(frozen=True, slots=True)
class Formula:
    """Arithmetic on several columns, compared with a number."""

    term: Term
    operator: Operator
    value: float

    def opposite(self) -> "Formula":
        return Formula(self.term, OPPOSITE[self.operator], self.value)

    @property
    def subject(self) -> Term:
        """What is compared. Tests of one subject can be merged, or printed as a range."""
        return self.term

    @property
    def sought(self) -> None:
        return None

    def holds(self, features: Mapping[str, Values]) -> NDArray[np.bool_]:
        return _COMPARE[self.operator](work_out(self.term, features), self.value)


def work_out(term: Term, features: Mapping[str, Values]) -> Any:
    """Return a term's value for each row. A gap spreads, except through `÷`."""
    if isinstance(term, Condition):
        return term.holds(features[term.column]).astype(np.float64)
    if isinstance(term, ColumnValue):
        values = np.asarray(features[term.column])
        return values if term.fill is None else np.where(np.isnan(values), term.fill, values)
    if not isinstance(term, Operation):
        return term
    return calculate(term.sign, work_out(term.left, features), work_out(term.right, features))


def calculate(sign: Sign, left: Any, right: Any) -> Any:
    with np.errstate(all="ignore"):
        result = _ARITHMETIC[sign](left, right)
    if sign == "per":
        return np.where(right == 0, np.nan, result)
    return np.where((right == 0) | np.isnan(result), 0.0, result) if sign == "÷" else result


@dataclass(frozen=True, slots=True)
class And:
    terms: tuple["Expression", ...]


@dataclass(frozen=True, slots=True)
class Or:
    terms: tuple["Expression", ...]


@dataclass(frozen=True, slots=True)
class Not:
    term: "Expression"


Test = Condition | Formula
Expression = Test | And | Or | Not

ALWAYS = And(())
NEVER = Or(())


def conditions(expression: Expression) -> Iterator[Test]:
    """Yield the conditions and formulas from left to right."""
    if isinstance(expression, Test):
        yield expression
    elif isinstance(expression, Not):
        yield from conditions(expression.term)
    else:
        for term in expression.terms:
            yield from conditions(term)


def readings(part: Expression | Term) -> Iterator[Condition | ColumnValue]:
    """Yield each use of a column, from left to right. Their number is a rule's size."""
    if isinstance(part, Condition | ColumnValue):
        yield part
    for inner in children(part):
        yield from readings(inner)


def depth(expression: Expression | Term) -> int:
    """Count the levels of AND, OR, NOT and arithmetic, without recursion."""
    level, n_levels = children(expression), 0
    while level:
        level, n_levels = [inner for part in level for inner in children(part)], n_levels + 1
    return n_levels


def children(part: Expression | Term) -> Sequence[Expression | Term]:
    if isinstance(part, Operation):
        return part.left, part.right
    if isinstance(part, Formula | Not):
        return (part.term,)
    return part.terms if isinstance(part, And | Or) else ()


def without_not(expression: Expression, negate: bool = False) -> Expression:
    """Push every NOT down into the conditions, which keeps SQL's treatment of gaps."""
    if isinstance(expression, Test):
        return expression.opposite() if negate else expression
    if isinstance(expression, Not):
        return without_not(expression.term, not negate)
    join = And if isinstance(expression, And) != negate else Or
    return join(tuple(without_not(term, negate) for term in expression.terms))


def rewrite(expression: Expression, place: int, new: Test | None) -> Expression | None:
    """Replace the condition at a place from the left, or remove it. None is nothing left."""
    if isinstance(expression, Test):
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


def alternatives(body: Expression) -> tuple[Expression, ...]:
    """Return the parts of an OR, or else the body alone."""
    return body.terms if isinstance(body, Or) else (body,)
