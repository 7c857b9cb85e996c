"""Fitting a scorecard's weights, by coordinate descent.

Take a vote whose rows have the sums G of residuals and H of Hessians. G is the hits that the model
fails to expect there, and H is its variance. So `chance.luck` is taken off G, and with a penalty λ

    weight = (|G| − luck) / (H + λ).

That is an elastic net, whose lasso part is the luck.
"""

import numpy as np

from mlcore import chance
from mlcore.evolution.fitness.aim import MOST_LABELS
from mlcore.evolution.fitness.gradients import Gradients, gradient_of, refresh_label
from mlcore.evolution.fitness.logistic import add_weight, newton_step, refit_intercept
from mlcore.kernels.bitsets import list_rows
from mlcore.kernels.compiling import inlined, kernel, routine
from mlcore.selection.selectors.scorecard.votes import NO_VOTE, VoteModel
from mlcore.support.arrays import Ints

# The penalty's least part: a prior with a standard deviation of 0.7 in log odds. Like Cauchy's, it
# is divided by 1 + weight², so a clear-cut rule gets its full weight and needs no copies.
PRIOR_PENALTY = 2.0
# In log odds. A vote of this weight keeps half of its luck, and a heavier one hardly any. What is
# taken from a clear-cut rule would otherwise be made up by patches.
CLEAR_WEIGHT = 3.0
# In log odds, which is two points. A smaller vote is not worth reading. One that is already there
# stays until it has half of this, or it would come and go.
LEAST_WEIGHT = 0.1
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


@inlined
def centred_hessian(gradients: Gradients, label: int, hessian: float) -> float:
    """Return the part of a cover's Hessian that is left once the intercept has followed it."""
    return max(0.0, hessian * (1 - hessian / max(gradients.total_hessians[label], 1e-9)))


@inlined
def penalty_of(model: VoteModel, label: int) -> float:
    return model.gradients.penalties[label] + PRIOR_PENALTY * model.test.label_copies[label]


@kernel
def refit(model: VoteModel, labels: Ints, part: int, n_parts: int) -> None:
    rows = np.empty(model.covers.shape[1] * 64, np.uint32)
    for i in range(part, len(labels), n_parts):
        refit_label(model, labels[i], SETTLED, rows)


@routine
def refit_label(model: VoteModel, label: int, tolerance: float, rows: Ints) -> None:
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
def _refit_vote(model: VoteModel, label: int, vote: int, row_buffer: Ints) -> float:
    """Take a Newton step on one vote's weight, and return the step."""
    gradients = model.gradients
    candidate, place = divmod(vote, MOST_LABELS)
    cover, weight = model.covers[candidate], model.weights[candidate, place]
    rows = row_buffer[: list_rows(cover, row_buffer)]
    residual, hessian = gradient_of(gradients, label, cover, rows)
    centred = centred_hessian(gradients, label, hessian)
    luck = chance.luck(centred, model.bars[candidate, place])
    luck /= 1 + (weight / CLEAR_WEIGHT) ** 2
    centred = max(centred, LEAST_OWN_SHARE * hessian)
    unexplained = residual + centred * weight
    curvature = centred + penalty_of(model, label) / (1 + weight * weight)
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
def _refit_intercept(model: VoteModel, label: int) -> None:
    gradients = model.gradients
    model.intercepts[label] += refit_intercept(
        gradients.odds[label], gradients.positives[2 * label]
    )


@routine
def _within_limits(model: VoteModel, candidate: int, label: int, weight: float) -> float:
    lowest, highest = model.weight_limits[candidate, 0], model.weight_limits[candidate, 1]
    if model.forbidden.shape[1]:
        if model.forbidden[candidate, 2 * label]:
            highest = min(highest, 0.0)
        if model.forbidden[candidate, 2 * label + 1]:
            lowest = max(lowest, 0.0)
    return min(max(weight, lowest), highest)
