"""The rules that a final selection chooses from."""

from typing import NamedTuple, Protocol

import numpy as np

from mlcore.evolution.rule_path import Sized
from mlcore.evolution.task import Task
from mlcore.kernels.bitsets import Bits, Ints


class Pool(NamedTuple):
    covers: Bits
    lengths: Ints
    homes: Ints | None
    """Where each label has a population, the one consequent that each candidate may serve."""

    def with_always_true(self, count: int, all_rows: Bits) -> "Pool":
        covers = np.vstack([self.covers, np.tile(all_rows, (count, 1))])
        homes = None if self.homes is None else np.pad(self.homes, (0, count))
        return Pool(covers, np.pad(self.lengths, (0, count)), homes)


class Selector(Protocol):
    def __call__(self, pool: Pool, task: Task, /) -> Sized:
        """Choose rule sets of several sizes. Any candidate past the pool's is always true."""
