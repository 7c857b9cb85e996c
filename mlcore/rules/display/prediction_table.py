"""New rows, with their labels, their probabilities and the rules behind each."""

import re
from collections.abc import Mapping, Sequence, Set
from dataclasses import replace
from functools import cached_property

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from mlcore.data.answer_columns import PREDICTED, REASONS
from mlcore.data.cells import MOST_EXACT
from mlcore.data.dataset import Dataset
from mlcore.data.notices import Notice, Notices
from mlcore.rules.display.probability_names import probability_name
from mlcore.rules.ruleset import RuleSet
from mlcore.rules.text.printing import name_text
from mlcore.support.messages import in_full, named, quoted
from mlcore.support.safe_csv import is_like_formula

_REASON = re.compile(r".+: (?:rules? \d.*|no rule|a higher grade)|", re.DOTALL)
# In fewer rows, good rules may well get every label right.
_MANY_ROWS = 20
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
        self._replaced = self._earlier_answers()
        if data.aside is not None and self._replaced:
            aside = data.aside.drop(columns=self._replaced)
            self.data = replace(data, aside=aside if aside.shape[1] else None)

    @property
    def notices(self) -> list[Notice]:
        """What there is to say of a file that holds predictions already."""
        notices = Notices()
        if self._replaced:
            notices.say(f"The file's earlier predictions are replaced: {named(self._replaced)}.")
        truth = self.data.Y.to_numpy()
        if len(truth) >= _MANY_ROWS and self.given.any() and np.array_equal(truth, self.given):
            notices.say(
                "In every row, the file's labels are just what the rules predict. If "
                "`rulescope predict` or an export wrote them, they are not true labels, and "
                "scores on them mean nothing.",
                is_danger=True,
            )
        return notices.sentences()

    @cached_property
    def reasons(self) -> list[str]:
        """The rules behind each row's labels, as in `refund: rules 2, 5`, by `RuleSet.numbers`."""
        return self.reasons_naming({label: name_text(label) for label in self.rules.labels})

    def reasons_naming(self, names: Mapping[str, str]) -> list[str]:
        """Return `reasons`, with what to write for each label given by `names`."""
        rules, has_points = self.rules, self.rules.voting_kind.has_points
        reasons: list[list[str]] = [[] for _ in self.given]
        unruled = "a higher grade" if rules.graded and not has_points else "no rule"
        for label, on in zip(rules.labels, self.given.T, strict=True):
            votes, name = rules.votes[label], names[label]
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
        """Return the rows' columns, `predicted NAME` for each label, probabilities and reasons.

        These take the place of an earlier download's.
        """
        index = self.data.X.index
        labels = pd.DataFrame(self.given.astype(np.uint8), index, list(self.rules.labels))
        parts = labels.add_prefix(PREDICTED), self.probabilities(probabilities_of)
        answers = pd.concat([*parts, pd.Series(self.reasons, index, name=REASONS)], axis=1)
        answers = answers.rename(columns=self._heading)
        return pd.concat([told_apart(self._as_in_file(), set(answers.columns)), answers], axis=1)

    def _heading(self, answer: str) -> str:
        """A column that the model looks for keeps its name, so that a download reads alike."""
        while answer in self.data.X or answer in self.data.Y:
            answer += " (by the rules)"
        return answer

    def _earlier_answers(self) -> list[str]:
        """Find the file's columns that hold predictions, and not just have the name of one.

        A download is known by its reasons. Without those, a column goes only if the new answers
        say just the same, so that nothing is lost.
        """
        if (aside := self.data.aside) is None:
            return []
        reasons, labels = self._heading(REASONS), self.rules.labels
        cells = aside[reasons].dropna().unique() if reasons in aside else [None]
        are_reasons = all(_REASON.fullmatch(str(cell)) for cell in cells)
        has_flags = any(self._heading(PREDICTED + label) in aside for label in labels)
        is_download = are_reasons and (has_flags or any(cells))
        found = {reasons} if is_download else set()
        for label, given in zip(labels, self.given.T, strict=True):
            if (name := self._heading(PREDICTED + label)) in aside:
                flags = _as_numbers(aside[name])
                if np.isin(flags, (0, 1)).all() if is_download else np.array_equal(flags, given):
                    found.add(name)
            if (name := self._heading(probability_name(label))) in aside:
                chances = _as_numbers(aside[name])
                if is_download:
                    is_earlier = bool(((chances >= 0) & (chances <= 1)).all())
                else:
                    now = self.probabilities([label]).to_numpy().ravel()
                    is_earlier = len(chances) == len(now) and np.allclose(chances, now)
                if is_earlier:
                    found.add(name)
        return [name for name in aside.columns if name in found]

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
    """Rename the file's own columns that have the name of an answer."""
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


def _as_numbers(column: pd.Series) -> NDArray[np.float64]:
    """Return the filled cells, with NaN for those that are no numbers."""
    words = column.dropna().astype(str).str.strip().str.replace(",", ".")
    return pd.to_numeric(words[words != ""], errors="coerce").to_numpy(np.float64)


def _whole_if_it_is(column: pd.Series) -> pd.Series:
    """A gap, or many zeros, would otherwise turn 3 into 3.0."""
    values = pd.Series(np.asarray(column), column.index)
    return column if (values.abs() >= MOST_EXACT).any() else values.convert_dtypes()
