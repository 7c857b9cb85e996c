"""Adding the candidates that pay to a scorecard, best first.

That is lazy greedy: a rule that joins mostly lowers the others' gains, so candidates wait in a
queue by their last gain, and only the first is weighed again. `prices` has what a rule of each
length must gain.
"""

import numpy as np

from mlcore.evolution.fitness.aim import MOST_LABELS, NO_LABEL, new_aim
from mlcore.evolution.fitness.vote_test import copies_for, copies_in
from mlcore.kernels import bitsets
from mlcore.kernels.bitsets import int64
from mlcore.kernels.compiling import inlined, kernel
from mlcore.kernels.heap import entry, pop, push
from mlcore.selection.selectors.scorecard.fitting import ROUGHLY_SETTLED, refit_label
from mlcore.selection.selectors.scorecard.votes import VoteModel, add_vote, n_labels_of
from mlcore.selection.selectors.scorecard.weighing import weigh
from mlcore.support.arrays import Floats, Ints


@inlined
def _worth(model: VoteModel, candidate: int, gain: float, prices: Floats) -> float:
    """Return a candidate's gain as a multiple of its price."""
    if n_labels_of(model, candidate):  # Its further labels have paid their own price.
        return 1 + gain / prices[1]
    return gain / prices[model.lengths[candidate]]


@kernel
def queue_of(model: VoteModel, candidates: Ints, prices: Floats) -> tuple[Ints, int]:
    """Return a queue of those that gained more than their price, and its length."""
    queue, n_queued = np.empty(len(candidates), np.int64), int64(0)
    for candidate in candidates:
        worth = _worth(model, candidate, model.last_gains[candidate], prices)
        if worth > 1:
            n_queued = push(queue, n_queued, entry(worth, candidate))
    return queue, n_queued


@kernel
def add_best(
    model: VoteModel, prices: Floats, queue: Ints, n_queued: int, room: int, most_work: int
) -> tuple[int, int]:
    """Add the queue's best candidate, if that is found soon enough, and refit its labels.

    Return the queue's new length, and the conditions that were added.
    """
    aim, test = new_aim(model.gradients.positives), model.test
    spare = np.empty(model.covers.shape[1], np.uint64)
    while n_queued and most_work:
        most_work -= 1
        candidate, n_queued = pop(queue, n_queued)
        length = 0 if n_labels_of(model, candidate) else model.lengths[candidate]
        if length > room:
            continue
        worth = _worth(model, candidate, weigh(model, candidate, prices, aim, spare), prices)
        if worth <= 1:
            continue
        if n_queued and entry(worth, candidate) < queue[0]:
            n_queued = push(queue, n_queued, entry(worth, candidate))
            continue
        cover = model.covers[candidate]
        cover_copies = copies_in(test, cover, bitsets.count(cover))
        for place in range(MOST_LABELS):
            label = aim.labels[place]
            if label != NO_LABEL:
                is_first = length > 0 and place == 0
                its_bar = test.condition_bar * length if is_first else test.further_label_bar
                add_vote(model, candidate, label, its_bar * copies_for(test, label, cover_copies))
                refit_label(model, label, ROUGHLY_SETTLED, aim.rows)
        return n_queued, length
    return n_queued, 0
