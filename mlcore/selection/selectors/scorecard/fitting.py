"""The kernels that weigh a scorecard's candidates, add them, and fit their weights.

Take a vote whose rows have the sums G of residuals and H of Hessians. G is the hits that the model
fails to expect there, and H is its variance. So `chance.luck` is taken off G, and with a penalty λ

    weight = (|G| − luck) / (H + λ)        gain in deviance = (|G| − luck)² / (H + λ).

That is an elastic net, whose lasso part is the luck. Weights are fitted by coordinate descent.
"""

from typing import NamedTuple

import numpy as np

from mlcore import chance
from mlcore.evolution.fitness.aim import MOST_LABELS, NO_LABEL, Aim, new_aim
from mlcore.evolution.fitness.counting import count_known
from mlcore.evolution.fitness.gradients import Gradients, gradient_of, refresh_label, sum_gradients
from mlcore.evolution.fitness.logistic import add_weight, newton_step, refit_intercept
from mlcore.evolution.fitness.vote_test import VoteTest, copies_for, copies_in, evidence_of
from mlcore.kernels import bitsets
from mlcore.kernels.bitsets import Bits, Flags, Floats, Ints, int64, list_rows
from mlcore.kernels.compiling import inlined, kernel, routine
from mlcore.kernels.heap import enter_among_best, entry, pop, push
from mlcore.selection.pool import FURTHER_LABEL_PRICE

# The penalty's least part: a prior with a standard deviation of 0.7 in log odds. Like Cauchy's, it
# is divided by 1 + weight², so a clear-cut rule gets its full weight and needs no copies.
PRIOR_PENALTY = 2.0
# In log odds. A vote of this weight keeps half of its luck, and a heavier one hardly any. What is
# taken from a clear-cut rule would otherwise be made up by patches.
CLEAR_WEIGHT = 3.0
# In log odds, which is two points. A smaller vote is not worth reading. One that is already there
# stays until it has half of this, or it would come and go.
LEAST_WEIGHT = 0.1
# Two rules are nested if this share of the smaller one's rows are in the other.
NESTED_SHARE = 0.8
# A label's weights are refitted until none moves by more than this: roughly after each new vote,
# and to one point at the end of a price.
ROUGHLY_SETTLED, SETTLED = 0.5, 0.05
# A step has a limited length. So many are enough for the largest weight that can be typed.
MOST_SWEEPS = 12
# Moving the intercept takes all rows. So it follows at once only a vote that has this share of its
# label's Hessian, and the others at the end of a sweep.
BROAD_SHARE = 0.05
# Where a cover holds nearly all the Hessian, its weight and the intercept are hard to tell apart,
# and a full step would overshoot. At least this share of its Hessian counts.
LEAST_OWN_SHARE = 0.5
# Refitting a label takes about as long as weighing this many candidates.
REFIT_WORK = 20

NO_VOTE = -1


class Model(NamedTuple):
    """A *vote* is one label of one candidate, and is known by its flat place in `labels`."""

    covers: Bits
    lengths: Ints
    forbidden: Flags
    """These three are the pool's."""
    last_gains: Floats
    """The last estimate of each candidate's gain."""
    weight_limits: Floats
    """Each candidate's lowest and highest weight. Shape (n_candidates, 2)."""
    test: VoteTest

    labels: Ints
    """Those that each votes on, and NO_LABEL in free places. Shape (n_candidates, MOST_LABELS)."""
    weights: Floats
    """In log odds. The same shape, as has the next."""
    bars: Floats
    """The bar that each vote had to pass, times its `copies`."""
    intercepts: Floats
    gradients: Gradients
    """They follow the weights."""

    n_votes: Ints
    """Of each label."""
    newest_vote: Ints
    """With the next, a linked list of each label's votes. Shape (n_labels,)."""
    older_vote: Ints
    """Shape (n_candidates * MOST_LABELS,)."""


@kernel
def add_vote(model: Model, candidate: int, label: int, its_bar: float) -> None:
    """Let a candidate vote on one more label. Its weight is 0 until a refit."""
    for place in range(MOST_LABELS):
        if model.labels[candidate, place] == NO_LABEL:
            vote = candidate * MOST_LABELS + place
            model.labels[candidate, place] = label
            model.bars[candidate, place] = its_bar
            model.older_vote[vote] = model.newest_vote[label]
            model.newest_vote[label] = vote
            model.n_votes[label] += 1
            return


