"""Local search on a formula: change, add and drop weighted variables greedily.

Least squares picks the variable, and its weight beside the rest of the formula. The last gene
becomes the number that gives the sum its fittest cut.
"""

import math
from typing import Any, NamedTuple

import numpy as np

from mlcore.evolution.fitness.f_scores import FScores, f_score, if_precise
from mlcore.evolution.genomes.common import HEAD, SWITCH, Goals
from mlcore.evolution.genomes.formulas.genome import (
    FIRST_VARIABLE,
    TIMES,
    Terminals,
    add_to,
    express_gene,
    number_of,
    number_symbol,
)
from mlcore.kernels.bitsets import ONE, Bits, Floats, Ints, assign, fill, int64, list_rows
from mlcore.kernels.compiling import kernel, routine
from mlcore.kernels.rng import below, open_stream

N_BINS = 128
ROWS, HITS, LEAST, MOST = range(4)
PLAYS, REST, RESIDUAL = range(3)


class _Aim(NamedTuple):
    rows: Ints
    """Those in play."""
    wanted: Floats
    """1 for each row of the consequent, and else 0."""
    n_wanted: float
    price: float
    min_precision: float


@routine
def _merit(hits: float, covered: float, length: int, aim: _Aim, scoring: FScores) -> Any:
    score = f_score(hits, covered, length, aim.n_wanted, aim.price, scoring)
    score = if_precise(score, hits, covered, aim.min_precision)
    return score if covered >= scoring.min_coverage else 0.0


@routine
def _best_cut(
    values: Floats, length: int, aim: _Aim, scoring: FScores, bins: Floats
) -> tuple[float, int]:
    """Return the merit of the best cut, and the plainest number whose adding puts that cut at 0."""
    least, most = np.inf, -np.inf
    for row in aim.rows:
        if not np.isfinite(values[row]):
            return -np.inf, int64(0)
        least, most = min(least, values[row]), max(most, values[row])
    scale = (N_BINS - 1) / (most - least)
    if not 0 < scale < np.inf:
        return -np.inf, int64(0)
    for b in range(N_BINS):
        bins[b, ROWS], bins[b, HITS], bins[b, LEAST], bins[b, MOST] = 0.0, 0.0, np.inf, -np.inf
    for row in aim.rows:
        b = int((values[row] - least) * scale)
        bins[b, ROWS] += 1
        bins[b, HITS] += aim.wanted[row]
        bins[b, LEAST] = min(bins[b, LEAST], values[row])
        bins[b, MOST] = max(bins[b, MOST], values[row])
    best, low, high, hits, covered, above = -np.inf, least, most, 0.0, 0.0, most
    for b in range(N_BINS - 1, -1, -1):
        if bins[b, ROWS]:
            merit = _merit(hits, covered, length, aim, scoring)
            if covered and merit > best:
                best, low, high = merit, bins[b, MOST], above
            hits, covered, above = hits + bins[b, HITS], covered + bins[b, ROWS], bins[b, LEAST]
    middle, gap = low / 2 + high / 2, high - low
    digits = math.floor(math.log10(abs(middle) + gap)) - math.floor(math.log10(0.8 * gap)) + 1
    return best, number_symbol(-middle, digits)


@routine
def _best_variable(
    rest: Floats, aim: _Aim, terminals: Terminals, first: int, width: int, by_row: Floats
) -> tuple[int, float]:
    """Return the variable that explains most of what the rest does not, and its weight. Or -1."""
    n, mean, spread, slope = len(aim.rows), 0.0, 0.0, 0.0
    for row in aim.rows:
        mean += rest[row] / n
    for row in aim.rows:
        spread += (rest[row] - mean) ** 2
        slope += (rest[row] - mean) * aim.wanted[row]
    is_alone = not spread > 1e-20 * n * mean * mean
    spread = np.inf if is_alone else spread
    slope /= spread
    for row in aim.rows:
        by_row[row, REST] = rest[row] - mean
        by_row[row, RESIDUAL] = aim.wanted[row] - aim.n_wanted / n - slope * (rest[row] - mean)
    best, best_weight, most = -1, 0.0, 0.0
    n_variables = len(terminals.starts) - 1
    for step in range(min(width, n_variables)):
        variable = (first + step) % n_variables
        start, stop = terminals.starts[variable], terminals.starts[variable + 1]
        rows, values = terminals.rows[start:stop], terminals.values[start:stop]
        total, squares, shared, explained = 0.0, 0.0, 0.0, 0.0
        for i in range(len(rows)):
            value = values[i] * by_row[rows[i], PLAYS]
            total, squares = total + value, squares + value * value
            shared += value * by_row[rows[i], REST]
            explained += value * by_row[rows[i], RESIDUAL]
        own = squares - total * total / n - shared * shared / spread
        weight, gain = explained / own, explained * explained / own
        weight_of_rest = abs(weight) if is_alone else slope - weight * shared / spread
        if own > 1e-12 * squares and gain > most and weight_of_rest > 0:
            best, best_weight, most = variable, weight / weight_of_rest, gain
    return best, best_weight


