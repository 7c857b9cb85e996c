"""A shared server refuses what is too large, and stops what takes too long."""

import gzip
import io
import itertools
import time
import zipfile
from types import SimpleNamespace

import pandas as pd
import pytest

from mlcore import DataError, GCClassifier, make_learner
from mlcore.data.origin import Files, Origin
from mlcore.data.samples import list_samples
from mlcore.evaluation.comparison import Comparison, cross_validation_of
from mlcore.evaluation.tuning.knobs import Knobs, knob_values
from mlcore.evaluation.tuning.sweep_values import values_around
from mlcore.evaluation.tuning.sweeps import Sweep
from mlcore.evolution.settings import Settings
from mlcore.evolution.stopping import USUAL
from mlcore.learners.gc_trainer import Trainer
from mlcore.runs.jobs.batches import Batch
from mlcore.runs.jobs.memory_limit import check_run, check_trials
from mlcore.runs.jobs.queue import Queue
from mlcore.runs.jobs.run import GRACE_SECONDS
from mlcore.runs.record import Record
from mlcore.runs.storage.run_files import export
from mlcore.runs.storage.store import Store
from mlcore.runs.subject import Subject
from mlcore.support import limits
from mlcore.support.checking_in import check_in
from mlcore.support.limits import SharedLimits
from tests.runs.making import (
    DATA,
    SUBJECT,
    added,
    done,
    fitted,
    imported,
    opened,
    record,
    rules_of,
    store_at,
)

HUGE = {"population_size": 20000, "n_genes": 16, "head_length": 99, "tournament_size": 100}


@pytest.fixture
def share(monkeypatch):
    return lambda **own: monkeypatch.setattr(limits, "shared", SharedLimits(**own))


@pytest.fixture
def store(tmp_path):
    return Store(tmp_path, Queue(1))


@pytest.fixture
def ticking(monkeypatch):
    """A processor on which a hundredth of a second passes between any two check-ins."""
    ticks = itertools.count()
    clock = SimpleNamespace(thread_time=lambda: next(ticks) / 100, monotonic=time.monotonic)
    monkeypatch.setattr("mlcore.runs.jobs.queue.time", clock)


@pytest.mark.parametrize("sample", list_samples())
def test_teaching_is_left_alone(share, sample):
    share()
    subject = Subject.of(Origin.of_sample(sample))
    data = subject.data
    for name in ("gc-k", "gc-k-published", "gep-mlc-published"):
        learner = make_learner(name, random_state=0)
        check_run(Record("", name, learner.checked(), 0))
        check_trials(cross_validation_of(learner, data, None).trials)
        for swept in ("population_size", "generations", "n_genes", "head_length"):
            values = {swept: values_around(learner, swept, data.Y.shape[1])}
            check_trials(Sweep(learner, data, subject.split, values, 5).trials)
        knobs = Knobs(learner, data, subject.split, knob_values(learner, data), 1)
        check_trials(knobs.trials)
    with pytest.raises(DataError, match=r"genomes would take .* limit is 300 MB\. Lower Popul"):
        check_run(record(**HUGE))


def test_a_run_is_refused_however_it_comes_to_be_too_large(share, store):
    check_run(record(**HUGE))  # Local use has no such limit.
    large = done(added(store, "a", record(generations=1)))
    large.change(generations=3, population_size=2000)
    exported = export(done(large))
    share(genome_megabytes=0.5)
    small = done(added(store, "a", record(generations=2)), "step")
    for refused in (
        added(store, "a", record()).resume,
        lambda: small.change(population_size=2000),
        lambda: small.change(generations=100),
        lambda: large.change(generations=4, population_size=2),
        large.resume,
        large.replay().resume,
        lambda: imported(store, "a", exported),
    ):
        with pytest.raises(DataError, match=r"too large for this server.*limit is 0.5 MB"):
            refused()
    assert len(store.entries("a", "run")) == 2
    assert (done(small).status, small.record.generation) == ("finished", 2)


def test_a_study_is_refused_if_one_of_its_runs_is_too_large(share):
    share()
    with pytest.raises(DataError, match="One of these runs is too large"):
        Batch(
            cross_validation_of(GCClassifier(**HUGE, random_state=0), DATA, None).trials, Queue(1)
        ).resume()


@pytest.mark.usefixtures("ticking")
def test_a_run_is_stopped_at_its_limit_with_its_last_generations_rules(share, store, tmp_path):
    share(run_seconds=5)
    (run := added(store, "a", record(generations=1000))).resume()
    run.abandon()
    assert run.wait(300)
    assert (run.status, "limit of 5 s" in run.error) == ("stopped", True)
    assert 4 < run.seconds <= 5
    assert 0 < run.record.generation == run.model.editor.generation
    assert rules_of(run) == fitted(generations=run.record.generation).rules_
    again = opened(store_at(tmp_path), run.id)
    assert (again.seconds, again.error) == (run.seconds, run.error)
    share(run_seconds=4)
    with pytest.raises(DataError, match=r"limit of 4 s of computing\. Start a new one"):
        again.resume()


