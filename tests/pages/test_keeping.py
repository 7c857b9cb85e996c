"""A reload or a restart loses nothing."""

import os
import re
import shutil
import stat
import subprocess
import sys
import threading
from pathlib import Path

import pytest

from mlcore import DataError
from mlcore.data.origin import Origin
from mlcore.evolution.edition import EDITION
from mlcore.rules.files.trimming import trimmed
from mlcore.runs.jobs.studies import Study
from mlcore.runs.storage.home import claim
from mlcore.runs.storage.kept_files import ModelFile
from mlcore.runs.storage.run_files import export
from mlcore.support.checking_in import check_in
from mlcore.trials.runner import Outcome
from pages.state import (
    address,
    comparing,
    data_choice,
    deleting,
    file_choice,
    run_control,
    studying,
)
from pages.state.parameters import ChosenSettings
from tests.pages.acts import CSV, edit, learn, leave_out, model_file, stored_titles, uploaded
from tests.pages.conftest import Server
from tests.runs.making import done


@pytest.mark.parametrize("is_upload", [True, False])
@pytest.mark.parametrize("has_run", [True, False])
def test_a_correction_that_no_run_has_used_is_kept(server, is_upload, has_run):
    visit = uploaded(server.tab()) if is_upload else server.tab()
    if has_run:
        learn(visit)
    first, *others = visit.subject.data.X
    leave_out(visit, first)
    again = server.reload(visit)
    assert list(again.subject.data.X) == others
    assert again.subject.origin.choices["drop"] == [first]


def test_a_return_to_the_plain_sample_and_to_the_defaults_is_kept(server):
    leave_out(visit := server.tab(), "topic")
    learn(visit, voting="weighted")
    data_choice.take(visit, Origin.of_sample("tickets"))
    run_control.choose_settings(visit, ChosenSettings())
    again = server.reload(visit)
    assert (again.chosen, again.run.id) == (ChosenSettings(), visit.run.id)
    assert "topic" in again.subject.data.X


def test_an_upload_that_waits_for_a_correction_is_kept(server):
    visit = uploaded(server.tab(), content=b"a,b\n1.5,red\n2.5,blue\n")
    assert str(server.reload(visit).refused.error) == str(visit.refused.error)


def test_a_model_file_is_kept_with_its_edits_and_needs_no_data(server):
    run = learn(uploaded(server.tab())).run
    content = run.history.saved_model(run.model.editor.rules, 3).to_json()
    visit = uploaded(server.tab(owner="bo"))
    file_choice.take_model(visit, "model.json", content)
    file_choice.take_rows(visit, "rows.csv", CSV)
    edit(visit, "switch_off", 0)
    data_choice.take(visit, Origin.of_sample("garden"))
    again = server.reload(visit)
    assert (again.editor, again.new_rows.content) == (None, CSV)
    assert again.model_file.rules.rules == trimmed(run.model.editor.rules).rules[1:]
    edit(uploaded(again), "undo")
    assert again.editor.rules == trimmed(run.model.editor.rules)


def test_a_home_with_a_run_of_format_2_and_a_desk_of_format_1_opens_whole(server):
    shutil.unpack_archive(Path(__file__).with_name("home-v2.zip"), server.home)
    server.restart()
    visit = server.tab()
    assert (visit.errors, visit.new_rows.title) == ([], "rows.csv")
    assert stored_titles(visit) == ["notes"]
    assert comparing.choices(visit).learners == ["constant"]
    batch, _ = studying.latest(visit, "sweep")
    scores = [own.scores["micro_f1"] for own in batch.outcomes.values()]
    assert scores == pytest.approx([0.8333, 0.8936], abs=1e-4)
    call, money = str(visit.editor.rules).splitlines()
    assert call == 'IF amount > 195 AND age ≥ "45-64" THEN call'
    assert money == "IF note contains please THEN money"
    edit(visit, "redo")
    assert str(visit.editor.rules) == call
    assert visit.editor.learned.score("micro_f1", "test") == 1
    visit.run.change(generations=5)
    visit.run.resume()
    assert visit.run.wait(300)
    assert visit.run.record.generation == 5


def test_an_address_that_names_nothing_goes_on_from_the_owners_latest(server):
    address.remember(visit := learn(uploaded(server.tab())))
    server.restart()
    assert server.tab({"lesson": "genes"}).run.id == visit.run.id
    assert server.tab({"sample": "zoo"}).run is server.tab(owner="bo").run is None


