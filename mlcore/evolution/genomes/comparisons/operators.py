"""Making and breeding genomes. Every operator keeps a genome valid."""

import numpy as np
from numpy.random import Generator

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
from mlcore.evolution.genomes.comparisons import genome
from mlcore.evolution.genomes.comparisons.genome import EQUAL, GREATER, LESS, NOT, SYMBOLS
from mlcore.features.comparisons import ABOVE, Comparisons
from mlcore.kernels.bitsets import Bits, Ints, int64
from mlcore.kernels.compiling import kernel, routine
from mlcore.kernels.rng import below, happens, open_stream

IS_LENGTH, RIS_LENGTH = 3, 12
AGAIN = 0.3
"""The chance that one change to a short rule is followed by another."""
N_SYMBOLS = len(SYMBOLS)


@routine
def _constant_of(feature: int, comparisons: Comparisons, short: bool, stream: Bits) -> int:
    """In a short rule, a threshold is likelier to lie near the middle, where it divides most."""
    first, n = (
        comparisons.first[feature],
        comparisons.first[feature + 1] - comparisons.first[feature],
    )
    drawn = below(stream, n)
    if short and comparisons.test[first] == ABOVE:
        drawn = (drawn + below(stream, n) + below(stream, n) + 1) // 3
    return first + drawn


@routine
def _random_terminal(comparisons: Comparisons, short: bool, stream: Bits) -> int:
    return _constant_of(below(stream, len(comparisons.first) - 1), comparisons, short, stream)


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
            gene[SWITCH] = (
                not short or g == 0 or happens(stream, 0.9 / max(3, genomes.shape[1] - 1))
            )
            for place in range(HEAD, genome.tail_start(gene)):
                low, high = _symbols_at(gene, place - HEAD, short)
                gene[place] = low + below(stream, high - low)
            for place in range(genome.tail_start(gene), len(gene)):
                gene[place] = _random_terminal(comparisons, short, stream)


def guess(genomes: Ints, counts: Ints, comparisons: Comparisons, random: Generator) -> None:
    """Let some genes that are off each say one condition, which cuts its column in the middle."""
    coarse = np.flatnonzero(comparisons.fineness == 0)
    odds = 1 / np.bincount(comparisons.feature[coarse])[comparisons.feature[coarse]]
    is_off = genomes[:, :, SWITCH] == 0
    own, genes = np.nonzero(is_off & (is_off.cumsum(axis=1) <= counts[:, None]))
    tail = genome.head_and_tail(genomes.shape[2])[1].start
    genomes[own, genes, SWITCH] = 1
    genomes[own, genes, HEAD] = random.choice([GREATER, LESS], len(own))
    genomes[own, genes, tail] = random.choice(coarse, len(own), p=odds / odds.sum())


@routine
def _mutate(gene: Ints, comparisons: Comparisons, short: bool, stream: Bits) -> None:
    first = SWITCH if short else HEAD
    place = first + below(stream, len(gene) - first)
    if place == SWITCH:
        gene[SWITCH] ^= 1
    elif place >= genome.tail_start(gene):
        gene[place] = _random_terminal(comparisons, short, stream)
    else:
        low, high = (0, EQUAL) if gene[place] <= NOT else (EQUAL, N_SYMBOLS)
        if short:
            low, high = _symbols_at(gene, place - HEAD, short)
        other = low + below(stream, high - low - 1)
        gene[place] = other + (other >= gene[place])


@routine
def _some_gene(child: Ints, short: bool, stream: Bits) -> int:
    """Where genes may be off, pick one that is on, if there is one."""
    gene = _nth_gene(child, int64(1), stream) if short else -1
    return below(stream, len(child)) if gene < 0 else gene


@routine
def _nth_gene(child: Ints, switch: int, stream: Bits) -> int:
    chosen, n_seen = -1, 0
    for g in range(len(child)):
        if child[g, SWITCH] == switch:
            n_seen += 1
            if below(stream, n_seen) == 0:
                chosen = g
    return chosen


