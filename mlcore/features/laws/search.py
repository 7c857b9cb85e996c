"""Finding the laws that a run may use, before it begins.

A quick test names the telling pairs of columns. Those whose formula looks good on a small sample
go on trial. There a small tree with the formula must beat a tree of twice as many cuts without it.
"""

from itertools import islice

import numpy as np

from mlcore import chance
from mlcore.features.cuts import MOST_CUTS
from mlcore.features.laws.columns import SIGNS, Law
from mlcore.features.laws.pairs import Pair, telling_pairs
from mlcore.features.laws.trees import CUT_PRICE, Trees
from mlcore.features.plain import PlainSpace
from mlcore.features.vocabulary import ABOVE
from mlcore.kernels import bitsets
from mlcore.rules.expressions import calculate
from mlcore.support.arrays import Flags, Floats, Ints
from mlcore.support.checking_in import check_in

# These limits keep the search a small part of a fit. Pairs are named from the first columns of a
# wide table, and from as many rows of a long one as make MOST_CELLS, but at least LEAST_ROWS.
MOST_COLUMNS = 1000
MOST_CELLS = 300_000
LEAST_ROWS = 1000
# Each law is one more column for every local search.
MOST_LAWS = 24
# Most tables have no law, and should find that out quickly. So pairs are tried a batch at a time,
# while a batch holds a law, and a batch ends at this many failures in a row.
BATCH = 14
MOST_FAILURES = 3

# The first look at a pair. Two cuts are enough for a band, such as |a − b| < 1.
FIRST_LOOK_ROWS = 400
FIRST_LOOK_CUTS = 2
# The trial. Its trees also have the other columns that say most, since a law is often one of
# several conditions, and they have enough cuts for a rule or two.
TRIAL_ROWS = 4000
TRIAL_CUTS = 5
N_OTHER_COLUMNS = 4
# The cuts in each quarter of a column, which a chessboard of four by four needs.
STRIP_CUTS = 3
# A sign that is easier to read is preferred, if it leaves at most this many nats more.
NEAR_TIE = 3.0


def find_laws(plain: PlainSpace) -> list[Law]:
    """Return the laws that explain some label far better than plain columns do."""
    table, vocabulary = plain.table, plain.vocabulary
    n_cuts = np.bincount(vocabulary.column, vocabulary.test == ABOVE, len(table.columns))
    is_number = np.array([column.kind == "number" for column in table.columns])
    measurements = np.flatnonzero(is_number & (n_cuts > 1))[:MOST_COLUMNS]
    if len(measurements) < 2:
        return []
    court = _Court(plain, len(measurements))
    pairs = court.telling_pairs(measurements)

    laws: list[Law] = []
    for start in range(0, len(pairs), BATCH):
        batch = pairs[start : start + BATCH]
        gains = plain.workers.map(court.first_look, batch)
        n_before, n_failures = len(laws), 0
        for gain, pair in sorted(zip(gains, batch, strict=True), reverse=True):
            check_in()
            if gain <= 0 or n_failures == MOST_FAILURES or len(laws) == MOST_LAWS:
                break
            if law := court.trial(pair, earlier_laws=laws):
                laws.append(law)
                n_failures = 0
            else:
                n_failures += 1
        if len(laws) == n_before:
            break
    return laws


