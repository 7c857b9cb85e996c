"""A check's answer: in one sentence, in tables, and as JSON."""

from collections import defaultdict
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd

from mlcore.evaluation.checking.findings import Change, Findings, find_changes
from mlcore.metrics.uncertainty import Share
from mlcore.rules.ruleset import RuleSet
from mlcore.rules.track.counting import TriedRows
from mlcore.rules.track.record import MEASURES, Topic, TrackRecord
from mlcore.support.errors import DataError
from mlcore.support.messages import counted, quoted, some

__all__ = ["Check"]

ALL_LABELS = "(all labels)"
TOO_FEW, NO_RULES = "too few rows", "no rules"
NO_CHANGE = "", TOO_FEW, NO_RULES
"""What the column `change` may say in place of one, in the order in which tables list them."""
_CHANGES = {
    ("overall_precision", "lower"): "lower precision",
    ("overall_precision", "higher"): "higher precision",
    ("overall_recall", "lower"): "lower recall",
    ("overall_recall", "higher"): "higher recall",
    ("precision", "lower"): "lower precision",
    ("precision", "higher"): "higher precision",
    ("precision", "guessing"): "no better than guessing",
    ("recall", "lower"): "lower recall",
    ("recall", "higher"): "higher recall",
    ("right", "lower"): "right less often",
    ("right", "higher"): "right more often",
    ("right", "guessing"): "no better than guessing",
    ("fires", "lower"): "firing less often",
    ("fires", "higher"): "firing more often",
    ("gaps", "higher"): "more gaps",
    ("unlisted", "higher"): "new categories, or more unlisted ones",
    ("large", "higher"): "larger numbers",
    ("small", "higher"): "smaller numbers",
}
# A fault in a column is the likeliest cause of the others, so it is named first.
_ORDER: tuple[Topic, ...] = "column", "rule", "label", "model"
_NO_SHARE = Share(0, 0, 0)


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
        found = self.findings
        rows = counted(found.n_rows, "row")
        if found.failures:
            return f"The rules do not hold on this file's {rows}: {self._failures_text()}."
        if found.then is None:
            lack = "Whether the rules still hold cannot be told, as the model has no track record"
            if not found.testable:
                return f"{lack}."
            return f"{lack}, though no rule is clearly useless."
        if found.holds is None:
            return "There are too few rows, then or now, to tell whether the rules still hold."
        if found.tells_scores:
            return f"The rules still hold on this file's {rows}."
        labels = "with too few labels" if found.n_labelled else "without labels"
        return (
            f"The rules still hold, as far as {rows} {labels} can show: they fire as often as "
            "before, and their columns look the same."
        )

    @property
    def basis(self) -> str:
        """Which rows were compared, and what could not be tested."""
        found, record = self.findings, self.findings.record
        now = f"Now: {counted(found.n_rows, 'row')}, {found.n_labelled:,} of them labelled"
        if record is None:
            return f"{now}{', weighted' * found.is_weighted}. There is no then to compare with."
        then = f"Then: {counted(record.n_rows, f'{record.rows_from} row')}"
        sentences = [f"{then}. {now}."]
        if found.is_weighted:
            sentences.append(f"{'Both are' if record.weighted_counts else 'Now is'} weighted.")
        elif record.weighted_counts:
            sentences.append("Row weights are left out of both.")
        if record.rows_from != "held-out":
            sentences.append(
                "Rules do better on rows that they learned from, so only a larger change counts."
            )
        if n_untested := int((self.rules.change == TOO_FEW).sum()):
            of_all = f"{n_untested:,} of {counted(len(found.rules), 'rule')}"
            sentences.append(f"There are too few rows to test {of_all}.")
        return " ".join(sentences)

    @cached_property
    def labels(self) -> pd.DataFrame:
        """Each label's precision and recall, and the `rows` that have it, then and now."""
        table = self._table("label", self._names("label"), "recall")
        is_idle = table.index.isin(self.findings.rules.idle_labels)
        table["change"] = table.change.mask(is_idle, NO_RULES)
        if self.findings.now["overall_recall"][0].tries:
            table = pd.concat([self._table("model", [ALL_LABELS], "overall_recall"), table])
        return _changes_first(table).rename_axis("label")

    @cached_property
    def rules(self) -> pd.DataFrame:
        """By number, how often each rule `fires`, and is `right` on the labelled `rows` it does."""
        rules = self.findings.rules
        table = self._table("rule", list(rules.numbers), "right")
        return _changes_first(table.assign(text=[*map(rules.rule_text, rules)])).rename_axis("rule")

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
        found, record = self.findings, self.findings.record
        tables = {"labels": self.labels, "rules": self.rules, "columns": self.columns}
        return {
            "holds": self.holds,
            "sentence": self.sentence,
            "then": record and {"rows": record.n_rows, "from": record.rows_from},
            "now": {"rows": found.n_rows, "labelled": found.n_labelled},
            "weighted": found.is_weighted,
        } | {name: _records(table) for name, table in tables.items()}

    def _names(self, topic: Topic) -> list[str]:
        rules = self.findings.rules
        return list(rules.labels) if topic == "label" else [c.name for c in rules.used_columns]

    def _failures_text(self) -> str:
        places: dict[tuple[Topic, str], list[int]] = defaultdict(list)
        for change in self.findings.failures:
            places[MEASURES[change.measure], _words(change)].append(change.place)
        in_order = sorted(places, key=lambda key: _ORDER.index(key[0]))
        return "; ".join(self._clause(*key, places[key]) for key in in_order)

    def _clause(self, topic: Topic, words: str, places: list[int]) -> str:
        if topic == "model":
            return f"all labels together have {words}"
        if topic == "rule":
            names = [str(n) for n in sorted(self.findings.rules.numbers[place] for place in places)]
        else:
            all_names = self._names(topic)
            names = [quoted(all_names[place]) for place in places]
        one, several = ("is", "are") if topic == "rule" or "guessing" in words else ("has", "have")
        if len(names) == 1:
            return f"{topic} {names[0]} {one} {words}"
        return f"{topic}s {some(names)} {several} {words}"

    def _table(self, topic: Topic, names: list[Any], rows_of: str | None = None) -> pd.DataFrame:
        """`rows_of` is the measure whose tries are shown as `rows`."""
        found = self.findings
        measures = [measure for measure in MEASURES if MEASURES[measure] == topic]
        changes: list[list[Change]] = [[] for _ in names]
        for change in found.changes:
            if change.measure in measures:
                changes[change.place].append(change)
        remarks = [", ".join(map(_words, of_one)) for of_one in changes]
        if found.then is not None:
            for place, remark in enumerate(remarks):
                is_testable = any((measure, place) in found.testable for measure in measures)
                remarks[place] = remark or ("" if is_testable else TOO_FEW)
        columns: dict[str, Any] = {
            "fails": np.array([any(c.fails for c in of_one) for of_one in changes], bool),
            "change": pd.array(remarks, "str"),
        }
        nothing = dict.fromkeys(measures, (_NO_SHARE,) * len(names))
        times = {"then": found.then or nothing, "now": found.now}
        for measure in measures:
            for time, counts in times.items():
                name = f"{measure.removeprefix('overall_')}_{time}"
                columns[name] = [share.value for share in counts[measure]]
        if rows_of is not None:
            for time, counts in times.items():
                n_rows = [None if counts is nothing else round(s.tries) for s in counts[rows_of]]
                columns[f"rows_{time}"] = pd.array(n_rows, "Int64")
        return pd.DataFrame(columns, names)


def check(rules: RuleSet, record: TrackRecord | None, rows: TriedRows) -> Check:
    if not len(rows.truth):
        raise DataError("There are no rows to check the rules on.")
    return Check(find_changes(rules, record, rows))


def _words(change: Change) -> str:
    return _CHANGES[change.measure, change.direction]


def _changes_first(table: pd.DataFrame) -> pd.DataFrame:
    ranks = pd.Index(NO_CHANGE).get_indexer(pd.Index(table.change))  # That of a change is -1.
    return table.iloc[np.lexsort((ranks, ~table.fails.to_numpy()))]


def _readable(table: pd.DataFrame) -> pd.DataFrame:
    table = table.assign(change=table.change.mask(table.fails, "FAILS: " + table.change))
    table = table.drop(columns="fails").dropna(axis=1, how="all")
    return table.rename(columns=lambda name: name.replace("_", " "))


def _records(table: pd.DataFrame) -> list[Any]:
    plain = table.reset_index().astype(object)
    return plain.where(plain.notna(), None).to_dict("records")
