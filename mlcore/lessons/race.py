"""Greedy search against evolution, on a plain bed and on a chessboard.

The greedy runner is scikit-learn's decision tree. In each round of the race it makes one more
split, and GC-k breeds one more generation.
"""

from functools import lru_cache
from itertools import product
from typing import NamedTuple

import numpy as np
import pandas as pd
from sklearn.tree import DecisionTreeClassifier

from mlcore.learners.gc import GCClassifier
from mlcore.lessons import garden
from mlcore.lessons.garden import Box
from mlcore.rules.expressions import readings
from mlcore.support.arrays import Flags

_SQUARE = garden.SIDE / 4
GARDENS = {
    "bed": [Box(2.5, 7.5, 2.5, 7.5)],
    "chessboard": [
        Box(across * _SQUARE, (across + 1) * _SQUARE, up * _SQUARE, (up + 1) * _SQUARE)
        for across, up in product(range(4), repeat=2)
        if (across + up) % 2
    ],
}
# Columns that mean nothing. Without them, even a blind first split would be on sun or water.
N_IDLE = 20
# The share of the training plots whose record is wrong.
NOISE = 0.05
# Tiles along a side of the map that is drawn, and of the training plots.
ACROSS = 20
TRAINING_ACROSS = 40
# Twice the 15 splits that a tree needs for the chessboard.
N_ROUNDS = 30
# Keeps the tree from wasting splits on single wrong records. It did better with 25 than 1 or 10.
LEAST_PLOTS_IN_A_LEAF = 25


class Course(NamedTuple):
    """What both runners learn from, and the new plots that they are judged on."""

    X: pd.DataFrame
    Y: pd.DataFrame
    new: pd.DataFrame
    truth: Flags
    """Whether each new plot is in a bed. Shape (ACROSS ** 2,), in the order of `garden.tiles`."""


class RunnerStanding(NamedTuple):
    """A runner's model after a round. Its arrays are shaped like `Course.truth`."""

    found: Flags
    false_alarms: Flags
    score: float
    """The share of the new plots that it is right about."""
    is_meaningful: list[bool]
    """For each of its conditions, whether that is about sun or water."""


def course(layout: str, seed: int) -> Course:
    random = np.random.RandomState(seed)
    beds = {garden.SUNFLOWER: GARDENS[layout]}
    X = _with_idle_columns(garden.tiles(TRAINING_ACROSS), random)
    new = _with_idle_columns(garden.tiles(ACROSS), random)
    is_wrong = random.rand(len(X), 1) < NOISE
    return Course(
        X=X,
        Y=garden.grown(X, beds) ^ is_wrong,
        new=new,
        truth=garden.grown(new, beds)[garden.SUNFLOWER].to_numpy(),
    )


@lru_cache(maxsize=16)
def greedy(layout: str, seed: int) -> list[RunnerStanding]:
    """Return the standing at the start, and after each round."""
    plots = course(layout, seed)
    standings = [_at_the_start(plots)]
    for n_splits in range(1, N_ROUNDS + 1):
        # With a limit on its leaves, a tree grows best split first, so each extends the last.
        tree = DecisionTreeClassifier(
            max_leaf_nodes=n_splits + 1, min_samples_leaf=LEAST_PLOTS_IN_A_LEAF, random_state=seed
        ).fit(plots.X, plots.Y)
        standings.append(_standing(plots, tree.predict(plots.new), _columns_split_on(tree)))
    return standings


@lru_cache(maxsize=16)
def evolution(layout: str, seed: int) -> list[RunnerStanding]:
    """Return the standing at the start, and after each round."""
    plots = course(layout, seed)
    learner = GCClassifier(objective="hamming", generations=N_ROUNDS, random_state=seed)
    # Only evolved rules may run. The final selection would add a greedy learner's, and one that
    # says yes to every plot.
    trainer = learner.start(plots.X, plots.Y, without={"greedy_rules", "always_true_rule"})
    standings = [_at_the_start(plots)]
    while not trainer.ending:
        trainer.step()
        rules = trainer.path().recommended
        columns = [reading.column for rule in rules for reading in readings(rule.body)]
        standings.append(_standing(plots, rules.predict(plots.new)[:, 0] == 1, columns))
    return standings


def _columns_split_on(tree: DecisionTreeClassifier) -> list[str]:
    """List them in the order of the splits, which is that in which their children were numbered."""
    first_child = tree.tree_.children_left
    splits = [node for node in np.argsort(first_child) if first_child[node] > 0]
    return list(tree.feature_names_in_[tree.tree_.feature[splits]])


def _at_the_start(plots: Course) -> RunnerStanding:
    return _standing(plots, says_yes=np.zeros_like(plots.truth), columns=[])


def _standing(plots: Course, says_yes: Flags, columns: list[str]) -> RunnerStanding:
    """`columns` names the column that each of the model's conditions reads."""
    return RunnerStanding(
        found=says_yes & plots.truth,
        false_alarms=says_yes & ~plots.truth,
        score=float((says_yes == plots.truth).mean()),
        is_meaningful=[column in ("sun", "water") for column in columns],
    )


def _with_idle_columns(plots: pd.DataFrame, random: np.random.RandomState) -> pd.DataFrame:
    idle = random.randint(garden.SIDE, size=(len(plots), N_IDLE))
    return plots.join(pd.DataFrame(idle).add_prefix("other_"))
