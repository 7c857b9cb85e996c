"""Finding the columns that hold only plain numbers and gaps, and reading them in bulk."""

from collections import defaultdict
from collections.abc import Iterator
from typing import Any, NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

from mlcore.data.formats.blocks import bytes_of, offsets_of
from mlcore.data.formats.likeness import is_gap
from mlcore.data.formats.raw_table import MOST_EXACT, Mark

_PLAIN = r"^[-+]?(\d+[{marks}]?\d*|[{marks}]\d+)([eE][-+]?\d+)?$"
_SPACE, _ZERO, _POINT, _COMMA = b" 0.,"
_MARKS: dict[tuple[Any, ...], Mark] = {
    (): "none",
    ((".", False),): "doubtful point",
    ((".", True),): ".",
    ((",", True),): ",",
}
"""By the marks that a column has, each with whether it is surely a decimal mark."""


class PlainColumn(NamedTuple):
    values: NDArray[np.float64]
    gap_words: tuple[str, ...]
    mark: Mark


class PlainColumns:
    """A column is given up at its first cell that needs a second look, such as $5 or 007."""

    def __init__(self, width: int, separator: str) -> None:
        self.is_plain = np.ones(width, bool)
        marks = ".,".replace(separator, "")
        self._has = {mark: np.zeros(width, bool) for mark in marks}
        self._is_decimal = {mark: np.zeros(width, bool) for mark in marks}
        self._gaps: dict[str, NDArray[np.bool_]] = defaultdict(lambda: np.zeros(width, bool))
        self._parts: list[tuple[NDArray[np.bool_], NDArray[np.float64]]] = []

    def add(self, cells: pa.StringArray) -> None:
        """Take whole rows of cells, row after row."""
        if not self.is_plain.any():
            return
        shape = -1, len(self.is_plain)
        lengths, first, second, last = (own.reshape(shape) for own in _outer_bytes(cells))
        if (((first == _SPACE) | (last == _SPACE)) & (lengths > 0) & self.is_plain).any():
            cells = pc.ascii_trim(cells, " ")
            lengths, first, second, last = (own.reshape(shape) for own in _outer_bytes(cells))
        is_number = (last - _ZERO < 10) & (lengths > 0)
        self._note_gaps(cells, np.flatnonzero(~is_number & self.is_plain))
        is_code = (first == _ZERO) & (second - _ZERO < 10) & (lengths > 1)
        self.is_plain &= ~_any_by_column(is_code)
        text = bytes_of(cells)
        marks = [mark for mark in self._has if (text == ord(mark)).any()]
        if "," in marks:
            text = text + (text == _COMMA) * np.uint8(_POINT - _COMMA)
        try:
            values = _cast(cells, text, is_number & self.is_plain)
        except pa.ArrowInvalid:
            pattern = _PLAIN.format(marks="." + "".join(marks))
            is_fit = np.asarray(pc.match_substring_regex(cells, pattern)).reshape(shape)
            self.is_plain &= ~_any_by_column(is_number & ~is_fit)
            values = _cast(cells, text, is_number & self.is_plain)
        for mark in marks:
            may_have = is_number & ((lengths > 2) | (first == ord(mark)))
            places = np.flatnonzero(may_have & self.is_plain & ~self._is_decimal[mark])
            self._note_mark(mark, cells.take(places), places, values.ravel()[places])
        kept = self.is_plain.copy()
        self._parts.append((kept, values if kept.all() else values[:, kept]))

    def columns(self) -> Iterator[tuple[int, PlainColumn]]:
        """Yield each with its place. This empties what was added."""
        places = np.flatnonzero(self.is_plain)
        end = sum(len(part) for _, part in self._parts)
        values = np.empty((len(places), end))
        while self._parts:
            kept, part = self._parts.pop()
            wanted = self.is_plain[kept]
            values[:, end - len(part) : end] = (part if wanted.all() else part[:, wanted]).T
            end -= len(part)
        for place, own in zip(places.tolist(), values, strict=True):
            # NaN, for a column of gaps alone, is not below it either.
            is_exact = max(np.fmax.reduce(own), -np.fmin.reduce(own)) < MOST_EXACT
            if is_exact and (mark := self._mark(place)):
                gap_words = tuple(word for word, has in self._gaps.items() if has[place])
                yield place, PlainColumn(own, gap_words, mark)

    def _mark(self, place: int) -> Mark | None:
        marks = [
            (mark, self._is_decimal[mark][place]) for mark, has in self._has.items() if has[place]
        ]
        return _MARKS.get(tuple(marks))

    def _note_gaps(self, cells: pa.StringArray, places: NDArray[np.intp]) -> None:
        encoded = cells.take(places).dictionary_encode()
        codes, columns = encoded.indices.to_numpy(), places % len(self.is_plain)
        is_other = np.ones(len(codes), bool)
        for code, word in enumerate(encoded.dictionary.to_pylist()):
            if is_gap(word):
                self._gaps[word][columns[codes == code]] = True
                is_other &= codes != code
        self.is_plain[columns[is_other]] = False

    def _note_mark(self, mark: str, cells: pa.StringArray, places: Any, values: Any) -> None:
        """The point of 1.234 may part thousands, unless another cell shows that it cannot."""
        starts, columns = pc.find_substring(cells, mark).to_numpy(), places % len(self.is_plain)
        may_part = (
            (np.diff(offsets_of(cells)) - starts == 4) & (abs(values) >= 1) & (abs(values) < 1000)
        )
        self._has[mark][columns[starts >= 0]] = True
        self._is_decimal[mark][columns[(starts >= 0) & ~may_part]] = True


def _outer_bytes(cells: pa.StringArray) -> tuple[NDArray[Any], ...]:
    """Each cell's length, and its first, second and last byte if it is long enough."""
    text, offsets = bytes_of(cells), offsets_of(cells).astype(np.intp)
    places = offsets[:-1], offsets[:-1] + 1, offsets[1:] - 1
    return np.diff(offsets_of(cells)), *(text.take(own, mode="clip") for own in places)


def _any_by_column(marks: NDArray[np.bool_]) -> Any:
    return marks.any() and marks.any(axis=0)


def _cast(cells: pa.StringArray, text: Any, is_wanted: NDArray[np.bool_]) -> NDArray[np.float64]:
    """Read the wanted cells, with this text in place of their own. The others are NaN."""
    valid = None if is_wanted.all() else pa.py_buffer(np.packbits(is_wanted, bitorder="little"))
    buffers = [valid, pa.py_buffer(offsets_of(cells)), pa.py_buffer(text)]
    numbers = pa.Array.from_buffers(pa.string(), len(cells), buffers).cast(pa.float64())
    return numbers.to_numpy(zero_copy_only=False).reshape(is_wanted.shape)
