"""The rules that a final selection chooses from."""

from typing import NamedTuple, Protocol

import numpy as np

from mlcore.evolution.task import Task
from mlcore.kernels.bitsets import Bits, Flags, Ints
from mlcore.selection.rule_path import Selection, Sized


class Pool(NamedTuple):
    covers: Bits
    lengths: Ints
    homes: Ints | None
    """Where each label has a population, the one consequent that each candidate may serve."""
    barred: Flags
    """Candidates x sides, as `bars` has them, or no columns if nothing is barred."""

    def only(self, chosen: Flags | Ints) -> "Pool":
        homes = None if self.homes is None else self.homes[chosen]
        return Pool(self.covers[chosen], self.lengths[chosen], homes, self.barred[chosen])

    def joined(self, other: "Pool") -> "Pool":
        parts = zip(self, other, strict=True)
        return Pool._make(None if a is None else np.concatenate([a, b]) for a, b in parts)

    def with_always_true(self, count: int, all_rows: Bits) -> "Pool":
        zeros, free = np.zeros(count, np.int64), np.zeros((count, self.barred.shape[1]), bool)
        return self.joined(Pool(np.tile(all_rows, (count, 1)), zeros, zeros, free))

    def with_kin(self, originals: Ints, covers: Bits) -> "Pool":
        """Add candidates that differ from some others only in their covers."""
        return self.joined(self.only(originals)._replace(covers=covers))

    def barred_for(self, n_labels: int) -> Flags:
        """Return a copy of `barred` that has all of its columns."""
        return np.pad(self.barred, ((0, 0), (0, 2 * n_labels - self.barred.shape[1])))

    def aims(self, selection: Selection, task: Task) -> tuple[Ints, Bits, Bits]:
        """Return the chosen candidates, the rows that each is after, and those that it decides.

        A rule is after the rows of its first vote. It does not decide those that another rule
        rightly votes on likewise, or among classes, that an earlier rule gets right.
        """
        is_own = selection.candidates < len(self.covers)
        members, labels, weights = (part[is_own] for part in selection[:3])
        wanted, sides = task.label_rows[labels], 2 * labels + (weights < 0)
        wanted[weights < 0] ^= task.all_rows
        if (labels < 0).any():
            wanted[labels < 0] = task.all_rows ^ np.bitwise_or.reduce(task.label_rows)
        votes, settled = np.unique(members, return_index=True)[1], self.covers[members] & wanted
        in_play = task.known_rows[labels[votes]]
        for place, vote in enumerate(votes):
            is_rival = sides == sides[vote]
            is_rival[: vote * (selection.is_ordered and task.outcome == "classes")] = True
            in_play[place] &= ~np.bitwise_or.reduce(settled[is_rival & (members != members[vote])])
        return members[votes], wanted[votes], in_play


class Selector(Protocol):
    def __call__(self, pool: Pool, task: Task, /) -> Sized:
        """Choose rule sets of several sizes. Any candidate past the pool's is always true."""
