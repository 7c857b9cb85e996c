"""Which metrics suit what a model predicts, and what they are then called.

With one label, or one class in each row, many metrics are equal and some say nothing at all.
"""

from collections.abc import Iterable
from dataclasses import replace
from typing import Literal

import pandas as pd

from mlcore.data.outcomes import outcome_of
from mlcore.metrics.scoring import METRICS, Metric

Target = Literal["labels", "classes", "grades", "one label"]

_OF_LABEL_SETS = tuple(name for name, metric in METRICS.items() if not metric.needs_scores)
_OF_RANKED_LABELS = tuple(name for name, metric in METRICS.items() if metric.ranks_labels)

_SUITED: dict[Target, tuple[str, ...]] = {
    "labels": (*_OF_LABEL_SETS, *_OF_RANKED_LABELS),
    "classes": ("micro_f1", "macro_f1", "macro_precision", "macro_recall", "average_precision"),
    # A lower grade is never less likely than a higher one, so any model ranks them rightly.
    "grades": _OF_LABEL_SETS,
    "one label": ("micro_f1", "micro_precision", "micro_recall", "subset", "auc", "pr_auc"),
}

# Where a row is either wholly right or wholly wrong, each of these is the share that are right.
_BY_ROW = "example_f1 example_precision example_recall jaccard alpha_evaluation subset"

# The metrics that are equal for a target, their plain title, and their line of help.
_PLAIN_WORDS: dict[Target, list[tuple[str, str, str]]] = {
    "one label": [
        (
            "micro_precision macro_precision",
            "Precision",
            "Of the rows that are given the label, the share that have it.",
        ),
        (
            "micro_recall macro_recall",
            "Recall",
            "Of the rows that have the label, the share that are given it.",
        ),
        ("micro_f1 macro_f1", "F1", "Balances precision and recall. It is high only if both are."),
        (f"{_BY_ROW} label_accuracy", "Accuracy", "The share of rows that get the right answer."),
        ("hamming", "Error rate", "The share of rows that get the wrong answer. Lower is better."),
        (
            "auc",
            "AUC",
            "How often a row with the label is rated likelier than one without. Guessing gets 0.5.",
        ),
        (
            "pr_auc",
            "PR AUC",
            "The area under the precision-recall curve: the mean precision over all recalls.",
        ),
    ],
    "classes": [
        (
            f"{_BY_ROW} micro_f1 micro_precision micro_recall",
            "Accuracy",
            "The share of rows that get the right class.",
        ),
        (
            "average_precision",
            "Mean reciprocal rank",
            "A row scores 1 if its class is rated likeliest, ½ if second, and so on.",
        ),
    ],
}


def target_of(Y: pd.DataFrame) -> Target:
    """Say what a table's labels are. Rows with no known label play no part."""
    if Y.shape[1] == 1:
        return "one label"
    values = Y.to_numpy()
    known = pd.notna(values)
    rows = known.any(axis=1)
    return outcome_of([str(name) for name in Y.columns], (values == 1)[rows], known[rows])


def common_target(targets: Iterable[Target]) -> Target:
    """Return the target that several share, or else "labels", whose titles are true of any."""
    distinct = set(targets)
    return distinct.pop() if len(distinct) == 1 else "labels"


def suited_metrics(target: Target) -> tuple[str, ...]:
    """Return the names of the metrics that are worth showing, in the order to show them."""
    return _SUITED[target]


def meaningful_metrics(target: Target) -> tuple[str, ...]:
    """Return those that are worth working out: the suited ones, and their duplicates."""
    return tuple(name for name in METRICS if name in _OF_LABEL_SETS or name in _SUITED[target])


def metric_for(name: str, target: Target) -> Metric:
    """Return one of `METRICS`, with the `title` and `help` that fit: "F1" for one label, say."""
    for names, title, meaning in _PLAIN_WORDS.get(target, ()):
        if name in names.split():
            return replace(METRICS[name], title=title, help=meaning)
    return METRICS[name]
