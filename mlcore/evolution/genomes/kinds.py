"""The kinds of genome, as the loop sees them."""

from collections.abc import Callable
from math import ceil
from typing import Any, Protocol

from mlcore.data.encoding import EncodedFeatures
from mlcore.evolution.genomes.common import search_width
from mlcore.evolution.genomes.comparisons import genome, local_search, operators
from mlcore.evolution.genomes.comparisons.decoding import Decoder
from mlcore.evolution.genomes.formulas import genome as formula_genome
from mlcore.evolution.genomes.formulas import local_search as formula_search
from mlcore.evolution.genomes.formulas import operators as formula_operators
from mlcore.evolution.genomes.formulas.decoding import FormulaDecoder
from mlcore.evolution.genomes.formulas.variables import find_terminals, with_variables
from mlcore.evolution.settings import Settings
from mlcore.features.comparisons import Comparisons, Vocabulary, choose_vocabulary, compare, movable
from mlcore.features.flags import own_columns
from mlcore.kernels.bitsets import Ints

Decoding = Decoder | FormulaDecoder


class Genomes(Protocol):
    """A kind of genome, on some rows. Each kind's four kernels take the same arguments."""

    vocabulary: Vocabulary
    comparisons: Comparisons
    shape: tuple[int, int]
    terminals: Any
    """The arrays that its kernels read the rows from."""
    table: EncodedFeatures | None = None
    """The real values, if its thresholds can be refined on them."""
    randomise: Callable[..., None]
    vary: Callable[..., Ints]
    improve: Callable[..., None]
    express: Callable[..., None]

    def decoder(self) -> Decoding: ...

    def are_valid(self, genomes: Ints) -> bool: ...

    def signatures(self, genomes: Ints) -> Ints: ...

    def search_width(self, n_labels: int) -> int: ...


class ComparisonGenomes(Genomes):
    """GEPCLASS's genome: comparisons under AND, OR and NOT."""

    randomise = staticmethod(operators.randomise)
    vary = staticmethod(operators.vary)
    improve = staticmethod(local_search.improve)
    express = staticmethod(genome.express)

    def __init__(
        self, table: EncodedFeatures, settings: Settings, stored: Vocabulary | None
    ) -> None:
        self._head_length = settings.head_length
        self.vocabulary = stored or choose_vocabulary(table, settings.quantile_thresholds)
        self.terminals = self.comparisons = compare(table, self.vocabulary)
        if settings.quantile_thresholds and movable(self.comparisons).any():
            self.table = table
        self.shape = settings.n_genes, genome.gene_length(settings.head_length)

    def decoder(self) -> Decoder:
        return Decoder(self.vocabulary)

    def are_valid(self, genomes: Ints) -> bool:
        return genome.are_valid(genomes, self._head_length, len(self.comparisons.literal))

    def signatures(self, genomes: Ints) -> Ints:
        return genome.signatures(genomes, self.comparisons.literal)

    def search_width(self, n_labels: int) -> int:
        return search_width(self.comparisons, n_labels)


class FormulaGenomes(Genomes):
    """GEP-MLC's genome: a formula over +, −, × and ÷, which covers a row where it is above 0."""

    randomise = staticmethod(formula_operators.randomise)
    vary = staticmethod(formula_operators.vary)
    improve = staticmethod(formula_search.improve)
    express = staticmethod(formula_genome.express)

    def __init__(
        self, table: EncodedFeatures, settings: Settings, stored: Vocabulary | None
    ) -> None:
        self._head_length = settings.head_length
        vocabulary = stored or choose_vocabulary(table, quantiles=True)
        self.comparisons = compare(table, vocabulary)
        self.vocabulary = stored or with_variables(table, vocabulary, self.comparisons)
        self._variables, self.terminals = find_terminals(table, self.vocabulary, self.comparisons)
        self.shape = settings.n_genes, formula_genome.gene_length(settings.head_length)

    def decoder(self) -> FormulaDecoder:
        return FormulaDecoder(own_columns(self.vocabulary.columns), self._variables)

    def are_valid(self, genomes: Ints) -> bool:
        return formula_genome.are_valid(genomes, self._head_length, len(self._variables))

    def signatures(self, genomes: Ints) -> Ints:
        return formula_genome.signatures(genomes)

    def search_width(self, n_labels: int) -> int:
        """A feature may give several variables, and a try should see as many features."""
        each = len(self._variables) / len(self.comparisons.usual_bin)
        return ceil(search_width(self.comparisons, n_labels) * each)


GENOMES: dict[str, Callable[..., Genomes]] = {
    "comparisons": ComparisonGenomes,
    "formulas": FormulaGenomes,
}
