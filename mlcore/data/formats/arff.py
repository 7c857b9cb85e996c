"""ARFF, dense and sparse.

Every cell becomes a number: a value that is not numeric becomes its place among its attribute's
values. So 0 is what a sparse row omits, whatever the type, and one sparse matrix holds the file.
"""

import re
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

from mlcore.data.cells import STRINGS, Cells, Dates, Numbers, Text
from mlcore.data.formats.arff_header import Attribute, decode, plain_lines, read_header
from mlcore.data.formats.sparse_lines import (
    BlockReader,
    NumberedLine,
    cast,
    check_distinct,
    split_words,
)
from mlcore.data.formats.text import TextFile
from mlcore.data.notices import Notice
from mlcore.data.raw_table import RawTable
from mlcore.support.errors import DataError
from mlcore.support.limits import check_size
from mlcore.support.messages import counted, named, quoted

_WEIGHT = re.compile(r"\{\s*[\d.eE+-]+\s*\}[\s,]*")
_GAP, _NOTHING = pa.scalar("?"), pa.scalar(None, pa.string())
_JAVA_DATE_PART = re.compile(r"'([^']*)'|([A-Za-z])\2*|%")
_STRPTIME = (
    {"yyyy": "%Y", "yy": "%y", "MMMM": "%B", "MMM": "%b", "EEEE": "%A", "%": "%%"}
    | {"y": "%Y", "M": "%m", "d": "%d", "H": "%H", "h": "%I", "m": "%M", "s": "%S", "S": "%f"}
    | {"E": "%a", "a": "%p", "Z": "%z", "X": "%z", "z": "%Z"}
)


def read_arff(file: TextFile) -> RawTable:
    lines = plain_lines(file)
    attributes, label_count = read_header(file.name, lines)
    reader = _ArffReader(file.name, attributes)
    for block in reader.blocks(lines):
        reader.read(block)
    notices = [Notice(f"The row weights in {file.name} were ignored.")] if reader.weighted else []
    line_numbers = np.array(reader.lines)
    return RawTable(file.name, reader.columns(), line_numbers, labels=label_count, notices=notices)


