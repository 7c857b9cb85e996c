"""Which folds of a progress file are used again.

The files in progress/ were written by the releases that they are named after. Never regenerate
them. Each has two folds of orders.csv for every learner that its test lists.
"""

import shutil
from dataclasses import replace
from pathlib import Path

import pytest

from mlcore import load_dataset
from mlcore.data.splits import folds
from mlcore.evaluation.comparison import Comparison
from mlcore.evolution.edition import EDITION
from mlcore.learners.specs import learner_of
from mlcore.trials import checkpoint
from mlcore.trials.checkpoint import Checkpoint
from mlcore.trials.runner import Outcome, out_of_time

FILES = Path(__file__).parent / "progress"
LEARNERS_OF_0_2_0 = ["br-logistic:C=1", "ender:n_rules=3", "gc-k:generations=1"]
LEARNERS_OF_0_2_0 += ["gc-1:generations=1"]


def comparison_of(texts, **options):
    as_then = {"drop": ["note"], "kinds": {"extras": "category"}}
    data = load_dataset(FILES / "orders.csv", ["review", "bulk", "holiday"], **as_then)
    return Comparison({"orders": data}, {text: learner_of(text) for text in texts}, 2, **options)


def table_from(path, comparison):
    return comparison.table(Checkpoint(path, comparison.trials).outcomes)


def end_every_trial_with(outcome, monkeypatch):
    def run_trials(trials, _n_jobs, _scheduler):
        for place in range(len(trials)):
            yield place, outcome

    monkeypatch.setattr(checkpoint, "run_trials", run_trials)


def test_every_fold_of_0_1_0_is_found_again_but_those_of_its_search():
    texts = ["br-logistic:C=1", "br-logistic:C=2.0", "pcc:C=3:epsilon=0"]
    texts += ["ender:subsample=1:n_rules=3", "gc-k:min_precision=0:generations=1"]

    def whole_rows(data, n_folds, seed):  # 0.1.0 dealt no others, and its scores are of these.
        Y = data.Y.copy()
        Y[~data.labelled] = None
        return folds(replace(data, Y=Y), n_folds, seed)

    table = table_from(FILES / "scores-0.1.0.progress", comparison_of(texts, deal=whole_rows))
    assert table["folds"].tolist() == [2, 2, 2, 2, 0]
    assert table["micro_f1"][:4].round(3).tolist() == [0.776, 0.787, 0.804, 0.587]


def test_a_later_search_scores_only_the_evolutionary_folds_of_0_2_0_anew(tmp_path, monkeypatch):
    monkeypatch.setattr(checkpoint, "EDITION", EDITION + 1)
    end_every_trial_with(Outcome({"micro_f1": 0.25}, 1, 1), monkeypatch)
    path = Path(shutil.copy(FILES / "scores-0.2.0.progress", tmp_path))
    comparison = comparison_of(LEARNERS_OF_0_2_0)
    list(Checkpoint(path, comparison.trials).run())
    assert table_from(path, comparison)["micro_f1"].round(3).tolist() == [0.748, 0.584, 0.25, 0.25]


@pytest.mark.parametrize("outcome", [Outcome({"micro_f1": 0.25}, 1, 1), out_of_time(5)])
def test_each_edition_of_the_search_finds_only_its_outcomes(outcome, tmp_path, monkeypatch):
    end_every_trial_with(outcome, monkeypatch)
    trials = comparison_of(["constant", "gc-k", "gep-mlc"], time_limit=5).trials

    def learners_run_by(search):
        monkeypatch.setattr(checkpoint, "EDITION", search)
        return {trials[place].cell[1] for place in Checkpoint(tmp_path / "kept", trials).run()}

    assert learners_run_by(EDITION) == {"constant", "gc-k", "gep-mlc"}
    for later in (EDITION + 1, EDITION + 2):
        assert learners_run_by(later) == {"gc-k", "gep-mlc"}
        assert learners_run_by(later) == set()


def test_no_outcome_is_used_for_folds_that_follow_another_column(tmp_path, monkeypatch):
    end_every_trial_with(Outcome({"micro_f1": 0.25}, 1, 1), monkeypatch)
    at_random = comparison_of(["constant"])
    list(Checkpoint(tmp_path / "kept", at_random.trials).run())
    groups = at_random.datasets["orders"].Y.index.to_series() // 10
    by_group = comparison_of(["constant"], by={"orders": groups})
    assert len(Checkpoint(tmp_path / "kept", at_random.trials).outcomes) == 2
    assert Checkpoint(tmp_path / "kept", by_group.trials).outcomes == {}
