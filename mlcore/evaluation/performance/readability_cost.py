"""What readability costs: the rules against an opaque rival, on the same held-out rows."""

import math

import numpy as np
from numpy.typing import NDArray

from mlcore.evaluation.inspection import Inspection
from mlcore.evaluation.performance import resampled_scores
from mlcore.evaluation.performance.row_counts import RowCounts
from mlcore.metrics import metric_for
from mlcore.metrics.uncertainty import Estimate
from mlcore.support.arrays import Floats

# With many labels nearly all probabilities are tiny, and to sort them too would take seconds. So
# only those are sorted that reach the first of these floors to leave enough.
_FLOORS = (0.5, 0.05, 0.005)


def at_equal_counts(tried: Inspection, probabilities: Floats) -> str:
    """Let the rival give as many labels as the rules do, so neither gains by where its line is.

    Return the rest of a sentence about it. `probabilities` has shape (n_held_out, n_labels).
    """
    counts, rows = tried.counts("test"), tried.split.test
    scored, known = counts.scored, tried.known[rows]
    weights = scored.weights[:, None] * known
    is_given = _likeliest(probabilities.ravel(), weights.ravel(), counts.precision.tries)
    rivals = RowCounts.of(scored, tried.truth[rows], is_given.reshape(known.shape), known)
    gain = scored.estimate(resampled_scores.recall(rivals) - resampled_scores.recall(counts))
    outcome = f"against the rules' {counts.recall.hits:,.0f}: {_judged(gain)}"
    if tried.target != "one label":
        return f"finds {rivals.recall.hits:,.0f} if it gives as many labels, {outcome}."
    by_auc = _by_auc(counts, probabilities[:, 0], tried.probabilities("test")[:, 0])
    return f"catches {rivals.recall.hits:,.0f} if it flags as many rows, {outcome}{by_auc}."


def by_score(tried: Inspection, objective: str, predicted: NDArray[np.bool_]) -> str:
    """Return the rest of a sentence. The rival's `predicted` has shape (n_held_out, n_labels)."""
    metric = metric_for(objective, tried.target)
    rivals, ours = (
        resampled_scores.objective(objective, tried, "test", given)
        for given in (predicted, tried.predicted[tried.split.test])
    )
    gain = tried.scored("test").estimate(ours - rivals if metric.is_loss else rivals - ours)
    rivals_score, our_score = np.nan_to_num([rivals[0], ours[0]])
    return (
        f"gets {metric.title} {rivals_score:.3f} on the same rows, against the rules' "
        f"{our_score:.3f}: {_judged(gain)}."
    )


def _by_auc(counts: RowCounts, rivals_probabilities: Floats, probabilities: Floats) -> str:
    rivals, ours = (resampled_scores.auc(counts, p) for p in (rivals_probabilities, probabilities))
    if math.isnan(ours[0]):  # Every row has the label, or none has.
        return ""
    gain = counts.scored.estimate(rivals - ours)
    return f"; in AUC, {rivals[0]:.2f} against {ours[0]:.2f}, {_judged(gain)}"


def _likeliest(probabilities: Floats, weights: Floats, total: float) -> NDArray[np.bool_]:
    """Mark the likeliest, as many as bring their weights nearest to a total."""
    enough = (floor for floor in _FLOORS if weights @ (probabilities >= floor) >= total)
    floor = next(enough, 0.0)
    # A file may be sorted by its label, so ties must not go by the order of the rows.
    shuffled = np.random.default_rng(0).permutation(np.flatnonzero(probabilities >= floor))
    order = shuffled[np.argsort(-probabilities[shuffled], kind="stable")]
    marks = np.zeros(len(weights), bool)
    marks[order] = weights[order].cumsum() - weights[order] / 2 < total
    return marks


def _judged(rivals_gain: Estimate) -> str:
    if math.isnan(rivals_gain.low):
        return "the held-out rows or groups are too few to tell"
    if rivals_gain.low > 0:
        return "its lead is beyond chance"
    if rivals_gain.high < 0:
        return "the rules' lead is beyond chance"
    return "there is no gap" if rivals_gain.value == 0 else "the gap could be chance"
