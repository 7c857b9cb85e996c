"""Sets of rows as arrays of 64-bit words. Bits past the last row are always 0.

One set has shape (n_words,), and several (n_sets, n_words). A loop's `w` is the place of a word.
"""

from typing import Any

import numpy as np
from numba import types
from numba.extending import intrinsic

from mlcore.kernels.compiling import inlined, kernel, routine
from mlcore.support.arrays import Bits, Flags, Ints

ONE = np.uint64(1)
int64: Any = np.int64
"""Widens a kernel's integer, so that the routine that takes it is compiled for one type only."""


def pack(flags: Flags) -> Bits:
    """Turn a sets x rows array of flags into a sets x words array."""
    n_sets, n_rows = flags.shape
    octets = np.zeros((n_sets, -(-n_rows // 64) * 8), np.uint8)
    octets[:, : -(-n_rows // 8)] = np.packbits(flags, axis=1, bitorder="little")
    return octets.view(np.uint64)


def unpack(bits: Bits, n_rows: int) -> Flags:
    return np.unpackbits(bits.view(np.uint8), axis=-1, count=n_rows, bitorder="little").view(bool)


def all_rows(n_rows: int) -> Bits:
    return pack(np.ones((1, n_rows), bool))[0]


def count_rows(bits: Bits) -> Ints:
    """Count the rows of each set."""
    return np.bitwise_count(bits).sum(axis=-1, dtype=np.int64)


@intrinsic
def popcount(_context: Any, _word: Any) -> Any:
    return types.int64(types.uint64), lambda _c, builder, _s, args: builder.ctpop(args[0])


@intrinsic
def lowest_bit(_context: Any, _word: Any) -> Any:
    def emit(context: Any, builder: Any, _signature: Any, args: Any) -> Any:
        return builder.cttz(args[0], context.get_constant(types.boolean, True))

    return types.uint64(types.uint64), emit


@inlined
def bit(rows: Bits, row: Any) -> Any:
    """Return 1 if a set has a row, and otherwise 0."""
    place = np.uint64(row)
    return rows[place >> np.uint64(6)] >> (place & np.uint64(63)) & ONE


@routine
def count(rows: Bits) -> int:
    total = 0
    for w in range(len(rows)):
        total += popcount(rows[w])
    return total


@routine
def count_both(first: Bits, second: Bits) -> int:
    total = 0
    for w in range(len(first)):
        total += popcount(first[w] & second[w])
    return total


@inlined
def count_hits_within(cover: Bits, among: Bits, positives: Bits) -> tuple[int, int]:
    """Count a cover's positive rows, and all its rows, among some rows."""
    hits = n_rows = 0
    for w in range(len(among)):
        word = cover[w] & among[w]
        hits += popcount(word & positives[w])
        n_rows += popcount(word)
    return hits, n_rows


@kernel
def count_rows_within(sets: Bits, rows: Bits) -> Ints:
    """Return `count_rows(sets & rows)`, without making a copy of the sets."""
    counts = np.empty(len(sets), np.int64)
    for i in range(len(sets)):
        counts[i] = count_both(sets[i], rows)
    return counts


@routine
def intersect(target: Bits, other: Bits) -> None:
    for w in range(len(target)):
        target[w] &= other[w]


@routine
def unite(target: Bits, other: Bits) -> None:
    for w in range(len(target)):
        target[w] |= other[w]


@routine
def subtract(target: Bits, other: Bits) -> None:
    for w in range(len(target)):
        target[w] &= ~other[w]


@routine
def assign(target: Any, source: Any) -> None:
    """Copy a vector. Slice assignment would check for overlap, and is slow to compile."""
    for i in range(len(target)):
        target[i] = source[i]


@routine
def fill(target: Any, value: Any) -> None:
    for i in range(len(target)):
        target[i] = value


@routine
def list_rows(rows: Bits, out: Ints) -> int:
    """Write the numbers of a set's rows to the start of `out`, and return how many there are."""
    return list_flipped(rows, np.uint64(0), out)


@routine
def list_flipped(rows: Bits, flip: np.uint64, out: Ints) -> int:
    """List a set's rows, and return how many.

    If `flip` is all ones, list the other rows, and after them the padding, for the caller to cut
    off.
    """
    n = 0
    for w in range(len(rows)):
        word = rows[w] ^ flip
        while word:
            out[np.uint64(n)] = np.uint64(w * 64) + lowest_bit(word)
            word &= word - ONE
            n += 1
    return n


@kernel
def sets_by_row(sets: Bits) -> tuple[Ints, Ints]:
    """List, row after row, the sets that each row is in.

    Return where each row's list starts, of shape (64 * n_words + 1,), and all the lists.
    """
    rows = np.empty(sets.shape[1] * 64, np.uint32)
    starts = np.zeros(len(rows) + 1, np.int64)
    for each in sets:
        for row in rows[: list_rows(each, rows)]:
            starts[row + 1] += 1
    for row in range(len(rows)):
        starts[row + 1] += starts[row]
    next_place = starts.copy()
    listed = np.empty(starts[-1], np.uint32)
    for number in range(len(sets)):
        for row in rows[: list_rows(sets[number], rows)]:
            listed[next_place[row]] = number
            next_place[row] += 1
    return starts, listed
