"""Improving a covering under given demands, by dropping, swapping and adding rules.

Adding is lazy greedy. A rule that joins mostly lowers the others' gains. So candidates wait in a
queue by their last gain, and only the first is weighed again before it is added.
"""

from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np

from mlcore.evolution.task import Task
from mlcore.kernels.bitsets import int64
from mlcore.kernels.compiling import kernel, routine
from mlcore.kernels.heap import entry, pop, push
from mlcore.kernels.threads import Workers
from mlcore.selection.selectors.cover.best_votes import (
    ANY_OPTIONS,
    Options,
    best_votes,
    new_options,
)
from mlcore.selection.selectors.cover.objective import (
    Choice,
    add_rule,
    count_new,
    label_wise_gain,
    remove_rule,
)
from mlcore.selection.selectors.cover.probabilities import Votes
from mlcore.selection.selectors.cover.problem import MOST_OPTIONS, CoverDemands, Problem
from mlcore.support.arrays import Bits, Ints
from mlcore.support.checking_in import check_in

# To swap out one vote, so many of its label's other candidates are tried, and up to so many taken.
# A broad rule is usually the union of a few precise ones.
N_REPLACEMENTS_TRIED = 32
MOST_REPLACEMENTS = 4
# A smaller gain is rounding, and no reason to swap.
_LEAST_GAIN = 1e-9

_NO_OPTION = int64(-1)


@dataclass
class Covering:
    """Some chosen votes. Its problem may be replaced by one with the same options."""

    problem: Problem
    choice: Choice
    workers: Workers

    @staticmethod
    def empty(problem: Problem, granted: Bits, task: Task) -> "Covering":
        choice = Choice.empty(problem, granted & task.known_rows, task.n_rows)
        return Covering(problem, choice, task.workers)

    def copy(self) -> "Covering":
        return replace(self, choice=Choice._make(array.copy() for array in self.choice))

    @property
    def n_conditions(self) -> int:
        return int(self.choice.n_conditions[0])

    def votes(self) -> Votes:
        in_use = np.flatnonzero(self.choice.votes)
        rules, options = np.nonzero(self.choice.votes[in_use, None] >> np.arange(MOST_OPTIONS) & 1)
        return Votes(in_use[rules], self.problem.options[in_use[rules], options])

    def settle(self, demands: CoverDemands, swaps: bool = False) -> None:
        """Drop, or with `swaps` replace, the votes that do not pay. Then add the rules that do."""
        problem, choice = self.problem, self.choice
        n_candidates = len(problem.covers)
        queue = np.empty(n_candidates, np.int64)
        self._reconsider_all(demands, swaps)
        n_queued = 0
        for start, stop in self.workers.slices(n_candidates):
            n_queued = _line_up(problem, choice, np.arange(start, stop), demands, queue, n_queued)
        while n_queued:
            check_in()
            n_queued = _add_slice(
                problem, choice, demands, queue, n_queued, self.workers.slice_size
            )

    def prune(self, demands: CoverDemands) -> None:
        """Drop the votes that no longer pay, as later ones have taken their rows."""
        while True:
            were_in_use = self.choice.votes > 0
            self._reconsider_all(demands, swaps=False)
            if np.array_equal(were_in_use, self.choice.votes > 0):
                return

    def _reconsider_all(self, demands: CoverDemands, swaps: bool) -> None:
        start = 0
        while start < len(self.problem.covers):
            check_in()
            most_work = self.workers.slice_size
            start = _reconsider_slice(self.problem, self.choice, demands, swaps, start, most_work)


class _Buffers(NamedTuple):
    options: Options
    queue: Ints
    tried: Ints
    added: Ints


@routine
def _queue_if_it_pays(
    problem: Problem,
    choice: Choice,
    candidate: int,
    demands: CoverDemands,
    queue: Ints,
    n_queued: int,
    options: Options,
) -> int:
    """Return the queue's new length."""
    is_affordable = choice.n_conditions[0] + problem.lengths[candidate] <= demands.budget
    if is_affordable and not choice.votes[candidate]:
        gain, _ = best_votes(problem, choice, candidate, ANY_OPTIONS, demands, options)
        if gain > 0:
            return push(queue, n_queued, entry(gain, candidate))
    return n_queued


@routine
def _add_first_if_best(
    problem: Problem,
    choice: Choice,
    demands: CoverDemands,
    queue: Ints,
    n_queued: int,
    options: Options,
) -> tuple[int, float, int]:
    """Weigh the queue's first again, and add it, put it back or drop it.

    Return it, its gain if it was added and otherwise 0, and the queue's new length.
    """
    candidate, n_queued = pop(queue, n_queued)
    if choice.n_conditions[0] + problem.lengths[candidate] > demands.budget:
        return candidate, 0.0, n_queued
    gain, votes = best_votes(problem, choice, candidate, ANY_OPTIONS, demands, options)
    if gain <= 0:
        return candidate, 0.0, n_queued
    if n_queued and entry(gain, candidate) < queue[0]:
        return candidate, 0.0, push(queue, n_queued, entry(gain, candidate))
    add_rule(problem, choice, candidate, votes)
    return candidate, gain, n_queued


