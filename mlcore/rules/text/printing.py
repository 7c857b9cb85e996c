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
KEYWORDS = {"if", "then", "and", "or", "not", "in", "is", "true", "false", "needs"}
HOW_MANY = "any", "none"
NO_LABEL, FILLED = "no label", "ifmissing"
_SEVERAL: dict[tuple[type, str], str] = {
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
    left = f"({left})" if _binding(term.left) < _binding(term) else left
    right = f"({right})" if _binding(term.right) <= _binding(term) else right
    return f"{left} {term.sign} {right}"


def subject_text(subject: str | Term) -> str:
    """Print what a test compares: a column, or arithmetic."""
    return name_text(subject) if isinstance(subject, str) else term_text(subject)


def _binding(term: Term) -> int:
    return (term.sign not in "+−") if isinstance(term, Operation) else 2


def expression_text(expression: Expression) -> str:
    if isinstance(expression, Formula):
        value = constant_text(expression.value)
        return f"{term_text(expression.term)} {expression.operator} {value}"
    if isinstance(expression, Condition):
        text = f"{name_text(expression.column)} {expression.operator}"
        if expression.sought is not None and expression.value in HOW_MANY:
            return f'{text} "{expression.value}"'  # Unquoted, it would read as part of the verb.
        return text if expression.value is None else f"{text} {constant_text(expression.value)}"
    if isinstance(expression, Not):
        return f"NOT ({expression_text(expression.term)})"
    return _joined(expression, _parts(expression))


def _parts(expression: And | Or) -> list[str]:
    parts = []
    for (subject, _), run in groupby(expression.terms, _run_key):
        terms = list(run)
        if subject is not None and (short := _shorthand(type(expression), subject, terms)):
            parts.append(short)
            continue
        for term in terms:
            if isinstance(term, And | Or):
                text = _joined(term, inner := _parts(term))
                parts.append(f"({text})" if len(inner) > 1 else text)
            else:
                parts.append(expression_text(term))
    return parts


def _run_key(term: Expression) -> tuple[str | Term | None, str | None]:
    """Neighbours with one key may have a shorthand. Searches have one for each operator."""
    if not isinstance(term, Test):
        return None, None
    return term.subject, term.operator if term.sought is not None else None


def _joined(expression: And | Or, parts: list[str]) -> str:
    if isinstance(expression, And):
        return " AND ".join(parts) or "true"
    return " OR ".join(parts) or "false"


def _shorthand(join: type, subject: str | Term, terms: list[Expression]) -> str | None:
    """Print several conditions on one subject as a range or a set, if they form one."""
    operators = [term.operator for term in terms if isinstance(term, Test)]
    values = [constant_text(term.value) for term in terms if isinstance(term, Test)]
    name = subject_text(subject)
    if (
        len(terms) > 1
        and len(set(operators)) == 1
        and (words := _SEVERAL.get((join, operators[0])))
    ):
        return f"{name} {words} {{{', '.join(values)}}}"
    if (
        join is And
        and len(terms) == 2
        and not isinstance(getattr(terms[0], "value", 0), str)
        and operators[0] in ">≥"
        and operators[1] in "<≤"
    ):
        return (
            f"{values[0]} {'<' if operators[0] == '>' else '≤'} {name} {operators[1]} {values[1]}"
        )
    return None
