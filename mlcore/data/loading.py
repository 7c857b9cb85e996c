"""Reading a data set, or rows to predict, from a path or a table in memory."""

import os
from collections.abc import Collection, Mapping, Sequence
from pathlib import Path
from typing import Any

import pyarrow as pa

from mlcore.data.columns import Column
from mlcore.data.dataset import Dataset, Reading
from mlcore.data.formats import database
from mlcore.data.formats.frame import read_frame
from mlcore.data.formats.mulan import whole_name
from mlcore.data.options import Gaps, KindChoice, LabelChoice, ReadOptions
from mlcore.data.reading.source import Source
from mlcore.support.errors import DataError
from mlcore.support.limits import check_size

__all__ = ["load_rows"]

FilePath = str | os.PathLike[str] | Any
"""Or a pandas, polars or Arrow table."""


def load_dataset(
    path: FilePath,
    labels: LabelChoice | None = None,
    *,
    test: FilePath | None = None,
    encoding: str | None = None,
    delimiter: str | None = None,
    quote: str | None = None,
    sheet: str | None = None,
    header_row: int | None = None,
    every_row: bool = False,
    kinds: Mapping[str, KindChoice] | None = None,
    gaps: Gaps = (),
    drop: Collection[str] = (),
    keep: Collection[str] = (),
    decimal: str | None = None,
    day_first: bool | None = None,
    separator: str | Sequence[str] | None = None,
    label_values: Mapping[Any, str] | None = None,
    item: str | None = None,
    top_labels: int | None = None,
    drop_labels: Collection[str] = (),
    merge_labels: Mapping[str, Collection[str]] | None = None,
    weight: str | None = None,
) -> Dataset:
    """Read a file, or a pandas, polars or Arrow table. What is not given is worked out.

    Parameters
    ----------
    labels : the label columns' names, one column of tags, classes or grades, or N for
        the first N columns (the last, if negative). Several columns of tags are pooled.
    test : a second file, whose rows are appended and marked in `given_test`.
    encoding : that of a text file, such as "cp1251".
    delimiter : the character between a CSV file's cells.
    quote : the character around a cell that holds the delimiter, or "" if there is none.
    sheet : a workbook's sheet or a SQLite file's table, by name.
    header_row : the row of column names, counted from 1, or 0 if there is none.
    every_row : take all rows under the header for data, even what looks like a total or a note.
    kinds : by column, "number", "category", "date", "text", "list", "ordered" for values that
        order themselves, or a list of the answers from lowest to highest.
    gaps : by column, the values that mean no answer, such as "Don't know". A list is for all.
    drop : columns to leave out of `X`. They stay in `aside`.
    keep : columns to use although they look like identifiers.
    decimal : "." or ",", to settle a number such as 1.234.
    day_first : settles a date such as 01/02/2024.
    separator : what parts the labels in a cell, or several such marks, or "" for classes.
    label_values : by a label cell's value or a tag, "on", "off" or "unknown". "" is a blank.
    item : the column that says what a row is about, in a table with a row for each item and tag.
    top_labels : how many of the commonest labels to keep.
    drop_labels : labels to leave out.
    merge_labels : by a label's name, the labels that it replaces.
    weight : the column that says how much each row counts. It becomes `weights`.
    """
    options = ReadOptions.of(
        labels=labels,
        encoding=encoding,
        delimiter=delimiter,
        quote=quote,
        sheet=sheet,
        header_row=header_row,
        every_row=every_row,
        kinds=kinds,
        gaps=gaps,
        drop=drop,
        keep=keep,
        decimal=decimal,
        day_first=day_first,
        separator=separator,
        label_values=label_values,
        item=item,
        top_labels=top_labels,
        drop_labels=drop_labels,
        merge_labels=merge_labels,
        weight=weight,
    )
    data = open_source(path, test).dataset(options)
    pa.default_memory_pool().release_unused()  # Arrow would keep the room of the file's cells.
    return data


def load_rows(
    path: FilePath,
    columns: Sequence[Column],
    labels: Sequence[str],
    *,
    encoding: str | None = None,
    delimiter: str | None = None,
    quote: str | None = None,
    sheet: str | None = None,
    header_row: int | None = None,
    every_row: bool = False,
    gaps: Gaps = (),
    decimal: str | None = None,
    day_first: bool | None = None,
    like: Reading | None = None,
    are_classes: bool | None = None,
) -> Dataset:
    """Read rows to predict with a model that uses `columns` and predicts `labels`.

    `X` has those columns, read as the model's were, and a row for each row of the file. `Y` has
    those labels, NaN where the file does not give them. `aside` has the file's other columns, as
    they were written. With `like`, the training data's `reading`, the labels are read by the same
    options as they were there. Without it, `are_classes` settles a column that names at most one
    label in a row: among classes a blank is unknown, and among tags it is no label. The other
    options are those of `load_dataset`.
    """
    options = ReadOptions.of(
        encoding=encoding,
        delimiter=delimiter,
        quote=quote,
        sheet=sheet,
        header_row=header_row,
        every_row=every_row,
        gaps=gaps,
        decimal=decimal,
        day_first=day_first,
    )
    return open_source(path).rows(columns, labels, options, like, are_classes)


def open_source(path: FilePath, test: FilePath | None = None) -> Source:
    data = read_files(with_xml(Path(path))) if is_path(path) else read_frame(path, "DataFrame")
    if test is None:
        return Source(data)
    return Source(
        data, read_files([Path(test)]) if is_path(test) else read_frame(test, "test DataFrame")
    )


def is_path(given: object) -> bool:
    return isinstance(given, str | os.PathLike)


def with_xml(path: Path) -> list[Path]:
    """Return the XML list of labels that lies beside a file, if there is one, and the file."""
    stem = Path(path.stem).stem if path.suffix.lower() in (".gz", ".bz2") else path.stem
    beside = (path.parent / f"{s}.{x}" for s in (stem, whole_name(stem)) for x in ("xml", "XML"))
    return [*list(filter(os.path.isfile, beside))[:1], path]


def read_files(paths: Sequence[Path]) -> dict[str, bytes]:
    files = {}
    for path in paths:
        try:
            check_size(path.name, path.stat().st_size)
            content = path.read_bytes()
            is_database = content.startswith(database.SIGNATURE)
            files[path.name] = database.with_log(path, content) if is_database else content
        except OSError as error:
            raise DataError(f"{path} cannot be read: {error.strerror}.") from error
    return files
