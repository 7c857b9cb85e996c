"""The operators: two parents, bred many times with one operator at a time."""

from functools import cache
from typing import NamedTuple

import numpy as np

from mlcore.evolution.genomes.common import HEAD, Rates
from mlcore.evolution.tournament import pick_parents
from mlcore.lessons import garden, genes
from mlcore.metrics.confusion import Confusion
from mlcore.support.arrays import Ints

OPERATORS = Rates._fields
BED = garden.Box(left=5, bottom=2, top=8)
# Their heads differ at every place, so a child's new symbols are just the stretch that was swapped.
PARENTS = (
    (
        genes.spell("AND > ≤ ≤ >", "sun 5, water 6, water 8"),
        genes.spell("NOT ≤ ≤ > ≤", "sun 2, water 2, sun 7"),
    ),
    (
        genes.spell("OR AND > > ≤", "sun 8, sun 3, water 9"),
        genes.spell("AND > > ≤ >", "water 2, sun 1, sun 5"),
    ),
)
# The pairs of children that the lesson's shares are counted on.
N_PAIRS = 200


class Individual(NamedTuple):
    symbols: Ints
    """Shape (n_genes, n_places)."""
    reading: genes.GeneReading
    fitness: float
    """As published: the F1 of its rule for the plant in `BED`."""


class Family(NamedTuple):
    parents: list[Individual]
    pairs: list[list[Individual]]
    """The children. The first of a pair is a changed copy of the first parent, and so on."""

    def shares(self) -> dict[str, float]:
        """Say how many of the children are fitter than their parent, as fit, and less fit."""
        fitness = np.array([[child.fitness for child in pair] for pair in self.pairs])
        gain = fitness - [parent.fitness for parent in self.parents]
        return {
            "fitter": float(np.mean(gain > 0)),
            "as fit": float(np.mean(gain == 0)),
            "less fit": float(np.mean(gain < 0)),
        }


@cache
def brood(operator: str) -> Family:
    """Breed the `PARENTS` with one of the `OPERATORS`, which acts every time."""
    parents = np.array([genes.as_genome(parent) for parent in PARENTS])
    rates = Rates(**dict.fromkeys(OPERATORS, 0.0) | {operator: 1.0})
    equal_fitness = np.ones(len(parents), np.float32)
    origins, streams = pick_parents(equal_fitness, 10 * N_PAIRS, tournament_size=1, seed=0)
    children = parents[origins]
    genes.genome_kind().vary(children, streams, rates, short=False)
    # Tournaments pick parents at random, so about a quarter of the pairs have ours in this order.
    in_order = (origins.reshape(-1, 2) == (0, 1)).all(axis=1)
    pairs = children.reshape(-1, *parents.shape)[in_order][:N_PAIRS]
    individuals = _individuals(np.concatenate([parents, *pairs]))
    couples = [individuals[first : first + 2] for first in range(0, len(individuals), 2)]
    return Family(parents=couples[0], pairs=couples[1:])


def _individuals(genomes: Ints) -> list[Individual]:
    """Read and score some genomes, of shape (n_genomes, n_genes, gene_length)."""
    readings = genes.read(list(genomes))
    covers = np.column_stack([reading.cover for reading in readings])
    # Each rule is scored as if it were a label of its own, so that one pass scores them all.
    in_bed = BED.holds(garden.tiles()).to_numpy()
    f1 = Confusion(np.broadcast_to(in_bed[:, None], covers.shape), covers).by_label.f1()
    return [
        Individual(symbols=genome[:, HEAD:], reading=reading, fitness=fitness)
        for genome, reading, fitness in zip(genomes, readings, f1.tolist(), strict=True)
    ]
