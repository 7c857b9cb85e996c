"""A rule set as a Python module with no dependencies. Users' text appears only in literals."""

import inspect
from collections.abc import Mapping

import pandas as pd

from mlcore.data import categories, items, spelling, words
from mlcore.data.columns import SEARCHED, Column, Level
from mlcore.data.kinds.gaps import GAP_WORDS
from mlcore.rules import expressions
from mlcore.rules.codegen.probabilities import (
    FARTHEST_LOGIT,
    baselines,
    class_shares,
    intercepts,
    raised_by_rules,
)
from mlcore.rules.ruleset import RuleSet
from mlcore.support.normal_forms import normalize

_SIGNS = {">": ">", "≥": ">=", "<": "<", "≤": "<=", "=": "==", "+": "+", "−": "-", "×": "*"}

_HEAD = '''"""Multi-label rules, exported by rulescope.

{how}
"""
{imports}
GAP = float("nan")  # No comparison with a gap holds.
'''

_READERS = {
    "number": '''
def number(value):
    """A duration is its seconds, and true is 1."""
    if is_gap(value) or str(value).strip().lower() in GAP_WORDS:
        return GAP
    if hasattr(value, "total_seconds"):
        return value.total_seconds()
    # By way of text, a 32-bit 0.1 stays 0.1.
    return float({"true": 1, "false": 0}.get(word := str(value).strip().lower(), word))
''',
    "category": '''
def category(*known):
    """pandas reads some words as NaN unless it is told not to. None is always a gap."""
    lost = [word for word in known if word in NAN_TO_PANDAS]

    def read(value):
        if lost and value is not None and is_gap(value):
            raise ValueError(
                f"NaN may be a gap or the category {lost[0]!r}. Read the file with "
                "keep_default_na=False, or give None for a gap."
            )
        if is_gap(value):
            return GAP
        if not isinstance(value, str) or value in known:
            return category_of(value, known)
        return GAP if tidy(value) in ("", "?") else tidy(value)

    return read
''',
    "date": '''
def date(value):
    """Return the seconds since 1970 of a date or its ISO text, in UTC unless it has a zone."""
    if is_gap(value) or str(value).strip().lower() in GAP_WORDS:
        return GAP
    moment = datetime.fromisoformat(str(getattr(value, "start_time", value)).strip())
    return moment.replace(tzinfo=moment.tzinfo or timezone.utc).timestamp()
''',
    "text": '''
def text(value):
    """A gap has no words, and a text with no words is a gap."""
    found = "" if is_gap(value) else spaced(category_name(value))
    return found if found.strip() else GAP
''',
    "list": """
def listing(*known):
    def read(value):
        is_listed = isinstance(value, str) or hasattr(value, "__iter__") or not is_gap(value)
        return (is_listed and items_of(value, known)) or GAP

    return read
""",
    "ordered": '''
def ordered(*order):
    """Read an answer as its place in an order. One that has none is a gap."""
    name = category(*order)
    return lambda value: order.index(name(value)) if name(value) in order else GAP
''',
}
_WITH_GAPS = '''
def with_gaps(read, *gaps):
    """Some values mean no answer, however they are spelt."""

    def key(value):
        word = str(value).strip().removesuffix(" 00:00:00").replace("\\u2212", "-")
        try:
            return float(word)
        except ValueError:
            return " ".join(word.replace("_", " ").replace("\\u2019", "'").casefold().split())

    keys = set(map(key, gaps))
    return lambda value: GAP if key(value) in keys else read(value)
'''
_WRITTEN = '''
def written(thousands, decimal):
    """Read text such as 1.234,5 as the training file wrote it."""
    marks = str.maketrans(decimal, ".", thousands)
    return lambda value: number(value.translate(marks) if isinstance(value, str) else value)
'''
_FINDS = """
def finds(value, sought):
    return value is not GAP and sought in value
"""
_COPIED = {
    "category": (
        normalize,
        spelling.tidy,
        categories.category_name,
        categories.spellings,
        categories.category_of,
    ),
    "text": (normalize, categories.category_name, words.parted, words.spaced),
    "list": (
        normalize,
        spelling.tidy,
        spelling.spell,
        items.is_bracketed,
        items.names_in,
        items.bracketed_items,
        items.split_items,
        items.items_of,
    ),
}
_IMPORTS = {
    "import ast": {"list"},
    "import json": {"list"},
    "import math": {"logistic"},
    "import re": {"list"},
    "import unicodedata": {"category", "text", "list"},
    "from collections.abc import Collection": {"category"},
    "from collections.abc import Container": {"list"},
    "from contextlib import suppress": {"category", "list"},
    "from datetime import datetime, timezone": {"date"},
    "from functools import cache": {"text"},
    "from itertools import groupby": {"category", "text", "list"},
    "from numbers import Real": {"category"},
    "from typing import Literal": {"category", "text", "list"},
}
NAN_TO_PANDAS = ["#N/A", "#NA", "-NaN", "-nan", "<NA>", "N/A", "NA", "NULL", "NaN", "None"]
NAN_TO_PANDAS += ["n/a", "nan", "null"]

