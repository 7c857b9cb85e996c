"""Texts and lists as sparse 0/1 columns, which is how every learner sees them.

A *flag* marks the rows that contain one term, or have one item. The text's or list's own column
is left with a 1 for each gap.
"""

from collections import Counter
from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray
from scipy import sparse

from mlcore.data.columns import SEARCHED, Column
from mlcore.data.encoding import EncodedFeatures, read_features
from mlcore.features.derived import DerivedColumn
from mlcore.features.phrases import Phrases
from mlcore.features.terms import MOST_TERMS, choose_terms, least_hits
from mlcore.rules.expressions import FINDING, Condition

Terms = Mapping[str, Sequence[str]]
"""What each text or list is searched for, by its name."""


class Flag(DerivedColumn):
    """It has the name and the kind of its text or list, and its term as its only category."""

    def condition(self, low: float, high: float) -> Condition:
        return Condition(self.name, FINDING[self.kind], self.categories[0])


def with_flags(
    table: EncodedFeatures,
    X: Any,
    rows: Any = slice(None),
    Y: NDArray[np.bool_] | None = None,
    terms: Terms | None = None,
) -> EncodedFeatures:
    """Add flags to a table, which encodes some `rows` of X.

    They are those of the given `terms`, or else of the terms that tell most about Y, which has
    shape (n_rows, n_labels).
    """
    kinds = {column.name: column.kind for column in table.columns if column.kind in SEARCHED}
    if not kinds:
        return table
    flags: list[Column] = []
    n_passed_over = 0
    blocks = [_with_only_the_gaps_of(kinds, table)]
    _, searched_columns = read_features(X, table.columns, kinds)
    for name, values in searched_columns:
        cells = values[rows].tolist()
        phrases = Phrases(cells) if kinds[name] == "text" else None
        if terms is not None or Y is None:
            sought = (terms or {}).get(name, ())
        elif phrases:
            sought = choose_terms(phrases, _as_written(X, table, name, rows), Y)
        else:
            sought = _commonest_items(cells)
        blocks.append(phrases.covers(sought) if phrases else _item_covers(cells, sought))
        flags += [Flag(name, kinds[name], (term,)) for term in sought]
        if phrases:
            n_passed_over += max(0, len(phrases.recurring(1, least_hits(len(cells)))) - len(sought))
    matrix = sparse.hstack(blocks, "csc", np.float64)
    return EncodedFeatures((*table.columns, *flags), matrix, n_passed_over)


def terms_of(columns: tuple[Column, ...]) -> Terms:
    """Return the terms that make the flags among some columns again."""
    terms: dict[str, list[str]] = {}
    for column in columns:
        if isinstance(column, Flag):
            terms.setdefault(column.name, []).extend(column.categories)
    return terms


def _with_only_the_gaps_of(names: Mapping[str, Any], table: EncodedFeatures) -> sparse.csc_array:
    """Return the table's matrix, in which the named columns are 1 for a gap and otherwise 0."""
    matrix = table.matrix.copy()
    is_named = [column.name in names for column in table.columns]
    in_named_column = np.repeat(is_named, np.diff(matrix.indptr))
    matrix.data[in_named_column] = np.isnan(matrix.data[in_named_column])
    matrix.eliminate_zeros()
    return matrix


def _as_written(X: Any, table: EncodedFeatures, name: str, rows: Any) -> list[str]:
    """Return a column's texts with their capitals and apostrophes, which a category keeps.

    A gap is an empty text.
    """
    as_categories = tuple(column._replace(kind="category") for column in table.columns)
    _, columns = read_features(X, as_categories, [name])
    _, texts = next(columns)
    return pd.Series(texts[rows]).astype(object).fillna("").tolist()


def _commonest_items(cells: list[set[str] | None]) -> list[str]:
    counts = Counter(item for cell in cells for item in cell or ())
    commonest_first = sorted(counts, key=lambda item: (-counts[item], item))
    return sorted(commonest_first[:MOST_TERMS])


def _item_covers(cells: list[set[str] | None], items: Sequence[str]) -> sparse.csc_array:
    """Return 1 where a row's list has an item. Shape (n_rows, n_items)."""
    places = {item: place for place, item in enumerate(items)}
    found = [
        (row, places[item])
        for row, cell in enumerate(cells)
        for item in cell or ()
        if item in places
    ]
    rows, columns = np.array(found, np.int64).reshape(-1, 2).T
    return sparse.csc_array((np.ones(len(found)), (rows, columns)), (len(cells), len(items)))
