"""Where a rule came from.

Each individual has a *birth*, which is a row of numbers: its GENERATION, its CHANGES as a bit for
each of the CAUSES that made it differ from its first parent, and the genomes of both PARENTS.
"""

from math import prod
from typing import NamedTuple

import numpy as np

from mlcore.evolution.genomes.common import Rates
from mlcore.support.arrays import Flags, Ints

# Stored runs name a cause by its place here.
CAUSES = (*Rates._fields, "probe", "local_search", "chance", "selection")
GENERATION, CHANGES, PARENTS = range(3)
# The generation of a rule whose birth was not recorded, or that evolution did not find.
UNKNOWN = -1


def _bit(cause: str) -> int:
    return 1 << CAUSES.index(cause)


PROBED = _bit("probe")
SEARCHED = _bit("local_search")
RANDOM = _bit("chance")
SELECTED = _bit("selection")
CROSSED = _bit("crossover") | _bit("gene_crossover")


class Birth(NamedTuple):
    generation: int
    causes: tuple[str, ...]
    parents: Ints
    """The genomes that it took anything from. Shape (0, 1 or 2, n_genes, gene_length)."""

    @staticmethod
    def of(row: Ints, genome_shape: tuple[int, ...]) -> "Birth":
        changes = int(row[CHANGES])
        if row[GENERATION] == UNKNOWN:
            changes &= SELECTED  # Whatever else the row says was not recorded.
            n_parents = 0
        elif changes & RANDOM:
            n_parents = 0
        elif changes & CROSSED:
            n_parents = 2
        else:
            n_parents = 1
        return Birth(
            generation=int(row[GENERATION]),
            causes=tuple(cause for cause in CAUSES if changes & _bit(cause)),
            parents=row[PARENTS:].reshape(2, *genome_shape)[:n_parents],
        )


def birth_length(genome_shape: tuple[int, ...]) -> int:
    return PARENTS + 2 * prod(genome_shape)


def parents_in(births: Ints, genome_shape: tuple[int, ...]) -> Ints:
    """Return all the genomes that some births name as parents."""
    has_parents = (births[:, CHANGES] & RANDOM) == 0
    return births[has_parents, PARENTS:].reshape(-1, *genome_shape)


def random_births(generation: int, count: int, genome_shape: tuple[int, ...]) -> Ints:
    """Return the births of individuals that have no parents. Shape (count, birth_length)."""
    births = np.zeros((count, birth_length(genome_shape)), np.int32)
    births[:, GENERATION] = generation
    births[:, CHANGES] = RANDOM
    return births


def selection_birth(genome_shape: tuple[int, ...]) -> Ints:
    """Return the birth of a rule that the final selection made. Shape (birth_length,)."""
    birth = np.zeros(birth_length(genome_shape), np.int32)
    birth[GENERATION] = UNKNOWN
    birth[CHANGES] = SELECTED
    return birth


def probe_births(generation: int, bases: Ints, has_base: Flags) -> Ints:
    """Return the births of probes, given the genomes that they add to, where they add to any."""
    return _births(generation, np.where(has_base, PROBED, RANDOM) | SEARCHED, bases, bases)


def child_births(generation: int, changes: Ints, parents: Ints) -> Ints:
    """Return the births of the children of some genomes, which stand side by side in pairs."""
    mates = parents[np.arange(len(parents)) ^ 1]
    return _births(generation, changes, parents, mates)


def _births(generation: int, changes: Ints, first_parents: Ints, second_parents: Ints) -> Ints:
    count, *genome_shape = first_parents.shape
    births = np.empty((count, birth_length(tuple(genome_shape))), np.int32)
    births[:, GENERATION] = generation
    births[:, CHANGES] = changes
    births[:, PARENTS:] = np.hstack([first_parents, second_parents]).reshape(count, -1)
    return births
