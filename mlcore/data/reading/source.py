"""Files that are opened once and can then be read under any choices."""

import re
from collections.abc import Collection, Iterable, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from itertools import islice, zip_longest
from typing import Any

import numpy as np
import pandas as pd

from mlcore.data.columns import Column
from mlcore.data.dataset import Dataset, Reading
from mlcore.data.formats.archives import File, unpack
from mlcore.data.formats.document import Document
from mlcore.data.formats.endings import FORMAT_NAMES
from mlcore.data.formats.header import filled_rows
from mlcore.data.formats.mulan import read_label_names, whole_name
from mlcore.data.formats.raw_table import (
    Cells,
    Numbers,
    RawTable,
    Text,
    spell,
    with_test_rows,
)
from mlcore.data.reading.column_kinds import Converter, KindChoice, kind_of, leniently
from mlcore.data.reading.item_rows import number_items, one_row_each
from mlcore.data.reading.label_guess import guess_label_columns
from mlcore.data.reading.labels import Choice, LabelOptions, Labels, label_columns
from mlcore.data.reading.leaks import give_aways, repeated_id
from mlcore.data.reading.match_labels import match_labels
from mlcore.data.reading.match_model import match_features
from mlcore.data.reading.read_labels import read_labels
from mlcore.data.reading.screening import (
    STRAY,
    is_stray,
    memorises,
    warn_of_labels,
    warn_of_repeats,
    warn_of_spellings,
    warn_of_strings,
)
from mlcore.data.reading.to_frame import to_frame
from mlcore.data.weights import WHAT_A_WEIGHT_IS, is_weight
from mlcore.support import limits
from mlcore.support.errors import DataError
from mlcore.support.limits import check_counts
from mlcore.support.messages import Notices, named, quoted

DROPPED = "by your choice"
"""The reason in `Reading.left_out` for a column named in `drop`. Any other reason is a guess."""

WEIGHTS = "the row weights"

_UNUSED = "not used by the rules"
_NOT_DATA = (".xml", ".md", ".pdf", ".html", ".names", ".bib")


@dataclass(frozen=True, eq=False)
class Outline:
    """What a user needs to see in order to make choices, known before the labels are."""

    sheet: str | None
    header_row: int | None
    """As in `Reading`."""
    columns: list[str]
    top: pd.DataFrame
    """A CSV file's or sheet's first cells as text, indexed by row number. Otherwise empty."""


