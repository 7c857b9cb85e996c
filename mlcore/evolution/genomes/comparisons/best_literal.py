"""Finding the best condition to add to a rule, which is the step of the local search.

As in histogram-based tree learners, a sample of the rule's rows is summed into the features' bins.
One pass over the bins then rates every literal. The few that look best are measured on all the
rows.
"""

from typing import Any, NamedTuple

import numpy as np

from mlcore.evolution.fitness.aim import HITS, ROWS, Aim, new_aim
from mlcore.evolution.fitness.scoring import Scoring
from mlcore.evolution.genomes.common import SearchPlan
from mlcore.features.comparisons import Comparisons, literal_rows
from mlcore.features.vocabulary import ABOVE, EQUALS, MISSING, NO_LITERAL
from mlcore.kernels import bitsets
from mlcore.kernels.bitsets import ONE
from mlcore.kernels.compiling import inlined, kernel, routine
from mlcore.kernels.heap import enter_among_best
from mlcore.kernels.rng import below, random_word
from mlcore.kernels.simd import LANES, add_lanes, clear_lanes, lanes_less, load_lanes, store_lanes
from mlcore.support.arrays import Bits, Flags, Floats, Ints

# The literals that are measured on all the rows. The best in a sample is often not the very best.
SHORTLIST = 4

# The rows of `Finder.sums`: one for passing use, and the total of the sample.
_SPARE, _TOTAL = 0, 1


class Finder(NamedTuple):
    """One thread's buffers, and what its current search may say."""

    aim: Aim
    stream: Bits
    forbidden_groups: Flags
    """Shape (n_groups,)."""
    group_of_literal: Ints
    longest: int
    width: int

    spare_rows: Bits
    sums: Floats
    """Shape (2, LANES)."""
    bins: Floats
    """All 0 between two calls of `best_literal`. Shape (n_bins, LANES)."""
    shortlist: Ints
    shortlist_merits: Floats


@kernel
def new_finder(plan: SearchPlan, n_bins: int, positives: Bits) -> Finder:
    """The caller opens its stream and sets its aim and its forbidden groups, for each search."""
    return Finder(
        aim=new_aim(positives),
        stream=np.empty(1, np.uint64),
        forbidden_groups=np.empty(plan.forbidden_groups.shape[1], np.bool_),
        group_of_literal=plan.group_of_literal,
        longest=plan.longest,
        width=plan.width,
        spare_rows=np.empty(plan.in_play.shape[1], np.uint64),
        sums=np.empty((2, LANES), np.float32),
        bins=np.zeros((n_bins, LANES), np.float32),
        shortlist=np.empty(SHORTLIST, np.int64),
        shortlist_merits=np.empty(SHORTLIST, np.float32),
    )


