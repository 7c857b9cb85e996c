"""Weighing what the models and a row's other labels say about each of its labels.

Arrays have shape (n_rows, n_labels) unless noted.
"""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from scipy.special import logit

from mlcore.data.outcomes import OutcomeKind
from mlcore.evaluation.suspects.noise import NoiseModel, WrittenLabels, fit_noise_model
from mlcore.rules.estimates import estimated_rate
from mlcore.support.arrays import Floats, Ints
from mlcore.support.checking_in import check_in

# No model is taken to be surer than this, or one cell could outweigh all the others.
_SUREST = 1e-5


def chances_of_mistakes(
    Y: Floats, opinions: Sequence[Floats], fold_of_row: Ints, outcome: OutcomeKind
) -> Floats:
    """Return the probability that each label is not as it should be, or 0 if it is unknown.

    Each of the `opinions` is a model's probabilities for rows that it did not see. `fold_of_row`
    has shape (n_rows,).
    """
    opinions = [chances.clip(_SUREST, 1 - _SUREST) for chances in opinions]
    if outcome == "classes":
        opinions = [chances / chances.sum(axis=1, keepdims=True) for chances in opinions]
    base_rates = estimated_rate((Y == 1).sum(axis=0), (~np.isnan(Y)).sum(axis=0))
    base_rates = np.broadcast_to(base_rates, Y.shape)
    evidence = [logit(chances) for chances in (*opinions, base_rates)]
    model, expected, mistakes = _weighed(evidence, Y, base_rates)
    # A class or a grade is one answer, so a row's other labels only repeat it.
    if outcome != "labels" or Y.shape[1] == 1:
        return mistakes

    # The other labels count as far as they are now believed. Taken as written, a tag that was put
    # in another's place would hide both mistakes: the row seems to need no other, and to need one.
    believed = np.where(np.isnan(Y), expected, np.abs(Y - mistakes))
    n_others = _sum_of_others(believed)
    log_chance_of_off = np.log1p(-believed.clip(max=1 - _SUREST))
    has_no_other = np.exp(_sum_of_others(log_chance_of_off))
    n_unexpected_others = n_others - _sum_of_others(expected)
    from_companions = _from_companions(believed - base_rates, Y, expected, fold_of_row)
    evidence += [has_no_other, np.log1p(n_others), n_unexpected_others, from_companions]
    # The rates are kept. Where all rows have a tag, those with no other tag would become the surest
    # evidence, never be contradicted, and so prove that no tag is ever missing.
    return _weighed(evidence, Y, base_rates, rates_of=model).mistakes


class _Weighed(NamedTuple):
    model: NoiseModel
    expected: Floats
    """The probability that each label applies, from the evidence alone."""
    mistakes: Floats


def _weighed(
    evidence: list[Floats], Y: Floats, base_rates: Floats, rates_of: NoiseModel | None = None
) -> _Weighed:
    """Fit one noise model to the known cells of all labels, and apply it."""
    stacked = np.stack(evidence, axis=-1)
    known = ~np.isnan(Y)
    base_odds = base_rates[known] / (1 - base_rates[known])
    cells = WrittenLabels(evidence=stacked[known], is_on=Y[known] == 1, base_odds=base_odds)
    model = fit_noise_model(cells, rates_of)
    mistakes = np.zeros(Y.shape)
    mistakes[known] = model.chances_of_mistakes(cells)
    return _Weighed(model=model, expected=model.chances_before(stacked), mistakes=mistakes)


def _sum_of_others(values: Floats) -> Floats:
    """For each cell, add up the other cells of its row."""
    return values.sum(axis=1, keepdims=True) - values


def _from_companions(centred: Floats, Y: Floats, expected: Floats, fold_of_row: Ints) -> Floats:
    """Return the log odds that a row's other labels add to what is `expected` of each.

    Each pair of labels has a weight: one Newton step of a ridge regression on the other folds.
    `centred` is how far each label is believed, less its base rate.
    """
    known = ~np.isnan(Y)
    residuals = np.where(known, Y - expected, 0)
    hessians = known * expected * (1 - expected)
    log_odds = np.zeros(Y.shape)
    for fold in np.unique(fold_of_row):
        check_in()
        is_in_fold = fold_of_row == fold
        companions = centred[~is_in_fold].T
        weights = (companions @ residuals[~is_in_fold]) / (
            companions**2 @ hessians[~is_in_fold] + 1
        )
        np.fill_diagonal(weights, 0)  # No label may vouch for itself.
        log_odds[is_in_fold] = centred[is_in_fold] @ weights
    return log_odds