@pytest.mark.usefixtures("ticking")
def test_pausing_does_not_renew_a_runs_time(share, store):
    share(run_seconds=1)
    run = added(store, "a", record(generations=1000))
    with pytest.raises(DataError, match="limit of 1 s"):
        done(run, *["step"] * 100)


@pytest.mark.usefixtures("ticking")
def test_a_generation_that_outlasts_the_limit_is_ended_within_it(share, store, monkeypatch):
    def endless(*_):
        while True:
            check_in()

    share(run_seconds=5)
    monkeypatch.setattr(Trainer, "step", endless)
    run = done(added(store, "a", record()))
    assert (run.status, run.latest) == ("stopped", None)
    assert run.seconds == pytest.approx(5 + GRACE_SECONDS, abs=0.05)


@pytest.mark.usefixtures("ticking")
def test_a_pages_own_work_has_the_limit_too(share, store):
    run = done(added(store, "a", record(generations=3)))
    share(run_seconds=0.02)
    with pytest.raises(DataError, match=r"limit of 0\.02 s"):
        run.history.sizes_of(1)


@pytest.mark.usefixtures("ticking")
def test_a_study_is_stopped_at_its_limit_with_the_trials_that_are_done(share):
    trials = cross_validation_of(fitted(generations=3), DATA, None).trials
    share(study_seconds=done(Batch(trials, Queue(1))).seconds / 2)
    batch = done(Batch(trials, Queue(1)))
    assert (batch.state, len(batch.outcomes), "limit" in batch.error) == ("stopped", 2, True)
    with pytest.raises(DataError, match="Start a new one"):
        batch.resume()


def test_a_comparisons_other_processes_count_towards_its_limit(share):
    share(study_seconds=0.5)
    endless = {"slow": make_learner("bp-mll", epochs=10**6)}
    batch = done(Batch(Comparison({"d": DATA}, endless, time_limit=10**6).trials, Queue(1)))
    assert (batch.state, batch.outcomes, "limit of 0.5 s" in batch.error) == ("stopped", {}, True)


@pytest.mark.parametrize("name", ["t.zip", "t.csv.gz", "t.xlsx", "t.parquet"])
def test_an_upload_is_measured_unpacked(share, name):
    table = pd.DataFrame({"x": [0.5, 1.5] * 10_000, "a": [0, 1] * 10_000, "b": [1, 0] * 10_000})
    content, text = io.BytesIO(), table.to_csv(index=False).encode()
    if name == "t.zip":
        with zipfile.ZipFile(content, "w", zipfile.ZIP_DEFLATED) as zipped:
            zipped.writestr("t.csv", text)
    elif name == "t.csv.gz":
        content.write(gzip.compress(text))
    else:
        (table.to_excel if name == "t.xlsx" else table.to_parquet)(content, index=False)
    share(unpacked_megabytes=(megabytes := 0.5 if name == "t.xlsx" else 0.1))
    assert content.tell() < megabytes * 1e6
    with pytest.raises(DataError, match=f"over the limit of {megabytes} MB once unpacked"):
        Origin(Files({name: content.getvalue()}), {"labels": ["a", "b"]}).read()


def test_an_imported_run_is_measured_unpacked_but_a_stored_one_opens(share, store, tmp_path):
    run = done(added(store, "a", record(generations=1, population_size=2000), SUBJECT))
    exported = export(run)
    outer = sum(own.file_size for own in zipfile.ZipFile(io.BytesIO(exported)).infolist())
    share(unpacked_megabytes=1.1 * outer / 1e6)
    with pytest.raises(DataError, match=r"run\.zip is over the limit"):
        imported(store, "a", exported)
    assert opened(Store(tmp_path, Queue(1)), run.id).status == "finished"


@pytest.mark.parametrize("text", ["0", "-1", "lots", "nan", "1,000"])
def test_the_operator_sets_limits_and_hears_of_a_bad_one(monkeypatch, text):
    monkeypatch.setenv("RULESCOPE_DISK_MEGABYTES", "0.5")
    assert SharedLimits.from_environment() == SharedLimits(disk_megabytes=0.5)
    monkeypatch.setenv("RULESCOPE_RUN_SECONDS", text)
    with pytest.raises(DataError, match="RULESCOPE_RUN_SECONDS must be a number above 0"):
        SharedLimits.from_environment()


def test_a_run_that_goes_on_by_itself_is_stopped_at_the_limit_with_its_rules(share, store):
    share(genome_megabytes=1.7)
    rooms = Subject.of(Origin.of_sample("rooms"))
    run = done(added(store, "a", Record("", "gc-k", Settings(), seed=0), rooms))
    assert (run.status, "limit on a run's memory" in run.error) == ("stopped", True)
    assert USUAL < run.record.generation == run.model.editor.generation
