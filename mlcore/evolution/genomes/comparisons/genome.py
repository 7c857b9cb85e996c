"""The layout of GEPCLASS's genome, and the rows that it covers.

The genes are joined by AND. A gene's head holds the logical functions AND, OR and NOT, and the
*relations* =, ≠, > and <. Those are the leaves of its tree, and each takes the tail's next
terminal.

Only the head's first half may hold logical functions. So a head of h symbols always completes its
tree, with at most (h + 1) // 2 relations, which is the length of the tail.
"""

from typing import NamedTuple

import numpy as np

from mlcore.evolution.genomes.common import HEAD, SWITCH
from mlcore.features.comparisons import ALL_ROWS, Comparisons, literal_rows
from mlcore.features.vocabulary import NO_LITERAL
from mlcore.kernels.bitsets import assign, int64, intersect, unite
from mlcore.kernels.compiling import inlined, kernel, routine
from mlcore.kernels.rng import scramble
from mlcore.support.arrays import Bits, Ints

# The relations stand in the vocabulary's order, so `symbol - EQUAL` indexes its `literal`.
SYMBOLS = ("AND", "OR", "NOT", "=", "≠", ">", "<")
N_SYMBOLS = len(SYMBOLS)
AND, OR, NOT, EQUAL, UNEQUAL, GREATER, LESS = range(N_SYMBOLS)
ARITY = (2, 2, 1, 0, 0, 0, 0)


def gene_length(head_length: int) -> int:
    return HEAD + head_length + (head_length + 1) // 2


@kernel
def tail_start(gene_length: int) -> int:
    """Return where the tail begins. The head is two thirds of the symbols."""
    return HEAD + 2 * (gene_length - HEAD) // 3


@routine
def n_logical_places(gene: Ints) -> int:
    """Return how many of the head's first places may hold AND, OR or NOT."""
    head_length = tail_start(len(gene)) - HEAD
    return (head_length - 1) // 2


