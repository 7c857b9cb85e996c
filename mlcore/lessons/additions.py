"""From the paper to a usable learner: the additions, switched on one after another."""

from functools import lru_cache
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from mlcore import metrics
from mlcore.evolution.settings import ADDITIONS, NO_BREEDING, PARAMETERS, PUBLISHED
from mlcore.learners.gc import GCClassifier
from mlcore.lessons import garden
from mlcore.lessons.garden import Box
from mlcore.rules.ruleset import RuleSet

BEDS = {
    garden.BLUEBELL: [Box(right=4, bottom=3)],
    garden.SUNFLOWER: [Box(left=7, bottom=4)],
    garden.MINT: [Box(left=2, right=9, bottom=6)],
    garden.ROSE: [Box(left=6, top=5)],
}
# The share of the training plots' records that are wrong.
NOISE = 0.1
# Tiles along a side of the map that is drawn, and of the training plots.
ACROSS = 20
TRAINING_ACROSS = 32

SMALLER = "smaller"
STEPS = (
    "final_selection",
    SMALLER,
    "short_rules",
    "archive",
    "contains_consequents",
    "local_search",
    "newcomers",
    "precision_fitness",
    "quantile_thresholds",
    "survival",
    "laws",
)
"""Each names a switch, except `SMALLER`, which brings in the default sizes and rates."""


class Stage(NamedTuple):
    """What is learned after some of the `STEPS`."""

    predicted: pd.DataFrame
    """For a garden of new tiles, which has no noise."""
    score: float
    """Micro F1 on those tiles."""
    rules: RuleSet

    @property
    def share_of_yes(self) -> float:
        return float(self.predicted.to_numpy().mean())


def settings_after(n_steps: int) -> dict[str, Any]:
    """Return where the settings still differ from the defaults."""
    steps_to_come = STEPS[n_steps:]
    return {name: value for name, value in PUBLISHED.items() if _step_of(name) in steps_to_come}


def _step_of(parameter: str) -> str:
    return parameter if PARAMETERS[parameter].group == ADDITIONS else SMALLER


def truth() -> pd.DataFrame:
    return garden.grown(garden.tiles(ACROSS), BEDS)


@lru_cache(maxsize=64)
def stage(n_steps: int, seed: int, breeding: bool = True) -> Stage:
    """Learn from plots in which `NOISE` of the records are wrong."""
    random = np.random.RandomState(0)
    X = garden.scattered(TRAINING_ACROSS, random)
    is_wrong = random.rand(len(X), len(BEDS)) < NOISE
    Y = garden.grown(X, BEDS) ^ is_wrong
    settings = settings_after(n_steps)
    if not breeding:
        settings |= NO_BREEDING
    model = GCClassifier(**settings, random_state=seed).fit(X, Y)
    predicted = pd.DataFrame(model.predict(garden.tiles(ACROSS)) == 1, columns=list(BEDS))
    score = metrics.score("micro_f1", truth(), predicted)
    return Stage(predicted=predicted, score=score, rules=model.rules_)
