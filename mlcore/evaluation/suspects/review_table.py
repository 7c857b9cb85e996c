"""Suspects beside their rows, for a person to review."""

from collections.abc import Sequence

import numpy as np
import pandas as pd

from mlcore.data.dataset import Dataset, column_of
from mlcore.data.id_columns import id_columns
from mlcore.data.kinds.string_kinds import MARKED_AS_TEXT
from mlcore.data.spelling import spell
from mlcore.evaluation.suspects.search import Suspect, as_frame
from mlcore.rules.expressions import readings


def review_table(data: Dataset, suspects: Sequence[Suspect]) -> pd.DataFrame:
    """Return a line for each suspect. Rows count from 1, as they do on the pages.

    After the row's number come its ids, the suspicion, its present labels, its texts and the other
    cells that the rule reads, and the rule. The data's columns keep their names if they can.
    """
    frame = as_frame(suspects)
    rows = frame["row"].to_numpy()
    labels = data.Y.columns.to_numpy()
    suspicion = {
        "label": frame["label"],
        "suspect": frame["suspect"],
        "probability": frame["probability"].round(3),
        "present labels": [", ".join(labels[values == 1]) for values in data.Y.to_numpy()[rows]],
    }
    taken_titles = {"row", *suspicion, "cells", "rule"}

    def from_data(names: Sequence[str]) -> dict[str, pd.Series]:
        columns = {}
        for name in names:
            if (column := column_of(data, name)) is not None:
                title = name
                while title in taken_titles:
                    title += " (data)"
                taken_titles.add(title)
                columns[title] = column.iloc[rows].reset_index(drop=True)
        return columns

    texts = text_columns(data)
    table = {"row": rows + 1} | from_data(id_columns(data)) | suspicion | from_data(texts)
    cells = [_cells_read(data.X, suspect, left_out=texts) for suspect in suspects]
    if any(cells):
        table["cells"] = cells
    table["rule"] = frame["rule"]
    return pd.DataFrame(table)


def text_columns(data: Dataset) -> list[str]:
    return [name for name in data.X.attrs.get(MARKED_AS_TEXT, ()) if name in data.X]


def _cells_read(X: pd.DataFrame, suspect: Suspect, left_out: Sequence[str]) -> str:
    """Write the cells of a suspect's row that its rule reads."""
    names = dict.fromkeys(reading.column for reading in readings(suspect.body))
    return "; ".join(
        f"{name} = {_shown(X[name].iloc[suspect.row])}" for name in names if name not in left_out
    )


def _shown(cell: object) -> str:
    if isinstance(cell, tuple):
        return ", ".join(cell)
    if isinstance(cell, np.generic):
        cell = cell.item()
    return "(empty)" if pd.isna([cell])[0] else spell(cell)
