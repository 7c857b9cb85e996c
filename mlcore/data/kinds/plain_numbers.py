"""A shortcut for a CSV file's columns of plain numbers, which need no look at single cells.

It gives what `ColumnReader` would. A column with any cell that needs a second look, such as $5 or
007, is left to that.
"""

from collections.abc import Iterator, Sequence
from itertools import pairwise
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

from mlcore.data.cells import MOST_EXACT, DecimalMark, Numbers, Written
from mlcore.data.kinds.gaps import GAP_WORDS
from mlcore.data.kinds.numbers import MAY_BE_THOUSANDS

# Each call to Arrow or numpy costs some microseconds, so short columns are read many at a time.
_GROUP_CELLS = 2**17
# Most columns show what they are in their first rows, and then the rest need not be searched.
_FIRST_ROWS, _MORE_ROWS = 4, 1000
_GAPS = pa.array(sorted({*GAP_WORDS, "?"}))
_NUMBER = r"^[-+]?(\d+\.?\d*|\.\d+)([eE][-+]?\d+)?$"
_SPACE, _ZERO, _POINT, _COMMA = b" 0.,"


def plain_numbers(columns: Sequence[pa.ChunkedArray], delimiter: str) -> Iterator[Numbers | None]:
    """Yield each column of strings as numbers, or None if it is not plain."""
    n_rows = len(columns[0])
    n_together = max(1, _GROUP_CELLS // n_rows)
    for start in range(0, len(columns), n_together):
        together = columns[start : start + n_together]
        group = _Group(pa.concat_arrays([c for column in together for c in column.chunks]), n_rows)
        for strings, (values, mark) in zip(together, group.read(delimiter), strict=True):
            yield Numbers(values, n_rows, written=Written(strings, mark)) if mark else None


class _Group:
    """The cells of some columns, one column after another.

    An array about cells has shape (n_columns, n_rows), and one about columns (n_columns,).
    """

    def __init__(self, cells: pa.StringArray, n_rows: int) -> None:
        self.shape = len(cells) // n_rows, n_rows
        self._hold(cells)
        self.is_plain = np.ones(self.shape[0], bool)

    def read(self, delimiter: str) -> Iterator[tuple[Any, DecimalMark | None]]:
        """Yield each column's values and decimal mark. The mark is None if it is not plain."""
        self._rule_out_words(self._places(self.is_plain, _FIRST_ROWS))
        if not self.is_plain.any():
            return iter([(None, None)] * self.shape[0])
        if _SPACE in self.content:
            self._hold(pc.ascii_trim(self.cells, " "))
        last_digits = self._bytes_at(self.offsets[1:] - 1) - _ZERO
        is_filled = self.lengths > 0
        is_number = is_filled & (last_digits < 10)
        self._rule_out_words(np.flatnonzero(is_filled & ~is_number))
        has_point, has_comma = self._have(_POINT), self._have(_COMMA)
        self.is_plain &= ~(has_comma & (has_point | (delimiter == ",")))
        self._rule_out_codes(~has_point & ~has_comma)
        if self.lengths.max() == 1:  # As labels are.
            values = np.where(is_number, last_digits, np.nan)
        else:
            values = self._values(is_number, has_comma)
        largest = np.fmax(np.fmax.reduce(values, axis=1), -np.fmin.reduce(values, axis=1))
        self.is_plain &= largest < MOST_EXACT  # NaN, for a column of gaps alone, is not below it.
        is_decimal = self._show_decimals((has_point | has_comma) & self.is_plain)
        marks = np.select(
            [~self.is_plain, has_comma & is_decimal, has_comma, has_point & is_decimal, has_point],
            np.array([None, ",", None, ".", "doubtful point"], object),
            "none",
        )
        return zip(values, marks.tolist(), strict=True)

    def _hold(self, cells: pa.StringArray) -> None:
        """Look into Arrow's buffers: the cells' bytes end to end, and where each cell starts."""
        self.cells = cells
        self.offsets = np.frombuffer(cells.buffers()[1], np.int32)[: len(cells) + 1]
        self.lengths = np.diff(self.offsets).reshape(self.shape)
        self.content = bytes(cells.buffers()[2] or b"")[: self.offsets[-1]] or b"\0"
        self.bytes = np.frombuffer(self.content, np.uint8)

    def _bytes_at(self, places: NDArray[np.int32]) -> NDArray[np.uint8]:
        """Return a byte for each cell. That of an empty cell means nothing."""
        return self.bytes.take(places, mode="clip").reshape(self.shape)

    def _places(self, is_chosen: NDArray[np.bool_], n_rows: int) -> NDArray[np.intp]:
        """Return the places of the first cells of some columns."""
        starts = np.flatnonzero(is_chosen) * self.shape[1]
        return np.add.outer(starts, np.arange(min(n_rows, self.shape[1]))).ravel()

    def _have(self, byte: int) -> NDArray[np.bool_]:
        """Mark the columns in which a character occurs."""
        starts = self.offsets[:: self.shape[1]].tolist()
        return np.array([self.content.find(byte, *span) >= 0 for span in pairwise(starts)])

    def _rule_out_words(self, places: NDArray[np.intp]) -> None:
        """Give up each column in which one of these cells is no gap, and cannot be a number."""
        places = places[self.is_plain[places // self.shape[1]]]
        if len(places):
            encoded = self.cells.take(places).dictionary_encode()
            words = pc.utf8_lower(pc.ascii_trim(encoded.dictionary, " "))
            is_fit = pc.or_(
                pc.is_in(words, _GAPS), pc.match_substring_regex(words, r"^[-+.,\de]*\d$")
            )
            is_word = ~np.asarray(is_fit)[encoded.indices.to_numpy()]
            self.is_plain[places[is_word] // self.shape[1]] = False

    def _rule_out_codes(self, is_whole: NDArray[np.bool_]) -> None:
        """Give up each column of whole numbers in which one has a leading zero."""
        if (is_whole & self.is_plain).any() and (is_long := self.lengths > 1).any():
            first = self._bytes_at(self.offsets[:-1])
            self.is_plain &= ~(is_whole & ((first == _ZERO) & is_long).any(axis=1))

    def _values(self, is_number: NDArray[np.bool_], has_comma: NDArray[np.bool_]) -> Any:
        content = self.bytes
        if (has_comma & self.is_plain).any():
            content = np.where(content == _COMMA, np.uint8(_POINT), content)
        try:
            return self._cast(self._only(is_number, content))
        except pa.ArrowInvalid:  # Some cell is like 1-2, and the error does not say which.
            is_fit = pc.match_substring_regex(self._only(is_number, content), _NUMBER)
            self.is_plain &= np.asarray(is_fit.fill_null(True)).reshape(self.shape).all(axis=1)
            return self._cast(self._only(is_number, content))

    def _only(self, is_number: NDArray[np.bool_], content: NDArray[np.uint8]) -> pa.StringArray:
        """Return the cells with these bytes, and null but for the numbers of plain columns."""
        is_wanted = is_number if self.is_plain.all() else is_number & self.is_plain[:, np.newaxis]
        valid = np.packbits(is_wanted, bitorder="little")
        buffers = [pa.py_buffer(part) for part in (valid, self.offsets, content)]
        return pa.Array.from_buffers(pa.string(), len(self.cells), buffers)

    def _cast(self, cells: pa.StringArray) -> Any:
        return cells.cast(pa.float64()).to_numpy(zero_copy_only=False).reshape(self.shape)

    def _show_decimals(self, has_mark: NDArray[np.bool_]) -> NDArray[np.bool_]:
        """Mark the columns with a cell whose mark cannot part thousands, as that of 1.234 may."""
        is_decimal = np.zeros(self.shape[0], bool)
        for n_rows in (_FIRST_ROWS, _MORE_ROWS, self.shape[1]):
            if (is_open := has_mark & ~is_decimal).any():
                cells = self.cells.take(self._places(is_open, n_rows))
                shows = pc.and_not(
                    pc.match_substring_regex(cells, r"[.,]\d|\d[.,]"),
                    pc.match_substring_regex(cells, MAY_BE_THOUSANDS),
                )
                is_decimal[is_open] = np.asarray(shows).reshape(is_open.sum(), -1).any(axis=1)
        return is_decimal
