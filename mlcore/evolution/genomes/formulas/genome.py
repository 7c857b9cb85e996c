"""The layout of a formula's genome, and the rows that it covers.

A gene's head holds any symbols, and its tail, which is one longer, only terminals. The genes are
added up, and cover the rows where the sum is above 0.

The symbols are the four signs, and then the variables. A negative symbol is a number.
"""

from typing import NamedTuple

import numpy as np

from mlcore.evolution.genomes.common import HEAD, SWITCH
from mlcore.evolution.genomes.formulas.numbers import N_NUMBERS, number_of
from mlcore.kernels.bitsets import ONE, assign, fill, int64
from mlcore.kernels.compiling import kernel, routine
from mlcore.kernels.rng import scramble
from mlcore.support.arrays import Bits, Floats, Ints

PLUS, MINUS, TIMES, OVER, FIRST_VARIABLE = range(5)


class Terminals(NamedTuple):
    """The variables, as the columns of a sparse matrix, and the numbers that chance draws."""

    n_rows: int
    starts: Ints
    """Variable v has the `rows` and `values` from entry v up to entry v + 1."""
    rows: Ints
    values: Floats
    constants: Ints
    """As symbols."""


def gene_length(head_length: int) -> int:
    return HEAD + 2 * head_length + 1


def are_valid(genomes: Ints, head_length: int, n_variables: int) -> bool:
    symbols = genomes[..., HEAD:]
    tails = genomes[..., HEAD + head_length :]
    are_known = (symbols >= -N_NUMBERS) & (symbols < FIRST_VARIABLE + n_variables)
    return bool(are_known.all() and not np.isin(tails, range(FIRST_VARIABLE)).any())


@routine
def is_sign(symbol: int) -> bool:
    return 0 <= symbol < FIRST_VARIABLE


@routine
def tail_start(gene: Ints) -> int:
    return HEAD + (len(gene) - HEAD) // 2


@routine
def count_expressed(gene: Ints) -> int:
    n_nodes, node = 1, 0
    while node < n_nodes:
        if is_sign(gene[HEAD + node]):
            n_nodes += 2
        node += 1
    return n_nodes


@routine
def stored_values(terminals: Terminals, variable: int) -> tuple[Ints, Floats]:
    """Return the rows in which a variable is not 0, and its values there."""
    start, stop = terminals.starts[variable], terminals.starts[variable + 1]
    return terminals.rows[start:stop], terminals.values[start:stop]


@routine
def express_gene(gene: Ints, terminals: Terminals, nodes: Floats) -> int:
    """Leave the gene's value for each row in `nodes[0]`, and return how many variables it reads.

    `nodes` is a buffer of shape (gene_length, n_rows).
    """
    n_nodes = count_expressed(gene)
    n_read = 0
    # From the last node back, each sign's operands are the last two nodes not yet used.
    first_child = n_nodes
    for node in range(n_nodes - 1, -1, -1):
        symbol, out = gene[HEAD + node], nodes[node]
        if symbol < 0:
            fill(out, number_of(symbol))
        elif symbol >= FIRST_VARIABLE:
            n_read += 1
            fill(out, 0.0)
            rows, values = stored_values(terminals, symbol - FIRST_VARIABLE)
            for i in range(len(rows)):
                out[rows[i]] = values[i]
        else:
            first_child -= 2
            _calculate(symbol, nodes[first_child], nodes[first_child + 1], out)
    return n_read


@routine
def _calculate(sign: int, left: Floats, right: Floats, out: Floats) -> None:
    """As in `rules/expressions.py`, a division by 0 gives 0."""
    if sign == PLUS:
        for row in range(len(out)):
            out[row] = left[row] + right[row]
    elif sign == MINUS:
        for row in range(len(out)):
            out[row] = left[row] - right[row]
    elif sign == TIMES:
        for row in range(len(out)):
            out[row] = left[row] * right[row]
    else:
        for row in range(len(out)):
            quotient = left[row] / right[row]
            out[row] = 0.0 if (right[row] == 0) | np.isnan(quotient) else quotient


@routine
def add_to(total: Floats, values: Floats) -> None:
    for row in range(len(total)):
        total[row] += values[row]


@routine
def _mark_above_zero(values: Floats, cover: Bits) -> None:
    for w in range(len(cover)):
        in_word = values[64 * w : 64 * w + 64]
        word = np.uint64(0)
        for bit in range(len(in_word)):
            word |= (ONE if in_word[bit] > 0 else np.uint64(0)) << np.uint64(bit)
        cover[w] = word


@kernel
def express(
    genomes: Ints, terminals: Terminals, covers: Bits, lengths: Ints, part: int, n_parts: int
) -> None:
    """Write each genome's cover, and how many variables it reads."""
    nodes = np.empty((genomes.shape[2], terminals.n_rows), np.float64)
    total = np.empty(terminals.n_rows, np.float64)
    for i in range(part, len(genomes), n_parts):
        fill(total, 1.0)  # With no gene on, a rule is always true.
        lengths[i] = 0
        is_first = True
        for g in range(genomes.shape[1]):
            if not genomes[i, g, SWITCH]:
                continue
            lengths[i] += express_gene(genomes[i, g], terminals, nodes)
            if is_first:
                assign(total, nodes[0])
            else:
                add_to(total, nodes[0])
            is_first = False
        _mark_above_zero(total, covers[i])


@routine
def signature(genome: Ints) -> int:
    """Hash what a genome expresses, whatever its silent symbols."""
    word = np.uint64(0)
    for g in range(len(genome)):
        gene = genome[g]
        if gene[SWITCH]:
            for node in range(count_expressed(gene)):
                word = scramble(word + np.uint64(gene[HEAD + node] + N_NUMBERS + 1))
    return int64(word)


@kernel
def signatures(genomes: Ints) -> Ints:
    hashes = np.empty(len(genomes), np.int64)
    for i in range(len(genomes)):
        hashes[i] = signature(genomes[i])
    return hashes
