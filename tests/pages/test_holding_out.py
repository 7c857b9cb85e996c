"""The column that rows are held out by is no feature, unless the visitor asks for it."""

from dataclasses import replace

import numpy as np
import pandas as pd
import pytest

from mlcore.data.id_columns import id_columns
from mlcore.data.splits import Split
from mlcore.runs.jobs.studies import Study
from mlcore.runs.storage import recipe
from mlcore.runs.subject import Subject
from pages.state import data_choice
from pages.state.correcting import Corrector
from tests.pages.acts import learn, uploaded

CLAIMS = pd.DataFrame(
    {
        "patient id": [n // 4 for n in range(160)],
        "when": pd.date_range("1994-01-01", periods=20).repeat(8),
        "size": [n % 9 for n in range(160)],
        "fraud": [int((n // 4) ** 2 % 7 < 2) for n in range(160)],
    }
)
CSV = CLAIMS.to_csv(index=False).encode()


@pytest.fixture
def visit(server):
    return uploaded(server.tab(), "claims.csv", CSV)


def features(visit):
    return list(visit.subject.data.X)


def test_only_the_column_in_force_is_left_out(visit):
    data_choice.hold_out(visit, 0.25, "when")
    assert features(visit) == ["patient id", "size"]
    assert visit.subject.split.test.tolist() == list(range(120, 160))
    Corrector.of(visit).hold_out_by("patient id")
    assert features(visit) == ["when", "size"]
    assert id_columns(visit.subject.data) == ("patient id",)
    data_choice.hold_out(visit, 0.25, None)
    assert features(visit) == ["patient id", "when", "size"]


def test_taking_it_off_the_columns_to_leave_out_gives_it_back_for_good(server, visit):
    data_choice.hold_out(visit, 0.25, "when")
    assert Corrector.of(visit).left_out == {"when": "rows are held out by it"}
    Corrector.of(visit).choose_left_out([])
    data_choice.hold_out(visit, 0.5, "when")
    visit = server.reload(visit)
    assert features(visit) == ["patient id", "when", "size"]
    assert visit.subject.split.test.tolist() == list(range(80, 160))


def test_a_test_file_takes_the_columns_place(visit):
    data_choice.hold_out(visit, 0.25, "when")
    origin = visit.subject.origin
    data_choice.correct(visit, replace(origin, files=replace(origin.files, test={"t.csv": CSV})))
    assert "when" in features(visit)


@pytest.mark.parametrize("is_feature", [False, True], ids=["today's", "an earlier release's"])
def test_a_run_continues_and_is_repeated_with_its_own_columns(
    server, visit, is_feature, tmp_path, monkeypatch
):
    data = visit.subject.data
    data_choice.hold_out(visit, 0.25, "when")
    if is_feature:
        visit.set_data(Subject(visit.subject.origin, data, visit.subject.split), None)
    columns = features(learn(visit))
    assert ("when" in columns) == is_feature

    visit = server.reload(visit)
    visit.run.change(generations=4)
    visit.run.resume()
    assert visit.run.wait(300)
    assert visit.run.record.generation == 4
    assert [column.name for column in visit.editor.rules.columns] == columns

    monkeypatch.chdir(tmp_path)
    (tmp_path / "claims.csv").write_bytes(CSV)
    exec(recipe.write(visit.run.record, visit.run.subject, visit.editor), found := {})
    assert list(found["data"].X) == columns
    assert found["test"].tolist() == list(range(120, 160))


def test_a_recipe_has_the_rows_that_an_earlier_version_held_out(visit, tmp_path, monkeypatch):
    then = Split(np.arange(40, 160), np.arange(40))
    visit.set_data(replace(visit.subject, split=then), None)
    learn(visit)
    monkeypatch.chdir(tmp_path)
    (tmp_path / "claims.csv").write_bytes(CSV)
    exec(recipe.write(visit.run.record, visit.run.subject, visit.editor), found := {})
    assert [found["train"], found["test"]] == [rows.tolist() for rows in then]


@pytest.mark.parametrize(
    ("kind", "options"),
    [("comparison", {}), ("folds", {}), ("sweep", {"values": {}, "n_seeds": 3})],
)
def test_every_study_follows_the_choice(visit, kind, options):
    def study(by):
        data_choice.hold_out(visit, 0.25, by)
        return Study(kind, {"": visit.subject}, {"": visit.chosen.spec}, options)

    for train, test in (trial.split for trial in study("when").trials):
        assert CLAIMS["when"][train].max() < CLAIMS["when"][test].min()
    for train, test in (trial.split for trial in study("patient id").trials):
        assert not set(CLAIMS["patient id"][train]) & set(CLAIMS["patient id"][test])


def test_a_comparison_is_out_of_date_once_a_kept_column_is_held_out_by(visit):
    subject = visit.subject
    by_date = replace(subject, origin=replace(subject.origin, by="when"))
    before, after = (Study("comparison", {"": found}, {}, {}) for found in (subject, by_date))
    assert not before.is_like(after)


def test_a_guest_has_the_owners_split_and_groups_but_not_the_years_or_ids(server):
    table = CLAIMS.assign(when=1994 + CLAIMS.index // 40)
    visit = uploaded(server.tab(), "claims.csv", table.to_csv(index=False).encode())
    Corrector.of(visit).leave_out(["patient id"])
    data_choice.hold_out(visit, 0.25, "when")
    owner, guest = visit.subject, visit.subject.for_others
    assert set(owner.dates[owner.split.test].dt.year) == {1997}
    assert (guest.dates, id_columns(guest.data)) == (None, ())
    assert guest.holding_out(0.5, guest.origin.by).split.test.tolist() == list(range(80, 160))
    assert guest.groups.tolist() == owner.groups.tolist() == CLAIMS["patient id"].tolist()
