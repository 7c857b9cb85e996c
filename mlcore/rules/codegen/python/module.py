"""The exported module: its head, its tables, `predict` and `predict_proba`."""

from collections.abc import Mapping

from mlcore.rules.codegen.probabilities import (
    FARTHEST_LOGIT,
    baselines,
    class_shares,
    intercepts,
    raised_by_rules,
)
from mlcore.rules.codegen.python import cells
from mlcore.rules.codegen.python.conditions import arithmetic_functions, python_test
from mlcore.rules.ruleset import RuleSet

_HEAD = '''"""Multi-label rules, exported by rulescope.

{how}
"""
{imports}
GAP = float("nan")  # No comparison with a gap holds.
'''

# Each import, with the kinds of column that need it. "logistic" is that function.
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
    parts = [
        _head(rules, probabilities),
        *cells.reader_functions(rules.used_columns),
        *arithmetic_functions(rule.body for rule in rules),
    ]
    tables = cells.columns_table(rules.used_columns)
    if rules.voting_kind.has_points:
        keyword, points = rules.label_points
        tables += _table(keyword, dict(zip(rules.labels, points, strict=True)))
    if rules.graded:
        tables += f"\nGRADES = {list(rules.labels)!r}\n"
        parts.append(_LOWER_GRADES)
    parts += [tables, _PREDICT + _indented(_label_statements(rules))]
    if probabilities:
        parts += _probability_parts(rules)
    return "\n".join(parts)


def _head(rules: RuleSet, probabilities: bool) -> str:
    """Return the module's docstring, imports and constants."""
    needs = cells.kinds_to_read(rules.used_columns)
    if probabilities and rules.voting_kind.has_points:
        needs.add("logistic")
    imports = "".join(f"{line}\n" for line, needed_by in _IMPORTS.items() if needed_by & needs)
    head = _HEAD.format(
        how=rules.how_rules_combine.replace(": ", ":\n"),
        imports=f"\n{imports}" if imports else "",
    )
    return head + cells.reader_constants(rules.used_columns)


def _label_statements(rules: RuleSet) -> list[str]:
    """Return the body of `predict`, from where the cells have been read."""

    def returning(labels: str) -> str:
        return f"return with_lower_grades({labels})" if rules.graded else f"return {labels}"

    if rules.voting_kind.has_points:
        if rules.ranks_labels:
            start = "points = dict(STARTS)"
            chosen = f"set(sorted(points, key=lambda label: -points[label])[:{rules.decision.k}])"
        else:
            start = "points = dict.fromkeys(NEEDS, 0)"
            chosen = "{label for label in NEEDS if points[label] >= NEEDS[label]}"
        return [start, *_if_rules_hold(rules, _points_added(rules)), returning(chosen)]
    if rules.voting_kind.is_ordered:
        votes = [[returning(f"set({list(rule.labels)!r})")] for rule in rules]
    else:
        votes = [
            [
                f"labels.add({label!r})"
                for label, weight in rule.votes.items()
                if not rules.is_muted(weight)
            ]
            for rule in rules
        ]
    tests = _if_rules_hold(rules, votes)
    if rules.otherwise is not None:
        return ["# The first rule that holds decides.", *tests, f"return {{{rules.otherwise!r}}}"]
    return ["labels = set()", *tests, returning("labels")]


def _probability_parts(rules: RuleSet) -> list[str]:
    """Return `predict_proba`, after the constants and functions that only it needs."""
    if rules.voting_kind.has_points:
        constants = _table("INTERCEPTS", intercepts(rules))
        constants += f"POINTS_PER_LOGIT = {float(rules.points_per_logit)!r}\n"
        return [constants, _LOGISTIC, _PREDICT_PROBA + _indented(_from_points(rules))]
    parts = [_table("BASELINES", baselines(rules))]
    if rules.voting_kind.is_exclusive:
        parts.append(_OTHER_CLASSES)
        statements = _from_class_rule(rules)
    elif rules.voting_kind.is_ordered:
        statements = _from_first_rule(rules)
    else:
        statements = _from_best_votes(rules)
    return [*parts, _PREDICT_PROBA + _indented(statements)]


def _from_points(rules: RuleSet) -> list[str]:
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
    return [*statements, "return {name: logistic(logit) for name, logit in logits.items()}"]


def _from_class_rule(rules: RuleSet) -> list[str]:
    votes = [
        [f"return other_classes({scale!r}, {cap!r}) | {{{rule.labels[0]!r}: {probability!r}}}"]
        for rule, (probability, scale, cap) in zip(rules, class_shares(rules), strict=True)
    ]
    return [*_if_rules_hold(rules, votes), "return dict(BASELINES)"]


def _from_first_rule(rules: RuleSet) -> list[str]:
    votes = [[f"return BASELINES | {raised!r}"] for raised in raised_by_rules(rules)]
    return [*_if_rules_hold(rules, votes), "return dict(BASELINES)"]


def _from_best_votes(rules: RuleSet) -> list[str]:
    votes = [
        [
            f"highest[{label!r}] = max(highest[{label!r}], {probability!r})"
            for label, probability in raised.items()
        ]
        for raised in raised_by_rules(rules)
    ]
    return ["highest = dict(BASELINES)", *_if_rules_hold(rules, votes), "return highest"]


def _points_added(rules: RuleSet) -> list[list[str]]:
    return [
        [f"points[{label!r}] += {weight:.0f}" for label, weight in rule.votes.items()]
        for rule in rules
    ]


def _if_rules_hold(rules: RuleSet, votes: list[list[str]]) -> list[str]:
    """Put each rule's statements, in `votes`, under its test. A rule with none is left out."""
    lines = []
    for number, rule, statements in zip(rules.numbers, rules, votes, strict=True):
        if statements:
            comment = f"rule {number}, edited" if rule.edited else f"rule {number}"
            lines.append(f"if {python_test(rule.body)}:  # {comment}")
            lines += [f"    {statement}" for statement in statements]
    return lines


def _table(name: str, values: Mapping[str, float]) -> str:
    entries = "".join(f"    {label!r}: {value!r},\n" for label, value in values.items())
    return f"\n{name} = {{\n{entries}}}\n"


def _indented(lines: list[str]) -> str:
    return "".join(f"    {line}\n" for line in lines)
