"""The evolutionary learners, as one scikit-learn estimator."""

import warnings
from collections.abc import Collection, Iterator
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any, Self

import numpy as np
import pandas as pd

from mlcore.evolution.settings import PUBLISHED, Settings
from mlcore.learners.base import GuidanceWarning, Training, draw_seed
from mlcore.learners.gc_preparation import PreparationCache
from mlcore.learners.rule_learner import RuleLearner
from mlcore.support.errors import DataError

if TYPE_CHECKING:  # They need numba, and a loaded model predicts without it.
    from mlcore.evolution.state import State
    from mlcore.learners.gc_trainer import Trainer


@dataclass(kw_only=True, eq=False, repr=False)
class GCClassifier(Settings, RuleLearner):
    """Evolves short IF/THEN rules that people can read.

    The method is gene expression programming, and by default GC-k. `genome`, `populations` and
    `voting` make it GEP-MLC, or GEPCLASS under binary relevance or label powerset: `make_learner`
    has those by name.

    `X` is a pandas, polars or Arrow table (numbers, categories, ordered answers, dates, texts,
    lists, gaps), an array or a sparse matrix. `Y` has a 0/1 column for each label, with NaN where
    it is unknown. Every known label is learned from, unless `needs_whole_rows`. `Y` may also be a
    list of label names for each row, or one column: of yes and no, of classes, or of grades.

    `guidance` is text, such as "NEVER height" or "diabetes RISES WITH age": see docs/learning.md.
    `random_state`, `n_jobs` and `warm_start` are as in scikit-learn. With `warm_start`,
    a number of `generations` is the new total. docs/learning.md lists the other parameters.

    Attributes
    ----------
    rules_ : RuleSet
        The model.
    label_names_ : array of str
        The labels, in the order in which they are predicted.
    path_ : sequence of RuleSet
        The rule sets that the run offers, from the smallest to the largest. Assign one of them to
        `rules_` to predict with it.
    history_ : DataFrame
        Statistics of the population, a row for each generation, from 0.
    """

    random_state: int | np.random.RandomState | None = None
    n_jobs: int | None = None
    warm_start: bool = False

    @classmethod
    def as_published(cls, **changes: Any) -> Self:
        """Return the algorithm as the thesis has it, which predicts nearly every label."""
        return cls(**{**PUBLISHED, **changes})

    def fit(self, X: Any, y: Any, sample_weight: Any = None) -> Self:
        """Evolve rules that predict the labels `y` from the features `X`. Rows may have weights."""
        for _ in self.fit_in_steps(X, y, sample_weight):
            pass
        if not self.is_trial:  # A study would repeat the warnings for each of its fits.
            for notice in self.rules_.notices:
                warnings.warn(notice, GuidanceWarning, stacklevel=2)
        return self

    def fit_in_steps(self, X: Any, y: Any, sample_weight: Any = None) -> Iterator["Trainer"]:
        """Fit, and yield the run after each generation. The model is there once that has ended."""
        state: State | None = getattr(self, "_state", None) if self.warm_start else None
        total = self.checked().generations
        if state and total is not None and total < state.generation:
            raise ValueError(
                f"With warm_start, generations is the total, and {state.generation} are done."
            )
        # From a copy, so that a fit which fails or is left leaves the last one whole.
        trainer = self.start(X, y, sample_weight, state=state and state.copy())
        yield trainer
        while not trainer.ending:
            trainer.step()
            yield trainer
        self.path_ = trainer.path()
        self._state = trainer.state
        self.history_ = pd.DataFrame(trainer.state.history)
        self.rules_ = self.path_.recommended
        self._describe(self.rules_.columns, self.rules_.labels, trainer.class_values)
        self._count_record(X, y, sample_weight)

    def start(
        self,
        X: Any,
        y: Any,
        sample_weight: Any = None,
        *,
        state: "State | None" = None,
        without: Collection[str] = (),
        cache: PreparationCache | None = None,
    ) -> "Trainer":
        """Return a run for the caller to step: at generation 0, or where a `state` was left.

        `without` names parts of the algorithm to leave out, as `evolution/parts.py` lists them.
        """
        from mlcore.evolution.guidance.guide import guide_for
        from mlcore.learners.gc_trainer import Trainer

        settings = self.checked()
        first = state.main.phases.get(0, settings) if state else settings
        terms = state.features.terms if state else None
        skips_copies = state.skips_copies if state else settings.selects_rules
        cache = cache or PreparationCache()
        training = cache.get(
            "training",
            first,
            lambda: Training.of(X, y, sample_weight, terms, first.needs_whole_rows, skips_copies),
        )
        if state and training.checksum != state.checksum:
            raise DataError("A run can be continued only on the same data, but this data differs.")
        guide = guide_for(
            first, training.table, training.labels, training.Y, training.known, X, training.rows
        )
        origin = state or draw_seed(self.random_state)
        return Trainer(
            training, guide, settings, origin, cache, self.n_jobs, left_out_parts=without
        )

    def _recipe(self) -> tuple[str, dict[str, Any]]:
        return self.family, vars(self.checked())
