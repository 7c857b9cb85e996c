"""GEPCLASS's genome, as a `GenomeKind`."""

from mlcore.evolution.genomes.comparisons import genome, local_search, operators
from mlcore.evolution.genomes.comparisons.decoding import ComparisonDecoder
from mlcore.evolution.genomes.comparisons.editing import ComparisonEditor
from mlcore.evolution.genomes.kind import GenomeKind, Kernels
from mlcore.features.space import FeatureSpace
from mlcore.features.vocabulary import Vocabulary
from mlcore.kernels.threads import Workers
from mlcore.support.arrays import Ints


class ComparisonGenomes(GenomeKind):
    kernels = Kernels(operators.randomise, operators.vary, local_search.improve, genome.express)
    reads_variables = False

    def __init__(
        self, space: FeatureSpace, n_genes: int, head_length: int, workers: Workers
    ) -> None:
        super().__init__(space, n_genes, head_length, workers)
        self.terminals = space.comparisons
        self.editor = ComparisonEditor(space.comparisons, self.shape, workers)

    @staticmethod
    def gene_length(head_length: int) -> int:
        return genome.gene_length(head_length)

    def decoder(self, vocabulary: Vocabulary) -> ComparisonDecoder:
        return ComparisonDecoder(vocabulary)

    def signatures(self, genomes: Ints) -> Ints:
        return genome.signatures(genomes, self.space.comparisons.literal)

    def are_valid(self, genomes: Ints) -> bool:
        return genome.are_valid(genomes, self.head_length, self.space.vocabulary.n_terminals)
