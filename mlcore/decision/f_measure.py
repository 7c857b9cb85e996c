"""The label set with the best expected F1 for its row: the general F-measure maximiser (GFM)."""

import numpy as np
from numpy.typing import NDArray

from mlcore.decision.thresholds import top_k

_BLOCK_CELLS = 2**15  # Few enough to stay in the processor's cache.


def gfm(by_size: NDArray, empty: NDArray) -> NDArray[np.bool_]:
    """Return the best labels for each row, whatever the dependence between them.

    `by_size[row, label, s - 1]` is the chance that the label is on and s labels are on in all.
    `empty[row]` is the chance that none is.
    """
    n_rows, n_labels, n_sizes = by_size.shape
    best, best_k = np.array(empty, float), np.zeros(n_rows, int)
    best_gains = np.zeros((n_rows, n_labels))
    rows = np.arange(n_rows)
    for k in range(1, n_labels + 1):
        gains = by_size[rows] @ (2 / (np.arange(1, n_sizes + 1) + k))
        expected = np.partition(gains, -k, axis=1)[:, -k:].sum(axis=1)
        better = expected > best[rows]
        won = rows[better]
        best[won], best_k[won], best_gains[won] = expected[better], k, gains[better]
        # Gains fall as k grows, so their sum over all labels bounds what is still to come.
        rows = rows[gains.sum(axis=1) > best[rows]]
    return top_k(best_gains, best_k)


def gfm_independent(chances: NDArray) -> NDArray[np.bool_]:
    """Return the best labels for each row of a rows x labels array, if labels are independent."""
    return top_k(chances, expected_f1(chances).argmax(axis=1))


def expected_f1(chances: NDArray) -> NDArray:
    """Return each row's expected F1 for its k likeliest independent labels, for k from 0."""
    n_rows, n_labels = chances.shape
    # These many points integrate the polynomial exactly, or for many labels to rounding error.
    points, weights = np.polynomial.legendre.leggauss(min(n_labels, int(4 * n_labels**0.5)))
    expected, step = np.zeros((n_rows, n_labels + 1)), max(1, _BLOCK_CELLS // n_labels)
    for start in range(0, n_rows, step):
        falling = -np.sort(-chances[start : start + step].astype(float), axis=1)
        expected[start : start + step] = _integrate(falling, (points + 1) / 2, weights)
    return expected


def _integrate(chances: NDArray, points: NDArray, weights: NDArray) -> NDArray:
    """Return the expected F1 of predicting the first k labels, for k from 0.

    F1 is 2 hits / (s + k), and 1 / (s + k) is the integral of t ** (s + k - 1) from 0 to 1. The
    mean of t ** s is a product over independent labels, so no sum over sizes is needed.
    """
    expected = np.zeros(chances.shape)
    for t, weight in zip(points, weights, strict=True):
        factors = 1 - chances * (1 - t)
        hits = (chances / factors).cumsum(axis=1) * factors.prod(axis=1, keepdims=True)
        expected += hits * (weight * t ** np.arange(1, chances.shape[1] + 1))
    return np.column_stack([(1 - chances).prod(axis=1), expected])
