"""Files that are opened once and can then be read under any options."""

import re
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace

from mlcore.data.columns import Column
from mlcore.data.dataset import Dataset, Reading
from mlcore.data.formats.archives import unpack
from mlcore.data.formats.endings import FORMAT_NAMES
from mlcore.data.formats.files import File
from mlcore.data.formats.mulan import whole_name
from mlcore.data.labels.states import LabelOptions
from mlcore.data.layout.label_columns import find_label_columns
from mlcore.data.notices import Notice, Notices
from mlcore.data.options import ReadOptions
from mlcore.data.raw_table import RawTable, with_test_rows
from mlcore.data.reading.absent_labels import with_absent_labels
from mlcore.data.reading.document import Document, Expected
from mlcore.data.reading.new_rows import read_new_rows
from mlcore.data.reading.training_rows import found_columns, read_training_rows
from mlcore.support import limits
from mlcore.support.errors import DataError
from mlcore.support.messages import named

_NOT_DATA = (".xml", ".md", ".pdf", ".html", ".names", ".bib", "-wal", "-shm")

SourcePart = Mapping[str, bytes] | RawTable
"""Files by their names, or a table from memory, which needs no parsing."""


class Source:
    """A data file, perhaps with Mulan's XML and a test file.

    Any of them may be compressed. NAME-test is the test file of a NAME-train that comes with it.
    """

    def __init__(self, data: SourcePart, test: SourcePart | None = None) -> None:
        self.data: Document | RawTable
        self.test: Document | RawTable | None = None
        self._xml: File | None = None
        if isinstance(data, RawTable):
            self.data, self.name = data, data.name
        else:
            unpacked = _unpack(data)
            file, test_file = _data_files(unpacked, data)
            self.data = Document(file)
            self.name = whole_name(file.stem) if test_file or test else file.stem
            if test_file and not test:
                self.test = Document(test_file)
            if self.data.format == "ARFF":
                self._xml = _label_list(file, unpacked)
        if not test:
            return
        if isinstance(test, RawTable):
            self.test = test
        else:
            test_file, _ = _data_files(_unpack(test), test)
            self.test = Document(test_file)

    @property
    def document(self) -> Document:
        """The data file, where that is known to be no table from memory."""
        assert isinstance(self.data, Document)
        return self.data

    def dataset(self, options: ReadOptions, held_out_by: str | None = None) -> Dataset:
        """Read the rows to learn from. The column `held_out_by` is no feature unless it is kept."""
        self._check_width(options)
        table = self.table(options)
        if self.test is not None:
            test = with_absent_labels(
                self._test_table(self.test, options), table, options, self._xml
            )
            table = with_test_rows(table, test)
            sentence = f"The {table.test_rows:,} rows of {table.test_name} are the test set."
            table = replace(table, notices=[*table.notices, Notice.of(sentence, option="test")])
        return read_training_rows(self.name, table, options, self._xml, held_out_by)

    def rows(
        self,
        columns: Sequence[Column],
        labels: Sequence[str],
        options: ReadOptions,
        like: Reading | None = None,
        are_classes: bool | None = None,
    ) -> Dataset:
        """Read rows to predict. `load_rows` describes the result."""
        table = self.table(options, columns)
        return read_new_rows(self.name, table, columns, labels, options, like, are_classes)

    def table(self, options: ReadOptions, expected: Expected = None) -> RawTable:
        """Return the data file's rows, without the test file's."""
        return self.data if isinstance(self.data, RawTable) else self.data.table(options, expected)

    def column_names(self, options: ReadOptions) -> list[str]:
        """Return them from the header alone where there is one, since the rest may be refused."""
        if isinstance(self.data, Document) and self.data.has_header:
            return self.data.layout(options).header.columns
        return list(self.table(options).columns)

    def _test_table(self, test: Document | RawTable, options: ReadOptions) -> RawTable:
        if isinstance(test, RawTable):
            return test
        return test.table(options if options.sheet in test.sheets else replace(options, sheet=None))

    def _check_width(self, options: ReadOptions) -> None:
        """Refuse too many features by the first rows, before the rest is read."""
        if not (isinstance(self.data, Document) and self.data.has_header):
            return
        if len((layout := self.data.layout(options)).header.names) > limits.MAX_FEATURES:
            top, values = layout.first_rows(), LabelOptions.of(options).label_values
            dropped = found_columns(top, options.drop, "drop")
            labels, _ = find_label_columns(top, options.labels, None, dropped, values, Notices())
            limits.check_counts(top.name, features=len(top.columns) - len({*labels, *dropped}))


def _unpack(files: Mapping[str, bytes]) -> list[File]:
    return [part for name, content in files.items() for part in unpack(File(name, content))]


def _data_files(files: list[File], given: Iterable[str]) -> tuple[File, File | None]:
    """The file to read, and its test file if it came with one."""
    data = [file for file in files if not file.suffix.endswith(_NOT_DATA)]
    if len(data) > 1:
        data = [f for f in data if not f.name.lower().startswith(("readme", "licen"))] or data
    if not data:
        raise DataError(
            f"There is no data file in {named(given) or 'what was given'}. "
            f"Add a {FORMAT_NAMES} file."
        )
    if len(data) == 1:
        return data[0], None
    # Mulan's archives hold NAME.arff beside the two parts of its split.
    by_stem = {file.stem.lower(): file for file in data}
    for stem, file in by_stem.items():
        test_stem, whole = _test_stem(stem), whole_name(stem)
        paired = test_stem != stem and test_stem in by_stem and len(by_stem) == len(data)
        if paired and by_stem.keys() <= {stem, test_stem, whole}:
            return file, by_stem[test_stem]
    raise DataError(
        f"There are several data files: {named(file.name for file in data)}. Give one at a time, "
        "or name a pair NAME-train and NAME-test."
    )


def are_paired(first: str, second: str) -> bool:
    """Whether two files are named as the training and the test part of one data set."""
    one, other = (re.sub(r"(\.[a-z]\w*)+$", "", name.lower()) for name in (first, second))
    return one != other and (_test_stem(one) == other or _test_stem(other) == one)


def _test_stem(stem: str) -> str:
    return "test".join(stem.rsplit("train", 1))


def _label_list(data: File, files: list[File]) -> File | None:
    lists = {file.stem.lower(): file for file in files if file.suffix == ".xml"}
    stem = data.stem.lower()
    only = next(iter(lists.values())) if len(lists) == 1 else None
    return lists.get(stem) or lists.get(whole_name(stem)) or only
