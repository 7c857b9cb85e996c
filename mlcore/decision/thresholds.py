"""How likely a label must be, or how high it must rank, to be predicted."""

import numpy as np
import scipy
from numpy.typing import NDArray

OBJECTIVES = ("micro_f1", "macro_f1", "example_f1", "jaccard", "hamming", "subset")

_STEP = 0.1
_CUTS = np.arange(-45, 11) * _STEP
_PASSED = np.exp(_CUTS, dtype="f4").view("u4").searchsorted(np.arange(2**15) << 16 | 2**15)
"""How many cuts some odds pass, by their first 16 bits: within 0.4%, and far quicker to find."""
_BLOCK_CELLS = 2**18
_SMOOTHING = np.array([1.0, 2, 3, 4, 3, 2, 1])


def best_cuts(odds: NDArray, truth: NDArray, objective: str) -> tuple[NDArray, float]:
    """Return each label's cut as log odds, and the score, of which 1 is the best.

    `odds` and `truth` are labels x rows. Only macro F1 lets the labels' cuts differ. Scores are
    smoothed over neighbouring cuts, so that a lucky row or two does not decide.
    """
    hits, given = _passing(odds, truth, objective)
    true, hits, given = hits[:, 0], hits[:, 1:], given[:, 1:]
    both = given + true[:, None]
    scores = _scores(objective, hits, both, true)
    if objective != "macro_f1":
        scores = scores.mean(axis=0, keepdims=True)
    smooth = scipy.ndimage.convolve1d(scores, _SMOOTHING, mode="nearest").round(9)
    best = smooth == smooth.max(axis=1, keepdims=True)
    # Of equally good cuts, the middle one leaves the widest margin.
    middle = (2 * best.cumsum(axis=1) >= best.sum(axis=1, keepdims=True)).argmax(axis=1)
    # New rows meet fewer of the rules than the rows that these were made for.
    cuts = _CUTS[middle] - _STEP * objective.endswith("_f1")
    return np.broadcast_to(cuts, len(odds)), float(scores.max(axis=1).mean())


def _passing(odds: NDArray, truth: NDArray, objective: str) -> NDArray:
    """Count each group's true cells, and all its cells, that pass at least 0, 1, 2… cuts."""
    by_label, by_row = objective == "macro_f1", objective not in ("macro_f1", "micro_f1", "hamming")
    axis, width, counts = int(by_row), len(_CUTS) + 1, []
    step = max(1, _BLOCK_CELLS // max(1, odds.shape[1 - axis]))
    for first in range(0, max(1, odds.shape[axis]), step):
        block = (slice(None),) * axis + (slice(first, first + step),)
        passed = _PASSED.take(odds[block].astype(np.float32).view(np.uint32) >> 16, mode="wrap")
        n_groups = passed.shape[axis] if by_label or by_row else 1
        if n_groups > 1:
            passed = passed + np.expand_dims(width * np.arange(n_groups), 1 - axis)
        cells = passed[truth[block].astype(bool, copy=False)], passed.ravel()
        counts.append(
            [np.bincount(own, minlength=n_groups * width).reshape(-1, width) for own in cells]
        )
    joined = np.concatenate(counts, axis=1) if by_label or by_row else np.sum(counts, axis=0)
    return joined[..., ::-1].cumsum(axis=-1)[..., ::-1]


def online_thresholds(chances: NDArray, truth: NDArray) -> NDArray:
    """Return each label's threshold for macro F1, by online F-measure optimisation (OFO).

    Both arrays are rows x labels. The best threshold is half of the F1 that it gives, so each
    row is predicted with half of the F1 so far.
    """
    hits, both = np.full(truth.shape[1], 0.5), np.full(truth.shape[1], 2.0)
    for chance, true in zip(chances, truth.astype(bool), strict=True):
        predicted = chance > hits / both
        hits += predicted & true
        both += predicted
        both += true
    return hits / both


def top_k(scores: NDArray, k: int | NDArray) -> NDArray[np.bool_]:
    """Mark the `k` best labels of each row. `k` may differ by row. The earlier label wins a tie."""
    order = np.argsort(-scores, axis=1, kind="stable")
    chosen = np.empty(scores.shape, bool)
    np.put_along_axis(chosen, order, np.arange(scores.shape[1]) < np.reshape(k, (-1, 1)), axis=1)
    return chosen


def _scores(objective: str, hits: NDArray, both: NDArray, true: NDArray) -> NDArray:
    """Score groups of decisions. `both` counts the true and the predicted labels together."""
    if objective == "hamming":  # Mistakes for each true label: comparable however sparse they are.
        return 1 - (both - 2 * hits) / max(1, true.sum())
    if objective == "subset":
        return 1.0 * (2 * hits == both)
    whole = both - hits if objective == "jaccard" else both / 2
    return np.divide(hits, whole, out=np.ones(hits.shape), where=both > 0)
