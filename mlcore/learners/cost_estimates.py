"""Foreseeing which learners will take long on which data sets.

The constants were fitted by eye to the benchmarks' sets. An estimate is good to a factor of a few.
"""

from collections.abc import Mapping, Sized
from typing import Any, NamedTuple
from weakref import WeakKeyDictionary

import numpy as np
import pandas as pd

from mlcore.data.dataset import Dataset
from mlcore.data.statistics import distinct_sets
from mlcore.learners import classic, probabilistic
from mlcore.learners.ender import ENDER
from mlcore.learners.gc import GCClassifier
from mlcore.rules.voting import VOTING_KINDS

COSTLY_FOLD_SECONDS, COSTLY_TOTAL_SECONDS = 20, 600


class _Shape(NamedTuple):
    rows: int
    features: int
    labels: int
    label_sets: int
    values: int
    """The cells that differ from their column's usual value. Learners pass over the rest."""


_shapes: WeakKeyDictionary[Dataset, _Shape] = WeakKeyDictionary()


def cost_warnings(
    datasets: Mapping[str, Dataset], learners: Mapping[str, Any], n_fits: int
) -> list[str]:
    """Warn of the costly choices, the worst first. Each learner is fitted `n_fits` times a set."""
    costs = [
        (*_cost(learner, _shape(data)), title, name)
        for name, data in datasets.items()
        for title, learner in learners.items()
    ]
    warnings = [
        f"{title} is costly on {name}, with {reason}: very roughly {_duration(seconds)} a fold."
        for seconds, reason, title, name in sorted(costs, reverse=True)
        if seconds >= COSTLY_FOLD_SECONDS
    ]
    if (total := n_fits * sum(cost[0] for cost in costs)) >= COSTLY_TOTAL_SECONDS:
        warnings.insert(0, f"In all, expect very roughly {_duration(total)} on one core.")
    return warnings


def fit_seconds(learner: Any, data: Dataset) -> float:
    return _cost(learner, _shape(data))[0]


def _cost(learner: Any, shape: _Shape) -> tuple[float, str]:
    """Return the seconds for one fold, and what takes them."""
    rows, features, labels, label_sets, values = shape
    tree, linear = 0.002 + 2.5e-7 * values, 0.005 + 5e-8 * values
    each_label = f"models for each of {labels:,} labels"
    match learner:
        case classic.CLR():
            trees = labels * (labels + 1) // 2
            return 3 * labels * tree + 0.004 * trees, f"{trees:,} trees for {labels:,} labels"
        case classic.RAkEL():
            trees = learner.models_per_label * labels
            return 2 * trees * tree, f"{trees:,} trees"
        case classic.BRTree():
            return labels * tree, f"{labels:,} trees"
        case classic.LPTree():
            return 10 * tree + 1e-7 * rows * label_sets, f"{label_sets:,} label sets as classes"
        case classic.MLkNN():
            return 2e-8 * rows**2, f"distances between {rows:,} rows"
        case classic.BPMLL():
            weights = round(learner.hidden_share * features * (features + labels))
            steps = learner.epochs * rows / learner.batch_size
            return steps * (5e-5 + 2e-9 * weights), f"{weights:,} weights and {rows:,} rows"
        case classic.BRLogistic():
            return labels * linear, each_label
        case probabilistic.ClassifierTree():
            each_set = f"a model for each of {label_sets:,} label sets"
            return 0.012 * label_sets + 50 * linear, each_set
        case probabilistic.GFM():
            return 6 * labels * linear, each_label
        case probabilistic.PCC() | probabilistic.PLT() | probabilistic.RankBR():
            return 4 * labels * linear, each_label
        case GCClassifier():
            bred = (learner.expected_generations + 1) * learner.population_size
            symbol = 2e-8 + rows * (2e-10 if learner.genome == "formulas" else 2e-12)
            each = 1e-5 + 2e-9 * rows + learner.n_genes * learner.head_length * symbol
            each += 5e-10 * rows * labels * VOTING_KINDS[learner.voting].has_points
            return bred * each, f"{bred:,} rules to try on {rows:,} rows and {labels:,} labels"
        case ENDER():
            return 3e-6 * rows * labels, f"points for {labels:,} labels on {rows:,} rows"
    return 0, ""


def _shape(data: Dataset) -> _Shape:
    if data not in _shapes:
        values = sum(_n_values(data.X[name].array) for name in data.X)
        label_sets = len(distinct_sets(data.Y.to_numpy() == 1)[0])
        _shapes[data] = _Shape(*data.X.shape, data.Y.shape[1], label_sets, values)
    return _shapes[data]


def _n_values(column: Any) -> int:
    if isinstance(column, pd.Categorical):
        return len(column) - int(np.bincount(column.codes + 1).max())
    if column.dtype.kind == "O":  # Each word of a text and each item of a list is a value.
        cells = (cell.split() if isinstance(cell, str) else cell for cell in column)
        return sum(len(cell) if isinstance(cell, Sized) else 1 for cell in cells)
    return getattr(column, "npoints", len(column))


def _duration(seconds: float) -> str:
    """Round to one figure, which is all that an estimate is worth."""
    size, unit = (
        (3600, "hours") if seconds > 5400 else (60, "minutes") if seconds > 90 else (1, "s")
    )
    return f"{float(f'{seconds / size:.1g}'):,.0f} {unit}"
