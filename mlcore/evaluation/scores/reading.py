"""Reading a table of scores: a row for each data set and learner, and a column for each metric."""

from pathlib import Path

import numpy as np
import pandas as pd

from mlcore.data.cells import Numbers, Text
from mlcore.data.formats.archives import unpack
from mlcore.data.formats.files import File
from mlcore.data.kinds.column_reader import ColumnReader
from mlcore.data.loading import read_files
from mlcore.data.notices import Notices
from mlcore.data.options import ReadOptions
from mlcore.data.reading.document import Document
from mlcore.data.reading.screening import warn_of_spellings
from mlcore.evaluation.scores.unfinished import UNFINISHED
from mlcore.support.errors import DataError
from mlcore.trials.measures import SPREAD


def read_scores(path: Path, metric: str, options: ReadOptions) -> tuple[pd.DataFrame, list[str]]:
    """Return `dataset`, `learner` and the metric, and any notices.

    The metric's spread and the column `unfinished` come along, if they are there.
    """
    contents = read_files([path])[path.name]
    files = list(unpack(File(path.name, contents)))
    if len(files) != 1:
        raise DataError(f"{path.name} holds {len(files)} files. Give one table of scores.")
    table = Document(files[0]).table(options)
    notices = Notices(table.notices)
    reader = ColumnReader(table, list(table.columns), notices, options.decimal)

    def names(column: str) -> np.ndarray:
        cells = reader.read(table.find(column), "category")
        assert isinstance(cells, Text)
        if (cells.codes < 0).any():
            first_blank = int(cells.codes.argmin())
            raise DataError(f"{table.where(first_blank)} names no {column}. Add one.")
        warn_of_spellings(column, cells.words.tolist(), notices)
        return cells.words.astype(object)[cells.codes]

    def numbers(column: str) -> np.ndarray:
        cells = reader.read(table.find(column), "number", strict=True)
        assert isinstance(cells, Numbers)
        return cells.dense()

    def texts(column: str) -> np.ndarray:
        cells = reader.read(table.find(column), "category")
        assert isinstance(cells, Text)
        return np.append(cells.words.astype(object), "")[cells.codes]  # A blank's code is -1.

    columns = {"dataset": names("dataset"), "learner": names("learner")}
    if table.find(metric) in map(table.find, columns):
        raise DataError(f"{metric} holds names. Give a column of scores.")
    columns[metric] = numbers(metric)
    if table.match(metric + SPREAD):
        columns[metric + SPREAD] = numbers(metric + SPREAD)
    if table.match(UNFINISHED):
        columns[UNFINISHED] = texts(UNFINISHED)
    return pd.DataFrame(columns), list(notices.sentences())
