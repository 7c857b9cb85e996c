"""Giving values back to the trimmed columns of a model file, so that its rules can be edited."""

from collections.abc import Iterable
from contextlib import suppress
from typing import Any

import pandas as pd

from mlcore.data.columns import Column, TrimmedColumn
from mlcore.data.encoding import encode_features, read_features
from mlcore.data.frames import as_pandas
from mlcore.rules.expressions import named_values, readings_by_column
from mlcore.rules.rule import Rule
from mlcore.support.errors import DataError


def with_named_values(columns: tuple[Column, ...], rules: Iterable[Rule]) -> tuple[Column, ...]:
    """Add the values that rules name to trimmed columns, so that 7 still matches `zip = "007"`."""
    readings_of = readings_by_column(rule.body for rule in rules)
    extended = list(columns)
    for place, column in enumerate(columns):
        if isinstance(column, TrimmedColumn) and column.name in readings_of:
            values = dict.fromkeys([*column.categories, *named_values(readings_of[column.name])])
            extended[place] = column._replace(categories=tuple(values))
    return tuple(extended)


def completed(columns: tuple[Column, ...], X: Any) -> tuple[Column, ...]:
    """Give trimmed columns the values that they have in `X`. One that it lacks stays as it is."""
    X = as_pandas(X)
    whole = list(columns)
    for place, column in enumerate(columns):
        if isinstance(column, TrimmedColumn):
            with suppress(DataError):
                if values := _values_in(X, columns, column):
                    categories = tuple(dict.fromkeys([*column.categories, *values]))
                    whole[place] = Column(column.name, column.kind, categories, column.notation)
    return tuple(whole)


def _values_in(X: Any, columns: tuple[Column, ...], column: Column) -> list[str]:
    """Return a column's items or categories, or its answers in order if their order is known."""
    if column.kind in ("list", "category"):
        _, features = read_features(X, columns, [column.name])
        cells = dict(features)[column.name]
        if column.kind == "list":
            return sorted({item for items in cells for item in items or ()})
        return pd.Categorical(cells).categories.tolist()
    if not isinstance(X, pd.DataFrame) or column.name not in X:
        return []
    (as_learned,) = encode_features(X[[column.name]]).columns
    return list(as_learned.categories) if as_learned.kind == "ordered" else []
