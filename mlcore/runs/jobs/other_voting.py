"""Finding out, inside a run's training rows, whether the other voting would score better."""

from dataclasses import replace
from functools import partial
from typing import NamedTuple

import numpy as np

from mlcore.metrics import METRICS
from mlcore.runs.jobs import side_studies
from mlcore.runs.jobs.batches import Batch
from mlcore.runs.jobs.run import Run
from mlcore.runs.jobs.studies import Study
from mlcore.support.errors import DataError

PURPOSE = "other voting"
OTHER = {"any": "weighted", "weighted": "any"}
# Nobody asked for these trials, so they use no more rows than take a few seconds.
MOST_ROWS = 10_000
# With fewer rows one split's score is noisy, so there are five splits, and not two.
FEW_ROWS = 2000
# The other voting must gain this much on average, and win on every split.
CLEAR_GAIN = 0.02


class Advice(NamedTuple):
    voting: str
    gain: float
    """By how much it beat the run's own voting, on the run's objective."""


def trying(run: Run, asker: str) -> Batch | None:
    """Return the trials of both votings, which are begun if need be. They use only spare time."""
    settings = run.record.settings
    if OTHER.get(settings.voting) not in settings.votings:
        return None
    try:
        return side_studies.in_spare_time(run, PURPOSE, None, partial(_both_votings, run, asker))
    except DataError:  # Too few rows.
        return None


def give_up(run: Run) -> None:
    side_studies.give_up(run, PURPOSE)


def advice(batch: Batch) -> Advice | None:
    outcomes = [outcome for _, outcome in sorted(batch.outcomes.items())]
    if not batch.is_complete or any(outcome.error for outcome in outcomes):
        return None
    other = batch.trials[1].learner
    # A row for each split: the score of the run's own voting, and then of the other.
    scores = np.reshape([outcome.scores[other.objective] for outcome in outcomes], (-1, 2))
    gains = scores[:, 1] - scores[:, 0]
    if METRICS[other.objective].is_loss:
        gains = -gains
    if gains.min() > 0 and gains.mean() >= CLEAR_GAIN:
        return Advice(other.get_params()["voting"], float(gains.mean()))
    return None


def _both_votings(run: Run, asker: str) -> Batch:
    settings, split = run.record.settings, run.subject.split
    rows = np.sort(np.random.default_rng(0).permutation(split.train)[:MOST_ROWS])
    subject = replace(run.subject, split=split._replace(train=rows))
    options = {
        "values": {"voting": [settings.voting, OTHER[settings.voting]]},
        "n_seeds": 5 if len(rows) < FEW_ROWS else 2,
    }
    study = Study("sweep", {"": subject}, {"": (run.record.learner, vars(settings))}, options)
    return side_studies.batch_of(run, study.trials, asker)
