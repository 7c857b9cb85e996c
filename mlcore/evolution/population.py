"""One generation, evaluated."""

from typing import NamedTuple

import numpy as np

from mlcore.kernels.bitsets import Bits, Flags, Floats, Ints


class Population(NamedTuple):
    """Individuals that express the same rule share one *phenotype*, which is evaluated once."""

    genomes: Ints
    phenotype: Ints
    """Each individual's phenotype, as a place in the arrays below."""
    signatures: Ints
    first: Ints
    """Each phenotype's earliest individual."""
    covers: Bits
    lengths: Ints
    barred: Flags
    """Phenotypes x consequents, or no columns if nothing is barred."""
    fitness: Floats
    """Phenotypes x consequents."""
    corrected: Floats
    """Consequents x phenotypes: fitness after token competition."""
    wins: Flags
    """Consequents x phenotypes: the token winners."""

    @property
    def winners(self) -> Flags:
        """Mark the distinct rules that won tokens for some consequent."""
        return np.asarray(self.wins.any(axis=0))


class Census(NamedTuple):
    """Each distinct rule of a generation, judged on the consequent that it is fittest for."""

    precision: Floats
    recall: Floats
    winner: Flags
    """Whether it is a token winner."""
