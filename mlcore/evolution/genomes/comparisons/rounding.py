"""Moving each threshold of a rule to the roundest cut that the rows cannot tell from it.

So a gradual risk gives `BMI > 37`, and a sharp edge stays where it is.
"""

import numpy as np

from mlcore.chance import NOTICEABLE_NATS
from mlcore.evolution.fitness.counting import HitCounter, count_hits, count_known
from mlcore.evolution.genomes.common import SWITCH
from mlcore.evolution.genomes.comparisons.genome import (
    Tree,
    count_expressed,
    express_gene,
    new_tree,
    tail_start,
)
from mlcore.features.comparisons import ALL_ROWS, Comparisons
from mlcore.features.vocabulary import ABOVE
from mlcore.kernels import bitsets
from mlcore.kernels.bitsets import Bits, Floats, Ints
from mlcore.kernels.compiling import inlined, kernel, routine

# The share of a rule's rows that may come or go. Beyond that it is another rule, however little
# the label notices.
MOST_ROWS_MOVED = 0.2


@kernel
def round_thresholds(
    genomes: Ints,
    covers: Bits,
    comparisons: Comparisons,
    labels: HitCounter,
    part: int,
    n_parts: int,
) -> None:
    """Change the genomes and their covers in place, one threshold after another."""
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
                    label = _main_label(cover, labels, rows, hits)
                    _express_genes(genome, comparisons, tree, gene_covers)
                # The threshold matters only in the rows that the other genes cover.
                bitsets.assign(cover, comparisons.known[ALL_ROWS])
                for other in range(n_genes):
                    if other != g and genome[other, SWITCH]:
                        bitsets.intersect(cover, gene_covers[other])
                bitsets.assign(in_play, cover)
                if len(labels.known):
                    bitsets.intersect(in_play, labels.known[label])
                _round_one(gene, place, in_play, labels.positives[label], comparisons, tree)
                express_gene(gene, comparisons, tree)
                bitsets.assign(gene_covers[g], tree.covers[0])
                bitsets.intersect(cover, gene_covers[g])


@inlined
def _express_genes(genome: Ints, comparisons: Comparisons, tree: Tree, gene_covers: Bits) -> None:
    for g in range(len(genome)):
        if genome[g, SWITCH]:
            express_gene(genome[g], comparisons, tree)
            bitsets.assign(gene_covers[g], tree.covers[0])


@routine
def _round_one(
    gene: Ints, place: int, in_play: Bits, positives: Bits, comparisons: Comparisons, tree: Tree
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
                is_unnoticed = entropy < original_entropy + NOTICEABLE_NATS
                if is_unnoticed and (least_roughness, entropy) < (roughness[best], best_entropy):
                    best, best_entropy = terminal, entropy
            terminal += step
    gene[place] = best


@routine
def _judge(
    gene: Ints, in_play: Bits, positives: Bits, comparisons: Comparisons, tree: Tree
) -> tuple[float, int]:
    """Return the entropy that a gene leaves among the rows in play, and how many it covers."""
    express_gene(gene, comparisons, tree)
    hits, n_rows = bitsets.count_hits_within(tree.covers[0], in_play, positives)
    all_hits, all_rows = bitsets.count_hits_within(in_play, in_play, positives)
    return _entropy(hits, n_rows) + _entropy(all_hits - hits, all_rows - n_rows), n_rows


@routine
def _main_label(cover: Bits, labels: HitCounter, rows: Ints, hits: Floats) -> int:
    """Return the label that a cover says most about, for or against. The last two are buffers."""
    n_covered = bitsets.count(cover)
    count_hits(labels, cover, n_covered, rows, hits)
    best, best_evidence = 0, 0.0
    for label in range(len(hits)):
        rate = labels.rates[label]
        if not 0 < rate < 1:
            continue
        n_known = count_known(labels, cover, n_covered, label)
        at_usual_rate = -hits[label] * np.log(rate) - (n_known - hits[label]) * np.log(1 - rate)
        evidence = at_usual_rate - _entropy(hits[label], n_known)
        if evidence > best_evidence:
            best, best_evidence = label, evidence
    return best


@inlined
def _entropy(hits: float, rows: float) -> float:
    """`chance.entropy`, for kernels."""
    if not 0 < hits < rows:
        return 0.0
    return -hits * np.log(hits / rows) - (rows - hits) * np.log(1 - hits / rows)
