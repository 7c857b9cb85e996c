"""A rule set as a text file, with the few lines more that let `reading.py` read it back."""

import json
from collections.abc import Iterable, Sequence

from mlcore.data.columns import Column
from mlcore.rules.expressions import ColumnReading, Condition
from mlcore.rules.files.trimming import trimmed
from mlcore.rules.ruleset import RuleSet
from mlcore.rules.text.printing import name_text
from mlcore.rules.voting import POINTS_PER_LOGIT


def write_text(rules: RuleSet) -> str:
    lines = str(rules).split("\n")
    # Rules that are read without numbers are counted from 1.
    if rules.numbers != tuple(range(1, len(rules) + 1)):
        for place, number in enumerate(rules.numbers):
            lines[place] = f"{number}. {lines[place]}"
    declarations = [*_label_lines(rules), *_column_lines(rules)]
    if declarations:
        lines += ["", *declarations]
    return "\n".join([f"# {rules.how_rules_combine}", *lines]) + "\n"


def _label_lines(rules: RuleSet) -> list[str]:
    """Return the lines GRADES, LABELS and SCALE, where the other lines do not say as much."""
    lines = []
    in_order_of_use = tuple(dict.fromkeys(label for rule in rules for label in rule.labels))
    # With points, each label has a line NEEDS or STARTS, in their order.
    is_order_clear = rules.voting_kind.has_points or in_order_of_use == rules.labels
    if rules.graded:
        lines.append(f"GRADES {_names_text(rules.labels)}")
    elif not is_order_clear:
        lines.append(f"LABELS {_names_text(rules.labels)}")
    if rules.ranks_labels and rules.points_per_logit != POINTS_PER_LOGIT:
        lines.append(f"SCALE {float(rules.points_per_logit)!r}")
    return lines


def _column_lines(rules: RuleSet) -> list[str]:
    """Return READ lines for the columns that the rules do not describe. Like ones share a line."""
    names_by_description: dict[str, list[str]] = {}
    for column in trimmed(rules, most_choices=0).used_columns:
        readings = rules.readings_by_column[column.name]
        description = _description(column, readings)
        # A test for a gap suits a column of any kind. Any other use shows the kind.
        only_tests_gaps = all(
            isinstance(reading, Condition) and reading.value is None for reading in readings
        )
        if description != column.kind or only_tests_gaps:
            names_by_description.setdefault(description, []).append(column.name)
    return [
        f"READ {_names_text(names)} AS {description}"
        for description, names in names_by_description.items()
    ]


def _description(column: Column, readings: Sequence[ColumnReading]) -> str:
    """Return what follows AS: the kind, any values that no rule names, and the notation."""
    text: str = column.kind
    named = {reading.value for reading in readings if isinstance(reading, Condition)}
    if column.kind == "ordered" or not named.issuperset(column.categories):
        text += f" {{{_names_text(column.categories)}}}"
    if notation := column.notation.to_json():
        fields = (f"{name} {_value_text(value)}" for name, value in notation.items())
        text += f" WITH {', '.join(fields)}"
    return text


def _value_text(value: str | bool | tuple[str, ...]) -> str:
    if isinstance(value, str):
        return name_text(value)
    if isinstance(value, bool):
        return json.dumps(value)
    return f"{{{_names_text(dict.fromkeys(value))}}}"


def _names_text(names: Iterable[str]) -> str:
    return ", ".join(map(name_text, names))
