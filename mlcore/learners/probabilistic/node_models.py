"""The logistic models of a tree's nodes, packed so that a search can ask any about any row."""

import math
from collections.abc import Iterable

import numpy as np
from scipy import sparse
from scipy.special import expit

from mlcore.kernels.bitsets import ONE, pack, popcount
from mlcore.kernels.compiling import kernel
from mlcore.support.arrays import Bits, Floats, Ints


class NodeModels:
    """Many models that each use few features. Only the weights that are not 0 are kept.

    A bitset says which features each model uses, and one array holds their weights in that order.
    So a weight's place is the number of set bits before its feature's.
    """

    def __init__(self, models: Iterable[tuple[Floats, float]], n_features: int) -> None:
        """Each model is its weights, of shape (n_features,), and its intercept."""
        # The empty arrays serve a tree of one leaf, which may have no model.
        used_features = [np.zeros((0, math.ceil(n_features / 64)), np.uint64)]
        used_weights = [np.zeros(0, np.float32)]
        intercepts = []
        for weights, intercept in models:
            is_used = weights != 0
            used_features.append(pack(is_used[np.newaxis]))
            used_weights.append(weights[is_used].astype(np.float32))
            intercepts.append(intercept)
        self._intercepts = np.array(intercepts)
        self._weights = np.concatenate(used_weights)
        self._used_features = np.vstack(used_features)
        """Shape (n_models, n_words)."""
        n_bits = np.bitwise_count(self._used_features).astype(np.int64)
        self._n_bits_before = n_bits.cumsum().reshape(n_bits.shape) - n_bits
        """How many bits are set in all earlier words. Shape (n_models, n_words)."""

    @property
    def size(self) -> int:
        return len(self._weights)

    def probabilities(self, X: sparse.csr_array, rows: Ints, models: Ints) -> Floats:
        """Return what each of `models` says of the row beside it. All have shape (n_pairs,)."""
        margins = self._intercepts[models]
        _add_products(
            X.indptr,
            X.indices,
            X.data,
            # A strided view is another type to numba, which would compile the kernel again.
            np.ascontiguousarray(rows),
            models,
            self._used_features,
            self._n_bits_before,
            self._weights,
            margins,
        )
        return expit(margins)


@kernel
def _add_products(
    row_starts: Ints,
    features: Ints,
    values: Floats,
    rows: Ints,
    models: Ints,
    used_features: Bits,
    n_bits_before: Ints,
    weights: Floats,
    margins: Floats,
) -> None:
    """Add each pair's row times its model's weights to `margins`. The first three are X as CSR."""
    for pair in range(len(rows)):
        row = rows[pair]
        model = models[pair]
        total = 0.0
        for cell in range(row_starts[row], row_starts[row + 1]):
            word_number = features[cell] >> 6
            bit = ONE << np.uint64(features[cell] & 63)
            word = used_features[model, word_number]
            if word & bit:
                place = n_bits_before[model, word_number] + popcount(word & (bit - ONE))
                total += values[cell] * weights[place]
        margins[pair] += total
