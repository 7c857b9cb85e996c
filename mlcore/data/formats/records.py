"""JSON records, JSON Lines and fastText: files in which each row names what it holds."""

import json
import re
from collections import defaultdict
from collections.abc import Collection, Iterable, Iterator
from dataclasses import replace
from functools import lru_cache
from itertools import islice
from typing import Any

import numpy as np

from mlcore.data.cells import Cells, as_text, cells_of
from mlcore.data.formats.annotation_tools import JsonRecord, simplified
from mlcore.data.formats.text import TextFile
from mlcore.data.notices import Notices
from mlcore.data.raw_table import RawTable, column_names
from mlcore.data.spelling import tidy
from mlcore.support.errors import DataError
from mlcore.support.limits import check_counts, check_size
from mlcore.support.messages import in_full, named

OTHER_KEYS = "other keys"
"""The column that lists a record's rare keys, where they stand in no object of their own."""

_LABEL = re.compile(r"(?<!\S)__label__(\S+)")
_CELL_BYTES = 8
# Up to this many keys, a column for each costs no more than an ordinary wide table. Past it, those
# that under a hundredth of the records have are taken for values, as the words of a count are.
_MOST_KEYS, _RARE_SHARE = 1000, 0.01
# The lines of a batch take some tens of megabytes once they are parsed.
_BATCH_CHARACTERS = 2**21
# A file of fastText has a label on its first line, and that stands within the first few.
_TOP_LINES = 100

ValuesByRow = dict[int, Any]
"""One key's values, by the places of the records that have it."""


def looks_like_fasttext(text: TextFile) -> bool:
    """Under a header, such labels are a table's."""
    first = next(filter(str.strip, islice(text.lines(), _TOP_LINES)), "")
    return bool(_LABEL.search(first))


def read_fasttext(text: TextFile) -> RawTable:
    records = (
        (number, {"text": _LABEL.sub("", line).strip(), "labels": _LABEL.findall(line)})
        for number, line in _filled_lines(text)
    )
    table = _table(text.name, records, "line", ())
    table.columns["text"] = as_text(table.columns["text"])._replace(may_be=("text",))
    return replace(table, labels=["labels"])


def is_json_lines(text: TextFile) -> bool:
    top = [line.strip() for _, line in islice(_filled_lines(text), 2)]
    return len(top) != 1 and all(line.startswith("{") for line in top)


def read_json(text: TextFile, expected: Collection[str] = ()) -> RawTable:
    """`expected` names a model's columns, which are made as they were for its training rows."""
    if is_json_lines(text):
        return _table(text.name, _parsed_lines(text.name, _filled_lines(text)), "line", expected)
    whole = _parsed(text.name, "".join(text.lines()), 1)
    if isinstance(whole, dict) and text.file.suffix not in (".jsonl", ".ndjson"):
        whole = _records_in(text.name, whole)
    records = whole if isinstance(whole, list) else [whole]
    return _table(text.name, enumerate(records, 1), "record", expected)


def json_line_batches(text: TextFile, expected: Collection[str]) -> Iterator[RawTable]:
    """A batch has columns for only those keys that its own records have."""
    batch: list[tuple[int, str]] = []
    size = 0
    for number, line in _filled_lines(text):
        batch.append((number, line))
        if (size := size + len(line)) >= _BATCH_CHARACTERS:
            yield _table(text.name, _parsed_lines(text.name, batch), "line", expected)
            batch, size = [], 0
    if batch:
        yield _table(text.name, _parsed_lines(text.name, batch), "line", expected)


def _filled_lines(text: TextFile) -> Iterator[tuple[int, str]]:
    return ((number, line) for number, line in enumerate(text.lines(), 1) if line.strip())


def _parsed_lines(name: str, lines: Iterable[tuple[int, str]]) -> Iterator[tuple[int, Any]]:
    return ((number, _parsed(name, line.rstrip(), number)) for number, line in lines)


def _parsed(name: str, text: str, first_line: int) -> Any:
    try:
        return json.loads(text)
    except json.JSONDecodeError as error:
        line = first_line + error.lineno - 1
        raise DataError(
            f"{name}, line {line}: this is not JSON ({error.msg}, column {error.colno}). "
            "Correct it, or save the file again.",
            line=line,
        ) from error
    except (ValueError, RecursionError) as error:
        raise _too_deep(f"{name}, line {first_line}") from error


