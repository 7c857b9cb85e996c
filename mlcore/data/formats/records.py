"""JSON records, JSON Lines and fastText: files in which each row names what it holds."""

import json
import re
from collections.abc import Iterable, Iterator
from dataclasses import replace
from itertools import islice
from typing import Any

import numpy as np

from mlcore.data.formats.archives import File
from mlcore.data.formats.raw_table import UNNAMED, RawTable, as_text, cells_of, check_names, tidy
from mlcore.support.errors import DataError
from mlcore.support.limits import check_counts, check_size
from mlcore.support.messages import named

_LABEL = re.compile(r"(?<!\S)__label__(\S+)")
_CELL_BYTES = 8


def looks_like_fasttext(file: File) -> bool:
    """Under a header, such labels are a table's."""
    first = next(filter(str.strip, islice(file.lines(), 100)), "")
    return bool(_LABEL.search(first))


def read_fasttext(file: File) -> RawTable:
    lines = ((number, line) for number, line in enumerate(file.lines(), 1) if line.strip())
    records = (
        (number, {"text": _LABEL.sub("", line).strip(), "labels": _LABEL.findall(line)})
        for number, line in lines
    )
    table = _table(file.name, records, "line")
    table.columns["text"] = as_text(table.columns["text"])._replace(kind="text")
    return replace(table, labels=["labels"])


def read_json(file: File) -> RawTable:
    lines = [(number, line) for number, line in enumerate(file.lines(), 1) if line.strip()]
    if len(lines) != 1 and all(line.strip()[0] == "{" for _, line in lines[:2]):
        records = ((number, _parsed(file.name, line.rstrip(), number)) for number, line in lines)
        return _table(file.name, records, "line")
    whole = _parsed(file.name, "".join(file.lines()), 1)
    if isinstance(whole, dict):
        whole = [whole] if file.suffix in (".jsonl", ".ndjson") else _records_in(file.name, whole)
    return _table(file.name, enumerate(whole if isinstance(whole, list) else [whole], 1), "record")


def _parsed(name: str, text: str, line: int) -> Any:
    try:
        return json.loads(text)
    except json.JSONDecodeError as error:
        raise DataError(
            f"{name}, line {line + error.lineno - 1}: this is not JSON ({error.msg}, column "
            f"{error.colno}). Correct it, or save the file again."
        ) from error
    except (ValueError, RecursionError) as error:
        raise _too_deep(f"{name}, line {line}") from error


def _records_in(name: str, wrapper: dict[str, Any]) -> Any:
    lists = [key for key, own in wrapper.items() if own and isinstance(own, list)]
    if len(found := [key for key in lists if isinstance(wrapper[key][0], dict)]) != 1:
        raise DataError(
            f"{name} has {f'several lists of records: {named(found)}' if found else 'no records'}. "
            'Save one list with an object for each row, such as [{"age": 3}, {"age": 5}].'
        )
    return wrapper[found[0]]


def _table(name: str, records: Iterable[tuple[int, Any]], unit: str) -> RawTable:
    numbers: list[int] = []
    values: dict[str, list[Any]] = {}
    try:
        for number, record in records:
            if not isinstance(record, dict):
                raise DataError(
                    f'{name}, {unit} {number}: a row must be an object, as {{"age": 3}}.'
                )
            for key, value in _flat(record):
                column = values.setdefault(key, [])
                if len(column) > len(numbers):
                    check_names(f"{name}, {unit} {number}", [key, key])
                column += [None] * (len(numbers) - len(column)) + [value]
            numbers.append(number)
            check_counts(name, columns=len(values))
            check_size(name, len(numbers) * len(values) * _CELL_BYTES)
        # An object that is null in some records has its columns already.
        objects = {key.rpartition(".")[0] for key in values if "." in key}
        columns = {
            key or UNNAMED.format(place): cells_of(own + [None] * (len(numbers) - len(own)))
            for place, (key, own) in enumerate(values.items(), 1)
            if key not in objects or own.count(None) < len(own)
        }
    except RecursionError as error:
        raise _too_deep(name) from error
    return RawTable(name, columns, np.array(numbers), unit)


def _flat(record: dict[str, Any], prefix: str = "") -> Iterator[tuple[str, Any]]:
    for key, value in record.items():
        name = prefix + tidy(key).encode(errors="replace").decode()
        if isinstance(value, dict):
            yield from _flat(value, f"{name}.")
        else:
            yield name, value


def _too_deep(where: str) -> DataError:
    return DataError(f"{where}: a value is too long or nested too deep. Save plain records.")
