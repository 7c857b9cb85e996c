"""Giving each row exactly one class, for accuracy or for macro F1."""

import numpy as np
from numpy.typing import NDArray


def class_weights(sizes: NDArray, objective: str) -> list[NDArray[np.float64]]:
    """Return ways to count a row of each class. For macro F1, rare classes may count for more."""
    tried = [
        sizes.clip(1) ** -power
        for power in ((0.0, 0.5, 1.0) if objective == "macro_f1" else (0.0,))
    ]
    return [weights * sizes.sum() / (weights @ sizes) for weights in tried]


def class_score(true: NDArray, given: NDArray, n_classes: int, objective: str) -> float:
    """Score rows' classes by macro F1 if that is the objective, and else by accuracy."""
    if objective != "macro_f1":
        return float(np.mean(true == given))
    hits = np.bincount(true[true == given], minlength=n_classes)
    both = np.bincount(np.r_[true, given], minlength=n_classes)
    return float(np.mean(2 * hits / both.clip(1)))


def best_tilts(odds: NDArray, truth: NDArray, objective: str) -> NDArray:
    """Return what to add to each class's log odds. Both arrays are classes x rows."""
    true, tried = truth.argmax(axis=0), class_weights(truth.sum(axis=1, dtype=int), objective)
    scores = [
        class_score(true, (odds * weights[:, None]).argmax(axis=0), len(odds), objective)
        for weights in tried
    ]
    return np.log(tried[np.argmax(scores)])
