"""Adding rules to a scorecard while they pay, and fitting their weights.

A candidate's gain is the drop in deviance that a Newton step foresees, on its best three labels.
Adding is lazy greedy: a rule that joins mostly lowers the others' gains, so candidates wait in a
queue by their last gain, and only the first is weighed again. Weights are fitted by coordinate
descent, one Newton step at a time.
"""

from typing import NamedTuple

import numpy as np

from mlcore.evolution.fitness.aim import MOST_LABELS, NO_LABEL, Aim, new_aim
from mlcore.evolution.fitness.gradients import (
    Gradients,
    aim_at_best_labels,
    gradient_of,
    refresh_label,
)
from mlcore.evolution.fitness.logistic import add_weight, expected_in, newton_step, refit_intercept
from mlcore.kernels.bitsets import Bits, Flags, Floats, Ints, int64, list_rows
from mlcore.kernels.compiling import kernel, routine
from mlcore.kernels.heap import entry, pop, push
from mlcore.kernels.threads import Workers
from mlcore.selection.pool import Pool
from mlcore.support.checking_in import check_in

# A candidate whose last gain was under this share of its price is not weighed again at that price.
# Gains seldom rise by more.
WITHIN_REACH = 0.7
# A new rule's labels get one sweep over their weights. At the end of a price they get this many.
FULL_SWEEPS = int64(3)
# A weight that moves by less, which is one point, needs no more refitting.
SETTLED = 0.05
# Refitting a label takes about as long as weighing this many candidates.
REFIT_WORK = 20

_NO_VOTE = -1


class Model(NamedTuple):
    """A *vote* is one label of one candidate, and is known by its flat place in `labels`."""

    covers: Bits
    lengths: Ints
    forbidden: Flags
    """These three are the pool's."""
    last_gains: Floats
    """What each candidate gained when it was last weighed. 0 keeps it out for good."""
    weight_limits: Floats
    """Each candidate's lowest and highest weight. Shape (n_candidates, 2)."""
    taper: float

    labels: Ints
    """Those that each votes on, filled up with NO_LABEL. Shape (n_candidates, MOST_LABELS)."""
    weights: Floats
    """In log odds. The same shape."""
    intercepts: Floats
    gradients: Gradients
    """They follow the weights."""

    newest_vote: Ints
    """With the next, a linked list of each label's votes. Shape (n_labels,)."""
    older_vote: Ints
    """Shape (n_candidates * MOST_LABELS,)."""
    is_unsettled: Flags
    """Whether a label's weights were still moving when they were last fitted."""

    @staticmethod
    def without_rules(
        pool: Pool,
        gradients: Gradients,
        intercepts: Floats,
        eligible: Flags,
        weight_limits: Floats,
        taper: float,
    ) -> "Model":
        return Model(
            covers=pool.covers,
            lengths=pool.lengths,
            forbidden=pool.forbidden,
            last_gains=np.where(eligible, np.inf, 0),
            weight_limits=weight_limits,
            taper=taper,
            labels=np.full((pool.size, MOST_LABELS), NO_LABEL),
            weights=np.zeros((pool.size, MOST_LABELS)),
            intercepts=intercepts,
            gradients=gradients,
            newest_vote=np.full(len(intercepts), _NO_VOTE),
            older_vote=np.full(pool.size * MOST_LABELS, _NO_VOTE),
            is_unsettled=np.zeros(len(intercepts), bool),
        )


class Prices(NamedTuple):
    """The deviance that a rule must gain for each condition, and for each label after its first."""

    condition: float
    further_label: float


def add_rules(model: Model, prices: Prices, room: int, workers: Workers) -> None:
    """Add the candidates that pay, up to `room` conditions, and refit the weights."""
    is_unused = model.labels[:, 0] == NO_LABEL
    is_in_reach = model.last_gains > WITHIN_REACH * prices.condition * model.lengths
    candidates = np.flatnonzero(is_unused & is_in_reach & (model.lengths <= room))
    workers.run(_weigh_all, model, candidates, prices, n_rules=len(candidates))

    net_gains = model.last_gains[candidates] - prices.condition * model.lengths[candidates]
    queue, n_queued = _queue_of(candidates, net_gains)
    while n_queued:
        check_in()
        n_queued, room = _add_slice(model, prices, queue, n_queued, room, workers.slice_size)
    _refit_labels(model, np.flatnonzero(model.is_unsettled), workers)


def refit_all(model: Model, workers: Workers) -> None:
    _refit_labels(model, np.flatnonzero(model.newest_vote != _NO_VOTE), workers)


def _refit_labels(model: Model, labels: Ints, workers: Workers) -> None:
    workers.run(_refit_part, model, labels, n_rules=REFIT_WORK * len(labels))