@routine
def best_literal(
    cover: Bits, length: int, comparisons: Comparisons, scoring: Scoring, finder: Finder
) -> tuple[int, Any]:
    """Return the best literal to narrow a cover by, or NO_LITERAL, and the merit of the result.

    `length` is that of the rule with one more condition. Only some features are looked at.
    """
    n_features = len(comparisons.usual_bin)
    n_windows = -(-n_features // finder.width)
    window = below(finder.stream, n_windows)
    start = n_features * window // n_windows
    stop = n_features * (window + 1) // n_windows
    was_sampled = _fill_bins(cover, start, stop, comparisons, scoring, finder)

    bitsets.fill(finder.shortlist_merits, 0)
    first_terminal = comparisons.first_terminal
    for feature in range(start, stop):
        if first_terminal[np.uint64(feature + 1)] - first_terminal[np.uint64(feature)] == 1:
            _rate_flag(feature, length, comparisons, scoring, finder)
        else:
            _rate_feature(feature, length, comparisons, scoring, finder)

    best, best_merit = NO_LITERAL, np.float32(0)
    narrowed = finder.spare_rows
    for place in range(SHORTLIST if was_sampled else 1):
        if finder.shortlist_merits[place] > 0:
            literal_rows(comparisons, finder.shortlist[place], narrowed)
            bitsets.intersect(narrowed, cover)
            merit = measure(narrowed, length, scoring, finder.aim, finder.sums)
            if merit > best_merit:
                best, best_merit = finder.shortlist[place], merit
    return best, best_merit


@routine
def measure(cover: Bits, length: int, scoring: Scoring, aim: Aim, sums: Floats) -> Any:
    """Return a cover's merit for the aim, on all its rows. `sums` is a finder's."""
    lanes = sums[_SPARE]
    bitsets.fill(lanes, 0)
    scoring.sum_cover(aim, cover, lanes)
    return _merit(lanes, length, np.float32(0), scoring, aim)


@inlined
def _merit(lanes: Any, length: int, to_beat: Any, scoring: Scoring, aim: Aim) -> Any:
    # A sample's count is no whole number. A product is quicker here than a branch.
    has_enough_rows = np.float32(lanes[ROWS] > np.float32(scoring.min_coverage - 0.5))
    return has_enough_rows * scoring.merit(aim.parameters, lanes, length, to_beat)


@routine
def _thin_out(rows: Bits, sample_size: int, stream: Bits) -> int:
    """Leave about so many rows of a set, in place. Return how many in 64 were left."""
    n_of_64 = min(64, 1 + 64 * sample_size // max(1, bitsets.count(rows)))
    if n_of_64 < 64:
        # Each word keeps a run of so many bits, from a random place round.
        run = (ONE << np.uint64(n_of_64)) - ONE
        for w in range(len(rows)):
            turn = random_word(stream) & np.uint64(63)
            rows[w] &= run << turn | run >> (-turn & np.uint64(63))
    return n_of_64


@routine
def _fill_bins(
    cover: Bits, start: int, stop: int, comparisons: Comparisons, scoring: Scoring, finder: Finder
) -> bool:
    """Sum a sample of a cover into the total, and into the bins of features `start` to `stop`.

    The usual bins stay empty. Return whether any row was left out.
    """
    aim, sample, row_lanes = finder.aim, finder.spare_rows, finder.sums[_SPARE]
    first_bin = comparisons.first_terminal[start] + start
    end_bin = comparisons.first_terminal[stop] + stop
    is_narrowed = finder.width < len(comparisons.usual_bin)
    clear_lanes(finder.sums, _TOTAL)
    was_sampled = False
    for are_positive in (
        True,
        False,
    ):  # They are sampled apart, so a rare label keeps all its rows.
        for w in range(len(cover)):
            sample[w] = cover[w] & (aim.positives[w] if are_positive else ~aim.positives[w])
        n_of_64 = _thin_out(sample, scoring.sample_size, finder.stream)
        was_sampled |= n_of_64 < 64
        weight = np.float32(64 / n_of_64)
        bitsets.fill(row_lanes, 0)
        row_lanes[HITS] = weight if are_positive else 0
        row_lanes[ROWS] = weight
        for i in range(bitsets.list_rows(sample, aim.rows)):
            row = aim.rows[i]
            scoring.sum_row(aim, row, weight, row_lanes)
            lanes = load_lanes(finder.sums, _SPARE)
            add_lanes(finder.sums, _TOTAL, lanes)
            bins = comparisons.row_bins[
                comparisons.row_starts[row] : comparisons.row_starts[row + 1]
            ]
            if is_narrowed:
                bins = bins[_n_below(bins, first_bin, start) : _n_below(bins, end_bin, stop)]
            for j in range(len(bins)):
                add_lanes(finder.bins, bins[j], lanes)
    return was_sampled


@inlined
def _n_below(bins: Ints, first_bin: int, feature: int) -> int:
    """Count a row's bins that come before a feature's first.

    It lists at most one for each feature, and in dense data nearly one. So it is quickest to count
    down from there.
    """
    n = min(feature, len(bins))
    while n and bins[np.uint64(n - 1)] >= first_bin:
        n -= 1
    return n


@inlined
def _better_allowed(
    literal: int, merit: Any, opposite_merit: Any, finder: Finder
) -> tuple[int, Any]:
    """Return a literal or its opposite, whichever is better and not forbidden, with its merit.

    The literal wins a tie.
    """
    if finder.forbidden_groups[finder.group_of_literal[literal]]:
        merit = np.float32(0)
    if finder.forbidden_groups[finder.group_of_literal[literal ^ 1]]:
        opposite_merit = np.float32(0)
    if opposite_merit > merit:
        return literal ^ 1, opposite_merit
    return literal, merit


@inlined
def _rate_flag(
    feature: int, length: int, comparisons: Comparisons, scoring: Scoring, finder: Finder
) -> None:
    """`_rate_feature` for a feature with one terminal, such as a word. Texts have thousands."""
    terminal = comparisons.first_terminal[np.uint64(feature)]
    first_bin = terminal + feature
    unusual_bin = 2 * first_bin + 1 - comparisons.usual_bin[np.uint64(feature)]
    total = load_lanes(finder.sums, _TOTAL)
    unusual = load_lanes(finder.bins, unusual_bin)
    clear_lanes(finder.bins, unusual_bin)
    to_beat = finder.shortlist_merits[SHORTLIST - 1]
    unusual_merit = _merit(unusual, length, to_beat, scoring, finder.aim)
    usual_merit = _merit(lanes_less(total, unusual), length, to_beat, scoring, finder.aim)
    if max(unusual_merit, usual_merit) > to_beat and 0 < unusual[ROWS] < total[ROWS]:
        # An equality holds in the first bin, and any other test in the second.
        holds_if_unusual = (unusual_bin == first_bin) == (comparisons.test[terminal] == EQUALS)
        usual_literal = 2 * terminal + 1 if holds_if_unusual else 2 * terminal
        literal, merit = _better_allowed(usual_literal, usual_merit, unusual_merit, finder)
        enter_among_best(literal, merit, finder.shortlist, finder.shortlist_merits)


@inlined
def _rate_feature(
    feature: int, length: int, comparisons: Comparisons, scoring: Scoring, finder: Finder
) -> None:
    """Offer a feature's best literal to the shortlist, and empty its bins."""
    bins, total = finder.bins, load_lanes(finder.sums, _TOTAL)
    start, stop = comparisons.first_terminal[feature], comparisons.first_terminal[feature + 1]
    first_bin, last_bin = start + feature, stop + feature
    usual = total
    for b in range(first_bin, last_bin + 1):
        usual = lanes_less(usual, load_lanes(bins, b))
    if usual[ROWS] == total[ROWS]:  # All rows are in one bin, so no literal divides them.
        return
    store_lanes(bins, comparisons.usual_bin[feature], usual)

    # The rows that a comparison and its opposite divide, and those in which it holds.
    known = total
    if comparisons.test[stop - 1] == MISSING:
        known = lanes_less(total, load_lanes(bins, last_bin))
    holds = known
    best, best_merit = NO_LITERAL, finder.shortlist_merits[SHORTLIST - 1]
    # A condition on a law counts as two, and may not fit.
    is_too_long = length - 1 + comparisons.length[start] > finder.longest
    for terminal in range(start, start if is_too_long else stop):
        in_bin, test = load_lanes(bins, terminal + feature), comparisons.test[np.uint64(terminal)]
        if test == ABOVE:
            holds = lanes_less(holds, in_bin)
        elif test == MISSING:
            holds = lanes_less(total, known)
            known = total
        else:
            holds = in_bin
        price = scoring.fineness_price * comparisons.fineness[np.uint64(terminal)]
        to_beat = best_merit + price
        merit = _merit(holds, length, to_beat, scoring, finder.aim)
        opposite_merit = _merit(lanes_less(known, holds), length, to_beat, scoring, finder.aim)
        if max(merit, opposite_merit) - price > best_merit:
            literal, merit = _better_allowed(2 * terminal, merit, opposite_merit, finder)
            if merit - price > best_merit:
                best, best_merit = literal, merit - price
    if best != NO_LITERAL:
        enter_among_best(best, best_merit, finder.shortlist, finder.shortlist_merits)
    for b in range(first_bin, last_bin + 1):
        clear_lanes(bins, b)
