"""Gradient boosting with given rules, so that later ones are judged on what is left to explain."""

import numpy as np

from mlcore.evolution.fitness.aim import NO_LABEL, new_aim
from mlcore.evolution.fitness.gradients import Gradients, aim_at_best_labels, refresh_label
from mlcore.evolution.fitness.logistic import add_weight, newton_step, refit_intercept
from mlcore.kernels.bitsets import count_rows, list_rows
from mlcore.kernels.compiling import kernel
from mlcore.kernels.heap import entry, pop, push
from mlcore.support.arrays import Bits, Flags, Floats, Ints

# In average rows. A rule that covers this many gets half of the weight that they call for, so
# boosting prefers broad rules to lucky small ones.
RIDGE = 100.0
# In a table with fewer rows the ridge shrinks with them, or it would silence every rule.
FEW_ROWS = 150


def boosting_ridge(known_rows: Bits, copies: float) -> float:
    return RIDGE * min(copies, float(count_rows(known_rows).mean()) / FEW_ROWS)


@kernel
def boost(
    covers: Bits,
    lengths: Ints,
    forbidden: Flags,
    last_fitness: Floats,
    gradients: Gradients,
    n_steps: int,
    learning_rate: float,
) -> Ints:
    """Let the best rules each take a short step against the residuals, and return those that did.

    A step mostly lowers the others' fitness. So a rule is scored again only when it leads the
    queue, which starts from `last_fitness`, of shape (n_rules,).
    """
    aim = new_aim(gradients.positives)
    queue = np.empty(len(covers), np.int64)
    n_queued = 0
    for rule in range(len(covers)):
        if last_fitness[rule] > 0:
            n_queued = push(queue, n_queued, entry(last_fitness[rule], rule))

    stepped = np.empty(n_steps, np.int64)
    n_stepped = 0
    while n_queued and n_stepped < n_steps:
        rule, n_queued = pop(queue, n_queued)
        gain = aim_at_best_labels(gradients, covers[rule], forbidden[rule], aim)
        fitness = gain * gradients.per_condition[lengths[rule]]
        if n_queued and entry(fitness, rule) < queue[0]:
            n_queued = push(queue, n_queued, entry(fitness, rule))
            continue
        rows = aim.rows[: list_rows(covers[rule], aim.rows)]
        for label in aim.labels:
            if label != NO_LABEL:
                hessian = aim.hessians[label] + gradients.penalties[label]
                step = newton_step(learning_rate * aim.residuals[label], hessian)
                add_weight(gradients.odds[label], rows, step)
                refit_intercept(gradients.odds[label], gradients.positives[2 * label])
                refresh_label(gradients, label)
        stepped[n_stepped] = rule
        n_stepped += 1
    return stepped[:n_stepped]
