"""The search for labels that are probably missing or wrong.

1. The rows are dealt into folds. Rules and some quick models are fitted without each fold, and
   give its rows their probabilities.
2. `evidence.py` weighs those, and each row's other labels, into the probability of a mistake.
3. A label is listed if that is high enough, and `witnesses.py` finds a rule that says so.
"""

from collections.abc import Iterator, Mapping, Sequence
from typing import Any, Literal, NamedTuple

import numpy as np
import pandas as pd
from sklearn.base import clone

from mlcore.data.dataset import Dataset
from mlcore.data.encoding import encode_features
from mlcore.data.outcomes import outcome_of
from mlcore.data.splits import folds, most_folds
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
# About how many arrays of rows x labels are alive at once, while the evidence is weighed.
_N_ARRAYS = 50


class Suspect(NamedTuple):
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
        self._data = data = Dataset(data.name, data.X, data.Y)
        n_rows, n_labels = data.Y.shape
        check_memory(
            8 * n_labels * (_N_ARRAYS * n_rows + 3 * n_labels), "Use fewer rows or labels."
        )
        # As categories, since plain numbers may be taken for years.
        by = None if groups is None else pd.Series(groups, dtype="category")
        if groups is not None and len(np.unique(groups[data.annotated])) < 2:
            raise DataError("Labels are checked by other groups' rules, but there is one group.")
        if not data.annotated.any() or (n_folds := min(N_FOLDS, most_folds(data, by))) < 2:
            raise DataError("Checking labels takes at least two different rows with known labels.")
        self._splits = folds(data, n_folds, seed, by)

        # Points tell sure rows from doubtful ones far better than the rules of `any` do.
        rule_learner = GCClassifier(voting="weighted") if model is None else clone(model)
        if rule_learner.random_state is None:
            rule_learner.set_params(random_state=seed)
        learners: list[Learner] = [rule_learner, Regression()]
        if any(column.kind == "text" for column in encode_features(data.X).columns):
            learners += [TermRegression(), Neighbours()]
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
        n_folds, labels = len(self._splits), list(self._data.Y.columns)
        rows = np.concatenate([split.test for split in self._splits])
        fold_of_row = np.repeat(range(n_folds), [len(split.test) for split in self._splits])
        Y = self._data.Y.to_numpy(np.float64, na_value=np.nan)[rows]
        kind = outcome_of(labels, Y == 1, ~np.isnan(Y))
        answers = [outcomes[place].answers for place in range(len(self.trials))]
        chances = np.vstack([said.probabilities for said in answers if said])
        opinions = np.split(chances, len(self.trials) // n_folds)
        mistakes = chances_of_mistakes(Y, opinions, fold_of_row, kind)

        found: list[Suspect] = []
        for fold, split in enumerate(self._splits):
            rules = outcomes[fold].rules
            assert rules is not None
            witnesses = Witnesses(rules, self._data, split)
            for place in np.flatnonzero((fold_of_row == fold) & _is_likely(mistakes).any(axis=1)):
                check_in()
                row = _Row(int(rows[place]), labels, Y[place] == 1, mistakes[place], witnesses)
                suspects = list(row.wrong_class() if kind == "classes" else row.suspect_labels())
                # A grade is one answer, however many of its labels it gets wrong.
                found += suspects[:1] if kind == "grades" else suspects
        return sorted(found, key=lambda suspect: (-suspect.probability, suspect.row))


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
        for tried in doubted:
            applies = not self.is_on[tried]
            if witness := self.witnesses.strongest(self.position, self.labels[tried], applies):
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
