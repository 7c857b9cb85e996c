"""Fitting rules' weights under logistic loss: boosting steps, and the final selection.

The selection asks a falling price for each condition, and so passes from the smallest rule set to
the largest. Gains are drops in deviance, as a Newton step foresees them.
"""

from typing import Any, NamedTuple

import numpy as np

from mlcore.evolution.fitness import MOST_LABELS, Scoring, best_labels, sum_gradients
from mlcore.kernels.bitsets import Bits, Floats, Ints, int64, list_rows
from mlcore.kernels.compiling import kernel, routine
from mlcore.kernels.heap import entry, pop, push

LONGEST_STEP = 2.0
LEARNING_RATE = 0.4
LEAST_PENALTY = 0.1
FURTHER_LABEL_PRICE = 0.3
HIGHEST_ODDS, GRAINS = np.float32(1e30), np.float32(2**30)


class Fit(NamedTuple):
    """How far the labels are explained. `truth` and `odds` are labels x rows."""

    truth: Ints
    odds: Floats
    everyone: Ints
    ridge: float
    """A label's L2 penalty is worth this many of its average rows: noisy labels shrink most."""


class Votes(NamedTuple):
    """The rules chosen so far."""

    labels: Ints
    """For each candidate, the labels that it votes on, filled up with -1."""
    weights: Floats
    intercepts: Floats
    hopes: Floats
    """For each candidate, its gain when it was last looked at."""
    taper: float
    """How fast the penalty eases off as a weight grows, which lets clear-cut rules speak up."""


@routine
def _newton(slope: Any, curvature: Any) -> float:
    return min(max(slope / curvature, -LONGEST_STEP), LONGEST_STEP)


@routine
def _scale_odds(odds: Floats, rows: Ints, step: float) -> None:
    factor = np.float32(np.exp(step))
    for i in range(len(rows)):
        odds[rows[i]] = min(odds[rows[i]] * factor, HIGHEST_ODDS)


@routine
def _slope(fit: Fit, label: int, rows: Ints) -> tuple[Any, Any]:
    odds, truth = fit.odds[label], fit.truth[label]
    slope, curvature = np.float32(0), np.float32(0)
    for i in range(len(rows)):
        against = np.float32(1) / (np.float32(1) + odds[rows[i]])
        slope += np.float32(truth[rows[i]]) - np.float32(1) + against
        curvature += against * (np.float32(1) - against)
    return slope, curvature


@routine
def _publish(fit: Fit, label: int, rows: Ints, scoring: Scoring) -> tuple[float, float]:
    """Write some rows' gradients for a label, and return their sums."""
    odds, truth, slopes, curvatures = fit.odds[label], fit.truth[label], 0.0, 0.0
    for i in range(len(rows)):
        row = rows[i]
        against = np.float32(1) / (np.float32(1) + odds[row])
        slope = np.float32(truth[row]) - np.float32(1) + against
        curvature = against * (np.float32(1) - against)
        scoring.gradients[row, 2 * label] = slope
        scoring.gradients[row, 2 * label + 1] = curvature
        slopes, curvatures = slopes + slope, curvatures + curvature
    return slopes, curvatures


@routine
def _publish_label(fit: Fit, label: int, scoring: Scoring) -> None:
    slope, curvature = _publish(fit, label, fit.everyone, scoring)
    scoring.overall[2 * label], scoring.overall[2 * label + 1] = slope, curvature
    scoring.caution[label] = LEAST_PENALTY + fit.ridge * curvature / len(fit.everyone)


