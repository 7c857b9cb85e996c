"""Which final selection suits a run's voting and its labels."""

from mlcore.evolution.task import Task
from mlcore.selection.pool import Pool, Selector
from mlcore.selection.rule_path import Sized
from mlcore.selection.selectors.cover import select_any
from mlcore.selection.selectors.label_sets import select_first
from mlcore.selection.selectors.rule_list import select_classes
from mlcore.selection.selectors.scorecard import select_weighted

FAR_PAST = 2**30
"""An always-true candidate is past the pool's end, and must stay so if the pool grows later."""

_FOR_LABELS: dict[str, Selector] = {
    "any": select_any,
    "weighted": select_weighted,
    "first": select_first,
}
_FOR_CLASSES = _FOR_LABELS | {"any": select_classes, "first": select_classes}


def select_rules(pool: Pool, task: Task) -> Sized:
    select = (_FOR_CLASSES if task.outcome == "classes" else _FOR_LABELS)[task.settings.voting]
    for size, selection in select(pool, task):
        members = selection.candidates + FAR_PAST * (selection.candidates >= len(pool.covers))
        own = selection._replace(candidates=members, outcome=task.outcome)
        yield size + task.guide.n_kept_conditions, own
