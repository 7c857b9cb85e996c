"""Choosing each column's constants: where a number is cut, and which categories can be named."""

from typing import NamedTuple

import numpy as np

from mlcore.data.encoding import EncodedFeatures
from mlcore.features.derived import DerivedColumn
from mlcore.features.even_grid import GRID_POINTS, grid_places, with_all_relations
from mlcore.features.round_numbers import snap_to_round_numbers
from mlcore.features.vocabulary import ABOVE, EQUALS, MISSING, Vocabulary, plain_literals
from mlcore.kernels.compiling import kernel, routine
from mlcore.kernels.threads import Workers
from mlcore.support.arrays import Flags, Floats, Ints

# Each cut is a bitset, and a step of every local search. So the numeric columns share this many,
# and a table with few of them can afford finer thresholds.
CUTS_IN_ALL = 2048
# However many columns there are, so that a threshold can still set a sixteenth of the rows apart.
FEWEST_CUTS = 16
# However few there are. Finer ones are not needed, since chosen thresholds are later made exact.
MOST_CUTS = 128
# Rare labels often live in a column's tails. So further cuts halve its lowest and its highest bin,
# until about this many rows are left.
LEAST_TAIL_ROWS = 4
# A column with more categories is like an id, and its rarest ones have too few rows for a rule.
MOST_CATEGORIES = 256
# Columns differ much in their stored values, so smaller blocks keep all threads busy to the end.
_BLOCKS_PER_THREAD = 4


class _Terminals(NamedTuple):
    """The fields of a `Vocabulary`, for some columns. Each has shape (n_terminals,)."""

    column: Ints
    test: Ints
    low: Floats
    high: Floats


