"""Reading a data file under the corrections of the command line."""

import re
from argparse import Namespace
from collections.abc import Collection, Iterable
from typing import Any

from mlcore.data.dataset import Dataset
from mlcore.data.loading import open_source
from mlcore.data.reading.labels import Choice
from mlcore.support.errors import DataError
from mlcore.support.key_values import pairs

_MARKS = {"space": " ", "tab": "\t", "newline": "\n", "none": ""}


def layout(arguments: Namespace) -> dict[str, Any]:
    return {key: vars(arguments)[key] for key in ("sheet", "header_row", "decimal", "day_first")}


def dataset(arguments: Namespace, file: str, test: str | None = None) -> Dataset:
    source = open_source(file, test)
    columns = set(source.outline(sheet=arguments.sheet, header_row=arguments.header_row).columns)
    return source.dataset(
        _label_choice(arguments.labels, columns),
        kinds=dict(_kind(word, columns) for word in arguments.kind),
        drop=names(arguments.drop, columns),
        keep=names(arguments.keep, columns),
        separator=arguments.separator and [_MARKS.get(m, m) for m in arguments.separator],
        label_values=_label_values(arguments.label_values),
        item=arguments.item,
        top_labels=arguments.top_labels,
        drop_labels=[name for word in arguments.drop_labels for name in _parts(word)],
        merge_labels=dict(map(_merge, arguments.merge_labels)),
        weight=arguments.weight,
        **layout(arguments),
    )


def names(words: Iterable[str], known: Collection[str]) -> list[str]:
    """Split words at commas, unless the comma is part of a known name."""
    parts = (part for word in words for part in ([word] if word in known else word.split(",")))
    return [part.strip() for part in parts if part.strip()]


def _kind(word: str, columns: Collection[str]) -> tuple[str, Any]:
    """An order's answers may hold an equals sign, or commas if ; or | parts them."""
    ((name, kind),) = pairs("--kind", [word], "zip=category").items()
    while name not in columns and "=" in name:
        name, _, start = name.rpartition("=")
        kind = f"{start}={kind}"
    return name, kind if (order := _parts(kind)) == [kind] else order


def _parts(word: str) -> list[str]:
    """Parts may hold commas if ; or | parts them."""
    mark = next((mark for mark in ";|" if mark in word), ",")
    return [part.strip() for part in word.split(mark) if part.strip()]


def _merge(word: str) -> tuple[str, list[str]]:
    ((name, parts),) = pairs("--merge-labels", [word], "billing=invoice,refund").items()
    return name, _parts(parts)


def _label_values(words: list[str]) -> dict[str, str]:
    values = {}
    for word in words:
        for pair in re.split(r"(?:(?<==on)|(?<==off)|(?<==unknown)),", word):
            value, sign, meaning = pair.rpartition("=")
            if not sign:
                raise DataError(f"--label-values takes pairs such as blank=off, not {pair!r}.")
            values["" if value == "blank" else value] = meaning
    return values


def _label_choice(words: list[str], columns: Collection[str]) -> Choice | None:
    if len(words) != 1:
        return names(words, columns) if words else None
    if re.fullmatch(r"[-+]?\d{1,18}", words[0]):
        return int(words[0])
    found = names(words, columns)
    return found[0] if len(found) == 1 else found