@pytest.mark.parametrize("order", [1, -1])
def test_the_halves_of_a_split_pair_up_in_either_order(server, order):
    visit = server.tab()
    for name in ["orders-train.csv", "orders-test.csv"][::order]:
        uploaded(visit, name)
    assert (visit.subject.data.name, *map(len, visit.subject.split)) == ("orders", 200, 200)
    assert stored_titles(visit) == ["orders"]
    assert uploaded(visit, "other-test.csv").subject.data.given_test is None


def test_a_removed_upload_leaves_the_disk_with_its_last_run(server):
    visit = learn(uploaded(server.tab()))
    deleting.delete(visit, [visit.upload.id])
    deleting.empty_trash(visit, [entry.id for entry in visit.gate.trash()])
    assert server.reload(visit).run.subject.data.name == "mixed"
    server.store.erase("ann", visit.run.id)
    assert not list(server.home.glob("runs/ann/data/*"))


def test_compare_keeps_its_choices_and_two_files_of_one_name(server):
    visit = server.tab()
    comparing.take_files(visit, [("data.csv", CSV), ("data.csv", CSV[: CSV.rindex(b"\n", 0, -1)])])
    comparing.choose(visit, learners=["constant"], n_folds=3)
    again = server.reload(visit)
    study = comparing.study_of(comparing.choices(again), comparing.sources(again, None), {})
    assert {t: len(data.Y) for t, data in study.datasets.items()} == {"data": 200, "data (2)": 199}
    assert len(study.plan.trials) == 6


@pytest.mark.parametrize(
    ("kind", "options"),
    [
        ("sweep", {"values": {"voting": ["any", "weighted"]}, "n_seeds": 1}),
        ("knobs", {"values": {"n_genes": [2]}, "n_seeds": 1}),
        ("folds", {}),
        ("comparison", {"n_folds": 2, "seeds": [0], "time_limit": None}),
    ],
)
def test_a_study_outlives_the_server_and_knows_what_it_was_made_on(server, kind, options):
    visit = server.tab({"sample": "tickets", "generations": "1"})
    study = Study(kind, {"a": visit.subject}, {"b": visit.chosen.spec}, options)
    studying.begin(visit, study)
    batch, _ = studying.latest(visit, kind)
    assert batch.wait(300)
    again = server.reload(visit)
    stored_batch, stored = studying.latest(again, kind)
    assert (stored_batch.is_complete, stored.is_like(study)) == (True, True)
    for place, outcome in batch.outcomes.items():
        own = stored_batch.outcomes[place]
        assert (own.scores, str(own.rules)) == (outcome.scores, str(outcome.rules))
        assert list(own.without_bundles) == list(outcome.without_bundles)
    assert stored.changes(again.subject, again.chosen.spec) == []
    leave_out(again, "topic")
    other = again.chosen.updated({"generations": 2}).spec
    assert stored.changes(again.subject, other) == ["the data", "the settings"]


def unfinished_comparison(server):
    """Return a tab whose comparison a killed server left with its first two folds of four."""
    visit = server.tab({"sample": "tickets", "generations": "1"})
    learners = {"rules": visit.chosen.spec, "constant": ("constant", {})}
    options = {"n_folds": 2, "seeds": [0], "time_limit": None}
    studying.begin(visit, Study("comparison", {"a": visit.subject}, learners, options))
    batch, study = studying.latest(visit, "comparison")
    assert batch.wait(300)
    by_learner = {type(trial.learner): place for place, trial in enumerate(study.trials)}
    batch._outcomes = {place: Outcome({"micro_f1": -1.0}) for place in by_learner.values()}
    batch.stored_state = "interrupted"
    batch.on_progress()
    return visit


@pytest.mark.parametrize(("search", "n_reused"), [(EDITION, 2), (EDITION + 1, 1)])
def test_a_comparison_reuses_no_fold_of_another_search(server, monkeypatch, search, n_reused):
    visit = unfinished_comparison(server)
    monkeypatch.setattr("mlcore.runs.storage.latest_study.EDITION", search)
    studying.resume(again := server.reload(visit), "comparison")
    batch, _ = studying.latest(again, "comparison")
    assert (batch.wait(300), batch.is_complete) == (True, True)
    assert sum(outcome.scores["micro_f1"] < 0 for outcome in batch.outcomes.values()) == n_reused


