"""Making and breeding genomes. Every operator keeps a genome valid."""

import numpy as np

from mlcore.evolution.binning import Comparisons
from mlcore.evolution.genomes.common import HEAD, SWITCH, Rates, swap
from mlcore.evolution.genomes.comparisons import genome
from mlcore.evolution.genomes.comparisons.genome import EQUAL, NOT, SYMBOLS
from mlcore.kernels.bitsets import Bits, Ints, int64
from mlcore.kernels.compiling import kernel, routine
from mlcore.kernels.rng import below, happens, open_stream

IS_LENGTH, RIS_LENGTH = 3, 12
N_SYMBOLS = len(SYMBOLS)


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
    if node >= genome.logical_places(gene):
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
            for place in range(HEAD, genome.tail_start(gene)):
                low, high = _symbols_at(gene, place - HEAD, short)
                gene[place] = low + below(stream, high - low)
            for place in range(genome.tail_start(gene), len(gene)):
                gene[place] = _random_terminal(comparisons, stream)


@routine
def _mutate(gene: Ints, comparisons: Comparisons, short: bool, stream: Bits) -> None:
    first = SWITCH if short else HEAD
    place = first + below(stream, len(gene) - first)
    if place == SWITCH:
        gene[SWITCH] ^= 1
    elif place >= genome.tail_start(gene):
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
def vary(
    children: Ints, streams: Bits, rates: Rates, comparisons: Comparisons, short: bool
) -> None:
    """Cross, mutate and transpose copies of parents, in place. Each pair has a stream."""
    _, n_genes, length = children.shape
    for pair in range(len(streams)):
        stream, first, second = streams[pair], children[2 * pair], children[2 * pair + 1]
        tail = genome.tail_start(first[0])
        if happens(stream, rates.crossover):
            g = below(stream, n_genes)
            swap(first[g], second[g], HEAD + below(stream, tail - HEAD), tail)
        if happens(stream, rates.gene_crossover):
            ours, theirs = below(stream, n_genes), below(stream, n_genes)
            swap(first[ours], second[theirs], int64(0), length)
        for child in (first, second):
            if happens(stream, rates.mutation):
                _mutate(child[below(stream, n_genes)], comparisons, short, stream)
            if happens(stream, rates.constant_mutation):
                gene = child[below(stream, n_genes)]
                place = tail + below(stream, length - tail)
                gene[place] = _constant_of(comparisons.feature[gene[place]], comparisons, stream)
            for to_start in (False, True):
                if happens(stream, rates.ris_transposition if to_start else rates.is_transposition):
                    fragment = RIS_LENGTH if to_start else IS_LENGTH
                    _transpose(child[below(stream, n_genes), tail:], fragment, to_start, stream)
