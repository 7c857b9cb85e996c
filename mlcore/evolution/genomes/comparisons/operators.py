"""Making and breeding genomes of comparisons. Every operator keeps a genome valid.

Without `short` rules, the operators are the thesis's. With them most of a genome is silent, so
they aim at the symbols that count.
"""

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
from mlcore.evolution.genomes.comparisons.genome import (
    EQUAL,
    N_SYMBOLS,
    count_expressed,
    n_logical_places,
    signature,
    signatures,
    tail_start,
    write_literal,
)
from mlcore.features.comparisons import Comparisons
from mlcore.features.vocabulary import ABOVE
from mlcore.kernels.bitsets import int64
from mlcore.kernels.compiling import kernel, routine
from mlcore.kernels.rng import below, happens, open_stream
from mlcore.support.arrays import Bits, Ints

# The terminals that an IS and an RIS transposition move, as in the thesis.
IS_LENGTH = 3
RIS_LENGTH = 12
# A random short rule has its first gene on, and each further one with a chance of 0.9 / max(3,
# n_genes - 1). That is about two in all, so that it still covers some rows.
FURTHER_GENES_ON = 0.9
FEWEST_FURTHER_GENES = 3
# The ways to mutate a short rule, drawn evenly from this list. In an interaction, the next rule is
# often a known one with a condition turned round, so that comes most often.
TURN_ROUND, DROP_GENE, ADD_GENE, NEW_TERMINAL, ANY_SYMBOL = range(5)
MUTATIONS = (*[TURN_ROUND] * 4, DROP_GENE, *[ADD_GENE] * 2, *[NEW_TERMINAL] * 2, ANY_SYMBOL)
# The chance that one such change is followed by another, since neighbouring rules often differ in
# two.
MUTATE_AGAIN = 0.3

_OFF, _ON = int64(0), int64(1)


# Random symbols.


@routine
def _random_terminal_of(feature: int, comparisons: Comparisons, short: bool, stream: Bits) -> int:
    first = comparisons.first_terminal[feature]
    n = comparisons.first_terminal[feature + 1] - first
    drawn = below(stream, n)
    if short and comparisons.test[first] == ABOVE:
        # The mean of three draws mostly lies near the middle, where a cut divides most.
        drawn = (drawn + below(stream, n) + below(stream, n) + 1) // 3
    return first + drawn


@routine
def _random_terminal(comparisons: Comparisons, short: bool, stream: Bits) -> int:
    """Every feature is as likely, however many terminals it has."""
    feature = below(stream, len(comparisons.usual_bin))
    return _random_terminal_of(feature, comparisons, short, stream)


@routine
def _symbols_allowed(gene: Ints, node: int, short: bool) -> tuple[int, int]:
    """Return the start and the stop of the symbols that may stand at a place in the head."""
    if node >= n_logical_places(gene):
        return EQUAL, N_SYMBOLS
    if node == 0 and not short:
        return 0, EQUAL
    return 0, N_SYMBOLS


@kernel
def randomise(genomes: Ints, comparisons: Comparisons, short: bool, seed: int) -> None:
    n_genomes, n_genes, length = genomes.shape
    chance_of_being_on = FURTHER_GENES_ON / max(FEWEST_FURTHER_GENES, n_genes - 1)
    stream = np.empty(1, np.uint64)
    for i in range(n_genomes):
        open_stream(stream, seed, i)
        for g in range(n_genes):
            gene = genomes[i, g]
            gene[SWITCH] = not short or g == 0 or happens(stream, chance_of_being_on)
            for place in range(HEAD, tail_start(length)):
                start, stop = _symbols_allowed(gene, place - HEAD, short)
                gene[place] = start + below(stream, stop - start)
            for place in range(tail_start(length), length):
                gene[place] = _random_terminal(comparisons, short, stream)


@routine
def _random_gene_with(switch: int, genome: Ints, stream: Bits) -> int:
    """Pick a gene that is on, or off, by reservoir sampling. Return -1 if there is none."""
    chosen, n_seen = -1, 0
    for g in range(len(genome)):
        if genome[g, SWITCH] == switch:
            n_seen += 1
            if below(stream, n_seen) == 0:
                chosen = g
    return chosen


@routine
def _random_gene(genome: Ints, short: bool, stream: Bits) -> int:
    """Where genes may be off, pick one that is on, if there is one."""
    g = _random_gene_with(_ON, genome, stream) if short else -1
    return below(stream, len(genome)) if g < 0 else g


# Mutation.


@routine
def _mutate_symbol(gene: Ints, comparisons: Comparisons, short: bool, stream: Bits) -> None:
    """Change one random place of a gene, whether it is expressed or not."""
    first = SWITCH if short else HEAD
    place = first + below(stream, len(gene) - first)
    if place == SWITCH:
        gene[SWITCH] ^= 1
    elif place >= tail_start(len(gene)):
        gene[place] = _random_terminal(comparisons, short, stream)
    else:
        if short:
            start, stop = _symbols_allowed(gene, place - HEAD, short)
        elif gene[place] >= EQUAL:  # As published, a symbol stays of its kind.
            start, stop = EQUAL, N_SYMBOLS
        else:
            start, stop = 0, EQUAL
        other = start + below(stream, stop - start - 1)
        gene[place] = other + 1 if other >= gene[place] else other


@routine
def _random_expressed_terminal(gene: Ints, stream: Bits) -> int:
    """Return its place in the gene."""
    _, n_relations = count_expressed(gene)
    return tail_start(len(gene)) + below(stream, n_relations)


