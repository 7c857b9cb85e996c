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
    garden.MINT: [Box(2, 9, bottom=6)],
    garden.ROSE: [Box(left=6, top=5)],
}
NOISE, ACROSS, TRAINING_ACROSS = 0.1, 20, 32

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
"""Each is a switch, but for one that takes the default sizes and rates."""


class Stage(NamedTuple):
    predicted: pd.DataFrame
    """For a garden of new tiles, which has no noise."""
    score: float
    rules: RuleSet

    @property
    def share_of_yes(self) -> float:
        return float(self.predicted.to_numpy().mean())


def settings_after(n_steps: int) -> dict[str, Any]:
    """Return where the settings still differ from the defaults."""
    return {
        name: value
        for name, value in PUBLISHED.items()
        if (name if PARAMETERS[name].group == ADDITIONS else SMALLER) in STEPS[n_steps:]
    }


def truth() -> pd.DataFrame:
    return garden.grown(garden.tiles(ACROSS), BEDS)


@lru_cache(maxsize=64)
def stage(n_steps: int, seed: int, breeding: bool = True) -> Stage:
    """Learn from plots in which `NOISE` of the records are wrong."""
    random = np.random.RandomState(0)
    X = garden.scattered(TRAINING_ACROSS, random)
    Y = garden.grown(X, BEDS) ^ (random.rand(len(X), len(BEDS)) < NOISE)
    idle = {} if breeding else NO_BREEDING
    model = GCClassifier(**settings_after(n_steps) | idle, random_state=seed).fit(X, Y)
    predicted = pd.DataFrame(model.predict(garden.tiles(ACROSS)) == 1, columns=list(BEDS))
    score = metrics.score("micro_f1", truth(), predicted)
    return Stage(predicted, score, model.rules_)
