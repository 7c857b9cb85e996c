"""Random tables, written by other libraries where there is one, read back equal."""

import gzip
import io
import json
import re
import sqlite3
from contextlib import closing, suppress
from datetime import datetime

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from sklearn.datasets import dump_svmlight_file

from mlcore import DataError
from mlcore.data.columns import Column

from ..reading import INPUTS, options, read, source, values

QUICK = settings(max_examples=40, deadline=None, derandomize=True, database=None)
WORDS = st.text("ab,;|'\"%{}?\\ \t\néß字", max_size=5).map("w{}w".format)
NUMBERS = st.integers(-9, 9) | st.floats(-1e12, 1e12).map(lambda x: float(f"{x:.14g}"))
DATES = st.datetimes(datetime(1950, 1, 1), datetime(2100, 1, 1)).map(
    lambda date: date.replace(microsecond=0)
)


@st.composite
def tables(draw):
    length = draw(st.integers(1, 6))
    names = draw(st.lists(WORDS, min_size=3, max_size=6, unique=True))

    def cells(kind):
        return [draw(kind)] + [draw(st.none() | kind) for _ in range(length - 1)]

    X = {name: cells(draw(st.sampled_from([WORDS, NUMBERS, DATES]))) for name in names[:-2]}
    Y = {name: [draw(st.integers(0, 1)) for _ in range(length)] for name in names[-2:]}
    return X, Y


def as_arff(columns, sparse):
    def spelt(value):
        if isinstance(value, str):
            return "'" + re.sub(r"['\\]", r"\\\g<0>", value).replace("\n", r"\n") + "'"
        return "?" if value is None else str(value).replace(" ", "T")

    lines, omitted = ["@relation t"], []
    for name, cells in columns.items():
        declared = "date" if isinstance(cells[0], datetime) else "numeric"
        if isinstance(cells[0], str):
            declared = "{" + ",".join(map(spelt, dict.fromkeys(filter(None, cells)))) + "}"
        omitted.append(cells[0] if isinstance(cells[0], str) else 0)
        lines.append(f"@attribute {spelt(name)} {declared}")
    lines.append("@data")
    for row in zip(*columns.values(), strict=True):
        entries = (f"{at} {spelt(v)}" for at, v in enumerate(row) if v != omitted[at])
        lines.append("{" + ",".join(entries) + "}" if sparse else ",".join(map(spelt, row)))
    return "\n".join(lines).encode()


def as_sqlite(columns):
    with closing(sqlite3.connect(":memory:")) as database:
        pd.DataFrame(columns).to_sql("t", database, index=False)
        return database.serialize()


def with_pandas(method, **options):
    def write(columns):
        buffer = io.BytesIO()
        getattr(pd.DataFrame(columns), method)(buffer, index=False, **options)
        return buffer.getvalue()

    return write


WRITERS = {
    "t.csv": with_pandas("to_csv"),
    "t.tsv": with_pandas("to_csv", sep="\t", encoding="utf-16"),
    "european.csv": with_pandas("to_csv", sep=";", decimal=","),
    "t.csv.gz": lambda columns: gzip.compress(with_pandas("to_csv")(columns), mtime=0),
    "t.xlsx": with_pandas("to_excel"),
    "t.parquet": with_pandas("to_parquet"),
    "t.jsonl": lambda columns: "\n".join(
        json.dumps(dict(zip(columns, row, strict=True)), default=str)
        for row in zip(*columns.values(), strict=True)
    ).encode(),
    "t.db": as_sqlite,
    "dense.arff": lambda columns: as_arff(columns, sparse=False),
    "sparse.arff": lambda columns: as_arff(columns, sparse=True),
}


@pytest.mark.parametrize("name", WRITERS)
@QUICK
@given(tables())
def test_tables_read_back_equal(name, table):
    X, Y = table
    data = read(WRITERS[name](X | Y), -2, name, decimal="," if "european" in name else None)
    assert (values(data.X), values(data.Y)) == (X, Y)


@pytest.mark.parametrize("form", ["from 0", "from 1", "extreme"])
@QUICK
@given(st.integers(0, 2**32 - 1), st.integers(1, 8), st.integers(1, 8))
def test_libsvm_reads_back_equal(form, seed, length, width):
    random = np.random.default_rng(seed)
    X = random.normal(size=(length, width)).round(6) * (random.random((length, width)) < 0.3)
    Y = (random.random((length, 3)) < 0.3).astype(int)
    X[0], Y[0] = 1, 1  # a file without sizes shows only what occurs
    buffer = io.BytesIO()
    buffer.write(f"{length} {width} 3\n".encode() if form == "extreme" else b"")
    dump_svmlight_file(X, Y, buffer, zero_based=form != "from 1", multilabel=True)
    data = read(buffer.getvalue(), name="t.txt")
    np.testing.assert_allclose(data.X.to_numpy(float), X, rtol=1e-14)
    np.testing.assert_array_equal(data.Y, Y)


TABLE = {
    "x": [1.5, None],
    "c": ["p q", "r"],
    "d": [datetime(2024, 1, 2)] * 2,
    "a": [1, 0],
    "b": [0, 1],
}
SAMPLES = {name: write(TABLE) for name, write in WRITERS.items()} | {
    name: (INPUTS / name).read_bytes() for name in ("extreme.txt", "spaces-after-commas.svm")
}
PIECES = st.binary(max_size=3) | st.sampled_from([*(bytes([b]) for b in b"\n ,:'\"{}?%-9"), b"inf"])


@pytest.mark.parametrize("name", SAMPLES)
@settings(QUICK, max_examples=100)
@given(st.lists(st.tuples(st.floats(0, 1), st.integers(0, 8), PIECES), min_size=1, max_size=4))
def test_mangled_files_raise_only_data_errors(name, edits):
    content = SAMPLES[name]
    for share, removed, piece in edits:
        at = int(share * len(content))
        content = content[:at] + piece + content[at + removed :]
    with suppress(DataError):
        data = read(content, -2, name)
        assert len(data.X) == len(data.Y) > 0
        assert not np.isinf(data.X.select_dtypes("number").to_numpy(float)).any()
    with suppress(DataError):
        assert list(source(content, name).rows([Column("x", "number")], ["a"], options()).X) == [
            "x"
        ]
