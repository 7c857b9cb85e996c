"""What readability costs: the rules against an opaque rival, on the same held-out rows."""

import math

import numpy as np
from numpy.typing import NDArray

from mlcore.evaluation import resampled_scores
from mlcore.evaluation.inspection import Inspection
from mlcore.evaluation.row_counts import RowCounts
from mlcore.evaluation.uncertainty import Estimate, Floats
from mlcore.metrics import METRICS


def sentence(
    tried: Inspection,
    objective: str,
    method: str,
    predicted: NDArray[np.bool_],
    probabilities: Floats,
) -> str:
    """Say how the rival does, and whether the gap could be chance.

    `method` names the rival. Its answers have shape (n_held_out_rows, n_labels).
    """
    subject = f"{method[0].upper()}{method[1:]}, which nobody can read,"
    counts = tried.counts("test")
    if len(tried.rules.labels) == 1 and 0 < counts.flagged.value < 1:
        return f"{subject} {_by_catch(counts, probabilities[:, 0])}"
    return f"{subject} {_by_score(tried, objective, predicted)}"


def _by_catch(counts: RowCounts, probabilities: Floats) -> str:
    """With one label, both flag equally many rows, so neither gains by where its cut-off is."""
    scored = counts.scored
    is_flagged = _likeliest(probabilities, scored.weights, counts.flagged.hits)
    rivals = counts._replace(hits=counts.present * is_flagged, given=counts.known * is_flagged)
    gain = scored.estimate(resampled_scores.recall(rivals) - resampled_scores.recall(counts))
    auc = resampled_scores.auc(counts, probabilities)[0]
    with_auc = "" if math.isnan(auc) else f"has an AUC of {auc:.2f} and "
    return (
        f"{with_auc}catches {rivals.recall.hits:,.0f} if it flags as many rows, against the rules' "
        f"{counts.recall.hits:,.0f}: {_judged(gain)}."
    )


def _by_score(tried: Inspection, objective: str, predicted: NDArray[np.bool_]) -> str:
    metric = METRICS[objective]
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


def _likeliest(probabilities: Floats, weights: Floats, total: float) -> NDArray[np.bool_]:
    """Mark the likeliest rows, as many as bring their weights nearest to a total."""
    # A file may be sorted by its label, so ties must not go by the order of the rows.
    shuffled = np.random.default_rng(0).permutation(len(weights))
    order = shuffled[np.argsort(-probabilities[shuffled], kind="stable")]
    marks = np.zeros(len(weights), bool)
    marks[order] = weights[order].cumsum() - weights[order] / 2 < total
    return marks


def _judged(rivals_gain: Estimate) -> str:
    if rivals_gain.low > 0:
        return "its lead is beyond chance"
    if rivals_gain.high < 0:
        return "the rules' lead is beyond chance"
    return "there is no gap" if rivals_gain.value == 0 else "the gap could be chance"
