"""Finding out, inside a run's training rows, whether the other voting would score better."""

from contextlib import suppress
from typing import NamedTuple
from weakref import WeakKeyDictionary

import numpy as np

from mlcore.metrics import METRICS
from mlcore.runs.jobs.batches import Batch
from mlcore.runs.jobs.run import Run
from mlcore.runs.storage.studies import Study
from mlcore.support.errors import DataError

OTHER = {"any": "weighted", "weighted": "any"}
MOST_ROWS, FEW_ROWS = 10_000, 2000
CLEAR_GAIN = 0.02
"""The other voting must gain this much on average, and win on every split."""

_begun = WeakKeyDictionary[Run, Batch]()


class Advice(NamedTuple):
    voting: str
    score: float
    own_score: float


def trying(run: Run, asker: str) -> Batch | None:
    """Return the trials of both votings, which are begun if need be. They use only spare time."""
    settings, split = run.record.settings, run.subject.split
    if run not in _begun and OTHER.get(settings.voting) in settings.votings:
        rows = np.sort(np.random.default_rng(0).permutation(split.train)[:MOST_ROWS])
        subject = run.subject._replace(split=split._replace(train=rows))
        values = {"voting": [settings.voting, OTHER[settings.voting]]}
        options = {"values": values, "n_seeds": 5 if len(rows) < FEW_ROWS else 2}
        study = Study("sweep", {"": subject}, {"": (run.record.learner, vars(settings))}, options)
        with suppress(DataError):  # Too few rows, or a busy server. Nobody asked for this.
            batch = Batch(study.plan.trials(), run.queue, asker)
            batch.resume()
            batch.abandon()
            _begun[run] = batch
    return _begun.get(run)


def give_up(run: Run) -> None:
    if batch := _begun.pop(run, None):
        batch.give_way()


def advice(batch: Batch) -> Advice | None:
    outcomes = [own for _, own in sorted(batch.outcomes.items())]
    if not batch.is_complete or any(own.error for own in outcomes):
        return None
    other = batch.trials[1].learner
    scores = np.reshape([own.scores[other.objective] for own in outcomes], (-1, 2))
    gains = (scores[:, 1] - scores[:, 0]) * (-1 if METRICS[other.objective].is_loss else 1)
    if gains.min() > 0 and gains.mean() >= CLEAR_GAIN:
        return Advice(other.get_params()["voting"], *scores.mean(axis=0)[::-1].tolist())
    return None
