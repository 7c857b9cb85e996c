"""Finding a model's labels in a file of rows to predict. What cannot be read is unknown."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from mlcore.data import listings
from mlcore.data.dataset import Reading
from mlcore.data.formats.raw_table import RawTable, as_text
from mlcore.data.outcomes import AT_LEAST
from mlcore.data.ranges import natural_order
from mlcore.data.reading.cell_parsing import is_no_answer, is_number
from mlcore.data.reading.item_rows import number_items, one_row_each
from mlcore.data.reading.labels import OFF, UNKNOWN, LabelOptions, Labels
from mlcore.data.reading.lone_column import read_listed
from mlcore.data.reading.on_off import read_states
from mlcore.data.reading.read_labels import merged
from mlcore.support.limits import check_label_cells
from mlcore.support.messages import Notices, quoted

_SAMPLE = 500


def match_labels(
    table: RawTable, names: Sequence[str], spare: list[str], like: Reading | None, notices: Notices
) -> tuple[Labels, RawTable]:
    """Look among the `spare` columns. Also return the table, in which items' rows are joined."""
    check_label_cells(table.name, len(names), len(table), "Predict fewer rows at a time.")
    options, free = LabelOptions(**like.label_options if like else {}).for_new_rows(), set(spare)
    parts = [part for name in names for part in options.merge_labels.get(name, ())]
    columns = {name: own for name in [*names, *parts] if (own := table.match(name)) in free and own}
    listing = None
    if like and like.listing_column and (own := table.match(like.listing_column)) in free:
        listing = own
    elif not set(names) <= {options.new_names.get(name, name) for name in columns}:
        listing, options = _grades(table, names, notices) or _listing(table, spare, names, options)
    items = None
    if listing and options.item and (item := table.match(options.item)):
        items = number_items(table, item)
    if listing is not None:
        listed = read_listed(table, listing, options, notices, [*names, *parts])
        listed = listed.merged(options.new_names)
        if items is not None:
            listed, (table, _) = listed.by_item(items), one_row_each(table, items, notices)
        counts = listed.counts()
        for name in sorted(counts.keys() - set(names)):
            notices.add("Labels that the model does not know were ignored", quoted(name))
        states = listed.states(names, are_classes=options.kind == "category")
        if not any(counts[name] for name in names) and options.kind == "list":
            states[:] = UNKNOWN  # The column is only there to be filled in.
        return Labels(list(names), states, [], listing, options), table
    read = read_states(table, list(columns.values()), options.label_values, notices)
    found = dict(zip(*merged(list(columns), read, options), strict=True))
    states = np.full((len(names), len(table)), UNKNOWN, np.uint8)
    for place, name in enumerate(names):
        if name in found:
            states[place] = found[name]
        elif table.implied(name):
            states[place] = OFF
        elif columns:
            notices.add("Labels that the file lacks are unknown", quoted(name))
    return Labels(list(names), states, list(columns.values())), table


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
            notices.say(f"{quoted(order[0])} was taken for the lowest grade of {quoted(column)}.")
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
        others = [[mark] for mark in listings.OTHER_SEPARATORS if mark in joined]
        for marks in ([], listings.usual_separators(words), *others):
            items = [item for own in listings.spelt_lists(words, marks, known) for item in own]
            if items and (share := sum(item in known for item in items) / len(items)) >= 0.5:
                kind = "list" if marks or listings.are_bracketed(words) else "category"
                found[column, tuple(marks), kind] = share
    if not found:
        return None, options
    column, parting, kind = max(found, key=found.__getitem__)
    return column, replace(options, kind=kind, separator=list(parting))
