"""Which selector suits a run's voting and its labels."""

from collections.abc import Iterator

from mlcore.evolution.task import Task
from mlcore.selection.pool import Pool
from mlcore.selection.selectors.cover.select import select_cover
from mlcore.selection.selectors.label_sets import select_label_sets
from mlcore.selection.selectors.rule_list.select import select_rule_list
from mlcore.selection.selectors.scorecard.select import select_scorecard
from mlcore.selection.sizes import Selector, Sized

_FOR_LABELS: dict[str, Selector] = {
    "any": select_cover,
    "weighted": select_scorecard,
    "first": select_label_sets,
}
_FOR_CLASSES = _FOR_LABELS | {"any": select_rule_list, "first": select_rule_list}


def select_rules(pool: Pool, task: Task) -> Iterator[Sized]:
    """The usual selector. Its sizes count the kept rules' conditions too."""
    by_voting = _FOR_CLASSES if task.outcome == "classes" else _FOR_LABELS
    for size, selection in by_voting[task.settings.voting](pool, task):
        yield size + task.guide.n_kept_conditions, selection._replace(outcome=task.outcome)
