"""A fitted model's figures, as a table and as a chart."""

from typing import Any

import numpy as np
import pandas as pd
import plotly.graph_objects as go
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
from mlcore.support.colours import PALETTE
from mlcore.support.errors import DataError
from mlcore.support.limits import MAX_SCORED_GROUPS
from mlcore.support.messages import named

WHOLE_LABEL = "all"
_COLUMNS = ["label", "rule", "if", "points", "rows", "precision", "low", "high", "recall"]
_FITNESSES = {
    "winners_fitness": ("token winners together", PALETTE[5]),
    "best_fitness": ("best rule", PALETTE[2]),
    "mean_fitness": ("mean", PALETTE[3]),
}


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
    X, Y = as_pandas(X), _label_table(Y, rules, getattr(model, "_class_values", None))
    if (n_rows := np.shape(X)[0]) != len(Y):
        raise DataError(f"X has {n_rows} rows, but the labels have {len(Y)}.")
    data, rows = Dataset("", X, Y), np.arange(len(Y))
    if sample_weight is not None:
        aside = pd.DataFrame({"weight": checked_weights(sample_weight, len(Y))})
        reading = Reading("", None, None, [], None, {}, {}, weight="weight")
        data = Dataset("", X, Y, aside=aside, reading=reading)
    tried = Inspection(rules, data, Split(rows[:0], rows))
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


def _column(by: Any, n_rows: int) -> pd.Series:
    values = as_pandas(by)
    if np.ndim(values) != 1 or len(values) != n_rows:
        raise DataError(f"`by` needs a value for each of the {n_rows} rows, as in by=X.region.")
    return pd.Series(values)


def _scores_of(tried: Inspection) -> pd.DataFrame:
    rules = tried.rules
    lines = [line for own in rule_html.grouped(rules).values() for line in own]
    found = [(label, WHOLE_LABEL, *_of_label(tried, label)) for label in rules.labels]
    found += [_of_line(tried, line) for line in lines]
    places = {label: place for place, label in enumerate(rules.labels)}
    found.sort(key=lambda row: places.get(row[0], len(places)))
    table = pd.DataFrame(found, columns=_COLUMNS).set_index(_COLUMNS[:2])
    return table if rules.voting_kind.has_points else table.drop(columns="points")


def fitness_chart(model: Any) -> go.Figure:
    """Draw how fitness went from generation to generation, as a plotly figure."""
    if not hasattr(model, "history_"):
        raise DataError("Only an evolutionary learner that was fitted here has a fitness to draw.")
    chart, history = go.Figure(), model.history_
    for column, (name, colour) in _FITNESSES.items():
        chart.add_scatter(x=history.generation, y=history[column], name=name, line_color=colour)
    return chart.update_layout(xaxis_title="generation", yaxis_title="fitness", hovermode="x")


def _rules_of(model: Any) -> RuleSet:
    if isinstance(model, RuleSet):
        return model
    check_is_fitted(model)
    if not hasattr(model, "rules_"):
        raise DataError(f"{type(model).__name__} learns no rules. Use GCClassifier, say.")
    return model.rules_


def _label_table(Y: Any, rules: RuleSet, class_values: Any) -> pd.DataFrame:
    """Match named labels by name, and others by position."""
    Y, labels = as_pandas(Y), list(rules.labels)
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
    is_numbered = labels == [f"y{place}" for place in range(len(labels))]
    if len(names) != len(labels) or (is_named and not is_numbered and list(names) != labels):
        raise DataError(f"The model's labels are {named(labels)}, but Y has {named(names)}.")
    return pd.DataFrame(np.where(known, on, np.nan), columns=labels)


def _of_label(tried: Inspection, label: str) -> tuple[Any, ...]:
    counts = tried.counts("test", label)
    shares = *counts.precision.estimate, counts.recall.value
    pass_mark = rule_html.pass_mark_text(tried.rules, label)
    return pass_mark, np.nan, round(counts.precision.tries), *shares


def _of_line(tried: Inspection, line: rule_html.ListedRule) -> tuple[Any, ...]:
    assert line.place is not None
    rule, own = line.vote, tried.votes[line.place, line.label]
    shares = (own[f"test_{name}"] for name in _COLUMNS[-4:])
    text, points = expression_text(rule.body), rule.weights[0] if rule.weights else np.nan
    return ", ".join(rule.labels), line.number, text, points, round(own["test_judged"]), *shares
