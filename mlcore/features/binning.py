"""Putting each value in its bin, which also makes every terminal's comparison on every row.

A *feature* is a column that has terminals. With m of them it has m + 1 *bins*: those between its
cuts, or one for each category and one for the rest, and last one for gaps if it has any.
"""

from typing import NamedTuple

import numpy as np
from scipy import sparse

from mlcore.data.encoding import EncodedFeatures
from mlcore.features.vocabulary import EQUALS, MISSING, Vocabulary
from mlcore.kernels import bitsets
from mlcore.kernels.bitsets import ONE
from mlcore.kernels.compiling import inlined, kernel, routine
from mlcore.kernels.threads import Workers
from mlcore.support.arrays import Bits, Floats, Ints
from mlcore.support.memory import check_memory

# Rows are listed so many at a time, so that the lists being written stay in the processor's cache.
ROWS_IN_A_BLOCK = 4096


class Binned(NamedTuple):
    """A table's values in their bins. Here each feature's bins are numbered from 0."""

    n_rows: int
    column_starts: Ints
    """Column c has the stored values from `column_starts[c]` up to `column_starts[c + 1]`."""
    value_rows: Ints
    """The row of each stored value, rising within a column. Shape (n_values,)."""
    value_bins: Ints
    """The bin of each stored value. Shape (n_values,)."""
    column: Ints
    """Each feature's column. Shape (n_features,)."""
    first_terminal: Ints
    """Feature f has the terminals from entry f up to entry f + 1. Shape (n_features + 1,)."""
    zero_bin: Ints
    """Each feature's bin for 0, which is not stored. Shape (n_features,)."""
    usual_bin: Ints
    """One of each feature's fullest bins. Shape (n_features,)."""
    holds: Bits
    """The rows in which each terminal's comparison is true. Shape (n_terminals, n_words)."""


