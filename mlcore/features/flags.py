"""Texts and lists as sparse 0/1 columns, which is how every learner sees them.

A *flag* marks the rows that contain one term, or have one item. It is a `Column` with the name and
kind of the text or list, and that term as its only category. Flags come after the user's own
columns, in which a text or a list is left with a 1 for each gap.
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
from mlcore.features.phrases import Phrases
from mlcore.features.terms import MOST_TERMS, choose_terms

Terms = Mapping[str, Sequence[str]]
"""What each text or list is searched for."""


def with_flags(
    table: EncodedFeatures,
    X: Any,
    rows: Any = slice(None),
    Y: NDArray[np.bool_] | None = None,
    terms: Terms | None = None,
) -> EncodedFeatures:
    """Add flags to the table of some rows of X: for the given terms, or those that suit Y."""
    searched = {column.name: column for column in table.columns if column.kind in SEARCHED}
    if not searched:
        return table
    matrix, flags, parts = table.matrix.copy(), list[Column](), []
    is_searched = np.repeat([c.name in searched for c in table.columns], np.diff(matrix.indptr))
    matrix.data[is_searched] = np.isnan(matrix.data[is_searched])
    matrix.eliminate_zeros()
    for name, values in read_features(X, table.columns, searched)[1]:
        cells, kind = values[rows].tolist(), searched[name].kind
        index = Phrases(cells) if kind == "text" else None
        if terms is not None or Y is None:
            own = (terms or {}).get(name, ())
        elif index:
            own = choose_terms(index, _written(X, table, name, rows), Y)
        else:
            own = _common_items(cells)
        parts.append(index.covers(own) if index else _item_covers(cells, own))
        flags += [Column(name, kind, (term,)) for term in own]
    joined = sparse.hstack([matrix, *parts], "csc", np.float64)
    return EncodedFeatures((*table.columns, *flags), joined)


def own_columns(columns: tuple[Column, ...]) -> tuple[Column, ...]:
    """Leave out the flags."""
    return columns[: len({column.name for column in columns})]


def terms_of(columns: tuple[Column, ...]) -> Terms:
    terms: dict[str, list[str]] = {}
    for flag in columns[len(own_columns(columns)) :]:
        terms.setdefault(flag.name, []).extend(flag.categories)
    return terms


def _written(X: Any, table: EncodedFeatures, name: str, rows: Any) -> list[str]:
    columns = tuple(column._replace(kind="category") for column in table.columns)
    ((_, cells),) = read_features(X, columns, [name])[1]
    return pd.Series(cells[rows]).dropna().tolist()


def _common_items(cells: list[set[str] | None]) -> list[str]:
    counts = Counter(item for cell in cells for item in cell or ())
    return sorted(sorted(counts, key=lambda item: (-counts[item], item))[:MOST_TERMS])


def _item_covers(cells: list[set[str] | None], items: Sequence[str]) -> sparse.csc_array:
    places = {item: place for place, item in enumerate(items)}
    found = [(row, places[i]) for row, cell in enumerate(cells) for i in cell or () if i in places]
    marks = np.ones(len(found)), tuple(np.array(found, np.int64).reshape(-1, 2).T)
    return sparse.csc_array(marks, (len(cells), len(items)))
