"""New rows, with their predictions and the rules behind each."""

import numpy as np
import pandas as pd

from mlcore.data.cells import MOST_EXACT
from mlcore.data.dataset import Dataset
from mlcore.data.notices import Notices
from mlcore.rules.printing import name_text
from mlcore.rules.ruleset import RuleSet
from mlcore.support.messages import in_full, quoted
from mlcore.support.safe_csv import is_like_formula


def prediction_table(rules: RuleSet, data: Dataset) -> pd.DataFrame:
    """Return the rows' own columns, `predicted NAME` for each label, and last the reasons.

    A reason reads `refund: rules 2, 5`, by `RuleSet.numbers`.
    """
    fired = rules.heard(rules.fires(data.X))
    predicted = rules.decide(rules.tally(fired))
    reasons: list[list[str]] = [[] for _ in fired]
    unruled = "a higher grade" if rules.graded and not rules.voting_kind.has_points else "no rule"
    for label, on in zip(rules.labels, predicted.T, strict=True):
        votes, name, points = rules.votes[label], name_text(label), rules.voting_kind.has_points
        texts = np.array([f"{rules.numbers[p]}" + f" ({w:+g})" * points for p, w in votes.items()])
        for row, own in zip(np.flatnonzero(on), fired[:, list(votes)][on], strict=True):
            listed = texts[own].tolist()
            behind = f"rule{'s' * (len(listed) > 1)} {', '.join(listed)}" if listed else unruled
            reasons[row].append(f"{name}: {behind}")
    labels = pd.DataFrame(predicted.astype(np.uint8), data.X.index, list(rules.labels))
    why = pd.Series(["; ".join(parts) for parts in reasons], data.X.index, name="rules behind them")
    given = data.Y.dropna(axis=1, how="all").astype("Int8")
    lists = (own.name for own in rules.columns if own.kind == "list" and own.name in data.X)
    X = data.X.assign(**{name: data.X[name].map("; ".join, na_action="ignore") for name in lists})
    X = X.assign(**{str(name): _whole_if_it_is(X[name]) for name in X if X[name].dtype.kind == "f"})
    table = pd.concat([data.aside, X, given], axis=1)
    places = {name: place for place, name in enumerate(data.reading.order if data.reading else ())}
    order = np.argsort([places.get(name, len(places)) for name in table.columns], kind="stable")
    return pd.concat([table.iloc[:, order], labels.add_prefix("predicted "), why], axis=1)


def warn_of_changed_cells(copied: pd.DataFrame, notices: Notices) -> None:
    """An id such as -x1 cannot both stay as it is and be safe to open in a spreadsheet."""
    for name, column in copied.items():
        for cell in filter(is_like_formula, column.unique() if column.dtype.kind == "O" else ()):
            notices.add(
                "Written with an apostrophe in front, so that no spreadsheet runs them as "
                "formulas. Take it off before you join on them",
                f"{quoted(cell)} in {in_full(str(name))}",
                column=str(name),
                is_danger=True,
            )


def _whole_if_it_is(column: pd.Series) -> pd.Series:
    """A gap, or many zeros, would otherwise turn 3 into 3.0."""
    values = pd.Series(np.asarray(column), column.index)
    return column if (values.abs() >= MOST_EXACT).any() else values.convert_dtypes()
