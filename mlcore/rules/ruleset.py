"""A model as plain data: rules, and how their votes become labels."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field, replace
from functools import cached_property
from itertools import compress, count
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray
from scipy.special import expit, logit

from mlcore.data.columns import Column
from mlcore.data.outcomes import OutcomeKind, with_lower_grades
from mlcore.decision.f_measure import gfm_independent
from mlcore.decision.thresholds import top_k
from mlcore.rules.cover_cache import CoverCache
from mlcore.rules.decision import Decision
from mlcore.rules.display import risk_table
from mlcore.rules.display.rule_html import notebook_html
from mlcore.rules.expressions import ColumnReading, readings_by_column
from mlcore.rules.rule import Rule
from mlcore.rules.text.printing import expression_text, name_text
from mlcore.rules.voting import IMPLIED, POINTS_PER_LOGIT, VOTING_KINDS, VotingKind, VotingName
from mlcore.support.arrays import Flags, Floats, Ints
from mlcore.support.errors import DataError

__all__ = ["Decision", "Rule", "RuleSet"]

MOST_POINTS = 10_000
"""The most that one vote or pass mark can have, either side of 0."""
_FARTHEST_START_LOGIT = 25
"""Much further from 0, a float could not tell a probability from 1."""
_TALLY_DECIMALS = 7
"""A tally is a float32. Rounded to this, it gives a rule's 0.9 back as 0.9."""
EDITED = "# edited"
"""The comment on a rule that a person changed or wrote."""


