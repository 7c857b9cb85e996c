"""Choosing a list of rules for classes: the first rule that a row meets gives it its class.

The price of a condition falls. At each price, rules are put wherever in the list they gain most,
and taken out once they no longer pay.
"""

from collections.abc import Iterator
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from mlcore.decision.classes import class_score, class_weights
from mlcore.evolution.task import Task
from mlcore.kernels import bitsets
from mlcore.kernels.bitsets import Bits, Flags, Floats, Ints, sizes, unpack
from mlcore.kernels.compiling import kernel
from mlcore.selection.pool import Pool
from mlcore.selection.rule_path import Selection, Sized
from mlcore.selection.selectors.cover import choose

PRICE_RATIO, LARGER_SETS = 0.7, 2
BATCH = 32
"""How many of the most hopeful candidates are weighed again before one is taken."""


class Standing(NamedTuple):
    """How the list treats each training row."""

    true: Ints
    deciders: Ints
    """The place of the first rule that the row meets, or the list's length."""
    classes: Ints
    """What each place gives. The last is for the rows that meet no rule."""
    weights: Floats
    """What a row of each class counts for."""


def select_classes(pool: Pool, task: Task) -> Sized:
    if not task.settings.final_selection:
        return iter([_token_winners(pool, task)])
    objective, counts = task.settings.objective, sizes(task.label_rows)
    paths = [list(_falling_prices(pool, task, own)) for own in class_weights(counts, objective)]
    # The last sets of a path are offered, but have rules that may be right by chance.
    best = max(paths, key=lambda path: path[-1 - LARGER_SETS][0])
    return iter([best[-1 - LARGER_SETS][1], *(sized for _, sized in reversed(best))])


def _falling_prices(
    pool: Pool, task: Task, weights: Floats
) -> Iterator[tuple[float, tuple[int, Selection]]]:
    """Yield the list at each price, with its score."""
    rules, settings = _RuleList(pool, task, weights), task.settings
    chance = task.optimism(task.label_rows, task.known_rows)
    n_dearer = int(np.log(max(1, task.n_rows / chance.max())) / -np.log(PRICE_RATIO))
    for step in range(-n_dearer, LARGER_SETS + 1):
        rules.settle(
            np.maximum(
                chance.max() * PRICE_RATIO**step * (step < 0),
                chance * weights * min(1, PRICE_RATIO**step),
            )
        )
        true, deciders, classes, _ = rules.standing
        score = class_score(true, classes[deciders], len(weights), settings.objective)
        yield score, rules.selection()


def _token_winners(pool: Pool, task: Task) -> tuple[int, Selection]:
    """List the token winners that decide some row, from the most precise."""
    singly = task._replace(settings=replace(task.settings, consequents="single"))
    _, winners = next(choose(pool, singly, np.empty(0, np.int64)))
    rules = _RuleList(pool, task, np.ones(len(task.label_rows)))
    for vote in np.argsort(-winners.weights, kind="stable"):
        end = len(rules.members)
        if (rules.standing.deciders[rules.rows_of(winners.candidates[vote])] == end).any():
            rules.insert(end, winners.candidates[vote], winners.labels[vote])
    rules.choose_last_class()
    return rules.selection()


