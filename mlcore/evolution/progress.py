"""How much of the labels a run has explained, which tells when it is no longer finding anything.

All is counted in nats. A label's *uncertainty* is what it takes to tell its rows from the
others. A rule explains its evidence, less what it takes to name its conditions.
"""

from typing import NamedTuple

import numpy as np

from mlcore.chance import doubt
from mlcore.evolution.fitness.f_scores import evidence
from mlcore.evolution.population import Population
from mlcore.kernels.bitsets import Bits, Flags, Floats, Ints, count, count_both, popcount, sizes
from mlcore.kernels.compiling import kernel
from mlcore.kernels.heap import entry, pop, push

BLANK, LUCK = 0.002, 3
"""A label is blank until this share is explained, and what it takes to name a few conditions."""
SHORT = 2
"""Evidence for a rule this short is no luck, so its label is only noisy, and is not blank."""
NOISY = 0.05
"""A label that is not blank is noisy until this share is explained."""
ROOM = 50
"""Less uncertainty than it takes to name this many conditions leaves no room for long rules."""


def uncertainty(belongs: Bits, known: Bits) -> Floats:
    return doubt(sizes(belongs), sizes(known))


def blank_labels(explained: Floats, whole: Floats, naming: float) -> Flags:
    return (explained < BLANK * whole + LUCK * naming) & (whole > ROOM * naming)


def figures(explained: Floats, whole: Floats, naming: float) -> dict[str, float]:
    """Return what is explained of a typical label, and the blank labels' share of the uncertainty.

    The mean is geometric, so that the first rules for a hard label count beside easy labels'.
    Noisy labels count against blank ones, which beside them are likely to be noise too.
    """
    shares, is_blank = whole / (whole.sum() or 1), blank_labels(explained, whole, naming)
    typical = np.exp(shares @ np.log(explained + LUCK * naming))
    is_noisy = ~is_blank & (explained < NOISY * whole + LUCK * naming) & (whole > ROOM * naming)
    return {
        "explained": float(typical),
        "blank": float(max(0, shares @ is_blank - shares @ is_noisy)),
    }


class Parts(NamedTuple):
    """Each label's rows, divided among its token winners. The fitter ones take theirs first."""

    explained: Floats
    n_rows: Ints
    """Labels x distinct rules, and in a last column, the rows that no rule takes."""
    hits: Ints
    left: Bits
    """Those last rows."""


def divide(
    population: Population, measured: Ints, belongs: Bits, known: Bits, naming: float
) -> Parts:
    shape = len(measured), len(population.covers) + 1
    parts = Parts(
        np.zeros(len(measured)), np.zeros(shape, int), np.zeros(shape, int), known[measured]
    )
    _divide(population, measured, belongs, naming, parts)
    return parts


@kernel
def _divide(
    population: Population, measured: Ints, belongs: Bits, naming: float, parts: Parts
) -> None:
    """A rule takes no rows unless it explains something in those that are left."""
    covers = population.covers
    queue: Ints = np.empty(len(covers), np.int64)
    for place in range(len(measured)):
        c, n_queued, left, has_sure = measured[place], 0, parts.left[place], False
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
                is_sure = population.lengths[i] <= SHORT and net > naming / 2
                parts.explained[place] += net + (LUCK * naming if is_sure and not has_sure else 0.0)
                has_sure |= is_sure
                parts.n_rows[place, i], parts.hits[place, i] = new, hits
                for w in range(len(left)):
                    left[w] &= ~covers[i, w]
        parts.n_rows[place, -1], parts.hits[place, -1] = count(left), count_both(left, belongs[c])
