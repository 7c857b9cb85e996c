"""How likely a label must be, or how high it must rank, to be predicted."""

import numpy as np
import scipy

from mlcore.support.arrays import Flags, Floats, Ints

OBJECTIVES = ("micro_f1", "macro_f1", "example_f1", "jaccard", "hamming", "subset")

# The thresholds that are tried, as log odds. They run from a probability of 0.01 to one of 0.73.
_STEP = 0.1
_CANDIDATES = np.arange(-45, 11) * _STEP
# Each candidate's score is averaged with its neighbours', so that a lucky row does not decide.
_SMOOTHING = np.array([1.0, 2, 3, 4, 3, 2, 1])
# Scores that differ only by rounding error must tie.
_SCORE_DIGITS = 9
# Cells are counted so many at a time, to bound the memory.
_BLOCK_CELLS = 2**18


def best_thresholds(odds: Floats, truth: Flags, objective: str) -> Floats:
    """Return the log odds above which each label is best given. Shape (n_labels,).

    `odds` and `truth` have shape (n_labels, n_rows). Only macro F1 lets the thresholds differ.
    """
    scores = _candidate_scores(odds, truth, objective)
    if objective != "macro_f1":
        scores = scores.mean(axis=0, keepdims=True)
    smoothed = scipy.ndimage.convolve1d(scores, _SMOOTHING, mode="nearest").round(_SCORE_DIGITS)
    is_best = smoothed == smoothed.max(axis=1, keepdims=True)
    # Of equally good candidates, the middle one leaves the widest margin.
    middle = (2 * is_best.cumsum(axis=1) >= is_best.sum(axis=1, keepdims=True)).argmax(axis=1)
    thresholds = _CANDIDATES[middle]
    if objective.endswith("_f1"):
        # New rows meet fewer of the rules than the rows that these were made for.
        thresholds = thresholds - _STEP
    return np.broadcast_to(thresholds, len(odds))


def odds_of(probabilities: Floats) -> Floats:
    """Return p / (1 - p), which here stays finite for a probability of 1."""
    return probabilities / (1 - probabilities).clip(1e-12)


def online_thresholds(probabilities: Floats, truth: Flags) -> Floats:
    """Return each label's threshold for macro F1, by online F-measure optimisation (OFO).

    Both arrays have shape (n_rows, n_labels). The best threshold is half of the F1 that it gives,
    so each row is predicted with half of the F1 so far.
    """
    # These made-up counts start each threshold at a quarter.
    n_hits = np.full(truth.shape[1], 0.5)
    n_true_and_predicted = np.full(truth.shape[1], 2.0)
    for row_probabilities, is_true in zip(probabilities, truth.astype(bool), strict=True):
        is_predicted = row_probabilities > n_hits / n_true_and_predicted
        n_hits += is_predicted & is_true
        n_true_and_predicted += is_predicted
        n_true_and_predicted += is_true
    return n_hits / n_true_and_predicted


def top_k(scores: Floats, k: int | Ints) -> Flags:
    """Mark the `k` best labels of each row. The earlier label wins a tie.

    `scores` and the result have shape (n_rows, n_labels). `k` is one number, or one for each row.
    """
    best_first = np.argsort(-scores, axis=1, kind="stable")
    is_within_k = np.arange(scores.shape[1]) < np.reshape(k, (-1, 1))
    chosen = np.empty(scores.shape, bool)
    np.put_along_axis(chosen, best_first, is_within_k, axis=1)
    return chosen


def _candidate_scores(odds: Floats, truth: Flags, objective: str) -> Floats:
    """Score each candidate threshold, with 1 as the best. Shape (n_groups, n_candidates).

    A *group* is the cells that the objective scores together: a label's, a row's, or all.
    """
    if objective in ("micro_f1", "hamming"):
        true_cells, all_cells = _count_passing(odds, truth, pooled=True)
    elif objective == "macro_f1":
        true_cells, all_cells = _count_passing(odds, truth, pooled=False)
    else:
        true_cells, all_cells = _count_passing(odds.T, truth.T, pooled=False)
    n_true, n_hits, n_predicted = true_cells[:, :1], true_cells[:, 1:], all_cells[:, 1:]
    n_both = n_true + n_predicted
    n_mistakes = n_both - 2 * n_hits

    if objective == "hamming":  # Mistakes for each true label: comparable however sparse they are.
        return 1 - n_mistakes / max(1, n_true.sum())
    if objective == "subset":
        return (n_mistakes == 0).astype(float)
    denominators = n_both - n_hits if objective == "jaccard" else n_both / 2
    return np.divide(n_hits, denominators, out=np.ones(n_hits.shape), where=n_both > 0)


def _count_passing(odds: Floats, truth: Flags, pooled: bool) -> tuple[Ints, Ints]:
    """Count the true cells, and all cells, that pass at least 0, 1, 2… of the candidates.

    The arguments have shape (n_groups, n_cells), and the results (n_groups, n_candidates + 1).
    With `pooled`, all cells are one group.
    """
    n_bins = len(_CANDIDATES) + 1
    block_size = max(1, _BLOCK_CELLS // max(1, odds.shape[1]))
    of_true, of_all = [], []
    for first in range(0, max(1, len(odds)), block_size):
        block = slice(first, first + block_size)
        bins = _n_candidates_passed(odds[block])
        n_groups = 1 if pooled else len(bins)
        if n_groups > 1:  # With a range of bins for each group, one call counts them all.
            bins += n_bins * np.arange(n_groups)[:, np.newaxis]
        is_true = truth[block].astype(bool, copy=False)
        of_true.append(np.bincount(bins[is_true], minlength=n_groups * n_bins))
        of_all.append(np.bincount(bins.ravel(), minlength=n_groups * n_bins))

    def at_least(histograms: list[Ints]) -> Ints:
        exactly = np.concatenate(histograms).reshape(-1, n_bins)
        if pooled:
            exactly = exactly.sum(axis=0, keepdims=True)
        return exactly[:, ::-1].cumsum(axis=1)[:, ::-1]

    return at_least(of_true), at_least(of_all)


def _passed_by_leading_bits() -> Ints:
    """Return how many candidates some odds pass, for each value of their float32's first 16 bits.

    Positive floats are in the same order as the whole numbers that have their bits.
    """
    candidate_bits = np.exp(_CANDIDATES, dtype=np.float32).view(np.uint32)
    leading_bits = np.arange(2**15)  # The sixteenth is the sign.
    middle_of_range = leading_bits << 16 | 2**15
    return candidate_bits.searchsorted(middle_of_range)


_PASSED_BY_LEADING_BITS = _passed_by_leading_bits()


def _n_candidates_passed(odds: Floats) -> Ints:
    """Look the odds up by their first bits. That is within 0.4%, and far quicker than a search."""
    leading_bits = odds.astype(np.float32).view(np.uint32) >> 16
    return _PASSED_BY_LEADING_BITS.take(leading_bits, mode="wrap")
