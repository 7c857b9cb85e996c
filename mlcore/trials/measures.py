"""The columns of a table of scores: every metric, the model's size, and its time."""

import re
from collections.abc import Iterable
from typing import NamedTuple

from mlcore import metrics
from mlcore.data.dataset import Dataset
from mlcore.metrics import METRICS, Target

SPREAD = "_sd"
"""Ends the name of the column that holds a measure's standard deviation over the folds."""

TOO_SLOW = "It passed the time limit"
"""Begins the `error` of a learner that ran out of time."""


class Measure(NamedTuple):
    """How a column of scores is shown and compared."""

    title: str
    help: str
    is_loss: bool
    """Whether lower is better."""
    digits: int = 3
    """Those after the decimal point."""


_COSTS = {
    "size": Measure(
        title="Size",
        help="Size counts the conditions of rules, the splits of trees, weights or stored values.",
        is_loss=True,
        digits=0,
    ),
    "seconds": Measure(
        title="Seconds",
        help="Processor time to fit one fold, without compiling.",
        is_loss=True,
        digits=2,
    ),
}


def _measures(names: Iterable[str], target: Target) -> dict[str, Measure]:
    """Return some metrics, in the words that suit a target, and then the costs."""
    measures = {}
    for name in names:
        metric = metrics.metric_for(name, target)
        measures[name] = Measure(title=metric.title, help=metric.help, is_loss=metric.is_loss)
    return measures | _COSTS


MEASURES = _measures(METRICS, "labels")


def scored_metrics(data: Dataset) -> tuple[str, ...]:
    """Return the names of the metrics that a trial on some data works out, and keeps."""
    return metrics.meaningful_metrics(_target_of_any_learner(data))


def suited_measures(datasets: Iterable[Dataset]) -> dict[str, Measure]:
    """Return the measures to offer for a comparison, with the titles that fit all of its data."""
    targets = {_target_of_any_learner(data) for data in datasets}
    target = metrics.common_target(targets)
    names = [
        name
        for name in metrics.suited_metrics(target)
        if all(name in metrics.meaningful_metrics(each) for each in targets)
    ]
    return _measures(names, target)


def _target_of_any_learner(data: Dataset) -> Target:
    """Take classes for labels, since some learners give a row several classes or none."""
    target = metrics.target_of(data.Y)
    return "labels" if target == "classes" else target


# Words in the names that other tools give their columns.
_LOSS_WORDS = {"loss", "error", "seconds", "time", "size", "conditions"}
_SCORE_WORDS = {"accuracy", "precision", "recall", "f1", "jaccard", "auc"}


def is_loss(column: str) -> bool | None:
    """Say whether lower is better, also for other tools' names. None means that it is not known."""
    words = re.findall("[a-z0-9]+", column.lower())
    name = "_".join(words)
    if name in MEASURES:
        return MEASURES[name].is_loss
    if _LOSS_WORDS.intersection(words):
        return True
    if _SCORE_WORDS.intersection(words) and not name.endswith(SPREAD):
        return False
    return None
