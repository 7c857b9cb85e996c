"""Gradient boosting with given rules, so that later ones are judged on what is left to explain."""

import numpy as np

from mlcore.evolution.fitness.f_scores import new_aim
from mlcore.evolution.fitness.gradients import (
    Gradients,
    newton_step,
    publish_label,
    scale_odds,
    weigh,
)
from mlcore.kernels.bitsets import Bits, Flags, Floats, Ints, list_rows, sizes
from mlcore.kernels.compiling import kernel
from mlcore.kernels.heap import entry, pop, push

LEARNING_RATE, BOOSTING_RIDGE = 0.4, 100.0


def boosting_ridge(known_rows: Bits, copies: float) -> float:
    """The full penalty would silence every rule about a handful of rows."""
    return BOOSTING_RIDGE * min(copies, float(sizes(known_rows).mean()) / 150)


@kernel
def boost(
    covers: Bits,
    lengths: Ints,
    barred: Flags,
    hopes: Floats,
    gradients: Gradients,
    n_steps: int,
    rate: float,
) -> Ints:
    """Let the best covers each take a short step against the residuals. Return those that did."""
    queue, stepped = np.empty(len(covers), np.int64), np.empty(n_steps, np.int64)
    aim, n_queued, n_stepped = new_aim(gradients.belongs), 0, 0
    for i in range(len(covers)):
        if hopes[i] > 0:
            n_queued = push(queue, n_queued, entry(hopes[i], i))
    while n_queued and n_stepped < n_steps:
        i, n_queued = pop(queue, n_queued)
        gain = weigh(covers[i], barred[i], gradients, aim) * gradients.length_factor[lengths[i]]
        if n_queued and entry(gain, i) < queue[0]:
            n_queued = push(queue, n_queued, entry(gain, i))
            continue
        rows = aim.rows[: list_rows(covers[i], aim.rows)]
        for label in aim.labels:
            if label >= 0:
                curvature = aim.totals[2 * label + 1] + gradients.penalties[label]
                step = newton_step(rate * aim.totals[2 * label], curvature)
                scale_odds(gradients.odds[label], rows, step)
                publish_label(gradients, label)
        stepped[n_stepped] = i
        n_stepped += 1
    return stepped[:n_stepped]
