"""The constants from which exported code gets the probabilities of `RuleSet.predict_proba`.

Without points, a row's probabilities follow from single rules. So the model is asked for each
rule's, and the code repeats none of its formulas. With points, it needs the logistic function.
"""

from typing import NamedTuple

import numpy as np
from scipy.special import logit

from mlcore.rules.ruleset import RuleSet
from mlcore.support.arrays import Floats

# e to the power of 710 overflows a double, at which Python and most databases stop with an error.
FARTHEST_LOGIT = 700.0
# Stands for the infinite log-odds of a baseline of 0 or 1. No model has the points to undo it.
_CERTAIN = 1e12


class ClassShares(NamedTuple):
    """The probabilities of a row whose class a rule gives.

    Another class gets its baseline times `scale`, but at most `cap`. Listing them all for each
    rule would make the code grow with the square of the number of classes.
    """

    probability: float
    """That of the rule's class."""
    scale: float
    cap: float


def intercepts(rules: RuleSet) -> dict[str, float]:
    """Return each label's log-odds at 0 points."""
    if rules.ranks_labels:
        logits = np.array(rules.starts) / rules.points_per_logit
    else:
        logits = logit(rules.baselines).clip(-_CERTAIN, _CERTAIN)
    return dict(zip(rules.labels, logits.tolist(), strict=True))


def baselines(rules: RuleSet) -> dict[str, float]:
    """Return each label's probability for a row that meets no rule."""
    return dict(zip(rules.labels, _with_votes(rules, {}).tolist(), strict=True))


def raised_by_rules(rules: RuleSet) -> list[dict[str, float]]:
    """Return, for each rule, the probabilities that it alone raises above their `baselines`."""
    without_rule = _with_votes(rules, {})
    raised = []
    for rule in rules:
        with_rule = _with_votes(rules, rule.votes)
        places = np.flatnonzero(with_rule > without_rule)
        raised.append({rules.labels[place]: float(with_rule[place]) for place in places})
    return raised


def class_shares(rules: RuleSet) -> list[ClassShares]:
    """Return the probabilities that each rule sets, under voting for one class."""
    without_rule = _with_votes(rules, {})
    shares = []
    for rule in rules:
        place = rules.labels.index(rule.labels[0])
        with_rule = _with_votes(rules, {rule.labels[0]: rule.weights[0]})
        is_other = (np.arange(len(with_rule)) != place) & (without_rule > 0)
        shares.append(
            ClassShares(
                probability=float(with_rule[place]),
                scale=float((with_rule[is_other] / without_rule[is_other]).max(initial=0)),
                cap=float(with_rule[is_other].max(initial=0)),
            )
        )
    return shares


def _with_votes(rules: RuleSet, votes: dict[str, float]) -> Floats:
    """Return the probabilities of a row that gets just these votes. Shape (n_labels,)."""
    totals = np.zeros((1, len(rules.labels)), np.float32)
    for label, weight in votes.items():
        totals[0, rules.labels.index(label)] = weight
    return rules.probabilities(totals)[0]
