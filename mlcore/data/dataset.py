"""A multi-label data set in memory."""

from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from mlcore.data.columns import Kind


@dataclass(frozen=True)
class Reading:
    """How a file was read, whether by choice or by guess."""

    format: str
    sheet: str | None
    header_row: int | None
    """Counted from 1. It is 0 for a table without a header, and None in other formats."""
    label_columns: list[str]
    """Those that each hold a label, or whose tags were pooled."""
    listing_column: str | None
    """The one column of tags, classes or grades. `label_columns` is then empty."""
    kinds: dict[str, Kind]
    """The kind of every column that holds no labels."""
    left_out: dict[str, str]
    """Why each column of `Dataset.aside` is not a feature."""
    label_options: dict[str, Any] = field(default_factory=dict)
    """The options that the labels were read by. The `kind` of a listing column is "list",
    "category" for classes, or its grades in order."""
    give_aways: list[str] = field(default_factory=list)
    """The features that give a label away."""
    repeated_id: str | None = None
    """The column, if any, that names who or what several rows are about."""
    weight: str | None = None
    """The column of `Dataset.aside` that says how much each row counts."""
    order: list[str] = field(default_factory=list)
    """In rows to predict, all columns as the file has them, under the model's names."""

    @property
    def listing_columns(self) -> list[str]:
        """The columns whose cells name labels: the listing column, or those that were pooled."""
        if self.listing_column is not None:
            return [self.listing_column]
        return self.label_columns if "kind" in self.label_options else []


@dataclass(frozen=True, eq=False)
class Dataset:
    """Features and labels, row by row, with what was noticed while reading them.

    A column of `X` is numeric (sparse with fill value 0 where the data is mostly zeros),
    categorical with text categories (ordered, for ordered answers), or a date. A text has dtype
    `str` and is named in `X.attrs[MARKED_AS_TEXT]`. A list is a tuple of items, or else None.
    `Y` holds 0 and 1, and NaN for an unknown label. `X.attrs` also says how the columns were
    written: see notation.py.
    """

    name: str
    X: pd.DataFrame
    Y: pd.DataFrame
    notices: list[str] = field(default_factory=list)
    """Those of a reading are `Notice`s, which also say what they are about."""
    given_test: NDArray[np.bool_] | None = None
    """Marks the rows that came from a separate test file."""
    aside: pd.DataFrame | None = None
    """The file's columns that are neither features nor labels, such as an id, if it has any."""
    reading: Reading | None = None

    @property
    def weights(self) -> NDArray[np.float64] | None:
        """How much each row counts, if a column was chosen to say so."""
        if self.reading is None or self.reading.weight is None or self.aside is None:
            return None
        return np.asarray(self.aside[self.reading.weight], np.float64)

    def weights_of(self, rows: Any) -> NDArray[np.float64] | None:
        return None if (weights := self.weights) is None else weights[rows]

    def of_rows(self, rows: NDArray[np.intp]) -> "Dataset":
        return replace(
            self,
            X=self.X.iloc[rows],
            Y=self.Y.iloc[rows],
            given_test=None if self.given_test is None else self.given_test[rows],
            aside=None if self.aside is None else self.aside.iloc[rows],
        )

    @property
    def labelled(self) -> NDArray[np.bool_]:
        """Marks the rows whose labels are all known."""
        return self.Y.notna().all(axis=1).to_numpy()

    @property
    def annotated(self) -> NDArray[np.bool_]:
        """Marks the rows in which some label is known: these are trained on and scored."""
        return self.Y.notna().any(axis=1).to_numpy()


def column_of(data: Dataset, name: str | None) -> pd.Series | None:
    """Find a feature, or a column that was left out."""
    frames = (frame for frame in (data.X, data.aside) if frame is not None)
    return next((frame[name] for frame in frames if name in frame), None)
