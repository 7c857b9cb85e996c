"""Finding the rule that says why a label is suspect: its *witness*.

A witness is a rule that the row meets, and among whose training rows the label is much commoner
than usual, or much rarer. It is one of these:

- a rule that votes for the label, or against it
- the negation of a few rules that vote the other way, since a model often says only where a label
  applies, and leaves the rest unsaid
- failing those, against a label, a rule for another label that hardly ever goes with it
"""

from collections.abc import Iterator
from dataclasses import replace
from typing import NamedTuple

import numpy as np
from scipy.special import logit

from mlcore.data.dataset import Dataset
from mlcore.data.splits import Split
from mlcore.rules.cover_cache import CoverCache
from mlcore.rules.estimates import estimated_rate
from mlcore.rules.expressions import Expression, Not, Or
from mlcore.rules.ruleset import RuleSet
from mlcore.rules.simplify import simplify
from mlcore.rules.text.printing import expression_text, name_text
from mlcore.rules.voting import POINTS_PER_LOGIT, VOTING_KINDS
from mlcore.support.arrays import Flags

# Among a witness's rows, the label's odds are at least this many times its usual odds, or as many
# times smaller. So a label that its rules often miss gets no witness from their not firing.
LEAST_ODDS_RATIO = 3
# And the label is in at least this many rows more, or fewer, than usual. That a rare label is in
# none of 20 rows says nothing.
LEAST_ROWS_OF_DIFFERENCE = 2
# A witness that negates more rules than this is too long to read.
MOST_NEGATED = 3


class Witness(NamedTuple):
    body: Expression
    text: str
    """The rule, and in a comment how many of its training rows have the label."""
    meets: Flags
    """Shape (n_rows,)."""


class _Candidate(NamedTuple):
    body: Expression
    meets: Flags
    """Shape (n_rows,)."""
    votes: str | None
    """What follows THEN. A negation has none, and gets the points that its counts are worth."""


class Witnesses:
    """The rules of one fold, judged by the rows that they were learned from."""

    def __init__(self, rules: RuleSet, data: Dataset, split: Split) -> None:
        # Each fold's model may have its own scale of points, and one list should have one scale.
        rescaled = tuple(rules.rescaled(rule, POINTS_PER_LOGIT) for rule in rules)
        self._rules = replace(rules, rules=rescaled, points_per_logit=POINTS_PER_LOGIT)
        self._Y = data.Y
        self._is_training = np.isin(np.arange(len(data.Y)), split.train)
        self._covers = CoverCache(data.X, rules.columns)
        self._meets = rules.fires(self._covers).T
        """Shape (n_rules, n_rows)."""
        self._witnesses: dict[tuple[str, bool], list[Witness]] = {}
        """By label, and whether they say that it applies. Each list has the strongest first."""

    def strongest(self, row: int, label: str, applies: bool) -> Witness | None:
        """Return the rule which says best that a label `applies` to a row, or that it does not."""
        if (label, applies) not in self._witnesses:
            witnesses = self._judged(self._of_label(label, applies), label, applies)
            if not applies:
                witnesses += self._judged(self._of_other_labels(label), label, applies)
            self._witnesses[label, applies] = witnesses
        met = (witness for witness in self._witnesses[label, applies] if witness.meets[row])
        return next(met, None)

    def _of_label(self, label: str, applies: bool) -> Iterator[_Candidate]:
        """Yield the rules that vote that way, and negations of those that vote the other."""
        opposed = []
        for place, weight in self._rules.votes[label].items():
            if (weight > 0) == applies:
                votes = self._rules.voting_kind.votes_text((label,), (weight,))
                yield _Candidate(self._rules[place].body, self._meets[place], votes)
            else:
                opposed.append(place)
        # A negation says most if its rules cover most of the rows that are the other way.
        their_rows = self._training_rows(label, is_on=not applies)
        opposed.sort(key=lambda place: -np.count_nonzero(self._meets[place] & their_rows))
        for count in range(1, min(len(opposed), MOST_NEGATED) + 1):
            bodies = tuple(self._rules[place].body for place in opposed[:count])
            body = simplify(Not(Or(bodies)))
            yield _Candidate(body, self._covers.covers([body])[0], votes=None)

    def _of_other_labels(self, label: str) -> Iterator[_Candidate]:
        for rule, meets in zip(self._rules, self._meets, strict=True):
            _, gives_labels = self._rules.claim(rule)
            if gives_labels and label not in rule.labels:
                votes = self._rules.voting_kind.votes_text(rule.labels, rule.weights)
                yield _Candidate(rule.body, meets, votes)

    def _judged(self, candidates: Iterator[_Candidate], label: str, applies: bool) -> list[Witness]:
        """Return those that are witnesses, the strongest first."""
        on = self._training_rows(label, is_on=True)
        off = self._training_rows(label, is_on=False)
        usual_rate = estimated_rate(on.sum(), on.sum() + off.sum())
        direction = 1 if applies else -1
        with_strengths = []
        for body, meets, votes in candidates:
            n_on = np.count_nonzero(meets & on)
            n_rows = n_on + np.count_nonzero(meets & off)
            # One more row at the usual rate keeps a rule of few rows from looking sure.
            log_ratio = logit((n_on + usual_rate) / (n_rows + 1)) - logit(usual_rate)
            is_strong = direction * log_ratio >= np.log(LEAST_ODDS_RATIO)
            if is_strong and abs(n_on - n_rows * usual_rate) >= LEAST_ROWS_OF_DIFFERENCE:
                then = votes or _points_text(label, log_ratio)
                counts = f"{name_text(label)} in {n_on:,} of {n_rows:,} such rows"
                text = f"IF {expression_text(body)} THEN {then}  # {counts}"
                with_strengths.append((abs(log_ratio), Witness(body=body, text=text, meets=meets)))
        with_strengths.sort(key=lambda pair: -pair[0])
        return [witness for _, witness in with_strengths]

    def _training_rows(self, label: str, is_on: bool) -> Flags:
        """Mark those in which a label is known to be on, or off. Shape (n_rows,)."""
        values = self._Y[label].to_numpy(np.float64, na_value=np.nan)
        return self._is_training & (values == is_on)


def _points_text(label: str, log_odds_ratio: float) -> str:
    """Write the vote that would move a label's odds so far."""
    points = round(log_odds_ratio * POINTS_PER_LOGIT)
    return VOTING_KINDS["weighted"].votes_text((label,), (points,))
