"""Local search: change, add and drop conditions greedily.

To find the best condition, a sample of the covered rows is summed into the features' bins, which
rates every comparison at once. The few that look best are then measured on all the rows.
"""

from typing import Any, NamedTuple

import numpy as np

from mlcore.evolution.binning import ABOVE, EQUALS, MISSING, Comparisons, literal_rows, place_among
from mlcore.evolution.fitness import (
    CURVATURE,
    MOST_LABELS,
    ROWS,
    Scoring,
    best_labels,
    f_score,
    newton_gain,
    sum_gradients,
)
from mlcore.evolution.genomes.comparisons.genome import SWITCH, express_gene, write_literal
from mlcore.kernels.bitsets import (
    ONE,
    Bits,
    Floats,
    Ints,
    assign,
    count,
    count_both,
    fill,
    int64,
    intersect,
    list_rows,
)
from mlcore.kernels.compiling import inlined, kernel, routine
from mlcore.kernels.rng import below, happens, open_stream, random_word
from mlcore.kernels.simd import LANES, add_lanes, clear_lanes, lanes_less, load_lanes, store_lanes

SHORTLIST = 4


class Goals(NamedTuple):
    """What each search is after."""

    consequent: Ints
    in_play: Bits
    """The rows that count."""
    tries: Ints
    width: int
    """How many neighbouring features one try looks at."""


def search_width(comparisons: Comparisons, n_labels: int) -> int:
    """Narrow a try to some of many dense features, unless each label gets only a few tries."""
    n_features, n_rows = len(comparisons.usual_bin), len(comparisons.row_starts) - 1
    if 2 * len(comparisons.row_bins) < n_rows * n_features:
        return n_features
    return int(max(5 * n_features**0.5, n_features * n_labels / 50))


class _Aim(NamedTuple):
    """One search's target, and its buffers."""

    wanted: Bits
    labels: Ints
    terms: Floats
    rows: Ints
    sets: Bits
    sums: Floats
    bins: Floats
    shortlist: Ints
    merits: Floats
    stream: Bits
    width: int


@inlined
def _merit(sums: Any, length: int, scoring: Scoring, terms: Floats) -> Any:
    enough = np.float32(sums[ROWS] > np.float32(scoring.min_coverage - 0.5))
    if not scoring.weighted:
        return enough * f_score(sums[0], sums[ROWS], length, terms[0], terms[1], scoring)
    gain = np.float32(0)
    for j in range(MOST_LABELS):
        gain += newton_gain(sums[j], sums[CURVATURE + j], terms[j])
    return enough * gain * scoring.length_factor[length]


@inlined
def _add_rows(scoring: Scoring, aim: _Aim, row: int, weight: Any, sums: Floats) -> None:
    for j in range(MOST_LABELS):
        if aim.labels[j] >= 0:
            sums[j] += weight * scoring.gradients[row, 2 * aim.labels[j]]
            sums[CURVATURE + j] += weight * scoring.gradients[row, 2 * aim.labels[j] + 1]


@routine
def _measure(cover: Bits, length: int, scoring: Scoring, aim: _Aim) -> Any:
    sums = aim.sums[0]
    fill(sums, 0)
    if scoring.weighted:
        sums[ROWS] = n_rows = list_rows(cover, aim.rows)
        for j in range(MOST_LABELS):
            if aim.labels[j] >= 0:
                slope, curvature = np.float32(0), np.float32(0)
                column = np.uint64(2 * aim.labels[j])
                for i in range(n_rows):
                    slope += scoring.gradients[aim.rows[i], column]
                    curvature += scoring.gradients[aim.rows[i], column + ONE]
                sums[j], sums[CURVATURE + j] = slope, curvature
    else:
        sums[0], sums[ROWS] = count_both(cover, aim.wanted), count(cover)
    return _merit(sums, length, scoring, aim.terms)


