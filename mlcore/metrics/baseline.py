"""The baseline: what the best prediction that ignores the features scores.

Each metric has its own best *constant*, a label set that is given to every row. It is chosen on the
training rows, from a list of candidates.
"""

from collections import defaultdict
from collections.abc import Iterable, Iterator
from functools import cached_property
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from mlcore.data.statistics import distinct_sets
from mlcore.metrics.catalogue import METRICS
from mlcore.metrics.cells import BLOCK_CELLS, predicted_cells
from mlcore.metrics.confusion import ConfusionCounts, label_totals
from mlcore.metrics.scoring import evaluate
from mlcore.metrics.targets import meaningful_metrics
from mlcore.support.arrays import Flags, Floats, Ints

# Up to this many labels, all 1,024 sets are tried. Each further label would double the work.
MOST_LABELS_FOR_ALL_SETS = 10
# With more labels, so many sizes of set are tried, and so many of the sets that rows have.
SHORTLIST_LENGTH = 32

# Giving every label has the best recall, and giving one the best precision, which says nothing
# about a model. So both are shown for the constant of their F1, as a model's are for one answer.
_SHARES_CONSTANT_OF = {
    "micro_precision": "micro_f1",
    "micro_recall": "micro_f1",
    "macro_precision": "macro_f1",
    "macro_recall": "macro_f1",
    "example_precision": "example_f1",
    "example_recall": "example_f1",
    "label_accuracy": "hamming",
}


