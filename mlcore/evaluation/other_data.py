"""Trying a model file on data that it may not have been made from.

Only the columns that its rules read, and the labels that they give, have to be there.
"""

from dataclasses import replace
from typing import NamedTuple

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from mlcore.data.columns import Column
from mlcore.data.dataset import Dataset
from mlcore.data.encoding import encode_features
from mlcore.data.splits import Split
from mlcore.data.weights import repeated
from mlcore.evaluation.inspection import Inspection
from mlcore.rules.model_file import SavedModel
from mlcore.rules.parsing import suggestion
from mlcore.rules.printing import name_text
from mlcore.rules.unmeasured import is_measured, measured
from mlcore.support.messages import MOST_SHOWN


class Misfit(NamedTuple):
    """A column or a label that the data does not have as the rules need it."""

    name: str
    sentence: str


def misfits(saved: SavedModel, data: Dataset) -> list[Misfit]:
    rules, text, found = saved.rules, saved.text, list[Misfit]()
    kinds = data.reading.kinds if data.reading else {}

    def add(name: str, line: int | None, sentence: str, others: pd.Index | None = None) -> None:
        # Finding the nearest of many names is slow, and only the first few misfits are shown.
        if others is not None and len(found) < MOST_SHOWN:
            sentence += suggestion(name, others.tolist())
        found.append(Misfit(name, sentence if line is None else f"Line {line}: {sentence}"))

    for label in rules.labels:
        if label in data.Y or label in rules.idle_labels:
            continue
        line = text.line_of_label(label) if text else None
        start = f"The rules give {name_text(label)}"
        if label in kinds:
            add(label, line, f"{start}, but here that column is not chosen as a label.")
        else:
            add(label, line, f"{start}, but the data has no such label.", data.Y.columns)
    for name, kind, *_ in rules.used_columns:
        line = text.line_of_column(name) if text else None
        start = f"The rules read {name_text(name)}"
        if name in data.X:
            # The kind of a typed column is only a guess, which the data may overrule.
            if text is None and kinds.get(name, kind) != kind:
                add(name, line, f"{start} as {kind}, but here its kind is {kinds[name]}.")
        elif name in data.Y:
            add(name, line, f"{start}, but here that column is chosen as a label.")
        elif name in kinds:
            add(name, line, f"{start}, but here that column is left out.")
        else:
            add(name, line, f"{start}, but the data has no such column.", data.X.columns)
    return found


def try_on(
    saved: SavedModel, data: Dataset, split: Split, groups: NDArray[np.intp] | None = None
) -> Inspection:
    """Try a model that has no `misfits`. A label that the data lacks is unknown in every row.

    Rules that have no probabilities get them from the training rows.
    """
    rules = saved.rules if saved.text is None else saved.text.rules(_columns_of(data.X))
    if absent := [label for label in rules.labels if label not in data.Y]:
        data = replace(data, Y=data.Y.reindex(columns=[*data.Y.columns, *absent]))
    tried = Inspection(rules, data, split, groups)
    if is_measured(rules):
        return tried
    rows = repeated(split.train, data.weights)
    truth = np.where(tried.known[rows], tried.truth[rows], np.float32("nan"))
    return tried.of(measured(rules, tried.fired[rows], truth))


def _columns_of(X: pd.DataFrame) -> dict[str, Column]:
    # Only a list's items are found in the rows. Categories are in a column's type.
    has_lists = any(map(pd.api.types.is_object_dtype, X.dtypes))
    return {column.name: column for column in encode_features(X if has_lists else X[:1]).columns}
