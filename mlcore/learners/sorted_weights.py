"""Finding a row's best labels under linear models without scoring them all.

This is the threshold algorithm of Fagin and others, as Stock and others (2016) apply it to labels.
"""

import numpy as np
from scipy import sparse

from mlcore.kernels.compiling import inlined, kernel
from mlcore.support.arrays import Floats, Ints


class SortedWeights:
    """For each feature, the labels from the highest weight to the lowest."""

    def __init__(self, weights: Floats) -> None:
        """`weights` has shape (n_features + 1, n_labels). Its last row holds the intercepts."""
        self._weights = np.ascontiguousarray(weights)
        self._sorted_labels = np.argsort(-weights, axis=1).astype(np.uint32, order="C")

    def search(self, X: Floats | sparse.csr_array, k: int) -> tuple[Ints, int]:
        """Return each row's best labels, the best first, and how many scores that took.

        The labels have shape (n_rows, k). The earlier label wins a tie.
        """
        for_intercepts = np.ones((X.shape[0], 1))
        rows = sparse.hstack([sparse.csr_array(X), for_intercepts], format="csr")
        best_labels = np.empty((X.shape[0], k), np.intp)
        n_scored = _search(
            rows.indptr.astype(np.int64),
            rows.indices.astype(np.uint32),
            rows.data,
            self._weights,
            self._sorted_labels,
            best_labels,
        )
        return best_labels, n_scored


@kernel
def _search(
    row_starts: Ints,
    all_features: Ints,
    all_values: Floats,
    weights: Floats,
    sorted_labels: Ints,
    best_labels: Ints,
) -> int:
    """Read the lists of a row's features in step, until no unread label can be among the best.

    The first three arrays are a CSR matrix. It fills `best_labels`, and counts the labels scored.
    """
    n_labels = weights.shape[1]
    n_rows, k = best_labels.shape
    best_scores = np.empty(k)
    last_row_scored = np.full(n_labels, -1)
    n_scored = 0
    for row in range(n_rows):
        features = all_features[row_starts[row] : row_starts[row + 1]]
        values = all_values[row_starts[row] : row_starts[row + 1]]
        best_labels[row] = n_labels  # Any real label wins a tie with this one.
        best_scores[:] = -np.inf
        for depth in range(n_labels):
            best_unread_score = 0.0
            for i in range(len(features)):
                # Under a negative value the lowest weights are the best.
                place = depth if values[i] > 0 else n_labels - 1 - depth
                label = sorted_labels[features[i], place]
                best_unread_score += values[i] * weights[features[i], label]
                if last_row_scored[label] == row:
                    continue
                last_row_scored[label] = row
                n_scored += 1
                score = 0.0
                for j in range(len(features)):
                    score += values[j] * weights[features[j], label]
                _insert(label, score, best_labels[row], best_scores)
            # At equality, an unread label might win the tie.
            if best_scores[k - 1] > best_unread_score:
                break
    return n_scored


@inlined
def _insert(label: int, score: float, best_labels: Ints, best_scores: Floats) -> None:
    """Put a label in its place among the best, if it has one. Both arrays have shape (k,)."""
    k = len(best_labels)
    place = k
    while place > 0 and (
        score > best_scores[place - 1]
        or (score == best_scores[place - 1] and label < best_labels[place - 1])
    ):
        place -= 1
    if place < k:
        for later in range(k - 1, place, -1):
            best_scores[later] = best_scores[later - 1]
            best_labels[later] = best_labels[later - 1]
        best_scores[place] = score
        best_labels[place] = label
