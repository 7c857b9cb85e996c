"""Giving probabilities to rules that were read from text, by trying them on labelled rows."""

from dataclasses import replace

import numpy as np
import scipy
from scipy.special import expit

from mlcore.rules.estimates import rate_among, vote_probability
from mlcore.rules.ruleset import MOST_POINTS, RuleSet
from mlcore.rules.text.unmeasured import as_plain_rule_set
from mlcore.support.arrays import Flags, Floats

# Points that part the rows perfectly would otherwise be given a certainty. This is 1 in 22,000.
_SUREST_LOGIT = 10
# The class of OTHERWISE needs the highest baseline, and gets it by no more than a hair.
_NARROW_LEAD = 1.001


def measured(rules: RuleSet, fired: Flags, truth: Floats) -> RuleSet:
    """Return rules that predict alike, with their probabilities estimated from some rows.

    `fired` has shape (n_rows, n_rules). `truth` has shape (n_rows, n_labels), and NaN if unknown.
    """
    rules = as_plain_rule_set(rules)
    if rules.voting_kind.has_points:
        return _with_measured_points(rules, rules.tally(fired), truth)
    return _with_measured_votes(rules, rules.heard(fired), truth)


def _with_measured_votes(rules: RuleSet, heard: Flags, truth: Floats) -> RuleSet:
    """Take each label's votes from the best on. The rows that are left give its baseline."""
    weights: dict[tuple[int, str], float] = {}
    baselines = []
    for label, cells in zip(rules.labels, truth.T, strict=True):
        rates = {place: rate_among(cells, heard[:, place]) for place in rules.votes[label]}
        taken = np.zeros(len(cells), bool)
        for place in sorted(rates, key=rates.__getitem__, reverse=True):
            weights[place, label] = vote_probability(cells, heard[:, place], taken)
            taken |= heard[:, place]
        if rules.voting_kind.is_exclusive:  # Then a rule for any class sets all the probabilities.
            taken = np.asarray(heard.any(axis=1))
        baselines.append(rate_among(cells, ~taken))
    if rules.otherwise is not None:
        baselines = _led_by(rules.labels.index(rules.otherwise), baselines)
    measured_rules = tuple(
        replace(rule, weights=tuple(weights[place, label] for label in rule.labels))
        for place, rule in enumerate(rules)
    )
    return replace(rules, rules=measured_rules, baselines=tuple(baselines))


def _led_by(place: int, shares: list[float]) -> list[float]:
    """Make the class at a place the likeliest, even if the rows favour another. They sum to 1."""
    raised = np.array(shares)
    if raised.argmax() != place:
        raised[place] = _NARROW_LEAD * raised.max()
    return (raised / raised.sum()).tolist()


def _with_measured_points(rules: RuleSet, totals: Floats, truth: Floats) -> RuleSet:
    """Fit what a point is worth, and each label's baseline, by logistic regression.

    Where labels compete, their starts decide, so only the worth is free. Under GFM the worth
    decides too, and nothing is fitted.
    """
    if rules.decision.by == "gfm":
        return rules
    points = totals.astype(np.float64)
    if rules.ranks_labels:
        points += rules.starts
    # With the points between -1 and 1, one step size suits the slope and the intercepts.
    unit = max(1.0, np.abs(points).max(initial=0), *np.abs(rules.starts))
    least_slope = unit / MOST_POINTS
    slope, intercepts = _fit_logistic(
        points / unit,
        truth,
        slope_bounds=(least_slope, max(least_slope, _SUREST_LOGIT)),
        farthest_intercept=0 if rules.ranks_labels else _SUREST_LOGIT,
    )
    points_per_logit = min(float(unit / slope), MOST_POINTS)
    if rules.ranks_labels:
        intercepts = np.array(rules.starts) / points_per_logit
    baselines = tuple(expit(intercepts).tolist())
    return replace(rules, baselines=baselines, points_per_logit=points_per_logit)


def _fit_logistic(
    scores: Floats, truth: Floats, slope_bounds: tuple[float, float], farthest_intercept: float
) -> tuple[float, Floats]:
    """Return one slope for all labels, and an intercept for each, of shape (n_labels,).

    `scores` and `truth` have shape (n_rows, n_labels).
    """
    is_known, has_label = ~np.isnan(truth), truth == 1
    n_labels = truth.shape[1]

    def loss_and_gradient(parameters: Floats) -> tuple[float, Floats]:
        logits = parameters[0] * scores + parameters[1:]
        loss = ((np.logaddexp(0, logits) - has_label * logits) * is_known).sum()
        errors = (expit(logits) - has_label) * is_known
        return loss, np.append((errors * scores).sum(), errors.sum(axis=0))

    bounds = [slope_bounds, *[(-farthest_intercept, farthest_intercept)] * n_labels]
    start = np.append(slope_bounds[0], np.zeros(n_labels))
    fitted = scipy.optimize.minimize(loss_and_gradient, start, jac=True, bounds=bounds).x
    return fitted[0], fitted[1:]
