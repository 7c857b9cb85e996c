"""Finding a model's labels in a file of rows to predict. What cannot be read is unknown."""

from collections.abc import Sequence
from dataclasses import replace
from itertools import groupby

import numpy as np

from mlcore.data.cells import as_text
from mlcore.data.dataset import Reading
from mlcore.data.kinds import listings
from mlcore.data.kinds.gaps import is_no_answer
from mlcore.data.kinds.numbers import is_number
from mlcore.data.kinds.ranges import natural_order
from mlcore.data.labels.listed import read_listed
from mlcore.data.labels.on_off import is_on_off, read_states
from mlcore.data.labels.pooling import stem_of
from mlcore.data.labels.read_labels import merged
from mlcore.data.labels.separators import other_marks
from mlcore.data.labels.states import OFF, UNKNOWN, LabelOptions, Labels
from mlcore.data.layout.item_rows import number_items, one_row_each
from mlcore.data.notices import Notices
from mlcore.data.outcomes import AT_LEAST
from mlcore.data.raw_table import RawTable
from mlcore.support.limits import check_label_cells
from mlcore.support.messages import in_full, quoted

# So many of a column's distinct cells show whether it lists the labels.
_SAMPLE = 500


def match_labels(
    table: RawTable,
    names: Sequence[str],
    spare: list[str],
    like: Reading | None,
    notices: Notices,
    adds_new: bool = False,
) -> tuple[Labels, RawTable]:
    """Look among the `spare` columns. Also return the table, in which items' rows are joined.

    With `adds_new`, labels that only this table has follow those in `names`.
    """
    check_label_cells(table.name, len(names), len(table), "Predict fewer rows at a time.")
    as_trained = LabelOptions(**like.label_options if like else {})
    options, free = as_trained.for_new_rows(), set(spare)
    parts = [part for name in names for part in options.merge_labels.get(name, ())]
    matches = {name: table.match(name) for name in [*names, *parts]}
    columns = {name: column for name, column in matches.items() if column and column in free}
    listing = [c for c in map(table.match, like.listing_columns if like else ()) if c and c in free]
    if not listing and not set(names) <= {options.new_names.get(name, name) for name in columns}:
        found, options = _grades(table, names, notices) or _listing(table, spare, names, options)
        listing = [found] if found else []
    if (
        listing
        and (like is None or len(like.listing_columns) != 1)
        and options.kind in ("list", "category")
    ):
        # A file has as many columns of tags as its fullest row needs.
        alike = [name for name in spare if stem_of(name) == stem_of(listing[0])]
        listing = list(dict.fromkeys([*alike, *listing]))
        options = replace(options, kind="list") if len(listing) > 1 else options
    if listing:
        known = [*names, *parts]
        if adds_new:
            listed = read_listed(table, listing, options, Notices(), known)
            tags = listed.merged(options.new_names).counts()
            names = [*names, *(t for t in tags if t not in names and as_trained.admits(t))]
        return _from_listing(table, listing, names, known, options, notices)
    if adds_new and like is not None:
        unseen = free - {*map(table.match, [*like.kinds, *like.label_columns])}
        beside = _on_off_beside(table, set(columns.values()), unseen, options)
        added = [name for name in beside if as_trained.admits(name)]
        names, columns = [*names, *added], columns | {name: name for name in added}
    return _from_columns(table, columns, names, options, notices), table


def _on_off_beside(
    table: RawTable, label_columns: set[str], unseen: set[str], options: LabelOptions
) -> list[str]:
    """Return the `unseen` on/off columns that stand in one run with label columns."""

    def may_be_label(name: str) -> bool:
        if name in unseen:
            return is_on_off(name, table.columns[name], options.label_values)
        return name in label_columns

    runs = (list(run) for _, run in groupby(table.columns, may_be_label))
    return [
        name for run in runs if label_columns.intersection(run) for name in run if name in unseen
    ]


