"""Fitting rules' weights under logistic loss: boosting steps, and the final selection.

As under `any` voting, the selection asks a falling price for each condition, and so passes from the
smallest rule set to the largest. Gains are drops in deviance, as a Newton step foresees them.
"""

from typing import Any, NamedTuple

import numpy as np

from mlcore.compiling import kernel, routine
from mlcore.data.bitsets import Bits, Floats, Ints, fill, list_rows
from mlcore.evolution.heap import entry, pop, push
from mlcore.evolution.merit import MOST_LABELS, Scoring, best_labels, sum_gradients

LONGEST_STEP = 2.0


class Model(NamedTuple):
    """Labels x rows arrays, and the votes that led to the odds."""

    truth: Floats
    odds: Floats
    intercepts: Floats
    labels: Ints
    """For each candidate, the labels that it votes on, filled up with -1."""
    weights: Floats
    hopes: Floats
    """For each candidate, its gain when it was last looked at."""
    spent: Ints


@routine
def _scale_odds(odds: Floats, rows: Ints, step: float) -> None:
    factor = np.float32(np.exp(step))
    for i in range(len(rows)):
        odds[rows[i]] *= factor


@routine
def _publish(odds: Floats, truth: Floats, label: int, rows: Ints, gradients: Floats) -> None:
    for i in range(len(rows)):
        row = rows[i]
        against = np.float32(1) / (np.float32(1) + odds[row])
        gradients[row, 2 * label] = truth[row] - np.float32(1) + against
        gradients[row, 2 * label + 1] = against * (np.float32(1) - against)


@kernel
def boost(
    covers: Bits,
    lengths: Ints,
    hopes: Floats,
    scoring: Scoring,
    truth: Floats,
    odds: Floats,
    rate: float,
    n_steps: int,
) -> Ints:
    """Let the best covers each take a short step against the residuals. Return those that did."""
    queue, stepped = np.empty(len(covers), np.int64), np.empty(n_steps, np.int64)
    rows, totals = (
        np.empty(covers.shape[1] * 64, np.uint32),
        np.empty(scoring.gradients.shape[1], np.float32),
    )
    labels, gains = np.empty(MOST_LABELS, np.int64), np.empty(MOST_LABELS, np.float32)
    n_queued, n_stepped = 0, 0
    for i in range(len(covers)):
        if hopes[i] > 0:
            n_queued = push(queue, n_queued, entry(hopes[i], i))
    while n_queued and n_stepped < n_steps:
        i, n_queued = pop(queue, n_queued)
        own = rows[: sum_gradients(covers[i], scoring, rows, totals)]
        gain = best_labels(totals, scoring, labels, gains) * scoring.length_factor[lengths[i]]
        if n_queued and entry(gain, i) < queue[0]:
            n_queued = push(queue, n_queued, entry(gain, i))
            continue
        for label in labels:
            if label >= 0:
                step = rate * totals[2 * label] / (totals[2 * label + 1] + scoring.caution[label])
                _scale_odds(odds[label], own, min(max(step, -LONGEST_STEP), LONGEST_STEP))
                _publish(odds[label], truth[label], label, own, scoring.gradients)
        stepped[n_stepped] = i
        n_stepped += 1
    return stepped[:n_stepped]


@routine
def _slope(odds: Floats, truth: Floats, rows: Ints) -> tuple[float, float]:
    slope, curvature = np.float32(0), np.float32(0)
    for i in range(len(rows)):
        against = np.float32(1) / (np.float32(1) + odds[rows[i]])
        slope += truth[rows[i]] - np.float32(1) + against
        curvature += against * (np.float32(1) - against)
    return slope, curvature


@routine
def _newton(slope: float, curvature: float) -> float:
    return min(max(slope / curvature, -LONGEST_STEP), LONGEST_STEP)


@routine
def recentre(model: Model, label: int, everyone: Ints, scoring: Scoring, publish: bool) -> None:
    odds, truth = model.odds[label], model.truth[label]
    slope, curvature = _slope(odds, truth, everyone)
    # A faint prior keeps the intercept finite for a label that is never, or always, on.
    step = _newton(slope - 0.01 * model.intercepts[label], curvature + 0.01)
    model.intercepts[label] += step
    _scale_odds(odds, everyone, step)
    if publish:
        scoring.caution[label] = (
            scoring.tune[1]
            + scoring.tune[2]
            * (curvature / len(everyone)) ** scoring.tune[3]
            * (len(everyone) / 500) ** scoring.tune[7]
        )
        _publish(odds, truth, label, everyone, scoring.gradients)


@kernel
def recentre_all(model: Model, everyone: Ints, scoring: Scoring) -> None:
    for label in range(len(model.odds)):
        recentre(model, label, everyone, scoring, True)


