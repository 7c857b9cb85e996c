"""What 0.2.0 stored opens whole."""

import json
import shutil
from pathlib import Path

import pytest

from mlcore import load_model
from mlcore.data.loading import load_rows
from pages.state import comparing, studying
from tests.pages.acts import edit, stored_titles, uploaded
from tests.pages.conftest import Server
from tests.released.printing import printed
from tests.runs.making import done, imported

HERE = Path(__file__).with_name("0.2.0")
EXPECTED = json.loads((HERE / "expected.json").read_bytes())
RUNS = {run["name"]: run_id for run_id, run in EXPECTED["runs"].items()}
DESK = json.loads((HERE / "desk/expected.json").read_bytes())


@pytest.fixture
def runs(tmp_path):
    return Server(shutil.copytree(HERE / "home", tmp_path / "home"))


@pytest.fixture
def desk(tmp_path):
    return Server(shutil.copytree(HERE / "desk/home", tmp_path / "home"))


@pytest.mark.usefixtures("_release")
@pytest.mark.parametrize("name", RUNS)
def test_a_run_shows_what_it_showed_at_first_and_after_a_restart(runs, name):
    expected = EXPECTED["runs"][RUNS[name]]
    for _ in range(2):
        visit = runs.tab({"run": RUNS[name]}, "local")
        run, editor = visit.run, visit.editor
        assert (visit.errors, run.record.name) == ([], name)
        assert printed(editor.rules) == expected["rules"]
        assert round(editor.current.score(expected["metric"], "test"), 3) == expected["held_out"]
        for generation, rules in expected["shown_generations"].items():
            assert printed(run.look(int(generation)).tried.rules) == rules
        runs.restart()


@pytest.mark.parametrize("name", RUNS)
def test_a_run_goes_on(runs, name):
    run = runs.tab({"run": RUNS[name]}, "local").run
    total = run.record.generation + 1
    run.change(generations=total)
    assert (done(run).status, run.record.generation) == ("finished", total)


def test_a_corrected_upload_opens(runs):
    visit = runs.tab({"data": "b01cd6419acb968f"}, "local")
    assert stored_titles(visit) == ["orders"]
    assert list(visit.subject.data.Y) == ["large", "complaint", "gift"]
    assert "route" not in visit.subject.data.X
    again = uploaded(runs.tab(owner="local"), "orders.csv", (HERE / "orders.csv").read_bytes())
    assert again.upload is visit.upload


@pytest.mark.parametrize("name", EXPECTED["models"])
def test_a_model_predicts_as_it_did(name):
    rules, expected = load_model(HERE / f"models/{name}.json").rules_, EXPECTED["models"][name]
    rows = load_rows(HERE / "orders.csv", rules.used_columns, ())
    assert printed(rules) == expected["rules"]
    assert ["".join(map(str, row)) for row in rules.predict(rows.X)] == expected["predicted"]


def test_the_owner_finds_the_desk_as_it_was_left(desk):
    for _ in range(2):
        visit = desk.tab(owner="local")
        assert (visit.errors, visit.run.id) == ([], DESK["run"]["id"])
        assert list(visit.subject.data.X) == DESK["features"]
        assert (visit.chosen["guidance"], visit.chosen["mutation_rate"]) == ("NEVER region", 0.9)
        assert list(visit.refused.origin.files.data) == ["unlabelled.csv"]
        assert visit.new_rows.content.count(b"\n") == 21
        assert comparing.choices(visit).learners == ["gc-k:generations=2", "br-tree", "constant"]
        desk.restart()


def test_the_compare_page_still_asks_for_the_stored_comparison(desk):
    visit = desk.tab(owner="local")
    comparing.follow_data(visit)
    offered = comparing.sources(visit, None), comparing.saved_learners(visit)
    _, stored = studying.latest(visit, "comparison")
    assert stored.is_like(comparing.study_of(comparing.choices(visit), *offered))


def test_an_edited_model_file_keeps_every_step(desk):
    visit, steps = desk.tab(DESK["address"], "local"), DESK["model_steps"]
    assert str(visit.editor.rules) == steps[DESK["model_edits"]]
    edit(visit, "redo")
    for expected in reversed(steps):
        assert str(visit.editor.rules) == expected
        edit(visit, "undo")


@pytest.mark.usefixtures("_release")
@pytest.mark.parametrize("kind", DESK["studies"])
def test_a_study_keeps_its_results(desk, kind):
    visit = desk.tab(owner="local")
    batch, study = studying.latest(visit, kind)
    outcomes = [outcome for _, outcome in sorted(batch.outcomes.items())]
    assert batch.is_complete
    assert [
        {"micro_f1": outcome.scores["micro_f1"], "rules": outcome.rules and str(outcome.rules)}
        for outcome in outcomes
    ] == DESK["studies"][kind]
    assert len(study.plan.table(batch.outcomes)) == {"sweep": 2, "folds": 1, "comparison": 3}[kind]


@pytest.mark.parametrize("kind", ["folds", "comparison"])
def test_an_unfinished_study_starts_afresh_since_its_folds_are_made_otherwise(desk, kind):
    visit = desk.tab(owner="local")
    batch, study = studying.latest(visit, kind)
    assert study.about_folds[0].startswith("An earlier version made these folds.")
    kept = batch.outcomes[0]
    batch._outcomes = {0: kept}
    studying.resume(visit, kind)
    batch, study = studying.latest(visit, kind)
    assert batch.outcomes.get(0) is not kept
    assert study.about_folds[0].startswith("The rows are dealt")
    batch.stop()
    assert batch.wait(300)


def test_a_shared_runs_link_still_opens(desk):
    guest = desk.tab({"run": DESK["run"]["id"]}, "a guest")
    assert str(guest.editor.rules) == DESK["run"]["rules"]


def test_a_paused_replay_goes_on_with_the_originals_changes(desk):
    replay = done(desk.tab({"run": DESK["paused_replay"]["id"]}, "local").run)
    assert (replay.status, replay.record.generation) == ("finished", 3)
    assert replay.record.changes() == {2: {"mutation_rate": 0.9}}


def test_an_exported_run_is_imported(desk):
    run = imported(desk.store, "bo", (HERE / "desk/run.zip").read_bytes())
    assert str(run.model.editor.rules) == DESK["run"]["rules"]
    assert list(run.subject.data.X) == DESK["features"]


def test_a_run_gets_the_baseline_of_each_score(runs):
    run = runs.tab({"run": next(iter(RUNS.values()))}, "local").run
    Y, (train, test) = run.subject.data.Y, run.subject.split
    is_wrong = abs(Y.iloc[test] - (Y.iloc[train].mean() > 0.5))  # NaN where a label is unknown.
    assert run.record.baselines["hamming"] == pytest.approx(is_wrong.mean(axis=None))
