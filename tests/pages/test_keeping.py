"""A reload or a restart loses nothing, and gives nothing away."""

import shutil
import subprocess
import sys
from dataclasses import replace
from pathlib import Path

import pytest

from mlcore import DataError
from mlcore.data.origin import Origin
from mlcore.rules.trimming import trimmed
from mlcore.runs.storage import uploads
from mlcore.runs.storage.home import claim
from mlcore.runs.storage.kept_files import KeptFile, ModelFile
from mlcore.runs.storage.studies import Studies, Study
from pages.state import address, comparing, data_choice, run_control
from pages.state.parameters import Chosen
from tests.pages.acts import CSV, edit, learn


def uploaded(visit, name="mixed.csv", content=CSV):
    data_choice.take_upload(visit, {name: content})
    return visit


def leave_out(visit, column):
    origin = visit.subject.origin
    data_choice.attempt(visit, replace(origin, choices={**origin.choices, "drop": [column]}))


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
    data_choice.attempt(visit, Origin.of_sample("tickets"))
    run_control.set_values(visit, Chosen())
    again = server.reload(visit)
    assert (again.chosen, again.run.id) == (Chosen(), visit.run.id)
    assert "topic" in again.subject.data.X


def test_an_upload_that_waits_for_a_correction_is_kept(server):
    visit = uploaded(server.tab(), content=b"a,b\n1.5,red\n2.5,blue\n")
    assert server.reload(visit).failure.message == visit.failure.message


def test_a_model_file_is_kept_with_its_edits_and_needs_no_data(server):
    run = learn(uploaded(server.tab())).run
    content = run.history.saved_model(run.model.editor.rules, 3).to_json()
    visit = uploaded(server.tab(owner="bo"))
    visit.model_file = ModelFile(visit.desk, "model.json", content)
    visit.new_rows = KeptFile(visit.desk, "rows.csv", CSV)
    visit.new_rows.store()
    edit(visit, "switch_off", 0)
    data_choice.attempt(visit, Origin.of_sample("garden"))
    again = server.reload(visit)
    assert (again.editor, again.new_rows.content) == (None, CSV)
    assert again.model_file.rules.rules == trimmed(run.model.editor.rules).rules[1:]
    edit(uploaded(again), "undo")
    assert again.editor.rules == trimmed(run.model.editor.rules)


def test_a_home_with_a_run_of_format_2_and_a_desk_of_format_1_opens_whole(server):
    shutil.unpack_archive(Path(__file__).with_name("home-v2.zip"), server.home)
    server.restart()
    visit = server.tab()
    assert (visit.messages, visit.new_rows.name) == ([], "rows.csv")
    assert list(uploads.titles(visit.desk).values()) == ["notes"]
    assert comparing.choices(visit).learners == ["constant"]
    batch, _ = Studies(visit.desk, server.store.queue, "ann").latest("sweep")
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
    assert list(uploads.titles(visit.desk).values()) == ["orders"]
    assert uploaded(visit, "other-test.csv").subject.data.given_test is None


def test_a_removed_upload_leaves_the_disk_with_its_last_run(server):
    visit = learn(uploaded(server.tab()))
    data_choice.remove(visit, *uploads.titles(visit.desk))
    assert server.reload(visit).run.subject.data.name == "mixed"
    server.store.delete("ann", visit.run.id)
    assert not list(server.home.glob("runs/ann/data/*"))


def test_compare_keeps_its_choices_and_two_files_of_one_name(server):
    visit = server.tab()
    for content in (CSV, CSV[: CSV.rindex(b"\n", 0, -1)]):
        comparing.take_files(visit, {"data.csv": content})
    comparing.choose(visit, learners=["constant"], n_folds=3)
    again = server.reload(visit)
    study = comparing.study_of(comparing.choices(again), comparing.sources(again, None), {})
    assert {t: len(data.Y) for t, data in study.datasets.items()} == {"data": 200, "data (2)": 199}
    assert len(study.plan.trials) == 6


