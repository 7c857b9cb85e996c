"""Saying in plain words how rows were divided. The sentences may hold a column's name."""

import numpy as np
import pandas as pd

from mlcore.data.copied_rows import first_copies
from mlcore.data.dataset import Dataset
from mlcore.data.splits import Split, as_dates
from mlcore.support.messages import counted, in_full


def about_folds(data: Dataset, by: pd.Series | None, n_folds: int) -> str:
    """Describe the folds that `splits.folds` made."""
    folds = counted(n_folds, "fold")
    if by is None:
        how = f"The rows are dealt at random into {folds}, each with its share of every label."
        return how + (" Copies of a row stay in one fold." if _n_copies(data) else "")
    column = in_full(str(by.name))
    if as_dates(by) is None:
        how = f"The rows are dealt into {folds}, and those with the same {column} stay in one fold."
    else:
        how = (
            f"The rows are cut into periods by {column}, for {folds}. A fold learns from the "
            "earlier periods and is scored on the next, so the first period is never scored."
        )
    return how + (" No copy of a training row is scored." if _n_copies(data) else "")


def how_held_out(data: Dataset, split: Split, by: pd.Series | None) -> str:
    """Say how the held-out rows were chosen, in words that can follow "Held out: 50 rows,"."""
    if data.given_test is not None:
        return "those of the test file"
    if by is None:
        return "chosen at random"
    dates = as_dates(by)
    # A stored run keeps its rows, and an earlier release took years for groups.
    are_latest = (
        dates is not None and not dates.iloc[split.train].max() > dates.iloc[split.test].min()
    )
    return f"{'the latest' if are_latest else 'in whole groups'} by {in_full(str(by.name))}"


def about_split(data: Dataset, split: Split, by: pd.Series | None) -> list[str]:
    """Describe the rows that `splits.hold_out` held out, unless they were simply at random."""
    if by is None:
        return about_copies(data, split)
    held_out = f"Held out: {counted(len(split.test), 'row')}, {how_held_out(data, split, by)}."
    return [held_out, *about_copies(data, split)]


def about_copies(data: Dataset, split: Split) -> list[str]:
    """Say what `splits.hold_out` did with the copies of rows, if there are any."""
    if data.given_test is not None or not len(split.test) or not (n_copies := _n_copies(data)):
        return []
    copies = first_copies(data)
    if np.isin(copies[split.test], copies[split.train]).any():  # A run keeps the rows that it had.
        return ["Some held-out rows are copies of training rows, so their scores may be too good."]
    sentences = [
        f"The table has {counted(n_copies, 'repeated row')}, with the same features as an earlier "
        "one. No held-out row is a copy of a training row."
    ]
    if n_unused := int(data.annotated.sum()) - len(split.train) - len(split.test):
        sentences.append(f"That leaves {counted(n_unused, 'row')} neither trained on nor scored.")
    return sentences


def _n_copies(data: Dataset) -> int:
    return int(np.count_nonzero(first_copies(data) != np.arange(len(data.Y))))
