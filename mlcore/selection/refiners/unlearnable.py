"""The refiner that sets aside the labels that cannot be learned, each with its reason."""

from dataclasses import replace

import numpy as np

from mlcore.data.statistics import is_too_rare
from mlcore.evolution.fitness.vote_test import mark_supported_labels
from mlcore.evolution.task import Task
from mlcore.selection.draft import Draft

BY_CHANCE = "no rule for it does better than chance"


def set_aside_unlearnable_labels(draft: Draft) -> Draft:
    task, pool = draft.task, draft.candidates.pool
    if not task.selects_rules:
        return draft
    task = replace(task, unlearnable=_lacking_rows(task))
    is_supported = ~task.vote_test.is_learnable
    for start, stop in task.workers.slices(pool.size):
        some = pool.only(slice(start, stop))
        mark_supported_labels(
            task.vote_test, some.covers, some.lengths, some.forbidden, is_supported
        )
    by_chance = dict.fromkeys(np.flatnonzero(~is_supported).tolist(), BY_CHANCE)
    return replace(draft, task=replace(task, unlearnable={**task.unlearnable, **by_chance}))


def _lacking_rows(task: Task) -> dict[int, str]:
    """Return the labels that too few rows have, or that all have, with the reasons."""
    n_positive, n_known = task.originals(task.label_rows), task.originals(task.known_rows)
    reasons = {}
    for label in range(task.n_labels):
        if not n_positive[label]:
            reasons[label] = "no training row has it"
        elif n_positive[label] == n_known[label]:
            reasons[label] = "every training row has it"
        elif is_too_rare(n_positive[label], n_known[label]):
            reasons[label] = "too few training rows have it"
    return reasons
