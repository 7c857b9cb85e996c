"""Searching for rules whose points are added up."""

from typing import ClassVar

import numpy as np
from numpy.random import Generator
from scipy.special import logit

from mlcore import chance
from mlcore.evolution.fitness.boosting import boost, boosting_ridge
from mlcore.evolution.fitness.gradients import Gradients, gradient_bytes, refresh
from mlcore.evolution.fitness.logistic import HIGHEST_ODDS, LARGEST_WEIGHT, priors
from mlcore.evolution.population import Population
from mlcore.evolution.task import Task
from mlcore.kernels.bitsets import count_rows, unpack
from mlcore.rules.estimates import estimated_rate
from mlcore.rules.voting import POINTS_PER_LOGIT
from mlcore.support.arrays import Bits, Floats, Ints

# The share of its best weight that a rule gets in the working model. Short steps leave something
# for similar rules to gain, so the archive gets a choice of them.
LEARNING_RATE = 0.4
# The rules that join the working model in each generation, for the root of the number of labels.
# One for each label would take most of a run's time where there are a thousand.
STEPS_PER_ROOT = 3


class WeightedVoting:
    """It keeps a *working model*, to which each generation's best rules are added by boosting.

    A rule's fitness is its gain on what that model still gets wrong. The memory is the model's
    odds, of shape (n_labels, n_rows). The consequents are the sides: for each label, and against.
    """

    fitness_is_fixed: ClassVar[bool] = False
    companion: ClassVar[str | None] = "any"

    def __init__(self, task: Task) -> None:
        self._task = task
        self.scoring = Gradients.of(
            task.label_rows,
            task.known_rows,
            odds=np.empty((0, task.n_rows), np.float32),  # Until `use_memory` brings them.
            ridge=boosting_ridge(task.known_rows, task.copies),
            settings=task.settings,
        )
        self.scoring.has_own_bans[:] = task.guide.has_own_bans
        self.positives = self.scoring.positives
        self.known = task.known_rows.repeat(2, axis=0)
        self.sides = np.eye(2 * task.n_labels, dtype=bool)
        self.labels = self.sides[:, ::2]
        self.newcomer_shares = np.sqrt(task.n_positive).repeat(2)
        self.tracked = 2 * np.arange(task.n_labels)
        self.entropy = chance.entropy(task.n_positive, task.n_known)

    @property
    def scoring_from_random_start(self) -> Gradients:
        return self.scoring

    @staticmethod
    def footprint(task: Task) -> tuple[int, int]:
        return 2 * task.n_labels, gradient_bytes(task.n_rows, task.n_labels)

    def first_memory(self) -> Floats:
        """Begin from the kept rules. One without points has those that it would have alone."""
        task = self._task
        intercepts, odds = priors(task.label_rows, task.known_rows, task.n_rows)
        kept = task.guide.kept_votes
        for cover, label, points in zip(kept.covers, kept.labels, kept.points, strict=True):
            if np.isnan(points):
                hits = count_rows(cover & task.label_rows[label])
                rate = estimated_rate(hits, count_rows(cover & task.known_rows[label]))
                weight = max(0, logit(rate) - intercepts[label])
            else:
                weight = points / POINTS_PER_LOGIT
            factor = np.exp(np.clip(weight, -LARGEST_WEIGHT, LARGEST_WEIGHT))
            rows = unpack(cover, task.n_rows)
            odds[label, rows] = (odds[label, rows] * factor).clip(max=HIGHEST_ODDS)
        return odds

    def use_memory(self, memory: Floats) -> None:
        self.scoring = self.scoring._replace(odds=memory)
        refresh(self.scoring, self._task.workers)

    def rows_in_play(
        self, aims: Ints, parent_rules: Ints | None, last: Population, random: Generator
    ) -> Bits:
        """Draw about three quarters of the rows for each, so that searches find different rules."""
        all_rows = self._task.all_rows
        one_half, another_half = random.bit_generator.random_raw((2, len(aims), len(all_rows)))
        return all_rows & (one_half | another_half)

    def learn(self, population: Population, newcomers: Ints, aims: Ints) -> Ints:
        """Add the generation's best rules to the working model, and return them."""
        return boost(
            population.covers,
            population.lengths,
            population.forbidden,
            population.best_fitness,
            self.scoring,
            round(STEPS_PER_ROOT * self._task.n_labels**0.5),
            LEARNING_RATE,
        )

    def note_explained(self, population: Population, explained: Floats) -> None:
        """Add about what one step of boosting takes from each label's fittest rule."""
        fittest = population.fitness.argmax(axis=0)
        fitness = population.fitness[fittest, np.arange(len(fittest))]
        lengths = population.lengths[fittest]
        # Fitness is a drop in deviance for each condition, and deviance is twice the nats.
        nats = fitness / self.scoring.per_condition[lengths] / 2
        beyond_luck = (nats - self._task.condition_nats * lengths).clip(0)
        on_the_better_side = beyond_luck.reshape(-1, 2).max(axis=1)
        explained += LEARNING_RATE * on_the_better_side
