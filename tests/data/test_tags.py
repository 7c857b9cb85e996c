"""Tags under any separator, in several columns, and what a guess must not take for labels."""

from itertools import combinations

import pandas as pd
import pytest

from mlcore import DataError, load_dataset
from mlcore.data.columns import Column

from .reading import new_rows, read, refusal, said, values

TAGS = ["belt", "main pump", "motor", "valve"]
SETS = [chosen for size in (1, 2, 3) for chosen in combinations(TAGS, size)] * 3


def csv(**columns):
    return pd.DataFrame(columns).to_csv(index=False)


def tagged(cells, **options):
    return read(csv(size=[n * n % 7 for n in range(len(cells))], tags=cells), **options)


def sets_of(data):
    return [tuple(data.Y.columns[row == 1]) for row in data.Y.to_numpy()]


@pytest.mark.parametrize(
    "mark", ["#", "\uff0c", "、", " / ", "::", "~", " • ", "^", "\\", " - ", " > ", ";#"]
)
def test_any_mark_that_leaves_far_fewer_pieces_is_the_separator(mark):
    assert sets_of(tagged([mark.join(chosen) for chosen in SETS])) == SETS


def test_a_comma_inside_a_tag_does_not_beat_the_true_separator():
    data = tagged(["#".join(chosen).replace("belt", "belt, worn") for chosen in SETS])
    assert list(data.Y) == ["belt, worn", *TAGS[1:]]


@pytest.mark.parametrize("mark", ["_", "-", "."])
def test_the_parts_of_class_names_are_no_tags(mark):
    things = ["alarm", "card", "limit", "pin", "timer"]
    names = [f"{verb}{mark}{thing}" for verb in ("get", "set", "stop", "show") for thing in things]
    assert list(tagged([*names, "greet"] * 2).Y) == sorted([*names, "greet"])


def test_a_mark_at_the_end_of_a_class_parts_nothing():
    assert list(tagged(["C", "C#", "C++", "Go"] * 3).Y) == ["C", "C#", "C++", "Go"]


def test_a_mark_inside_tags_may_also_part_them_between_spaces():
    data = tagged([" / ".join(chosen).replace("belt", "CI/CD") for chosen in SETS])
    assert list(data.Y) == ["CI/CD", *TAGS[1:]]


def test_vectors_as_r_prints_them_are_lists():
    cells = ['c("bug", "cloud, private")', "bug", "character(0)", "cloud, private"]
    assert sets_of(tagged(cells)) == [("bug", "cloud, private"), ("bug",), (), ("cloud, private",)]


def test_a_label_value_that_no_cell_has_is_a_danger():
    data = tagged(
        ["bug; docs", "Needs Triage"], label_values={"Needs Triag": "unknown", "docs": "off"}
    )
    assert "in no cell: 'Needs Triag'." in said(data)


def test_numpys_arrays_are_lists_among_labels_and_features():
    cells = ["[ 3 11]", "[3]", "[]", "[ 0  3\n 11]"] * 2
    assert sets_of(tagged(cells))[:4] == [("11", "3"), ("3",), (), ("0", "11", "3")]
    assert read(csv(parts=cells, a=[1, 0] * 4), "a").X["parts"][0] == ("11", "3")


def spread(names):
    padded = [[*chosen, "", ""][:3] for chosen in SETS]
    rows = (",".join([str(n * n % 7), *cells]) for n, cells in enumerate(padded))
    return "\n".join([",".join(["size", *names]), *rows, "5,,,"])


@pytest.mark.parametrize(
    ("names", "choice"),
    [
        (["tag_1", "tag_2", "tag_3"], None),
        (["Labels"] * 3, None),
        (["Labels"] * 3, "Labels"),
        (["first", "second", "third"], ["first", "second", "third"]),
    ],
)
def test_columns_of_tags_are_pooled_in_training_and_in_new_rows(names, choice):
    data = read(spread(names), choice)
    assert (sets_of(data), list(data.X)) == ([*SETS, ()], ["size"])
    for like in (data.reading, None) if names[0] != "first" else (data.reading,):
        rows = new_rows(spread(names), [Column("size", "number")], TAGS, like=like)
        assert rows.Y.equals(data.Y)


