"""A candidate's best votes: those with which it gains most, after paying for its conditions."""

from typing import NamedTuple

import numpy as np

from mlcore import chance
from mlcore.evolution.fitness.aim import NO_LABEL
from mlcore.evolution.fitness.vote_test import copies_for
from mlcore.kernels import bitsets
from mlcore.kernels.bitsets import int64
from mlcore.kernels.compiling import inlined, kernel, routine
from mlcore.kernels.heap import enter_among_best
from mlcore.selection.pool import FURTHER_LABEL_PRICE
from mlcore.selection.selectors.cover.objective import (
    ALL_LABELS,
    POSITIVE,
    ROW_WISE,
    Choice,
    count_by_row,
    count_new,
    label_wise_gain,
)
from mlcore.selection.selectors.cover.problem import MICRO_F1, MOST_OPTIONS, CoverDemands, Problem
from mlcore.support.arrays import Floats, Ints

# In conditions. An always-true rule has none, but is still one more line to read.
LEAST_LENGTH = 0.25

# A bit for every option.
ANY_OPTIONS = int64(-1)


class Options(NamedTuple):
    """Buffers for one candidate. All have shape (MOST_OPTIONS,)."""

    ranked: Ints
    """Its useful options, the best first."""
    merits: Floats
    """In the same order."""
    hits: Ints
    """For each option, on the rows that it would newly give the label to."""
    n_new: Ints


@kernel
def new_options() -> Options:
    return Options(
        ranked=np.empty(MOST_OPTIONS, np.int64),
        merits=np.empty(MOST_OPTIONS, np.float64),
        hits=np.empty(MOST_OPTIONS, np.int64),
        n_new=np.empty(MOST_OPTIONS, np.int64),
    )


@routine
def best_votes(
    problem: Problem,
    choice: Choice,
    candidate: int,
    allowed: int,
    demands: CoverDemands,
    options: Options,
) -> tuple[float, int]:
    """Return an unused candidate's net gain, or -inf, and a bit for each of its best votes.

    `allowed` has a bit for each option to consider. The best is tried alone, then with the next,
    and so on.
    """
    n_useful = _rank_options(problem, choice, candidate, allowed, demands, options)
    tried = options.ranked[: min(n_useful, problem.most_labels)]
    cover, length = problem.covers[candidate], max(problem.lengths[candidate], LEAST_LENGTH)
    # One label changes a row's score by about 1 / its labels, so this scales that to a hit.
    labels_per_row = max(1.0, choice.by_label[ALL_LABELS, POSITIVE] / max(1, len(choice.by_row)))

    test = problem.test
    top_gain, top_votes = -np.inf, 0
    gain, votes, hits, n_new = 0.0, 0, 0, 0
    for rank in range(len(tried)):
        option = tried[rank]
        label = problem.options[candidate, option]
        if problem.objective in ROW_WISE:
            gain += labels_per_row * count_by_row(problem, choice, label, cover, int64(1))
        elif problem.objective == MICRO_F1:  # Each label raises the F1 that the next must beat.
            gain -= label_wise_gain(problem, choice, label, hits, n_new)
            hits += options.hits[option]
            n_new += options.n_new[option]
            gain += label_wise_gain(problem, choice, label, hits, n_new)
        else:
            gain += options.merits[rank]
        is_further = rank > 0
        its_bar = test.condition_bar * problem.lengths[candidate]
        if is_further:
            its_bar = min(its_bar, test.further_label_bar)
        variance = chance.variance_of_hits(options.hits[option], options.n_new[option])
        copies = copies_for(test, label, problem.copies[candidate])
        gain -= demands.luck_share * chance.luck(variance * copies, its_bar)
        gain -= demands.price * (FURTHER_LABEL_PRICE if is_further else length)
        votes |= 1 << option
        if gain > top_gain:
            top_gain, top_votes = gain, votes

    if problem.objective in ROW_WISE:  # The counts were only changed to try them.
        for option in tried:
            count_by_row(problem, choice, problem.options[candidate, option], cover, int64(-1))
    return top_gain, top_votes


@inlined
def _rank_options(
    problem: Problem,
    choice: Choice,
    candidate: int,
    allowed: int,
    demands: CoverDemands,
    options: Options,
) -> int:
    """Fill in `options`, and return how many are useful: precise enough, and with some new hit."""
    bitsets.fill(options.merits, -np.inf)
    n_useful = 0
    for option in range(MOST_OPTIONS):
        label = problem.options[candidate, option]
        if label == NO_LABEL:
            break
        if not allowed >> option & 1:
            continue
        cover = problem.covers[candidate]
        hits, n_new = count_new(cover, choice.given[label], problem.label_rows[label])
        if not hits or hits < demands.min_precision * n_new:
            continue
        options.hits[option] = hits
        options.n_new[option] = n_new
        if problem.objective in ROW_WISE:  # Its gain depends on the labels before it.
            merit = hits / n_new
        else:
            merit = label_wise_gain(problem, choice, label, hits, n_new)
        n_useful += 1
        enter_among_best(option, merit, options.ranked[:n_useful], options.merits)
    return n_useful
