"""What a rule set, and each of its rules, does on training and held-out rows."""

import copy
from collections.abc import Sequence
from functools import cached_property, partial
from typing import Any, Literal, NamedTuple, cast

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from mlcore import metrics
from mlcore.data.dataset import Dataset
from mlcore.data.splits import Split
from mlcore.evaluation.performance.row_counts import RowCounts
from mlcore.metrics.uncertainty import ScoredRows
from mlcore.rules.cover_cache import CoverCache
from mlcore.rules.editing import without_condition
from mlcore.rules.explaining import term_values
from mlcore.rules.expressions import (
    FINDING,
    NEVER,
    Condition,
    Expression,
    Formula,
    Term,
    Test,
    conditions,
    readings,
)
from mlcore.rules.ruleset import Rule, RuleSet
from mlcore.rules.text.printing import expression_text
from mlcore.rules.text.unmeasured import is_measured

__all__ = ["Inspection"]

Part = Literal["train", "test"]
PART_NAMES: dict[Part, str] = {"train": "training", "test": "held-out"}

FEW_ROWS = 10
WORSE_BY = 0.15
MOST_BINS, MOST_CATEGORIES = 30, 12
_FIGURES = ["coverage", "precision", "low", "high", "recall", "lift", "judged", "hits"]
_COUNTS = [f"{part}_{name}" for part in PART_NAMES for name in ("judged", "hits")]
Covers = NDArray[np.bool_] | Sequence[NDArray[np.bool_]]


class RowsByOutcome(NamedTuple):
    """Row numbers of the data set."""

    right: NDArray[np.intp]
    wrong: NDArray[np.intp]
    missed: NDArray[np.intp]


