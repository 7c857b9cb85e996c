from dataclasses import replace

import numpy as np
import pytest

from mlcore import make_learner
from mlcore.runs.jobs import rival
from mlcore.runs.jobs.batches import Batch
from mlcore.runs.jobs.queue import Queue, errand
from mlcore.runs.jobs.run import Run
from mlcore.support import limits
from tests.runs.making import DATA, SUBJECT, TRAINING, record

HELD_OUT = DATA.X.iloc[SUBJECT.split.test]


def new_run(queue=None, subject=SUBJECT, **settings):
    return Run(record(**settings), subject, Queue(slots=1) if queue is None else queue, "ann")


def ended(run):
    batch = rival.trying(run)
    assert batch.wait(300)
    return batch


def test_its_answers_are_those_of_the_black_box_on_the_runs_rows_and_objective():
    batch = ended(new_run(objective="hamming"))
    answers = rival.answers(batch)
    model = make_learner("black-box", objective="hamming", random_state=0).fit(*TRAINING)
    np.testing.assert_array_equal(answers.predicted, model.predict(HELD_OUT))
    np.testing.assert_allclose(answers.probabilities, model.predict_proba(HELD_OUT))
    assert answers.method == model.method_
    assert rival.n_training_rows(batch) == len(SUBJECT.split.train)
    assert batch.trials[0].learner.objective == "hamming"
    assert not rival.failure(batch)


def test_a_banned_column_is_withheld():
    batch = ended(new_run(guidance="NEVER size"))
    assert set(DATA.X) - set(batch.trials[0].data.X) == {"size"}
    assert rival.answers(batch) is not None


def test_it_is_fitted_once_for_all_runs_that_ask_the_same():
    batch = ended(run := new_run())
    assert rival.trying(run) is batch
    assert rival.trying(new_run(run.queue, voting="weighted")) is batch
    assert batch.state == "finished"
    assert ended(new_run(run.queue, objective="subset")) is not batch
    assert ended(new_run(run.queue, SUBJECT.holding_out(0.5, None))) is not batch


def test_without_held_out_rows_there_is_none():
    split = SUBJECT.split._replace(test=SUBJECT.split.test[:0])
    assert rival.trying(new_run(subject=replace(SUBJECT, split=split))) is None


def test_a_large_table_is_sampled(monkeypatch):
    monkeypatch.setattr(rival, "MOST_CELLS", 60 * DATA.Y.shape[1])
    batch = ended(new_run())
    assert set(batch.trials[0].split.train) < set(SUBJECT.split.train)
    assert rival.n_training_rows(batch) == 60


def test_it_gives_way_in_a_full_queue_and_is_taken_up_again():
    run = new_run(queue := Queue(slots=1, most_each=1))
    with errand(queue, "bob"):  # This holds the only slot.
        batch = rival.trying(run)
        assert (rival.answers(batch), rival.failure(batch)) == (None, "")
        queue.join(other := Batch([], queue, "ann"))
    assert batch.wait(300)
    assert (batch.state, rival.failure(batch)) == ("paused", "")
    other.abandon()  # Even a job that nobody watches keeps its place.
    assert rival.trying(run) is None
    queue.leave(other)
    assert ended(run) is batch
    assert rival.answers(batch) is not None


@pytest.mark.parametrize("lacking", ["computing", "memory"])
def test_at_a_limit_it_says_why_and_is_not_tried_again(monkeypatch, lacking):
    if lacking == "memory":
        monkeypatch.setattr("mlcore.support.memory.free_bytes", lambda: 0)
    else:
        monkeypatch.setattr(limits, "shared", limits.SharedLimits(run_seconds=1e-6))
    batch = ended(run := new_run())
    assert rival.answers(batch) is None
    assert lacking in rival.failure(batch)
    assert rival.trying(run) is batch
    assert not batch.is_active
