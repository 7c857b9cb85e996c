"""Keeping trials' outcomes in a file, so that interrupted work goes on where it stopped."""

import json
from collections.abc import Iterator, Sequence
from contextlib import closing
from pathlib import Path

import joblib

from mlcore.data.columns import Column
from mlcore.data.dataset import Dataset
from mlcore.data.encoding import encode_features
from mlcore.evolution.edition import EDITION
from mlcore.evolution.settings import Settings
from mlcore.support.atomic_write import write_atomically
from mlcore.support.errors import DataError
from mlcore.trials.runner import Outcome, Trial, out_of_time, run_trials

FORMAT = "rulescope-progress"
VERSION = 1
# The edition of the search that goes unnamed in a key, since 0.2.0 wrote its keys without one.
# So did 0.1.0, but its keys of evolutionary learners list fewer parameters, and never match.
_UNNAMED_EDITION = 2


class Checkpoint:
    """A progress file, and the outcomes that it has for some trials.

    An outcome is found by its data's content, its rows, and its learner's settings. An evolutionary
    learner's is found only by the edition of the search that scored it. A trial that ran out of
    time is tried again only under a longer limit, and any other failure always.
    """

    def __init__(self, path: Path, trials: Sequence[Trial]) -> None:
        self._path = path
        self._trials = trials
        digests = {data: _digest(data) for data in {trial.data for trial in trials}}
        self._keys = [_key(trial, digests[trial.data]) for trial in trials]
        # These two are all that the file holds, by key, and may be of other trials too.
        self._scored: dict[str, Outcome] = {}
        self._passed_limits: dict[str, float] = {}
        if path.exists():
            self._read()

        self.outcomes: dict[int, Outcome] = {}
        """By the trial's place."""
        for place, (key, trial) in enumerate(zip(self._keys, trials, strict=True)):
            if key in self._scored:
                self.outcomes[place] = self._scored[key]
            elif trial.time_limit and self._passed_limits.get(key, 0) >= trial.time_limit:
                self.outcomes[place] = out_of_time(trial.time_limit)

    def run(self, n_jobs: int | None = None, scheduler: str | None = None) -> Iterator[int]:
        """Run the trials that have no outcome yet, and yield the place of each once it is kept."""
        places = [place for place in range(len(self._trials)) if place not in self.outcomes]
        remaining = [self._trials[place] for place in places]
        with closing(run_trials(remaining, n_jobs, scheduler)) as results:
            for place_in_remaining, outcome in results:
                place = places[place_in_remaining]
                self._keep(place, outcome)
                yield place

    def _keep(self, place: int, outcome: Outcome) -> None:
        self.outcomes[place] = outcome
        key = self._keys[place]
        time_limit = self._trials[place].time_limit
        if not outcome.error:
            self._scored[key] = outcome
        elif time_limit and outcome.error == out_of_time(time_limit).error:
            self._passed_limits[key] = time_limit
        self._write()

    def _write(self) -> None:
        content = {
            "format": FORMAT,
            "version": VERSION,
            "scored": {
                key: (outcome.scores, outcome.size, outcome.seconds)
                for key, outcome in self._scored.items()
            },
            "too_slow": self._passed_limits,
        }
        write_atomically(self._path, json.dumps(content).encode())

    def _read(self) -> None:
        try:
            content = json.loads(self._path.read_bytes())
            if (content["format"], content["version"]) != (FORMAT, VERSION):
                raise ValueError
            for key, (scores, size, seconds) in content["scored"].items():
                self._scored[key] = Outcome(
                    scores=_as_floats(scores), size=float(size), seconds=float(seconds)
                )
            self._passed_limits = _as_floats(content["too_slow"])
        except (ValueError, TypeError, KeyError, AttributeError) as error:
            raise DataError(
                f"{self._path} is not a progress file that this version can read. "
                "Move or delete it to start afresh."
            ) from error


def _as_floats(values: dict[str, float]) -> dict[str, float]:
    return {name: float(value) for name, value in values.items()}


def _key(trial: Trial, data_digest: str) -> str:
    """Return the name under which a trial's outcome is kept."""
    learner = f"{type(trial.learner).__name__}{trial.learner.get_params()}"
    if isinstance(trial.learner, Settings) and EDITION != _UNNAMED_EDITION:
        learner += f" search {EDITION}"
    return joblib.hash([data_digest, learner, *trial.split])


def _digest(data: Dataset) -> str:
    columns, matrix, _ = encode_features(data.X)
    parts = [_describe(columns), matrix.data, matrix.indices, matrix.indptr, data.Y.to_numpy()]
    if data.weights is not None:
        parts.append(data.weights)
    return joblib.hash(parts)


def _describe(columns: Sequence[Column]) -> str:
    """Write the columns as a tuple. Keys in existing files depend on every character of this.

    How a column was written changes no score, so its notation is left out.
    """
    listed = ", ".join(
        f"Column(name={column.name!r}, kind={column.kind!r}, categories={column.categories!r})"
        for column in columns
    )
    return f"({listed},)" if len(columns) == 1 else f"({listed})"
