"""How far a figure from some rows may be from that of all such rows: its 95% interval.

Rows are not always so many independent observations. A *weight* says how many people a row stands
for, and not how often it was seen. The rows of one *group*, such as a patient, tend to be right or
wrong together, and so do the labels of one row.

A share gets Wilson's interval, for the number of independent tries that its rows are worth. That
stays true with a handful of rows. Any other figure gets its interval by resampling whole groups.
"""

import math
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray
from scipy import sparse
from scipy.special import ndtr, ndtri, stdtrit

from mlcore.support.arrays import Floats

UPPER_QUANTILE = 0.975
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
    """How many independent tries would be as much evidence."""

    @property
    def value(self) -> float:
        return self.hits / self.tries if self.tries else math.nan

    @property
    def estimate(self) -> Estimate:
        """Wilson's interval."""
        if not self.tries:
            return Estimate(math.nan, math.nan, math.nan)
        z, share, n = float(ndtri(UPPER_QUANTILE)), self.value, self.worth
        middle = n * share + z * z / 2
        spread = z * math.sqrt(max(0.0, n * share * (1 - share)) + z * z / 4)
        low, high = (middle - spread) / (n + z * z), (middle + spread) / (n + z * z)
        return Estimate(share, max(0.0, low), min(1.0, high))

    @property
    def opposite(self) -> "Share":
        return self._replace(hits=self.tries - self.hits)


class ScoredRows:
    """The rows that figures come from. `weights` and `groups` have shape (n_rows,).

    Without `groups`, each row is a group of its own.
    """

    def __init__(self, weights: Floats, groups: NDArray[np.intp] | None = None) -> None:
        self.weights = weights
        self.groups = np.arange(len(weights))
        if groups is not None:
            _, self.groups = np.unique(groups, return_inverse=True)

    def only(self, rows: NDArray[Any]) -> "ScoredRows":
        return ScoredRows(self.weights[rows], self.groups[rows])

    def share(self, hits: NDArray[Any], tries: NDArray[Any]) -> Share:
        """Pool each row's count of hits, and of tries. Both have shape (n_rows,)."""
        rows = np.flatnonzero(tries)
        weights, groups = self.weights[rows], self.groups[rows]
        hits_by_group = np.bincount(groups, weights * hits[rows])
        tries_by_group = np.bincount(groups, weights * tries[rows])
        n_hits, n_tries = float(hits_by_group.sum()), float(tries_by_group.sum())
        if not n_tries:
            return Share(0.0, 0.0, 0.0)
        # Kish's (Σw)² / Σw², where Σw² is over single tries if they are independent, and over whole
        # groups if a group's tries all turn out alike. The truth lies in between.
        apart = float(weights**2 @ tries[rows])
        together = float(tries_by_group @ tries_by_group)
        likeness = _likeness(hits_by_group, tries_by_group, apart, together)
        return Share(n_hits, n_tries, n_tries**2 / (apart + likeness * (together - apart)))

    def cautious_share(self, hits: NDArray[Any], tries: NDArray[Any]) -> Share:
        """As `share`, for a test far out in the tail: it is worth no more than its scatter shows.

        Kish's figure is too high where the rarer outcome is that of the heavier rows.
        """
        if self._are_plain and tries.dtype == bool:  # The same result, many times faster.
            n_tries = int(np.count_nonzero(tries))
            return Share(int(np.count_nonzero(hits & tries)), n_tries, n_tries)
        share = self.share(hits, tries)
        if not 0 < share.hits < share.tries:
            return share._replace(hits=min(share.hits, share.tries))  # It may be off by rounding.
        errors = np.bincount(self.groups, self.weights * (hits - share.value * tries))
        variance = float(errors @ errors) / share.tries**2
        if variance * share.worth <= share.value * (1 - share.value):
            return share
        return share._replace(worth=share.value * (1 - share.value) / variance)

    def resampled_totals(self, counts: Any) -> Floats:
        """Return the weighted totals of some counts, and then those of each resample of the groups.

        `counts` has shape (n_rows, n_counts), and may be sparse. The result has shape
        (1 + N_RESAMPLES, n_counts). The resamples are always the same, so two figures that are
        made from them can be subtracted.
        """
        by_bundle = self._bundles @ counts
        return self._draws @ (by_bundle.toarray() if sparse.issparse(by_bundle) else by_bundle)

    def estimate(self, figures: Floats) -> Estimate:
        """Sum up a figure that was worked out from each row of `resampled_totals`."""
        value, resampled = float(figures[0]), figures[1:]
        by_bundle = self._bundles.sum(axis=1)
        n_groups = by_bundle.sum() ** 2 / (by_bundle @ by_bundle or 1)
        if n_groups < 2 or np.isnan(resampled).mean() > 1 - UPPER_QUANTILE:
            return Estimate(value, math.nan, math.nan)
        # Resamples of few groups spread too little. Hesterberg's (2015) expanded percentiles make
        # up for that, as Student's t does.
        upper = ndtr(stdtrit(n_groups - 1, UPPER_QUANTILE) * math.sqrt(n_groups / (n_groups - 1)))
        low, high = np.nanquantile(resampled, [1 - upper, upper])
        return Estimate(value, float(low), float(high))

    @cached_property
    def _are_plain(self) -> bool:
        """Whether each row counts once, and is a group of its own."""
        stand_alone = self.groups.max(initial=-1) + 1 == len(self.groups)
        return bool(stand_alone and (self.weights == 1).all())

    @cached_property
    def _bundles(self) -> sparse.csr_array:
        """Each row's weight in its bundle. Shape (n_bundles, n_rows)."""
        n_rows, n_groups = len(self.groups), self.groups.max(initial=0) + 1
        bundle_of_group = np.random.default_rng(0).permutation(n_groups) % MOST_BUNDLES
        places = bundle_of_group[self.groups], np.arange(n_rows)
        return sparse.csr_array((self.weights, places), (min(n_groups, MOST_BUNDLES), n_rows))

    @cached_property
    def _draws(self) -> NDArray[np.uint8]:
        """How often each resample takes each bundle, after a row that takes each once."""
        n_bundles = self._bundles.shape[0]
        chances = np.full(n_bundles, 1 / n_bundles)
        drawn = np.random.default_rng(0).multinomial(n_bundles, chances, N_RESAMPLES)
        return np.vstack([np.ones(n_bundles), drawn]).astype(np.uint8)


def ratio(part: Floats, whole: Floats) -> Floats:
    """Divide, with NaN where the whole is 0."""
    return np.divide(part, whole, out=np.full(np.shape(part), np.nan), where=whole > 0)


def _likeness(hits: NDArray[Any], tries: NDArray[Any], apart: float, together: float) -> float:
    """Return how far the tries of a group turn out alike, from 0 to 1: the intraclass correlation.

    `hits` and `tries` are each group's.
    """
    share, n_groups = hits.sum() / tries.sum(), tries.sum() ** 2 / together
    # Only a group with the rarer outcome can show whether that comes in clumps.
    n_telling = (n_groups - 1) * min(share, 1 - share)
    if n_telling <= 0 or together <= apart:
        return 1.0
    scatter = np.sum((hits - share * tries) ** 2) * n_groups / (n_groups - 1)
    seen = np.clip((scatter / (share * (1 - share)) - apart) / (together - apart), 0, 1)
    # One more such group is assumed, whose tries are all alike. It decides where few were seen.
    return float((n_telling * seen + 1) / (n_telling + 1))
