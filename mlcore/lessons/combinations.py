"""GC-1 and GC-k: three plants whose beds coincide, overlap or lie apart."""

from functools import lru_cache
from typing import NamedTuple

import pandas as pd

from mlcore import metrics
from mlcore.learners.gc import GCClassifier
from mlcore.lessons import garden
from mlcore.lessons.garden import Box
from mlcore.rules.ruleset import RuleSet
from mlcore.support.arrays import Ints

# A bed for each of the first three plants, as left, right, bottom and top.
_BEDS = {
    "together": [Box(2, 7, 3, 8)] * 3,
    "overlapping": [Box(2, 7, 3, 7), Box(3, 8, 3, 7), Box(3, 7, 2, 7)],
    "apart": [Box(1, 4, 5, 9), Box(6, 9, 5, 9), Box(3, 7, 1, 4)],
}
GARDENS: dict[str, garden.Beds] = {
    name: {plant: [bed] for plant, bed in zip(garden.PLANTS, beds, strict=False)}
    for name, beds in _BEDS.items()
}
# A bed takes four conditions, so these are enough for one rule, two and three.
BUDGETS = (4, 8, 12)


class LearnedCombinations(NamedTuple):
    rules: RuleSet
    truth: pd.DataFrame
    predicted: Ints
    """Shape (n_tiles, n_plants), as has `truth`."""
    score: float
    """Micro-F1 over the whole garden, which has no noise."""


@lru_cache(maxsize=128)
def learn(layout: str, consequents: str, budget: int, seed: int) -> LearnedCombinations:
    X = garden.tiles()
    Y = garden.grown(X, GARDENS[layout])
    learner = GCClassifier(consequents=consequents, max_conditions=budget, random_state=seed)
    rules = learner.fit(X, Y).rules_
    predicted = rules.predict(X)
    score = metrics.score("micro_f1", Y, predicted)
    return LearnedCombinations(rules=rules, truth=Y, predicted=predicted, score=score)
