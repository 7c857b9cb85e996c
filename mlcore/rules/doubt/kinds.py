"""Two kinds of doubt about a label: from too few rows, and from rows that disagree.

They are the epistemic and the aleatoric uncertainty of Senge and others (2014), "Reliable
classification", worked out for a binomial count.
"""

import math
from typing import NamedTuple

from scipy.special import rel_entr

_HALVINGS = 50  # A double has about this many bits.


class Doubts(NamedTuple):
    """Each is from 0 to 1, and so is their sum."""

    too_few_rows: float
    rows_disagree: float


def doubts(hits: float, n_rows: float) -> Doubts:
    """Split the doubt that is left when `hits` of `n_rows` have a label. Neither need be whole."""
    if n_rows == 0:
        return Doubts(too_few_rows=1.0, rows_disagree=0.0)
    present = _plausibility(hits / n_rows, n_rows)
    absent = _plausibility(1 - hits / n_rows, n_rows)
    return Doubts(too_few_rows=min(present, absent), rows_disagree=1 - max(present, absent))


def _plausibility(share: float, n_rows: float) -> float:
    """Return the most that min(L(θ), 2θ − 1) can be, for an outcome that a share of the rows has.

    L is the binomial likelihood, divided by its maximum. From the share upwards it falls, while
    2θ − 1 rises, so the answer is where they cross. Bisection finds that.
    """
    low, high = share, 1.0
    for _ in range(_HALVINGS):
        middle = (low + high) / 2
        if _relative_likelihood(middle, share, n_rows) > 2 * middle - 1:
            low = middle
        else:
            high = middle
    return max(0.0, 2 * high - 1)


def _relative_likelihood(theta: float, share: float, n_rows: float) -> float:
    divergence = rel_entr(share, theta) + rel_entr(1 - share, 1 - theta)
    return math.exp(-n_rows * divergence)
