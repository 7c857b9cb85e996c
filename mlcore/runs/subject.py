"""What a run learns from: a table, where it came from, and which of its rows are held out."""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import NamedTuple

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from mlcore.data import snapshot
from mlcore.data.columns import Column
from mlcore.data.dataset import Dataset, column_of
from mlcore.data.encoding import columns_of
from mlcore.data.id_columns import STAND_INS
from mlcore.data.options import ReadOptions
from mlcore.data.origin import Files, Origin
from mlcore.data.outcomes import OutcomeKind, outcome_of
from mlcore.data.reading.appending import with_new_rows
from mlcore.data.reading.source import Source
from mlcore.data.splits import Split, as_dates, extended, groups_of
from mlcore.evaluation.inspection import Inspection
from mlcore.evolution.guidance.reading import guidance_for
from mlcore.evolution.settings import Settings
from mlcore.rules.guidance.statements import Guidance
from mlcore.rules.ruleset import RuleSet
from mlcore.support.errors import DataError


class _Vocabulary(NamedTuple):
    """What guidance may speak of."""

    columns: tuple[Column, ...]
    labels: tuple[str, ...]
    outcome: OutcomeKind


@dataclass(frozen=True, eq=False)
class Subject:
    origin: Origin
    data: Dataset
    split: Split

    @classmethod
    def of(cls, origin: Origin) -> "Subject":
        data = origin.read()
        return cls(origin, data, origin.split(data))

    @property
    def has_files(self) -> bool:
        """Whether it can be read again in another way. A guest's or an update's cannot."""
        return bool(self.origin.files.data)

    @property
    def source_digest(self) -> str:
        """Equal for all readings of the same files."""
        return self.origin.files.digest if self.has_files else snapshot.digest(self.data)

    @property
    def by(self) -> pd.Series | None:
        """The column of groups or dates that rows are held out by."""
        return column_of(self.data, self.origin.by)

    @cached_property
    def groups(self) -> NDArray[np.intp] | None:
        """A number that the rows which are not independent share, as `groups_of` gives it."""
        return groups_of(self.data, self.by)

    @cached_property
    def dates(self) -> pd.Series | None:
        """The dates that rows are held out by, if there are any to show. Stand-ins are not."""
        left_out = self.data.reading.left_out if self.data.reading else {}
        return None if left_out.get(self.origin.by or "") == STAND_INS else as_dates(self.by)

    def inspect(self, rules: RuleSet) -> Inspection:
        return Inspection(rules, self.data, self.split, self.groups)

    def has_rows_of(self, other: "Subject") -> bool:
        return self.data is other.data and np.array_equal(self.split.test, other.split.test)

    def holding_out(self, share: float, by: str | None) -> "Subject":
        origin = replace(self.origin, share=share, by=by)
        if by != self.origin.by and self.has_files:  # That changes which columns are features.
            return Subject.of(origin)
        return Subject(origin, self.data, origin.split(self.data))

    def with_new_rows(
        self, source: Source, options: ReadOptions, is_all_seen: bool = False
    ) -> tuple["Subject", NDArray[np.bool_]]:
        """Return it with a file's rows after its own, and a mark on each row with new labels.

        With `is_all_seen`, a model may have learned from any old row, so none stays held out.
        The result has no files: its table is no reading of any one of them.
        """
        first, _, later = self.data.name.partition(" + ")
        name = " + ".join([first, "…", source.name] if later else [first, source.name])
        data = snapshot.shared(replace(with_new_rows(self.data, source, options), name=name))
        # A row that the old table lacks had only unknown labels, so any known one is a change.
        before = self.data.Y.reset_index(drop=True).reindex(range(len(data.Y))).to_numpy(float)
        now = data.Y[self.data.Y.columns].to_numpy(float)
        is_new = ((now != before) & ~np.isnan(now)).any(axis=1)
        if not is_new.any():
            raise DataError("The file has no labelled row that the model's data lacks.")
        train, test = self.split
        old = Split(np.union1d(train, test), test[:0]) if is_all_seen else self.split
        origin = Origin(Files({}), share=self.origin.share, by=self.origin.by)
        share, by = len(test) / (len(train) + len(test)), column_of(data, origin.by)
        return Subject(origin, data, extended(data, old, share, by)), is_new

    def guidance(self, settings: Settings) -> Guidance:
        """Read the settings' guidance against this data, or say which line does not fit it."""
        if not settings.guidance:
            return Guidance()
        return guidance_for(settings, *self._vocabulary)

    @cached_property
    def for_others(self) -> "Subject":
        """What a guest or an exported run gets: enough to score the rules and learn others.

        That is the features, the labels and the row weights. The files stay behind, and so do the
        columns that were left out, the corrections, and the notices, which may quote any cell.
        """
        origin, data = self.origin, self.data
        is_public = origin.sample is not None and not origin.files.test
        if is_public or (not self.has_files and _is_bare(data)):
            return self
        bare, by = _without_left_out(data, origin.by)
        bare_origin = Origin(Files({}), share=origin.share, by=by)
        return Subject(bare_origin, snapshot.shared(bare), self.split)

    @cached_property
    def _vocabulary(self) -> _Vocabulary:
        X, labels = self.data.X, tuple(self.data.Y.columns)
        Y = self.data.Y.to_numpy()[self.data.annotated]
        return _Vocabulary(columns_of(X), labels, outcome_of(labels, Y == 1, pd.notna(Y)))


