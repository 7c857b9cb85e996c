"""Making and breeding formulas. Every operator keeps signs out of the tails."""

import numpy as np

from mlcore.evolution.genomes.common import (
    CONSTANT_MUTATION,
    CROSSOVER,
    GENE_CROSSOVER,
    HEAD,
    MUTATION,
    SWITCH,
    TRANSPOSITION,
    Rates,
    note,
    swap,
)
from mlcore.evolution.genomes.formulas.genome import (
    FIRST_VARIABLE,
    Terminals,
    extent,
    is_sign,
    number_of,
    number_symbol,
    signature,
    signatures,
    tail_start,
)
from mlcore.kernels.bitsets import Bits, Ints, assign, int64
from mlcore.kernels.compiling import kernel, routine
from mlcore.kernels.rng import below, happens, open_stream

IS_LENGTH, RIS_LENGTH = 6, 10


@routine
def _random_symbol(gene: Ints, place: int, terminals: Terminals, stream: Bits) -> int:
    if place < tail_start(gene) and happens(stream, 0.5):
        return below(stream, FIRST_VARIABLE)
    n_constants = len(terminals.constants)
    drawn = below(stream, n_constants + len(terminals.starts) - 1)
    if drawn < n_constants:
        return int64(terminals.constants[drawn])
    return FIRST_VARIABLE + drawn - n_constants


@kernel
def randomise(genomes: Ints, terminals: Terminals, short: bool, seed: int) -> None:
    stream = np.empty(1, np.uint64)
    for i in range(len(genomes)):
        open_stream(stream, seed, i)
        for g in range(genomes.shape[1]):
            gene = genomes[i, g]
            gene[SWITCH] = not short or g == 0 or happens(stream, 0.3)
            for place in range(HEAD, len(gene)):
                gene[place] = _random_symbol(gene, place, terminals, stream)


@routine
def _cross(first: Ints, second: Ints, start: int, stop: int) -> None:
    """Swap a stretch of two genomes, read as strings."""
    length = first.shape[1]
    for g in range(len(first)):
        swap(first[g], second[g], max(start - g * length, 0), min(stop - g * length, length))


@routine
def _mutate(gene: Ints, terminals: Terminals, short: bool, stream: Bits) -> None:
    first = SWITCH if short else HEAD
    place = first + below(stream, len(gene) - first)
    if place == SWITCH:
        gene[SWITCH] ^= 1
    else:
        gene[place] = _random_symbol(gene, place, terminals, stream)


@routine
def _nudge(gene: Ints, stream: Bits) -> None:
    """Scale one of the numbers that a gene expresses, by up to a half."""
    n_nodes = extent(gene)
    first = below(stream, n_nodes)
    for step in range(n_nodes):
        place = HEAD + (first + step) % n_nodes
        if gene[place] < 0:
            factor = 0.5 + below(stream, 101) / 100
            gene[place] = number_symbol(number_of(gene[place]) * factor, int64(3))
            return


@routine
def _transpose(genome: Ints, to_root: bool, fragment: Ints, stream: Bits) -> None:
    """Copy a fragment into a head, whose last symbols make way. At a root it starts with a sign."""
    source, target = genome[below(stream, len(genome))], genome[below(stream, len(genome))]
    tail = tail_start(source)
    start = HEAD + below(stream, (tail if to_root else len(source)) - HEAD)
    while to_root and start < tail and not is_sign(source[start]):
        start += 1
    if to_root and start == tail:
        return
    place = HEAD if to_root else HEAD + 1 + below(stream, tail - HEAD - 1)
    length = min(RIS_LENGTH if to_root else IS_LENGTH, len(source) - start, tail - place)
    assign(fragment[:length], source[start : start + length])
    for moved in range(tail - 1, place + length - 1, -1):
        target[moved] = target[moved - length]
    assign(target[place : place + length], fragment[:length])


@kernel
def vary(children: Ints, streams: Bits, rates: Rates, terminals: Terminals, short: bool) -> Ints:
    """Cross, mutate and transpose copies of parents in place, as for comparisons."""
    _, n_genes, length = children.shape
    fragment, whole = np.empty(RIS_LENGTH, np.int32), n_genes * length
    changes, before = np.zeros(len(children), np.int64), signatures(children)
    for pair in range(len(streams)):
        stream, first, second = streams[pair], children[2 * pair], children[2 * pair + 1]
        if happens(stream, rates.crossover):
            one, other = below(stream, whole), below(stream, whole)
            other = whole if happens(stream, 0.5) else other
            _cross(first, second, min(one, other), max(one, other))
            for i in range(2 * pair, 2 * pair + 2):
                note(i, CROSSOVER, signature(children[i]), before, changes)
        if happens(stream, rates.gene_crossover):
            g = below(stream, n_genes)
            _cross(first, second, g * length, (g + 1) * length)
            for i in range(2 * pair, 2 * pair + 2):
                note(i, GENE_CROSSOVER, signature(children[i]), before, changes)
        for i in range(2 * pair, 2 * pair + 2):
            child = children[i]
            if happens(stream, rates.mutation):
                _mutate(child[below(stream, n_genes)], terminals, short, stream)
                note(i, MUTATION, signature(child), before, changes)
            if happens(stream, rates.constant_mutation):
                _nudge(child[below(stream, n_genes)], stream)
                note(i, CONSTANT_MUTATION, signature(child), before, changes)
            for to_root in (False, True):
                if happens(stream, rates.ris_transposition if to_root else rates.is_transposition):
                    _transpose(child, to_root, fragment, stream)
                    note(i, TRANSPOSITION + to_root, signature(child), before, changes)
    return changes
