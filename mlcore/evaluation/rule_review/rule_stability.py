"""What several rule sets have in common."""

from collections import Counter
from collections.abc import Hashable, Sequence
from dataclasses import replace
from typing import NamedTuple

import numpy as np
import pandas as pd

from mlcore.evaluation.inspection import Inspection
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
from mlcore.rules.rule import ALIKE
from mlcore.rules.ruleset import Rule, RuleSet

_DIRECTIONS = {">": "above", "≥": "above", "<": "below", "≤": "below"}


class Changes(NamedTuple):
    """A weighted rule goes by its strongest vote, and its points may differ without a change."""

    came: list[Rule]
    went: list[Rule]
    moved: list[tuple[Rule, Rule]]
    """Before and after, where only thresholds differ."""


def changes(before: RuleSet, after: RuleSet) -> Changes:
    old, new = ({(rule.body, own.claim(rule)): rule for rule in own} for own in (before, after))
    found = Changes([], [rule for key, rule in old.items() if key not in new], [])
    kinds = [(_shape(without_not(rule.body)), before.claim(rule)) for rule in found.went]
    for rule in (rule for key, rule in new.items() if key not in old):
        if (kind := (_shape(without_not(rule.body)), after.claim(rule))) in kinds:
            found.moved.append((found.went.pop(kinds.index(kind)), rule))
            kinds.remove(kind)
        else:
            found.came.append(rule)
    return found


def times_found(tried: Inspection, rule_sets: Sequence[RuleSet]) -> Counter[tuple[int, str | None]]:
    """Count, for each of `tried.votes`, the sets that have it or its like.

    Its like votes the same way, and differs only in thresholds or covers much the same rows.
    """
    counts, train = Counter[tuple[int, str | None]](), tried.split.train
    for rules in rule_sets:
        covers = tried.covers([rule.body for rule in rules])[:, train]
        kinds, rivals = set(), dict[Hashable, list[int]]()
        for place, vote in ((p, vote) for p, rule in enumerate(rules) for vote in _votes(rule)):
            kinds.add(_kind(vote))
            rivals.setdefault(_side(vote), []).append(place)
        for place, label in tried.votes:
            own = tried.fired[train, place]
            votes = (v for v in _votes(tried.rules[place]) if label in (None, *v.labels))
            counts[place, label] += all(
                _kind(vote) in kinds or _has_like(own, covers[rivals.get(_side(vote), [])])
                for vote in votes
            )
    return counts


def _has_like(cover: np.ndarray, others: np.ndarray) -> bool:
    return bool(((others & cover).sum(axis=1) >= ALIKE * (others | cover).sum(axis=1)).any())


def recurring_rules(rule_sets: Sequence[RuleSet]) -> pd.DataFrame:
    """Return each rule, a label at a time, with the places of the sets that have it.

    Rules count as one if they differ only in their thresholds and points. The first is shown.
    """
    texts: dict[Hashable, str] = {}
    holders: dict[Hashable, set[int]] = {}
    for place, rules in enumerate(rule_sets):
        for rule in rules:
            for vote in _votes(rule):
                if (key := _kind(vote)) not in texts:
                    texts[key] = rules.rule_text(vote)
                holders.setdefault(key, set()).add(place)
    rows = [(text, len(holders[key]), sorted(holders[key])) for key, text in texts.items()]
    table = pd.DataFrame(rows, columns=["rule", "count", "sets"])
    return table.sort_values("count", ascending=False, kind="stable", ignore_index=True)


def recurring_features(rule_sets: Sequence[RuleSet]) -> pd.DataFrame:
    """Return each feature that is used, with the number of sets that use it."""
    counts = Counter(column.name for rules in rule_sets for column in rules.used_columns)
    return pd.DataFrame(counts.most_common(), columns=["feature", "count"])


def _votes(rule: Rule) -> list[Rule]:
    votes = rule.votes.items()
    return [replace(rule, labels=(label,), weights=(w,)) for label, w in votes] or [rule]


def _side(vote: Rule) -> Hashable:
    return vote.labels, sum(vote.weights) > 0


def _kind(vote: Rule) -> Hashable:
    return _shape(without_not(vote.body)), _side(vote)


def _shape(body: Expression) -> Hashable:
    if isinstance(body, Condition):
        return body.column, _DIRECTIONS.get(body.operator, (body.operator, body.value))
    if isinstance(body, Formula) and depth(body.term) == 1:
        return body.term, _DIRECTIONS[body.operator]
    if isinstance(body, Formula):
        return frozenset(reading.column for reading in readings(body))
    assert not isinstance(body, Not)
    return isinstance(body, And), frozenset(map(_shape, body.terms))
