"""Moving each threshold of a rule to the roundest cut that the rows cannot tell from it.

So a gradual risk gives `BMI > 37`, and a sharp edge stays where it is.
"""

import numpy as np

from mlcore import chance
from mlcore.evolution.fitness.vote_test import VoteTest, main_label
from mlcore.evolution.genomes.common import SWITCH
from mlcore.evolution.genomes.comparisons.genome import (
    GeneTree,
    count_expressed,
    express_gene,
    new_tree,
    tail_start,
)
from mlcore.features.comparisons import ALL_ROWS, Comparisons
from mlcore.features.vocabulary import ABOVE
from mlcore.kernels import bitsets
from mlcore.kernels.compiling import inlined, kernel, routine
from mlcore.support.arrays import Bits, Ints

# The share of a rule's rows that may come or go. Beyond that it is another rule, however little
# the label notices.
MOST_ROWS_MOVED = 0.2


@kernel
def round_thresholds(
    genomes: Ints,
    covers: Bits,
    comparisons: Comparisons,
    test: VoteTest,
    part: int,
    n_parts: int,
) -> None:
    """Change the genomes and their covers in place, one threshold after another."""
    labels = test.labels
    n_genomes, n_genes, gene_length = genomes.shape
    n_words, tail = covers.shape[1], tail_start(gene_length)
    tree = new_tree(gene_length, n_words)
    gene_covers = np.empty((n_genes, n_words), np.uint64)
    in_play = np.empty(n_words, np.uint64)
    rows = np.empty(n_words * 64, np.uint32)
    hits = np.empty(len(labels.positives), np.float32)
    for i in range(part, n_genomes, n_parts):
        genome, cover = genomes[i], covers[i]
        label = -1  # Many rules have no rough threshold, and are spared finding their label.
        for g in range(n_genes):
            gene = genome[g]
            n_relations = count_expressed(gene)[1] if gene[SWITCH] else 0
            for place in range(tail, tail + n_relations):
                if not comparisons.roughness[gene[place]]:
                    continue
                if label < 0:
                    label, _ = main_label(test, cover, rows, hits)
                    _express_genes(genome, comparisons, tree, gene_covers)
                # The threshold matters only in the rows that the other genes cover.
                bitsets.assign(cover, comparisons.known[ALL_ROWS])
                for other in range(n_genes):
                    if other != g and genome[other, SWITCH]:
                        bitsets.intersect(cover, gene_covers[other])
                bitsets.assign(in_play, cover)
                if len(labels.known):
                    bitsets.intersect(in_play, labels.known[label])
                positives, copies = labels.positives[label], test.label_copies[label]
                _round_one(gene, place, in_play, positives, copies, comparisons, tree)
                express_gene(gene, comparisons, tree)
                bitsets.assign(gene_covers[g], tree.covers[0])
                bitsets.intersect(cover, gene_covers[g])


@inlined
def _express_genes(
    genome: Ints, comparisons: Comparisons, tree: GeneTree, gene_covers: Bits
) -> None:
    for g in range(len(genome)):
        if genome[g, SWITCH]:
            express_gene(genome[g], comparisons, tree)
            bitsets.assign(gene_covers[g], tree.covers[0])


@routine
def _round_one(
    gene: Ints,
    place: int,
    in_play: Bits,
    positives: Bits,
    copies: float,
    comparisons: Comparisons,
    tree: GeneTree,
) -> None:
    """Walk outwards either way, and try each cut that is rounder than all before it."""
    roughness = comparisons.roughness
    original = gene[place]
    feature = comparisons.feature[original]
    start, stop = comparisons.first_terminal[feature], comparisons.first_terminal[feature + 1]
    original_entropy, original_rows = _judge(gene, in_play, positives, comparisons, tree)
    best, best_entropy = original, original_entropy
    for step in (-1, 1):
        least_roughness = roughness[original]
        terminal = original + step
        while start <= terminal < stop and comparisons.test[terminal] == ABOVE:
            if roughness[terminal] < least_roughness:
                least_roughness = roughness[terminal]
                gene[place] = terminal
                entropy, n_rows = _judge(gene, in_play, positives, comparisons, tree)
                if abs(n_rows - original_rows) > MOST_ROWS_MOVED * original_rows:
                    break
                is_unnoticed = entropy < original_entropy + chance.ONE_TRY * copies
                if is_unnoticed and (least_roughness, entropy) < (roughness[best], best_entropy):
                    best, best_entropy = terminal, entropy
            terminal += step
    gene[place] = best


@routine
def _judge(
    gene: Ints, in_play: Bits, positives: Bits, comparisons: Comparisons, tree: GeneTree
) -> tuple[float, int]:
    """Return the entropy that a gene leaves among the rows in play, and how many it covers."""
    express_gene(gene, comparisons, tree)
    hits, n_rows = bitsets.count_hits_within(tree.covers[0], in_play, positives)
    all_hits, all_rows = bitsets.count_hits_within(in_play, in_play, positives)
    outside = chance.entropy(all_hits - hits, all_rows - n_rows)
    return chance.entropy(hits, n_rows) + outside, n_rows
