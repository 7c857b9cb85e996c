"""Label powerset: each label set is a class, and the most precise rule that fires decides."""

from collections.abc import Iterator

import numpy as np

from mlcore.evolution.task import Task
from mlcore.kernels.bitsets import count_rows
from mlcore.rules.estimates import as_weights, estimated_rate
from mlcore.selection.pool import Pool
from mlcore.selection.selectors.cover.select import cover_labels
from mlcore.selection.sizes import Selection, Sized
from mlcore.support.arrays import Flags

# `Task.by_label_set` puts this set first. A row that meets no rule gets it.
COMMONEST = 0


def select_label_sets(pool: Pool, task: Task) -> Iterator[Sized]:
    """Choose rules as if each set were a label, and then put them in order."""
    sets, by_set = task.by_label_set()
    # Here a ban is on all labels, so the candidates that broke one are gone, and the rest are free.
    pool = pool._replace(forbidden=pool.forbidden[:, :0]).with_always_true(1, task.all_rows)
    # A rule that has passed its test beats the commonest set, which its rows would get otherwise.
    # So it is not charged its luck.
    for _, chosen in cover_labels(pool, by_set, np.array([COMMONEST]), luck_share=0.0):
        yield _as_selection(_in_order(chosen, sets, pool), sets, pool, task)


def _in_order(chosen: Selection, sets: Flags, pool: Pool) -> list[tuple[int, int]]:
    """List each chosen candidate with its best set, from the most precise, and last the default."""
    best_set: dict[int, int] = {}
    for vote in np.argsort(-chosen.weights, kind="stable"):
        candidate = chosen.candidates[vote]
        if pool.lengths[candidate]:
            best_set.setdefault(candidate, chosen.labels[vote])
    rules = list(best_set.items())
    while rules and rules[-1][1] == COMMONEST:  # Its rows would get that set anyway.
        rules.pop()
    if sets[COMMONEST].any():
        always_true = pool.size - 1
        rules.append((always_true, COMMONEST))
    return rules


def _as_selection(rules: list[tuple[int, int]], sets: Flags, pool: Pool, task: Task) -> Sized:
    """Leave out the rules that decide no training row, and estimate the others' probabilities."""
    undecided = task.all_rows.copy()
    given = np.zeros_like(task.label_rows)
    candidates, labels, weights = list[int](), list[int](), list[float]()
    size = 0
    for candidate, label_set in rules:
        decided = pool.covers[candidate] & undecided
        if pool.lengths[candidate] and not decided.any():
            continue
        its_labels = np.flatnonzero(sets[label_set])
        undecided ^= decided
        given[its_labels] |= decided
        size += int(pool.lengths[candidate])
        rates = estimated_rate(
            count_rows(task.label_rows[its_labels] & decided), count_rows(decided)
        )
        candidates += [candidate] * max(1, len(its_labels))
        labels += its_labels.tolist() or [-1]
        weights += as_weights(rates).tolist() or [1.0]
    return size, Selection(
        candidates=np.array(candidates, int),
        labels=np.array(labels, int),
        weights=np.array(weights),
        baselines=estimated_rate(
            count_rows(task.label_rows & ~given), task.n_rows - count_rows(given)
        ),
        is_ordered=True,
    )