@dataclass(frozen=True, repr=False)
class RuleSet:
    """Rules that predict and explain with no trainer at hand.

    A prediction takes three steps: which rules a row meets (`fires`), what their votes come to
    (`tally`), and then its labels (`decide`) or its `probabilities`.

    A rule has a *place*, counted from 0, which changes as rules come and go. Its *number* stays.
    """

    rules: tuple[Rule, ...]
    columns: tuple[Column, ...]
    """Every column of the training data, in order."""
    labels: tuple[str, ...]
    baselines: tuple[float, ...]
    """Each label's probability when no rule speaks of it."""
    voting: VotingName = "any"
    pass_marks: tuple[int, ...] = ()
    """Under weighted voting, the points that each label needs, if thresholds decide."""
    decision: Decision = field(default_factory=Decision)
    graded: bool = False
    """Whether the labels are grades, from the lowest up, so that each implies the earlier ones."""
    notices: tuple[str, ...] = ()
    """What the guidance asked for, and could not be had."""
    last_number: int = field(default=0, compare=False)
    """Numbers up to this one have been given, if only to rules that have gone."""
    points_per_logit: float = POINTS_PER_LOGIT
    """Under weighted voting, how many points multiply a label's odds by e."""
    unlearned: tuple[tuple[str, str], ...] = ()
    """Each label that the learner gave no rules or `withheld`, with the reason in a phrase."""

    def __len__(self) -> int:
        return len(self.rules)

    def __iter__(self) -> Iterator[Rule]:
        return iter(self.rules)

    def __getitem__(self, place: int) -> Rule:
        return self.rules[place]

    def __repr__(self) -> str:
        return f"<RuleSet of {len(self)} rules and {self.n_conditions} conditions>"

    def _repr_html_(self) -> str:
        """Show the list in a notebook."""
        return notebook_html(self)

    def __str__(self) -> str:
        lines = []
        for rule in self.unmuted:
            text = self.rule_text(rule)
            lines.append(f"{text}  {EDITED}" if rule.edited else text)
        return "\n".join(lines + self.decision_lines)

    def suited_to(self, outcome: OutcomeKind) -> "RuleSet":
        """Return new rules, made to give exactly one class or consistent grades if they are to."""
        if outcome == "classes" and self.voting_kind.has_points:
            return replace(self, decision=Decision(by="top", k=1))
        return replace(self, graded=outcome == "grades")

    @cached_property
    def numbers(self) -> tuple[int, ...]:
        """What each rule is called on pages and in downloads. Newly learned ones count from 1."""
        highest_given = max([self.last_number, *(rule.number for rule in self.rules)])
        new_numbers = count(highest_given + 1)
        numbers: dict[int, None] = {}  # An ordered set.
        for rule in self.rules:
            needs_number = rule.number == 0 or rule.number in numbers
            numbers[next(new_numbers) if needs_number else rule.number] = None
        return tuple(numbers)

    @property
    def highest_number(self) -> int:
        return max([self.last_number, *self.numbers])

    @cached_property
    def numbered(self) -> tuple[Rule, ...]:
        """The rules, each with its number written in, so that it keeps that in another set."""
        return tuple(
            rule if rule.number == number else replace(rule, number=number)
            for rule, number in zip(self.rules, self.numbers, strict=True)
        )

    def with_rules(self, rules: Iterable[Rule]) -> "RuleSet":
        """Return the model with other rules. Those with no number get one that was never given."""
        return replace(self, rules=tuple(rules), last_number=self.highest_number)

    @property
    def gives_one_class(self) -> bool:
        return self.voting_kind.is_exclusive or self.decision == Decision(by="top", k=1)

    @property
    def otherwise(self) -> str | None:
        """Under voting for one class, that of a row which meets no rule."""
        return self.labels[np.argmax(self.baselines)] if self.voting_kind.is_exclusive else None

    @property
    def voting_kind(self) -> VotingKind:
        return VOTING_KINDS[self.voting]

    def is_muted(self, weight: float) -> bool:
        """Whether a vote is under the cut-off, so that it gives its probability but not its label.

        That is how a cut-off acts where each rule stands alone. Points get pass marks instead.
        """
        cut_off = self.decision.cut_off
        if cut_off is None or self.voting_kind.has_points:
            return False
        return bool(np.float32(weight) < np.float32(cut_off))  # As precise as a tally.

    @property
    def unmuted(self) -> "RuleSet":
        """The votes that give labels, as a model that predicts alike and needs no cut-off."""
        if self.decision.cut_off is None or self.voting_kind.has_points:
            return self
        rules = []
        for rule in self.numbered:
            votes = {
                label: weight for label, weight in rule.votes.items() if not self.is_muted(weight)
            }
            if votes:
                rules.append(replace(rule, labels=tuple(votes), weights=tuple(votes.values())))
        return replace(self.with_rules(rules), decision=Decision())

    @property
    def ranks_labels(self) -> bool:
        """Whether a row's labels compete with each other, instead of each facing a threshold."""
        return self.decision.by != "thresholds"

    @cached_property
    def starts(self) -> tuple[int, ...]:
        """The baselines as whole points, which labels start from where they compete."""
        points = logit(self.baselines) * self.points_per_logit
        return tuple(map(round, points.clip(-self.farthest_start, self.farthest_start).tolist()))

    @property
    def farthest_start(self) -> int:
        """The most points, either side of 0, that a label can start from."""
        return round(_FARTHEST_START_LOGIT * self.points_per_logit)

    def rescaled(self, rule: Rule, points_per_logit: float) -> Rule:
        """Return one of the rules with its points converted to another scale, and rounded.

        A vote is never rounded away to 0. Without points, the rule is returned as it is.
        """
        if not self.voting_kind.has_points or points_per_logit == self.points_per_logit:
            return rule
        sizes = np.abs(rule.weights) * points_per_logit / self.points_per_logit
        points = np.sign(rule.weights) * sizes.round().clip(1, MOST_POINTS)
        return replace(rule, weights=tuple(points.tolist()))

    @property
    def label_points(self) -> tuple[str, tuple[int, ...]]:
        """The keyword STARTS and each label's start, or else NEEDS and each one's pass mark."""
        return ("STARTS", self.starts) if self.ranks_labels else ("NEEDS", self.pass_marks)

    @property
    def decision_lines(self) -> list[str]:
        """The lines of text that follow the rules, and say what turns their votes into labels."""
        if self.otherwise is not None:
            return [f"OTHERWISE {name_text(self.otherwise)}"]
        lines = self._label_points_lines() if self.voting_kind.has_points else []
        if self.decision.by == "top":
            lines.append(f"PREDICT TOP {self.decision.k}")
        elif self.decision.by == "gfm":
            lines.append("PREDICT GFM")
        elif self.voting_kind.is_ordered:
            lines.append("PREDICT FIRST")
        if self.graded:
            lines.append(f"# {IMPLIED}")
        return lines

    def _label_points_lines(self) -> list[str]:
        keyword, all_points = self.label_points
        lines = []
        for label, points in zip(self.labels, all_points, strict=False):
            line = f"{name_text(label)} {keyword} {points}"
            if label in self.withheld:
                line += f"  # given to no row: {self.withheld[label]}"
            lines.append(line)
        return lines

    @property
    def n_conditions(self) -> int:
        return sum(rule.n_conditions for rule in self.rules)

    @cached_property
    def columns_by_name(self) -> dict[str, Column]:
        return {column.name: column for column in self.columns}

    @cached_property
    def readings_by_column(self) -> dict[str, list[ColumnReading]]:
        """The rules' uses of each column that they read."""
        return readings_by_column(rule.body for rule in self.rules)

    @property
    def used_columns(self) -> tuple[Column, ...]:
        """The columns that the rules read."""
        return tuple(column for column in self.columns if column.name in self.readings_by_column)

    @cached_property
    def votes(self) -> dict[str, dict[int, float]]:
        """For each label, the places of the rules that speak of it, with their weights."""
        votes: dict[str, dict[int, float]] = {label: {} for label in self.labels}
        for place, rule in enumerate(self.rules):
            for label, weight in rule.votes.items():
                votes[label][place] = weight
        return votes

    def giving(self, label: str) -> list[int]:
        """Return the places of the rules that give a label, or add to its points, in order."""
        votes = self.votes[label].items()
        return [place for place, weight in votes if weight > 0 and not self.is_muted(weight)]

    @cached_property
    def labels_without_rules(self) -> dict[str, list[str]]:
        """The labels that no rule now speaks of, by reason. The class of OTHERWISE is not one."""
        reasons = dict(self.unlearned)
        was_edited = self.highest_number > len(self) or any(rule.edited for rule in self.rules)
        usual = "no rule was chosen, or none is left" if was_edited else "no rule was chosen"
        by_reason: dict[str, list[str]] = {}
        for label, votes in self.votes.items():
            if not votes and label != self.otherwise:
                by_reason.setdefault(reasons.get(label, usual), []).append(label)
        return by_reason

    @cached_property
    def withheld(self) -> dict[str, str]:
        """The labels that have rules for their probability alone, each with the reason.

        They need MOST_POINTS, so no row gets them until that mark or the decision is changed.
        """
        if self.ranks_labels or not self.pass_marks:
            return {}
        pass_marks = dict(zip(self.labels, self.pass_marks, strict=True))
        return {
            label: " ".join(reason.split())  # One from a file must not break out of its comment.
            for label, reason in self.unlearned
            if pass_marks.get(label) == MOST_POINTS and self.votes[label]
        }

    @cached_property
    def idle_labels(self) -> frozenset[str]:
        """The labels without rules, except those that are given by default or by a higher grade."""
        by_default = self.decide(np.zeros((1, len(self.labels)), np.float32))
        has_rules = np.array([[bool(votes) for votes in self.votes.values()]])
        is_active = self._with_implied(by_default | has_rules)[0]
        return frozenset(compress(self.labels, ~is_active))

    def claim(self, rule: Rule) -> tuple[tuple[str, ...], bool]:
        """Return the labels that a rule is judged by, and whether it says that they are present."""
        labels, are_present = self.voting_kind.claim(rule.labels, rule.weights)
        return labels or self.labels, are_present

    @property
    def how_rules_combine(self) -> str:
        """A sentence or two for whoever applies the rules by hand."""
        voting, cut_off = self.voting_kind, self.decision.cut_off
        if voting.has_points:
            start = ", from its start," if self.ranks_labels else ""
            gets = self.decision.labels_in_words(len(self.labels))
            return voting.how.format(start=start, gets=gets)
        if cut_off is None:
            return voting.how
        return (
            f"{voting.how} A rule gives a label only if it is expected to be right at least "
            f"{100 * cut_off:g}% of the time."
        )

    def rule_text(self, rule: Rule) -> str:
        return f"IF {expression_text(rule.body)} THEN {self._votes_text(rule)}"

    def to_frame(self) -> pd.DataFrame:
        """Return a row for each rule, by its number."""
        rows = [
            (expression_text(rule.body), self._votes_text(rule), rule.n_conditions)
            for rule in self.rules
        ]
        return pd.DataFrame(
            rows,
            columns=["if", "then", "conditions"],
            index=pd.Index(self.numbers, dtype=int, name="rule"),
        )

    @property
    def is_pocket_scorecard(self) -> bool:
        """Whether the rules give points for one label, and are few enough to add up by hand."""
        is_small = self.n_conditions <= risk_table.MOST_CONDITIONS
        return self.voting_kind.has_points and len(self.labels) == 1 and is_small

    def risk_table(self) -> pd.DataFrame:
        """Return a pocket scorecard's table from total points to risk, the lowest total first.

        A row is one total, or a band of them where there are many or the risk is near 0 or 1. Its
        totals run `from_points` `to_points`, and the label's probability `from_risk` `to_risk`.
        `given` says whether they get the label. The index names the row, as in "−3 or less".
        """
        if not self.is_pocket_scorecard:
            raise DataError(
                "Only a model with weighted voting, one label and at most "
                f"{risk_table.MOST_CONDITIONS} conditions has a table of risks."
            )
        totals = risk_table.possible_totals(self.rules)
        tally = totals[:, None].astype(np.float32)
        risks = self.probabilities(tally)[:, 0]
        given = self.decide(tally)[:, 0]
        return risk_table.tabulate(totals, risks, given)

    def fires(self, X: Any) -> Flags:
        """Mark the rules that each row meets. Shape (n_rows, n_rules)."""
        rows = X if isinstance(X, CoverCache) else CoverCache(X, self.columns)
        return rows.covers([rule.body for rule in self.rules]).T

    def heard(self, fired: Flags) -> Flags:
        """Mark, in the result of `fires`, the rules whose votes count."""
        return self.voting_kind.heard(fired)

    def tally(self, fired: Flags) -> Floats:
        """Return each label's sum of points, or else its highest weight, or 0 without a vote.

        `fired` is the result of `fires`. The totals are float32, of shape (n_rows, n_labels).
        """
        heard = self.heard(fired)
        totals = np.zeros((len(self.labels), len(heard)), np.float32)
        for total, votes in zip(totals, self.votes.values(), strict=True):
            for place, weight in votes.items():
                self.voting_kind.combine(total, heard[:, place] * np.float32(weight), out=total)
        return totals.T

    def decide(self, totals: Floats) -> Flags:
        """Turn the result of `tally` into labels."""
        if self.decision.by == "top":
            given = top_k(totals + self.starts, self.decision.k)
        elif self.decision.by == "gfm":
            given = gfm_independent(self.probabilities(totals))
        else:
            given = self.voting_kind.passes(totals, self.pass_marks, self.decision.cut_off)
        if self.voting_kind.is_exclusive:
            given[~given.any(axis=1), np.argmax(self.baselines)] = True
        return self._with_implied(given)

    def probabilities(self, totals: Floats) -> Floats:
        """Turn the result of `tally` into probabilities."""
        exact = totals.astype(np.float64, order="C").round(_TALLY_DECIMALS)
        if self.ranks_labels:  # The printed starts, and no hidden fraction, decide.
            chances = expit((exact + self.starts) / self.points_per_logit)
        else:
            chances = self.voting_kind.probabilities(exact, self.baselines, self.points_per_logit)
        return self._with_implied(chances)

    def predict(self, X: Any) -> Ints:
        """Return 1 where a row gets a label, and else 0. Shape (n_rows, n_labels)."""
        return self.decide(self.tally(self.fires(X))).astype(np.int64, order="C")

    def predict_proba(self, X: Any) -> Floats:
        """Return the probability of each label. Shape (n_rows, n_labels)."""
        return self.probabilities(self.tally(self.fires(X)))

    def _with_implied(self, values: NDArray) -> NDArray:
        """Raise each grade's flags or probabilities to those of the grades above it."""
        return with_lower_grades(values) if self.graded else values

    def _votes_text(self, rule: Rule) -> str:
        return self.voting_kind.votes_text(rule.labels, rule.weights)
