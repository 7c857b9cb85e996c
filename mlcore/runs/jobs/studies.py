"""What a study was asked to do: a sweep, the knobs, a cross-validation or a comparison."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any, Literal

import pandas as pd

from mlcore.data.dataset import Dataset
from mlcore.evaluation.comparison import Comparison, cross_validation_of
from mlcore.evaluation.tuning.knobs import Knobs
from mlcore.evaluation.tuning.sweeps import Sweep
from mlcore.learners.registry import make_learner
from mlcore.runs.subject import Subject
from mlcore.trials.runner import Trial

StudyKind = Literal["sweep", "knobs", "folds", "comparison"]
Spec = tuple[str, dict[str, Any]]
"""A name in `LEARNERS`, and plain values for its parameters."""


@dataclass(frozen=True, eq=False)
class Study:
    """Subjects and learners, by title. Only a comparison has more than one of each."""

    kind: StudyKind
    subjects: dict[str, Subject]
    learners: dict[str, Spec]
    options: dict[str, Any]
    """The further arguments of `Sweep`, `Knobs`, `cross_validation_of` or `Comparison`."""
    has_outdated_splits: bool = False
    """Whether its stored results were scored on other splits than its `plan` would now make.

    They can still be shown, but not added to. Its trials only hold their places, and are never run.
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
            return cross_validation_of(learner, subject.data, by[title], **self.options)
        kind = Knobs if self.kind == "knobs" else Sweep
        return kind(learner, subject.data, subject.split, by=by[title], **self.options)

    def _by(self, subject: Subject) -> pd.Series | None:
        return None if self.has_outdated_splits else subject.by

    @property
    def about_folds(self) -> list[str]:
        """Say how a cross-validation's or a comparison's folds were made."""
        if self.has_outdated_splits:
            return [
                "An earlier version made these folds. They may part the copies of a row, and "
                "ignore your groups or dates, so the scores may be too good."
            ]
        return self.plan.about_folds()

    @cached_property
    def trials(self) -> Sequence[Trial]:
        return self.plan.trials

    def is_like(self, other: "Study") -> bool:
        return (
            self.datasets == other.datasets
            and all(s.origin.by == other.subjects[t].origin.by for t, s in self.subjects.items())
            and self._whole_specs() == other._whole_specs()
            and self.options == other.options
        )

    def _whole_specs(self) -> dict[str, Spec]:
        """Fill in the defaults, since a stored study has only its own release's parameters."""
        estimators = self.estimators
        return {
            title: (name, estimators[title].get_params())
            for title, (name, _) in self.learners.items()
        }

    def changes(self, subject: Subject, spec: Spec) -> list[str]:
        """Name what a study of one subject and one learner would be given otherwise now."""
        (then,) = self.subjects.values()
        if self.kind == "folds":  # They are dealt from all rows, so only groups or dates matter.
            has_other_rows = then.origin.by != subject.origin.by
        else:
            has_other_rows = not then.has_rows_of(subject)
        changes = []
        if then.data is not subject.data:
            changes.append("the data")
        elif has_other_rows:
            changes.append("the held-out rows")
        if self.changed_settings(spec):
            changes.append("the settings")
        return changes

    @cached_property
    def settings(self) -> dict[str, Any]:
        """Its one learner's parameters, but for those that the study sets itself."""
        (learner,) = self.estimators.values()
        varied = {
            "sweep": {"random_state", *self.options.get("values", ())},
            "knobs": {"random_state"},
        }.get(self.kind, set())
        return {name: value for name, value in learner.get_params().items() if name not in varied}

    def changed_settings(self, spec: Spec) -> dict[str, Any]:
        """Return those of a learner's values that differ from the study's `settings`."""
        _, values = spec
        return {
            name: value for name, value in values.items() if self.settings.get(name, value) != value
        }
