"""Fitting the black box to a run's training rows, to show what readable rules cost."""

from dataclasses import replace
from functools import partial
from typing import NamedTuple
from weakref import WeakValueDictionary

import numpy as np

from mlcore.data.dataset import Dataset
from mlcore.learners.black_box.learner import BlackBox
from mlcore.runs.jobs import side_studies
from mlcore.runs.jobs.batches import Batch
from mlcore.runs.jobs.queue import Queue
from mlcore.runs.jobs.run import Run
from mlcore.support.errors import DataError
from mlcore.trials.runner import HeldOutAnswers, Trial

PURPOSE = "rival"
# Nobody asked for this fit, so it takes a sample of a table with more training rows than this, or
# more rows x labels. The second keeps its arrays of probabilities under half a gigabyte.
MOST_ROWS, MOST_CELLS = 100_000, 10_000_000


class _Question(NamedTuple):
    """All that the rival's answers depend on, and whose turns it works in."""

    data: Dataset
    training_rows: bytes
    held_out_rows: bytes
    objective: str
    withheld: frozenset[str]
    queue: Queue
    owner: str


_batches: WeakValueDictionary[_Question, Batch] = WeakValueDictionary()
"""Runs that ask the same share a batch, which lives as long as one of them does."""


def trying(run: Run) -> Batch | None:
    """Return the rival's fit, which is begun if need be, or taken up again if it was set aside.

    It uses only spare time. Return None if no rows are held out, or the queue has no room now.
    """
    subject, settings = run.subject, run.record.settings
    if not len(subject.split.test):
        return None
    try:
        question = _Question(
            data=subject.data,
            training_rows=subject.split.train.tobytes(),
            held_out_rows=subject.split.test.tobytes(),
            objective=settings.objective,
            # A column that no rule may read may give the labels away.
            withheld=frozenset(subject.guidance(settings).unused),
            queue=run.queue,
            owner=run.owner,
        )
    except DataError:  # The guidance of a stored run may no longer fit its data.
        return None
    return side_studies.in_spare_time(run, PURPOSE, question, partial(_batch, run, question))


def answers(batch: Batch) -> HeldOutAnswers | None:
    """Return None while it is at work, and if it has failed: `failure` tells which."""
    outcome = batch.outcomes.get(0)
    return None if outcome is None else outcome.answers


def n_training_rows(batch: Batch) -> int:
    """They are fewer than the run's, if it took a sample of them."""
    return len(batch.trials[0].split.train)


def failure(batch: Batch) -> str:
    """Say why there will be no answers, such as a limit on time or memory, or else return ""."""
    if (outcome := batch.outcomes.get(0)) is not None:
        return outcome.error
    return (batch.error or "It was stopped.") if batch.over else ""


def _batch(run: Run, question: _Question) -> Batch:
    if (batch := _batches.get(question)) is None:
        batch = _batches[question] = side_studies.batch_of(run, [_trial(run, question)], run.owner)
    return batch


def _trial(run: Run, question: _Question) -> Trial:
    data, split = run.subject.data, run.subject.split
    if question.withheld:
        data = replace(data, X=data.X.drop(columns=list(question.withheld)))
    n_rows = min(MOST_ROWS, MOST_CELLS // data.Y.shape[1])
    rows = np.sort(np.random.default_rng(0).permutation(split.train)[:n_rows])
    learner = BlackBox(objective=question.objective, random_state=0)
    return Trial(learner, data, split._replace(train=rows), keeps_answers=True)
