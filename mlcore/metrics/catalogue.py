"""Every metric: its name, its words for people, and how it is worked out."""

from collections.abc import Callable
from dataclasses import dataclass, field
from functools import partial
from typing import Any

from mlcore.metrics.confusion import Confusion
from mlcore.metrics.curves import Curves
from mlcore.metrics.label_ranking import LabelRanking
from mlcore.support.arrays import Floats

MetricBasis = Confusion | LabelRanking | Curves
"""What several metrics are worked out from. Making it is most of the work, so they share one."""


@dataclass(frozen=True)
class Metric:
    """A metric's description. A loss is better when lower."""

    title: str
    help: str
    measure: Callable[[Any], Floats] = field(repr=False)
    """Takes an instance of `made_from`, and gives one value, or several to average."""
    is_loss: bool = False
    made_from: type[MetricBasis] = field(default=Confusion, repr=False)

    @property
    def needs_scores(self) -> bool:
        """Whether it judges scores, such as probabilities, and not label sets."""
        return self.made_from is not Confusion

    @property
    def ranks_labels(self) -> bool:
        """Whether it judges the order of a row's labels."""
        return self.made_from is LabelRanking


METRICS: dict[str, Metric] = {
    "micro_f1": Metric(
        title="Micro F1",
        help="Balances precision and recall over all labels at once, so common labels count most.",
        measure=lambda confusion: confusion.by_label.pooled().f1(),
    ),
    "micro_precision": Metric(
        title="Micro precision",
        help="Of all the labels that were predicted, the share that are true.",
        measure=lambda confusion: confusion.by_label.pooled().precision(),
    ),
    "micro_recall": Metric(
        title="Micro recall",
        help="Of all the true labels, the share that were predicted.",
        measure=lambda confusion: confusion.by_label.pooled().recall(),
    ),
    "macro_f1": Metric(
        title="Macro F1",
        help="Each label's F1, averaged, so a rare label counts as much as a common one.",
        measure=lambda confusion: confusion.macro_average(confusion.by_label.f1()),
    ),
    "macro_precision": Metric(
        title="Macro precision",
        help="How often a label is true when it is predicted, averaged over labels.",
        measure=lambda confusion: confusion.macro_average(confusion.by_label.precision()),
    ),
    "macro_recall": Metric(
        title="Macro recall",
        help="How often a label is predicted when it is true, averaged over labels.",
        measure=lambda confusion: confusion.macro_average(confusion.by_label.recall()),
    ),
    "label_accuracy": Metric(
        title="Label accuracy",
        help=(
            "The share of yes/no decisions that are right. Its micro and macro averages are equal."
        ),
        measure=lambda confusion: 1 - confusion.hamming_losses(),
    ),
    "example_f1": Metric(
        title="Example F1",
        help="Balances precision and recall within each row, averaged over rows.",
        measure=lambda confusion: confusion.by_row.f1(),
    ),
    "example_precision": Metric(
        title="Example precision",
        help="The share of a row's predicted labels that are true, averaged over rows.",
        measure=lambda confusion: confusion.by_row.precision(),
    ),
    "example_recall": Metric(
        title="Example recall",
        help="The share of a row's true labels that were predicted, averaged over rows.",
        measure=lambda confusion: confusion.by_row.recall(),
    ),
    "jaccard": Metric(
        title="Jaccard",
        help="Of a row's labels that are true or predicted, the share that are both, on average.",
        measure=lambda confusion: confusion.by_row.jaccard(),
    ),
    "alpha_evaluation": Metric(
        title="α-evaluation (α = 2)",
        help="Each row's Jaccard score squared, so a partly right row earns less.",
        measure=lambda confusion: confusion.by_row.jaccard() ** 2,
    ),
    "hamming": Metric(
        title="Hamming loss",
        help="The share of yes/no decisions that are wrong. Lower is better.",
        measure=Confusion.hamming_losses,
        is_loss=True,
    ),
    "subset": Metric(
        title="Subset accuracy",
        help="The share of rows in which every label is right.",
        measure=lambda confusion: confusion.by_row.n_wrong() == 0,
    ),
    "one_error": Metric(
        title="One-error",
        help="How often a row's top-ranked label is not true. Lower is better.",
        measure=lambda ranking: 1 - ranking.precision_at(1),
        is_loss=True,
        made_from=LabelRanking,
    ),
    "coverage": Metric(
        title="Ranking coverage",
        help=(
            "The steps down a row's ranking that it takes to reach every true label. "
            "Lower is better."
        ),
        measure=LabelRanking.coverage,
        is_loss=True,
        made_from=LabelRanking,
    ),
    "ranking_loss": Metric(
        title="Ranking loss",
        help="How often a false label outranks a true one, a tie counting half. Lower is better.",
        measure=LabelRanking.loss,
        is_loss=True,
        made_from=LabelRanking,
    ),
    "average_precision": Metric(
        title="Average precision",
        help="Of the labels ranked at or above a true label, the share that are true, on average.",
        measure=LabelRanking.average_precision,
        made_from=LabelRanking,
    ),
    **{
        f"precision_at_{k}": Metric(
            title=f"Precision at {k}",
            help=f"How much of the top {k} of a row's ranking is true labels, averaged over rows.",
            measure=partial(LabelRanking.precision_at, k=k),
            made_from=LabelRanking,
        )
        for k in (1, 3, 5)
    },
    "auc": Metric(
        title="Macro AUC",
        help="How often a row with a label outranks a row without it, averaged over labels.",
        measure=lambda curves: curves.roc_areas,
        made_from=Curves,
    ),
    "pr_auc": Metric(
        title="Macro PR AUC",
        help="The area under each label's precision-recall curve, averaged over labels.",
        measure=lambda curves: curves.precision_recall_areas,
        made_from=Curves,
    ),
}
