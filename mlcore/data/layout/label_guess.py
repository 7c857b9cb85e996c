"""Guessing which columns hold the labels."""

import re
from collections import Counter
from collections.abc import Mapping
from itertools import dropwhile, takewhile

import numpy as np

from mlcore.data.cells import Cells, Numbers, Text, as_text, is_filled, kind_of, value_codes
from mlcore.data.items import is_bracketed
from mlcore.data.kinds.column_reader import ColumnReader
from mlcore.data.kinds.dates import looks_like_date
from mlcore.data.kinds.gaps import GAP_WORDS
from mlcore.data.kinds.listings import first_mark, spelt_lists
from mlcore.data.kinds.numbers import is_number
from mlcore.data.labels.on_off import is_on_off, read_states, ticks
from mlcore.data.labels.pooling import LABEL_NAME, are_pooled, stem_of
from mlcore.data.labels.states import ON
from mlcore.data.layout.identifiers import is_stray, memorises
from mlcore.data.notices import Notices
from mlcore.data.raw_table import RawTable
from mlcore.support.errors import DataError
from mlcore.support.messages import named

# So many of a column's distinct cells show whether they are lists.
_SAMPLE = 500
# With fewer distinct cells, lists need not share any item yet.
_FEW = 20
# With fewer rows, a label may well be the same in all of them.
_ENOUGH_TO_VARY = 5
# With fewer rows, two columns may well match by chance.
_ENOUGH_TO_COPY = 20
# One-hot copies are made of a column with few values, and stand within reach of it.
_MOST_COPIED_VALUES, _COPY_REACH = 100, 200
_NOTE_NAME = re.compile(r"\b(?:note|comment|remark)s?$", re.IGNORECASE)


def guess_label_columns(
    table: RawTable, names: list[str], values: Mapping[str, str], notices: Notices
) -> list[str]:
    """Take a run of on/off columns at either end, or columns that list or name labels."""
    names = [name for name in names if name not in table.bookkeeping]
    runs, marks = _runs_at_the_ends(table, names, values)
    several = [run for run in runs if len(run) > 1]
    texts = (name for name in names if isinstance(table.columns[name], Text))
    listings = [[n] for n in texts if _is_listing(table.columns[n]) and not _is_constant(table, n)]
    called = _called_labels(table, names, values)
    # One odd cell makes no column of tags, unless nothing else could hold the labels.
    doubtful = [[n] for (n,) in listings if [n] not in called and _lists_in_one_row(table, n)]
    listings = [columns for columns in listings if columns not in doubtful]
    pools = [columns for columns in called if len(columns) > 1]
    candidates = (
        pools
        or (several and several + listings)
        or [columns for columns in listings if columns in called]
        or listings
        or called
        or [run for run in runs if run]
        or doubtful
    )
    if not candidates:
        marks = [name for name in marks if _run(table, [name], values)]
        hint = f"These are on/off: {named(marks)}" if marks else f"It has {named(names, 12)}"
        raise DataError(
            f"{table.name}: the labels could not be found at either end of the table. Choose the "
            f"label columns, or one column that holds tags, classes or grades. {hint}.",
            option="labels",
        )
    if len(candidates) > 1:
        options = "; or ".join(named(candidate) for candidate in candidates[:6])
        message = f"{table.name}: the labels could be {options}. Choose the label columns."
        raise DataError(message, option="labels")
    (chosen,) = candidates
    if chosen not in runs:
        return chosen
    if others := _spelt_otherwise(table, chosen if chosen == runs[0] else chosen[::-1], values):
        notices.say(
            f"Taken for features, since they write on and off unlike the labels: {named(others)}.",
            option="labels",
            column=others[0],
        )
    return [name for name in chosen if name not in others]


def _runs_at_the_ends(
    table: RawTable, names: list[str], values: Mapping[str, str]
) -> tuple[list[list[str]], list[str]]:
    """Return the on/off columns at the left end and at the right, and all that could be labels."""
    copies = _one_hot_copies(table, names, values)
    names = [name for name in names if name not in copies]
    inner, has_text = _between_the_margins(table, names, values)
    left, right = _run(table, inner, values), _run(table, inner[::-1], values)[::-1]
    if left and left == right:
        if not (has_text or copies):
            raise DataError(
                f"{table.name}: every column is on/off, so any could be a label: "
                f"{named(left)}. Choose the label columns.",
                option="labels",
            )
        left = []
    return [left, right], names


def _called_labels(table: RawTable, names: list[str], values: Mapping[str, str]) -> list[list[str]]:
    """Return the columns with a name such as `label`. Those such as tag_1 and tag_2 go together."""
    by_stem: dict[str, list[str]] = {}
    for name in names:
        if LABEL_NAME.match(name) and LABEL_NAME.fullmatch(stem := stem_of(name)):
            by_stem.setdefault(stem, []).append(name)
    called = []
    for columns in by_stem.values():
        if len(columns) > 1 and are_pooled(table, columns, values):
            called.append(columns)
        else:
            called += [
                [n] for n in columns if LABEL_NAME.fullmatch(n) and not _is_constant(table, n)
            ]
    return called


def _is_constant(table: RawTable, name: str) -> bool:
    if len(table) < _ENOUGH_TO_VARY:
        return False
    cells = table.columns[name]
    if isinstance(cells, Numbers):
        return bool(cells.rows is None and (cells.values == cells.values[0]).all())
    text = as_text(cells)
    return len(text.words) + bool((text.codes < 0).any()) < 2


