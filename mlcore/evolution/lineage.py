"""Where a rule came from.

A *birth* is a row of numbers: the generation, a bit for each of the `CAUSES` that made the rule
differ from its first parent, and the genomes of both parents.
"""

from math import prod
from typing import NamedTuple

import numpy as np

from mlcore.evolution.genomes.common import Rates
from mlcore.kernels.bitsets import Flags, Ints

CAUSES = (*Rates._fields, "probe", "local_search", "chance")
PROBED, SEARCHED, NEW = (1 << CAUSES.index(cause) for cause in CAUSES[-3:])
GENERATION, CHANGES, PARENTS = range(3)
UNKNOWN = -1
"""The generation of a rule whose birth was not recorded."""

_CROSSED = sum(1 << CAUSES.index(cause) for cause in ("crossover", "gene_crossover"))


class Birth(NamedTuple):
    generation: int
    causes: tuple[str, ...]
    parents: Ints
    """The genomes of those that it took anything from: none, one or two."""

    @staticmethod
    def of(row: Ints, shape: tuple[int, ...]) -> "Birth":
        generation, changes = row[:PARENTS].tolist()
        causes = tuple(cause for bit, cause in enumerate(CAUSES) if changes >> bit & 1)
        n_parents = 0 if changes & NEW else 2 if changes & _CROSSED else 1
        return Birth(generation, causes, row[PARENTS:].reshape(2, *shape)[:n_parents])


def birth_length(shape: tuple[int, ...]) -> int:
    return PARENTS + 2 * prod(shape)


def parents_in(births: Ints, shape: tuple[int, ...]) -> Ints:
    """Return all the genomes that some births name as parents."""
    return births[births[:, CHANGES] & NEW == 0, PARENTS:].reshape(-1, *shape)


def new_births(generation: int, genomes: Ints) -> Ints:
    """Return the births of random individuals."""
    births = np.zeros((len(genomes), birth_length(genomes.shape[1:])), np.int32)
    births[:, GENERATION], births[:, CHANGES] = generation, NEW
    return births


def probe_births(generation: int, bases: Ints, is_fresh: Flags) -> Ints:
    births = new_births(generation, bases)
    births[:, CHANGES] = np.where(is_fresh, NEW, PROBED) | SEARCHED
    births[:, PARENTS:] = np.tile(bases.reshape(len(bases), prod(bases.shape[1:])), 2)
    return births


def bred_births(generation: int, changes: Ints, pairs: Ints) -> Ints:
    """Return the births of the children of some parents, who stand side by side in pairs."""
    births, own = new_births(generation, pairs), pairs.reshape(len(pairs), -1)
    births[:, CHANGES] = changes
    births[:, PARENTS:] = np.hstack([own, own[np.arange(len(own)) ^ 1]])
    return births
