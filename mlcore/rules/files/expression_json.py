"""A rule's IF part and its genes as JSON, both ways.

A condition is `[column, operator, value]`. Everything else is an object whose key says what it is:
`{"and": […]}`, `{"not": …}`, `{"formula": [term, operator, value]}`, `{"×": [left, right]}`.
"""

import math
import re
from collections.abc import Collection
from typing import Any, get_args

import pandas as pd

from mlcore.data.columns import Column, Kind
from mlcore.rules import expressions
from mlcore.rules.files.json_faults import require
from mlcore.rules.rule import FormulaGene, Gene

ColumnsByName = dict[str, Column]

_INEQUALITIES = "<", "≤", ">", "≥"


def write_gene(gene: Gene | FormulaGene) -> dict[str, Any]:
    if isinstance(gene, FormulaGene):
        term = None if gene.tree is None else _write_term(gene.tree)
        return {"head": gene.head, "tail": gene.tail, "term": term}
    return {
        "head": gene.head,
        "tail": [
            [subject if isinstance(subject, str) else _write_term(subject), _write_constant(value)]
            for subject, value in gene.tail
        ],
        "tree": None if gene.tree is None else write_expression(gene.tree),
    }


def _write_term(term: expressions.Term) -> Any:
    if isinstance(term, expressions.Operation):
        return {term.sign: [_write_term(term.left), _write_term(term.right)]}
    if isinstance(term, expressions.ColumnValue):
        return {"column": term.column, "fill": term.fill}
    return write_expression(term) if isinstance(term, expressions.Condition) else term


def write_expression(expression: expressions.Expression) -> Any:
    if isinstance(expression, expressions.Formula):
        return {"formula": [_write_term(expression.term), expression.operator, expression.value]}
    if isinstance(expression, expressions.Condition):
        return [expression.column, expression.operator, _write_constant(expression.value)]
    if isinstance(expression, expressions.Not):
        return {"not": write_expression(expression.term)}
    terms = [write_expression(term) for term in expression.terms]
    return {"and" if isinstance(expression, expressions.And) else "or": terms}


def _write_constant(value: expressions.ComparedValue) -> Any:
    return value.isoformat() if isinstance(value, pd.Timestamp) else value


def read_gene(entry: dict[str, Any], columns: ColumnsByName) -> Gene | FormulaGene:
    head = tuple(map(str, entry["head"]))
    if "term" in entry:
        term = None if entry["term"] is None else _read_term(entry["term"], columns)
        return FormulaGene(head=head, tail=tuple(map(str, entry["tail"])), tree=term)
    tail = tuple(_read_terminal(subject, value, columns) for subject, value in entry["tail"])
    tree = None if entry["tree"] is None else read_expression(entry["tree"], columns)
    return Gene(head=head, tail=tail, tree=tree)


def _read_terminal(
    subject: Any, value: Any, columns: ColumnsByName
) -> tuple[str | expressions.Term, expressions.ComparedValue]:
    if isinstance(subject, str):
        return subject, _read_constant(value, _column(subject, columns))
    law = _read_term(subject, columns)
    require(expressions.depth(law) == 1, "a gene holds a formula that is no law")
    return law, _read_number(value)


def _read_term(entry: Any, columns: ColumnsByName) -> expressions.Term:
    if isinstance(entry, list):
        return _read_condition(entry, columns)
    if not isinstance(entry, dict):
        return _read_number(entry)
    if "column" in entry:
        kind = _column(entry["column"], columns).kind
        require(kind == "number", "a formula's column holds no numbers")
        fill = None if entry["fill"] is None else _read_number(entry["fill"])
        return expressions.ColumnValue(entry["column"], fill)
    ((sign, (left, right)),) = entry.items()
    require(sign in get_args(expressions.Sign), f"the sign {sign!r} is unknown")
    return expressions.Operation(sign, _read_term(left, columns), _read_term(right, columns))


def _read_condition(entry: list[Any], columns: ColumnsByName) -> expressions.Condition:
    name, operator, value = entry
    column = _column(name, columns)
    require(operator in expressions.OPPOSITE, f"the operator {operator!r} is unknown")
    if value is None:
        makes_sense = operator in ("is missing", "is known")
    else:
        makes_sense = operator in _operators_with_value(column.kind)
    require(makes_sense, f"{entry} makes no sense")
    return expressions.Condition(name, operator, _read_constant(value, column))


def _column(name: str, columns: ColumnsByName) -> Column:
    require(name in columns, f"the column {name!r}, which a rule reads, is missing")
    return columns[name]


def _operators_with_value(kind: Kind) -> Collection[str]:
    if verb := expressions.FINDING.get(kind):
        return verb, expressions.OPPOSITE[verb]
    if kind == "category":
        return "=", "≠"
    return "=", "≠", *_INEQUALITIES


def read_expression(entry: Any, columns: ColumnsByName) -> expressions.Expression:
    if isinstance(entry, list):
        return _read_condition(entry, columns)
    if "formula" in entry:
        term, operator, value = entry["formula"]
        require(operator in _INEQUALITIES, f"a formula cannot be compared by {operator!r}")
        return expressions.Formula(_read_term(term, columns), operator, _read_number(value))
    if "not" in entry:
        return expressions.Not(read_expression(entry["not"], columns))
    if "and" in entry:
        return expressions.And(tuple(read_expression(term, columns) for term in entry["and"]))
    return expressions.Or(tuple(read_expression(term, columns) for term in entry["or"]))


def _read_constant(value: Any, column: Column) -> expressions.ComparedValue:
    if value is None:
        return None
    if column.kind == "ordered":
        return column.level(value)
    if column.kind not in ("number", "date"):
        return str(value)
    if column.kind == "date":
        require(bool(re.match(r"\d{4}-", value)), f"the date {value!r} is not written year first")
        date = pd.Timestamp(value)
        require(isinstance(date, pd.Timestamp) and date.tz is None, f"{value!r} is no date")
        return date
    return _read_number(value)


def _read_number(value: Any) -> float:
    require(math.isfinite(value), "a number is not finite")
    return float(value)
