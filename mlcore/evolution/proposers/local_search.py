"""Running a genome's local search within the guidance, for any proposer."""

from typing import NamedTuple

import numpy as np
from numpy.random import Generator

from mlcore.evolution.genomes.common import SearchPlan
from mlcore.evolution.genomes.kind import GenomeKind
from mlcore.evolution.guidance.forbidden import ForbiddenVotes, forbidden_consequents
from mlcore.evolution.task import Task
from mlcore.evolution.voting.kinds import Voting
from mlcore.kernels.rng import kernel_seed
from mlcore.support.arrays import Bits, Ints


class Effort(NamedTuple):
    """How to search. `SearchPlan` explains the fields."""

    tries: int
    chance_of_adding: float
    is_random_start: bool = False


class LocalSearch:
    def __init__(
        self, genome_kind: GenomeKind, forbidden: ForbiddenVotes, task: Task, voting: Voting
    ) -> None:
        self._genome_kind = genome_kind
        self._forbidden = forbidden
        self._voting = voting
        self._short_rules = task.settings.short_rules
        self._width = genome_kind.search_width(task.n_labels)
        # Shape (n_consequents, n_groups).
        self._forbidden_groups = forbidden_consequents(forbidden.by_group, voting.sides).T

    def improve(
        self, genomes: Ints, aims: Ints, in_play: Bits, effort: Effort, random: Generator
    ) -> None:
        """Improve each genome in place, for one consequent and judged on some rows.

        `aims` has shape (n_genomes,), and `in_play` (n_genomes, n_words).
        """
        forbidden_groups = np.ascontiguousarray(self._forbidden_groups[aims])
        self._forbidden.repair(genomes, forbidden_groups)
        plan = SearchPlan(
            aims=aims,
            in_play=in_play,
            tries=effort.tries,
            chance_of_adding=effort.chance_of_adding,
            is_random_start=effort.is_random_start,
            width=self._width,
            group_of_literal=self._forbidden.group_of_literal,
            forbidden_groups=forbidden_groups,
            longest=self._forbidden.longest,
        )
        voting = self._voting
        scoring = voting.scoring_from_random_start if effort.is_random_start else voting.scoring
        self._genome_kind.improve(genomes, plan, scoring, self._short_rules, kernel_seed(random))
