import errno
import gc
import io
import json
import os
import shutil
import threading
import time
import zipfile
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest

from mlcore import DataError
from mlcore.data.origin import Origin
from mlcore.learners.gc_trainer import Trainer
from mlcore.runs.jobs.run import Run
from mlcore.runs.storage import run_files
from mlcore.runs.storage.gate import Gate
from mlcore.runs.storage.run_files import export
from mlcore.runs.storage.subject_files import data_files
from mlcore.runs.stored import DamagedError, GoneError
from mlcore.runs.subject import Subject
from tests.runs.making import (
    DATA,
    ORIGIN,
    SUBJECT,
    added,
    change_the_product,
    done,
    edited,
    fitted,
    imported,
    opened,
    record,
    replayed,
    rules_of,
    store_at,
)

FILES = [run_files.SUBJECT, run_files.STATE, run_files.SHOWN, run_files.EDITS]
FILES += [run_files.RECORD, run_files.MODEL]
DATA_FILES = list(data_files(SUBJECT))


@pytest.fixture
def store(tmp_path):
    return store_at(tmp_path)


def finished(store, owner="ann", **settings):
    return done(added(store, owner, record(**{"generations": 3} | settings), SUBJECT))


def tuned(store, **settings):
    run = done(added(store, "ann", record(generations=6, **settings), SUBJECT), "step", "step")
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
    run.save()
    if way == "restart":
        again = opened(store_at(tmp_path), run.id)
    else:
        again = imported(store_at(tmp_path / "other"), "bo", export(run))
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
    replay = replayed(later, opened(later, run.id))
    assert replay.wait(300)
    assert list(replay.record.changes()) == [2, 4]
    assert replay.history.state.history == run.history.state.history
    assert rules_of(replay) == rules_of(run)


@pytest.mark.parametrize(
    "kind", [{"genome": "formulas"}, {"populations": "per_label"}, {"voting": "first"}]
)
def test_the_other_learners_runs_are_stored_continued_and_replayed(store, tmp_path, kind):
    run, later = tuned(store, **kind), store_at(tmp_path)
    again = opened(later, run.id)
    replay = replayed(later, again)
    assert replay.wait(300)
    assert rules_of(replay) == rules_of(again) == rules_of(run)
    for own in (run, again):
        own.change(generations=8)
    assert rules_of(done(again)) == rules_of(done(run))
    assert again.history.state.history == run.history.state.history


@pytest.mark.parametrize("voting", ["any", "weighted"])
def test_a_run_that_found_a_law_is_replayed(store, tmp_path, voting):
    machines = Subject.of(Origin.of_sample("machines"))
    run = done(added(store, "ann", record(generations=2, voting=voting), machines))
    assert len(run.history.state.features.recipes["laws"])
    replay = replayed(later := store_at(tmp_path), opened(later, run.id))
    assert (replay.status, rules_of(replay)) == ("finished", rules_of(run))


