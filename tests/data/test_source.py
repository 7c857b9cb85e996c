import bz2
import gzip
import io
import tracemalloc

import openpyxl
import pandas as pd
import pytest

from mlcore import load_dataset
from mlcore.data.reading.source import Source
from mlcore.data.reading.training_rows import DROPPED
from mlcore.support import limits

from .reading import INPUTS, glance, options, read, refusal, said, source, values, zipped

CLEAN = (INPUTS / "clean.csv").read_text()
ARFF = (INPUTS / "labels-scattered.arff").read_bytes()
XML = (INPUTS / "labels-scattered.xml").read_bytes()


def workbook(**sheets):
    book, buffer = openpyxl.Workbook(), io.BytesIO()
    for name, cells in sheets.items():
        sheet = book.create_sheet(name)
        for place, value in cells.items():
            sheet[place] = value
    book.save(buffer)
    return buffer.getvalue()


SAVED_AS = {
    "tabs": CLEAN.replace(",", "\t"),
    "bars": CLEAN.replace(",", "|"),
    "padding": CLEAN.replace(",", " , "),
    "sep-line": "sep=;\n" + CLEAN.replace(",", ";").replace(".", ","),
    "utf-16": CLEAN.encode("utf-16"),
    "bom": CLEAN.encode("utf-8-sig"),
    "old-mac": CLEAN.replace("\n", "\r"),
    "details-above": "# Exported: 2024-01-01\nRows,4\n\n" + CLEAN,
    "group-names-above": "Ticket,,,Labels,,\n" + CLEAN,
    "trailing-separator": CLEAN.replace("\n", ",\n"),
    "offset": "".join(f",{line}\n" for line in CLEAN.splitlines()),
    "units": CLEAN.replace("refund\n", "refund\nd,EUR,,,,\n"),
    "total": CLEAN + "Total,1460.5,,2,2,1\n",
    "header-again": CLEAN.replace("7,", CLEAN.splitlines()[0] + "\n7,"),
    "gzip": gzip.compress(CLEAN.encode()),
    "bzip2": bz2.compress(CLEAN.encode()),
    "zip": zipped({"d/t.csv": CLEAN, "__MACOSX/d/._t.csv": "?", "README.txt": "Tickets"}),
}


@pytest.mark.parametrize("form", SAVED_AS)
def test_a_table_saved_another_way_reads_the_same(form):
    data, clean = read(SAVED_AS[form]), read(CLEAN)
    pd.testing.assert_frame_equal(data.X, clean.X)
    pd.testing.assert_frame_equal(data.Y, clean.Y)


@pytest.mark.parametrize(
    ("text", "words"),
    [
        ("x,a,b\n5,1,0\n6,1\n", "line 3: the row has 2 cells"),
        ('x,a,b\n"p,1,0\nq,1,0\n', "line 2: a quote"),
        ('x,a,b\np,1,0\n"q,1,0\n"r",1,0\n', "line 3: a quote"),
        ('x,a,b\n"two\nlines",1,0\nq,1,7\n', "line 4"),
        ("", "empty"),
    ],
)
def test_a_broken_table_is_refused_with_its_line(text, words):
    assert words in refusal(read, text, -2)


@pytest.mark.parametrize(
    ("word", "encoding"),
    [("\u2212240 \xb1", "utf-8"), ("\u5b57\xe9\u2705", "utf-8"), ("\xe9\u20ac", "cp1252")],
)
def test_text_that_is_not_prose_keeps_its_encoding(word, encoding):
    assert read(f"x,a,b\n{word},1,0\n".encode(encoding)).X["x"][0] == word


def test_a_table_without_a_header_keeps_its_first_row():
    data = read("5,2.5,1,0\n6,3.5,0,1\n")
    assert values(data.X) == {"column_1": [5, 6], "column_2": [2.5, 3.5]}
    assert data.reading.header_row == 0
    assert list(read("2023,2024,t\n5,6,p;q\n7,8,q\n").X) == ["2023", "2024"]


