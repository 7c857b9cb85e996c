"""A rule set as one standard SELECT. Users' text is always quoted, or a plain word."""

from itertools import compress

import numpy as np
import pandas as pd

from mlcore.data.columns import Column
from mlcore.rules import expressions
from mlcore.rules.printing import name_text
from mlcore.rules.ruleset import RuleSet
from mlcore.support.errors import DataError

Orders = dict[str, Column]

_SIGNS = {"≥": ">=", "≤": "<=", "≠": "<>", "is missing": "IS NULL", "is known": "IS NOT NULL"}
_SIGNS |= {"−": "-", "×": "*"}
_TYPES = {
    "number": "a number, not text such as '12' or '$1,200'",
    "category": "text, with no spaces around it",
    "ordered": "text, with no spaces around it",
    "date": "a timestamp, or in SQLite text such as '2024-01-31 08:00:00'",
}
_LONGEST_SUM = 200  # Databases limit how deep an expression may be.
MOST_RANKED = 50
"""Ranking compares every pair of labels, so the SQL grows with the square of their number."""


def to_sql(rules: RuleSet, table: str) -> str:
    if not table:
        raise DataError("Name the table that the SQL reads from.")
    orders = {own.name: own for own in rules.used_columns if own.kind == "ordered"}
    tests = [
        _test(expressions.without_not(rule.body) if orders else rule.body, orders) for rule in rules
    ]
    source = f"{_quoted(table)} t"
    if rules.otherwise is not None:
        source = f"(\n{_select([_class_place(rules, tests)], source)}\n) classes"
        columns = [_flag(f"place = {place}") for place in range(len(rules.labels))]
    elif not rules.voting_kind.has_points:
        columns = [_given(rules, label, tests) for label in rules.labels]
    elif rules.ranks_labels:
        starts = enumerate(zip(rules.labels, rules.starts, strict=True))
        points = [f"{start} + {_points(rules, n, tests)} AS p{i}" for i, (n, start) in starts]
        source = f"(\n{_select(points, source)}\n) points"
        columns = [_among_top(rules, place) for place in range(len(rules.labels))]
    else:
        marks = zip(rules.labels, rules.pass_marks, strict=True)
        columns = [_flag(f"{_points(rules, label, tests)} >= {mark}") for label, mark in marks]
    if rules.graded:
        flags = [f"{own} AS g{place}" for place, own in enumerate(columns)]
        source = f"(\n{_select(flags, source)}\n) grades"
        names = [f"g{place}" for place in range(len(flags))]
        columns = [_flag(f"1 IN ({', '.join(names[place:])})") for place in range(len(flags))]
    named = [f"{own} AS {_quoted(n)}" for own, n in zip(columns, rules.labels, strict=True)]
    return _preface(rules) + _select(named, source) + ";\n"


def _preface(rules: RuleSet) -> str:
    """A database would compare a number that is stored as text without complaint, and wrongly."""
    lines = [
        "Multi-label rules, exported by rulescope. Each label is a column of 0 and 1.",
        "To keep a key beside the labels, add its column to each SELECT.",
        "The table must hold clean values of these types, with NULL for a gap:",
        *(f"  {name_text(column.name)}: {_TYPES[column.kind]}" for column in rules.used_columns),
    ]
    return "".join(f"-- {line}\n" for line in lines)


def _select(columns: list[str], source: str) -> str:
    return "SELECT\n  " + ",\n  ".join(columns) + f"\nFROM {source}"


def _flag(test: str) -> str:
    return f"CASE WHEN {test} THEN 1 ELSE 0 END"


def _given(rules: RuleSet, label: str, tests: list[str]) -> str:
    votes = rules.votes[label]
    asked = range(max(votes, default=-1) + 1) if rules.voting_kind.is_ordered else votes
    cases = "".join(f"    WHEN {tests[r]} THEN {int(r in votes)} -- rule {r + 1}\n" for r in asked)
    return f"CASE\n{cases}    ELSE 0\n  END" if votes else "0"


def _class_place(rules: RuleSet, tests: list[str]) -> str:
    """Number each row's class, from 0."""
    cases = "".join(
        f"    WHEN {test} THEN {rules.labels.index(rule.labels[0])} -- rule {number}\n"
        for number, (rule, test) in enumerate(zip(rules, tests, strict=True), 1)
    )
    last = rules.labels.index(str(rules.otherwise))
    return f"CASE\n{cases}    ELSE {last}\n  END AS place" if cases else f"{last} AS place"


