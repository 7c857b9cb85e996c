"""Growing a list of rules as the price of a condition falls.

At each price, rules are put wherever in the list they gain most, and taken out once they no longer
pay. The list is recommended where the price has fallen to what a condition gains by luck.
"""

from collections.abc import Iterator
from dataclasses import replace

import numpy as np

from mlcore.decision.classes import class_weights
from mlcore.evolution.task import Task
from mlcore.selection.pool import Pool
from mlcore.selection.selectors.cover.token_winners import token_winners
from mlcore.selection.selectors.rule_list.model import RuleList
from mlcore.selection.sizes import PRICE_RATIO, Sized
from mlcore.support.arrays import Floats

# The prices below the fair one. Their lists are offered, but have rules that may be luck.
N_LOWER_PRICES = 2


def select_rule_list(pool: Pool, task: Task) -> Iterator[Sized]:
    if not task.settings.final_selection:
        yield _list_of_token_winners(pool, task).selection()
        return
    # For macro F1 there are several weightings of the classes, and the best list is kept.
    weightings = list(class_weights(task.n_positive, task.settings.objective))
    grown = task.workers.map(lambda weights: _grow(RuleList(pool, task, weights), task), weightings)
    rule_list, sizes = max(grown, key=lambda result: result[0].score())
    yield sizes[-1]
    for step in range(1, N_LOWER_PRICES + 1):
        rule_list.settle(_fair_prices(rule_list, task) * PRICE_RATIO**step)
        sizes.append(rule_list.selection())
    yield from reversed(sizes)


def _grow(rule_list: RuleList, task: Task) -> tuple[RuleList, list[Sized]]:
    """Lower the prices from about all the rows to the fair ones. Return the list at each too."""
    fair_prices, highest_price = _fair_prices(rule_list, task), task.foreseen_prices.max()
    n_steps = int(np.log(max(1, task.n_rows / highest_price)) / -np.log(PRICE_RATIO))
    # While prices are high, they are the same for all classes, so the largest gains come first.
    higher = [highest_price * PRICE_RATIO**step for step in range(-n_steps, 0)]
    sizes = []
    for price in [*higher, 0]:
        rule_list.settle(np.maximum(price, fair_prices))
        sizes.append(rule_list.selection())
    return rule_list, sizes


def _fair_prices(rule_list: RuleList, task: Task) -> Floats:
    return task.foreseen_prices * rule_list.class_weights


def _list_of_token_winners(pool: Pool, task: Task) -> RuleList:
    """List the token winners that decide some row, from the most precise."""
    winners = token_winners(pool, task.under(replace(task.settings, consequents="single")))
    rule_list = RuleList(pool, task, np.ones(task.n_labels))
    for vote in np.argsort(-winners.weights, kind="stable"):
        rule_list.append_if_it_decides(winners.candidates[vote], winners.labels[vote])
    rule_list.choose_default_class()
    return rule_list
