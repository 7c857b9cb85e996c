"""Switching what turns a model's votes into labels. Its rules stay as they are."""

from dataclasses import replace

import numpy as np
from numpy.typing import NDArray
from scipy.special import expit, logit

from mlcore import metrics
from mlcore.data.outcomes import OutcomeKind
from mlcore.decision.classes import best_tilts
from mlcore.decision.thresholds import best_cuts, top_k
from mlcore.rules.ruleset import MOST_POINTS, Decision, RuleSet
from mlcore.rules.voting import POINTS_PER_LOGIT
from mlcore.support.errors import DataError

_LARGEST_TUNED_K = 20


def points_needed(cuts: NDArray, intercepts: NDArray, points_per_logit: float) -> NDArray[np.int64]:
    """Return the whole points that lift each label's log odds from its intercept to its cut."""
    points = np.ceil((cuts - intercepts) * points_per_logit)
    return points.clip(-MOST_POINTS, MOST_POINTS).astype(np.int64)


def tuned(
    odds: NDArray,
    truth: NDArray,
    intercepts: NDArray,
    objective: str,
    outcome: OutcomeKind,
    points_per_logit: float = POINTS_PER_LOGIT,
) -> tuple[NDArray[np.float64], NDArray[np.int64]]:
    """Return a new model's baselines and pass marks.

    `odds` and `truth` have shape (n_labels, n_rows).
    """
    cuts, _ = best_cuts(odds, truth, objective)
    marks = points_needed(cuts, intercepts, points_per_logit)
    if outcome == "classes":
        intercepts = intercepts + best_tilts(odds, truth, objective)
    return expit(intercepts), marks


def switched(rules: RuleSet, decision: Decision, totals: NDArray, truth: NDArray) -> RuleSet:
    """Return the rules under another decision. `totals` is their `tally` of the rows to tune on."""
    if fault := decision.fault(rules):
        raise DataError(f"These rules cannot decide in that way: {fault}.")
    if decision.objective:
        intercepts = logit(rules.baselines)
        odds = np.exp((intercepts + totals / rules.points_per_logit).clip(-50, 50))
        cuts, _ = best_cuts((odds * ~np.isnan(truth)).T, truth.T == 1, decision.objective)
        marks = points_needed(cuts, intercepts, rules.points_per_logit)
        rules = replace(rules, pass_marks=tuple(marks.tolist()))
    elif decision.cut_off is not None and rules.voting_kind.has_points:
        cut = logit(decision.cut_off)
        marks = points_needed(cut, logit(rules.baselines), rules.points_per_logit)
        rules = replace(rules, pass_marks=tuple(marks.tolist()))
    return replace(rules, decision=decision)


def best_k(rules: RuleSet, metric: str, totals: NDArray, truth: NDArray) -> int:
    """Return the number of labels for every row that scores best on these rows."""
    points, sign = totals + rules.starts, -1 if metrics.METRICS[metric].is_loss else 1
    sizes = range(1, min((truth == 1).sum(axis=1).max(initial=1), _LARGEST_TUNED_K) + 1)
    return max(sizes, key=lambda k: sign * metrics.score(metric, truth, top_k(points, k)))
