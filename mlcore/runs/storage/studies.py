"""Sweeps, cross-validations and comparisons, which are stored with their data and settings."""

from collections.abc import Collection
from dataclasses import dataclass, replace
from functools import cached_property, partial
from typing import Any, Literal

from mlcore.data.dataset import Dataset
from mlcore.data.encoding import encode_features
from mlcore.data.origin import column_of
from mlcore.evaluation.comparison import Comparison, of_one
from mlcore.evaluation.sweeps import Sweep
from mlcore.learners.registry import make_learner
from mlcore.rules.bundle import pack_rules, unpack_rules
from mlcore.runs.jobs.batches import Batch
from mlcore.runs.jobs.queue import Queue
from mlcore.runs.storage.desk import Desk, Paper
from mlcore.runs.storage.run_files import blaming
from mlcore.runs.subject import Subject
from mlcore.trials.runner import Outcome

Kind = Literal["sweep", "folds", "comparison"]
Spec = tuple[str, dict[str, Any]]
"""A name in `LEARNERS`, and plain values for its parameters."""


@dataclass(frozen=True, eq=False)
class Study:
    """What was asked. A sweep or a cross-validation has one subject and one learner."""

    kind: Kind
    subjects: dict[str, Subject]
    learners: dict[str, Spec]
    options: dict[str, Any]
    """The further arguments of `Sweep` or `Comparison`."""

    @property
    def datasets(self) -> dict[str, Dataset]:
        return {title: subject.data for title, subject in self.subjects.items()}

    @property
    def estimators(self) -> dict[str, Any]:
        return {title: make_learner(name, **own) for title, (name, own) in self.learners.items()}

    @cached_property
    def plan(self) -> Any:
        if self.kind == "comparison":
            return Comparison(self.datasets, self.estimators, **self.options)
        ((origin, data, split),), (learner,) = self.subjects.values(), self.estimators.values()
        if self.kind == "folds":
            return of_one(learner, data, column_of(data, origin.by))
        return Sweep(learner, data, split, by=column_of(data, origin.by), **self.options)

    def is_like(self, other: "Study") -> bool:
        asked = [(own.datasets, own.learners, own.options) for own in (self, other)]
        return asked[0] == asked[1]

    def changes(self, subject: Subject, spec: Spec, swept: Collection[str]) -> list[str]:
        """Name what a sweep or a cross-validation would be given otherwise now."""
        (own,), ((_, settings),) = self.subjects.values(), self.learners.values()
        is_sweep = self.kind == "sweep"
        ignored = {*swept, "random_state"} if is_sweep else ()
        differences = {
            "the data": own.data is not subject.data,
            "the held-out rows": own.data is subject.data
            and (not own.has_rows_of(subject) if is_sweep else own.origin.by != subject.origin.by),
            "the settings": any(
                settings.get(n) != v for n, v in spec[1].items() if n not in ignored
            ),
        }
        return [name for name, differs in differences.items() if differs]


class Studies:
    """An owner's latest study of each kind, with the batch that works on it."""

    def __init__(self, desk: Desk, queue: Queue, owner: str, n_jobs: int | None = None) -> None:
        self._desk, self._queue, self._owner, self._n_jobs = desk, queue, owner, n_jobs

    def begin(self, study: Study) -> None:
        self._desk.check_room()
        batch, old = self._batch(study, {}), self._desk.held.get(("study", study.kind))
        batch.resume()
        if old:
            old[0].saver = None
            old[0].give_way()
        self._desk.held["study", study.kind] = batch, study

    def latest(self, kind: Kind) -> tuple[Batch, Study] | None:
        if ("study", kind) not in self._desk.held:
            self._desk.held["study", kind] = None  # A damaged one is told of once.
            if paper := self._desk.get("study", kind):
                with blaming("results", "Your stored study"):
                    study, outcomes = _unpack(kind, paper)
                    self._desk.held["study", kind] = self._batch(study, outcomes), study
        return self._desk.held["study", kind]

    def _batch(self, study: Study, outcomes: dict[int, Outcome]) -> Batch:
        trials = study.plan.trials() if study.kind == "sweep" else study.plan.trials
        n_jobs = self._n_jobs if study.kind == "comparison" else None
        batch = Batch(trials, self._queue, self._owner, n_jobs, outcomes)
        batch.saver = partial(self._save, study)
        return batch

    def _save(self, study: Study, outcomes: dict[int, Outcome]) -> None:
        about: dict[str, Any] = {"titles": list(study.subjects), "learners": study.learners}
        parts, found = {}, {}
        for place, outcome in outcomes.items():
            found[place] = outcome._replace(rules=None)._asdict()
            if (rules := outcome.rules) is not None:
                bare = replace(rules, rules=tuple(replace(rule, genome=()) for rule in rules))
                parts[str(place)] = pack_rules([bare])
        about |= {"options": study.options, "outcomes": found}
        self._desk.put("study", study.kind, Paper(about, list(study.subjects.values()), parts))


def _unpack(kind: Kind, paper: Paper) -> tuple[Study, dict[int, Outcome]]:
    about, subjects, parts = paper
    outcomes = {int(place): Outcome(**own) for place, own in about["outcomes"].items()}
    columns = encode_features(subjects[0].data.X).columns if parts else ()
    for place, packed in parts.items():
        rules = unpack_rules(packed, columns)[0][0]
        outcomes[int(place)] = outcomes[int(place)]._replace(rules=rules)
    learners = {title: (name, own) for title, (name, own) in about["learners"].items()}
    titled = dict(zip(about["titles"], subjects, strict=True))
    return Study(kind, titled, learners, about["options"]), outcomes