@kernel
def publish(fit: Fit, scoring: Scoring, part: int, n_parts: int) -> None:
    """Bring the gradients and penalties in `scoring` up to date."""
    n_labels = len(fit.odds)
    for label in range(n_labels * part // n_parts, n_labels * (part + 1) // n_parts):
        _publish_label(fit, label, scoring)


@routine
def _recentre(fit: Fit, label: int) -> float:
    """Move a label's intercept, and return by how much."""
    odds, truth = fit.odds[label], fit.truth[label]
    # Sums of whole numbers can be taken in any order, so the compiler vectorises this loop.
    slope, curvature = 0, 0
    for row in range(len(odds)):
        against = np.float32(1) / (np.float32(1) + odds[row])
        slope += int64(np.int32(GRAINS * (np.float32(truth[row]) - np.float32(1) + against)))
        curvature += int64(np.int32(GRAINS * against * (np.float32(1) - against)))
    # Damped, for a label that is never or always on.
    step = _newton(slope / GRAINS, curvature / GRAINS + 0.5)
    factor = np.float32(np.exp(step))
    for row in range(len(odds)):
        odds[row] = min(odds[row] * factor, HIGHEST_ODDS)
    return step


@kernel
def boost(
    fit: Fit, covers: Bits, lengths: Ints, hopes: Floats, scoring: Scoring, n_steps: int
) -> Ints:
    """Let the best covers each take a short step against the residuals. Return those that did."""
    queue, stepped = np.empty(len(covers), np.int64), np.empty(n_steps, np.int64)
    rows = np.empty(covers.shape[1] * 64, np.uint32)
    totals = np.empty(scoring.gradients.shape[1], np.float32)
    labels: Ints = np.empty(MOST_LABELS, np.int64)
    gains = np.empty(MOST_LABELS, np.float32)
    n_queued, n_stepped = 0, 0
    for i in range(len(covers)):
        if hopes[i] > 0:
            n_queued = push(queue, n_queued, entry(hopes[i], i))
    while n_queued and n_stepped < n_steps:
        i, n_queued = pop(queue, n_queued)
        sum_gradients(covers[i], scoring, rows, totals)
        gain = best_labels(totals, scoring, labels, gains) * scoring.length_factor[lengths[i]]
        if n_queued and entry(gain, i) < queue[0]:
            n_queued = push(queue, n_queued, entry(gain, i))
            continue
        own = rows[: list_rows(covers[i], rows)]
        for label in labels:
            if label >= 0:
                curvature = totals[2 * label + 1] + scoring.caution[label]
                step = _newton(LEARNING_RATE * totals[2 * label], curvature)
                _scale_odds(fit.odds[label], own, step)
                slope, curvature = _publish(fit, label, own, scoring)
                scoring.overall[2 * label] += slope - totals[2 * label]
                scoring.overall[2 * label + 1] += curvature - totals[2 * label + 1]
        stepped[n_stepped] = i
        n_stepped += 1
    for label in range(len(fit.odds)):
        _recentre(fit, label)
    return stepped[:n_stepped]


@routine
def _refit(
    fit: Fit, votes: Votes, covers: Bits, label: int, scoring: Scoring, rows: Ints, sweeps: int
) -> None:
    """Re-estimate a label's weights, one at a time."""
    for _ in range(sweeps):
        for i in range(len(covers)):
            for j in range(MOST_LABELS if votes.labels[i, 0] >= 0 else 0):
                if votes.labels[i, j] == label:
                    own, weight = rows[: list_rows(covers[i], rows)], votes.weights[i, j]
                    slope, curvature = _slope(fit, label, own)
                    penalty = scoring.caution[label] / (1 + votes.taper * weight * weight)
                    step = _newton(slope - penalty * weight, curvature + penalty)
                    votes.weights[i, j] += step
                    _scale_odds(fit.odds[label], own, step)
        votes.intercepts[label] += _recentre(fit, label)
    _publish_label(fit, label, scoring)


@routine
def _offer(cover: Bits, scoring: Scoring, work: Any) -> float:
    """Return what a cover would gain, and leave its gradients and best labels in `work`."""
    rows, totals, labels, gains = work
    sum_gradients(cover, scoring, rows, totals)
    best_labels(totals, scoring, labels, gains)
    gain = np.float64(gains[0])
    for j in range(1, MOST_LABELS):
        if gains[j] < FURTHER_LABEL_PRICE:
            labels[j] = -1
        else:
            gain += gains[j] - FURTHER_LABEL_PRICE
    return gain


@kernel
def add_rules(
    fit: Fit, votes: Votes, covers: Bits, lengths: Ints, scoring: Scoring, price: float, room: int
) -> int:
    """Add the candidates that pay the price for each condition. Return how many they take."""
    rows, queue = np.empty(covers.shape[1] * 64, np.uint32), np.empty(len(covers), np.int64)
    totals = np.empty(scoring.gradients.shape[1], np.float32)
    labels: Ints = np.empty(MOST_LABELS, np.int64)
    gains = np.empty(MOST_LABELS, np.float32)
    work, n_queued, spent = (rows, totals, labels, gains), 0, 0
    for i in range(len(covers)):
        # Gains mostly fall as the model grows, so a candidate that was far off is not looked at.
        if (
            votes.labels[i, 0] < 0
            and lengths[i] <= room
            and votes.hopes[i] > 0.3 * price * lengths[i]
        ):
            votes.hopes[i] = _offer(covers[i], scoring, work)
            if votes.hopes[i] > price * lengths[i]:
                n_queued = push(queue, n_queued, entry(votes.hopes[i] - price * lengths[i], i))
    while n_queued:
        i, n_queued = pop(queue, n_queued)
        if spent + lengths[i] > room:
            continue
        votes.hopes[i] = _offer(covers[i], scoring, work)
        net = votes.hopes[i] - price * lengths[i]
        if net > 0 and n_queued and entry(net, i) < queue[0]:
            n_queued = push(queue, n_queued, entry(net, i))
        elif net > 0:
            spent += lengths[i]
            for j in range(MOST_LABELS):
                votes.labels[i, j] = labels[j]
            for label in labels:
                if label >= 0:
                    _refit(fit, votes, covers, label, scoring, rows, int64(1))
    for label in range(len(fit.odds) if spent else 0):
        _refit(fit, votes, covers, label, scoring, rows, int64(3))
    return spent
