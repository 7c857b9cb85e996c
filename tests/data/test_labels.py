import numpy as np
import pytest

from .reading import read, refusal, said, values


@pytest.mark.parametrize(
    ("cells", "expected"),
    [
        (["1.0", "0.0", "1"], [1, 0, 1]),
        (["1", "-1", "1"], [1, 0, 1]),
        (["Y", "n", "y"], [1, 0, 1]),
        (["X", "", "x"], [1, 0, 1]),
        (["1", "", "1"], [1, 0, 1]),
        (["1", "", "0"], [1, None, 0]),
        (["x", "", "?"], [1, 0, None]),
    ],
)
def test_spellings_of_on_and_off(cells, expected):
    data = read("x,a,b\n" + "".join(f"5,{cell},0\n" for cell in cells), -2)
    assert values(data.Y)["a"] == expected
    assert (data.Y["a"].dtype == np.uint8) == (None not in expected)
    assert ("unknown" in said(data)) == (None in expected)


def test_minus_one_beside_zero_is_not_taken_for_off():
    assert "line 4" in refusal(read, "x,a,b\n5,1,0\n5,0,0\n5,-1,0\n", -2)


def test_an_empty_label_is_off_only_where_labels_are_ticked():
    assert values(read("x,a,b\n5,x,\n6,,\n", -2).Y)["b"] == [0, 0]
    assert values(read("x,a,b\n5,1,\n6,0,\n", -2).Y)["b"] == [None, None]


@pytest.mark.parametrize(
    "cell", ["b;a", "a | b", "a, b,", "['a', 'b']", '[""b"",""a""]', "[a, b]", "['a' 'b']"]
)
def test_spellings_of_a_list(cell):
    one = "['b']" if "[" in cell else "b"
    data = read(f'x,tags\n5,"{cell}"\n6,{one}\n7,\n8,?\n')
    assert values(data.Y) == {"a": [1, 0, 0, None], "b": [1, 1, 0, None]}
    assert data.reading.listing_column == "tags"


def test_a_lone_column_may_be_one_label_or_a_list():
    assert list(read("x,a\n5,1\n6,0\n", "a").Y) == ["a"]
    assert list(read("x,t\n5,p;q\n6,q\n", ["t"]).Y) == ["p", "q"]
    assert list(read("x,t\n5,p\n6,q\n", "t").Y) == ["p", "q"]


def test_labels_after_an_index_are_found():
    assert list(read(",a,b,x\n0,1,0,5\n1,0,1,7\n").Y) == ["a", "b"]


def test_an_empty_last_column_is_a_label_only_among_ticked_ones():
    assert list(read("x,a,b,notes\n5,1,0,\n6,0,1,\n").Y) == ["a", "b"]
    assert list(read("x,a,b,c\n5,x,,\n6,,x,\n").Y) == ["a", "b", "c"]


def test_places_and_decimal_commas_are_not_lists():
    text = 'x;city;a;b\n1,5;"Paris, France";1;0\n1;"Nice, France";0;1\n5,1;"Paris, Texas";0;1\n'
    assert list(read(text).Y) == ["a", "b"]


@pytest.mark.parametrize(
    ("text", "words"),
    [
        ("a,b,x,c,d\n1,0,5,0,1\n", ["'a', 'b'", "'c', 'd'"]),
        ("t,x,c,d\np;q,5,0,1\nq,5,0,1\n", ["'t'", "'c', 'd'"]),
        ("a,b,c\n1,0,1\n", ["every column"]),
        ("x,a,b,y\n5,1,0,6\n", ["on/off: 'a', 'b'"]),
        ("x,a,b,c\n5,1,0,1\n5,yse,0,1\n5,0,1,1\n", ["line 3", "'yse'"]),
        ("x,y\n5,6\n", ["could not be found", "'x', 'y'"]),
    ],
)
def test_an_unclear_guess_lists_the_candidates(text, words):
    message = refusal(read, text)
    assert all(word in message for word in words)


@pytest.mark.parametrize("labels", [0, 3, -3, [], ["x", "a", "b"]])
def test_a_choice_must_leave_labels_and_features(labels):
    assert "t.csv" in refusal(read, "x,a,b\n1,0,1\n", labels)


@pytest.mark.parametrize(
    ("rows", "labels"),
    [
        (["5,yes,x,", "6,no,,x"], ["b", "c"]),
        (["5,Yes,1,0", "6,no,0,0"], ["b", "c"]),
        (["5,YES,yes,no", "6,no,no,Yes"], ["a", "b", "c"]),
        (["5,1,true,yes", "6,0,false,no"], ["a", "b", "c"]),
        (["5,0,1,0", "6,0,0,1"], ["a", "b", "c"]),
    ],
)
@pytest.mark.parametrize("step", [1, -1])
def test_a_yes_or_no_feature_beside_the_labels_is_told_by_its_spelling(rows, labels, step):
    data = read("\n".join(",".join(row.split(",")[::step]) for row in ["x,a,b,c", *rows]))
    assert sorted(data.Y) == labels
    assert ("unlike the labels: 'a'" in said(data)) == ("a" not in labels)


def test_the_user_says_what_any_value_means():
    text = "x,a,b\n5,agree,2\n6,Disagree,\n7,unsure,1.0\n"
    assert "Say in the label values" in refusal(read, text, -2)
    meant = {"agree": "on", "disagree": "off", "unsure": "unknown", 2: "on", 1: "off", "": "off"}
    for labels in (-2, None):
        data = read(text, labels, label_values=meant)
        assert values(data.Y) == {"a": [1, 0, None], "b": [1, 0, 0]}


def test_an_options_text_is_on_even_if_every_row_has_it():
    data = read("x,Why? - Price,Why? - None\n5,Price,\n6,Price,None\n", -2)
    assert list(values(data.Y).values()) == [[1, 1], [0, 1]]


def test_merged_label_columns_are_on_if_any_is():
    text = "x,a,b,c\n5,1,?,0\n6,0,?,1\n7,0,0,1\n"
    data = read(text, -3, merge_labels={"z": ["a", "b"]}, drop_labels=["c"])
    assert values(data.Y) == {"z": [1, None, 0]}


@pytest.mark.parametrize(
    ("heading", "cells"),
    [("", {6: "21"}), ("remark", {6: "ask Ann"}), ("checked", {3: "by Bo", 6: "twice"})],
)
def test_a_stray_cell_or_notes_beside_the_labels_do_not_defeat_the_guess(heading, cells):
    rows = (f"{5 + n % 7},{n % 2},{n // 2 % 2},{cells.get(n, '')}" for n in range(30))
    assert list(read("\n".join([f"x,a,b,{heading}", *rows])).Y) == ["a", "b"]


def test_a_column_of_ones_is_not_taken_for_the_label():
    assert "could not be found" in refusal(read, "one,x\n" + "1,5\n1,6\n" * 5)


def test_remarks_that_are_all_alike_are_no_label():
    assert list(read("x,a,b,Remarks\n5,1,0,checked\n6,0,1,checked\n").Y) == ["a", "b"]


def test_an_option_that_nobody_ticked_does_not_part_the_others():
    assert list(read("x,a,b,c\n5,Price,,\n6,,,Speed\n").Y) == ["a", "b", "c"]
