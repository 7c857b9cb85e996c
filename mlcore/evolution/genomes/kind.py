"""A kind of genome, as the search, the final selection and other learners see it."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Sequence
from typing import Any, ClassVar, NamedTuple, Protocol

import numpy as np
from numpy.random import Generator

from mlcore.data.columns import Column
from mlcore.evolution.fitness.scoring import Scoring
from mlcore.evolution.fitness.vote_test import VoteTest
from mlcore.evolution.genomes.common import Rates, SearchPlan
from mlcore.features.space import FeatureSpace
from mlcore.features.vocabulary import Vocabulary
from mlcore.kernels.threads import Workers
from mlcore.rules.expressions import Expression
from mlcore.rules.rule import Genome
from mlcore.support.arrays import Bits, Ints

# A local search around one genome takes about as long as scoring this many rules.
SEARCH_WORK = 20
# In dense data, one try of a local search looks at so many times the root of the features, as a
# random forest's split does. Later tries see the others.
WIDTH_PER_ROOT = 5
# With this many labels, each gets so few tries that every try must look at all features.
MANY_LABELS = 50


class Decoder(Protocol):
    """Turns genomes into rules in the user's own names. It holds nothing of the rows."""

    columns: tuple[Column, ...]

    def decode(self, genome: Ints) -> tuple[Expression, Genome]:
        """Return a genome's simplified IF part, and its genes as plain data."""


class AdjustableRule(Protocol):
    """One rule, with a *slot* for each comparison that it makes, whose rows can be replaced."""

    comparisons: list[int]
    """The comparison that each slot had at first."""
    holds: Bits
    """The rows in which each slot is true. Change it in place. Shape (n_slots, n_words)."""

    def cover(self) -> Bits: ...

    def genome_with(self, terminals: dict[int, int]) -> Ints:
        """Return the rule's genome, with other terminals in some slots."""


class Editor(Protocol):
    """Reads and changes the single conditions of genomes that are made of such."""

    def literals(self, genomes: Ints) -> Ints:
        """Return what each gene says, filled up with NO_LITERAL. Shape (n_genomes, n_genes, n)."""

    def conjunctions(self, rules: Sequence[Ints]) -> Ints:
        """Return a genome for each rule, which is a literal or NO_LITERAL for each gene."""

    def add_guesses(self, genomes: Ints, counts: Ints, random: Generator) -> None:
        """Let so many of each genome's genes that are off say a random, coarse condition."""

    def prune(self, genomes: Ints, covers: Bits, lengths: Ints, test: VoteTest) -> None:
        """Switch off the genes that chance can explain. All three arrays change in place."""

    def round_thresholds(self, genomes: Ints, covers: Bits, test: VoteTest) -> None:
        """Move thresholds to the roundest cuts that the labels cannot tell from them, in place."""

    def adjustable(self, genome: Ints) -> AdjustableRule: ...


class Kernels(NamedTuple):
    """Each kind's four take the same arguments, which the methods of `GenomeKind` pass them."""

    randomise: Callable[..., None]
    vary: Callable[..., Ints]
    improve: Callable[..., None]
    express: Callable[..., None]


class GenomeKind(ABC):
    """Genomes of one shape, over one feature space.

    Several genomes come as an array of shape (n_genomes, n_genes, gene_length). Where an argument
    is `short`, it is the setting `short_rules`.
    """

    kernels: ClassVar[Kernels]
    reads_variables: ClassVar[bool]
    """Whether its feature space must be built for formulas."""
    terminals: Any
    """The tuple of arrays that its kernels read the rows from."""
    editor: Editor | None
    """None if its rules are not made of single conditions. What needs one is then left out."""

    def __init__(
        self, space: FeatureSpace, n_genes: int, head_length: int, workers: Workers
    ) -> None:
        self.space = space
        self.head_length = head_length
        self.shape = n_genes, self.gene_length(head_length)
        self.workers = workers

    @staticmethod
    @abstractmethod
    def gene_length(head_length: int) -> int: ...

    @abstractmethod
    def decoder(self, vocabulary: Vocabulary) -> Decoder:
        """The vocabulary is the space's, or that with further cuts."""

    @abstractmethod
    def signatures(self, genomes: Ints) -> Ints:
        """Return a hash of what each genome expresses, whatever its silent symbols."""

    @abstractmethod
    def are_valid(self, genomes: Ints) -> bool:
        """Say whether kernels, which check no bounds, can express genomes that come from a file."""

    def random(self, count: int, short: bool, seed: int) -> Ints:
        genomes = np.empty((count, *self.shape), np.int32)
        self.kernels.randomise(genomes, self.terminals, short, seed)
        return genomes

    def vary(self, children: Ints, streams: Bits, rates: Rates, short: bool) -> Ints:
        """Cross, mutate and transpose copies of parents, in place. Each pair has a random stream.

        Return for each child a bit for each of the `Rates` whose operator changed its rule.
        """
        return self.kernels.vary(children, streams, rates, self.terminals, short)

    def improve(
        self, genomes: Ints, plan: SearchPlan, scoring: Scoring, short: bool, seed: int
    ) -> None:
        """Search around each genome, in place."""
        arguments = genomes, plan, self.terminals, scoring, short, seed
        self.workers.run(self.kernels.improve, *arguments, n_rules=SEARCH_WORK * len(genomes))

    def express(self, genomes: Ints) -> tuple[Bits, Ints]:
        """Return the genomes' covers, of shape (n_genomes, n_words), and their lengths."""
        covers = np.empty((len(genomes), len(self.space.all_rows)), np.uint64)
        lengths = np.empty(len(genomes), np.int64)
        arguments = genomes, self.terminals, covers, lengths
        self.workers.run(self.kernels.express, *arguments, n_rules=len(genomes))
        return covers, lengths

    def search_width(self, n_labels: int) -> int:
        """Return how many features one try of a local search looks at."""
        space = self.space
        is_sparse = 2 * len(space.comparisons.row_bins) < space.n_rows * space.n_features
        if is_sparse:  # Then a row lists few bins, and looking at all features costs little more.
            return space.n_features
        by_features = WIDTH_PER_ROOT * space.n_features**0.5
        return int(max(by_features, space.n_features * n_labels / MANY_LABELS))
