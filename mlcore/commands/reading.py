"""Reading a data file under the corrections of the command line."""

import re
import shlex
from argparse import Namespace
from collections.abc import Collection, Iterable, Mapping
from dataclasses import replace
from typing import Any

import pandas as pd

from mlcore.commands import console
from mlcore.data.dataset import Dataset, column_of
from mlcore.data.loading import open_source
from mlcore.data.notices import Notice
from mlcore.data.options import Gaps, LabelChoice, ReadOptions
from mlcore.data.reading.source import Source
from mlcore.data.splits import as_dates
from mlcore.support.errors import DataError
from mlcore.support.key_values import pairs
from mlcore.support.messages import in_full

# Words for the marks that are hard to type in a shell.
_MARK_BY_WORD = {"space": " ", "tab": "\t", "\\t": "\t", "newline": "\n", "none": ""}


def file_options(arguments: Namespace) -> ReadOptions:
    """Return the options that name no column, which every command that reads a file has."""
    return ReadOptions.of(
        encoding=arguments.encoding,
        delimiter=_mark(arguments.delimiter),
        quote=_mark(arguments.quote),
        sheet=arguments.sheet,
        header_row=arguments.header_row,
        every_row=arguments.every_row,
        decimal=arguments.decimal,
        day_first=getattr(arguments, "day_first", None),  # A table of scores has no dates.
    )


def _mark(word: Any) -> Any:
    """Return the mark that a word such as "tab" stands for. Anything else is returned as it is."""
    return _MARK_BY_WORD.get(word, word)


def dataset(arguments: Namespace, file: str, test: str | None = None) -> Dataset:
    source = open_source(file, test)
    return source.dataset(_options(arguments, source))


def dataset_and_by(
    arguments: Namespace,
    file: str,
    test: str | None = None,
    merged_labels: Mapping[str, list[str]] | None = None,
) -> tuple[Dataset, pd.Series | None]:
    """Return a data set, and the column of --hold-out-by, which is no feature unless kept.

    `merged_labels` are those that a model remembers, which the flags may overrule.
    """
    source = open_source(file, test)
    options = _options(arguments, source)
    options = replace(options, merge_labels={**(merged_labels or {}), **options.merge_labels})
    if arguments.hold_out_by is None:
        return source.dataset(options), None
    name = source.table(options).find(arguments.hold_out_by, asker=" for --hold-out-by")
    data = source.dataset(options, held_out_by=name)
    if (by := column_of(data, name)) is None:
        raise DataError(
            f"{in_full(name)} holds labels, so rows cannot be held out by it. "
            "Give --hold-out-by a column of groups, dates or years."
        )
    if by.dtype.kind != "M" and as_dates(by) is not None:
        kind = shlex.quote(f"{name}=category")
        console.note(
            [f"{in_full(name)} is taken for dates. If it names groups, give --kind {kind}."]
        )
    return data, by


def notices(data: Dataset) -> list[str]:
    """Return a reading's notices. Those that say to hold out rows by a column name the flag."""
    return list(map(_with_flag, data.notices))


def _with_flag(notice: str) -> str:
    if not isinstance(notice, Notice) or notice.option != "held_out_by":
        return notice
    flag = f"--hold-out-by {shlex.quote(str(notice.column))}"
    return Notice.of(f"{notice} The flag is {flag}.", **vars(notice))


def _options(arguments: Namespace, source: Source) -> ReadOptions:
    options = file_options(arguments)
    columns = set(source.column_names(options))
    return replace(
        with_label_options(options, arguments),
        labels=_label_choice(arguments.labels, columns),
        kinds=dict(_kind(word, columns) for word in arguments.kind),
        gaps=gaps(arguments.gaps, columns),
        drop=names(arguments.drop, columns),
        keep=names(arguments.keep, columns),
        top_labels=arguments.top_labels,
        drop_labels=[name for word in arguments.drop_labels for name in _parts(word)],
        weight=arguments.weight,
    )


def with_label_options(options: ReadOptions, arguments: Namespace) -> ReadOptions:
    """Add the options that say what label cells mean, in rows to learn from or to check."""
    return replace(
        options,
        separator=arguments.separator and [_mark(word) for word in arguments.separator],
        label_values=_label_values(arguments.label_values),
        item=arguments.item,
        merge_labels={**options.merge_labels, **dict(map(_merged_label, arguments.merge_labels))},
    )


def gaps(words: list[str], columns: Collection[str]) -> Gaps:
    """Read the words of --gaps, such as months=-9,-8. One that names no column is for all."""
    for_all: list[str] = []
    by_column: dict[str, list[str]] = {}
    for word in words:
        if "=" in word:
            name, values = _column_and_value("--gaps", word, columns, "age=-9")
            by_column.setdefault(name, []).extend(_parts(values))
        else:
            for_all += _parts(word)
    if not by_column:
        return for_all
    # `Gaps` is either one list or a list for each column, so values for all go to each column.
    with_gaps = [*columns, *by_column] if for_all else list(by_column)
    return {name: by_column.get(name, []) + for_all for name in with_gaps}


def names(words: Iterable[str], known: Collection[str]) -> list[str]:
    """Split words at commas, except for a word that is a known name as a whole."""
    parts = []
    for word in words:
        parts += [word] if word in known else word.split(",")
    return [part.strip() for part in parts if part.strip()]


def _column_and_value(
    flag: str, word: str, columns: Collection[str], example: str
) -> tuple[str, str]:
    """Split NAME=VALUE. Either may hold an equals sign, so the longest known name is taken."""
    ((name, value),) = pairs(flag, [word], example).items()
    while name not in columns and "=" in name:
        name, _, start_of_value = name.rpartition("=")
        value = f"{start_of_value}={value}"
    return name, value


def _kind(word: str, columns: Collection[str]) -> tuple[str, Any]:
    """Read a word of --kind: a column with a kind's name, or with its answers in their order."""
    name, kind = _column_and_value("--kind", word, columns, "zip=category")
    answers = _parts(kind)
    if answers == [kind]:
        return name, kind
    return name, answers


def _parts(word: str) -> list[str]:
    """Split a list at ; or | if it has one, so that its parts may hold commas. Else at commas."""
    separator = next((mark for mark in ";|" if mark in word), ",")
    return [part.strip() for part in word.split(separator) if part.strip()]


def _merged_label(word: str) -> tuple[str, list[str]]:
    ((name, parts),) = pairs("--merge-labels", [word], "billing=invoice,refund").items()
    return name, _parts(parts)


def _label_values(words: list[str]) -> dict[str, str]:
    """Read the words of --label-values, such as Y=on,blank=off."""
    meanings = {}
    for word in words:
        # A value may hold commas, so only a comma that follows a meaning ends a pair.
        for pair in re.split(r"(?:(?<==on)|(?<==off)|(?<==unknown)),", word):
            value, equals_sign, meaning = pair.rpartition("=")
            if not equals_sign:
                raise DataError(f"--label-values takes pairs such as blank=off, not {pair!r}.")
            meanings["" if value == "blank" else value] = meaning
    return meanings


def _label_choice(words: list[str], columns: Collection[str]) -> LabelChoice | None:
    """Read the words of --labels: a number of columns, one name or pattern, or several names."""
    if not words:
        return None
    if len(words) > 1:
        return names(words, columns)
    if re.fullmatch(r"[-+]?\d{1,18}", words[0]):  # More digits would not fit in 64 bits.
        return int(words[0])
    found = names(words, columns)
    return found[0] if len(found) == 1 else found
