"""Finding the laws that a run may use, before it begins.

Of the telling pairs of columns, those whose formula looks good on a small sample go on trial. A
small tree with the formula must then beat a tree of twice as many cuts without it.
"""

from collections.abc import Iterator

import numpy as np

from mlcore.chance import doubt
from mlcore.data.encoding import EncodedFeatures
from mlcore.features.comparisons import ABOVE, Comparisons, Vocabulary
from mlcore.features.laws.columns import SIGNS, law_values, no_laws
from mlcore.features.laws.cutting import CUT_PRICE, Cutter
from mlcore.features.laws.pairs import Pair, telling_pairs
from mlcore.kernels.bitsets import Flags, Floats, Ints, pack, sizes, unpack
from mlcore.rules.expressions import calculate
from mlcore.support.checking_in import check_in

MOST_CELLS, LEAST_ROWS, MOST_COLUMNS = 300_000, 1000, 1000
"""Pairs are sought in some of the rows of a long table, and the first columns of a wide one."""
SMALL_SAMPLE, LARGE_SAMPLE = 400, 4000
BATCH, MOST_FAILURES, MOST_LAWS = 14, 3, 24
"""Pairs are tried a batch at a time, for as long as a batch holds a law."""
N_RIVALS, N_CUTS, STRIP_CUTS = 4, 5, 3
LEAST_GAIN, NOISE_SHARE, NOISE_GAIN = 6.0, 0.2, 15.0
"""The nats that a law must gain: some, and up to a limit, a share of the doubt that it leaves."""
NEAR_TIE = 3.0
"""A sign that is easier to read may leave this much more doubt."""


def find_laws(
    table: EncodedFeatures, vocabulary: Vocabulary, comparisons: Comparisons, Y: Flags, known: Flags
) -> Ints:
    """Return the laws that explain some label far better than plain columns do."""
    n_cuts = np.bincount(vocabulary.column, vocabulary.test == ABOVE, len(table.columns))
    is_number = [column.kind == "number" for column in table.columns]
    measurements = np.flatnonzero((n_cuts > 1) & is_number)[:MOST_COLUMNS]
    if len(measurements) < 2:
        return no_laws()
    return _Search(table, vocabulary, comparisons, Y, known).laws(measurements)


