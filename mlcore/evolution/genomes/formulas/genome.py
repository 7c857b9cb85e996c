"""The genome of a formula, and the rows that it covers.

A genome is a genes x places array. A gene's places are its on/off switch, a head of any symbols and
a tail of terminals, one longer. The genes are added up, and cover the rows where that is above 0.

The symbols are the four signs, and then the variables. A negative symbol is a decimal number.
"""

import math
from typing import NamedTuple

import numpy as np

from mlcore.evolution.genomes.common import HEAD, SWITCH
from mlcore.kernels.bitsets import ONE, Bits, Floats, Ints, assign, fill, int64
from mlcore.kernels.compiling import kernel, routine
from mlcore.kernels.rng import scramble

PLUS, MINUS, TIMES, OVER, FIRST_VARIABLE = range(5)

# Both parts of a number are exact, so their product is the very number that is printed.
_MOST_DIGITS, _MOST_POWER = 7, 22
_SPAN = 10**_MOST_DIGITS
_POWERS = np.array([float(10**power) for power in range(_MOST_POWER + 1)])
_N_NUMBERS = (2 * _MOST_POWER + 1) * 2 * _SPAN


class Terminals(NamedTuple):
    """The variables, as the columns of a sparse matrix, and the constants that chance draws."""

    n_rows: int
    starts: Ints
    rows: Ints
    values: Floats
    constants: Ints


def gene_length(head_length: int) -> int:
    return HEAD + 2 * head_length + 1


def are_valid(genomes: Ints, head_length: int, n_variables: int) -> bool:
    """Say whether kernels, which check no bounds, can express genomes that come from a file."""
    symbols, tails = genomes[..., HEAD:], genomes[..., HEAD + head_length :]
    known = (symbols >= -_N_NUMBERS) & (symbols < FIRST_VARIABLE + n_variables)
    return bool(known.all() and not np.isin(tails, range(FIRST_VARIABLE)).any())


@kernel
def number_symbol(value: float, digits: int) -> int:
    """Return the symbol of a number, rounded to some significant digits."""
    if value == 0 or not np.isfinite(value):
        value, digits = 0.0, 1
    power = math.floor(math.log10(abs(value))) + 1 - min(digits, _MOST_DIGITS - 1) if value else 0
    power = min(max(power, -_MOST_POWER), _MOST_POWER)
    scaled = value / _POWERS[power] if power >= 0 else value * _POWERS[-power]
    whole = round(min(max(scaled, 1.0 - _SPAN), _SPAN - 1.0))
    return -1 - ((power + _MOST_POWER) * 2 * _SPAN + whole + _SPAN)


@kernel
def number_of(symbol: int) -> float:
    code = -1 - symbol
    power, whole = code // (2 * _SPAN) - _MOST_POWER, code % (2 * _SPAN) - _SPAN
    return whole * _POWERS[power] if power >= 0 else whole / _POWERS[-power]


@routine
def is_sign(symbol: int) -> bool:
    return 0 <= symbol < FIRST_VARIABLE


@routine
def tail_start(gene: Ints) -> int:
    return HEAD + (len(gene) - HEAD) // 2


@routine
def extent(gene: Ints) -> int:
    """Count the symbols that are expressed."""
    n_nodes, node = 1, 0
    while node < n_nodes:
        n_nodes += 2 * is_sign(gene[HEAD + node])
        node += 1
    return n_nodes


@routine
def express_gene(gene: Ints, terminals: Terminals, nodes: Floats) -> int:
    """Leave the gene's value for each row in `nodes[0]`, and return how many variables it reads."""
    child = n_nodes = extent(gene)
    n_read = 0
    for node in range(n_nodes - 1, -1, -1):
        symbol, out = gene[HEAD + node], nodes[node]
        if symbol < 0:
            fill(out, number_of(symbol))
        elif symbol >= FIRST_VARIABLE:
            n_read += 1
            fill(out, 0.0)
            variable = symbol - FIRST_VARIABLE
            start, stop = terminals.starts[variable], terminals.starts[variable + 1]
            rows, values = terminals.rows[start:stop], terminals.values[start:stop]
            for i in range(len(rows)):
                out[rows[i]] = values[i]
        else:
            child -= 2
            _combine(symbol, nodes[child], nodes[child + 1], out)
    return n_read


@routine
def _combine(sign: int, left: Floats, right: Floats, out: Floats) -> None:
    if sign == TIMES:
        for row in range(len(out)):
            out[row] = left[row] * right[row]
    elif sign == OVER:
        for row in range(len(out)):
            quotient = left[row] / right[row]
            out[row] = 0.0 if (right[row] == 0) | np.isnan(quotient) else quotient
    else:
        factor = 1.0 if sign == PLUS else -1.0
        for row in range(len(out)):
            out[row] = left[row] + factor * right[row]


@routine
def add_to(total: Floats, values: Floats) -> None:
    for row in range(len(total)):
        total[row] += values[row]


@kernel
def express(
    genomes: Ints,
    chosen: Ints,
    terminals: Terminals,
    covers: Bits,
    lengths: Ints,
    part: int,
    n_parts: int,
) -> None:
    """Write the chosen genomes' covers, and how many variables each reads."""
    nodes = np.empty((genomes.shape[2], terminals.n_rows), np.float64)
    total = nodes[-1]
    for job in range(part, len(chosen), n_parts):
        i, n_on = chosen[job], 0
        fill(total, 1.0)  # With no gene on, a rule is always true.
        lengths[i] = 0
        for g in range(genomes.shape[1]):
            if genomes[i, g, SWITCH]:
                lengths[i] += express_gene(genomes[i, g], terminals, nodes)
                if n_on:
                    add_to(total, nodes[0])
                else:
                    assign(total, nodes[0])
                n_on += 1
        for w in range(covers.shape[1]):
            word, own = np.uint64(0), total[64 * w : 64 * w + 64]
            for bit in range(len(own)):
                word |= (ONE if own[bit] > 0 else np.uint64(0)) << np.uint64(bit)
            covers[i, w] = word


@routine
def signature(genome: Ints) -> int:
    """Hash what a genome expresses, whatever its silent parts."""
    word = np.uint64(0)
    for g in range(len(genome)):
        gene = genome[g]
        for node in range(extent(gene) if gene[SWITCH] else 0):
            word = scramble(word + np.uint64(gene[HEAD + node] + _N_NUMBERS + 1))
    return int64(word)


@kernel
def signatures(genomes: Ints) -> Ints:
    hashes = np.empty(len(genomes), np.int64)
    for i in range(len(genomes)):
        hashes[i] = signature(genomes[i])
    return hashes
