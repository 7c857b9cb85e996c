"""What a decision needs to know of a distribution over label sets."""

from typing import NamedTuple

import numpy as np
from scipy import sparse

from mlcore.decision.f_measure import gfm
from mlcore.support.arrays import Flags, Floats, Ints


class Distribution(NamedTuple):
    """For each of `n_rows` rows, some label sets whose probabilities add up to 1."""

    n_rows: int
    rows: Ints
    """The row that each set belongs to. Shape (n_sets,)."""
    sets: Flags
    """Shape (n_sets, n_labels)."""
    probabilities: Floats
    """Shape (n_sets,)."""

    def marginals(self) -> Floats:
        """Return the probability of each label. Shape (n_rows, n_labels)."""
        return self.mean(self.sets).clip(0, 1)

    def mean(self, values: Floats) -> Floats:
        """Return each row's expected value. `values` is (n_sets, ...), the result (n_rows, ...)."""
        n_sets = len(self.rows)
        cells = self.rows, np.arange(n_sets)
        return sparse.csr_array((self.probabilities, cells), shape=(self.n_rows, n_sets)) @ values

    def best_for_f1(self) -> Flags:
        """Return each row's labels with the best expected F1. Shape (n_rows, n_labels)."""
        sizes = self.sets.sum(axis=1)
        by_size = np.zeros((self.n_rows, self.sets.shape[1], sizes.max(initial=0)))
        sets, labels = np.nonzero(self.sets)
        np.add.at(by_size, (self.rows[sets], labels, sizes[sets] - 1), self.probabilities[sets])
        return gfm(by_size, empty=self.mean(sizes == 0))