class Source:
    """A data file, perhaps with Mulan's XML and a test file, given as names and their bytes.

    Any of them may be compressed. NAME-test is the test file of a NAME-train that comes with it.
    """

    def __init__(self, files: Mapping[str, bytes], test: Mapping[str, bytes] | None = None) -> None:
        unpacked = _unpack(files)
        data, test_file = _data_files(unpacked, files)
        if test:
            test_file = _data_files(_unpack(test), test)[0]
        self._document = Document(data)
        self._test = Document(test_file) if test_file else None
        self._xml = _label_list(data, unpacked) if self._document.format == "ARFF" else None
        self.name = whole_name(data.stem) if test_file else data.stem
        self.format = self._document.format
        self.has_header = self._document.has_header
        """Whether `header_row` applies."""
        self.sheets = list(self._document.sheets)
        """What `sheet` may be: a workbook's sheets, or a database's tables."""
        self.sheet_noun = self._document.sheet_noun

    @property
    def documents(self) -> tuple[Document, Document | None]:
        """The data file and the test file."""
        return self._document, self._test

    def outline(self, *, sheet: str | None = None, header_row: int | None = None) -> Outline:
        document = self._document
        sheet = document.sheet(sheet)
        header = document.header(sheet, header_row)
        rows = islice(filled_rows(document.rows(sheet)), 15)
        top = {number: row[:50] for number, row in rows}
        try:
            columns = list(document.table(sheet, header).columns)
        except DataError:
            if header is None:
                raise
            columns = header.columns  # another header row may be the cure
        cells = pd.DataFrame(list(zip_longest(*top.values(), fillvalue="")), columns=list(top)).T
        return Outline(sheet, header.row if header else None, columns, cells)

    def dataset(
        self,
        labels: Choice | None = None,
        *,
        sheet: str | None = None,
        header_row: int | None = None,
        kinds: Mapping[str, KindChoice] | None = None,
        drop: Collection[str] = (),
        keep: Collection[str] = (),
        decimal: str | None = None,
        day_first: bool | None = None,
        weight: str | None = None,
        **about_labels: Any,
    ) -> Dataset:
        """Read the rows to learn from. `load_dataset` describes the choices."""
        options = LabelOptions.checked(**about_labels)
        self._check_width(labels, sheet, header_row, drop, options)
        table, sheet, header_row, notices = self.table(sheet, header_row)
        kinds = {table.find(name): kind for name, kind in (kinds or {}).items()}
        drop, keep = _columns(table, drop), _columns(table, keep)
        if weight is not None:
            drop.add(weight := table.find(weight))
        if not self.has_header and "" in (values := options.label_values):
            options = replace(options, label_values={"?": values[""], **values})  # A null is blank.
        chosen, is_guess = self._label_columns(table, labels, drop, options, notices)
        if len(chosen) == 1 and (kind := kinds.get(chosen[0])):
            options = replace(options, kind=kind if isinstance(kind, str) else [*map(spell, kind)])
        items, reasons = None, dict.fromkeys(drop, DROPPED)
        if options.item is not None:
            options = replace(options, item=(item := table.find(options.item)))
            items = number_items(table, item, chosen)
        found = read_labels(table, chosen, options, items, notices)
        if is_guess:
            origin = f"those in {quoted(found.listing)}" if found.listing else "the on/off columns"
            notices.say(
                f"The labels were taken to be {origin}: {named(found.names)}. "
                "If that is wrong, choose the label columns."
            )
        if items is not None:
            table, differing = one_row_each(table, items, notices)
            guessed = dict.fromkeys(differing, "it differs within an item") | {item: "the item"}
            reasons = {name: own for name, own in guessed.items() if name not in keep} | reasons
        taken = set(chosen)
        names = [name for name in table.columns if name not in taken]
        check_counts(table.name, features=len(names) - len(drop))
        reasons = {n: STRAY for n in names if n not in keep and is_stray(table, n)} | reasons
        converter = Converter(table, names, notices, decimal, day_first)
        columns: dict[str, Cells] = {}
        left_out = {}
        if weight is not None and weight not in names:
            raise DataError(f"{quoted(weight)} holds labels, so it cannot be the row weights.")
        for name in names:
            if name == weight:
                columns[name], left_out[name] = _weights(converter, name), WEIGHTS
                continue
            if reason := reasons.get(name):
                columns[name], left_out[name] = leniently(converter, name, kinds.get(name)), reason
                if reason != DROPPED and name != options.item:
                    notices.add("Left out", f"{quoted(name)} ({reason})")
                continue
            cells = columns[name] = converter.convert(name, kinds.get(name))
            # Words, items and ranks are shared by rows, even if no two cells are alike.
            is_screened = name not in keep and kind_of(cells) not in ("text", "list", "ordered")
            if is_screened and (reason := memorises(table, name, cells)):
                left_out[name] = reason
                topic = "Left out, since rules on them would only memorise rows"
                notices.add(topic, f"{quoted(name)} ({reason})")
            elif isinstance(cells, Text) and (self.format != "ARFF" or cells.kind == "text"):
                warn_of_strings(name, cells, notices)
        if len(left_out) == len(names):
            advice = f"Keep one of {named(left_out)}, or add" if left_out else "Add"
            raise DataError(f"{table.name} has no features. {advice} columns to learn from.")
        if found.listing is not None:
            warn_of_spellings(found.listing, found.names, notices)
        features = {name: cells for name, cells in columns.items() if name not in left_out}
        warn_of_labels(found, notices)
        leaks = give_aways(found, features, notices)
        # An id that the user left out still has rows on both sides of a split at random.
        own = {n: cells for n, cells in columns.items() if left_out.get(n, DROPPED) == DROPPED}
        if (group := repeated_id(found, own)) in features:
            warn_of_repeats(str(group), found, notices)
        parts = table, sheet, header_row, columns, left_out, found, notices
        return self.assemble(*parts, give_aways=leaks, repeated_id=group, weight=weight)

    def rows(
        self,
        columns: Sequence[Column],
        labels: Sequence[str],
        *,
        sheet: str | None = None,
        header_row: int | None = None,
        decimal: str | None = None,
        day_first: bool | None = None,
        like: Reading | None = None,
    ) -> Dataset:
        """Read rows to predict. `load_rows` describes the result."""
        table, sheet, header_row, notices = self.table(sheet, header_row, with_test=False)
        used = {table.match(column.name) for column in columns}
        spare = [name for name in table.columns if name not in used]
        found, table = match_labels(table, labels, spare, like, notices)
        taken = {*found.columns, found.listing}
        names = [name for name in table.columns if name not in taken]
        converter = Converter(table, names, notices, decimal, day_first)
        features = match_features(converter, columns)
        aside = {name: _as_written(table.columns[name]) for name in spare if name not in taken}
        left_out = dict.fromkeys(aside, _UNUSED)
        as_known = {table.match(name): name for name in features}
        parts = table, sheet, header_row, features | aside, left_out, found, notices
        return self.assemble(*parts, order=[as_known.get(name, name) for name in table.columns])

    def table(
        self, sheet: str | None, header_row: int | None, with_test: bool = True
    ) -> tuple[RawTable, str | None, int | None, Notices]:
        """Return every row under the header, and the sheet and the row that were taken."""
        test = self._test if with_test else None
        guessed = sheet is None and len(self.sheets) > 1
        sheet = self._document.sheet(sheet)
        header = self._document.header(sheet, header_row)
        table = self._document.table(sheet, header)
        if test:
            test_sheet = test.sheet(sheet if sheet in test.sheets and not guessed else None)
            test_header = test.header(test_sheet, header_row)
            table = with_test_rows(table, test.table(test_sheet, test_header))
        notices = Notices(table.notices)
        if guessed:
            notices.say(f"The {self.sheet_noun} {quoted(str(sheet))} was read, as the largest.")
        if test:
            notices.say(f"The {table.test_rows:,} rows of {table.test_name} are the test set.")
        return table, sheet, header.row if header else None, notices

    def _check_width(
        self,
        labels: Choice | None,
        sheet: str | None,
        header_row: int | None,
        drop: Collection[str],
        options: LabelOptions,
    ) -> None:
        """Refuse too many features by the first rows, before the rest is read."""
        header = self._document.header(sheet := self._document.sheet(sheet), header_row)
        if header and len(header.names) > limits.MAX_FEATURES:
            top = self._document.first_rows(sheet, header)
            chosen, _ = self._label_columns(top, labels, _columns(top, drop), options, Notices())
            check_counts(top.name, features=len(top.columns) - len({*chosen, *_columns(top, drop)}))

    def _label_columns(
        self,
        table: RawTable,
        choice: Choice | None,
        drop: set[str],
        options: LabelOptions,
        notices: Notices,
    ) -> tuple[list[str], bool]:
        """Return the columns that hold the labels, and whether they are a guess.

        The user's choice beats the XML, which beats the file's own word, which beats a guess.
        """
        claims: list[tuple[str, Choice]] = []
        if self._xml:
            try:
                claims.append((self._xml.name, read_label_names(self._xml)))
            except DataError:
                if choice is None:
                    raise
        if table.labels is not None:
            option = isinstance(table.labels, int)
            claims.append((f"the option -C {table.labels}" if option else table.name, table.labels))
        if choice is not None:
            origin, columns = "your choice", label_columns(table, choice)
        elif claims:
            origin, claim = claims.pop(0)
            listed = set(label_columns(table, claim, f" (from {origin})"))
            columns = [name for name in table.columns if name in listed]
            if isinstance(claim, int):
                notices.say(f"Check the labels, which come from {origin}: {named(columns)}.")
        elif self.format == "ARFF":
            raise DataError(
                f"{table.name} does not say which attributes are labels. Add its XML file, "
                f"{whole_name(self._document.file.stem)}.xml, or choose the label columns."
            )
        else:
            names = [name for name in table.columns if name not in drop]
            return guess_label_columns(table, names, options.label_values, notices), True
        for rival, claim in claims:
            with suppress(DataError):
                if set(label_columns(table, claim)) == set(columns):
                    continue
            notices.say(f"The labels follow {origin}, although {rival} names others.")
        if choice is None or len(columns) > 1:
            columns = label_columns(table, [name for name in columns if name not in drop])
        return columns, False

    def assemble(
        self,
        table: RawTable,
        sheet: str | None,
        header_row: int | None,
        columns: dict[str, Cells],
        left_out: dict[str, str],
        labels: Labels,
        notices: Notices,
        **more: Any,
    ) -> Dataset:
        length = len(table)
        kinds = {name: kind_of(cells) for name, cells in columns.items()}
        aside = {name: columns.pop(name) for name in left_out}
        return Dataset(
            self.name,
            to_frame(columns, length),
            labels.frame(),
            notices.sentences(),
            given_test=np.arange(length) >= length - table.test_rows if table.test_rows else None,
            aside=to_frame(aside, length) if aside else None,
            reading=Reading(
                self.format,
                sheet,
                header_row,
                labels.columns,
                labels.listing,
                kinds,
                left_out,
                labels.options.given,
                **more,
            ),
        )


