"""Users' tables and arrays as plain numbers, for training and for prediction."""

import zlib
from collections.abc import Collection, Iterator, Sequence
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
from numpy.typing import NDArray
from scipy import sparse

from mlcore.data.categories import category_name
from mlcore.data.columns import SEARCHED, Column
from mlcore.data.frame_strings import figures_among, read_figures
from mlcore.data.frames import as_decimals, as_pandas, plain
from mlcore.data.items import items_of
from mlcore.data.kinds.gaps import value_key
from mlcore.data.kinds.numbers import as_fractions, check_no_fractions
from mlcore.data.kinds.string_kinds import MARKED_AS_TEXT, guess_column
from mlcore.data.naming import CategoricalNamer, as_in_a_file, as_text, tidied
from mlcore.data.notation import Notation, notation_of, notations_of, was_read
from mlcore.data.spelling import spell
from mlcore.data.words import all_spaced
from mlcore.support.errors import DataError
from mlcore.support.limits import check_cells

Values = NDArray[Any] | pd.Categorical
"""One feature's values. They are categories, or else an array with NaN or None for a gap.

A date is its seconds since 1970, an ordered answer its rank, a text its `spaced` words, and a list
a set. A text with no words, an empty list and an answer outside the order are gaps.
"""

_TEXT = "text"
"""The name of a column of texts that comes without one."""


class EncodedFeatures(NamedTuple):
    """Training features. A category is its place in the column's list, and a gap is NaN.

    A text or a list is a checksum of its cell, until features/flags.py gives it its flags.
    """

    columns: tuple[Column, ...]
    matrix: sparse.csc_array
    n_words_passed_over: int = 0
    """The recurring words of its texts that have no column, as they said too little of a label."""

    def values(self, place: int) -> NDArray[np.float64]:
        """Return one column. Shape (n_rows,)."""
        rows, stored_values = self.stored(place)
        values = np.zeros(self.matrix.shape[0])
        values[rows] = stored_values
        return values

    def stored(self, place: int) -> tuple[NDArray[np.int32], NDArray[np.float64]]:
        """Return the rows in which a column is not 0, and its values there."""
        in_column = slice(self.matrix.indptr[place], self.matrix.indptr[place + 1])
        return self.matrix.indices[in_column], self.matrix.data[in_column]

    def columns_where(self, is_marked: NDArray[np.bool_]) -> NDArray[np.intp]:
        """Return the places of the columns that have a marked one of `matrix.data`."""
        return np.unique(self.matrix.indptr.searchsorted(np.flatnonzero(is_marked), "right") - 1)

    def rows(self, chosen: NDArray[np.intp]) -> "EncodedFeatures":
        if np.array_equal(chosen, np.arange(self.matrix.shape[0])):
            return self
        return self._replace(matrix=self.matrix[chosen])


def encode_features(X: Any) -> EncodedFeatures:
    """Encode a DataFrame, an array or a sparse matrix. Zeros take no room."""
    X = _two_dimensional(X)
    if 0 in X.shape:
        what = "sample" if X.shape[0] == 0 else "feature"
        raise DataError(f"Found 0 {what}(s) (shape={X.shape}) while a minimum of 1 is required.")
    if isinstance(X, pd.DataFrame):
        table = _encode_frame(X)
    else:
        columns = tuple(Column(name, "number") for name in _numbered("x", X.shape[1]))
        table = EncodedFeatures(columns, _compress(X))
    return _finite(table)


def encode_like(X: Any, columns: tuple[Column, ...]) -> EncodedFeatures:
    """Encode new rows as those of training were. A category that is new becomes -1."""
    X, places = _find(X, columns, [column.name for column in columns])
    are_plain = all(column.kind == "number" and not column.notation.gaps for column in columns)
    if are_plain and not isinstance(X, pd.DataFrame):
        return _finite(EncodedFeatures(columns, _compress(X)))
    X = pd.DataFrame(X.toarray() if sparse.issparse(X) else X)
    series = [cells for _, cells in X.items()]
    entries = [_entries_like(series[places[column.name]], column) for column in columns]
    return _finite(EncodedFeatures(columns, _join(entries, len(X))))


