"""Synthetic problems in which no column says anything by itself."""

from collections.abc import Callable
from functools import partial
from typing import Literal, NamedTuple

import numpy as np
import pandas as pd

from mlcore.support.arrays import Flags

Form = Literal["bits", "measurements", "categories"]

NOISE = 0.05
"""The share of training labels that are flipped."""
N_HELD_OUT = 4000


class SyntheticProblem(NamedTuple):
    n_bits: int
    n_rows: int
    n_conditions: int
    """Of the true rules."""
    labels: Callable[[Flags], Flags]

    def tables(
        self, seed: int, form: Form = "bits"
    ) -> tuple[pd.DataFrame, Flags, pd.DataFrame, Flags]:
        """Return training rows, of whose labels some are flipped, and clean held-out rows."""
        random, n = np.random.default_rng(seed), self.n_rows
        values = random.random((n + N_HELD_OUT, self.n_bits))
        bits = values > 0.5
        cells = {
            "bits": 1 * bits,
            "measurements": values,
            "categories": np.where(bits, "on", "off"),
        }
        X, Y = pd.DataFrame(cells[form]).add_prefix("x"), self.labels(bits)
        return X[:n], Y[:n] ^ (random.random(Y[:n].shape) < NOISE), X[n:], Y[n:]


def _multiplexer(n_address: int, bits: Flags) -> Flags:
    """The first bits pick which of the others is the label. The second label is its complement."""
    picked = n_address + bits[:, :n_address] @ (1 << np.arange(n_address))
    label = bits[np.arange(len(bits)), picked]
    return np.column_stack([label, ~label])


def _parities(size: int, bits: Flags) -> Flags:
    """Each of three labels is on where an odd number of its `size` bits are."""
    return bits[:, : 3 * size].reshape(-1, 3, size).sum(axis=2) % 2 == 1


PROBLEMS = {
    "multiplexer 11": SyntheticProblem(
        n_bits=11, n_rows=2000, n_conditions=64, labels=partial(_multiplexer, 3)
    ),
    "multiplexer 20": SyntheticProblem(
        n_bits=20, n_rows=4000, n_conditions=160, labels=partial(_multiplexer, 4)
    ),
    "multiplexer 37": SyntheticProblem(
        n_bits=37, n_rows=8000, n_conditions=384, labels=partial(_multiplexer, 5)
    ),
    "parities of 3": SyntheticProblem(
        n_bits=30, n_rows=2000, n_conditions=36, labels=partial(_parities, 3)
    ),
    "parities of 4": SyntheticProblem(
        n_bits=20, n_rows=2000, n_conditions=96, labels=partial(_parities, 4)
    ),
    "multiplexer 70": SyntheticProblem(
        n_bits=70, n_rows=20_000, n_conditions=896, labels=partial(_multiplexer, 6)
    ),
}
