"""One column that holds tags, classes or grades."""

import pytest

from mlcore.data.columns import Column

from .reading import options, read, refusal, said, source, values


def table(cells):
    quoted = (cell.replace('"', '""') for cell in cells)
    return "x,t\n" + "".join(f'{5 + row % 3},"{cell}"\n' for row, cell in enumerate(quoted))


def listed(data):
    """Each row's labels, or None if they are unknown."""
    rows = data.Y.to_dict("records")
    known = zip(rows, data.annotated, strict=True)
    return [
        {name for name in row if row[name] == 1} if is_known else None for row, is_known in known
    ]


def labels(cells, **choices):
    return listed(read(table(cells), "t", **choices))


SETS = ["a", "b", "c", "ab", "bc", "ac", "abc"]


@pytest.mark.parametrize("mark", [" ", "/", " + ", " & ", "\n", "; "])
def test_a_separator_shows_itself(mark):
    assert labels([mark.join(own) for own in SETS]) == [*map(set, SETS)]


@pytest.mark.parametrize("separator", ["::", "-", " and ", ["::", "^"]])
def test_any_separator_can_be_given(separator):
    marks = [separator] * 2 if isinstance(separator, str) else separator
    cells = [f"a;b{marks[0]}c", f"c{marks[1]}d"]
    assert labels(cells, separator=separator) == [{"a;b", "c"}, {"c", "d"}]


def test_a_space_that_may_be_either_is_asked_about():
    cells = ["red", "dark red", "dark", "blue"]
    assert "Set the separator" in refusal(labels, cells)
    assert labels(cells, separator="") == [{cell} for cell in cells]


def test_names_with_spaces_stay_whole():
    assert labels(["high value", "late", "bulk order"]) == [
        {"high value"},
        {"late"},
        {"bulk order"},
    ]


@pytest.mark.parametrize(
    "cells",
    [
        ["<a><b>", "<b>"],
        ['[{"id": 1, "name": "a"}, {"id": 2, "name": "b"}]', '[{"id": 2, "name": "b"}]'],
        ['{"a": true, "b": true}', '{"a": false, "b": true}'],
    ],
)
def test_packed_lists_are_unpacked(cells):
    assert labels(cells) == [{"a", "b"}, {"b"}]


@pytest.mark.parametrize(
    "cells", [["[1, 0]", "[0, 1]"], ["1 0", "0 1"], ["1,0", "0,1"], ["10", "01"]]
)
def test_a_vector_has_a_label_for_each_place(cells):
    assert labels(cells) == [{"t_1"}, {"t_2"}]


def test_numbered_tags_are_no_decimals():
    assert listed(read("x\tt\n5\t1,20\n6\t20\n7\t3,20\n", "t")) == [
        {"1", "20"},
        {"20"},
        {"3", "20"},
    ]


def test_an_option_may_hold_commas():
    cells = ["Yes, often, Never", "Never", "Yes, often", "Rarely, Never"]
    assert labels(cells)[0] == {"Yes, often", "Never"}


def test_a_placeholder_is_no_label_unless_the_user_says_so():
    cells = ["a;b", "N/A", "-", "nothing", "a"]
    assert labels(cells) == [{"a", "b"}, set(), set(), {"nothing"}, {"a"}]
    meant = {"N/A": "unknown", "-": "on", "nothing": "off"}
    assert labels(cells, label_values=meant) == [{"a", "b"}, None, {"-"}, set(), {"a"}]


def test_labels_are_merged_then_dropped_then_counted():
    cells = ["a;b", "a;c", "a;d", "b;e", "b"]
    assert list(read(table(cells), "t", top_labels=2).Y) == ["a", "b"]
    choices = {"merge_labels": {"z": ["c", "d"]}, "drop_labels": ["a"], "top_labels": 2}
    assert labels(cells, **choices) == [{"b"}, {"z"}, {"z"}, {"b"}, {"b"}]


@pytest.mark.parametrize(
    ("choices", "words"),
    [
        ({"drop_labels": ["leek"]}, "Did you mean 'leak'?"),
        ({"merge_labels": {"z": ["gone"]}}, "no label 'gone' to merge"),
        ({"drop_labels": ["leak", "rust"]}, "no label left"),
        ({"top_labels": 0}, "whole number from 1"),
        ({"label_values": {"x": "maybe"}}, "'on', 'off' or 'unknown'"),
        ({"item": "t"}, "cannot be the item column"),
        ({"kinds": {"t": "date"}}, "its kind must be"),
    ],
)
def test_a_wrong_option_is_explained(choices, words):
    assert words in refusal(labels, ["leak;rust", "leak"], **choices)


def test_a_label_for_each_row_smells_wrong():
    cells = [f"k{row}" for row in range(30)]
    assert "Set the separator" in refusal(labels, cells)
    assert read(table(cells), "t", top_labels=3).Y.shape == (30, 3)


def test_too_many_label_cells_are_refused_by_that_name(monkeypatch):
    opened = source(table([";".join("abcdefghij")] * 10))
    monkeypatch.setattr("mlcore.support.limits.MAX_BYTES", 50)
    assert "10 labels are too many. The limit for 10 rows is 5" in refusal(
        opened.dataset, options("t")
    )
    assert opened.dataset(options("t", top_labels=5)).Y.shape == (10, 5)


def test_a_blank_class_is_unknown_and_so_is_one_that_was_left_out():
    cells = ["a", "a", "b", "b", "", "c"]
    assert labels(cells, top_labels=2) == [{"a"}, {"a"}, {"b"}, {"b"}, None, None]
    assert read(table(cells), "t").reading.label_options["kind"] == "category"


def test_grades_become_labels_that_say_at_least():
    found = labels(["low", "high", "mid", ""], kinds={"t": ["low", "mid", "high"]})
    assert found == [set(), {"t ≥ mid", "t ≥ high"}, {"t ≥ mid"}, None]
    assert labels(["0-9", "20+", "10-19"])[2] == {"t ≥ 10-19"}


ORDERS = "order,paid,line,tag\no1,5,1,a\no2,6,1,\no1,,2,b\no3,7,1,b\n"


def test_an_items_rows_are_joined():
    data = read(ORDERS, "tag", item="order")
    assert listed(data) == [{"a", "b"}, set(), {"b"}]
    assert values(data.X) == {"paid": [5, 6, 7]}
    assert data.reading.left_out == {"order": "the item", "line": "it differs within an item"}
    assert "line 3" in refusal(read, ORDERS.replace("o2", ""), "tag", item="order")


def test_rows_to_predict_are_read_as_the_training_rows_were():
    like = read(ORDERS, "tag", item="order", merge_labels={"z": ["a"]}).reading
    data = source(ORDERS + "o3,7,2,new\n").rows(
        [Column("paid", "number")], ["z", "b"], options(), like
    )
    assert listed(data) == [{"z", "b"}, set(), {"b"}]
    assert "does not know, and never gives: 'new'" in said(data)


@pytest.mark.parametrize(
    ("cells", "names", "expected"),
    [
        (["a b", "b"], ["a", "b"], [{"a", "b"}, {"b"}]),
        (["a", ""], ["a", "b"], [{"a"}, None]),
        (["low", "high"], ["t ≥ mid", "t ≥ high"], [set(), {"t ≥ mid", "t ≥ high"}]),
    ],
)
def test_a_model_alone_finds_its_listed_labels(cells, names, expected):
    assert listed(source(table(cells)).rows([], names, options())) == expected
