"""Text, lists and ordered answers, from a file to a data set and back from a store."""

import io
import pickle

import numpy as np
import pandas as pd
import pytest

from mlcore.data import snapshot
from mlcore.data.columns import Column
from mlcore.data.encoding import encode_features
from mlcore.data.samples import load_sample
from mlcore.evaluation.telling_words import telling_words

from .reading import column, options, read, refusal, said, source, values

NOTES = [f"parcel {n} came late and the box was torn" for n in range(30)]
TOOLS = ["Go;C", "C; Go", "Rust;C", "Go", "Rust", "NA", ""]
GRADES = ["poor", "fair", "good"]


def kinds_in_training(data):
    return {own.name: own.kind for own in encode_features(data.X).columns}


def test_prose_is_a_feature_and_a_reference_is_not():
    rows = [f"k{n}x,{note},{n % 2},{n % 3 // 2}" for n, note in enumerate(NOTES)]
    data = read("\n".join(["ref,note,a,b", *rows]))
    assert values(data.X) == {"note": NOTES}
    assert list(data.aside) == ["ref"]
    assert "Read as text" in said(data)


@pytest.mark.parametrize(
    "frame", ["我想取消昨天的第{}个订单", "我的iPhone{}充电很慢", "สั่งไป{}วันแล้วยังไม่มา"]
)
def test_a_script_without_spaces_is_text(frame):
    assert kinds_in_training(column([frame.format(n) for n in range(30)]))["x"] == "text"


def test_telling_words_are_found_without_spaces_and_not_in_markup():
    rows = [
        f"<b>第{n}次点的菜很{'好吃' if n % 2 else '咸'}</b>{'<br>' * (n % 2)},{n % 2}"
        for n in range(40)
    ]
    data = read("\n".join(["review,good", *rows]))
    found = telling_words(data, "review", np.arange(40))["good"]
    assert "好吃" in found
    assert "br" not in found


def test_a_list_is_its_items_and_prints_as_it_was_written():
    cells = column(TOOLS).X["x"]
    assert cells.tolist() == [("C", "Go"), ("C", "Go"), ("C", "Rust"), ("Go",), ("Rust",), (), None]
    assert [*map(str, pickle.loads(pickle.dumps(cells))[:-1])] == TOOLS[:-1]


def test_ages_with_a_unit_and_counts_with_an_open_end_are_in_order():
    assert list(column(["060Y", "009Y", "101Y"]).X["x"].cat.categories) == ["009Y", "060Y", "101Y"]
    counts = column(["2", "0", "3+", "1", "NA"]).X["x"]
    assert counts.cat.ordered
    assert counts.cat.codes.tolist() == [2, 0, 3, 1, -1]


@pytest.mark.parametrize(
    ("cells", "kind", "expected"),
    [
        (NOTES, "category", "category"),
        (["red", "blue"], "text", "text"),
        (["12", "7"], "text", "text"),
        (TOOLS, "category", "category"),
        (["1,2", "3"], "list", "list"),
        (["10", "9"], "ordered", "ordered"),
        (["1-2", "3-4", "5-6"], "category", "category"),
        (["good", "poor"], GRADES, "ordered"),
    ],
)
def test_a_chosen_kind_reaches_the_learner_and_survives_storing(cells, kind, expected):
    data = column(cells, kinds={"x": kind}, keep=["x"])
    again = snapshot.from_arrays(snapshot.to_arrays(data))
    assert data.reading.kinds["x"] == kinds_in_training(data)["x"] == expected
    assert encode_features(again.X).columns == encode_features(data.X).columns
    assert [*map(str, again.X["x"])] == [*map(str, data.X["x"])]


def test_an_order_must_place_every_answer_once():
    assert "line 3" in refusal(column, ["good", "great"], kinds={"x": GRADES})
    assert "twice" in refusal(column, ["good"], kinds={"x": [*GRADES, "good"]})
    assert "lowest first" in refusal(column, ["good", "poor"], kinds={"x": "ordered"})


def test_parquet_keeps_its_lists_and_its_orders():
    frame = pd.DataFrame({"tools": [["Go", "C, C++"], [], None, ["Go"]], "a": [1, 0, 1, 0]})
    frame.insert(0, "health", pd.Categorical(["good", "poor", None, "good"], GRADES, ordered=True))
    frame.to_parquet(buffer := io.BytesIO())
    data = read(buffer.getvalue(), "a", "t.parquet")
    assert list(data.X["health"].cat.categories) == GRADES
    assert data.X["health"].cat.codes.tolist() == [2, 0, -1, 2]
    assert data.X["tools"].tolist() == [("C, C++", "Go"), (), None, ("Go",)]


def test_rows_to_predict_are_read_by_the_models_kinds():
    columns = [
        Column("note", "text"),
        Column("tools", "list", ("C, C++", "Go")),
        Column("health", "ordered", tuple(GRADES)),
        Column("whole", "category", ("a;b", "b")),
    ]
    text = 'note,tools,health,whole\n007,"C, C++",Good,a;b\nhi,Go;Zig,great,b\n'
    data = source(text).rows(columns, ["a"], options())
    assert data.X["note"].tolist() == ["007", "hi"]
    assert data.X["tools"].tolist() == [("C, C++",), ("Go", "Zig")]
    assert data.X["health"].cat.codes.tolist() == [2, -1]
    assert data.X["whole"].tolist() == ["a;b", "b"]
    assert "'Zig' in 'tools'" in said(data)
    assert "'great' in 'health'" in said(data)


def test_a_labels_telling_words_come_from_the_given_rows():
    data = load_sample("banking")
    assert telling_words(data, "text", np.arange(len(data.Y)))["overdraft"][0] == "overdraft"
    without = np.flatnonzero(data.Y["overdraft"] == 0)
    assert telling_words(data, "text", without)["overdraft"] == []
