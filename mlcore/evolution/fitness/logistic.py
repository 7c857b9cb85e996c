"""The arithmetic of logistic loss, for models whose rules give points.

A model keeps the *odds* of each label in each row, and a rule's weight multiplies those of its rows
by e^weight. With a probability of p, a row's *residual* is y − p, and its *Hessian* p (1 − p).
"""

from typing import Any

import numpy as np
from scipy.special import logit

from mlcore.kernels import bitsets
from mlcore.kernels.bitsets import int64
from mlcore.kernels.compiling import inlined, routine
from mlcore.rules.estimates import estimated_rate
from mlcore.support.arrays import Bits, Floats, Ints

# In log odds. Where the Hessian is nearly 0, Newton's method would overshoot by far.
LONGEST_STEP = 2.0
# A kept rule's weight counts as at most this, and no odds pass the next. So a float32 holds them.
LARGEST_WEIGHT = 20.0
HIGHEST_ODDS = np.float32(1e30)
# Added to an intercept's Hessian, or a label that is never or always on would have no finite one.
INTERCEPT_DAMPING = 0.5

# Probabilities are summed as whole numbers of this many to 1. Those can be added in any order, so
# the compiler vectorises the loop.
_FIXED_POINT = np.float32(2**30)


def priors(label_rows: Bits, known_rows: Bits, n_rows: int) -> tuple[Floats, Floats]:
    """Return the labels' intercepts before any rule, and their odds, of shape (n_labels, n_rows).

    Where a label is unknown it is off, with odds of 0, so it never has a residual there.
    """
    intercepts = logit(
        estimated_rate(bitsets.count_rows(label_rows), bitsets.count_rows(known_rows))
    )
    odds = np.exp(intercepts).astype(np.float32)
    return intercepts, bitsets.unpack(known_rows, n_rows) * odds[:, None]


@routine
def newton_gain(residual: Any, hessian: Any, penalty: Any) -> Any:
    """Return the drop in deviance that a Newton step foresees for some rows: G² / (H + λ)."""
    return residual * residual / (abs(hessian) + penalty)


@routine
def newton_step(residual: Any, hessian: Any) -> float:
    return min(max(residual / hessian, -LONGEST_STEP), LONGEST_STEP)


@routine
def add_weight(odds: Floats, rows: Ints, weight: float) -> None:
    """Add a weight to one label's log odds in some rows."""
    factor = np.float32(np.exp(weight))
    for i in range(len(rows)):
        odds[rows[i]] = min(odds[rows[i]] * factor, HIGHEST_ODDS)


@routine
def refit_intercept(odds: Floats, positives: Bits) -> float:
    """Move one label's odds in all rows by a Newton step, and return the step."""
    expected, hessian = expected_in_all_rows(odds)
    step = newton_step(bitsets.count(positives) - expected, hessian + INTERCEPT_DAMPING)
    factor = np.float32(np.exp(step))
    for row in range(len(odds)):
        odds[row] = min(odds[row] * factor, HIGHEST_ODDS)
    return step


@inlined
def _in_fixed_point(odds: Any) -> tuple[int, int]:
    """Return a row's probability and its Hessian."""
    against = np.float32(1) / (np.float32(1) + odds)
    probability = _FIXED_POINT * (np.float32(1) - against)
    return int64(np.int32(probability)), int64(np.int32(probability * against))


@routine
def expected_in(odds: Floats, rows: Ints) -> tuple[Any, Any]:
    """Return how many of some rows are expected to have a label, and the sum of their Hessians."""
    expected = hessian = 0
    for i in range(len(rows)):
        probability, row_hessian = _in_fixed_point(odds[rows[i]])
        expected += probability
        hessian += row_hessian
    return expected / _FIXED_POINT, hessian / _FIXED_POINT


@routine
def expected_in_all_rows(odds: Floats) -> tuple[Any, Any]:
    expected = hessian = 0
    for row in range(len(odds)):
        probability, row_hessian = _in_fixed_point(odds[row])
        expected += probability
        hessian += row_hessian
    return expected / _FIXED_POINT, hessian / _FIXED_POINT
