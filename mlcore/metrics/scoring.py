"""Scores of predicted label sets, of each row's ranking of the labels, and of rankings of rows.

docs/comparing.md says how ties and 0/0 are scored. No score depends on the order of the columns.
A true label may be NaN, for unknown, and is then left out with whatever was predicted for it.
With `sample_weight`, a row of weight 2 counts as two rows would.
"""

from collections.abc import Iterable, Sequence
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

from mlcore.metrics.catalogue import METRICS, Metric, MetricBasis
from mlcore.metrics.confusion import Confusion
from mlcore.metrics.label_ranking import LabelRanking
from mlcore.support.arrays import Floats
from mlcore.support.errors import DataError


def score(name: str, Y: ArrayLike, predicted: ArrayLike, sample_weight: Any = None) -> float:
    """Return one of `METRICS`. `predicted` holds 0 and 1, or scores if the metric needs them.

    Both matrices have shape (n_rows, n_labels), and the weights (n_rows,).
    """
    metric = _metric_named(name)
    return _score_from(metric, metric.made_from(Y, predicted, sample_weight))


def evaluate(
    Y: ArrayLike,
    predicted: ArrayLike,
    scores: ArrayLike | None = None,
    sample_weight: Any = None,
    names: Iterable[str] = METRICS,
) -> dict[str, float]:
    """Return every metric, or those in `names`. Without `scores`, any that needs them is left out.

    The matrices have shape (n_rows, n_labels), and the weights (n_rows,).
    """
    bases: dict[type[MetricBasis], MetricBasis] = {}
    results = {}
    for name in names:
        metric = _metric_named(name)
        answers = scores if metric.needs_scores else predicted
        if answers is None:
            continue
        if metric.made_from not in bases:
            bases[metric.made_from] = metric.made_from(Y, answers, sample_weight)
        results[name] = _score_from(metric, bases[metric.made_from])
    return results


def alpha_evaluation(
    Y: ArrayLike, predicted: ArrayLike, alpha: float, sample_weight: Any = None
) -> float:
    """Return the mean over rows of the Jaccard score to the power `alpha`."""
    if not alpha > 0:
        raise DataError(f"alpha must be above 0, not {alpha}.")
    confusion = Confusion(Y, predicted, sample_weight)
    return _mean(confusion.by_row.jaccard() ** alpha, confusion.weights)


def precision_at(Y: ArrayLike, scores: ArrayLike, k: int, sample_weight: Any = None) -> float:
    """Return the mean number of true labels among a row's `k` best scored, divided by `k`."""
    if k < 1:
        raise DataError(f"k must be at least 1, not {k}.")
    ranking = LabelRanking(Y, scores, sample_weight)
    return _mean(ranking.precision_at(k), ranking.weights)


def label_scores(
    Y: ArrayLike, predicted: ArrayLike, names: Sequence[str], weights: Any = None
) -> pd.DataFrame:
    """Return each label's confusion counts, precision, recall and F1, indexed by its name."""
    confusion = Confusion(Y, predicted, weights)
    counts = confusion.by_label
    columns = {
        "tp": counts.tp,
        "fp": counts.fp,
        "fn": counts.fn,
        "tn": confusion.n_known - counts.tp - counts.fp - counts.fn,
        "precision": counts.precision(),
        "recall": counts.recall(),
        "f1": counts.f1(),
    }
    return pd.DataFrame(columns, pd.Index(names, name="label"))


def _metric_named(name: str) -> Metric:
    if name not in METRICS:
        raise DataError(f"There is no metric {name!r}. Choose from {', '.join(METRICS)}.")
    return METRICS[name]


def _score_from(metric: Metric, basis: MetricBasis) -> float:
    if not basis.n_rows:
        return np.nan
    return _mean(metric.measure(basis), basis.weights)


def _mean(values: Floats, weights: Floats | None) -> float:
    """Average a value for each row. A single value, such as micro F1, is weighted already."""
    if not values.size:
        return np.nan
    return float(np.average(values, weights=weights if values.size > 1 else None))
