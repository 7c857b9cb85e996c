"""Finding the columns that hold only plain numbers and gaps, and reading them in bulk."""

from collections import defaultdict
from collections.abc import Iterator
from typing import Any, NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

from mlcore.data.formats.likeness import is_gap
from mlcore.data.formats.raw_table import MOST_EXACT, Points

_PLAIN = r"^[-+]?(\d+\.?\d*|\.\d+)([eE][-+]?\d+)?$"
_SPACE, _ZERO = b" 0"


class PlainColumn(NamedTuple):
    values: NDArray[np.float64]
    gap_words: tuple[str, ...]
    points: Points


class PlainColumns:
    """A column is given up at its first cell that needs a second look, such as $5 or 007."""

    def __init__(self, width: int) -> None:
        self._is_plain = np.ones(width, bool)
        self._has_point, self._has_decimals = np.zeros((2, width), bool)
        self._gaps: dict[str, NDArray[np.bool_]] = defaultdict(lambda: np.zeros(width, bool))
        self._parts: list[tuple[NDArray[np.bool_], NDArray[np.float64]]] = []

    def add(self, cells: pa.StringArray) -> None:
        """Take whole rows of cells, row after row."""
        if not self._is_plain.any():
            return
        shape = -1, len(self._is_plain)
        lengths, first, second, last = (own.reshape(shape) for own in _outer_bytes(cells))
        if (((first == _SPACE) | (last == _SPACE)) & (lengths > 0) & self._is_plain).any():
            cells = pc.ascii_trim(cells, " ")
            lengths, first, second, last = (own.reshape(shape) for own in _outer_bytes(cells))
        is_number = (last - _ZERO < 10) & (lengths > 0)
        self._note_gaps(cells, np.flatnonzero(~is_number & self._is_plain))
        is_code = (first == _ZERO) & (second - _ZERO < 10) & (lengths > 1)
        self._is_plain &= ~_any_by_column(is_code)
        try:
            values = _cast(cells, is_number & self._is_plain)
        except pa.ArrowInvalid:
            is_fit = np.asarray(pc.match_substring_regex(cells, _PLAIN)).reshape(shape)
            self._is_plain &= ~_any_by_column(is_number & ~is_fit)
            values = _cast(cells, is_number & self._is_plain)
        self._note_points(cells, lengths, values)
        kept = self._is_plain.copy()
        self._parts.append((kept, values if kept.all() else values[:, kept]))

    def columns(self) -> Iterator[tuple[int, PlainColumn]]:
        """Yield each with its place. This empties what was added."""
        places = np.flatnonzero(self._is_plain)
        if not (len(places) and self._parts):
            return
        end = sum(len(part) for _, part in self._parts)
        values = np.empty((len(places), end))
        while self._parts:
            kept, part = self._parts.pop()
            wanted = self._is_plain[kept]
            values[:, end - len(part) : end] = (part if wanted.all() else part[:, wanted]).T
            end -= len(part)
        # NaN, for a column of gaps alone, is not below it either.
        is_exact = np.maximum(np.fmax.reduce(values, 1), -np.fmin.reduce(values, 1)) < MOST_EXACT
        for place, own in zip(places[is_exact].tolist(), np.flatnonzero(is_exact), strict=True):
            gap_words = tuple(word for word, has in self._gaps.items() if has[place])
            points: Points = "doubtful" if self._has_point[place] else "none"
            points = "decimal" if self._has_decimals[place] else points
            yield place, PlainColumn(values[own], gap_words, points)

    def _note_gaps(self, cells: pa.StringArray, places: NDArray[np.intp]) -> None:
        encoded = cells.take(places).dictionary_encode()
        codes, columns = encoded.indices.to_numpy(), places % len(self._is_plain)
        is_other = np.ones(len(codes), bool)
        for code, word in enumerate(encoded.dictionary.to_pylist()):
            if is_gap(word):
                self._gaps[word][columns[codes == code]] = True
                is_other &= codes != code
        self._is_plain[columns[is_other]] = False

    def _note_points(self, cells: pa.StringArray, lengths: NDArray[Any], values: Any) -> None:
        """The point of 1.234 may part thousands, unless another cell shows that it cannot."""
        places = np.flatnonzero((lengths > 1) & self._is_plain & ~self._has_decimals)
        points = pc.find_substring(cells.take(places), ".").to_numpy()
        places, points = places[points >= 0], points[points >= 0]
        sizes, columns = np.abs(values.ravel()[places]), places % len(self._is_plain)
        may_part = (lengths.ravel()[places] - points == 4) & (sizes >= 1) & (sizes < 1000)
        self._has_point[columns[sizes >= 0]] = True
        self._has_decimals[columns[(sizes >= 0) & ~may_part]] = True


def _offsets(cells: pa.StringArray) -> NDArray[np.int32]:
    return np.frombuffer(cells.buffers()[1], np.int32)[cells.offset :][: len(cells) + 1]


def _text(cells: pa.StringArray) -> NDArray[np.uint8]:
    return np.frombuffer(cells.buffers()[2] or b"\0", np.uint8)


def _outer_bytes(cells: pa.StringArray) -> tuple[NDArray[Any], ...]:
    """Each cell's length, and its first, second and last byte if it is long enough."""
    text, offsets = _text(cells), _offsets(cells).astype(np.intp)
    places = offsets[:-1], offsets[:-1] + 1, offsets[1:] - 1
    return np.diff(_offsets(cells)), *(text.take(own, mode="clip") for own in places)


def _any_by_column(marks: NDArray[np.bool_]) -> Any:
    return marks.any() and marks.any(axis=0)


def _cast(cells: pa.StringArray, is_wanted: NDArray[np.bool_]) -> NDArray[np.float64]:
    """The other cells are NaN."""
    valid = None if is_wanted.all() else pa.py_buffer(np.packbits(is_wanted, bitorder="little"))
    buffers = [valid, pa.py_buffer(_offsets(cells)), pa.py_buffer(_text(cells))]
    numbers = pa.Array.from_buffers(pa.string(), len(cells), buffers).cast(pa.float64())
    return numbers.to_numpy(zero_copy_only=False).reshape(is_wanted.shape)
