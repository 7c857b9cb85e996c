"""Whether a change to a model pays, and whether clearly."""

from typing import NamedTuple

import numpy as np
from scipy.stats import norm

from mlcore.learners.update.rows import UpdateRows
from mlcore.metrics.uncertainty import ALPHA
from mlcore.rules.expressions import Expression
from mlcore.rules.guidance.statements import Guidance
from mlcore.rules.ruleset import RuleSet
from mlcore.support.arrays import Floats


class Gain(NamedTuple):
    """What a change is worth, in standard deviations of what chance would give."""

    in_all_rows: float
    in_new_rows: float


class Judge(NamedTuple):
    """Says what a change to a model gains in some rows."""

    rows: UpdateRows
    break_evens: Floats
    """How often a label must be right where it is given, for that to pay. Shape (n_labels,)."""

    def gain(self, before: RuleSet, after: RuleSet, body: Expression) -> Gain:
        """Compare two models that differ only where `body` is true."""
        rows = self.rows
        covered = np.flatnonzero(rows.cover(body))
        # 1 where a label is newly given, and -1 where it is taken away.
        changes = rows.predict(after, covered).astype(float) - rows.predict(before, covered)
        row_gains = np.nansum(changes * (rows.truth[covered] - self.break_evens), axis=1)
        is_new = rows.is_new[covered]
        return Gain(
            in_all_rows=rows.z_score(row_gains, covered),
            in_new_rows=rows.z_score(row_gains[is_new], covered[is_new]),
        )


def least_gain(n_tries: int) -> float:
    """Return the standard deviations that the best of some tries needs (Bonferroni).

    An update then makes a change of one kind for no reason with a probability of `ALPHA`.
    """
    return float(norm.isf(ALPHA / max(n_tries, 1)))


def judge_for(
    rules: RuleSet, rows: UpdateRows, f1: Floats, objective: str, guidance: Guidance
) -> Judge:
    """Find each label's break-even point: from the cut-off, the guidance, or else the objective.

    `f1` is the objective's score, for all labels together or for each.
    """
    break_evens = np.full(len(rules.labels), 0.5)
    if objective.endswith("f1") and not rules.gives_one_class:
        # Giving a label raises an F1 where its probability is above half of that F1 (Lipton and
        # others, 2014).
        break_evens *= f1
    for place, label in enumerate(rules.labels):
        promises = guidance.promises_for(label)
        if rules.decision.cut_off is not None:
            break_evens[place] = rules.decision.cut_off
        elif "precision" in promises:
            break_evens[place] = promises["precision"].value
        elif "miss_cost" in promises:
            break_evens[place] = 1 / (1 + promises["miss_cost"].value)
    return Judge(rows=rows, break_evens=break_evens)
