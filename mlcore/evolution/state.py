"""Where a run stands."""

import json
from copy import copy
from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np
import pandas as pd

from mlcore.evolution.settings import Settings
from mlcore.features.comparisons import Vocabulary
from mlcore.features.flags import Terms
from mlcore.features.laws.columns import no_laws
from mlcore.kernels.bitsets import Ints
from mlcore.support.checking_in import check_in
from mlcore.support.npz import as_array, read_npz, write_npz

VERSION = 2
SEARCH = 2
"""The edition of the search. Raise it with any change that makes a seed learn other rules."""
_COMPANIONS = "companion_"
_STORED_AS = dict.fromkeys(Vocabulary._fields[1:], "int64")
_STORED_AS |= dict.fromkeys(("low", "high", "fills"), "float64")


@dataclass
class State:
    """All that a run needs, besides its data, to go on or to recall a generation."""

    seed: int
    """Each generation's random numbers follow from this and the generation's number."""
    checksum: int
    """Of the training rows."""
    vocabulary: Vocabulary | None = None
    """What the genomes' terminals stand for. It is chosen once, when the run begins."""
    terms: Terms = field(default_factory=dict)
    """What its texts and lists are searched for, which is chosen once too."""
    laws: Ints = field(default_factory=no_laws)
    """The formulas that its conditions may use. These too are chosen once."""
    phases: dict[int, Settings] = field(default_factory=dict)
    """The settings, by the first generation that was bred under them."""
    genomes: Any = None
    births: Any = None
    """Of the last generation's individuals, as `lineage` has them."""
    fitness: Any = None
    """Of the last generation's distinct rules, as it was when they were bred."""
    memory: Any = None
    """An array that the kind of voting carries from one generation to the next."""
    explained: Any = None
    """For each label, as `progress` measures it."""
    archive: dict[int, Ints] = field(default_factory=dict)
    """The genome of every rule that was ever worth keeping, by its signature."""
    archive_births: dict[int, Ints] = field(default_factory=dict)
    kept: list[Ints] = field(default_factory=list)
    """For each generation, the signatures of the rules that were worth keeping."""
    history: list[dict[str, float]] = field(default_factory=list)
    companion: "State | None" = None
    """Of a second population, which the voting may have beside its own."""

    @property
    def generation(self) -> int:
        return len(self.history) - 1

    def settings_at(self, generation: int) -> Settings:
        return self.phases[max(first for first in self.phases if first <= generation)]

    def keep(self, signatures: Ints, individuals: Ints) -> None:
        """Note which of the last generation's rules are worth keeping, and archive the new ones."""
        self.kept.append(signatures)
        is_new = ~np.fromiter(map(self.archive.__contains__, signatures.tolist()), bool)
        new, individuals = signatures[is_new].tolist(), individuals[is_new]
        self.archive.update(zip(new, self.genomes[individuals], strict=True))
        self.archive_births.update(zip(new, self.births[individuals], strict=True))

    def copy(self) -> "State":
        """Return a state that breeding from this one leaves alone, and the other way round."""
        changing = "memory", "explained", "archive", "archive_births", "kept", "history"
        copies = {name: copy(getattr(self, name)) for name in changing}
        return replace(self, **copies, companion=self.companion and self.companion.copy())

    def rewound(self) -> "State":
        """Return the state before generation 0, with all that was chosen once for the whole run."""
        return State(
            seed=self.seed,
            checksum=self.checksum,
            vocabulary=self.vocabulary,
            terms=self.terms,
            laws=self.laws,
        )

    def to_npz(self) -> bytes:
        return write_npz(VERSION, self._arrays(), check_in)

    def _arrays(self) -> dict[str, Any]:
        assert self.vocabulary is not None
        arrays: dict[str, Any] = {
            "seed": self.seed,
            "checksum": self.checksum,
            "terms": as_array(self.terms),
            "laws": self.laws,
            "phases": json.dumps(self.phases, default=vars),
            "genomes": self.genomes,
            "births": self.births,
            "fitness": self.fitness,
            "memory": self.memory,
            "archive_signatures": np.array(list(self.archive), np.int64),
            "archive_genomes": np.array(list(self.archive.values()), np.int32),
            "archive_births": np.array(list(self.archive_births.values()), np.int32),
            "kept": np.concatenate(self.kept),
            "kept_ends": np.cumsum([len(signatures) for signatures in self.kept]),
            "history": pd.DataFrame(self.history).fillna(0).to_records(index=False),
            **{f"vocabulary_{name}": getattr(self.vocabulary, name) for name in _STORED_AS},
        }
        if self.explained is not None:
            arrays["explained"] = self.explained
        others = self.companion._arrays() if self.companion else {}
        return arrays | {_COMPANIONS + name: own for name, own in others.items()}

    @classmethod
    def from_npz(cls, content: bytes) -> "State":
        """Read what `to_npz` wrote. `Evolution` checks it against the data."""
        return cls.from_arrays(read_npz(VERSION, content))

    @classmethod
    def from_arrays(cls, saved: dict[str, Any]) -> "State":
        signatures, history = saved["archive_signatures"].tolist(), saved["history"]
        vocabulary = (saved[f"vocabulary_{n}"].astype(dtype) for n, dtype in _STORED_AS.items())
        archive_births = saved["archive_births"].astype(np.int32)
        others = {n.removeprefix(_COMPANIONS): saved[n] for n in saved if n.startswith(_COMPANIONS)}
        return cls(
            seed=int(saved["seed"]),
            checksum=int(saved["checksum"]),
            vocabulary=Vocabulary((), *vocabulary),
            terms=_read_terms(json.loads(saved["terms"].tobytes())),
            laws=saved["laws"].astype(np.int64).reshape(-1, 3),
            phases=read_phases(json.loads(str(saved["phases"]))),
            genomes=saved["genomes"],
            births=saved["births"].astype(np.int32),
            fitness=saved["fitness"],
            memory=saved["memory"],
            explained=saved["explained"].astype(np.float64) if "explained" in saved else None,
            archive=dict(zip(signatures, saved["archive_genomes"], strict=True)),
            archive_births=dict(zip(signatures, archive_births, strict=True)),
            kept=np.split(saved["kept"], saved["kept_ends"][:-1]),
            history=[dict(zip(history.dtype.names, row, strict=True)) for row in history.tolist()],
            companion=cls.from_arrays(others) if others else None,
        )


def _read_terms(saved: Any) -> Terms:
    return {name: [str(term) for term in own] for name, own in dict(saved).items()}


def read_phases(saved: dict[str, Any]) -> dict[int, Settings]:
    return {int(first): Settings(**values).checked() for first, values in saved.items()}
