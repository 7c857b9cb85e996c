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
        return self.mean(self.sets).clip(0, 1)

    def mean(self, values: NDArray) -> NDArray:
        """Average, for each row, a value or a vector that each set has."""
        cells = (self.chances, (self.rows, np.arange(len(self.rows))))
        return sparse.csr_array(cells, (self.n_rows, len(self.rows))) @ values

    def best_for_f1(self) -> NDArray[np.bool_]:
        sizes = self.sets.sum(axis=1)
        places, labels = np.nonzero(self.sets)
        by_size = np.zeros((self.n_rows, self.sets.shape[1], sizes.max(initial=0)))
        np.add.at(by_size, (self.rows[places], labels, sizes[places] - 1), self.chances[places])
        return gfm(by_size, self.mean(sizes == 0))
