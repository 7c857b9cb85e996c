"""The logistic models of a tree's nodes, packed so that a search can ask any about any row."""

from collections.abc import Iterable

import numpy as np
from numpy.typing import NDArray
from scipy import sparse
from scipy.special import expit

from mlcore.kernels.bitsets import ONE, pack, popcount
from mlcore.kernels.compiling import kernel
from mlcore.support.arrays import Bits


class NodeModels:
    """Many models that each use few features. Only the weights that are not 0 are kept."""

    def __init__(self, models: Iterable[tuple[NDArray, float]], n_features: int) -> None:
        used, values, intercepts = [np.zeros((0, -(-n_features // 64)), np.uint64)], [], []
        for weights, intercept in models:
            used.append(pack(weights[None] != 0))
            values.append(weights[weights != 0].astype(np.float32))
            intercepts.append(intercept)
        self._used, self._intercepts = np.vstack(used), np.array(intercepts)
        self._values = np.concatenate([np.zeros(0, np.float32), *values])
        counts = np.bitwise_count(self._used).astype(np.int64)
        self._before = counts.cumsum().reshape(counts.shape) - counts

    @property
    def size(self) -> int:
        return len(self._values)

    def chances(self, X: sparse.csr_array, rows: NDArray, models: NDArray) -> NDArray:
        """Return the chance that each of `models` gives to the row beside it."""
        margins, weights = self._intercepts[models], (self._used, self._before, self._values)
        _add_products(X.indptr, X.indices, X.data, rows, models, *weights, margins)
        return expit(margins)


@kernel
def _add_products(
    starts: NDArray,
    features: NDArray,
    data: NDArray,
    rows: NDArray,
    models: NDArray,
    used: Bits,
    before: NDArray,
    values: NDArray,
    margins: NDArray,
) -> None:
    """A weight's place in `values` is the number of bits of `used` that come before its own."""
    for pair in range(len(rows)):
        model, total = models[pair], 0.0
        for entry in range(starts[rows[pair]], starts[rows[pair] + 1]):
            place, bit = features[entry] >> 6, ONE << np.uint64(features[entry] & 63)
            word = used[model, place]
            if word & bit:
                total += data[entry] * values[before[model, place] + popcount(word & (bit - ONE))]
        margins[pair] += total
