"""Picking parents by tournament."""

import numpy as np

from mlcore.kernels.compiling import kernel, routine
from mlcore.kernels.rng import below, open_stream
from mlcore.support.arrays import Bits, Floats, Ints


@kernel
def pick_parents(fitness: Floats, count: int, tournament_size: int, seed: int) -> tuple[Ints, Bits]:
    """Pick at least `count` parents, in whole pairs.

    Return their places in `fitness`, of shape (2 * n_pairs,), and a random stream for the breeding
    of each pair, of shape (n_pairs, 1).
    """
    n_pairs = (count + 1) // 2
    parents = np.empty(2 * n_pairs, np.int64)
    streams = np.empty((n_pairs, 1), np.uint64)
    for pair in range(n_pairs):
        open_stream(streams[pair], seed, 2 * pair)
        parents[2 * pair] = _winner(fitness, tournament_size, streams[pair])
        parents[2 * pair + 1] = _winner(fitness, tournament_size, streams[pair])
    return parents, streams


@routine
def _winner(fitness: Floats, size: int, stream: Bits) -> int:
    """Return the fittest of some random individuals. The earlier one wins a tie."""
    best = below(stream, len(fitness))
    for _ in range(size - 1):
        rival = below(stream, len(fitness))
        if fitness[rival] > fitness[best] or (fitness[rival] == fitness[best] and rival < best):
            best = rival
    return best