@pytest.mark.parametrize(
    ("kind", "options"),
    [
        ("sweep", {"values": {"voting": ["any", "weighted"]}, "n_seeds": 1}),
        ("folds", {}),
        ("comparison", {"n_folds": 2, "seeds": [0], "time_limit": None}),
    ],
)
def test_a_study_outlives_the_server_and_knows_what_it_was_made_on(server, kind, options):
    def studies(visit):
        return Studies(visit.desk, server.store.queue, visit.owner)

    visit = server.tab({"sample": "tickets", "generations": "1"})
    study = Study(kind, {"a": visit.subject}, {"b": visit.chosen.spec}, options)
    studies(visit).begin(study)
    batch, _ = studies(visit).latest(kind)
    assert batch.wait(300)
    again = server.reload(visit)
    stored_batch, stored = studies(again).latest(kind)
    assert (stored_batch.is_complete, stored.is_like(study)) == (True, True)
    for place, outcome in batch.outcomes.items():
        own = stored_batch.outcomes[place]
        assert (own.scores, str(own.rules)) == (outcome.scores, str(outcome.rules))
    assert stored.changes(again.subject, again.chosen.spec, ()) == []
    leave_out(again, "topic")
    other = again.chosen.but({"generations": 2}).spec
    assert stored.changes(again.subject, other, ()) == ["the data", "the settings"]


@pytest.mark.parametrize("restarts", [True, False])
def test_a_run_is_private_until_it_is_shared_and_after(server, restarts):
    own = learn(uploaded(server.tab()), voting="weighted")
    link = address.query(own)
    if restarts:
        server.restart()
    guest = server.tab(link, "bo")
    assert (guest.run, guest.subject.origin.sample.key) == (None, "rooms")
    assert (guest.chosen, len(guest.messages)) == (own.chosen, 1)

    run = server.store.open(own.run.id)
    run.share(True)
    guest = server.tab(link, "bo")
    edit(guest, "switch_off", 0)
    assert (guest.subject.data.name, guest.editor.n_edits, run.model.editor.n_edits) == (
        "mixed",
        1,
        0,
    )
    assert not server.store.take_in("bo", "run.zip", server.store.export(run.id)).record.is_shared
    run.share(False)
    guest.check_run()
    assert (guest.run, guest.subject.origin.sample.key) == (None, "rooms")


@pytest.mark.parametrize("name", ["data", "unread", "model", "rows"])
def test_an_address_names_nothing_of_another_owners(server, name):
    (key,) = uploads.titles(uploaded(server.tab()).desk)
    for given in (key, f"x/../../../ann/desk/upload-{key}", "*", ""):
        guest = server.tab({name: given}, "bo")
        assert (guest.subject.data.name != "mixed", len(guest.messages)) == (True, 1)


def test_a_full_share_of_the_disk_refuses_more_until_room_is_made(server):
    run = learn(server.tab()).run
    exported = server.store.export(run.id)
    server.restart(quota=len(exported) // 2)
    visit = server.tab({"generations": "1"})
    for action in (learn, uploaded, lambda _: server.store.take_in("ann", "run.zip", exported)):
        with pytest.raises(DataError, match="no room"):
            action(visit)
    assert uploaded(server.tab(owner="bo")).subject.data.name == "mixed"
    server.store.delete("ann", run.id)
    assert uploaded(visit).subject.data.name == "mixed"


def test_a_second_server_on_one_home_is_refused(tmp_path):
    launch = [sys.executable, "-c", "import sys, mlcore.cli; sys.exit(mlcore.cli.main())"]
    with claim(tmp_path):
        words = ["--home", str(tmp_path), "--port", "0", "--no-browser"]
        second = subprocess.run(
            [*launch, *words], capture_output=True, text=True, timeout=60, check=False
        )
    assert second.returncode == 2
    assert "Another rulescope is already using" in second.stderr
