"""Finding a row's best labels under linear models without scoring them all.

This is the threshold algorithm of Fagin and others, as Stock and others (2016) apply it to labels.
"""

import numpy as np
from numpy.typing import NDArray
from scipy import sparse

from mlcore.kernels.compiling import kernel


class SortedWeights:
    """For each feature, the labels from the highest weight to the lowest."""

    def __init__(self, weights: NDArray) -> None:
        """`weights` is features x labels, and its last row holds the intercepts."""
        self._weights = np.ascontiguousarray(weights)
        self._orders = np.argsort(-weights, axis=1).astype(np.uint32, order="C")

    def search(self, X: NDArray | sparse.csr_array, k: int) -> tuple[NDArray[np.intp], int]:
        """Return each row's `k` best labels, the best first, and how many scores that took."""
        rows = sparse.hstack([sparse.csr_array(X), np.ones((X.shape[0], 1))], format="csr")
        best = np.empty((X.shape[0], k), np.intp)
        cells = rows.indptr, rows.indices.astype(np.uint32), rows.data
        return best, _search(*cells, self._weights, self._orders, best)


@kernel
def _search(
    starts: NDArray,
    features: NDArray,
    values: NDArray,
    weights: NDArray,
    orders: NDArray,
    best: NDArray,
) -> int:
    """Read the lists of a row's features in step, until no unread label can be among the best."""
    n_labels, k, n_scored = weights.shape[1], best.shape[1], 0
    scored_for, scores = np.full(n_labels, -1), np.empty(k)
    for row in range(len(best)):
        own, amounts = (
            features[starts[row] : starts[row + 1]],
            values[starts[row] : starts[row + 1]],
        )
        best[row], scores[:] = n_labels, -np.inf
        for depth in range(n_labels):
            bound = 0.0
            for i in range(len(own)):
                label = orders[own[i], depth if amounts[i] > 0 else n_labels - 1 - depth]
                bound += amounts[i] * weights[own[i], label]
                if scored_for[label] == row:
                    continue
                scored_for[label], n_scored, score = row, n_scored + 1, 0.0
                for j in range(len(own)):
                    score += amounts[j] * weights[own[j], label]
                place = k
                while place and (scores[place - 1], label) < (score, best[row, place - 1]):
                    place -= 1
                if place < k:
                    for later in range(k - 1, place, -1):
                        scores[later], best[row, later] = scores[later - 1], best[row, later - 1]
                    scores[place], best[row, place] = score, label
            if scores[k - 1] > bound:  # At equality, an unread label might win the tie.
                break
    return n_scored
