"""The data set of a run, read to fit what the run says of it. No guess is relied on.

Its model names the features, their kinds and the labels, and its split the rows whose labels were
known. What is left open is tried in each way, until the training rows have the run's checksum.
"""

import json
import re
import zlib
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import replace
from itertools import product
from typing import Any

import numpy as np

from mlcore.data import snapshot
from mlcore.data.cells import Text, as_text
from mlcore.data.dataset import Dataset
from mlcore.data.encoding import encode_features
from mlcore.data.kinds.column_reader import ColumnReader
from mlcore.data.labels.states import OFF, ON, UNKNOWN, Labels
from mlcore.data.notices import Notices
from mlcore.data.origin import Origin
from mlcore.data.raw_table import RawTable
from mlcore.data.reading.assembly import assemble
from mlcore.data.reading.document import Document
from mlcore.data.reading.training_rows import DROPPED
from mlcore.data.spelling import fold, spell, tidy
from mlcore.data.splits import Split
from mlcore.rules.ruleset import RuleSet
from mlcore.runs.storage.upgrades.run_1.amounts import FrozenParser
from mlcore.runs.storage.upgrades.run_1.tables import Tables
from mlcore.support.errors import DataError

_LAST_HEADER_ROW = 100
_ON = re.compile(r"true|yes|[ytx✓✔]|\+?0*1([.,]0*)?(e[-+]?0+)?")
_OFF = re.compile(r"false|no|[nf]|([-+]?0+|-1)([.,]0*)?")
_ITEM = re.compile(r"""'((?:[^'\\]|\\.)*+)'|"((?:[^"\\]|\\.)*+)"|([^,;\s][^,;]*)""")


def dataset(origin: Origin, rules: RuleSet, split: Split, checksum: int) -> Dataset:
    for data in _readings(origin, rules, np.concatenate(split)):
        columns, matrix, _ = encode_features(data.X.iloc[split.train])
        parts = matrix.data, matrix.indices.astype(np.int32), matrix.indptr.astype(np.int32)
        truth = data.Y.to_numpy()[split.train] == 1
        found = zlib.crc32(b"".join(part.tobytes() for part in (*parts, truth)))
        if (columns, found) == (rules.columns, checksum):
            with suppress(DataError):  # If today's reading is the same, it has the notices too.
                today = replace(origin, by=None).read()  # That column was a feature then.
                if today.X.equals(data.X) and today.Y.equals(data.Y):
                    # The run's rules know of no notations, so its table must have none.
                    return snapshot.shared(replace(today, X=data.X))
            return snapshot.shared(
                replace(data, name=origin.sample.title) if origin.sample else data
            )
    raise DataError("its files no longer give the rows that it learned from")


def _readings(origin: Origin, rules: RuleSet, labelled: Any) -> Iterator[Dataset]:
    source, chosen = origin.files.source, origin.choices

    def ways(name: str, *others: Any) -> list[Any]:
        return [chosen[name]] if chosen.get(name) is not None else [None, *others]

    kinds = {column.name: column.kind for column in rules.columns}
    tables = Tables(source.document, source.test if isinstance(source.test, Document) else None)
    header_rows = range(_LAST_HEADER_ROW if tables.has_header else 0)
    for layout in product(ways("sheet", *tables.sheets), ways("header_row", *header_rows)):
        try:
            table = tables.read(*layout)
        except DataError:
            continue
        if not kinds.keys() <= table.columns.keys() or labelled.max() >= len(table):
            continue
        spare = [name for name in table.columns if name not in kinds]
        for labels in _labels(table, spare, list(rules.labels), labelled):
            aside = [name for name in spare if name not in (*labels.columns, labels.listing)]
            dropped = {table.match(name) for name in chosen.get("drop", ())}
            reasons = {n: DROPPED if n in dropped else "an identifier or free text" for n in aside}
            for marks in product(ways("decimal", ".", ","), ways("day_first", True, False)):
                reader = ColumnReader(table, [*kinds, *aside], Notices(), *marks)
                reader.guesses_strings, reader.parser_class = False, FrozenParser
                with suppress(DataError):
                    columns = {name: reader.read(name, kind) for name, kind in kinds.items()}
                    given = chosen.get("kinds", {})
                    columns |= {
                        name: reader.read_leniently(name, given.get(name)) for name in aside
                    }
                    yield assemble(source.name, table, columns, reasons, labels, Notices(), {})


def _labels(table: RawTable, spare: list[str], names: list[str], labelled: Any) -> Iterator[Labels]:
    """Yield the labels as columns of their own, and then as listed in any one column."""
    if set(names) <= set(spare):
        states = [_states(as_text(table.columns[name]), labelled) for name in names]
        yield Labels(names, np.array(states, np.uint8), names)
    for column in spare:
        text = as_text(table.columns[column])
        lists = _lists(text.words.tolist())
        if set().union(*lists) == set(names):
            by_word = [
                [*(ON if name in items else OFF for items in lists), UNKNOWN] for name in names
            ]
            yield Labels(names, np.array(by_word, np.uint8)[:, text.codes], [], column)


def _states(text: Text, labelled: Any) -> Any:
    known = set(text.codes[labelled].tolist())
    by_word = [
        ON if _ON.fullmatch(word) else OFF if code in known or _OFF.fullmatch(word) else UNKNOWN
        for code, word in enumerate(map(fold, text.words.tolist()))
    ]
    return np.array([*by_word, UNKNOWN])[text.codes]


def _lists(words: list[str]) -> list[set[str]]:
    bracketed = all(w[:1] + w[-1:] in ("[]", "()", "{}") or w in ("", "set()") for w in words)
    separator = next((mark for mark in ";|," if any(mark in word for word in words)), "\n")
    lists = (_bracketed_items(word) if bracketed else word.split(separator) for word in words)
    return [{tidy(item) for item in items} - {""} for items in lists]


def _bracketed_items(word: str) -> list[str]:
    with suppress(ValueError, RecursionError):
        if isinstance(items := json.loads(word), list):
            return [spell(i).encode(errors="replace").decode() for i in items if i is not None]
    items = ("".join(groups) for groups in _ITEM.findall(word[1:-1] * (word != "set()")))
    return [re.sub(r"""\\([\\'"])""", r"\1", item) for item in items]