class Inspection:
    """A rule set tried on a data set. Rules are counted from 0, except in tables' indexes.

    A rule's *claim* is that the rows it covers have all its labels. Under weighted voting it is its
    strongest vote alone, which may be that they lack a label. If it votes on `focus`, that vote is
    its claim. Precision and recall judge the claim, row by row. Every figure leaves out the labels
    that are not `known`. Where the first rule that a row meets decides, a rule covers only the rows
    that reach it.

    If the rows have weights, every figure but a rule's coverage is weighted, and an average row of
    each part counts as 1. `groups` gives the same number to rows that are not independent, such as
    one patient's, and has shape (n_rows,). Intervals allow for both.
    """

    def __init__(
        self, rules: RuleSet, data: Dataset, split: Split, groups: NDArray[np.intp] | None = None
    ) -> None:
        self.data, self.split, self._rows = data, split, CoverCache(data.X, rules.columns)
        self.groups = groups
        self._baselines: dict[Part, dict[str, float]] = {part: {} for part in PART_NAMES}
        self._label_places = {label: place for place, label in enumerate(rules.labels)}
        Y = data.Y[list(rules.labels)].to_numpy()
        self.truth, self.known = Y == 1, pd.notna(Y)
        self._Y = self.truth if self.known.all() else Y
        self.weights = None if data.weights is None else _scaled(data.weights, split)
        weights = np.ones(len(Y)) if self.weights is None else self.weights
        self._every_row = ScoredRows(weights, groups)
        self._scored = {part: self._every_row.only(getattr(split, part)) for part in PART_NAMES}
        self._baseline = metrics.Baseline(self._Y, split.train, self.weights, rules.graded)
        self.focus: str | None = None
        self._of_same_votes: Inspection | None = None
        self._try(rules)

    def _try(self, rules: RuleSet) -> None:
        self._forget_figures()
        self._rows = self._rows.for_columns(rules.columns)
        self.rules, self.fired = rules, rules.fires(self._rows)
        self.heard = rules.heard(self.fired)
        self.predicted = rules.decide(rules.tally(self.fired))

    def _forget_figures(self) -> None:
        for cached in ("rule_table", "votes", "label_counts"):
            vars(self).pop(cached, None)

    def on_rows(self, rows: NDArray[np.intp]) -> "Inspection":
        """Take only some of the held-out rows, which keep the weights that they have among all."""
        other = copy.copy(self)
        other._forget_figures()
        other._of_same_votes = None
        other.split = self.split._replace(test=rows)
        other._baselines = self._baselines | {"test": {}}
        other._scored = self._scored | {"test": self._every_row.only(rows)}
        return other

    def of(self, rules: RuleSet) -> "Inspection":
        """Try other rules on the same rows, which is quicker than starting afresh."""
        if rules is self.rules:
            return self
        other = copy.copy(self)
        other._try(rules)
        has_same_votes = rules.rules is self.rules.rules and rules.baselines == self.rules.baselines
        other._of_same_votes = self.of_same_votes if has_same_votes else None
        return other

    @property
    def of_same_votes(self) -> "Inspection":
        """The first of those that differ only in their decision. A cache can go by it."""
        return self._of_same_votes or self

    def about(self, label: str | None) -> "Inspection":
        """Judge the rules that vote on a label by that vote, unless their order matters."""
        if label == self.focus or self.rules.voting_kind.is_ordered:
            return self
        (other := copy.copy(self)).focus = label
        vars(other).pop("rule_table", None)
        return other

    def claim(self, rule: Rule) -> tuple[tuple[str, ...], bool]:
        if self.focus is not None and self.focus in rule.labels:
            return (self.focus,), rule.weights[rule.labels.index(self.focus)] >= 0
        return self.rules.claim(rule)

    @property
    def parts(self) -> tuple[Part, ...]:
        """The parts that have rows, the fairer one first."""
        return ("test", "train") if len(self.split.test) else ("train",)

    @property
    def fairer_part(self) -> Part:
        """The held-out rows, or if there are none, the training rows."""
        return self.parts[0]

    def rows(self, part: Part) -> NDArray[np.intp]:
        """Return a part's row numbers in the data set."""
        return self.split.test if part == "test" else self.split.train

    def score(self, metric: str, part: Part) -> float:
        rows = getattr(self.split, part)
        return metrics.score(metric, self._Y[rows], self.predicted[rows], self.weights_in(part))

    def weights_in(self, part: Part) -> NDArray[np.float64] | None:
        return None if self.weights is None else self.weights[getattr(self.split, part)]

    def scored(self, part: Part) -> ScoredRows:
        """Return a part's rows as evidence, which gives a figure its interval."""
        return self._scored[part]

    def counts(self, part: Part, label: str | None = None) -> RowCounts:
        """Count what is right in each of a part's rows, of one label or of all."""
        rows = getattr(self.split, part)
        place = None if label is None else self._label_places[label]
        labels = slice(None) if place is None else slice(place, place + 1)
        cells = (table[rows, labels] for table in (self.truth, self.predicted, self.known))
        return RowCounts.of(self.scored(part), *cells)

    def probabilities(self, part: Part) -> NDArray[np.float64]:
        """Return each label's probability in a part's rows. Shape (n_rows, n_labels)."""
        return self.rules.probabilities(self.rules.tally(self.fired[getattr(self.split, part)]))

    def _evaluate(self, part: Part, predicted: Any, chances: Any = None) -> dict[str, float]:
        truth = self._Y[getattr(self.split, part)]
        return metrics.evaluate(truth, predicted, chances, self.weights_in(part))

    def summary(self, *names: str) -> dict[str, float]:
        """Return the size, and some metrics' scores on each part, as `test_micro_f1`, say."""
        figures: dict[str, float] = {"rules": len(self.rules)}
        figures["conditions"] = self.rules.n_conditions
        for part in self.parts:
            scores = self._evaluate(part, self.predicted[getattr(self.split, part)])
            figures |= {f"{part}_{name}": scores[name] for name in names}
        return figures

    def label_f1(self, part: Part) -> NDArray[np.float64]:
        rows = getattr(self.split, part)
        truth, predicted = self.truth[rows], self.predicted[rows] & self.known[rows]
        total = partial(metrics.label_totals, weights=self.weights_in(part))
        return 2 * total(truth & predicted) / (total(truth) + total(predicted)).clip(1e-9)

    @property
    def target(self) -> metrics.Target:
        """What the rules predict, which decides the metrics that suit them and their titles."""
        if self._target_of_data == "classes" and not self.rules.gives_one_class:
            return "labels"  # A row may get several, so micro F1 is not accuracy.
        return self._target_of_data

    @cached_property
    def _target_of_data(self) -> metrics.Target:
        return metrics.target_of(self.data.Y[list(self.rules.labels)])

    def scores(self, part: Part) -> dict[str, float]:
        """Return the metrics that suit the rules. `score` gives the other objectives too."""
        rows, names = getattr(self.split, part), metrics.suited_metrics(self.target)
        truth, weights = self._Y[rows], self.weights_in(part)
        chances = self.probabilities(part) if is_measured(self.rules) else None
        return metrics.evaluate(truth, self.predicted[rows], chances, weights, names)

    def baseline_scores(self, part: Part) -> dict[str, float]:
        """Return, for each metric of `scores`, the score of its best constant prediction."""
        return self._baselines_of(metrics.suited_metrics(self.target), part)

    def baseline_score(self, metric: str, part: Part) -> float:
        """Return the baseline of any metric, also one that `scores` leaves out."""
        return self._baselines_of([metric], part)[metric]

    def _baselines_of(self, names: Sequence[str], part: Part) -> dict[str, float]:
        found = self._baselines[part]
        if missing := [name for name in names if name not in found]:
            found |= self._baseline.scores(getattr(self.split, part), missing)
        return {name: found[name] for name in names}

    def score_table(self, unedited: "Inspection | None" = None) -> pd.DataFrame:
        """Return the `scores` of each part, with the baseline's and the unedited rules' beside."""
        first, *others = self.parts
        columns = {f"{PART_NAMES[first]} rows": self.scores(first)}
        if unedited is not None and unedited is not self:
            columns["unedited"] = unedited.scores(first)
        columns["baseline"] = self.baseline_scores(first)
        return pd.DataFrame(columns | {f"{PART_NAMES[p]} rows": self.scores(p) for p in others})

    def label_table(self, part: Part) -> pd.DataFrame:
        """Return each label's confusion counts, scores and number of rules."""
        rows = getattr(self.split, part)
        labels, weights = self.rules.labels, self.weights_in(part)
        table = metrics.label_scores(self._Y[rows], self.predicted[rows], labels, weights)
        return table.assign(rules=[len(votes) for votes in self.rules.votes.values()])

    @cached_property
    def label_order(self) -> list[str]:
        """Grades from the lowest up, and other labels from the commonest."""
        commonest = np.argsort(-self.truth.sum(axis=0) * (not self.rules.graded), kind="stable")
        return [self.rules.labels[place] for place in commonest]

    @cached_property
    def label_counts(self) -> dict[str, list[float]]:
        """Each label's hits, false alarms and misses, on the fairer rows."""
        counts = self.label_table(self.parts[0])[["tp", "fp", "fn"]].to_numpy().tolist()
        return dict(zip(self.rules.labels, counts, strict=True))

    @cached_property
    def rule_table(self) -> pd.DataFrame:
        """Each rule's text, its figures on each part (as `test_precision`, say) and a warning.

        `low` and `high` bound the precision, as its 95% interval.
        """
        texts, figures = self.rules.to_frame(), self._figures(self.rules.rules, self.heard.T)
        return texts.join(figures.drop(columns=_COUNTS).set_axis(texts.index))

    @cached_property
    def votes(self) -> dict[tuple[int, str | None], dict[str, Any]]:
        """As `rule_table`'s figures, by place and label, with `judged` rows and `hits` too.

        Where the order matters, a rule is judged as a whole, under the label None.
        """
        claims: dict[tuple[int, str | None], Rule] = {}
        for place, rule in enumerate(self.rules):
            if self.rules.voting_kind.is_ordered:
                claims[place, None] = rule
            else:
                for label, weight in zip(rule.labels, rule.weights, strict=True):
                    claims[place, label] = Rule(rule.body, (label,), (weight,))
        table = self._figures(list(claims.values()), [self.heard[:, place] for place, _ in claims])
        return dict(zip(claims, cast(Any, table.to_dict("records")), strict=True))

    def covers(self, bodies: Sequence[Expression]) -> NDArray[np.bool_]:
        """Mark, for each IF part, the rows that meet it."""
        return self._rows.covers(bodies)

    def _figures(self, rules: Sequence[Rule], covers: Covers) -> pd.DataFrame:
        judged = [self._judge(rules, covers, part).add_prefix(f"{part}_") for part in PART_NAMES]
        table = pd.concat(judged, axis=1)
        worse = (table.test_high < table.train_precision) & (
            table.test_precision < table.train_precision - WORSE_BY
        )
        faults = [table.train_coverage == 0, worse, table.train_coverage < FEW_ROWS]
        return table.assign(
            warning=np.select(faults, ["no rows", "worse held out", "few rows"], "")
        )

    def condition_table(self, place: int, metric: str, part: Part) -> pd.DataFrame:
        """Return the rule's figures, and the model's score, without each condition in turn."""
        rule = self.rules[place]
        texts = [expression_text(condition) for condition in conditions(rule.body)]
        covers = self._rows.covers([without_condition(rule.body, i) for i in range(len(texts))])
        is_decided = self.fired[:, : place * self.rules.voting_kind.is_ordered].any(axis=1)
        table = self._judge([rule] * len(covers), covers & ~is_decided, part)
        table["score"] = [self._score_with(place, cover, metric, part) for cover in covers]
        return table.drop(columns="hits").set_axis(texts)

    def score_without(self, place: int, metric: str, part: Part) -> float:
        return self._score_with(place, self._rows.covers([NEVER])[0], metric, part)

    def claim_holds(self, rule: Rule) -> NDArray[np.bool_]:
        """Mark, rows x claimed labels, where the rule would be right."""
        labels, present = self.claim(rule)
        places = [self._label_places[label] for label in labels]
        return (self.truth[:, places] == present) & self.known[:, places]

    def _claim_known(self, rule: Rule) -> NDArray[np.bool_]:
        return self.known[:, [self._label_places[label] for label in self.claim(rule)[0]]]

    def outcomes(self, place: int, part: Part) -> RowsByOutcome:
        """Sort the rows that a rule's figures count by whether it covers them, and is right."""
        rows, holds = self._judged_rows(self.rules[place], getattr(self.split, part))
        covered = self.heard[rows, place]
        return RowsByOutcome(rows[covered & holds], rows[covered & ~holds], rows[~covered & holds])

    def _judged_rows(
        self, rule: Rule, rows: NDArray[np.intp], holding: bool = True
    ) -> tuple[NDArray[np.intp], NDArray[np.bool_]]:
        """Return those of some rows that are judged, and whether the claim is `holding` there."""
        judged, as_said = self._judgements(rule, holding)
        rows = rows[judged[rows]]
        return rows, as_said[rows]

    def _judgements(
        self, rule: Rule, holding: bool = True
    ) -> tuple[NDArray[np.bool_], NDArray[np.bool_]]:
        """Mark the rows where some of a claim is known, and those where all of that is `holding`.

        A row of weight 0 is in neither.
        """
        known = self._claim_known(rule)
        judged = np.asarray(known.any(axis=1))
        if self.weights is not None:
            judged &= self.weights > 0
        return judged, judged & ((self.claim_holds(rule) == holding) | ~known).all(axis=1)

    def uncovered(self, label: str, part: Part) -> NDArray[np.intp]:
        """Return the rows that have a label, but meet no rule in its favour."""
        rows = getattr(self.split, part)
        covered = self.fired[:, self.rules.giving(label)].any(axis=1)
        return rows[(self.truth[:, self._label_places[label]] & ~covered)[rows]]

    def overlap(self, places: Sequence[int]) -> NDArray[np.float64]:
        """Return, for each pair of rules, the share of one's training rows that the other has."""
        fired = self.fired[:, list(places)][self.split.train].astype(np.float64)
        shared = fired.T @ fired
        return shared / np.maximum(shared.diagonal(), 1)[:, None]

    def distribution(self, rule: Rule, subject: str | Term) -> pd.DataFrame:
        """Return how a column or a term spreads in training rows `with` the labels, and `others`.

        The index holds the bins' middles, the answers in their order, the terms or items that the
        rule searches for, or the rule's own categories and then the commonest.
        """
        train, has = self._judged_rows(rule, self.split.train, self.claim(rule)[1])
        if not isinstance(subject, str):
            results = term_values(subject, self.rules, self.data.X)[train]
            return _shares(*_bins(pd.Series(results).where(np.isfinite(results))), has)
        name, values = subject, pd.Series(np.asarray(self.data.X[subject])[train])
        column = next(own for own in self.rules.columns if own.name == name)
        if verb := FINDING.get(column.kind):
            terms = list(dict.fromkeys(compared_with(rule, name)))
            found = self._rows.covers([Condition(name, verb, term) for term in terms])[:, train]
            parts = {"with": has, "others": ~has}
            return pd.DataFrame(
                {t: found[:, own].sum(1) / max(1, own.sum()) for t, own in parts.items()}, terms
            )
        if column.kind == "ordered":
            middles = pd.Index(column.categories)
            bins = middles.get_indexer(pd.Index(values))
        elif column.kind == "category":
            commonest = values.value_counts().index[:MOST_CATEGORIES]
            middles = pd.Index([*compared_with(rule, name), *commonest]).unique()
            bins = middles.get_indexer(pd.Index(values))
        else:
            middles, bins = _bins(values)
        return _shares(middles, bins, has)

    def _judge(self, rules: Sequence[Rule], covers: Covers, part: Part) -> pd.DataFrame:
        rows, scored = getattr(self.split, part), self.scored(part)
        figures = np.empty((len(rules), len(_FIGURES)))
        for place, (rule, cover) in enumerate(zip(rules, covers, strict=True)):
            judged, holds = (marks[rows] for marks in self._judgements(rule))
            precision = scored.share(holds, judged & cover[rows])
            n_judged = scored.weights @ judged
            n_holding = scored.weights @ holds or np.nan  # With none, there is no recall or lift.
            figures[place] = (
                np.count_nonzero(cover[rows]),
                *precision.estimate,
                precision.hits / n_holding,
                precision.value * n_judged / n_holding,
                precision.tries,
                precision.hits,
            )
        return pd.DataFrame(figures, columns=_FIGURES).astype({"coverage": int})

    def _score_with(self, place: int, cover: NDArray[np.bool_], metric: str, part: Part) -> float:
        """Score the model as if a rule covered other rows."""
        rows = getattr(self.split, part)
        changed = np.flatnonzero(cover[rows] != self.fired[rows, place])
        fired, predicted = self.fired[rows[changed]], self.predicted[rows]
        fired[:, place] ^= True
        predicted[changed] = self.rules.decide(self.rules.tally(fired))
        return metrics.score(metric, self._Y[rows], predicted, self.weights_in(part))


