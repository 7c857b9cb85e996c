"""A real Dask cluster on loopback, whose worker is another process."""

import os
import signal
import socket
from concurrent.futures import ThreadPoolExecutor

import pandas as pd
import pytest

from mlcore import DataError, make_learner
from mlcore.data.dataset import Dataset
from mlcore.data.splits import folds
from mlcore.evaluation.comparison import Comparison
from mlcore.runs.jobs import batches
from mlcore.runs.jobs.queue import Queue
from mlcore.trials import dask_cluster
from mlcore.trials.runner import Trial, run_trials
from tests.evaluation.learners import Odd, dataset, fits_in
from tests.waiting import PATIENCE_SECONDS

distributed = pytest.importorskip("distributed")

DATA = dataset()


@pytest.fixture(scope="module")
def dask():
    options = {"host": "127.0.0.1", "dashboard_address": "127.0.0.1:0", "scheduler_port": 0}
    with distributed.LocalCluster(n_workers=1, threads_per_worker=1, **options) as local:
        yield local


def test_a_comparison_equals_the_local_one_and_its_data_is_sent_once(dask, monkeypatch):
    learners = {name: make_learner(name) for name in ("rakel", "bp-mll")} | {
        "odd": Odd(habit="raises")
    }
    comparison, sent = Comparison({"d": DATA}, learners, n_folds=3), []
    here = comparison.run()
    monkeypatch.setattr(
        Dataset, "__getstate__", lambda data: sent.append(data) or vars(data), False
    )
    there = comparison.run(scheduler=dask.scheduler_address)
    times = ["seconds", "seconds_sd"]
    pd.testing.assert_frame_equal(
        there.drop(columns=times), here.drop(columns=times), check_exact=True
    )
    assert here["error"].tolist() == ["", "", "No good."]
    assert sent == [DATA]


def test_the_dashboard_s_sweeps_go_there_too(dask, monkeypatch, tmp_path):
    rules, odd = make_learner("gc-k", generations=2, random_state=0), Odd(log=str(tmp_path / "log"))
    trials = [Trial(learner, DATA, folds(DATA, 2, 0)[0]) for learner in (rules, odd)]
    here = dict(run_trials(trials[:1]))[0]
    monkeypatch.setattr(batches.Batch, "scheduler", None)
    batches.use_cluster(dask.scheduler_address)
    batch = batches.Batch(trials, Queue(1))
    batch.resume()
    assert batch.wait(PATIENCE_SECONDS)
    assert (batch.outcomes[0].scores, str(batch.outcomes[0].rules)) == (
        here.scores,
        str(here.rules),
    )
    assert int(fits_in(tmp_path / "log")[0]) in {nanny.pid for nanny in dask.workers.values()}


def test_workers_that_die_lose_nothing(dask):
    # Being local, this travels as code, and a new worker need not import the package to run it.
    def add_when_released(shared, number):
        distributed.Event("started").set()
        distributed.Event("released").wait()
        return sum(shared) + number

    shared = [10, 20]
    calls = [(add_when_released, (shared, number)) for number in range(3)]
    results = dask_cluster.run(dask.scheduler_address, calls, unwanted=(), check_in=lambda: None)
    with distributed.Client(dask, set_as_default=False) as client, ThreadPoolExecutor() as pool:
        running = pool.submit(dict, results)
        try:
            assert distributed.Event("started", client).wait(PATIENCE_SECONDS)
            # With the worker goes every copy of the arguments. Its nanny replaces it.
            for nanny in dask.workers.values():
                os.kill(nanny.pid, signal.SIGKILL)
        finally:
            distributed.Event("released", client).set()
        assert running.result(PATIENCE_SECONDS) == {0: 30, 1: 31, 2: 32}


def test_an_address_where_nothing_answers_is_named(monkeypatch):
    monkeypatch.setattr(dask_cluster, "SCHEDULER_WAIT_SECONDS", 0.2)
    with socket.socket() as deaf:
        deaf.bind(("127.0.0.1", 0))
        with pytest.raises(DataError, match="No Dask scheduler answers"):
            dask_cluster.connect(f"tcp://127.0.0.1:{deaf.getsockname()[1]}")
