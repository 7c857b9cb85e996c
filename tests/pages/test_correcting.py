"""A correction applies to the latest reading, and takes stale choices away with it."""

import io
from dataclasses import fields

import pandas as pd
import pytest

from mlcore import DataError
from mlcore.data import snapshot
from mlcore.data.notation import notations_of
from mlcore.data.options import ReadOptions
from mlcore.data.origin import Origin
from mlcore.runs.storage import recipe
from mlcore.runs.storage.run_files import export
from mlcore.support.limits import MAX_CHARACTERS
from pages.state import address, data_choice, file_choice
from pages.state.correcting import Corrector
from pages.views.data import column_controls, file_controls, label_controls
from pages.views.data.reading_tabs import CURES
from tests.pages.acts import draw, learn
from tests.runs.making import imported

TAGS = ["red;big", "blue", "red", "big;round", "blue;round", "N/A"]
TOYS = pd.DataFrame(
    {
        "id": range(36),
        "size": [n % 7 for n in range(36)],
        "tags": TAGS * 6,
        "a": ["Yes", "no", "YES", "No"] * 9,
        "b": ["1", "0", "-1"] * 12,
        "c": ["x", ""] * 18,
    }
)


@pytest.fixture
def uploading(server):
    def upload(content=None, name="toys.csv"):
        content = TOYS.to_csv(index=False) if content is None else content
        content = content.encode() if isinstance(content, str) else content
        data_choice.take_upload(visit := server.tab(), [(name, content)])
        return Corrector.of(visit)

    return upload


@pytest.fixture
def toys(uploading):
    (corrector := uploading()).choose_labels(["tags"])
    return corrector


def counts(corrector):
    assert corrector.visit.refused is None
    return corrector.visit.subject.data.Y.sum().to_dict()


def test_merges_nest_are_undone_and_outlive_a_reload(server, toys):
    toys.merge(["red", "blue"], " ")
    assert counts(toys) == {"big": 12, "red or blue": 24, "round": 12}
    toys.merge(["red or blue", "big"], "loud")
    toys.choose(drop_labels=["loud"])
    again = Corrector.of(server.reload(toys.visit))
    assert counts(again) == {"round": 12}
    again.unmerge("loud")
    assert counts(again) == {"big": 12, "blue": 12, "red": 12, "round": 12}


@pytest.mark.parametrize(("labels", "name"), [(["red"], "one"), (["red", "blue"], "big")])
def test_a_doubtful_merge_is_refused(toys, labels, name):
    with pytest.raises(DataError):
        toys.merge(labels, name)
    assert len(counts(toys)) == 4


def test_other_label_columns_start_without_the_last_ones_options(toys):
    toys.choose_separator([";"])
    toys.choose(drop_labels=["red"], top_labels=1, drop=["a"])
    toys.choose_meaning(["N/A"], "unknown")
    toys.choose_labels(["a", "c"])
    assert toys.choices == {"labels": ["a", "c"]}
    assert counts(toys) == {"a": 18, "c": 18}


def test_one_more_label_column_keeps_what_was_said_of_the_others(toys):
    toys.choose_labels(["a", "b"])
    toys.choose_meaning(["-1"], "on")
    toys.choose(drop_labels=["a"])
    toys.choose_labels(-3)
    assert counts(toys) == {"b": 24, "c": 18}
    toys.choose_labels(["b", "c"])
    assert counts(toys) == {"b": 24, "c": 18}


def test_a_lone_column_goes_between_tags_and_classes(toys):
    toys.choose(drop_labels=["big"])
    toys.choose_kind(["tags"], "category")
    assert "red;big" in counts(toys)
    toys.choose_separator([";"])
    assert (toys.kind_of("tags"), len(counts(toys))) == ("list", 4)
    toys.choose_separator([])
    assert (toys.kind_of("tags"), len(counts(toys))) == ("category", 5)


