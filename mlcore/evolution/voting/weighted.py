"""Learning rules whose points are added up."""

from typing import ClassVar

import numpy as np
from numpy.random import Generator
from scipy.special import logit

from mlcore.evolution.fitness.boosting import LEARNING_RATE, boost, boosting_ridge
from mlcore.evolution.fitness.gradients import (
    HIGHEST_ODDS,
    SUREST,
    Gradients,
    gradient_bytes,
    priors,
    publish,
)
from mlcore.evolution.population import Population
from mlcore.evolution.progress import uncertainty
from mlcore.evolution.task import Task
from mlcore.kernels.bitsets import Bits, Floats, Ints, sizes, unpack
from mlcore.rules.voting import POINTS_PER_LOGIT

AGAINST_SHARE = 0.3
"""How many newcomers look for evidence against a label, for each that looks for evidence for it."""


class WeightedVoting:
    """Fitness is the gain on what a boosted ensemble of earlier rules still gets wrong.

    The memory is the ensemble's odds.
    """

    fitness_is_fixed: ClassVar[bool] = False
    always_selects: ClassVar[bool] = True
    companion: ClassVar[str | None] = "any"

    def __init__(self, task: Task) -> None:
        self._task = task
        no_odds, ridge = (
            np.empty((0, task.n_rows), np.float32),
            boosting_ridge(task.known_rows, task.copies),
        )
        self.scoring = Gradients.of(task.label_rows, task.known_rows, no_odds, ridge, task.settings)
        self.scoring.is_guided[:] = task.guide.is_guided
        self.newcomer_scoring = self.scoring
        self.sides = np.eye(2 * len(task.label_rows), dtype=bool)
        self.known = task.known_rows.repeat(2, axis=0)
        self.needs = np.outer(np.sqrt(sizes(task.label_rows)), [1, AGAINST_SHARE]).ravel()
        self.measured = 2 * np.arange(len(task.label_rows))
        self.uncertainty = uncertainty(task.label_rows, task.known_rows)

    @staticmethod
    def footprint(task: Task) -> tuple[int, int]:
        return 2 * len(task.label_rows), gradient_bytes(task.n_rows, len(task.label_rows))

    def first_memory(self) -> Floats:
        """Begin from the kept rules. One without points has those that it would have alone."""
        task = self._task
        intercepts, odds = priors(task.label_rows, task.known_rows, task.n_rows)
        for cover, label, points in zip(*task.guide.votes, strict=True):
            hits, rows = sizes(cover & np.array([task.label_rows[label], task.known_rows[label]]))
            alone = max(0, logit((hits + 0.5) / (rows + 1)) - intercepts[label])
            weight = np.clip(
                alone if np.isnan(points) else points / POINTS_PER_LOGIT, -SUREST, SUREST
            )
            own = unpack(cover, task.n_rows)
            odds[label, own] = (odds[label, own] * np.exp(weight)).clip(max=HIGHEST_ODDS)
        return odds

    def recall(self, memory: Floats) -> None:
        self.scoring = self.newcomer_scoring = self.scoring._replace(odds=memory)
        self._task.workers.run(publish, self.scoring, False)

    def rows_in_play(
        self, memory: Floats, last: Population, parents: Ints, aims: Ints, random: Generator
    ) -> Bits:
        """Draw sets of about three quarters of the rows, so that searches find different rules."""
        rows, counts = self._task.all_rows, (len(aims) - len(parents), len(parents))
        halves = np.hstack([random.bit_generator.random_raw((2, n, len(rows))) for n in counts])
        return rows & (halves[0] | halves[1])

    def learn(self, memory: Floats, population: Population, newcomers: Ints, aims: Ints) -> Ints:
        """Boost the ensemble with the generation's best rules, and return them."""
        hopes, n_steps = population.fitness.max(axis=1), 6 + len(memory) // 3
        rules = population.covers, population.lengths, population.barred
        stepped = boost(*rules, hopes, self.scoring, n_steps, LEARNING_RATE)
        self._task.workers.run(publish, self.scoring, True)
        return stepped

    def explain(self, explained: Floats, population: Population) -> None:
        """Add about what a step of boosting takes from each label's fittest rule."""
        best = population.fitness.argmax(axis=0)
        gains, lengths = population.fitness[best, np.arange(len(best))], population.lengths[best]
        nats = gains / self.scoring.length_factor[lengths] / 2
        explained += LEARNING_RATE * (nats - self._task.naming * lengths).clip(0).reshape(
            -1, 2
        ).max(axis=1)
