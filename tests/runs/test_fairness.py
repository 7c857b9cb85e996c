"""Long work takes turns, and ends when told, wherever in it that falls."""

import itertools
import threading
import time
from concurrent.futures import ThreadPoolExecutor
from functools import partial

import psutil
import pytest

from mlcore import DataError
from mlcore.evaluation.comparison import cross_validation_of
from mlcore.evolution.evolution import Evolution
from mlcore.evolution.state import State
from mlcore.kernels import threads
from mlcore.learners.gc_trainer import Trainer
from mlcore.runs.jobs import queue as scheduler
from mlcore.runs.jobs import run as running
from mlcore.runs.jobs.batches import Batch
from mlcore.runs.jobs.queue import Queue, errand
from mlcore.runs.jobs.run import Run
from mlcore.runs.storage.run_files import export
from mlcore.runs.storage.store import Store
from mlcore.support.checking_in import Interrupted, checking_in
from mlcore.trials import subprocess_pool
from tests.runs.making import (
    DATA,
    SUBJECT,
    TRAINING,
    added,
    done,
    edited,
    fitted,
    imported,
    opened,
    record,
    rules_of,
    store_at,
)
from tests.waiting import until

KINDS = [{}, {"voting": "weighted"}, {"voting": "first"}, {"final_selection": False}]
KINDS += [{"genome": "formulas"}, {"populations": "per_label"}]


@pytest.fixture
def impatient(monkeypatch):
    """Thin slices, turns that are over at once, and no grace."""
    monkeypatch.setattr(threads, "SLICE_WORK", 200_000)
    monkeypatch.setattr(scheduler, "TURN_SECONDS", -1)
    monkeypatch.setattr(running, "GRACE_SECONDS", 0)


@pytest.fixture
def store(tmp_path, impatient):
    return Store(tmp_path, Queue(slots=1))


class Rival:
    """Asks for the only slot as the nth call of a method begins, and keeps it until `leave`."""

    def __init__(self, monkeypatch, queue, owner, name, nth):
        self.has_slot, self._may_leave = threading.Event(), threading.Event()
        self.is_inside, method, calls = False, getattr(owner, name), itertools.count(1)

        def take():
            with errand(queue, "rival"):
                self.has_slot.set()
                self._may_leave.wait(300)

        def disturbed(*arguments):
            if next(calls) != nth:
                return method(*arguments)
            threading.Thread(target=take, daemon=True).start()
            until(lambda: queue.is_contested or self.has_slot.is_set())
            self.is_inside = True
            result = method(*arguments)
            self.is_inside = False  # One that was ended stays inside.
            return result

        monkeypatch.setattr(owner, name, disturbed)

    def arrive(self):
        assert self.has_slot.wait(300)
        assert self.is_inside

    def leave(self):
        self._may_leave.set()


@pytest.mark.parametrize("settings", KINDS, ids=str)
def test_slices_and_threads_change_no_rule(settings, monkeypatch):
    def fit(**more):
        heard = []
        with checking_in(lambda: heard.append(1)):
            model = fitted(generations=3, **settings, **more)
            return (model.history_.to_dict(), list(model.path_)), len(heard)

    usual, (whole, few) = fitted(generations=3, **settings), fit()
    monkeypatch.setattr(threads, "SLICE_WORK", 1)
    sliced, many = fit(n_jobs=2)
    assert sliced == whole == (usual.history_.to_dict(), list(usual.path_))
    assert many > 2 * few