def are_valid(genomes: Ints, head_length: int, n_terminals: int) -> bool:
    switches = genomes[..., SWITCH]
    heads = genomes[..., HEAD : HEAD + head_length]
    tails = genomes[..., HEAD + head_length :]
    return bool(
        np.isin(switches, (0, 1)).all()
        and ((heads >= 0) & (heads < N_SYMBOLS)).all()
        and (heads[..., (head_length - 1) // 2 :] >= EQUAL).all()
        and ((tails >= 0) & (tails < n_terminals)).all()
    )


@inlined
def _arity(symbol: int) -> int:
    if symbol >= EQUAL:
        return 0
    return 1 if symbol == NOT else 2


@routine
def count_expressed(gene: Ints) -> tuple[int, int]:
    """Return how many symbols of the head are expressed, and how many of those are relations."""
    n_nodes, n_relations, node = 1, 0, 0
    while node < n_nodes:
        symbol = gene[HEAD + node]
        n_nodes += _arity(symbol)
        n_relations += symbol >= EQUAL
        node += 1
    return n_nodes, n_relations


class GeneTree(NamedTuple):
    """Buffers for one gene's tree, with an entry for each node in the order of the head."""

    is_negated: Ints
    """1 under an odd number of NOTs."""
    literals: Ints
    """What each relation says, once its NOTs are counted in. Others have NO_LITERAL."""
    covers: Bits


@kernel
def new_tree(gene_length: int, n_words: int) -> GeneTree:
    return GeneTree(
        is_negated=np.empty(gene_length, np.int64),
        literals=np.empty(gene_length, np.int64),
        covers=np.empty((gene_length, n_words), np.uint64),
    )


@inlined
def _read_tree(gene: Ints, literal_of: Ints, tree: GeneTree) -> int:
    """Fill in a tree's `is_negated` and `literals`, and return its number of nodes.

    Pushing each NOT down to the comparisons treats gaps as SQL does.
    """
    next_terminal = tail_start(len(gene))
    tree.is_negated[0] = 0
    n_nodes, node = 1, 0
    while node < n_nodes:
        symbol = gene[HEAD + node]
        tree.literals[node] = NO_LITERAL
        if symbol >= EQUAL:
            literal = literal_of[gene[next_terminal], symbol - EQUAL]
            tree.literals[node] = literal ^ tree.is_negated[node]
            next_terminal += 1
        for _ in range(_arity(symbol)):
            tree.is_negated[n_nodes] = tree.is_negated[node] ^ (symbol == NOT)
            n_nodes += 1
        node += 1
    return n_nodes


@inlined
def express_gene(gene: Ints, comparisons: Comparisons, tree: GeneTree) -> int:
    """Leave the gene's cover in `tree.covers[0]`, and return its number of conditions."""
    n_nodes = _read_tree(gene, comparisons.literal, tree)
    length = 0
    # From the last node back, each function's children are the last ones not yet used.
    first_child = n_nodes
    for node in range(n_nodes - 1, -1, -1):
        symbol, cover = gene[HEAD + node], tree.covers[node]
        if symbol >= EQUAL:
            literal_rows(comparisons, tree.literals[node], cover)
            length += comparisons.length[tree.literals[node] >> 1]
            continue
        first_child -= _arity(symbol)
        assign(cover, tree.covers[first_child])
        if symbol == NOT:
            continue
        # Under a NOT, AND and OR change places (De Morgan).
        if (symbol == AND) != (tree.is_negated[node] == 1):
            intersect(cover, tree.covers[first_child + 1])
        else:
            unite(cover, tree.covers[first_child + 1])
    return length


@kernel
def express(
    genomes: Ints, comparisons: Comparisons, covers: Bits, lengths: Ints, part: int, n_parts: int
) -> None:
    """Write each genome's cover and its number of conditions."""
    tree = new_tree(genomes.shape[2], covers.shape[1])
    for i in range(part, len(genomes), n_parts):
        assign(covers[i], comparisons.known[ALL_ROWS])
        lengths[i] = 0
        for g in range(genomes.shape[1]):
            if genomes[i, g, SWITCH]:
                lengths[i] += express_gene(genomes[i, g], comparisons, tree)
                intersect(covers[i], tree.covers[0])


@kernel
def expressed_literals(genomes: Ints, literal_of: Ints) -> Ints:
    """Return what each gene says, filled up with NO_LITERAL. Shape (n_genomes, n_genes, tail)."""
    n_genomes, n_genes, length = genomes.shape
    found = np.full((n_genomes, n_genes, length - tail_start(length)), NO_LITERAL, np.int64)
    tree = new_tree(length, int64(0))
    for i in range(n_genomes):
        for g in range(n_genes):
            if not genomes[i, g, SWITCH]:
                continue
            n_found = 0
            for literal in tree.literals[: _read_tree(genomes[i, g], literal_of, tree)]:
                if literal != NO_LITERAL:
                    found[i, g, n_found] = literal
                    n_found += 1
    return found


@routine
def signature(genome: Ints, literal_of: Ints) -> int:
    """Hash what a genome expresses. The genes' hashes are added, so their order does not matter."""
    total = np.uint64(0)
    for g in range(len(genome)):
        gene = genome[g]
        if not gene[SWITCH]:
            continue
        gene_hash = np.uint64(0)
        next_terminal = tail_start(len(gene))
        n_nodes, _ = count_expressed(gene)
        for node in range(n_nodes):
            code = np.int64(gene[HEAD + node])
            if code >= EQUAL:  # Two relations that give the same literal are the same.
                code = EQUAL + literal_of[gene[next_terminal], code - EQUAL]
                next_terminal += 1
            gene_hash = scramble(gene_hash + np.uint64(code + 1))
        total += gene_hash
    return int64(total)


@kernel
def signatures(genomes: Ints, literal_of: Ints) -> Ints:
    hashes = np.empty(len(genomes), np.int64)
    for i in range(len(genomes)):
        hashes[i] = signature(genomes[i], literal_of)
    return hashes


@routine
def write_literal(gene: Ints, literal: int, short: bool) -> None:
    """Make a gene say one literal. Its other symbols fall silent."""
    gene[SWITCH] = 1
    gene[tail_start(len(gene))] = literal >> 1
    is_opposite = literal & 1
    if short or not n_logical_places(gene):
        gene[HEAD] = LESS if is_opposite else GREATER
    else:  # As published, the root must be logical. NOT of the opposite says the same.
        gene[HEAD] = NOT
        gene[HEAD + 1] = GREATER if is_opposite else LESS
