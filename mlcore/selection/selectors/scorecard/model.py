"""A scorecard while it grows: a logistic regression for each label, on the rules chosen so far."""

from collections.abc import Iterator

import numpy as np

from mlcore.evolution.fitness.aim import MOST_LABELS, NO_LABEL
from mlcore.evolution.fitness.gradients import Gradients, refresh
from mlcore.evolution.fitness.logistic import LARGEST_WEIGHT, priors
from mlcore.evolution.task import Task
from mlcore.kernels.bitsets import count_rows
from mlcore.rules.voting import POINTS_PER_LOGIT
from mlcore.selection.pool import Pool
from mlcore.selection.selectors.scorecard import adding, fitting, votes, weighing
from mlcore.support.arrays import Flags, Floats, Ints
from mlcore.support.checking_in import check_in

# The part of the penalty that follows a label's noise: the Hessian of so many of its average rows.
# It lets rules that say much the same share their points, which is steadier than picking one.
RIDGE_ROWS = 10.0
# A candidate whose last gain was under this share of its price is not weighed again at that price.
# Gains seldom rise by more.
WITHIN_REACH = 0.5


class Scorecard:
    """The pool ends with a candidate for each kept vote, which the model always has."""

    def __init__(self, pool: Pool, task: Task) -> None:
        self.pool = pool
        self.task = task
        self.size = 0
        self.first_kept = pool.size - len(task.guide.kept_votes.labels)
        self._is_eligible = _eligible(pool, task)
        intercepts, odds = priors(task.label_rows, task.known_rows, task.n_rows)
        ridge = RIDGE_ROWS * task.copies
        gradients = Gradients.of(task.label_rows, task.known_rows, odds, ridge, task.settings)
        refresh(gradients, task.workers)
        self.model = votes.VoteModel(
            covers=pool.covers,
            lengths=pool.lengths,
            forbidden=pool.forbidden,
            last_gains=np.full(pool.size, np.inf),
            weight_limits=self._weight_limits(),
            test=task.vote_test,
            labels=np.full((pool.size, MOST_LABELS), NO_LABEL),
            weights=np.zeros((pool.size, MOST_LABELS)),
            bars=np.zeros((pool.size, MOST_LABELS)),
            intercepts=intercepts,
            gradients=gradients,
            n_votes=np.zeros(task.n_labels, int),
            newest_vote=np.full(task.n_labels, votes.NO_VOTE),
            older_vote=np.full(pool.size * MOST_LABELS, votes.NO_VOTE),
        )
        kept_labels = task.guide.kept_votes.labels
        for candidate, label in enumerate(kept_labels.tolist(), self.first_kept):
            votes.add_vote(self.model, candidate, label, 0.0)  # No search found it, so no luck.
        self._refit(np.unique(kept_labels))

    def add_rules(self, prices: Floats, is_last_price: bool) -> Iterator[None]:
        """Add the rules that gain their price, best first, and yield after each.

        `prices` has that of a rule of each length, from 0. At the last price, the rules in use may
        take further labels.
        """
        model, workers = self.model, self.task.workers
        is_in_reach = model.last_gains > WITHIN_REACH * prices[model.lengths]
        has_room = model.lengths <= self.task.budget - self.size
        has_free_place = (model.labels == NO_LABEL).any(axis=1)
        may_take_a_label = has_free_place & is_last_price
        may_gain = np.where(self._is_in_use(), may_take_a_label, is_in_reach & has_room)
        candidates = np.flatnonzero(self._is_eligible & may_gain)
        workers.run(weighing.weigh_all, model, candidates, prices, n_rules=len(candidates))

        newest_before = model.newest_vote.copy()
        queue, n_queued = adding.queue_of(model, candidates, prices)
        while n_queued:
            check_in()
            room = self.task.budget - self.size
            n_queued, n_added = adding.add_best(
                model, prices, queue, n_queued, room, workers.slice_size
            )
            self.size += n_added
            if n_added:
                yield
        self._refit(np.flatnonzero(model.newest_vote != newest_before))
        self._drop_silent_votes()

    def deviance(self) -> float:
        """Return twice the logistic loss on the training rows."""
        odds = self.model.gradients.odds
        of_hits = np.log(odds[self.task.Y.T].clip(np.finfo(odds.dtype).tiny))
        return 2 * float(np.log1p(odds).sum(dtype=float) - of_hits.sum(dtype=float))

    def _is_in_use(self) -> Flags:
        return np.asarray((self.model.labels != NO_LABEL).any(axis=1))

    def _refit(self, labels: Ints) -> None:
        work = fitting.REFIT_WORK * len(labels)
        self.task.workers.run(fitting.refit, self.model, labels, n_rules=work)

    def _drop_silent_votes(self) -> None:
        """Later rules may have left a vote no more than its luck. That frees its conditions."""
        is_silent = (self.model.labels != NO_LABEL) & (self.model.weights == 0)
        for candidate, place in np.argwhere(is_silent[: self.first_kept]).tolist():
            votes.remove_vote(self.model, candidate, place)
        self.size = int(self.pool.lengths[self._is_in_use()].sum())

    def _weight_limits(self) -> Floats:
        """Return each candidate's lowest and highest weight. Shape (n_candidates, 2).

        A kept vote has just the points that were typed for it, or else at least one.
        """
        limits = np.tile([-np.inf, np.inf], (self.pool.size, 1))
        typed = self.task.guide.kept_votes.points[:, None] / POINTS_PER_LOGIT
        typed = typed.clip(-LARGEST_WEIGHT, LARGEST_WEIGHT)
        limits[self.first_kept :] = np.where(np.isnan(typed), [1 / POINTS_PER_LOGIT, np.inf], typed)
        return limits


def _eligible(pool: Pool, task: Task) -> Flags:
    """Mark the candidates that may be added: those with conditions and enough rows, and no copy.

    A rule and its opposite say the same, since points may be for or against. Of such rules, the
    shortest counts, and then the one with fewer rows.
    """
    n_covered = count_rows(pool.covers)
    is_eligible = (pool.lengths > 0) & (n_covered >= task.settings.min_coverage)
    seen: set[tuple[int, bytes]] = set()
    order = np.lexsort((n_covered, pool.lengths))
    for candidate in order[is_eligible[order]].tolist():
        cover = pool.covers[candidate]
        with_first_row = cover if cover[0] & 1 else cover ^ task.all_rows
        key = hash(with_first_row.tobytes()), pool.forbidden[candidate].tobytes()
        is_eligible[candidate] = key not in seen
        seen.add(key)
    return is_eligible
