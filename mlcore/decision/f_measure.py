"""The label set with the best expected F1 for its row: the general F-measure maximiser (GFM).

A row that has s labels and is given k has an F1 of 2 hits / (s + k). So for a given k, each label
adds a *gain* to the expected F1 that does not depend on which others are given.
"""

import numpy as np

from mlcore.decision.thresholds import top_k
from mlcore.support.arrays import Flags, Floats

# Few enough to stay in the processor's cache.
_BLOCK_CELLS = 2**15


def gfm(by_size: Floats, empty: Floats) -> Flags:
    """Return the best labels for each row, whatever the dependence between them.

    `by_size[row, label, s - 1]` is the probability that the label is on and s labels are on in all.
    `empty[row]` is the probability that none is. The result has shape (n_rows, n_labels).
    """
    n_rows, n_labels, n_sizes = by_size.shape
    sizes = np.arange(1, n_sizes + 1)
    # Giving no label scores 1 where the row has none, and otherwise 0.
    best_f1 = np.array(empty, float)
    best_k = np.zeros(n_rows, int)
    best_gains = np.zeros((n_rows, n_labels))
    open_rows = np.arange(n_rows)
    for k in range(1, n_labels + 1):
        gains = by_size[open_rows] @ (2 / (sizes + k))
        f1 = np.partition(gains, -k, axis=1)[:, -k:].sum(axis=1)
        is_better = f1 > best_f1[open_rows]
        improved = open_rows[is_better]
        best_f1[improved] = f1[is_better]
        best_k[improved] = k
        best_gains[improved] = gains[is_better]
        # Gains fall as k grows, so their sum over all labels bounds what is still to come.
        open_rows = open_rows[gains.sum(axis=1) > best_f1[open_rows]]
    return top_k(best_gains, best_k)


def gfm_independent(probabilities: Floats) -> Flags:
    """Return each row's best labels, if they are independent. Both are (n_rows, n_labels)."""
    return top_k(probabilities, expected_f1(probabilities).argmax(axis=1))


def expected_f1(probabilities: Floats) -> Floats:
    """Return each row's expected F1 for its k likeliest independent labels, for k from 0.

    `probabilities` has shape (n_rows, n_labels), and the result (n_rows, n_labels + 1).
    """
    n_rows, n_labels = probabilities.shape
    # These many points integrate the polynomial exactly, or for many labels to rounding error.
    n_points = min(n_labels, int(4 * n_labels**0.5))
    points, weights = np.polynomial.legendre.leggauss(n_points)
    # From -1..1 to 0..1. That halves the weights, which F1's factor of 2 undoes.
    points = (points + 1) / 2

    expected = np.zeros((n_rows, n_labels + 1))
    block_rows = max(1, _BLOCK_CELLS // n_labels)
    for first in range(0, n_rows, block_rows):
        block = slice(first, first + block_rows)
        likeliest_first = -np.sort(-probabilities[block].astype(float), axis=1)
        expected[block, 0] = (1 - likeliest_first).prod(axis=1)
        expected[block, 1:] = _f1_of_first_labels(likeliest_first, points, weights)
    return expected


def _f1_of_first_labels(probabilities: Floats, points: Floats, weights: Floats) -> Floats:
    """Return the expected F1 of giving the first k labels, for k from 1. Shape (n_rows, n_labels).

    1 / (s + k) is the integral of t ** (s + k - 1) from 0 to 1, here a weighted sum over `points`.
    The mean of t ** s is a product over independent labels, so no sum over sizes is needed.
    """
    k = np.arange(1, probabilities.shape[1] + 1)
    expected = np.zeros(probabilities.shape)
    for t, weight in zip(points, weights, strict=True):
        factors = 1 - probabilities * (1 - t)
        hits = (probabilities / factors).cumsum(axis=1) * factors.prod(axis=1, keepdims=True)
        expected += hits * (weight * t**k)
    return expected
