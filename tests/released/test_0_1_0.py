"""What 0.1.0 stored opens whole."""

import errno
import json
import os
import shutil
from pathlib import Path

import pytest

from mlcore import load_dataset, load_model
from mlcore.cli import main
from mlcore.data.loading import load_rows
from mlcore.runs.storage.gate import Gate
from tests.released.printing import printed
from tests.runs.making import change_the_product, done, imported, opened, replayed, store_at

HERE = Path(__file__).with_name("0.1.0")
EXPECTED, SIZES = (json.loads((HERE / n).read_bytes()) for n in ("expected.json", "sizes.json"))
RUNS = {own["name"]: run_id for run_id, own in EXPECTED["runs"].items()}


CLASSES = json.loads((HERE / "classes/expected.json").read_bytes())
EXPORTS = json.loads((HERE / "exports/expected.json").read_bytes())


@pytest.fixture
def home(tmp_path):
    return shutil.copytree(HERE / "home", tmp_path / "home")


def assert_as_it_was(run, name):
    expected, sizes, editor = EXPECTED["runs"][RUNS[name]], SIZES[RUNS[name]], run.model.editor
    curves = json.loads((HERE / "home/runs/local" / RUNS[name] / "run.json").read_bytes())[
        "progress"
    ]
    assert (run.record.name, list(run.subject.data.X)) == (name, expected["features"])
    assert (printed(editor.rules), len(editor.rules)) == (expected["rules"], expected["n_rules"])
    assert round(editor.current.score(expected["metric"], "test"), 3) == expected["held_out"]
    assert editor.draft.n_edits == sizes["edits"]
    assert list(map(editor.rules.rule_text, editor.draft.switched_off)) == sizes["switched_off"]
    assert printed(editor.learned.rules) == sizes["sizes"][sizes["shown"]]
    if name == "resized":
        assert (list(map(str, editor.sizes[0])), editor.size) == (sizes["sizes"], sizes["shown"])
    assert all(
        old.items() <= new.items() for old, new in zip(curves, run.record.progress, strict=True)
    )


@pytest.mark.usefixtures("_release")
@pytest.mark.parametrize("name", RUNS)
def test_a_run_shows_what_it_showed_when_it_is_migrated_and_ever_after(home, name):
    opened(store_at(home), RUNS[name])
    assert not (home / "runs/local" / RUNS[name] / "data.npz").exists()
    assert_as_it_was(opened(store_at(home), RUNS[name]), name)


@pytest.mark.usefixtures("_release")
@pytest.mark.parametrize("name", EXPORTS)
def test_an_export_is_read_as_it_was(tmp_path, name):
    run = imported(store_at(tmp_path), "ann", (HERE / f"exports/{name}.zip").read_bytes())
    data = run.subject.data
    assert data.X.join(data.Y).to_csv(index=False, lineterminator="\n") == EXPORTS[name]["table"]
    assert printed(run.model.editor.rules) == EXPORTS[name]["by_generation"][run.record.kept]


@pytest.mark.parametrize("name", RUNS)
def test_a_run_goes_on_and_is_replayed_after_the_binning_has_changed(home, name, monkeypatch):
    change_the_product(monkeypatch)
    store = store_at(home)
    run = opened(store, RUNS[name])
    replay, kept = replayed(store, run), run.record.kept
    assert (replay.status, replay.record.generation) == ("finished", run.record.generation)
    learned = run.look(kept).tried.rules
    run.change(generations=12)
    assert (done(run).status, run.record.generation) == ("finished", 12)
    assert run.look(kept).tried.rules == learned


def test_what_was_never_stored_is_worked_out_by_todays_selection_alone(home, monkeypatch):
    store_at(home).entries("local")
    monkeypatch.setattr("mlcore.runs.storage.upgrades.run_1.selection.select", None)
    assert_as_it_was(opened(store_at(home), RUNS["resized"]), "resized")
    run = opened(store_at(home), RUNS["any"])
    assert run.look(1).tried.rules == run.history.trainer().path(1).recommended
    rule_sets, recommended = run.model.editor.sizes
    assert rule_sets[recommended] == run.model.editor.rules


def test_a_full_disk_does_not_keep_an_old_run_from_opening(home, monkeypatch):
    def refuse(descriptor):
        raise OSError(errno.ENOSPC, "No space left on device")

    with monkeypatch.context() as patched:
        patched.setattr(os, "fsync", refuse)
        assert_as_it_was(opened(store := store_at(home), RUNS["edited"]), "edited")
    store.close()
    assert_as_it_was(opened(store_at(home), RUNS["edited"]), "edited")


def test_a_migration_that_is_cut_short_loses_nothing(home, tmp_path, monkeypatch):
    moments = []
    with monkeypatch.context() as patched:
        patched.setattr(
            os,
            "fsync",
            lambda _: moments.append(shutil.copytree(home, tmp_path / str(len(moments)))),
        )
        opened(store_at(home), RUNS["edited"])
    assert len(moments) > 5
    for moment in moments:
        assert_as_it_was(opened(store_at(moment), RUNS["edited"]), "edited")


def test_the_runs_share_one_copy_of_their_data(home):
    for run_id in RUNS.values():
        opened(store_at(home), run_id)
    assert len(list(home.glob("runs/local/data/*"))) == 2  # The file, and its reading.


@pytest.mark.parametrize("name", EXPECTED["models"])
def test_a_model_predicts_as_it_did(name):
    model, expected = load_model(HERE / f"models/{name}.json"), EXPECTED["models"][name]
    rows = load_rows(HERE / "orders.csv", model.rules_.used_columns, model.rules_.labels)
    assert printed(model.rules_) == expected["rules"]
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
    for entry in store_at(home).entries("local", "run"):
        assert entry.record.figures["rules"] == EXPECTED["runs"][entry.id]["n_rules"]
    for name in ("any", "edited"):
        assert Gate(store_at(home), "a visitor").open_run(RUNS[name]).record.name == name