class _DistinctRows(NamedTuple):
    """The training rows' labels. Rows that are alike are merged, and their weights added."""

    truth: Flags
    """Shape (n_rows, n_labels), as has `known`."""
    known: Flags
    weights: Floats
    """Shape (n_rows,)."""
    n_positive: Floats
    """The weight of the rows that have each label. Shape (n_labels,), as has `n_known`."""
    n_known: Floats

    @classmethod
    def of(cls, Y: NDArray, weights: Floats | None) -> "_DistinctRows":
        no_predictions = np.broadcast_to(False, Y.shape)
        truth, _, known, weights = predicted_cells(Y, no_predictions, weights)
        first, set_of_row, _ = distinct_sets(truth if known is None else np.hstack([truth, known]))
        weights = np.bincount(set_of_row, weights).astype(float)
        truth = truth[first]
        known = np.ones_like(truth) if known is None else known[first]
        return cls(
            truth=truth,
            known=known,
            weights=weights,
            n_positive=label_totals(truth, weights),
            n_known=label_totals(known, weights),
        )

    @property
    def shares(self) -> Floats:
        """The share of the rows that have each label, where it is known. Shape (n_labels,)."""
        return self.n_positive / np.where(self.n_known, self.n_known, 1)

    @property
    def are_classes(self) -> bool:
        has_one_each = self.known.all() and (self.truth.sum(axis=1) == 1).all()
        return bool(has_one_each) and self.truth.shape[1] > 1

    def blocks(self, width: int) -> Iterator[slice]:
        """Yield the rows in blocks, for work that takes `width` numbers a row."""
        step = max(1, BLOCK_CELLS // width)
        return (slice(first, first + step) for first in range(0, len(self.truth), step))


class Baseline:
    """The best constants for the rows `train` of `Y`. Nothing is worked out until it is needed.

    `Y` has shape (n_rows, n_labels), with NaN for an unknown label, and `weights` (n_rows,). If the
    labels are `graded`, a constant has every grade below its highest.
    """

    def __init__(
        self, Y: NDArray, train: Ints, weights: Floats | None = None, graded: bool = False
    ) -> None:
        self._Y = Y
        self._train = train
        self._weights = weights
        self._graded = graded

    def constant(self, name: str) -> NDArray:
        """Return what every row is given for a metric. Shape (n_labels,).

        That is a label set or, if the metric needs scores, each label's share of the rows.
        """
        constants, shares = self._chosen
        if METRICS[name].needs_scores:
            return shares
        return constants[_SHARES_CONSTANT_OF.get(name, name)]

    def scores(self, rows: Ints, names: Iterable[str]) -> dict[str, float]:
        """Score each metric's constant on some rows."""
        truth, weights = self._Y[rows], self._weights_of(rows)
        scores = dict.fromkeys(names, np.nan)
        names_by_constant = defaultdict(list)  # Those that share one are scored in one pass.
        for name in scores:
            names_by_constant[self.constant(name).tobytes()].append(name)
        for its_names in names_by_constant.values():
            given = np.broadcast_to(self.constant(its_names[0]), truth.shape)
            scores |= evaluate(truth, given, scores=given, sample_weight=weights, names=its_names)
        return scores

    @cached_property
    def _chosen(self) -> tuple[dict[str, Flags], Floats]:
        """Each metric's best label set, and the labels' shares."""
        training = _DistinctRows.of(self._Y[self._train], self._weights_of(self._train))
        candidates = _candidates(training, self._graded)
        merits = _merits_by_label(candidates, training) | _merits_by_row(candidates, training)
        # Rounding lets the first of equal candidates win, whatever the order of the sums.
        best = {name: candidates[merit.round(9).argmax()] for name, merit in merits.items()}
        return best, training.shares

    def _weights_of(self, rows: Ints) -> Floats | None:
        return None if self._weights is None else self._weights[rows]


def baseline_scores(
    Y: NDArray, train: Ints, scored: Ints, weights: Floats | None = None
) -> dict[str, float]:
    """Return the baselines on the rows `scored`, of each metric that can say something there."""
    names = meaningful_metrics("one label" if Y.shape[1] == 1 else "labels")
    return Baseline(Y, train, weights).scores(scored, names)


def commonest_of(counts: Floats, n_known: Floats) -> NDArray[np.uint8]:
    """Return the label set with the best micro F1, when any set may be given.

    `counts` says how many rows have each label, and `n_known` of how many that is known. Both
    have shape (n_labels,), as has the result.
    """
    label_set = np.zeros(len(counts), np.uint8)
    if counts.any():
        # Among the sets of one size, the commonest labels score best.
        order = np.argsort(-counts / np.where(n_known, n_known, 1), kind="stable")
        f1_by_size = 2 * counts[order].cumsum() / (counts.sum() + n_known[order].cumsum())
        label_set[order[: f1_by_size.argmax() + 1]] = 1
    return label_set


def _candidates(training: _DistinctRows, graded: bool) -> Flags:
    """Return the label sets to choose from. Shape (n_candidates, n_labels)."""
    n_labels = training.truth.shape[1]
    if graded:  # No grade, the lowest, the lowest two, and so on.
        return np.tri(n_labels + 1, n_labels, -1, dtype=bool)
    if training.are_classes:  # No other class does better by any metric.
        return _highest(training.shares, 1)[None]
    if n_labels <= MOST_LABELS_FOR_ALL_SETS:
        numbers = np.arange(2**n_labels)[:, None]  # The bits of each are one set.
        return (numbers >> np.arange(n_labels)) % 2 == 1
    return _shortlist(training)


def _shortlist(training: _DistinctRows) -> Flags:
    """Return a few good label sets, for when there are too many to try all.

    They include the best for each metric by label. If all labels are known, they include the best
    for example F1 and subset accuracy too. For Jaccard, no quick way to the very best is known.
    """
    n_labels = training.truth.shape[1]
    best_for_hamming = training.shares > 0.5
    best_for_macro_f1 = training.n_positive > 0
    best_for_micro_f1 = commonest_of(training.n_positive, training.n_known) == 1

    commonest = np.argsort(-training.weights, kind="stable")[:SHORTLIST_LENGTH]
    commonest_sets = np.where(
        training.known[commonest], training.truth[commonest], best_for_hamming
    )

    gains = _example_f1_gains(training)
    # The best set of k labels has the k largest gains of row k.
    f1_by_size = np.sort(gains)[:, ::-1].cumsum(axis=1).diagonal()
    sizes = {*np.geomspace(1, n_labels, SHORTLIST_LENGTH).round().astype(int)}
    sizes.add(f1_by_size.argmax() + 1)
    by_gain = [_highest(gains[size - 1], size) for size in sorted(sizes)]
    by_share = [_highest(training.shares, size) for size in sorted(sizes)]

    nothing = np.zeros(n_labels, bool)
    by_label = [best_for_hamming, best_for_micro_f1, best_for_macro_f1]
    return np.vstack([nothing, *by_label, commonest_sets, *by_gain, *by_share])


def _example_f1_gains(training: _DistinctRows) -> Floats:
    """Return what each label adds to the rows' F1, in a set of 1, 2… labels.

    This is the general F-measure maximiser (Dembczyński and others, 2011). A label of a set of k
    earns 2 / (k + s) in a row that has it among s labels. Shape (n_labels, n_labels), by k first.
    """
    truth, weights = training.truth, training.weights
    n_true = truth.sum(axis=1)
    row_sizes = np.unique(n_true[n_true > 0])
    totals = np.zeros((len(row_sizes), truth.shape[1]))
    for place, size in enumerate(row_sizes):
        totals[place] = label_totals(truth[n_true == size], weights[n_true == size])
    set_sizes = np.arange(1, truth.shape[1] + 1)
    return 2 / (set_sizes[:, None] + row_sizes) @ totals


def _highest(values: Floats, count: int) -> Flags:
    """Mark so many of the highest values. Of equal ones, the first win."""
    marked = np.zeros(len(values), bool)
    marked[np.argsort(-values, kind="stable")[:count]] = True
    return marked


def _merits_by_label(candidates: Flags, training: _DistinctRows) -> dict[str, Floats]:
    """Return, for each metric by label, numbers that order the candidates as it does."""
    tp = candidates * training.n_positive
    fp: Floats = candidates * training.n_known - tp
    fn = training.n_positive - tp
    counts = ConfusionCounts(tp=tp, fp=fp, fn=fn, if_empty=0.0)
    return {
        "micro_f1": counts.pooled().f1(),
        "macro_f1": counts.f1().sum(axis=1),
        "hamming": -counts.pooled().n_wrong(),
    }


def _merits_by_row(candidates: Flags, training: _DistinctRows) -> dict[str, Floats]:
    """Return, for each metric by row, each candidate's sum over the rows."""
    names = ("example_f1", "jaccard", "alpha_evaluation", "subset")
    merits = {name: np.zeros(len(candidates)) for name in names}
    given = candidates.T.astype(np.float32)  # Products of floats are far quicker than of flags.
    for rows in training.blocks(max(candidates.shape)):
        truth, weights = training.truth[rows], training.weights[rows]
        tp = (truth @ given).astype(float)
        fp = training.known[rows] @ given - tp
        fn = truth.sum(axis=1, keepdims=True) - tp
        counts = ConfusionCounts(tp=tp, fp=fp, fn=fn, if_empty=1.0)  # Rows x candidates.
        jaccard = counts.jaccard()
        merits["example_f1"] += weights @ counts.f1()
        merits["jaccard"] += weights @ jaccard
        merits["alpha_evaluation"] += weights @ jaccard**2
        merits["subset"] += weights @ (jaccard == 1)
    return merits