class _Search:
    def __init__(
        self,
        table: EncodedFeatures,
        vocabulary: Vocabulary,
        comparisons: Comparisons,
        Y: Flags,
        known: Flags,
    ) -> None:
        self._table, self._vocabulary, self._comparisons = table, vocabulary, comparisons
        self._Y, self._known, self._found = Y, known, no_laws()
        self._shuffled = np.random.default_rng(0).permutation(len(Y))

    def laws(self, measurements: Ints) -> Ints:
        pairs = self._pairs(measurements)
        for start in range(0, len(pairs), BATCH):
            n_before, n_failures = len(self._found), 0
            gains = ((self._first_gain(pair), pair) for pair in pairs[start : start + BATCH])
            for gain, pair in sorted(gains, reverse=True):
                check_in()
                if gain <= 0 or n_failures == MOST_FAILURES or len(self._found) == MOST_LAWS:
                    break
                law = self._on_trial(pair)
                n_failures = (n_failures + 1) * (law is None)
                if law is not None:
                    self._found = np.vstack([self._found, law])
            if len(self._found) == n_before:
                break
        return self._found

    def _pairs(self, measurements: Ints) -> list[Pair]:
        rows = self._shuffled[: max(MOST_CELLS // len(measurements), LEAST_ROWS)]
        values = np.array([self._table.values(place)[rows] for place in measurements]).T
        return [
            pair._replace(left=measurements[pair.left], right=measurements[pair.right])
            for pair in telling_pairs(values, self._Y[rows])
        ]

    def _first_gain(self, pair: Pair) -> float:
        """Say by how much a pair's best formula beats both of its columns, on a small sample."""
        sample, cutter = self._sample(pair.label, SMALL_SAMPLE)
        own = self._table.values(pair.left)[sample], self._table.values(pair.right)[sample]
        plain, *with_formula = cutter.doubts(np.array([*own, own[0], *_formulas(*own)]), 2, 2)
        return plain - min(with_formula)

    def _on_trial(self, pair: Pair) -> Ints | None:
        """Return the pair's law, if it passes."""
        sample, cutter = self._sample(pair.label, LARGE_SAMPLE)
        own = self._table.values(pair.left), self._table.values(pair.right)
        places = [pair.left, pair.right]
        if _is_better_divisor(*own):
            own, places = own[::-1], places[::-1]
        earlier = (law_values(self._table, law) for law in self._found)
        plain = np.array([values[sample] for values in (*self._rivals(pair), *earlier, *own)])
        doubts = cutter.doubts(np.array([*plain, *_formulas(*plain[-2:])]), N_CUTS, len(plain))
        (without,) = cutter.doubts(plain, 2 * N_CUTS, len(plain) - 1)
        bar = doubts.min() + LEAST_GAIN + min(NOISE_SHARE * doubts.min(), NOISE_GAIN)
        if without < bar or _doubt_in_strips(plain, self._Y[sample, pair.label]) < bar:
            return None
        sign = int(np.argmax(doubts <= doubts.min() + NEAR_TIE))
        if SIGNS[sign] in ("+", "×"):
            places.sort()
        elif SIGNS[sign] == "−" and (own[0] < own[1]).sum() > (own[0] > own[1]).sum():
            places.reverse()
        return np.array([sign, *places])

    def _sample(self, label: int, size: int) -> tuple[Ints, Cutter]:
        """Draw rows with the label and rows without, as evenly as there are any."""
        rows = self._shuffled[self._known[self._shuffled, label]]
        on = self._Y[rows, label]
        rarer, commoner = sorted((rows[on], rows[~on]), key=len)
        sample = np.concatenate([rarer[: size // 2], commoner])[:size]
        return sample, Cutter(self._Y[sample, label])

    def _rivals(self, pair: Pair) -> Iterator[Floats]:
        """Yield the other columns that say most about the label. A category is one of its own."""
        on, known = pack(np.array([self._Y[:, pair.label], self._known[:, pair.label]]))
        holds, words = self._comparisons.holds, self._vocabulary
        hits, rows = sizes(holds & on), sizes(holds & known)
        best_first = np.argsort(doubt(hits, rows) + doubt(sizes(on) - hits, sizes(known) - rows))
        best_first = best_first[~np.isin(words.column[best_first], (pair.left, pair.right))]
        firsts = np.sort(np.unique(words.column[best_first], return_index=True)[1])
        for best in best_first[firsts[:N_RIVALS]]:
            if words.test[best] == ABOVE:
                yield self._table.values(words.column[best])
            else:
                yield unpack(holds[best], len(self._Y))


def _doubt_in_strips(values: Floats, on: Flags) -> float:
    """Grow a tree in each quarter of the last column, as greed cannot start a chessboard."""
    strips = np.nanquantile(values[-1], [0.25, 0.5, 0.75]).searchsorted(values[-1])
    trees = (
        Cutter(on[rows]).doubts(values[:, rows].copy(), STRIP_CUTS, len(values) - 1)[0]
        for rows in strips == np.unique(strips)[:, None]
    )
    return sum(own + CUT_PRICE for own in trees)


def _formulas(left: Floats, right: Floats) -> list[Floats]:
    return [calculate(sign, left, right) for sign in SIGNS]


def _is_better_divisor(left: Floats, right: Floats) -> bool:
    """Prefer a divisor that is never 0 or below, and then one that varies less, as a size does."""

    def flaws(values: Floats) -> tuple[int, float]:
        with np.errstate(all="ignore"):
            return int((values <= 0).sum()), float(np.nanstd(values) / abs(np.nanmean(values)))

    return flaws(left) < flaws(right)
