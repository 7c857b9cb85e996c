"""Local search: change, add and drop conditions greedily.

To find the best condition, a sample of the covered rows is summed into the features' bins, which
rates every comparison at once. The few that look best are then measured on all the rows.
"""

from typing import Any, NamedTuple

import numpy as np

from mlcore.evolution.fitness.f_scores import HITS, ROWS, Aim, FScores, new_aim
from mlcore.evolution.fitness.gradients import Gradients
from mlcore.evolution.genomes.common import SWITCH, Goals
from mlcore.evolution.genomes.comparisons.genome import express_gene, write_literal
from mlcore.features.comparisons import ABOVE, EQUALS, MISSING, Comparisons, literal_rows
from mlcore.kernels import bitsets
from mlcore.kernels.bitsets import ONE, Bits, Flags, Floats, Ints, int64
from mlcore.kernels.compiling import inlined, kernel, routine
from mlcore.kernels.rng import below, happens, open_stream, random_word
from mlcore.kernels.simd import LANES, add_lanes, clear_lanes, lanes_less, load_lanes, store_lanes

Scoring = FScores | Gradients

SHORTLIST = 4


class _Search(NamedTuple):
    """One search's aim, and its buffers."""

    aim: Aim
    spare: Bits
    sums: Floats
    bins: Floats
    shortlist: Ints
    merits: Floats
    stream: Bits
    width: int
    kinds: Ints
    barred: Flags
    """The kinds of literal that it may not use."""
    longest: int


@inlined
def _merit(sums: Any, length: int, scoring: Scoring, aim: Aim) -> Any:
    enough = np.float32(sums[ROWS] > np.float32(scoring.min_coverage - 0.5))
    return enough * scoring.merit_of(aim.terms, sums, length)


@routine
def _measure(cover: Bits, length: int, scoring: Scoring, aim: Aim, sums: Floats) -> Any:
    bitsets.fill(sums, 0)
    scoring.sum_cover(aim, cover, sums)
    return _merit(sums, length, scoring, aim)


