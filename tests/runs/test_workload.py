"""A shared server refuses what is too large, and nothing that a class does."""

import gzip
import io
import zipfile

import pandas as pd
import pytest

from mlcore import DataError, GCClassifier, make_learner
from mlcore.data.origin import Files, Origin
from mlcore.data.samples import list_samples
from mlcore.evaluation.comparison import Comparison, of_one
from mlcore.evaluation.sweeps import Sweep, values_around
from mlcore.evolution.settings import Settings
from mlcore.evolution.stopping import USUAL
from mlcore.runs.jobs.batches import Batch
from mlcore.runs.jobs.memory_limit import check_run, check_trials
from mlcore.runs.jobs.queue import Queue
from mlcore.runs.jobs.run import AT_THE_LIMIT
from mlcore.runs.record import Record
from mlcore.runs.storage.store import Store
from mlcore.runs.subject import Subject
from mlcore.support import limits
from mlcore.support.limits import SharedLimits
from tests.runs.making import DATA, SUBJECT, done, record

HUGE = {"population_size": 20000, "n_genes": 16, "head_length": 99, "tournament_size": 100}


@pytest.fixture
def share(monkeypatch):
    return lambda **own: monkeypatch.setattr(limits, "shared", SharedLimits(**own))


@pytest.fixture
def store(tmp_path):
    return Store(tmp_path, Queue(1))


@pytest.mark.parametrize("sample", list_samples())
def test_teaching_is_left_alone(share, sample):
    share()
    _, data, split = subject = Subject.of(Origin.of_sample(sample))
    for name in ("gc-k", "gc-k-published", "gep-mlc-published"):
        learner = make_learner(name, random_state=0)
        check_run(Record("", name, learner.checked(), 0), subject)
        check_trials(of_one(learner, data, None).trials)
        for swept in ("population_size", "generations", "n_genes", "head_length"):
            values = {swept: values_around(learner, swept, data.Y.shape[1])}
            check_trials(Sweep(learner, data, split, values, 5).trials())
    with pytest.raises(DataError, match=r"genomes would take .* limit is 300 MB\. Lower Popul"):
        check_run(record(**HUGE), subject)


def test_a_run_is_refused_however_it_comes_to_be_too_large(share, store):
    assert store.new("a", record(**HUGE), SUBJECT)  # Local use has no such limit.
    large = done(store.new("a", record(generations=1), SUBJECT))
    large.change(generations=3, population_size=2000)
    exported = store.export(done(large).id)
    share(run_seconds=0.03)
    small = done(store.new("a", record(generations=2), SUBJECT), "step")
    for refused in (
        lambda: store.new("a", record(), SUBJECT),
        lambda: small.change(population_size=2000),
        lambda: small.change(generations=100),
        lambda: large.change(generations=4, population_size=2),
        large.resume,
        lambda: store.replay("a", large),
        lambda: store.take_in("a", "run.zip", exported),
    ):
        with pytest.raises(DataError, match=r"too long for this server.*limit is 0.03 s"):
            refused()
    assert len(store.entries("a")) == 2
    assert (done(small).status, small.record.generation) == ("finished", 2)


def test_a_study_is_refused_for_one_of_its_runs_or_for_all(share):
    def begin(plan):
        Batch(plan.trials, Queue(1)).resume()

    share(study_seconds=10)
    slow = GCClassifier(population_size=5000, generations=100, random_state=0)
    with pytest.raises(DataError, match="One of these runs is too large"):
        begin(of_one(GCClassifier(**HUGE, random_state=0), DATA, None))
    with pytest.raises(DataError, match=r"These 5 fits are too much.*limit is 10 s\. Choose fewer"):
        begin(Comparison({"d": DATA}, {"slow": slow}, time_limit=120))
    check_trials(Comparison({"d": DATA}, {"slow": slow}, time_limit=1).trials)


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
    run = done(store.new("a", record(generations=1, population_size=2000), SUBJECT))
    exported = store.export(run.id)
    outer = sum(own.file_size for own in zipfile.ZipFile(io.BytesIO(exported)).infolist())
    share(unpacked_megabytes=1.1 * outer / 1e6)
    with pytest.raises(DataError, match=r"run\.zip is over the limit"):
        store.take_in("a", "run.zip", exported)
    assert Store(tmp_path, Queue(1)).open(run.id).status == "finished"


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
    run = done(store.new("a", Record("", "gc-k", Settings(), seed=0), rooms))
    assert (run.status, run.record.error) == ("stopped", AT_THE_LIMIT)
    assert USUAL < run.record.generation == run.model.editor.generation
