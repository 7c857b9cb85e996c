"""Telling prose, lists and ordered answers from categories, in a file or a DataFrame alike."""

from collections.abc import Sequence

from numpy.typing import NDArray

from mlcore.data.columns import Column

MARKED_AS_TEXT = "text_columns"
"""The key in a frame's `attrs` that lists the columns which are text, whatever they look like."""


def guess_column(name: str, words: Sequence[str], counts: NDArray) -> Column:
    """Guess from a column's distinct strings, which are sorted, and how many rows have each."""
    if len(words) > counts.sum() / 2 and sum(word.count(" ") for word in words) > 2 * len(words):
        return Column(name, "text")
    return Column(name, "category", tuple(words))
