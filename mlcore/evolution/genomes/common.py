"""What all genomes share. Each is a genes x places array, and a gene starts with its switch."""

from collections.abc import Callable, Sequence
from typing import NamedTuple, TypeVar

import numpy as np

from mlcore.features.comparisons import Comparisons
from mlcore.kernels.bitsets import Bits, Flags, Floats, Ints, int64
from mlcore.kernels.compiling import kernel, routine
from mlcore.kernels.rng import below, open_stream

Symbol = TypeVar("Symbol")

SWITCH, HEAD = 0, 1


class Rates(NamedTuple):
    crossover: float
    gene_crossover: float
    mutation: float
    constant_mutation: float
    is_transposition: float
    ris_transposition: float


CROSSOVER, GENE_CROSSOVER, MUTATION, CONSTANT_MUTATION, TRANSPOSITION = range(5)
"""Places in `Rates`."""


class Limits(NamedTuple):
    """What searches may not say."""

    kinds: Ints
    """Of each literal."""
    barred: Flags
    """Searches x kinds."""
    longest: int

    @staticmethod
    def none(n_searches: int, comparisons: Comparisons) -> "Limits":
        kinds = np.zeros(2 * len(comparisons.holds), np.int32)
        return Limits(kinds, np.zeros((n_searches, 1), bool), 10_000)


class Goals(NamedTuple):
    """What each search is after."""

    consequent: Ints
    in_play: Bits
    """The rows that count."""
    tries: int
    width: int
    """How many neighbouring features one try looks at."""
    limits: Limits
    is_new: bool = False
    """Whether the genomes are random ones."""
    adding: float = 0.4
    """The chance that the first try adds a condition, and doesn't change one."""


def search_width(comparisons: Comparisons, n_labels: int) -> int:
    """Narrow a try to some of many dense features, unless each label gets only a few tries."""
    n_features, n_rows = len(comparisons.usual_bin), len(comparisons.row_starts) - 1
    if 2 * len(comparisons.row_bins) < n_rows * n_features:
        return n_features
    return int(max(5 * n_features**0.5, n_features * n_labels / 50))


def karva(symbols: Sequence[Symbol], arity: Callable[[Symbol], int]) -> list[range]:
    """Read symbols breadth-first. Return each expressed symbol's children, as places."""
    children: list[range] = []
    n_nodes = 1
    while len(children) < n_nodes:
        children.append(range(n_nodes, n_nodes + arity(symbols[len(children)])))
        n_nodes = children[-1].stop
    return children


@kernel
def pick_parents(fitness: Floats, count: int, tournament_size: int, seed: int) -> tuple[Ints, Bits]:
    """Hold tournaments for whole pairs. Return the winners, and a stream for each pair."""
    n_pairs = (count + 1) // 2
    parents, streams = np.empty(2 * n_pairs, np.int64), np.empty((n_pairs, 1), np.uint64)
    for pair in range(n_pairs):
        open_stream(streams[pair], seed, 2 * pair)
        for i in range(2 * pair, 2 * pair + 2):
            parents[i] = _tournament(fitness, tournament_size, streams[pair])
    return parents, streams


@routine
def _tournament(fitness: Floats, size: int, stream: Bits) -> int:
    best = below(stream, len(fitness))
    for _ in range(size - 1):
        rival = below(stream, len(fitness))
        if fitness[rival] > fitness[best] or (fitness[rival] == fitness[best] and rival < best):
            best = rival
    return best


@routine
def note(child: int, operator: int, signature: int, before: Ints, changes: Ints) -> None:
    """Set an operator's bit if it has changed what a child expresses."""
    changes[child] |= int64(signature != before[child]) << operator
    before[child] = signature


@routine
def swap(first: Ints, second: Ints, start: int, stop: int) -> None:
    for place in range(start, stop):
        first[place], second[place] = second[place], first[place]
