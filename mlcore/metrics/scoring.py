"""Scores of predicted label sets, of each row's ranking of the labels, and of rankings of rows.

docs/comparing.md says how ties and 0/0 are scored. No score depends on the order of the columns.
A true label may be NaN, for unknown, and is then left out with whatever was predicted for it.
With `sample_weight`, a row of weight 2 counts as two rows would.
"""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, field
from functools import partial
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike, NDArray
from scipy import sparse

from mlcore.data.weights import checked_weights
from mlcore.support.errors import DataError

_BLOCK_CELLS = 2**20  # Rankings are sorted a block of rows at a time, to bound the memory.


class Counts(NamedTuple):
    """Confusion counts for each label or each row. `empty` is the score where all three are 0."""

    tp: NDArray
    fp: NDArray
    fn: NDArray
    empty: float

    def precision(self) -> NDArray:
        return self._share(self.tp, self.tp + self.fp)

    def recall(self) -> NDArray:
        return self._share(self.tp, self.tp + self.fn)

    def f1(self) -> NDArray:
        return self._share(2 * self.tp, 2 * self.tp + self.fp + self.fn)

    def jaccard(self) -> NDArray:
        return self._share(self.tp, self.tp + self.fp + self.fn)

    def _share(self, part: NDArray, whole: NDArray) -> NDArray:
        return np.where(self.tp + self.fp + self.fn, part / np.where(whole, whole, 1), self.empty)


class _Confusion:
    """Predictions counted by label, by row and in total."""

    def __init__(self, Y: ArrayLike, predicted: ArrayLike, weights: Any = None) -> None:
        truth, guess, known, weights = known_cells(Y, _flags(predicted, "predictions"), weights)
        (self.n_rows, n_labels), self.weights = truth.shape, weights
        self.known_rows, self.known_labels = np.full(n_labels, self.n_rows), np.array([n_labels])
        if known is not None:
            guess = guess & known
            self.known_rows, self.known_labels = label_totals(known, weights), known.sum(1)
        hits = truth & guess

        def count(total: Callable[[NDArray], NDArray], empty: float) -> Counts:
            tp = total(hits)
            return Counts(tp, total(guess) - tp, total(truth) - tp, empty)

        self.labels = count(partial(label_totals, weights=weights), empty=0.0)
        self.rows = count(partial(np.sum, axis=1), empty=1.0)
        tp, fp, fn, empty = self.labels
        self.total = Counts(tp.sum(), fp.sum(), fn.sum(), empty)

    def wrong_share(self) -> NDArray:
        """Each row's mistakes, scaled so that their mean is the share of wrong decisions."""
        return (self.rows.fp + self.rows.fn) / _mean(self.known_labels, self.weights)

    def of_known(self, by_label: NDArray) -> NDArray:
        return by_label[self.known_rows > 0].mean()


