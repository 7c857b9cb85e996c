"""Logistic regression on labels of which some are mistaken (Bootkrajang and Kabán, 2012).

A *cell* is one label of one row. Its true value follows a logistic regression on some evidence.
Whoever wrote the labels down then missed some, and added some, at random. Both rates are fitted
with the weights, mostly from how often the labels disagree with the surest evidence.

That keeps the two kinds of suspect apart. Rules miss much, so a label that they don't explain is
suspect only as far as labels also turn up where the evidence against them is strong.
"""

from typing import NamedTuple

import numpy as np
from scipy.optimize import Bounds, minimize
from scipy.special import expit, log_expit, logit

from mlcore.support.arrays import Flags, Floats
from mlcore.support.checking_in import check_in

# A rule that is often wrong looks just like labels that are often mistaken. Beyond this rate, the
# rule gets the blame.
HIGHEST_RATE = 0.1
# All labels share the rates, so without this, clean labels would vouch for a sloppy one.
LOWEST_RATE = 0.01
# A rate, as a share of the highest, has a beta prior with these exponents. Weak evidence leaves it
# at the mode, 3.3%: the mean in ten well-known test sets (Northcutt, Athalye and Mueller, 2021).
PRIOR_FOR, PRIOR_AGAINST = 1, 2
# The prior variance of a standardised weight. It only keeps the weights finite. With much less, a
# small table's rules could not be sure, and its few mistakes would pass for exceptions.
WEIGHT_VARIANCE = 100.0
# A dozen numbers are fitted, so more cells would only take longer.
MOST_CELLS = 500_000

# Where the optimiser's one array holds each part of a model. The missing rate and the wrong rate
# are there as the logits of their shares of `HIGHEST_RATE`.
_RATES = slice(0, 2)
_INTERCEPT = 2
_WEIGHTS = slice(3, None)


class WrittenLabels(NamedTuple):
    """Labels as they were written down. Arrays have shape (n_cells,) unless noted."""

    evidence: Floats
    """Shape (n_cells, n_kinds_of_evidence)."""
    is_on: Flags
    base_odds: Floats
    """The odds of the cell's label over all rows."""


class NoiseModel(NamedTuple):
    """Both rates are shares of a label's rarer side, which is usually the rows that have it."""

    missing_rate: float
    wrong_rate: float
    weights: Floats
    """Shape (n_kinds_of_evidence,)."""
    intercept: float

    def chances_before(self, evidence: Floats) -> Floats:
        """Return the probability that each label truly applies, from the evidence alone."""
        return expit(evidence @ self.weights + self.intercept)

    def chances_of_mistakes(self, cells: WrittenLabels) -> Floats:
        """Return the probability that each cell is not as it should be, by Bayes's rule."""
        applies = self.chances_before(cells.evidence)
        missed, added = self.flips(cells.base_odds)
        mistaken = np.where(cells.is_on, (1 - applies) * added, applies * missed)
        right = np.where(cells.is_on, applies * (1 - missed), (1 - applies) * (1 - added))
        return mistaken / (mistaken + right)

    def flips(self, base_odds: Floats) -> tuple[Floats, Floats]:
        """Return how often a label is missed where it applies, and added where it does not."""
        missed = self.missing_rate * np.minimum(1 / base_odds, 1)
        added = self.wrong_rate * np.minimum(base_odds, 1)
        return missed, added


def fit_noise_model(cells: WrittenLabels, rates_of: NoiseModel | None = None) -> NoiseModel:
    """Return the likeliest model, under weak priors. It may be told to keep another's rates."""
    if len(cells.is_on) > MOST_CELLS:
        sample = np.random.default_rng(0).choice(len(cells.is_on), MOST_CELLS, replace=False)
        cells = WrittenLabels._make(values[sample] for values in cells)
    means, spreads = cells.evidence.mean(axis=0), cells.evidence.std(axis=0)
    spreads[spreads < 1e-9] = np.inf  # What is constant but for rounding says nothing.
    standardised = cells._replace(evidence=(cells.evidence - means) / spreads)

    start = np.zeros(_WEIGHTS.start + len(means))
    lowest, highest = np.full(len(start), -np.inf), np.full(len(start), np.inf)
    if rates_of is None:
        lowest[_RATES] = logit(LOWEST_RATE / HIGHEST_RATE)
    else:
        rates = np.array([rates_of.missing_rate, rates_of.wrong_rate])
        start[_RATES] = lowest[_RATES] = highest[_RATES] = logit(rates / HIGHEST_RATE)
    result = minimize(
        loss_and_gradient,
        start,
        args=(standardised,),
        method="L-BFGS-B",
        jac=True,
        bounds=Bounds(lowest, highest),
    )

    # Back from standardised evidence to the evidence as it was given.
    best = _model_of(result.x)
    weights = best.weights / spreads
    return best._replace(weights=weights, intercept=best.intercept - means @ weights)


def loss_and_gradient(parameters: Floats, cells: WrittenLabels) -> tuple[float, Floats]:
    """Return minus the log of the posterior, and its gradient by each of the parameters."""
    check_in()
    model = _model_of(parameters)
    rate_logits = parameters[_RATES]
    applies = model.chances_before(cells.evidence)
    missed, added = model.flips(cells.base_odds)
    written_on = applies * (1 - missed) + (1 - applies) * added
    likelihoods = np.where(cells.is_on, written_on, 1 - written_on).clip(1e-300)
    rate_prior = PRIOR_FOR * log_expit(rate_logits) + PRIOR_AGAINST * log_expit(-rate_logits)
    weight_prior = -model.weights @ model.weights / (2 * WEIGHT_VARIANCE)
    loss = -(np.log(likelihoods).sum() + rate_prior.sum() + weight_prior)

    # The chain rule: `by_x` is the derivative of the loss by x.
    by_written = np.where(cells.is_on, -1, 1) / likelihoods
    by_logit = by_written * (1 - missed - added) * applies * (1 - applies)
    by_log_rates = np.array(
        [-by_written @ (applies * missed), by_written @ ((1 - applies) * added)]
    )
    shares = expit(rate_logits)
    by_rates = (by_log_rates - PRIOR_FOR) * (1 - shares) + PRIOR_AGAINST * shares
    by_weights = by_logit @ cells.evidence + model.weights / WEIGHT_VARIANCE
    return loss, np.concatenate([by_rates, [by_logit.sum()], by_weights])


def _model_of(parameters: Floats) -> NoiseModel:
    missing_rate, wrong_rate = HIGHEST_RATE * expit(parameters[_RATES])
    return NoiseModel(
        missing_rate=missing_rate,
        wrong_rate=wrong_rate,
        weights=parameters[_WEIGHTS],
        intercept=parameters[_INTERCEPT],
    )