def cuts_per_column(table: EncodedFeatures) -> int:
    """Share CUTS_IN_ALL among the numeric columns. Flags need only one, and do not count."""
    matrix = table.matrix
    # A flag's stored values are all alike, so a column whose values are out of order is none. This
    # quick test also misses a column that the table is sorted by, which only leaves more cuts.
    is_varied = _unsorted_columns(matrix.data, matrix.indptr.astype(np.int64))
    n_numeric = max(1, int(np.count_nonzero(is_varied & ~_is_category(table))))
    return min(max(CUTS_IN_ALL // n_numeric, FEWEST_CUTS), MOST_CUTS)


def quantile_vocabulary(
    table: EncodedFeatures, workers: Workers, extending: Vocabulary | None = None
) -> Vocabulary:
    """Cut each numeric column where its values lie.

    `extending` is the vocabulary of the table's first columns, which keep their terminals.
    """
    on_grid = np.zeros(len(table.columns), bool)
    first_column = len(extending.columns) if extending else 0
    blocks = _cut_columns(table, first_column, cuts_per_column(table), on_grid, workers)
    if extending:
        done = _Terminals(extending.column, extending.test, extending.low, extending.high)
        blocks.insert(0, done)
    return _vocabulary_of(table, blocks)


def grid_vocabulary(table: EncodedFeatures, workers: Workers) -> Vocabulary:
    """Cut each numeric column at evenly spaced points, as the thesis does."""
    on_grid = np.array([column.kind != "ordered" for column in table.columns])
    vocabulary = _vocabulary_of(table, _cut_columns(table, 0, GRID_POINTS, on_grid, workers))
    return with_all_relations(table, vocabulary)


def _is_category(table: EncodedFeatures) -> Flags:
    return np.array([column.kind == "category" for column in table.columns])


def _cut_columns(
    table: EncodedFeatures, first_column: int, n_cuts: int, on_grid: Flags, workers: Workers
) -> list[_Terminals]:
    """Choose the terminals of the columns from `first_column` on, block by block."""
    matrix, is_category = table.matrix, _is_category(table)

    def cut_block(columns: Ints) -> _Terminals:
        starts = matrix.indptr[columns[0] : columns[-1] + 2].astype(np.int64)
        values = matrix.data[starts[0] : starts[-1]].copy()
        starts -= starts[0]
        for place in np.flatnonzero(_unsorted_columns(values, starts)).tolist():
            values[starts[place] : starts[place + 1]].sort()
        terminals = _choose_terminals(
            values, starts, matrix.shape[0], is_category[columns], on_grid[columns], n_cuts
        )
        return terminals._replace(column=columns[terminals.column])

    columns = np.arange(first_column, len(table.columns))
    n_blocks = min(_BLOCKS_PER_THREAD * workers.n_threads, len(columns))
    return workers.map(cut_block, np.array_split(columns, n_blocks))


def _vocabulary_of(table: EncodedFeatures, blocks: list[_Terminals]) -> Vocabulary:
    column, test, low, high = map(np.concatenate, zip(*blocks, strict=True))
    # No rule can say that a derived column has no value. So one with no cut has no use, and in any
    # other that terminal, which binning needs, stands to a genome for the cut before it.
    is_derived = np.array([isinstance(each, DerivedColumn) for each in table.columns])
    is_first_of_its_column = np.diff(column, prepend=-1) != 0
    is_useful = ~(is_derived[column] & (test == MISSING) & is_first_of_its_column)
    column, test, low, high = (array[is_useful] for array in (column, test, low, high))
    if not len(column):  # Every column is constant, but a genome needs some terminal.
        column, test, low, high = np.zeros(1, int), np.full(1, MISSING), np.zeros(1), np.zeros(1)
    comparisons = np.arange(len(column))
    comparisons[is_derived[column] & (test == MISSING)] -= 1
    return Vocabulary(table.columns, column, test, low, high, plain_literals(comparisons))


@kernel
def _unsorted_columns(values: Floats, starts: Ints) -> Flags:
    """Mark the columns of a sparse matrix whose stored values are out of order. NaN is."""
    is_unsorted = np.zeros(len(starts) - 1, np.bool_)
    for column in range(len(is_unsorted)):
        for i in range(starts[column] + 1, starts[column + 1]):
            if not values[i - 1] <= values[i]:
                is_unsorted[column] = True
                break
    return is_unsorted


@routine
def _count_distinct(
    sorted_values: Floats, n_rows: int, distinct: Floats, counts: Ints
) -> tuple[int, bool]:
    """Write a column's distinct values and their counts, with the zeros that are not stored.

    Return how many there are, and whether the column has gaps. Those are sorted last.
    """
    n_distinct = 0
    zeros_to_add = n_rows - len(sorted_values)
    for i in range(len(sorted_values) + 1):
        is_past_the_end = i == len(sorted_values)
        value = np.nan if is_past_the_end else sorted_values[i]
        if zeros_to_add and not value < 0:
            distinct[n_distinct] = 0.0
            counts[n_distinct] = zeros_to_add
            n_distinct += 1
            zeros_to_add = 0
        if np.isnan(value):
            return n_distinct, not is_past_the_end
        if n_distinct and distinct[n_distinct - 1] == value:
            counts[n_distinct - 1] += 1
        else:
            distinct[n_distinct] = value
            counts[n_distinct] = 1
            n_distinct += 1
    return n_distinct, False


@routine
def _quantile_places(counts: Ints, n_cuts: int, places: Ints) -> int:
    """Write the distinct values to cut after, so that the bins hold about equally many rows.

    Return how many there are. `counts` has the rows of each distinct value, from the lowest up.
    """
    n_bins = n_cuts + 1
    n_rows = 0
    for i in range(len(counts)):
        n_rows += counts[i]
    # Three things call for a cut: a bin is full, a very common value stands beside it, or it halves
    # a tail. A very common value fills one bin, and leaves the other cuts to the other values, so
    # no value weighs more than a bin.
    bin_rows = n_rows / n_bins
    total_weight = 0.0
    for i in range(len(counts)):
        total_weight += min(counts[i], bin_rows)
    # The rows below the next cut in the lower tail, which double, and above that in the upper.
    lower_tail = upper_tail = bin_rows / 2
    while lower_tail >= 2 * LEAST_TAIL_ROWS:
        lower_tail /= 2

    n_places = n_even_cuts = rows_below = 0
    weight_below = 0.0
    for i in range(len(counts) - 1):
        weight_below += min(counts[i], bin_rows)
        rows_below += counts[i]
        is_bin_full = weight_below * n_bins >= (n_even_cuts + 1) * total_weight
        is_due = is_bin_full or max(counts[i], counts[i + 1]) >= bin_rows
        if is_due:
            n_even_cuts += 1
        while LEAST_TAIL_ROWS <= lower_tail <= min(rows_below, bin_rows / 2):
            is_due = True
            lower_tail *= 2
        while upper_tail >= max(n_rows - rows_below, LEAST_TAIL_ROWS):
            is_due = True
            upper_tail /= 2
        if is_due or len(counts) <= n_bins:
            places[n_places] = i
            n_places += 1
    return n_places


@routine
def _common_places(counts: Ints, places: Ints) -> int:
    """Write the categories, without the rarest if there are too many. Return how many."""
    least_rows = 1
    while True:
        n_places = 0
        for i in range(len(counts)):
            if counts[i] >= least_rows:
                places[n_places] = i
                n_places += 1
        if n_places <= MOST_CATEGORIES:
            return n_places
        least_rows += 1 + least_rows // 8  # Growing steps keep the number of passes small.


@kernel
def _choose_terminals(
    sorted_values: Floats,
    starts: Ints,
    n_rows: int,
    is_category: Flags,
    on_grid: Flags,
    n_cuts: int,
) -> _Terminals:
    """Choose the terminals of a sparse matrix's columns, whose stored values are each sorted."""
    n_columns = len(is_category)
    # A column has no more terminals than values, or than a grid has points, plus 0 and a gap. Nor
    # has it more than its even cuts, two beside each common value, and 64 halvings of each tail.
    by_values = len(sorted_values) + n_columns * (GRID_POINTS + 2 if on_grid.any() else 2)
    by_cuts = n_columns * (max(3 * (n_cuts + 1) + 2 * 64, MOST_CATEGORIES) + 1)
    room = min(by_values, by_cuts)
    column = np.empty(room, np.int64)
    test = np.empty(room, np.int64)
    low = np.empty(room, np.float64)
    high = np.empty(room, np.float64)
    distinct = np.empty(n_rows + 1, np.float64)
    counts = np.empty(n_rows + 1, np.int64)
    places = np.empty(n_rows + GRID_POINTS, np.int64)

    n = 0
    for c in range(n_columns):
        values = sorted_values[starts[c] : starts[c + 1]]
        n_distinct, has_gaps = _count_distinct(values, n_rows, distinct, counts)
        if n_distinct < 2:
            n_places = 0
        elif is_category[c]:
            n_places = _common_places(counts[:n_distinct], places)
        elif on_grid[c] and n_distinct > 2:
            n_places = grid_places(distinct[:n_distinct], places)
        else:
            n_places = _quantile_places(counts[:n_distinct], n_cuts, places)
            bin_rows = n_rows / (n_cuts + 1)
            snap_to_round_numbers(places[:n_places], distinct[:n_distinct], counts, bin_rows)
        for place in places[:n_places]:
            column[n] = c
            test[n] = EQUALS if is_category[c] else ABOVE
            low[n] = distinct[place]
            high[n] = distinct[min(place + 1, n_distinct - 1)]
            n += 1
        if has_gaps and n_distinct:
            column[n] = c
            test[n] = MISSING
            low[n] = high[n] = 0.0
            n += 1
    return _Terminals(column[:n], test[:n], low[:n], high[:n])