def test_label_values_are_listed_with_their_meanings_even_after_a_refusal(toys):
    assert toys.glance.label_values[0] == ("N/A", 6, "off")
    toys.choose_labels(["a", "b", "c"])
    assert toys.visit.refused
    first, *others = toys.glance.label_values
    assert first == ("-1", 12, None)
    assert {value.lower(): (n_cells, meaning) for value, n_cells, meaning in others} == {
        "yes": (18, "on"),
        "no": (18, "off"),
        "1": (12, "on"),
        "0": (12, "off"),
        "x": (18, "on"),
        "": (18, "off"),
    }
    toys.choose_meaning(["-1"], "unknown")
    assert ("-1", 12, "unknown") in toys.glance.label_values
    assert toys.visit.subject.data.Y["b"].isna().sum() == 12


def test_leaving_out_tells_a_choice_from_a_guess(toys):
    toys.leave_out(["size"])
    assert (toys.choices["drop"], list(toys.left_out)) == (["size"], ["id", "size"])
    toys.choose_left_out(["size"])
    assert list(toys.visit.subject.data.X) == ["id", "a", "b", "c"]


def test_a_features_order_is_its_grades_and_a_refusal_forgets_no_guess(toys):
    toys.choose_kind(["b"], ["0"])
    assert (column_controls.columns_at_fault(toys), list(toys.left_out)) == (["b"], ["id"])
    toys.choose_kind(["b"], ["0", "-1", "1"])
    toys.choose_labels(["b"])
    assert counts(toys) == {"b ≥ -1": 24, "b ≥ 1": 12}


def test_another_sheet_keeps_only_the_choices_that_fit_it(uploading):
    with pd.ExcelWriter(content := io.BytesIO()) as book:
        TOYS.to_excel(book, sheet_name="all", index=False)
        TOYS[["id", "size", "b", "tags"]].to_excel(book, sheet_name="tags", index=False)
        TOYS[["size", "a", "c"]].to_excel(book, sheet_name="marks", index=False)
    book = uploading(content.getvalue(), "toys.xlsx")
    book.choose_labels(["tags"])
    book.choose(drop=["b", "c"], drop_labels=["red"])
    book.choose_layout(sheet="tags", header_row=None)
    assert (book.choices["drop"], list(counts(book))) == (["b"], ["big", "blue", "round"])
    book.choose_layout(sheet="marks", header_row=None)
    assert (book.choices, list(counts(book))) == ({"sheet": "marks"}, ["a", "c"])


def test_a_header_row_that_is_refused_loses_no_choice(toys):
    toys.choose(drop=["size"])
    toys.choose_layout(sheet=None, header_row=99)
    assert toys.visit.refused
    assert list(toys.glance.top.iloc[0]) == list(TOYS)
    toys.choose_layout(sheet=None, header_row=1)
    assert toys.choices == {"labels": ["tags"], "drop": ["size"], "header_row": 1}


def test_a_late_click_does_not_correct_other_data(toys):
    data_choice.take(toys.visit, Origin.of_sample("zoo"))
    with pytest.raises(DataError, match="other data"):
        toys.choose(top_labels=1)
    assert toys.visit.subject.origin.is_plain_sample


def test_a_second_tab_neither_loses_the_data_nor_overwrites_a_correction(server, toys):
    second = Corrector.of(server.tab(address.query(toys.visit)))
    second.choose(drop_labels=["red"])
    assert "red" not in counts(Corrector.of(server.tab(address.query(toys.visit))))
    with pytest.raises(DataError, match="another tab"):
        toys.leave_out(["size"])
    draw(toys.visit)
    toys.leave_out(["size"])
    assert (toys.choices["drop"], toys.choices["drop_labels"]) == (["size"], ["red"])


def rows_of(cell):
    return "x,a,b\n" + "\n".join(f"{cell(n)},{n % 2},{n % 3 // 2}" for n in range(40))


@pytest.mark.parametrize(
    ("content", "choices", "cure"),
    [
        (rows_of(lambda n: f"0{1 + n % 9}/02/2024"), {}, column_controls.date_order),
        (rows_of(lambda n: f"1.{100 + n % 7}").replace(",", ";"), {}, column_controls.decimal_mark),
        (rows_of(lambda n: "abc"[n % 3]), {"kinds": {"x": "ordered"}}, column_controls.kinds),
        (rows_of(lambda n: "abc"[n % 3]), {"kinds": {"x": ["a"]}}, column_controls.kinds),
        (rows_of(lambda n: n % 7 if n != 9 else "7x"), {}, column_controls.kinds),
        (rows_of(lambda n: n), {"labels": -2}, column_controls.kept),
        (rows_of(lambda n: n % 7), {"header_row": 99}, file_controls.header_row),
        (rows_of(lambda n: n % 7), {"labels": 2}, label_controls.label_values),
        (rows_of(lambda n: n % 7), {"drop_labels": ["a", "b"]}, label_controls.drop_labels),
        (rows_of(lambda n: f"t{n}"), {"labels": "x"}, label_controls.top_labels),
    ],
    ids=range(10),
)
def test_a_refusal_asks_for_the_control_that_cures_it(uploading, content, choices, cure):
    (corrector := uploading(content, "header.csv")).choose(**choices)
    assert CURES[corrector.visit.refused.error.option][0] is cure


