"""Naming the pairs of columns that tell more about a label together than apart.

Each pair is taken to be normal, in the label's rows and in all rows. That is crude, but it rates
every pair at once, and sees a difference that neither of its columns gives away.
"""

from typing import NamedTuple

import numpy as np

from mlcore.kernels.bitsets import Flags, Floats

FEWEST_COLUMNS, RATED_IN_ALL = 48, 40_000
"""Where there are too many pairs to rate, they are made of the columns that say most alone."""
LEAST_HITS, LEAST_SYNERGY = 8, 2.0
FEWEST_PAIRS, PAIRS_IN_ALL = 3, 24
"""How many pairs are named for a label at least, and for all labels if they are few."""
OUTLYING = 4.0


class Pair(NamedTuple):
    synergy: float
    """In nats."""
    label: int
    left: int
    right: int


def telling_pairs(values: Floats, Y: Flags) -> list[Pair]:
    """Return the pairs of the columns of `values`, the most telling first."""
    scores = _standardised(values).clip(-OUTLYING, OUTLYING)
    scores -= scores.mean(axis=0)
    scores /= scores.std(axis=0).clip(1e-9)
    usual, pairs = scores.T @ scores / len(scores), []
    n_columns = max(FEWEST_COLUMNS, int((RATED_IN_ALL / Y.shape[1]) ** 0.5))
    for label, on in enumerate(Y.T):
        rarer = scores[on if 2 * on.sum() <= len(on) else ~on]
        if len(rarer) >= LEAST_HITS:
            means, spreads = rarer.mean(axis=0), rarer.var(axis=0).clip(1e-6)
            alone = (means**2 + spreads - 1 - np.log(spreads)) / 2
            best = np.sort(np.argsort(-alone, kind="stable")[:n_columns])
            together = _divergence(rarer[:, best], usual[np.ix_(best, best)])
            synergy = np.triu(together - alone[best] - alone[best, None], 1).ravel() * len(rarer)
            count = max(FEWEST_PAIRS, PAIRS_IN_ALL // Y.shape[1])
            for place in np.argsort(-synergy)[:count].tolist():
                left, right = best[list(divmod(place, len(best)))].tolist()
                pairs.append(Pair(float(synergy[place]), label, left, right))
    return sorted((pair for pair in pairs if pair.synergy >= LEAST_SYNERGY), reverse=True)


def _standardised(values: Floats) -> Floats:
    """A gap is given the mean."""
    is_gap = np.isnan(values)
    with np.errstate(all="ignore"):
        filled = np.where(is_gap, 0, values)
        centred = np.where(is_gap, 0, filled - filled.sum(axis=0) / (~is_gap).sum(axis=0))
        return np.nan_to_num(centred / np.sqrt((centred**2).mean(axis=0)), posinf=0, neginf=0)


def _divergence(scores: Floats, usual: Floats) -> Floats:
    """Return each pair's Kullback-Leibler divergence from its usual, standard distribution."""
    moments, means = scores.T @ scores / len(scores), scores.mean(axis=0)
    squares, covariances = moments.diagonal(), moments - np.outer(means, means)
    spreads = covariances.diagonal().clip(1e-6)
    own = (np.outer(spreads, spreads) - covariances**2).clip(1e-12)
    whole = (1 - usual**2).clip(1e-12)
    distance = (squares + squares[:, None] - 2 * usual * moments) / whole
    return (distance - 2 + np.log(whole / own)) / 2
