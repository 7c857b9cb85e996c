"""Local search around a formula: add, replace and drop weighted variables greedily.

Each gene is a term of the sum. The last gene is the *offset*, the number that gives the sum its
fittest cut, so a genome of one gene is left alone.
"""

from typing import NamedTuple

import numpy as np

from mlcore.evolution.fitness.hits import HitScoring
from mlcore.evolution.genomes.common import HEAD, SWITCH, SearchPlan
from mlcore.evolution.genomes.formulas import fitting
from mlcore.evolution.genomes.formulas.fitting import (
    FittingTarget,
    best_cut,
    best_variable,
    merit_of,
)
from mlcore.evolution.genomes.formulas.genome import (
    FIRST_VARIABLE,
    TIMES,
    Terminals,
    add_to,
    express_gene,
)
from mlcore.evolution.genomes.formulas.numbers import number_of, number_symbol
from mlcore.kernels.bitsets import assign, bit, fill, int64, list_rows
from mlcore.kernels.compiling import kernel, routine
from mlcore.kernels.rng import below, open_stream
from mlcore.support.arrays import Bits, Floats, Ints

# The significant digits of a term's weight. The offset makes up for what rounding does to the cut.
WEIGHT_DIGITS = int64(2)


class _Formula(NamedTuple):
    """The formula that is being improved, and buffers for that."""

    genome: Ints
    short: bool
    values: Floats
    """Of each gene. Shape (n_genes, n_rows)."""
    lengths: Ints
    """The variables that each gene reads."""
    total: Floats
    """What `_sum_without` wrote last."""
    nodes: Floats
    new_gene: Ints


@kernel
def improve(
    genomes: Ints,
    plan: SearchPlan,
    terminals: Terminals,
    scoring: HitScoring,
    short: bool,
    seed: int,
    part: int,
    n_parts: int,
) -> None:
    """See `GenomeKind.improve`. From a random start, the search begins with nothing."""
    n_genomes, n_genes, gene_length = genomes.shape
    if n_genes == 1:
        return
    n_rows = terminals.n_rows
    values = np.empty((n_genes, n_rows), np.float64)
    lengths = np.empty(n_genes, np.int64)
    total = np.empty(n_rows, np.float64)
    nodes = np.empty((gene_length, n_rows), np.float64)
    new_gene = np.empty(gene_length, np.int32)
    row_buffer = np.empty(plan.in_play.shape[1] * 64, np.uint32)
    y = np.empty(n_rows, np.float64)
    by_row = np.empty((n_rows, fitting.N_ROW_COLUMNS), np.float64)
    bins = np.empty((fitting.N_BINS, fitting.N_BIN_COLUMNS), np.float64)
    stream = np.empty(1, np.uint64)
    for i in range(part, n_genomes, n_parts):
        open_stream(stream, seed, i)
        consequent = plan.aims[i]
        rows = row_buffer[: list_rows(plan.in_play[i], row_buffer)]
        target = FittingTarget(
            rows=rows,
            y=y,
            n_positive=_mark_rows(rows, scoring.positives[consequent], y, by_row),
            beta_squared=scoring.beta_squared,
            price=scoring.price,
            min_precision=scoring.min_precisions[consequent],
            min_coverage=scoring.min_coverage,
            by_row=by_row,
            bins=bins,
        )
        formula = _Formula(genomes[i], short, values, lengths, total, nodes, new_gene)
        fill(lengths, 0)
        merit = -np.inf if plan.is_random_start else _take_up(formula, target, terminals)
        for _ in range(plan.tries):
            merit = _try_a_term(formula, merit, target, terminals, plan.width, stream)
        merit = _drop_useless_terms(formula, merit, target)
        _drop_a_lone_weight(formula, merit, target, terminals)


@routine
def _mark_rows(rows: Ints, positives: Bits, y: Floats, by_row: Floats) -> float:
    """Prepare a `FittingTarget`'s arrays for the rows in play, and return how many are positive."""
    for row in range(len(by_row)):
        fill(by_row[row], 0.0)
    n_positive = 0.0
    for row in rows:
        by_row[row, fitting.IS_IN_PLAY] = 1.0
        y[row] = bit(positives, row)
        n_positive += y[row]
    return n_positive


