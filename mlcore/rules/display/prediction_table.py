"""New rows, with their labels, their probabilities and the rules behind each."""

import re
from collections.abc import Mapping, Sequence, Set
from dataclasses import replace
from functools import cached_property

import numpy as np
import pandas as pd

from mlcore.data.answer_columns import PREDICTED, REASONS
from mlcore.data.cells import MOST_EXACT
from mlcore.data.dataset import Dataset
from mlcore.data.notices import Notice, Notices
from mlcore.rules.display.probability_names import probability_name
from mlcore.rules.ruleset import RuleSet
from mlcore.rules.text.printing import name_text
from mlcore.support.arrays import Flags, Floats
from mlcore.support.messages import in_full, named, quoted
from mlcore.support.safe_csv import is_like_formula

# A cell of `Predictions.reasons`, which is empty for a row with no label.
_REASON = re.compile(r".+: (?:rules? \d.*|no rule|a higher grade)|", re.DOTALL)
# In fewer rows, good rules may well get every label right.
_MANY_ROWS = 20
# At 1,000 labels, this many rows' probabilities take 40 MB, of which a page keeps a few columns.
_ROWS_AT_ONCE = 5_000


class Predictions:
    """What some rules say of new rows."""

    def __init__(self, rules: RuleSet, data: Dataset) -> None:
        self.rules = rules
        self.data = data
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
        reasons: list[list[str]] = [[] for _ in self.given]
        for label, is_given in zip(self.rules.labels, self.given.T, strict=True):
            citations = self._citations(label)
            texts = np.array(list(citations.values()))
            heard_where_given = self._heard[:, list(citations)][is_given]
            for row, heard in zip(np.flatnonzero(is_given), heard_where_given, strict=True):
                reasons[row].append(f"{names[label]}: {self._reason(texts[heard].tolist())}")
        return ["; ".join(parts) for parts in reasons]

    def _citations(self, label: str) -> dict[int, str]:
        """Return how each rule that bears on a label is cited, by its place."""
        rules = self.rules
        if rules.voting_kind.has_points:
            votes = rules.votes[label].items()
            return {place: f"{rules.numbers[place]} ({points:+g})" for place, points in votes}
        return {place: str(rules.numbers[place]) for place in rules.giving(label)}

    def _reason(self, citations: list[str]) -> str:
        if citations:
            noun = "rule" if len(citations) == 1 else "rules"
            return f"{noun} {', '.join(citations)}"
        if self.rules.graded and not self.rules.voting_kind.has_points:
            return "a higher grade"
        return "no rule"

    def probabilities(self, labels: Sequence[str]) -> pd.DataFrame:
        """Return a column `probability NAME` for each of some labels. Nothing is rounded."""
        places = [self.rules.labels.index(label) for label in labels]
        values = np.empty((len(self._totals), len(places)))
        for start in range(0, len(values), _ROWS_AT_ONCE):
            rows = slice(start, start + _ROWS_AT_ONCE)
            values[rows] = self.rules.probabilities(self._totals[rows])[:, places]
        return pd.DataFrame(
            values, index=self.data.X.index, columns=[*map(probability_name, labels)]
        )

    def table(self, probabilities_of: Sequence[str] = ()) -> pd.DataFrame:
        """Return the rows' columns, `predicted NAME` for each label, probabilities and reasons.

        These take the place of an earlier download's.
        """
        index = self.data.X.index
        headings = [PREDICTED + label for label in self.rules.labels]
        flags = pd.DataFrame(self.given.astype(np.uint8), index=index, columns=headings)
        reasons = pd.Series(self.reasons, index=index, name=REASONS)
        answers = pd.concat([flags, self.probabilities(probabilities_of), reasons], axis=1)
        answers = answers.rename(columns=self._heading)
        return pd.concat([told_apart(self._as_in_file(), set(answers.columns)), answers], axis=1)

    def _heading(self, answer: str) -> str:
        """Return an answer's heading, changed if a feature or a label has that name.

        Those keep theirs, so that the model can read the download as it read the file.
        """
        while answer in self.data.X or answer in self.data.Y:
            answer += " (by the rules)"
        return answer

    def _earlier_answers(self) -> list[str]:
        """Find the file's columns that hold predictions, and not just have the name of one.

        A download is known by its reasons. Without those, a column goes only if the new answers
        say just the same, so that nothing is lost.
        """
        aside = self.data.aside
        if aside is None:
            return []
        is_download = self._is_download(aside)
        found = {self._heading(REASONS)} if is_download else set()
        for label, given in zip(self.rules.labels, self.given.T, strict=True):
            name = self._heading(PREDICTED + label)
            if name in aside and _are_earlier_flags(_as_numbers(aside[name]), given, is_download):
                found.add(name)
            name = self._heading(probability_name(label))
            if name in aside and self._are_earlier_probabilities(aside[name], label, is_download):
                found.add(name)
        return [name for name in aside.columns if name in found]

    def _is_download(self, aside: pd.DataFrame) -> bool:
        """Whether the columns that the model does not read hold reasons as `table` writes them."""
        heading = self._heading(REASONS)
        if heading not in aside:
            return False
        cells = aside[heading].dropna().unique()
        if not all(_REASON.fullmatch(str(cell)) for cell in cells):
            return False
        # An empty column could be anyone's, unless the predicted labels stand beside it.
        has_flags = any(self._heading(PREDICTED + label) in aside for label in self.rules.labels)
        return has_flags or any(cells)

    def _are_earlier_probabilities(self, column: pd.Series, label: str, is_download: bool) -> bool:
        in_file = _as_numbers(column)
        if is_download:
            return bool(((in_file >= 0) & (in_file <= 1)).all())
        now = self.probabilities([label]).to_numpy().ravel()
        return len(in_file) == len(now) and np.allclose(in_file, now)

    def _as_in_file(self) -> pd.DataFrame:
        """Return the file's columns in their order, with lists and whole numbers as it had them."""
        data = self.data
        list_names = {column.name for column in self.rules.columns if column.kind == "list"}
        respelt = {}
        for name, column in data.X.items():
            if name in list_names:
                respelt[str(name)] = column.map("; ".join, na_action="ignore")
            elif column.dtype.kind == "f":
                respelt[str(name)] = _whole_if_it_is(column)
        true_labels = data.Y.dropna(axis=1, how="all").astype("Int8")
        table = pd.concat([data.aside, data.X.assign(**respelt), true_labels], axis=1)
        file_order = data.reading.order if data.reading else ()
        places = {name: place for place, name in enumerate(file_order)}
        order = np.argsort([places.get(name, len(places)) for name in table.columns], kind="stable")
        return table.iloc[:, order]


