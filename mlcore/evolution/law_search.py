"""Finding the laws that a run may use, before it begins.

For each label, three sieves get finer and dearer. Means and covariances name a few pairs of
columns. On a small sample, a pair's formula must then beat both of its columns. On a large one, a
small tree with the formula must beat a tree of as many cuts on the label's best plain columns.
"""

from typing import NamedTuple

import numpy as np

from mlcore.data.encoding import EncodedFeatures
from mlcore.evolution.binning import ABOVE, Comparisons, Vocabulary
from mlcore.evolution.cutting import Cutter
from mlcore.evolution.laws import SIGNS, column_values, law_values
from mlcore.kernels.bitsets import Flags, Floats, Ints, pack, sizes, unpack
from mlcore.rules.expressions import calculate
from mlcore.support.checking_in import check_in

MOST_CELLS, LEAST_ROWS = 4_000_000, 1000
"""A larger table is screened on some of its rows."""
SMALL_SAMPLE, LARGE_SAMPLE, LEAST_HITS = 320, 4000, 8
MOST_COLUMNS, FEWEST_PAIRS, PAIRS_IN_ALL = 40, 3, 36
MOST_TRIALS, MOST_LAWS = 48, 24
N_RIVALS, N_CUTS = 4, 4
HOPEFUL_SHARE, HOPEFUL_GAIN = 0.12, 6.0
LEAST_SHARE, LEAST_GAIN = 0.2, 15.0
"""A law must remove this share of the doubt that plain columns leave, and this many nats."""
NEAR_TIE, NEAR_SHARE = 3.0, 0.02
"""An easier sign wins if it leaves only this much more doubt, in nats and as a share."""

_FORMS = ((0, 0, 1), (1, 0, 1), (2, 0, 1), (3, 0, 1))


class _Hope(NamedTuple):
    share: float
    label: int
    pair: tuple[int, int]


def find_laws(
    table: EncodedFeatures, vocabulary: Vocabulary, comparisons: Comparisons, Y: Flags, known: Flags
) -> Ints:
    """Return the laws that explain some label far better than plain columns do."""
    laws: list[Ints] = []
    places = _measurements(table, vocabulary)
    if len(places) > 1:
        shuffled = np.random.default_rng(0).permutation(len(Y))
        for hope in _hopes(table, places, Y, known, shuffled):
            check_in()
            if len(laws) < MOST_LAWS and not any(set(own[1:]) == set(hope.pair) for own in []):
                on, is_known = Y[:, hope.label], known[:, hope.label]
                rows = _sample(shuffled[is_known[shuffled]], on, LARGE_SAMPLE)
                rivals = _rivals(table, vocabulary, comparisons, laws, on, is_known, rows)
                laws += _earned(table, hope.pair, rivals, on, rows)
    return np.array(laws, np.int64).reshape(-1, 3)
