"""How much of a track record on training rows may be owed to the search that chose the rules."""

import math
from collections.abc import Iterable

from mlcore.rules.ruleset import RuleSet
from mlcore.rules.track.record import Topic

# About how many conditions a learner can make of a column: 16 cuts, each in two directions.
CHOICES_IN_A_COLUMN = 32
# And of a text, whose recurring words number a few thousand.
CHOICES_IN_A_TEXT = 2000
# The share of the greatest possible luck that is taken off. All of it suits only rules that fit
# pure noise, and would often let even shuffled labels pass the check. A share of 0.1 already left
# no false alarm in ten models of six public sets, and is what the learner itself takes off
# (`LUCKY_SHARE` of a deviation, squared).
SHARE_OF_LUCK = 0.2


def luck_of(rules: RuleSet) -> dict[Topic, list[float]]:
    """Return the nats to take off each label's, rule's and used column's figures.

    A rule of k conditions was the best of up to N ** k, where N is the number of conditions to
    choose from. As in `mlcore/chance.py`, that is worth up to k ln N. A label has the luck of every
    rule that decides it.
    """
    n_choices = sum(
        CHOICES_IN_A_TEXT if column.kind == "text" else CHOICES_IN_A_COLUMN
        for column in rules.columns
    )
    per_condition = SHARE_OF_LUCK * math.log(max(1, n_choices))
    by_rule = [rule.n_conditions * per_condition for rule in rules]
    by_label = [sum(by_rule[place] for place in _deciding(rules, label)) for label in rules.labels]
    return {
        "model": [sum(by_rule)],
        "label": by_label,
        "rule": by_rule,
        "column": [0.0] * len(rules.used_columns),
    }


def _deciding(rules: RuleSet, label: str) -> Iterable[int]:
    """Return the places of the rules that have a say in whether a row gets a label."""
    labels_compete = rules.voting_kind.is_ordered or rules.ranks_labels or rules.graded
    return range(len(rules)) if labels_compete else rules.votes[label]