def _scaled(weights: NDArray[np.float64], split: Split) -> NDArray[np.float64]:
    scaled = weights.copy()
    for rows in split:
        scaled[rows] *= np.count_nonzero(weights[rows]) / (weights[rows].sum() or 1)
    return scaled


def subjects(rule: Rule) -> list[str | Term]:
    """Return the arithmetic that a rule compares, and then the features that it reads."""
    terms = [test.term for test in conditions(rule.body) if isinstance(test, Formula)]
    return list(dict.fromkeys([*terms, *(reading.column for reading in readings(rule.body))]))


def compared_with(rule: Rule, subject: str | Term) -> list[Any]:
    """Return the thresholds or categories that a rule compares a feature or arithmetic with."""
    parts = readings(rule.body) if isinstance(subject, str) else conditions(rule.body)
    tests = (part for part in parts if isinstance(part, Test) and part.subject == subject)
    return [test.value for test in tests if test.value is not None]


def terms_in(rules: Sequence[Rule], name: str) -> list[str]:
    """Return the terms that some rules search a text for."""
    return [term for rule in rules for term in compared_with(rule, name)]


def _shares(middles: pd.Index, bins: NDArray[np.intp], has: NDArray[np.bool_]) -> pd.DataFrame:
    shares = {
        title: np.bincount(bins[rows & (bins >= 0)], minlength=len(middles)) / max(1, rows.sum())
        for title, rows in (("with", has), ("others", ~has))
    }
    return pd.DataFrame(shares, middles)


def _bins(values: pd.Series) -> tuple[pd.Index, NDArray[np.intp]]:
    """Return the bins' middles, and each number's or date's bin. A gap's is -1."""
    bins, middles = pd.factorize(values, sort=True)
    if len(middles) > MOST_BINS:
        # Far outliers join the outermost bins, so that they do not squash the rest.
        numbers = pd.to_numeric(values.dropna())
        inner = numbers.clip(*numbers.quantile([0.005, 0.995])).to_numpy(float)
        edges = np.histogram_bin_edges(inner, MOST_BINS)
        bins[bins >= 0] = np.searchsorted(edges[1:-1], inner)
        kind: Any = values.dtype if values.dtype.kind == "M" else float
        middles = pd.Index(((edges[1:] + edges[:-1]) / 2).astype(kind))
    return middles, bins
