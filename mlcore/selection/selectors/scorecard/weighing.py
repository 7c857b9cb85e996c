"""What a candidate would gain in a scorecard, and which labels it would vote on.

In the terms of `fitting.py`, a vote lowers the deviance by (|G| − luck)² / (H + λ).
"""

import numpy as np

from mlcore import chance
from mlcore.evolution.fitness.aim import MOST_LABELS, NO_LABEL, Aim, new_aim
from mlcore.evolution.fitness.counting import count_known
from mlcore.evolution.fitness.gradients import gradient_of, sum_gradients
from mlcore.evolution.fitness.vote_test import copies_for, copies_in, evidence_of
from mlcore.kernels import bitsets
from mlcore.kernels.bitsets import list_rows
from mlcore.kernels.compiling import inlined, kernel, routine
from mlcore.kernels.heap import enter_among_best
from mlcore.selection.pool import FURTHER_LABEL_PRICE
from mlcore.selection.selectors.scorecard.fitting import LEAST_WEIGHT, centred_hessian, penalty_of
from mlcore.selection.selectors.scorecard.votes import NO_VOTE, VoteModel, n_labels_of
from mlcore.support.arrays import Bits, Floats, Ints

# Two rules are nested if this share of the smaller one's rows are in the other.
NESTED_SHARE = 0.8


@inlined
def _gain(model: VoteModel, label: int, excess: float, hessian: float, its_bar: float) -> float:
    """`excess` is the sum of the residuals, which counts in the direction of the vote."""
    excess -= chance.luck(hessian, its_bar)
    weight = excess / (hessian + penalty_of(model, label))
    return excess * weight if weight > LEAST_WEIGHT else 0.0


@routine
def _beyond_nested_votes(
    model: VoteModel, cover: Bits, label: int, its_bar: float, aim: Aim, both: Bits
) -> tuple[float, float]:
    """Return a vote's excess and Hessian, beyond the nested vote that leaves it least to gain.

    A penalty leaves some of a vote's hits unexplained, which a near copy would seem to explain. So
    the part of the sums that goes with the other vote is taken out. `both` is a buffer.
    """
    gradients, n_covered = model.gradients, bitsets.count(cover)
    residual, hessian = aim.residuals[label], aim.hessians[label]
    total = max(gradients.total_hessians[label], 1e-9)
    centred = centred_hessian(gradients, label, hessian)
    least = np.float64(abs(residual)), centred
    least_gain = _gain(model, label, least[0], centred, its_bar)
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
        slope = covariance / max(centred_hessian(gradients, label, its_hessian), 1e-9)
        excess = np.sign(residual) * (residual - slope * its_residual)
        hessian_left = max(0.0, centred - slope * covariance)
        gain = _gain(model, label, excess, hessian_left, its_bar)
        if gain < least_gain:
            least_gain, least = gain, (excess, hessian_left)
    return least


@routine
def weigh(model: VoteModel, candidate: int, prices: Floats, aim: Aim, spare: Bits) -> float:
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
    n_covered, n_labels = bitsets.count(cover), n_labels_of(model, candidate)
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
        hessian = centred_hessian(model.gradients, label, aim.hessians[label])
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
def weigh_all(model: VoteModel, candidates: Ints, prices: Floats, part: int, n_parts: int) -> None:
    aim, no_spare = new_aim(model.gradients.positives), np.empty(0, np.uint64)
    for i in range(part, len(candidates), n_parts):
        model.last_gains[candidates[i]] = weigh(model, candidates[i], prices, aim, no_spare)