def _records_in(name: str, wrapper: dict[str, Any]) -> Any:
    lists = [key for key, value in wrapper.items() if value and isinstance(value, list)]
    if len(found := [key for key in lists if isinstance(wrapper[key][0], dict)]) != 1:
        raise DataError(
            f"{name} has {f'several lists of records: {named(found)}' if found else 'no records'}. "
            'Save one list with an object for each row, such as [{"age": 3}, {"age": 5}].'
        )
    return wrapper[found[0]]


def _table(
    name: str, numbered: Iterable[tuple[int, Any]], unit: str, expected: Collection[str]
) -> RawTable:
    lines: list[int] = []

    def records() -> Iterator[JsonRecord]:
        for number, record in numbered:
            if not isinstance(record, dict):
                message = f'{name}, {unit} {number}: a row must be an object, as {{"age": 3}}.'
                raise DataError(message, line=number)
            lines.append(number)
            yield record

    notices = Notices()
    try:
        export = simplified(records(), notices)
        values = _by_key(name, export.records)
        _join_objects(values)
        listing = _list_rare_keys(values, len(lines), expected, notices)
        check_size(name, len(lines) * len(values) * _CELL_BYTES)
        columns = dict(zip(column_names(values), _columns(values, len(lines)), strict=True))
    except RecursionError as error:
        raise _too_deep(name) from error
    for column in listing:
        columns[column] = as_text(columns[column])._replace(may_be=("list",))
    return RawTable(
        name,
        columns,
        np.array(lines),
        unit,
        labels=[export.label_column] if export.label_column else None,
        bookkeeping=frozenset(filter(export.is_bookkeeping, columns)),
        notices=notices.sentences(),
    )


def _by_key(name: str, records: Iterable[JsonRecord]) -> dict[str, ValuesByRow]:
    values: dict[str, ValuesByRow] = defaultdict(dict)
    for place, record in enumerate(records):
        for key, value in _flat(record):
            if place in values[key]:
                raise DataError(
                    f"{name}: two columns are named {in_full(key)}. Rename one of them."
                )
            values[key][place] = value
        check_counts(name, columns=len(values))
    return dict(values)


def _flat(record: JsonRecord, prefix: str = "") -> Iterator[tuple[str, Any]]:
    for key, value in record.items():
        name = prefix + _tidy_key(key)
        if isinstance(value, dict):
            yield from _flat(value, f"{name}.")
        else:
            yield name, value


@lru_cache(maxsize=_MOST_KEYS)  # Nearly every record has the same keys.
def _tidy_key(key: str) -> str:
    """JSON can hold half of a surrogate pair, which no file that we write can."""
    return tidy(key).encode(errors="replace").decode()


def _join_objects(values: dict[str, ValuesByRow]) -> None:
    """Settle, in place, the keys that hold an object in some records and not in others."""
    for parent in {key.rpartition(".")[0] for key in values if "." in key} & values.keys():
        if all(value is None for value in values[parent].values()):
            del values[parent]  # The object has its columns already.
        else:  # Label Studio writes one choice as it is, and several as {"choices": [...]}.
            values[parent] |= values.pop(f"{parent}.choices", {})


def _list_rare_keys(
    values: dict[str, ValuesByRow], n_records: int, expected: Collection[str], notices: Notices
) -> list[str]:
    """Replace, in place, a host of rare keys by a column that lists those which each record has.

    An object whose keys are mostly rare is listed whole, under its own name. Return the names of
    the new columns.
    """
    made, has_many = [], len(values) > _MOST_KEYS
    by_object: dict[str, list[str]] = defaultdict(list)
    for key in values:
        if key not in expected:
            by_object[key.partition(".")[0] if "." in key else OTHER_KEYS].append(key)
    for column, keys in by_object.items():
        rare = [key for key in keys if len(values[key]) < _RARE_SHARE * n_records]
        if column in values or not (column in expected or (has_many and 2 * len(rare) > len(keys))):
            continue
        listed = rare if column == OTHER_KEYS and column not in expected else keys
        lists: ValuesByRow = defaultdict(list)
        for key in listed:
            for place, value in values.pop(key).items():
                if value:
                    lists[place].append(key.removeprefix(f"{column}."))
        values[column] = dict(lists)
        made.append(column)
        notices.add(
            "Too many different keys for a column each, so they were listed without their values",
            f"{len(listed):,} in {in_full(column)}",
            column=column,
            is_danger=column not in expected,
        )
    return made


def _columns(values: dict[str, ValuesByRow], n_records: int) -> Iterator[Cells]:
    for by_place in values.values():
        yield cells_of([by_place.get(place) for place in range(n_records)])


def _too_deep(where: str) -> DataError:
    return DataError(f"{where}: a value is too long or nested too deep. Save plain records.")
