"""Learning rules that each give their labels by themselves."""

from typing import ClassVar

import numpy as np
from numpy.random import Generator

from mlcore.data.statistics import distinct_sets
from mlcore.evolution.consequents import MOST_COMBINATIONS
from mlcore.evolution.fitness.f_scores import FScores
from mlcore.evolution.guidance.forbidden import sides_of
from mlcore.evolution.population import Population
from mlcore.evolution.progress import divide, uncertainty
from mlcore.evolution.task import MOST_CLASSES, Task
from mlcore.evolution.token_competition import unclaimed_rows
from mlcore.kernels.bitsets import Bits, Floats, Ints, sizes

COMBINATION_SHARE = 0.3
"""How many newcomers aim at a combination, for each that aims at an equally common label."""


class AnyVoting:
    """Newcomers aim, by an F-score, at the rows that earlier ones left uncovered.

    The memory holds, for each consequent, the rows that newcomers have dealt with.
    """

    fitness_is_fixed: ClassVar[bool] = True
    always_selects: ClassVar[bool] = False
    companion: ClassVar[str | None] = None

    def __init__(self, task: Task) -> None:
        self._all_rows, self._naming = task.all_rows, task.naming
        labels, belongs, self.known = task.beside_kept().consequents()
        self.sides = sides_of(labels)
        prices = task.optimism(belongs, self.known)
        broad = FScores.of(belongs, self.known, task.all_rows, prices, task.settings)
        for promise in task.guide.guidance.promises:
            if promise.measure == "precision":
                is_own = labels[:, task.guide.labels.index(promise.label)]
                broad.min_precisions[is_own] = broad.min_precisions[is_own].clip(promise.share)
        self.newcomer_scoring = broad
        self.scoring = broad.with_likelihood() if task.settings.survival else broad
        single = labels.sum(axis=1) == 1
        self.needs = np.sqrt(sizes(belongs)) * np.where(single, 1, COMBINATION_SHARE)
        # What a combination explains, its labels' own rules do too, unless it is an exact set.
        self.measured = np.flatnonzero(single | (not task.settings.contains_consequents))
        self.uncertainty = uncertainty(belongs[self.measured], self.known[self.measured])

    @staticmethod
    def footprint(task: Task) -> tuple[int, int]:
        n_consequents = len(task.label_rows) + MOST_COMBINATIONS
        if task.settings.consequents == "combinations" and not task.settings.contains_consequents:
            n_consequents = len(distinct_sets(task.Y)[0])
        return n_consequents, 3 * task.n_rows * len(task.label_rows)

    def first_memory(self) -> Bits:
        return np.zeros_like(self.scoring.belongs)

    def recall(self, memory: Bits) -> None:
        memory &= self._all_rows  # One that comes from a file may name rows that are not there.

    def rows_in_play(
        self, memory: Bits, last: Population, parents: Ints, aims: Ints, random: Generator
    ) -> Bits:
        own, inherited = np.split(aims, [len(aims) - len(parents)])
        unclaimed = unclaimed_rows(last, parents, inherited, self._all_rows)
        return np.concatenate([self._all_rows ^ memory[own], unclaimed]) & self.known[aims]

    def learn(self, memory: Bits, population: Population, newcomers: Ints, aims: Ints) -> Ints:
        """Set aside the rows of the useful newcomers, and return those newcomers.

        A consequent for which nothing useful was left to find starts again from all rows.
        """
        covers, belongs = population.covers[newcomers], self.scoring.belongs[aims]
        new = covers & ~memory[aims] & self.known[aims]
        useful = sizes(new & belongs) > 0.25 * sizes(new) + self.scoring.prices[aims]
        for consequent, cover in zip(aims[useful].tolist(), covers[useful], strict=True):
            memory[consequent] |= cover
        memory[list(set(aims.tolist()) - set(aims[useful].tolist()))] = 0
        return newcomers[useful]

    def explain(self, explained: Floats, population: Population) -> None:
        parts = divide(population, self.measured, self.scoring.belongs, self.known, self._naming)
        np.maximum(explained, parts.explained, out=explained)


class FirstVoting(AnyVoting):
    """Label powerset: evolves rules as if each label set were a label."""

    def __init__(self, task: Task) -> None:
        super().__init__(task.by_label_set()[1])
        self.sides = np.ones((len(self.sides), 2 * len(task.label_rows)), bool)

    @staticmethod
    def footprint(task: Task) -> tuple[int, int]:
        n_classes = min(len(distinct_sets(task.Y)[0]), MOST_CLASSES)
        return n_classes, 3 * task.n_rows * (len(task.label_rows) + n_classes)