@routine
def _turn_round(gene: Ints, stream: Bits) -> None:
    """Swap an expressed = with ≠, or > with <."""
    n_nodes, _ = count_expressed(gene)
    place = HEAD + below(stream, n_nodes)
    if gene[place] < EQUAL:
        place = HEAD + n_nodes - 1  # The last node is always a relation.
    gene[place] = EQUAL + ((gene[place] - EQUAL) ^ 1)


@routine
def _mutate_short_rule(genome: Ints, comparisons: Comparisons, stream: Bits) -> None:
    while True:
        gene = genome[_random_gene(genome, True, stream)]
        mutation = MUTATIONS[below(stream, len(MUTATIONS))]
        if mutation == TURN_ROUND:
            _turn_round(gene, stream)
        elif mutation == DROP_GENE:
            gene[SWITCH] = 0
        elif mutation == ADD_GENE:
            spare = _random_gene_with(_OFF, genome, stream)
            terminal = _random_terminal(comparisons, True, stream)
            literal = 2 * terminal + below(stream, 2)
            write_literal(gene if spare < 0 else genome[spare], literal, True)
        elif mutation == NEW_TERMINAL:
            place = _random_expressed_terminal(gene, stream)
            gene[place] = _random_terminal(comparisons, True, stream)
        else:
            _mutate_symbol(gene, comparisons, True, stream)
        if not happens(stream, MUTATE_AGAIN):
            return


@routine
def _mutate(genome: Ints, comparisons: Comparisons, short: bool, stream: Bits) -> None:
    if short:
        _mutate_short_rule(genome, comparisons, stream)
    else:
        _mutate_symbol(genome[below(stream, len(genome))], comparisons, short, stream)


@routine
def _mutate_constant(genome: Ints, comparisons: Comparisons, short: bool, stream: Bits) -> None:
    """Give one terminal another constant of its column."""
    gene = genome[_random_gene(genome, short, stream)]
    if short:
        place = _random_expressed_terminal(gene, stream)
    else:
        tail = tail_start(len(gene))
        place = tail + below(stream, len(gene) - tail)
    gene[place] = _random_terminal_of(comparisons.feature[gene[place]], comparisons, short, stream)


# Crossover and transposition.


@routine
def _cross_heads(first: Ints, second: Ints, stream: Bits) -> None:
    """In one gene, swap the heads from a random place to their end."""
    g, tail = below(stream, len(first)), tail_start(first.shape[1])
    swap(first[g], second[g], HEAD + below(stream, tail - HEAD), tail)


@routine
def _cross_genes(
    first: Ints, second: Ints, comparisons: Comparisons, short: bool, stream: Bits
) -> None:
    """Swap one gene of each. Short rules trade about half of their genes, column by column."""
    n_genes, length = first.shape
    if not short:
        ours = below(stream, n_genes)
        theirs = below(stream, n_genes)
        swap(first[ours], second[theirs], int64(0), length)
        return
    tail = tail_start(length)
    for theirs in range(n_genes):
        if not (second[theirs, SWITCH] and happens(stream, 0.5)):
            continue
        # Two conditions on one column would often contradict each other, so one replaces the other.
        ours = below(stream, n_genes)
        feature = comparisons.feature[second[theirs, tail]]
        for g in range(n_genes):
            if first[g, SWITCH] and comparisons.feature[first[g, tail]] == feature:
                ours = g
        swap(first[ours], second[theirs], int64(0), length)


@routine
def _transpose(genome: Ints, to_start: bool, stream: Bits) -> None:
    """Move a fragment of one gene's tail to its start, or to another place in it."""
    tail = genome[below(stream, len(genome)), tail_start(genome.shape[1]) :]
    length = min(RIS_LENGTH if to_start else IS_LENGTH, len(tail) - 1)
    n_places = len(tail) - length + 1
    target = 0 if to_start else below(stream, n_places)
    source = below(stream, n_places - 1)
    if source >= target:
        source += 1
    # It moves a place at a time, as its neighbour is passed through it to the other side.
    while length and source > target:
        for place in range(source - 1, source + length - 1):
            tail[place], tail[place + 1] = tail[place + 1], tail[place]
        source -= 1
    while length and source < target:
        for place in range(source + length - 1, source - 1, -1):
            tail[place], tail[place + 1] = tail[place + 1], tail[place]
        source += 1


@kernel
def vary(
    children: Ints, streams: Bits, rates: Rates, comparisons: Comparisons, short: bool
) -> Ints:
    """See `GenomeKind.vary`."""
    literal_of = comparisons.literal
    current = signatures(children, literal_of)
    changes = np.zeros(len(children), np.int64)

    def note(child: int, operator: int) -> None:
        now = signature(children[child], literal_of)
        note_change(child, int64(operator), now, current, changes)

    for pair in range(len(streams)):
        stream, first, second = streams[pair], 2 * pair, 2 * pair + 1
        if happens(stream, rates.crossover):
            _cross_heads(children[first], children[second], stream)
            note(first, CROSSOVER)
            note(second, CROSSOVER)
        if happens(stream, rates.gene_crossover):
            _cross_genes(children[first], children[second], comparisons, short, stream)
            note(first, GENE_CROSSOVER)
            note(second, GENE_CROSSOVER)
        for child in (first, second):
            if happens(stream, rates.mutation):
                _mutate(children[child], comparisons, short, stream)
                note(child, MUTATION)
            if happens(stream, rates.constant_mutation):
                _mutate_constant(children[child], comparisons, short, stream)
                note(child, CONSTANT_MUTATION)
            for to_start in (False, True):
                if happens(stream, rates.ris_transposition if to_start else rates.is_transposition):
                    _transpose(children[child], to_start, stream)
                    note(child, RIS_TRANSPOSITION if to_start else IS_TRANSPOSITION)
    return changes
