"""What readability costs: the rules against an opaque rival, on the same held-out rows."""

import math

import numpy as np

from mlcore.evaluation.inspection import Inspection
from mlcore.evaluation.performance import resampled_scores
from mlcore.evaluation.performance.row_counts import RowCounts
from mlcore.metrics import metric_for
from mlcore.metrics.uncertainty import Estimate
from mlcore.support.arrays import Flags, Floats

# With many labels nearly all probabilities are tiny, and to sort them too would take seconds. So
# only those are sorted that reach the first of these floors to leave enough.
_FLOORS = (0.5, 0.05, 0.005)


def at_equal_counts(tried: Inspection, probabilities: Floats) -> str:
    """Let the rival give as many labels as the rules do, so neither gains by where its line is.

    Return the rest of a sentence about it. `probabilities` has shape (n_held_out, n_labels).
    """
    counts, scored = tried.counts("test"), tried.scored("test")
    truth, known = tried.truth[tried.split.test], tried.known[tried.split.test]
    cell_weights = scored.weights[:, None] * known
    is_given = _likeliest(probabilities.ravel(), cell_weights.ravel(), counts.precision.tries)
    rival_counts = RowCounts.of(scored, truth, is_given.reshape(known.shape), known)
    gain = scored.estimate(resampled_scores.recall(rival_counts) - resampled_scores.recall(counts))
    n_found = f"{rival_counts.recall.hits:,.0f}"
    outcome = f"against the rules' {counts.recall.hits:,.0f}: {_judged(gain)}"
    if tried.target != "one label":
        return f"finds {n_found} if it gives as many labels, {outcome}."
    by_auc = _by_auc(counts, probabilities[:, 0], tried.probabilities("test")[:, 0])
    return f"catches {n_found} if it flags as many rows, {outcome}{by_auc}."


def by_score(tried: Inspection, objective: str, predicted: Flags) -> str:
    """Return the rest of a sentence. The rival's `predicted` has shape (n_held_out, n_labels)."""
    metric = metric_for(objective, tried.target)
    predicted_by_rules = tried.predicted[tried.split.test]
    of_rival = resampled_scores.objective(objective, tried, "test", predicted)
    of_rules = resampled_scores.objective(objective, tried, "test", predicted_by_rules)
    rival_gains = of_rules - of_rival if metric.is_loss else of_rival - of_rules
    gain = tried.scored("test").estimate(rival_gains)
    rival_score, rules_score = np.nan_to_num([of_rival[0], of_rules[0]])
    return (
        f"gets {metric.title} {rival_score:.3f} on the same rows, against the rules' "
        f"{rules_score:.3f}: {_judged(gain)}."
    )


def _by_auc(counts: RowCounts, rival_probabilities: Floats, probabilities: Floats) -> str:
    """Return a clause, or "" if there is no AUC. Both arrays have shape (n_held_out,)."""
    of_rival = resampled_scores.auc(counts, rival_probabilities)
    of_rules = resampled_scores.auc(counts, probabilities)
    if math.isnan(of_rules[0]):  # Every row has the label, or none has.
        return ""
    gain = counts.scored.estimate(of_rival - of_rules)
    return f"; in AUC, {of_rival[0]:.2f} against {of_rules[0]:.2f}, {_judged(gain)}"


def _likeliest(probabilities: Floats, weights: Floats, total: float) -> Flags:
    """Mark the likeliest cells, as many as bring their weights nearest to a total.

    All three arrays have shape (n_cells,).
    """
    low_enough = (floor for floor in _FLOORS if weights @ (probabilities >= floor) >= total)
    floor = next(low_enough, 0.0)
    # A file may be sorted by its label, so ties must not go by the order of the rows.
    shuffled = np.random.default_rng(0).permutation(np.flatnonzero(probabilities >= floor))
    order = shuffled[np.argsort(-probabilities[shuffled], kind="stable")]
    is_marked = np.zeros(len(weights), bool)
    # A cell is taken if at least half of its weight fits.
    is_marked[order] = weights[order].cumsum() - weights[order] / 2 < total
    return is_marked


def _judged(rival_gain: Estimate) -> str:
    if math.isnan(rival_gain.low):
        return "the held-out rows or groups are too few to tell"
    if rival_gain.low > 0:
        return "its lead is beyond chance"
    if rival_gain.high < 0:
        return "the rules' lead is beyond chance"
    return "there is no gap" if rival_gain.value == 0 else "the gap could be chance"
