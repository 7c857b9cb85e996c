"""Sweeping parameters."""

import math
import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import product
from typing import Any

import numpy as np
import pandas as pd
from sklearn.base import clone

from mlcore import metrics
from mlcore.data.dataset import Dataset
from mlcore.data.splits import Split, hold_out_among
from mlcore.evolution.settings import PARAMETERS, Settings
from mlcore.learners.base import Learner
from mlcore.rules.ruleset import RuleSet
from mlcore.support.errors import DataError
from mlcore.support.messages import quoted
from mlcore.trials.runner import Outcome, Trial

MOST_TRIALS = 400
VALIDATION_SHARE = 0.25


def values_around(settings: Settings, name: str, n_labels: int) -> list[Any]:
    """Suggest the values to sweep a parameter over."""
    parameter = PARAMETERS[name]
    unset = {"max_conditions": settings.budget(n_labels) // 8}
    value = (vars(settings) | unset | {"generations": settings.expected_generations})[name]
    if name == "voting":
        return list(settings.votings)
    if parameter.limits is None:
        return list(parameter.choices or (False, True))
    if parameter.type is float:
        return [0.0, 0.25, 0.5, 0.75, 1.0]
    low, high = parameter.limits
    factors = (0.25, 0.5, 1, 2, 4) if value >= 4 else (1 / max(value, 1), 1, 2, 4, 8)
    return sorted({int(np.clip(round(max(value, 1) * factor), low, high)) for factor in factors})


def parse_values(name: str, text: str) -> list[Any]:
    """Read a typed list. Where spaces part the values, a comma inside one marks its thousands."""
    title, words = PARAMETERS[name].title, [w.strip(",") for w in re.split(r"[\s;]+", text.strip())]
    if len(words) == 1 and not re.search(r",0\d", text):
        words = words[0].split(",")
    values = set()
    for word in filter(None, words):
        if "," in word and not re.fullmatch(r"[1-9]\d{0,2}(,\d{3})+", word):
            raise DataError(
                f"{title}: {quoted(word)} could be one value or several. Put a comma and a space "
                "between values, and write decimals with a point."
            )
        values.add(PARAMETERS[name].parse(title, word.replace(",", "")))
    if None in values:
        raise DataError(f"Give {title} as numbers.")
    return sorted(values)


@dataclass(frozen=True, eq=False)
class Sweep:
    """Every combination of some parameters' values, under several seeds.

    Each seed has its own validation rows, taken from the split's training part as `hold_out`
    would take them, and the same for all values. By date, they are the latest under every seed.
    The held-out rows are never touched.
    """

    learner: Learner
    data: Dataset
    split: Split
    values: Mapping[str, Sequence[Any]]
    n_seeds: int
    by: pd.Series | None = None

    @cached_property
    def points(self) -> list[dict[str, Any]]:
        return [dict(zip(self.values, own, strict=True)) for own in product(*self.values.values())]

    @property
    def metric(self) -> str:
        return self.learner.objective

    def trials(self) -> list[Trial]:
        """Return a trial for each point under the first seed, then under the next."""
        count = self.n_seeds * math.prod(map(len, self.values.values()))
        if not 0 < count <= MOST_TRIALS:
            raise DataError(
                f"That makes {count:,} runs, but a sweep has 1 to {MOST_TRIALS}. "
                "Change the values or the seeds."
            )
        trials = []
        for seed in range(self.n_seeds):
            inner = hold_out_among(self.data, self.split.train, VALIDATION_SHARE, seed, self.by)
            for point in self.points:
                learner = clone(self.learner).set_params(**point, random_state=seed)
                trials.append(Trial(learner, self.data, inner))
        return trials

    def table(self, outcomes: Mapping[int, Outcome]) -> pd.DataFrame:
        """Return, for each point, the validation score's mean and spread, and the mean size."""
        rows = []
        for point in range(len(self.points)):
            own = [outcome for outcome in self._at(point, outcomes) if not outcome.error]
            scores = pd.Series([outcome.scores[self.metric] for outcome in own], dtype=float)
            size = pd.Series([outcome.size for outcome in own], dtype=float).mean()
            rows.append((scores.mean(), scores.std(), size, len(own)))
        return pd.DataFrame(rows, columns=["mean", "spread", "size", "seeds"])

    def best(self, table: pd.DataFrame) -> int:
        """Return the point with the best mean and, of equals, the smallest model."""
        rising = [metrics.METRICS[self.metric].is_loss, True]
        return int(table.round(9).sort_values(["mean", "size"], ascending=rising).index[0])

    def rule_sets(self, point: int, outcomes: Mapping[int, Outcome]) -> list[RuleSet]:
        return [own.rules for own in self._at(point, outcomes) if own.rules is not None]

    def _at(self, point: int, outcomes: Mapping[int, Outcome]) -> list[Outcome]:
        return [outcomes[place] for place in sorted(outcomes) if place % len(self.points) == point]
