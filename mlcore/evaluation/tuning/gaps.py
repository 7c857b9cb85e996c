"""Whether some settings score better or worse than others, beyond chance.

A gap in score has two kinds of luck in it: that of the seeds, and that of the rows it was scored
on. More seeds average out only the first, since they share rows, and by date they share all of
them. So the rows are dealt into bundles, the same for every seed, and each trial is also scored
without each bundle. That is the delete-a-group jackknife (Kott 2001). Unlike the resamples of
`metrics/uncertainty.py`, its few numbers can be stored with every trial.
"""

import math
from typing import NamedTuple

import numpy as np
from scipy.special import stdtrit

from mlcore.metrics.uncertainty import SCORE_DIGITS, UPPER_QUANTILE
from mlcore.support.arrays import Floats, Ints

# Student's t for so many is within a tenth of that for any more, and each costs a scoring.
N_BUNDLES = 20
# Two seeds too often agree by luck.
FEWEST_SEEDS = 3


class Gap(NamedTuple):
    """How much better some settings score than others."""

    gain: float
    """The mean over the seeds. Above 0 is better, for a loss too."""
    margin: float
    """The most that chance would gain or lose. It is NaN if there is too little to tell by."""

    @property
    def is_beyond_chance(self) -> bool:
        return abs(self.gain) > self.margin


def bundles_of(groups: Ints | None, n_rows: int) -> Ints:
    """Deal rows into bundles, with each group whole. Both arrays have shape (n_rows,)."""
    if groups is None:
        groups = np.arange(n_rows)
    bundle_of_group = np.random.default_rng(0).permutation(groups.max() + 1) % N_BUNDLES
    return bundle_of_group[groups]


def gap_of(gains: Floats, gains_without: Floats | None, n_tried: int) -> Gap:
    """Sum up what some settings gained over others, under the same seeds and on the same rows.

    `gains` has shape (n_seeds,). `gains_without` has them with each bundle of rows left out, and
    shape (n_seeds, n_bundles), with NaN where that left no row. `n_tried` counts the gaps that are
    looked at together: if none is real, at most one study in twenty has any beyond its margin
    (Bonferroni).
    """
    n_seeds = len(gains)
    gain = round(float(gains.mean()), SCORE_DIGITS) if n_seeds else math.nan
    if n_seeds < FEWEST_SEEDS or gains_without is None:
        return Gap(gain=gain, margin=math.nan)

    # The seeds' scatter holds some of the rows' luck too, so the sum errs on the side of caution.
    seed_variance = float(gains.round(SCORE_DIGITS).var(ddof=1)) / n_seeds
    # With few groups, all of a seed's rows may be in one bundle. The seed is left out with it.
    means_without = np.ma.masked_invalid(gains_without).mean(axis=0).filled(np.nan)
    shifts = (means_without - gains.mean()).round(SCORE_DIGITS)
    row_variance = float(shifts @ shifts)
    if gain and seed_variance == row_variance == 0:  # So few rows that all of them changed alike.
        return Gap(gain=gain, margin=math.nan)

    # Each variance gets Student's t for its own count (Banerjee 1961). Welch's one t for both lets
    # three times too many gaps through with three seeds.
    quantile = 1 - (1 - UPPER_QUANTILE) / n_tried
    seed_t = stdtrit(n_seeds - 1, quantile)
    # A bundle with no scored row shifts nothing, and does not count.
    row_t = stdtrit(max(1, np.count_nonzero(shifts) - 1), quantile)
    margin = math.sqrt(seed_t**2 * seed_variance + row_t**2 * row_variance)
    return Gap(gain=gain, margin=margin)
