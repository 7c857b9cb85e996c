import time
from unittest.mock import patch

import numpy as np
import pytest

from mlcore import GCClassifier
from mlcore.data.dataset import Dataset
from mlcore.data.splits import Split
from mlcore.evolution.loop import Evolution
from mlcore.runs.background import Run
from tests.tables import mixed_table

DATA, SPLIT = Dataset("mixed", *mixed_table(200)), Split(np.arange(150), np.arange(150, 200))


def fitted(**settings):
    return GCClassifier(random_state=0, **settings).fit(DATA.X[:150], DATA.Y[:150]).rules_


def wait_for_pause(run, n_rows):
    while not run.over and (run.status != "paused" or len(run.watch()) < n_rows):
        time.sleep(0.01)


@pytest.mark.parametrize("voting", ["any", "weighted"])
def test_stepping_and_watching_give_the_model_that_fit_gives(voting):
    run = Run(DATA, SPLIT, GCClassifier(voting=voting, generations=6, random_state=0), paused=True)
    wait_for_pause(run, 1)
    run.step()
    run.step()
    wait_for_pause(run, 3)
    assert [row["generation"] for row in run.watch()] == [0, 1, 2]
    assert all("test_score" in row for row in run.watch())
    run.resume()
    run.wait()
    assert run.status == "finished"
    assert run.latest[1].rules == fitted(voting=voting, generations=6)


def test_a_stopped_run_keeps_its_rules_so_far():
    run = Run(DATA, SPLIT, GCClassifier(random_state=0), pace=600)
    run.step()
    wait_for_pause(run, 2)
    run.stop()
    run.wait()
    assert run.status == "stopped"
    assert run.latest[1].rules == fitted(generations=1)


def test_a_failed_run_says_why():
    run = Run(DATA, SPLIT, GCClassifier(n_genes=0))
    run.wait()
    assert run.status == "failed"
    assert "n_genes must be" in run.error


def test_a_slow_first_look_does_not_blank_the_next_generations(monkeypatch):
    look_at = Run._look_at

    def slow_at_first(run, path):
        time.sleep(0 if run.progress else 0.5)
        return look_at(run, path)

    monkeypatch.setattr(Run, "_look_at", slow_at_first)
    monkeypatch.setattr("mlcore.runs.background.WATCH_SECONDS", 600)
    run = Run(DATA, SPLIT, GCClassifier(generations=3, random_state=0))
    run.wait()
    assert "test_score" in run.progress[1]


def test_a_watched_run_chooses_each_generations_rules_once():
    with patch.object(Evolution, "path", autospec=True, side_effect=Evolution.path) as path:
        run = Run(DATA, SPLIT, GCClassifier(generations=1, random_state=0), paused=True)
        run.step()
        run.wait()
    assert path.call_count == 2
    assert [row["generation"] for row in run.progress if "test_score" in row] == [0, 1]
