"""The working arrays of the runs that were used last. The others rebuild theirs when needed."""

from __future__ import annotations

import threading
from collections.abc import Callable
from typing import TYPE_CHECKING
from weakref import WeakKeyDictionary

if TYPE_CHECKING:  # Slow to import: see docs/architecture.md.
    from mlcore.learners.gc_trainer import Trainer
    from mlcore.selection.rule_path import RulePath


# Enough for a class of thirty on the samples.
MOST_BYTES = 256 * 2**20
# One run for each slot of a small machine, however large, or they would rebuild at every turn.
ALWAYS_KEPT = 2


class TrainerCache:
    """Each thing is kept by the run's history, and goes when that does."""

    def __init__(self) -> None:
        self._lock = threading.Lock()
        self._trainers: WeakKeyDictionary[object, tuple[Trainer, int]] = WeakKeyDictionary()
        """Each with its size in bytes, the least recently used first."""
        self._latest_path: WeakKeyDictionary[object, RulePath] = WeakKeyDictionary()

    def __len__(self) -> int:
        return len(self._trainers)

    def trainer(self, history: object, generation: int, build: Callable[[], Trainer]) -> Trainer:
        """Return a run's trainer, at a generation or past it. Two threads may each build one."""
        with self._lock:
            if (found := self._trainers.pop(history, None)) and found[0].generation >= generation:
                self._trainers[history] = found
                return found[0]
        trainer = build()
        with self._lock:
            self._trainers[history] = trainer, trainer.nbytes
            oldest_first = list(self._trainers.items())
            excess = sum(size for _, (_, size) in oldest_first) - MOST_BYTES
            for other, (_, size) in oldest_first[:-ALWAYS_KEPT]:
                if excess > 0:
                    del self._trainers[other]
                    excess -= size
        return trainer

    def drop_trainer(self, history: object) -> None:
        with self._lock:
            self._trainers.pop(history, None)

    def keep_path(self, history: object, path: RulePath) -> None:
        """Keep the latest path of any run, whose other sizes are often wanted next."""
        with self._lock:
            self._latest_path = WeakKeyDictionary({history: path})

    def take_path(self, history: object, generation: int) -> RulePath | None:
        """Return the latest path if it is that generation's. Either way, free its memory."""
        with self._lock:
            path = self._latest_path.get(history)
            self._latest_path.clear()
        return path if path is not None and path.generation == generation else None
