"""The thesis's constants: evenly spaced over a column's range, each with a true =, ≠, > and <."""

import numpy as np

from mlcore.data.encoding import EncodedFeatures
from mlcore.features.vocabulary import ABOVE, EQUALS, IS_EQUAL, IS_LESS, IS_UNEQUAL, Vocabulary
from mlcore.kernels.compiling import kernel, routine
from mlcore.support.arrays import Floats, Ints

# The thesis mutates a constant to any value in its range. Drawing it from a grid instead makes
# every comparison a ready bitset, and this one is fine enough to stand in for that.
GRID_POINTS = 64


@kernel
def _grid_point(least: float, most: float, place: int) -> float:
    share = place / (GRID_POINTS - 1)
    return min(max(least * (1 - share) + most * share, least), most)


@routine
def grid_places(distinct: Floats, places: Ints) -> int:
    """Write for each grid point the last of the sorted values that it reaches. Return how many."""
    place = 0
    for i in range(GRID_POINTS):
        point = _grid_point(distinct[0], distinct[-1], i)
        while place + 1 < len(distinct) and distinct[place + 1] <= point:
            place += 1
        places[i] = place
    return GRID_POINTS


def with_all_relations(table: EncodedFeatures, vocabulary: Vocabulary) -> Vocabulary:
    """Add two comparisons for each terminal of a grid: `x = c`, and `x ≥ c`, the opposite of <."""
    literal = vocabulary.literal.copy()
    blocks = [(vocabulary.column, vocabulary.test, vocabulary.low, vocabulary.high)]
    n_comparisons = vocabulary.n_terminals
    columns, starts, counts = np.unique(vocabulary.column, return_index=True, return_counts=True)
    for column, start, count in zip(columns, starts, counts, strict=True):
        is_cut_often = count >= GRID_POINTS and vocabulary.test[start] == ABOVE
        if not is_cut_often or table.columns[column].kind == "ordered":
            continue
        points, below, at_or_above = _grid_and_neighbours(table.values(column))
        # A constant that no row equals may give way to a plainer one between the same rows.
        equal_from = np.where(at_or_above == points, points, below / 2 + points / 2)
        in_column = np.full(GRID_POINTS, column)
        blocks.append((in_column, np.full(GRID_POINTS, EQUALS), equal_from, at_or_above))
        blocks.append((in_column, np.full(GRID_POINTS, ABOVE), below, at_or_above))

        terminals = start + np.arange(GRID_POINTS)
        equals = n_comparisons + np.arange(GRID_POINTS)
        at_least = equals + GRID_POINTS
        literal[terminals, IS_EQUAL] = 2 * equals
        literal[terminals, IS_UNEQUAL] = 2 * equals + 1
        literal[terminals, IS_LESS] = 2 * at_least + 1
        n_comparisons += 2 * GRID_POINTS
    column, test, low, high = map(np.concatenate, zip(*blocks, strict=True))
    return Vocabulary(table.columns, column, test, low, high, literal)


def _grid_and_neighbours(values: Floats) -> tuple[Floats, Floats, Floats]:
    """Return a column's grid points, and for each the value below it and the one at or above it."""
    distinct = np.unique(values[~np.isnan(values)])
    points = np.array([_grid_point(distinct[0], distinct[-1], i) for i in range(GRID_POINTS)])
    places = np.searchsorted(distinct, points)
    under_all = np.nextafter(distinct[0] - 1, -np.inf)
    return points, np.append(under_all, distinct)[places], distinct[places]
