"""How far a figure from some rows may be from that of all such rows: its 95% interval.

Rows are not always so many independent observations. A *weight* says how many people a row stands
for, and not how often it was seen. The rows of one *group*, such as a patient, tend to be right or
wrong together, and so do the labels of one row.

A share gets Wilson's interval, for the number of independent tries that its rows are worth. That
stays true with a handful of rows. Any other figure gets its interval by resampling whole groups.
"""

import math
from functools import cached_property
from typing import NamedTuple

import numpy as np
import pandas as pd
from numpy.typing import NDArray
from scipy import sparse
from scipy.special import ndtr, ndtri, stdtrit

from mlcore.support.arrays import Flags, Floats, Ints

# The usual level: chance alone may pass a test, or leave an interval, one time in twenty.
ALPHA = 0.05
UPPER_QUANTILE = 1 - ALPHA / 2
# Scores that agree to so many decimals are equal. Any more would let rounding errors break ties.
SCORE_DIGITS = 12
# With so many, the ends of an interval move by about 2% of its width from seed to seed.
N_RESAMPLES = 1000
# More groups are resampled in this many random bundles. Bundles are as independent as groups, and
# the work no longer grows with the rows.
MOST_BUNDLES = 500


class Estimate(NamedTuple):
    """A figure and its 95% interval. The ends are NaN where the rows are too few to give one."""

    value: float
    low: float
    high: float


class Share(NamedTuple):
    """So many hits of so many tries, both weighted. With no tries, its figures are NaN."""

    hits: float
    tries: float
    worth: float
    """How many independent tries would be as much evidence: the effective sample size."""

    @property
    def value(self) -> float:
        return self.hits / self.tries if self.tries else math.nan

    @property
    def estimate(self) -> Estimate:
        """The share with Wilson's interval."""
        if not self.tries:
            return Estimate(value=math.nan, low=math.nan, high=math.nan)
        z = float(ndtri(UPPER_QUANTILE))
        share, n = self.value, self.worth
        middle = n * share + z * z / 2
        spread = z * math.sqrt(max(0.0, n * share * (1 - share)) + z * z / 4)
        low = (middle - spread) / (n + z * z)
        high = (middle + spread) / (n + z * z)
        return Estimate(value=share, low=max(0.0, low), high=min(1.0, high))

    @property
    def opposite(self) -> "Share":
        """The share of the same tries that are not hits."""
        return self._replace(hits=self.tries - self.hits)


