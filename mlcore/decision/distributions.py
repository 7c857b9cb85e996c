"""What a decision needs to know of a distribution over label sets."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray
from scipy import sparse

from mlcore.decision.f_measure import gfm


class Distribution(NamedTuple):
    """For each of `n_rows` rows, some label sets and their chances, which add up to 1."""

    n_rows: int
    rows: NDArray
    sets: NDArray[np.bool_]
    chances: NDArray

    def marginals(self) -> NDArray:
        """Return each label's own chance, as a rows x labels array."""
        return self._sum_by(self.rows, self.n_rows).clip(0, 1)

    def best_for_f1(self) -> NDArray[np.bool_]:
        sizes = self.sets.sum(axis=1)
        n_sizes = sizes.max(initial=0) + 1
        by_size = self._sum_by(self.rows * n_sizes + sizes, self.n_rows * n_sizes)
        by_size = by_size.reshape(self.n_rows, n_sizes, self.sets.shape[1])
        empty = np.bincount(self.rows, self.chances * (sizes == 0), self.n_rows)
        return gfm(by_size[:, 1:].transpose(0, 2, 1), empty)

    def _sum_by(self, groups: NDArray, n_groups: int) -> NDArray:
        places, labels = np.nonzero(self.sets)
        cells = (self.chances[places], (groups[places], labels))
        return sparse.coo_array(cells, (n_groups, self.sets.shape[1])).toarray()