def _weights(converter: Converter, name: str) -> Numbers:
    try:
        cells = converter.convert(name, "number", strict=True)
    except DataError as error:
        raise DataError(f"{error} Or choose other row weights.") from error
    assert isinstance(cells, Numbers)
    if not (fine := is_weight(values := cells.dense())).all():
        row = int(fine.argmin())
        found = "empty" if np.isnan(values[row]) else f"{values[row]:g}"
        raise DataError(
            f"{converter.table.where(row)}: {quoted(name)} is {found}. {WHAT_A_WEIGHT_IS} "
            "Correct the cell, or choose other row weights."
        )
    if not values.any():
        raise DataError(f"{quoted(name)} is 0 in every row. Choose other row weights.")
    return cells


def _as_written(cells: Cells) -> Cells:
    return cells.written.text if isinstance(cells, Numbers) and cells.written else cells


def _unpack(files: Mapping[str, bytes]) -> list[File]:
    return [part for name, content in files.items() for part in unpack(File(name, content))]


def _data_files(files: list[File], given: Iterable[str]) -> tuple[File, File | None]:
    """The file to read, and its test file if it came with one."""
    data = [file for file in files if file.suffix not in _NOT_DATA]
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


def _columns(table: RawTable, names: Collection[str]) -> set[str]:
    return {table.find(name) for name in ([names] if isinstance(names, str) else names)}
