"""Finding terms that are in the same rows, or all but the same."""

import numpy as np
from numpy.typing import NDArray
from scipy import sparse

# Two terms are alike if they differ in at most this share of their rows.
MOST_DIFFERENCE = 0.05
# The terms that are compared in one product of matrices. This only bounds the memory.
_BATCH = 1000


def are_alike(
    n_first: NDArray[np.integer],
    n_second: NDArray[np.integer],
    n_both: NDArray[np.integer],
    n_rows: int,
) -> NDArray[np.bool_]:
    """Mark the pairs of covers that hardly differ, from how many rows each has, and both have.

    A rule may ask that a term be absent, so the rows without the terms must be alike too.
    """
    n_either = n_first + n_second - n_both
    return n_either - n_both <= MOST_DIFFERENCE * np.minimum(n_both, n_rows - n_either)


def without_duplicates(covers: sparse.csc_array) -> NDArray[np.bool_]:
    """Mark the terms to keep: those that are not like an earlier one that is kept.

    `covers` has shape (n_rows, n_terms), and the result (n_terms,).
    """
    is_kept = np.ones(covers.shape[1], bool)
    for earlier, later in sorted(_alike_pairs(covers.astype(np.int32))):
        if is_kept[earlier]:
            is_kept[later] = False
    return is_kept


def _alike_pairs(covers: sparse.csc_array) -> set[tuple[int, int]]:
    """Terms can be alike only if they are about equally common, so no others are compared."""
    sizes = np.diff(covers.indptr)
    rarest_first = np.argsort(sizes)
    pairs: set[tuple[int, int]] = set()
    for start in range(0, len(sizes), _BATCH):
        batch = rarest_first[start : start + _BATCH]
        onwards = rarest_first[start:]
        others = onwards[sizes[onwards] <= (1 + MOST_DIFFERENCE) * sizes[batch[-1]]]
        shared = sparse.coo_array(covers[:, batch].T @ covers[:, others])
        first, second = batch[shared.row], others[shared.col]
        is_alike = are_alike(sizes[first], sizes[second], shared.data, covers.shape[0])
        is_alike &= first != second
        earlier, later = np.sort([first[is_alike], second[is_alike]], axis=0).tolist()
        pairs.update(zip(earlier, later, strict=True))
    return pairs
