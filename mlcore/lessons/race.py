"""Greedy search against evolution, on a plain bed and on a chessboard."""

from functools import lru_cache
from itertools import product
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from mlcore import metrics
from mlcore.evolution.settings import NO_BREEDING
from mlcore.kernels.bitsets import Flags
from mlcore.learners.gc import GCClassifier
from mlcore.lessons import garden
from mlcore.lessons.garden import Box

_SQUARE = garden.SIDE / 4
GARDENS = {
    "bed": [Box(2.5, 7.5, 2.5, 7.5)],
    "chessboard": [
        Box(across * _SQUARE, (across + 1) * _SQUARE, up * _SQUARE, (up + 1) * _SQUARE)
        for across, up in product(range(4), repeat=2)
        if (across + up) % 2
    ],
}
RUNNERS: dict[str, dict[str, Any]] = {
    "greedy": {"survival": False} | NO_BREEDING,
    "evolution": {},
}
"""Without survival or operators, all that is new comes from local search."""
N_IDLE, NOISE = 20, 0.05
"""How many other things are measured on each plot, and the share of wrong records."""
ACROSS, TRAINING_ACROSS = 20, 40
MOMENTS = range(0, 31, 2)


class Moment(NamedTuple):
    says_yes: Flags
    """For each of the `garden.tiles` of a new garden."""
    score: float
    """The share of those that it is right about."""


@lru_cache(maxsize=32)
def run(layout: str, runner: str, seed: int) -> list[Moment]:
    random, beds = np.random.RandomState(0), {garden.SUNFLOWER: GARDENS[layout]}
    X, new = (_with_idle_columns(garden.tiles(n), random) for n in (TRAINING_ACROSS, ACROSS))
    Y = garden.grown(X, beds) ^ (random.rand(len(X), 1) < NOISE)
    learner = GCClassifier(
        **RUNNERS[runner], objective="hamming", generations=MOMENTS[-1], random_state=seed
    )
    truth, moments = garden.grown(new, beds), []
    for trainer in learner.fit_in_steps(X, Y):
        if trainer.generation in MOMENTS:
            predicted = trainer.path().recommended.predict(new)
            score = metrics.score("label_accuracy", truth, predicted)
            moments.append(Moment(predicted[:, 0] == 1, score))
    return moments


def _with_idle_columns(plots: pd.DataFrame, random: np.random.RandomState) -> pd.DataFrame:
    idle = random.randint(garden.SIDE, size=(len(plots), N_IDLE))
    return plots.join(pd.DataFrame(idle).add_prefix("other_"))
