"""The evolutionary learners, as one scikit-learn estimator."""

import copy
import warnings
from collections.abc import Iterator
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any, Self

import numpy as np
import pandas as pd
from sklearn.utils import check_random_state

from mlcore.evolution.settings import PUBLISHED, Settings
from mlcore.evolution.stopping import ending
from mlcore.features.flags import terms_of
from mlcore.learners.base import GuidanceWarning, Training
from mlcore.learners.rule_learner import RuleLearner
from mlcore.support.errors import DataError

if TYPE_CHECKING:  # They need numba, and a loaded model predicts without it.
    from mlcore.evolution.state import State
    from mlcore.learners.gc_trainer import Evolution


@dataclass(kw_only=True, eq=False, repr=False)
class GCClassifier(Settings, RuleLearner):
    """Evolves IF/THEN rules for multi-label data by gene expression programming.

    By default it is GC-k. `genome`, `populations` and `voting` make it GEP-MLC, or GEPCLASS under
    binary relevance or label powerset: `make_learner` has those by name.

    `X` is a pandas, polars or Arrow table (numbers, categories, ordered answers, dates, texts,
    lists, gaps), an array or a sparse matrix. `Y` has a 0/1 column for each label, with NaN where
    it is unknown. Every known label is learned from, unless `needs_whole_rows`. `Y` may also be a
    list of label names for each row, or one column: of yes and no, of classes, or of grades.

    `guidance` is text, such as "NEVER height" or "diabetes RISES WITH age": see docs/guidance.md.
    `random_state`, `n_jobs` and `warm_start` are as in scikit-learn. With `warm_start`,
    a number of `generations` is the new total. docs/parameters.md lists the other parameters.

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
        for _ in self._fit_in_steps(X, y, sample_weight):
            pass
        for notice in self.rules_.notices:
            warnings.warn(notice, GuidanceWarning, stacklevel=2)
        return self

    def _fit_in_steps(self, X: Any, y: Any, weights: Any = None) -> Iterator["Evolution"]:
        state: State | None = getattr(self, "_state", None) if self.warm_start else None
        total = self.checked().generations
        if state and total is not None and total < (done := state.generation):
            raise ValueError(f"With warm_start, generations is the total, and {done} are done.")
        yield (evolution := self._start(X, y, weights, copy.deepcopy(state)))
        while not ending(total, evolution.state.history):
            evolution.step()
            yield evolution
        self._state = evolution.state
        self.history_ = pd.DataFrame(evolution.state.history)
        self.path_ = evolution.path()
        self.rules_ = self.path_.recommended
        self._describe(self.rules_.columns, self.rules_.labels, self._class_values)

    def _start(
        self, X: Any, y: Any, weights: Any = None, state: "State | None" = None
    ) -> "Evolution":
        """Return a new run, or one that was left. Whoever holds it steps it."""
        from mlcore.evolution.guidance.guide import guide_for
        from mlcore.evolution.state import State
        from mlcore.learners.gc_trainer import Evolution

        settings = self.checked()
        first = state.phases.get(0, settings) if state else settings
        training = Training.of(
            X, y, weights, state.terms if state else None, first.needs_whole_rows
        )
        if state is None:
            seed = int(check_random_state(self.random_state).randint(2**31 - 1))
            state = State(seed, training.checksum, terms=terms_of(training.table.columns))
        elif training.checksum != state.checksum:
            raise DataError("A run can be continued only on the same data, but this data differs.")
        self._class_values = training.class_values
        table, Y, labels, *_, known, rows, copies = training
        guide = guide_for(first, table, labels, Y, known, X, rows)
        return Evolution(table, Y, known, guide, settings, state, self.n_jobs, copies)

    def _recipe(self) -> tuple[str, dict[str, Any]]:
        return self.family, vars(self.checked())
