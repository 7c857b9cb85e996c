"""Finding the place in a list, and the class, with which a candidate would gain most.

Put at some place, a rule takes over its rows that are decided there or below. It gains the weight
of those that have its class, loses that of those which were right before, and pays for its
conditions.
"""

from typing import NamedTuple

import numpy as np

from mlcore.evolution.fitness.counting import HitCounter, count_hits
from mlcore.evolution.fitness.vote_test import VoteTest, copies_in, evidence_of
from mlcore.kernels import bitsets
from mlcore.kernels.bitsets import int64
from mlcore.kernels.compiling import inlined, kernel
from mlcore.support.arrays import Bits, Flags, Floats, Ints

# A bound is summed in another order than the gain that it bounds, so it gets this much slack.
_SLACK = 1e-6
_END = -1


class ListStanding(NamedTuple):
    """How the list treats each training row."""

    true_classes: Ints
    """Shape (n_rows,), as has the next."""
    deciding_place: Ints
    """That of the first rule that the row meets, or the list's length."""
    wrong_rows: Bits
    classes: Ints
    """What each place gives. The last is the default class."""
    class_weights: Floats


class ListDemands(NamedTuple):
    """What a rule must do to be added."""

    prices: Floats
    """Of a condition in each class. Shape (n_classes,)."""
    min_precision: float
    test: VoteTest


class Insertions(NamedTuple):
    """Each candidate's best, when it was last weighed. Where none gains anything, the gain is 0."""

    gains: Floats
    places: Ints
    classes: Ints

    @staticmethod
    def empty(n_candidates: int) -> "Insertions":
        places = np.zeros(n_candidates, np.int64)
        return Insertions(np.zeros(n_candidates), places, places.copy())


class _InsertionTally(NamedTuple):
    """Buffers for one candidate."""

    rows: Ints
    """Its wrong rows, which the next two link into a list for each class."""
    first_of_class: Ints
    """A place in `rows`, or _END. Shape (n_classes,), as has the next."""
    n_wrong_of_class: Ints
    next_of_class: Ints
    right_rows: Ints
    n_right: Ints
    """Its right rows that are decided at each place. Shape (n_places,), as have the next two."""
    lost: Floats
    """The weight of its right rows that are decided at each place or below."""
    n_wrong: Ints
    """Its wrong rows of one class that are decided at each place. All 0 between uses."""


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
    standing: ListStanding,
    demands: ListDemands,
    best: Insertions,
    part: int,
    n_parts: int,
) -> None:
    """Write the best insertion of each of some candidates."""
    n_rows, n_classes = covers.shape[1] * 64, len(standing.class_weights)
    n_places = len(standing.classes)
    tally = _InsertionTally(
        rows=np.empty(n_rows, np.uint32),
        first_of_class=np.empty(n_classes, np.int32),
        n_wrong_of_class=np.empty(n_classes, np.int32),
        next_of_class=np.empty(n_rows, np.int32),
        right_rows=np.empty(n_rows, np.uint32),
        n_right=np.empty(n_places, np.int32),
        lost=np.empty(n_places, np.float64),
        n_wrong=np.zeros(n_places, np.int32),
    )
    spare = np.empty(covers.shape[1], np.uint64)
    lowest_price = demands.prices.min()
    for i in range(part, len(candidates), n_parts):
        candidate = candidates[i]
        length = lengths[candidate]
        best.gains[candidate] = 0.0
        if most_worth[candidate] + _SLACK >= lowest_price * length:
            cover, its_forbidden = covers[candidate], forbidden[candidate]
            gain, place, given = _weigh(
                cover, length, its_forbidden, standing, demands, tally, spare
            )
            best.gains[candidate] = gain
            best.places[candidate] = place
            best.classes[candidate] = given