_IS_GAP = """
def is_gap(value):
    # NaN, and the gaps of pandas, do not equal themselves.
    return value is None or str(value == value) != "True"
"""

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

_LOWER_GRADES = """
def with_lower_grades(labels):
    return set(GRADES[: max(map(GRADES.index, labels), default=-1) + 1])
"""

_PREDICT = '''
def cell(row, name):
    try:
        return COLUMNS[name](row[name])
    except (TypeError, ValueError) as error:
        raise ValueError(f"Column {name!r}: {error}") from error


def predict(row: dict) -> set[str]:
    """Return a row's labels. It needs a value for each of COLUMNS: None, NaN or "" for a gap."""
    x = {name: cell(row, name) for name in COLUMNS}
'''

_PREDICT_PROBA = '''
def predict_proba(row: dict) -> dict[str, float]:
    """Return each label's probability, for a row such as `predict` takes."""
    x = {name: cell(row, name) for name in COLUMNS}
'''

_LOGISTIC = f"""
def logistic(logit):
    return 1 / (1 + math.exp(min(-logit, {FARTHEST_LOGIT})))  # Much more would overflow.
"""

_OTHER_CLASSES = '''
def other_classes(scale, cap):
    """They share what a rule leaves, but none gets as much as the rule's class."""
    return {name: min(baseline * scale, cap) for name, baseline in BASELINES.items()}
'''


def to_python(rules: RuleSet, probabilities: bool) -> str:
    kinds: set[str] = {column.kind for column in rules.used_columns}
    kinds |= {"category"} if "ordered" in kinds else set()
    needs = kinds | ({"logistic"} if probabilities and rules.voting_kind.has_points else set())
    imports = "".join(f"{line}\n" for line, users in _IMPORTS.items() if users & needs)
    imports = imports and f"\n{imports}"
    columns = "".join(f"    {column.name!r}: {_reader(column)},\n" for column in rules.used_columns)
    tables = f"\nCOLUMNS = {{\n{columns}}}\n"
    if rules.voting_kind.has_points:
        name, points = rules.label_points
        tables += _table(name, dict(zip(rules.labels, points, strict=True)))
    copied = dict.fromkeys(own for kind in _COPIED if kind in kinds for own in _COPIED[kind])
    readers = [f"\n{inspect.getsource(function)}" for function in copied]
    readers += [source for kind, source in _READERS.items() if kind in kinds]
    notations = [column.notation for column in rules.used_columns]
    readers += [_WITH_GAPS] * any(notation.gaps for notation in notations)
    readers += [_WRITTEN] * any(map(_has_other_marks, rules.used_columns))
    readers += [_FINDS] * bool(kinds & {*SEARCHED})
    readers += _arithmetic(rules)
    if rules.graded:
        tables += f"\nGRADES = {list(rules.labels)!r}\n"
        readers.append(_LOWER_GRADES)
    head = _HEAD.format(how=rules.how_rules_combine.replace(": ", ":\n"), imports=imports)
    head += f"GAP_WORDS = {sorted({*GAP_WORDS, '?'})!r}\n" * bool(kinds & {"number", "date"})
    head += f"NAN_TO_PANDAS = {NAN_TO_PANDAS!r}\n" * ("category" in kinds)
    parts = [head, _IS_GAP, *readers, tables, _PREDICT + _indented(_label_statements(rules))]
    if probabilities:
        parts += _probability_parts(rules)
    return "\n".join(parts)