@kernel
def remove_vote(model: Model, candidate: int, place: int) -> None:
    """Take away a vote whose weight is 0."""
    label, vote = model.labels[candidate, place], candidate * MOST_LABELS + place
    model.labels[candidate, place] = NO_LABEL
    model.n_votes[label] -= 1
    if model.newest_vote[label] == vote:
        model.newest_vote[label] = model.older_vote[vote]
        return
    newer = model.newest_vote[label]
    while model.older_vote[newer] != vote:
        newer = model.older_vote[newer]
    model.older_vote[newer] = model.older_vote[vote]


# Weighing candidates.


@inlined
def _own_hessian(gradients: Gradients, label: int, hessian: float) -> float:
    """Return the part of a cover's Hessian that is left once the intercept has followed it."""
    return max(0.0, hessian * (1 - hessian / max(gradients.total_hessians[label], 1e-9)))


@inlined
def _penalty(model: Model, label: int) -> float:
    return model.gradients.penalties[label] + PRIOR_PENALTY * model.test.label_copies[label]


@inlined
def _gain(model: Model, label: int, excess: float, hessian: float, its_bar: float) -> float:
    """`excess` is the sum of the residuals, which counts in the direction of the vote."""
    excess -= chance.luck(hessian, its_bar)
    weight = excess / (hessian + _penalty(model, label))
    return excess * weight if weight > LEAST_WEIGHT else 0.0


