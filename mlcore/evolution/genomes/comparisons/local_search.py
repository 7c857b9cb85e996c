"""Local search around a rule: add and replace conditions greedily, and then drop useless ones."""

from typing import Any, NamedTuple

import numpy as np

from mlcore.evolution.fitness.scoring import Scoring
from mlcore.evolution.genomes.common import SWITCH, SearchPlan
from mlcore.evolution.genomes.comparisons.best_literal import (
    Finder,
    best_literal,
    measure,
    new_finder,
)
from mlcore.evolution.genomes.comparisons.genome import express_gene, new_tree, write_literal
from mlcore.features.comparisons import Comparisons, literal_rows
from mlcore.features.vocabulary import NO_LITERAL
from mlcore.kernels import bitsets
from mlcore.kernels.bitsets import int64
from mlcore.kernels.compiling import inlined, kernel, routine
from mlcore.kernels.rng import below, happens, open_stream
from mlcore.support.arrays import Bits, Ints

_NO_GENE = int64(-1)


class _Rule(NamedTuple):
    """The rule that is being improved, gene by gene."""

    genome: Ints
    in_play: Bits
    covers: Bits
    """Of each gene. Shape (n_genes, n_words)."""
    lengths: Ints
    """Of each gene, and 0 for one that is off."""
    rest: Bits
    """What `_cover_without` wrote last."""


@kernel
def improve(
    genomes: Ints,
    plan: SearchPlan,
    comparisons: Comparisons,
    scoring: Scoring,
    short: bool,
    seed: int,
    part: int,
    n_parts: int,
) -> None:
    """See `GenomeKind.improve`."""
    n_genomes, n_genes, gene_length = genomes.shape
    n_words = plan.in_play.shape[1]
    covers = np.empty((n_genes, n_words), np.uint64)
    lengths = np.empty(n_genes, np.int64)
    rest = np.empty(n_words, np.uint64)
    tree = new_tree(gene_length, n_words)
    n_bins = len(comparisons.test) + len(comparisons.usual_bin)
    finder = new_finder(plan, n_bins, scoring.positives)
    for i in range(part, n_genomes, n_parts):
        rule = _Rule(genomes[i], plan.in_play[i], covers, lengths, rest)
        for g in range(n_genes):
            lengths[g] = 0
            if genomes[i, g, SWITCH]:
                lengths[g] = express_gene(genomes[i, g], comparisons, tree)
                bitsets.assign(covers[g], tree.covers[0])
        open_stream(finder.stream, seed, i)
        bitsets.assign(finder.forbidden_groups, plan.forbidden_groups[i])
        scoring.take_aim(finder.aim, plan.aims[i], rule.in_play)

        merit = _add_and_replace(rule, plan, comparisons, scoring, short, finder)
        if short:
            _drop_useless_genes(rule, merit, scoring, finder)


@inlined
def _add_and_replace(
    rule: _Rule,
    plan: SearchPlan,
    comparisons: Comparisons,
    scoring: Scoring,
    short: bool,
    finder: Finder,
) -> Any:
    """Try the best literal in one gene after another, and return the rule's merit at the end.

    A try either adds, in a gene that is off, or replaces a gene that is on. After a success it
    adds. After failing to add it replaces, and failing to replace ends the search, unless it came
    first.
    """
    is_adding = happens(finder.stream, plan.chance_of_adding)
    has_changed, merit = True, np.float32(0)
    for attempt in range(plan.tries):
        if has_changed:
            length = _cover_without(_NO_GENE, rule)
            # A rule that is about to lose a gene untried may be random, and says nothing yet.
            if attempt > 0 or is_adding:
                scoring.widen_aim(finder.aim, rule.rest)
            merit = measure(rule.rest, length, scoring, finder.aim, finder.sums)

        g = _pick_gene(rule.lengths, not is_adding, finder.stream)
        length = _cover_without(g, rule) + 1
        has_changed = False
        if length <= plan.longest:
            literal, new_merit = best_literal(rule.rest, length, comparisons, scoring, finder)
            if literal != NO_LITERAL and new_merit > merit:
                write_literal(rule.genome[g], literal, short)
                literal_rows(comparisons, literal, rule.covers[g])
                rule.lengths[g] = comparisons.length[literal >> 1]
                has_changed, merit = True, new_merit

        if attempt > 0 and not (has_changed or is_adding):
            break
        is_adding = has_changed or not is_adding
    return merit


@inlined
def _drop_useless_genes(rule: _Rule, merit: Any, scoring: Scoring, finder: Finder) -> None:
    """Switch off each gene that the rule is as good without, but never the last."""
    for g in range(len(rule.lengths)):
        if not rule.lengths[g]:
            continue
        length = _cover_without(g, rule)
        merit_without = measure(rule.rest, length, scoring, finder.aim, finder.sums)
        if length and merit_without >= merit:
            rule.genome[g, SWITCH] = 0
            rule.lengths[g] = 0
            merit = merit_without


@routine
def _cover_without(gene: int, rule: _Rule) -> int:
    """Write the rows in play of all the other genes to `rule.rest`, and return their conditions."""
    bitsets.assign(rule.rest, rule.in_play)
    length = 0
    for g in range(len(rule.lengths)):
        if g != gene and rule.lengths[g]:
            bitsets.intersect(rule.rest, rule.covers[g])
            length += rule.lengths[g]
    return length


@routine
def _pick_gene(lengths: Ints, is_on: bool, stream: Bits) -> int:
    """Return a random gene that is on, or off. If there is none, return any."""
    n_genes = len(lengths)
    start = below(stream, n_genes)
    for step in range(n_genes):
        g = (start + step) % n_genes
        if (lengths[g] > 0) == is_on:
            return g
    return below(stream, n_genes)
