"""Writing a formula as a person would. That changes its value only by rounding."""

from collections.abc import Iterator, Sequence
from decimal import Decimal
from functools import reduce

from mlcore.rules import expressions
from mlcore.rules.expressions import ColumnValue, Condition, Expression, Formula, Operation, Term

# Stands for the part of a sum that is a plain number, which is its weight times this.
_ONE = 1.0


def sum_is_above_zero(terms: Sequence[Term]) -> Expression:
    """Return the tidiest expression which says that."""
    return _above_zero(_tidy(merge_repeats(_sum_of(terms))))


def _sum_of(terms: Sequence[Term]) -> Term:
    return reduce(lambda left, right: Operation("+", left, right), terms)


def merge_repeats(term: Term) -> Term:
    """Write `x + y + x` as `2 × x + y`, and leave out `x − x`."""
    if not isinstance(term, Operation):
        return term
    term = Operation(term.sign, merge_repeats(term.left), merge_repeats(term.right))
    parts = list(_summands(term, Decimal(1)))
    weights: dict[Term, Decimal] = {}
    for part, weight in parts:
        weights[part] = weights.get(part, 0) + weight
    constant = float(weights.pop(_ONE, 0))
    merged = [Operation("×", float(weight), part) for part, weight in weights.items() if weight]
    n_before = sum(part != _ONE for part, _ in parts)
    if len(merged) == n_before:  # Nothing was repeated, so it stays as it was bred.
        return term
    return _tidy(_sum_of([*merged, constant]))


def _summands(term: Term, weight: Decimal) -> Iterator[tuple[Term, Decimal]]:
    """Yield the parts of a sum with their weights, in decimals so that these stay short."""
    match term:
        case float():
            yield _ONE, weight * Decimal(repr(term))
        case Operation("+" | "−" as sign, left, right):
            yield from _summands(left, weight)
            yield from _summands(right, weight if sign == "+" else -weight)
        case Operation("×", float(factor), rest) | Operation("×", rest, float(factor)):
            yield from _summands(rest, weight * Decimal(repr(factor)))
        case _:
            yield term, weight


def _tidy(term: Term) -> Term:
    """Leave out `1 ×` and `+ 0`, and write `+ -2 × x` as `− 2 × x`."""
    if not isinstance(term, Operation):
        return term
    sign, left, right = term.sign, _tidy(term.left), _tidy(term.right)
    if (sign, left) in (("×", 1), ("+", 0)):
        return right
    if (sign, right) in (("×", 1), ("÷", 1), ("+", 0), ("−", 0)):
        return left
    if sign in "+−" and (turned := _without_minus(right)) is not None:
        return Operation("−" if sign == "+" else "+", left, turned)
    return Operation(sign, left, right)


def _without_minus(term: Term) -> Term | None:
    """Return the opposite of a term that starts with a minus."""
    match term:
        case float() if term < 0:
            return -term
        case Operation("×", float(weight), rest) if weight < 0:
            return rest if weight == -1 else Operation("×", -weight, rest)
        case Operation("+" | "−" as sign, left, right) if turned := _without_minus(left):
            return Operation("−" if sign == "+" else "+", turned, right)
    return None


def _above_zero(term: Term) -> Expression:
    """Say that a term is above 0, with its last number on the right, or as a plain condition."""
    if not any(expressions.readings(term)):
        return expressions.ALWAYS if expressions.work_out(term, {}) > 0 else expressions.NEVER
    operator: expressions.Operator = ">"
    value = 0.0
    match term:
        case Operation("+" | "−" as sign, rest, float(number)):
            term, value = rest, number if sign == "−" else -number
    if (turned := _without_minus(term)) is not None:
        term, operator = turned, "<"
        value = 0 - value  # A plain minus would turn 0 into -0.
    if isinstance(term, ColumnValue) and term.fill is None:
        return Condition(term.column, operator, value)
    if isinstance(term, Condition) and operator == ">" and 0 <= value < 1:  # It is 0 or 1.
        return term
    return Formula(term, operator, value)