@routine
def _fill_bins(
    cover: Bits,
    features: tuple[int, int],
    comparisons: Comparisons,
    scoring: Scoring,
    search: _Search,
) -> bool:
    """Sum a sample of the cover into the bins, and in all into `sums[1]`. Say if it was whole."""
    aim, sample, row_sums, whole = search.aim, search.spare, search.sums[0], True
    clear_lanes(search.sums, 1)
    low = comparisons.first[features[0]] + features[0]
    high = comparisons.first[features[1]] + features[1]
    for wanted in (True, False):  # Sampled apart, so that a rare label keeps all its rows.
        for w in range(len(cover)):
            sample[w] = cover[w] & (aim.wanted[w] if wanted else ~aim.wanted[w])
        kept = min(64, 1 + 64 * scoring.sample_size // max(1, bitsets.count(sample)))
        if kept < 64:
            whole, mask = False, (ONE << np.uint64(kept)) - ONE
            for w in range(len(sample)):
                turn = random_word(search.stream) & np.uint64(63)
                sample[w] &= mask << turn | mask >> (-turn & np.uint64(63))
        weight = np.float32(64 / kept)
        bitsets.fill(row_sums, 0)
        row_sums[HITS], row_sums[ROWS] = weight * wanted, weight
        for i in range(bitsets.list_rows(sample, aim.rows)):
            row = aim.rows[i]
            scoring.sum_row(aim, row, weight, row_sums)
            lanes = load_lanes(search.sums, 0)
            add_lanes(search.sums, 1, lanes)
            own = comparisons.row_bins[
                comparisons.row_starts[row] : comparisons.row_starts[row + 1]
            ]
            if search.width < len(comparisons.usual_bin):
                own = own[np.searchsorted(own, low) : np.searchsorted(own, high)]
            for j in range(len(own)):
                add_lanes(search.bins, own[j], lanes)
    return whole


@inlined
def _shortlist(literal: int, merit: float, search: _Search) -> None:
    place, merits, literals = SHORTLIST - 1, search.merits, search.shortlist
    while place and merits[place - 1] < merit:
        merits[place], literals[place] = merits[place - 1], literals[place - 1]
        place -= 1
    merits[place], literals[place] = merit, literal


@inlined
def _unless_barred(literal: int, merit: Any, opposite: Any, search: _Search) -> tuple[Any, Any]:
    return (
        np.float32(0) if search.barred[search.kinds[literal]] else merit,
        np.float32(0) if search.barred[search.kinds[literal ^ 1]] else opposite,
    )


@inlined
def _rate_flag(
    f: int, length: int, comparisons: Comparisons, scoring: Scoring, search: _Search
) -> None:
    """Rate a feature with one terminal, such as a word of a text, with hardly a branch."""
    terminal, total = comparisons.first[np.uint64(f)], load_lanes(search.sums, 1)
    rare = 2 * (terminal + f) + 1 - comparisons.usual_bin[np.uint64(f)]
    own = load_lanes(search.bins, rare)
    clear_lanes(search.bins, rare)
    merit = _merit(own, length, scoring, search.aim)
    opposite = _merit(lanes_less(total, own), length, scoring, search.aim)
    if max(merit, opposite) > search.merits[SHORTLIST - 1] and 0 < own[ROWS] < total[ROWS]:
        holds_if_rare = (rare == terminal + f) == (comparisons.test[terminal] == EQUALS)
        literal = 2 * terminal + (not holds_if_rare)
        merit, opposite = _unless_barred(literal, merit, opposite, search)
        if max(merit, opposite) > search.merits[SHORTLIST - 1]:
            _shortlist(literal ^ (merit <= opposite), max(merit, opposite), search)


@inlined
def _rate_feature(
    f: int, length: int, comparisons: Comparisons, scoring: Scoring, search: _Search
) -> None:
    """Offer a feature's best literal to the shortlist, and empty its bins."""
    bins, total, first = search.bins, load_lanes(search.sums, 1), comparisons.first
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
    best, best_literal, holds = search.merits[SHORTLIST - 1], -1, known
    for terminal in range(first[f], first[f + 1]):
        own, test = load_lanes(bins, terminal + f), comparisons.test[np.uint64(terminal)]
        if test == ABOVE:
            holds = lanes_less(holds, own)
        elif test == MISSING:
            holds, known = lanes_less(total, known), total
        else:
            holds = own
        merit = _merit(holds, length, scoring, search.aim)
        opposite = _merit(lanes_less(known, holds), length, scoring, search.aim)
        price = scoring.fineness_price * comparisons.fineness[np.uint64(terminal)]
        is_too_long = length + (terminal >= comparisons.first_law) > search.longest
        if max(merit, opposite) - price > best and not is_too_long:
            merit, opposite = _unless_barred(2 * terminal, merit, opposite, search)
            if max(merit, opposite) - price > best:
                best, best_literal = max(merit, opposite) - price, 2 * terminal + (opposite > merit)
    if best_literal >= 0:
        _shortlist(best_literal, best, search)
    for b in range(start, stop):
        clear_lanes(bins, b)


@routine
def _best_literal(
    rest: Bits, length: int, comparisons: Comparisons, scoring: Scoring, search: _Search
) -> tuple[int, Any]:
    """Return the best literal to narrow `rest` by, and the merit of the result."""
    n_features = len(comparisons.usual_bin)
    n_windows = -(-n_features // search.width)
    window = below(search.stream, n_windows)
    features = n_features * window // n_windows, n_features * (window + 1) // n_windows
    whole = _fill_bins(rest, features, comparisons, scoring, search)
    bitsets.fill(search.merits, 0)
    for f in range(features[0], features[1]):
        if comparisons.first[np.uint64(f + 1)] - comparisons.first[np.uint64(f)] == 1:
            _rate_flag(f, length, comparisons, scoring, search)
        else:
            _rate_feature(f, length, comparisons, scoring, search)
    best, best_literal, narrowed = np.float32(0), -1, search.spare
    for place in range(1 if whole else SHORTLIST):
        if search.merits[place] > 0:
            literal_rows(comparisons, search.shortlist[place], narrowed)
            bitsets.intersect(narrowed, rest)
            merit = _measure(narrowed, length, scoring, search.aim, search.sums[0])
            if merit > best:
                best, best_literal = merit, search.shortlist[place]
    return best_literal, best


@routine
def _without(gene: int, in_play: Bits, genes: Bits, lengths: Ints, rest: Bits) -> int:
    """Write the cover of all the other genes to `rest`, and return their number of conditions."""
    bitsets.assign(rest, in_play)
    length = 0
    for g in range(len(genes)):
        if g != gene and lengths[g]:
            bitsets.intersect(rest, genes[g])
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
    sets = np.empty((2 + n_genes + gene_length, goals.in_play.shape[1]), np.uint64)
    rest, genes, nodes = sets[1], sets[2 : 2 + n_genes], sets[2 + n_genes :]
    lengths, negated = np.empty(n_genes, np.int64), np.empty(gene_length, np.int64)
    aim = new_aim(scoring.belongs)
    search = _Search(
        aim,
        sets[0],
        np.empty((2, LANES), np.float32),
        np.empty((len(comparisons.test) + len(comparisons.usual_bin), LANES), np.float32),
        np.empty(SHORTLIST, np.int64),
        np.empty(SHORTLIST, np.float32),
        np.empty(1, np.uint64),
        goals.width,
        goals.limits.kinds,
        np.empty(goals.limits.barred.shape[1], np.bool_),
        goals.limits.longest,
    )
    for b in range(len(search.bins)):
        clear_lanes(search.bins, b)
    no_gene = int64(-1)
    for i in range(part, len(genomes), n_parts):
        open_stream(search.stream, seed, i)
        genome, in_play = genomes[i], goals.in_play[i]
        bitsets.assign(search.barred, goals.limits.barred[i])
        for g in range(n_genes):
            lengths[g] = 0
            if genome[g, SWITCH]:
                lengths[g] = express_gene(genome[g], comparisons, nodes, negated)
                bitsets.assign(genes[g], nodes[0])
        scoring.take_aim(aim, goals.consequent[i], in_play)
        adding, changed = happens(search.stream, goals.adding), True
        for attempt in range(goals.tries):
            if changed:
                length = _without(no_gene, in_play, genes, lengths, rest)
                if attempt or adding:
                    scoring.widen_aim(aim, rest)
                merit = _measure(rest, length, scoring, aim, search.sums[0])
            g = _pick_gene(lengths, not adding, search.stream)
            if g < 0:
                g = below(search.stream, n_genes)
            length = _without(g, in_play, genes, lengths, rest) + 1
            literal, new_merit = no_gene, merit
            if length <= search.longest:
                literal, new_merit = _best_literal(rest, length, comparisons, scoring, search)
            changed = literal >= 0 and new_merit > merit
            if changed:
                write_literal(genome[g], literal, short)
                literal_rows(comparisons, literal, genes[g])
                lengths[g], merit = 1 + (literal >> 1 >= comparisons.first_law), new_merit
            elif not adding and attempt:
                break
            adding = changed or not adding
        for g in range(n_genes if short else 0):
            if lengths[g]:
                length = _without(g, in_play, genes, lengths, rest)
                shorter = _measure(rest, length, scoring, aim, search.sums[0])
                if length and shorter >= merit:
                    genome[g, SWITCH], lengths[g], merit = 0, 0, shorter
