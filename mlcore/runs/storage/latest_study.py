"""An owner's latest study of one kind, with its data, settings and results."""

from __future__ import annotations

from dataclasses import replace
from typing import TYPE_CHECKING, Any, NamedTuple, Self, cast

from joblib import cpu_count

from mlcore.data.encoding import encode_features
from mlcore.evolution.edition import EDITION
from mlcore.evolution.settings import Settings
from mlcore.rules.files.bundle import pack_rules, unpack_rules
from mlcore.runs.jobs.queue import Queue
from mlcore.runs.record import Resting
from mlcore.runs.storage.desk import Contents, DeskItem
from mlcore.support import limits

if TYPE_CHECKING:  # Slow to import: see docs/architecture.md.
    from mlcore.runs.jobs.batches import Batch
    from mlcore.runs.jobs.studies import Study, StudyKind
    from mlcore.trials.runner import Outcome

# Each process takes seconds to start and hundreds of megabytes, which more would not earn back.
MOST_CORES_FOR_KNOBS = 4
_TITLES = {
    "sweep": "The sweep",
    "knobs": "The study of the knobs",
    "folds": "The cross-validation",
    "comparison": "The comparison",
}


class _Progress(NamedTuple):
    """How far a study has got."""

    outcomes: dict[int, Outcome]
    state: Resting = "interrupted"
    error: str = ""
    seconds: float = 0.0


class _Work(NamedTuple):
    study: Study
    batch: Batch
    search: int
    """The edition of the search that scored its evolutionary learners."""


class LatestStudy(DeskItem):
    """Its key is the kind of study. It is empty until the first one is begun."""

    kind = "study"

    def __init__(self, owner: str, key: str) -> None:
        super().__init__(owner, _TITLES[key], key)
        self._work: _Work | None = None
        self._as_stored: tuple[Study, _Progress, int] | None = None

    @property
    def is_at_work(self) -> bool:
        return self._work is not None and self._work.batch.is_active

    def found(self, queue: Queue) -> tuple[Batch, Study] | None:
        with self.lock:
            if self._as_stored is not None:
                study, progress, search = self._as_stored
                self._work = _Work(study, self._batch(study, progress, queue), search)
                self._as_stored = None
        work = self._work
        return None if work is None else (work.batch, work.study)

    def begin(self, study: Study, queue: Queue) -> None:
        """Begin a study, in the place of the earlier one. If it is refused, that one stays."""
        self._start(study, _Progress({}), queue)

    def resume(self, queue: Queue) -> None:
        """Do the trials that are left.

        If the search has changed since, so have the evolutionary learners. Their trials are all
        done again, or one mean would mix two algorithms. If rows are now divided in another way,
        every trial is.
        """
        if (found := self.found(queue)) is None:
            return
        batch, study = found
        assert self._work is not None
        if study.has_outdated_splits:
            self.begin(replace(study, has_outdated_splits=False), queue)
            return
        if self._work.search == EDITION:
            batch.resume()
            return
        outcomes = {
            place: outcome
            for place, outcome in batch.outcomes.items()
            if not isinstance(study.trials[place].learner, Settings)
        }
        self._start(study, _Progress(outcomes), queue)

    def contents(self) -> Contents:
        assert self._work is not None
        study, batch, search = self._work
        state, outcomes, parts = batch.stored_state, {}, {}
        for place, outcome in batch.outcomes.items():
            outcomes[place] = outcome._replace(rules=None)._asdict()
            if (rules := outcome.rules) is not None:
                bare = replace(rules, rules=tuple(replace(rule, genome=()) for rule in rules))
                parts[str(place)] = pack_rules([bare])
        about = {
            "titles": list(study.subjects),
            "learners": study.learners,
            "options": study.options,
            "outcomes": outcomes,
            "state": state,
            "error": batch.error,
            "seconds": batch.seconds,
            "search": search,
            "has_lost_its_splits": study.has_outdated_splits,
        }
        return Contents(about, list(study.subjects.values()), parts)

    @classmethod
    def from_contents(cls, owner: str, title: str, key: str, contents: Contents) -> Self:
        from mlcore.runs.jobs.studies import Study
        from mlcore.trials.runner import Outcome

        about, subjects = contents.about, list(contents.subjects)
        outcomes = {int(place): Outcome(**saved) for place, saved in about["outcomes"].items()}
        columns = encode_features(subjects[0].data.X).columns if contents.parts else ()
        for place, packed in contents.parts.items():
            (rules,), _ = unpack_rules(packed, columns)
            outcomes[int(place)] = outcomes[int(place)]._replace(rules=rules)
        learners: dict[str, Any] = {name: tuple(spec) for name, spec in about["learners"].items()}
        titled = dict(zip(about["titles"], subjects, strict=True))
        study = Study(
            kind=cast("StudyKind", key),
            subjects=titled,
            learners=learners,
            options=about["options"],
            has_outdated_splits=about.get("has_lost_its_splits", False),
        )
        progress = _Progress(
            outcomes, state=about["state"], error=about["error"], seconds=about["seconds"]
        )
        latest = cls(owner, key)
        latest._as_stored = study, progress, about["search"]
        return latest

    def _start(self, study: Study, progress: _Progress, queue: Queue) -> None:
        earlier, batch = self._work, self._batch(study, progress, queue)
        with self.lock:
            batch.resume()
            self._work, self._as_stored = _Work(study, batch, EDITION), None
        if earlier is not None:
            earlier.batch.abort()

    def _batch(self, study: Study, progress: _Progress, queue: Queue) -> Batch:
        from mlcore.runs.jobs.batches import Batch

        batch = Batch(
            study.trials,
            queue,
            self.owner,
            n_jobs=_n_cores(study.kind),
            outcomes=progress.outcomes,
            state=progress.state,
        )
        batch.error, batch.seconds = progress.error, progress.seconds

        def save_if_latest() -> None:
            with self.lock:
                is_latest = self._work is not None and self._work.batch is batch
            if is_latest:
                self.save()

        batch.on_progress = save_if_latest
        return batch


def _n_cores(kind: StudyKind) -> int:
    """Alone on a machine, a study whose trials have their own processes can use several."""
    if limits.shared is not None or kind not in ("knobs", "comparison"):
        return 1
    if kind == "comparison":  # It may take hours, so it leaves a core for other work.
        return max(1, cpu_count() - 1)
    return min(cpu_count(), MOST_CORES_FOR_KNOBS)
