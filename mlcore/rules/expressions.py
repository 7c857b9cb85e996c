"""The IF part of a rule: conditions and formulas, joined by AND, OR and NOT."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import Any, Literal

import numpy as np
import pandas as pd

from mlcore.data.columns import Level
from mlcore.data.encoding import Values, to_seconds
from mlcore.data.words import pattern
from mlcore.support.arrays import Flags

SearchVerb = Literal["contains", "does not contain", "has", "does not have"]
Operator = Literal[">", "≥", "<", "≤", "=", "≠", "is missing", "is known"] | SearchVerb
ComparedValue = float | str | pd.Timestamp | None
Sign = Literal["+", "−", "×", "÷", "per"]
"""Both of the last two divide. Where the divisor is 0 or there is a gap, `per` gives a gap, as a
law needs, and GEP-MLC's `÷` gives 0."""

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
"""By the kind of column, the operator that finds a term in a text, or an item in a list."""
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

    def holds(self, values: Values) -> Flags:
        """Mark the rows where this is true. Shape (n_rows,).

        A comparison with a gap is never true. In a search, a gap is a cell with no words or items.
        """
        if (sought := self.sought) is not None:
            found = np.array([cell is not None and sought in cell for cell in values], bool)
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
    """One step of arithmetic."""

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
        """A formula is no search."""
        return None

    def holds(self, features: Mapping[str, Values]) -> Flags:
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
    if sign == "÷":
        return np.where((right == 0) | np.isnan(result), 0.0, result)
    return result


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
"""A leaf of an expression."""
Expression = Test | And | Or | Not
ColumnReading = Condition | ColumnValue
"""One use of a column."""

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


def readings(part: Expression | Term) -> Iterator[ColumnReading]:
    """Yield each use of a column, from left to right. Their number is a rule's size."""
    if isinstance(part, ColumnReading):
        yield part
    for inner in children(part):
        yield from readings(inner)


def readings_by_column(bodies: Iterable[Expression]) -> dict[str, list[ColumnReading]]:
    by_column: dict[str, list[ColumnReading]] = {}
    for body in bodies:
        for reading in readings(body):
            by_column.setdefault(reading.column, []).append(reading)
    return by_column


def named_values(uses: Iterable[ColumnReading]) -> list[str]:
    """Return the categories, answers, items and terms that some uses of a column name."""
    return [use.value for use in uses if isinstance(use, Condition) and isinstance(use.value, str)]


def depth(expression: Expression | Term) -> int:
    """Count the levels of AND, OR, NOT and arithmetic, without recursion."""
    level = children(expression)
    n_levels = 0
    while level:
        level = [inner for part in level for inner in children(part)]
        n_levels += 1
    return n_levels


def breadth_first(*roots: Expression | Term) -> list[Expression | Term]:
    """Return the roots and all their parts, level by level."""
    parts = list(roots)
    for part in parts:  # The list grows as it is read.
        parts.extend(children(part))
    return parts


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
    join: type[And | Or] = type(expression)
    if negate:  # De Morgan's laws.
        join = Or if join is And else And
    return join(tuple(without_not(term, negate) for term in expression.terms))


def rewrite(expression: Expression, place: int, new: Test | None) -> Expression | None:
    """Replace the test at a place among the `conditions`, or remove it if `new` is None.

    Return None if nothing is left. A place outside the expression changes no test.
    """
    if isinstance(expression, Test):
        return new if place == 0 else expression
    if isinstance(expression, Not):
        inner = rewrite(expression.term, place, new)
        return None if inner is None else Not(inner)
    join = type(expression)
    terms: list[Expression] = []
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
