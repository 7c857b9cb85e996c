"""The candidates that a selector chooses from, as it sees them: by their rows alone."""

from typing import NamedTuple

import numpy as np

from mlcore.support.arrays import Bits, Flags, Ints

# In conditions. A rule's second or third label adds only a word to read.
FURTHER_LABEL_PRICE = 0.1


class Pool(NamedTuple):
    """A *candidate* is a rule's IF part. Which labels it gives is for the selector to say."""

    covers: Bits
    """Shape (n_candidates, n_words)."""
    lengths: Ints
    """Each one's number of conditions."""
    only_consequents: Ints | None
    """Where each label has a subpopulation, the one consequent that each candidate may serve."""
    forbidden: Flags
    """The sides that each may not vote on: 2k is for label k, and 2k + 1 against it.

    Shape (n_candidates, 2 * n_labels), or (n_candidates, 0) if nothing is forbidden.
    """

    @property
    def size(self) -> int:
        return len(self.covers)

    def only(self, chosen: Flags | Ints | slice) -> "Pool":
        return Pool._make(None if array is None else array[chosen] for array in self)

    def joined(self, other: "Pool") -> "Pool":
        return Pool._make(
            None if ours is None else np.concatenate([ours, theirs])
            for ours, theirs in zip(self, other, strict=True)
        )

    def with_free_candidates(self, covers: Bits) -> "Pool":
        """Add candidates that cost no conditions, and may vote as they like."""
        zeros = np.zeros(len(covers), np.int64)
        nothing_forbidden = np.zeros((len(covers), self.forbidden.shape[1]), bool)
        return self.joined(Pool(covers, zeros, zeros, nothing_forbidden))

    def with_always_true(self, count: int, all_rows: Bits) -> "Pool":
        return self.with_free_candidates(np.tile(all_rows, (count, 1)))

    def with_variants(self, originals: Ints, covers: Bits) -> "Pool":
        """Add candidates that differ from some others only in their covers."""
        return self.joined(self.only(originals)._replace(covers=covers))

    def forbidding(self, votes: Flags) -> "Pool":
        """Forbid further votes, of shape (n_candidates, 2 * n_labels) or (2 * n_labels,)."""
        so_far = self.forbidden if self.forbidden.shape[1] else np.zeros((self.size, 1), bool)
        return self._replace(forbidden=so_far | votes)
