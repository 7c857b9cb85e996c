"""A list of rules for classes, while rules are added to it and dropped from it."""

import numpy as np

from mlcore.decision.classes import class_score
from mlcore.evolution.task import Task
from mlcore.kernels.bitsets import count_rows, pack, unpack
from mlcore.rules.estimates import as_weights, estimated_rate
from mlcore.selection.pool import Pool
from mlcore.selection.selectors.rule_list.insertion import (
    Insertions,
    ListDemands,
    ListStanding,
    best_insertions,
    most_worth,
)
from mlcore.selection.sizes import Selection, Sized
from mlcore.support.arrays import Floats, Ints

# Before a rule is added, so many of the most promising candidates are weighed again. Weighing all
# would take far longer, and one that is missed gets another turn.
BATCH = 32
# A smaller gain is rounding, and could make two changes undo each other for ever.
_LEAST_GAIN = 1e-6
# Enough to make the default class's baseline the highest, which is how a model names it.
_DEFAULT_LEAD = 1e-3


class RuleList:
    """A row that meets no rule gets the *default class*, whose place is after the last rule."""

    def __init__(self, pool: Pool, task: Task, class_weights: Floats) -> None:
        """`class_weights` says what a row of each class counts for. Shape (n_classes,)."""
        self._pool = pool
        self._task = task
        self.class_weights = class_weights
        self._true_classes = task.Y.argmax(axis=1)
        self._rules: list[int] = []
        """The candidates in the list, in order."""
        self._classes = np.zeros(1, np.int64)
        """What each place gives. Shape (n_rules + 1,)."""
        self._deciding_place = np.zeros(task.n_rows, np.int64)
        self._rows_of_candidate: dict[int, Ints] = {}
        is_allowed = (pool.lengths > 0) & (count_rows(pool.covers) >= task.settings.min_coverage)
        self._allowed = np.flatnonzero(is_allowed)
        self._most_worth = most_worth(pool.covers, task.hit_counter, class_weights)
        self.choose_default_class()

    @property
    def size(self) -> int:
        return int(self._pool.lengths[self._rules].sum())

    def score(self) -> float:
        """Return its objective on the training rows."""
        given = self._classes[self._deciding_place]
        objective = self._task.settings.objective
        return class_score(self._true_classes, given, self._task.n_labels, objective)

    def settle(self, prices: Floats) -> None:
        """Add and drop rules while that pays. `prices` has that of a condition in each class."""
        while any([self._add_rules(prices), self._drop_rules(prices), self.choose_default_class()]):
            pass

    def append_if_it_decides(self, candidate: int, given_class: int) -> None:
        end = len(self._rules)
        if (self._deciding_place[self._rows_of(candidate)] == end).any():
            self._insert(end, candidate, given_class)

    def choose_default_class(self) -> bool:
        """Give the rows that meet no rule their best class, and say if that is a change."""
        worth = self._undecided_rows_by_class() * self.class_weights
        is_better = worth.max() > worth[self._classes[-1]] + _LEAST_GAIN
        if is_better:
            self._classes[-1] = worth.argmax()
        return bool(is_better)

    def selection(self) -> Sized:
        places, n_places = self._deciding_place, len(self._classes)
        hits = np.bincount(places[self._classes[places] == self._true_classes], minlength=n_places)
        rates = estimated_rate(hits, np.bincount(places, minlength=n_places))
        # One row more is shared among the classes, so that none is impossible.
        undecided = self._undecided_rows_by_class() + 1 / self._task.n_labels
        undecided[self._classes[-1]] = undecided.max() + _DEFAULT_LEAD
        return self.size, Selection(
            candidates=np.array(self._rules, np.int64),
            labels=self._classes[:-1].copy(),
            weights=as_weights(rates[:-1]),
            baselines=undecided / undecided.sum(),
            is_ordered=True,
        )

    def _undecided_rows_by_class(self) -> Ints:
        is_undecided = self._deciding_place == len(self._rules)
        return np.bincount(self._true_classes[is_undecided], minlength=self._task.n_labels)

    def _rows_of(self, candidate: int) -> Ints:
        if candidate not in self._rows_of_candidate:
            is_covered = unpack(self._pool.covers[candidate], self._task.n_rows)
            self._rows_of_candidate[candidate] = np.flatnonzero(is_covered)
        return self._rows_of_candidate[candidate]

    def _insert(self, place: int, candidate: int, given_class: int) -> None:
        deciding, rows = self._deciding_place, self._rows_of(candidate)
        deciding += deciding >= place
        deciding[rows] = np.minimum(deciding[rows], place)
        self._rules.insert(place, candidate)
        self._classes = np.insert(self._classes, place, given_class)

    def _add_rules(self, prices: Floats) -> bool:
        """Add rules while any pays, and say if one did.

        Gains mostly fall as the list grows. So all candidates are weighed once, and from then on
        only a batch of those that looked best.
        """
        task, lengths, n_at_first = self._task, self._pool.lengths, len(self._rules)
        demands = ListDemands(prices, task.settings.min_precision, task.vote_test)
        best = Insertions.empty(self._pool.size)
        promising = batch = self._allowed
        while len(promising):
            room = task.budget - self.size
            best.gains[promising[lengths[promising] > room]] = 0
            batch = batch[lengths[batch] <= room]
            self._weigh(batch, demands, best)
            if len(batch) and best.gains[batch].max() > _LEAST_GAIN:
                winner = batch[best.gains[batch].argmax()]
                self._insert(best.places[winner], winner, best.classes[winner])
            promising = promising[best.gains[promising] > _LEAST_GAIN]
            batch = promising[np.argsort(-best.gains[promising], kind="stable")[:BATCH]]
        return len(self._rules) > n_at_first

    def _weigh(self, candidates: Ints, demands: ListDemands, best: Insertions) -> None:
        is_wrong = self._classes[self._deciding_place] != self._true_classes
        standing = ListStanding(
            true_classes=self._true_classes,
            deciding_place=self._deciding_place,
            wrong_rows=pack(is_wrong[None])[0],
            classes=self._classes,
            class_weights=self.class_weights,
        )
        pool = self._pool
        arguments = pool.covers, pool.lengths, pool.forbidden, self._most_worth, standing, demands
        self._task.workers.run(
            best_insertions, candidates, *arguments, best, n_rules=len(candidates)
        )

    def _drop_rules(self, prices: Floats) -> bool:
        """Drop the rules that no longer pay, and say if there were any.

        It goes up the list, so that it is known what the rules below would make of each row.
        """
        class_from_below = np.full(self._task.n_rows, self._classes[-1])
        kept_places: list[int] = []
        for place in reversed(range(len(self._rules))):
            candidate, given_class = self._rules[place], self._classes[place]
            rows = self._rows_of(candidate)
            reached = rows[self._deciding_place[rows] >= place]
            true_classes = self._true_classes[reached]
            is_right = (true_classes == given_class).astype(float)
            would_be_right = true_classes == class_from_below[reached]
            gain = self.class_weights[true_classes] @ (is_right - would_be_right)
            if gain >= prices[given_class] * self._pool.lengths[candidate]:
                class_from_below[rows] = given_class
                kept_places.insert(0, place)
        if len(kept_places) == len(self._rules):
            return False
        self._rules = [self._rules[place] for place in kept_places]
        self._classes = self._classes[[*kept_places, -1]]
        self._deciding_place[:] = len(self._rules)
        for place in reversed(range(len(self._rules))):
            self._deciding_place[self._rows_of(self._rules[place])] = place
        return True
