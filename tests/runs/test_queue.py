import math
import threading

import pytest

from mlcore import DataError
from mlcore.evaluation.comparison import cross_validation_of
from mlcore.runs.jobs import queue as queueing
from mlcore.runs.jobs.batches import Batch
from mlcore.runs.jobs.job import Job
from mlcore.runs.jobs.queue import Queue
from mlcore.runs.jobs.run import URGENT_SECONDS, Run
from mlcore.support.checking_in import check_in
from tests.runs.making import DATA, SUBJECT, done, fitted, record, rules_of
from tests.waiting import until


class Scribe(Job):
    """Writes its owner's name in each of its turns, once the gate is open."""

    seconds_allowed = math.inf

    def __init__(self, queue, owner, log, gate, turns=3):
        super().__init__(queue, owner)
        self.log, self.gate, self.turns = log, gate, turns
        self.has_begun = False
        self.resume()

    def _work(self):
        self.has_begun = True
        self.gate.wait()
        for _ in range(self.turns):
            if not self.is_leaving:
                self.log.append(self.owner)
                check_in()

    def _resting_state(self):
        return "finished"


class UrgentScribe(Scribe):
    is_urgent = True


@pytest.fixture
def line_up(monkeypatch):
    """Queue a job for each owner, in order. The first holds the only slot until `finish`."""
    monkeypatch.setattr(queueing, "TURN_SECONDS", -1)
    monkeypatch.setattr(queueing, "ABANDONED_SECONDS", 1e9)  # So only when a test says so.
    queue, log, gate, jobs = Queue(slots=1, most_jobs=5, most_each=3), [], threading.Event(), []

    def add(owners):
        for owner in owners:
            jobs.append(Scribe(queue, owner, log, gate))
            until(lambda: jobs[-1].place or jobs[-1].has_begun)
        return jobs

    def finish():
        gate.set()
        assert all(job.wait(60) for job in jobs)
        assert len(queue) == 0
        return "".join(log)

    add.finish = finish
    yield add
    gate.set()


def test_visitors_take_turns_however_many_jobs_each_has(line_up):
    jobs = line_up("aaabc")
    assert [job.place for job in jobs] == [0, 3, 4, 1, 2]
    assert line_up.finish() == "abcabcabcaaaaaa"


def test_urgent_work_begins_at_once_and_others_make_way_at_their_next_check_in(monkeypatch):
    monkeypatch.setattr(queueing, "TURN_SECONDS", math.inf)
    queue, log = Queue(slots=1), []
    large_may_go_on, urgent_may_go_on = threading.Event(), threading.Event()
    large = Scribe(queue, "a", log, large_may_go_on)
    until(lambda: large.has_begun)
    urgent = UrgentScribe(queue, "b", log, urgent_may_go_on)
    until(lambda: urgent.has_begun)
    one_too_many = UrgentScribe(queue, "c", log, urgent_may_go_on)
    until(lambda: one_too_many.place == 1)

    large_may_go_on.set()
    until(lambda: large.place == 1 and one_too_many.has_begun)
    urgent_may_go_on.set()
    assert all(job.wait(60) for job in (large, urgent, one_too_many))
    assert (log[0], sorted(log[1:7]), log[7:]) == ("a", list("bbbccc"), ["a", "a"])


def test_a_live_try_is_urgent_only_while_it_is_brief():
    run = Run(record(), SUBJECT, Queue(1))
    assert not run.is_urgent
    run.record.is_try = True
    assert run.is_urgent
    run.seconds = URGENT_SECONDS
    assert not run.is_urgent


def test_an_abandoned_job_gets_only_what_is_left_over(line_up):
    line_up("abc")[0].abandon()
    assert line_up.finish() == "abcbcbcaa"


def test_the_queue_is_bounded_for_each_and_for_all(line_up):
    line_up("aaa")
    with pytest.raises(DataError, match="You have 3 jobs"):
        line_up("a")
    line_up("bc")
    with pytest.raises(DataError, match="server is full"):
        line_up("d")


def test_a_full_queue_gives_an_abandoned_jobs_place_to_a_new_one(line_up):
    line_up("abcde")[2].abandon()
    line_up("f")
    assert set(line_up.finish()) == set("abdef")


def test_runs_and_batches_that_share_a_slot_give_their_usual_results(monkeypatch):
    monkeypatch.setattr(queueing, "TURN_SECONDS", -1)
    queue, model = Queue(slots=1), fitted(generations=4)
    runs = [Run(record(generations=4), SUBJECT, queue, owner) for owner in "abc"]
    batch = Batch(cross_validation_of(model, DATA, None).trials, queue, "d")
    batch.resume()
    for run in runs:
        run.resume()
    assert all(job.wait(300) for job in [*runs, batch])
    assert [rules_of(run) for run in runs] == [model.rules_] * 3
    assert batch.is_complete


def test_a_cancelled_batch_keeps_what_is_done_and_can_do_the_rest(line_up):
    queue = line_up("a")[0].queue
    batch = Batch(cross_validation_of(fitted(generations=1), DATA, None).trials, queue, "b")
    batch.resume()
    batch.stop()
    line_up("")[0].gate.set()
    assert batch.wait(300)
    assert not batch.outcomes
    assert done(batch).is_complete
    assert not any(outcome.error for outcome in batch.outcomes.values())


def test_a_paused_run_can_be_stopped_though_its_owners_places_are_taken(line_up):
    queue = line_up("aaa")[0].queue
    (run := Run(record(generations=1), SUBJECT, queue, "a")).stop()
    line_up.finish()
    assert (run.wait(300), run.status) == (True, "stopped")