@inlined
def _weigh(
    cover: Bits,
    length: int,
    forbidden: Flags,
    standing: ListStanding,
    demands: ListDemands,
    tally: _InsertionTally,
    spare: Bits,
) -> tuple[float, int, int]:
    """Return a rule's best gain, place and class. Ties go to the last place and first class."""
    bitsets.assign(spare, cover)
    bitsets.intersect(spare, standing.wrong_rows)
    _tally_wrong_rows(spare, standing, tally)
    test, n_covered = demands.test, bitsets.count(cover)
    has_right_rows_tallied = False
    best_gain, best_place, best_class = 0.0, -1, -1
    for c in range(len(standing.class_weights)):
        # At best it corrects all its wrong rows of the class, and spoils none. Few classes pass.
        price = demands.prices[c] * length
        if tally.n_wrong_of_class[c] * standing.class_weights[c] - price + _SLACK < best_gain:
            continue
        if not test.is_learnable[c] or (len(forbidden) and forbidden[2 * c]):
            continue
        if not has_right_rows_tallied:
            bitsets.assign(spare, cover)
            bitsets.subtract(spare, standing.wrong_rows)
            _tally_right_rows(spare, standing, tally)
            has_right_rows_tallied = True
        gain, place = _best_place(c, price, best_gain, standing, tally)
        is_better = gain > best_gain or (gain == best_gain > 0 and place > best_place)
        if not is_better:
            continue
        hits = _all_hits(c, standing, tally)
        evidence = evidence_of(
            test, c, np.float64(hits), n_covered, copies_in(test, cover, n_covered)
        )
        if hits >= demands.min_precision * n_covered and evidence > test.condition_bar * length:
            best_gain, best_place, best_class = gain, place, c
    return best_gain, best_place, best_class


@inlined
def _tally_wrong_rows(wrong_rows: Bits, standing: ListStanding, tally: _InsertionTally) -> None:
    bitsets.fill(tally.first_of_class, _END)
    bitsets.fill(tally.n_wrong_of_class, 0)
    for i in range(bitsets.list_rows(wrong_rows, tally.rows)):
        c = np.uint64(standing.true_classes[tally.rows[i]])
        tally.next_of_class[i] = tally.first_of_class[c]
        tally.first_of_class[c] = i
        tally.n_wrong_of_class[c] += 1


@inlined
def _tally_right_rows(right_rows: Bits, standing: ListStanding, tally: _InsertionTally) -> None:
    bitsets.fill(tally.n_right, 0)
    for i in range(bitsets.list_rows(right_rows, tally.right_rows)):
        tally.n_right[np.uint64(standing.deciding_place[tally.right_rows[i]])] += 1
    lost = 0.0
    for place in range(len(standing.classes) - 1, -1, -1):
        if tally.n_right[place]:
            lost += tally.n_right[place] * standing.class_weights[standing.classes[place]]
        tally.lost[place] = lost


@inlined
def _best_place(
    c: int, price: float, to_beat: float, standing: ListStanding, tally: _InsertionTally
) -> tuple[float, int]:
    """Move a rule for class c up the list, while it may still beat a gain. Return its best."""
    weight = standing.class_weights[c]
    _count_by_place(c, int64(1), standing, tally)
    best_gain, best_place = -np.inf, -1
    hits, n_to_correct = 0, tally.n_wrong_of_class[c]
    for place in range(len(standing.classes) - 1, -1, -1):
        # The rows of its class that it takes over here were all right, or all wrong.
        new_hits = tally.n_right[place] if standing.classes[place] == c else tally.n_wrong[place]
        hits += new_hits
        n_to_correct -= tally.n_wrong[place]
        gain = hits * weight - tally.lost[place] - price
        if new_hits and gain > best_gain:
            best_gain, best_place = gain, place
        if not n_to_correct or gain + n_to_correct * weight + _SLACK < to_beat:
            break
    _count_by_place(c, int64(-1), standing, tally)
    return best_gain, best_place


@inlined
def _count_by_place(c: int, step: int, standing: ListStanding, tally: _InsertionTally) -> None:
    """Count a class's wrong rows into `n_wrong`, or with a step of -1 out again."""
    i = tally.first_of_class[c]
    while i != _END:
        tally.n_wrong[standing.deciding_place[tally.rows[i]]] += step
        i = tally.next_of_class[i]


@inlined
def _all_hits(c: int, standing: ListStanding, tally: _InsertionTally) -> int:
    hits = int64(tally.n_wrong_of_class[c])
    for place in range(len(standing.classes)):
        if standing.classes[place] == c:
            hits += tally.n_right[place]
    return hits