@pytest.mark.parametrize(
    "answers", [["agree", "unsure", "disagree"], ["yes", "no", "maybe"], "012"]
)
def test_answers_to_several_questions_are_not_pooled(answers):
    columns = {f"q{k}": [answers[n // k % 3] for n in range(30)] for k in (1, 2, 3)}
    with pytest.raises(DataError) as raised:
        read(csv(size=range(0, 60, 2), **columns), -3)
    assert (raised.value.option, raised.value.columns) == ("label_values", ["q1", "q2", "q3"])


def test_a_repeated_heading_gets_a_suffix_that_no_other_has():
    data = read("x,x,x (2),x,a\n5,6,7,8,1\n", "a")
    assert values(data.X) == {"x": [5], "x (3)": [6], "x (2)": [7], "x (4)": [8]}
    frame = pd.DataFrame([[5, 6, 1]], columns=["x", "x", "a"])
    assert list(load_dataset(frame, "a").X) == ["x", "x (2)"]


@pytest.mark.parametrize("write", ["; ".join, lambda tags: str(list(tags))])
def test_a_tag_may_mean_unknown_or_off(write):
    cells = [*map(write, [["bug"], ["Needs Triage"], ["bug", "Needs Triage"], ["docs", "old"]])]
    data = tagged(cells, label_values={"Needs Triage": "unknown", "old": "off"})
    assert values(data.Y) == {"bug": [1, None, 1, 0], "docs": [0, None, None, 1]}


def test_a_pooled_tag_may_mean_unknown():
    text = "size,tag_1,tag_2\n5,bug,docs\n7,Needs Triage,\n5,bug,Needs Triage\n9,,\n7,docs,\n"
    data = read(text, -2, label_values={"Needs Triage": "unknown"})
    assert values(data.Y) == {"bug": [1, None, 1, 0, 0], "docs": [1, None, None, 0, 1]}


def test_rows_that_a_dropped_tag_leaves_bare_are_a_danger():
    data = tagged(
        ["bug; docs", "Needs Triage", "Needs Triage", "docs"], drop_labels=["Needs Triage"]
    )
    (notice,) = (notice for notice in data.notices if notice.is_danger)
    assert (notice.option, notice[:6]) == ("label_values", "2 rows")


def test_a_constant_is_never_guessed_as_a_label():
    varied = {"size": [n * n % 7 for n in range(12)], "a": [0, 1] * 6, "b": [0, 0, 1] * 4}
    assert list(read(csv(**varied, done=1)).Y) == ["a", "b"]
    assert list(read(csv(label="PUMP", size=varied["size"], a=varied["a"])).Y) == ["a"]


def test_one_hot_copies_are_never_guessed_as_labels():
    plan = pd.Series(["basic", "plus", "pro"] * 10)
    text = csv(size=[n * n % 7 for n in range(30)], plan=plan, **pd.get_dummies(plan, dtype=int))
    assert "Choose the label columns" in refusal(read, text)
    assert read(text, -3).Y.shape == (30, 3)


@pytest.mark.parametrize(
    "words", ["Ja Nein", "oui non", "Sí No", "SIM NÃO", "tak nie", "Да Нет", "是 否", "WAHR FALSCH"]
)
def test_yes_and_no_are_read_in_other_languages(words):
    yes, no = words.split()
    data = read(csv(size=[5, 9, 7], a=[yes, no, yes], b=[no, no, yes]))
    assert values(data.Y) == {"a": [1, 0, 1], "b": [0, 0, 1]}


@pytest.mark.parametrize(
    "cell", ["north; south", "north &amp; south", '<span style="color:red;top:0">north</span>']
)
def test_one_odd_cell_does_not_defeat_the_guess(cell):
    sites = [cell, *["north", "south"] * 10]
    data = read(csv(site=sites, a=[0, 1, 1] * 7, b=[0, 0, 1] * 7))
    assert list(data.Y) == ["a", "b"]
    assert data.reading.kinds == {"site": "list" if cell == "north; south" else "category"}


def test_rows_without_tags_that_are_whole_get_no_notice_of_continuing():
    cells = ["a;b", "", "", "b"] * 10
    text = csv(order=[f"k{n // 2}" for n in range(40)], size=[5, 9] * 20, tags=cells)
    assert "continue" not in said(read(text))
