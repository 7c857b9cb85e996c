"""Token competition: a row rewards only the fittest individuals that cover it."""

from typing import NamedTuple

import numpy as np

from mlcore.evolution.population import Population
from mlcore.kernels.bitsets import Bits, Flags, Floats, Ints, assign, count, fill, popcount
from mlcore.kernels.compiling import kernel, routine
from mlcore.kernels.heap import entry, pop, push
from mlcore.kernels.threads import Workers

PAYS = (1.0, 0.3, 0.09, 0.027)
"""What a shared token pays its fittest coverers. The runners-up are what breeding builds on."""
WINNING_PAY = 1 / 3
"""The mean pay above which an individual has won shared tokens: more than always coming second."""
NEAR_BEST = 0.5
"""An individual shares only in consequents for which it has this much of its best fitness."""

_N_PAID = len(PAYS)


class Game(NamedTuple):
    """Both are consequents x individuals."""

    corrected: Floats
    wins: Flags


def play(
    covers: Bits,
    fitness: Floats,
    belongs: Bits,
    homes: Ints | None,
    workers: Workers,
    shares: bool = False,
) -> Game:
    """Compete for tokens, or share them. `homes` first leaves each individual one consequent."""
    if homes is not None:
        fitness *= homes[:, None] == np.arange(fitness.shape[1])
    corrected = np.zeros(fitness.shape[::-1], np.float32)
    workers.run(
        share if shares else compete, covers, fitness, belongs, corrected, n_rules=len(covers)
    )
    return Game(corrected, corrected > np.float32(WINNING_PAY * shares) * fitness.T)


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
    covers: Bits, fitness: Floats, belongs: Bits, corrected: Floats, part: int, n_parts: int
) -> None:
    """Write `fitness * mean pay` into `corrected`. The mean is over an individual's hits."""
    n_individuals, n_words = covers.shape
    queue, least = np.empty(n_individuals, np.int64), np.zeros(n_individuals, np.float32)
    unpaid, places = np.empty((n_words, _N_PAID), np.uint64), np.empty(n_words, np.uint64)
    for i in range(n_individuals):
        for c in range(len(belongs)):
            least[i] = max(least[i], NEAR_BEST * fitness[i, c])
    for c in range(part, len(belongs), n_parts):
        n_used, n_queued = 0, 0
        for w in range(n_words):
            places[n_used] = w
            for rank in range(_N_PAID):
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
                for rank in range(_N_PAID):
                    won = word & unpaid[w, rank]
                    unpaid[w, rank] ^= won
                    word ^= won
                    pay += PAYS[rank] * popcount(won)
            corrected[c, i] = fitness[i, c] * pay / max(1, hits)


@routine
def _clear_claimed(population: Population, member: int, consequent: int, rows: Bits) -> None:
    """Clear the rows that a fitter token winner covers."""
    fitness, wins = population.fitness, population.wins[consequent]
    for rival in range(len(wins)):
        if wins[rival] and fitness[rival, consequent] > fitness[member, consequent]:
            for w in range(len(rows)):
                rows[w] &= ~population.covers[rival, w]


@kernel
def unclaimed_rows(population: Population, members: Ints, consequents: Ints, rows: Bits) -> Bits:
    """For each member, return the rows that no fitter token winner covers."""
    left = np.empty((len(members), len(rows)), np.uint64)
    for job in range(len(members)):
        assign(left[job], rows)
        _clear_claimed(population, members[job], consequents[job], left[job])
    return left


@kernel
def novelty(covers: Bits, population: Population, parents: Ints) -> Floats:
    """Return each cover's share of unclaimed rows that its parent lacks, times √fitness."""
    promise, new = np.empty(len(covers), np.float32), np.empty(covers.shape[1], np.uint64)
    fill(promise, 0)
    for i in range(len(covers)):
        parent, aim = parents[i], 0
        for w in range(len(new)):
            new[w] = covers[i, w] & ~population.covers[parent, w]
        if count(new):
            for c in range(len(population.corrected)):
                if population.corrected[c, parent] > population.corrected[aim, parent]:
                    aim = c
            _clear_claimed(population, parent, aim, new)
            larger = max(count(covers[i]), count(population.covers[parent]))
            promise[i] = count(new) / larger * np.sqrt(population.fitness[parent, aim])
    return promise
