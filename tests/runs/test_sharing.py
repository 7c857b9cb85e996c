"""One visitor cannot stop a class."""

import gzip
import io
import threading
import zipfile
from dataclasses import replace

import pytest

from mlcore import DataError, make_learner
from mlcore.data.origin import Files, Origin
from mlcore.data.samples import list_samples
from mlcore.evaluation.comparison import of_one
from mlcore.evolution.loop import Evolution
from mlcore.evolution.settings import PUBLISHED
from mlcore.runs.batches import Batch
from mlcore.runs.run import Run
from mlcore.runs.scheduler import Queue
from mlcore.runs.store import Store
from mlcore.runs.subject import Subject
from mlcore.runs.workload import check_run
from mlcore.support import limits
from mlcore.support.checking_in import check_in, checking_in
from tests.runs.making import DATA, SUBJECT, done, fitted, record, rules_of

KINDS = pytest.mark.parametrize("kind", [{}, {"voting": "weighted"}, {"genome": "formulas"}])
HUGE = {"population_size": 20_000, "n_genes": 16, "head_length": 99}


@pytest.fixture
def _shared(monkeypatch):
    monkeypatch.setattr(limits, "shared", limits.SharedLimits())


@pytest.fixture
def endless(monkeypatch):
    """Make generation 2 go on checking in, when half bred, until the returned event is set."""
    evaluate, reached, released = Evolution._evaluate, threading.Event(), threading.Event()

    def slow(evolution, genomes, last, *more):
        while last and evolution.generation == 1 and evolution.settings.generations == 4:
            reached.set()
            if released.wait(0.001):
                break
            check_in()
        return evaluate(evolution, genomes, last, *more)

    monkeypatch.setattr(Evolution, "_evaluate", slow)
    monkeypatch.setattr("mlcore.runs.run.GRACE_SECONDS", 0.01)
    yield reached, released
    released.set()


@KINDS
def test_work_that_is_cut_into_slices_finds_the_same_rules(kind, monkeypatch):
    def learn():
        check_ins = []
        with checking_in(lambda: check_ins.append(1)):
            return list(fitted(generations=2, **kind).path_), len(check_ins)

    whole, n_few = learn()
    monkeypatch.setattr("mlcore.kernels.threads.SLICE_WORK", 30_000)
    sliced, n_many = learn()
    assert sliced == whole == list(fitted(generations=2, **kind).path_)
    assert n_many > 2 * n_few


@KINDS
@pytest.mark.parametrize(("action", "status"), [("stop", "stopped"), ("pause", "paused")])
def test_a_run_leaves_a_long_generation_and_is_none_the_worse(
    endless, kind, action, status, tmp_path
):
    reached, released = endless
    run = Store(tmp_path, Queue(slots=1)).new("ann", record(generations=4, **kind), SUBJECT)
    done(run, "step", "step").resume()
    assert reached.wait(300)
    run.rename("No page waits for it")
    assert (done(run, action).status, run.record.generation) == (status, 1)
    assert rules_of(run) == fitted(generations=1, **kind).rules_
    released.set()
    assert rules_of(done(run)) == fitted(generations=4, **kind).rules_


@pytest.mark.parametrize("is_batch", [False, True])
def test_others_finish_while_one_visitor_is_in_a_long_generation(endless, is_batch):
    queue, trials = Queue(slots=1), of_one(make_learner("gc-k", generations=4), DATA, None).trials
    hog = Batch(trials, queue, "a") if is_batch else Run(record(generations=4), SUBJECT, queue, "a")
    hog.resume()
    assert endless[0].wait(300)
    other = done(Run(record(generations=3), SUBJECT, queue, "b"))
    assert other.look(1).generation == 1
    assert (other.status, hog.is_active) == ("finished", True)
    hog.give_way()
    assert hog.wait(300)


@pytest.mark.usefixtures("_shared")
def test_too_much_work_is_refused_however_it_is_asked_for(tmp_path):
    store = Store(tmp_path, Queue(slots=1))
    run = done(store.new("ann", record(generations=1), SUBJECT))
    trials = of_one(make_learner("gc-k", **HUGE), DATA, None).trials
    many = of_one(make_learner("gc-k", generations=5000), DATA, None).trials * 80
    for ask, cause in [
        (lambda: store.new("ann", record(**HUGE), SUBJECT), "too large.*Lower Population"),
        (lambda: run.change(population_size=20_000, generations=10_000), "too large"),
        (Batch(trials, store.queue).resume, "One of these runs is too large"),
        (Batch(many, store.queue).resume, "400 fits are too much"),
    ]:
        with pytest.raises(DataError, match=cause):
            ask()
    assert (run.record.settings.generations, len(store.queue)) == (1, 0)


@pytest.mark.usefixtures("_shared")
@pytest.mark.parametrize("key", list_samples())
def test_the_published_settings_are_allowed_on_every_sample(key, monkeypatch):
    asked = record(**PUBLISHED), Subject.of(Origin.of_sample(key))
    check_run(*asked)
    monkeypatch.setattr(limits, "shared", limits.SharedLimits(run_seconds=0.1))
    with pytest.raises(DataError, match="too long"):
        check_run(*asked)


def test_an_upload_is_measured_once_unpacked(tmp_path, monkeypatch):
    store = Store(tmp_path, Queue(slots=1))
    run = done(store.new("ann", replace(record(generations=0), name="a"), SUBJECT))
    exported, rows = store.export(run.id), b"a,b\n" + b"1,0\n" * 10_000
    with zipfile.ZipFile(zipped := io.BytesIO(), "w", zipfile.ZIP_DEFLATED) as archive:
        archive.writestr("t.csv", rows)
    monkeypatch.setattr(limits, "shared", limits.SharedLimits(unpacked_megabytes=0.035))
    for name, content in [("t.csv.gz", gzip.compress(rows)), ("t.zip", zipped.getvalue())]:
        with pytest.raises(DataError, match=r"0\.035 MB once unpacked"):
            Origin(Files({name: content})).read()
    with pytest.raises(DataError, match="once unpacked"):
        store.take_in("bo", "run.zip", exported)


def test_the_operator_sets_limits_and_hears_of_a_bad_one(monkeypatch):
    monkeypatch.setenv("RULESCOPE_RUN_SECONDS", "7.5")
    assert limits.SharedLimits.from_environment() == limits.SharedLimits(run_seconds=7.5)
    monkeypatch.setenv("RULESCOPE_DISK_MEGABYTES", "1 GB")
    with pytest.raises(DataError, match="RULESCOPE_DISK_MEGABYTES must be a number"):
        limits.SharedLimits.from_environment()