class _Ranking:
    """For each true label of each row, how many labels score higher and how many the same.

    Each measure gives a value for each row.
    """

    def __init__(self, Y: ArrayLike, scores: ArrayLike, weights: Any = None) -> None:
        truth, values, known, self.weights = _known_scores(Y, scores, weights)
        self.n_rows, self.n_labels = truth.shape
        self.n_true = truth.sum(axis=1)
        self.n_false = (self.n_labels if known is None else known.sum(axis=1)) - self.n_true
        if known is not None:  # Below every known label, an unknown one changes nothing.
            values = np.where(known, np.nan_to_num(values.astype(float)), -np.inf)
        self.row = np.repeat(np.arange(self.n_rows), self.n_true)
        step = max(_BLOCK_CELLS // self.n_labels, 1)
        starts = range(0, max(self.n_rows, 1), step)
        blocks = [self._place(truth[i : i + step], values[i : i + step]) for i in starts]
        # A label is tied with itself.
        self.above, self.tied, self.true_above, self.true_tied = np.hstack(blocks)

    @staticmethod
    def _place(truth: NDArray, values: NDArray) -> NDArray:
        # Complex numbers sort by real part first, so (row, -score) searches all rows at once.
        keys = np.empty(truth.shape, complex)
        keys.real, keys.imag = np.arange(len(truth))[:, None], -values.astype(float)
        true_keys = np.sort(keys[truth])
        keys.imag = np.sort(keys.imag, axis=1)
        row_starts = true_keys.copy()
        row_starts.imag = -np.inf
        counts = []
        for among in (keys.ravel(), true_keys):
            first = among.searchsorted(true_keys)
            last = among.searchsorted(true_keys, side="right")
            counts += [first - among.searchsorted(row_starts), last - first]
        return np.array(counts)

    def precision_at(self, k: int) -> NDArray:
        return self._sum(np.clip((k - self.above) / self.tied, 0, 1)) / k

    def coverage(self) -> NDArray:
        deepest = np.zeros(self.n_rows, int)
        np.maximum.at(deepest, self.row, self.above + self.tied - 1)
        return deepest

    def loss(self) -> NDArray:
        wrong = self.above - self.true_above + (self.tied - self.true_tied) / 2
        return self._sum(wrong) / np.maximum(self.n_true * self.n_false, 1)

    def average_precision(self) -> NDArray:
        total = self._sum((self.true_above + self.true_tied) / (self.above + self.tied))
        return np.where(self.n_true, total / np.maximum(self.n_true, 1), 1.0)

    def _sum(self, values: NDArray) -> NDArray:
        return np.bincount(self.row, values, self.n_rows)


class _Curves:
    """The areas under the ROC curve and the precision-recall curve, as means over labels.

    A label that all rows have, or none, has no curves and is left out.
    """

    weights = None  # They are spent on the curves, and each label then counts once.

    def __init__(self, Y: ArrayLike, scores: ArrayLike, weights: Any = None) -> None:
        truth, values, known, weights = _known_scores(Y, scores, weights)
        self.n_rows = len(truth)
        weights = np.ones(self.n_rows) if weights is None else weights
        areas = []
        for label in range(truth.shape[1]):
            rows = slice(None) if known is None else known[:, label]
            has_label = truth[rows, label]
            if has_label.any() and not has_label.all():
                areas.append(_areas(has_label, values[rows, label].astype(float), weights[rows]))
        self.roc_areas, self.precision_recall_areas = np.reshape(areas, (-1, 2)).T


def _areas(has_label: NDArray, scores: NDArray, weights: NDArray) -> tuple[float, float]:
    """Return the areas under one label's two curves. Each array has shape (n_rows,)."""
    # Rows with equal scores pass a cut-off together, so they are one step of a curve.
    _, step_of_row = np.unique(-scores, return_inverse=True)
    new_hits = np.bincount(step_of_row, weights * has_label)
    new_false_alarms = np.bincount(step_of_row, weights * ~has_label)
    hits, false_alarms = new_hits.cumsum(), new_false_alarms.cumsum()
    roc_area = new_false_alarms @ (hits - new_hits / 2) / (hits[-1] * false_alarms[-1])
    precision_recall_area = new_hits @ (hits / (hits + false_alarms)) / hits[-1]
    return roc_area, precision_recall_area


_Tally = _Confusion | _Ranking | _Curves


@dataclass(frozen=True)
class Metric:
    """A metric's description. A loss is better when lower."""

    title: str
    help: str
    _measure: Callable[[Any], NDArray] = field(repr=False)
    """Takes a `_tally`, and gives one value or several to average."""
    is_loss: bool = False
    _tally: type[_Tally] = field(default=_Confusion, repr=False)

    @property
    def needs_scores(self) -> bool:
        return self._tally is not _Confusion

    @property
    def ranks_labels(self) -> bool:
        """Whether it judges the order of a row's labels."""
        return self._tally is _Ranking


METRICS: dict[str, Metric] = {
    "micro_f1": Metric(
        "Micro F1",
        "Balances precision and recall over all labels at once, so common labels count most.",
        lambda c: c.total.f1(),
    ),
    "micro_precision": Metric(
        "Micro precision",
        "Of all the labels that were predicted, the share that are true.",
        lambda c: c.total.precision(),
    ),
    "micro_recall": Metric(
        "Micro recall",
        "Of all the true labels, the share that were predicted.",
        lambda c: c.total.recall(),
    ),
    "macro_f1": Metric(
        "Macro F1",
        "Each label's F1, averaged, so a rare label counts as much as a common one.",
        lambda c: c.of_known(c.labels.f1()),
    ),
    "macro_precision": Metric(
        "Macro precision",
        "How often a label is true when it is predicted, averaged over labels.",
        lambda c: c.of_known(c.labels.precision()),
    ),
    "macro_recall": Metric(
        "Macro recall",
        "How often a label is predicted when it is true, averaged over labels.",
        lambda c: c.of_known(c.labels.recall()),
    ),
    "label_accuracy": Metric(
        "Label accuracy",
        "The share of yes/no decisions that are right. Its micro and macro averages are equal.",
        lambda c: 1 - c.wrong_share(),
    ),
    "example_f1": Metric(
        "Example F1",
        "Balances precision and recall within each row, averaged over rows.",
        lambda c: c.rows.f1(),
    ),
    "example_precision": Metric(
        "Example precision",
        "The share of a row's predicted labels that are true, averaged over rows.",
        lambda c: c.rows.precision(),
    ),
    "example_recall": Metric(
        "Example recall",
        "The share of a row's true labels that were predicted, averaged over rows.",
        lambda c: c.rows.recall(),
    ),
    "jaccard": Metric(
        "Jaccard",
        "Of a row's labels that are true or predicted, the share that are both, on average.",
        lambda c: c.rows.jaccard(),
    ),
    "alpha_evaluation": Metric(
        "α-evaluation (α = 2)",
        "Each row's Jaccard score squared, so a partly right row earns less.",
        lambda c: c.rows.jaccard() ** 2,
    ),
    "hamming": Metric(
        "Hamming loss",
        "The share of yes/no decisions that are wrong. Lower is better.",
        _Confusion.wrong_share,
        is_loss=True,
    ),
    "subset": Metric(
        "Subset accuracy",
        "The share of rows in which every label is right.",
        lambda c: c.wrong_share() == 0,
    ),
    "one_error": Metric(
        "One-error",
        "How often a row's top-ranked label is not true. Lower is better.",
        lambda r: 1 - r.precision_at(1),
        is_loss=True,
        _tally=_Ranking,
    ),
    "coverage": Metric(
        "Ranking coverage",
        "The steps down a row's ranking that it takes to reach every true label. Lower is better.",
        _Ranking.coverage,
        is_loss=True,
        _tally=_Ranking,
    ),
    "ranking_loss": Metric(
        "Ranking loss",
        "How often a false label outranks a true one, a tie counting half. Lower is better.",
        _Ranking.loss,
        is_loss=True,
        _tally=_Ranking,
    ),
    "average_precision": Metric(
        "Average precision",
        "Of the labels ranked at or above a true label, the share that are true, on average.",
        _Ranking.average_precision,
        _tally=_Ranking,
    ),
    **{
        f"precision_at_{k}": Metric(
            f"Precision at {k}",
            f"How much of the top {k} of a row's ranking is true labels, averaged over rows.",
            partial(_Ranking.precision_at, k=k),
            _tally=_Ranking,
        )
        for k in (1, 3, 5)
    },
    "auc": Metric(
        "Macro AUC",
        "How often a row with a label outranks a row without it, averaged over labels.",
        lambda c: c.roc_areas,
        _tally=_Curves,
    ),
    "pr_auc": Metric(
        "Macro PR AUC",
        "The area under each label's precision-recall curve, averaged over labels.",
        lambda c: c.precision_recall_areas,
        _tally=_Curves,
    ),
}


def score(name: str, Y: ArrayLike, predicted: ArrayLike, sample_weight: Any = None) -> float:
    """One of `METRICS`. `predicted` holds 0 and 1, or scores if the metric needs them."""
    metric = _metric(name)
    return _average(metric, metric._tally(Y, predicted, sample_weight))


def evaluate(
    Y: ArrayLike,
    predicted: ArrayLike,
    scores: ArrayLike | None = None,
    sample_weight: Any = None,
    names: Iterable[str] = METRICS,
) -> dict[str, float]:
    """Every metric, or those in `names`. Without `scores`, those that need them are left out."""
    tallies: dict[type[_Tally], _Tally] = {}
    found = {}
    for name in names:
        metric = _metric(name)
        judged = scores if metric.needs_scores else predicted
        if judged is None:
            continue
        if metric._tally not in tallies:
            tallies[metric._tally] = metric._tally(Y, judged, sample_weight)
        found[name] = _average(metric, tallies[metric._tally])
    return found


def alpha_evaluation(
    Y: ArrayLike, predicted: ArrayLike, alpha: float, sample_weight: Any = None
) -> float:
    """The mean over rows of the Jaccard score to the power `alpha`."""
    if not alpha > 0:
        raise DataError(f"alpha must be above 0, not {alpha}.")
    confusion = _Confusion(Y, predicted, sample_weight)
    return _mean(confusion.rows.jaccard() ** alpha, confusion.weights)


def precision_at(Y: ArrayLike, scores: ArrayLike, k: int, sample_weight: Any = None) -> float:
    """The mean number of true labels among a row's `k` best scored, divided by `k`."""
    if k < 1:
        raise DataError(f"k must be at least 1, not {k}.")
    ranking = _Ranking(Y, scores, sample_weight)
    return _mean(ranking.precision_at(k), ranking.weights)


def label_scores(
    Y: ArrayLike, predicted: ArrayLike, names: Sequence[str], weights: Any = None
) -> pd.DataFrame:
    """Each label's confusion counts, precision, recall and F1, indexed by its name."""
    confusion = _Confusion(Y, predicted, weights)
    counts = confusion.labels
    columns = {
        "tp": counts.tp,
        "fp": counts.fp,
        "fn": counts.fn,
        "tn": confusion.known_rows - counts.tp - counts.fp - counts.fn,
        "precision": counts.precision(),
        "recall": counts.recall(),
        "f1": counts.f1(),
    }
    return pd.DataFrame(columns, index=pd.Index(names, name="label"))


def label_totals(flags: NDArray[np.bool_], weights: NDArray | None) -> NDArray:
    """Count the rows that are marked in each column, or sum their weights."""
    return flags.sum(axis=0) if weights is None else np.einsum("r,rl->l", weights, flags)


def _metric(name: str) -> Metric:
    if name not in METRICS:
        raise DataError(f"There is no metric {name!r}. Choose from {', '.join(METRICS)}.")
    return METRICS[name]


def _average(metric: Metric, tally: _Tally) -> float:
    return _mean(metric._measure(tally), tally.weights) if tally.n_rows else np.nan


def _mean(values: NDArray, weights: NDArray | None) -> float:
    if not values.size:
        return np.nan
    return float(np.average(values, weights=weights if values.size > 1 else None))


def _dense(matrix: Any) -> NDArray:
    return matrix.toarray() if sparse.issparse(matrix) else np.asarray(matrix)


def _truth(Y: ArrayLike) -> tuple[NDArray[np.bool_], NDArray[np.bool_] | None]:
    """Return which labels are on, and which are known, or None if all are."""
    values = _dense(Y)
    if values.dtype.kind in "biu" or (known := pd.notna(values)).all():
        return _flags(values, "true labels"), None
    return _flags(np.where(known, values, 0), "true labels"), known


def known_cells(
    Y: ArrayLike, other: NDArray, weights: Any
) -> tuple[NDArray, NDArray, NDArray | None, NDArray | None]:
    """Return the truth, `other`, the known cells and the weights, of the rows that count.

    Those have a known label, and a weight above 0. The weights are scaled to a mean of 1.
    """
    truth, known = _truth(Y)
    _check_shapes(truth, other)
    if known is None and weights is None:
        return truth, other, None, None
    rows = np.ones(len(truth), bool) if known is None else np.asarray(known.any(axis=1))
    if weights is not None:
        rows &= (weights := checked_weights(weights, len(truth))) > 0
        weights = weights[rows] * (rows.sum() / (weights[rows].sum() or 1))
    return truth[rows], other[rows], None if known is None else known[rows], weights


def _known_scores(
    Y: ArrayLike, scores: ArrayLike, weights: Any
) -> tuple[NDArray, NDArray, NDArray | None, NDArray | None]:
    truth, values, known, weights = known_cells(Y, _dense(scores), weights)
    if pd.isna(values).any():
        raise DataError("The scores have gaps. Give every label of every row a score.")
    return truth, values, known, weights


def _flags(matrix: ArrayLike, what: str) -> NDArray[np.bool_]:
    values = _dense(matrix)
    if values.ndim != 2 or not values.shape[1]:
        raise DataError(f"The {what} need a column for each label, but have shape {values.shape}.")
    if values.dtype == bool:
        return values
    on = values == 1
    if not (on | (values == 0)).all():
        raise DataError(f"The {what} may hold only 0 and 1. Only a true label may be a gap.")
    return on


def _check_shapes(truth: NDArray, other: NDArray) -> None:
    if truth.shape != other.shape:
        raise DataError(
            f"The true labels have shape {truth.shape}, but the predictions {other.shape}."
        )