def bin_columns(
    table: EncodedFeatures,
    vocabulary: Vocabulary,
    workers: Workers,
    extending: Binned | None = None,
) -> Binned:
    """Bin a table's features. `extending` has its first features, which are not binned again."""
    matrix: sparse.csc_array = table.matrix
    if not matrix.has_sorted_indices:
        matrix = matrix.sorted_indices()
    n_rows, n_terminals = matrix.shape[0], vocabulary.n_terminals
    # The comparisons of an even grid are later copied together with those of its terminals.
    n_copies = 2 if len(vocabulary.test) > n_terminals else 1
    check_memory(n_copies * len(vocabulary.test) * n_rows // 8, "Use fewer rows or features.")
    column, first_terminal = np.unique(vocabulary.column[:n_terminals], return_index=True)
    all_rows = bitsets.all_rows(n_rows)
    binned = Binned(
        n_rows=n_rows,
        column_starts=matrix.indptr.astype(np.int64),
        value_rows=matrix.indices.astype(np.int32, copy=False),
        value_bins=np.empty(matrix.nnz, np.int16),
        column=column,
        first_terminal=np.append(first_terminal, n_terminals),
        zero_bin=np.empty(len(column), np.int64),
        usual_bin=np.empty(len(column), np.int64),
        holds=np.empty((n_terminals, len(all_rows)), np.uint64),
    )
    first_feature = 0
    if extending:
        first_feature = len(extending.column)
        for name in ("value_bins", "zero_bin", "usual_bin", "holds"):
            done = getattr(extending, name)
            getattr(binned, name)[: len(done)] = done
    workers.run(
        _bin_features, matrix.data, vocabulary.test, vocabulary.low, all_rows, first_feature, binned
    )
    return binned


@inlined
def _bin_of(value: float, constants: Floats, is_category: bool) -> int:
    if np.isnan(value):
        return len(constants) + 1
    place = int(np.searchsorted(constants, value))
    if is_category and place < len(constants) and constants[place] != value:
        return len(constants)
    return place


@routine
def _usual_bin(bin_sizes: Ints, zero_bin: int) -> int:
    """Return about the fullest bin. That of 0 need be only half as full, as it is not stored."""
    usual = zero_bin
    for b in range(len(bin_sizes)):
        if bin_sizes[b] > 2 * bin_sizes[usual]:
            usual = b
    return usual


@routine
def _write_comparisons(tests: Ints, n_constants: int, bin_rows: Bits, holds: Bits) -> None:
    """Write the rows of one feature's terminals to `holds`, given the rows of each of its bins."""
    for t in range(len(tests) - 1, -1, -1):
        if tests[t] == EQUALS:
            bitsets.assign(holds[t], bin_rows[t])
        else:  # A cut holds in the next bin and all above that. A test for gaps has the last bin.
            bitsets.assign(holds[t], bin_rows[t + 1])
            if t + 1 < n_constants:
                bitsets.unite(holds[t], holds[t + 1])


@kernel
def _bin_features(
    values: Floats,
    test: Ints,
    low: Floats,
    all_rows: Bits,
    first_feature: int,
    binned: Binned,
    part: int,
    n_parts: int,
) -> None:
    """Fill in `binned` for the features from `first_feature` on."""
    for f in range(first_feature + part, len(binned.column), n_parts):
        start, stop = binned.first_terminal[f], binned.first_terminal[f + 1]
        is_category = test[start] == EQUALS
        constants = low[start : stop - 1 if test[stop - 1] == MISSING else stop]
        n_bins = stop - start + 1
        bin_rows = np.zeros((n_bins, len(all_rows)), np.uint64)
        bin_sizes = np.zeros(n_bins, np.int64)

        column = binned.column[f]
        stored = range(binned.column_starts[column], binned.column_starts[column + 1])
        for i in stored:
            b = _bin_of(values[i], constants, is_category)
            row = np.uint64(binned.value_rows[i])
            binned.value_bins[i] = b
            bin_rows[b, row >> np.uint64(6)] |= ONE << (row & np.uint64(63))
            bin_sizes[b] += 1

        # The bin of 0 has every row that no other bin has.
        zero_bin = _bin_of(0.0, constants, is_category)
        bin_sizes[zero_bin] += binned.n_rows - len(stored)
        bitsets.assign(bin_rows[zero_bin], all_rows)
        for b in range(n_bins):
            if b != zero_bin:
                bitsets.subtract(bin_rows[zero_bin], bin_rows[b])

        binned.zero_bin[f] = zero_bin
        binned.usual_bin[f] = _usual_bin(bin_sizes, zero_bin)
        _write_comparisons(test[start:stop], len(constants), bin_rows, binned.holds[start:stop])


def bins_by_row(binned: Binned, workers: Workers) -> tuple[Ints, Ints]:
    """List each row's bins, without the features' usual ones, so sparse data has short lists.

    Here all features' bins are numbered in one series. Return where each row's list starts, of
    shape (n_rows + 1,), and the lists one after another.
    """
    n_listed = np.zeros(binned.n_rows, np.int64)
    workers.run(_list_unusual_bins, binned, n_listed, np.empty(0, np.uint32))
    row_starts = np.concatenate([[0], n_listed.cumsum()])
    row_bins = np.empty(row_starts[-1], np.uint32)
    workers.run(_list_unusual_bins, binned, row_starts[:-1].copy(), row_bins)
    return row_starts, row_bins


@inlined
def _append(row: int, bin_number: int, next_place: Ints, row_bins: Ints) -> None:
    unsigned_row = np.uint64(row)  # That spares numba's test for an index from the end.
    if len(row_bins):
        row_bins[np.uint64(next_place[unsigned_row])] = bin_number
    next_place[unsigned_row] += 1


@kernel
def _list_unusual_bins(
    binned: Binned, next_place: Ints, row_bins: Ints, part: int, n_parts: int
) -> None:
    """Write each row's bins at its `next_place`, and move that on. With no room, only count."""
    block_bins = np.empty(ROWS_IN_A_BLOCK, np.int16)
    for first_row in range(part * ROWS_IN_A_BLOCK, binned.n_rows, n_parts * ROWS_IN_A_BLOCK):
        end_row = min(first_row + ROWS_IN_A_BLOCK, binned.n_rows)
        for f in range(len(binned.column)):
            column = binned.column[f]
            in_column = slice(binned.column_starts[column], binned.column_starts[column + 1])
            rows, bins = binned.value_rows[in_column], binned.value_bins[in_column]
            in_block = slice(np.searchsorted(rows, first_row), np.searchsorted(rows, end_row))
            rows, bins = rows[in_block], bins[in_block]
            first_bin, usual_bin = binned.first_terminal[f] + f, binned.usual_bin[f]
            if usual_bin == binned.zero_bin[f]:  # Then only stored values can be unusual.
                for i in range(len(rows)):
                    if bins[i] != usual_bin:
                        _append(rows[i], first_bin + bins[i], next_place, row_bins)
                continue
            bitsets.fill(block_bins[: end_row - first_row], binned.zero_bin[f])
            for i in range(len(rows)):
                block_bins[rows[i] - first_row] = bins[i]
            for i in range(end_row - first_row):
                if block_bins[i] != usual_bin:
                    _append(first_row + i, first_bin + block_bins[i], next_place, row_bins)
