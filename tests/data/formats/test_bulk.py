"""Reading in bulk gives what reading cell by cell does, wherever the blocks end."""

from dataclasses import asdict
from unittest.mock import patch

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from mlcore import DataError
from mlcore.data.cells import Numbers
from mlcore.data.columns import Column
from mlcore.data.formats import delimited
from mlcore.data.formats.files import File
from mlcore.data.formats.text import TextFile
from mlcore.data.layout import body
from mlcore.data.notation import notations_of
from mlcore.data.reading.source import Source

from ..reading import options, read, refusal, said, source, values

MANY = settings(max_examples=300, deadline=None, derandomize=True, database=None)
FAMILIES = [
    ["1", "0"],
    ["1.0", "0.0", ""],
    ["1", "", "?", "NA"],
    ["7", "12", "-3", "+4", " 5 ", "1e3", "NA"],
    ["1.234", "12.500", "7", ""],
    ["0.5", "1.234", "-2.25", ".5", "null"],
    ["0,5", "1,234", "-2,25", ",5", "3"],
    ["1,234", "12"],
]
ODD = ["007", "12345678901234567890", "inf", "1e999", "5.", "$5", "1-2", "soon", "1.5", "2,5", "-"]


@st.composite
def tables(draw):
    length, separator = draw(st.integers(1, 12)), draw(st.sampled_from(",;\t"))
    families = [*draw(st.lists(st.sampled_from(FAMILIES), min_size=2, max_size=2))]
    families += draw(st.lists(st.sampled_from(FAMILIES[:3]), min_size=2, max_size=2))
    rows = [[draw(st.sampled_from(family)) for family in families] for _ in range(length)]
    for row, place in draw(
        st.lists(st.tuples(st.sampled_from(rows), st.integers(0, 3)), max_size=2)
    ):
        row[place] = draw(st.sampled_from(ODD))
    quoted = ([f'"{cell}"' if separator in cell else cell for cell in row] for row in rows)
    return "\n".join(map(separator.join, ["xyab", *quoted])).encode()


def blocks_of(size):
    return patch.multiple(delimited, _BLOCK_CHARACTERS=size, _CHARACTERS_PER_COLUMN=0)


def outcome(reader):
    try:
        data = reader()
    except DataError as error:
        return str(error)
    frames = [values(frame) for frame in (data.X, data.Y, data.aside) if frame is not None]
    return frames, data.notices, asdict(data.reading), notations_of(data.X)


@pytest.mark.parametrize(
    "reader",
    [
        read,
        lambda text: read(text, -2, decimal=","),
        lambda text: read(text, "y", kinds={"x": "category"}),
        lambda text: source(text).rows([Column("x", "number")], ["a", "b"], options()),
        lambda text: Source({"t.csv": text}, {"u.csv": b"x;y;a;b\n0,5;2;1;0"}).dataset(options(-2)),
    ],
    ids=["guessed", "decimal comma", "as written", "to predict", "with a test file"],
)
@settings(MANY, max_examples=100)
@given(tables(), st.integers(1, 200))
def test_plain_numbers_are_read_as_words_would_be(reader, text, block_size):
    with blocks_of(block_size):
        in_bulk = outcome(lambda: reader(text))
    with patch.object(body, "plain_numbers", lambda columns, _: [None] * len(columns)):
        assert in_bulk == outcome(lambda: reader(text))


@MANY
@given(
    st.lists(st.sampled_from([*'a,,\n\n" é', "\r\n", '"b,\n""c"', '""', '"d"']), max_size=25),
    st.integers(1, 30),
)
def test_blocks_hold_the_rows_and_lines_that_the_csv_module_finds(pieces, block_size):
    text, dialect, width = (
        TextFile(File("t.csv", "".join(pieces).encode())),
        delimited.Dialect(),
        26,
    )

    def in_blocks():
        for grid in delimited.read_grids(text, dialect, 1, width):
            yield from grid.rows(np.arange(grid.n_rows))

    def found(rows):
        try:
            return [(line, [cell.strip() for cell in cells] or [""]) for line, cells in rows]
        except DataError as error:
            return str(error)

    with blocks_of(block_size):
        assert found(in_blocks()) == found(delimited.read_rows(text, dialect))


LONG = 'x,note,a,b\n0.5,"two\nlines",1,0\n\n' + "".join(
    f"{row}.25,k,{row % 2},{row // 2 % 2}\n" for row in range(2000)
)


@pytest.fixture
def small_blocks():
    with blocks_of(1000):
        yield


@pytest.mark.usefixtures("small_blocks")
@pytest.mark.parametrize(
    ("row", "words"),
    [
        ("soon,k,1,0", "'x' is 'soon'"),
        ("5,k,7.0,0", "the label 'a' is '7.0'"),
        ("5,k,1", "the row has 3 cells"),
        ("5,k,1,0,9", "the row has 5 cells"),
        ('5,"k,1,0', "a quote is opened"),
    ],
)
def test_a_fault_far_down_is_refused_with_its_line(row, words):
    assert f"line 2005: {words}" in refusal(read, f"{LONG}{row}\n" + "5,k,1,0\n" * 500, -2)


@pytest.mark.usefixtures("small_blocks")
def test_a_code_far_down_keeps_its_zeros():
    data = read("zip,a,b\n" + "90210,1,0\n10001,0,1\n" * 1000 + "02134,1,1\n", -2)
    assert list(data.X["zip"].cat.categories) == ["02134", "10001", "90210"]
    assert "look like codes" in said(data)


@pytest.mark.parametrize("marks", [",.", ";,"])
def test_a_table_of_numbers_is_split_once_and_makes_no_strings(marks):
    text = LONG.translate(str.maketrans(",.", marks))
    with patch.object(delimited, "read_grids", wraps=delimited.read_grids) as reading:
        opened = source(text)
        data = opened.dataset(options())
    assert reading.call_count == 1
    assert isinstance(opened.table(options()).columns["x"], Numbers)
    assert data.X["x"].tolist()[:3] == [0.5, 0.25, 1.25]


@pytest.mark.parametrize("labels", [-2, None])
def test_too_many_features_are_refused_before_the_body_is_read(labels, monkeypatch):
    monkeypatch.setattr("mlcore.support.limits.MAX_FEATURES", 3)
    text = "p,q,r,s,a,b\n" + "5,6,7,8,1,0\n5,6,7,8,0,1\n" * 100
    assert read(text, labels, drop=["p"]).X.shape == (200, 3)
    monkeypatch.delattr(delimited, "read_grids")
    assert "4 features are too many" in refusal(read, text, labels)


def test_many_distinct_words_are_still_tried_as_numbers_and_dates():
    rows = [
        f"${row}.50,2024-01-01 00:{row // 60:02}:{row % 60:02},k{row},1,0" for row in range(1500)
    ]
    data = read("\n".join(["paid,time,ref,a,b", *rows]), -2)
    assert data.reading.kinds == {"paid": "number", "time": "date", "ref": "category"}
    assert str(data.X["time"][61]) == "2024-01-01 00:01:01"