def test_a_first_row_with_gaps_is_not_taken_for_units():
    assert len(read("c,x,y,a,b\nweb,,n/a,x,\nshop,3,4,,x\n").X) == 2


def test_choices_can_be_corrected_on_one_source():
    opened = source("p,q,r,s\nx,g,a,b\n5,k,1,0\n6,k,0,1\n")
    assert glance(
        opened,
    ).top.loc[2].tolist() == ["x", "g", "a", "b"]
    assert list(opened.dataset(options(-2)).Y) == ["r", "s"]
    assert glance(opened, header_row=2).columns == ["x", "g", "a", "b"]
    data = opened.dataset(options(-2, header_row=2, kinds={"x": "category"}, drop=["g"]))
    assert values(data.X) == {"x": ["5", "6"]}
    assert values(data.aside) == {"g": ["k", "k"]}
    assert data.reading.left_out == {"g": DROPPED}
    assert data.reading.label_columns == ["a", "b"]
    assert "row 9" in refusal(opened.dataset, options(header_row=9))


def test_an_arff_without_its_xml_asks_for_it_or_for_labels():
    opened = source(ARFF, "t-train.arff")
    assert "t.xml" in refusal(opened.dataset, options())
    assert glance(
        opened,
    ).columns[:2] == ["billing", "days"]
    assert list(opened.dataset(options(["refund", "billing"])).Y) == ["refund", "billing"]


def test_the_users_labels_beat_the_xml_with_a_notice():
    data = Source({"t.arff": ARFF, "t.xml": XML}).dataset(options(["billing", "refund"]))
    assert list(data.Y) == ["billing", "refund"]
    assert "t.xml" in said(data)


def test_a_split_is_found_on_disk_and_in_an_archive(tmp_path):
    files = {"t-train.arff": ARFF, "t-test.arff": ARFF.rsplit(b"\n", 2)[0], "t.xml": XML}
    for name, content in files.items():
        (tmp_path / name).write_bytes(content)
    on_disk = load_dataset(tmp_path / "t-train.arff", test=tmp_path / "t-test.arff")
    for data in (on_disk, read(zipped(files), name="t.zip")):
        assert data.name == "t"
        assert data.given_test.tolist() == [False] * 4 + [True] * 3
        assert data.X["days"].tolist() == [3, 12, 7, 1, 3, 12, 7]


def test_a_test_file_is_read_like_the_training_file():
    def both(train, test, name="csv"):
        return Source({f"t.{name}": train}, {f"u.{name}": test}).dataset(options())

    data = both(b"c,t\n01,p;q\nx,q\ny,q\n", b"t,c\nr,01\n")
    assert values(data.X) == {"c": ["01", "x", "y", "01"]}
    assert values(data.Y) == {"p": [1, 0, 0, 0], "q": [1, 1, 1, 0], "r": [0, 0, 0, 1]}
    data = both(b"2 1:5\n", b"10 0:6\n", "svm")
    assert values(data.X) == {"feature_0": [0, 6], "feature_1": [5, 0]}
    assert values(data.Y) == {"label_2": [1, 0], "label_10": [0, 1]}
    assert "u.csv lacks columns that t.csv has: 'days', 'amount'" in refusal(
        both, CLEAN.encode(), b"x,y\n1,2\n"
    )
    assert "u.csv, line 3" in refusal(both, CLEAN.encode(), CLEAN.replace("240", "x").encode())


def test_the_largest_sheet_is_read_unless_one_is_chosen():
    small = {"A1": "y", "B1": "a", "A2": 7, "B2": 1}
    large = {"A1": "Title", "B3": "x", "C3": "a", "D3": "b", "B4": 1.234, "C4": True, "D4": 0}
    opened = source(workbook(small=small, large=large), "t.xlsx")
    data = opened.dataset(options())
    assert list(opened.document.sheets) == ["small", "large"]
    assert (data.reading.sheet, data.reading.header_row) == ("large", 3)
    assert values(data.X) == {"x": [1.234]}
    assert values(opened.dataset(options(sheet="small")).X) == {"y": [7]}
    assert "'small', 'large'" in refusal(opened.dataset, options(sheet="other"))