def encode_labels(Y: Any) -> tuple[tuple[str, ...], NDArray[np.bool_], NDArray[np.bool_]]:
    """Return the labels' names, which of them are on, and which of them are known."""
    named = isinstance(Y, pd.DataFrame)
    values = Y.toarray() if sparse.issparse(Y) else np.asarray(Y)
    if values.ndim != 2 or values.shape[1] == 0:
        raise DataError("The labels must be a table with a 0/1 column for each label.")
    names = _names(Y.columns, "y") if named else _numbered("y", values.shape[1])
    unknown = pd.isna(values)
    if unknown.any():
        values = np.where(unknown, 0, values)
    on = values == 1
    odd = ~on & (values != 0)
    if odd.any():
        row, label = np.argwhere(odd)[0]
        raise DataError(
            f"Label {names[label]!r} is {values[row].tolist()[label]!r} in row {row + 1}. "
            "A label is 0 or 1, or NaN if it is unknown."
        )
    return tuple(names), on, np.asarray(~unknown)


def read_features(
    X: Any, columns: Sequence[Column], wanted: Collection[str]
) -> tuple[int, Iterator[tuple[str, Values]]]:
    """Return the number of rows, and the wanted columns in turn, read as they were in training."""
    X, places = _find(X, columns, wanted)
    if sparse.issparse(X):
        X = sparse.csc_array(X)
    found = ((c.name, _read(_column(X, places[c.name]), c)) for c in columns if c.name in wanted)
    return X.shape[0], found


def to_seconds(dates: Any) -> Any:
    return np.asarray(dates, "datetime64[us]").astype(np.int64) / 1e6


def _find(X: Any, columns: Sequence[Column], wanted: Collection[str]) -> tuple[Any, dict[str, int]]:
    """Find a DataFrame's columns by name, and an array's by position."""
    names = [column.name for column in columns]
    X = _two_dimensional(X, only_name=names[0] if len(names) == 1 else None)
    if isinstance(X, pd.DataFrame) and not _are_places(X.columns):
        is_wanted = X.columns.map(str).isin(list(wanted))
        _names(X.columns[is_wanted], "x")  # Other columns may share a name, as none is read.
        given = [str(name) for name in X.columns.tolist()]
        # A model that was trained on an array knows no names to look for.
        if names != _numbered("x", X.shape[1]) or set(wanted) <= set(given):
            names = given
    elif X.shape[1] != len(columns):
        raise DataError(
            f"X has {X.shape[1]} features, but rulescope is expecting {len(columns)} features as "
            "input. Pass a DataFrame to match columns by name."
        )
    places = {name: place for place, name in enumerate(names)}
    if missing := [name for name in wanted if name not in places]:
        raise DataError(f"The model needs columns that are missing: {', '.join(sorted(missing))}.")
    return X, places


def _finite(table: EncodedFeatures) -> EncodedFeatures:
    infinite = np.isinf(table.matrix.data)
    if infinite.any():
        column = table.columns[table.columns_where(infinite)[0]]
        raise DataError(f"Column {column.name!r} holds infinity. Use a number, or NaN for a gap.")
    return table


def _two_dimensional(X: Any, only_name: str | None = None) -> Any:
    """One column of texts becomes a table. `only_name` is that of a model with a lone column."""
    X = as_pandas(X)
    if _is_column_of_texts(X):
        name = only_name or str(getattr(X, "name", None) or _TEXT)
        frame = pd.DataFrame({name: list(X)})
        frame.attrs[MARKED_AS_TEXT] = [name]
        return frame
    if not isinstance(X, pd.DataFrame) and not sparse.issparse(X):
        array = np.asarray(X)
        # numpy would turn a list's numbers into text if the list holds any.
        X = np.array(X, dtype=object) if array.dtype.kind in "US" else array
    if X.ndim != 2:
        raise DataError(
            f"X must be a table of rows and columns, but its shape is {X.shape}. "
            "Reshape your data: one row is [[a, b, c]]."
        )
    if isinstance(X, pd.DataFrame):
        return X
    if X.dtype.kind == "c":
        raise DataError("Complex data not supported.")
    return X if X.dtype.kind in "biuf" else pd.DataFrame(X)