@routine
def _beyond_nested_votes(
    model: Model, cover: Bits, label: int, its_bar: float, aim: Aim, both: Bits
) -> tuple[float, float]:
    """Return a vote's excess and Hessian, beyond the nested vote that leaves it least to gain.

    A penalty leaves some of a vote's hits unexplained, which a near copy would seem to explain. So
    the part of the sums that goes with the other vote is taken out. `both` is a buffer.
    """
    gradients, n_covered = model.gradients, bitsets.count(cover)
    residual, hessian = aim.residuals[label], aim.hessians[label]
    total = max(gradients.total_hessians[label], 1e-9)
    own_hessian = _own_hessian(gradients, label, hessian)
    least = np.float64(abs(residual)), own_hessian
    least_gain = _gain(model, label, least[0], own_hessian, its_bar)
    vote = model.newest_vote[label]
    while vote != NO_VOTE:
        other = model.covers[vote // MOST_LABELS]
        vote = model.older_vote[vote]
        if bitsets.count_both(cover, other) < NESTED_SHARE * min(n_covered, bitsets.count(other)):
            continue
        bitsets.assign(both, cover)
        bitsets.intersect(both, other)
        _, shared = gradient_of(gradients, label, both, aim.rows[: list_rows(both, aim.rows)])
        rows = aim.rows[: list_rows(other, aim.rows)]
        its_residual, its_hessian = gradient_of(gradients, label, other, rows)
        covariance = shared - hessian * its_hessian / total
        slope = covariance / max(_own_hessian(gradients, label, its_hessian), 1e-9)
        excess = np.sign(residual) * (residual - slope * its_residual)
        hessian_left = max(0.0, own_hessian - slope * covariance)
        gain = _gain(model, label, excess, hessian_left, its_bar)
        if gain < least_gain:
            least_gain, least = gain, (excess, hessian_left)
    return least


@inlined
def _n_labels_of(model: Model, candidate: int) -> int:
    n_labels = 0
    for label in model.labels[candidate]:
        n_labels += label != NO_LABEL
    return n_labels


@routine
def _weigh(model: Model, candidate: int, prices: Floats, aim: Aim, spare: Bits) -> float:
    """Return a candidate's gain, and leave in `aim.labels` those that it would newly vote on.

    A candidate that is not yet in use needs a first label, which must pass the bar of its
    conditions. One that is in use has paid for those, and may only take further labels.

    Without a `spare` bitset it is a hopeful estimate. That leaves out what depends on the label's
    other votes: whether it is a near copy of one, and how high the bar is.
    """
    test, cover, is_estimate = model.test, model.covers[candidate], len(spare) == 0
    sum_gradients(model.gradients, cover, model.forbidden[candidate], aim)
    for label in model.labels[candidate]:
        if label != NO_LABEL:
            aim.residuals[label] = 0
    n_covered, n_labels = bitsets.count(cover), _n_labels_of(model, candidate)
    cover_copies = copies_in(test, cover, n_covered)
    rule_bar = test.condition_bar * model.lengths[candidate]
    label_price = FURTHER_LABEL_PRICE * prices[1]

    first, first_gain = NO_LABEL, 0.0
    bitsets.fill(aim.labels, NO_LABEL)
    bitsets.fill(aim.gains, 0)
    for label in range(len(aim.residuals)):
        if not (aim.residuals[label] and test.is_learnable[label]):
            continue
        copies = copies_for(test, label, cover_copies)
        further_bar, first_bar = test.further_label_bar * copies, rule_bar * copies
        excess = abs(aim.residuals[label])
        hessian = _own_hessian(model.gradients, label, aim.hessians[label])
        as_further = _gain(model, label, excess, hessian, further_bar) - label_price
        as_first = 0.0 if n_labels else _gain(model, label, excess, hessian, first_bar)
        if as_further <= aim.gains[-1] and as_first <= first_gain:
            continue

        hits = bitsets.count_both(cover, test.labels.positives[label])
        n_known = count_known(test.labels, cover, n_covered, label)
        evidence = evidence_of(test, label, np.float64(hits), n_known, cover_copies)
        evidence *= np.sign(aim.residuals[label])  # It must be on the side of the vote.
        if evidence <= chance.ONE_TRY:
            continue
        if not is_estimate:
            excess, hessian = _beyond_nested_votes(model, cover, label, further_bar, aim, spare)
            as_further = _gain(model, label, excess, hessian, further_bar) - label_price
            as_first = min(as_first, _gain(model, label, excess, hessian, first_bar))
        if evidence > test.further_label_bar:
            enter_among_best(label, np.float32(as_further), aim.labels, aim.gains)
        passes = is_estimate or evidence > rule_bar + chance.margin(1, 1 + model.n_votes[label])
        if passes and as_first > first_gain:
            first, first_gain = label, as_first

    if first != NO_LABEL:
        _put_first(first, first_gain, aim)
    elif not n_labels:
        bitsets.fill(aim.gains, 0)
    gain = 0.0
    for place in range(MOST_LABELS):
        if place < model.gradients.most_labels - n_labels and aim.gains[place] > 0:
            gain += aim.gains[place]
        else:
            aim.labels[place] = NO_LABEL
    return gain


@inlined
def _put_first(label: int, gain: float, aim: Aim) -> None:
    """Move a label to the front of the aim's, or put it there and drop the last."""
    place = MOST_LABELS - 1
    for other in range(MOST_LABELS):
        if aim.labels[other] == label:
            place = other
    while place:
        aim.labels[place], aim.gains[place] = aim.labels[place - 1], aim.gains[place - 1]
        place -= 1
    aim.labels[0], aim.gains[0] = label, gain


@kernel
def weigh_all(model: Model, candidates: Ints, prices: Floats, part: int, n_parts: int) -> None:
    aim, no_spare = new_aim(model.gradients.positives), np.empty(0, np.uint64)
    for i in range(part, len(candidates), n_parts):
        model.last_gains[candidates[i]] = _weigh(model, candidates[i], prices, aim, no_spare)


# Adding them. That is lazy greedy: a rule that joins mostly lowers the others' gains, so candidates
# wait in a queue by their last gain, and only the first is weighed again. `prices` has what a rule
# of each length must gain.


@inlined
def _worth(model: Model, candidate: int, gain: float, prices: Floats) -> float:
    """Return a candidate's gain as a multiple of its price."""
    if _n_labels_of(model, candidate):  # Its further labels have paid their own price.
        return 1 + gain / prices[1]
    return gain / prices[model.lengths[candidate]]


@kernel
def queue_of(model: Model, candidates: Ints, prices: Floats) -> tuple[Ints, int]:
    """Return a queue of those that gained more than their price, and its length."""
    queue, n_queued = np.empty(len(candidates), np.int64), int64(0)
    for candidate in candidates:
        worth = _worth(model, candidate, model.last_gains[candidate], prices)
        if worth > 1:
            n_queued = push(queue, n_queued, entry(worth, candidate))
    return queue, n_queued


@kernel
def add_best(
    model: Model, prices: Floats, queue: Ints, n_queued: int, room: int, most_work: int
) -> tuple[int, int]:
    """Add the queue's best candidate, if that is found soon enough, and refit its labels.

    Return the queue's new length, and the conditions that were added.
    """
    aim, test = new_aim(model.gradients.positives), model.test
    spare = np.empty(model.covers.shape[1], np.uint64)
    while n_queued and most_work:
        most_work -= 1
        candidate, n_queued = pop(queue, n_queued)
        length = 0 if _n_labels_of(model, candidate) else model.lengths[candidate]
        if length > room:
            continue
        worth = _worth(model, candidate, _weigh(model, candidate, prices, aim, spare), prices)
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
                _refit_label(model, label, ROUGHLY_SETTLED, aim.rows)
        return n_queued, length
    return n_queued, 0


# Fitting the weights.


@kernel
def refit(model: Model, labels: Ints, part: int, n_parts: int) -> None:
    rows = np.empty(model.covers.shape[1] * 64, np.uint32)
    for i in range(part, len(labels), n_parts):
        _refit_label(model, labels[i], SETTLED, rows)


@routine
def _refit_label(model: Model, label: int, tolerance: float, rows: Ints) -> None:
    """Sweep over a label's weights, newest first, until none moves by more than the tolerance."""
    for _ in range(MOST_SWEEPS):
        longest_step = 0.0
        vote = model.newest_vote[label]
        while vote != NO_VOTE:
            longest_step = max(longest_step, abs(_refit_vote(model, label, vote, rows)))
            vote = model.older_vote[vote]
        _refit_intercept(model, label)
        refresh_label(model.gradients, label)
        if longest_step <= tolerance:
            return


@inlined
def _refit_vote(model: Model, label: int, vote: int, row_buffer: Ints) -> float:
    """Take a Newton step on one vote's weight, and return the step."""
    gradients = model.gradients
    candidate, place = divmod(vote, MOST_LABELS)
    cover, weight = model.covers[candidate], model.weights[candidate, place]
    rows = row_buffer[: list_rows(cover, row_buffer)]
    residual, hessian = gradient_of(gradients, label, cover, rows)
    own_hessian = _own_hessian(gradients, label, hessian)
    luck = chance.luck(own_hessian, model.bars[candidate, place])
    luck /= 1 + (weight / CLEAR_WEIGHT) ** 2
    own_hessian = max(own_hessian, LEAST_OWN_SHARE * hessian)
    unexplained = residual + own_hessian * weight
    curvature = own_hessian + _penalty(model, label) / (1 + weight * weight)
    size = (abs(unexplained) - luck) / curvature
    best_weight = np.sign(unexplained) * size if size > LEAST_WEIGHT / 2 else 0.0
    step = _within_limits(model, candidate, label, weight + newton_step(best_weight - weight, 1.0))
    step -= weight
    model.weights[candidate, place] += step
    add_weight(gradients.odds[label], rows, step)
    if step and hessian > BROAD_SHARE * gradients.total_hessians[label]:
        _refit_intercept(model, label)
    return step


@inlined
def _refit_intercept(model: Model, label: int) -> None:
    gradients = model.gradients
    model.intercepts[label] += refit_intercept(
        gradients.odds[label], gradients.positives[2 * label]
    )


@routine
def _within_limits(model: Model, candidate: int, label: int, weight: float) -> float:
    lowest, highest = model.weight_limits[candidate, 0], model.weight_limits[candidate, 1]
    if model.forbidden.shape[1]:
        if model.forbidden[candidate, 2 * label]:
            highest = min(highest, 0.0)
        if model.forbidden[candidate, 2 * label + 1]:
            lowest = max(lowest, 0.0)
    return min(max(weight, lowest), highest)
