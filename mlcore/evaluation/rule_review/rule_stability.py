"""What several rule sets have in common.

Two IF parts have the same *shape* if they differ only in their thresholds. A *vote* is a rule cut
down to one of its labels, and its *side* is that label and whether it is for or against.
"""

from collections import Counter, defaultdict
from collections.abc import Hashable, Sequence
from typing import NamedTuple

import pandas as pd

from mlcore.evaluation.inspection import Inspection, VoteKey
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
from mlcore.support.arrays import Flags

_DIRECTIONS = {">": "above", "≥": "above", "<": "below", "≤": "below"}


class Changes(NamedTuple):
    """A weighted rule goes by its strongest vote, and its points may differ without a change."""

    came: list[Rule]
    went: list[Rule]
    moved: list[tuple[Rule, Rule]]
    """Before and after, where only thresholds differ."""


def changes(before: RuleSet, after: RuleSet) -> Changes:
    went = _rules_not_in(before, after)
    patterns_that_went = [(_shape(rule.body), before.claim(rule)) for rule in went]
    came, moved = [], []
    for rule in _rules_not_in(after, before):
        pattern = _shape(rule.body), after.claim(rule)
        if pattern in patterns_that_went:
            place = patterns_that_went.index(pattern)
            del patterns_that_went[place]
            moved.append((went.pop(place), rule))
        else:
            came.append(rule)
    return Changes(came=came, went=went, moved=moved)


def times_found(tried: Inspection, rule_sets: Sequence[RuleSet]) -> Counter[VoteKey]:
    """Count, for each of `tried.votes`, the sets that have it or one like it.

    A vote is like another if it is on the same side, and has the same shape or covers much the same
    training rows.
    """
    counts = Counter[VoteKey]()
    for rules in rule_sets:
        others = _VotesOfSet(tried, rules)
        for place, label in tried.votes:
            cover = tried.fired[tried.split.train, place]
            votes = _votes(tried.rules[place])
            if label is not None:
                votes = [vote for vote in votes if label in vote.labels]
            counts[place, label] += all(others.has_one_like(vote, cover) for vote in votes)
    return counts


def recurring_rules(rule_sets: Sequence[RuleSet]) -> pd.DataFrame:
    """Return each vote as `rule`, with the `count` and the places of the `sets` that have it.

    Votes count as one if they differ only in their thresholds and points. The first is shown.
    """
    texts: dict[Hashable, str] = {}
    sets: dict[Hashable, set[int]] = defaultdict(set)
    for place, rules in enumerate(rule_sets):
        for rule in rules:
            for vote in _votes(rule):
                key = _shape_and_side(vote)
                if key not in texts:
                    texts[key] = rules.rule_text(vote)
                sets[key].add(place)
    rows = [(text, len(sets[key]), sorted(sets[key])) for key, text in texts.items()]
    table = pd.DataFrame(rows, columns=["rule", "count", "sets"])
    return table.sort_values("count", ascending=False, kind="stable", ignore_index=True)


def recurring_features(rule_sets: Sequence[RuleSet]) -> pd.DataFrame:
    """Return each feature that is used, with the number of sets that use it."""
    counts = Counter(column.name for rules in rule_sets for column in rules.used_columns)
    return pd.DataFrame(counts.most_common(), columns=["feature", "count"])


class _VotesOfSet:
    """One rule set's votes, arranged so that those like a given one are quick to find."""

    def __init__(self, tried: Inspection, rules: RuleSet) -> None:
        self._covers = tried.covers([rule.body for rule in rules])[:, tried.split.train]
        self._shapes_and_sides: set[Hashable] = set()
        self._places_by_side: dict[Hashable, list[int]] = defaultdict(list)
        for place, rule in enumerate(rules):
            for vote in _votes(rule):
                self._shapes_and_sides.add(_shape_and_side(vote))
                self._places_by_side[_side(vote)].append(place)

    def has_one_like(self, vote: Rule, cover: Flags) -> bool:
        """`cover` is the vote's, and has shape (n_training_rows,)."""
        if _shape_and_side(vote) in self._shapes_and_sides:
            return True
        covers = self._covers[self._places_by_side[_side(vote)]]
        in_both = (covers & cover).sum(axis=1)
        in_either = (covers | cover).sum(axis=1)
        return bool((in_both >= ALIKE * in_either).any())


def _rules_not_in(rules: RuleSet, others: RuleSet) -> list[Rule]:
    """Return the rules whose IF part and claim no rule of the `others` has."""
    distinct = {(rule.body, rules.claim(rule)): rule for rule in rules}
    of_others = {(rule.body, others.claim(rule)) for rule in others}
    return [rule for key, rule in distinct.items() if key not in of_others]


def _votes(rule: Rule) -> list[Rule]:
    """A rule that gives no label, as a list may have, is its own vote."""
    return [rule.vote_on(label) for label in rule.labels] or [rule]


def _side(vote: Rule) -> Hashable:
    return vote.labels, sum(vote.weights) > 0


def _shape_and_side(vote: Rule) -> Hashable:
    return _shape(vote.body), _side(vote)


def _shape(body: Expression) -> Hashable:
    return _shape_of_part(without_not(body))


def _shape_of_part(part: Expression) -> Hashable:
    if isinstance(part, Condition):
        if part.operator in _DIRECTIONS:
            return part.column, _DIRECTIONS[part.operator]
        return part.column, (part.operator, part.value)
    if isinstance(part, Formula):
        if depth(part.term) == 1:
            return part.term, _DIRECTIONS[part.operator]
        # Longer arithmetic can be written in many ways, so it goes by the columns that it reads.
        return frozenset(reading.column for reading in readings(part))
    assert not isinstance(part, Not)
    return isinstance(part, And), frozenset(map(_shape_of_part, part.terms))
