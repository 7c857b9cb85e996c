"""LIBSVM's multi-label format, and the extreme-classification format that adds a first line."""

import re
from collections.abc import Iterator
from itertools import chain, islice

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from mlcore.data.cells import Cells, Numbers
from mlcore.data.formats.sparse_lines import (
    BlockReader,
    NumberedLine,
    cast,
    check_distinct,
    split_words,
)
from mlcore.data.formats.text import TextFile
from mlcore.data.raw_table import RawTable
from mlcore.support.errors import DataError
from mlcore.support.limits import MAX_FEATURES, check_counts, check_label_cells
from mlcore.support.messages import counted, quoted

_SIZES = re.compile(r"(\d{1,18})\s+(\d{1,18})\s+(\d{1,18})", re.ASCII)
_LIKELY_LINE = re.compile(r"(?:[-+\d., ]*\s)?\d+:[-+.\d][-+.\deE]*(?:\s+\d+:\S+)*")
_LABEL = re.compile(r"([-+]?\d{1,18})(?:\.0*)?", re.ASCII)
_QUERY = re.compile(r"\bqid:\S*")
_FEATURES, _EITHER = re.compile(r"feature_\d+"), re.compile(r"feature_\d+|label_-?\d+")


def looks_like_libsvm(file: TextFile) -> bool:
    top = [line for _, line in islice(_lines(file), 20) if line]
    if not top or re.search("[a-df-zA-DF-Z]", top[0].replace("qid", "")):
        return False
    return any(_LIKELY_LINE.fullmatch(_QUERY.sub("", line)) for line in top)


def read_libsvm(file: TextFile) -> RawTable:
    lines = _lines(file)
    first = list(islice((line for line in lines if line[1]), 1))
    sizes = _SIZES.fullmatch(first[0][1]) if first else None
    reader = (
        _LibsvmReader(file.name, *map(int, sizes.groups()[1:]))
        if sizes
        else _LibsvmReader(file.name)
    )
    body = list(chain([] if sizes else first, lines))
    # An empty line is a row of zeros with no labels only where the first line counts it.
    filled = [line for line in body if line[1]]
    if sizes and len(filled) != (promised := int(sizes[1])):
        if len(body) < promised or any(line for _, line in body[promised:]):
            raise DataError(
                f"{file.name}: the first line promises {counted(promised, 'row')}, but there are "
                f"{len(filled):,}. Is the file complete?"
            )
        filled = body[:promised]
    for block in reader.blocks(filled):
        reader.read(block)
    return reader.table()


def _lines(file: TextFile) -> Iterator[NumberedLine]:
    for number, line in enumerate(file.lines(), 1):
        content, comment, _ = line.partition("#")
        content = content.strip()
        if line == " \n":  # scikit-learn's row of zeros with no labels
            yield number, ","
        elif content or not comment:
            yield number, content


class _LibsvmReader(BlockReader):
    def __init__(self, name: str, features: int | None = None, labels: int | None = None) -> None:
        check_counts(name, features=features or 0, labels=labels or 0)
        super().__init__(name)
        self.n_features, self.n_labels = features, labels
        self.label_rows: dict[int, list[int]] = {label: [] for label in range(labels or 0)}
        self.first, self.last = (1, 0) if features is None else (0, features - 1)

    def read(self, block: list[NumberedLine]) -> None:
        words, counts = split_words([self._take_labels(row) for row in range(len(block))])
        rows = np.arange(len(block)).repeat(counts)

        def refusal(place: int, problem: str = "is not index:value") -> DataError:
            return self.error(rows[place], f"{quoted(words[place].as_py())} {problem}.")

        pairs = pc.split_pattern(words, ":", max_splits=1)
        if (single := np.diff(pairs.offsets.to_numpy()) != 2).any():
            raise refusal(int(single.argmax()))
        columns = cast(pc.list_element(pairs, 0), pa.uint64(), refusal)
        values = cast(pc.list_element(pairs, 1), pa.float64(), refusal)
        if len(columns):
            place = int(columns.argmax())
            highest = int(columns[place])
            if self.n_features is not None and highest >= self.n_features:
                raise refusal(place, f"is past the {self.n_features} features of the first line")
            if highest > MAX_FEATURES:
                check_counts(f"{self.name}, line {block[rows[place]][0]}", features=highest)
            self.first, self.last = min(self.first, int(columns.min())), max(self.last, highest)
        columns = columns.astype(np.int32)
        check_distinct(rows, columns, lambda place: refusal(place, "repeats an index"))
        self.add(rows, columns, values)

    def table(self) -> RawTable:
        length = len(self.lines)
        check_label_cells(self.name, len(self.label_rows), length, "Use fewer labels or rows.")
        stored = self.stored(self.last + 1)
        # Named by the file's own numbers, so that they mean the same in every file of a set.
        columns: dict[str, Cells] = {
            f"feature_{index}": stored[index] for index in range(self.first, len(stored))
        }
        labels = {
            f"label_{label}": Numbers(np.ones(len(rows)), length, np.array(rows, np.int32))
            for label, rows in sorted(self.label_rows.items())
        }
        if not any(self.label_rows.values()):
            labels = {}
        return RawTable(
            self.name,
            columns | labels,
            np.array(self.lines),
            labels=list(labels),
            open_ended=_EITHER if labels else _FEATURES,
        )

    def _take_labels(self, row: int) -> str:
        """Record a line's labels, and return the rest of it."""
        line = self.block[row][1]
        if "qid:" in line:
            line = _QUERY.sub("", line).strip()
        head, colon, _ = line.partition(":")
        start = max(head.rfind(" "), head.rfind("\t")) + 1 if colon else len(line)
        labels = set()
        for word in line[:start].replace(",", " ").split():
            if not (match := _LABEL.fullmatch(word)):
                raise self.error(row, f"the label {quoted(word)} is not a whole number.")
            labels.add(int(match[1]))
        for label in labels:
            if label not in self.label_rows:
                if self.n_labels is not None:
                    raise self.error(
                        row, f"label {label} is not among the {self.n_labels} of the first line."
                    )
                check_counts(self.name, labels=len(self.label_rows) + 1)
            self.label_rows.setdefault(label, []).append(len(self.lines) + row)
        return line[start:]