def _one_hot_copies(table: RawTable, names: list[str], values: Mapping[str, str]) -> set[str]:
    """Return the on/off columns that each only mark one value of another column, and that column.

    One such column alone may be a label that a feature gives away, which has its own warning.
    """
    if len(table) < _ENOUGH_TO_COPY:
        return set()
    near = dict.fromkeys([*names[:_COPY_REACH], *names[-_COPY_REACH:]])
    marks = [name for name in near if is_on_off(name, table.columns[name], values)]
    if len(marks) < 2:
        return set()
    is_on = read_states(table, marks, values, Notices()) == ON
    n_on, first_on = is_on.sum(axis=1), is_on.argmax(axis=1)
    found = set()
    for source in near.keys() - set(marks):
        cells = table.columns[source]
        top = cells.values[: 2 * _MOST_COPIED_VALUES] if isinstance(cells, Numbers) else np.empty(0)
        if len(np.unique(top)) > _MOST_COPIED_VALUES:  # That spares numbering all its values.
            continue
        codes = value_codes(cells)
        if codes.max() >= _MOST_COPIED_VALUES:
            continue
        n_rows = np.bincount(codes + 1)[codes[first_on] + 1]
        copies = [
            marks[place]
            for place in np.flatnonzero((n_rows == n_on) & (n_on > 1))
            if (codes[is_on[place]] == codes[first_on[place]]).all()
        ]
        if len(copies) > 1:
            found |= {*copies, source}
    return found


def _between_the_margins(
    table: RawTable, names: list[str], values: Mapping[str, str]
) -> tuple[list[str], bool]:
    """Pass over ids at both ends, and notes at the last. Also say whether a text was among them."""
    reader, texts = ColumnReader(table, [], Notices()), []

    def is_margin(name: str, may_be_note: bool) -> bool:
        raw = table.columns[name]
        try:
            cells = reader.read(name)
        except DataError as error:
            if error.option == "kinds":  # Amounts with a stray among them are no ids.
                return False
            cells = reader.read_leniently(name)
        if kind_of(cells) == "text":
            texts.append(name)
            return may_be_note
        if memorises(table, name, cells):
            return True
        if not may_be_note or _is_listing(raw):
            return False
        if is_on_off(name, raw, values):  # A lone remark looks like a survey's option.
            is_remark = ticks(name, raw, values) == {"its text"}
            before = (ticks(n, table.columns[n], values) for n in names[: names.index(name)][::-1])
            if _NOTE_NAME.search(name) and len(as_text(raw).words) == 1:
                return True
            return is_remark and next(filter(None, before), None) != {"its text"}
        return bool(2 * is_filled(raw).sum() < len(table) or _NOTE_NAME.search(name))

    names = [name for name in names if not is_stray(table, name)]
    inner = names[1:] if len(names) > 1 and is_margin(names[0], False) else names
    texts.clear()
    inner = list(dropwhile(lambda name: is_margin(name, True), inner[::-1]))[::-1]
    return inner, bool(texts)


def _run(table: RawTable, columns: list[str], values: Mapping[str, str]) -> list[str]:
    """The leading on/off columns that vary. In a table of few rows, all but empty ones do.

    Between those, one that is off in every row is a rare label that this table happens to lack.
    """
    run = list(takewhile(lambda name: is_on_off(name, table.columns[name], values), columns))
    varying = [name for name in run if not _is_constant(table, name)]
    between = run[run.index(varying[0]) : run.index(varying[-1]) + 1] if varying else []
    varies = set(varying)
    run = [n for n in between if n in varies or not ticks(n, table.columns[n], values)]
    filled = {name: is_filled(table.columns[name]) for name in run}
    has_blanks = any(marks.any() and not marks.all() for marks in filled.values())
    return run if has_blanks else [name for name in run if filled[name].any()]


def _spelt_otherwise(table: RawTable, run: list[str], values: Mapping[str, str]) -> list[str]:
    """Return the inner columns of a run, if none writes "on" as its outer two or more do.

    One outer column is enough against a write-in answer that happens to have only one text.
    """
    if len(run) < 2:
        return []
    ways = [ticks(name, table.columns[name], values) for name in run]
    usual = next(filter(None, ways), set())
    n_alike = sum(1 for _ in takewhile(usual.issuperset, ways))
    are_write_ins = all(way == {"its text"} for way in ways[n_alike:])
    is_apart = (n_alike > 1 or are_write_ins) and not any(usual & way for way in ways[n_alike:])
    return run[n_alike:] if is_apart else []


def _lists_in_one_row(table: RawTable, name: str) -> bool:
    text = as_text(table.columns[name])
    if len(table) < _FEW or len(text.words) > _SAMPLE:
        return False
    is_list = [bool(first_mark([word])) or is_bracketed(word) for word in text.words.tolist()]
    return bool(text.counts()[is_list].sum() == 1)


def _is_listing(cells: Cells) -> bool:
    """Lists differ in length and share their items, unlike `1,5`, `Paris, France` and prose."""
    if not isinstance(cells, Text):
        return False
    words = [word for word in cells.words[:_SAMPLE].tolist() if word.lower() not in GAP_WORDS]
    if words and all(word[0] in "[<" and is_bracketed(word) for word in words):
        return True
    if any(word.startswith(('{"choices"', 'c("')) for word in words):
        return True
    marked = [word for word in words if first_mark([word])]
    if all(looks_like_date(word) or is_number(word) for word in marked):
        return False
    lists = spelt_lists(words)
    uses = Counter(item for items in lists for item in items)
    shared = 2 * sum(count for count in uses.values() if count > 1) >= uses.total()
    brief = sum(item.count(" ") for item in uses) <= 3 * len(uses)
    if first_mark(marked) != ",":
        return brief and (shared or len(words) < _FEW)
    return brief and shared and len({len(items) for items in lists}) > 1
