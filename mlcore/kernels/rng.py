"""Random numbers for kernels (SplitMix64). A stream is an array that holds one word.

Each piece of work opens a stream of its own, so no result depends on how threads share the work.
"""

from typing import Any

import numpy as np
from numpy.random import Generator

from mlcore.kernels.bitsets import int64
from mlcore.kernels.compiling import routine
from mlcore.support.arrays import Bits

# This and the numbers in `scramble` are SplitMix64's own (Steele, Lea and Flood, 2014).
_STRIDE = np.uint64(0x9E3779B97F4A7C15)


def kernel_seed(random: Generator) -> int:
    """Draw a seed for one call of a kernel. It fits a signed integer."""
    return int(random.bit_generator.random_raw()) >> 1


@routine
def scramble(word: np.uint64) -> np.uint64:
    word = (word ^ (word >> np.uint64(30))) * np.uint64(0xBF58476D1CE4E5B9)
    word = (word ^ (word >> np.uint64(27))) * np.uint64(0x94D049BB133111EB)
    return word ^ (word >> np.uint64(31))


@routine
def open_stream(stream: Bits, seed: int, piece: int) -> None:
    stream[0] = scramble(np.uint64(seed) + scramble(np.uint64(piece + 1)))


@routine
def random_word(stream: Bits) -> np.uint64:
    stream[0] += _STRIDE
    return scramble(stream[0])


@routine
def below(stream: Bits, limit: int) -> int:
    """Return a random whole number from 0 to `limit - 1`."""
    return int64(((random_word(stream) >> np.uint64(32)) * np.uint64(limit)) >> np.uint64(32))


@routine
def happens(stream: Bits, chance: float) -> Any:
    return (random_word(stream) >> np.uint64(11)) < chance * 2.0**53
