"""Several columns that each hold one of a row's tags, as tag_1, tag_2 and tag_3 do."""

import re
from collections.abc import Mapping, Sequence

import numpy as np
from numpy.typing import NDArray

from mlcore.data.cells import Text, as_text, is_filled, stacked_texts
from mlcore.data.kinds.gaps import is_no_answer
from mlcore.data.kinds.numbers import is_number
from mlcore.data.labels.on_off import is_on_off, state_of
from mlcore.data.raw_table import RawTable

LABEL_NAME = re.compile(r"labels?|tags?|class(?:es)?|targets?|outcome", re.IGNORECASE)
"""The heading, or its stem, of a column that says that it holds the labels."""
_NUMBER_AT_THE_END = re.compile(r"[\W_]{0,3}\d{1,6}\)?$")
# A tag may be entered twice in a row by a slip. Answers on a scale repeat far more often.
_MOST_REPEATS = 0.05


def stem_of(name: str) -> str:
    """tag, for tag_1, tag 2 and tag (3)."""
    return _NUMBER_AT_THE_END.sub("", name)


def all_cells(table: RawTable, columns: Sequence[str]) -> Text:
    """Return some columns' cells, one column under another."""
    return stacked_texts([as_text(table.columns[name]) for name in columns])


def are_pooled(table: RawTable, columns: Sequence[str], label_values: Mapping[str, str]) -> bool:
    """Whether some columns hold tags, and not each a label's on and off or a question's answers.

    Their cells are names, and a row has none twice. They share those names, or else a heading.
    """
    if all(is_on_off(name, table.columns[name], label_values) for name in columns):
        return False
    text = all_cells(table, columns)
    words = text.words.tolist()
    is_tag = np.array([not is_no_answer(word) for word in words] + [False])
    is_state = np.array([state_of(word) is not None for word in words] + [False]) & is_tag
    codes = np.where(is_tag[text.codes], text.codes, -1).reshape(len(columns), len(table))
    n_tags = np.count_nonzero(codes >= 0)
    if 2 * np.count_nonzero(is_state[text.codes]) >= n_tags:
        return False
    in_order = np.sort(codes, axis=0)
    n_repeats = np.count_nonzero((np.diff(in_order, axis=0) == 0) & (in_order[1:] >= 0))
    if n_repeats > _MOST_REPEATS * n_tags:
        return False
    if len(set(map(stem_of, columns))) == 1:
        # Measurements under headings such as x1 and x2 fill every cell, and seldom recur.
        return 2 * is_tag.sum() <= n_tags or not all(map(is_number, filter(None, words)))
    if all(map(is_number, filter(None, words))):
        return False
    first, later = codes[0], codes[1:][codes[1:] >= 0]
    return bool(len(later) and np.isin(later, first).mean() > 0.5)


def pooled(table: RawTable, columns: Sequence[str]) -> tuple[Text, NDArray[np.intp]]:
    """Return the columns' cells one under another, and the row that each is from.

    A blank counts only in the first column, where it means that the row has no tag.
    """
    text = all_cells(table, columns)
    is_kept = is_filled(text)
    is_kept[: len(table)] = True
    places = np.flatnonzero(is_kept)
    return text._replace(codes=text.codes[places]), places % len(table)
