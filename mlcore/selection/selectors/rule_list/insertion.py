"""Finding the place in a list, and the class, with which a candidate would gain most.

Put at some place, a rule takes over its rows that are decided there or below. It gains the weight
of those that have its class, loses that of those which were right before, and pays for its
conditions.
"""

from typing import NamedTuple

import numpy as np

from mlcore.evolution.fitness.counting import HitCounter, count_hits
from mlcore.kernels import bitsets
from mlcore.kernels.bitsets import Bits, Flags, Floats, Ints
from mlcore.kernels.compiling import inlined, kernel

# A bound is summed in another order than the gain that it bounds, so it gets this much slack.
_SLACK = 1e-6
_END = -1


class Standing(NamedTuple):
    """How the list treats each training row."""

    true_classes: Ints
    """Shape (n_rows,), as has the next."""
    deciding_place: Ints
    """That of the first rule that the row meets, or the list's length."""
    wrong_rows: Bits
    classes: Ints
    """What each place gives. The last is the default class."""
    class_weights: Floats


class Terms(NamedTuple):
    """What a rule must do to be added. The arrays have shape (n_classes,)."""

    prices: Floats
    min_precision: float
    least_rows: Ints


class Insertions(NamedTuple):
    """Each candidate's best, when it was last weighed. Where none gains anything, the gain is 0."""

    gains: Floats
    places: Ints
    classes: Ints

    @staticmethod
    def empty(n_candidates: int) -> "Insertions":
        places = np.zeros(n_candidates, np.int64)
        return Insertions(np.zeros(n_candidates), places, places.copy())


class _Tally(NamedTuple):
    """Buffers for one candidate. Its rows are kept in a linked list for each deciding place."""

    rows: Ints
    first_at_place: Ints
    """A place in `rows`, or _END. Shape (n_places,)."""
    next_at_place: Ints
    covered: Ints
    """Its rows of each class. Shape (n_classes,), as has the next."""
    taken_over: Ints


@kernel
def most_worth(covers: Bits, classes: HitCounter, class_weights: Floats) -> Floats:
    """Return the weight of each candidate's rows of its best class. It can never gain more."""
    worth = np.zeros(len(covers), np.float64)
    rows = np.empty(covers.shape[1] * 64, np.uint32)
    hits = np.empty(len(class_weights), np.float32)
    for candidate in range(len(covers)):
        count_hits(classes, covers[candidate], bitsets.count(covers[candidate]), rows, hits)
        for c in range(len(hits)):
            worth[candidate] = max(worth[candidate], hits[c] * class_weights[c])
    return worth


@kernel
def best_insertions(
    candidates: Ints,
    covers: Bits,
    lengths: Ints,
    forbidden: Flags,
    most_worth: Floats,
    standing: Standing,
    terms: Terms,
    best: Insertions,
    part: int,
    n_parts: int,
) -> None:
    """Write the best insertion of each of some candidates."""
    n_rows, n_classes = covers.shape[1] * 64, len(standing.class_weights)
    tally = _Tally(
        rows=np.empty(n_rows, np.uint32),
        first_at_place=np.empty(len(standing.classes), np.int64),
        next_at_place=np.empty(n_rows, np.int64),
        covered=np.empty(n_classes, np.int64),
        taken_over=np.empty(n_classes, np.int64),
    )
    wrong_rows = np.empty(covers.shape[1], np.uint64)
    lowest_price = terms.prices.min()
    for i in range(part, len(candidates), n_parts):
        candidate = candidates[i]
        cover, length = covers[candidate], lengths[candidate]
        best.gains[candidate] = 0.0
        # Most candidates cannot pay, which two bounds show far sooner than weighing them would.
        if most_worth[candidate] + _SLACK < lowest_price * length:
            continue
        bitsets.assign(wrong_rows, cover)
        bitsets.intersect(wrong_rows, standing.wrong_rows)
        if _could_correct_enough(wrong_rows, length, standing, terms, tally):
            gain, place, given = _weigh(cover, length, forbidden[candidate], standing, terms, tally)
            best.gains[candidate] = gain
            best.places[candidate] = place
            best.classes[candidate] = given


@inlined
def _could_correct_enough(
    wrong_rows: Bits, length: int, standing: Standing, terms: Terms, tally: _Tally
) -> bool:
    """Say whether a rule would pay if it corrected its wrong rows of a class, and spoilt none."""
    corrected = tally.taken_over
    bitsets.fill(corrected, 0)
    for row in tally.rows[: bitsets.list_rows(wrong_rows, tally.rows)]:
        c = np.uint64(standing.true_classes[row])
        corrected[c] += 1
        if corrected[c] * standing.class_weights[c] + _SLACK >= terms.prices[c] * length:
            return True
    return False


@inlined
def _weigh(
    cover: Bits, length: int, forbidden: Flags, standing: Standing, terms: Terms, tally: _Tally
) -> tuple[float, int, int]:
    """Return a rule's best gain, place and class. Ties go to the last place and first class."""
    true_classes, weights = standing.true_classes, standing.class_weights
    n_covered = bitsets.list_rows(cover, tally.rows)
    bitsets.fill(tally.first_at_place, _END)
    bitsets.fill(tally.covered, 0)
    bitsets.fill(tally.taken_over, 0)
    for i in range(n_covered):
        place = standing.deciding_place[tally.rows[i]]
        tally.next_at_place[i] = tally.first_at_place[place]
        tally.first_at_place[place] = i
        tally.covered[true_classes[tally.rows[i]]] += 1

    # Move the rule up the list. At each place it takes over the rows that were decided there.
    best_gain, best_place, best_class = 0.0, -1, -1
    lost = 0.0
    for place in range(len(standing.classes) - 1, -1, -1):
        old_class = standing.classes[place]
        n_were_right = 0
        i = tally.first_at_place[place]
        while i != _END:
            c = true_classes[tally.rows[i]]
            tally.taken_over[c] += 1
            n_were_right += c == old_class
            i = tally.next_at_place[i]
        lost += n_were_right * weights[old_class]

        # Only a class that has just got more rows can be better than at the place below.
        i = tally.first_at_place[place]
        while i != _END:
            c = true_classes[tally.rows[i]]
            i = tally.next_at_place[i]
            gain = tally.taken_over[c] * weights[c] - lost - terms.prices[c] * length
            wins_a_tie = gain == best_gain and place == best_place and c < best_class
            if not (gain > best_gain or wins_a_tie):
                continue
            is_precise = tally.covered[c] >= terms.min_precision * n_covered
            is_forbidden = len(forbidden) > 0 and forbidden[2 * c]
            if is_precise and n_covered >= terms.least_rows[c] and not is_forbidden:
                best_gain, best_place, best_class = gain, place, c
    return best_gain, best_place, best_class
