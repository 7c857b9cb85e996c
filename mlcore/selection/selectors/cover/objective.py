"""The votes chosen so far, the counts that the objective is made of, and what a vote would gain.

Gains are scaled to hits: rightly giving one more label is worth about 1 under every objective. So
the same prices serve them all.
"""

from typing import NamedTuple

import numpy as np

from mlcore.kernels import bitsets
from mlcore.kernels.bitsets import ONE, int64
from mlcore.kernels.compiling import inlined, routine
from mlcore.selection.selectors.cover.problem import (
    EXAMPLE_F1,
    HAMMING,
    JACCARD,
    MACRO_F1,
    MOST_OPTIONS,
    SUBSET,
    Problem,
)
from mlcore.support.arrays import Bits, Ints

# The objectives that are a mean over rows.
ROW_WISE = (EXAMPLE_F1, JACCARD, SUBSET)
# The counts: labels that are given rightly, labels that are given, and labels that are on.
HITS, GIVEN, POSITIVE = range(3)
# The last row of `Choice.by_label`.
ALL_LABELS = -1


class Choice(NamedTuple):
    votes: Ints
    """For each candidate, a bit for each of its options that it gives. 0 if it is not in use."""
    n_conditions: Ints
    """Of the candidates in use. It has shape (1,), so that kernels can change it."""
    given: Bits
    """For each label, its closed rows and those that have been given it."""
    by_label: Ints
    """The counts for each label, and then for all. Shape (n_labels + 1, 3)."""
    by_row: Ints
    """The counts for each row. Shape (n_rows, 3), or (0, 3) unless the objective is ROW_WISE."""

    @staticmethod
    def empty(problem: Problem, granted: Bits, n_rows: int) -> "Choice":
        """Begin with no rule, where other rules have `granted` some known labels."""
        counted_rows = np.array([granted & problem.label_rows, granted, problem.label_rows])
        by_label = bitsets.count_rows(counted_rows).T
        by_row = np.zeros((0, 3), np.int32)
        if problem.objective in ROW_WISE:
            counts = [bitsets.unpack(rows, n_rows).sum(axis=0) for rows in counted_rows]
            by_row = np.column_stack(counts).astype(np.int32)
        return Choice(
            votes=np.zeros(len(problem.covers), np.int64),
            n_conditions=np.zeros(1, np.int64),
            given=problem.closed_rows.copy(),
            by_label=np.ascontiguousarray(np.vstack([by_label, by_label.sum(axis=0)])),
            by_row=by_row,
        )


@routine
def count_new(cover: Bits, given: Bits, positives: Bits) -> tuple[int, int]:
    """Count the rows that a cover would newly give a label: rightly, and in all."""
    hits = n_new = 0
    for w in range(len(cover)):
        new = cover[w] & ~given[w]
        hits += bitsets.popcount(new & positives[w])
        n_new += bitsets.popcount(new)
    return hits, n_new


@inlined
def label_wise_gain(problem: Problem, choice: Choice, label: int, hits: int, n_new: int) -> float:
    """Return the gain of giving a label to more rows. For a ROW_WISE objective, micro F1's."""
    if problem.objective == HAMMING:
        return hits - problem.break_even * n_new
    is_macro = problem.objective == MACRO_F1
    counts = choice.by_label[label if is_macro else ALL_LABELS]
    # Half of an F1 is hits / (given + positive).
    denominator = max(1, counts[GIVEN] + counts[POSITIVE])
    rise = (counts[HITS] + hits) / (denominator + n_new) - counts[HITS] / denominator
    n_averaged = len(choice.given) if is_macro else 1
    return 2 * choice.by_label[ALL_LABELS, POSITIVE] / n_averaged * rise


@routine
def _row_score(objective: int, counts: Ints) -> float:
    hits, given_and_positive = counts[HITS], counts[GIVEN] + counts[POSITIVE]
    if 2 * hits == given_and_positive:  # The row is exactly right, if only by having no label.
        return 1.0
    if objective == SUBSET:
        return 0.0
    if objective == EXAMPLE_F1:
        return 2 * hits / given_and_positive
    return hits / (given_and_positive - hits)


@routine
def count_by_row(problem: Problem, choice: Choice, label: int, rows: Bits, step: int) -> float:
    """Count a label as given, or with a step of -1 as taken back, in the `rows` that lack it.

    Only `by_row` changes. Return the change in the sum of the rows' scores.
    """
    gain = 0.0
    for w in range(len(rows)):
        word = rows[w] & ~choice.given[label, w]
        while word:
            bit = bitsets.lowest_bit(word)
            counts = choice.by_row[np.uint64(w * 64) + bit]
            gain -= _row_score(problem.objective, counts)
            counts[GIVEN] += step
            counts[HITS] += step * int64(problem.label_rows[label, w] >> bit & ONE)
            gain += _row_score(problem.objective, counts)
            word &= word - ONE
    return gain


@routine
def _count(problem: Problem, choice: Choice, label: int, rows: Bits, step: int) -> None:
    """The same for all the counts."""
    hits, n_rows = count_new(rows, choice.given[label], problem.label_rows[label])
    for counts in (choice.by_label[label], choice.by_label[ALL_LABELS]):
        counts[HITS] += step * hits
        counts[GIVEN] += step * n_rows
    if problem.objective in ROW_WISE:
        count_by_row(problem, choice, label, rows, step)


@routine
def add_rule(problem: Problem, choice: Choice, candidate: int, votes: int) -> None:
    """Put a candidate in use, with a bit in `votes` for each option that it gives."""
    choice.votes[candidate] = votes
    choice.n_conditions[0] += problem.lengths[candidate]
    for option in range(MOST_OPTIONS):
        if votes >> option & 1:
            label = problem.options[candidate, option]
            _count(problem, choice, label, problem.covers[candidate], int64(1))
            bitsets.unite(choice.given[label], problem.covers[candidate])


@routine
def remove_rule(problem: Problem, choice: Choice, candidate: int) -> None:
    votes = choice.votes[candidate]
    choice.votes[candidate] = 0
    choice.n_conditions[0] -= problem.lengths[candidate]
    for option in range(MOST_OPTIONS):
        if votes >> option & 1:
            label = problem.options[candidate, option]
            _work_out_given(problem, choice, label)
            _count(problem, choice, label, problem.covers[candidate], int64(-1))


@routine
def _work_out_given(problem: Problem, choice: Choice, label: int) -> None:
    given = choice.given[label]
    bitsets.assign(given, problem.closed_rows[label])
    for giver in problem.givers[problem.giver_starts[label] : problem.giver_starts[label + 1]]:
        if not choice.votes[giver]:
            continue
        for option in range(MOST_OPTIONS):
            if problem.options[giver, option] == label and choice.votes[giver] >> option & 1:
                bitsets.unite(given, problem.covers[giver])
