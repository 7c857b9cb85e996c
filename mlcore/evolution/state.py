"""Where a run stands."""

import io
import os
from dataclasses import dataclass, field
from typing import Any

import numpy as np
import pandas as pd

from mlcore.data.bitsets import Ints
from mlcore.data.errors import DataError
from mlcore.evolution.population import Population
from mlcore.files import write_atomically

VERSION = 1


@dataclass
class State:
    """All that a run needs, besides its data and settings, to go on or to recall a generation."""

    seed: int
    """Each generation's random numbers follow from this and the generation's number."""
    population: Population | None = None
    memory: Any = None
    """An array that the kind of voting carries from one generation to the next."""
    archive: dict[int, Ints] = field(default_factory=dict)
    """The genome of every rule that was ever worth keeping, by its signature."""
    kept: list[Ints] = field(default_factory=list)
    """For each generation, the signatures of the rules that were worth keeping."""
    history: list[dict[str, float]] = field(default_factory=list)

    def save(self, path: str | os.PathLike[str]) -> None:
        assert self.population is not None
        arrays: dict[str, Any] = {
            "version": VERSION,
            "seed": self.seed,
            "memory": self.memory,
            "archive_signatures": np.array(list(self.archive), np.int64),
            "archive_genomes": np.array(list(self.archive.values()), np.int32),
            "kept": np.concatenate(self.kept),
            "kept_ends": np.cumsum([len(signatures) for signatures in self.kept]),
            "history": pd.DataFrame(self.history).to_records(index=False),
            **self.population._asdict(),
        }
        np.savez_compressed(content := io.BytesIO(), **arrays)
        write_atomically(path, content.getvalue())

    @classmethod
    def load(cls, path: str | os.PathLike[str]) -> "State":
        with np.load(path) as saved:
            if saved["version"] != VERSION:
                raise DataError(f"{path} has format version {saved['version']}. Upgrade rulescope.")
            signatures, history = saved["archive_signatures"].tolist(), saved["history"]
            return cls(
                int(saved["seed"]),
                Population(*(saved[name] for name in Population._fields)),
                saved["memory"],
                dict(zip(signatures, saved["archive_genomes"], strict=True)),
                np.split(saved["kept"], saved["kept_ends"][:-1]),
                [dict(zip(history.dtype.names, row, strict=True)) for row in history.tolist()],
            )
