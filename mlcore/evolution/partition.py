"""Dividing each label's rows among its token winners, so that no row counts twice.

That shows how much of the label the population explains, and where it is still unsure.
"""

from typing import NamedTuple

import numpy as np

from mlcore.evolution.fitness.hits import evidence
from mlcore.evolution.population import Population
from mlcore.evolution.progress import LUCKY_CONDITIONS
from mlcore.kernels import bitsets
from mlcore.kernels.compiling import kernel
from mlcore.kernels.heap import entry, pop, push
from mlcore.support.arrays import Bits, Floats, Ints

# Few rules are this short, so clear evidence for one of them is no luck.
SHORT_RULE = 2
# Evidence is clear if it exceeds the naming of the rule's conditions by this many more conditions.
CLEAR_MARGIN = 0.5


class Partition(NamedTuple):
    """Each rule has a *share* of each label's rows. A last share has the rows that none takes."""

    explained: Floats
    """The nats that the rules explain of each label, with a bonus for a short, clear rule."""
    n_rows: Ints
    """The size of each share. Shape (n_labels, n_rules + 1), as has the next."""
    hits: Ints
    left_over: Bits
    """The rows of each last share. Shape (n_labels, n_words)."""


def partition(
    population: Population, consequents: Ints, positives: Bits, known: Bits, condition_nats: float
) -> Partition:
    """Divide the rows of some consequents. `positives` and `known` are those of all consequents.

    The fitter winners go first. Each takes the rows that it covers and that are left, if it
    explains anything there: its evidence, less the nats that it takes to name its conditions.
    """
    shape = len(consequents), len(population.covers) + 1
    result = Partition(
        explained=np.zeros(len(consequents)),
        n_rows=np.zeros(shape, int),
        hits=np.zeros(shape, int),
        left_over=known[consequents],
    )
    _divide(population, consequents, positives, condition_nats, result)
    return result


@kernel
def _divide(
    population: Population,
    consequents: Ints,
    positives: Bits,
    condition_nats: float,
    result: Partition,
) -> None:
    covers, lengths = population.covers, population.lengths
    queue = np.empty(len(covers), np.int64)
    for label in range(len(consequents)):
        consequent, left = consequents[label], result.left_over[label]
        rate = np.float32(bitsets.count(positives[consequent]) / max(1, bitsets.count(left)))
        n_queued = 0
        for rule in range(len(covers)):
            if population.wins[consequent, rule]:
                n_queued = push(queue, n_queued, entry(population.fitness[rule, consequent], rule))

        has_a_clear_rule = False
        while n_queued:
            rule, n_queued = pop(queue, n_queued)
            hits, n_rows = bitsets.count_hits_within(covers[rule], left, positives[consequent])
            explained = evidence(np.float32(hits), np.float32(n_rows), rate)
            explained -= condition_nats * lengths[rule]
            if explained <= 0:
                continue
            is_clear = lengths[rule] <= SHORT_RULE and explained > CLEAR_MARGIN * condition_nats
            if is_clear and not has_a_clear_rule:
                # That lifts the label over the allowance for luck, so it is no longer blank.
                explained += LUCKY_CONDITIONS * condition_nats
                has_a_clear_rule = True
            result.explained[label] += explained
            result.n_rows[label, rule] = n_rows
            result.hits[label, rule] = hits
            bitsets.subtract(left, covers[rule])

        result.n_rows[label, -1] = bitsets.count(left)
        result.hits[label, -1] = bitsets.count_both(left, positives[consequent])
