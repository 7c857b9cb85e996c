"""Which metrics suit what a model predicts, and what they are then called.

With one label, or one class in each row, many metrics are equal and some say nothing at all.
"""

from collections.abc import Iterable
from dataclasses import replace
from typing import Literal, NamedTuple

import pandas as pd

from mlcore.data.outcomes import outcome_of
from mlcore.metrics.catalogue import METRICS, Metric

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
_BY_ROW = (
    "example_f1",
    "example_precision",
    "example_recall",
    "jaccard",
    "alpha_evaluation",
    "subset",
)


class _PlainWords(NamedTuple):
    """What some metrics, which are equal for a target, are called there."""

    metrics: tuple[str, ...]
    title: str
    help: str


_PLAIN_WORDS: dict[Target, list[_PlainWords]] = {
    "one label": [
        _PlainWords(
            metrics=("micro_precision", "macro_precision"),
            title="Precision",
            help="Of the rows that are given the label, the share that have it.",
        ),
        _PlainWords(
            metrics=("micro_recall", "macro_recall"),
            title="Recall",
            help="Of the rows that have the label, the share that are given it.",
        ),
        _PlainWords(
            metrics=("micro_f1", "macro_f1"),
            title="F1",
            help="Balances precision and recall. It is high only if both are.",
        ),
        _PlainWords(
            metrics=(*_BY_ROW, "label_accuracy"),
            title="Accuracy",
            help="The share of rows that get the right answer.",
        ),
        _PlainWords(
            metrics=("hamming",),
            title="Error rate",
            help="The share of rows that get the wrong answer. Lower is better.",
        ),
        _PlainWords(
            metrics=("auc",),
            title="AUC",
            help=(
                "How often a row with the label is rated likelier than one without. "
                "Guessing gets 0.5."
            ),
        ),
        _PlainWords(
            metrics=("pr_auc",),
            title="PR AUC",
            help="The area under the precision-recall curve: the mean precision over all recalls.",
        ),
    ],
    "classes": [
        _PlainWords(
            metrics=(*_BY_ROW, "micro_f1", "micro_precision", "micro_recall"),
            title="Accuracy",
            help="The share of rows that get the right class.",
        ),
        _PlainWords(
            metrics=("average_precision",),
            title="Mean reciprocal rank",
            help="A row scores 1 if its class is rated likeliest, ½ if second, and so on.",
        ),
    ],
}


def target_of(Y: pd.DataFrame) -> Target:
    """Say what a table's labels are. Rows with no known label play no part."""
    if Y.shape[1] == 1:
        return "one label"
    values = Y.to_numpy()
    truth, known = values == 1, pd.notna(values)
    is_labelled = known.any(axis=1)
    return outcome_of([str(name) for name in Y.columns], truth[is_labelled], known[is_labelled])


def common_target(targets: Iterable[Target]) -> Target:
    """Return the target that several share, or else "labels", whose titles are true of any."""
    distinct = set(targets)
    return distinct.pop() if len(distinct) == 1 else "labels"


def suited_metrics(target: Target) -> tuple[str, ...]:
    """Return the names of the metrics that are worth showing, in the order to show them."""
    return _SUITED[target]


def meaningful_metrics(target: Target) -> tuple[str, ...]:
    """Return the names of those worth working out: the suited ones, and all of label sets."""
    return tuple(name for name in METRICS if name in _OF_LABEL_SETS or name in _SUITED[target])


def metric_for(name: str, target: Target) -> Metric:
    """Return one of `METRICS`, with the `title` and `help` that fit: "F1" for one label, say."""
    for words in _PLAIN_WORDS.get(target, ()):
        if name in words.metrics:
            return replace(METRICS[name], title=words.title, help=words.help)
    return METRICS[name]
