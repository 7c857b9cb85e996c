"""Tuning what turns a model's votes into labels. Its rules stay as they are."""

from dataclasses import replace

import numpy as np
from scipy.special import expit, logit

from mlcore import metrics
from mlcore.data.outcomes import OutcomeKind
from mlcore.decision.classes import best_class_offsets
from mlcore.decision.thresholds import best_thresholds, top_k
from mlcore.rules.ruleset import MOST_POINTS, Decision, RuleSet
from mlcore.rules.voting import POINTS_PER_LOGIT
from mlcore.support.arrays import Flags, Floats, Ints
from mlcore.support.errors import DataError

# Each k that is tried takes a pass over all the rows and labels.
_LARGEST_TUNED_K = 20
# Log-odds are kept within this, so that the odds neither overflow nor become 0.
_LARGEST_EXPONENT = 50


def tuned(
    odds: Floats,
    truth: Flags,
    intercepts: Floats,
    objective: str,
    outcome: OutcomeKind,
    points_per_logit: float = POINTS_PER_LOGIT,
) -> tuple[Floats, Ints]:
    """Return a new model's baselines and pass marks.

    `odds` and `truth` have shape (n_labels, n_rows). The other arrays have shape (n_labels,).
    """
    cuts = best_thresholds(odds, truth, objective)
    pass_marks = _points_needed(cuts, intercepts, points_per_logit)
    if outcome == "classes":
        intercepts = intercepts + best_class_offsets(odds, truth, objective)
    return expit(intercepts), pass_marks


def switched(rules: RuleSet, decision: Decision, totals: Floats, truth: Floats) -> RuleSet:
    """Return the rules under another decision.

    `totals` is their `tally` of the rows to tune on, and `truth` has NaN where a label is unknown.
    Both have shape (n_rows, n_labels).
    """
    if fault := decision.fault(rules.voting_kind, len(rules.labels)):
        raise DataError(f"These rules cannot decide in that way: {fault}.")
    intercepts = logit(rules.baselines)
    if decision.objective:
        logits = intercepts + totals / rules.points_per_logit
        odds = np.exp(logits.clip(-_LARGEST_EXPONENT, _LARGEST_EXPONENT))
        odds[np.isnan(truth)] = 0  # No cut gives the label there, so those cells count for nothing.
        cuts = best_thresholds(odds.T, truth.T == 1, decision.objective)
    elif decision.cut_off is not None and rules.voting_kind.has_points:
        cuts = logit(decision.cut_off)
    else:
        return replace(rules, decision=decision)
    pass_marks = _points_needed(cuts, intercepts, rules.points_per_logit)
    return replace(rules, decision=decision, pass_marks=tuple(pass_marks.tolist()))


def best_k(rules: RuleSet, metric: str, totals: Floats, truth: Floats) -> int:
    """Return the number of labels for every row that scores best. The arrays are as above."""
    points = totals + rules.starts
    most_in_a_row = (truth == 1).sum(axis=1).max(initial=1)
    sizes = range(1, min(most_in_a_row, _LARGEST_TUNED_K) + 1)
    best = min if metrics.METRICS[metric].is_loss else max
    return best(sizes, key=lambda k: metrics.score(metric, truth, top_k(points, k)))


def _points_needed(cuts: Floats, intercepts: Floats, points_per_logit: float) -> Ints:
    """Return the whole points that lift each label's log-odds from its intercept to its cut."""
    points = np.ceil((cuts - intercepts) * points_per_logit)
    return points.clip(-MOST_POINTS, MOST_POINTS).astype(np.int64)
