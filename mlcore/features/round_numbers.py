"""Round thresholds. A rounder number is a multiple of a larger step: 1, 5, 10, 50 and so on."""

import numpy as np

from mlcore.kernels.bitsets import Flags, Floats, Ints
from mlcore.kernels.compiling import kernel, routine

FEW_CUTS = 4
"""So many of a column's roundest cuts are not rough at all."""
_N_STEPS, _SLACK = 24, 1e-9


@routine
def roundest(low: float, high: float) -> tuple[float, int]:
    """Return the roundest number from `low` to under `high`, and the rank of its step."""
    if low <= 0 < high:
        return 0.0, 1000
    top = 2 * int(np.floor(np.log10(max(abs(low), abs(high), 1e-290)))) + 1
    for rank in range(top, top - _N_STEPS, -1):
        step = 10.0 ** (rank >> 1) * (5 if rank & 1 else 1)
        multiple = np.ceil(low / step - _SLACK)
        if multiple < high / step - _SLACK:
            return (multiple + _SLACK) * step, rank
    return low, top - _N_STEPS


@routine
def snap(places: Ints, distinct: Floats, counts: Ints, common: float) -> None:
    """Move each cut to the roundest number that is nearer to it than to its neighbours.

    A cut is made after the distinct value at its place. One beside a common value stays.
    """
    before = -1
    for i in range(len(places)):
        place, after = places[i], places[i + 1] if i + 1 < len(places) else len(distinct) - 1
        first, last, before = (before + place) // 2 + 1, (place + after) // 2, place
        if first < last and max(counts[place], counts[place + 1]) < common:
            cut = roundest(distinct[first], distinct[last + 1])[0]
            while first < last and distinct[first + 1] <= cut:
                first += 1
            places[i] = first


def roughness(feature: Ints, is_cut: Flags, low: Floats, high: Floats) -> Floats:
    """Return the digits that it takes to pick each cut from its feature's equally round ones."""
    rough, cuts = np.zeros(len(feature), np.float32), np.flatnonzero(is_cut)
    keys = 4000 * feature[cuts] + 1000 - _ranks(low[cuts], high[cuts])
    ordered = np.sort(keys)
    n_as_round = ordered.searchsorted(keys, "right") - ordered.searchsorted(4000 * feature[cuts])
    rough[cuts] = np.log10(n_as_round / FEW_CUTS).clip(0)
    return rough


@kernel
def _ranks(low: Floats, high: Floats) -> Ints:
    ranks = np.empty(len(low), np.int64)
    for i in range(len(low)):
        ranks[i] = roundest(low[i], high[i])[1]
    return ranks
