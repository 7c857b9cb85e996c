"""ENDER as a scikit-learn estimator."""

from dataclasses import dataclass
from typing import Any

import numpy as np
from sklearn.utils import check_random_state

from mlcore.decision.thresholds import OBJECTIVES
from mlcore.evolution.settings import usual_budget
from mlcore.learners.base import Training
from mlcore.learners.rule_learner import RuleLearner
from mlcore.support.parameters import MODEL, SEARCH, checked_values, declare


@dataclass(kw_only=True, eq=False, repr=False)
class ENDER(RuleLearner):
    """Boosts short rules whose points are added up.

    Attributes
    ----------
    rules_ : RuleSet
        The model, under weighted voting.
    """

    objective: str = declare(
        MODEL, "Objective", "The score that the pass marks are set for.", "micro_f1", OBJECTIVES
    )
    n_rules: int | None = declare(
        MODEL, "Most rules", "Unless set, 200, or 4 a label if that is more.", None, (1, 100_000)
    )
    rule_length: int = declare(MODEL, "Rule length", "The most conditions in a rule.", 4, (1, 16))
    learning_rate: float = declare(
        SEARCH, "Learning rate", "The share of its best points that a rule gets.", 0.5, (0.05, 1.0)
    )
    subsample: float = declare(
        SEARCH, "Subsample", "The share of the rows that a rule is grown on.", 0.5, (0.01, 1.0)
    )
    random_state: int | np.random.RandomState | None = None

    @property
    def needs_whole_rows(self) -> bool:
        return False

    def _learn(self, training: Training) -> None:
        from mlcore.learners.ender_booster import Booster  # Only fitting needs numba.

        seed = int(check_random_state(self.random_state).randint(2**31 - 1))
        booster = Booster(training, self.rule_length, self.learning_rate, self.subsample, seed)
        for _ in range(self.n_rules or usual_budget(len(training.labels))):
            booster.step()
        self.rules_ = booster.rules(self.objective)

    def _recipe(self) -> tuple[str, dict[str, Any]]:
        return "ender", checked_values(self)
