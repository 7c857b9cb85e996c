"""Consequents: the THEN parts that rules compete to predict. Each is a label or a set of labels.

A genome is only an IF part. It has a fitness for every consequent.
"""

from typing import NamedTuple

import numpy as np

from mlcore.data.statistics import distinct_sets
from mlcore.kernels.bitsets import count_rows, pack
from mlcore.support.arrays import Bits, Flags

# Each consequent costs time in every generation. A rule for a rarer set is still found for one of
# its labels, and the final selection can give it the others.
MOST_SETS = 16
# A set with fewer rows is too rare to tell its own rule from luck.
LEAST_ROWS_OF_A_SET = 5


class Consequents(NamedTuple):
    labels: Flags
    """The labels that each gives. Shape (n_consequents, n_labels)."""
    positives: Bits
    """The rows for which each is right. Shape (n_consequents, n_words)."""
    known: Bits
    """The rows in which it is known whether each is right. Shape (n_consequents, n_words)."""


def single_labels(label_rows: Bits, known_rows: Bits) -> Consequents:
    """Return a consequent for each label that occurs, as in GC-1."""
    occurs = count_rows(label_rows) > 0
    if not occurs.any():  # Evolution needs some consequent, even with nothing to learn.
        occurs[0] = True
    each_alone = np.eye(len(occurs), dtype=bool)
    return Consequents(each_alone[occurs], label_rows[occurs], known_rows[occurs])


def exact_sets(Y: Flags, known_rows: Bits) -> Consequents:
    """Return the thesis's GC-k: each label set that occurs, right where a row has just that set."""
    example_rows, set_of_row, _ = distinct_sets(Y)
    sets = Y[example_rows]
    with_a_label = np.flatnonzero(sets.any(axis=1))
    all_known = np.bitwise_and.reduce(known_rows)
    positives = np.vstack([pack(set_of_row[None] == place) for place in with_a_label]) & all_known
    return Consequents(sets[with_a_label], positives, np.tile(all_known, (len(positives), 1)))


def labels_and_common_sets(Y: Flags, label_rows: Bits, known_rows: Bits) -> Consequents:
    """Return each label and the commonest sets, right where a row has at least those labels."""
    singles = single_labels(label_rows, known_rows)
    example_rows, _, counts = distinct_sets(Y)
    sets = Y[example_rows]
    eligible = np.flatnonzero((sets.sum(axis=1) > 1) & (counts >= LEAST_ROWS_OF_A_SET))
    commonest_first = eligible[np.argsort(-counts[eligible], kind="stable")]
    sets = sets[commonest_first[:MOST_SETS]]
    positives = [np.bitwise_and.reduce(label_rows[labels]) for labels in sets]
    known = [np.bitwise_and.reduce(known_rows[labels]) for labels in sets]
    return Consequents(
        labels=np.vstack([singles.labels, sets]),
        positives=np.vstack([singles.positives, *positives]),
        known=np.vstack([singles.known, *known]),
    )
