"""A guest, an exported run and a copied address get only what they are meant to."""

import io
import sqlite3
import zipfile
from contextlib import closing

import numpy as np
import pandas as pd
import pytest

from mlcore.data.origin import Origin
from mlcore.data.splits import hold_out
from mlcore.runs.jobs.run import Run
from mlcore.runs.storage.run_files import export
from mlcore.runs.stored import GoneError
from pages.state import address, data_choice, deleting, guiding, run_control
from pages.state.correcting import Corrector
from pages.views.shared.report import document
from tests.pages.acts import draw, edit, learn, leave_out, uploaded
from tests.runs.making import done

ROWS = np.arange(200)
PATIENTS = pd.DataFrame(
    {
        "patient": [f"secret patient {row % 40}" for row in ROWS],
        "age": ROWS * 7 % 61 + 20,
        "diagnosis": [f"secret{row % 3}" for row in ROWS],
        "born": pd.to_datetime("1977-01-01") + pd.to_timedelta(ROWS * 13 % 50, "D"),
    }
).assign(old=lambda table: (table.age > 60).astype(int))


@pytest.fixture
def owner(server, tmp_path_factory):
    """A run on one table of a database, with all but one feature left out."""
    path = tmp_path_factory.mktemp("database") / "clinic.db"
    with closing(sqlite3.connect(path)) as database:
        PATIENTS.to_sql("patients", database, index=False)
        pd.DataFrame({"password": ["secret word"]}).to_sql("staff", database, index=False)
    visit = uploaded(server.tab(), path.name, path.read_bytes())
    Corrector.of(visit).choose(labels=["old"], drop=["patient", "diagnosis", "born"])
    return learn(visit)


def shared(visit):
    run_control.share(visit, visit.run, True)
    return {"run": visit.run.link}


def unpacked(content):
    """Return all the bytes in a zip file, and in the zip files within it."""
    if not zipfile.is_zipfile(io.BytesIO(content)):
        return content
    with zipfile.ZipFile(io.BytesIO(content)) as zipped:
        return b"".join(unpacked(zipped.read(name)) for name in zipped.namelist())


def stored(server, owner):
    files = (path for path in (server.home / "runs" / owner).rglob("*") if path.is_file())
    return b"".join(unpacked(path.read_bytes()) for path in files)


@pytest.mark.parametrize("by", [None, "patient", "born"])
def test_an_export_holds_no_other_table_and_no_left_out_column(server, owner, by):
    data_choice.hold_out(owner, 0.25, by)
    link = shared(learn(owner))["run"]
    content = export(owner.run)
    assert b"secret" in stored(server, "ann")
    for private in (b"secret", b"diagnosis", b"staff", link[24:].encode()):
        assert private not in unpacked(content)

    run_control.import_run(other := server.tab(owner="bo"), "run.zip", content)
    subject = (other := server.reload(other)).subject
    assert (other.editor.rules, other.run.record.is_shared) == (owner.editor.rules, False)
    if by:
        stand_ins = subject.data.aside[subject.origin.by]
        assert not set(stand_ins) & set(owner.subject.data.aside[by])
        again = hold_out(subject.data, 0.25, 0, stand_ins)
        assert np.array_equal(again.test, owner.subject.split.test)
    for run in (other.run, owner.run):
        run.change(generations=5)
    assert done(other.run).history.state.history == done(owner.run).history.state.history


def test_a_guest_gets_no_more_than_an_export_holds_even_in_runs_of_their_own(server, owner):
    guest = server.tab(shared(owner), "bo")
    for data in (guest.subject.data, guest.editor.current.data, guest.editor.learned.data):
        assert (data.aside, list(data.X)) == (None, ["age"])
    assert not guest.subject.has_files
    assert "diagnosis" not in document.write(guest.run, guest.editor, guest, is_preview=True)
    data_choice.hold_out(guest, 0.4, None)
    assert server.reload(learn(guest)).subject.origin.share == 0.4
    assert b"secret" not in stored(server, "bo")


