"""Coverings of one label, from the most precise to the broadest, for a promise or a trade-off."""

from collections.abc import Iterator

import numpy as np
from scipy.special import expit, logit

from mlcore import chance
from mlcore.evolution.fitness.vote_test import VoteTest, copies_in
from mlcore.evolution.task import Task
from mlcore.kernels.bitsets import count_rows
from mlcore.kernels.compiling import kernel
from mlcore.selection.pool import Pool
from mlcore.selection.promises import Offers
from mlcore.selection.selectors.cover.problem import HAMMING, CoverDemands, cover_problem
from mlcore.selection.selectors.cover.search import Covering
from mlcore.selection.sizes import Selection, Sized
from mlcore.support.arrays import Bits, Floats, Ints

# The precision from which a rule pays falls in so many even steps of log odds. They are small
# enough that most add a rule or none, so some covering comes close to any promise.
N_STEPS = 50
STRICTEST = 0.99
# It ends this far in log odds under the label's own rate, where nearly every row is covered.
UNDER_THE_RATE = 2
# The rate is taken to lie between these, so that the steps are finite and fall.
LOWEST_RATE, HIGHEST_RATE = 1e-4, 0.5
# Under a break-even precision of 0.4, the charge for luck falls with it. Otherwise no rule would
# pay for the last few rows that a high recall needs.
LUCK_PER_PRECISION = 2.5

Rules = tuple[int, ...]
"""The candidates of a covering, by their places in the pool."""


def select_trade_offs(label: int, pool: Pool, task: Task) -> Iterator[Sized]:
    """A selector, once it has its label. In place of a size, it yields each covering's rank."""
    one_label = OneLabel(label, pool.with_always_true(1, task.all_rows), task)
    for rank, rules in enumerate(one_label.coverings(task.budget)):
        candidates, labels = np.array(rules, np.int64), np.full(len(rules), label)
        yield rank, Selection(candidates, labels, np.ones(len(rules)), task.frequencies)


class OneLabel:
    """The candidates that may give one label. The pool's last is always true."""

    def __init__(self, label: int, pool: Pool, task: Task) -> None:
        self._label, self._pool, self._task = label, pool, task
        self._granted = task.granted_rows()
        min_precision = task.settings.min_precision
        self._may_go_to_all = task.frequencies[label] >= min_precision
        # Few candidates have to do with any one label, and leaving out the rest saves most time.
        self._places = np.append(_with_evidence(label, pool, task), pool.size - 1)
        of_other_labels = np.arange(2 * task.n_labels) != 2 * label
        own_pool = pool.only(self._places).forbidding(of_other_labels)
        default_labels = np.array([label] if self._may_go_to_all else [], np.int64)
        problem = cover_problem(own_pool, task, default_labels, self._granted, min_precision)
        self._problem = problem._replace(objective=HAMMING)

    def coverings(self, budget: int) -> list[Rules]:
        """Return the distinct ones within a budget of conditions. The first has no rules."""
        covering = Covering.empty(self._problem, self._granted, self._task)
        rate = float(np.clip(self._task.frequencies[self._label], LOWEST_RATE, HIGHEST_RATE))
        log_odds = np.linspace(logit(STRICTEST), logit(rate) - UNDER_THE_RATE, N_STEPS)
        found = [(), *(self._settled(covering, each, budget) for each in expit(log_odds).tolist())]
        if self._may_go_to_all:
            found.append((self._pool.size - 1,))
        return list(dict.fromkeys(found))

    def afresh(self, break_even: float, budget: int) -> Rules:
        """Return a covering for one precision, without the narrow rules of stricter ones."""
        covering = Covering.empty(self._problem, self._granted, self._task)
        return self._settled(covering, break_even, budget)

    def filled(self, rules: Rules, most_rows: float, break_even: float, budget: int) -> Rules:
        """Add the rules that gain most, while the label goes to at most so many rows.

        One broad rule can take the next covering far past a limit that this one is well under.
        """
        task, label = self._task, self._label
        givers = self._places[self._problem.givers]
        covers, lengths = self._pool.covers[givers], self._pool.lengths[givers]
        copies = self._problem.copies[self._problem.givers].clip(task.vote_test.label_copies[label])
        while True:
            flagged = self._flagged(rules)
            new = covers & ~flagged
            hits = count_rows(new & task.label_rows[label])
            n_given = count_rows(new & task.known_rows[label])
            variance = copies * chance.variance_of_hits(hits, n_given)
            luck = chance.luck(variance, task.vote_test.condition_bar * lengths)
            fits = count_rows(new) <= most_rows - count_rows(flagged)
            fits &= lengths <= budget - self.n_conditions(rules)
            gains = np.where(fits & (lengths > 0), hits - luck - break_even * n_given, 0)
            if gains.max(initial=0) <= 0:
                return rules
            rules = (*rules, int(givers[gains.argmax()]))

    def n_conditions(self, rules: Rules) -> int:
        return int(self._pool.lengths[list(rules)].sum())

    def offers(self, coverings: list[Rules]) -> Offers:
        """Count what each covering does, together with the kept rules."""
        task, test = self._task, self._task.vote_test
        flagged = np.array([self._flagged(rules) for rules in coverings])
        given = flagged & task.known_rows[self._label]
        n_given = count_rows(given)
        return Offers(
            hits=count_rows(given & task.label_rows[self._label]),
            n_given=n_given,
            n_flagged=count_rows(flagged),
            bars=test.condition_bar * np.array([self.n_conditions(each) for each in coverings]),
            copies=_copies_in_each(test, given, n_given),
        )

    def _settled(self, covering: Covering, break_even: float, budget: int) -> Rules:
        """Change a covering in place, to the rules that pay from some precision."""
        covering.problem = self._problem._replace(break_even=break_even)
        luck_share = min(1.0, LUCK_PER_PRECISION * break_even)
        # What is let off is still charged at its least, or long rules would join for a hit or two.
        price = (1 - luck_share) * self._task.lucky_hits
        demands = CoverDemands(budget, price=price, luck_share=luck_share)
        covering.settle(demands, swaps=True)
        covering.prune(demands)
        return tuple(self._places[covering.votes().candidates].tolist())

    def _flagged(self, rules: Rules) -> Bits:
        by_rules = np.bitwise_or.reduce(self._pool.covers[list(rules)], axis=0)
        return np.asarray(by_rules | self._granted[self._label])


def _with_evidence(label: int, pool: Pool, task: Task) -> Ints:
    """Return the candidates with conditions whose vote for a label could pass the test."""
    hits = count_rows(pool.covers & task.label_rows[label])
    n_rows = count_rows(pool.covers & task.known_rows[label])
    evidence = chance.evidence(hits, n_rows, task.n_positive[label], task.n_known[label])
    bars = task.vote_test.condition_bar * pool.lengths
    return np.flatnonzero((pool.lengths > 0) & (evidence > bars))


@kernel
def _copies_in_each(test: VoteTest, row_sets: Bits, sizes: Ints) -> Floats:
    """Only a kernel can call `copies_in`."""
    copies = np.empty(len(row_sets))
    for i in range(len(row_sets)):
        copies[i] = copies_in(test, row_sets[i], sizes[i])
    return copies
