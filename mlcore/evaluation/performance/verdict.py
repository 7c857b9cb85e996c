"""How good a model is, in a few figures that need no training to read."""

import math
from typing import NamedTuple

import numpy as np

from mlcore.evaluation.inspection import Inspection
from mlcore.evaluation.performance import resampled_scores
from mlcore.evaluation.performance.row_counts import RowCounts
from mlcore.metrics.uncertainty import Estimate, Share
from mlcore.support.arrays import Floats
from mlcore.support.messages import counted
from mlcore.support.remembering import remembered

NO_FIGURE = "–"


class KeyFigure(NamedTuple):
    """A figure as it is shown. None of its texts holds a user's words."""

    title: str
    value: str
    interval: str
    detail: str
    """Such as the counts behind a share."""
    meaning: str
    """A line of help."""


@remembered
def key_figures(tried: Inspection) -> list[KeyFigure]:
    """Return the figures of the fairer rows that suit the model, and last its size."""
    rules = tried.rules
    counts = tried.counts(tried.fairer_part)
    if len(rules.labels) == 1:
        figures = _of_one_label(counts, tried.probabilities(tried.fairer_part)[:, 0])
    elif tried.target == "classes":
        figures = [
            _share_figure("Right", counts.recall, "The rows that get their true class.", "rows")
        ]
    else:
        figures = _of_several_labels(counts)
    size = KeyFigure(
        title="Size",
        value=counted(len(rules), "rule"),
        interval="",
        detail=counted(rules.n_conditions, "condition"),
        meaning="How much there is to read.",
    )
    return [*figures, size]


def percent(share: float) -> str:
    """Write a share. It is 0% or 100% only if it is exactly that."""
    if math.isnan(share):
        return NO_FIGURE
    if share in (0, 1) or 0.01 <= share <= 0.99:
        return f"{share:.0%}"
    return f"{min(max(share, 0.001), 0.999):.1%}"


def share_interval(share: Estimate) -> str:
    """Write a share's interval, as in 27–40%."""
    if math.isnan(share.value):
        return ""
    _, low, high = np.round(share, 9)  # An end that is 1 but for rounding must not read 99.9%.
    return f"{percent(low).removesuffix('%')}–{percent(high)}"


def share_text(share: Estimate) -> str:
    """Write a share with its interval, as in 33% (27–40%)."""
    interval = share_interval(share)
    return f"{percent(share.value)} ({interval})" if interval else NO_FIGURE


def counts_text(share: Share) -> str:
    return f"{share.hits:,.0f} of {share.tries:,.0f}"


def interval_text(estimate: Estimate, form: str) -> str:
    """Write an interval with a format such as ".2f", or return "" if it has no width.

    Resamples that all agree say only that the rows are too few or too alike.
    """
    _, low, high = estimate
    return f"{low:{form}}–{high:{form}}" if low < high else ""


def _of_several_labels(counts: RowCounts) -> list[KeyFigure]:
    return [
        _share_figure(
            "Found",
            counts.recall,
            meaning="Of the labels that the rows have, those that the rules give them: the recall.",
            unit="true labels",
        ),
        _share_figure(
            "Right",
            counts.precision,
            meaning="Of the labels that the rules give, those that are true: the precision.",
            unit="labels given",
        ),
    ]


def _of_one_label(counts: RowCounts, probabilities: Floats) -> list[KeyFigure]:
    """`probabilities` has shape (n_rows,)."""
    return [
        _share_figure(
            "Caught",
            counts.recall,
            meaning="Of the rows that have the label, those that the rules flag: the recall.",
        ),
        _share_figure(
            "Missed",
            counts.recall.opposite,
            meaning="Of the rows that have the label, those that the rules do not flag.",
        ),
        _share_figure(
            "Flagged",
            counts.flagged,
            meaning="Of all rows, those that the rules give the label to.",
        ),
        _share_figure(
            "Right",
            counts.precision,
            meaning="Of the flagged rows, those that have the label: the precision.",
        ),
        _number_figure(
            "Lift",
            counts.scored.estimate(resampled_scores.lift(counts)),
            form=".1f",
            detail="chance gives 1",
            meaning="How many times as common the label is among flagged rows as among all rows.",
        ),
        _number_figure(
            "AUC",
            counts.scored.estimate(resampled_scores.auc(counts, probabilities)),
            form=".2f",
            detail="chance gives 0.5",
            meaning="How often a row with the label gets a higher probability than one without it.",
        ),
    ]


def _share_figure(title: str, share: Share, meaning: str, unit: str = "") -> KeyFigure:
    return KeyFigure(
        title=title,
        value=percent(share.value),
        interval=share_interval(share.estimate),
        detail=f"{counts_text(share)} {unit}".strip(),
        meaning=meaning,
    )


def _number_figure(
    title: str, estimate: Estimate, form: str, detail: str, meaning: str
) -> KeyFigure:
    return KeyFigure(
        title=title,
        value=NO_FIGURE if math.isnan(estimate.value) else f"{estimate.value:{form}}",
        interval=interval_text(estimate, form),
        detail=detail,
        meaning=meaning,
    )
