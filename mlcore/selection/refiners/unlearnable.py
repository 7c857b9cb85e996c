"""The refiner that sets aside the labels that cannot be learned, each with its reason."""

from dataclasses import replace

import numpy as np

from mlcore import chance
from mlcore.data.statistics import is_too_rare
from mlcore.evolution.fitness.vote_test import raise_margins
from mlcore.evolution.task import Task
from mlcore.selection.draft import SelectionDraft
from mlcore.selection.pool import Pool
from mlcore.support.arrays import Ints
from mlcore.support.checking_in import check_in

BY_CHANCE = "no rule for it does better than chance"
# Candidates are tried so many at a time, since the first few often settle every label.
_BATCH = 256


def set_aside_unlearnable_labels(draft: SelectionDraft) -> SelectionDraft:
    task, pool = draft.task, draft.candidates.pool
    if not task.settings.selects_rules:
        return draft
    lacking_rows = _lacking_rows(task)
    # Those are not tested, so they do not raise the bar for the others.
    like_chance = _like_chance(pool, replace(task, unlearnable=lacking_rows))
    reasons = lacking_rows | dict.fromkeys(like_chance.tolist(), BY_CHANCE)
    return replace(draft, task=replace(task, unlearnable=reasons))


def _like_chance(pool: Pool, task: Task) -> Ints:
    """Return the labels whose best rule chance can explain, given how many labels were tried."""
    labels = np.flatnonzero(task.vote_test.is_learnable)
    needed = chance.margin(len(labels), np.arange(1, len(labels) + 1))
    enough = needed.max(initial=0)
    margins = np.zeros(task.n_labels)
    for start in range(0, pool.size, _BATCH):
        if (margins[labels] >= enough).all():
            break
        check_in()
        some = pool.only(slice(start, start + _BATCH))
        raise_margins(task.vote_test, some.covers, some.lengths, some.forbidden, enough, margins)
    best_first = labels[np.argsort(-margins[labels], kind="stable")]
    passing = np.flatnonzero(margins[best_first] >= needed)
    return best_first[passing.max(initial=-1) + 1 :]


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