@routine
def _sum_without(g: int, genes: Floats, lengths: Ints, total: Floats) -> int:
    """Add up the genes that read variables, but for one and the last. Count those variables."""
    fill(total, 0.0)
    length = 0
    for other in range(len(genes) - 1):
        if other != g and lengths[other]:
            add_to(total, genes[other])
            length += lengths[other]
    return length


@routine
def _mark(rows: Ints, belongs: Bits, wanted: Floats, by_row: Floats) -> float:
    """Mark the rows in play, and those of them that are wanted. Count the latter."""
    for row in range(len(by_row)):
        fill(by_row[row], 0.0)
    n_wanted = 0.0
    for row in rows:
        wanted[row] = belongs[row >> 6] >> np.uint64(row & 63) & ONE
        by_row[row, PLAYS] = 1.0
        n_wanted += wanted[row]
    return n_wanted


@routine
def _settle(genome: Ints, lengths: Ints, offset: int, short: bool) -> None:
    """Make the last gene the only one that is a mere number."""
    lengths[-1] = 0
    for g in range(len(genome)):
        if not lengths[g]:
            genome[g, SWITCH], genome[g, HEAD] = not short, number_symbol(0.0, int64(1))
    genome[-1, SWITCH], genome[-1, HEAD] = 1, offset


@kernel
def improve(
    genomes: Ints,
    goals: Goals,
    terminals: Terminals,
    scoring: FScores,
    short: bool,
    seed: int,
    part: int,
    n_parts: int,
) -> None:
    """Search around each genome, in place. Newcomers start from nothing."""
    _, n_genes, gene_length = genomes.shape
    arrays = np.empty((2 + n_genes + gene_length, terminals.n_rows), np.float64)
    wanted, total = arrays[0], arrays[1]
    genes, nodes = arrays[2 : 2 + n_genes], arrays[2 + n_genes :]
    by_row, bins = np.empty((terminals.n_rows, 3), np.float64), np.empty((N_BINS, 4), np.float64)
    listed = np.empty(goals.in_play.shape[1] * 64, np.uint32)
    lengths, stream = np.empty(n_genes, np.int64), np.empty(1, np.uint64)
    tried = np.empty(gene_length, np.int32)
    for i in range(part, len(genomes) if n_genes > 1 else 0, n_parts):
        open_stream(stream, seed, i)
        genome, c = genomes[i], goals.consequent[i]
        rows = listed[: list_rows(goals.in_play[i], listed)]
        n_wanted = _mark(rows, scoring.belongs[c], wanted, by_row)
        aim = _Aim(rows, wanted, n_wanted, scoring.prices[c], scoring.min_precisions[c])
        fill(total, 0.0)
        length, hits, covered = 0, 0.0, 0.0
        for g in range(n_genes):
            lengths[g] = 0
            if genome[g, SWITCH] and not goals.is_new:
                lengths[g] = express_gene(genome[g], terminals, nodes)
                length += lengths[g]
                assign(genes[g], nodes[0])
                add_to(total, nodes[0])
        for row in aim.rows:
            hits, covered = hits + wanted[row] * (total[row] > 0), covered + (total[row] > 0)
        merit = _merit(hits, covered, length, aim, scoring) if length else -np.inf
        for _ in range(goals.tries):
            g = below(stream, n_genes - 1)
            for other in range(n_genes - 2, -1, -1):
                g = g if lengths[other] else other
            length = _sum_without(g, genes, lengths, total) + 1
            first = below(stream, len(terminals.starts) - 1)
            variable, weight = _best_variable(total, aim, terminals, first, goals.width, by_row)
            if variable < 0:
                continue
            assign(tried, genome[g])
            tried[SWITCH], tried[HEAD] = 1, TIMES
            tried[HEAD + 1] = number_symbol(weight, int64(2))
            tried[HEAD + 2] = FIRST_VARIABLE + variable
            express_gene(tried, terminals, nodes)
            add_to(total, nodes[0])
            new_merit, offset = _best_cut(total, length, aim, scoring, bins)
            if new_merit > merit:
                assign(genome[g], tried)
                assign(genes[g], nodes[0])
                lengths[g], merit = 1, new_merit
                _settle(genome, lengths, offset, short)
        for g in range(n_genes - 1):
            length = _sum_without(g, genes, lengths, total) if lengths[g] else 0
            if length:
                new_merit, offset = _best_cut(total, length, aim, scoring, bins)
                if new_merit >= merit:
                    lengths[g], merit = 0, new_merit
                    _settle(genome, lengths, offset, short)
        for g in range(n_genes - 1):
            gene, is_alone = genome[g], _sum_without(g, genes, lengths, total) == 0
            # A term that stands alone needs no weight but its sign.
            if is_alone and lengths[g] and gene[HEAD] == TIMES and gene[HEAD + 1] < 0:
                assign(tried, gene)
                tried[HEAD + 1] = number_symbol(np.sign(number_of(gene[HEAD + 1])), int64(1))
                express_gene(tried, terminals, nodes)
                new_merit, offset = _best_cut(nodes[0], lengths[g], aim, scoring, bins)
                if new_merit >= merit:
                    assign(gene, tried)
                    _settle(genome, lengths, offset, short)