class _RuleList:
    def __init__(self, pool: Pool, task: Task, weights: Floats) -> None:
        self._pool, self._task, self.members = pool, task, list[int]()
        true = task.Y.argmax(axis=1)
        self.standing = Standing(true, np.zeros_like(true), np.zeros(1, np.int64), weights)
        allowed = (pool.lengths > 0) & (sizes(pool.covers) >= task.settings.min_coverage)
        self._allowed = np.flatnonzero(allowed)
        self._hopes = np.full(len(pool.covers), np.inf)
        """For each candidate, what it gained when it was last weighed."""
        self.choose_last_class()

    @property
    def size(self) -> int:
        return int(self._pool.lengths[self.members].sum())

    def rows_of(self, candidate: int) -> Ints:
        return np.flatnonzero(unpack(self._pool.covers[candidate], self._task.n_rows))

    def settle(self, prices: Floats) -> None:
        """Add and drop rules while that pays. A condition has a price in each class."""
        while self._add_all(prices) | self._drop_all(prices) | self.choose_last_class():
            pass

    def insert(self, place: int, candidate: int, given: int) -> None:
        deciders, rows = self.standing.deciders, self.rows_of(candidate)
        deciders += deciders >= place
        deciders[rows] = np.minimum(deciders[rows], place)
        self.members.insert(place, candidate)
        self.standing = self.standing._replace(
            classes=np.insert(self.standing.classes, place, given)
        )

    def choose_last_class(self) -> bool:
        """Give the rows that meet no rule their best class, and say if that is a change."""
        true, deciders, classes, weights = self.standing
        worth = np.bincount(true[deciders == len(self.members)], minlength=len(weights)) * weights
        if is_better := worth.max() > worth[classes[-1]] + 1e-6:
            classes[-1] = worth.argmax()
        return bool(is_better)

    def selection(self) -> tuple[int, Selection]:
        true, deciders, classes, weights = self.standing
        hits = np.bincount(deciders[classes[deciders] == true], minlength=len(classes))
        chances = (hits + 0.5) / (np.bincount(deciders, minlength=len(classes)) + 1)
        left = np.bincount(true[deciders == len(self.members)], minlength=len(weights)) + 0.0
        left += 1 / len(weights)
        left[classes[-1]] = left.max() + 1e-3  # The highest baseline names the last class.
        return self.size, Selection(
            np.array(self.members, np.int64),
            classes[:-1].copy(),
            chances[:-1].round(4).clip(1e-4),
            left / left.sum(),
            is_ordered=True,
        )

    def _add_all(self, prices: Floats) -> bool:
        """Gains mostly fall as the list grows, so only the hopeful are weighed again."""
        (covers, lengths, _, barred), task = self._pool, self._task
        hopes, places = self._hopes, np.empty((len(covers), 2), np.int64)
        chosen, at_first = self._allowed, len(self.members)
        while True:
            room = task.budget - self.size
            chosen, hopes[lengths > room] = chosen[lengths[chosen] <= room], 0
            terms = self.standing, prices, task.settings.min_precision, task.least_rows
            task.workers.run(
                _weigh, covers, lengths, barred, chosen, *terms, hopes, places, n_rules=len(chosen)
            )
            if len(chosen) and hopes[best := chosen[hopes[chosen].argmax()]] > 1e-6:
                self.insert(places[best, 0], best, places[best, 1])
            hopeful = self._allowed[hopes[self._allowed] > 1e-6]
            if not len(hopeful):
                return len(self.members) > at_first
            chosen = hopeful[np.argsort(-hopes[hopeful], kind="stable")[:BATCH]]

    def _drop_all(self, prices: Floats) -> bool:
        """Go up the list, so that it is known what the rules below would make of each row."""
        true, deciders, classes, weights = self.standing
        below, worth = np.full(len(true), classes[-1]), weights[true]
        kept = []
        for place, candidate in reversed(list(enumerate(self.members))):
            rows, given = self.rows_of(candidate), classes[place]
            own = rows[deciders[rows] >= place]
            gain = worth[own] @ ((true[own] == given) * 1.0 - (true[own] == below[own]))
            if gain >= prices[given] * self._pool.lengths[candidate]:
                below[rows] = given
                kept.append((candidate, given))
        if len(kept) == len(self.members):
            return False
        self.members = []
        self.standing = Standing(true, np.zeros_like(true), classes[-1:].copy(), weights)
        for candidate, given in kept:
            self.insert(0, candidate, given)
        return True


@kernel
def _weigh(
    covers: Bits,
    lengths: Ints,
    barred: Flags,
    chosen: Ints,
    standing: Standing,
    prices: Floats,
    min_precision: float,
    least_rows: Ints,
    gains: Floats,
    places: Ints,
    part: int,
    n_parts: int,
) -> None:
    """Write what each chosen candidate would gain, net, and its best place and class."""
    true, deciders, classes, weights = standing
    rows = np.empty(covers.shape[1] * 64, np.uint32)
    counts = np.zeros((len(classes), len(weights)), np.int32)
    taken, in_all = np.empty(len(weights), np.int64), np.empty(len(weights), np.int64)
    for job in range(part, len(chosen), n_parts):
        i = chosen[job]
        covered = bitsets.list_rows(covers[i], rows)
        bitsets.fill(in_all, 0)
        for k in range(covered):
            counts[deciders[rows[k]], true[rows[k]]] += 1
            in_all[true[rows[k]]] += 1
        bitsets.fill(taken, 0)
        gains[i], lost = 0.0, 0.0
        for place in range(len(classes) - 1, -1, -1):
            lost += counts[place, classes[place]] * weights[classes[place]]
            for given in range(len(weights)):
                if counts[place, given]:
                    taken[given] += counts[place, given]
                    counts[place, given] = 0
                    gain = taken[given] * weights[given] - lost - prices[given] * lengths[i]
                    is_allowed = in_all[given] >= min_precision * covered
                    is_allowed &= not (barred.shape[1] and barred[i, 2 * given])
                    if gain > gains[i] and is_allowed and covered >= least_rows[given]:
                        gains[i], places[i, 0], places[i, 1] = gain, place, given