def _from_listing(
    table: RawTable,
    columns: list[str],
    names: Sequence[str],
    known: list[str],
    options: LabelOptions,
    notices: Notices,
) -> tuple[Labels, RawTable]:
    listed = read_listed(table, columns, options, notices, known).merged(options.new_names)
    if options.item and (item := table.match(options.item)):
        items = number_items(table, item)
        listed, (table, _) = listed.by_item(items), one_row_each(table, items, notices)
    counts = listed.counts()
    for name in sorted(counts.keys() - set(names)):
        notices.add(
            "Labels that the model does not know were ignored", quoted(name), column=columns[0]
        )
    states = listed.states(names, are_classes=options.kind == "category")
    if not any(counts[name] for name in names) and options.kind == "list":
        states[:] = UNKNOWN  # The column is only there to be filled in.
    return Labels.listed_in(columns, names, states, options), table


def _from_columns(
    table: RawTable,
    columns: dict[str, str],
    names: Sequence[str],
    options: LabelOptions,
    notices: Notices,
) -> Labels:
    """`columns` gives the file's name for each label, or part of one, that has a column."""
    read = read_states(table, list(columns.values()), options.label_values, notices)
    found = dict(zip(*merged(list(columns), read, options), strict=True))
    states = np.full((len(names), len(table)), UNKNOWN, np.uint8)
    for place, name in enumerate(names):
        if name in found:
            states[place] = found[name]
        elif table.implied(name):
            states[place] = OFF
        elif columns:
            notices.add("Labels that the file lacks are unknown", in_full(name), column=name)
    return Labels(list(names), states, list(columns.values()))


def _grades(
    table: RawTable, names: Sequence[str], notices: Notices
) -> tuple[str, LabelOptions] | None:
    """The labels name their column, and every grade but the lowest."""
    stems, _, grades = zip(*(name.partition(AT_LEAST) for name in names), strict=True)
    if len(set(stems)) > 1 or not all(grades) or (column := table.match(stems[0])) is None:
        return None
    words = as_text(table.columns[column]).words.tolist()
    others = [word for word in words if word not in grades and not is_no_answer(word)]
    order = natural_order([*grades, *others]) or ()
    if [grade for grade in order if grade in grades] != list(grades):
        order = (others[0] if len(others) == 1 else "", *grades)
        if order[0]:
            sentence = f"{quoted(order[0])} was taken for the lowest grade of {in_full(column)}."
            notices.say(sentence, column=column)
    elif order[0] in grades:
        order = ("", *order)
    return column, LabelOptions(kind=list(order))


def _listing(
    table: RawTable, spare: list[str], names: Sequence[str], options: LabelOptions
) -> tuple[str | None, LabelOptions]:
    """The column, if any, that mostly lists these labels, and how it parts them."""
    known, found = set(names), {}
    for column in spare:
        words = as_text(table.columns[column]).words[:_SAMPLE].tolist()
        words = [word for word in words if word in known or not is_no_answer(word)]
        if words and listings.bit_vectors(words) and names[0].startswith(f"{column}_"):
            return column, replace(options, kind="list", separator=[])
        joined = "".join(words)
        # Bare numbers may be any feature, unless they are just the labels.
        if not any(name in joined for name in known) or (
            set(words) != known and all(is_number(word) and "," not in word for word in words)
        ):
            continue
        # The blank has no mark, so one is tried even if every cell has it equally often.
        others = [[mark] for mark in other_marks(["", *words])]
        for marks in ([], listings.usual_separators(words), *others):
            items = [item for cell in listings.spelt_lists(words, marks, known) for item in cell]
            if items and (share := sum(item in known for item in items) / len(items)) >= 0.5:
                is_packed = listings.are_bracketed(words) or any(map(listings.is_packed, words))
                kind = "list" if marks or is_packed else "category"
                found[column, tuple(marks), kind] = share
    if not found:
        return None, options
    column, parting, kind = max(found, key=found.__getitem__)
    return column, replace(options, kind=kind, separator=list(parting))
