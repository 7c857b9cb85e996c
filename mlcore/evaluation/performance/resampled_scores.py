"""Scores on some rows, and on each resample of them, from which `ScoredRows` makes an interval.

Each score is worked out from totals over the rows, so no resample has to be scored afresh. Every
result has shape (1 + N_RESAMPLES,), and the difference of two is that of the models.
"""

import numpy as np
from numpy.typing import NDArray
from scipy import sparse

from mlcore.evaluation.inspection import Inspection, Part
from mlcore.evaluation.performance.row_counts import RowCounts
from mlcore.metrics.uncertainty import ratio
from mlcore.support.arrays import Floats

# More distinct probabilities than this are pooled with their neighbours, which moves an AUC by
# less than its third decimal.
MOST_RANKS = 2000


def objective(name: str, tried: Inspection, part: Part, predicted: NDArray[np.bool_]) -> Floats:
    """Score predictions for a part's rows by one of `OBJECTIVES`, as `metrics.score` does."""
    rows, scored = getattr(tried.split, part), tried.scored(part)
    truth, known = tried.truth[rows], tried.known[rows]
    if name == "macro_f1":
        hits = sparse.csr_array(truth & predicted)
        both = sparse.csr_array(truth.astype(np.uint8) + (predicted & known))
        f1 = ratio(2 * scored.resampled_totals(hits), scored.resampled_totals(both))
        return _mean_of_labels(f1[:, scored.weights @ known > 0])

    counts = RowCounts.of(scored, truth, predicted, known)
    hits, both = counts.hits, counts.given + counts.present
    n_wrong, is_scored = both - 2 * hits, counts.known > 0
    part_and_whole = {
        "micro_f1": (2 * hits, both),
        "hamming": (n_wrong, counts.known),
        "subset": (is_scored & (n_wrong == 0), is_scored),
        "example_f1": (np.where(both, 2 * hits / both.clip(1), is_scored), is_scored),
        "jaccard": (np.where(both, hits / (both - hits).clip(1), is_scored), is_scored),
    }
    return ratio(*scored.resampled_totals(np.column_stack(part_and_whole[name])).T)


def recall(counts: RowCounts) -> Floats:
    return ratio(*counts.scored.resampled_totals(np.column_stack([counts.hits, counts.present])).T)


def lift(counts: RowCounts) -> Floats:
    """How many times as common a label is among the rows that are given it as among all."""
    columns = np.column_stack([counts.hits, counts.given, counts.present, counts.known])
    hits, given, present, known = counts.scored.resampled_totals(columns).T
    return ratio(hits * known, given * present)


def auc(counts: RowCounts, probabilities: Floats) -> Floats:
    """How often a row with the one label outranks a row without it. A tie counts half."""
    distinct, ranks = np.unique(probabilities, return_inverse=True)
    if len(distinct) > MOST_RANKS:
        ranks = ranks * MOST_RANKS // len(distinct)
    places = np.arange(len(ranks)), ranks
    with_label, without = (
        counts.scored.resampled_totals(sparse.csr_array((rows, places)))
        for rows in (counts.present, counts.known - counts.present)
    )
    outranked = without.cumsum(axis=1) - without / 2
    return ratio((with_label * outranked).sum(axis=1), with_label.sum(axis=1) * without.sum(axis=1))


def _mean_of_labels(f1: Floats) -> Floats:
    """A label that no row has or is given scores 0, and is NaN here. Shape (n_resamples, n_labels).

    One that only a resample lacks keeps its score, or else rare labels would drag every resample
    under the score itself.
    """
    on_all_rows = np.nan_to_num(f1[0])
    return np.where(np.isnan(f1), on_all_rows, f1).mean(axis=1)
