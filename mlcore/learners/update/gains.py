"""Whether a change to a model pays, and whether clearly."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray
from scipy.stats import norm

from mlcore.learners.update.rows import UpdateRows
from mlcore.rules.expressions import Expression
from mlcore.rules.guidance.statements import Guidance
from mlcore.rules.ruleset import RuleSet

# The chance that an update makes a change of one kind for no reason. It is the usual level.
FALSE_CHANGES = 0.05


class Gain(NamedTuple):
    """What a change is worth, in standard deviations of what chance would give."""

    in_all: float
    in_new: float


class Judge(NamedTuple):
    rows: UpdateRows
    break_evens: NDArray[np.float64]
    """For each label, how often it must be right where it is given, for that to pay."""

    def gain(self, before: RuleSet, after: RuleSet, body: Expression) -> Gain:
        """Compare two models that differ only where `body` is true."""
        rows = self.rows
        met = np.flatnonzero(rows.meeting(body))
        flips = rows.given(after, met).astype(float) - rows.given(before, met)
        gains = np.nansum(flips * (rows.truth[met] - self.break_evens), axis=1)
        is_new = rows.is_new[met]
        return Gain(rows.in_deviations(gains, met), rows.in_deviations(gains[is_new], met[is_new]))


def least_gain(n_tries: int) -> float:
    """Return the standard deviations that the best of some tries needs (Bonferroni)."""
    return float(norm.isf(FALSE_CHANGES / max(n_tries, 1)))


def judge_for(
    rules: RuleSet, rows: UpdateRows, f1: NDArray[np.float64], objective: str, guidance: Guidance
) -> Judge:
    """Giving a label raises an F1 where its probability is above half of it (Lipton et al., 2014).

    `f1` is that of the objective, for all labels or for each.
    """
    shares = np.full(len(rules.labels), 0.5)
    if objective.endswith("f1") and not rules.gives_one_class:
        shares *= f1
    for place, label in enumerate(rules.labels):
        promises = guidance.promises_for(label)
        if rules.decision.cut_off is not None:
            shares[place] = rules.decision.cut_off
        elif "precision" in promises:
            shares[place] = promises["precision"].value
        elif "miss_cost" in promises:
            shares[place] = 1 / (1 + promises["miss_cost"].value)
    return Judge(rows, shares)
