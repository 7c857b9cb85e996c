"""A table's labels, and the options by which they were read."""

from collections.abc import Collection, Mapping, Sequence
from dataclasses import asdict, dataclass, field, replace
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from mlcore.data.kinds.gaps import value_key
from mlcore.data.options import ReadOptions
from mlcore.data.raw_table import RawTable
from mlcore.data.spelling import spell
from mlcore.support.errors import DataError
from mlcore.support.messages import quoted, suggestion

OFF, ON, UNKNOWN = range(3)
MEANINGS = {"on": ON, "off": OFF, "unknown": UNKNOWN}


@dataclass(frozen=True)
class LabelOptions:
    """Those `ReadOptions` that concern labels, in the plain form that `Reading` stores."""

    separator: list[str] | None = None
    label_values: dict[str, str] = field(default_factory=dict)
    item: str | None = None
    top_labels: int | None = None
    drop_labels: list[str] = field(default_factory=list)
    merge_labels: dict[str, list[str]] = field(default_factory=dict)
    kind: str | list[str] | None = None
    """A lone column's: "list", "category" for classes, "ordered", or its grades in order."""

    @classmethod
    def of(cls, options: ReadOptions) -> "LabelOptions":
        values = {
            "" if v is None else spell(v): meaning for v, meaning in options.label_values.items()
        }
        for value, meaning in values.items():
            if not isinstance(meaning, str) or meaning not in MEANINGS:
                raise DataError(
                    f"In the label values, {quoted(value)} must mean 'on', 'off' or 'unknown', "
                    f"not {meaning!r}.",
                    option="label_values",
                )
        marks = options.separator
        return cls(
            separator=None if marks is None else list(filter(None, _words(marks))),
            label_values=values,
            item=options.item,
            top_labels=options.top_labels and int(options.top_labels),
            drop_labels=_words(options.drop_labels),
            merge_labels={
                spell(new): list(dict.fromkeys(_words(old)))
                for new, old in options.merge_labels.items()
            },
        )

    @property
    def given(self) -> dict[str, Any]:
        usual = asdict(LabelOptions())
        return {name: value for name, value in asdict(self).items() if value != usual[name]}

    @property
    def new_names(self) -> dict[str, str]:
        return {part: name for name, parts in self.merge_labels.items() for part in parts}

    def for_new_rows(self) -> "LabelOptions":
        """The model says which labels are kept."""
        return replace(self, top_labels=None, drop_labels=[])

    def admits(self, name: str) -> bool:
        """Whether a tag that is none of a data set's labels is new, and was not left out."""
        return self.top_labels is None and name not in self.drop_labels

    def check_names(self, table: RawTable, found: Collection[str]) -> None:
        known = {*found, *self.merge_labels}
        meant = set(map(value_key, self.label_values))  # Such a tag is gone already.
        for verb, names in (("merge", self.new_names), ("drop", self.drop_labels)):
            for name in names:
                if name in known or (verb == "drop" and value_key(name) in meant):
                    continue
                hint = suggestion(name, found)
                message = f"{table.name} has no label {quoted(name)} to {verb}. {hint}"
                raise DataError(message, option=f"{verb}_labels")

    def kept(self, table: RawTable, counts: Mapping[str, int]) -> list[str]:
        """Return the labels that are not dropped, and are among the commonest, in their order."""
        dropped = set(self.drop_labels)
        if not (names := [name for name in counts if name not in dropped]):
            raise DataError(
                f"{table.name} has no label left. Drop fewer labels.", option="drop_labels"
            )
        top = set(sorted(names, key=lambda name: -counts[name])[: self.top_labels])
        return [name for name in names if name in top]


class Labels(NamedTuple):
    names: list[str]
    states: NDArray[np.uint8]
    """OFF, ON or UNKNOWN. Shape (n_labels, n_rows)."""
    columns: list[str]
    """Those that each hold a label, or whose tags were pooled."""
    listing: str | None = None
    """The lone column that gave several labels."""
    options: LabelOptions = LabelOptions()
    """With what was guessed filled in."""

    @classmethod
    def of_frame(cls, Y: pd.DataFrame) -> "Labels":
        values = Y.to_numpy(np.float32).T
        return cls(
            list(Y.columns), np.where(np.isnan(values), UNKNOWN, values).astype(np.uint8), []
        )

    @classmethod
    def listed_in(
        cls,
        columns: Sequence[str],
        names: Sequence[str],
        states: NDArray[np.uint8],
        options: LabelOptions,
    ) -> "Labels":
        """Make the labels that a lone column names, or that several do whose tags were pooled."""
        if len(columns) > 1:
            return cls(list(names), states, columns=list(columns), options=options)
        return cls(list(names), states, columns=[], listing=columns[0], options=options)

    def frame(self) -> pd.DataFrame:
        values: NDArray[Any] = self.states
        if values.max(initial=OFF) == UNKNOWN:
            values = np.array([0, 1, np.nan], np.float32)[values]
        return pd.DataFrame(values.T, columns=self.names, copy=False)


def _words(given: str | Collection[str]) -> list[str]:
    return [given] if isinstance(given, str) else [spell(word) for word in given]
