"""Columns that only tell rows apart, so that a rule on them could only memorise."""

import re

import numpy as np

from mlcore.data.cells import Cells, Numbers, Text, is_filled
from mlcore.data.raw_table import IS_UNNAMED, UNNAMED, RawTable

ROW_NUMBER, IDENTIFIER, NAME = "a row number", "an identifier", "an identifier or a name"
STRAY = "stray cells with no heading"

# With fewer rows, any column may be all distinct.
_ENOUGH_ROWS = 20
# An id may be entered twice now and then, or be missing.
_NEARLY_ALL = 0.9
_INDEX_NAME = re.compile(r"column_1|Unnamed: 0(?:\.\d+)?")
ID_NAME = re.compile(
    r"(?i:(?:^|[\W_])(?:id|uid|key|index|idx|row|no|nr|num|number|#)\.?$|^id[\W_])"
    r"|[a-z](?:I[Dd]|Key|No|Nr|Num|Number|#)$"
)


def memorises(table: RawTable, name: str, cells: Cells) -> str | None:
    """Why a rule on this column could only pick out single rows, if that is so."""
    length = len(table) - table.test_rows  # a test file may count from 1 again
    # A lone unnamed column is pandas' index, even after rows were filtered or shuffled.
    is_index = _INDEX_NAME.fullmatch(name) and UNNAMED.format(2) not in table.columns
    if length < _ENOUGH_ROWS and not is_index:
        return None
    if isinstance(cells, Text):
        if length < _ENOUGH_ROWS or len(cells.words) < _ENOUGH_ROWS // 2:
            return None
        counts = cells._replace(codes=cells.codes[:length]).counts()
        distinct = np.count_nonzero(counts)
        return NAME if distinct >= max(_NEARLY_ALL * counts.sum(), _ENOUGH_ROWS // 2) else None
    if not isinstance(cells, Numbers) or len(cells.values) < length - 1 or length < 2:
        return None
    values = cells.dense()[:length]
    if values[0] % 1 > 0:
        return None
    # Years count up too, but they start again, and so span far fewer numbers than there are rows.
    spans_the_rows = values[-1] - values[0] >= _NEARLY_ALL * (length - 1)
    if spans_the_rows and (np.diff(values) == 1).mean() >= _NEARLY_ALL:
        return ROW_NUMBER
    if is_index or ID_NAME.search(name):
        known = values[~np.isnan(values)]
        if not (known % 1).any() and len(np.unique(known)) >= _NEARLY_ALL * length:
            return IDENTIFIER
    return None


def is_stray(table: RawTable, name: str) -> bool:
    """Whether a column is only a few cells that were typed beside a table, with no heading."""
    if not IS_UNNAMED.fullmatch(name) or all(map(IS_UNNAMED.fullmatch, table.columns)):
        return False
    return bool(is_filled(table.columns[name]).sum() <= max(1, (1 - _NEARLY_ALL) * len(table)))
