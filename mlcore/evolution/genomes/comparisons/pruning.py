"""Switching off the genes of a rule that are there by chance.

A rule with one telling condition passes the test of its votes whatever else hangs on it. So each
gene is tested too, in the rows that the other genes cover.
"""

import numpy as np

from mlcore import chance
from mlcore.evolution.fitness.vote_test import VoteTest, main_label
from mlcore.evolution.genomes.common import SWITCH
from mlcore.evolution.genomes.comparisons.genome import express_gene, new_tree
from mlcore.features.comparisons import ALL_ROWS, Comparisons
from mlcore.kernels import bitsets
from mlcore.kernels.compiling import inlined, kernel
from mlcore.support.arrays import Bits, Ints

_NO_GENE = -1


@kernel
def prune(
    genomes: Ints,
    covers: Bits,
    lengths: Ints,
    comparisons: Comparisons,
    test: VoteTest,
    part: int,
    n_parts: int,
) -> None:
    """Switch off a rule's weakest gene while that fails, and update the rule's cover and length."""
    n_genomes, n_genes, gene_length = genomes.shape
    n_words, labels = covers.shape[1], test.labels
    tree = new_tree(gene_length, n_words)
    gene_covers = np.empty((n_genes, n_words), np.uint64)
    gene_lengths = np.empty(n_genes, np.int64)
    in_play = np.empty(n_words, np.uint64)
    rows = np.empty(n_words * 64, np.uint32)
    hits = np.empty(len(labels.positives), np.float32)
    all_rows = comparisons.known[ALL_ROWS]
    for i in range(part, n_genomes, n_parts):
        genome, n_on = genomes[i], 0
        for g in range(n_genes):
            if genome[g, SWITCH]:
                n_on += 1
                gene_lengths[g] = express_gene(genome[g], comparisons, tree)
                bitsets.assign(gene_covers[g], tree.covers[0])
        if n_on < 2:
            continue
        label, direction = main_label(test, covers[i], rows, hits)
        positives = labels.positives[label]
        known = labels.known[label] if len(labels.known) else all_rows
        while n_on > 1:
            weakest, least_margin = _NO_GENE, 0.0
            for g in range(n_genes):
                if not genome[g, SWITCH]:
                    continue
                _meet_the_others(genome, g, gene_covers, known, in_play)
                its_hits, n_rows = bitsets.count_hits_within(gene_covers[g], in_play, positives)
                all_hits, n_in_play = bitsets.count_hits_within(in_play, in_play, positives)
                evidence = direction * chance.evidence(its_hits, n_rows, all_hits, n_in_play)
                margin = evidence / test.label_copies[label] - test.condition_bar * gene_lengths[g]
                if margin <= least_margin:
                    weakest, least_margin = g, margin
            if weakest == _NO_GENE:
                break
            _meet_the_others(genome, weakest, gene_covers, all_rows, covers[i])
            genome[weakest, SWITCH] = 0
            lengths[i] -= gene_lengths[weakest]
            n_on -= 1


@inlined
def _meet_the_others(genome: Ints, gene: int, gene_covers: Bits, among: Bits, out: Bits) -> None:
    """Write those of some rows that all genes cover, leaving one gene aside."""
    bitsets.assign(out, among)
    for other in range(len(genome)):
        if other != gene and genome[other, SWITCH]:
            bitsets.intersect(out, gene_covers[other])
