"""The search for labels that are probably missing or wrong.

1. The rows are dealt into folds. Rules and some quick models are fitted without each fold, and
   give its rows their probabilities.
2. `evidence.py` weighs those, and each row's other labels, into the probability of a mistake.
3. A label is listed if that is high enough, and `witnesses.py` finds a rule that says so.
"""

from collections.abc import Iterator, Mapping, Sequence
from itertools import islice
from typing import Any, Literal, NamedTuple

import numpy as np
import pandas as pd
from sklearn.base import clone

from mlcore.data.dataset import Dataset
from mlcore.data.encoding import encode_features
from mlcore.data.outcomes import outcome_of
from mlcore.data.splits import Split, folds, most_folds
from mlcore.evaluation.comparison import N_FOLDS
from mlcore.evaluation.suspects.evidence import chances_of_mistakes
from mlcore.evaluation.suspects.witnesses import Witnesses
from mlcore.learners.base import Learner
from mlcore.learners.black_box.quick import Neighbours, Regression, TermRegression
from mlcore.learners.gc import GCClassifier
from mlcore.learners.rule_learner import RuleLearner
from mlcore.rules.expressions import Expression
from mlcore.support.arrays import Flags, Floats, Ints
from mlcore.support.checking_in import check_in
from mlcore.support.errors import DataError
from mlcore.support.memory import check_memory
from mlcore.trials.runner import Outcome, Trial

# Below this, a person would read more than ten rows to find one mistake.
LEAST_PROBABILITY = 0.1
# About how many arrays are alive at once while the evidence is weighed: of rows x labels, and of
# labels x labels.
_N_CELL_ARRAYS = 50
_N_PAIR_ARRAYS = 3


class Suspect(NamedTuple):
    """A label that is probably a mistake. `suspect_labels` describes the fields."""

    row: int
    label: str
    suspect: Literal["missing", "wrong"]
    probability: float
    rule: str
    body: Expression
    """The rule's IF part."""


class SuspectSearch:
    """Makes the trials, and turns their outcomes into suspects. Row weights play no part."""

    def __init__(
        self,
        data: Dataset,
        groups: Ints | None = None,
        model: RuleLearner | None = None,
        seed: int = 0,
    ) -> None:
        """Rows with the same number in `groups` share a fold, and so do the copies of a row."""
        data = Dataset(data.name, data.X, data.Y)  # Without its weights.
        self._data = data
        n_rows, n_labels = data.Y.shape
        n_floats = _N_CELL_ARRAYS * n_rows * n_labels + _N_PAIR_ARRAYS * n_labels**2
        check_memory(8 * n_floats, "Use fewer rows or labels.")
        self._splits = _folds_of(data, groups, seed)

        # Points tell sure rows from doubtful ones far better than the rules of `any` do.
        rule_learner = GCClassifier(voting="weighted") if model is None else clone(model)
        if rule_learner.random_state is None:
            rule_learner.set_params(random_state=seed)
        learners: list[Learner] = [rule_learner, Regression()]
        if any(column.kind == "text" for column in encode_features(data.X).columns):
            learners += [TermRegression(), Neighbours()]
        # All are in one cell, so that if one fails the others are not run.
        self.trials = [
            Trial(learner, data, split, cell="all", keeps_answers=True)
            for learner in learners
            for split in self._splits
        ]
        """The rule learner's for each fold, and then each other learner's."""

    def suspects(self, outcomes: Mapping[int, Outcome]) -> list[Suspect]:
        """Return them, the likeliest first. `outcomes` are those of all trials, by their places."""
        if error := next((outcome.error for outcome in outcomes.values() if outcome.error), ""):
            raise DataError(error)
        n_folds = len(self._splits)
        labels = list(self._data.Y.columns)
        # From here on, arrays hold the rows in this order: fold by fold.
        rows = np.concatenate([split.test for split in self._splits])
        fold_of_row = np.repeat(range(n_folds), [len(split.test) for split in self._splits])
        Y = self._data.Y.to_numpy(np.float64, na_value=np.nan)[rows]
        kind = outcome_of(labels, Y == 1, ~np.isnan(Y))
        mistakes = chances_of_mistakes(Y, self._opinions(outcomes), fold_of_row, kind)
        has_suspect = _is_likely(mistakes).any(axis=1)

        suspects: list[Suspect] = []
        for fold, split in enumerate(self._splits):
            rules = outcomes[fold].rules
            assert rules is not None
            witnesses = Witnesses(rules, self._data, split)
            for place in np.flatnonzero((fold_of_row == fold) & has_suspect):
                check_in()
                row = _Row(
                    position=int(rows[place]),
                    labels=labels,
                    is_on=Y[place] == 1,
                    mistakes=mistakes[place],
                    witnesses=witnesses,
                )
                if kind == "classes":
                    suspects += row.wrong_class()
                elif kind == "grades":  # A grade is one answer, however many labels it gets wrong.
                    suspects += islice(row.suspect_labels(), 1)
                else:
                    suspects += row.suspect_labels()
        return sorted(suspects, key=lambda suspect: (-suspect.probability, suspect.row))

    def _opinions(self, outcomes: Mapping[int, Outcome]) -> list[Floats]:
        """Return each learner's probabilities, fold by fold, in shape (n_rows, n_labels)."""
        by_trial = []
        for place in range(len(self.trials)):
            answers = outcomes[place].answers
            assert answers is not None
            by_trial.append(answers.probabilities)
        n_learners = len(self.trials) // len(self._splits)
        return np.split(np.vstack(by_trial), n_learners)


