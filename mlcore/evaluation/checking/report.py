"""A check's answer: in one sentence, in tables, and as JSON."""

from collections import defaultdict
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd

from mlcore.evaluation.checking.findings import Change, Findings, find_changes
from mlcore.rules.ruleset import RuleSet
from mlcore.rules.track.counting import TriedRows
from mlcore.rules.track.record import MEASURES, Topic, TrackRecord
from mlcore.support.errors import DataError
from mlcore.support.messages import counted, quoted, some

__all__ = ["Check"]

ALL_LABELS = "(all labels)"
TOO_FEW = "too few rows"
NO_RULES = "no rules"
NO_CHANGE = ("", TOO_FEW, NO_RULES)
"""What the column `change` may say in place of one, in the order in which tables list them."""
_GUESSING = "no better than guessing"
_CHANGES = {
    ("overall_precision", "lower"): "lower precision",
    ("overall_precision", "higher"): "higher precision",
    ("overall_recall", "lower"): "lower recall",
    ("overall_recall", "higher"): "higher recall",
    ("precision", "lower"): "lower precision",
    ("precision", "higher"): "higher precision",
    ("precision", "guessing"): _GUESSING,
    ("recall", "lower"): "lower recall",
    ("recall", "higher"): "higher recall",
    ("right", "lower"): "right less often",
    ("right", "higher"): "right more often",
    ("right", "guessing"): _GUESSING,
    ("fires", "lower"): "firing less often",
    ("fires", "higher"): "firing more often",
    ("gaps", "higher"): "more gaps",
    ("unlisted", "higher"): "new categories, or more unlisted ones",
    ("large", "higher"): "larger numbers",
    ("small", "higher"): "smaller numbers",
}
# A fault in a column is the likeliest cause of the others, so it is named first.
_ORDER: tuple[Topic, ...] = ("column", "rule", "label", "model")


