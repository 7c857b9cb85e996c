"""The operators: two parents, bred many times with one operator at a time."""

from functools import cache
from typing import NamedTuple

import numpy as np

from mlcore import metrics
from mlcore.evolution.genomes.common import HEAD, Rates
from mlcore.evolution.tournament import pick_parents
from mlcore.lessons import garden, genes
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
N_PAIRS = 200


class Individual(NamedTuple):
    symbols: Ints
    """Genes x places."""
    reading: genes.GeneReading
    fitness: float
    """As published: the F1 of its rule for the plant in `BED`."""


class Family(NamedTuple):
    parents: list[Individual]
    pairs: list[list[Individual]]
    """Of children. Each is a changed copy of the parent at its own place."""

    def shares(self) -> dict[str, float]:
        """Say how many of the children are fitter than their parent, as fit, and less fit."""
        fitness = np.array([[child.fitness for child in pair] for pair in self.pairs])
        gain = fitness - [parent.fitness for parent in self.parents]
        kinds = {"fitter": gain > 0, "as fit": gain == 0, "less fit": gain < 0}
        return {name: float(kind.mean()) for name, kind in kinds.items()}


@cache
def brood(operator: str) -> Family:
    parents = np.array([genes.as_genome(parent) for parent in PARENTS])
    rates = Rates(*(float(name == operator) for name in OPERATORS))
    origins, streams = pick_parents(np.ones(2, np.float32), 10 * N_PAIRS, 1, 0)
    children = parents[origins]
    genes.genome_kind().vary(children, streams, rates, short=False)
    # Tournaments pick parents at random, so about a quarter of the pairs have ours in this order.
    in_order = (origins.reshape(-1, 2) == (0, 1)).all(axis=1)
    pairs = children.reshape(-1, *parents.shape)[in_order][:N_PAIRS]
    judged = _judge(np.concatenate([parents, *pairs]))
    return Family(judged[:2], [judged[first : first + 2] for first in range(2, len(judged), 2)])


def _judge(genomes: Ints) -> list[Individual]:
    truth, readings = BED.holds(garden.tiles()).to_numpy(), genes.read(list(genomes))
    covers = np.column_stack([reading.cover for reading in readings])
    names = list(map(str, range(len(genomes))))
    fitness = metrics.label_scores(np.broadcast_to(truth[:, None], covers.shape), covers, names)
    return list(map(Individual, genomes[:, :, HEAD:], readings, fitness["f1"]))
