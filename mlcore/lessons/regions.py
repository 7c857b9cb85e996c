"""Rules as regions: a run on noisy plots, under budgets from too small to too large."""

from dataclasses import replace
from functools import lru_cache
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from mlcore import metrics
from mlcore.learners.gc import GCClassifier
from mlcore.lessons import garden
from mlcore.rules.cover_cache import CoverCache
from mlcore.rules.ruleset import RuleSet

BED = garden.Box(left=4, right=8, bottom=3, top=8)
NOISES = (0, 10, 20)
"""The percentage of the plots outside the bed where the plant grows by a fluke."""
# Conditions. The bed takes four.
BUDGETS = (2, 4, 8, 16, 32)
# Plots along a side: few enough to count the dots, and enough new ones to tell a model's worth.
ACROSS = 12
NEW_ACROSS = 50
# Time enough to find the best rule for the bed, and then many for the flukes.
N_GENERATIONS = 30

N_SIDES = 4
_RECTANGLES: dict[str, Any] = {"n_genes": N_SIDES, "head_length": 1}
"""A condition for each side at most. This learner prunes nothing, so with more genes its rule for
the bed may carry a needless fifth condition, and not fit in a budget of four."""

_EAGER: dict[str, Any] = {
    "final_selection": False,
    "precision_fitness": False,
    "min_precision": 1.0,
}
"""Keeps any rule that is never wrong on the training plots, and is the fittest for one of them."""


class RegionFit(NamedTuple):
    regions: list[garden.Box]
    n_conditions: int
    training: float
    """The share of the training plots that it is right about."""
    held_out: float


class GardenRules(NamedTuple):
    X: pd.DataFrame
    Y: pd.DataFrame
    by_generation: list[RegionFit]
    """Under the chosen budget."""
    by_budget: dict[int, RegionFit]
    """At the last generation."""


@lru_cache(maxsize=128)
def study(noise: int, budget: int, seed: int) -> GardenRules:
    random = np.random.RandomState(seed)
    X, Y = _plots(ACROSS, noise, random)
    new_X, new_Y = _plots(NEW_ACROSS, noise, random)
    learner = GCClassifier(
        generations=N_GENERATIONS, max_conditions=budget, random_state=seed, **_RECTANGLES, **_EAGER
    )
    by_generation = []
    for trainer in learner.fit_in_steps(X, Y):
        by_generation.append(trainer.path().recommended)
    by_budget = {}
    for other in BUDGETS:
        trainer.change(replace(trainer.settings, max_conditions=other))
        by_budget[other] = trainer.path().recommended
    columns = by_generation[0].columns
    training_plots, new_plots = CoverCache(X, columns), CoverCache(new_X, columns)

    def judge(rules: RuleSet) -> RegionFit:
        return RegionFit(
            regions=[box for rule in rules for box in garden.boxes(rule.body)],
            n_conditions=rules.n_conditions,
            training=metrics.score("label_accuracy", Y, rules.predict(training_plots)),
            held_out=metrics.score("label_accuracy", new_Y, rules.predict(new_plots)),
        )

    return GardenRules(
        X=X,
        Y=Y,
        by_generation=[judge(rules) for rules in by_generation],
        by_budget={other: judge(rules) for other, rules in by_budget.items()},
    )


def _plots(
    across: int, noise: int, random: np.random.RandomState
) -> tuple[pd.DataFrame, pd.DataFrame]:
    X = garden.scattered(across, random)
    is_fluke = random.rand(len(X), 1) < noise / 100
    return X, garden.grown(X, {garden.SUNFLOWER: [BED]}) | is_fluke
