"""Small whole points for a scorecard that a person adds up by hand."""

from typing import NamedTuple

import numpy as np
from scipy.special import expit

from mlcore import chance
from mlcore.support.arrays import Flags, Floats

# One digit. FastRiskScore stops at 5, which suits fewer rules than our 20.
MOST_POINTS = 9
# The scales that are tried give the largest weight up to twice the most points, in quarters. Beyond
# the most, it is cut short, which a rule that is nearly always right can afford.
_LARGEST_POINTS = np.arange(1, 2 * MOST_POINTS, 0.25)
# Smaller points are preferred if they lose at most this share of what the weights explain, which is
# about 0.001 of AUC, or so little that the rows cannot tell.
TOLERABLE_LOSS = 0.005
# Newton's method settles the intercept in fewer steps.
_INTERCEPT_STEPS = 5


class Pocket(NamedTuple):
    points: Floats
    """Whole numbers, with the signs of the weights. Shape (n_rules,)."""
    points_per_logit: float
    intercept: float


def pocket_points(weights: Floats, intercept: float, fires: Flags, copies: float) -> Pocket:
    """Return the smallest points that give nearly the probabilities that the weights do.

    `weights` has shape (n_rules,), and none is 0. `fires` has shape (n_rules, n_rows).
    """
    probabilities = expit(intercept + weights @ fires)
    hessians = probabilities * (1 - probabilities) + np.finfo(float).tiny
    means = fires @ hessians / hessians.sum()
    centred = fires - means[:, None]
    # Weights that are off by d lose d·information·d / 2 nats, once the intercept has followed.
    information = centred * hessians @ centred.T

    sizes = np.outer(_LARGEST_POINTS, abs(weights) / abs(weights).max())
    offers = np.sign(weights) * sizes.round().clip(1, MOST_POINTS)
    along = offers @ information @ weights
    logits_per_point = along / ((offers @ information) * offers).sum(axis=1).clip(1e-300)
    explained = weights @ information @ weights / 2
    losses = explained - logits_per_point * along / 2
    tolerable = max(TOLERABLE_LOSS * explained, chance.ONE_TRY * copies / 2, losses.min())
    best = np.argmax(losses <= tolerable)

    # Rules that fire on every row or on none say nothing about the scale.
    scale = logits_per_point[best] if along[best] > 0 else abs(weights).max() / sizes[best].max()
    log_odds = scale * offers[best] @ fires
    intercept += means @ (weights - scale * offers[best])
    for _ in range(_INTERCEPT_STEPS):
        rounded = expit(intercept + log_odds)
        intercept += (probabilities - rounded).sum() / ((rounded * (1 - rounded)).sum() + 1)
    return Pocket(offers[best], float(1 / scale), float(intercept))
