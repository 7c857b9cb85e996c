"""Naming the pairs of columns that tell more about a label together than apart.

Each pair is taken to be normally distributed, in the label's rows and in all rows. That is crude,
but it rates every pair at once, and sees a difference that neither of its columns gives away.
"""

from typing import NamedTuple

import numpy as np

from mlcore.support.arrays import Flags, Floats

# The pairs that are rated, for all labels together. This keeps the test a small part of a fit. If
# there are more, a label's pairs are made of the columns that say most about it alone.
PAIRS_RATED = 40_000
# But it always has this many columns, as a law's may say little alone.
FEWEST_COLUMNS = 48
# With fewer rows, a label's covariances are noise.
LEAST_ROWS = 8
# In nats. This only spares hopeless pairs their trial, so it is low.
LEAST_SYNERGY = 2.0
# The pairs that are named for all labels together, and for each at least. Each may get a trial.
PAIRS_NAMED = 24
FEWEST_PAIRS = 3
# In standard deviations. Values beyond are clipped, or one outlier would make a covariance.
OUTLYING = 4.0

# These keep a constant column, or two that are copies, from dividing by 0.
_LEAST_DEVIATION = 1e-9
_LEAST_VARIANCE = 1e-6
_LEAST_DETERMINANT = 1e-12


class Pair(NamedTuple):
    synergy: float
    """The nats that the two columns tell about the label beyond what each does alone."""
    label: int
    left: int
    right: int


def telling_pairs(values: Floats, Y: Flags) -> list[Pair]:
    """Return the most telling pairs first.

    `values` has shape (n_rows, n_columns), and Y (n_rows, n_labels).
    """
    n_rows, n_labels = Y.shape
    z_scores = _standardised(values).clip(-OUTLYING, OUTLYING)
    z_scores -= z_scores.mean(axis=0)
    z_scores /= z_scores.std(axis=0).clip(_LEAST_DEVIATION)
    correlations = z_scores.T @ z_scores / n_rows
    n_columns = max(FEWEST_COLUMNS, int((PAIRS_RATED / n_labels) ** 0.5))
    n_pairs = max(FEWEST_PAIRS, PAIRS_NAMED // n_labels)

    pairs = []
    for label, y in enumerate(Y.T):
        # The rarer side of a label is the one that can differ from the rows as a whole.
        rarer_side = z_scores[y if 2 * y.sum() <= n_rows else ~y]
        if len(rarer_side) < LEAST_ROWS:
            continue
        alone = _divergence_of_each(rarer_side)
        columns = np.sort(np.argsort(-alone, kind="stable")[:n_columns])
        usual = correlations[np.ix_(columns, columns)]
        together = _divergence_of_pairs(rarer_side[:, columns], usual)
        per_row = np.triu(together - alone[columns] - alone[columns, None], 1)
        synergies = per_row.ravel() * len(rarer_side)
        for place in np.argsort(-synergies)[:n_pairs].tolist():
            left, right = divmod(place, len(columns))
            pairs.append(Pair(float(synergies[place]), label, columns[left], columns[right]))
    return sorted((pair for pair in pairs if pair.synergy >= LEAST_SYNERGY), reverse=True)


def _standardised(values: Floats) -> Floats:
    """Give each column a mean of 0 and a variance of 1. A gap is given the mean."""
    is_gap = np.isnan(values)
    with np.errstate(all="ignore"):
        filled = np.where(is_gap, 0, values)
        means = filled.sum(axis=0) / (~is_gap).sum(axis=0)
        centred = np.where(is_gap, 0, filled - means)
        deviations = np.sqrt((centred**2).mean(axis=0))
        return np.nan_to_num(centred / deviations, posinf=0, neginf=0)


def _divergence_of_each(z_scores: Floats) -> Floats:
    """Return each column's Kullback-Leibler divergence from a standard normal distribution."""
    means = z_scores.mean(axis=0)
    variances = z_scores.var(axis=0).clip(_LEAST_VARIANCE)
    return (means**2 + variances - 1 - np.log(variances)) / 2


def _divergence_of_pairs(z_scores: Floats, usual_correlations: Floats) -> Floats:
    """Return each pair's divergence from a standard normal one with its usual correlation.

    `z_scores` has shape (n_rows, n_columns), and the result (n_columns, n_columns).
    """
    means = z_scores.mean(axis=0)
    mean_products = z_scores.T @ z_scores / len(z_scores)
    mean_squares = mean_products.diagonal()
    covariances = mean_products - np.outer(means, means)
    variances = covariances.diagonal().clip(_LEAST_VARIANCE)
    determinants = (np.outer(variances, variances) - covariances**2).clip(_LEAST_DETERMINANT)
    usual_determinants = (1 - usual_correlations**2).clip(_LEAST_DETERMINANT)
    # The rows' mean squared Mahalanobis distance, under the usual distribution.
    distances = mean_squares + mean_squares[:, None] - 2 * usual_correlations * mean_products
    distances /= usual_determinants
    return (distances - 2 + np.log(usual_determinants / determinants)) / 2