class _ArffReader(BlockReader):
    def __init__(self, name: str, attributes: list[Attribute]) -> None:
        super().__init__(name)
        self.attributes = attributes
        self.weighted = False
        self.numeric = np.array([attribute.type == "numeric" for attribute in attributes])
        # Attributes that declare the same values share a vocabulary, to look each word up once.
        shared: dict[object, int] = {}
        keys = [a.values if a.type == "nominal" else a.name for a in attributes]
        self.vocabulary_of = np.array([shared.setdefault(key, len(shared)) for key in keys])
        self.vocabularies = [
            {value: code for code, value in enumerate(key)} if isinstance(key, tuple) else {"": 0}
            for key in shared
        ]
        self.declared = [isinstance(key, tuple) for key in shared]

    def read(self, block: list[NumberedLine]) -> None:
        dense: dict[int, str] = {}
        sparse: dict[int, str] = {}
        for row, (_, whole) in enumerate(block):
            weighted = (brace := whole.rfind("{")) > 0 and _WEIGHT.fullmatch(whole, brace)
            self.weighted |= bool(weighted)
            line = (whole[:brace] if weighted else whole).replace(",", " ").strip()
            if line.startswith("{"):
                if not line.endswith("}"):
                    raise self.error(row, "a sparse row must end with }.")
                sparse[row] = line[1:-1].strip()
            elif line:
                dense[row] = line
            else:
                raise self.error(row, "the row has no values. Write ? for a gap.")
        for lines, split in ((dense, self._split_dense), (sparse, self._split_sparse)):
            if lines:
                rows, columns, words = split(np.array(list(lines)), *split_words([*lines.values()]))
                self.add(rows, columns, self._values(rows, columns, words))

    def columns(self) -> dict[str, Cells]:
        stored = self.stored(len(self.attributes))
        dense = sum(a.type != "numeric" and a.values != ("0", "1") for a in self.attributes)
        check_size(self.name, dense * len(self.lines))
        return {
            attribute.name: self._cells(attribute, numbers, self.vocabularies[vocabulary])
            for attribute, numbers, vocabulary in zip(
                self.attributes, stored, self.vocabulary_of.tolist(), strict=False
            )
        }

    def _split_dense(self, rows: Any, words: pa.Array, counts: Any) -> tuple[Any, Any, pa.Array]:
        width = len(self.attributes)
        if len(wrong := (counts != width).nonzero()[0]):
            raise self.error(
                rows[wrong[0]],
                f"the row has {counted(counts[wrong[0]], 'value')}, but {width:,} attributes are "
                "declared. Write ? for a gap, and put quotes around a value that has spaces.",
            )
        return rows.repeat(width), np.tile(np.arange(width), len(rows)), words

    def _split_sparse(self, rows: Any, words: pa.Array, counts: Any) -> tuple[Any, Any, pa.Array]:
        if len(odd := (counts % 2).nonzero()[0]):
            raise self.error(rows[odd[0]], "a sparse row must be written {index value, ...}.")
        rows = rows.repeat(counts // 2)
        places = np.arange(0, len(words), 2)
        indices, last = words.take(places), len(self.attributes) - 1

        def not_index(place: int) -> DataError:
            index = quoted(indices[place].as_py())
            return self.error(rows[place], f"{index} is not an index from 0 to {last}.")

        columns = cast(indices, pa.uint32(), not_index)
        if (columns > last).any():
            raise not_index(int((columns > last).argmax()))
        check_distinct(
            rows, columns, lambda at: self.error(rows[at], f"index {columns[at]} is given twice.")
        )
        return rows, columns, words.take(places + 1)

    def _values(self, rows: Any, columns: Any, words: pa.Array) -> NDArray[np.float64]:
        def refusal(place: int) -> DataError:
            attribute = self.attributes[columns[place]]
            allowed = f"one of {named(attribute.values)}" if attribute.values else "a number"
            return self.error(
                rows[place],
                f"{quoted(attribute.name)} is {quoted(decode(words[place].as_py()))}, but is "
                f"declared to be {allowed}. Correct the value or the @attribute line.",
            )

        values = np.empty(len(words))
        numeric = self.numeric[columns]
        if len(at := numeric.nonzero()[0]):
            numbers = words.take(at)
            numbers = pc.if_else(pc.equal(numbers, _GAP), _NOTHING, numbers)
            values[at] = cast(numbers, pa.float64(), lambda place: refusal(at[place]))
        if len(rest := (~numeric).nonzero()[0]):
            encoded = words.take(rest).dictionary_encode()
            distinct = encoded.dictionary.to_pylist()
            keys = self.vocabulary_of[columns[rest]] * len(distinct) + encoded.indices.to_numpy()
            places, pairs = pd.factorize(keys)
            codes = [
                self._code(p // len(distinct), distinct[p % len(distinct)]) for p in pairs.tolist()
            ]
            values[rest] = np.array(codes)[places]
            if -1 in codes:
                raise refusal(rest[(values[rest] == -1).argmax()])
        return values

    def _code(self, vocabulary: int, word: str) -> float:
        if word == "?":
            return np.nan
        codes = self.vocabularies[vocabulary]
        if self.declared[vocabulary]:
            return codes.get(decode(word), -1)
        return codes.setdefault(decode(word), len(codes))

    def _cells(self, attribute: Attribute, numbers: Numbers, vocabulary: dict[str, int]) -> Cells:
        if attribute.type == "numeric" or attribute.values == ("0", "1"):
            return numbers
        if attribute.values == ("1", "0"):
            return Numbers(1 - numbers.dense(), numbers.length)
        rows, values = numbers.stored()
        codes = np.full(numbers.length, -(not vocabulary), np.min_scalar_type(-len(vocabulary) - 1))
        codes[rows] = np.fmax(values, -1)
        text = Text(codes, np.array(list(vocabulary), STRINGS), ())
        if attribute.type == "date":
            return self._dates(attribute, text)
        return text if attribute.type == "nominal" else text._replace(may_be=("date",))

    def _dates(self, attribute: Attribute, text: Text) -> Dates:
        def convert(part: re.Match[str]) -> str:
            return part[1] or _STRPTIME.get(part[0]) or _STRPTIME.get(part[0][0], part[0])

        form = attribute.values[0] if attribute.values else "ISO8601"
        pattern = _JAVA_DATE_PART.sub(convert, form) if attribute.values else form
        try:
            dates = pd.to_datetime(text.words.tolist(), format=pattern, utc=True, errors="coerce")
        except (ValueError, re.error) as error:
            raise DataError(
                f"{self.name}: {quoted(attribute.name)} has the date format {quoted(form)}, which "
                "cannot be read. Use one such as yyyy-MM-dd."
            ) from error
        if (wrong := dates.isna() & (text.words != "")).any():
            row = text.first_row(wrong)
            raise DataError(
                f"{self.name}, line {self.lines[row]}: {quoted(attribute.name)} is "
                f"{quoted(text.word(row))}, which is not a date in the format {quoted(form)}.",
                column=attribute.name,
                line=self.lines[row],
            )
        values = dates.tz_localize(None).to_numpy("datetime64[us]")
        return Dates(np.append(values, np.datetime64("NaT", "us"))[text.codes])
