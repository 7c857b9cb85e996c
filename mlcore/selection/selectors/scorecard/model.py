"""A scorecard while it grows, and its whole points and pass marks at any size."""

from typing import NamedTuple

import numpy as np

from mlcore import chance
from mlcore.evolution.fitness.aim import NO_LABEL
from mlcore.evolution.fitness.gradients import Gradients, refresh
from mlcore.evolution.fitness.logistic import HIGHEST_ODDS, LARGEST_WEIGHT, priors
from mlcore.evolution.task import Task
from mlcore.kernels.bitsets import Bits, Flags, Floats, Ints, count_rows, pack, unpack
from mlcore.metrics import commonest_of
from mlcore.rules.decision_tuning import tuned
from mlcore.rules.ruleset import MOST_POINTS
from mlcore.rules.voting import POINTS_PER_LOGIT
from mlcore.selection.pool import Pool
from mlcore.selection.promises import Offers, best_offer
from mlcore.selection.selectors.scorecard import fitting
from mlcore.selection.sizes import Selection, Sized, reading_order

# While prices are high, a further label must gain this share of a condition's price. So strong
# rules carry no trifling votes.
FURTHER_LABEL_SHARE = 0.02
# Weights that start from 0 are refitted so many times, as a Newton step has a limited length.
FIRST_REFITS = 2


class Penalty(NamedTuple):
    ridge: float
    """The L2 penalty, in average rows. A rule that covers so many gets half its free weight."""
    taper: float
    """The penalty on a weight w is divided by 1 + taper × w², so clear-cut rules can speak up."""
    fair_price: float
    """The deviance that a condition must gain in the end."""
    further_label_price: float
    """What a rule's second or third label must gain."""


class Card(NamedTuple):
    """The model at one size."""

    size: int
    selection: Selection
    score: float
    """For the objective, on the training rows."""
    given: Bits
    """The training rows that get each label. Shape (n_labels, n_words)."""

    @property
    def sized(self) -> Sized:
        return self.size, self.selection


