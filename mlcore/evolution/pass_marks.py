"""Under weighted voting, how likely a label must be for the objective to want it predicted."""

import numpy as np
from scipy.ndimage import convolve1d

from mlcore.data.bitsets import Floats, Ints

_STEP = 0.1
_CUTS = np.arange(-45, 11) * _STEP
_SMOOTHING = np.array([1.0, 2, 3, 4, 3, 2, 1])


def best_cuts(odds: Floats, truth: Ints, objective: str) -> tuple[Floats, float]:
    """Return each label's cut as log odds, and the score, of which 1 is the best.

    `odds` and `truth` are labels x rows. Only macro F1 lets the labels' cuts differ. Scores are
    smoothed over neighbouring cuts, so that a lucky row or two does not decide.
    """
    labels, rows = np.nonzero(odds > np.exp(_CUTS[0]))
    passed = np.searchsorted(np.exp(_CUTS[1:]), odds[labels, rows])
    if objective == "macro_f1":
        group, true = labels, truth.sum(axis=1, dtype=np.int64)
    elif objective in ("micro_f1", "hamming"):
        group, true = np.zeros_like(rows), np.array([np.count_nonzero(truth)])
    else:
        group, true = rows, truth.sum(axis=0, dtype=np.int64)
    cells = group * len(_CUTS) + passed

    def passing(chosen: Ints) -> Ints:
        counts = np.bincount(chosen, minlength=len(true) * len(_CUTS)).reshape(len(true), -1)
        return counts[:, ::-1].cumsum(axis=1)[:, ::-1]

    hits, both = passing(cells[truth[labels, rows] > 0]), passing(cells) + true[:, None]
    scores = _scores(objective, hits, both, true)
    if objective != "macro_f1":
        scores = scores.mean(axis=0, keepdims=True)
    smooth = convolve1d(scores, _SMOOTHING, mode="nearest").round(9)
    best = smooth == smooth.max(axis=1, keepdims=True)
    # Of equally good cuts, the middle one leaves the widest margin.
    middle = (2 * best.cumsum(axis=1) >= best.sum(axis=1, keepdims=True)).argmax(axis=1)
    # New rows meet fewer of the rules than the rows that these were made for.
    cuts = _CUTS[middle] - _STEP * objective.endswith("_f1")
    return np.broadcast_to(cuts, len(odds)), float(scores.max(axis=1).mean())


def _scores(objective: str, hits: Ints, both: Ints, true: Ints) -> Floats:
    """Score groups of decisions. `both` counts the true and the predicted labels together."""
    if objective == "hamming":  # Mistakes for each true label: comparable however sparse they are.
        return 1 - (both - 2 * hits) / max(1, true.sum())
    if objective == "subset":
        return 1.0 * (2 * hits == both)
    whole = both - hits if objective == "jaccard" else both / 2
    return np.divide(hits, whole, out=np.ones(hits.shape), where=both > 0)
