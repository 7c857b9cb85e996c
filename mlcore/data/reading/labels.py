"""A table's labels, and what a user may say about how to read them."""

from collections.abc import Collection, Mapping, Sequence
from dataclasses import asdict, dataclass, field, replace
from difflib import get_close_matches
from numbers import Integral
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from mlcore.data.formats.raw_table import RawTable, spell
from mlcore.support.errors import DataError
from mlcore.support.messages import counted, named, quoted

Choice = Sequence[str] | str | int
"""Names of label columns, the name of a lone column, or the first N (the last, if negative)."""

OFF, ON, UNKNOWN = range(3)
MEANINGS = {"on": ON, "off": OFF, "unknown": UNKNOWN}


@dataclass(frozen=True)
class LabelOptions:
    """The options of `load_dataset` that concern labels, as plain lists and dictionaries."""

    separator: list[str] | None = None
    label_values: dict[str, str] = field(default_factory=dict)
    item: str | None = None
    top_labels: int | None = None
    drop_labels: list[str] = field(default_factory=list)
    merge_labels: dict[str, list[str]] = field(default_factory=dict)
    kind: str | list[str] | None = None
    """A lone column's: "list", "category" for classes, "ordered", or its grades in order."""

    @classmethod
    def checked(
        cls,
        separator: str | Sequence[str] | None = None,
        label_values: Mapping[Any, str] | None = None,
        item: str | None = None,
        top_labels: int | None = None,
        drop_labels: Collection[str] = (),
        merge_labels: Mapping[str, Collection[str]] | None = None,
    ) -> "LabelOptions":
        values = {"" if v is None else spell(v): own for v, own in (label_values or {}).items()}
        for value, meaning in values.items():
            if not isinstance(meaning, str) or meaning not in MEANINGS:
                raise DataError(
                    f"In the label values, {quoted(value)} must mean 'on', 'off' or 'unknown', "
                    f"not {meaning!r}."
                )
        if top_labels is not None and not (isinstance(top_labels, Integral) and top_labels > 0):
            raise DataError(f"Top labels must be a whole number from 1, not {top_labels!r}.")
        return cls(
            None if separator is None else list(filter(None, _words(separator))),
            values,
            item,
            top_labels and int(top_labels),
            _words(drop_labels),
            {spell(name): _words(parts) for name, parts in (merge_labels or {}).items()},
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

    def check_names(self, table: RawTable, found: Collection[str]) -> None:
        known = {*found, *self.merge_labels}
        for verb, names in (("merge", self.new_names), ("drop", self.drop_labels)):
            for name in (name for name in names if name not in known):
                close = get_close_matches(name, found, n=1)
                hint = f"Did you mean {quoted(close[0])}?" if close else f"It has {named(found)}."
                raise DataError(f"{table.name} has no label {quoted(name)} to {verb}. {hint}")

    def kept(self, table: RawTable, counts: Mapping[str, int]) -> list[str]:
        """Return the labels that are not dropped, and are among the commonest, in their order."""
        dropped = set(self.drop_labels)
        if not (names := [name for name in counts if name not in dropped]):
            raise DataError(f"{table.name} has no label left. Drop fewer labels.")
        top = set(sorted(names, key=lambda name: -counts[name])[: self.top_labels])
        return [name for name in names if name in top]


class Labels(NamedTuple):
    names: list[str]
    states: NDArray[np.uint8]
    """Labels by rows: OFF, ON or UNKNOWN."""
    columns: list[str]
    listing: str | None = None
    """The lone column that gave several labels."""
    options: LabelOptions = LabelOptions()
    """With what was guessed filled in."""

    def frame(self) -> pd.DataFrame:
        values: NDArray[Any] = self.states
        if values.max(initial=OFF) == UNKNOWN:
            values = np.array([0, 1, np.nan], np.float32)[values]
        return pd.DataFrame(values.T, columns=self.names, copy=False)


def label_columns(table: RawTable, choice: Choice, asker: str = "") -> list[str]:
    if isinstance(choice, int | np.integer):
        names = list(table.columns)
        if not 0 < abs(choice) < len(names):
            raise DataError(
                f"{table.name} has {counted(len(names), 'column')}, so {choice}{asker} cannot be "
                "the number of labels. Give N for the first N columns, or -N for the last."
            )
        return names[:choice] if choice > 0 else names[choice:]
    chosen = [choice] if isinstance(choice, str) else choice
    if not len(chosen):
        raise DataError(f"{table.name} has no labels. Choose at least one label column.")
    return list(dict.fromkeys(table.find(str(name), asker) for name in chosen))


def _words(given: str | Collection[str]) -> list[str]:
    return [given] if isinstance(given, str) else [spell(word) for word in given]
