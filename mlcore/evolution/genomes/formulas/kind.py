"""GEP-MLC's genome, as a `GenomeKind`."""

from math import ceil

import numpy as np
from scipy import sparse

from mlcore.evolution.genomes.formulas import genome, local_search, operators
from mlcore.evolution.genomes.formulas.decoding import FormulaDecoder
from mlcore.evolution.genomes.formulas.genome import Terminals
from mlcore.evolution.genomes.formulas.numbers import number_symbol
from mlcore.evolution.genomes.kind import GenomeKind, Kernels
from mlcore.features.derived import user_columns
from mlcore.features.space import FeatureSpace
from mlcore.features.variables import Variable, read_variables
from mlcore.features.vocabulary import Vocabulary
from mlcore.kernels.threads import Workers
from mlcore.support.arrays import Ints

# The constants that a random formula draws from, spread evenly over the data's range. They only
# start it off, since mutation and the local search reach any other number.
N_CONSTANTS = 20


class FormulaGenomes(GenomeKind):
    kernels = Kernels(operators.randomise, operators.vary, local_search.improve, genome.express)
    reads_variables = True
    editor = None

    def __init__(
        self, space: FeatureSpace, n_genes: int, head_length: int, workers: Workers
    ) -> None:
        super().__init__(space, n_genes, head_length, workers)
        variables = read_variables(space.table, space.vocabulary, space.comparisons)
        self._terms = tuple(variable.term for variable in variables)
        self.terminals = _terminals(variables, space.n_rows)

    @staticmethod
    def gene_length(head_length: int) -> int:
        return genome.gene_length(head_length)

    def decoder(self, vocabulary: Vocabulary) -> FormulaDecoder:
        return FormulaDecoder(user_columns(vocabulary.columns), self._terms)

    def signatures(self, genomes: Ints) -> Ints:
        return genome.signatures(genomes)

    def are_valid(self, genomes: Ints) -> bool:
        return genome.are_valid(genomes, self.head_length, len(self._terms))

    def search_width(self, n_labels: int) -> int:
        """This counts variables, of which a feature may give several."""
        variables_per_feature = len(self._terms) / self.space.n_features
        return ceil(super().search_width(n_labels) * variables_per_feature)


def _terminals(variables: list[Variable], n_rows: int) -> Terminals:
    starts = np.cumsum([0, *(len(variable.rows) for variable in variables)], dtype=np.int64)
    rows = np.concatenate([variable.rows for variable in variables]).astype(np.uint32)
    values = np.concatenate([variable.values for variable in variables])
    matrix = sparse.csc_array((values, rows, starts), (n_rows, len(variables)))
    shares = np.linspace(0, 1, N_CONSTANTS)
    grid = matrix.min() * (1 - shares) + matrix.max() * shares
    constants = np.array([number_symbol(value, operators.DIGITS) for value in grid], np.int32)
    return Terminals(n_rows, starts, rows, values, constants)
