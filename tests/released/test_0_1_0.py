"""What 0.1.0 stored opens whole."""

import json
import os
import shutil
from pathlib import Path

import pytest

from mlcore import load_dataset, load_model
from mlcore.cli import main
from mlcore.data.loading import load_rows
from mlcore.evolution.state import SEARCH
from mlcore.runs.jobs.queue import Queue
from mlcore.runs.storage.store import Store
from tests.runs.making import change_the_product, done

HERE = Path(__file__).with_name("0.1.0")
EXPECTED, SIZES = (json.loads((HERE / n).read_bytes()) for n in ("expected.json", "sizes.json"))
RUNS = {own["name"]: run_id for run_id, own in EXPECTED["runs"].items()}


CLASSES = json.loads((HERE / "classes/expected.json").read_bytes())
EXPORTS = json.loads((HERE / "exports/expected.json").read_bytes())


@pytest.fixture
def home(tmp_path):
    return shutil.copytree(HERE / "home", tmp_path / "home")


@pytest.fixture(params=["today", "later"])
def _release(request, monkeypatch):
    if request.param == "later":
        change_the_product(monkeypatch)
        monkeypatch.setattr("mlcore.evolution.choosing.select_rules", None)


def store_at(home):
    return Store(home, Queue(slots=2))


def by_generation(run):
    return [str(run.look(own).tried.rules) for own in range(run.record.generation + 1)]


def assert_as_it_was(run, name):
    expected, sizes, editor = EXPECTED["runs"][RUNS[name]], SIZES[RUNS[name]], run.model.editor
    curves = json.loads((HERE / "home/runs/local" / RUNS[name] / "run.json").read_bytes())[
        "progress"
    ]
    assert (run.record.name, list(run.subject.data.X)) == (name, expected["features"])
    assert (str(editor.rules), len(editor.rules)) == (expected["rules"], expected["n_rules"])
    assert round(editor.current.score(expected["metric"], "test"), 3) == expected["held_out"]
    assert (editor.place, editor.draft.n_edits) == (sizes["shown"], sizes["edits"])
    assert list(map(editor.rules.rule_text, editor.draft.switched_off)) == sizes["switched_off"]
    assert list(map(str, editor.sizes[0])) == sizes["sizes"]
    assert by_generation(run) == expected["by_generation"]
    assert all(
        old.items() <= new.items() for old, new in zip(curves, run.record.progress, strict=True)
    )


@pytest.mark.usefixtures("_release")
@pytest.mark.parametrize("name", RUNS)
def test_a_run_shows_what_it_showed_when_it_is_migrated_and_ever_after(home, name):
    store_at(home).open(RUNS[name])
    assert not (home / "runs/local" / RUNS[name] / "data.npz").exists()
    assert_as_it_was(store_at(home).open(RUNS[name]), name)


@pytest.mark.usefixtures("_release")
@pytest.mark.parametrize("name", EXPORTS)
def test_an_export_is_read_as_it_was(tmp_path, name):
    run = store_at(tmp_path).take_in("ann", name, (HERE / f"exports/{name}.zip").read_bytes())
    data = run.subject.data
    assert data.X.join(data.Y).to_csv(index=False, lineterminator="\n") == EXPORTS[name]["table"]
    assert by_generation(run) == EXPORTS[name]["by_generation"]


@pytest.mark.parametrize("name", RUNS)
def test_a_run_goes_on_and_is_replayed_after_the_binning_has_changed(home, name, monkeypatch):
    change_the_product(monkeypatch)
    store, expected = store_at(home), EXPECTED["runs"][RUNS[name]]["by_generation"]
    replay = done(store.replay("local", run := store.open(RUNS[name])))
    assert (replay.status, replay.record.generation) == ("finished", run.record.generation)
    if run.record.search == SEARCH:
        assert by_generation(replay) == expected
    run.change(generations=12)
    assert (done(run).status, run.record.generation) == ("finished", 12)
    assert by_generation(run)[: len(expected)] == expected


def test_a_migration_that_is_cut_short_loses_nothing(home, tmp_path, monkeypatch):
    moments = []
    with monkeypatch.context() as patched:
        patched.setattr(
            os,
            "fsync",
            lambda _: moments.append(shutil.copytree(home, tmp_path / str(len(moments)))),
        )
        store_at(home).open(RUNS["edited"])
    assert len(moments) > 5
    for moment in moments:
        assert_as_it_was(store_at(moment).open(RUNS["edited"]), "edited")


def test_the_runs_share_one_copy_of_their_data(home):
    for run_id in RUNS.values():
        store_at(home).open(run_id)
    assert len(list(home.glob("runs/local/data/*"))) == 2  # The file, and its reading.


@pytest.mark.parametrize("name", EXPECTED["models"])
def test_a_model_predicts_as_it_did(name):
    model, expected = load_model(HERE / f"models/{name}.json"), EXPECTED["models"][name]
    rows = load_rows(HERE / "orders.csv", model.rules_.used_columns, model.rules_.labels)
    assert str(model.rules_) == expected["rules"]
    today = load_dataset(HERE / "orders.csv", ["review", "bulk", "holiday"])
    assert today.reading.kinds["extras"] == "list"
    for X in (rows.X, today.X):
        assert ["".join(map(str, row)) for row in model.predict(X)] == expected["predicted"]


@pytest.mark.parametrize("name", CLASSES)
def test_a_model_of_classes_predicts_as_it_did(name, capsys):
    model, expected = load_model(path := HERE / f"classes/{name}.json"), CLASSES[name]
    rows = load_rows(HERE / "orders.csv", model.rules_.used_columns, model.rules_.labels)
    assert "".join(own[0] for own in model.predict(rows.X)) == expected["predicted"]
    assert model.predict_proba(rows.X)[:5].round(6).tolist() == expected["chances"]
    main(["export", str(path), "--format", "python"])
    assert "may give a row several classes" in capsys.readouterr().err


def test_old_links_still_open_for_anyone_and_the_list_shows_each_runs_model(home):
    for entry in store_at(home).entries("local"):
        assert entry.record.figures["rules"] == EXPECTED["runs"][entry.id]["n_rules"]
    for name in ("any", "edited"):
        assert store_at(home).open(RUNS[name], "a visitor").record.name == name