def _arithmetic(rules: RuleSet) -> list[str]:
    """Return the functions that the formulas call."""
    parts: list[expressions.Expression | expressions.Term] = [rule.body for rule in rules]
    for part in parts:
        parts.extend(expressions.children(part))
    signs = {part.sign for part in parts if isinstance(part, expressions.Operation)}
    fills = any(
        isinstance(part, expressions.ColumnValue) and part.fill is not None for part in parts
    )
    return [_FILLED] * fills + [_QUOTIENT] * ("÷" in signs) + [_PER] * ("per" in signs)


def _has_other_marks(column: Column) -> bool:
    notation = column.notation
    return column.kind == "number" and (notation.decimal == "," or bool(notation.thousands))


def _reader(column: Column) -> str:
    if gaps := column.notation.gaps:
        return f"with_gaps({_plain_reader(column)}, {', '.join(map(repr, gaps))})"
    return _plain_reader(column)


def _plain_reader(column: Column) -> str:
    if _has_other_marks(column):
        thousands = column.notation.thousands
        return f"written({thousands!r}, {'.' if thousands == ',' else ','!r})"
    if column.kind == "list":  # Only an item that could be taken for a list needs to be known.
        known = [own for own in column.categories if items.items_of(own, ()) != {own}]
        return f"listing({', '.join(map(repr, known))})"
    if column.kind in ("category", "ordered"):
        return f"{column.kind}({', '.join(map(repr, column.categories))})"
    return column.kind


def _label_statements(rules: RuleSet) -> list[str]:
    weighted = rules.voting_kind.has_points
    if rules.ranks_labels:
        start = "points = dict(STARTS)"
        chosen = f"set(sorted(points, key=lambda label: -points[label])[:{rules.decision.k}])"
    elif weighted:
        start = "points = dict.fromkeys(NEEDS, 0)"
        chosen = "{label for label in NEEDS if points[label] >= NEEDS[label]}"
    else:
        start, chosen = "labels = set()", "labels"
    if rules.otherwise is not None:
        start, chosen = "# The first rule that holds decides.", f"{{{rules.otherwise!r}}}"
    given = "with_lower_grades({})" if rules.graded else "{}"
    if weighted:
        votes = _points_added(rules)
    elif rules.voting_kind.is_ordered:
        votes = [["return " + given.format(f"set({list(rule.labels)!r})")] for rule in rules]
    else:
        giving = {label: set(rules.giving(label)) for label in rules.labels}
        votes = [
            [f"labels.add({label!r})" for label in rule.labels if place in giving[label]]
            for place, rule in enumerate(rules)
        ]
    return [start, *_if_rules_hold(rules, votes), f"return {given.format(chosen)}"]


def _probability_parts(rules: RuleSet) -> list[str]:
    """Return `predict_proba`, after the constants and functions that only it needs."""
    if rules.voting_kind.has_points:
        constants = _table("INTERCEPTS", intercepts(rules))
        constants += f"POINTS_PER_LOGIT = {float(rules.points_per_logit)!r}\n"
        parts = [constants, _LOGISTIC]
        statements = [
            "points = dict.fromkeys(INTERCEPTS, 0)",
            *_if_rules_hold(rules, _points_added(rules)),
            "logits = dict(INTERCEPTS)",
            "for name in logits:",
            "    logits[name] += points[name] / POINTS_PER_LOGIT",
        ]
        if rules.graded:
            statements += [
                "for place, name in enumerate(GRADES):",
                "    logits[name] = max(logits[grade] for grade in GRADES[place:])",
            ]
        statements.append("return {name: logistic(logit) for name, logit in logits.items()}")
    else:
        parts = [_table("BASELINES", baselines(rules))]
        if rules.voting_kind.is_exclusive:
            parts.append(_OTHER_CLASSES)
        statements = _probabilities_without_points(rules)
    return [*parts, _PREDICT_PROBA + _indented(statements)]


