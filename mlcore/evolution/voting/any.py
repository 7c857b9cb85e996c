"""Searching for rules that each give their labels by themselves."""

from typing import ClassVar

import numpy as np
from numpy.random import Generator

from mlcore import chance
from mlcore.data.statistics import distinct_sets
from mlcore.evolution.consequents import MOST_SETS
from mlcore.evolution.fitness.counting import HitCounter
from mlcore.evolution.fitness.hits import HitScoring
from mlcore.evolution.guidance.forbidden import sides_in_favour
from mlcore.evolution.partition import partition
from mlcore.evolution.population import Population
from mlcore.evolution.task import MOST_LABEL_SETS, Task
from mlcore.evolution.token_competition import unclaimed_rows
from mlcore.kernels.bitsets import count_rows
from mlcore.support.arrays import Bits, Floats, Ints

# How many newcomers aim at a set of labels, for each that aims at an equally common label. Most of
# a set's rules are also found for its labels.
SHARE_FOR_A_SET = 0.3
# A newcomer is useful if it is this precise on new rows, after paying for one condition. It is
# about where a rule begins to raise an F1.
USEFUL_PRECISION = 0.25
# The labels are unpacked to a byte a cell, and sorted into sets, which takes about three copies.
BYTES_PER_CELL = 3


class AnyVoting:
    """As in sequential covering, newcomers aim at the rows that earlier ones left uncovered.

    The memory has those covered rows. Shape (n_consequents, n_words).
    """

    fitness_is_fixed: ClassVar[bool] = True
    companion: ClassVar[str | None] = None

    def __init__(self, task: Task) -> None:
        self._task = task
        labels, self.positives, self.known = task.consequents()
        self.labels = labels
        self.sides = sides_in_favour(labels)

        counter = HitCounter.of(self.positives, self.known, task.all_rows)
        f_scores = HitScoring.f_scores(counter, task.lucky_hits, task.settings)
        self.scoring = f_scores.by_evidence() if task.parts.evidence_fitness else f_scores
        # From a random start, an F-score finds broad rules sooner.
        self.scoring_from_random_start = f_scores

        is_one_label = labels.sum(axis=1) == 1
        # The root favours common labels, without starving rare ones.
        shares = np.sqrt(count_rows(self.positives))
        self.newcomer_shares = shares * np.where(is_one_label, 1, SHARE_FOR_A_SET)
        if task.settings.contains_consequents:  # What a set explains, its labels' rules do too.
            self.tracked = np.flatnonzero(is_one_label)
        else:
            self.tracked = np.arange(len(labels))
        n_positive, n_known = (
            count_rows(self.positives[self.tracked]),
            count_rows(self.known[self.tracked]),
        )
        self.entropy = chance.entropy(n_positive, n_known)

    @staticmethod
    def footprint(task: Task) -> tuple[int, int]:
        n_consequents = task.n_labels + MOST_SETS
        if task.settings.combines and not task.settings.contains_consequents:
            n_consequents = _n_label_sets(task)
        return n_consequents, BYTES_PER_CELL * task.n_rows * task.n_labels

    def first_memory(self) -> Bits:
        return np.zeros_like(self.positives)

    def use_memory(self, memory: Bits) -> None:
        memory &= (
            self._task.all_rows
        )  # One that comes from a file may name rows that are not there.
        self._covered = memory

    def rows_in_play(
        self, aims: Ints, parent_rules: Ints | None, last: Population, random: Generator
    ) -> Bits:
        """A newcomer has the uncovered rows, and a child those that its parent could still win."""
        if parent_rules is None:
            return ~self._covered[aims] & self.known[aims]
        return unclaimed_rows(last, parent_rules, aims, self._task.all_rows) & self.known[aims]

    def learn(self, population: Population, newcomers: Ints, aims: Ints) -> Ints:
        """Set aside the rows of the useful newcomers, and return those newcomers.

        A consequent for which none was useful starts again from all rows.
        """
        covers = population.covers[newcomers]
        new_rows = covers & ~self._covered[aims] & self.known[aims]
        new_hits = count_rows(new_rows & self.positives[aims])
        is_useful = new_hits > USEFUL_PRECISION * count_rows(new_rows) + self.scoring.price
        for consequent, cover in zip(aims[is_useful].tolist(), covers[is_useful], strict=True):
            self._covered[consequent] |= cover
        exhausted = set(aims.tolist()) - set(aims[is_useful].tolist())
        self._covered[list(exhausted)] = 0
        return newcomers[is_useful]

    def note_explained(self, population: Population, explained: Floats) -> None:
        """Keep the most that any generation's token winners have explained together."""
        nats = self._task.condition_nats
        now = partition(population, self.tracked, self.positives, self.known, nats).explained
        np.maximum(explained, now, out=explained)


class FirstVoting(AnyVoting):
    """Label powerset: it searches as if each label set were a label."""

    def __init__(self, task: Task) -> None:
        label_sets, by_label_set = task.by_label_set()
        super().__init__(by_label_set)
        self.labels = label_sets[self.labels.argmax(axis=1)]
        # The rule that decides a row decides all its labels, so any ban applies to it.
        self.sides = np.ones((len(self.positives), 2 * task.n_labels), bool)

    @staticmethod
    def footprint(task: Task) -> tuple[int, int]:
        n_sets = min(_n_label_sets(task), MOST_LABEL_SETS)
        return n_sets, BYTES_PER_CELL * task.n_rows * (task.n_labels + n_sets)


def _n_label_sets(task: Task) -> int:
    example_rows, _, _ = distinct_sets(task.Y)
    return len(example_rows)
