"""New rows, with their labels, their probabilities and the rules behind each."""

from collections.abc import Sequence, Set
from functools import cached_property

import numpy as np
import pandas as pd

from mlcore.data.cells import MOST_EXACT
from mlcore.data.dataset import Dataset
from mlcore.data.notices import Notices
from mlcore.rules.printing import name_text
from mlcore.rules.probability_names import probability_name
from mlcore.rules.ruleset import RuleSet
from mlcore.support.messages import in_full, quoted
from mlcore.support.safe_csv import is_like_formula

REASONS = "rules behind them"
# At 1,000 labels, this many rows' probabilities take 40 MB, of which a page keeps a few columns.
_ROWS_AT_ONCE = 5_000


class Predictions:
    """What some rules say of new rows."""

    def __init__(self, rules: RuleSet, data: Dataset) -> None:
        self.rules, self.data = rules, data
        self._heard = rules.heard(rules.fires(data.X))
        self._totals = rules.tally(self._heard)
        self.given = rules.decide(self._totals)
        """Shape (n_rows, n_labels)."""

    @cached_property
    def reasons(self) -> list[str]:
        """The rules behind each row's labels, as in `refund: rules 2, 5`, by `RuleSet.numbers`."""
        rules, has_points = self.rules, self.rules.voting_kind.has_points
        reasons: list[list[str]] = [[] for _ in self.given]
        unruled = "a higher grade" if rules.graded and not has_points else "no rule"
        for label, on in zip(rules.labels, self.given.T, strict=True):
            votes, name = rules.votes[label], name_text(label)
            places = list(votes) if has_points else rules.giving(label)
            texts = np.array(
                [f"{rules.numbers[p]}" + f" ({votes[p]:+g})" * has_points for p in places]
            )
            for row, heard in zip(np.flatnonzero(on), self._heard[:, places][on], strict=True):
                listed = texts[heard].tolist()
                behind = f"rule{'s' * (len(listed) > 1)} {', '.join(listed)}" if listed else unruled
                reasons[row].append(f"{name}: {behind}")
        return ["; ".join(parts) for parts in reasons]

    def probabilities(self, labels: Sequence[str]) -> pd.DataFrame:
        """Return a column `probability NAME` for each of some labels. Nothing is rounded."""
        places = [self.rules.labels.index(label) for label in labels]
        values = np.empty((len(self._totals), len(places)))
        for start in range(0, len(values), _ROWS_AT_ONCE):
            rows = slice(start, start + _ROWS_AT_ONCE)
            values[rows] = self.rules.probabilities(self._totals[rows])[:, places]
        return pd.DataFrame(values, self.data.X.index, [*map(probability_name, labels)])

    def table(self, probabilities_of: Sequence[str] = ()) -> pd.DataFrame:
        """Return the rows' columns, `predicted NAME` for each label, probabilities and reasons."""
        index = self.data.X.index
        labels = pd.DataFrame(self.given.astype(np.uint8), index, list(self.rules.labels))
        parts = labels.add_prefix("predicted "), self.probabilities(probabilities_of)
        answers = pd.concat([*parts, pd.Series(self.reasons, index, name=REASONS)], axis=1)
        return pd.concat([told_apart(self._as_in_file(), set(answers.columns)), answers], axis=1)

    def _as_in_file(self) -> pd.DataFrame:
        data = self.data
        given = data.Y.dropna(axis=1, how="all").astype("Int8")
        lists = (c.name for c in self.rules.columns if c.kind == "list" and c.name in data.X)
        X = data.X.assign(
            **{name: data.X[name].map("; ".join, na_action="ignore") for name in lists}
        )
        X = X.assign(
            **{str(name): _whole_if_it_is(X[name]) for name in X if X[name].dtype.kind == "f"}
        )
        table = pd.concat([data.aside, X, given], axis=1)
        places = {
            name: place for place, name in enumerate(data.reading.order if data.reading else ())
        }
        order = np.argsort([places.get(name, len(places)) for name in table.columns], kind="stable")
        return table.iloc[:, order]


def told_apart(from_file: pd.DataFrame, answers: Set[str]) -> pd.DataFrame:
    """Rename the file's columns that have the name of an answer, as an earlier download's do."""
    taken, renamed = {*answers, *from_file.columns}, {}
    for name in from_file.columns:
        if name in answers:
            renamed[name] = name
            while renamed[name] in taken:
                renamed[name] += " (in the file)"
            taken.add(renamed[name])
    return from_file.rename(columns=renamed)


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