def _is_bare(data: Dataset) -> bool:
    """Whether it has no more than `_without_left_out` leaves."""
    if (reading := data.reading) is None:
        return True
    left_out = (name for name, reason in reading.left_out.items() if reason != STAND_INS)
    return not data.notices and set(left_out) <= {reading.weight}


def _without_left_out(data: Dataset, by: str | None) -> tuple[Dataset, str | None]:
    """Keep of the left-out columns only the weights, and stand-ins for `by` and a repeated id.

    Return the table, and the column that its rows are now held out by.
    """
    reading = data.reading
    assert reading is not None
    aside, reasons, by_as_read = {}, {}, by
    kinds = {name: reading.kinds[name] for name in data.X.columns}
    if data.aside is not None and by is not None and by in data.aside:
        column, by = data.aside[by], f"{by} (stand-ins)"
        dates = as_dates(column)
        aside[by] = _group_stand_ins(column) if dates is None else _date_stand_ins(dates)
        reasons[by], kinds[by] = STAND_INS, "number" if dates is None else "date"
    repeated_id = reading.repeated_id
    if data.aside is not None and repeated_id is not None and repeated_id in data.aside:
        if repeated_id == by_as_read:
            repeated_id = by
        else:  # Without it, a guest's intervals would be narrower than the owner's.
            column, repeated_id = data.aside[repeated_id], "repeated id (stand-ins)"
            aside[repeated_id] = _group_stand_ins(column)
            reasons[repeated_id], kinds[repeated_id] = STAND_INS, "number"
    if data.aside is not None and (weight := reading.weight) is not None:
        aside[weight], reasons[weight] = data.aside[weight], reading.left_out[weight]
        kinds[weight] = "number"
    reading = replace(
        reading,
        sheet=None,
        header_row=None,
        kinds=kinds,
        left_out=reasons,
        repeated_id=repeated_id,
    )
    frame = pd.DataFrame(aside) if aside else None
    return replace(data, notices=[], aside=frame, reading=reading), by


def _group_stand_ins(groups: pd.Series, sort: bool = False) -> pd.Series:
    """Number a column's groups: all that a split needs to know of them."""
    codes, _ = pd.factorize(groups, sort=sort)
    return pd.Series(np.where(codes < 0, np.nan, codes), groups.index)


def _date_stand_ins(dates: pd.Series) -> pd.Series:
    """Return dates that are in the same order, and tell nothing else."""
    return pd.to_datetime(_group_stand_ins(dates, sort=True), unit="s").astype("datetime64[us]")
