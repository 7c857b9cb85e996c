"""The archive: every rule that a search has found worth remembering. It is what a search is for."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any, NamedTuple

import numpy as np

from mlcore.support.arrays import Ints


class ArchivedRules(NamedTuple):
    """Distinct rules from a run's archives, as the final selection gets them."""

    genomes: Ints
    """Shape (n_rules, n_genes, gene_length). It is a copy."""
    births: Sequence[Ints]
    only_consequents: Ints | None
    """Where each label has a subpopulation, the one consequent that each rule was bred for."""
    births_of_token_winners: Mapping[int, Ints]
    """By signature, the births that the chart of the token competition shows."""


@dataclass
class Archive:
    """One search's rules. It only grows, so one thread may read it while another adds."""

    genomes: dict[int, Ints] = field(default_factory=dict)
    """By a rule's signature, the genome that it was first archived with."""
    births: dict[int, Ints] = field(default_factory=dict)
    by_generation: list[Ints] = field(default_factory=list)
    """The signatures that each generation entered, whether they were new or not."""

    def add_generation(
        self, signatures: Ints, individuals: Ints, genomes: Ints, births: Ints
    ) -> None:
        """Enter some rules. `individuals` has the place of each in `genomes` and `births`."""
        is_new = np.array(
            [signature not in self.genomes for signature in signatures.tolist()], bool
        )
        new_signatures = signatures[is_new].tolist()
        self.genomes.update(zip(new_signatures, genomes[individuals[is_new]], strict=True))
        self.births.update(zip(new_signatures, births[individuals[is_new]], strict=True))
        self.by_generation.append(signatures)

    def signatures(self, generations: slice) -> list[int]:
        return np.concatenate(self.by_generation[generations]).tolist()

    def copy(self) -> "Archive":
        return Archive(self.genomes.copy(), self.births.copy(), self.by_generation.copy())

    def to_arrays(self) -> dict[str, Any]:
        return {
            "archive_signatures": np.array(list(self.genomes), np.int64),
            "archive_genomes": np.array(list(self.genomes.values()), np.int32),
            "archive_births": np.array(list(self.births.values()), np.int32),
            "kept": np.concatenate(self.by_generation),
            "kept_ends": np.cumsum(list(map(len, self.by_generation))),
        }

    @classmethod
    def from_arrays(cls, saved: Mapping[str, Any]) -> "Archive":
        signatures = saved["archive_signatures"].tolist()
        return cls(
            genomes=dict(zip(signatures, saved["archive_genomes"], strict=True)),
            births=dict(zip(signatures, saved["archive_births"].astype(np.int32), strict=True)),
            by_generation=np.split(saved["kept"], saved["kept_ends"][:-1]),
        )
