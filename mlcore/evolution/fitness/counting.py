"""Counting a cover's hits for many consequents, or labels, at once."""

from typing import NamedTuple

import numpy as np

from mlcore.kernels import bitsets
from mlcore.kernels.compiling import inlined, routine
from mlcore.support.arrays import Bits, Floats, Ints

# What each way of counting costs, in the time of one word of a popcount: listing a row, adding one
# of its consequents, and starting on a bitset. They affect only the speed.
_ROW_COST = 12
_ENTRY_COST = 3
_BITSET_COST = 8


class HitCounter(NamedTuple):
    """The positive rows of each consequent, both as bitsets and row by row."""

    positives: Bits
    """Shape (n_consequents, n_words)."""
    known: Bits
    """The rows that count for each. The same shape, or (0, n_words) if all rows count for all."""
    row_starts: Ints
    """Row r is positive for the `row_consequents` from entry r up to entry r + 1."""
    row_consequents: Ints
    n_positive: Floats
    """Shape (n_consequents,), as has the next."""
    rates: Floats
    """The share of the known rows that are positive."""

    @staticmethod
    def of(positives: Bits, known: Bits, all_rows: Bits) -> "HitCounter":
        n_positive = bitsets.count_rows(positives)
        row_starts, row_consequents = bitsets.sets_by_row(positives)
        return HitCounter(
            positives=positives,
            known=known[:0] if (known == all_rows).all() else known,
            row_starts=row_starts,
            row_consequents=row_consequents,
            n_positive=n_positive.astype(np.float32),
            rates=(n_positive / bitsets.count_rows(known).clip(1)).astype(np.float32),
        )


@routine
def count_hits(counter: HitCounter, cover: Bits, n_covered: int, rows: Ints, hits: Floats) -> None:
    """Write a cover's hits for each consequent, counted in the cheaper way. `rows` is a buffer."""
    starts = counter.row_starts
    consequents_per_row = starts[-1] / (len(starts) - 1)
    by_rows = n_covered * (_ROW_COST + _ENTRY_COST * consequents_per_row)
    by_bitsets = len(hits) * (len(cover) + _BITSET_COST)
    if by_rows < by_bitsets:
        bitsets.fill(hits, 0)
        for i in range(bitsets.list_rows(cover, rows)):
            consequents = counter.row_consequents[starts[rows[i]] : starts[rows[i] + 1]]
            for j in range(len(consequents)):
                hits[consequents[j]] += np.float32(1)
    else:
        for consequent in range(len(hits)):
            hits[consequent] = bitsets.count_both(cover, counter.positives[consequent])


@inlined
def count_known(counter: HitCounter, cover: Bits, n_covered: int, consequent: int) -> int:
    """Count the covered rows in which it is known whether a consequent is right."""
    if len(counter.known):
        return bitsets.count_both(cover, counter.known[consequent])
    return n_covered
