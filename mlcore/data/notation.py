"""How a column was written in the training data, which a model needs to read new rows alike."""

from collections.abc import Mapping
from typing import Any, NamedTuple, Self

import pandas as pd

from mlcore.data.options import ReadOptions

_IN_ATTRS = "notations"


class Notation(NamedTuple):
    """What the cells showed, or the user said. What is left at its default is not known."""

    decimal: str = ""
    """The mark that stood before decimals."""
    thousands: str = ""
    """The point or comma that parted thousands."""
    unit: str = ""
    """Such as $, kg or %. For times it is their form, such as h:mm."""
    is_fraction: bool = False
    """Whether percentages were stored as a workbook stores them, with 45% as 0.45."""
    exceeds_one: bool = False
    """Whether most percentages were over 1, so that a column of 0.45s would be fractions."""
    day_first: bool | None = None
    gaps: tuple[str, ...] = ()
    """The values that mean no answer."""
    encoding: str = ""
    delimiter: str = ""
    quote: str = ""
    """The file's encoding, unless it is Unicode, and its two marks, if either was given."""

    def to_json(self) -> dict[str, Any]:
        defaults = self._field_defaults
        return {name: value for name, value in self._asdict().items() if value != defaults[name]}

    @classmethod
    def from_json(cls, entry: Mapping[str, Any]) -> Self:
        notation = cls(**entry)
        notation = notation._replace(gaps=tuple(map(str, notation.gaps)))
        words = notation.unit, notation.encoding, notation.delimiter, notation.quote
        are_marks = {notation.decimal, notation.thousands} <= {"", ".", ","}
        are_flags = {notation.is_fraction, notation.exceeds_one, notation.day_first} <= {
            True,
            False,
            None,
        }
        if not (are_marks and are_flags and all(isinstance(word, str) for word in words)):
            raise ValueError("a column's notation makes no sense")
        if notation.encoding or notation.delimiter:  # These are refused as the options would be.
            encoding, delimiter = notation.encoding or None, notation.delimiter or None
            ReadOptions(encoding=encoding, delimiter=delimiter, quote=notation.quote)
        return notation

    def contradicts(self, other: "Notation") -> str | None:
        """Return the option, decimal or day_first, by which the two read one cell differently."""
        if {self.day_first, other.day_first} == {True, False}:
            return "day_first"
        decimals = {self.decimal, other.decimal} - {""}
        if len(decimals) > 1 or decimals & {self.thousands, other.thousands}:
            return "decimal"
        return None

    def updated(self, other: "Notation") -> "Notation":
        """Take over all that another knows."""
        return self._replace(**other.to_json())


class _SharedNotations(dict[str, dict[str, Any]]):
    """Notations as JSON, which is what pandas writes to Parquet. They are never changed.

    pandas copies a frame's `attrs` at each step, such as taking a column. For a wide frame that
    would take time by the square of its width.
    """

    def __deepcopy__(self, memo: object) -> Self:
        return self


def attach_notations(frame: pd.DataFrame, notations: Mapping[str, Notation]) -> None:
    """Let the notations travel with a frame's rows into `fit`, and so into the model."""
    as_json = {notation: notation.to_json() for notation in set(notations.values())}
    frame.attrs[_IN_ATTRS] = _SharedNotations(
        (name, as_json[notation]) for name, notation in notations.items() if as_json[notation]
    )


def was_read(frame: pd.DataFrame) -> bool:
    """Whether a frame came from our reader."""
    return _IN_ATTRS in frame.attrs


def notations_of(frame: pd.DataFrame) -> dict[str, Notation]:
    return {
        name: Notation.from_json(entry) for name, entry in frame.attrs.get(_IN_ATTRS, {}).items()
    }


def notation_of(series: pd.Series) -> Notation:
    """Return that of a column which was taken from a frame."""
    entry = series.attrs.get(_IN_ATTRS, {}).get(series.name)
    return Notation.from_json(entry) if entry else Notation()
