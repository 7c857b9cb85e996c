from dataclasses import replace
from itertools import islice

import numpy as np
import pytest
from numba import njit

from mlcore import LEARNERS, DataError, make_learner, metrics
from mlcore.data.splits import folds
from mlcore.evaluation.comparison import Comparison, failures
from mlcore.evaluation.scores.tables import by_dataset
from mlcore.learners.registry import description
from mlcore.learners.specs import learner_of
from mlcore.runs.jobs.batches import Batch
from mlcore.runs.jobs.queue import Queue
from mlcore.trials.checkpoint import Checkpoint
from mlcore.trials.cpu_clock import Clock
from tests.evaluation.learners import Odd, dataset, fits_in
from tests.waiting import until

DATA = dataset()


def test_every_learner_gets_the_same_folds_and_the_table_holds_their_means():
    learners = {name: make_learner(name) for name in ("rakel", "constant")}
    comparison = Comparison({"d": DATA}, learners, n_folds=3, seeds=[4, 5])
    table = comparison.run().set_index("learner")
    for name in learners:
        scores = []
        for seed in (4, 5):
            for train, test in folds(DATA, 3, seed):
                model = make_learner(name, random_state=seed)
                model.fit(DATA.X.iloc[train], DATA.Y.iloc[train])
                scores.append(
                    metrics.score("hamming", DATA.Y.iloc[test], model.predict(DATA.X.iloc[test]))
                )
        expected = np.mean(scores), np.std(scores, ddof=1), 6
        assert tuple(table.loc[name, ["hamming", "hamming_sd", "folds"]]) == pytest.approx(expected)
    assert table["size"]["rakel"] > table["size"]["constant"] == 0


def test_a_failure_stays_in_its_cell_and_its_other_folds_are_not_run(tmp_path):
    habits = ["raises", "crashes", "spins", "works"]
    learners = {habit: Odd(habit=habit, log=str(tmp_path / habit)) for habit in habits}
    table = Comparison({"d": DATA}, learners, n_folds=3, time_limit=0.5).run()
    assert failures(table) == [
        "raises on d. No good.",
        "crashes on d. It crashed with status 3. Did memory run out?",
        "spins on d. It passed the time limit of 0.5 s.",
    ]
    assert table["micro_f1"].notna().tolist() == [False, False, False, True]
    cells = by_dataset(table, "hamming", is_loss=True).texts["d"]
    assert cells.tolist()[:3] == ["failed", "failed", "out of time"]
    assert [len(fits_in(tmp_path / habit)) for habit in habits] == [1, 2, 1, 3]


@pytest.mark.parametrize("n_jobs", [1, 2])
def test_cancelling_ends_a_fit_in_midstream_and_resuming_does_the_rest(tmp_path, n_jobs):
    quick, slow = tmp_path / "quick", tmp_path / "slow"
    learners = {"quick": Odd(log=str(quick)), "slow": Odd(habit="waits", log=str(slow))}
    comparison = Comparison({"d": DATA}, learners, n_folds=2)
    batch = Batch(comparison.trials, Queue(1), n_jobs=n_jobs)
    batch.resume()
    until(lambda: len(fits_in(slow)) == len(batch.outcomes) == n_jobs)
    batch.stop()
    assert batch.wait(60)
    assert comparison.table(batch.outcomes)["unfinished"].iloc[1] == "0 of 2 folds done"
    (tmp_path / "slow.go").touch()
    batch.resume()
    assert batch.wait(60)
    table = comparison.table(batch.outcomes)
    assert (table["folds"].tolist(), "unfinished" in table) == ([2, 2], False)
    assert len(fits_in(quick)) == 2


def test_a_progress_file_spares_the_work_that_is_done_and_no_other(tmp_path):
    log, path = tmp_path / "log", tmp_path / "progress"

    def trials(data=DATA, seed=0, **settings):
        return Comparison({"d": data}, {"a": Odd(log=str(log), **settings)}, 3, [seed]).trials

    list(islice(Checkpoint(path, trials()).run(), 2))
    assert list(Checkpoint(path, trials()).run()) == [2]
    assert len(fits_in(log)) == 3
    assert len(Checkpoint(path, trials()).outcomes) == 3
    changed = replace(DATA, X=DATA.X.iloc[::-1])
    for other in (trials(changed), trials(seed=1), trials(habit="other")):
        assert not Checkpoint(path, other).outcomes
    path.write_text("[1]")
    with pytest.raises(DataError, match="not a progress file"):
        Checkpoint(path, trials())


def test_only_a_longer_limit_tries_a_slow_learner_again(tmp_path):
    def progress(limit):
        trials = Comparison({"d": DATA}, {"a": Odd()}, 2, time_limit=limit).trials
        return Checkpoint(tmp_path / "progress", trials)

    list(progress(1e-9).run())
    assert "time limit" in progress(1e-9).outcomes[1].error
    assert not progress(5).outcomes


def test_the_clock_stands_still_while_numba_compiles():
    now = 0

    def compiled_slowly():
        return 1

    class Slow(Clock):
        def on_start(self, event):
            nonlocal now
            super().on_start(event)
            now += 100

    clock = Slow(lambda: now)
    with clock.running():
        now += 1
        njit(compiled_slowly)()
        now += 2
    assert now > 200
    assert clock.seconds == 3


def test_learners_take_settings_as_typed():
    common = {"objective": "hamming"}
    model = learner_of("gc-k:voting=weighted:archive=off", common)
    assert (model.voting, model.archive, model.objective) == ("weighted", False, "hamming")
    assert (
        learner_of("gfm:objective=jaccard:C=0.5:independent=yes", common).get_params().items()
        >= {
            "objective": "jaccard",
            "C": 0.5,
            "independent": True,
        }.items()
    )
    assert learner_of("ML-kNN:k=3", common).k == 3
    for text, cause in [
        ("ml-knn:k=x", "k must be"),
        ("clr:k=1", "no parameter"),
        ("clr:k", "pairs"),
    ]:
        with pytest.raises(DataError, match=cause):
            learner_of(text)


@pytest.mark.parametrize("name", LEARNERS)
def test_every_learner_can_be_named_and_is_described(name):
    assert learner_of(name).get_params() == make_learner(name).get_params()
    assert description(name).endswith(".")
    assert description(name) not in map(description, LEARNERS.keys() - {name})
