"""Fitting learners on some rows and scoring them on others, many times over."""

import threading
import time
from collections import defaultdict
from collections.abc import Container, Generator, Hashable, Sequence
from contextlib import closing, suppress
from functools import partial
from typing import Any, NamedTuple

import numpy as np
from joblib import Parallel, delayed
from numpy.typing import NDArray

import mlcore.learners.ender_booster

# A learner imports its kernels at its first fit, and that must not count as its time.
import mlcore.learners.gc_trainer
import mlcore.learners.probabilistic.node_models  # noqa: F401
from mlcore import metrics
from mlcore.data.dataset import Dataset
from mlcore.data.splits import Split
from mlcore.learners.base import Learner
from mlcore.rules.ruleset import RuleSet
from mlcore.support.checking_in import CheckIn, checking_in
from mlcore.trials import dask_cluster, subprocess_pool
from mlcore.trials.cpu_clock import Clock
from mlcore.trials.measures import TOO_SLOW, scored_metrics


class Trial(NamedTuple):
    learner: Learner
    data: Dataset
    split: Split
    time_limit: float | None = None
    """Processor seconds to fit and predict. With one, even infinity, it has a process to itself."""
    cell: Hashable = None
    """The trials of one cell are of use only together, so when one fails the rest are not run."""
    keeps_answers: bool = False
    """Whether its outcome holds what the learner said of each held-out row."""
    bundles: NDArray[np.intp] | None = None
    """A number from 0 for each row of the data, if its outcome is to have `without_bundles`."""


class HeldOutAnswers(NamedTuple):
    """Both arrays have shape (n_held_out, n_labels)."""

    predicted: NDArray[np.int64]
    probabilities: NDArray[np.float64]
    method: str
    """The learner's `method_`, if it chooses among several."""


class Outcome(NamedTuple):
    """A trial's scores on its held-out rows, or why it has none."""

    scores: dict[str, float]
    size: float = np.nan
    seconds: float = np.nan
    """Processor time to fit, without compiling."""
    rules: RuleSet | None = None
    """A trial with a process to itself leaves them there."""
    error: str = ""
    answers: HeldOutAnswers | None = None
    without_bundles: Sequence[float] = ()
    """The score on the learner's objective, with each of the trial's bundles of rows left out."""


class _Unwanted(BaseException):
    """Not an Exception, which a trial would report as its learner's failure."""


def out_of_time(time_limit: float) -> Outcome:
    return Outcome({}, error=f"{TOO_SLOW} of {time_limit:g} s.")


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
    cells, settled = defaultdict(list), set[int]()
    for place, trial in enumerate(trials):
        cells[trial.cell].append(place)
    if scheduler and trials:
        # What trials share is given as arguments, so that each is sent to the cluster only once.
        tasks = [
            (
                partial(_run_on, t.learner, t.time_limit, t.keeps_answers),
                (t.data, t.split, t.bundles),
            )
            for t in trials
        ]
        results = dask_cluster.run(scheduler, tasks, settled, check_in)
    else:
        results = _run_here(trials, n_jobs, settled, check_in)
    with closing(results):
        for place, result in results:
            outcome = _failure(result) if isinstance(result, Exception) else result
            cell = trials[place].cell
            for ended in cells[cell] if outcome.error and cell is not None else [place]:
                if ended not in settled:
                    settled.add(ended)
                    yield ended, outcome


def _run_here(
    trials: Sequence[Trial], n_jobs: int | None, unwanted: Container[int], check_in: CheckIn
) -> Generator[tuple[int, Any]]:
    lock, over = threading.Lock(), threading.Event()

    def waiting(place: int) -> None:
        with lock:
            if over.is_set() or place in unwanted:
                raise _Unwanted
            check_in()

    def attempt(place: int, trial: Trial) -> tuple[int, Outcome] | None:
        with suppress(_Unwanted):
            waiting(place)
            with checking_in(partial(waiting, place)):
                return place, _run(trial)
        return None

    # Threads suffice: they wait for a process, or run kernels that release the GIL.
    pool = Parallel(n_jobs, require="sharedmem", return_as="generator_unordered", batch_size=1)
    results = pool(delayed(attempt)(place, trial) for place, trial in enumerate(trials))
    try:
        yield from filter(None, results)
    finally:
        with lock:
            over.set()
        list(results)


def _run_on(
    learner: Learner,
    time_limit: float | None,
    keeps_answers: bool,
    data: Dataset,
    split: Split,
    bundles: NDArray[np.intp] | None,
) -> Outcome:
    return _run(
        Trial(learner, data, split, time_limit, keeps_answers=keeps_answers, bundles=bundles)
    )


def _run(trial: Trial) -> Outcome:
    if (time_limit := trial.time_limit) is None:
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
    learner, data, split = trial.learner, trial.data, trial.split
    try:
        if learner.needs_whole_rows and (whole := data.labelled[split.train]).any():
            split = split._replace(train=split.train[whole])  # Whoever plans trials says so, once.
        training, (X, Y) = ((data.X.iloc[rows], data.Y.iloc[rows]) for rows in split)
        weighing = {} if data.weights is None else {"sample_weight": data.weights_of(split.train)}
        with clock.running():
            fitted = learner.for_trial().fit(*training, **weighing)
            seconds = clock.seconds
            predicted, probabilities = fitted.predict(X), fitted.predict_proba(X)
        answers = HeldOutAnswers(predicted, probabilities, getattr(fitted, "method_", ""))
        return Outcome(
            scores=metrics.evaluate(
                Y, predicted, probabilities, data.weights_of(split.test), scored_metrics(data)
            ),
            size=fitted.model_size(),
            seconds=seconds,
            rules=getattr(fitted, "rules_", None),
            answers=answers if trial.keeps_answers else None,
            without_bundles=_scores_without_bundles(trial, predicted),
        )
    except Exception as error:  # One learner's failure must not stop the others.
        return _failure(error)


def _scores_without_bundles(trial: Trial, predicted: NDArray[np.int64]) -> list[float]:
    """`predicted` has shape (n_held_out, n_labels). A bundle that holds all those rows gets NaN."""
    if trial.bundles is None:
        return []
    rows = trial.split.test
    truth, bundles = trial.data.Y.iloc[rows].to_numpy(), trial.bundles[rows]

    def score_without(bundle: int) -> float:
        kept = bundles != bundle
        weights = trial.data.weights_of(rows[kept])
        if not (kept if weights is None else weights).any():
            return np.nan
        return metrics.score(trial.learner.objective, truth[kept], predicted[kept], weights)

    return [score_without(bundle) for bundle in range(trial.bundles.max() + 1)]


def _failure(error: Exception) -> Outcome:
    return Outcome({}, error=str(error) or type(error).__name__)
