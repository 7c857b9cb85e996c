"""The GEPCLASS genome, and the rows that it covers.

A genome is a genes x places array. A gene's places are its on/off switch, a head of functions and a
tail of terminals. Only the head's first half may hold logical functions, so the tail always has
enough terminals for the relations that breadth-first decoding reaches.
"""

import numpy as np

from mlcore.evolution.genomes.common import HEAD, SWITCH
from mlcore.features.comparisons import Comparisons, literal_rows
from mlcore.kernels.bitsets import Bits, Ints, assign, int64, intersect, unite
from mlcore.kernels.compiling import kernel, routine
from mlcore.kernels.rng import scramble

SYMBOLS = ("AND", "OR", "NOT", "=", "≠", ">", "<")
AND, OR, NOT, EQUAL, UNEQUAL, GREATER, LESS = range(7)
ARITY = (2, 2, 1, 0, 0, 0, 0)


def gene_length(head_length: int) -> int:
    return HEAD + head_length + (head_length + 1) // 2


def head_and_tail(length: int) -> tuple[slice, slice]:
    """Return where they are in a gene of some length. Kernels use `tail_start`."""
    split = HEAD + 2 * (length - HEAD) // 3
    return slice(HEAD, split), slice(split, length)


def are_valid(genomes: Ints, head_length: int, n_terminals: int) -> bool:
    """Say whether kernels, which check no bounds, can express genomes that come from a file."""
    places = np.arange(gene_length(head_length)) - HEAD
    least = EQUAL * ((places >= (head_length - 1) // 2) & (places < head_length))
    beyond = np.select([places < 0, places < head_length], [2, len(SYMBOLS)], n_terminals)
    return bool(((least <= genomes) & (genomes < beyond)).all())


@routine
def tail_start(gene: Ints) -> int:
    return HEAD + 2 * (len(gene) - HEAD) // 3


@routine
def logical_places(gene: Ints) -> int:
    return (tail_start(gene) - HEAD - 1) // 2


@routine
def extent(gene: Ints) -> tuple[int, int]:
    """Return how many symbols of the head are expressed, and how many of those are relations."""
    n_nodes, n_relations, node = 1, 0, 0
    while node < n_nodes:
        symbol = gene[HEAD + node]
        n_nodes += 2 if symbol < NOT else 1 if symbol == NOT else 0
        n_relations += symbol > NOT
        node += 1
    return n_nodes, n_relations


@routine
def express_gene(gene: Ints, comparisons: Comparisons, nodes: Bits, negated: Ints) -> int:
    """Leave the gene's cover in `nodes[0]`, and return its number of conditions."""
    n_nodes, n_relations, n_laws, node, tail = 1, 0, 0, 0, tail_start(gene)
    negated[0] = 0
    # NOTs are pushed down to the comparisons, which treats gaps as SQL does.
    while node < n_nodes:
        symbol = gene[HEAD + node]
        if symbol > NOT:
            terminal = gene[tail + n_relations]
            literal = comparisons.literal[terminal, symbol - EQUAL]
            literal_rows(comparisons, literal ^ negated[node], nodes[node])
            n_relations, n_laws = n_relations + 1, n_laws + (terminal >= comparisons.first_law)
        else:
            for _ in range(1 if symbol == NOT else 2):
                negated[n_nodes] = negated[node] ^ (symbol == NOT)
                n_nodes += 1
        node += 1
    child = n_nodes
    for node in range(n_nodes - 1, -1, -1):
        symbol = gene[HEAD + node]
        if symbol <= NOT:
            child -= 1 if symbol == NOT else 2
            assign(nodes[node], nodes[child])
            if symbol ^ negated[node] == AND:
                intersect(nodes[node], nodes[child + 1])
            elif symbol != NOT:
                unite(nodes[node], nodes[child + 1])
    return n_relations + n_laws


@kernel
def express(
    genomes: Ints,
    chosen: Ints,
    comparisons: Comparisons,
    covers: Bits,
    lengths: Ints,
    part: int,
    n_parts: int,
) -> None:
    """Write the chosen genomes' covers and their numbers of conditions."""
    nodes = np.empty((genomes.shape[2], covers.shape[1]), np.uint64)
    negated = np.empty(genomes.shape[2], np.int64)
    for job in range(part, len(chosen), n_parts):
        i = chosen[job]
        assign(covers[i], comparisons.known[0])
        lengths[i] = 0
        for g in range(genomes.shape[1]):
            if genomes[i, g, SWITCH]:
                lengths[i] += express_gene(genomes[i, g], comparisons, nodes, negated)
                intersect(covers[i], nodes[0])


@kernel
def expressed_literals(genomes: Ints, literal: Ints) -> Ints:
    """Return individuals x genes x the literals that each says, filled up with -1."""
    n_genomes, n_genes, length = genomes.shape
    found = np.full((n_genomes, n_genes, length - HEAD - 2 * (length - HEAD) // 3), -1, np.int64)
    negated = np.empty(length, np.int64)
    for i in range(n_genomes):
        for g in range(n_genes):
            gene, n_nodes, n_relations, node = genomes[i, g], genomes[i, g, SWITCH] + 0, 0, 0
            negated[0] = 0
            while node < n_nodes:
                symbol = gene[HEAD + node]
                if symbol > NOT:
                    own = literal[gene[tail_start(gene) + n_relations], symbol - EQUAL]
                    found[i, g, n_relations], n_relations = own ^ negated[node], n_relations + 1
                for _ in range(0 if symbol > NOT else 1 if symbol == NOT else 2):
                    negated[n_nodes], n_nodes = negated[node] ^ (symbol == NOT), n_nodes + 1
                node += 1
    return found


@routine
def signature(genome: Ints, literal: Ints) -> int:
    """Hash what a genome expresses, whatever its silent parts and the order of its genes."""
    total = np.uint64(0)
    for g in range(len(genome)):
        gene, word = genome[g], np.uint64(0)
        if not gene[SWITCH]:
            continue
        terminal = tail_start(gene)
        for node in range(extent(gene)[0]):
            symbol = np.int64(gene[HEAD + node])
            if symbol > NOT:
                symbol = EQUAL + literal[gene[terminal], symbol - EQUAL]
                terminal += 1
            word = scramble(word + np.uint64(symbol + 1))
        total += word
    return int64(total)


@kernel
def signatures(genomes: Ints, literal: Ints) -> Ints:
    hashes = np.empty(len(genomes), np.int64)
    for i in range(len(genomes)):
        hashes[i] = signature(genomes[i], literal)
    return hashes


@routine
def write_literal(gene: Ints, literal: int, short: bool) -> None:
    """Make a gene say one literal. Its other symbols fall silent."""
    # Unless short rules are allowed, the root must be logical: NOT of the opposite says the same.
    wrap = int(not short and logical_places(gene) > 0)
    gene[SWITCH], gene[HEAD] = 1, NOT
    gene[HEAD + wrap] = LESS if (literal & 1) ^ wrap else GREATER
    gene[tail_start(gene)] = literal >> 1