def test_work_is_one_call_if_it_is_small_or_nobody_listens():
    calls, workers = [], threads.Workers(None, threads.SLICE_WORK // 10)
    workers.run(lambda *part: calls.append(part), n_rules=1000)
    with checking_in(lambda: calls.append("in")):
        for n_rules in (9, 15):
            workers.run(lambda *part: calls.append(part), n_rules=n_rules)
    assert calls == [(0, 1), "in", (0, 1), "in", (0, 2), "in", (1, 2)]


@pytest.mark.parametrize("voting", ["any", "weighted"])
def test_the_final_selection_checks_in_within_each_pass(voting, monkeypatch):
    model, counts = fitted(generations=3, voting=voting), []
    for work in (10**15, 1):
        monkeypatch.setattr(threads, "SLICE_WORK", work)
        trainer, heard = model.start(*TRAINING, state=model._state), []
        with checking_in(partial(heard.append, 1)):
            trainer.path()
        counts.append(len(heard))
    assert counts[1] > 10 * counts[0] > 0


@pytest.mark.parametrize("voting", ["any", "weighted"])
def test_pausing_at_any_check_in_changes_no_rule(voting, impatient):
    """Each stretch gets a few check-ins further than the last, and the settings change midway."""
    usual, run = (Run(record(generations=2, voting=voting), SUBJECT, Queue(1)) for _ in "ab")
    check_in, n_pauses = run._obey, 0

    def pausing():
        if next(calls) == n_pauses:
            run.pause()
        check_in()

    run._obey = pausing
    for values in ({}, {"generations": 4, "mutation_rate": 0.9}):
        for own in (usual, run):
            own.change(**values)
        done(usual)
        for n_pauses in itertools.count(1, 3):  # noqa: B007
            calls = itertools.count(1)
            if done(run).status != "paused":
                break
        assert n_pauses > 9
    assert (run.status, rules_of(run)) == ("finished", rules_of(usual))
    assert run.history.state.history == usual.history.state.history
    assert run.record.phases.keys() == {0, 3}


@pytest.mark.parametrize(
    ("owner", "name"), [(Trainer, "step"), (Trainer, "path"), (State, "to_npz")]
)
def test_a_run_hands_over_its_slot_within_long_work(store, monkeypatch, owner, name):
    expected, rival = fitted(generations=2), Rival(monkeypatch, store.queue, owner, name, 1)
    (run := added(store, "a", record(generations=2), SUBJECT)).step()
    rival.arrive()
    rival.leave()
    assert rules_of(done(run)) == expected.rules_


def test_pages_go_on_while_a_run_waits_inside_a_generation_and_stop_drops_it(store, monkeypatch):
    run = done(added(store, "a", record(generations=5), SUBJECT), "step", "step")
    had, rival = rules_of(run), Rival(monkeypatch, store.queue, Trainer, "step", 1)
    run.resume()
    rival.arrive()
    run.rename("Renamed")
    run.share(True)
    edited(run, lambda editor: editor.draft.switch_off(0))
    assert export(run)
    assert run.look(0).generation == 0
    assert rival.is_inside
    assert run.place == 1
    run.stop()
    rival.leave()
    assert run.wait(300)
    assert rival.is_inside
    stored = opened(store_at(store._root.parent), run.id)
    assert (stored.status, stored.record.generation, stored.record.name) == (
        "stopped",
        1,
        "Renamed",
    )
    assert stored.model.editor.learned.rules == had


def test_a_run_stopped_in_its_last_look_keeps_the_rules_that_it_had(store, monkeypatch):
    run = done(added(store, "a", record(generations=1), SUBJECT), "step")
    had, rival = rules_of(run), Rival(monkeypatch, store.queue, Trainer, "path", 1)
    run.resume()
    rival.arrive()
    run.stop()
    rival.leave()
    assert run.wait(300)
    assert (run.status, run.record.generation, rules_of(run)) == ("stopped", 1, had)
    run.keep(1)
    assert rules_of(run) == fitted(generations=1).rules_


@pytest.mark.parametrize("name", ["step", "path"])
def test_a_run_stopped_before_its_first_rules_stores_nothing(store, monkeypatch, name):
    rival = Rival(monkeypatch, store.queue, Trainer, name, 1)
    (run := added(store, "a", record(generations=2), SUBJECT)).resume()
    rival.arrive()
    run.stop()
    rival.leave()
    assert run.wait(300)
    assert (run.status, run.latest, store.entries("a", "run")) == ("stopped", None, [])
    assert rules_of(done(run)) == fitted(generations=2).rules_


def test_deleting_ends_a_generation_without_grace(store, monkeypatch):
    monkeypatch.setattr(running, "GRACE_SECONDS", 1e9)
    run = done(added(store, "a", record(), SUBJECT), "step")
    rival = Rival(monkeypatch, store.queue, Trainer, "step", 1)
    run.resume()
    rival.arrive()
    store.delete("a", run.id)
    rival.leave()
    assert run.wait(300)
    assert rival.is_inside
    assert store.entries("a", "run") == []


@pytest.mark.parametrize("work", ["look", "sizes", "import"])
def test_a_pages_own_work_takes_turns(store, monkeypatch, work):
    monkeypatch.setattr(running, "WATCH_SECONDS", -1)
    run = done(added(store, "a", record(generations=3), SUBJECT))
    run.look(1)  # So that the last generation's sizes must be begun anew.
    owner, name, action = {
        "look": (Trainer, "path", partial(run.look, 2)),
        "sizes": (Trainer, "path", partial(run.history.sizes_of, 3)),
        "import": (Evolution, "__init__", partial(imported, store, "b", export(run))),
    }[work]
    rival = Rival(monkeypatch, store.queue, owner, name, 1)
    with ThreadPoolExecutor() as page:
        answer = page.submit(action)
        rival.arrive()
        until(lambda: store.queue.is_contested)
        run.rename("Meanwhile")
        store.delete("a", run.id)
        rival.leave()
        assert isinstance(answer.exception(300), DataError) == (work != "import")


def test_a_batch_hands_over_its_slot_and_is_cancelled_within_a_trial(impatient, monkeypatch):
    batch = Batch(cross_validation_of(fitted(generations=1), DATA, None).trials, Queue(1))
    rival = Rival(monkeypatch, batch.queue, Trainer, "path", 2)
    batch.resume()
    rival.arrive()
    batch.stop()
    rival.leave()
    assert batch.wait(300)
    assert rival.is_inside
    assert (list(batch.outcomes), batch.error) == ([0], "")


def test_a_trials_own_process_stands_still_while_its_job_waits():
    def waiting():
        until(lambda: any(own.status() == "stopped" for own in psutil.Process().children()))
        raise Interrupted

    with pytest.raises(Interrupted), checking_in(waiting):
        subprocess_pool.call(partial(time.sleep, 300))
    assert all(own.status() != "stopped" for own in psutil.Process().children())
