"""Scores on some rows, and on each resample of them, from which `ScoredRows` makes an interval.

Each score is worked out from totals over the rows, so no resample has to be scored afresh. Every
result has shape (1 + N_RESAMPLES,), and the difference of two is that of the models.
"""

import numpy as np
from scipy import sparse

from mlcore.evaluation.inspection import Inspection, Part
from mlcore.evaluation.performance.row_counts import RowCounts
from mlcore.metrics.confusion import ConfusionCounts
from mlcore.metrics.curves import roc_area
from mlcore.metrics.uncertainty import ScoredRows, ratio
from mlcore.support.arrays import Flags, Floats

# More distinct probabilities than this are pooled with their neighbours, which moves an AUC by
# less than its third decimal.
MOST_STEPS = 2000


def objective(name: str, tried: Inspection, part: Part, predicted: Flags) -> Floats:
    """Score predictions by one of `OBJECTIVES`, as `metrics.score` does.

    `predicted` has shape (n_rows_of_part, n_labels).
    """
    rows, scored = tried.rows(part), tried.scored(part)
    truth, known = tried.truth[rows], tried.known[rows]
    if name in ("micro_f1", "macro_f1"):
        by_label = label_counts(scored, truth, predicted & known)
        if name == "micro_f1":
            return by_label.pooled().f1()
        is_ever_known = scored.weights @ known > 0
        return _macro_average(by_label.f1()[:, is_ever_known])

    counts = RowCounts.of(scored, truth, predicted, known)
    by_row = counts.confusion
    if name == "hamming":
        return _ratio_of_totals(scored, by_row.n_wrong(), counts.known)
    row_scores = {
        "subset": by_row.n_wrong() == 0,
        "example_f1": by_row.f1(),
        "jaccard": by_row.jaccard(),
    }
    is_scored = counts.known > 0
    return _ratio_of_totals(scored, row_scores[name] * is_scored, is_scored)


def label_counts(scored: ScoredRows, truth: Flags, given: Flags) -> ConfusionCounts:
    """Count each label in each resample, in arrays of shape (1 + N_RESAMPLES, n_labels).

    `truth` and `given` have shape (n_rows, n_labels), and are both off where a label is unknown. A
    label that no row of a resample has or is given scores NaN there.
    """

    def totals(cells: Flags) -> Floats:
        return scored.resampled_totals(sparse.csr_array(cells))

    return ConfusionCounts(
        tp=totals(truth & given),
        fp=totals(given & ~truth),
        fn=totals(truth & ~given),
        if_empty=np.nan,
    )


def recall(counts: RowCounts) -> Floats:
    return _ratio_of_totals(counts.scored, counts.hits, counts.present)


def lift(counts: RowCounts) -> Floats:
    """How many times as common a label is among the rows that are given it as among all."""
    columns = np.column_stack([counts.hits, counts.given, counts.present, counts.known])
    hits, given, present, known = counts.scored.resampled_totals(columns).T
    return ratio(hits * known, given * present)


def auc(counts: RowCounts, probabilities: Floats) -> Floats:
    """The area under one label's ROC curve. `probabilities` has shape (n_rows,)."""
    distinct, ranks = np.unique(probabilities, return_inverse=True)
    if len(distinct) > MOST_STEPS:
        ranks = ranks * MOST_STEPS // len(distinct)
    steps = ranks.max(initial=0) - ranks  # The curve begins at the highest.

    def totals_by_step(is_counted: Floats) -> Floats:
        cells = np.arange(len(steps)), steps
        return counts.scored.resampled_totals(sparse.csr_array((is_counted, cells)))

    return roc_area(totals_by_step(counts.present), totals_by_step(counts.known - counts.present))


def _ratio_of_totals(scored: ScoredRows, part: Floats, whole: Floats) -> Floats:
    """`part` and `whole` have shape (n_rows,)."""
    part_totals, whole_totals = scored.resampled_totals(np.column_stack([part, whole])).T
    return ratio(part_totals, whole_totals)


def _macro_average(f1: Floats) -> Floats:
    """Average over labels. `f1` has shape (1 + N_RESAMPLES, n_labels), with NaN for an empty label.

    A label that is empty in all rows scores 0. One that only a resample lacks keeps its score, or
    else rare labels would drag every resample under the score itself.
    """
    on_all_rows = np.nan_to_num(f1[0])
    return np.where(np.isnan(f1), on_all_rows, f1).mean(axis=1)
