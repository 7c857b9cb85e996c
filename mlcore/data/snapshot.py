"""A data set as plain arrays, which open without any reader or guess."""

import hashlib
import json
from collections.abc import Mapping
from typing import Any
from weakref import WeakKeyDictionary, WeakValueDictionary

import numpy as np
import pandas as pd
from scipy import sparse

from mlcore.data.cells import STRINGS, Cells, Dates, Numbers, Text
from mlcore.data.columns import Column, Kind
from mlcore.data.dataset import Dataset, Reading
from mlcore.data.encoding import encode_features
from mlcore.data.items import as_json
from mlcore.data.kinds.string_kinds import MARKED_AS_TEXT
from mlcore.data.kinds.to_frame import to_frame
from mlcore.data.notation import Notation, notations_of
from mlcore.data.notices import Notice
from mlcore.support.limits import check_size
from mlcore.support.npz import as_array

_digests: WeakKeyDictionary[Dataset, str] = WeakKeyDictionary()
_in_use: WeakValueDictionary[str, Dataset] = WeakValueDictionary()


def to_arrays(data: Dataset) -> dict[str, Any]:
    about: dict[str, Any] = {"name": data.name, "labels": list(data.Y), "notices": data.notices}
    about["reading"] = data.reading and vars(data.reading)
    # These two are written only where there are any, so that a table without keeps its digest.
    if details := {
        n: vars(notice) for n, notice in enumerate(data.notices) if isinstance(notice, Notice)
    }:
        about["notice details"] = details
    if notations := notations_of(data.X):
        about["notations"] = {name: notation.to_json() for name, notation in notations.items()}
    arrays = {"Y": data.Y.to_numpy()}
    if data.given_test is not None:
        arrays["given_test"] = data.given_test
    for part in ("X", "aside"):
        if (frame := getattr(data, part)) is not None:
            about[part], matrix = _encoded(frame)
            arrays[f"{part} values"] = matrix.data
            arrays[f"{part} rows"] = matrix.indices.astype(np.int32, copy=False)
            arrays[f"{part} starts"] = matrix.indptr.astype(np.int64)
    return {"about": as_array(about), **arrays}


def from_arrays(arrays: Mapping[str, Any]) -> Dataset:
    about, marks = json.loads(arrays["about"].tobytes()), arrays.get("given_test")
    Y = pd.DataFrame(arrays["Y"], columns=list(map(str, about["labels"])))

    notations = {
        name: Notation.from_json(entry) for name, entry in about.get("notations", {}).items()
    }

    def frame(part: str) -> pd.DataFrame:
        columns, stored = about[part], (arrays[f"{part} {n}"] for n in ("values", "rows", "starts"))
        matrix = sparse.csc_array(tuple(stored), (len(Y), len(columns)), np.float64)
        matrix.check_format()
        check_size("It", len(Y) * sum(kind != "number" for _, kind, _ in columns))
        return to_frame(_decoded(columns, matrix), len(Y), notations)

    details = about.get("notice details", {})
    return Dataset(
        str(about["name"]),
        frame("X"),
        Y,
        [
            _notice(str(sentence), details.get(str(n)))
            for n, sentence in enumerate(about["notices"])
        ],
        None if marks is None else marks.astype(bool).reshape(len(Y)),
        frame("aside") if "aside" in about else None,
        about["reading"] and Reading(**about["reading"]),
    )


def _notice(sentence: str, details: dict[str, Any] | None) -> str:
    return sentence if details is None else Notice.of(sentence, **details)


def digest_of(arrays: Mapping[str, Any]) -> str:
    digest = hashlib.sha256()
    for name, array in arrays.items():
        digest.update(f"{name}{array.shape}{array.dtype}".encode())
        digest.update(np.ascontiguousarray(array).data)
    return digest.hexdigest()[:32]


def digest(data: Dataset) -> str:
    """Name a data set by its content. It must not be changed afterwards."""
    if data not in _digests:
        _digests[data] = digest_of(to_arrays(data))
    return _digests[data]


def shared(data: Dataset) -> Dataset:
    """Return the one copy in memory of a data set, so that equal ones are the same object."""
    return _in_use.setdefault(digest(data), data)


def cells_in(frame: pd.DataFrame) -> dict[str, Cells]:
    """Return the columns from which `to_frame` makes a data set's `X` or `aside` again."""
    return _decoded(*_encoded(frame))


def _encoded(frame: pd.DataFrame) -> tuple[list[Any], sparse.csc_array]:
    """Return each column's name, kind and categories, and the values.

    A text, a list or an ordered answer is stored as a category is: by its place among all.
    """
    whole, coded = {}, frame.copy(deep=False)
    coded.attrs.pop(MARKED_AS_TEXT, None)
    for name, dtype in zip(frame.columns, frame.dtypes, strict=True):
        if dtype.kind in "biufM":
            continue
        array = frame[name].array
        if isinstance(array, pd.Categorical) and array.ordered:
            codes, whole[name] = array.codes, Column(name, "ordered", tuple(array.categories))
        elif name in frame.attrs.get(MARKED_AS_TEXT, ()):
            codes, texts = pd.factorize(array)
            whole[name] = Column(name, "text", tuple(texts.tolist()))
        elif pd.api.types.is_object_dtype(dtype) and all(
            isinstance(cell, tuple | None) for cell in array
        ):
            cells = [None if cell is None else as_json(str(cell), cell) for cell in array]
            codes, lists = pd.factorize(np.array(cells, object))
            whole[name] = Column(name, "list", tuple(lists.tolist()))
        else:
            continue
        coded[name] = np.where(codes < 0, np.nan, codes)
    columns, matrix, _ = encode_features(coded)
    return [whole.get(column.name, column)[:3] for column in columns], matrix


def _decoded(columns: list[Any], matrix: sparse.csc_array) -> dict[str, Cells]:
    spans = map(slice, matrix.indptr[:-1], matrix.indptr[1:])
    numbers = (Numbers(matrix.data[span], matrix.shape[0], matrix.indices[span]) for span in spans)
    named = zip(columns, numbers, strict=True)
    return {str(name): _cells(stored, *kind) for (name, *kind), stored in named}


def _cells(numbers: Numbers, kind: Kind, categories: list[str]) -> Cells:
    if kind == "number":
        return numbers
    if kind == "date":
        return Dates((numbers.dense() * 1e6).round().astype("datetime64[us]"))
    # As an index, a code that no category has raises an error.
    codes = np.r_[: len(categories), -1][np.nan_to_num(numbers.dense(), nan=-1).astype(int)]
    return Text(codes, np.array(categories, STRINGS), kind=kind)
