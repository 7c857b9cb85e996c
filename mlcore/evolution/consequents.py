"""The label combinations that rules compete to predict."""

from typing import NamedTuple

import numpy as np

from mlcore.data.statistics import distinct_sets
from mlcore.kernels.bitsets import Bits, Flags, pack, sizes

MOST_COMBINATIONS, LEAST_ROWS = 16, 5


class Consequents(NamedTuple):
    labels: Flags
    """Consequents x labels."""
    belongs: Bits
    """The rows that belong to each."""
    known: Bits
    """The rows in which all the labels that decide this are known."""


def find_consequents(
    Y: Flags, label_rows: Bits, known_rows: Bits, combine: bool, contains: bool
) -> Consequents:
    """List single labels, the label sets that occur, or with `contains` both, if common.

    A row belongs to a combination if it has just those labels, or with `contains` all of them.
    """
    occurs = sizes(label_rows) > 0
    occurs[0] |= not occurs.any()  # Evolution needs some consequent, even with nothing to learn.
    each = np.eye(len(occurs), dtype=np.bool_)[occurs]
    singles = Consequents(each, label_rows[occurs], known_rows[occurs])
    if not combine or not Y.any():
        return singles
    examples, own_set, counts = distinct_sets(Y)
    sets = Y[examples]
    if not contains:
        kept, whole = np.flatnonzero(sets.any(axis=1)), np.bitwise_and.reduce(known_rows)
        belongs = np.vstack([pack(own_set[None] == k) for k in kept]) & whole
        return Consequents(sets[kept], belongs, np.tile(whole, (len(kept), 1)))
    common = np.flatnonzero((sets.sum(axis=1) > 1) & (counts >= LEAST_ROWS))
    sets = sets[common[np.argsort(-counts[common], kind="stable")[:MOST_COMBINATIONS]]]
    belongs, known = (
        np.vstack([rows[occurs], *(np.bitwise_and.reduce(rows[labels]) for labels in sets)])
        for rows in (label_rows, known_rows)
    )
    return Consequents(np.vstack([each, sets]), belongs, known)
