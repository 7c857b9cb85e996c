"""Which thresholds are round. A rounder number is a multiple of a larger step: 1, 5, 10, 50, …

A step's *rank* is twice its power of ten, plus 1 for a step of five.
"""

import numpy as np

from mlcore.kernels.compiling import kernel, routine
from mlcore.support.arrays import Flags, Floats, Ints

# So many of a column's roundest cuts count as not rough at all, such as 20, 25, 30 and 35.
FEW_CUTS = 4

# 0 is a multiple of every step. A float's other ranks lie within ±620.
_RANK_OF_ZERO = 1000
# Twelve digits. Numbers that agree in more have no round one between them.
_RANKS_TRIED = 24
# In steps. It keeps 0.3 a multiple of 0.1, though their floats are not.
_SLACK = 1e-9
# The steps that are tried below a smaller number would underflow.
_SMALLEST = 1e-290


@routine
def roundest(low: float, high: float) -> tuple[float, int]:
    """Return the roundest number from `low` to just under `high`, and the rank of its step."""
    if low <= 0 < high:
        return 0.0, _RANK_OF_ZERO
    top_power = int(np.floor(np.log10(max(abs(low), abs(high), _SMALLEST))))
    top_rank = 2 * top_power + 1
    for rank in range(top_rank, top_rank - _RANKS_TRIED, -1):
        step = 10.0 ** (rank // 2) * (5 if rank % 2 else 1)
        multiple = np.ceil(low / step - _SLACK)
        if multiple < high / step - _SLACK:
            return (multiple + _SLACK) * step, rank
    return low, top_rank - _RANKS_TRIED


@routine
def snap_to_round_numbers(places: Ints, distinct: Floats, counts: Ints, bin_rows: float) -> None:
    """Move each cut, in place, to the roundest number that is nearer to it than to its neighbours.

    A cut is made after the distinct value at its place. One beside a value that fills a bin stays,
    since it sets that value apart.
    """
    previous = -1
    for i in range(len(places)):
        place = places[i]
        following = places[i + 1] if i + 1 < len(places) else len(distinct) - 1
        lowest = (previous + place) // 2 + 1
        highest = (place + following) // 2
        previous = place
        if lowest < highest and max(counts[place], counts[place + 1]) < bin_rows:
            cut, _ = roundest(distinct[lowest], distinct[highest + 1])
            place = lowest
            while place < highest and distinct[place + 1] <= cut:
                place += 1
            places[i] = place


def roughness(feature: Ints, is_cut: Flags, low: Floats, high: Floats) -> Floats:
    """Return how far each cut is from being one of its feature's roundest. Other terminals get 0.

    That is log₁₀(n / FEW_CUTS), where the feature has n cuts that are at least as round. All
    arrays have shape (n_terminals,).
    """
    cuts = np.flatnonzero(is_cut)
    # One key sorts the cuts by feature, and within that from the roundest.
    feature_key = 4 * _RANK_OF_ZERO * feature[cuts]
    keys = feature_key + _RANK_OF_ZERO - _ranks(low[cuts], high[cuts])
    sorted_keys = np.sort(keys)
    n_as_round = sorted_keys.searchsorted(keys, "right") - sorted_keys.searchsorted(feature_key)
    result = np.zeros(len(feature), np.float32)
    result[cuts] = np.log10(n_as_round / FEW_CUTS).clip(0)
    return result


@kernel
def _ranks(low: Floats, high: Floats) -> Ints:
    ranks = np.empty(len(low), np.int64)
    for i in range(len(low)):
        ranks[i] = roundest(low[i], high[i])[1]
    return ranks
