"""The training rows that are like a given row, and what they say of an unsure answer.

For a label, two rows are alike if they meet just the same of its rules. Where the first rule that
a row meets decides, they are alike if the same rule decides them, or none does.
"""

from typing import Any, Literal, NamedTuple

import numpy as np
import pandas as pd

from mlcore.data.encoding import encode_labels
from mlcore.data.frames import as_pandas
from mlcore.data.weights import checked_weights, design_effect
from mlcore.rules.doubt.kinds import doubts
from mlcore.rules.ruleset import RuleSet
from mlcore.support.arrays import Flags, Floats
from mlcore.support.errors import DataError
from mlcore.support.messages import counted, named

# An answer that the model gives this probability is sure, however rare the row. A scorecard's
# rules combine in so many ways that most rows have no like ones. A rule that is right on all of
# three rows gets 0.875, and so stays below it.
SURE = 0.9
# With less doubt from too few rows, there are enough. Five rows that agree leave 0.03, four 0.051.
LEAST_DOUBT = 0.05
# Rows disagree if this share of them goes against the answer. A judgement: with less, most
# answers of a good model on noisy labels would be called unsure.
LEAST_DISSENT = 0.2


class TrainingRows(NamedTuple):
    """The rows that some rules were learned from, as `explain` needs them. Make them with `of`."""

    rules: RuleSet
    heard: Flags
    """The rules whose votes count in each row. Shape (n_rows, n_rules)."""
    has_label: Flags
    """Shape (n_rows, n_labels), as has `is_known`."""
    is_known: Flags
    weights: Floats | None
    """Shape (n_rows,), if the rows have weights."""

    @classmethod
    def of(cls, rules: RuleSet, X: Any, Y: Any, sample_weight: Any = None) -> "TrainingRows":
        """`Y` has a column of 0 and 1 for each of the rules' labels, with NaN for unknown."""
        heard = rules.heard(rules.fires(X))
        Y = as_pandas(Y)
        names, has_label, is_known = encode_labels(Y)
        if set(rules.labels) <= set(names):
            places = [names.index(label) for label in rules.labels]
        elif not isinstance(Y, pd.DataFrame) and len(names) == len(rules.labels):
            places = list(range(len(names)))
        else:
            raise DataError(f"Y needs a column for each of the labels: {named(rules.labels)}.")
        if len(has_label) != len(heard):
            raise DataError(f"X has {counted(len(heard), 'row')}, but Y has {len(has_label):,}.")
        weights = None if sample_weight is None else checked_weights(sample_weight, len(heard))
        return cls(
            rules=rules,
            heard=heard,
            has_label=has_label[:, places],
            is_known=is_known[:, places],
            weights=weights,
        )


class Doubt(NamedTuple):
    """Why an answer is unsure. `str` gives it as a sentence."""

    cause: Literal["too few rows", "rows disagree"]
    n_rows: int
    """The like rows in which the label is known, and whose weight is not 0."""
    n_hits: int
    """Those of them that have the label."""
    share: float
    """The share that has the label, by weight. It is 0 if there are no rows."""
    effective_rows: float
    """How many rows of equal weight would be as much evidence (Kish, 1965)."""

    def __str__(self) -> str:
        if self.n_rows == 0:
            return "Unsure: no training row is like this one."
        rows = counted(self.n_rows, "training row")
        if self.cause == "rows disagree":
            hits = f"{self.n_hits:,} {'has' if self.n_hits == 1 else 'have'}"
            is_weighted = round(self.share, 2) != round(self.n_hits / self.n_rows, 2)
            by_weight = f" ({self.share:.0%} by weight)" if is_weighted else ""
            return f"Unsure: of {rows} like this one, {hits} the label{by_weight}."
        worth = round(self.effective_rows)
        if worth < self.n_rows:
            return f"Unsure: {rows} are like this one, but by weight they count as only {worth:,}."
        return f"Unsure: only {rows} {'is' if self.n_rows == 1 else 'are'} like this one."


def doubt_about(
    training: TrainingRows, heard: Flags, label: int, is_given: bool, probability: float
) -> Doubt | None:
    """Say why the answer for a row's label is unsure, if it is.

    `heard` marks the rules whose votes count in that row, and `label` is the label's place.
    """
    probability_of_answer = probability if is_given else 1 - probability
    if probability_of_answer >= SURE:
        return None
    places = _rules_that_matter(training.rules, label)
    is_like = (training.heard[:, places] == heard[places]).all(axis=1)
    weights = np.ones(len(is_like)) if training.weights is None else training.weights
    is_counted = is_like & training.is_known[:, label] & (weights > 0)
    has_label = training.has_label[is_counted, label]
    weights = weights[is_counted]
    share = float(np.average(has_label, weights=weights)) if len(weights) else 0.0
    effective_rows = len(weights) / design_effect(weights)
    too_few_rows, rows_disagree = doubts(share * effective_rows, effective_rows)
    are_too_few = too_few_rows >= max(rows_disagree, LEAST_DOUBT)
    dissent = np.average(has_label != is_given, weights=weights) if len(weights) else 0.0
    if not are_too_few and dissent < LEAST_DISSENT:
        return None
    return Doubt(
        cause="too few rows" if are_too_few else "rows disagree",
        n_rows=len(has_label),
        n_hits=int(has_label.sum()),
        share=share,
        effective_rows=effective_rows,
    )


def _rules_that_matter(rules: RuleSet, label: int) -> list[int]:
    """Return the places of the rules that a label's probability depends on."""
    if rules.voting_kind.is_ordered:
        return list(range(len(rules)))
    implying = rules.labels[label:] if rules.graded else [rules.labels[label]]
    return sorted({place for name in implying for place in rules.votes[name]})