def _folds_of(data: Dataset, groups: Ints | None, seed: int) -> list[Split]:
    by = None
    if groups is not None:
        if len(np.unique(groups[data.annotated])) < 2:
            raise DataError("Labels are checked by other groups' rules, but there is one group.")
        by = pd.Series(groups, dtype="category")  # Plain numbers may be taken for years.
    n_folds = min(N_FOLDS, most_folds(data, by)) if data.annotated.any() else 0
    if n_folds < 2:
        raise DataError("Checking labels takes at least two different rows with known labels.")
    return folds(data, n_folds, seed, by)


class _Row(NamedTuple):
    """One row's labels. Both arrays have shape (n_labels,)."""

    position: int
    labels: list[str]
    is_on: Flags
    mistakes: Floats
    witnesses: Witnesses

    def suspect_labels(self) -> Iterator[Suspect]:
        """Yield the likeliest first."""
        likeliest_first = np.argsort(-self.mistakes, kind="stable")
        for place in likeliest_first[: _is_likely(self.mistakes).sum()]:
            yield from self._with_witness(place, [place])

    def wrong_class(self) -> Iterator[Suspect]:
        """Yield the row's class if it is suspect, with a rule for the likeliest other if any."""
        given = int(self.is_on.argmax())
        other = int(np.where(self.is_on, -1, self.mistakes).argmax())
        if _is_likely(self.mistakes)[given]:
            yield from self._with_witness(given, [other, given])

    def _with_witness(self, place: int, doubted: list[int]) -> Iterator[Suspect]:
        """Yield a label as a suspect if a rule contradicts one of the `doubted`, tried in turn."""
        for doubted_place in doubted:
            label, applies = self.labels[doubted_place], not self.is_on[doubted_place]
            if witness := self.witnesses.strongest(self.position, label, applies):
                yield Suspect(
                    row=self.position,
                    label=self.labels[place],
                    suspect="wrong" if self.is_on[place] else "missing",
                    probability=float(self.mistakes[place]),
                    rule=witness.text,
                    body=witness.body,
                )
                return


def _is_likely(mistakes: Floats) -> Flags:
    return mistakes >= LEAST_PROBABILITY


def as_frame(suspects: Sequence[Suspect]) -> pd.DataFrame:
    types: dict[str, Any] = {
        "row": "int64",
        "label": "str",
        "suspect": "str",
        "probability": "float64",
        "rule": "str",
    }
    return pd.DataFrame(suspects, columns=Suspect._fields)[list(types)].astype(types)