def test_a_kill_at_any_point_of_any_write_loses_no_checkpoint(store, tmp_path, monkeypatch):
    earlier, home, moments = finished(store), tmp_path / "runs", []

    def copy_the_disk(descriptor):
        """Keep what a kill would leave if it came with this file half written."""
        moments.append(shutil.copytree(home, tmp_path / str(len(moments)) / "runs").parent)
        for draft in moments[-1].glob("runs/*/*/.*.part"):
            os.truncate(draft, draft.stat().st_size // 2)

    with monkeypatch.context() as patched:
        patched.setattr(os, "fsync", copy_the_disk)
        run = done(added(store, "ann", record(generations=3), SUBJECT), "step", "step", "resume")
    expected, found_at = fitted(generations=3).rules_, []
    for moment in moments:
        later = store_at(moment)
        listed = {entry.id: entry for entry in later.entries("ann", "run")}
        assert listed[earlier.id].status == "finished"
        if run.id in listed:
            again = opened(later, run.id)
            found_at.append(again.record.generation)
            assert again.paused
            assert rules_of(done(again)) == expected
    # Only the run's very first write leaves nothing to find.
    assert len(found_at) == len(moments) - len(FILES)
    assert found_at == sorted(found_at)
    assert set(found_at) == {0, 1, 2, 3}


def test_a_going_run_is_stored_at_checkpoints(store, tmp_path, monkeypatch):
    monkeypatch.setattr("mlcore.runs.jobs.pacing.CHECKPOINT_SECONDS", 0)
    run, stored = added(store, "ann", record(generations=3), SUBJECT), []
    write = run.saver

    def write_and_list(own):
        write(own)
        stored.extend(
            (e.status, e.record.generation) for e in store_at(tmp_path).entries("ann", "run")
        )

    run.saver = write_and_list
    done(run)
    assert (stored[0], stored[-1]) == (("interrupted", 0), ("finished", 3))


@pytest.fixture
def full_disk(monkeypatch):
    """The disk is full until the test calls this. Nothing is tried again unasked."""

    def refuse(descriptor):
        raise OSError(errno.ENOSPC, "No space left on device")

    fsync = os.fsync
    monkeypatch.setattr("mlcore.runs.storage.unsaved.RETRY_SECONDS", 10**6)

    def fill():
        monkeypatch.setattr(os, "fsync", refuse)
        return lambda: monkeypatch.setattr(os, "fsync", fsync)

    return fill


def test_a_full_disk_loses_nothing_and_a_clean_stop_stores_it_all(store, tmp_path, full_disk):
    earlier, free = finished(store), full_disk()
    earlier.rename("Renamed")
    earlier.save()
    ids = [finished(store).id for _ in range(3)]
    gc.collect()
    assert list(store.unsaved.of("ann").values()) == ["No space left on device"] * 4
    assert zipfile.is_zipfile(io.BytesIO(export(opened(store, ids[0]))))
    assert [entry.title for entry in store_at(tmp_path).entries("ann", "run")] == ["Run 1"]
    assert not list(tmp_path.rglob("*.part"))
    free()
    store.close()
    later = store_at(tmp_path)
    assert (store.unsaved.of("ann"), opened(later, earlier.id).title) == ({}, "Renamed")
    assert [rules_of(opened(later, run_id)) for run_id in ids] == [rules_of(earlier)] * 3


def test_what_the_disk_refused_is_stored_unasked_once_there_is_room(
    store, tmp_path, full_disk, monkeypatch
):
    free, is_stored = full_disk(), threading.Event()
    monkeypatch.setattr("mlcore.runs.storage.unsaved.RETRY_SECONDS", 0.01)
    run = finished(store)
    monkeypatch.setattr(store.unsaved, "forget", lambda _: is_stored.set())
    free()
    assert is_stored.wait(300)
    assert opened(store_at(tmp_path), run.id).status == "finished"


def test_a_full_disk_can_be_emptied_and_takes_only_so_much_more(store, full_disk, monkeypatch):
    monkeypatch.setattr("mlcore.runs.storage.store.MOST_UNSAVED", 1)
    stored = finished(store)
    full_disk()
    unsaved = finished(store)
    with pytest.raises(DataError, match="Free some space"):
        store.check_room("ann")
    for run in (stored, unsaved):
        store.delete("ann", run.id)
    assert len(store.entries("ann", is_deleted=True)) == 2
    store.erase("ann", unsaved.id)
    store.check_room("ann")


def test_a_run_that_cannot_be_packed_comes_to_rest_and_is_held(store, monkeypatch):
    def lack_memory(_):
        raise MemoryError

    monkeypatch.setattr("mlcore.runs.storage.unsaved.RETRY_SECONDS", 10**6)
    monkeypatch.setattr(run_files, "pack", lack_memory)
    run = finished(store)
    assert (run.status, store.unsaved.of("ann")) == ("finished", {run: "MemoryError"})


def test_a_clean_stop_stores_a_run_that_is_at_work(store, tmp_path, monkeypatch):
    monkeypatch.setattr("mlcore.runs.jobs.pacing.CHECKPOINT_SECONDS", 10**6)
    run, is_waiting = added(store, "ann", record(generations=50)), threading.Event()
    idle = run._idle
    run._idle = lambda _: run.record.generation == 3 and (is_waiting.set(), idle(10**6))
    run.pace = 10**6
    run.resume()
    assert is_waiting.wait(300)
    store.close()
    again = opened(store_at(tmp_path), run.id)
    done(run, "stop")
    assert (again.status, again.record.generation) == ("interrupted", 3)


def damages(path):
    return lambda: os.truncate(path, path.stat().st_size // 2), path.unlink


@pytest.mark.parametrize("name", [run_files.RECORD, run_files.SUBJECT])
def test_a_damaged_record_or_subject_is_named_and_spoils_no_other_run(store, tmp_path, name):
    sound, damaged = finished(store, generations=0), finished(store, generations=0)
    for damage in damages(tmp_path / "runs/ann" / damaged.id / name):
        damage()
        later = store_at(tmp_path)
        assert len(later.entries("ann", "run")) == 2
        with pytest.raises(DamagedError, match=name):
            opened(later, damaged.id)
        assert Gate(later, "ann").model_of(damaged.id).rules == rules_of(damaged)
    assert rules_of(opened(later, sound.id)) == rules_of(sound)
    later.delete("ann", damaged.id)
    assert [entry.id for entry in later.entries("ann", "run")] == [sound.id]


@pytest.mark.parametrize("is_edited", [False, True])
@pytest.mark.parametrize(
    "name", [run_files.SHOWN, run_files.EDITS, run_files.STATE, run_files.MODEL]
)
def test_any_other_damaged_file_is_made_good(store, tmp_path, name, is_edited):
    run = tuned(store)
    if is_edited:
        edited(run, lambda editor: editor.draft.switch_off(0))
    for damage in damages(tmp_path / "runs/ann" / run.id / name):
        damage()
        again = opened(store_at(tmp_path), run.id)
        assert (rules_of(again), len(again.repairs)) == (rules_of(run), 1)
        assert name in again.repairs[0]
        assert again.look(2).tried.rules == run.look(2).tried.rules
        again.history.trainer()
        again.save()
        assert again.history.state.history == run.history.state.history
        assert opened(store_at(tmp_path), run.id).repairs == []


def test_a_model_outlives_damage_to_the_shown_rules_and_a_change_of_the_selection(
    store, tmp_path, monkeypatch
):
    run = finished(store)
    os.truncate(tmp_path / "runs/ann" / run.id / run_files.SHOWN, 100)
    monkeypatch.delattr(Trainer, "path")
    assert rules_of(opened(store_at(tmp_path), run.id)) == rules_of(run)


def test_a_file_that_cannot_be_read_just_now_is_not_repaired(store, tmp_path, monkeypatch):
    run, read = edited(finished(store), lambda editor: editor.draft.switch_off(0)), Path.read_bytes

    def read_but_edits(path):
        if path.name == run_files.EDITS:
            raise OSError(errno.EMFILE, "Too many open files")
        return read(path)

    with monkeypatch.context() as patched:
        patched.setattr(Path, "read_bytes", read_but_edits)
        with pytest.raises(DamagedError):
            opened(store_at(tmp_path), run.id)
    assert opened(store_at(tmp_path), run.id).model.editor.draft.switched_off


def test_data_is_stored_once_for_each_owner_and_goes_with_its_last_run(store, tmp_path):
    def stored(owner):
        return len(list(tmp_path.glob(f"runs/{owner}/data/*")))

    reread = Subject.of(replace(ORIGIN, choices={**ORIGIN.choices, "drop": [DATA.X.columns[0]]}))
    first, second = finished(store).id, finished(store).id
    third = done(added(store, "ann", record(generations=0), reread)).id
    imported(store, "bo", export(opened(store, first)))
    assert (stored("ann"), stored("bo")) == (3, 2)  # The file once, and each reading of it.
    left = []
    for run_id in (first, third, second):
        assert opened(store_at(tmp_path), second).subject.data.X.equals(DATA.X)
        store_at(tmp_path).erase("ann", run_id)
        left.append(stored("ann"))
    assert (left, stored("bo")) == ([3, 2, 0], 2)


@pytest.mark.parametrize("name", DATA_FILES)
def test_damaged_data_is_named_and_the_next_run_on_it_mends_it(store, tmp_path, name):
    run = finished(store, generations=0)
    os.truncate(tmp_path / "runs/ann" / name, 100)
    with pytest.raises(DataError, match=name):
        opened(store_at(tmp_path), run.id)
    finished(store, generations=0)
    assert rules_of(opened(store_at(tmp_path), run.id)) == rules_of(run)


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
        patched.delattr(Trainer, "path")
        again = opened(store_at(tmp_path), run.id)
        assert shown(again) == before
    for own in (run, again):
        own.change(generations=6)
    assert done(again).history.state.history == done(run).history.state.history
    assert replayed(store, again).history.state.history == run.history.state.history


def test_only_its_owner_lists_or_deletes_a_run(store, tmp_path):
    run, other = finished(store), Gate(store, "bo")
    assert (other.entries(Run), other.delete([run.id])) == ([], [])
    other.erase(run.id)
    with pytest.raises(GoneError):
        other.open_run(run.id)
    assert opened(store_at(tmp_path), run.id).owner == opened(store, run.id).owner == "ann"
    store.erase("ann", run.id)
    with pytest.raises(GoneError):
        opened(store, run.id)
    assert not [path for path in tmp_path.rglob("*") if path.is_file()]


@pytest.mark.parametrize("guess", ["*", "?" * 24, "..", "../ann", "", "0" * 24])
def test_no_pattern_or_path_stands_for_an_id(store, guess):
    finished(store, generations=0)
    with pytest.raises(GoneError):
        Gate(store, "ann").open_run(guess)


def test_a_deleted_run_keeps_its_data_until_its_days_in_the_trash_are_over(store, tmp_path):
    run = finished(store)
    store.delete("ann", run.id)
    store.erase("ann", finished(store).id)
    (later := store_at(tmp_path)).restore("ann", run.id)
    assert rules_of(opened(later, run.id)) == rules_of(run)
    later.delete("ann", run.id)
    trashed = tmp_path / "runs/ann/trash" / run.id
    for days, n_left in [(6.9, 1), (7.1, 0)]:
        os.utime(trashed, (0, time.time() - days * 24 * 3600))
        assert len(store_at(tmp_path).entries("ann", is_deleted=True)) == n_left
    assert not [path for path in tmp_path.rglob("*") if path.is_file()]


def test_a_run_that_is_deleted_while_it_goes_stays_deleted(store, tmp_path):
    run = done(added(store, "ann", record(generations=10_000), SUBJECT), "step")
    run.resume()
    store.delete("ann", run.id)
    assert run.wait(300)
    assert store_at(tmp_path).entries("ann", "run") == store.entries("ann", "run") == []
    (later := store_at(tmp_path)).restore("ann", run.id)
    assert opened(later, run.id).record.generation == run.record.generation


def test_an_import_writes_only_its_own_files(store, tmp_path):
    content = rezipped(export(finished(store)), {"../../outside.txt": b"x"})
    imported(store_at(home := tmp_path / "a/b"), "bo", content)
    written = [path for path in (tmp_path / "a").rglob("*") if path.is_file()]
    names = [*FILES, *data_files(SUBJECT.for_others)]
    assert sorted(path.name for path in written) == sorted(Path(name).name for name in names)
    assert {path.parents[2] for path in written} == {home / "runs"}


def test_an_import_that_is_no_sound_run_is_refused(store):
    run = finished(store)
    content = export(run)
    newer = json.dumps(json.loads(run.record.to_json()) | {"version": 99}).encode()
    state, words = run.history.state, run.history.state.features.vocabulary
    wild = replace(
        state, searches=[replace(state.main, genomes=state.main.genomes + 10**6)]
    ).to_npz()
    words = words._replace(literal=words.literal + 10**6)
    beyond = replace(state, features=state.features._replace(vocabulary=words))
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
            imported(store, "bo", bad)
    assert store.entries("bo", "run") == []


def test_a_weighted_and_guided_run_of_format_version_2_opens_and_goes_on(store):
    content = Path(__file__).with_name("run-v2.zip").read_bytes()
    run = imported(store, "ann", content)
    assert (run.status, run.record.settings.guidance) == ("finished", "AT MOST 2 CONDITIONS")
    assert run.history.state.searches[1].generation == run.record.generation == 3
    assert len(rules_of(run)) == len(run.model.editor.learned.rules) - 1
    assert run.model.editor.learned.score("micro_f1", "test") > 0.8
    run.change(generations=5)
    assert (done(run).status, run.history.state.searches[1].generation) == ("finished", 5)


def test_a_run_of_format_version_1_opens_and_goes_on(store):
    content = Path(__file__).with_name("run-v1.zip").read_bytes()
    run = imported(store, "ann", content)
    assert (run.record.name, run.status, run.record.kept) == ("Kept (imported)", "finished", 4)
    assert run.record.changes()[2] == {"mutation_rate": 0.9, "local_search": False}
    assert len(rules_of(run)) == len(run.model.editor.learned.rules) - 1
    assert run.model.editor.learned.score("micro_f1", "test") > 0.8
    run.change(generations=8)
    assert (done(run).status, run.record.generation) == ("finished", 8)