class ScoredRows:
    """The rows that figures come from. `weights` and `groups` have shape (n_rows,).

    Without `groups`, each row is a group by itself. Groups are renumbered from 0.
    """

    def __init__(self, weights: Floats, groups: Ints | None = None) -> None:
        self.weights = weights
        if groups is None:
            self.groups = np.arange(len(weights))
        else:
            _, self.groups = np.unique(groups, return_inverse=True)

    def only(self, rows: Ints | Flags) -> "ScoredRows":
        return ScoredRows(self.weights[rows], self.groups[rows])

    def share(self, hits: Ints, tries: Ints) -> Share:
        """Pool each row's count of hits, and of tries. Both have shape (n_rows,).

        The hits of a row with no tries are ignored.
        """
        rows = np.flatnonzero(tries)
        weights, groups = self.weights[rows], self.groups[rows]
        hits_by_group = np.bincount(groups, weights * hits[rows])
        tries_by_group = np.bincount(groups, weights * tries[rows])
        n_hits, n_tries = float(hits_by_group.sum()), float(tries_by_group.sum())
        if not n_tries:
            return Share(hits=0.0, tries=0.0, worth=0.0)
        # Kish's (Σw)² / Σw², where Σw² is over single tries if they are independent, and over whole
        # groups if a group's tries all turn out alike. The truth lies in between.
        squares_of_tries = float(weights**2 @ tries[rows])
        squares_of_groups = float(tries_by_group @ tries_by_group)
        correlation = _intraclass_correlation(
            hits_by_group, tries_by_group, squares_of_tries, squares_of_groups
        )
        squares = squares_of_tries + correlation * (squares_of_groups - squares_of_tries)
        return Share(hits=n_hits, tries=n_tries, worth=n_tries**2 / squares)

    def cautious_share(self, hits: Ints, tries: Ints) -> Share:
        """As `share`, for a test far out in the tail: it is worth no more than its scatter shows.

        Kish's figure is too high where the rarer outcome is that of the heavier rows.
        """
        if self._are_plain and tries.dtype == bool:  # The same result, many times faster.
            n_tries = int(np.count_nonzero(tries))
            return Share(hits=int(np.count_nonzero(hits & tries)), tries=n_tries, worth=n_tries)
        share = self.share(hits, tries)
        if not 0 < share.hits < share.tries:
            return share._replace(hits=min(share.hits, share.tries))  # It may be off by rounding.
        errors_by_group = np.bincount(self.groups, self.weights * (hits - share.value * tries))
        variance = float(errors_by_group @ errors_by_group) / share.tries**2
        variance_of_one_try = share.value * (1 - share.value)
        if variance * share.worth <= variance_of_one_try:
            return share
        return share._replace(worth=variance_of_one_try / variance)

    def resampled_totals(self, counts: Floats | sparse.sparray) -> Floats:
        """Return the weighted totals of some counts, and then those of each resample of the groups.

        `counts` has shape (n_rows, n_counts), and the result (1 + N_RESAMPLES, n_counts). The
        resamples are always the same, so two figures that are made from them can be subtracted.
        """
        by_bundle = self._bundles @ counts
        if sparse.issparse(by_bundle):
            by_bundle = by_bundle.toarray()
        return self._draws @ by_bundle

    def estimate(self, figures: Floats) -> Estimate:
        """Give a figure its interval.

        `figures` has shape (1 + N_RESAMPLES,), and was worked out from `resampled_totals`.
        """
        value, resampled = float(figures[0]), figures[1:]
        bundle_weights = self._bundles.sum(axis=1)
        n_groups = bundle_weights.sum() ** 2 / (bundle_weights @ bundle_weights or 1)  # Kish's.
        # If more resamples lack the figure than lie in a tail, that tail's end is not known.
        if n_groups < 2 or np.isnan(resampled).mean() > 1 - UPPER_QUANTILE:
            return Estimate(value=value, low=math.nan, high=math.nan)
        # Resamples of few groups spread too little. Hesterberg's (2015) expanded percentiles make
        # up for that, as Student's t does.
        upper = ndtr(stdtrit(n_groups - 1, UPPER_QUANTILE) * math.sqrt(n_groups / (n_groups - 1)))
        low, high = np.nanquantile(resampled, [1 - upper, upper])
        return Estimate(value=value, low=float(low), high=float(high))

    @cached_property
    def _are_plain(self) -> bool:
        """Whether each row counts once, and is a group by itself."""
        n_groups = self.groups.max(initial=-1) + 1
        return bool(n_groups == len(self.groups) and (self.weights == 1).all())

    @cached_property
    def _bundles(self) -> sparse.csr_array:
        """Each row's weight in its bundle. Shape (n_bundles, n_rows)."""
        n_rows = len(self.groups)
        n_groups = self.groups.max(initial=0) + 1
        bundle_of_group = np.random.default_rng(0).permutation(n_groups) % MOST_BUNDLES
        cells = bundle_of_group[self.groups], np.arange(n_rows)
        return sparse.csr_array((self.weights, cells), shape=(min(n_groups, MOST_BUNDLES), n_rows))

    @cached_property
    def _draws(self) -> NDArray[np.uint8]:
        """How often each resample takes each bundle. Shape (1 + N_RESAMPLES, n_bundles).

        The first row takes each once.
        """
        n_bundles = self._bundles.shape[0]
        chances = np.full(n_bundles, 1 / n_bundles)
        drawn = np.random.default_rng(0).multinomial(n_bundles, chances, N_RESAMPLES)
        return np.vstack([np.ones(n_bundles), drawn]).astype(np.uint8)


def ratio(part: Floats, whole: Floats) -> Floats:
    """Divide, with NaN where the whole is 0."""
    return np.divide(part, whole, out=np.full(np.shape(part), np.nan), where=whole > 0)


def holm(p: pd.Series) -> pd.Series:
    """Raise the p-values of several tests by Holm's method, so each can be held against ALPHA."""
    smallest_first = p.sort_values()
    n_tests_left = np.arange(len(p), 0, -1)
    raised = (smallest_first * n_tests_left).cummax().clip(upper=1)
    return raised.reindex(p.index)


def _intraclass_correlation(
    hits: Floats, tries: Floats, squares_of_tries: float, squares_of_groups: float
) -> float:
    """Return how far the tries of a group turn out alike, from 0 to 1.

    `hits` and `tries` have shape (n_groups,). The squares are the two sums in `ScoredRows.share`.
    """
    share = hits.sum() / tries.sum()
    n_groups = tries.sum() ** 2 / squares_of_groups
    # Only a group with the rarer outcome can show whether that comes in clumps.
    n_informative = (n_groups - 1) * min(share, 1 - share)
    if n_informative <= 0 or squares_of_groups <= squares_of_tries:
        return 1.0
    scatter = np.sum((hits - share * tries) ** 2) * n_groups / (n_groups - 1)
    excess = scatter / (share * (1 - share)) - squares_of_tries
    observed = np.clip(excess / (squares_of_groups - squares_of_tries), 0, 1)
    # One more such group is assumed, whose tries are all alike. It decides where few were seen.
    return float((n_informative * observed + 1) / (n_informative + 1))
