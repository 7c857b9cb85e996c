"""Fitting learners on some rows and scoring them on others, many times over."""

import math
import threading
import time
from collections import defaultdict
from collections.abc import Container, Generator, Hashable, Sequence
from contextlib import closing, suppress
from functools import partial
from typing import Any, NamedTuple

import numpy as np
from joblib import Parallel, delayed

import mlcore.learners.ender_booster

# A learner imports its kernels at its first fit, and that must not count as its time.
import mlcore.learners.gc_trainer
import mlcore.learners.probabilistic.node_models  # noqa: F401
from mlcore import metrics
from mlcore.data.dataset import Dataset
from mlcore.data.splits import Split
from mlcore.learners.base import Learner
from mlcore.rules.ruleset import RuleSet
from mlcore.support.arrays import Floats, Ints
from mlcore.support.checking_in import CheckIn, checking_in
from mlcore.trials import dask_cluster, subprocess_pool
from mlcore.trials.cpu_clock import Clock
from mlcore.trials.measures import TOO_SLOW, scored_metrics


class Trial(NamedTuple):
    """One learner, to be fitted to a split's training rows and scored on its held-out ones."""

    learner: Learner
    data: Dataset
    split: Split
    time_limit: float | None = None
    """Processor seconds to fit and predict. With one, even infinity, it has a process to itself."""
    cell: Hashable = None
    """Its cell in a table of results. When one trial of a cell fails, the rest are not run."""
    keeps_answers: bool = False
    """Whether its outcome holds what the learner said of each held-out row."""
    bundles: Ints | None = None
    """A number from 0 for each row of the data, if its outcome is to have `without_bundles`."""

    def in_subprocess(self) -> "Trial":
        """Return the trial with a process to itself, though it may have no limit on its time."""
        return self._replace(time_limit=math.inf) if self.time_limit is None else self


class HeldOutAnswers(NamedTuple):
    """What a learner said of the held-out rows. Both arrays have shape (n_held_out, n_labels)."""

    predicted: Ints
    probabilities: Floats
    method: str
    """The learner's `method_`, if it chooses among several."""


class Outcome(NamedTuple):
    """A trial's scores on its held-out rows, or why it has none."""

    scores: dict[str, float]
    size: float = np.nan
    seconds: float = np.nan
    """Processor time to fit, without compiling."""
    rules: RuleSet | None = None
    """The model, if it is made of rules and the trial had no process to itself."""
    error: str = ""
    answers: HeldOutAnswers | None = None
    without_bundles: Sequence[float] = ()
    """The score on the learner's objective, with each of the trial's bundles of rows left out."""


class _Unwanted(BaseException):
    """Not an Exception, which a trial would report as its learner's failure."""


def out_of_time(time_limit: float) -> Outcome:
    return Outcome(scores={}, error=f"{TOO_SLOW} of {time_limit:g} s.")


def run_trials(
    trials: Sequence[Trial],
    n_jobs: int | None = None,
    scheduler: str | None = None,
    check_in: CheckIn = lambda: None,
) -> Generator[tuple[int, Outcome]]:
    """Yield each trial's place and outcome as it ends, through joblib or on a Dask cluster.

    `check_in` is called often, by one thread at a time. It may hold the work up, or end it by
    raising a BaseException.
    """
    places_by_cell = defaultdict(list)
    for place, trial in enumerate(trials):
        places_by_cell[trial.cell].append(place)
    # Both runners watch this set, and drop the trials in it.
    settled: set[int] = set()
    if scheduler and trials:
        calls = [_as_call(trial) for trial in trials]
        results = dask_cluster.run(scheduler, calls, settled, check_in)
    else:
        results = _run_on_threads(trials, n_jobs, settled, check_in)

    with closing(results):
        for place, result in results:
            outcome = _failure(result) if isinstance(result, Exception) else result
            cell = trials[place].cell
            fails_cell = bool(outcome.error) and cell is not None
            ended_places = places_by_cell[cell] if fails_cell else [place]
            for ended in ended_places:
                if ended not in settled:
                    settled.add(ended)
                    yield ended, outcome


