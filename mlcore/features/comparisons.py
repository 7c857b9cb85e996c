"""Every comparison that a rule may make, worked out once on the training rows.

A *terminal* is a column with a constant. It stands for one comparison: `x > c`, `x = category` or
`x is missing`. A *literal* is `2 * comparison`, plus 1 for its opposite. As in SQL, neither a
comparison with a constant nor its opposite holds for a gap.

A column with m terminals also has m + 1 *bins*, which start at `first[feature] + feature`. Its
values fall in the bins between its cuts, or in their category's bin, and its gaps in the last bin.
"""

from typing import NamedTuple

import numpy as np

from mlcore.data.columns import Column
from mlcore.data.encoding import EncodedFeatures
from mlcore.features.laws.columns import is_law
from mlcore.features.round_numbers import roughness, snap
from mlcore.kernels.bitsets import ONE, Bits, Flags, Floats, Ints, assign, fill, pack
from mlcore.kernels.compiling import inlined, kernel, routine
from mlcore.support.memory import check_memory

ABOVE, EQUALS, MISSING = range(3)
"""The tests that a comparison can make."""

EVEN_GRID = 64
LEAST_TAIL = 4
"""Further cuts halve the lowest and the highest bin, until about this many rows are left."""
FEWEST_CUTS, MOST_CUTS, CUTS_IN_ALL = 16, 128, 2048
MOST_CATEGORIES = 256


class Vocabulary(NamedTuple):
    """What each comparison says. The terminals' own comparisons come first."""

    columns: tuple[Column, ...]
    column: Ints
    test: Ints
    low: Floats
    """The constant. Any number from here to just under `high` splits the rows alike."""
    high: Floats
    literal: Ints
    """The literal that a terminal gives under each of the relations =, ≠, > and <."""
    variables: Ints = np.empty(0, np.int64)
    """What a formula may read: a terminal's comparison as 0 or 1, or as `-1 - c`, column c."""
    fills: Floats = np.empty(0)
    """For each variable, the number that stands for a gap, or NaN."""

    def with_cuts(self, cuts: list[tuple[int, float, float]]) -> "Vocabulary":
        """Add terminals to one of quantiles, each a column with its `low` and its `high`."""
        column, low, high = np.reshape(cuts, (-1, 3)).T
        return self._replace(
            column=np.append(self.column, column.astype(int)),
            test=np.append(self.test, np.full(len(cuts), ABOVE)),
            low=np.append(self.low, low),
            high=np.append(self.high, high),
            literal=np.vstack([self.literal, own_literals(len(self.test) + np.arange(len(cuts)))]),
        )

    def fits(self, table: EncodedFeatures) -> bool:
        """Say whether kernels, which check no bounds, can use one that comes from a file."""
        columns, matrix = table
        column, test, low, n = self.column, self.test, self.low, len(self.literal)
        if not (n and len(column) == len(test) == len(low) == len(self.high) >= n):
            return False
        n_categories = np.array([len(own.categories) for own in columns]).take(column, mode="clip")
        is_ordered = np.array([own.kind == "ordered" for own in columns]).take(column, mode="clip")
        is_followed = np.diff(column[:n]) == 0
        with_gaps = matrix.indptr.searchsorted(np.flatnonzero(np.isnan(matrix.data)), "right") - 1
        facts = (
            np.isin(column, column[:n]) & (column >= 0) & (column < len(columns)),
            np.isin(test, (ABOVE, EQUALS, MISSING)) & np.isfinite(low) & np.isfinite(self.high),
            (n_categories == 0) | ((low >= 0) & (low < n_categories)),
            ~is_ordered | ((self.high >= 0) & (self.high < n_categories)),
            np.diff(column[:n]) >= 0,
            test[: n - 1][is_followed] != MISSING,
            np.isin(np.intersect1d(with_gaps, column), column[:n][test[:n] == MISSING]),
            np.unique_counts(column[:n]).counts < np.iinfo(np.int16).max,
            self.literal.shape == (n, 4) and len(self.variables) == len(self.fills),
            (self.literal >= 0) & (self.literal < 2 * len(column)),
            (self.variables >= -len(columns)) & (self.variables < n),
        )
        return all(map(np.all, facts))