@kernel
def _line_up(
    problem: Problem,
    choice: Choice,
    candidates: Ints,
    demands: CoverDemands,
    queue: Ints,
    n_queued: int,
) -> int:
    options = new_options()
    for candidate in candidates:
        n_queued = _queue_if_it_pays(problem, choice, candidate, demands, queue, n_queued, options)
    return n_queued


@kernel
def _add_slice(
    problem: Problem,
    choice: Choice,
    demands: CoverDemands,
    queue: Ints,
    n_queued: int,
    most_work: int,
) -> int:
    options = new_options()
    while n_queued and most_work:
        _, _, n_queued = _add_first_if_best(problem, choice, demands, queue, n_queued, options)
        most_work -= 1
    return n_queued


@kernel
def _reconsider_slice(
    problem: Problem, choice: Choice, demands: CoverDemands, swaps: bool, start: int, most_work: int
) -> int:
    """Reconsider the rules in use from a candidate on, and return the candidate to go on from."""
    n_candidates = len(problem.covers)
    buffers = _Buffers(
        options=new_options(),
        queue=np.empty(n_candidates, np.int64),
        tried=np.empty(N_REPLACEMENTS_TRIED, np.int64),
        added=np.empty(MOST_REPLACEMENTS, np.int64),
    )
    for candidate in range(start, n_candidates):
        if most_work <= 0:
            return candidate
        if not choice.votes[candidate]:
            continue
        most_work -= N_REPLACEMENTS_TRIED
        if not swaps:
            _reconsider(problem, choice, candidate, _NO_OPTION, demands, buffers)
            continue
        for option in range(MOST_OPTIONS):
            if choice.votes[candidate] >> option & 1:
                _reconsider(problem, choice, candidate, option, demands, buffers)
    return n_candidates


@routine
def _reconsider(
    problem: Problem,
    choice: Choice,
    candidate: int,
    option: int,
    demands: CoverDemands,
    buffers: _Buffers,
) -> None:
    """Choose a rule's labels afresh, and see if other rules would give one `option` better."""
    remove_rule(problem, choice, candidate)
    gain, votes = best_votes(problem, choice, candidate, ANY_OPTIONS, demands, buffers.options)
    if gain <= 0:
        return
    may_swap = option != _NO_OPTION and votes >> option & 1
    if may_swap and _swap_out(problem, choice, candidate, option, votes, gain, demands, buffers):
        return
    add_rule(problem, choice, candidate, votes)


@routine
def _swap_out(
    problem: Problem,
    choice: Choice,
    candidate: int,
    option: int,
    votes: int,
    gain_to_beat: float,
    demands: CoverDemands,
    buffers: _Buffers,
) -> bool:
    """Add a rule without one of its `votes`, and others for that label, if that gains more."""
    options, queue = buffers.options, buffers.queue
    gain, fewer_votes = best_votes(
        problem, choice, candidate, votes ^ 1 << option, demands, options
    )
    is_kept = gain > 0
    if is_kept:
        add_rule(problem, choice, candidate, fewer_votes)

    n_queued = int64(0)
    label = problem.options[candidate, option]
    for other in buffers.tried[: _list_replacements(problem, choice, candidate, label, buffers)]:
        n_queued = _queue_if_it_pays(problem, choice, other, demands, queue, n_queued, options)
    n_added, added_gain = 0, 0.0
    while n_queued and n_added < MOST_REPLACEMENTS:
        other, its_gain, n_queued = _add_first_if_best(
            problem, choice, demands, queue, n_queued, options
        )
        if its_gain > 0:
            buffers.added[n_added] = other
            n_added += 1
            added_gain += its_gain
    if max(gain, 0.0) + added_gain > gain_to_beat + _LEAST_GAIN:
        return True

    for other in buffers.added[:n_added]:
        remove_rule(problem, choice, other)
    if is_kept:
        remove_rule(problem, choice, candidate)
    return False


@routine
def _list_replacements(
    problem: Problem, choice: Choice, candidate: int, label: int, buffers: _Buffers
) -> int:
    """List the unused candidates that gain most on a label for their length. Return how many."""
    n_queued = 0
    for other in problem.givers[problem.giver_starts[label] : problem.giver_starts[label + 1]]:
        if other == candidate or choice.votes[other]:
            continue
        hits, n_new = count_new(
            problem.covers[other], choice.given[label], problem.label_rows[label]
        )
        gain = label_wise_gain(problem, choice, label, hits, n_new)
        if gain > 0:
            priority = gain / (1 + problem.lengths[other])
            n_queued = push(buffers.queue, n_queued, entry(priority, other))
    n_listed = min(n_queued, len(buffers.tried))
    for place in range(n_listed):
        buffers.tried[place], n_queued = pop(buffers.queue, n_queued)
    return n_listed