@routine
def _refit(
    model: Model, covers: Bits, label: int, scoring: Scoring, work: Any, sweeps: int
) -> None:
    """Re-estimate a label's weights, one at a time."""
    rows, everyone = work[0], work[1]
    odds, truth, penalty = model.odds[label], model.truth[label], scoring.caution[label]
    for sweep in range(sweeps):
        for i in range(len(covers)):
            for j in range(MOST_LABELS if model.labels[i, 0] >= 0 else 0):
                if model.labels[i, j] == label:
                    own = rows[: list_rows(covers[i], rows)]
                    slope, curvature = _slope(odds, truth, own)
                    step = _newton(slope - penalty * model.weights[i, j], curvature + penalty)
                    model.weights[i, j] += step
                    _scale_odds(odds, own, step)
        recentre(model, label, everyone, scoring, sweep == sweeps - 1)


@routine
def _offer(model: Model, cover: Bits, scoring: Scoring, work: Any) -> float:
    """Return what a cover would gain, and leave its best labels and their gains in `work`."""
    rows, _, totals, labels, gains = work
    sum_gradients(cover, scoring, rows, totals)
    best_labels(totals, scoring, labels, gains)
    gain = 0.0
    for j in range(MOST_LABELS):
        if j and gains[j] < scoring.tune[4]:
            labels[j] = -1
        else:
            gain += gains[j] - (scoring.tune[4] if j else 0)
    return gain


@routine
def _vote(model: Model, covers: Bits, lengths: Ints, i: int, scoring: Scoring, work: Any) -> None:
    """Put a candidate in use, for the labels of its last offer."""
    rows, _, totals, labels, _ = work
    model.spent[0] += lengths[i]
    own = rows[: list_rows(covers[i], rows)]
    for j in range(MOST_LABELS):
        label = model.labels[i, j] = labels[j]
        if label >= 0:
            model.weights[i, j] = _newton(
                totals[2 * label], totals[2 * label + 1] + scoring.caution[label]
            )
            _scale_odds(model.odds[label], own, model.weights[i, j])
    for label in labels:
        if label >= 0:
            _refit(model, covers, label, scoring, work, np.int64(scoring.tune[5]))


@kernel
def settle_weights(
    model: Model,
    covers: Bits,
    lengths: Ints,
    costs: Floats,
    scoring: Scoring,
    price: float,
    budget: int,
    everyone: Ints,
) -> None:
    """Drop the rules that no longer pay the price, and add the candidates that do."""
    rows, queue = np.empty(covers.shape[1] * 64, np.uint32), np.empty(len(covers), np.int64)
    totals = np.empty(scoring.gradients.shape[1], np.float32)
    labels, gains = np.empty(MOST_LABELS, np.int64), np.empty(MOST_LABELS, np.float32)
    work = (rows, everyone, totals, labels, gains)
    for i in range(len(covers)):
        if model.labels[i, 0] < 0 or not scoring.tune[6]:
            continue
        model.spent[0] -= lengths[i]
        own = rows[: list_rows(covers[i], rows)]
        for j in range(MOST_LABELS):
            labels[j], model.labels[i, j] = model.labels[i, j], -1
            if labels[j] >= 0:
                _scale_odds(model.odds[labels[j]], own, -model.weights[i, j])
        for label in labels:
            if label >= 0:
                _refit(model, covers, label, scoring, work, np.int64(scoring.tune[5]))
        model.hopes[i] = _offer(model, covers[i], scoring, work)
        if model.hopes[i] > price * costs[i]:
            _vote(model, covers, lengths, i, scoring, work)
    n_queued = 0
    for i in range(len(covers)):
        # Gains mostly fall as the model grows, so a candidate that was far off is not looked at.
        if model.labels[i, 0] < 0 and model.hopes[i] > 0.3 * price * costs[i]:
            model.hopes[i] = _offer(model, covers[i], scoring, work)
            if model.hopes[i] > price * costs[i]:
                n_queued = push(queue, n_queued, entry(model.hopes[i] - price * costs[i], i))
    while n_queued:
        i, n_queued = pop(queue, n_queued)
        if model.spent[0] + lengths[i] > budget:
            continue
        model.hopes[i] = _offer(model, covers[i], scoring, work)
        net = model.hopes[i] - price * costs[i]
        if net > 0 and n_queued and entry(net, i) < queue[0]:
            n_queued = push(queue, n_queued, entry(net, i))
        elif net > 0:
            _vote(model, covers, lengths, i, scoring, work)
    for label in range(len(model.odds)):
        _refit(model, covers, label, scoring, work, np.int64(3))
