"""From a covering's votes to a model, in which each vote and each label has its probability."""

from typing import NamedTuple

import numpy as np

from mlcore import chance
from mlcore.evolution.task import Task
from mlcore.kernels.bitsets import Bits, Ints, count_rows
from mlcore.rules.voting import as_weights, estimated_rate
from mlcore.selection.pool import Pool
from mlcore.selection.sizes import Selection, reading_order


class Votes(NamedTuple):
    """Which candidate gives which label. Both have shape (n_votes,)."""

    candidates: Ints
    labels: Ints

    def joined(self, other: "Votes") -> "Votes":
        return Votes._make(map(np.concatenate, zip(self, other, strict=True)))

    def n_conditions(self, pool: Pool) -> int:
        return int(pool.lengths[np.unique(self.candidates)].sum())

    def hits_and_rows(self, pool: Pool, task: Task) -> tuple[Ints, Ints]:
        """Count each vote's hits, and its rows in which the label is known."""
        covers = pool.covers[self.candidates]
        hits = count_rows(covers & task.label_rows[self.labels])
        return hits, count_rows(covers & task.known_rows[self.labels])


def with_probabilities(votes: Votes, given: Bits, pool: Pool, task: Task) -> Selection:
    """`given` has the rows that the model gives each label to. Shape (n_labels, n_words).

    The final selection picks votes for their hits, so their luck is taken off.
    """
    baselines = estimated_rate(
        count_rows(task.label_rows & ~given), count_rows(task.known_rows & ~given)
    )
    hits, n_rows = votes.hits_and_rows(pool, task)
    rates = estimated_rate(hits, n_rows)
    if task.selects_rules:
        bars = task.vote_test.condition_bar * pool.lengths[votes.candidates]
        variances = task.vote_test.label_copies[votes.labels] * n_rows * rates * (1 - rates)
        lasting_rates = estimated_rate(hits - chance.luck(variances, bars), n_rows)
        rates = np.maximum(lasting_rates, np.minimum(rates, baselines[votes.labels]))
    order = reading_order(votes.candidates, votes.labels, hits)
    return Selection(
        candidates=votes.candidates[order],
        labels=votes.labels[order],
        weights=as_weights(rates[order]),
        baselines=baselines,
    )