def _are_earlier_flags(in_file: Floats, given: Flags, is_download: bool) -> bool:
    if is_download:
        return bool(np.isin(in_file, (0, 1)).all())
    return np.array_equal(in_file, given)


def told_apart(from_file: pd.DataFrame, answers: Set[str]) -> pd.DataFrame:
    """Rename the file's columns that have the name of an answer."""
    taken = {*answers, *from_file.columns}
    renamed = {}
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
        if column.dtype.kind != "O":
            continue
        for cell in filter(is_like_formula, column.unique()):
            notices.add(
                "Written with an apostrophe in front, so that no spreadsheet runs them as "
                "formulas. Take it off before you join on them",
                f"{quoted(cell)} in {in_full(str(name))}",
                column=str(name),
                is_danger=True,
            )


def _as_numbers(column: pd.Series) -> Floats:
    """Return the filled cells, with NaN for those that are no numbers."""
    words = column.dropna().astype(str).str.strip().str.replace(",", ".")
    return pd.to_numeric(words[words != ""], errors="coerce").to_numpy(np.float64)


def _whole_if_it_is(column: pd.Series) -> pd.Series:
    """A gap, or many zeros, would otherwise turn 3 into 3.0."""
    values = pd.Series(np.asarray(column), column.index)
    return column if (values.abs() >= MOST_EXACT).any() else values.convert_dtypes()