def test_only_a_sheets_text_can_have_thousands_points():
    head = {"A1": "x", "B1": "y", "C1": "a", "C2": 1, "C3": 0}
    cells = {"A2": "1.500", "A3": "7", "B2": 1.234, "B3": "2,5"}
    data = read(workbook(s=head | cells), name="t.xlsx")
    assert values(data.X) == {"x": [1500, 7], "y": [1.234, 2.5]}
    assert "row 2" in refusal(read, workbook(s=head | cells | {"B3": 2.5}), name="t.xlsx")


@pytest.mark.filterwarnings("error")
def test_the_outline_shows_ragged_rows():
    top = glance(
        source("Title\nx,a\n5,1\n"),
    ).top
    assert top.to_numpy().tolist() == [["Title", ""], ["x", "a"], ["5", "1"]]


def test_a_missing_file_and_a_crowded_archive_are_explained(tmp_path):
    assert "gone.csv cannot be read" in refusal(load_dataset, tmp_path / "gone.csv")
    assert "'a.csv', 'b.csv'" in refusal(source, zipped({"a.csv": CLEAN, "b.csv": CLEAN}))
    assert "no data file" in refusal(source, XML, "t.xml")


@pytest.mark.parametrize("pack", [gzip.compress, bz2.compress, lambda b: zipped({"t.csv": b})])
def test_unpacking_stops_at_the_limit(pack, monkeypatch):
    monkeypatch.setattr(limits, "MAX_BYTES", 10_000)
    assert "once unpacked" in refusal(source, pack(b"0" * 20_000))


@pytest.mark.parametrize("pack", [gzip.compress, bz2.compress])
def test_a_large_packed_file_is_measured_before_it_is_kept(pack, monkeypatch):
    monkeypatch.setattr("mlcore.data.formats.archives._UNMEASURED_BYTES", 4)
    assert read(pack(CLEAN.encode())).X.equals(read(CLEAN).X)
    monkeypatch.setattr(limits, "MAX_BYTES", 50 * 2**20)
    endless = pack(bytes(2**20)) * 2000
    tracemalloc.start()
    message, peak = refusal(source, endless), tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert "once unpacked" in message
    assert peak < 5 * 2**20


@pytest.mark.parametrize(
    ("name", "content", "words"),
    [
        ("t.txt", "1 2000000000 3\n0 1:1\n", "features are too many"),
        ("t.txt", "1 3 2000000000\n0 1:1\n", "labels are too many"),
        ("t.svm", "0 2000000000:1\n", "features are too many"),
        ("t.csv", "a," * 300_000, "columns are too many"),
        ("t.xlsx", workbook(far={"A1": 1, "XFD1048576": 1}), "once unpacked"),
    ],
    ids=range(5),
)
def test_sizes_past_the_limits_are_refused(name, content, words):
    assert words in refusal(read, content, name=name)


@pytest.mark.parametrize("name", ["t.arff", "t.svm"])
def test_sparse_files_are_never_made_dense(name):
    rows, width = 10_000, 2_000
    if name == "t.arff":
        head = "@relation 't: -C 1'\n" + "".join(
            f"@attribute a{j} real\n" for j in range(width + 1)
        )
        text = head + "@data\n" + "".join(f"{{{i % width + 1} 2}}\n" for i in range(rows))
    else:
        text = "".join(f"0 {i % width}:2\n" for i in range(rows))
    tracemalloc.start()
    data = read(text, name=name)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < rows * width
    assert set(data.X.dtypes) == {pd.SparseDtype(float, 0)}
    assert data.X.sparse.to_coo().sum() == 2 * rows
