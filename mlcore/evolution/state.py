"""Where a run stands: all that it needs, besides its data, to go on or to recall a generation."""

import json
from collections.abc import Mapping
from copy import copy
from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np
import pandas as pd

from mlcore.evolution.archive import Archive
from mlcore.evolution.settings import Settings, read_phases
from mlcore.features.space import Blueprint
from mlcore.support.checking_in import check_in
from mlcore.support.npz import read_npz, write_npz

# Of the file.
VERSION = 2

# What the names of each search's arrays begin with, in the file.
_PREFIXES = "", "companion_"


@dataclass
class SearchState:
    """Where one population stands. Its arrays are None before generation 0."""

    seed: int
    """Each generation's random numbers follow from this and the generation's number."""
    phases: dict[int, Settings] = field(default_factory=dict)
    """The settings, by the first generation that was bred under them."""
    genomes: Any = None
    """Of the last generation's individuals. Shape (n_individuals, n_genes, gene_length)."""
    births: Any = None
    """Of the same, as `lineage` has them. Shape (n_individuals, birth_length)."""
    fitness: Any = None
    """Of the last generation's rules, when they were bred. Shape (n_rules, n_consequents)."""
    memory: Any = None
    """The array that the voting carries from one generation to the next."""
    explained: Any = None
    """For each label, as `progress` has it. A file may lack it, and it then starts from 0."""
    archive: Archive = field(default_factory=Archive)
    history: list[dict[str, float]] = field(default_factory=list)
    """A row of figures for each generation."""

    @property
    def generation(self) -> int:
        """The number of the last generation, or -1 before the first."""
        return len(self.history) - 1

    def settings_at(self, generation: int) -> Settings:
        return self.phases[self.phase_of(generation)]

    def phase_of(self, generation: int) -> int:
        """Return the first generation that was bred under the same settings."""
        return max(first for first in self.phases if first <= generation)

    def copy(self) -> "SearchState":
        """Copy what a search changes in place. It replaces the rest."""
        return replace(
            self,
            phases=self.phases.copy(),
            memory=copy(self.memory),
            explained=copy(self.explained),
            archive=self.archive.copy(),
            history=self.history.copy(),
        )

    def to_arrays(self) -> dict[str, Any]:
        arrays = {
            "seed": self.seed,
            "phases": json.dumps(self.phases, default=vars),
            "genomes": self.genomes,
            "births": self.births,
            "fitness": self.fitness,
            "memory": self.memory,
            "history": pd.DataFrame(self.history).fillna(0).to_records(index=False),
            **self.archive.to_arrays(),
        }
        if self.explained is not None:
            arrays["explained"] = self.explained
        return arrays

    @classmethod
    def from_arrays(cls, saved: Mapping[str, Any]) -> "SearchState":
        history = saved["history"]
        return cls(
            seed=int(saved["seed"]),
            phases=read_phases(json.loads(str(saved["phases"]))),
            genomes=saved["genomes"],
            births=saved["births"].astype(np.int32),
            fitness=saved["fitness"],
            memory=saved["memory"],
            explained=saved["explained"].astype(np.float64) if "explained" in saved else None,
            archive=Archive.from_arrays(saved),
            history=[dict(zip(history.dtype.names, row, strict=True)) for row in history.tolist()],
        )


@dataclass(kw_only=True)
class State:
    checksum: int
    """Of the training rows."""
    skips_copies: bool
    """Whether those leave out the copies of a row. A file that does not say so has them all."""
    features: Blueprint
    searches: list[SearchState]
    """The main search, and after it any companion that its voting has."""

    @property
    def main(self) -> SearchState:
        return self.searches[0]

    @property
    def generation(self) -> int:
        return self.main.generation

    @property
    def history(self) -> list[dict[str, float]]:
        return self.main.history

    def copy(self) -> "State":
        """Return a state that breeding from this one leaves alone, and the other way round."""
        return replace(self, searches=[search.copy() for search in self.searches])

    def selected_by(self, values: Mapping[str, Any]) -> "State":
        """Return the state that other values for some `SELECTING` parameters would have led to."""
        other = self.copy()
        for search in other.searches:
            search.phases = {
                first: replace(settings, **values) for first, settings in search.phases.items()
            }
        return other

    def rewound(self) -> "State":
        """Return the state before generation 0, with the same seed and the same feature space."""
        return replace(self, searches=[SearchState(self.main.seed)])

    def to_npz(self) -> bytes:
        arrays = {"checksum": self.checksum, "skips_copies": self.skips_copies}
        arrays |= self.features.to_arrays()
        for prefix, search in zip(_PREFIXES, self.searches, strict=False):
            arrays |= {prefix + name: array for name, array in search.to_arrays().items()}
        return write_npz(VERSION, arrays, check_in)

    @classmethod
    def from_npz(cls, content: bytes) -> "State":
        """Read what `to_npz` wrote. It is checked against the data when the run goes on."""
        return cls.from_arrays(read_npz(VERSION, content))

    @classmethod
    def from_arrays(cls, saved: Mapping[str, Any]) -> "State":
        searches = []
        for prefix in _PREFIXES:
            names = [name for name in saved if name.startswith(prefix)]
            if names:
                arrays = {name.removeprefix(prefix): saved[name] for name in names}
                searches.append(SearchState.from_arrays(arrays))
        return cls(
            checksum=int(saved["checksum"]),
            skips_copies=bool(saved.get("skips_copies", False)),
            features=Blueprint.from_arrays(saved),
            searches=searches,
        )