class Comparisons(NamedTuple):
    """What kernels need. A *feature* is a column that has terminals."""

    holds: Bits
    known: Bits
    """All rows, then the rows that have a value in each column with gaps."""
    known_of: Ints
    """For each comparison, the set in `known` that it and its opposite divide."""
    literal: Ints
    feature: Ints
    first: Ints
    """Feature f has the terminals from `first[f]` up to `first[f + 1]`."""
    test: Ints
    fineness: Floats
    """For each threshold, how many halvings of its column it takes to get there, less one."""
    roughness: Floats
    """For each threshold on a number, how far it is from being one of its column's roundest."""
    usual_bin: Ints
    row_starts: Ints
    row_bins: Ints
    """Each row's bins, without the features' usual ones: short lists for sparse data."""
    first_law: int
    """The terminals from here on belong to laws, and count as two conditions."""


def choose_vocabulary(table: EncodedFeatures, quantiles: bool) -> Vocabulary:
    """Choose the constants, from quantiles or an even grid."""
    ordered, starts = table.matrix.data.copy(), table.matrix.indptr.astype(np.int64)
    unsorted, n_rows = _unsorted_columns(ordered, starts), table.matrix.shape[0]
    for place in np.flatnonzero(unsorted).tolist():
        ordered[starts[place] : starts[place + 1]].sort()
    categorical = np.array([column.kind == "category" for column in table.columns])
    # A table with few numeric columns can afford finer thresholds.
    n_numeric = max(1, int(np.count_nonzero(unsorted & ~categorical)))
    n_cuts = min(max(CUTS_IN_ALL // n_numeric, FEWEST_CUTS), MOST_CUTS) if quantiles else EVEN_GRID
    on_grid = np.array([not quantiles and column.kind != "ordered" for column in table.columns])
    terminals = _choose_constants(ordered, starts, n_rows, categorical, n_cuts, on_grid)
    if not len(terminals[0]):  # Every column is constant, but a genome needs some terminal.
        terminals = np.zeros(1, np.int64), np.full(1, MISSING), np.zeros(1), np.zeros(1)
    # No rule can say that a law has no value, so that terminal stands for the cut before it.
    is_idle = is_law(table.columns)[terminals[0]] & (terminals[1] == MISSING)
    literal = own_literals(np.arange(len(is_idle)) - is_idle)
    vocabulary = Vocabulary(table.columns, *terminals, literal)
    return vocabulary if quantiles else _with_all_relations(table, vocabulary)


def own_literals(comparisons: Ints) -> Ints:
    """Return the literals of terminals that each make one comparison, or its opposite."""
    return 2 * comparisons[:, None] + np.array([0, 1, 0, 1])


def compare(table: EncodedFeatures, vocabulary: Vocabulary) -> Comparisons:
    """Make every comparison of a vocabulary, on every row."""
    matrix, n_rows, literal = table.matrix, table.matrix.shape[0], vocabulary.literal
    starts, rows = matrix.indptr.astype(np.int64), matrix.indices.astype(np.int32, copy=False)
    column, test, low = (part[: len(literal)] for part in vocabulary[1:4])
    further = np.arange(len(literal), len(vocabulary.test))
    copies = 2 if len(further) else 1
    check_memory(copies * len(vocabulary.test) * n_rows // 8, "Use fewer rows or features.")
    used, feature = np.unique(column, return_inverse=True)
    first = np.searchsorted(feature, np.arange(len(used) + 1))
    all_rows = pack(np.ones((1, n_rows), bool))
    holds, usual_bin, row_starts, row_bins = _bin_rows(
        matrix.data, rows, starts, n_rows, all_rows[0], used, first, test, low
    )
    if len(further):
        groups = np.split(further, np.flatnonzero(np.diff(vocabulary.column[further])) + 1)
        holds = np.vstack([holds, *(_holds(table, vocabulary, group) for group in groups)])
    gaps = np.flatnonzero(test == MISSING)
    is_number = np.array([own.kind == "number" for own in table.columns])
    known = np.vstack([all_rows, all_rows ^ holds[gaps]])
    known_of_column = np.zeros(len(table.columns), np.int64)
    known_of_column[column[gaps]] = np.arange(1, len(known))
    known_of = np.where(vocabulary.test == MISSING, 0, known_of_column[vocabulary.column])
    return Comparisons(
        holds,
        known,
        known_of,
        literal,
        feature,
        first,
        test,
        _fineness(first, feature, test),
        roughness(feature, is_number[column] & (test == ABOVE), low, vocabulary.high[: len(low)]),
        usual_bin,
        row_starts,
        row_bins,
        int(np.count_nonzero(~is_law(table.columns)[column])),
    )


def _fineness(first: Ints, feature: Ints, test: Ints) -> Floats:
    n_cuts = np.bincount(feature, test == ABOVE)[feature]
    place, levels = np.arange(len(test)) - first[feature], np.zeros(len(test), np.float32)
    low, high, is_open = np.zeros(len(test)), n_cuts, test == ABOVE
    while (is_open := is_open & (place != (middle := (low + high) // 2))).any():
        levels += is_open
        low, high = (
            np.where(place > middle, middle + 1, low),
            np.where(place < middle, middle, high),
        )
    return levels


def movable(comparisons: Comparisons) -> Flags:
    """Mark the terminals that are one of several cuts of their column."""
    is_cut = comparisons.test == ABOVE
    return is_cut & (np.bincount(comparisons.feature, is_cut)[comparisons.feature] > 1)


def compare_all(table: EncodedFeatures, quantiles: bool) -> tuple[Vocabulary, Comparisons]:
    return (vocabulary := choose_vocabulary(table, quantiles)), compare(table, vocabulary)


@routine
def literal_rows(comparisons: Comparisons, literal: int, out: Bits) -> None:
    holds, known = comparisons.holds[literal >> 1], comparisons.known
    if literal & 1:
        divided = known[comparisons.known_of[literal >> 1]]
        for w in range(len(out)):
            out[w] = divided[w] ^ holds[w]
    else:
        assign(out, holds)


def _with_all_relations(table: EncodedFeatures, vocabulary: Vocabulary) -> Vocabulary:
    """Give each constant of an even grid a true `=` and a strict `<`, as the thesis has them."""
    literal, parts, n_comparisons = vocabulary.literal, [vocabulary[1:5]], len(vocabulary.literal)
    _, starts, counts = np.unique(vocabulary.column, return_index=True, return_counts=True)
    for start in starts[(counts >= EVEN_GRID) & (vocabulary.test[starts] == ABOVE)]:
        if table.columns[vocabulary.column[start]].kind == "ordered":
            continue
        own = slice(start, start + EVEN_GRID)
        values = table.values(vocabulary.column[start])
        distinct = np.unique(values[~np.isnan(values)])
        grid = np.array([_grid_point(distinct[0], distinct[-1], i) for i in range(EVEN_GRID)])
        edges = np.concatenate([[np.nextafter(distinct[0] - 1, -np.inf)], distinct])
        place = np.searchsorted(distinct, grid)
        # A constant that no row equals may give way to a plainer one between the same rows.
        equal_from = np.where(edges[place + 1] == grid, grid, edges[place] / 2 + grid / 2)
        for test, low, relations, flips in (
            (EQUALS, equal_from, [0, 1], [0, 1]),
            (ABOVE, edges[place], [3], [1]),
        ):
            parts.append((vocabulary.column[own], np.full(EVEN_GRID, test), low, edges[place + 1]))
            literal[own, relations] = 2 * (n_comparisons + np.arange(EVEN_GRID))[:, None] + flips
            n_comparisons += EVEN_GRID
    column, tests, low, high = map(np.concatenate, zip(*parts, strict=True))
    return Vocabulary(table.columns, column, tests, low, high, literal)


def _holds(table: EncodedFeatures, vocabulary: Vocabulary, chosen: Ints) -> Bits:
    """Make some comparisons of one column that are not the terminals' own."""
    column, test, low, high = (part[chosen, None] for part in vocabulary[1:5])
    values = table.values(column[0, 0])
    return pack(np.where(test == ABOVE, values > low, (values == low) & (low == high)))


@kernel
def _grid_point(least: float, most: float, place: int) -> float:
    share = place / (EVEN_GRID - 1)
    return min(max(least * (1 - share) + most * share, least), most)


@kernel
def _unsorted_columns(values: Floats, starts: Ints) -> Flags:
    unsorted = np.empty(len(starts) - 1, np.bool_)
    for column in range(len(unsorted)):
        unsorted[column] = False
        for i in range(starts[column] + 1, starts[column + 1]):
            if not values[i - 1] <= values[i]:
                unsorted[column] = True
                break
    return unsorted


@routine
def _tally(ordered: Floats, n_rows: int, distinct: Floats, counts: Ints) -> tuple[int, bool]:
    """List a column's distinct values, unstored zeros too. Say how many, and if it has gaps."""
    n, zeros, gaps = 0, n_rows - len(ordered), False
    for i in range(len(ordered) + 1):
        value = ordered[i] if i < len(ordered) else np.nan
        if zeros and not value < 0:
            distinct[n], counts[n] = 0.0, zeros
            n, zeros = n + 1, 0
        if np.isnan(value):
            gaps = i < len(ordered)
            break
        if n and distinct[n - 1] == value:
            counts[n - 1] += 1
        else:
            distinct[n], counts[n] = value, 1
            n += 1
    return n, gaps


@routine
def _quantile_places(counts: Ints, n_cuts: int, places: Ints) -> int:
    """Cut after the values at `places`, so that the bins hold about equally many rows."""
    total = 0
    for i in range(len(counts)):
        total += counts[i]
    # A very common value fills one bin, and leaves the other cuts to the other values.
    cap, mass = total / (n_cuts + 1), 0.0
    for i in range(len(counts)):
        mass += min(counts[i], cap)
    n, n_even, passed, below = 0, 0, 0.0, 0
    low_tail = high_tail = cap / 2
    while low_tail >= 2 * LEAST_TAIL:
        low_tail /= 2
    for i in range(len(counts) - 1):
        passed, below = passed + min(counts[i], cap), below + counts[i]
        due = passed * (n_cuts + 1) >= (n_even + 1) * mass or max(counts[i], counts[i + 1]) >= cap
        n_even += due
        while LEAST_TAIL <= low_tail <= min(below, cap / 2):
            due, low_tail = True, 2 * low_tail
        while high_tail >= max(total - below, LEAST_TAIL):
            due, high_tail = True, high_tail / 2
        if due or len(counts) <= n_cuts + 1:
            places[n] = i
            n += 1
    return n


@routine
def _common_places(counts: Ints, places: Ints) -> int:
    """List the categories, leaving out the rarest if there are too many."""
    least = 1
    while True:
        n = 0
        for i in range(len(counts)):
            if counts[i] >= least:
                places[n] = i
                n += 1
        if n <= MOST_CATEGORIES:
            return n
        least += 1 + least // 8


@kernel
def _choose_constants(
    ordered: Floats, starts: Ints, n_rows: int, categorical: Flags, n_cuts: int, on_grid: Flags
) -> tuple[Ints, Ints, Floats, Floats]:
    room = len(categorical) * (max(3 * n_cuts + 3 + 128, MOST_CATEGORIES) + 1)
    room = min(room, len(ordered) + len(categorical) * (EVEN_GRID + 2 if on_grid.any() else 2))
    column, test = np.empty(room, np.int64), np.empty(room, np.int64)
    low, high = np.empty(room, np.float64), np.empty(room, np.float64)
    distinct, counts = np.empty(n_rows + 1, np.float64), np.empty(n_rows + 1, np.int64)
    places, t = np.empty(n_rows + EVEN_GRID, np.int64), 0
    for c in range(len(categorical)):
        n, gaps = _tally(ordered[starts[c] : starts[c + 1]], n_rows, distinct, counts)
        if n < 2:
            n_places = 0
        elif categorical[c]:
            n_places = _common_places(counts[:n], places)
        elif not on_grid[c] or n == 2:
            n_places = _quantile_places(counts[:n], n_cuts, places)
            snap(places[:n_places], distinct[:n], counts[:n], n_rows / (n_cuts + 1))
        else:
            n_places, place = EVEN_GRID, 0
            for i in range(EVEN_GRID):
                point = _grid_point(distinct[0], distinct[n - 1], i)
                while place + 1 < n and distinct[place + 1] <= point:
                    place += 1
                places[i] = place
        for i in range(n_places):
            column[t], test[t] = c, EQUALS if categorical[c] else ABOVE
            low[t], high[t] = distinct[places[i]], distinct[min(places[i] + 1, n - 1)]
            t += 1
        if gaps and n:
            column[t], test[t], low[t], high[t] = c, MISSING, 0.0, 0.0
            t += 1
    return column[:t], test[:t], low[:t], high[:t]


@inlined
def _bin_of(value: float, constants: Floats, categorical: bool) -> int:
    if np.isnan(value):
        return len(constants) + 1
    place = int(np.searchsorted(constants, value))
    if categorical and place < len(constants) and constants[place] != value:
        return len(constants)
    return place


@kernel
def _bin_rows(
    values: Floats,
    rows: Ints,
    starts: Ints,
    n_rows: int,
    all_rows: Bits,
    used: Ints,
    first: Ints,
    test: Ints,
    low: Floats,
) -> tuple[Bits, Ints, Ints, Ints]:
    n_words = len(all_rows)
    holds = np.empty((len(test), n_words), np.uint64)
    usual_bin = np.empty(len(used), np.int64)
    most = 0
    for f in range(len(used)):
        most = max(most, first[f + 1] - first[f])
    members = np.empty((most + 1, n_words), np.uint64)
    sizes = np.empty(len(members), np.int64)
    bins, column_bins = np.empty(len(values), np.int16), np.empty(n_rows, np.int16)
    zero_bins = np.empty(len(used), np.int64)
    row_starts = np.empty(n_rows + 2, np.int64)
    fill(row_starts, 0)
    for f in range(len(used)):
        start, stop, t = starts[used[f]], starts[used[f] + 1], first[f]
        n_terminals, categorical = first[f + 1] - t, test[t] == EQUALS
        n_constants = n_terminals - (test[t + n_terminals - 1] == MISSING)
        constants = low[t : t + n_constants]
        zero = zero_bins[f] = _bin_of(0.0, constants, categorical)
        for b in range(n_terminals + 1):
            fill(members[b], np.uint64(0))
            sizes[b] = 0
        for i in range(start, stop):
            b, row = _bin_of(values[i], constants, categorical), np.uint64(rows[i])
            bins[i] = b
            members[b, row >> np.uint64(6)] |= ONE << (row & np.uint64(63))
            sizes[b] += 1
        sizes[zero] += n_rows - (stop - start)
        usual = zero
        for w in range(n_words):
            members[zero, w] = all_rows[w]
        for b in range(n_terminals + 1):
            if b != zero:
                for w in range(n_words):
                    members[zero, w] ^= members[b, w]
            if sizes[b] > 2 * sizes[usual]:
                usual = b
        usual_bin[f] = t + f + usual
        for i in range(n_terminals - 1, -1, -1):
            above = test[t + i] == ABOVE and i + 1 < n_constants
            source = members[i if test[t + i] == EQUALS else i + 1]
            for w in range(n_words):
                holds[t + i, w] = source[w] | holds[t + i + 1, w] if above else source[w]
    row_bins = np.empty(0, np.uint32)
    for listing in range(2):  # Count each row's entries first, then write them.
        for f in range(len(used)):
            start, stop, offset = starts[used[f]], starts[used[f] + 1], first[f] + f
            usual, stored_only = usual_bin[f] - offset, usual_bin[f] - offset == zero_bins[f]
            if not stored_only:
                fill(column_bins, zero_bins[f])
                for i in range(start, stop):
                    column_bins[rows[i]] = bins[i]
            for i in range(stop - start if stored_only else n_rows):
                row = np.uint64(rows[start + i] if stored_only else i)
                b = bins[start + i] if stored_only else column_bins[i]
                if b != usual:
                    if listing:
                        row_bins[row_starts[row + ONE]] = offset + b
                        row_starts[row + ONE] += 1
                    else:
                        row_starts[row + np.uint64(2)] += 1
        if not listing:
            for i in range(n_rows):
                row_starts[i + 2] += row_starts[i + 1]
            row_bins = np.empty(row_starts[n_rows + 1], np.uint32)
    return holds, usual_bin, row_starts[: n_rows + 1], row_bins
