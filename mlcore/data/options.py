"""All that a user may say about how to read a file: by keyword, by flag or on the Data page."""

import io
from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, field
from numbers import Integral
from typing import Any, Self

from mlcore.support.errors import DataError

LabelChoice = Sequence[str] | str | int
"""Names of label columns, the name of a lone column, or the first N (the last, if negative)."""
KindChoice = str | Sequence[str]
"""A `Kind`, or an ordered column's answers from lowest to highest."""
Gaps = Mapping[str, Collection[Any]] | Collection[Any]
"""Values that mean no answer: by column, or for all columns."""


@dataclass(frozen=True)
class ReadOptions:
    """What is not given is worked out. `load_dataset` describes each option."""

    # From bytes to cells.
    encoding: str | None = None
    delimiter: str | None = None
    quote: str | None = None
    sheet: str | None = None

    # From cells to a layout.
    header_row: int | None = None
    every_row: bool = False
    labels: LabelChoice | None = None
    item: str | None = None

    # From the layout to features.
    kinds: Mapping[str, KindChoice] = field(default_factory=dict)
    gaps: Gaps = ()
    decimal: str | None = None
    day_first: bool | None = None
    drop: Collection[str] = ()
    keep: Collection[str] = ()
    weight: str | None = None

    # From the layout to labels.
    separator: str | Sequence[str] | None = None
    label_values: Mapping[Any, str] = field(default_factory=dict)
    top_labels: int | None = None
    drop_labels: Collection[str] = ()
    merge_labels: Mapping[str, Collection[str]] = field(default_factory=dict)

    @classmethod
    def of(cls, **keywords: Any) -> Self:
        """Take None for an option that is not given."""
        return cls(**{name: value for name, value in keywords.items() if value is not None})

    def __post_init__(self) -> None:
        """Refuse what is wrong whatever the file. The rest is checked where it is used."""
        if self.encoding is not None:
            _check_encoding(self.encoding)
        if self.delimiter is not None and not _is_mark(self.delimiter):
            message = f"The delimiter must be one character, such as ';', not {self.delimiter!r}."
            raise DataError(message, option="delimiter")
        if self.quote and not (_is_mark(self.quote) and self.quote not in ",;|\t "):
            message = f'The quote must be one character, such as "\'", or none: {self.quote!r}.'
            raise DataError(message, option="quote")
        if self.delimiter == ('"' if self.quote is None else self.quote):
            raise DataError("The delimiter and the quote must differ.", option="delimiter")
        if self.header_row is not None and self.header_row < 0:
            message = "The header's row is counted from 1. Use 0 if there is no header."
            raise DataError(message, option="header_row")
        if self.decimal not in (None, ".", ","):
            message = f"The decimal mark must be '.' or ',', not {self.decimal!r}."
            raise DataError(message, option="decimal")
        top = self.top_labels
        if top is not None and not (isinstance(top, Integral) and top > 0):
            message = f"Top labels must be a whole number from 1, not {top!r}."
            raise DataError(message, option="top_labels")


def _is_mark(mark: object) -> bool:
    return isinstance(mark, str) and len(mark) == 1 and mark not in "\0\r\n"


def _check_encoding(name: str) -> None:
    try:
        # Unlike `codecs.lookup`, this knows that zip and idna are no way to read a file's text.
        io.TextIOWrapper(io.BytesIO(b"a"), name, errors="replace").read()
    except (LookupError, TypeError, ValueError):
        message = f"There is no encoding {name!r}. Give one such as utf-8, cp1252 or gbk."
        raise DataError(message, option="encoding") from None