def _is_column_of_texts(X: Any) -> bool:
    is_flat = isinstance(X, list | tuple | pd.Series) or getattr(X, "ndim", None) == 1
    if not is_flat or sparse.issparse(X):
        return False
    return pd.api.types.infer_dtype(pd.Series(list(X), dtype=object).dropna()) == "string"


def _are_places(index: pd.Index) -> bool:
    """pandas also makes a RangeIndex of names such as 2022, 2023 and 2024."""
    return isinstance(index, pd.RangeIndex) and index.equals(pd.RangeIndex(len(index)))


def _numbered(prefix: str, count: int) -> list[str]:
    return [f"{prefix}{place}" for place in range(count)]


def _names(index: pd.Index, prefix: str) -> list[str]:
    if _are_places(index):
        return _numbered(prefix, len(index))
    names = [str(name) for name in index.tolist()]
    if len(set(names)) < len(names):
        twice = pd.Index(names)[pd.Index(names).duplicated()][0]
        raise DataError(f"Two columns are named {twice!r}. Give each a name of its own.")
    return names


def _compress(X: Any) -> sparse.csc_array:
    if sparse.issparse(X):
        matrix = sparse.csc_array(X, copy=X.format == "csc")
        matrix.data = as_decimals(matrix.data).astype(np.float64, copy=False)
        matrix.sum_duplicates()
        return matrix
    stored = np.ascontiguousarray(X.T != 0)
    rows = np.broadcast_to(np.arange(len(X), dtype=np.int32), stored.shape)[stored]
    return _assemble(as_decimals(X.T[stored]), rows, np.count_nonzero(stored, axis=1), len(X))


def _assemble(values: Any, rows: Any, lengths: Any, n_rows: int) -> sparse.csc_array:
    starts = np.concatenate([[0], np.cumsum(lengths)]).astype(np.int32)
    return sparse.csc_array((values, rows, starts), (n_rows, len(lengths)), dtype=np.float64)


def _encode_frame(X: pd.DataFrame) -> EncodedFeatures:
    names, notations = _names(X.columns, "x"), notations_of(X)
    if all(
        isinstance(kind, np.dtype) and (kind.kind in "biu" or kind == "f8") for kind in X.dtypes
    ):
        columns = [Column(name, "number", (), notations.get(name, Notation())) for name in names]
        return EncodedFeatures(tuple(columns), _compress(X.to_numpy(np.float64)))
    arrays = dict(zip(names, _arrays(X), strict=True))
    marked = set(X.attrs.get(MARKED_AS_TEXT, ()))
    strings = {n: array for n, array in arrays.items() if n not in marked and _holds_strings(array)}
    for name, (values, notation) in figures_among(strings, len(X)).items():
        arrays[name], notations[name] = values, notation
    columns, entries = [], []
    is_read = was_read(X)
    namer = CategoricalNamer(is_read)
    for name, array in arrays.items():
        if name in marked:
            column, numbers = _encode_as(Column(name, "text"), array)
        elif _is_sparse(array):
            column, numbers = Column(name, "number"), array
        elif isinstance(array, pd.Categorical) and not array.ordered:
            words, codes = namer.words_and_codes(array)
            column, numbers = Column(name, "category", words), _codes_as_numbers(codes)
        else:
            column, numbers = _encode_array(name, array, is_read)
        columns.append(column._replace(notation=notations[name]) if name in notations else column)
        entries.append(_entries(numbers))
    return EncodedFeatures(tuple(columns), _join(entries, len(X)))