@routine
def _mutate_rule(child: Ints, comparisons: Comparisons, stream: Bits) -> None:
    """Change a symbol that counts, and perhaps more. Most of a short rule's genome is silent."""
    while True:
        gene, way = child[_some_gene(child, True, stream)], below(stream, 10)
        if way < 4:
            _turn_round(gene, stream)
        elif way < 5:
            gene[SWITCH] = 0
        elif way < 7:
            spare = _nth_gene(child, int64(0), stream)
            literal = 2 * _random_terminal(comparisons, True, stream) + below(stream, 2)
            genome.write_literal(gene if spare < 0 else child[spare], literal, True)
        elif way < 9:
            place = genome.tail_start(gene) + below(stream, genome.extent(gene)[1])
            gene[place] = _random_terminal(comparisons, True, stream)
        else:
            _mutate(gene, comparisons, True, stream)
        if not happens(stream, AGAIN):
            return


@routine
def _turn_round(gene: Ints, stream: Bits) -> None:
    """Replace an expressed relation by its opposite."""
    n_nodes = genome.extent(gene)[0]
    place = HEAD + below(stream, n_nodes)
    place = place if gene[place] > NOT else HEAD + n_nodes - 1
    gene[place] = EQUAL + ((gene[place] - EQUAL) ^ 1)


@routine
def _trade_genes(first: Ints, second: Ints, comparisons: Comparisons, stream: Bits) -> None:
    """Swap about half of the second's genes: each for the first's on that column, if it has one."""
    tail = genome.tail_start(first[0])
    for theirs in range(len(second)):
        if second[theirs, SWITCH] and happens(stream, 0.5):
            ours, feature = below(stream, len(first)), comparisons.feature[second[theirs, tail]]
            for g in range(len(first)):
                if first[g, SWITCH] and comparisons.feature[first[g, tail]] == feature:
                    ours = g
            swap(first[ours], second[theirs], int64(0), first.shape[1])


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
) -> Ints:
    """Cross, mutate and transpose copies of parents, in place. Each pair has a stream.

    Return for each child a bit for each of the `Rates` whose operator changed its rule.
    """
    _, n_genes, length = children.shape
    changes, literal = np.zeros(len(children), np.int64), comparisons.literal
    before = genome.signatures(children, literal)
    for pair in range(len(streams)):
        stream, first, second = streams[pair], children[2 * pair], children[2 * pair + 1]
        tail = genome.tail_start(first[0])
        if happens(stream, rates.crossover):
            g = below(stream, n_genes)
            swap(first[g], second[g], HEAD + below(stream, tail - HEAD), tail)
            for i in range(2 * pair, 2 * pair + 2):
                note(i, CROSSOVER, genome.signature(children[i], literal), before, changes)
        if happens(stream, rates.gene_crossover):
            if short:
                _trade_genes(first, second, comparisons, stream)
            else:
                ours, theirs = below(stream, n_genes), below(stream, n_genes)
                swap(first[ours], second[theirs], int64(0), length)
            for i in range(2 * pair, 2 * pair + 2):
                note(i, GENE_CROSSOVER, genome.signature(children[i], literal), before, changes)
        for i in range(2 * pair, 2 * pair + 2):
            child = children[i]
            if happens(stream, rates.mutation):
                if short:
                    _mutate_rule(child, comparisons, stream)
                else:
                    _mutate(child[below(stream, n_genes)], comparisons, short, stream)
                note(i, MUTATION, genome.signature(child, literal), before, changes)
            if happens(stream, rates.constant_mutation):
                gene = child[_some_gene(child, short, stream)]
                place = tail + below(stream, genome.extent(gene)[1] if short else length - tail)
                gene[place] = _constant_of(
                    comparisons.feature[gene[place]], comparisons, short, stream
                )
                note(i, CONSTANT_MUTATION, genome.signature(child, literal), before, changes)
            for to_start in (False, True):
                if happens(stream, rates.ris_transposition if to_start else rates.is_transposition):
                    fragment = RIS_LENGTH if to_start else IS_LENGTH
                    _transpose(child[below(stream, n_genes), tail:], fragment, to_start, stream)
                    note(
                        i,
                        TRANSPOSITION + to_start,
                        genome.signature(child, literal),
                        before,
                        changes,
                    )
    return changes
