"""Adding weighted rules to a model while they pay, and fitting their weights."""

from typing import NamedTuple

import numpy as np

from mlcore.evolution.fitness.f_scores import MOST_LABELS, Aim, new_aim
from mlcore.evolution.fitness.gradients import (
    Gradients,
    newton_step,
    publish_label,
    recentre,
    scale_odds,
    slope_of,
    weigh,
)
from mlcore.kernels.bitsets import Bits, Flags, Floats, Ints, int64, list_rows
from mlcore.kernels.compiling import kernel, routine
from mlcore.kernels.heap import entry, pop, push
from mlcore.support.checking_in import check_in

REFIT_WORK = 20
"""Refitting takes about as long as weighing this many candidates."""
SETTLED = 0.05
"""A weight that moves by less, which is about a point, needs no more refitting."""


class Votes(NamedTuple):
    """The rules chosen so far."""

    labels: Ints
    """For each candidate, the labels that it votes on, filled up with -1."""
    weights: Floats
    latest: Ints
    """For each label, the last of its votes, or -1. A vote is a flat place in `labels`."""
    before: Ints
    """For each vote, the one before it on the same label, or -1."""
    barred: Flags
    """As in a `Pool`."""
    limits: Floats
    """For each candidate, the lowest and the highest weight that it may have."""
    intercepts: Floats
    is_stale: Flags
    """For each label, whether its weights were still moving when they were last fitted."""
    hopes: Floats
    """For each candidate, its gain when it was last looked at."""
    taper: float
    """How fast the penalty eases off as a weight grows, which lets clear-cut rules speak up."""
    further_price: float
    """What a vote on a second or third label must gain."""
    slice_size: int
    """How many candidates to weigh between check-ins."""


@routine
def _refit(
    votes: Votes, covers: Bits, label: int, gradients: Gradients, rows: Ints, sweeps: int
) -> None:
    """Re-estimate a label's weights, one at a time."""
    votes.is_stale[label] = sweeps == 1
    for _ in range(sweeps):
        vote = votes.latest[label]
        while vote >= 0:
            i, j = vote // MOST_LABELS, vote % MOST_LABELS
            own, weight = rows[: list_rows(covers[i], rows)], votes.weights[i, j]
            slope, curvature = slope_of(gradients, label, covers[i], own)
            penalty = gradients.penalties[label] / (1 + votes.taper * weight * weight)
            step = newton_step(slope - penalty * weight, curvature + penalty)
            low, high = votes.limits[i, 0], votes.limits[i, 1]
            if votes.barred.shape[1]:
                low = max(low, 0.0) if votes.barred[i, 2 * label + 1] else low
                high = min(high, 0.0) if votes.barred[i, 2 * label] else high
            step = min(max(weight + step, low), high) - weight
            votes.weights[i, j] += step
            votes.is_stale[label] |= abs(step) > SETTLED
            scale_odds(gradients.odds[label], own, step)
            vote = votes.before[vote]
        votes.intercepts[label] += recentre(gradients, label)
    publish_label(gradients, label)


@routine
def _offer(
    cover: Bits, barred: Flags, gradients: Gradients, aim: Aim, further_price: float
) -> float:
    """Return what a cover would gain, and leave its best labels in `aim`."""
    weigh(cover, barred, gradients, aim)
    labels, gains = aim.labels, aim.terms
    gain = np.float64(gains[0])
    for j in range(1, MOST_LABELS):
        if gains[j] < further_price:
            labels[j] = -1
        else:
            gain += gains[j] - further_price
    return gain


def cast(votes: Votes, candidate: int, label: int) -> None:
    """Let a candidate vote on one more label, if it has room. `refit` finds the weight."""
    if (free := votes.labels[candidate] < 0).any():
        vote = candidate * MOST_LABELS + free.argmax()
        votes.labels.flat[vote] = label
        votes.before[vote], votes.latest[label] = votes.latest[label], vote


def add_rules(
    votes: Votes,
    covers: Bits,
    lengths: Ints,
    gradients: Gradients,
    price: float,
    room: int,
) -> int:
    """Add the candidates that pay the price for each condition. Return how many they take."""
    queue, done, n_queued, spent = np.empty(len(covers), np.int64), 0, 0, 0
    while done < len(covers) + len(gradients.odds):
        check_in()
        done, n_queued, spent = _add_slice(
            votes, covers, lengths, gradients, price, room, queue, (done, n_queued, spent)
        )
    return spent


def refit(votes: Votes, covers: Bits, lengths: Ints, gradients: Gradients) -> None:
    """Fit the weights of votes that were there from the start."""
    so_far, queue = (len(covers), 0, 0), np.empty(0, np.int64)
    votes.is_stale[:] = votes.latest >= 0
    while so_far[0] < len(covers) + len(gradients.odds):
        check_in()
        so_far = _add_slice(votes, covers, lengths, gradients, 0.0, 0, queue, so_far)


@kernel
def _add_slice(
    votes: Votes,
    covers: Bits,
    lengths: Ints,
    gradients: Gradients,
    price: float,
    room: int,
    queue: Ints,
    so_far: tuple[int, int, int],
) -> tuple[int, int, int]:
    """Go on from step `done`: line up each candidate, empty the queue, and refit each label."""
    aim, left = new_aim(gradients.belongs), votes.slice_size
    done, n_queued, spent = so_far
    while left > 0 and done < len(covers):
        i, done = done, done + 1
        # Gains mostly fall as the model grows, so a candidate that was far off is not looked at.
        is_hopeful = votes.hopes[i] > 0.7 * price * lengths[i]
        if votes.labels[i, 0] < 0 and lengths[i] <= room and is_hopeful:
            votes.hopes[i], left = (
                _offer(covers[i], votes.barred[i], gradients, aim, votes.further_price),
                left - 1,
            )
            if votes.hopes[i] > price * lengths[i]:
                n_queued = push(queue, n_queued, entry(votes.hopes[i] - price * lengths[i], i))
    while left > 0 and n_queued:
        i, n_queued = pop(queue, n_queued)
        if spent + lengths[i] > room:
            continue
        votes.hopes[i], left = (
            _offer(covers[i], votes.barred[i], gradients, aim, votes.further_price),
            left - 1,
        )
        net = votes.hopes[i] - price * lengths[i]
        if net > 0 and n_queued and entry(net, i) < queue[0]:
            n_queued = push(queue, n_queued, entry(net, i))
        elif net > 0:
            spent, left = spent + lengths[i], left - REFIT_WORK
            for j in range(MOST_LABELS):
                label = votes.labels[i, j] = aim.labels[j]
                if label >= 0:
                    vote = i * MOST_LABELS + j
                    votes.before[vote], votes.latest[label] = votes.latest[label], vote
                    _refit(votes, covers, label, gradients, aim.rows, int64(1))
    while left > 0 and done < len(covers) + len(gradients.odds):
        label = done - len(covers)
        if votes.is_stale[label]:
            _refit(votes, covers, label, gradients, aim.rows, int64(3))
            left -= REFIT_WORK
        done += 1
    return done, n_queued, spent
