import math
from types import SimpleNamespace
from unittest.mock import patch

import pytest

from mlcore import DataError
from mlcore.learners.gc_trainer import Trainer
from mlcore.runs.jobs import pacing, trainer_cache
from mlcore.runs.jobs.history import RunHistory
from mlcore.runs.jobs.queue import Queue
from mlcore.runs.jobs.run import Run
from tests.runs.making import SUBJECT, TRAINING, done, fitted, record, rules_of

VOTINGS = pytest.mark.parametrize("voting", ["any", "weighted"])


def new_run(**settings):
    return Run(record(**settings), SUBJECT, Queue(slots=1))


@VOTINGS
def test_stepping_and_watching_give_the_model_that_fit_gives(voting):
    run = done(new_run(voting=voting, generations=6), "step", "step", "step")
    assert run.status == "paused"
    assert [row["generation"] for row in run.record.progress] == [0, 1, 2]
    assert all("test_micro_f1" in row for row in run.record.progress)
    assert done(run).status == "finished"
    assert rules_of(run) == fitted(voting=voting, generations=6).rules_


def test_a_stopped_run_keeps_its_rules_so_far():
    run = done(new_run(), "step", "step", "stop")
    assert run.status == "stopped"
    assert rules_of(run) == fitted(generations=1).rules_


def test_a_slow_pace_does_not_hold_up_a_stop():
    run = done(new_run(), "step")
    run.pace = 6000
    run.resume()
    assert done(run, "stop").status == "stopped"


def test_a_failed_run_says_why():
    run = done(new_run(n_genes=0))
    assert run.status == "failed"
    assert "n_genes must be" in run.record.error


@VOTINGS
def test_a_finished_run_goes_on_as_if_it_had_never_ended(voting):
    run = done(new_run(voting=voting, generations=8))
    run.change(generations=20)
    assert rules_of(done(run)) == fitted(voting=voting, generations=20).rules_


@VOTINGS
def test_any_generation_can_be_seen_and_kept(voting):
    run = done(new_run(voting=voting, generations=8))
    assert run.look(2).tried.rules == fitted(voting=voting, generations=2).rules_
    assert run.record.kept == 8
    run.keep(2)
    assert (run.record.kept, rules_of(run)) == (2, run.look(2).tried.rules)


def test_a_change_applies_from_the_next_generation_as_with_warm_start():
    changes = {"mutation_rate": 0.9, "tournament_size": 7, "token_competition": False}
    run = done(new_run(generations=6), "step", "step", "step")
    run.change(**changes)
    model = fitted(generations=2).set_params(warm_start=True, generations=6, **changes)
    assert done(run).record.changes() == {3: changes}
    assert run.history.state.history == model.fit(*TRAINING).history_.to_dict("records")
    unchanged = fitted(generations=6).history_.to_dict("records")
    assert run.history.state.history[:3] == unchanged[:3]
    assert run.history.state.history[3] != unchanged[3]


def test_a_change_that_needs_a_restart_is_refused():
    run = done(new_run(), "step")
    with pytest.raises(DataError, match="n_genes cannot change"):
        run.change(n_genes=2)
    assert done(run).status == "finished"


@VOTINGS
def test_a_run_whose_arrays_were_freed_goes_on_alike(voting, monkeypatch):
    monkeypatch.setattr(trainer_cache, "MOST_BYTES", 0)
    queue, n_runs = Queue(slots=1), trainer_cache.ALWAYS_KEPT + 1
    runs = [Run(record(voting=voting, generations=3), SUBJECT, queue) for _ in range(n_runs)]
    for run in runs * 4:
        done(run, "step")
    assert len(queue.trainers) == trainer_cache.ALWAYS_KEPT
    assert rules_of(runs[0]) == fitted(voting=voting, generations=3).rules_


def test_a_long_run_keeps_few_pictures_of_its_population():
    run = done(new_run(generations=400, population_size=10))
    assert {0, 400} <= run.history.censuses.keys()
    assert len(run.history.censuses) < 150


def test_a_slow_first_look_does_not_blank_the_next_generations(monkeypatch):
    attempt, clock = RunHistory._try, SimpleNamespace(now=0.0)

    def slow_at_first(history, generation, rules):
        if generation == 0:
            clock.now += 3600
        return attempt(history, generation, rules)

    monkeypatch.setattr(RunHistory, "_try", slow_at_first)
    monkeypatch.setattr(pacing, "time", SimpleNamespace(monotonic=lambda: clock.now))
    monkeypatch.setattr("mlcore.runs.jobs.run.WATCH_SECONDS", math.inf)
    progress = done(new_run(generations=3)).record.progress
    assert ["test_micro_f1" in row for row in progress] == [True] * 4


def test_a_watched_run_chooses_each_generations_rules_once():
    with patch.object(Trainer, "path", autospec=True, side_effect=Trainer.path) as path:
        done(new_run(), "step", "step", "stop")
    assert path.call_count == 2


@pytest.mark.parametrize(
    ("orders", "status", "generation"),
    [
        (["step", "pause"], "paused", 0),
        (["step", "abort"], "paused", 0),
        (["step", "stop", "pause"], "stopped", 0),
        (["step", "stop", "step"], "paused", 1),
        (["resume", "stop"], "finished", 2),
        (["resume", "step"], "finished", 2),
    ],
)
def test_each_order_leads_to_its_state(orders, status, generation):
    run = done(new_run(generations=2), *orders)
    assert (run.state, run.record.status, run.record.generation) == (status, status, generation)


def test_an_order_that_comes_while_a_run_is_being_stored_is_not_lost():
    run, orders = new_run(generations=2), ["resume"]

    def order_once(_):
        if run.record.status == "paused" and orders:
            getattr(run, orders.pop())()

    run.saver = order_once
    assert (done(run, "step").status, orders) == ("finished", [])
