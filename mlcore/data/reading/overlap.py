"""Warnings of a test file whose rows are not new: they share ids or features with training rows."""

import re
from collections.abc import Iterable

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from mlcore.data.copied_rows import first_copies
from mlcore.data.dataset import Dataset, column_of
from mlcore.data.notices import Notice
from mlcore.support.messages import counted, in_full

# Such a heading does not say what is counted, so it may just number the rows of each file.
_COUNTER_NAME = re.compile(r"(?i)(?:id|index|idx|row|line|number|num|no|nr|n|[\W_])+")


def overlap_notices(data: Dataset, ids: Iterable[str]) -> list[Notice]:
    """`ids` are the columns that say who or what a row is about."""
    if (is_test := data.given_test) is None:
        return []
    of_all = f"of the test file's {counted(int(is_test.sum()), 'row')}"
    harm = "so the held-out scores may be too good"
    notices = []
    for name in ids:
        column = column_of(data, name)
        if column is None or _numbers_each_file(column, is_test):
            continue
        if n_shared := _n_seen(pd.factorize(column)[0], is_test):
            sentence = (
                f"The training file has the same {in_full(name)} as {n_shared:,} {of_all}, {harm}. "
                "Take those rows out of one file, or join the files and hold out rows by it."
            )
            notices.append(Notice.of(sentence, option="held_out_by", column=name, is_danger=True))
    if n_copies := _n_seen(first_copies(data), is_test):
        sentence = (
            f"The training file has a copy of {n_copies:,} {of_all}, {harm}. Take those rows out "
            "of one file, or join the files and hold out a share of the rows."
        )
        notices.append(Notice.of(sentence, option="test", is_danger=True))
    return notices


def _n_seen(codes: NDArray[np.intp], is_test: NDArray[np.bool_]) -> int:
    """Count the test rows whose code a training row has too. A gap's code is -1."""
    return int(np.isin(codes[is_test & (codes >= 0)], codes[~is_test]).sum())


def _numbers_each_file(column: pd.Series, is_test: NDArray[np.bool_]) -> bool:
    """Whether the column is a bare row number, which the test file starts again."""
    if column.dtype.kind not in "iuf" or not _COUNTER_NAME.fullmatch(str(column.name)):
        return False
    numbers = column.to_numpy(np.float64, na_value=np.nan)[is_test]
    return numbers[0] in (0, 1) and bool((np.diff(numbers) == 1).all())
