"""A table of what each label and each rule of a fitted model scores on some rows."""

from typing import Any, NamedTuple

import numpy as np
import pandas as pd
from sklearn.utils.validation import check_is_fitted

from mlcore.data.dataset import Dataset, Reading
from mlcore.data.encoding import encode_labels
from mlcore.data.frames import as_pandas
from mlcore.data.splits import Split
from mlcore.data.weights import checked_weights
from mlcore.evaluation.inspection import Inspection
from mlcore.evaluation.performance.segments import segments_of
from mlcore.learners.targets import as_label_table, labels_of_values
from mlcore.rules.display import rule_html
from mlcore.rules.ruleset import RuleSet
from mlcore.rules.text.printing import expression_text
from mlcore.support.errors import DataError
from mlcore.support.limits import MAX_SCORED_GROUPS
from mlcore.support.messages import named

WHOLE_LABEL = "all"
"""Stands for a rule's number, on the line of a label's rules together."""


class _ScoreLine(NamedTuple):
    """A line of the table, for one rule or all of a label's. `rule_scores` explains it."""

    label: str
    rule: int | str
    condition: str
    points: float
    rows: int
    precision: float
    low: float
    high: float
    recall: float


def rule_scores(
    model: Any, X: Any, Y: Any, sample_weight: Any = None, by: Any = None
) -> pd.DataFrame:
    """Score each label and each rule on some rows, which should be ones that `model` never saw.

    The index is the label and the rule's number, or "all" for the label's rules together. `rows`
    is how many rows it speaks of, `precision` the share of them that it is right about, and
    `low` to `high` that share's 95% interval. `recall` is the share of the label's rows that it
    finds. A rule with `points` below 0 is judged on the rows that lack the label.

    `by` has a value for each row, such as its region. The index then begins with a level `group`.
    Dates are grouped by period, and numbers of more than 24 values by band.
    """
    rules = _rules_of(model)
    X = as_pandas(X)
    Y = _label_table(Y, rules, getattr(model, "_class_values", None))
    n_rows = np.shape(X)[0]
    if n_rows != len(Y):
        raise DataError(f"X has {n_rows} rows, but the labels have {len(Y)}.")
    all_held_out = Split(train=np.arange(0), test=np.arange(n_rows))
    tried = Inspection(rules, _dataset(X, Y, sample_weight), all_held_out)
    if by is None:
        return _scores_of(tried)
    segments = segments_of(_column(by, len(Y)))
    if len(segments) > MAX_SCORED_GROUPS:
        raise DataError(
            f"`by` makes {len(segments):,} groups, but the limit is {MAX_SCORED_GROUPS:,}. "
            "Choose a column with fewer values, or put the rare ones together."
        )
    tables = [_scores_of(tried.on_rows(segment.rows)) for segment in segments]
    return pd.concat(tables, keys=[segment.name for segment in segments], names=["group"])


def _dataset(X: Any, Y: pd.DataFrame, sample_weight: Any) -> Dataset:
    if sample_weight is None:
        return Dataset("", X, Y)
    # A data set's weights are one of its left-out columns, which its reading names.
    aside = pd.DataFrame({"weight": checked_weights(sample_weight, len(Y))})
    reading = Reading(
        format="",
        sheet=None,
        header_row=None,
        label_columns=[],
        listing_column=None,
        kinds={},
        left_out={},
        weight="weight",
    )
    return Dataset("", X, Y, aside=aside, reading=reading)


def _column(by: Any, n_rows: int) -> pd.Series:
    values = as_pandas(by)
    if np.ndim(values) != 1 or len(values) != n_rows:
        raise DataError(f"`by` needs a value for each of the {n_rows} rows, as in by=X.region.")
    return pd.Series(values)


def _scores_of(tried: Inspection) -> pd.DataFrame:
    rules = tried.rules
    lines = [_line_of_label(tried, label) for label in rules.labels]
    for listed_rules in rule_html.grouped(rules).values():
        lines += [_line_of_rule(tried, listed) for listed in listed_rules]
    # Each label's own line leads its rules. A list's rules with several labels, or none, come last.
    places = {label: place for place, label in enumerate(rules.labels)}
    lines.sort(key=lambda line: places.get(line.label, len(places)))
    table = pd.DataFrame(lines).rename(columns={"condition": "if"}).set_index(["label", "rule"])
    return table if rules.voting_kind.has_points else table.drop(columns="points")


def _rules_of(model: Any) -> RuleSet:
    if isinstance(model, RuleSet):
        return model
    check_is_fitted(model)
    if not hasattr(model, "rules_"):
        raise DataError(f"{type(model).__name__} learns no rules. Use GCClassifier, say.")
    return model.rules_


def _label_table(Y: Any, rules: RuleSet, class_values: Any) -> pd.DataFrame:
    """Match named labels by name, and others by position."""
    Y = as_pandas(Y)
    labels = list(rules.labels)
    table, values = as_label_table(Y)
    if values is not None and class_values is not None:
        table = labels_of_values(pd.Series(Y), class_values, labels)
    elif table is not Y:  # Its rows name their labels, and need not name every one.
        unknown = table.isna().any(axis=1)
        table = table.rename(columns=str).reindex(columns=labels, fill_value=0)
        table = table.mask(unknown, axis=0)
    is_named = isinstance(table, pd.DataFrame) and not isinstance(table.columns, pd.RangeIndex)
    if is_named and set(labels) <= {*map(str, table.columns)}:
        table = table.rename(columns=str)[labels]
    names, on, known = encode_labels(table)
    # A model that learned from an array has made-up names, so any names go by position.
    is_numbered = labels == [f"y{place}" for place in range(len(labels))]
    has_other_names = is_named and not is_numbered and list(names) != labels
    if len(names) != len(labels) or has_other_names:
        raise DataError(f"The model's labels are {named(labels)}, but Y has {named(names)}.")
    return pd.DataFrame(np.where(known, on, np.nan), columns=labels)


def _line_of_label(tried: Inspection, label: str) -> _ScoreLine:
    counts = tried.counts("test", label)
    precision, low, high = counts.precision.estimate
    return _ScoreLine(
        label=label,
        rule=WHOLE_LABEL,
        condition=rule_html.pass_mark_text(tried.rules, label),
        points=np.nan,
        rows=round(counts.precision.tries),
        precision=precision,
        low=low,
        high=high,
        recall=counts.recall.value,
    )


def _line_of_rule(tried: Inspection, listed: rule_html.ListedRule) -> _ScoreLine:
    assert listed.place is not None
    vote = listed.vote
    figures = tried.votes[listed.place, listed.label]
    return _ScoreLine(
        label=", ".join(vote.labels),
        rule=listed.number,
        condition=expression_text(vote.body),
        points=vote.weights[0] if vote.weights else np.nan,
        rows=round(figures["test_judged"]),
        precision=figures["test_precision"],
        low=figures["test_low"],
        high=figures["test_high"],
        recall=figures["test_recall"],
    )