def test_a_guest_tries_edits_on_a_copy_and_changes_nothing_else(server, owner):
    guest = server.tab(shared(owner), "bo")
    edit(guest, "switch_off", 0)
    assert (guest.editor.n_edits, owner.editor.n_edits) == (1, 0)
    with pytest.raises(GoneError, match="someone else's"):
        run_control.send_command(guest, guest.run, Run.resume)
    with pytest.raises(GoneError, match="someone else's"):
        run_control.change(guest, guest.run, Run.rename, "Mine")


def test_a_guest_sees_the_owners_edits_until_trying_one(server, owner):
    guest = server.tab(shared(owner), "bo")
    assert guest.editor is guest.editor
    edit(owner, "switch_off", 0)
    assert guest.editor.rules == owner.editor.rules


@pytest.mark.parametrize("restarts", [True, False])
def test_only_the_link_opens_a_shared_run_and_only_while_it_is_shared(server, owner, restarts):
    link, run_id = shared(owner), owner.run.id
    if restarts:
        owner = server.reload(owner)
    guest = server.reload(server.tab(link, "bo")) if restarts else server.tab(link, "bo")
    assert guest.run.id == run_id
    for copied in (address.query(owner), address.query(guest), {"run": run_id + "0" * 24}):
        stranger = server.tab(copied, "cy")
        assert (stranger.run, stranger.errors, len(stranger.notices)) == (None, [], 1)

    owner = server.duplicate(owner)
    run_control.share(owner, owner.run, False)
    assert shared(owner) != link
    with pytest.raises(GoneError, match="Run 1 is no longer shared"):
        guest.drop_lost_things()
    assert (guest.run, guest.subject.origin.is_plain_sample) == (None, True)
    assert server.tab(link, "bo").run is server.tab({"run": run_id}, "bo").run is None


def test_a_run_that_is_deleted_and_restored_is_shared_no_longer(server, owner):
    link = shared(owner)
    deleting.delete(owner, [owner.run.id])
    deleting.undo(owner, owner.deletion)
    assert (owner.run.title, server.tab(link, "bo").run) == ("Run 1", None)


def test_an_older_tab_can_always_stop_the_sharing(server, owner):
    shared(owner)
    edit(server.duplicate(owner), "switch_off", 0)
    run_control.share(owner, owner.run, False)
    assert owner.run.link is None


@pytest.mark.parametrize("name", ["data", "unread", "model", "rows", "notes"])
def test_an_address_names_nothing_of_another_owners(server, name):
    key = uploaded(server.tab()).upload.key
    for given in (key, f"x/../../../ann/desk/upload-{key}", "*", ""):
        guest = server.tab({name: given}, "bo")
        assert (guest.subject.data.name != "mixed", len(guest.notices)) == (True, 1)


def test_a_link_to_the_settings_holds_a_sample_and_all_its_settings(server):
    visit = server.tab({"sample": "tickets", "held_out": "40", "learner": "gep-mlc", "seed": "7"})
    shared(learn(visit, guidance="NEVER topic", population_size=30))
    link = address.query_for_others(visit)
    pupil = server.tab(link, "bo")
    assert (pupil.chosen, pupil.run, pupil.errors, pupil.notices) == (visit.chosen, None, [], [])
    assert pupil.subject.has_rows_of(visit.subject)
    assert link.keys().isdisjoint({"run", "data", "notes"})


def test_guidance_about_a_private_file_is_in_no_address_and_no_link(server, owner):
    guiding.write(owner, owner.run, "KEEP IF age > 61.25 THEN old")
    for change in (draw, learn, lambda visit: data_choice.take(visit, Origin.of_sample("zoo"))):
        change(owner)
        assert "61.25" not in str([address.query(owner), address.query_for_others(owner)])
    assert address.query_for_others(leave_out(owner, "legs")) == {
        "sample": "zoo",
        "generations": "3",
    }
