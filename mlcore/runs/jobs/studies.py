"""What a sweep, a cross-validation or a comparison was asked to do."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any, Literal

import pandas as pd

from mlcore.data.dataset import Dataset
from mlcore.evaluation.comparison import Comparison, of_one
from mlcore.evaluation.sweeps import Sweep
from mlcore.learners.registry import make_learner
from mlcore.runs.subject import Subject
from mlcore.trials.runner import Trial

StudyKind = Literal["sweep", "folds", "comparison"]
Spec = tuple[str, dict[str, Any]]
"""A name in `LEARNERS`, and plain values for its parameters."""


@dataclass(frozen=True, eq=False)
class Study:
    """Subjects and learners, by title. A sweep or a cross-validation has one of each."""

    kind: StudyKind
    subjects: dict[str, Subject]
    learners: dict[str, Spec]
    options: dict[str, Any]
    """The further arguments of `Sweep`, `of_one` or `Comparison`."""
    has_lost_its_splits: bool = False
    """Whether its stored results come from a version that divided rows in another way.

    Its trials then only hold the places of those results, and are never run.
    """

    @property
    def datasets(self) -> dict[str, Dataset]:
        return {title: subject.data for title, subject in self.subjects.items()}

    @property
    def estimators(self) -> dict[str, Any]:
        return {
            title: make_learner(name, **values) for title, (name, values) in self.learners.items()
        }

    @cached_property
    def plan(self) -> Any:
        """The `Sweep` or the `Comparison`, which makes the trials and tabulates their outcomes."""
        by = {title: self._by(subject) for title, subject in self.subjects.items()}
        if self.kind == "comparison":
            return Comparison(self.datasets, self.estimators, by=by, **self.options)
        ((title, subject),) = self.subjects.items()
        (learner,) = self.estimators.values()
        if self.kind == "folds":
            return of_one(learner, subject.data, by[title], **self.options)
        return Sweep(learner, subject.data, subject.split, by=by[title], **self.options)

    def _by(self, subject: Subject) -> pd.Series | None:
        return None if self.has_lost_its_splits else subject.by

    @property
    def about_folds(self) -> list[str]:
        """Say how a cross-validation's or a comparison's folds were made."""
        if self.has_lost_its_splits:
            return [
                "An earlier version made these folds. They may part the copies of a row, and "
                "ignore your groups or dates, so the scores may be too good."
            ]
        return self.plan.about_folds()

    @cached_property
    def trials(self) -> Sequence[Trial]:
        return self.plan.trials() if self.kind == "sweep" else self.plan.trials

    def is_like(self, other: "Study") -> bool:
        return (
            self.datasets == other.datasets
            and all(s.origin.by == other.subjects[t].origin.by for t, s in self.subjects.items())
            and self.learners == other.learners
            and self.options == other.options
        )

    def changes(self, subject: Subject, spec: Spec, swept: Collection[str]) -> list[str]:
        """Name what a sweep or a cross-validation would be given otherwise now."""
        (then,) = self.subjects.values()
        ((_, values_then),) = self.learners.values()
        _, values_now = spec
        if self.kind == "sweep":
            ignored = {*swept, "random_state"}
            has_other_rows = not then.has_rows_of(subject)
        else:  # Folds are dealt from all rows, so only their groups or dates matter.
            ignored = set()
            has_other_rows = then.origin.by != subject.origin.by
        changes = []
        if then.data is not subject.data:
            changes.append("the data")
        elif has_other_rows:
            changes.append("the held-out rows")
        if any(values_then.get(name) != values_now[name] for name in values_now.keys() - ignored):
            changes.append("the settings")
        return changes
