"""What a model got right in each row, counted so that any rows can be pooled."""

from typing import NamedTuple

from mlcore.metrics.confusion import ConfusionCounts
from mlcore.metrics.uncertainty import ScoredRows, Share
from mlcore.support.arrays import Flags, Ints


class RowCounts(NamedTuple):
    """Each array has shape (n_rows,), and counts only those of a row's labels that are known."""

    scored: ScoredRows
    hits: Ints
    """The labels that a row is given, and has."""
    given: Ints
    present: Ints
    """The labels that it has."""
    known: Ints

    @classmethod
    def of(cls, scored: ScoredRows, truth: Flags, predicted: Flags, known: Flags) -> "RowCounts":
        """The arrays have shape (n_rows, n_labels)."""
        return cls(
            scored=scored,
            hits=(truth & predicted).sum(axis=1),
            given=(predicted & known).sum(axis=1),
            present=truth.sum(axis=1),
            known=known.sum(axis=1),
        )

    def only(self, rows: Ints) -> "RowCounts":
        return RowCounts(
            scored=self.scored.only(rows),
            hits=self.hits[rows],
            given=self.given[rows],
            present=self.present[rows],
            known=self.known[rows],
        )

    @property
    def confusion(self) -> ConfusionCounts:
        """As `Confusion.by_row`, where a row that has no label, and is given none, scores 1."""
        return ConfusionCounts(
            tp=self.hits, fp=self.given - self.hits, fn=self.present - self.hits, if_empty=1.0
        )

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

    @property
    def prevalence(self) -> Share:
        """The known labels that are present, whatever the model says."""
        return self.scored.share(self.present, self.known)

    def cost(self, miss_cost: float) -> float:
        """Count the false alarms, and each miss as so many of them."""
        confusion = self.confusion
        return float(self.scored.weights @ (confusion.fp + miss_cost * confusion.fn))