class _Court:
    """Tries pairs of columns on samples of one table's rows."""

    def __init__(self, plain: PlainSpace, n_measurements: int) -> None:
        # A law is the best of all pairs with all signs, and its threshold the best of its cuts.
        n_pairs = n_measurements * (n_measurements - 1) // 2
        self._bar = chance.bar(n_pairs * len(SIGNS) * 2 * MOST_CUTS)
        self._table = plain.table
        self._vocabulary = plain.vocabulary
        self._holds = plain.holds
        self._Y = plain.Y
        self._known = plain.known
        # Every seed gets the same samples, and so the same laws.
        self._shuffled_rows = np.random.default_rng(0).permutation(len(plain.Y))
        self._best_terminals: dict[int, Ints] = {}

    def telling_pairs(self, columns: Ints) -> list[Pair]:
        rows = self._shuffled_rows[: max(MOST_CELLS // len(columns), LEAST_ROWS)]
        values = np.array([self._table.values(column)[rows] for column in columns]).T
        return [
            pair._replace(left=int(columns[pair.left]), right=int(columns[pair.right]))
            for pair in telling_pairs(values, self._Y[rows])
        ]

    def first_look(self, pair: Pair) -> float:
        """Return the nats by which a pair's best formula beats its two columns."""
        rows = self._sample(pair.label, FIRST_LOOK_ROWS)
        left = self._table.values(pair.left)[rows]
        right = self._table.values(pair.right)[rows]
        # The first tree's third column is one that it has anyway.
        third_columns = np.array([left, *_formulas(left, right)])
        trees = Trees(self._Y[rows, pair.label])
        plain, *by_sign = trees.entropies(np.array([left, right]), third_columns, FIRST_LOOK_CUTS)
        return plain - min(by_sign)

    def trial(self, pair: Pair, earlier_laws: list[Law]) -> Law | None:
        """Return the pair's law, if no tree without it does nearly as well."""
        left, right = pair.left, pair.right
        values = {column: self._table.values(column) for column in (left, right)}
        if _flaws_as_divisor(values[left]) < _flaws_as_divisor(values[right]):
            left, right = right, left

        rows = self._sample(pair.label, TRIAL_ROWS)
        y = self._Y[rows, pair.label]
        earlier = [law.values(self._table) for law in earlier_laws]
        columns = *self._other_columns(pair), *earlier, values[left], values[right]
        plain = np.array([column[rows] for column in columns])
        formulas = np.array(_formulas(values[left][rows], values[right][rows]))
        trees = Trees(y)
        by_sign = trees.entropies(plain, formulas, TRIAL_CUTS)
        as_good = by_sign.min() + self._bar
        if trees.entropy(plain, 2 * TRIAL_CUTS) < as_good or _entropy_in_strips(plain, y) < as_good:
            return None

        sign = int(np.argmax(by_sign <= by_sign.min() + NEAR_TIE))
        if SIGNS[sign] in ("+", "×"):
            left, right = sorted((left, right))
        elif SIGNS[sign] == "−" and _is_mostly_less(values[left], values[right]):
            left, right = right, left
        return Law(sign, left, right)

    def _sample(self, label: int, size: int) -> Ints:
        """Draw rows with the label and rows without, as evenly as there are any."""
        rows = self._shuffled_rows[self._known[self._shuffled_rows, label]]
        y = self._Y[rows, label]
        rarer, commoner = sorted((rows[y], rows[~y]), key=len)
        return np.concatenate([rarer[: size // 2], commoner])[:size]

    def _other_columns(self, pair: Pair) -> list[Floats]:
        """Return the values of the columns outside a pair that say most about its label."""
        column, test = self._vocabulary.column, self._vocabulary.test
        terminals = self._best_terminal_of_each_column(pair.label)
        outside = (t for t in terminals if column[t] not in (pair.left, pair.right))
        return [
            # A category's place in its list is no amount, so it serves as a flag.
            self._table.values(column[terminal])
            if test[terminal] == ABOVE
            else bitsets.unpack(self._holds[terminal], len(self._Y))
            for terminal in islice(outside, N_OTHER_COLUMNS)
        ]

    def _best_terminal_of_each_column(self, label: int) -> Ints:
        """Return them from the one that leaves the least entropy."""
        if label not in self._best_terminals:
            positives, known = bitsets.pack(np.array([self._Y[:, label], self._known[:, label]]))
            hits = bitsets.count_rows_within(self._holds, positives)
            rows = bitsets.count_rows_within(self._holds, known)
            outside = chance.entropy(
                bitsets.count_rows(positives) - hits, bitsets.count_rows(known) - rows
            )
            best_first = np.argsort(chance.entropy(hits, rows) + outside)
            _, firsts = np.unique(self._vocabulary.column[best_first], return_index=True)
            self._best_terminals[label] = best_first[np.sort(firsts)]
        return self._best_terminals[label]


def _formulas(left: Floats, right: Floats) -> list[Floats]:
    return [calculate(sign, left, right) for sign in SIGNS]


def _entropy_in_strips(columns: Floats, y: Flags) -> float:
    """Grow a tree in each quarter of the last column, and return the entropy that they leave.

    On a chessboard no first cut gains anything, so a greedy tree fails, and a diagonal would pass
    for a law.
    """
    quartiles = np.nanquantile(columns[-1], [0.25, 0.5, 0.75])
    strip_of_row = quartiles.searchsorted(columns[-1])
    total = 0.0
    for strip in np.unique(strip_of_row):
        rows = strip_of_row == strip
        total += Trees(y[rows]).entropy(columns[:, rows], STRIP_CUTS) + CUT_PRICE
    return total


def _flaws_as_divisor(values: Floats) -> tuple[int, float]:
    """A good divisor is never 0 or below, and failing that varies little, as a size does."""
    with np.errstate(all="ignore"):
        return int((values <= 0).sum()), float(np.nanstd(values) / abs(np.nanmean(values)))


def _is_mostly_less(left: Floats, right: Floats) -> bool:
    """Then the difference reads better the other way round, as `end − start` does."""
    return bool((left < right).sum() > (left > right).sum())
