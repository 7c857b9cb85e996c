"""A rule set as a text file, with the few lines more that let text_file.py read it back."""

import json
from collections.abc import Iterable
from typing import Any

from mlcore.data.columns import Column
from mlcore.rules.expressions import Condition, readings
from mlcore.rules.files.trimming import trimmed
from mlcore.rules.ruleset import RuleSet
from mlcore.rules.text.printing import name_text
from mlcore.rules.voting import POINTS_PER_LOGIT


def write_text(rules: RuleSet) -> str:
    listed = str(rules).split("\n")
    if rules.numbers != tuple(range(1, len(rules) + 1)):  # Or else counting tells them.
        listed[: len(rules)] = map("{}. {}".format, rules.numbers, listed)
    lines = [f"# {rules.how_rules_combine}", *listed]
    if more := [*_label_lines(rules), *_column_lines(rules)]:
        lines += ["", *more]
    return "\n".join(lines) + "\n"


def _label_lines(rules: RuleSet) -> list[str]:
    lines = []
    given = dict.fromkeys(label for rule in rules for label in rule.labels)
    # With points, each label has had its line, in their order.
    are_told = rules.voting_kind.has_points or tuple(given) == rules.labels
    if rules.graded or not are_told:
        lines.append(f"{'GRADES' if rules.graded else 'LABELS'} {_listed(rules.labels)}")
    if rules.ranks_labels and rules.points_per_logit != POINTS_PER_LOGIT:
        lines.append(f"SCALE {float(rules.points_per_logit)!r}")
    return lines


def _column_lines(rules: RuleSet) -> list[str]:
    """Describe the columns that the rules do not describe themselves. Like ones share a line."""
    named: dict[str, set[Any]] = {}
    for reading in (found for rule in rules for found in readings(rule.body)):
        if not isinstance(reading, Condition):
            named.setdefault(reading.column, set())
        elif reading.value is not None:  # A test for a gap suits a column of any kind.
            named.setdefault(reading.column, set()).add(reading.value)
    names_by_description: dict[str, list[str]] = {}
    for column in trimmed(rules, most_choices=0).used_columns:
        description = _description(column, named.get(column.name, set()))
        if description != column.kind or column.name not in named:
            names_by_description.setdefault(description, []).append(column.name)
    return [f"READ {_listed(names)} AS {how}" for how, names in names_by_description.items()]


def _description(column: Column, named: set[Any]) -> str:
    text: str = column.kind
    if column.kind == "ordered" or not named.issuperset(column.categories):
        text += f" {{{_listed(column.categories)}}}"
    if notation := column.notation.to_json():
        parts = (f"{part} {_value_text(value)}" for part, value in notation.items())
        text += f" WITH {', '.join(parts)}"
    return text


def _value_text(value: str | bool | tuple[str, ...]) -> str:
    if isinstance(value, str):
        return name_text(value)
    return json.dumps(value) if isinstance(value, bool) else f"{{{_listed(dict.fromkeys(value))}}}"


def _listed(names: Iterable[str]) -> str:
    return ", ".join(map(name_text, names))
