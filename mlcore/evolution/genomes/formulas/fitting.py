"""The two steps of a formula's local search: picking a weighted variable, and cutting the sum."""

import math
from typing import Any, NamedTuple

import numpy as np

from mlcore.evolution.fitness.hits import f_score, held_to_precision
from mlcore.evolution.genomes.formulas.genome import Terminals, stored_values
from mlcore.evolution.genomes.formulas.numbers import number_symbol
from mlcore.kernels.bitsets import int64
from mlcore.kernels.compiling import routine
from mlcore.support.arrays import Floats, Ints

# A sum is cut between two of so many even bins, which spares sorting it.
N_BINS = 128
# The columns of `Target.bins`, and those of `Target.by_row`.
N_BIN_COLUMNS, N_ROW_COLUMNS = 4, 3
_ROWS, _HITS, _LEAST, _MOST = range(N_BIN_COLUMNS)
IS_IN_PLAY, _REST, _RESIDUAL = range(N_ROW_COLUMNS)
# A cut is rounded to a step of at most this share of the gap that it lies in, and so stays inside.
_SHARE_OF_GAP = 0.8
# Relative to their size, values that vary less than this are constant but for rounding.
_CONSTANT_REST = 1e-20
_CONSTANT_VARIABLE = 1e-12


class FittingTarget(NamedTuple):
    """What one search is after, and its buffers."""

    rows: Ints
    """The rows in play."""
    y: Floats
    """1 where a row in play is positive, and otherwise 0. Shape (n_rows,)."""
    n_positive: float
    beta_squared: np.float32
    price: np.float32
    min_precision: np.float32
    min_coverage: int
    by_row: Floats
    """All 0 for a row that is not in play. Shape (n_rows, N_ROW_COLUMNS)."""
    bins: Floats
    """Shape (N_BINS, N_BIN_COLUMNS)."""


@routine
def merit_of(hits: float, n_covered: float, length: int, target: FittingTarget) -> Any:
    """Return a formula's F-score, which its local search goes by under any fitness."""
    if n_covered < target.min_coverage:
        return 0.0
    net_hits = hits - target.price * np.float32(length)
    merit = f_score(net_hits, n_covered, target.n_positive, target.beta_squared)
    return held_to_precision(merit, hits, n_covered, target.min_precision)


@routine
def best_cut(values: Floats, length: int, target: FittingTarget) -> tuple[float, int]:
    """Return the merit of a sum's best cut, and the symbol of a number that moves that cut to 0.

    The merit is -inf if the sum is constant or not finite.
    """
    least, most = np.inf, -np.inf
    for row in target.rows:
        if not np.isfinite(values[row]):
            return -np.inf, int64(0)
        least = min(least, values[row])
        most = max(most, values[row])
    bins_per_unit = (N_BINS - 1) / (most - least)
    if not 0 < bins_per_unit < np.inf:
        return -np.inf, int64(0)

    bins = target.bins
    for b in range(N_BINS):
        bins[b, _ROWS] = bins[b, _HITS] = 0.0
        bins[b, _LEAST] = np.inf
        bins[b, _MOST] = -np.inf
    for row in target.rows:
        b = int((values[row] - least) * bins_per_unit)
        bins[b, _ROWS] += 1
        bins[b, _HITS] += target.y[row]
        bins[b, _LEAST] = min(bins[b, _LEAST], values[row])
        bins[b, _MOST] = max(bins[b, _MOST], values[row])

    # Lower the cut bin by bin. The best lies between the values `low` and `high`.
    best_merit, low, high = -np.inf, least, most
    hits, n_covered, least_covered = 0.0, 0.0, most
    for b in range(N_BINS - 1, -1, -1):
        if not bins[b, _ROWS]:
            continue
        merit = merit_of(hits, n_covered, length, target)
        if n_covered and merit > best_merit:
            best_merit, low, high = merit, bins[b, _MOST], least_covered
        hits += bins[b, _HITS]
        n_covered += bins[b, _ROWS]
        least_covered = bins[b, _LEAST]

    middle, gap = low / 2 + high / 2, high - low
    first_digit = math.floor(math.log10(abs(middle) + gap))
    last_digit = math.floor(math.log10(_SHARE_OF_GAP * gap))
    return best_merit, number_symbol(-middle, first_digit - last_digit + 1)


@routine
def best_variable(
    rest: Floats, target: FittingTarget, terminals: Terminals, first: int, width: int
) -> tuple[int, float]:
    """Return the variable to add to the `rest` of a formula, or -1, and its weight.

    Each of `width` variables from the `first` on is tried in a least-squares fit of y on it and the
    rest. Its weight is relative to the rest's, which must come out positive.
    """
    n, by_row = len(target.rows), target.by_row
    rest_mean = rest_spread = covariation = 0.0
    for row in target.rows:
        rest_mean += rest[row] / n
    for row in target.rows:
        rest_spread += (rest[row] - rest_mean) ** 2
        covariation += (rest[row] - rest_mean) * target.y[row]
    is_alone = not rest_spread > _CONSTANT_REST * n * rest_mean * rest_mean
    if is_alone:
        rest_spread = np.inf  # Then the rest drops out of every formula below.
    rest_slope = covariation / rest_spread
    for row in target.rows:
        centred = rest[row] - rest_mean
        by_row[row, _REST] = centred
        by_row[row, _RESIDUAL] = target.y[row] - target.n_positive / n - rest_slope * centred

    best, best_weight, best_gain = -1, 0.0, 0.0
    n_variables = len(terminals.starts) - 1
    for step in range(min(width, n_variables)):
        variable = (first + step) % n_variables
        rows, values = stored_values(terminals, variable)
        total = squares = with_rest = with_residual = 0.0
        for i in range(len(rows)):
            value = values[i] * by_row[rows[i], IS_IN_PLAY]
            total += value
            squares += value * value
            with_rest += value * by_row[rows[i], _REST]
            with_residual += value * by_row[rows[i], _RESIDUAL]
        # What is left of its sum of squares, once its mean and the rest are taken out.
        own_spread = squares - total * total / n - with_rest * with_rest / rest_spread
        weight = with_residual / own_spread
        gain = with_residual * with_residual / own_spread
        rest_weight = abs(weight) if is_alone else rest_slope - weight * with_rest / rest_spread
        if own_spread > _CONSTANT_VARIABLE * squares and gain > best_gain and rest_weight > 0:
            best, best_weight, best_gain = variable, weight / rest_weight, gain
    return best, best_weight