def test_a_study_knows_whether_it_was_cancelled_or_cut_off(server, monkeypatch, tmp_path_factory):
    is_at_work, crashed = threading.Event(), tmp_path_factory.mktemp("crashed")

    def endless(*_):
        is_at_work.set()
        while True:
            check_in()

    monkeypatch.setattr("mlcore.learners.gc_trainer.Trainer.step", endless)
    studying.begin_on_current(visit := server.tab(), "folds", {})
    assert is_at_work.wait(300)
    shutil.copytree(server.home, crashed, dirs_exist_ok=True)
    done(studying.latest(visit, "folds")[0], "stop")
    assert studying.latest(server.reload(visit), "folds")[0].state == "stopped"
    assert studying.latest(Server(crashed).tab(), "folds")[0].state == "interrupted"


@pytest.mark.parametrize(
    "name", ["desk/upload", "desk/model", "desk/rows", "desk/choices", "data/"]
)
def test_a_damaged_desk_file_is_named(server, name):
    visit = leave_out(uploaded(server.tab()), "colour")
    file_choice.take_rows(visit, "rows.csv", CSV)
    file_choice.take_model(visit, "model.json", model_file())
    address.remember(visit)
    for path in server.home.glob(f"runs/ann/{name}*"):
        os.truncate(path, 100)
    server.restart()
    (message,) = server.tab().errors
    assert re.search(r"cannot be opened.*\.npz is damaged", message)


def test_the_same_file_mends_an_upload_whose_data_is_damaged(server):
    leave_out(uploaded(server.tab()), "colour")
    for path in server.home.glob("runs/ann/data/*"):
        os.truncate(path, 100)
    server.restart()
    visit = uploaded(server.tab())
    visit.notices.clear()
    assert "colour" not in server.reload(visit).subject.data.X


def test_only_files_without_edits_make_way_for_newer_ones(server, monkeypatch):
    monkeypatch.setattr(file_choice, "MOST_KEPT", 1)
    visit = uploaded(server.tab())
    for name in ("edited", "plain", "latest"):
        file_choice.take_model(visit, name, model_file())
        if name == "edited":
            edit(visit, "switch_off", 0)
    assert {entry.title for entry in visit.gate.entries(ModelFile)} == {"edited", "latest"}


@pytest.mark.parametrize(("other_file", "mode"), [(None, 0o700), ("notes.txt", 0o755)])
def test_a_home_is_closed_to_other_users(tmp_path, other_file, mode):
    (tmp_path / "runs").mkdir(0o755)
    tmp_path.chmod(0o755)
    if other_file:
        (tmp_path / other_file).touch()
    for home in (tmp_path, tmp_path / "runs/new"):
        claim(home).release()
        assert stat.S_IMODE((home / "runs").stat().st_mode) == 0o700
    assert [stat.S_IMODE(path.stat().st_mode) for path in (tmp_path, home)] == [mode, 0o700]


def test_a_full_share_of_the_disk_refuses_more_until_room_is_made(server):
    run = learn(server.tab()).run
    exported = export(run)
    server.restart(quota=len(exported) // 2)
    visit = server.tab({"generations": "1"})
    for action in (learn, uploaded, lambda _: run_control.import_run(visit, "run.zip", exported)):
        with pytest.raises(DataError, match="no room"):
            action(visit)
    assert uploaded(server.tab(owner="bo")).subject.data.name == "mixed"
    server.store.delete("ann", run.id)
    with pytest.raises(DataError, match="no room"):
        uploaded(visit, content=CSV * 1000)
    assert len(visit.gate.trash()) == 1
    assert (uploaded(visit).subject.data.name, visit.gate.trash()) == ("mixed", [])


def test_a_second_server_on_one_home_is_refused(tmp_path):
    launch = [sys.executable, "-c", "import sys, mlcore.cli; sys.exit(mlcore.cli.main())"]
    with claim(tmp_path):
        words = ["--home", str(tmp_path), "--port", "0", "--no-browser"]
        second = subprocess.run(
            [*launch, *words], capture_output=True, text=True, timeout=60, check=False
        )
    assert second.returncode == 2
    assert "Another rulescope is already using" in second.stderr
