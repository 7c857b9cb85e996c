"""What all proposers share. Each is a function from a `Turn` and the room left to a `Proposal`."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np
from numpy.random import Generator

from mlcore.evolution.genomes.kind import GenomeKind
from mlcore.evolution.population import Population
from mlcore.evolution.proposers.local_search import Effort, LocalSearch
from mlcore.evolution.subpopulations import Subpopulations
from mlcore.evolution.task import Task
from mlcore.evolution.voting.kinds import Voting
from mlcore.support.arrays import Floats, Ints


@dataclass(frozen=True, kw_only=True)
class Turn:
    """All that the proposers of one generation may look at."""

    task: Task
    genome_kind: GenomeKind
    voting: Voting
    subpopulations: Subpopulations
    local_search: LocalSearch
    generation: int
    """The one that is being bred."""
    last: Population
    last_births: Ints
    explained: Floats
    """For each label, as `progress` has it."""
    random: Generator
    """They all draw from this, so their order is part of what a seed means."""

    @cached_property
    def standing(self) -> Floats:
        """The fitness by which the last individuals live on and breed. Shape (n_individuals,)."""
        last, has_tokens = self.last, self.task.settings.token_competition
        of_rules = last.best_corrected if has_tokens else last.best_fitness
        if not (has_tokens or self.task.parts.survivors):
            return of_rules[last.rule_of]
        # A copy would win no token, and among survivors, copies of the best would crowd out all.
        standing = np.zeros(len(last.genomes), np.float32)
        standing[last.first_individual] = of_rules
        return standing

    @cached_property
    def alive(self) -> Ints:
        """The last individuals that may become parents."""
        if self.task.parts.survivors:
            return self.subpopulations.ranked(self.standing)[: self.subpopulations.total_size]
        return np.arange(len(self.last.genomes))


class SearchRequest(NamedTuple):
    """Asks for a local search around each of a proposal's first individuals."""

    aims: Ints
    """The consequent to improve each for. Shape (n_searched,)."""
    effort: Effort
    parent_rules: Ints | None
    """For children, the rule of the last generation that each comes from."""
    births_if_changed: Ints


class Proposal(NamedTuple):
    genomes: Ints
    """Shape (n_individuals, n_genes, gene_length)."""
    births: Ints
    takes_room: bool = True
    """Whether they count towards the population's size, as all but survivors do."""
    n_searched: int = 0
    """So many of the first were made for a purpose, and are worth archiving for that alone."""
    search: SearchRequest | None = None
    aims: Ints | None = None
    """For newcomers, the consequent that each was made for. The voting learns from how they do."""

    @staticmethod
    def nobody(turn: Turn) -> "Proposal":
        return Proposal(turn.last.genomes[:0], turn.last_births[:0])


Proposer = Callable[[Turn, int], Proposal]
