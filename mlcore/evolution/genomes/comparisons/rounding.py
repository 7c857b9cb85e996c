"""Moving each threshold to the roundest cut that the rows cannot tell from it."""

import numpy as np

from mlcore.evolution.fitness.f_scores import FScores, count_hits, judged_rows
from mlcore.evolution.genomes.common import SWITCH
from mlcore.evolution.genomes.comparisons.genome import express_gene, extent, tail_start
from mlcore.features.comparisons import ABOVE, Comparisons
from mlcore.kernels import bitsets
from mlcore.kernels.bitsets import Bits, Floats, Ints
from mlcore.kernels.compiling import inlined, kernel, routine

NOTICED = 1.5
"""The rows can tell two thresholds apart if one leaves this many more nats of doubt."""
MOST_MOVED = 0.2
"""The share of a rule's rows that may come or go."""


@inlined
def _doubt(hits: float, rows: float) -> float:
    if not 0 < hits < rows:
        return 0.0
    return -hits * np.log(hits / rows) - (rows - hits) * np.log(1 - hits / rows)


@routine
def _split(cover: Bits, rest: Bits, wanted: Bits) -> tuple[float, int]:
    """Return the doubt that a cover leaves among some rows, and how many of them it has."""
    hits, rows, all_hits, all_rows = 0, 0, 0, 0
    for w in range(len(rest)):
        hits += bitsets.popcount(cover[w] & rest[w] & wanted[w])
        rows += bitsets.popcount(cover[w] & rest[w])
        all_hits += bitsets.popcount(rest[w] & wanted[w])
        all_rows += bitsets.popcount(rest[w])
    return _doubt(hits, rows) + _doubt(all_hits - hits, all_rows - rows), rows


@routine
def _main_label(cover: Bits, labels: FScores, rows: Ints, hits: Floats) -> int:
    """Return the label that a cover says most about."""
    covered, best, most = bitsets.count(cover), 0, 0.0
    count_hits(cover, covered, labels, rows, hits)
    for label in range(len(hits)):
        if 0 < labels.rates[label] < 1:
            own, rate = judged_rows(cover, covered, label, labels), labels.rates[label]
            said = -hits[label] * np.log(rate) - (own - hits[label]) * np.log(1 - rate)
            if (said := said - _doubt(hits[label], own)) > most:
                best, most = label, said
    return best


@routine
def _round_one(
    gene: Ints, place: int, rest: Bits, wanted: Bits, own: Comparisons, nodes: Bits, negated: Ints
) -> None:
    """Walk outwards either way, and try each cut that is rounder than all before it."""
    start = best = gene[place]
    first, stop = own.first[own.feature[start]], own.first[own.feature[start] + 1]
    express_gene(gene, own, nodes, negated)
    at_first, n_rows = _split(nodes[0], rest, wanted)
    least = at_first
    for step in (-1, 1):
        terminal, roundest = start + step, own.roughness[start]
        while first <= terminal < stop and own.test[terminal] == ABOVE:
            if own.roughness[terminal] < roundest:
                roundest, gene[place] = own.roughness[terminal], terminal
                express_gene(gene, own, nodes, negated)
                doubt, rows = _split(nodes[0], rest, wanted)
                if abs(rows - n_rows) > MOST_MOVED * n_rows:
                    break
                if doubt < at_first + NOTICED and (roundest, doubt) < (own.roughness[best], least):
                    best, least = terminal, doubt
            terminal += step
    gene[place] = best


@kernel
def round_thresholds(
    genomes: Ints,
    covers: Bits,
    comparisons: Comparisons,
    labels: FScores,
    part: int,
    n_parts: int,
) -> None:
    """Change the genomes and their covers in place. `labels` has the labels as consequents."""
    _, n_genes, length = genomes.shape
    sets = np.empty((1 + n_genes + length, covers.shape[1]), np.uint64)
    rest, genes, nodes = sets[0], sets[1 : 1 + n_genes], sets[1 + n_genes :]
    negated, rows = np.empty(length, np.int64), np.empty(covers.shape[1] * 64, np.uint32)
    hits, everyone = np.empty(len(labels.belongs), np.float32), comparisons.known[0]
    for i in range(part, len(genomes), n_parts):
        label = -1
        for g in range(n_genes):
            gene, tail = genomes[i, g], tail_start(genomes[i, g])
            for place in range(tail, tail + extent(gene)[1] * gene[SWITCH]):
                if not comparisons.roughness[gene[place]]:
                    continue
                if label < 0:
                    label = _main_label(covers[i], labels, rows, hits)
                    for other in range(n_genes):
                        if genomes[i, other, SWITCH]:
                            express_gene(genomes[i, other], comparisons, nodes, negated)
                            bitsets.assign(genes[other], nodes[0])
                bitsets.assign(covers[i], everyone)
                for other in range(n_genes):
                    if other != g and genomes[i, other, SWITCH]:
                        bitsets.intersect(covers[i], genes[other])
                bitsets.assign(rest, covers[i])
                if len(labels.known):
                    bitsets.intersect(rest, labels.known[label])
                _round_one(gene, place, rest, labels.belongs[label], comparisons, nodes, negated)
                express_gene(gene, comparisons, nodes, negated)
                bitsets.assign(genes[g], nodes[0])
                bitsets.intersect(covers[i], nodes[0])