def _probabilities_without_points(rules: RuleSet) -> list[str]:
    if rules.voting_kind.is_exclusive:
        votes = [
            [f"return other_classes({scale!r}, {cap!r}) | {{{rule.labels[0]!r}: {probability!r}}}"]
            for rule, (probability, scale, cap) in zip(rules, class_shares(rules), strict=True)
        ]
    elif rules.voting_kind.is_ordered:
        votes = [[f"return BASELINES | {raised!r}"] for raised in raised_by_rules(rules)]
    else:
        votes = [
            [f"highest[{name!r}] = max(highest[{name!r}], {to!r})" for name, to in raised.items()]
            for raised in raised_by_rules(rules)
        ]
        return ["highest = dict(BASELINES)", *_if_rules_hold(rules, votes), "return highest"]
    return [*_if_rules_hold(rules, votes), "return dict(BASELINES)"]


def _points_added(rules: RuleSet) -> list[list[str]]:
    return [
        [f"points[{label!r}] += {weight:.0f}" for label, weight in rule.votes.items()]
        for rule in rules
    ]


def _if_rules_hold(rules: RuleSet, votes: list[list[str]]) -> list[str]:
    """Put each rule's statements under its test. A rule that has none is left out."""
    lines = []
    for number, rule, statements in zip(rules.numbers, rules, votes, strict=True):
        if statements:
            lines.append(f"if {_test(rule.body)}:  # rule {number}{', edited' * rule.edited}")
            lines += [f"    {statement}" for statement in statements]
    return lines


def _table(name: str, values: Mapping[str, float]) -> str:
    entries = "".join(f"    {label!r}: {value!r},\n" for label, value in values.items())
    return f"\n{name} = {{\n{entries}}}\n"


def _indented(lines: list[str]) -> str:
    return "".join(f"    {line}\n" for line in lines)


def _test(expression: expressions.Expression, nested: bool = False) -> str:
    if isinstance(expression, expressions.Condition):
        return _comparison(expression)
    if isinstance(expression, expressions.Formula):
        return f"{_term(expression.term)} {_SIGNS[expression.operator]} {expression.value!r}"
    if isinstance(expression, expressions.Not):
        return _test(expressions.without_not(expression), nested)
    is_and = isinstance(expression, expressions.And)
    word, empty = (" and ", "True") if is_and else (" or ", "False")
    text = word.join(_test(term, nested=True) for term in expression.terms) or empty
    return f"({text})" if nested else text


def _term(term: expressions.Term) -> str:
    if isinstance(term, expressions.Operation):
        left, right = _term(term.left), _term(term.right)
        if term.sign == "÷":
            return f"quotient({left}, {right})"
        if term.sign == "per":
            return f"per({left}, {right})"
        return f"({left} {_SIGNS[term.sign]} {right})"
    if isinstance(term, expressions.ColumnValue):
        cell = f"x[{term.column!r}]"
        return cell if term.fill is None else f"filled({cell}, {term.fill!r})"
    return f"float({_comparison(term)})" if isinstance(term, expressions.Condition) else repr(term)


def _comparison(condition: expressions.Condition) -> str:
    cell, value = f"x[{condition.column!r}]", condition.value
    if value is None:
        return f"{cell} is GAP" if condition.operator == "is missing" else f"{cell} is not GAP"
    constant = f"date({value.isoformat()!r})" if isinstance(value, pd.Timestamp) else repr(value)
    if (sought := condition.sought) is not None:
        return "not " * condition.operator.startswith("does") + f"finds({cell}, {sought!r})"
    if isinstance(value, Level):
        constant = f"COLUMNS[{condition.column!r}]({constant})"
    if condition.operator == "≠":
        return f"{cell} not in (GAP, {constant})"
    return f"{cell} {_SIGNS[condition.operator]} {constant}"
