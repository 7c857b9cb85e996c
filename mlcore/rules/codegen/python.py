"""A rule set as a Python module with no dependencies. Users' text appears only in literals."""

import pandas as pd

from mlcore.rules import expressions
from mlcore.rules.ruleset import RuleSet

_SIGNS = {">": ">", "≥": ">=", "<": "<", "≤": "<=", "=": "==", "+": "+", "−": "-", "×": "*"}

_HEAD = '''"""Multi-label rules, exported by rulescope.

{how}
"""
{imports}
GAP = float("nan")  # No comparison with a gap holds.
'''

_READERS = {
    "number": """
def number(value):
    return GAP if is_gap(value) else float(value)
""",
    "category": """
def category(value):
    if is_gap(value):
        return GAP
    return str(int(value) if isinstance(value, float) and value.is_integer() else value)
""",
    "date": '''
def date(value):
    """Return the seconds since 1970 of a date or its ISO text, in UTC unless it has a zone."""
    if is_gap(value):
        return GAP
    moment = datetime.fromisoformat(str(value))
    return moment.replace(tzinfo=moment.tzinfo or timezone.utc).timestamp()
''',
}

_IS_GAP = """
def is_gap(value):
    # NaN, and the gaps of pandas, do not equal themselves.
    return value is None or str(value == value) != "True"
"""

_ARITHMETIC = """
def filled(value, fill):
    return fill if value is GAP else value


def quotient(top, bottom):
    return 0.0 if bottom == 0 or is_gap(top / bottom) else top / bottom
"""

_PREDICT = '''
def predict(row: dict) -> set[str]:
    """Return a row's labels. It needs a value for each of COLUMNS: None or NaN for a gap."""
    x = {name: read(row[name]) for name, read in COLUMNS.items()}
'''


def to_python(rules: RuleSet) -> str:
    kinds = {column.kind for column in rules.used_columns}
    imports = "\nfrom datetime import datetime, timezone\n" if "date" in kinds else ""
    columns = "".join(f"    {column.name!r}: {column.kind},\n" for column in rules.used_columns)
    tables = f"\nCOLUMNS = {{\n{columns}}}\n"
    if rules.voting_kind.has_points:
        name, points = rules._label_points
        entries = "".join(
            f"    {n!r}: {own},\n" for n, own in zip(rules.labels, points, strict=True)
        )
        tables += f"\n{name} = {{\n{entries}}}\n"
    readers = [source for kind, source in _READERS.items() if kind in kinds]
    tests = (test for rule in rules for test in expressions.conditions(rule.body))
    if any(isinstance(test, expressions.Formula) for test in tests):
        readers.append(_ARITHMETIC)
    head = _HEAD.format(how=rules.how_rules_combine.replace(": ", ":\n"), imports=imports)
    body = "".join(f"    {line}\n" for line in _statements(rules))
    return "\n".join([head, _IS_GAP, *readers, tables, _PREDICT + body])


def _statements(rules: RuleSet) -> list[str]:
    weighted = rules.voting_kind.has_points
    if rules.ranks_labels:
        start = "points = dict(STARTS)"
        chosen = f"set(sorted(points, key=lambda label: -points[label])[:{rules.decision.k}])"
    elif weighted:
        start = "points = dict.fromkeys(NEEDS, 0)"
        chosen = "{label for label in NEEDS if points[label] >= NEEDS[label]}"
    else:
        start, chosen = "labels = set()", "labels"
    lines = [start]
    for number, rule in enumerate(rules, 1):
        lines.append(f"if {_test(rule.body)}:  # rule {number}{', edited' * rule.edited}")
        if rules.voting_kind.is_ordered:
            lines.append(f"    return set({list(rule.labels)!r})")
            continue
        for label, weight in zip(rule.labels, rule.weights, strict=True):
            vote = f"points[{label!r}] += {weight:.0f}" if weighted else f"labels.add({label!r})"
            lines.append(f"    {vote}")
    return [*lines, f"return {chosen}"]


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
        return f"({left} {_SIGNS[term.sign]} {right})"
    if isinstance(term, expressions.Reading):
        cell = f"x[{term.column!r}]"
        return cell if term.fill is None else f"filled({cell}, {term.fill!r})"
    return f"float({_comparison(term)})" if isinstance(term, expressions.Condition) else repr(term)


def _comparison(condition: expressions.Condition) -> str:
    cell, value = f"x[{condition.column!r}]", condition.value
    if value is None:
        return f"{cell} is GAP" if condition.operator == "is missing" else f"{cell} is not GAP"
    constant = f"date({value.isoformat()!r})" if isinstance(value, pd.Timestamp) else repr(value)
    if condition.operator == "≠":
        return f"{cell} not in (GAP, {constant})"
    return f"{cell} {_SIGNS[condition.operator]} {constant}"
