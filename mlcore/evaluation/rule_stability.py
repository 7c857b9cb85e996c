"""What several rule sets have in common."""

from collections import Counter
from collections.abc import Hashable, Sequence
from dataclasses import replace

import pandas as pd

from mlcore.rules.expressions import (
    And,
    Condition,
    Expression,
    Formula,
    Not,
    depth,
    readings,
    without_not,
)
from mlcore.rules.ruleset import RuleSet

_DIRECTIONS = {">": "above", "≥": "above", "<": "below", "≤": "below"}


def recurring_rules(rule_sets: Sequence[RuleSet]) -> pd.DataFrame:
    """Return each rule, a label at a time, with the places of the sets that have it.

    Rules count as one if they differ only in their thresholds and points. The first is shown.
    """
    texts: dict[Hashable, str] = {}
    holders: dict[Hashable, set[int]] = {}
    for place, rules in enumerate(rule_sets):
        for rule in rules:
            shape = _shape(without_not(rule.body))
            for label, weight in zip(rule.labels, rule.weights, strict=True):
                key = shape, label, weight > 0
                if key not in texts:
                    texts[key] = rules.rule_text(replace(rule, labels=(label,), weights=(weight,)))
                holders.setdefault(key, set()).add(place)
    rows = [(text, len(holders[key]), sorted(holders[key])) for key, text in texts.items()]
    table = pd.DataFrame(rows, columns=["rule", "count", "sets"])
    return table.sort_values("count", ascending=False, kind="stable", ignore_index=True)


def recurring_features(rule_sets: Sequence[RuleSet]) -> pd.DataFrame:
    """Return each feature that is used, with the number of sets that use it."""
    counts = Counter(column.name for rules in rule_sets for column in rules.used_columns)
    return pd.DataFrame(counts.most_common(), columns=["feature", "count"])


def _shape(body: Expression) -> Hashable:
    if isinstance(body, Condition):
        return body.column, _DIRECTIONS.get(body.operator, (body.operator, body.value))
    if isinstance(body, Formula) and depth(body.term) == 1:
        return body.term, _DIRECTIONS[body.operator]
    if isinstance(body, Formula):
        return frozenset(reading.column for reading in readings(body))
    assert not isinstance(body, Not)
    return isinstance(body, And), frozenset(map(_shape, body.terms))
