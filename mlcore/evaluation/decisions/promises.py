"""Promises of the guidance, such as a precision: which to ask for, and whether they were kept."""

import math

import pandas as pd

from mlcore.evaluation.inspection import Inspection
from mlcore.evaluation.performance.row_counts import RowCounts
from mlcore.rules.guidance.statements import Guidance, Promise, PromiseMeasure


def to_reach(curve: pd.DataFrame, now: RowCounts) -> list[tuple[PromiseMeasure, float]]:
    """Return what to ask for to get to each point of a label's curve from `trade_offs`.

    That is a precision if the point is more precise than the label is `now`, and else a recall.
    """
    wishes: list[tuple[PromiseMeasure, float]] = []
    for hits, n_given, precision, recall in curve.itertuples(index=False):
        if not now.recall.hits or precision > now.precision.value:
            # One wrong row is added, since no number of rows could promise to be always right.
            wishes.append(("precision", _whole_percent_below(hits / (n_given + 1))))
        else:
            wishes.append(("recall", _whole_percent_below(recall)))
    return wishes


def _whole_percent_below(share: float) -> float:
    return max(0.01, math.floor(100 * share) / 100)


def clearly_broken(tried: Inspection, guidance: Guidance, promise: Promise) -> dict[str, float]:
    """Return the labels whose whole interval is on the wrong side of a promise, with their figures.

    They are judged on held-out rows, if there are any. A cost cannot be broken.
    """
    if promise.measure == "miss_cost":
        return {}
    broken = {}
    for label in tried.rules.labels:
        if guidance.promises_for(label).get(promise.measure) != promise:
            continue
        counts = tried.counts(tried.fairer_part, label)
        if promise.measure == "flags":
            figure = counts.flagged.estimate
            is_broken = figure.low > promise.value
        else:
            figure = getattr(counts, promise.measure).estimate
            is_broken = figure.high < promise.value
        if is_broken:
            broken[label] = figure.value
    return broken
