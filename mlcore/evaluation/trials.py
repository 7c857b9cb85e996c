"""Fitting learners on some rows and scoring them on others, many times over."""

import time
from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np
from joblib import Parallel, delayed
from sklearn.base import clone

from mlcore import metrics
from mlcore.data.dataset import Dataset
from mlcore.data.splits import Split, stratify
from mlcore.learners.base import Learner
from mlcore.rules.ruleset import RuleSet


class Trial(NamedTuple):
    learner: Learner
    data: Dataset
    split: Split


class Outcome(NamedTuple):
    """A trial's scores on its held-out rows, or why it has none."""

    scores: dict[str, float]
    size: float = np.nan
    seconds: float = np.nan
    rules: RuleSet | None = None
    error: str = ""


def folds(data: Dataset, n_folds: int, seed: int) -> list[Split]:
    """Divide the labelled rows into stratified folds."""
    rows = np.flatnonzero(data.labelled)
    fold_of = stratify((data.Y.to_numpy() == 1)[rows], [1] * n_folds, seed)
    return [Split(rows[fold_of != fold], rows[fold_of == fold]) for fold in range(n_folds)]


def run_trials(trials: Sequence[Trial]) -> Iterator[tuple[int, Outcome]]:
    """Yield each trial's place and outcome as it ends. `joblib.parallel_config` says where."""
    return Parallel(return_as="generator_unordered")(
        delayed(_run)(place, *trial) for place, trial in enumerate(trials)
    )


def _run(place: int, learner: Learner, data: Dataset, split: Split) -> tuple[int, Outcome]:
    X, Y = data.X.iloc[split.test], data.Y.iloc[split.test]
    try:
        began = time.perf_counter()
        fitted = clone(learner).fit(data.X.iloc[split.train], data.Y.iloc[split.train])
        seconds = time.perf_counter() - began
        scores = metrics.evaluate(Y, fitted.predict(X), fitted.predict_proba(X))
    except Exception as error:  # One learner's failure must not stop the others.
        return place, Outcome({}, error=str(error) or type(error).__name__)
    return place, Outcome(scores, fitted._size(), seconds, getattr(fitted, "rules_", None))
