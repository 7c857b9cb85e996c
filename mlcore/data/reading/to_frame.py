"""Columns as the DataFrame that users get."""

from collections.abc import Mapping
from typing import Any

import numpy as np
import pandas as pd

from mlcore.data.formats.raw_table import MOST_EXACT, Cells, Dates, Numbers, Text
from mlcore.data.items import Items
from mlcore.data.pandas_internals import Block, frame_of, sparse_array
from mlcore.data.string_kinds import MARKED_AS_TEXT

_SPARSE_BELOW = 0.25
_GLANCE = 1000
_STRING = pd.api.types.pandas_dtype("str")


def to_frame(columns: Mapping[str, Cells], length: int) -> pd.DataFrame:
    """The numeric columns are all sparse if together they are mostly zeros, and else all dense."""
    numbers = {at: cells for at, cells in enumerate(columns.values()) if isinstance(cells, Numbers)}
    stored = sum(np.count_nonzero(cells.values) for cells in numbers.values())
    if stored < _SPARSE_BELOW * length * len(numbers):
        blocks = [(sparse_array(cells), np.array([place])) for place, cells in numbers.items()]
    else:
        blocks = _dense(numbers, length)
    dtypes: dict[tuple[tuple[str, ...], bool], pd.CategoricalDtype] = {}
    texts = []
    for place, (name, cells) in enumerate(columns.items()):
        if isinstance(cells, Text) and cells.kind == "text":
            strings = pd.Series([*cells.words.tolist(), None], dtype=_STRING).array
            blocks.append((strings[cells.codes], np.array([place])))
            texts.append(name)
        elif isinstance(cells, Text) and cells.kind == "list":
            lists = [*map(Items.from_json, cells.words.tolist()), None]
            blocks.append((np.fromiter(lists, object)[np.newaxis, cells.codes], np.array([place])))
        elif isinstance(cells, Text):
            words, is_ordered = key = tuple(cells.words.tolist()), cells.kind == "ordered"
            if key not in dtypes:
                dtypes[key] = pd.CategoricalDtype(pd.Index(words, dtype=_STRING), is_ordered)
            array = pd.Categorical.from_codes(cells.codes.copy(), dtype=dtypes[key], validate=False)
            blocks.append((array, np.array([place])))
        elif isinstance(cells, Dates):
            blocks.append((cells.values[np.newaxis].copy(), np.array([place])))
    names = pd.Index(list(columns), dtype=_STRING)
    frame = frame_of(blocks, pd.RangeIndex(length), names)
    if texts:
        frame.attrs[MARKED_AS_TEXT] = texts
    return frame


def _dense(numbers: dict[int, Numbers], length: int) -> list[Block]:
    """One block of whole numbers and one of the rest."""
    places: dict[type, list[int]] = {}
    for place, cells in numbers.items():
        whole = _are_whole(cells.values[:_GLANCE]) and _are_whole(cells.values[_GLANCE:])
        places.setdefault(np.int64 if whole else np.float64, []).append(place)
    blocks = []
    for dtype, chosen in places.items():
        block: Any = np.empty((len(chosen), length), dtype)
        for row, place in enumerate(chosen):
            block[row] = numbers[place].dense()
        blocks.append((block, np.array(chosen)))
    return blocks


def _are_whole(values: Any) -> bool:
    return not len(values) or ((np.rint(values) == values).all() and abs(values).max() < MOST_EXACT)