class Scorecard:
    """A logistic model that grows. The pool ends with the kept votes, which it always has."""

    def __init__(
        self,
        pool: Pool,
        task: Task,
        eligible: Flags,
        penalty: Penalty,
        start: Selection | None = None,
    ) -> None:
        """Only the `eligible` candidates may be added. It begins with the votes of `start`."""
        self._pool = pool
        self._task = task
        self.penalty = penalty
        self._first_kept = pool.size - len(task.guide.kept_votes.labels)
        intercepts, odds = priors(task.label_rows, task.known_rows, task.n_rows)
        gradients = Gradients.of(
            task.label_rows, task.known_rows, odds, penalty.ridge, task.settings
        )
        refresh(gradients, task.workers)
        self._model = fitting.Model.without_rules(
            pool, gradients, intercepts, eligible, self._weight_limits(), penalty.taper
        )
        if start:
            for candidate, label in zip(start.candidates, start.labels, strict=True):
                if candidate < self._first_kept:  # An always-true rule is left to the intercept.
                    fitting.add_vote(self._model, candidate, label)
        for candidate, label in enumerate(task.guide.kept_votes.labels, self._first_kept):
            fitting.add_vote(self._model, candidate, label)
        for _ in range(FIRST_REFITS):
            fitting.refit_all(self._model, task.workers)

    @property
    def size(self) -> int:
        is_in_use = self._model.labels[:, 0] != NO_LABEL
        return int(self._pool.lengths[is_in_use].sum())

    @property
    def total_hessian(self) -> float:
        """It falls from the labels' variance towards 0 as the model explains them."""
        return self._model.gradients.total_hessians.sum()

    def add_rules(self, price: float, budget: int) -> None:
        """Add the rules that pay a price for each condition, and refit the weights."""
        further_label_price = max(self.penalty.further_label_price, FURTHER_LABEL_SHARE * price)
        if room := budget - self.size:
            prices = fitting.Prices(price, further_label_price)
            fitting.add_rules(self._model, prices, room, self._task.workers)

    def expected_f1(self, given: Bits) -> float:
        """Return the F1 of giving each label to some rows, by the model's probabilities."""
        odds, task = self._model.gradients.odds, self._task
        hits = fitting.expected_hits(odds, given)
        given_and_positive = count_rows(given) + fitting.expected_hits(odds, task.known_rows)
        by_label = 2 * hits / given_and_positive.clip(1)
        is_macro = task.settings.objective == "macro_f1"
        return np.average(by_label, weights=None if is_macro else given_and_positive)

    def card(self) -> Card:
        """Round the weights to whole points, and find how many each label needs.

        The card's score and rows are those of the weights before rounding, at the tuned thresholds.
        """
        model, task = self._model, self._task
        odds, objective = model.gradients.odds, task.settings.objective
        points = self._whole_points()
        baselines, marks, score = tuned(odds, task.Y.T, model.intercepts, objective, task.outcome)
        # Half a point under the mark, since the odds come from weights that are not yet rounded.
        odds_needed = np.exp(model.intercepts + (marks - 0.5) / POINTS_PER_LOGIT, dtype=np.float64)
        odds_needed = odds_needed.clip(1 / HIGHEST_ODDS, HIGHEST_ODDS).astype(np.float32)
        given = pack(odds > odds_needed[:, None])
        marks, notices = self._marks_for_new_rows(marks, points)

        candidates, places = np.nonzero(points[: self._first_kept])
        labels, weights = model.labels[candidates, places], points[candidates, places]
        order = reading_order(candidates, labels, abs(weights))
        selection = Selection(
            candidates=candidates[order],
            labels=labels[order],
            weights=weights[order],
            baselines=baselines,
            pass_marks=marks,
            kept_points=tuple(points[self._first_kept :, 0].tolist()),
            notices=tuple(notices),
        )
        return Card(self.size, selection, score, given)

    def _weight_limits(self) -> Floats:
        """Return each candidate's lowest and highest weight. Shape (n_candidates, 2).

        A kept vote has just the points that were typed for it, or else at least one.
        """
        limits = np.tile([-np.inf, np.inf], (self._pool.size, 1))
        typed = self._task.guide.kept_votes.points[:, None] / POINTS_PER_LOGIT
        typed = typed.clip(-LARGEST_WEIGHT, LARGEST_WEIGHT)
        limits[self._first_kept :] = np.where(
            np.isnan(typed), [1 / POINTS_PER_LOGIT, np.inf], typed
        )
        return limits

    def _whole_points(self) -> Floats:
        """Shape (n_candidates, MOST_LABELS)."""
        points = np.round(self._model.weights * POINTS_PER_LOGIT)
        typed = self._task.guide.kept_votes.points
        of_kept_votes = points[self._first_kept :, 0]
        points[self._first_kept :, 0] = np.where(np.isnan(typed), of_kept_votes, typed)
        return points

    def _marks_for_new_rows(self, tuned_marks: Ints, points: Floats) -> tuple[Ints, list[str]]:
        """Correct the pass marks that suit the training rows. Return too any broken promises."""
        task, objective = self._task, self._task.settings.objective
        marks = tuned_marks.copy()
        if objective.endswith("_f1"):
            n_labels_on = max(1.0, task.n_positive.sum() / task.copies)
            marks -= round(POINTS_PER_LOGIT * chance.leniency(self.size, n_labels_on))
        if objective == "micro_f1" and not points.any():
            # With no rules the best choice is known exactly. A label that needs 0 points is given.
            marks = np.where(commonest_of(task.n_positive, task.n_known), 0, 1)
        notices = []
        for label in task.guide.promises:
            points_for_label = np.where(self._model.labels == label, points, 0).sum(axis=1)
            possible_marks, offers = self._offers(label, points_for_label)
            best, shortfalls = best_offer(task, label, offers, chance.SCORECARD_LUCK)
            marks[label] = possible_marks[best]
            notices += shortfalls
        return marks, notices

    def _offers(self, label: int, points: Floats) -> tuple[Ints, Offers]:
        """Return each pass mark that a label might have, from the highest, and what it would do.

        `points` has each candidate's for that label.
        """
        pool, task = self._pool, self._task
        voters = np.flatnonzero(points)
        totals = np.zeros(task.n_rows)
        for voter in voters:
            totals += points[voter] * unpack(pool.covers[voter], task.n_rows)
        is_known = unpack(task.known_rows[label], task.n_rows)
        y = unpack(task.label_rows[label], task.n_rows)[is_known]
        totals = totals[is_known].clip(-MOST_POINTS, MOST_POINTS)
        negated_marks, rank_of_row = np.unique(-totals, return_inverse=True)
        hits = np.bincount(rank_of_row, y).cumsum()
        n_given = np.bincount(rank_of_row).cumsum()
        # The lowest mark gives the label to every row, which owes nothing to any condition.
        n_conditions = np.where(n_given < len(y), pool.lengths[voters].sum(), 0)
        return -negated_marks, Offers(hits, n_given, n_conditions)
