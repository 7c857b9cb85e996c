"""Trying values of some parameters inside the training rows, and finding which are better."""

import math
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
from mlcore.data.splits import Split, groups_of, hold_out_among
from mlcore.evaluation.tuning.gaps import Gap, bundles_of, gap_of
from mlcore.learners.gc import GCClassifier
from mlcore.rules.ruleset import RuleSet
from mlcore.support.arrays import Ints
from mlcore.support.errors import DataError
from mlcore.trials.runner import Outcome, Trial

# Room for 80 points under the usual seeds. It stops a typed list from starting days of work.
MOST_TRIALS = 400
# Of the training rows. It is the share that is usually held out of the whole table.
VALIDATION_SHARE = 0.25
# With the fewest that `gaps.py` takes, Student's t is so large that little is beyond chance.
USUAL_SEEDS = 5
# A first look must not take longer as the table grows. Every sample has fewer rows.
MOST_QUICK_ROWS = 10_000

TrialOutcomes = Mapping[int, Outcome]
"""The outcomes of the trials that have ended, by their places in `Sweep.trials`."""


@dataclass(frozen=True, eq=False)
class Sweep:
    """Every combination of some parameters' values, called a *point*, under several seeds.

    Each seed has its own validation rows, taken from the split's training part as `hold_out`
    would take them, and the same for all values. By date, they are the latest under every seed.
    The held-out rows are never touched.
    """

    learner: GCClassifier
    data: Dataset
    split: Split
    values: Mapping[str, Sequence[Any]]
    """The values to try, by parameter."""
    n_seeds: int
    by: pd.Series | None = None
    """The rows' groups or dates, as for `hold_out`."""

    @property
    def n_points(self) -> int:
        """It is worked out without listing the points, since a typed list may make too many."""
        return math.prod(map(len, self.values.values()))

    @cached_property
    def points(self) -> list[dict[str, Any]]:
        combinations = product(*self.values.values())
        return [dict(zip(self.values, values, strict=True)) for values in combinations]

    @property
    def rows(self) -> Ints:
        """The rows that its trials learn from or are scored on."""
        return self.split.train

    @property
    def metric(self) -> str:
        return self.learner.objective

    @property
    def sign(self) -> int:
        """What turns a rise in the score into a gain."""
        return -1 if metrics.METRICS[self.metric].is_loss else 1

    @cached_property
    def trials(self) -> list[Trial]:
        """A trial for each point under the first seed, then for each under the next, and so on."""
        n_trials = self.n_seeds * self.n_points
        if not 0 < n_trials <= MOST_TRIALS:
            raise DataError(
                f"That makes {n_trials:,} runs, but a sweep has 1 to {MOST_TRIALS}. "
                "Change the values or the seeds."
            )
        return self._make_trials()

    def point_of(self, values: Mapping[str, Any]) -> int | None:
        """Return the point that agrees with some values of all parameters, if one does."""
        for place, point in enumerate(self.points):
            if point.items() <= values.items():
                return place
        return None

    def table(self, outcomes: TrialOutcomes) -> pd.DataFrame:
        """Return each point's `mean` score, its `spread`, mean `size` and number of `seeds`."""
        rows = []
        for point in range(self.n_points):
            ended = self._by_seed(point, outcomes).values()
            scores = pd.Series([outcome.scores[self.metric] for outcome in ended], dtype=float)
            sizes = pd.Series([outcome.size for outcome in ended], dtype=float)
            rows.append((scores.mean(), scores.std(), sizes.mean(), len(ended)))
        return pd.DataFrame(rows, columns=["mean", "spread", "size", "seeds"])

    def gaps(self, current: int, outcomes: TrialOutcomes) -> dict[int, Gap]:
        """Return what each other point gains over the current one, under the seeds that both have.

        A point that shares no seed with it yet is left out.
        """
        at_current = self._by_seed(current, outcomes)
        gaps = {}
        for point in range(self.n_points):
            at_point = self._by_seed(point, outcomes)
            pairs = [(at_point[seed], at_current[seed]) for seed in at_point if seed in at_current]
            if pairs and point != current:
                gaps[point] = self._gap(pairs)
        return gaps

    def improvement(self, current: int, outcomes: TrialOutcomes) -> int | None:
        """Return the point that gains most, of those that beat the current one beyond chance.

        Of equals, it is the one with the smallest models.
        """
        gaps = self.gaps(current, outcomes)
        sizes = self.table(outcomes)["size"]
        better = [point for point, gap in gaps.items() if gap.gain > 0 and gap.is_beyond_chance]
        return max(better, key=lambda point: (gaps[point].gain, -sizes[point]), default=None)

    def rule_sets(self, point: int, outcomes: TrialOutcomes) -> list[RuleSet]:
        """Return the rules that a point has given, under each seed."""
        ended = self._by_seed(point, outcomes).values()
        return [outcome.rules for outcome in ended if outcome.rules is not None]

    def _make_trials(self) -> list[Trial]:
        bundles = bundles_of(groups_of(self.data, self.by), len(self.data.Y))
        trials = []
        for seed in range(self.n_seeds):
            split = hold_out_among(self.data, self.rows, VALIDATION_SHARE, seed, self.by)
            for point in self.points:
                learner = clone(self.learner).set_params(**point, random_state=seed)
                if "min_precision" in learner.idle:  # Weighted voting would refuse it.
                    learner.set_params(min_precision=0.0)
                trials.append(Trial(learner=learner, data=self.data, split=split, bundles=bundles))
        return trials

    def _by_seed(self, point: int, outcomes: TrialOutcomes) -> dict[int, Outcome]:
        """Return a point's outcomes, without those that failed."""
        places = {seed: seed * self.n_points + point for seed in range(self.n_seeds)}
        return {
            seed: outcomes[place]
            for seed, place in places.items()
            if place in outcomes and not outcomes[place].error
        }

    def _gap(self, pairs: Sequence[tuple[Outcome, Outcome]]) -> Gap:
        """Each pair has one seed's outcome at some point, and then at the current one."""
        rises = np.array([new.scores[self.metric] - old.scores[self.metric] for new, old in pairs])
        gains_without = None
        if all(outcome.without_bundles for pair in pairs for outcome in pair):
            rises_without = [
                np.subtract(new.without_bundles, old.without_bundles) for new, old in pairs
            ]
            gains_without = self.sign * np.array(rises_without)
        return gap_of(self.sign * rises, gains_without, n_tried=self.n_points - 1)


class QuickSweep(Sweep):
    """A first look, which takes only some of a large table's training rows."""

    @cached_property
    def rows(self) -> Ints:
        shuffled = np.random.default_rng(0).permutation(self.split.train)
        return np.sort(shuffled[:MOST_QUICK_ROWS])
