import errno
import gc
import io
import json
import os
import shutil
import zipfile
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest

from mlcore import DataError
from mlcore.evolution.loop import Evolution
from mlcore.runs.jobs.queue import Queue
from mlcore.runs.storage import run_files
from mlcore.runs.storage.store import Store
from mlcore.runs.subject import Subject
from tests.runs.making import (
    DATA,
    ORIGIN,
    SUBJECT,
    change_the_product,
    done,
    edited,
    fitted,
    record,
    rules_of,
)

FILES = [run_files.SUBJECT, run_files.STATE, run_files.SHOWN, run_files.EDITS]
FILES += [run_files.RECORD, run_files.MODEL]
DATA_FILES = list(SUBJECT.data_files())


def store_at(home):
    """A store that remembers nothing, as after a restart."""
    return Store(home, Queue(slots=2))


@pytest.fixture
def store(tmp_path):
    return store_at(tmp_path)


def finished(store, owner="ann", **settings):
    return done(store.new(owner, record(**{"generations": 3} | settings), SUBJECT))


def tuned(store, **settings):
    run = done(store.new("ann", record(generations=6, **settings), SUBJECT), "step", "step")
    run.change(mutation_rate=0.9, local_search=False)
    done(run, "step", "step").change(tournament_size=5, population_size=50, objective="hamming")
    return done(run)


def rezipped(content, changes):
    with zipfile.ZipFile(io.BytesIO(content)) as old:
        members = {name: old.read(name) for name in old.namelist()} | changes
    with zipfile.ZipFile(whole := io.BytesIO(), "w") as new:
        for name, part in members.items():
            new.writestr(name, part)
    return whole.getvalue()


@pytest.mark.parametrize("voting", ["any", "weighted"])
@pytest.mark.parametrize("way", ["restart", "export"])
def test_a_run_opens_whole(store, tmp_path, voting, way):
    run = tuned(store, voting=voting)
    run.keep(4)
    edited(run, lambda editor: editor.draft.switch_off(0))
    run.rename("  <b>mine</b> ")
    if way == "restart":
        again = store_at(tmp_path).open(run.id)
    else:
        again = store_at(tmp_path / "other").take_in("bo", "run.zip", store.export(run.id))
    assert again.record.progress == run.record.progress
    name = "<b>mine</b>" + " (imported)" * (way == "export")
    assert (again.record.name, again.status, again.record.kept) == (name, "finished", 4)
    assert again.model.editor.draft.steps == run.model.editor.draft.steps
    assert again.record.changes() == run.record.changes()
    assert again.subject.data.X.equals(DATA.X)
    assert np.array_equal(again.subject.split.test, SUBJECT.split.test)
    assert np.array_equal(again.history.censuses[6], run.history.censuses[6])
    for own in (run, again):
        own.change(generations=9)
        own.keep(None)
    assert rules_of(done(again)) == rules_of(done(run))


@pytest.mark.parametrize("voting", ["any", "weighted"])
def test_a_replay_makes_the_same_changes_and_finds_the_same_rules(store, tmp_path, voting):
    run, later = tuned(store, voting=voting), store_at(tmp_path)
    replay = later.replay("ann", later.open(run.id))
    assert replay.wait(300)
    assert list(replay.record.changes()) == [2, 4]
    assert replay.history.state.history == run.history.state.history
    assert rules_of(replay) == rules_of(run)


@pytest.mark.parametrize(
    "kind", [{"genome": "formulas"}, {"populations": "per_label"}, {"voting": "first"}]
)
def test_the_other_learners_runs_are_stored_continued_and_replayed(store, tmp_path, kind):
    run, later = tuned(store, **kind), store_at(tmp_path)
    again = later.open(run.id)
    replay = later.replay("ann", again)
    assert replay.wait(300)
    assert rules_of(replay) == rules_of(again) == rules_of(run)
    for own in (run, again):
        own.change(generations=8)
    assert rules_of(done(again)) == rules_of(done(run))
    assert again.history.state.history == run.history.state.history


