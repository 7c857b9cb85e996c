"""A weighted model while it grows, and its points and pass marks at any size."""

from typing import NamedTuple

import numpy as np

from mlcore.evolution.fitness.f_scores import MOST_LABELS
from mlcore.evolution.fitness.gradients import SUREST, Gradients, priors, publish
from mlcore.evolution.task import Task
from mlcore.kernels.bitsets import Bits, Flags, Floats, Ints, pack, sizes, unpack
from mlcore.metrics import commonest_of
from mlcore.rules.decision_tuning import tuned
from mlcore.rules.ruleset import MOST_POINTS
from mlcore.rules.voting import POINTS_PER_LOGIT
from mlcore.selection.pool import Pool
from mlcore.selection.promises import Luck, Offers, best_offer, foreseen
from mlcore.selection.rule_path import Selection, reading_order
from mlcore.selection.selectors.logistic import Votes, add_rules, cast, refit

LUCK = Luck(0.0, 0.36)
FURTHER_SHARE = 0.02
"""A further vote pays this share of a condition's price, so that strong rules carry no trifles."""
LENIENCY, FEW_CONDITIONS = 0.3, 0.2
"""With more conditions than a few for each label that is on, new rows get clearly fewer points than
the training rows. So for an F1, the log odds that a label needs fall by this much of the excess."""


class Card(NamedTuple):
    """The model at one size."""

    size: int
    selection: Selection
    score: float
    """For the objective, on the training rows."""
    given: Bits


class Penalty(NamedTuple):
    ridge: float
    taper: float
    further_price: float


class Scorecard:
    """It begins with the kept rules, whose candidates end the pool, and with some other votes."""

    def __init__(
        self,
        pool: Pool,
        task: Task,
        allowed: Flags,
        penalty: Penalty,
        start: Selection | None = None,
    ) -> None:
        self._pool, self._task = pool, task
        intercepts, odds = priors(task.label_rows, task.known_rows, task.n_rows)
        _, kept_labels, points = task.guide.votes
        self._n_learned = n_learned = len(allowed) - len(points)
        limits = np.tile([-np.inf, np.inf], (len(allowed), 1))
        weights = (points / POINTS_PER_LOGIT).clip(-SUREST, SUREST)[:, None]
        limits[n_learned:] = np.where(np.isnan(weights), [1 / POINTS_PER_LOGIT, np.inf], weights)
        shape = len(allowed), MOST_LABELS
        self._votes = votes = Votes(
            np.full(shape, -1),
            np.zeros(shape),
            np.full(len(odds), -1),
            np.full(np.prod(shape), -1),
            pool.barred,
            limits,
            intercepts,
            np.zeros(len(odds), bool),
            np.where(allowed, np.inf, 0),
            *penalty[1:],
            task.workers.slice_size,
        )
        rows = task.label_rows, task.known_rows
        self.gradients = Gradients.of(*rows, odds, penalty.ridge, task.settings)
        task.workers.run(publish, self.gradients, False)
        for candidate, label in zip(*start[:2], strict=True) if start else ():
            if candidate < n_learned:
                cast(votes, candidate, label)
        for candidate, label in enumerate(kept_labels, n_learned):
            cast(votes, candidate, label)
        self.size = int(pool.lengths[votes.labels[:, 0] >= 0].sum())
        for _ in range(2 if start or len(points) else 0):
            refit(votes, pool.covers, pool.lengths, self.gradients)

    def grow(self, price: float, budget: int) -> None:
        """Add the rules that pay a price for each condition."""
        covers, lengths, *_ = self._pool
        further_price = max(self._votes.further_price, FURTHER_SHARE * price)
        votes = self._votes._replace(further_price=further_price)
        if room := budget - self.size:
            self.size += add_rules(votes, covers, lengths, self.gradients, price, room)

    def card(self) -> Card:
        """Round the points, find how many each label needs, and score that."""
        votes, task, odds, n_learned = self._votes, self._task, self.gradients.odds, self._n_learned
        points = np.where(votes.labels >= 0, np.round(votes.weights * POINTS_PER_LOGIT), 0)
        typed, objective = task.guide.votes.points, task.settings.objective
        points[n_learned:, 0] = np.where(np.isnan(typed), points[n_learned:, 0], typed)
        baselines, marks, score = tuned(odds, task.Y.T, votes.intercepts, objective, task.outcome)
        cuts = np.exp(votes.intercepts + (marks - 0.5) / POINTS_PER_LOGIT, dtype=np.float64)
        given = pack(odds > cuts.clip(1e-30, 1e30).astype(np.float32)[:, None])
        excess = np.clip(self.size / task.n_positives - FEW_CONDITIONS, 0, 1)
        marks = marks - round(POINTS_PER_LOGIT * LENIENCY * excess) * objective.endswith("_f1")
        if objective == "micro_f1" and not points.any():  # Then the best choice is known exactly.
            marks = 1 - commonest_of(sizes(task.label_rows), sizes(task.known_rows)).astype(int)
        notices = list[str]()
        for label, promises in task.guide.promised.items():
            own_marks, offers = self._offers(label, (points * (votes.labels == label)).sum(axis=1))
            best, short = best_offer(promises, *foreseen(task, label, offers, LUCK))
            marks[label] = own_marks[best]
            notices += short
        members, places = np.nonzero(points[:n_learned])
        order = reading_order(members, votes.labels[members, places], abs(points[members, places]))
        at = members[order], places[order]
        found = Selection(at[0], votes.labels[at], points[at], baselines, marks)
        kept_points = tuple(points[n_learned:, 0].tolist())
        found = found._replace(kept_points=kept_points, notices=tuple(notices))
        return Card(self.size, found, score, given)

    def _offers(self, label: int, points: Floats) -> tuple[Ints, Offers]:
        """Return each number of points that a label might need, given each candidate's for it."""
        pool, task = self._pool, self._task
        totals, voters = np.zeros(task.n_rows), np.flatnonzero(points)
        for voter in voters:
            totals += points[voter] * unpack(pool.covers[voter], task.n_rows)
        on, known = unpack(np.array([task.label_rows[label], task.known_rows[label]]), task.n_rows)
        lowered = -totals[known].clip(-MOST_POINTS, MOST_POINTS)
        lowered, steps = np.unique(lowered, return_inverse=True)
        hits, given = np.bincount(steps, on[known]).cumsum(), np.bincount(steps).cumsum()
        conditions = pool.lengths[voters].sum() * (given < known.sum())
        return -lowered, Offers(hits, given, conditions)