def _run_on_threads(
    trials: Sequence[Trial], n_jobs: int | None, unwanted: Container[int], check_in: CheckIn
) -> Generator[tuple[int, Any]]:
    """Yield places and outcomes. The caller may add places to `unwanted` meanwhile."""
    lock = threading.Lock()
    is_closed = threading.Event()

    def check_in_for(place: int) -> None:
        with lock:
            if is_closed.is_set() or place in unwanted:
                raise _Unwanted
            check_in()

    def attempt(place: int, trial: Trial) -> tuple[int, Outcome] | None:
        with suppress(_Unwanted):
            check_in_for(place)
            with checking_in(partial(check_in_for, place)):
                return place, _run(trial)
        return None

    # Threads suffice: they wait for a process, or run kernels that release the GIL.
    pool = Parallel(n_jobs, require="sharedmem", return_as="generator_unordered", batch_size=1)
    results = pool(delayed(attempt)(place, trial) for place, trial in enumerate(trials))
    try:
        yield from filter(None, results)
    finally:
        with lock:
            is_closed.set()
        list(results)  # This waits for the running trials, which end at their next check-in.


def _as_call(trial: Trial) -> dask_cluster.Call:
    """What trials share is given as arguments, so that each is sent to the cluster only once."""
    run = partial(
        _run_from_parts,
        learner=trial.learner,
        time_limit=trial.time_limit,
        keeps_answers=trial.keeps_answers,
    )
    return run, (trial.data, trial.split, trial.bundles)


def _run_from_parts(data: Dataset, split: Split, bundles: Ints | None, **others: Any) -> Outcome:
    return _run(Trial(data=data, split=split, bundles=bundles, **others))


def _run(trial: Trial) -> Outcome:
    """Run a trial on this thread, or if it has a time limit in a process that can be ended."""
    time_limit = trial.time_limit
    if time_limit is None:
        return _measure(trial, Clock(time.thread_time))
    try:
        return subprocess_pool.call(partial(_measure_within, time_limit, trial))
    except subprocess_pool.GaveUpError:
        return out_of_time(time_limit)
    except subprocess_pool.CrashError as error:
        return _failure(error)


def _measure_within(time_limit: float, trial: Trial) -> Outcome:
    clock = Clock(time.process_time)
    with subprocess_pool.giving_up_when(lambda: clock.seconds > time_limit):
        return _measure(trial, clock)._replace(rules=None)


def _measure(trial: Trial, clock: Clock) -> Outcome:
    try:
        return _fit_and_score(trial, clock)
    except Exception as error:  # One learner's failure must not stop the others.
        return _failure(error)


def _fit_and_score(trial: Trial, clock: Clock) -> Outcome:
    data = trial.data
    train, test = _training_rows(trial), trial.split.test
    X_train, Y_train = data.X.iloc[train], data.Y.iloc[train]
    X_test, Y_test = data.X.iloc[test], data.Y.iloc[test]
    fit_options = {} if data.weights is None else {"sample_weight": data.weights_of(train)}
    with clock.running():
        model = trial.learner.for_trial().fit(X_train, Y_train, **fit_options)
        seconds_to_fit = clock.seconds
        predicted = model.predict(X_test)
        probabilities = model.predict_proba(X_test)

    answers = HeldOutAnswers(
        predicted=predicted, probabilities=probabilities, method=getattr(model, "method_", "")
    )
    return Outcome(
        scores=metrics.evaluate(
            Y_test, predicted, probabilities, data.weights_of(test), scored_metrics(data)
        ),
        size=model.model_size(),
        seconds=seconds_to_fit,
        rules=getattr(model, "rules_", None),
        answers=answers if trial.keeps_answers else None,
        without_bundles=_scores_without_bundles(trial, predicted),
    )


def _training_rows(trial: Trial) -> Ints:
    """Leave out the rows that the learner cannot use, lest it warn of them in every trial.

    Whoever plans the trials says so once. If it can use none, it gets all, and says why it fails.
    """
    rows = trial.split.train
    if not trial.learner.needs_whole_rows:
        return rows
    is_whole = trial.data.labelled[rows]
    return rows[is_whole] if is_whole.any() else rows


def _scores_without_bundles(trial: Trial, predicted: Ints) -> list[float]:
    """`predicted` has shape (n_held_out, n_labels). A bundle that holds all those rows gets NaN."""
    if trial.bundles is None:
        return []
    rows = trial.split.test
    truth = trial.data.Y.iloc[rows].to_numpy()
    bundles = trial.bundles[rows]

    def score_without(bundle: int) -> float:
        kept = bundles != bundle
        weights = trial.data.weights_of(rows[kept])
        has_rows = kept.any() if weights is None else weights.any()
        if not has_rows:
            return np.nan
        return metrics.score(trial.learner.objective, truth[kept], predicted[kept], weights)

    return [score_without(bundle) for bundle in range(trial.bundles.max() + 1)]


def _failure(error: Exception) -> Outcome:
    return Outcome(scores={}, error=str(error) or type(error).__name__)