@routine
def _fill_bins(
    cover: Bits, features: tuple[int, int], comparisons: Comparisons, scoring: Scoring, aim: _Aim
) -> bool:
    """Sum a sample of the cover into the bins, and in all into `sums[1]`. Say if it was whole."""
    sample, row_sums, whole = aim.sets[2], aim.sums[0], True
    clear_lanes(aim.sums, 1)
    low = comparisons.first[features[0]] + features[0]
    high = comparisons.first[features[1]] + features[1]
    for wanted in (True, False):  # Sampled apart, so that a rare label keeps all its rows.
        for w in range(len(cover)):
            sample[w] = cover[w] & (aim.wanted[w] if wanted else ~aim.wanted[w])
        kept = min(64, 1 + 64 * scoring.sample_size // max(1, count(sample)))
        if kept < 64:
            whole, mask = False, (ONE << np.uint64(kept)) - ONE
            for w in range(len(sample)):
                turn = random_word(aim.stream) & np.uint64(63)
                sample[w] &= mask << turn | mask >> (-turn & np.uint64(63))
        weight = np.float32(64 / kept)
        fill(row_sums, 0)
        row_sums[0], row_sums[ROWS] = weight * wanted, weight
        for i in range(list_rows(sample, aim.rows)):
            row = aim.rows[i]
            if scoring.weighted:
                fill(row_sums[:ROWS], 0)
                _add_rows(scoring, aim, row, weight, row_sums)
            lanes = load_lanes(aim.sums, 0)
            add_lanes(aim.sums, 1, lanes)
            own = comparisons.row_bins[
                comparisons.row_starts[row] : comparisons.row_starts[row + 1]
            ]
            if aim.width < len(comparisons.usual_bin):
                own = own[place_among(own, low) : place_among(own, high)]
            for j in range(len(own)):
                add_lanes(aim.bins, own[j], lanes)
    return whole


@inlined
def _shortlist(literal: int, merit: float, aim: _Aim) -> None:
    place = SHORTLIST - 1
    while place and aim.merits[place - 1] < merit:
        aim.merits[place], aim.shortlist[place] = aim.merits[place - 1], aim.shortlist[place - 1]
        place -= 1
    aim.merits[place], aim.shortlist[place] = merit, literal


@inlined
def _rate_flag(f: int, length: int, comparisons: Comparisons, scoring: Scoring, aim: _Aim) -> None:
    """Rate a feature with one terminal, such as a word of a text, with hardly a branch."""
    terminal, total = comparisons.first[np.uint64(f)], load_lanes(aim.sums, 1)
    rare = 2 * (terminal + f) + 1 - comparisons.usual_bin[np.uint64(f)]
    own = load_lanes(aim.bins, rare)
    clear_lanes(aim.bins, rare)
    merit = _merit(own, length, scoring, aim.terms)
    opposite = _merit(lanes_less(total, own), length, scoring, aim.terms)
    if max(merit, opposite) > aim.merits[SHORTLIST - 1] and 0 < own[ROWS] < total[ROWS]:
        holds_if_rare = (rare == terminal + f) == (comparisons.test[terminal] == EQUALS)
        _shortlist(2 * terminal + (holds_if_rare != (merit > opposite)), max(merit, opposite), aim)


@inlined
def _rate_feature(
    f: int, length: int, comparisons: Comparisons, scoring: Scoring, aim: _Aim
) -> None:
    """Offer a feature's best literal to the shortlist, and empty its bins."""
    bins, total, first = aim.bins, load_lanes(aim.sums, 1), comparisons.first
    start, stop = first[f] + f, first[f + 1] + f + 1
    usual = total
    for b in range(start, stop):
        usual = lanes_less(usual, load_lanes(bins, b))
    if usual[ROWS] == total[ROWS]:
        return
    store_lanes(bins, comparisons.usual_bin[f], usual)
    known = total
    if comparisons.test[first[f + 1] - 1] == MISSING:
        known = lanes_less(total, load_lanes(bins, stop - 1))
    best, best_literal, holds = aim.merits[SHORTLIST - 1], -1, known
    for terminal in range(first[f], first[f + 1]):
        own, test = load_lanes(bins, terminal + f), comparisons.test[np.uint64(terminal)]
        if test == ABOVE:
            holds = lanes_less(holds, own)
        elif test == MISSING:
            holds, known = lanes_less(total, known), total
        else:
            holds = own
        merit = _merit(holds, length, scoring, aim.terms)
        opposite = _merit(lanes_less(known, holds), length, scoring, aim.terms)
        if max(merit, opposite) > best:
            best, best_literal = max(merit, opposite), 2 * terminal + (opposite > merit)
    if best_literal >= 0:
        _shortlist(best_literal, best, aim)
    for b in range(start, stop):
        clear_lanes(bins, b)


@routine
def _best_literal(
    rest: Bits, length: int, comparisons: Comparisons, scoring: Scoring, aim: _Aim
) -> tuple[int, Any]:
    """Return the best literal to narrow `rest` by, and the merit of the result."""
    n_features = len(comparisons.usual_bin)
    n_windows = -(-n_features // aim.width)
    window = below(aim.stream, n_windows)
    features = n_features * window // n_windows, n_features * (window + 1) // n_windows
    whole = _fill_bins(rest, features, comparisons, scoring, aim)
    fill(aim.merits, 0)
    for f in range(features[0], features[1]):
        if comparisons.first[np.uint64(f + 1)] - comparisons.first[np.uint64(f)] == 1:
            _rate_flag(f, length, comparisons, scoring, aim)
        else:
            _rate_feature(f, length, comparisons, scoring, aim)
    best, best_literal, narrowed = np.float32(0), -1, aim.sets[2]
    for place in range(1 if whole else SHORTLIST):
        if aim.merits[place] > 0:
            literal_rows(comparisons, aim.shortlist[place], narrowed)
            intersect(narrowed, rest)
            merit = _measure(narrowed, length, scoring, aim)
            if merit > best:
                best, best_literal = merit, aim.shortlist[place]
    return best_literal, best


@routine
def _without(gene: int, in_play: Bits, genes: Bits, lengths: Ints, rest: Bits) -> int:
    """Write the cover of all the other genes to `rest`, and return their number of conditions."""
    assign(rest, in_play)
    length = 0
    for g in range(len(genes)):
        if g != gene and lengths[g]:
            intersect(rest, genes[g])
            length += lengths[g]
    return length


@routine
def _pick_gene(lengths: Ints, switched_on: bool, stream: Bits) -> int:
    """Return a random gene that is switched on, or off; -1 if there is none."""
    start = below(stream, len(lengths))
    for g in range(start, start + len(lengths)):
        if (lengths[g % len(lengths)] > 0) == switched_on:
            return g % len(lengths)
    return -1


@routine
def _aim_at_best_labels(cover: Bits, scoring: Scoring, aim: _Aim, totals: Floats) -> None:
    """Let the labels that the cover says most about join the one that the search began with."""
    own = aim.labels[0]
    sum_gradients(cover, scoring, aim.rows, totals)
    totals[2 * own] = 1e15
    best_labels(totals, scoring, aim.labels, aim.merits)
    for j in range(MOST_LABELS):
        aim.terms[j] = scoring.caution[aim.labels[j]]


@kernel
def improve(
    genomes: Ints,
    goals: Goals,
    comparisons: Comparisons,
    scoring: Scoring,
    short: bool,
    seed: int,
    part: int,
    n_parts: int,
) -> None:
    """Search around each genome, in place."""
    _, n_genes, gene_length = genomes.shape
    n_words = goals.in_play.shape[1]
    sets = np.empty((3 + n_genes + gene_length, n_words), np.uint64)
    rest, genes, nodes = sets[1], sets[3 : 3 + n_genes], sets[3 + n_genes :]
    lengths, negated = np.empty(n_genes, np.int64), np.empty(gene_length, np.int64)
    totals = np.empty(scoring.gradients.shape[1], np.float32)
    aim = _Aim(
        sets[0],
        np.empty(MOST_LABELS, np.int64),
        np.empty(MOST_LABELS, np.float32),
        np.empty(n_words * 64, np.uint32),
        sets,
        np.empty((2, LANES), np.float32),
        np.empty((len(comparisons.test) + len(comparisons.usual_bin), LANES), np.float32),
        np.empty(SHORTLIST, np.int64),
        np.empty(SHORTLIST, np.float32),
        np.empty(1, np.uint64),
        goals.width,
    )
    for b in range(len(aim.bins)):
        clear_lanes(aim.bins, b)
    no_gene = int64(-1)
    for i in range(part, len(genomes), n_parts):
        open_stream(aim.stream, seed, i)
        genome, c, in_play = genomes[i], goals.consequent[i], goals.in_play[i]
        for g in range(n_genes):
            lengths[g] = 0
            if genome[g, SWITCH]:
                lengths[g] = express_gene(genome[g], comparisons, nodes, negated)
                assign(genes[g], nodes[0])
        if scoring.weighted:
            assign(aim.wanted, scoring.belongs[c & ~1])
            fill(aim.labels, -1)
            aim.labels[0] = c >> 1
            fill(aim.terms, scoring.caution[c >> 1])
        else:
            assign(aim.wanted, scoring.belongs[c])
            aim.terms[0], aim.terms[1] = count_both(aim.wanted, in_play), scoring.caution[c]
        adding, changed = happens(aim.stream, 0.4), True
        for attempt in range(goals.tries[i]):
            if changed:
                length = _without(no_gene, in_play, genes, lengths, rest)
                if scoring.weighted and (attempt or adding):
                    _aim_at_best_labels(rest, scoring, aim, totals)
                merit = _measure(rest, length, scoring, aim)
            g = _pick_gene(lengths, not adding, aim.stream)
            if g < 0:
                g = below(aim.stream, n_genes)
            length = _without(g, in_play, genes, lengths, rest) + 1
            literal, new_merit = _best_literal(rest, length, comparisons, scoring, aim)
            changed = literal >= 0 and new_merit > merit
            if changed:
                write_literal(genome[g], literal, short)
                literal_rows(comparisons, literal, genes[g])
                lengths[g], merit = 1, new_merit
            elif not adding and attempt:
                break
            adding = changed or not adding
        for g in range(n_genes if short else 0):
            if lengths[g]:
                length = _without(g, in_play, genes, lengths, rest)
                shorter = _measure(rest, length, scoring, aim)
                if length and shorter >= merit:
                    genome[g, SWITCH], lengths[g], merit = 0, 0, shorter
