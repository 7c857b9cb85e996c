"""Token competition: a row rewards only the fittest individual that covers it."""

import numpy as np

from mlcore.evolution.population import Population
from mlcore.kernels.bitsets import Bits, Floats, Ints, assign, popcount
from mlcore.kernels.compiling import kernel
from mlcore.kernels.heap import entry, pop, push
from mlcore.kernels.threads import Workers


def play(
    covers: Bits, fitness: Floats, belongs: Bits, homes: Ints | None, workers: Workers, shares: bool = False
) -> Floats:
    """Return the corrected fitness. `homes` first leaves each individual one consequent's only."""
    if homes is not None:
        fitness *= homes[:, None] == np.arange(fitness.shape[1])
    corrected = np.zeros(fitness.shape[::-1], np.float32)
    if shares:
        workers.run(share, covers, fitness, belongs, PAYS, NEAR, corrected, n_rules=len(covers))
    else:
        workers.run(compete, covers, fitness, belongs, corrected, n_rules=len(covers))
    return corrected


@kernel
def compete(
    covers: Bits, fitness: Floats, belongs: Bits, corrected: Floats, part: int, n_parts: int
) -> None:
    """Write `fitness * tokens won / tokens in play` into `corrected`, which starts at 0.

    `fitness` is individuals x consequents, and `corrected` is consequents x individuals.
    """
    n_individuals, n_words = covers.shape
    queue = np.empty(n_individuals, np.int64)
    # The tokens that are left, as the words that still hold any: few, for a rare consequent.
    left, places = np.empty(n_words, np.uint64), np.empty(n_words, np.uint64)
    for c in range(part, len(belongs), n_parts):
        n_tokens = 0
        for w in range(n_words):
            left[w], places[w] = belongs[c, w], w
            n_tokens += popcount(left[w])
        n_left, n_queued = n_words, 0
        for i in range(n_individuals):
            if fitness[i, c] > 0:
                n_queued = push(queue, n_queued, entry(fitness[i, c], i))
        while n_queued and n_left:
            i, n_queued = pop(queue, n_queued)
            cover, won = covers[i], 0
            for w in range(n_left):
                won += popcount(left[w] & cover[places[w]])
            if won:
                corrected[c, i] = fitness[i, c] * won / n_tokens
                kept = 0
                for w in range(n_left):
                    left[kept], places[kept] = left[w] & ~cover[places[w]], places[w]
                    kept += left[kept] != 0
                n_left = kept


@kernel
def share(
    covers: Bits, fitness: Floats, belongs: Bits, pays: Floats, near: float, corrected: Floats, part: int, n_parts: int
) -> None:
    """Write `fitness * mean pay` into `corrected`. A row pays its few fittest coverers."""
    n_individuals, n_words = covers.shape
    queue, least = np.empty(n_individuals, np.int64), np.zeros(n_individuals, np.float32)
    unpaid, places = np.empty((n_words, 4), np.uint64), np.empty(n_words, np.uint64)
    for i in range(n_individuals):
        for c in range(len(belongs)):
            least[i] = max(least[i], near * fitness[i, c])
    for c in range(part, len(belongs), n_parts):
        n_used, n_queued = 0, 0
        for w in range(n_words):
            places[n_used] = w
            for rank in range(4):
                unpaid[n_used, rank] = belongs[c, w]
            n_used += belongs[c, w] != 0
        for i in range(n_individuals):
            if fitness[i, c] > least[i]:
                n_queued = push(queue, n_queued, entry(fitness[i, c], i))
        while n_queued:
            i, n_queued = pop(queue, n_queued)
            hits, pay = 0, 0.0
            for w in range(n_used):
                word = covers[i, places[w]] & belongs[c, places[w]]
                hits += popcount(word)
                for rank in range(4):
                    won = word & unpaid[w, rank]
                    unpaid[w, rank] ^= won
                    word ^= won
                    pay += pays[rank] * popcount(won)
            corrected[c, i] = fitness[i, c] * pay / max(1, hits)


PAYS = np.array([1, 0.3, 0.09, 0.027])
NEAR = 0.5


@kernel
def unclaimed_rows(population: Population, members: Ints, consequents: Ints, rows: Bits) -> Bits:
    """For each member, return the rows that no fitter token winner covers."""
    covers, fitness = population.covers, population.fitness
    left = np.empty((len(members), len(rows)), np.uint64)
    for job in range(len(members)):
        c = consequents[job]
        assign(left[job], rows)
        for rival in range(len(covers)):
            if population.corrected[c, rival] > 0.3 * fitness[rival, c] and fitness[rival, c] > fitness[members[job], c]:
                for w in range(len(rows)):
                    left[job, w] &= ~covers[rival, w]
    return left
