"""Coverings of one label, from the most precise to the broadest, for a promise or a trade-off."""

from collections.abc import Iterator

import numpy as np
from scipy.special import expit, logit

from mlcore.evolution.task import Task
from mlcore.kernels.bitsets import Ints, unpack
from mlcore.selection.pool import Pool
from mlcore.selection.promises import Offers, best_offer
from mlcore.selection.selectors.cover.objective import GIVEN, HITS
from mlcore.selection.selectors.cover.probabilities import Votes
from mlcore.selection.selectors.cover.problem import HAMMING, Demands, cover_problem
from mlcore.selection.selectors.cover.search import Covering
from mlcore.selection.sizes import Selection, Sized

# The precision from which a rule pays falls in so many even steps of log odds. They are small
# enough that most add a rule or none, so some covering comes close to any promise.
N_STEPS = 40
STRICTEST = 0.9
# It ends this far in log odds under the label's own rate, where nearly every row is covered.
UNDER_THE_RATE = 2
# The rate is taken to lie between these, so that the steps are finite and fall.
LOWEST_RATE, HIGHEST_RATE = 1e-4, 0.5
# Under a break-even precision of 0.4, the charge for luck falls with it. Otherwise no rule would
# pay for the last few rows that a high recall needs.
LUCK_PER_PRECISION = 2.5


def select_trade_offs(label: int, pool: Pool, task: Task) -> Iterator[Sized]:
    """A selector, once it has its label. In place of a size, it yields each covering's rank."""
    coverings, _ = _coverings_of(label, pool.with_always_true(1, task.all_rows), task, task.budget)
    for rank, candidates in enumerate(coverings):
        labels = np.full(len(candidates), label)
        yield rank, Selection(candidates, labels, np.ones(len(candidates)), task.frequencies)


def keep_promises(pool: Pool, task: Task) -> tuple[Votes, tuple[str, ...]]:
    """Return the votes for the labels that have promises, and the promises that fall short."""
    promises = task.guide.promises
    # Each such label has an equal share of the budget, and any other labels together have one.
    n_shares = min(len(promises) + 1, task.n_labels)
    votes = Votes(np.empty(0, np.int64), np.empty(0, np.int64))
    notices = []
    for label in promises:
        coverings, offers = _coverings_of(label, pool, task, task.budget // n_shares)
        best, shortfalls = best_offer(task, label, offers)
        votes = votes.joined(Votes(coverings[best], np.full(len(coverings[best]), label)))
        notices += shortfalls
    return votes, tuple(notices)


def _coverings_of(label: int, pool: Pool, task: Task, budget: int) -> tuple[list[Ints], Offers]:
    """Return each distinct covering's candidates and figures. The pool's last is always true."""
    granted, min_precision = task.granted_rows(), task.settings.min_precision
    may_go_to_all = task.frequencies[label] >= min_precision
    default_labels = np.array([label] if may_go_to_all else [], np.int64)
    only_this_label = pool.forbidding(np.arange(2 * task.n_labels) != 2 * label)
    problem = cover_problem(only_this_label, task, default_labels, granted, min_precision)
    problem = problem._replace(objective=HAMMING)
    covering = Covering.empty(problem, granted, task)

    figures: dict[tuple[int, ...], tuple[int, int, float, float]] = {}

    def note_covering() -> None:
        counts = covering.choice.by_label[label]
        is_given = unpack(covering.choice.given[label] & task.known_rows[label], task.n_rows)
        copies = task.copies_of_row[is_given].mean() if is_given.any() else 1.0
        bar = task.vote_test.condition_bar * covering.n_conditions
        candidates = tuple(covering.votes().candidates)
        figures[candidates] = counts[HITS], counts[GIVEN], bar, copies

    note_covering()
    rate = float(np.clip(task.frequencies[label], LOWEST_RATE, HIGHEST_RATE))
    log_odds = np.linspace(logit(STRICTEST), logit(rate) - UNDER_THE_RATE, N_STEPS)
    for break_even in expit(log_odds).tolist():
        covering.problem = problem._replace(break_even=break_even)
        demands = Demands(budget, luck_share=min(1.0, LUCK_PER_PRECISION * break_even))
        covering.settle(demands, swaps=True)
        covering.prune(demands)
        note_covering()
    if may_go_to_all:
        figures[(pool.size - 1,)] = task.n_positive[label], task.n_known[label], 0, task.copies
    coverings = [np.array(candidates, np.int64) for candidates in figures]
    return coverings, Offers(*np.array(list(figures.values())).T)
