"""Making and breeding formulas, with GEP's usual operators. Each keeps signs out of the tails."""

import numpy as np

from mlcore.evolution.genomes.common import (
    CONSTANT_MUTATION,
    CROSSOVER,
    GENE_CROSSOVER,
    HEAD,
    IS_TRANSPOSITION,
    MUTATION,
    RIS_TRANSPOSITION,
    SWITCH,
    Rates,
    note_change,
    swap,
)
from mlcore.evolution.genomes.formulas.genome import (
    FIRST_VARIABLE,
    Terminals,
    count_expressed,
    is_sign,
    signature,
    signatures,
    tail_start,
)
from mlcore.evolution.genomes.formulas.numbers import number_of, number_symbol
from mlcore.kernels.bitsets import assign, int64
from mlcore.kernels.compiling import kernel, routine
from mlcore.kernels.rng import below, happens, open_stream
from mlcore.support.arrays import Bits, Ints

# The symbols that an IS and an RIS transposition copy, as in the thesis.
IS_LENGTH = 6
RIS_LENGTH = 10
# The chance that a symbol of a head is a sign. Among hundreds of variables, an even draw would
# hardly ever give one.
SIGN_CHANCE = 0.5
# In a random short rule, the chance that each gene after the first is on: two or three terms in
# all.
FURTHER_GENE_CHANCE = 0.3
# The significant digits of a random or a mutated number. More would be hard to read.
DIGITS = int64(3)


@routine
def _random_symbol(gene: Ints, place: int, terminals: Terminals, stream: Bits) -> int:
    if place < tail_start(gene) and happens(stream, SIGN_CHANCE):
        return below(stream, FIRST_VARIABLE)
    n_constants, n_variables = len(terminals.constants), len(terminals.starts) - 1
    drawn = below(stream, n_constants + n_variables)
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
            gene[SWITCH] = not short or g == 0 or happens(stream, FURTHER_GENE_CHANCE)
            for place in range(HEAD, len(gene)):
                gene[place] = _random_symbol(gene, place, terminals, stream)


@routine
def _cross_stretch(first: Ints, second: Ints, stream: Bits) -> None:
    """Read two genomes as strings, and swap from one random point to another, or to the end."""
    n_genes, length = first.shape
    one_point = below(stream, n_genes * length)
    other_point = below(stream, n_genes * length)
    if happens(stream, 0.5):
        other_point = n_genes * length
    start, stop = min(one_point, other_point), max(one_point, other_point)
    for g in range(n_genes):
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
def _mutate_number(gene: Ints, stream: Bits) -> None:
    """Scale one of the numbers that a gene expresses, to between 50% and 150%."""
    n_nodes = count_expressed(gene)
    start = below(stream, n_nodes)
    for step in range(n_nodes):
        place = HEAD + (start + step) % n_nodes
        if gene[place] < 0:
            factor = 0.5 + below(stream, 101) / 100
            gene[place] = number_symbol(number_of(gene[place]) * factor, DIGITS)
            return


@routine
def _transpose(genome: Ints, to_root: bool, buffer: Ints, stream: Bits) -> None:
    """Copy a fragment into a head, whose last symbols make way. At a root it starts with a sign."""
    source = genome[below(stream, len(genome))]
    target = genome[below(stream, len(genome))]
    tail = tail_start(source)
    if to_root:
        start = HEAD + below(stream, tail - HEAD)
        while start < tail and not is_sign(source[start]):
            start += 1
        if start == tail:
            return
        place, longest = HEAD, RIS_LENGTH
    else:
        start = HEAD + below(stream, len(source) - HEAD)
        place, longest = HEAD + 1 + below(stream, tail - HEAD - 1), IS_LENGTH
    length = min(longest, len(source) - start, tail - place)
    fragment = buffer[:length]  # The source may be the target.
    assign(fragment, source[start : start + length])
    for moved in range(tail - 1, place + length - 1, -1):
        target[moved] = target[moved - length]
    assign(target[place : place + length], fragment)


@kernel
def vary(children: Ints, streams: Bits, rates: Rates, terminals: Terminals, short: bool) -> Ints:
    """See `GenomeKind.vary`."""
    _, n_genes, length = children.shape
    buffer = np.empty(RIS_LENGTH, np.int32)
    current = signatures(children)
    changes = np.zeros(len(children), np.int64)

    def note(child: int, operator: int) -> None:
        note_change(child, int64(operator), signature(children[child]), current, changes)

    for pair in range(len(streams)):
        stream, first, second = streams[pair], 2 * pair, 2 * pair + 1
        if happens(stream, rates.crossover):
            _cross_stretch(children[first], children[second], stream)
            note(first, CROSSOVER)
            note(second, CROSSOVER)
        if happens(stream, rates.gene_crossover):
            g = below(stream, n_genes)
            swap(children[first, g], children[second, g], int64(0), length)
            note(first, GENE_CROSSOVER)
            note(second, GENE_CROSSOVER)
        for child in (first, second):
            if happens(stream, rates.mutation):
                _mutate(children[child, below(stream, n_genes)], terminals, short, stream)
                note(child, MUTATION)
            if happens(stream, rates.constant_mutation):
                _mutate_number(children[child, below(stream, n_genes)], stream)
                note(child, CONSTANT_MUTATION)
            for to_root in (False, True):
                if happens(stream, rates.ris_transposition if to_root else rates.is_transposition):
                    _transpose(children[child], to_root, buffer, stream)
                    note(child, RIS_TRANSPOSITION if to_root else IS_TRANSPOSITION)
    return changes