def _points(rules: RuleSet, label: str, tests: list[str]) -> str:
    terms = [
        f"CASE WHEN {tests[r]} THEN {points:.0f} ELSE 0 END -- rule {r + 1}\n    "
        for r, points in rules.votes[label].items()
    ]
    return f"(\n    {_sum(terms)})"


def _among_top(rules: RuleSet, place: int) -> str:
    """Count the labels that are ahead of this one. An earlier one is ahead in a tie."""
    ahead = [
        _flag(f"p{other} {'>=' if other < place else '>'} p{place}") + "\n    "
        for other in range(len(rules.labels))
        if other != place
    ]
    return _flag(f"(\n    {_sum(ahead)}) < {rules.decision.k}")


def _sum(terms: list[str]) -> str:
    if len(terms) > _LONGEST_SUM:
        return f"({_sum(terms[: len(terms) // 2])}) + ({_sum(terms[len(terms) // 2 :])})"
    return "+ ".join(terms) or "0"


def _quoted(text: str, quote: str = '"') -> str:
    if "\0" in text:
        raise DataError(f"SQL cannot hold the NUL character in {text!r}. Remove it from the data.")
    return quote + text.replace(quote, 2 * quote) + quote


def _test(expression: expressions.Expression, orders: Orders, nested: bool = False) -> str:
    if isinstance(expression, expressions.Condition):
        return _comparison(expression, orders)
    if isinstance(expression, expressions.Formula):
        sign = _SIGNS.get(expression.operator, expression.operator)
        return f"{_term(expression.term, orders)} {sign} {_double(repr(expression.value))}"
    if isinstance(expression, expressions.Not):
        return f"NOT ({_test(expression.term, orders)})"
    is_and = isinstance(expression, expressions.And)
    word, empty = (" AND ", "1 = 1") if is_and else (" OR ", "1 = 0")
    text = word.join(_test(term, orders, nested=True) for term in expression.terms) or empty
    return f"({text})" if nested else text


def _term(term: expressions.Term, orders: Orders) -> str:
    """Write arithmetic in doubles: whole numbers and decimals would round in other ways."""
    if isinstance(term, expressions.Operation):
        left, right = _term(term.left, orders), _term(term.right, orders)
        if term.sign == "÷":
            return f"COALESCE({left} / NULLIF({right}, 0), 0)"
        if term.sign == "per":
            return f"({left} / NULLIF({right}, 0))"
        return f"({left} {_SIGNS.get(term.sign, term.sign)} {right})"
    if isinstance(term, expressions.Reading):
        cell = _double(f"t.{_quoted(term.column)}")
        return cell if term.fill is None else f"COALESCE({cell}, {_double(repr(term.fill))})"
    if isinstance(term, expressions.Condition):
        return _double(_flag(_comparison(term, orders)))
    return _double(repr(term))


def _double(value: str) -> str:
    return f"CAST({value} AS DOUBLE PRECISION)"


def _among_answers(cell: str, condition: expressions.Condition, order: tuple[str, ...]) -> str:
    """List the answers that pass. One that is not in the order counts as a gap."""
    if condition.operator == "is missing":
        return f"({cell} IS NULL OR NOT ({_among_answers(cell, condition.opposite(), order)}))"
    passing = compress(order, condition.holds(np.arange(len(order), dtype=float)))
    listed = ", ".join(_quoted(answer, "'") for answer in passing)
    return f"{cell} IN ({listed})" if listed else "1 = 0"


def _comparison(condition: expressions.Condition, orders: Orders) -> str:
    # Without its table, SQLite would take the name of a column that is not there for text.
    cell, value = f"t.{_quoted(condition.column)}", condition.value
    sign = _SIGNS.get(condition.operator, condition.operator)
    if column := orders.get(condition.column):
        return _among_answers(cell, condition, column.categories)
    if value is None:
        return f"{cell} {sign}"
    if not isinstance(value, pd.Timestamp):
        constant = _quoted(value, "'") if isinstance(value, str) else repr(value)
        return f"{cell} {sign} {constant}"
    # SQLite compares dates as text, in which midnight has a short and a long spelling.
    long = value.isoformat(" ")
    short = long.removesuffix(" 00:00:00")
    if sign in ("=", "<>"):
        return f"{cell} {'NOT ' * (sign == '<>')}BETWEEN '{short}' AND '{long}'"
    return f"{cell} {sign} '{short if sign in ('<', '>=') else long}'"