def test_a_kill_at_any_point_of_any_write_loses_no_checkpoint(store, tmp_path, monkeypatch):
    earlier, home, moments = finished(store), tmp_path / "runs", []

    def copy_the_disk(descriptor):
        """Keep what a kill would leave if it came with this file half written."""
        moments.append(shutil.copytree(home, tmp_path / str(len(moments)) / "runs").parent)
        for draft in moments[-1].glob("runs/*/*/.*.part"):
            os.truncate(draft, draft.stat().st_size // 2)

    with monkeypatch.context() as patched:
        patched.setattr(os, "fsync", copy_the_disk)
        run = done(store.new("ann", record(generations=3), SUBJECT), "step", "step", "resume")
    expected, found_at = fitted(generations=3).rules_, []
    for moment in moments:
        later = store_at(moment)
        listed = {entry.id: entry for entry in later.entries("ann")}
        assert listed[earlier.id].status == "finished"
        if run.id in listed:
            again = later.open(run.id)
            found_at.append(again.record.generation)
            assert again.paused
            assert rules_of(done(again)) == expected
    # Only the run's very first write leaves nothing to find.
    assert len(found_at) == len(moments) - len(FILES)
    assert found_at == sorted(found_at)
    assert set(found_at) == {0, 1, 2, 3}


def test_a_going_run_is_stored_at_checkpoints(store, tmp_path, monkeypatch):
    monkeypatch.setattr("mlcore.runs.jobs.pacing.CHECKPOINT_SECONDS", 0)
    run, stored = store.new("ann", record(generations=3), SUBJECT), []
    write = run.saver

    def write_and_list(own):
        write(own)
        stored.extend((e.status, e.record.generation) for e in store_at(tmp_path).entries("ann"))

    run.saver = write_and_list
    done(run)
    assert (stored[0], stored[-1]) == (("interrupted", 0), ("finished", 3))


def test_a_full_disk_is_told_and_loses_nothing(store, tmp_path, monkeypatch):
    def refuse(descriptor):
        raise OSError(errno.ENOSPC, "No space left on device")

    earlier = finished(store)
    with monkeypatch.context() as patched:
        patched.setattr(os, "fsync", refuse)
        earlier.rename("Renamed")
        run_id = finished(store).id
        gc.collect()
        run = store.open(run_id)
        assert (run.status, run.saving_error) == ("finished", "No space left on device")
        assert zipfile.is_zipfile(io.BytesIO(store.export(run_id)))
    assert store_at(tmp_path).open(earlier.id).record.name == "Run 1"
    assert not list(tmp_path.rglob("*.part"))
    run.save()
    assert not run.saving_error
    assert rules_of(store_at(tmp_path).open(run_id)) == rules_of(run)


@pytest.mark.parametrize("name", FILES)
def test_a_damaged_file_is_named_and_spoils_no_other_run(store, tmp_path, name):
    sound, damaged = finished(store, generations=0), finished(store, generations=0)
    path = tmp_path / "runs/ann" / damaged.id / name
    for damage in (lambda: os.truncate(path, path.stat().st_size // 2), path.unlink):
        damage()
        later = store_at(tmp_path)
        assert len(later.entries("ann")) == 2
        with pytest.raises(DataError, match=name):
            later.open(damaged.id)
    assert rules_of(later.open(sound.id)) == rules_of(sound)
    later.delete("ann", damaged.id)
    assert [entry.id for entry in later.entries("ann")] == [sound.id]


def test_data_is_stored_once_for_each_owner_and_goes_with_its_last_run(store, tmp_path):
    def stored(owner):
        return len(list(tmp_path.glob(f"runs/{owner}/data/*")))

    reread = Subject.of(replace(ORIGIN, choices={**ORIGIN.choices, "drop": [DATA.X.columns[0]]}))
    first, second = finished(store).id, finished(store).id
    third = done(store.new("ann", record(generations=0), reread)).id
    store.take_in("bo", "run.zip", store.export(first))
    assert (stored("ann"), stored("bo")) == (3, 2)  # The file once, and each reading of it.
    left = []
    for run_id in (first, third, second):
        assert store_at(tmp_path).open(second).subject.data.X.equals(DATA.X)
        store_at(tmp_path).delete("ann", run_id)
        left.append(stored("ann"))
    assert (left, stored("bo")) == ([3, 2, 0], 2)


@pytest.mark.parametrize("name", DATA_FILES)
def test_damaged_data_is_named_and_the_next_run_on_it_mends_it(store, tmp_path, name):
    run = finished(store, generations=0)
    os.truncate(tmp_path / "runs/ann" / name, 100)
    with pytest.raises(DataError, match=name):
        store_at(tmp_path).open(run.id)
    finished(store, generations=0)
    assert rules_of(store_at(tmp_path).open(run.id)) == rules_of(run)


@pytest.mark.parametrize("kind", [{}, {"voting": "weighted"}, {"genome": "formulas"}])
def test_a_run_shows_what_it_showed_after_the_product_has_changed(
    store, tmp_path, kind, monkeypatch
):
    def shown(run):
        editor = run.model.editor
        rules = [run.look(generation).tried.rules for generation in range(4)]
        return rules, editor.sizes, editor.rules, editor.place, list(map(dict, run.record.progress))

    run = edited(finished(store, **kind), lambda editor: editor.resize(1))
    before = shown(edited(run, lambda editor: editor.draft.switch_off(0)))
    change_the_product(monkeypatch)
    with monkeypatch.context() as patched:
        patched.delattr(Evolution, "path")
        again = store_at(tmp_path).open(run.id)
        assert shown(again) == before
    for own in (run, again):
        own.change(generations=6)
    assert done(again).history.state.history == done(run).history.state.history
    assert done(store.replay("ann", again)).history.state.history == run.history.state.history


def test_only_its_owner_lists_or_deletes_a_run(store, tmp_path):
    run = finished(store)
    assert store.entries("bo") == []
    store.delete("bo", run.id)
    assert store_at(tmp_path).open(run.id).owner == store.open(run.id).owner == "ann"
    store.delete("ann", run.id)
    with pytest.raises(DataError, match="cannot be opened: it was deleted"):
        store.open(run.id)
    assert not [path for path in tmp_path.rglob("*") if path.is_file()]


@pytest.mark.parametrize("guess", ["*", "?" * 24, "..", "../ann", "", "0" * 24])
def test_no_pattern_or_path_stands_for_an_id(store, guess):
    finished(store, generations=0)
    with pytest.raises(DataError, match="cannot be opened: it was deleted"):
        store.open(guess)


def test_a_run_that_is_deleted_while_it_goes_stays_deleted(store, tmp_path):
    run = done(store.new("ann", record(generations=10_000), SUBJECT), "step")
    run.resume()
    store.delete("ann", run.id)
    assert run.wait(300)
    assert store_at(tmp_path).entries("ann") == store.entries("ann") == []


def test_an_import_writes_only_its_own_files(store, tmp_path):
    content = rezipped(store.export(finished(store).id), {"../../outside.txt": b"x"})
    store_at(home := tmp_path / "a/b").take_in("bo", "run.zip", content)
    written = [path for path in (tmp_path / "a").rglob("*") if path.is_file()]
    assert sorted(path.name for path in written) == sorted(Path(n).name for n in FILES + DATA_FILES)
    assert {path.parents[2] for path in written} == {home / "runs"}


def test_an_import_that_is_no_sound_run_is_refused(store):
    run = finished(store)
    content = store.export(run.id)
    newer = json.dumps(json.loads(run.record.to_json()) | {"version": 99}).encode()
    wild = replace(run.history.state, genomes=run.history.state.genomes + 10**6).to_npz()
    words = run.history.state.vocabulary
    beyond = replace(run.history.state, vocabulary=words._replace(literal=words.literal + 10**6))
    np.savez(pickled := io.BytesIO(), version=2, about=np.array([print], object))
    for bad, cause in [
        (b"size,colour\n", "not an exported run"),
        (content[:-200], "not an exported run"),
        (rezipped(content, {run_files.RECORD: newer}), "version 99. Upgrade"),
        (rezipped(content, {run_files.RECORD: b"[" * 200_000}), "run.json is damaged"),
        (rezipped(content, {run_files.STATE: wild}), "does not fit its data"),
        (rezipped(content, {run_files.STATE: beyond.to_npz()}), "comparisons do not fit"),
        (rezipped(content, {run_files.SUBJECT: pickled.getvalue()}), "subject.npz is damaged"),
    ]:
        with pytest.raises(DataError, match=cause):
            store.take_in("bo", "run.zip", bad)
    assert store.entries("bo") == []


def test_a_weighted_and_guided_run_of_format_version_2_opens_and_goes_on(store):
    content = Path(__file__).with_name("run-v2.zip").read_bytes()
    run = store.take_in("ann", "run-v2.zip", content)
    assert (run.status, run.record.settings.guidance) == ("finished", "AT MOST 2 CONDITIONS")
    assert run.history.state.companion.generation == run.record.generation == 3
    assert len(rules_of(run)) == len(run.model.editor.learned.rules) - 1
    assert run.model.editor.learned.score("micro_f1", "test") > 0.8
    run.change(generations=5)
    assert (done(run).status, run.history.state.companion.generation) == ("finished", 5)


def test_a_run_of_format_version_1_opens_and_goes_on(store):
    content = Path(__file__).with_name("run-v1.zip").read_bytes()
    run = store.take_in("ann", "run-v1.zip", content)
    assert (run.record.name, run.status, run.record.kept) == ("Kept (imported)", "finished", 4)
    assert run.record.changes()[2] == {"mutation_rate": 0.9, "local_search": False}
    assert len(rules_of(run)) == len(run.model.editor.learned.rules) - 1
    assert run.model.editor.learned.score("micro_f1", "test") > 0.8
    run.change(generations=8)
    assert (done(run).status, run.record.generation) == ("finished", 8)
