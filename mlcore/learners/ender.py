"""ENDER as a scikit-learn estimator."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from mlcore.decision.thresholds import OBJECTIVES
from mlcore.evolution.settings import usual_budget
from mlcore.learners.base import Training, draw_seed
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

        booster = Booster(
            training,
            rule_length=self.rule_length,
            learning_rate=self.learning_rate,
            subsample=self.subsample,
            seed=draw_seed(self.random_state),
        )
        for _ in range(self.n_rules or usual_budget(len(training.labels))):
            booster.step()
        self.rules_ = booster.rules(self.objective)

    def _recipe(self) -> tuple[str, dict[str, Any]]:
        return "ender", checked_values(self)
