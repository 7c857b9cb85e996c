"""Label powerset: each label set is a class, and the most precise rule that fires decides."""

import numpy as np

from mlcore.evolution.task import Task
from mlcore.kernels.bitsets import Flags, sizes
from mlcore.selection.pool import Pool
from mlcore.selection.rule_path import Selection, Sized
from mlcore.selection.selectors.cover import choose


def select_first(pool: Pool, task: Task) -> Sized:
    """Choose rules as if each class were a label, and then put them in order."""
    sets, by_class = task.by_label_set()
    pool = pool.with_always_true(1, task.all_rows)
    pool = pool._replace(barred=pool.barred[:, :0])  # Those that are left are barred from nothing.
    for _, chosen in choose(pool, by_class, np.zeros(1, np.int64)):
        yield _in_order(chosen, sets, pool, task)


def _in_order(chosen: Selection, sets: Flags, pool: Pool, task: Task) -> tuple[int, Selection]:
    """List the rules that decide some training row, and last the commonest label set."""
    covers, lengths, *_ = pool
    classes: dict[int, int] = {}
    for vote in np.argsort(-chosen.weights, kind="stable"):
        if lengths[chosen.candidates[vote]]:
            classes.setdefault(chosen.candidates[vote], chosen.labels[vote])
    listed = list(classes.items())
    while listed and listed[-1][1] == 0:
        listed.pop()
    if sets[0].any():
        listed.append((len(covers) - 1, 0))
    left, given, size = task.all_rows.copy(), np.zeros_like(task.label_rows), 0
    votes: list[tuple[int, int, float]] = []
    for candidate, own_class in listed:
        decided, labels = covers[candidate] & left, np.flatnonzero(sets[own_class])
        if decided.any() or not lengths[candidate]:
            left, size = left ^ decided, size + int(lengths[candidate])
            given[labels] |= decided
            chances = (sizes(task.label_rows[labels] & decided) + 0.5) / (sizes(decided) + 1)
            own = zip(labels.tolist(), chances.round(4).clip(1e-4).tolist(), strict=True)
            votes += [(candidate, *vote) for vote in own] or [(candidate, -1, 1.0)]
    candidates, labels, weights = np.reshape(votes, (-1, 3)).T
    baselines = (sizes(task.label_rows & ~given) + 0.5) / (task.n_rows - sizes(given) + 1)
    return size, Selection(
        candidates.astype(int), labels.astype(int), weights, baselines, is_ordered=True
    )
