"""Rules as text. What is printed is what predicts: no number is rounded on the way."""

import json
import re
from itertools import groupby

import pandas as pd

from mlcore.rules.expressions import (
    And,
    ColumnValue,
    ComparedValue,
    Condition,
    Expression,
    Formula,
    Not,
    Operation,
    Or,
    Term,
    Test,
)

PLAIN_NAME = re.compile(r"[^\W\d](?:[\w.\-]*\w)?")
"""A name that needs no quotes. It starts with a letter, and may have dots and hyphens inside."""
KEYWORDS = {"if", "then", "and", "or", "not", "in", "is", "true", "false", "needs"}
NO_LABEL = "no label"
FILLED = "ifmissing"
"""In a formula, `ifmissing(x, 1)` is x, or 1 where x has a gap."""
_SET_WORDS: dict[tuple[type, str], str] = {
    (Or, "="): "in",
    (And, "≠"): "not in",
    (Or, "contains"): "contains any of",
    (And, "does not contain"): "contains none of",
    (Or, "has"): "has any of",
    (And, "does not have"): "has none of",
}


def name_text(name: str) -> str:
    """Print the name of a column, category or label, in quotes unless it is one plain word."""
    if PLAIN_NAME.fullmatch(name) and name.lower() not in KEYWORDS:
        return name
    return json.dumps(name, ensure_ascii=not name.isprintable())


def constant_text(value: ComparedValue) -> str:
    if isinstance(value, str):
        return name_text(value)
    if isinstance(value, pd.Timestamp):
        return value.isoformat().removesuffix("T00:00:00")
    return repr(value).removesuffix(".0")


def term_text(term: Term) -> str:
    """Print arithmetic, with every bracket that the order of working needs."""
    if isinstance(term, Condition):
        return f"[{expression_text(term)}]"
    if isinstance(term, ColumnValue):
        name = name_text(term.column)
        return name if term.fill is None else f"{FILLED}({name}, {constant_text(term.fill)})"
    if not isinstance(term, Operation):
        return constant_text(term)
    left, right = term_text(term.left), term_text(term.right)
    if _precedence(term.left) < _precedence(term):
        left = f"({left})"
    if _precedence(term.right) <= _precedence(term):  # Equals are worked out from the left.
        right = f"({right})"
    return f"{left} {term.sign} {right}"


def subject_text(subject: str | Term) -> str:
    """Print what a test compares: a column, or arithmetic."""
    return name_text(subject) if isinstance(subject, str) else term_text(subject)


def _precedence(term: Term) -> int:
    """Return how tightly a term binds: a sum least, then a product, then a single value."""
    if not isinstance(term, Operation):
        return 2
    return 0 if term.sign in ("+", "−") else 1


def expression_text(expression: Expression) -> str:
    if isinstance(expression, Formula):
        value = constant_text(expression.value)
        return f"{term_text(expression.term)} {expression.operator} {value}"
    if isinstance(expression, Condition):
        return _condition_text(expression)
    if isinstance(expression, Not):
        return f"NOT ({expression_text(expression.term)})"
    return _joined(expression, _parts(expression))


_QUANTIFIERS = "any", "none"
"""The words that begin a search for several terms, as in `contains any of`."""


def _condition_text(condition: Condition) -> str:
    text = f"{name_text(condition.column)} {condition.operator}"
    if condition.value is None:
        return text
    if condition.sought is not None and condition.value in _QUANTIFIERS:
        return f'{text} "{condition.value}"'  # Unquoted, it would read as the start of `any of`.
    return f"{text} {constant_text(condition.value)}"


def _parts(expression: And | Or) -> list[str]:
    """Print each term, or each run of terms that has a shorthand."""
    parts = []
    for _, run in groupby(expression.terms, _run_key):
        terms = list(run)
        tests = [term for term in terms if isinstance(term, Test)]
        if shorthand := _as_set(expression, tests) or _as_range(expression, tests):
            parts.append(shorthand)
        else:
            parts.extend(map(_inner_text, terms))
    return parts


def _inner_text(term: Expression) -> str:
    """Print a term of an AND or an OR, in brackets if it has several parts itself."""
    if not isinstance(term, And | Or):
        return expression_text(term)
    parts = _parts(term)
    text = _joined(term, parts)
    return f"({text})" if len(parts) > 1 else text


def _run_key(term: Expression) -> tuple[str | Term, str | None] | None:
    """Neighbours with one key may have a shorthand. Searches have a key for each operator."""
    if not isinstance(term, Test):
        return None
    search_operator = None if term.sought is None else term.operator
    return term.subject, search_operator


def _joined(expression: And | Or, parts: list[str]) -> str:
    if isinstance(expression, And):
        return " AND ".join(parts) or "true"
    return " OR ".join(parts) or "false"


def _as_set(parent: And | Or, tests: list[Test]) -> str | None:
    """Print tests of one subject as `x in {a, b}` or the like, if they form a set."""
    if len(tests) < 2 or len({test.operator for test in tests}) > 1:
        return None
    words = _SET_WORDS.get((type(parent), tests[0].operator))
    if words is None:
        return None
    values = ", ".join(constant_text(test.value) for test in tests)
    return f"{subject_text(tests[0].subject)} {words} {{{values}}}"


def _as_range(parent: And | Or, tests: list[Test]) -> str | None:
    """Print tests of one subject as `1 < x ≤ 2`, if they form a range."""
    if not isinstance(parent, And) or len(tests) != 2:
        return None
    lower, upper = tests
    if lower.operator not in (">", "≥") or upper.operator not in ("<", "≤"):
        return None
    if isinstance(lower.value, str):  # An ordered answer before its column would read as a column.
        return None
    lower_sign = "<" if lower.operator == ">" else "≤"
    return (
        f"{constant_text(lower.value)} {lower_sign} {subject_text(lower.subject)} "
        f"{upper.operator} {constant_text(upper.value)}"
    )
