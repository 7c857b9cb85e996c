"""Choosing a few candidates, and the labels that each gives, which together serve the objective.

Each vote must pass the test of `vote_test.py`, and is charged its luck. If the rules that still pay
exceed the budget, a price for each condition is raised until they fit. Other sizes come from a
lower charge for luck, and from still higher prices.
"""

from collections.abc import Iterator
from functools import partial

import numpy as np

from mlcore.evolution.task import Task
from mlcore.selection.pool import Pool
from mlcore.selection.selectors.cover.probabilities import Votes, with_probabilities
from mlcore.selection.selectors.cover.problem import CoverDemands, cover_problem
from mlcore.selection.selectors.cover.promised_labels import keep_promises
from mlcore.selection.selectors.cover.search import Covering
from mlcore.selection.selectors.cover.token_winners import token_winners
from mlcore.selection.sizes import Sized
from mlcore.support.arrays import Ints

# A vote that is less precise pays under no objective, unless the F1 is under twice this.
LEAST_USEFUL_PRECISION = 0.12
# Precise rules are chosen first. A broad one, chosen early, would leave them nothing to gain.
FALLING_PRECISIONS = (0.8, 0.65, 0.5, 0.4, 0.3, 0.0)
# The shares of the charge for luck that give the two sizes above the recommended one.
LOWER_LUCK_SHARES = (0.6, 0.3)
# A price starts at a quarter of a hit, and then grows by about half, so that a few dozen steps
# reach any price and each still drops only some rules.
PRICE_STEP = 0.25
PRICE_GROWTH = 1.5


def select_cover(pool: Pool, task: Task) -> Iterator[Sized]:
    may_go_to_all = task.parts.always_true_rule & (task.frequencies >= _least_precision(task))
    default_labels = np.flatnonzero(may_go_to_all)
    # A promise of recall may need an always-true rule too.
    n_always_true = len(default_labels) + (1 if task.guide.promises else 0)
    return cover_labels(pool.with_always_true(n_always_true, task.all_rows), task, default_labels)


def cover_labels(
    pool: Pool, task: Task, default_labels: Ints, luck_share: float = 1.0
) -> Iterator[Sized]:
    """The pool ends with an always-true candidate for each label that may go to every row.

    A vote is charged `luck_share` of its luck.
    """
    if not task.settings.final_selection:
        yield 0, token_winners(pool, task)  # There is no other size to tell it from.
        return
    demanding = partial(CoverDemands, luck_share=luck_share)
    promised, explanation = keep_promises(pool, task)
    covering = _empty_covering(pool, task, default_labels, promised)
    budget = task.budget - promised.n_conditions(pool)

    def finished(covering: Covering, demands: CoverDemands) -> Sized:
        """Settle a covering under the demands, in place, so that the next size goes on from it."""
        covering.settle(demands, swaps=True)
        covering.prune(demands)
        votes = promised.joined(covering.votes())
        size = votes.n_conditions(pool)
        if task.settings.combines:  # Then one always-true rule can give all their labels.
            is_always_true = pool.lengths[votes.candidates] == 0
            votes.candidates[is_always_true] = pool.size - 1
        selection = with_probabilities(votes, covering.choice.given, pool, task)
        return size, selection._replace(notices=explanation.notices, withheld=explanation.withheld)

    _choose_without_a_budget(covering, demanding(int(pool.lengths.sum())))
    price = _raise_price_to_fit(covering, demanding(budget))
    yield finished(covering, demanding(budget))

    if not price:  # The budget has room for more.
        larger = covering.copy()
        for lower in LOWER_LUCK_SHARES:
            yield finished(larger, CoverDemands(budget, luck_share=lower * luck_share))
    while covering.n_conditions:
        price = _raised(price)
        yield finished(covering, demanding(covering.n_conditions, price=price))


def _empty_covering(pool: Pool, task: Task, default_labels: Ints, promised: Votes) -> Covering:
    """Begin beside the kept rules. A label with a promise has its rules, and gets no others."""
    granted = task.granted_rows()
    np.bitwise_or.at(granted, promised.labels, pool.covers[promised.candidates])
    if settled_labels := list(task.guide.promises):
        is_settled = np.zeros(2 * task.n_labels, bool)
        is_settled[2 * np.array(settled_labels)] = True
        pool = pool.forbidding(is_settled)
        default_labels = np.setdiff1d(default_labels, settled_labels)
    problem = cover_problem(pool, task, default_labels, granted, _least_precision(task))
    return Covering.empty(problem, granted, task)


def _choose_without_a_budget(covering: Covering, demands: CoverDemands) -> None:
    for precision in FALLING_PRECISIONS:
        covering.settle(demands._replace(min_precision=precision))


def _raise_price_to_fit(covering: Covering, demands: CoverDemands) -> float:
    """Drop rules until the rest fit the budget. Return the price that it took, or 0."""
    previous_price = price = 0.0
    while covering.n_conditions > demands.budget:
        previous_price, price = price, _raised(price)
        covering.settle(demands._replace(budget=covering.n_conditions, price=price))
    if price:  # The last step dropped more than it had to. Fill up with the best that is left.
        covering.settle(demands._replace(price=previous_price), swaps=True)
    return price


def _raised(price: float) -> float:
    return PRICE_GROWTH * price + PRICE_STEP


def _least_precision(task: Task) -> float:
    return max(task.settings.min_precision, LEAST_USEFUL_PRECISION)
