"""Sets of rows as arrays of 64-bit words. Bits past the last row are always 0."""

from typing import Any

import numpy as np
from numba import types
from numba.extending import intrinsic
from numpy.typing import NDArray

from mlcore.kernels.compiling import routine

Bits = NDArray[np.uint64]
Ints = NDArray[Any]
Floats = NDArray[Any]
Flags = NDArray[np.bool_]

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


def sizes(bits: Bits) -> Ints:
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


@routine
def intersect(target: Bits, other: Bits) -> None:
    for w in range(len(target)):
        target[w] &= other[w]


@routine
def unite(target: Bits, other: Bits) -> None:
    for w in range(len(target)):
        target[w] |= other[w]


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
    """List a set's rows, or with every bit in `flip` the others, and then the padding."""
    n = 0
    for w in range(len(rows)):
        word = rows[w] ^ flip
        while word:
            out[np.uint64(n)] = np.uint64(w * 64) + lowest_bit(word)
            word &= word - ONE
            n += 1
    return n
