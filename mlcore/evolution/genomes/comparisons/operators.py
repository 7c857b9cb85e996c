"""Making and breeding genomes. Every operator keeps a genome valid."""

from typing import NamedTuple

import numpy as np

from mlcore.evolution.binning import Comparisons
from mlcore.evolution.genomes.comparisons.genome import (
    EQUAL,
    HEAD,
    NOT,
    SWITCH,
    SYMBOLS,
    logical_places,
    tail_start,
)
from mlcore.kernels.bitsets import Bits, Floats, Ints, assign, int64
from mlcore.kernels.compiling import kernel, routine
from mlcore.kernels.rng import below, happens, open_stream

IS_LENGTH, RIS_LENGTH = 3, 12
N_SYMBOLS = len(SYMBOLS)


class Rates(NamedTuple):
    crossover: float
    gene_crossover: float
    mutation: float
    constant_mutation: float
    is_transposition: float
    ris_transposition: float


@routine
def _constant_of(feature: int, comparisons: Comparisons, stream: Bits) -> int:
    first = comparisons.first
    return first[feature] + below(stream, first[feature + 1] - first[feature])


@routine
def _random_terminal(comparisons: Comparisons, stream: Bits) -> int:
    return _constant_of(below(stream, len(comparisons.first) - 1), comparisons, stream)


@routine
def _symbols_at(gene: Ints, node: int, short: bool) -> tuple[int, int]:
    """Return the range of the symbols that may stand at a place in the head."""
    if node >= logical_places(gene):
        return EQUAL, N_SYMBOLS
    return 0, N_SYMBOLS if node or short else EQUAL


@kernel
def randomise(genomes: Ints, comparisons: Comparisons, short: bool, seed: int) -> None:
    stream = np.empty(1, np.uint64)
    for i in range(len(genomes)):
        open_stream(stream, seed, i)
        for g in range(genomes.shape[1]):
            gene = genomes[i, g]
            gene[SWITCH] = not short or g == 0 or happens(stream, 0.3)
            for place in range(HEAD, tail_start(gene)):
                low, high = _symbols_at(gene, place - HEAD, short)
                gene[place] = low + below(stream, high - low)
            for place in range(tail_start(gene), len(gene)):
                gene[place] = _random_terminal(comparisons, stream)


@routine
def tournament(fitness: Floats, size: int, stream: Bits) -> int:
    best = below(stream, len(fitness))
    for _ in range(size - 1):
        rival = below(stream, len(fitness))
        if fitness[rival] > fitness[best] or (fitness[rival] == fitness[best] and rival < best):
            best = rival
    return best


@routine
def swap(first: Ints, second: Ints, start: int, stop: int) -> None:
    for place in range(start, stop):
        first[place], second[place] = second[place], first[place]


@routine
def _mutate(gene: Ints, comparisons: Comparisons, short: bool, stream: Bits) -> None:
    first = SWITCH if short else HEAD
    place = first + below(stream, len(gene) - first)
    if place == SWITCH:
        gene[SWITCH] ^= 1
    elif place >= tail_start(gene):
        gene[place] = _random_terminal(comparisons, stream)
    else:
        low, high = (0, EQUAL) if gene[place] <= NOT else (EQUAL, N_SYMBOLS)
        if short:
            low, high = _symbols_at(gene, place - HEAD, short)
        other = low + below(stream, high - low - 1)
        gene[place] = other + (other >= gene[place])


@routine
def _transpose(tail: Ints, length: int, to_start: bool, stream: Bits) -> None:
    """Move a fragment of the tail to another place in it."""
    length = min(length, len(tail) - 1)
    n_places = len(tail) - length + 1
    target = 0 if to_start else below(stream, n_places)
    source = below(stream, n_places - 1)
    source += source >= target
    while length and source != target:
        if source > target:
            for place in range(source - 1, source + length - 1):
                tail[place], tail[place + 1] = tail[place + 1], tail[place]
            source -= 1
        else:
            for place in range(source + length - 1, source - 1, -1):
                tail[place], tail[place + 1] = tail[place + 1], tail[place]
            source += 1


@kernel
def breed(
    population: Ints,
    fitness: Floats,
    n_children: int,
    tournament_size: int,
    rates: Rates,
    comparisons: Comparisons,
    short: bool,
    seed: int,
) -> tuple[Ints, Ints]:
    """Return the children, and the parent that each of them is a changed copy of."""
    _, n_genes, length = population.shape
    children = np.empty((n_children + 1, n_genes, length), np.int32)
    parents, stream = np.empty(n_children + 1, np.int64), np.empty(1, np.uint64)
    tail = tail_start(population[0, 0])
    for pair in range(0, n_children, 2):
        open_stream(stream, seed, pair)
        for i in range(pair, pair + 2):
            parents[i] = tournament(fitness, tournament_size, stream)
            for g in range(n_genes):
                assign(children[i, g], population[parents[i], g])
        if happens(stream, rates.crossover):
            g = below(stream, n_genes)
            swap(children[pair, g], children[pair + 1, g], HEAD + below(stream, tail - HEAD), tail)
        if happens(stream, rates.gene_crossover):
            ours, theirs = below(stream, n_genes), below(stream, n_genes)
            swap(children[pair, ours], children[pair + 1, theirs], int64(0), length)
        for i in range(pair, pair + 2):
            if happens(stream, rates.mutation):
                _mutate(children[i, below(stream, n_genes)], comparisons, short, stream)
            if happens(stream, rates.constant_mutation):
                gene = children[i, below(stream, n_genes)]
                place = tail + below(stream, length - tail)
                gene[place] = _constant_of(comparisons.feature[gene[place]], comparisons, stream)
            for to_start in (False, True):
                if happens(stream, rates.ris_transposition if to_start else rates.is_transposition):
                    fragment = RIS_LENGTH if to_start else IS_LENGTH
                    _transpose(
                        children[i, below(stream, n_genes), tail:], fragment, to_start, stream
                    )
    return children[:n_children], parents[:n_children]
