"""What a cover is being judged for, with the buffers that judging it needs."""

from typing import NamedTuple

import numpy as np

from mlcore.kernels.compiling import kernel
from mlcore.kernels.simd import LANES
from mlcore.support.arrays import Bits, Floats, Ints

# The labels that one weighted rule gives points for. More would be hard to read, and a residual
# and a Hessian for each of three just fit the eight lanes of a sum.
MOST_LABELS = 3
NO_LABEL = -1
# Under weighted voting, the commonest labels' gradients are summed for every cover. A row of their
# table is four cache lines. Of the other labels, the few that look best are worked out.
MOST_TABLED_LABELS = 32
MOST_RARE_LABELS_TRIED = 5

# A local search sums rows into eight lanes. The last counts the rows. The first starts as 1 for a
# positive row, and a scoring may put what it likes there and in the others.
HITS, ROWS = 0, LANES - 1
# A scoring's numbers for one aim: three for hits, or a penalty for each label and a sign.
N_PARAMETERS = 4
assert 2 * MOST_LABELS < LANES
assert MOST_LABELS < N_PARAMETERS


class Aim(NamedTuple):
    """Inner loops may not allocate, so each thread makes one of these and reuses it."""

    positives: Bits
    """The rows of the consequent that a local search is after. Shape (n_words,)."""
    parameters: Floats
    """The numbers that the scoring's `merit` needs. Each scoring names their places."""
    rows: Ints
    """Room for the numbers of all rows."""

    # Only weighted voting uses the rest.
    labels: Ints
    """Those that the cover would vote on, the best first, filled up with NO_LABEL."""
    gains: Floats
    """What it gains for each of those."""
    residuals: Floats
    """The cover's sum for each label, as is the next."""
    hessians: Floats
    table_sums: Floats
    rare_labels: Ints
    rare_gains: Floats


@kernel
def new_aim(positives: Bits) -> Aim:
    """`positives` are the scoring's, of shape (n_consequents, n_words)."""
    n_consequents, n_words = positives.shape
    return Aim(
        positives=np.empty(n_words, np.uint64),
        parameters=np.empty(N_PARAMETERS, np.float32),
        rows=np.empty(n_words * 64, np.uint32),
        labels=np.empty(MOST_LABELS, np.int64),
        gains=np.empty(MOST_LABELS, np.float32),
        residuals=np.empty(n_consequents // 2, np.float32),
        hessians=np.empty(n_consequents // 2, np.float32),
        table_sums=np.empty(2 * MOST_TABLED_LABELS, np.float32),
        rare_labels=np.empty(MOST_RARE_LABELS_TRIED, np.int64),
        rare_gains=np.empty(MOST_RARE_LABELS_TRIED, np.float32),
    )