def _arrays(X: pd.DataFrame) -> Iterator[Any]:
    bare = X.copy(deep=False)
    bare.attrs = {}  # pandas would copy them for each column.
    for _, given in bare.items():  # noqa: PERF102 (A frame's `values` are no columns.)
        series = plain(given) if isinstance(given.dtype, pd.ArrowDtype) else given
        yield series.to_numpy() if isinstance(series.dtype, np.dtype) else series.array


def _holds_strings(array: Any) -> bool:
    if isinstance(array, pd.Categorical) or array.dtype.kind != "O" or _holds_lists(array):
        return False
    return isinstance(array.dtype, pd.StringDtype) or any(isinstance(cell, str) for cell in array)


def _is_sparse(array: Any) -> bool:
    return isinstance(array, pd.arrays.SparseArray) and array.fill_value == 0


def _entries(numbers: Any) -> tuple[Any, Any]:
    """Return the rows in which a column is not zero, and its values there."""
    if _is_sparse(numbers):
        return numbers.sp_index.indices, as_decimals(numbers.sp_values)
    (stored,) = (numbers != 0).nonzero()  # That is quicker on flags than on floats.
    return stored, numbers[stored]


def _entries_like(series: pd.Series, column: Column) -> tuple[Any, Any]:
    needs_no_reading = not column.notation.gaps and not _are_fractions_to_it(series, column)
    if column.kind == "number" and _is_sparse(series.array) and needs_no_reading:
        return _entries(series.array)
    values = _encode_as(column, series)[1]
    if isinstance(values, pd.Categorical):
        codes = pd.Index(column.categories, dtype=object).get_indexer(values.categories)
        values = np.append(codes, np.nan)[values.codes]
    return _entries(values)


def _join(entries: list[tuple[Any, Any]], n_rows: int) -> sparse.csc_array:
    rows, values = zip(*entries, strict=True)
    lengths = [len(stored) for stored in rows]
    return _assemble(np.concatenate(values), np.concatenate(rows, dtype=np.int32), lengths, n_rows)


def _encode_array(name: str, array: Any, is_read: bool) -> tuple[Column, NDArray[np.float64]]:
    """Encode anything but plain categories. `is_read` says that it came from our reader."""
    if isinstance(array, np.ndarray) and array.dtype.kind in "biuf":
        return Column(name, "number"), as_decimals(array).astype(np.float64)
    if not isinstance(array, pd.Categorical):
        if _holds_lists(array):
            cells = pd.Series(array).dropna().tolist()
            items = set[str]().union(*(items_of(cell, ()) for cell in cells))
            return _encode_as(Column(name, "list", tuple(sorted(items))), array)
        if (series := plain(pd.Series(array))).dtype.kind in "biufM":
            return _encode_as(
                Column(name, "date" if series.dtype.kind == "M" else "number"), series
            )
    text = as_text(array)
    is_final = is_read and isinstance(array, pd.Categorical)
    text = text if is_final else tidied(text)
    codes, words = text.codes, tuple(text.categories.tolist())
    if not isinstance(array, pd.Categorical):
        column = guess_column(name, words, np.bincount(codes[codes >= 0], minlength=len(words)))
    else:
        answers = [*map(category_name, array.categories.tolist())]
        order = answers if is_final else filter(None, map(as_in_a_file, answers))
        column = Column(name, "ordered", tuple(dict.fromkeys(order)))
    if column.kind == "category":
        return column._replace(categories=words), _codes_as_numbers(codes)
    return _encode_as(column, text)


def _codes_as_numbers(codes: NDArray[Any]) -> NDArray[np.float64]:
    numbers = codes.astype(np.float64)
    numbers[codes < 0] = np.nan
    return numbers


def _holds_lists(array: Any) -> bool:
    if isinstance(array.dtype, pd.StringDtype) or array.dtype.kind != "O":
        return False
    return any(isinstance(cell, list | tuple | set | frozenset | np.ndarray) for cell in array)


