"""Reading and changing a genome's single conditions. `genomes/kind.py` explains each method."""

from collections.abc import Sequence

import numpy as np
from numpy.random import Generator

from mlcore.evolution.fitness.vote_test import VoteTest
from mlcore.evolution.genomes.common import HEAD, SWITCH
from mlcore.evolution.genomes.comparisons import pruning, rounding
from mlcore.evolution.genomes.comparisons.genome import (
    GREATER,
    LESS,
    express,
    expressed_literals,
    tail_start,
)
from mlcore.features.comparisons import Comparisons
from mlcore.features.vocabulary import NO_LITERAL, plain_literals
from mlcore.kernels.threads import Workers
from mlcore.support.arrays import Bits, Ints


class ComparisonEditor:
    def __init__(self, comparisons: Comparisons, shape: tuple[int, int], workers: Workers) -> None:
        self._comparisons = comparisons
        self._shape = shape
        self._tail = tail_start(shape[1])
        self._workers = workers

    def literals(self, genomes: Ints) -> Ints:
        return expressed_literals(genomes, self._comparisons.literal)

    def conjunctions(self, rules: Sequence[Ints]) -> Ints:
        literals = np.array(rules, np.int64).reshape(-1, self._shape[0])
        genomes = np.zeros((len(literals), *self._shape), np.int32)
        genomes[:, :, SWITCH] = literals != NO_LITERAL
        genomes[:, :, HEAD : self._tail] = GREATER
        genomes[:, :, HEAD] = np.where(literals & 1, LESS, GREATER)
        genomes[:, :, self._tail] = literals.clip(0) >> 1
        return genomes

    def add_guesses(self, genomes: Ints, counts: Ints, random: Generator) -> None:
        """A guess names a category, or cuts its column in the middle. Each feature is as likely."""
        coarse_terminals = np.flatnonzero(self._comparisons.fineness == 0)
        features = self._comparisons.feature[coarse_terminals]
        odds = 1 / np.bincount(features)[features]
        is_off = genomes[:, :, SWITCH] == 0
        is_guessed = is_off & (is_off.cumsum(axis=1) <= counts[:, None])
        n = np.count_nonzero(is_guessed)
        genomes[is_guessed, SWITCH] = 1
        genomes[is_guessed, HEAD] = random.choice([GREATER, LESS], n)
        genomes[is_guessed, self._tail] = random.choice(coarse_terminals, n, p=odds / odds.sum())

    def prune(self, genomes: Ints, covers: Bits, lengths: Ints, test: VoteTest) -> None:
        arguments = genomes, covers, lengths, self._comparisons, test
        self._workers.run(pruning.prune, *arguments, n_rules=len(genomes))

    def round_thresholds(self, genomes: Ints, covers: Bits, test: VoteTest) -> None:
        arguments = genomes, covers, self._comparisons, test
        self._workers.run(rounding.round_thresholds, *arguments, n_rules=len(genomes))

    def adjustable(self, genome: Ints) -> "AdjustableGenome":
        return AdjustableGenome(genome, self._comparisons)


class AdjustableGenome:
    """It is expressed over comparisons of its own, in which terminal s is slot s."""

    def __init__(self, genome: Ints, comparisons: Comparisons) -> None:
        self._genome = genome
        (literals,) = expressed_literals(genome[None], comparisons.literal)
        genes, relations = np.nonzero(literals != NO_LITERAL)
        self._genes = genes
        self._places = tail_start(genome.shape[1]) + relations
        self.comparisons: list[int] = (literals[genes, relations] >> 1).tolist()
        self.holds = comparisons.holds[self.comparisons]

        slots = range(len(self.comparisons))
        self._slot_genomes = self.genome_with({slot: slot for slot in slots})[None]
        self._slot_comparisons = comparisons._replace(
            holds=self.holds,
            known_of=comparisons.known_of[self.comparisons],
            length=comparisons.length[self.comparisons],
            literal=plain_literals(np.array(slots, np.int64)),
        )

    def cover(self) -> Bits:
        covers = np.empty((1, self.holds.shape[1]), np.uint64)
        express(self._slot_genomes, self._slot_comparisons, covers, np.empty(1, np.int64), 0, 1)
        return covers[0]

    def genome_with(self, terminals: dict[int, int]) -> Ints:
        genome = self._genome.copy()
        for slot, terminal in terminals.items():
            genome[self._genes[slot], self._places[slot]] = terminal
        return genome