@kernel
def add_vote(model: Model, candidate: int, label: int) -> None:
    """Let a candidate vote on one more label, if it has room. Its weight is 0 until a refit."""
    for place in range(MOST_LABELS):
        if model.labels[candidate, place] == NO_LABEL:
            vote = candidate * MOST_LABELS + place
            model.labels[candidate, place] = label
            model.older_vote[vote] = model.newest_vote[label]
            model.newest_vote[label] = vote
            return


@kernel
def expected_hits(odds: Floats, given: Bits) -> Floats:
    """Return how many of the rows that are given each label are expected to have it."""
    hits = np.empty(len(odds), np.float64)
    rows = np.empty(given.shape[1] * 64, np.uint32)
    for label in range(len(odds)):
        hits[label], _ = expected_in(odds[label], rows[: list_rows(given[label], rows)])
    return hits


@routine
def _weigh(model: Model, candidate: int, prices: Prices, aim: Aim) -> None:
    """Update a candidate's last gain, and leave in `aim.labels` those that it would vote on."""
    aim_at_best_labels(model.gradients, model.covers[candidate], model.forbidden[candidate], aim)
    gain = np.float64(aim.gains[0])
    for j in range(1, MOST_LABELS):
        if aim.gains[j] < prices.further_label:
            aim.labels[j] = NO_LABEL
        else:
            gain += aim.gains[j] - prices.further_label
    model.last_gains[candidate] = gain


@kernel
def _weigh_all(model: Model, candidates: Ints, prices: Prices, part: int, n_parts: int) -> None:
    aim = new_aim(model.gradients.positives)
    for i in range(part, len(candidates), n_parts):
        _weigh(model, candidates[i], prices, aim)


@kernel
def _queue_of(candidates: Ints, net_gains: Floats) -> tuple[Ints, int]:
    queue, n_queued = np.empty(len(candidates), np.int64), int64(0)
    for i in range(len(candidates)):
        if net_gains[i] > 0:
            n_queued = push(queue, n_queued, entry(net_gains[i], candidates[i]))
    return queue, n_queued


@kernel
def _add_slice(
    model: Model, prices: Prices, queue: Ints, n_queued: int, room: int, most_work: int
) -> tuple[int, int]:
    """Add rules from the queue for a while. Return its length, and the room that is left."""
    aim = new_aim(model.gradients.positives)
    while n_queued and most_work > 0:
        candidate, n_queued = pop(queue, n_queued)
        length = model.lengths[candidate]
        if length > room:
            continue
        _weigh(model, candidate, prices, aim)
        most_work -= 1
        net_gain = model.last_gains[candidate] - prices.condition * length
        if net_gain <= 0:
            continue
        if n_queued and entry(net_gain, candidate) < queue[0]:
            n_queued = push(queue, n_queued, entry(net_gain, candidate))
            continue
        room -= length
        most_work -= REFIT_WORK
        for label in aim.labels:
            if label != NO_LABEL:
                add_vote(model, candidate, label)
                _refit_label(model, label, int64(1), aim.rows)
                model.is_unsettled[label] = True
    return n_queued, room


@kernel
def _refit_part(model: Model, labels: Ints, part: int, n_parts: int) -> None:
    rows = np.empty(model.covers.shape[1] * 64, np.uint32)
    for i in range(part, len(labels), n_parts):
        model.is_unsettled[labels[i]] = _refit_label(model, labels[i], FULL_SWEEPS, rows) > SETTLED


@routine
def _refit_label(model: Model, label: int, n_sweeps: int, row_buffer: Ints) -> float:
    """Sweep over a label's weights, newest first, and its intercept. Return the longest step."""
    gradients = model.gradients
    odds = gradients.odds[label]
    longest_step = 0.0
    for _ in range(n_sweeps):
        vote = model.newest_vote[label]
        while vote != _NO_VOTE:
            candidate, place = divmod(vote, MOST_LABELS)
            cover, weight = model.covers[candidate], model.weights[candidate, place]
            rows = row_buffer[: list_rows(cover, row_buffer)]
            residual, hessian = gradient_of(gradients, label, cover, rows)
            penalty = gradients.penalties[label] / (1 + model.taper * weight * weight)
            step = newton_step(residual - penalty * weight, hessian + penalty)
            step = _within_limits(model, candidate, label, weight + step) - weight
            model.weights[candidate, place] += step
            add_weight(odds, rows, step)
            longest_step = max(longest_step, abs(step))
            vote = model.older_vote[vote]
        model.intercepts[label] += refit_intercept(odds, gradients.positives[2 * label])
    refresh_label(gradients, label)
    return longest_step


@routine
def _within_limits(model: Model, candidate: int, label: int, weight: float) -> float:
    lowest, highest = model.weight_limits[candidate, 0], model.weight_limits[candidate, 1]
    if model.forbidden.shape[1]:
        if model.forbidden[candidate, 2 * label]:
            highest = min(highest, 0.0)
        if model.forbidden[candidate, 2 * label + 1]:
            lowest = max(lowest, 0.0)
    return min(max(weight, lowest), highest)