def _encode_as(column: Column, array: Any) -> tuple[Column, Any]:
    values = _read(array if isinstance(array, pd.Series) else pd.Series(array), column)
    if column.kind in SEARCHED:
        values = np.array([np.nan if cell is None else _checksum(cell) for cell in values], float)
    return column, values


def _checksum(cell: str | set[str]) -> int:
    spelt = cell if isinstance(cell, str) else "\n".join(sorted(cell))
    return zlib.crc32(spelt.encode(errors="replace"))


def _column(X: Any, place: int) -> pd.Series:
    if isinstance(X, pd.DataFrame):
        return X.iloc[:, place]
    return pd.Series(X[:, [place]].toarray().ravel() if sparse.issparse(X) else X[:, place])


def _row(place: int) -> str:
    return f"Row {place + 1}"


def _read(series: pd.Series, column: Column) -> Values:
    if column.notation.gaps:
        series = _with_gaps(series, column.notation.gaps)
    if column.kind in ("number", "date"):
        return _figures(series, column)
    if column.kind == "category":
        return tidied(as_text(series.array, column), column.categories)
    if column.kind in SEARCHED:
        lengths = (len(cell) if isinstance(cell, str) else 0 for cell in series.tolist())
        check_cells(column.name, lengths, "characters", _row)
    if column.kind == "list":
        known, is_gap = set(column.categories), series.isna().tolist()
        cells = zip(series.tolist(), is_gap, strict=True)
        lists = [set() if gap else items_of(cell, known) for cell, gap in cells]
        check_cells(column.name, map(len, lists), "items", _row)
        return np.array([items or None for items in lists], object)
    if column.kind == "text":
        text = as_text(series.array)
        distinct = [
            None if words == " " else words for words in all_spaced(text.categories.tolist())
        ]
        return np.array([*distinct, None], object)[text.codes]
    text = tidied(as_text(series.array, column), column.categories)
    ranks = pd.Index(column.categories, dtype=object).get_indexer(text.categories)
    return np.append(np.where(ranks < 0, np.nan, ranks), np.nan)[text.codes]


def _with_gaps(series: pd.Series, values: Collection[str]) -> pd.Series:
    keys = set(map(value_key, values))
    codes, words = pd.factorize(series.astype(object).map(spell, na_action="ignore"))
    is_named = np.array([*(value_key(word) in keys for word in words), False])[codes]
    return series.astype(object).mask(is_named, None) if is_named.any() else series


def _are_fractions_to_it(series: pd.Series, column: Column) -> bool:
    """Whether a workbook's 45% was read as 45, for a model that knows the column as 0.45."""
    return column.notation.unit != "%" and notation_of(series).is_fraction


def _figures(series: pd.Series, column: Column) -> NDArray[np.float64]:
    """Return numbers, or dates as their seconds. Shape (n_rows,)."""
    are_fractions = _are_fractions_to_it(series, column)
    if column.notation.exceeds_one and series.dtype.kind == "f" and not notation_of(series).unit:
        check_no_fractions(
            column.name, series.to_numpy(np.float64, na_value=np.nan), column.notation
        )
    try:
        series = plain(series)
        if series.dtype.kind == "O" and len(series):
            series = pd.Series(read_figures(series.array, column))
        if column.kind == "number":
            numbers = series.to_numpy(np.float64, na_value=np.nan)
            return as_fractions(numbers) if are_fractions else numbers
        dates = pd.to_datetime(series, utc=True, format="ISO8601").dt.tz_localize(None)
        return np.where(dates.isna(), np.nan, to_seconds(dates))
    except (TypeError, ValueError) as error:
        message = f"Column {column.name!r} must hold {column.kind}s: {error}"
        raise DataError(message, column=column.name, line=getattr(error, "line", None)) from error


def columns_of(X: pd.DataFrame) -> tuple[Column, ...]:
    """Describe a data set's features, reading no more of its rows than that takes."""
    # Only a list's items are found in the rows. Categories are in a column's type.
    has_lists = any(map(pd.api.types.is_object_dtype, X.dtypes))
    return encode_features(X if has_lists else X[:1]).columns
