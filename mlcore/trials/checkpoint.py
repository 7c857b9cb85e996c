"""Keeping trials' outcomes in a file, so that interrupted work goes on where it stopped."""

import json
from collections.abc import Iterator, Sequence
from contextlib import closing
from pathlib import Path

import joblib

from mlcore.data.dataset import Dataset
from mlcore.data.encoding import encode_features
from mlcore.evolution.edition import EDITION
from mlcore.evolution.settings import Settings
from mlcore.support.atomic_write import write_atomically
from mlcore.support.errors import DataError
from mlcore.trials.runner import Outcome, Trial, out_of_time, run_trials

FORMAT, VERSION = "rulescope-progress", 1
# The edition of the search that goes unnamed in a key, since 0.2.0 wrote its keys without one.
# So did 0.1.0, but its keys of evolutionary learners list fewer parameters, and never match.
_UNNAMED_SEARCH = 2


class Checkpoint:
    """An outcome is found by its data's content, its rows, and its learner's settings.

    An evolutionary learner's is found only by the edition of the search that scored it. A trial
    that ran out of time is tried again only under a longer limit, and any other failure always.
    """

    def __init__(self, path: Path, trials: Sequence[Trial]) -> None:
        self.path, self._trials = path, trials
        digests = {data: _digest(data) for data in {trial.data for trial in trials}}
        self._scored: dict[str, Outcome] = {}
        self._too_slow: dict[str, float] = {}
        if path.exists():
            self._read()
        self._keys = [_key(trial, digests[trial.data]) for trial in trials]
        self.outcomes: dict[int, Outcome] = {}
        for place, (key, trial) in enumerate(zip(self._keys, trials, strict=True)):
            if key in self._scored:
                self.outcomes[place] = self._scored[key]
            elif trial.time_limit and self._too_slow.get(key, 0) >= trial.time_limit:
                self.outcomes[place] = out_of_time(trial.time_limit)

    def run(self, n_jobs: int | None = None, scheduler: str | None = None) -> Iterator[int]:
        """Run the trials that have no outcome yet, and yield the place of each once it is kept."""
        left = [place for place in range(len(self._trials)) if place not in self.outcomes]
        with closing(run_trials([self._trials[n] for n in left], n_jobs, scheduler)) as results:
            for nth, outcome in results:
                self._keep(left[nth], outcome)
                yield left[nth]

    def _keep(self, place: int, outcome: Outcome) -> None:
        key, limit = self._keys[place], self._trials[place].time_limit
        self.outcomes[place] = outcome
        if not outcome.error:
            self._scored[key] = outcome
        elif limit and outcome.error == out_of_time(limit).error:
            self._too_slow[key] = limit
        scored = {key: (own.scores, own.size, own.seconds) for key, own in self._scored.items()}
        kept = {"format": FORMAT, "version": VERSION, "scored": scored, "too_slow": self._too_slow}
        write_atomically(self.path, json.dumps(kept).encode())

    def _read(self) -> None:
        try:
            kept = json.loads(self.path.read_bytes())
            if (kept["format"], kept["version"]) != (FORMAT, VERSION):
                raise ValueError
            for key, (scores, size, seconds) in kept["scored"].items():
                self._scored[key] = Outcome(_numbers(scores), float(size), float(seconds))
            self._too_slow = _numbers(kept["too_slow"])
        except (ValueError, TypeError, KeyError, AttributeError) as error:
            raise DataError(
                f"{self.path} is not a progress file that this version can read. "
                "Move or delete it to start afresh."
            ) from error


def _numbers(values: dict[str, float]) -> dict[str, float]:
    return {name: float(value) for name, value in values.items()}


def _digest(data: Dataset) -> str:
    columns, matrix, _ = encode_features(data.X)
    parts = matrix.data, matrix.indices, matrix.indptr, data.Y.to_numpy()
    # How a column was written changes no score, so it is left out of what names the data.
    spelt = [
        f"Column(name={c.name!r}, kind={c.kind!r}, categories={c.categories!r})" for c in columns
    ]
    described = f"({', '.join(spelt)}{',' if len(spelt) == 1 else ''})"
    return joblib.hash([described, *parts, *[data.weights] * (data.weights is not None)])


def _key(trial: Trial, digest: str) -> str:
    """Return the name under which a trial's outcome is kept. `digest` is that of its data."""
    learner = f"{type(trial.learner).__name__}{trial.learner.get_params()}"
    if isinstance(trial.learner, Settings) and EDITION != _UNNAMED_SEARCH:
        learner += f" search {EDITION}"
    return joblib.hash([digest, learner, *trial.split])
