"""The data sets, their folds, and measuring our learner on them."""

import time
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from functools import cache
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from benchmarks.progress import Figures, remembered
from mlcore import GCClassifier, load_dataset, make_learner, metrics
from mlcore.data.dataset import Dataset
from mlcore.rules.ruleset import RuleSet
from mlcore.support.arrays import Flags

TEN_SETS = (
    "flags",
    "foodtruck",
    "emotions",
    "genbase",
    "medical",
    "enron",
    "scene",
    "yeast",
    "bibtex",
    "tmc2007-500",
)
"""From the fewest rows to the most."""
N_FOLDS = 5
MOST_ROWS_FOR_ALL_FOLDS = 5000
"""A larger set is scored on its first fold alone, which has over a thousand rows."""
SEEDS = range(5)
FEW_SEEDS = range(3)
"""For the lesser tables, to keep the whole run short."""
VOTINGS = ("any", "weighted")


@dataclass(frozen=True, kw_only=True)
class Fold:
    data: Dataset
    number: int

    def __repr__(self) -> str:
        return f"{self.data.name}, fold {self.number}"

    @property
    def is_held_out(self) -> Flags:
        """Shape (n_rows,)."""
        return np.random.RandomState(0).permutation(len(self.data.Y)) % N_FOLDS == self.number

    @property
    def training(self) -> tuple[pd.DataFrame, pd.DataFrame]:
        return self.data.X[~self.is_held_out], self.data.Y[~self.is_held_out]

    @property
    def held_out(self) -> tuple[pd.DataFrame, pd.DataFrame]:
        return self.data.X[self.is_held_out], self.data.Y[self.is_held_out]


def folds(data: Dataset) -> list[Fold]:
    n_scored = N_FOLDS if len(data.Y) <= MOST_ROWS_FOR_ALL_FOLDS else 1
    return [Fold(data=data, number=number) for number in range(n_scored)]


@cache
def load_set(folder: Path, name: str) -> Dataset:
    """Read one of the ten sets."""
    return load_dataset(folder / f"{name}.arff")


def ten_sets(folder: Path) -> list[Dataset]:
    return [load_set(folder, name) for name in TEN_SETS]


def learn_rules(X: Any, Y: Any, without: tuple[str, ...] = (), **settings: Any) -> RuleSet:
    """Return the rules that `GCClassifier.fit` learns, by default with the seed 0.

    `without` names parts of the algorithm to leave out, which `fit` itself cannot do.
    """
    trainer = GCClassifier(random_state=0).set_params(**settings).start(X, Y, without=without)
    while not trainer.ending:
        trainer.step()
    return trainer.path().recommended


def fit_seconds(X: Any, Y: Any, **settings: Any) -> float:
    """Return the processor time of `GCClassifier.fit`."""
    model = GCClassifier(random_state=0, **settings)
    began = time.process_time()
    model.fit(X, Y)
    return time.process_time() - began


def measure(fold: Fold, **settings: Any) -> Figures:
    """Return the held-out scores of one fit, and its number of "conditions"."""
    # Without its defaults, a setting has one spelling, and so is fitted once.
    defaults = GCClassifier(random_state=0).get_params() | {"without": ()}
    changes = {name: value for name, value in settings.items() if value != defaults[name]}
    return _measure_fit(fold, **changes)


@remembered
def _measure_fit(fold: Fold, **settings: Any) -> Figures:
    rules = learn_rules(*fold.training, **settings)
    X, Y = fold.held_out
    scores = metrics.evaluate(Y, rules.predict(X))
    return scores | {"conditions": rules.n_conditions}


def measure_learner(fold: Fold, name: str, **settings: Any) -> Figures:
    """Return the held-out scores of any learner that `make_learner` knows."""
    learner = make_learner(name, **settings)
    if isinstance(learner, GCClassifier):
        return measure(fold, **learner.get_params() | {"random_state": 0})
    return _measure_other_learner(fold, name, **settings)


@remembered
def _measure_other_learner(fold: Fold, name: str, **settings: Any) -> Figures:
    learner = make_learner(name, random_state=0, **settings).fit(*fold.training)
    X, Y = fold.held_out
    return metrics.evaluate(Y, learner.predict(X), learner.predict_proba(X))


def by_set(
    sets: Iterable[Dataset], measure_fold: Callable[..., Figures], **settings: Any
) -> pd.DataFrame:
    """Return the means over folds, with a row for each set and a column for each figure."""
    means = {
        data.name: pd.DataFrame([measure_fold(fold, **settings) for fold in folds(data)]).mean()
        for data in sets
    }
    return pd.DataFrame(means).T


def by_seed_and_set(
    sets: list[Dataset],
    measure_fold: Callable[..., Figures] = measure,
    seeds: Iterable[int] = FEW_SEEDS,
    **settings: Any,
) -> pd.DataFrame:
    """Return the tables of `by_set` under each other. The index has the levels "seed" and "set"."""
    tables = {seed: by_set(sets, measure_fold, random_state=seed, **settings) for seed in seeds}
    return pd.concat(tables, names=["seed", "set"])


def with_spread(by_seed: Iterable[float], digits: int = 3) -> str:
    """Write the mean and the standard deviation of a figure's values under several seeds."""
    values = pd.Series(list(by_seed))
    return f"{values.mean():.{digits}f} ± {values.std():.{digits}f}"


def markdown(table: pd.DataFrame, form: str = "{:.3f}") -> str:
    """Write a table. `form` is for the cells that are floats."""
    rows: list[list[Any]] = [
        [table.index.name or "", *table.columns],
        ["---", *["---:"] * table.shape[1]],
    ]
    for name, *cells in table.itertuples():
        rows.append([name, *(form.format(c) if isinstance(c, float) else c for c in cells)])
    return "\n".join(f"| {' | '.join(map(str, row))} |" for row in rows) + "\n"


def print_table(table: pd.DataFrame, form: str = "{:.3f}") -> None:
    print(markdown(table, form), flush=True)