def test_new_rows_are_read_as_the_models_own_data_was(toys):
    visit = learn(toys.visit, generations=1)
    reading, run = visit.subject.data.reading, visit.run
    content = run.history.saved_model(run.model.editor.rules, 1).to_json()
    data_choice.take(visit, Origin.of_sample("zoo"))
    assert data_choice.training_reading(visit) == reading
    file_choice.take_model(visit, "model.json", content)
    assert data_choice.training_reading(visit) is None
    visit.set_data(run.subject)
    assert data_choice.training_reading(visit) == reading


def test_row_weights_stay_with_a_run_until_the_column_is_used_otherwise(toys, server):
    toys.choose(weight="size")
    run = learn(toys.visit).run
    assert "sample_weight=data.weights[train]" in recipe.write(
        run.record, run.subject, run.model.editor
    )
    stored = imported(server.store, "other", export(run))
    assert stored.subject.data.weights.tolist() == TOYS["size"].tolist()
    toys.choose_left_out([])
    assert toys.visit.subject.data.weights is None
    toys.choose(weight="a")
    assert column_controls.weight in CURES[toys.visit.refused.error.option]


@pytest.mark.parametrize("kind", [None, "text"])
def test_a_text_that_is_too_long_can_be_left_out(uploading, kind):
    notes = [f"please send me the refund of order {n}" for n in range(len(TOYS) - 1)]
    table = TOYS.copy()
    table.insert(2, "note", [*notes, "so " * MAX_CHARACTERS])
    toys = uploading(table.to_csv(index=False))
    toys.choose_kind(["note"], kind)
    assert column_controls.left_out in CURES[toys.visit.refused.error.option]
    toys.choose_left_out([*toys.left_out, "note"])
    assert toys.visit.refused is None
    assert "note" in toys.visit.subject.data.aside


def test_every_option_that_a_refusal_can_ask_for_is_one():
    assert set(CURES) <= {option.name for option in fields(ReadOptions)}


def test_a_value_that_becomes_a_gap_completes_an_order(uploading):
    survey = uploading(rows_of(lambda n: ["poor", "good", "Don't know"][n % 3]))
    survey.choose_kind(["x"], ["poor", "good"])
    assert column_controls.columns_at_fault(survey) == ["x"]
    survey.choose_gaps(["x"], ["Don't know"])
    assert list(survey.visit.subject.data.X["x"].cat.categories) == ["poor", "good"]
    survey.choose_gaps(["x"], [])
    assert "gaps" not in survey.choices


def test_rows_whose_only_tag_was_dropped_count_as_untagged(uploading):
    cells = ["bug;docs", "Needs Triage", "", "bug;Needs Triage"]
    issues = uploading("\n".join(["size,tags", *(f"{n % 7},{cells[n % 4]}" for n in range(40))]))
    assert issues.glance.untagged == (10, [""])
    issues.choose(drop_labels=["Needs Triage"])
    assert issues.glance.untagged == (20, ["Needs Triage", ""])
    issues.choose_meaning(issues.glance.untagged.values, "unknown")
    assert issues.visit.subject.data.annotated.sum() == 20


def test_notices_and_notations_are_stored_with_an_upload(uploading):
    before = uploading(rows_of(lambda n: f"${n % 7}")).visit
    data = snapshot.from_arrays(snapshot.to_arrays(before.subject.data))
    assert [vars(notice) for notice in data.notices] == [
        vars(n) for n in before.subject.data.notices
    ]
    assert notations_of(data.X)["x"].unit == "$"
    assert snapshot.digest(data) == snapshot.digest(before.subject.data)
