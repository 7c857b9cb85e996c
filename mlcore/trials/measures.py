"""The columns of a table of scores: every metric, the model's size, and its time."""

import re
from typing import NamedTuple

from mlcore.metrics import METRICS

SPREAD = "_sd"
"""Ends the name of the column that holds a measure's standard deviation over the folds."""

TOO_SLOW = "It passed the time limit"
"""Begins the `error` of a learner that ran out of time."""


class Measure(NamedTuple):
    title: str
    help: str
    is_loss: bool
    digits: int = 3


MEASURES = {name: Measure(own.title, own.help, own.is_loss) for name, own in METRICS.items()}
MEASURES["size"] = Measure(
    "Size",
    "Size counts the conditions of rules, the splits of trees, weights or stored values.",
    is_loss=True,
    digits=0,
)
MEASURES["seconds"] = Measure(
    "Seconds", "Processor time to fit one fold, without compiling.", is_loss=True, digits=2
)

_LOSS_WORDS = {"loss", "error", "seconds", "time", "size", "conditions"}
_SCORE_WORDS = {"accuracy", "precision", "recall", "f1", "jaccard", "auc"}


def is_loss(column: str) -> bool | None:
    """Say whether lower is better, also for other tools' names. None means that it is not known."""
    words = re.findall("[a-z0-9]+", column.lower())
    if (name := "_".join(words)) in MEASURES:
        return MEASURES[name].is_loss
    if _LOSS_WORDS.intersection(words):
        return True
    return False if _SCORE_WORDS.intersection(words) and not name.endswith(SPREAD) else None
