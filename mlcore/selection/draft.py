"""What the refiners hand on: the candidates, and what would be chosen from them."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field, replace
from typing import NamedTuple

import numpy as np

from mlcore.evolution.genomes.kind import GenomeKind
from mlcore.evolution.guidance.forbidden import ForbiddenVotes
from mlcore.evolution.lineage import selection_birth
from mlcore.evolution.task import Task
from mlcore.features.vocabulary import Vocabulary
from mlcore.selection.pool import Pool
from mlcore.selection.sizes import Selector, Sized, Sizes
from mlcore.support.arrays import Ints


class Candidates(NamedTuple):
    """The rules that a model may be made of.

    A refiner may add to the end, but moves none, so earlier selections keep their meaning.
    """

    pool: Pool
    genomes: Ints
    """Shape (n_candidates, n_genes, gene_length)."""
    births: Sequence[Ints]
    vocabulary: Vocabulary
    """What the genomes' terminals stand for."""


@dataclass(kw_only=True)
class SelectionDraft:
    """The candidates so far, and the models that the selector would make of them.

    A refiner with nothing to add returns the draft that it was given, and any other a new one. So
    the selector runs once for each draft that somebody asks about, and not for each refiner.
    """

    task: Task
    genome_kind: GenomeKind
    forbidden: ForbiddenVotes
    selector: Selector
    candidates: Candidates
    preferred: Pool | None = None
    """The pool with further votes forbidden, if the recommended rules are to come from that."""
    other_sizes: Callable[[], list[Sized]] | None = None
    """Where the other sizes then come from."""
    sizes: Sizes = field(init=False)

    def __post_init__(self) -> None:
        self.sizes = Sizes(self.selector, self.preferred or self.candidates.pool, self.task)

    def with_new_rules(self, genomes: Ints) -> "SelectionDraft":
        """Add candidates. One that evolution has found too is given the birth that it had there."""
        old, kind = self.candidates, self.genome_kind
        covers, lengths = kind.express(genomes)
        new_pool = Pool(covers, lengths, None, self.forbidden.of(genomes, lengths))
        known_births = dict(zip(kind.signatures(old.genomes).tolist(), old.births, strict=True))
        made_here = selection_birth(kind.shape)
        signatures = kind.signatures(genomes).tolist()
        candidates = old._replace(
            pool=old.pool.joined(new_pool),
            genomes=np.vstack([old.genomes, genomes]),
            births=[*old.births, *(known_births.get(each, made_here) for each in signatures)],
        )
        return replace(self, candidates=candidates)


Refiner = Callable[[SelectionDraft], SelectionDraft]
