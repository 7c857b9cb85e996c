"""From a covering's votes to a model, in which each vote and each label has its probability."""

from typing import NamedTuple

import numpy as np

from mlcore import chance
from mlcore.evolution.task import Task
from mlcore.kernels.bitsets import count_rows
from mlcore.rules.estimates import as_weights, estimated_rate, rate_where_best
from mlcore.selection.pool import Pool
from mlcore.selection.sizes import Selection, reading_order
from mlcore.support.arrays import Bits, Floats, Ints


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

    The final selection picks votes for their hits. On new rows, the lucky ones among those hits
    fall outside the rule, so they are moved to the label's baseline.
    """
    hits, n_rows = votes.hits_and_rows(pool, task)
    lucky_hits = np.zeros(len(hits))
    if task.settings.selects_rules:
        test = task.vote_test
        variances = test.label_copies[votes.labels] * chance.variance_of_hits(hits, n_rows)
        lucky_hits = chance.luck(variances, test.condition_bar * pool.lengths[votes.candidates])
        # Under weights, the luck of a few heavy rows could exceed all that they add.
        lucky_hits = lucky_hits.clip(0, (hits - task.frequencies[votes.labels] * n_rows).clip(0))
    rates = estimated_rate(hits - lucky_hits, n_rows)
    if task.settings.selects_rules:
        rates = _rates_where_best(votes, rates, lucky_hits / n_rows.clip(1), pool, task)
    # The rules' luck is independent, so it adds up as standard deviations do.
    moved = np.sqrt(np.bincount(votes.labels, lucky_hits**2, task.n_labels))
    missed = count_rows(task.label_rows & ~given) + moved
    baselines = estimated_rate(missed, count_rows(task.known_rows & ~given) + moved)
    # No row has a lower probability than the baseline, so it must not hide that of a weak vote.
    np.minimum.at(baselines, votes.labels, as_weights(rates))
    order = reading_order(votes.candidates, votes.labels, hits)
    return Selection(
        candidates=votes.candidates[order],
        labels=votes.labels[order],
        weights=as_weights(rates[order]),
        baselines=baselines,
    )


def _rates_where_best(
    votes: Votes, overall_rates: Floats, lucky_shares: Floats, pool: Pool, task: Task
) -> Floats:
    """Take each label's votes from the best on, and judge each by the rows that are left to it.

    The arrays have shape (n_votes,).
    """
    rates, kept = np.empty(len(votes.labels)), task.guide.kept_votes
    for label in np.unique(votes.labels):
        waiting = np.flatnonzero(votes.labels == label)
        rows_left, ceiling = task.known_rows[label].copy(), 1.0
        kept_waiting = kept.labels == label
        while len(waiting):
            covers = pool.covers[votes.candidates[waiting]] & rows_left
            hits, n_rows = count_rows(covers & task.label_rows[label]), count_rows(covers)
            lasting_hits = (hits - lucky_shares[waiting] * n_rows).clip(0)
            found = rate_where_best(overall_rates[waiting], lasting_hits, n_rows)
            best = int(found.argmax())
            if (is_better := kept_waiting & (kept.points > found[best])).any():
                rows_left &= ~np.bitwise_or.reduce(kept.covers[is_better])
                kept_waiting &= ~is_better
                continue
            # A higher rate than an earlier vote's would take over the rows that they share.
            rates[waiting[best]] = ceiling = min(ceiling, found[best])
            rows_left &= ~covers[best]
            waiting = np.delete(waiting, best)
    return rates