@routine
def _take_up(formula: _Formula, target: FittingTarget, terminals: Terminals) -> float:
    """Express each gene, and return the formula's merit as it stands."""
    fill(formula.total, 0.0)
    length = 0
    for g in range(len(formula.genome)):
        if formula.genome[g, SWITCH]:
            formula.lengths[g] = express_gene(formula.genome[g], terminals, formula.nodes)
            length += formula.lengths[g]
            assign(formula.values[g], formula.nodes[0])
            add_to(formula.total, formula.nodes[0])
    hits = n_covered = 0.0
    for row in target.rows:
        if formula.total[row] > 0:
            hits += target.y[row]
            n_covered += 1
    return merit_of(hits, n_covered, length, target) if length else -np.inf


@routine
def _try_a_term(
    formula: _Formula,
    merit: float,
    target: FittingTarget,
    terminals: Terminals,
    width: int,
    stream: Bits,
) -> float:
    """Try the best weighted variable in the first free gene, or else in a random one."""
    n_terms = len(formula.genome) - 1
    g = below(stream, n_terms)
    for other in range(n_terms):
        if not formula.lengths[other]:
            g = other
            break
    length = _sum_without(g, formula) + 1
    first_variable = below(stream, len(terminals.starts) - 1)
    variable, weight = best_variable(formula.total, target, terminals, first_variable, width)
    if variable < 0:
        return merit

    gene = formula.new_gene
    assign(gene, formula.genome[g])
    gene[SWITCH] = 1
    gene[HEAD] = TIMES
    gene[HEAD + 1] = number_symbol(weight, WEIGHT_DIGITS)
    gene[HEAD + 2] = FIRST_VARIABLE + variable
    express_gene(gene, terminals, formula.nodes)
    add_to(formula.total, formula.nodes[0])
    new_merit, offset = best_cut(formula.total, length, target)
    if not new_merit > merit:
        return merit
    assign(formula.genome[g], gene)
    assign(formula.values[g], formula.nodes[0])
    formula.lengths[g] = 1
    _set_offset(formula, offset)
    return new_merit


@routine
def _drop_useless_terms(formula: _Formula, merit: float, target: FittingTarget) -> float:
    """Drop each term that the formula is as good without, but never the last."""
    for g in range(len(formula.genome) - 1):
        length = _sum_without(g, formula) if formula.lengths[g] else 0
        if not length:
            continue
        new_merit, offset = best_cut(formula.total, length, target)
        if new_merit >= merit:
            merit = new_merit
            formula.lengths[g] = 0
            _set_offset(formula, offset)
    return merit


@routine
def _drop_a_lone_weight(
    formula: _Formula, merit: float, target: FittingTarget, terminals: Terminals
) -> None:
    """A term that stands alone needs no weight but its sign."""
    for g in range(len(formula.genome) - 1):
        gene = formula.genome[g]
        has_a_weight = gene[HEAD] == TIMES and gene[HEAD + 1] < 0
        if not (formula.lengths[g] and has_a_weight and _sum_without(g, formula) == 0):
            continue
        assign(formula.new_gene, gene)
        formula.new_gene[HEAD + 1] = number_symbol(np.sign(number_of(gene[HEAD + 1])), int64(1))
        express_gene(formula.new_gene, terminals, formula.nodes)
        new_merit, offset = best_cut(formula.nodes[0], formula.lengths[g], target)
        if new_merit >= merit:
            assign(gene, formula.new_gene)
            _set_offset(formula, offset)


@routine
def _sum_without(gene: int, formula: _Formula) -> int:
    """Write the sum of all the other terms to `formula.total`, and return their variables."""
    fill(formula.total, 0.0)
    length = 0
    for g in range(len(formula.genome) - 1):
        if g != gene and formula.lengths[g]:
            add_to(formula.total, formula.values[g])
            length += formula.lengths[g]
    return length


@routine
def _set_offset(formula: _Formula, offset: int) -> None:
    """Make the last gene the only one that is a mere number."""
    genome = formula.genome
    formula.lengths[-1] = 0
    for g in range(len(genome)):
        if not formula.lengths[g]:  # It becomes 0, since only a short rule may switch it off.
            genome[g, SWITCH] = not formula.short
            genome[g, HEAD] = number_symbol(0.0, int64(1))
    genome[-1, SWITCH] = 1
    genome[-1, HEAD] = offset
