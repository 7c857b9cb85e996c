"""Rules that each look for a term in one column, and give the same labels, read as one."""

from collections.abc import Hashable, Sequence

import numpy as np

from mlcore.rules.estimates import as_weights
from mlcore.rules.expressions import FINDING, Condition, Expression, Or, alternatives
from mlcore.rules.ruleset import Rule
from mlcore.rules.simplify import simplify


def join_alternatives(rules: Sequence[Rule], coverages: Sequence[int]) -> list[Rule]:
    """Under `any` this changes no prediction. A joined rule stands where its first part stood.

    Its probabilities are the mean of its parts', weighted by the rows that each covers.
    """
    groups: dict[Hashable, list[int]] = {}
    for place, rule in enumerate(rules):
        column = _searched_column(rule.body)
        key = place if column is None else (column, frozenset(rule.labels))
        groups.setdefault(key, []).append(place)
    return [
        _joined([rules[place] for place in group], [coverages[place] for place in group])
        for group in groups.values()
    ]


def _joined(rules: list[Rule], coverages: list[int]) -> Rule:
    if len(rules) == 1:
        return rules[0]
    labels = rules[0].labels
    probabilities = [[rule.weights[rule.labels.index(label)] for label in labels] for rule in rules]
    weights = as_weights(np.average(probabilities, axis=0, weights=coverages))
    parts = tuple(part for rule in rules for part in alternatives(rule.body))
    return Rule(simplify(Or(parts)), labels, tuple(weights.tolist()))


def _searched_column(body: Expression) -> str | None:
    """Return the column, if the body only asks whether it has one of some terms."""
    columns = set()
    for part in alternatives(body):
        if not (isinstance(part, Condition) and part.operator in FINDING.values()):
            return None
        columns.add(part.column)
    return columns.pop() if len(columns) == 1 else None
