"""How much of the labels a run has explained, which tells when it is no longer finding anything.

All is counted in nats. A label's *uncertainty* is what it takes to tell its rows from the
others. A rule explains its evidence, less what it takes to name its conditions.
"""

import numpy as np
from scipy.special import entr

from mlcore.evolution.fitness import evidence
from mlcore.evolution.population import Population
from mlcore.kernels.bitsets import Bits, Flags, Floats, Ints, assign, count, popcount, sizes
from mlcore.kernels.compiling import kernel
from mlcore.kernels.heap import entry, pop, push

BLANK = 0.002
"""A label is blank while less than this share of it is explained."""
ROOM = 50
"""Less uncertainty than it takes to name this many conditions leaves no room for long rules."""


def uncertainty(belongs: Bits, known: Bits) -> Floats:
    n_known = sizes(known).clip(1)
    rate = sizes(belongs) / n_known
    return n_known * (entr(rate) + entr(1 - rate))


def blank_labels(explained: Floats, whole: Floats, naming: float) -> Flags:
    return (explained < BLANK * whole) & (whole > ROOM * naming)


def figures(explained: Floats, whole: Floats, naming: float) -> dict[str, float]:
    """Return the share of the uncertainty that is explained, and that of the blank labels."""
    blank, total = blank_labels(explained, whole, naming), whole.sum() or 1.0
    return {"explained": float(explained.sum() / total), "blank": float(whole[blank].sum() / total)}


@kernel
def explain(
    population: Population, measured: Ints, belongs: Bits, known: Bits, naming: float, explained: Floats
) -> None:
    """Raise `explained` to what the token winners explain, each in rows that fitter ones left."""
    covers = population.covers
    queue: Ints = np.empty(len(covers), np.int64)
    left = np.empty(covers.shape[1], np.uint64)
    for place in range(len(measured)):
        c, n_queued, total = measured[place], 0, 0.0
        assign(left, known[c])
        rate = np.float32(count(belongs[c]) / max(1, count(left)))
        for i in range(len(covers)):
            if population.wins[c, i]:
                n_queued = push(queue, n_queued, entry(population.fitness[i, c], i))
        while n_queued:
            i, n_queued = pop(queue, n_queued)
            hits, new = 0, 0
            for w in range(len(left)):
                hits += popcount(covers[i, w] & left[w] & belongs[c, w])
                new += popcount(covers[i, w] & left[w])
            net = evidence(np.float32(hits), np.float32(new), rate) - naming * population.lengths[i]
            if net > 0:
                total += net
                for w in range(len(left)):
                    left[w] &= ~covers[i, w]
        explained[place] = max(explained[place], total)
