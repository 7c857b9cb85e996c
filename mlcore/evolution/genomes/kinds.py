"""The kinds of genome, as the loop sees them."""

import numpy as np

from mlcore.data.encoding import EncodedFeatures
from mlcore.evolution.binning import Vocabulary, choose_vocabulary, compare
from mlcore.evolution.fitness import Scoring
from mlcore.evolution.genomes.comparisons import genome, local_search, operators
from mlcore.evolution.genomes.comparisons.decoding import Decoder
from mlcore.evolution.genomes.comparisons.local_search import Goals
from mlcore.evolution.genomes.comparisons.operators import Rates
from mlcore.evolution.genomes.formulas import genome as formula_genome
from mlcore.evolution.genomes.formulas import local_search as formula_search
from mlcore.evolution.genomes.formulas import operators as formula_operators
from mlcore.evolution.genomes.formulas.decoding import FormulaDecoder
from mlcore.evolution.genomes.formulas.variables import find_terminals, with_variables
from mlcore.evolution.settings import Settings
from mlcore.kernels.bitsets import Bits, Floats, Ints
from mlcore.kernels.threads import Workers


class Logical:
    """GEPCLASS's genome: comparisons under AND, OR and NOT."""

    def __init__(
        self,
        table: EncodedFeatures,
        settings: Settings,
        workers: Workers,
        stored: Vocabulary | None,
    ) -> None:
        self._head_length, self._workers = settings.head_length, workers
        self.vocabulary = stored or choose_vocabulary(table, settings.quantile_thresholds)
        self.comparisons = compare(table, self.vocabulary)
        self.shape = settings.n_genes, genome.gene_length(settings.head_length)
        self.arrays = tuple(self.comparisons)

    def decoder(self) -> Decoder:
        return Decoder(self.vocabulary)

    def are_valid(self, genomes: Ints) -> bool:
        return genome.are_valid(genomes, self._head_length, len(self.comparisons.literal))

    def signatures(self, genomes: Ints) -> Ints:
        return genome.signatures(genomes, self.comparisons.literal)

    def express(self, genomes: Ints, chosen: Ints, covers: Bits, lengths: Ints) -> None:
        self._workers.run(genome.express, genomes, chosen, self.comparisons, covers, lengths)

    def randomise(self, genomes: Ints, short: bool, seed: int) -> None:
        operators.randomise(genomes, self.comparisons, short, seed)

    def breed(
        self, genomes: Ints, fitness: Floats, count: int, settings: Settings, seed: int
    ) -> tuple[Ints, Ints]:
        size, rates, short = settings.tournament_size, _rates(settings), settings.short_rules
        return operators.breed(genomes, fitness, count, size, rates, self.comparisons, short, seed)

    def improve(
        self, genomes: Ints, n_new: int, goals: Goals, scoring: Scoring, short: bool, seed: int
    ) -> None:
        self._workers.run(
            local_search.improve, genomes, goals, self.comparisons, scoring, short, seed
        )


class Arithmetic:
    """GEP-MLC's genome: a formula over +, −, × and ÷, which covers a row where it is above 0."""

    def __init__(
        self,
        table: EncodedFeatures,
        settings: Settings,
        workers: Workers,
        stored: Vocabulary | None,
    ) -> None:
        self._head_length, self._workers = settings.head_length, workers
        vocabulary = stored or choose_vocabulary(table, quantiles=True)
        self.comparisons = compare(table, vocabulary)
        self.vocabulary = stored or with_variables(table, vocabulary, self.comparisons)
        self._variables, self._terminals = find_terminals(table, self.vocabulary, self.comparisons)
        self.shape = settings.n_genes, formula_genome.gene_length(settings.head_length)
        self.arrays = (*self.comparisons, *self._terminals)

    def decoder(self) -> FormulaDecoder:
        return FormulaDecoder(self.vocabulary.columns, self._variables)

    def are_valid(self, genomes: Ints) -> bool:
        return formula_genome.are_valid(genomes, self._head_length, len(self._variables))

    def signatures(self, genomes: Ints) -> Ints:
        return formula_genome.signatures(genomes)

    def express(self, genomes: Ints, chosen: Ints, covers: Bits, lengths: Ints) -> None:
        self._workers.run(formula_genome.express, genomes, chosen, self._terminals, covers, lengths)

    def randomise(self, genomes: Ints, short: bool, seed: int) -> None:
        formula_operators.randomise(genomes, self._terminals, short, seed)

    def breed(
        self, genomes: Ints, fitness: Floats, count: int, settings: Settings, seed: int
    ) -> tuple[Ints, Ints]:
        size, rates, short = settings.tournament_size, _rates(settings), settings.short_rules
        terminals = self._terminals
        return formula_operators.breed(genomes, fitness, count, size, rates, terminals, short, seed)

    def improve(
        self, genomes: Ints, n_new: int, goals: Goals, scoring: Scoring, short: bool, seed: int
    ) -> None:
        # A feature may give several variables, and a try should see as many features.
        each = len(self._variables) / len(self.comparisons.usual_bin)
        goals = goals._replace(width=int(np.ceil(goals.width * each)))
        self._workers.run(
            formula_search.improve, genomes, n_new, goals, self._terminals, scoring, short, seed
        )


def _rates(settings: Settings) -> Rates:
    return Rates(*(getattr(settings, f"{name}_rate") for name in Rates._fields))