@dataclass(frozen=True, repr=False)
class Check:
    """Whether rules still hold on some rows. In its tables, what has changed comes first."""

    findings: Findings

    def __repr__(self) -> str:
        return self.sentence

    @property
    def holds(self) -> bool | None:
        """True or False, or None if there is no track record, or too few rows to tell."""
        return self.findings.holds

    @property
    def sentence(self) -> str:
        findings = self.findings
        rows = counted(findings.n_rows, "row")
        if findings.failures:
            return f"The rules do not hold on this file's {rows}: {self._failures_text()}."
        if findings.then is None:
            lack = "Whether the rules still hold cannot be told, as the model has no track record"
            if not findings.testable:
                return f"{lack}."
            return f"{lack}, though no rule is clearly useless."
        if findings.holds is None:
            return "There are too few rows, then or now, to tell whether the rules still hold."
        if findings.tells_scores:
            return f"The rules still hold on this file's {rows}."
        labels = "with too few labels" if findings.n_labelled else "without labels"
        return (
            f"The rules still hold, as far as {rows} {labels} can show: they fire as often as "
            "before, and their columns look the same."
        )

    @property
    def basis(self) -> str:
        """Which rows were compared, and what could not be tested."""
        findings, record = self.findings, self.findings.record
        now = f"Now: {counted(findings.n_rows, 'row')}, {findings.n_labelled:,} of them labelled"
        if record is None:
            if findings.is_weighted:
                now += ", weighted"
            return f"{now}. There is no then to compare with."
        then = f"Then: {counted(record.n_rows, f'{record.rows_from} row')}"
        sentences = [f"{then}. {now}."]
        if findings.is_weighted and record.weighted_counts:
            sentences.append("Both are weighted.")
        elif findings.is_weighted:
            sentences.append("Now is weighted.")
        elif record.weighted_counts:
            sentences.append("Row weights are left out of both.")
        if record.rows_from != "held-out":
            sentences.append(
                "Rules do better on rows that they learned from, so only a larger change counts."
            )
        if n_untested := int((self.rules.change == TOO_FEW).sum()):
            of_all = f"{n_untested:,} of {counted(len(findings.rules), 'rule')}"
            sentences.append(f"There are too few rows to test {of_all}.")
        return " ".join(sentences)

    @cached_property
    def labels(self) -> pd.DataFrame:
        """Each label's precision and recall, and the `rows` that have it, then and now."""
        table = self._table("label", self._names("label"), rows_of="recall")
        is_idle = table.index.isin(self.findings.rules.idle_labels)
        table["change"] = table.change.mask(is_idle, NO_RULES)
        if self.findings.now["overall_recall"][0].tries:
            overall = self._table("model", [ALL_LABELS], rows_of="overall_recall")
            table = pd.concat([overall, table])
        return _changes_first(table).rename_axis("label")

    @cached_property
    def rules(self) -> pd.DataFrame:
        """By number, how often each rule `fires`, and is `right` on the labelled `rows` it does."""
        rules = self.findings.rules
        table = self._table("rule", list(rules.numbers), rows_of="right")
        table["text"] = [rules.rule_text(rule) for rule in rules]
        return _changes_first(table).rename_axis("rule")

    @cached_property
    def columns(self) -> pd.DataFrame:
        """The shares of `gaps`, `unlisted` categories, and `large` and `small` numbers."""
        return _changes_first(self._table("column", self._names("column"))).rename_axis("column")

    def shown(self) -> dict[str, pd.DataFrame]:
        """Return the tables for people to read, by title, without what has no figures."""
        tables = {"Labels": self.labels, "Rules": self.rules, "Columns": self.columns}
        if not self.findings.n_labelled:
            del tables["Labels"]
            tables["Rules"] = self.rules.drop(columns=self.rules.filter(regex="^(right|rows)_"))
        return {title: _readable(table) for title, table in tables.items() if len(table)}

    def to_dict(self) -> dict[str, Any]:
        """Return plain values for JSON. A share of no rows is None."""
        findings, record = self.findings, self.findings.record
        return {
            "holds": self.holds,
            "sentence": self.sentence,
            "then": None if record is None else {"rows": record.n_rows, "from": record.rows_from},
            "now": {"rows": findings.n_rows, "labelled": findings.n_labelled},
            "weighted": findings.is_weighted,
            "labels": _records(self.labels),
            "rules": _records(self.rules),
            "columns": _records(self.columns),
        }

    def _names(self, topic: Topic) -> list[str]:
        rules = self.findings.rules
        if topic == "label":
            return list(rules.labels)
        return [column.name for column in rules.used_columns]

    def _failures_text(self) -> str:
        places: dict[tuple[Topic, str], list[int]] = defaultdict(list)
        for change in self.findings.failures:
            places[MEASURES[change.measure], _words(change)].append(change.place)
        in_order = sorted(places, key=lambda topic_and_words: _ORDER.index(topic_and_words[0]))
        return "; ".join(
            self._clause(topic, words, places[topic, words]) for topic, words in in_order
        )

    def _clause(self, topic: Topic, words: str, places: list[int]) -> str:
        if topic == "model":
            return f"all labels together have {words}"
        if topic == "rule":
            numbers = sorted(self.findings.rules.numbers[place] for place in places)
            names = [str(number) for number in numbers]
        else:
            all_names = self._names(topic)
            names = [quoted(all_names[place]) for place in places]
        takes_to_be = topic == "rule" or words == _GUESSING
        if len(names) == 1:
            return f"{topic} {names[0]} {'is' if takes_to_be else 'has'} {words}"
        return f"{topic}s {some(names)} {'are' if takes_to_be else 'have'} {words}"

    def _table(self, topic: Topic, names: list[Any], rows_of: str | None = None) -> pd.DataFrame:
        """Return a row for each of a topic's names: what changed, and its shares then and now.

        `rows_of` is the measure whose tries are shown as `rows`.
        """
        findings = self.findings
        measures = [measure for measure in MEASURES if MEASURES[measure] == topic]
        changes_by_place: list[list[Change]] = [[] for _ in names]
        for change in findings.changes:
            if change.measure in measures:
                changes_by_place[change.place].append(change)
        fails = [any(change.fails for change in changes) for changes in changes_by_place]
        remarks = [
            self._remark(changes, measures, place) for place, changes in enumerate(changes_by_place)
        ]
        columns: dict[str, Any] = {
            "fails": np.array(fails, bool),
            "change": pd.array(remarks, "str"),
        }

        times = {"then": findings.then, "now": findings.now}
        for measure in measures:
            for time, shares in times.items():
                title = f"{measure.removeprefix('overall_')}_{time}"
                columns[title] = [share.value for share in shares[measure]] if shares else np.nan
        if rows_of is not None:
            for time, shares in times.items():
                n_rows: list[Any] = [None] * len(names)
                if shares:
                    n_rows = [round(share.tries) for share in shares[rows_of]]
                columns[f"rows_{time}"] = pd.array(n_rows, "Int64")
        return pd.DataFrame(columns, names)

    def _remark(self, changes: list[Change], measures: list[str], place: int) -> str:
        """Say what has changed at one place, or that it has too few rows to show a change."""
        if changes:
            return ", ".join(map(_words, changes))
        is_testable = any((measure, place) in self.findings.testable for measure in measures)
        return TOO_FEW if self.findings.then is not None and not is_testable else ""


def check(rules: RuleSet, record: TrackRecord | None, rows: TriedRows) -> Check:
    if not len(rows.truth):
        raise DataError("There are no rows to check the rules on.")
    return Check(find_changes(rules, record, rows))


def _words(change: Change) -> str:
    return _CHANGES[change.measure, change.direction]


def _changes_first(table: pd.DataFrame) -> pd.DataFrame:
    ranks = pd.Index(NO_CHANGE).get_indexer(pd.Index(table.change))  # That of a change is -1.
    failures_first = np.lexsort((ranks, ~table.fails.to_numpy()))
    return table.iloc[failures_first]


def _readable(table: pd.DataFrame) -> pd.DataFrame:
    table = table.assign(change=table.change.mask(table.fails, "FAILS: " + table.change))
    table = table.drop(columns="fails").dropna(axis=1, how="all")
    return table.rename(columns=lambda name: name.replace("_", " "))


def _records(table: pd.DataFrame) -> list[Any]:
    """Return a dict for each row, with None for a gap, since JSON has no NaN."""
    plain = table.reset_index().astype(object)
    return plain.where(plain.notna(), None).to_dict("records")
