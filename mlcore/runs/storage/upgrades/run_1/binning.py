"""What the numbers in a genome of release 0.1.0 stand for. Frozen: no result here may change."""

from itertools import groupby

import numpy as np

from mlcore.data.encoding import EncodedFeatures
from mlcore.evolution.settings import Settings
from mlcore.features.vocabulary import ABOVE, EQUALS, MISSING, Vocabulary
from mlcore.support.arrays import Floats, Ints

_SHARES = np.arange(64) / 63
"""Where the points of an even grid lie, between a column's least and greatest values."""


def vocabulary(features: EncodedFeatures, settings: Settings) -> Vocabulary:
    """List each column's terminals, and after them the further relations of even grids."""
    quantiles = settings.quantile_thresholds or settings.genome == "formulas"
    stored = np.split(features.matrix.data, features.matrix.indptr[1:-1])
    kinds = [column.kind for column in features.columns]
    # Columns whose stored values happened to be in order, such as flags, were not counted.
    mixed = [not (values[:-1] <= values[1:]).all() for values in stored]
    n_numeric = np.count_nonzero(mixed & (np.array(kinds) != "category"))
    n_cuts = min(max(2048 // max(1, int(n_numeric)), 16), 128)
    terminals: list[tuple[int, int, float, float]] = []
    further: list[tuple[int, int, float, float]] = []
    on_grids: list[range] = []
    for column, kind in enumerate(kinds):
        values = _values(features, column)
        distinct, counts = np.unique(values[~np.isnan(values)], return_counts=True)
        if len(distinct) < 2:
            places = []
        elif kind == "category":
            least = 1
            while np.count_nonzero(counts >= least) > 256:
                least += 1 + least // 8
            places = np.flatnonzero(counts >= least).tolist()
        elif quantiles or len(distinct) == 2:
            places = _quantile_places(counts, n_cuts)
        else:
            grid = (distinct[0] * (1 - _SHARES) + distinct[-1] * _SHARES).clip(*distinct[[0, -1]])
            places = (distinct.searchsorted(grid, "right") - 1).tolist()
            on_grids.append(range(len(terminals), len(terminals) + len(grid)))
            place = distinct.searchsorted(grid)
            below = np.append(np.nextafter(distinct[0] - 1, -np.inf), distinct)[place]
            equal_from = np.where(distinct[place] == grid, grid, below / 2 + grid / 2)
            for test, lows in ((EQUALS, equal_from), (ABOVE, below)):
                further += [
                    (column, test, *bounds) for bounds in zip(lows, distinct[place], strict=True)
                ]
        test, last = EQUALS if kind == "category" else ABOVE, len(distinct) - 1
        terminals += [(column, test, distinct[i], distinct[min(i + 1, last)]) for i in places]
        if 0 < counts.sum() < len(values):
            terminals.append((column, MISSING, 0.0, 0.0))
    terminals = terminals or [(0, MISSING, 0.0, 0.0)]
    literal = 2 * np.arange(len(terminals))[:, None] + np.array([0, 1, 0, 1])
    added = 2 * (len(terminals) + np.arange(len(further))).reshape(-1, 2, len(_SHARES))
    for on_grid, (equal, at_least) in zip(on_grids, added, strict=True):
        literal[on_grid, 0] = equal
        literal[on_grid, 1] = equal + 1
        literal[on_grid, 3] = at_least + 1
    columns, tests, low, high = map(np.array, zip(*terminals, *further, strict=True))
    return Vocabulary(features.columns, columns, tests, low, high, literal)


def variables(features: EncodedFeatures, vocabulary: Vocabulary) -> tuple[Ints, Floats]:
    """List a formula's variables: each one's comparison or `-1 - column`, and its fill or NaN."""
    found: list[tuple[int, float]] = []
    for column, group in groupby(range(len(vocabulary.test)), vocabulary.column.item):
        tests, values, kind = list(group), _values(features, column), features.columns[column].kind
        gaps = [tests.pop()] if vocabulary.test[tests[-1]] == MISSING else []
        if kind == "number" and tests:
            fill = np.nanquantile(values, 0.5, method="lower") if gaps else np.nan
            found.append((-1 - column, fill))
            tests = []
        elif kind == "date":
            step = len(tests) // 8 + 1
            tests = tests[step // 2 :: step]
        elif len(tests) == 2:  # The rarer of two categories says it all.
            tests = [min(tests, key=lambda test: np.sum(values == vocabulary.low[test]))]
        found += [(test, np.nan) for test in tests + gaps]
    sources, fills = zip(*found, strict=True)
    return np.array(sources), np.array(fills)


def _values(features: EncodedFeatures, column: int) -> Floats:
    return features.matrix[:, column : column + 1].toarray().ravel()


def _quantile_places(counts: Ints, n_cuts: int) -> list[int]:
    """Return the values to cut after, so that the bins hold about equally many rows."""
    cap = counts.sum() / (n_cuts + 1)
    *passed, mass = np.minimum(counts, cap).cumsum().tolist()
    forced = (np.maximum(counts[:-1], counts[1:]) >= cap) | (len(counts) <= n_cuts + 1)
    places: list[int] = []
    for place, is_forced in enumerate(forced.tolist()):
        if is_forced or passed[place] * (n_cuts + 1) >= (len(places) + 1) * mass:
            places.append(place)
    return places
