"""Next month's file, in which a rare label is absent, or the labels are written otherwise."""

import numpy as np
import pandas as pd
import pytest

from mlcore.data.reading.source import Source

from .reading import options, read, refusal, said, source, values

COLUMNS = {"a": [0, 1], "rare": [0, 0, 0, 1], "b": [1, 1, 0]}
TAGS = {"tags": ["a;b", "a", "", "rare;b", "b"]}
CLASSES = {"label": ["a", "b", "rare"]}
GRADES = {"label": ["1-5", "6-10", "11-20"]}


def table(columns):
    """Return 12 rows, in which each column's cells come round again and again."""
    cells = {name: np.resize(cells, 12) for name, cells in columns.items()}
    return pd.DataFrame({"x": np.arange(12) / 4, **cells}).to_csv(index=False)


def counts(data):
    assert data.labelled.all()
    return data.Y.sum().tolist()


@pytest.mark.parametrize("has_reading", [True, False])
@pytest.mark.parametrize(
    ("then", "now", "expected"),
    [
        (COLUMNS, COLUMNS | {"rare": 0}, [6, 0, 8]),
        (COLUMNS, {"a": [0, 1], "b": [1, 1, 0]}, [6, 0, 8]),
        (COLUMNS, {"tags": ["a;b", ""]}, [6, 0, 6]),
        (TAGS, {"tags": ["a;b", "a", ""]}, [8, 4, 0]),
        (TAGS, {"topics": ["a", "b", ""]}, [4, 4, 0]),
        (TAGS, {"tags": ["a|b", "a", ""]}, [8, 4, 0]),
        (TAGS, {"tags": ["A;B", "A", ""]}, [8, 4, 0]),
        (TAGS, {"topics": ["a;new", "newer;newest", "b;novel"]}, [4, 4, 0]),
        ({"tag_1": ["a", "b", "rare"], "tag_2": ["b", "", ""]}, {"tag_1": ["a", ""]}, [6, 0, 0]),
        (CLASSES, {"kind": ["a", "b"]}, [6, 6, 0]),
        ({"label": [1, 2, 3]}, {"label": [1, 2]}, [6, 6, 0]),
        (GRADES, {"target": ["1-5", "6-10"]}, [6, 0]),
        ({"fraud": ["yes", "no"]}, {"fraud": "no"}, [0]),
        ({"fraud": ["yes", "no"]}, {"is_fraud": ["no", "no", "yes"]}, [4]),
    ],
)
def test_an_absent_label_is_in_no_row(then, now, expected, has_reading):
    old = read(table(then))
    known = {"like": old.reading} if has_reading else {"are_classes": "label" in then}
    assert counts(source(table(now)).rows([], list(old.Y), options(), **known)) == expected


def for_model(columns, labels=("a", "rare", "b"), like=None):
    return source(table(columns)).rows([], labels, options(), like)


def test_what_was_assumed_or_passed_over_is_said():
    assert "no row of t.csv, since they have no column" in said(for_model({"a": 1, "b": 0}))
    assert "does not know, and never gives: 'new'" in said(for_model({"t": ["a;new", "b"]}))
    assert "'tags' names none of the model's labels" in said(for_model({"tags": ["p;q", "q"]}))


def test_a_month_with_only_other_tags_has_none_of_the_models():
    like = read(table(TAGS)).reading
    assert counts(for_model({"tags": ["p;q", "q"]}, like=like)) == [0, 0, 0]
    assert not for_model({"tags": "to do"}, like=like).annotated.any()


def test_a_label_without_a_column_is_unknown_if_it_may_be_another_or_the_row_is_unlabelled():
    assert for_model({"a": 1, "b": 0, "seldom": [0, 1]}).Y.rare.isna().all()
    assert values(for_model({"a": ["0", "?"], "b": ["0", "?"]}).Y[:2])["rare"] == [0, None]


def test_features_are_not_taken_for_labels():
    like = read(table({"product": ["a", "b"], **TAGS}), "tags").reading
    assert not for_model({"product": ["a", "b"]}, like=like).annotated.any()
    assert counts(for_model({"product": ["a", "b"], "tags": ["a;new", ""]})) == [6, 0, 0]


def test_label_columns_beat_another_readers_column_of_tags():
    both = {"uses": ["p;q", "q"], **COLUMNS}
    assert counts(for_model(both, like=read(table(both), "uses").reading)) == [6, 3, 8]


def test_a_column_of_zeros_between_labels_is_a_label():
    assert list(read(table(COLUMNS | {"rare": 0})).Y) == ["a", "rare", "b"]


def with_test_file(then, now):
    return Source({"t.csv": table(then).encode()}, {"u.csv": table(now).encode()}).dataset(
        options()
    )


@pytest.mark.parametrize(
    ("then", "now"),
    [
        (COLUMNS, {"a": 1, "b": 0}),
        ({"a": ["x", ""], "rare": ["", "", "x"], "b": ["", "x"]}, {"a": "x", "b": ""}),
        ({"tag_1": ["a", "b", "rare"], "tag_2": ["b", "", ""]}, {"tag_1": "a"}),
    ],
)
def test_a_test_file_needs_no_column_for_an_absent_label(then, now):
    data = with_test_file(then, now)
    assert data.labelled.all()
    assert data.Y[12:].sum().to_dict() == {"a": 12, "rare": 0, "b": 0}


def test_a_test_file_needs_most_labels():
    assert "lacks columns that t.csv has: 'rare', 'b'" in refusal(with_test_file, COLUMNS, {"a": 1})


@pytest.mark.parametrize("choice", [{"weight": "w"}, {"drop": ["w"]}])
def test_leaving_a_column_out_makes_no_label_of_its_neighbour(choice):
    columns = {"police": ["yes", "no"], "w": [1, 2, 3], "fraud": ["no", "no", "yes"]}
    assert list(read(table(columns), **choice).Y) == ["fraud"]
    # Where the last column hid the labels, they are found once it is left out.
    both = choice | {"drop": [*choice.get("drop", ()), "batch"]}
    assert list(read(table(columns | {"batch": [5, 6, 7]}), **both).Y) == ["fraud"]


@pytest.mark.parametrize("choice", [{"weight": "w"}, {"drop": ["w"]}])
@pytest.mark.parametrize(
    ("order", "labels"),
    [
        ("w male smoker age a b", ["a", "b"]),
        ("w male smoker age a", ["a"]),
        ("w male smoker age label", ["bus", "car", "van"]),
        ("label age male smoker w", ["bus", "car", "van"]),
        ("tags age male smoker w", ["late", "lost"]),
    ],
)
def test_leaving_out_a_column_at_an_end_keeps_the_guess(order, labels, choice):
    cells = {
        "w": [1, 2, 3],
        "male": [0, 1],
        "smoker": [0, 0, 1],
        "age": [30, 40, 50, 60],
        "a": [0, 0, 0, 1],
        "b": [1, 1, 0],
        "label": ["bus", "car", "van"],
        "tags": ["late;lost", "late", "lost"],
    }
    frame = pd.DataFrame({name: np.resize(cells[name], 12) for name in order.split()})
    text = frame.to_csv(index=False)
    assert sorted(read(text).Y) == sorted(read(text, **choice).Y) == labels


def test_labels_that_a_left_out_column_hides_are_found():
    data = read("smoker,age,a,b,w\n" + "1,30,0,1,2\n0,40,1,0,3\n" * 5, weight="w")
    assert list(data.Y) == ["a", "b"]
