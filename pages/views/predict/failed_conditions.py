"""Wording the conditions that a row fails, with the values that it has."""

from itertools import groupby
from typing import Any

import pandas as pd

from mlcore.rules.explaining import term_values
from mlcore.rules.expressions import And, Condition, Expression, Formula, Or, depth
from mlcore.rules.ruleset import RuleSet
from mlcore.rules.text.printing import constant_text, expression_text


def text(failed: And | Or, rules: RuleSet, row: pd.DataFrame) -> str:
    """Return, say, "age > 40 (it is 31) and city in {Oslo, Rome} (it is Bern)".

    Neighbouring conditions on one column go together, so that its value is given once.
    """
    parts = []
    for column, group in groupby(failed.terms, _column_of):
        terms = tuple(group)
        if column is None:
            is_alone = len(failed.terms) == 1
            parts += [_compound_text(term, rules, row, is_alone) for term in terms]
            continue
        conditions = expression_text(type(failed)(terms))
        if all(map(_is_search, terms)):  # The text that was searched is on the page already.
            parts.append(conditions)
        else:
            parts.append(f"{conditions} (it is {_value_text(row[column].iloc[0])})")
    link = " and " if isinstance(failed, And) else " or "
    return link.join(parts)


def _column_of(expression: Expression) -> str | None:
    return expression.column if isinstance(expression, Condition) else None


def _is_search(expression: Expression) -> bool:
    return isinstance(expression, Condition) and expression.sought is not None


def _compound_text(part: Expression, rules: RuleSet, row: pd.DataFrame, is_alone: bool) -> str:
    """Word a formula, or conditions in brackets."""
    if isinstance(part, And | Or):
        inner = text(part, rules, row)
        return inner if is_alone or _prints_as_a_set(part) else f"({inner})"
    assert isinstance(part, Formula)
    value = term_values(part.term, rules, row)[0]
    outcome = "has no value" if pd.isna(value) else f"comes to {value:.6g}"
    if depth(part.term) == 1:
        return f"{expression_text(part)} (it {outcome})"
    return f"its formula, which {outcome}"  # It is long, and printed just above.


def _prints_as_a_set(part: And | Or) -> bool:
    """Whether it reads as one condition, such as `city in {Oslo, Rome}`, and needs no brackets."""
    conditions = [term for term in part.terms if isinstance(term, Condition)]
    if len(conditions) < len(part.terms):
        return False
    are_alike = len({(condition.column, condition.operator) for condition in conditions}) == 1
    return are_alike and expression_text(part).endswith("}")


def _value_text(value: Any) -> str:
    if value in (None, "", []):
        return "missing"
    if isinstance(value, list):
        return "; ".join(value)
    return constant_text(value if isinstance(value, str | float) else pd.Timestamp(value))
