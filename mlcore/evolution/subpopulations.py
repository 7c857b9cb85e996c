"""Under binary relevance, each label has a subpopulation of its own, which breeds apart.

Of n subpopulations, individual i lives in number i % n, and every step keeps it so. One population
that all labels share is the case n = 1.
"""

from typing import NamedTuple

import numpy as np

from mlcore.evolution.settings import Settings
from mlcore.support.arrays import Floats, Ints

# However many labels share `population_size`. With fewer, a label's tournaments, newcomers and
# children would have no room side by side.
LEAST_SIZE = 10


class Subpopulations(NamedTuple):
    are_per_label: bool
    n: int
    total_size: int

    @staticmethod
    def of(settings: Settings, n_consequents: int) -> "Subpopulations":
        if settings.populations == "shared":
            return Subpopulations(are_per_label=False, n=1, total_size=settings.population_size)
        size = max(settings.population_size // n_consequents, LEAST_SIZE)
        return Subpopulations(are_per_label=True, n=n_consequents, total_size=n_consequents * size)

    def rounded_up(self, n_individuals: int) -> int:
        """Return the next number that the subpopulations can share evenly."""
        return -(-n_individuals // self.n) * self.n

    def separated(self, signatures: Ints) -> Ints:
        """Make equal rules count as different if they live in different subpopulations.

        The number of an individual's subpopulation replaces the remainder of its signature. Both
        arrays have shape (n_individuals,).
        """
        if self.n == 1:
            return signatures
        subpopulation = np.arange(len(signatures)) % self.n
        return signatures - signatures % self.n + subpopulation

    def only_consequents(self, signatures: Ints) -> Ints | None:
        """Return the one consequent that each rule may serve, or None if each may serve any."""
        return signatures % self.n if self.are_per_label else None

    def ranked(self, values: Floats) -> Ints:
        """Order each subpopulation's individuals from the highest value down, within its places."""
        ranks = np.argsort(-values.reshape(-1, self.n), axis=0, kind="stable")
        return (ranks * self.n + np.arange(self.n)).ravel()
