"""What 0.3.0 stored opens whole."""

import json
import shutil
from pathlib import Path

import numpy as np
import pytest

from mlcore.data.columns import TrimmedColumn
from mlcore.data.loading import load_rows
from mlcore.rules.files.model_file import SavedModel
from pages.state import comparing, deleting, studying
from tests.pages.acts import edit
from tests.pages.conftest import Server
from tests.runs.making import done, imported

HERE = Path(__file__).with_name("0.3.0")
EXPECTED = json.loads((HERE / "expected.json").read_bytes())
RUNS = EXPECTED["runs"]


@pytest.fixture
def server(tmp_path):
    return Server(shutil.copytree(HERE / "home", tmp_path / "home"))


def assert_is_as_stored(run, expected):
    editor, earlier = run.model.editor, run.history.earlier
    assert run.record.settings.guidance == expected["guidance"]
    assert (str(editor.rules), editor.n_edits) == (expected["rules"], expected["n_edits"])
    assert [rule.number for rule in editor.rules.numbered] == expected["numbers"]
    assert editor.current.score("micro_f1", "test") == pytest.approx(expected["held_out_micro_f1"])
    assert (earlier and str(earlier.rules)) == expected["earlier_rules"]
    for generation, rules in expected["shown_generations"].items():
        assert str(run.look(int(generation)).tried.rules) == rules


@pytest.mark.usefixtures("_release")
@pytest.mark.parametrize("name", RUNS)
def test_a_run_shows_what_it_showed_at_first_and_after_a_restart(server, name):
    for _ in range(2):
        visit = server.tab({"run": RUNS[name]["id"]}, "local")
        assert (visit.errors, visit.run.record.name) == ([], name)
        assert_is_as_stored(visit.run, RUNS[name])
        server.restart()


@pytest.mark.parametrize("name", RUNS)
def test_a_run_goes_on(server, name):
    run = server.tab({"run": RUNS[name]["id"]}, "local").run
    total = run.record.generation + 1
    run.change(generations=total)
    assert (done(run).status, run.record.generation) == ("finished", total)


def test_an_exported_update_is_imported(server):
    run = imported(server.store, "bo", (HERE / "run.zip").read_bytes())
    assert_is_as_stored(run, RUNS["update"])


def test_a_shared_runs_link_still_opens(server):
    guest = server.tab({"run": EXPECTED["link"]}, "a guest")
    assert str(guest.editor.rules) == RUNS["promised"]["rules"]


@pytest.mark.parametrize("name", EXPECTED["models"])
def test_a_model_predicts_as_it_did(name):
    saved, expected = SavedModel.load(HERE / f"models/{name}.json"), EXPECTED["models"][name]
    X = load_rows(HERE / "orders.csv", saved.rules.used_columns, ()).X
    assert str(saved.rules) == expected["rules"]
    trimmed = [column.name for column in saved.rules.columns if isinstance(column, TrimmedColumn)]
    assert trimmed == expected["trimmed"]
    assert list(saved.id_columns) == expected["id_columns"]
    assert (saved.track_record and saved.track_record.n_rows) == expected["rows_on_record"]
    predicted = ["".join(map(str, row)) for row in saved.rules.predict(X)]
    assert predicted == expected["predicted"].split()
    if probabilities := expected.get("first_probabilities"):  # Typed rules have none.
        np.testing.assert_allclose(saved.rules.predict_proba(X)[:3], probabilities, atol=1e-6)


def test_the_owner_finds_the_desk_as_it_was_left(server):
    visit = server.tab(owner="local")
    assert (visit.errors, visit.chosen["guidance"]) == ([], RUNS["promised"]["guidance"])
    in_use = visit.run, visit.upload, visit.model_file, visit.new_rows, visit.refused
    titles = [thing.title for thing in in_use]
    assert titles == ["promised", "orders", "promised.json", "new.csv", "unlabelled.csv"]
    assert list(visit.subject.data.X) == EXPECTED["features"]
    assert visit.subject.origin.choices["gaps"] == {"km": ["-9"]}
    assert comparing.choices(visit).learners == ["br-tree", "constant"]
    assert str(visit.editor.rules) == EXPECTED["edited_model_file"]
    edit(visit, "undo")
    assert str(visit.editor.rules) == EXPECTED["models"]["promised"]["rules"]


def test_a_deleted_run_is_restored(server):
    visit = server.tab(owner="local")
    (entry,) = visit.gate.trash()
    deleting.restore(visit, entry.id)
    assert server.tab({"run": entry.id}, "local").run.record.name == "deleted"


@pytest.mark.usefixtures("_release")
@pytest.mark.parametrize("kind", EXPECTED["studies"])
def test_a_study_keeps_its_results(server, kind):
    batch, _ = studying.latest(server.tab(owner="local"), kind)
    scores = [outcome.scores["micro_f1"] for _, outcome in sorted(batch.outcomes.items())]
    assert (batch.is_complete, scores) == (True, EXPECTED["studies"][kind])
