"""Every comparison of a vocabulary, made on every training row, as the arrays that kernels read."""

from typing import NamedTuple

import numpy as np

from mlcore.data.encoding import EncodedFeatures
from mlcore.features.binning import Binned, bins_by_row
from mlcore.features.round_numbers import roughness
from mlcore.features.vocabulary import ABOVE, MISSING, Vocabulary
from mlcore.kernels import bitsets
from mlcore.kernels.compiling import inlined
from mlcore.kernels.threads import Workers
from mlcore.support.arrays import Bits, Floats, Ints

# The first of `Comparisons.known`.
ALL_ROWS = 0


class Comparisons(NamedTuple):
    """`vocabulary.py` explains terminals and literals, and `binning.py` features and bins.

    All features' bins are numbered in one series. Feature f's start at `first_terminal[f] + f`, so
    the bin below terminal t's cut, or of its category, is `t + f`.
    """

    holds: Bits
    """The rows in which each comparison is true. Shape (n_comparisons, n_words)."""
    known: Bits
    """All rows, and then for each feature with gaps the rows that have a value."""
    known_of: Ints
    """The set in `known` that each comparison and its opposite divide. Shape (n_comparisons,)."""
    length: Ints
    """The conditions that each comparison counts for. Shape (n_comparisons,)."""

    literal: Ints
    """As in the vocabulary. Shape (n_terminals, N_RELATIONS)."""
    test: Ints
    """As in the vocabulary. Shape (n_terminals,), as have the next three."""
    feature: Ints
    fineness: Floats
    """For a cut, its depth in a binary search of its feature's cuts. The middle one has 0."""
    roughness: Floats
    """For a cut on a number, how far it is from being one of its feature's roundest."""

    first_terminal: Ints
    """Feature f has the terminals from entry f up to entry f + 1. Shape (n_features + 1,)."""
    usual_bin: Ints
    """The bin of each feature that `row_bins` leaves out. Shape (n_features,)."""
    row_starts: Ints
    """Row r has the `row_bins` from entry r up to entry r + 1. Shape (n_rows + 1,)."""
    row_bins: Ints
    """Each row's bins, rising. Shape (n_listed,)."""


def compare(
    table: EncodedFeatures, vocabulary: Vocabulary, binned: Binned, workers: Workers
) -> Comparisons:
    """Work out from the bins all that the kernels need."""
    terminals = slice(vocabulary.n_terminals)
    column, test = vocabulary.column[terminals], vocabulary.test[terminals]
    features = np.arange(len(binned.column))
    feature = features.repeat(np.diff(binned.first_terminal))

    all_rows = bitsets.all_rows(binned.n_rows)
    gap_tests = np.flatnonzero(test == MISSING)
    known_of_column = np.full(len(table.columns), ALL_ROWS)
    known_of_column[column[gap_tests]] = 1 + np.arange(len(gap_tests))

    is_number = np.array([each.kind == "number" for each in table.columns])
    cuts_a_number = is_number[column] & (test == ABOVE)
    low, high = vocabulary.low[terminals], vocabulary.high[terminals]
    row_starts, row_bins = bins_by_row(binned, workers)
    return Comparisons(
        holds=_with_further_comparisons(binned.holds, table, vocabulary),
        known=np.vstack([all_rows, all_rows ^ binned.holds[gap_tests]]),
        known_of=np.where(vocabulary.test == MISSING, ALL_ROWS, known_of_column[vocabulary.column]),
        length=vocabulary.lengths,
        literal=vocabulary.literal,
        test=test,
        feature=feature,
        fineness=_fineness(binned.first_terminal, feature, test),
        roughness=roughness(feature, cuts_a_number, low, high),
        first_terminal=binned.first_terminal,
        usual_bin=binned.first_terminal[:-1] + features + binned.usual_bin,
        row_starts=row_starts,
        row_bins=row_bins,
    )


@inlined
def literal_rows(comparisons: Comparisons, literal: int, out: Bits) -> None:
    """Write the rows in which a literal is true."""
    comparison = literal >> 1
    holds = comparisons.holds[comparison]
    if literal & 1:
        known = comparisons.known[comparisons.known_of[comparison]]
        for w in range(len(out)):
            out[w] = known[w] ^ holds[w]
    else:
        bitsets.assign(out, holds)


def _with_further_comparisons(holds: Bits, table: EncodedFeatures, vocabulary: Vocabulary) -> Bits:
    """Add the comparisons that are no terminal's own, and so cannot be read from the bins."""
    further = np.arange(vocabulary.n_terminals, len(vocabulary.test))
    if not len(further):
        return holds
    blocks = [holds]
    for in_one_column in np.split(further, np.flatnonzero(np.diff(vocabulary.column[further])) + 1):
        values = table.values(vocabulary.column[in_one_column[0]])
        test = vocabulary.test[in_one_column, None]
        low = vocabulary.low[in_one_column, None]
        high = vocabulary.high[in_one_column, None]
        is_equal = (values == low) & (low == high)
        blocks.append(bitsets.pack(np.where(test == ABOVE, values > low, is_equal)))
    return np.vstack(blocks)


def _fineness(first_terminal: Ints, feature: Ints, test: Ints) -> Floats:
    """Search for all cuts at once, each among its feature's, and count the misses."""
    place = np.arange(len(test)) - first_terminal[feature]
    start = np.zeros(len(test))
    stop = np.bincount(feature, test == ABOVE)[feature]
    depth = np.zeros(len(test), np.float32)
    is_sought = test == ABOVE
    while is_sought.any():
        middle = (start + stop) // 2
        is_sought &= place != middle
        depth += is_sought
        start = np.where(place > middle, middle + 1, start)
        stop = np.where(place < middle, middle, stop)
    return depth
