"""What a model got right in each row, counted so that any rows can be pooled."""

from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from mlcore.metrics.uncertainty import ScoredRows, Share


class RowCounts(NamedTuple):
    """Each array has shape (n_rows,), and counts only labels that are known."""

    scored: ScoredRows
    hits: NDArray[np.intp]
    """The labels that a row is given, and has."""
    given: NDArray[np.intp]
    present: NDArray[np.intp]
    known: NDArray[np.intp]

    @classmethod
    def of(
        cls,
        scored: ScoredRows,
        truth: NDArray[np.bool_],
        predicted: NDArray[np.bool_],
        known: NDArray[np.bool_],
    ) -> "RowCounts":
        """The arrays have shape (n_rows, n_labels)."""
        return cls(
            scored=scored,
            hits=(truth & predicted).sum(axis=1),
            given=(predicted & known).sum(axis=1),
            present=truth.sum(axis=1),
            known=known.sum(axis=1),
        )

    def only(self, rows: NDArray[Any]) -> "RowCounts":
        scored, *counts = self
        return RowCounts(scored.only(rows), *(count[rows] for count in counts))

    @property
    def recall(self) -> Share:
        return self.scored.share(self.hits, self.present)

    @property
    def precision(self) -> Share:
        return self.scored.share(self.hits, self.given)

    @property
    def flagged(self) -> Share:
        """The rows that are given some label."""
        return self.scored.share(self.given > 0, self.known > 0)

    def cost(self, miss_cost: float) -> float:
        """Count the false alarms, and each miss as so many of them."""
        mistakes = self.given - self.hits + miss_cost * (self.present - self.hits)
        return float(self.scored.weights @ mistakes)
