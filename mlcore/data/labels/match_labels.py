"""Reading a model's labels in a file of new rows. What cannot be read is unknown."""

from collections.abc import Sequence
from dataclasses import replace
from itertools import groupby

import numpy as np

from mlcore.data.answer_columns import is_called_an_answer
from mlcore.data.cells import is_filled
from mlcore.data.dataset import Reading
from mlcore.data.labels.label_search import (
    find_grades,
    find_listing,
    is_called_labels,
    with_its_separator,
)
from mlcore.data.labels.listed import Listed, read_listed
from mlcore.data.labels.on_off import is_on_off, read_states
from mlcore.data.labels.pooling import stem_of
from mlcore.data.labels.read_labels import merged
from mlcore.data.labels.states import OFF, UNKNOWN, LabelOptions, Labels
from mlcore.data.layout.item_rows import number_items, one_row_each
from mlcore.data.notices import Notices
from mlcore.data.raw_table import RawTable
from mlcore.data.spelling import fold
from mlcore.support.limits import check_label_cells
from mlcore.support.messages import in_full, quoted


def match_labels(
    table: RawTable,
    names: Sequence[str],
    spare: list[str],
    like: Reading | None,
    notices: Notices,
    *,
    are_classes: bool | None = None,
    to_learn: bool = False,
) -> tuple[Labels, RawTable]:
    """Look among the `spare` columns. Also return the table, in which items' rows are joined.

    In rows `to_learn` from, labels that only this table has follow those in `names`. One that has
    no column is then unknown, since wrong zeros would be learned.
    """
    check_label_cells(table.name, len(names), len(table), "Predict fewer rows at a time.")
    as_trained = LabelOptions(**like.label_options if like else {})
    options, free = as_trained.for_new_rows(), set(spare)
    known = [*names, *(part for name in names for part in options.merge_labels.get(name, ()))]
    columns = {name: column for name in known if (column := table.match(name)) and column in free}
    # Under another name, labels can only be in a column that was nothing else in training.
    in_training = [*like.kinds, *like.label_columns, *like.listing_columns] if like else []
    seen = set(map(table.match, in_training))
    unseen = [name for name in spare if name not in seen and not is_called_an_answer(name)]
    if len(names) == 1 and not columns:
        columns = _renamed_outcome(table, names[0], unseen, options, notices)

    listing = [c for c in map(table.match, like.listing_columns if like else ()) if c and c in free]
    if listing and options.kind == "list":
        options = with_its_separator(table, listing[0], known, options)
    if listing and columns:
        # Whoever read the file last may have taken another column for its labels.
        tags = read_listed(table, listing, options, Notices(), known).names
        listing = [] if set(known).isdisjoint(tags) else listing
    if not listing and not set(names) <= {options.new_names.get(name, name) for name in columns}:
        # With no reading to go by, a column of grades may be a feature on the same scale.
        for_grades = unseen if like and like.kinds else [*filter(is_called_labels, unseen)]
        found = find_grades(table, for_grades, names, notices)
        if found := found or find_listing(table, unseen, known, options):
            listing, options = [found[0]], found[1]
            are_classes = as_trained.kind == "category" if as_trained.kind else are_classes
            if options.kind == "category" and are_classes is False:
                options = replace(options, kind="list")
            notices.say(f"The labels were read from {in_full(listing[0])}.", column=listing[0])
    if listing:
        was_one_column = like is not None and len(like.listing_columns) == 1
        if options.kind in ("list", "category") and not was_one_column:
            # A file has as many columns of tags as its fullest row needs.
            alike = [name for name in spare if stem_of(name) == stem_of(listing[0])]
            listing = list(dict.fromkeys([*alike, *listing]))
            options = replace(options, kind="list") if len(listing) > 1 else options
        listed = _read_listing(table, listing, known, options, notices)
        if to_learn:
            new_tags = [tag for tag in listed.names if tag not in names and as_trained.admits(tag)]
            names = [*names, *new_tags] if options.kind in ("list", "category") else names
        return _from_listing(table, listing, listed, names, options, as_trained, notices)

    strangers = _on_off_beside(table, set(columns.values()), set(unseen), options)
    if to_learn:
        added = [name for name in strangers if as_trained.admits(name)]
        names, columns = [*names, *added], columns | {name: name for name in added}
    if not columns:
        _remark_on_other_labels(table, unseen, notices)
    # A label with no column may have been renamed, or merged from the strangers.
    may_be_absent = not (to_learn or strangers)
    return _from_columns(table, columns, names, options, notices, may_be_absent), table


# Labels that a column lists.


def _read_listing(
    table: RawTable, columns: list[str], known: list[str], options: LabelOptions, notices: Notices
) -> Listed:
    """A tag that differs from one of the `known` only in case or spacing is that one."""
    listed = read_listed(table, columns, options, notices, known)
    alike: dict[str, list[str]] = {}
    for name in dict.fromkeys(known):
        alike.setdefault(fold(name), []).append(name)
    # Beside the model's own spelling, another was a label of its own in training too.
    tags, respelt = set(listed.names), {}
    for tag in sorted(tags.difference(known)):
        if len(matches := alike.get(fold(tag), [])) == 1 and matches[0] not in tags:
            respelt[tag] = matches[0]
            example = f"{quoted(tag)} in {in_full(columns[0])} as {quoted(matches[0])}"
            notices.add("Read as the model spells them", example, column=columns[0])
    return listed.merged(respelt).merged(options.new_names)


def _from_listing(
    table: RawTable,
    columns: list[str],
    listed: Listed,
    names: Sequence[str],
    options: LabelOptions,
    as_trained: LabelOptions,
    notices: Notices,
) -> tuple[Labels, RawTable]:
    if options.item and (item := table.match(options.item)):
        items = number_items(table, item)
        listed, (table, _) = listed.by_item(items), one_row_each(table, items, notices)
    counts = listed.counts()
    for name in sorted(others := counts.keys() - set(names)):
        notices.add(
            "Labels that the model does not know, and never gives", quoted(name), column=columns[0]
        )
    # A new class is one that the model gets wrong, so its rows have none of the model's. Only a
    # class that training left out is unknown, as it was then.
    new = [name for name in others if as_trained.admits(name)]
    states = listed.states([*names, *new], are_classes=options.kind == "category")[: len(names)]
    is_graded = options.kind not in ("list", "category")
    if not (is_graded or any(counts[name] for name in names)) and len(others) < 2:
        states[:] = UNKNOWN  # The column is only there to be filled in: blank, or all "to do".
    return Labels.listed_in(columns, names, states, options), table


def _remark_on_other_labels(table: RawTable, columns: list[str], notices: Notices) -> None:
    for name in filter(is_called_labels, columns):
        if is_filled(table.columns[name]).any():
            notices.say(f"{in_full(name)} names none of the model's labels.", column=name)


# Labels that each have a column.


def are_mostly_there(n_found: int, n_labels: int) -> bool:
    """Whether a file records the labels, so that it has no column for one only as no row has it."""
    return 2 * n_found > n_labels


def say_absent(table: RawTable, label: str, notices: Notices) -> None:
    notices.add(
        f"Taken to be in no row of {table.name}, since they have no column. If they are not "
        "known, give each a column of '?'",
        in_full(label),
        column=label,
        is_danger=True,
    )


def _renamed_outcome(
    table: RawTable, label: str, unseen: list[str], options: LabelOptions, notices: Notices
) -> dict[str, str]:
    """Find a model's only label in an on/off column such as `target`, or `is_fraud` for `fraud`."""
    headings = {fold(f"{verb}{mark}{label}") for verb in ("is", "has") for mark in ("_", " ", "")}
    called = [name for name in unseen if is_called_labels(name) or fold(name) in headings]
    if len(called) != 1:
        return {}
    cells = table.columns[column := called[0]]
    if not (is_filled(cells).all() and is_on_off(column, cells, options.label_values)):
        return {}
    sentence = f"No column is called {in_full(label)}, so {in_full(column)} was taken for it."
    notices.say(sentence, column=column, is_danger=True)
    return {label: column}


def _on_off_beside(
    table: RawTable, label_columns: set[str], unseen: set[str], options: LabelOptions
) -> list[str]:
    """Return the `unseen` on/off columns that stand in one run with label columns."""

    def may_be_label(name: str) -> bool:
        if name in unseen and name not in label_columns:
            cells = table.columns[name]
            return is_on_off(name, cells, options.label_values) and bool(is_filled(cells).any())
        return name in label_columns

    runs = (list(run) for _, run in groupby(table.columns, may_be_label)) if label_columns else ()
    beside = (name for run in runs if label_columns.intersection(run) for name in run)
    return [name for name in beside if name not in label_columns]


def _from_columns(
    table: RawTable,
    columns: dict[str, str],
    names: Sequence[str],
    options: LabelOptions,
    notices: Notices,
    may_be_absent: bool,
) -> Labels:
    """`columns` gives the file's name for each label, or part of one, that has a column."""
    read = read_states(table, list(columns.values()), options.label_values, notices)
    found = dict(zip(*merged(list(columns), read, options), strict=True))
    is_annotated = (read != UNKNOWN).any(axis=0)
    are_absent = may_be_absent and are_mostly_there(len(found), len(names)) and is_annotated.any()
    states = np.full((len(names), len(table)), UNKNOWN, np.uint8)
    for place, name in enumerate(names):
        if name in found:
            states[place] = found[name]
        elif table.implied(name):
            states[place] = OFF
        elif are_absent:
            states[place, is_annotated] = OFF
            say_absent(table, name, notices)
        elif is_annotated.any():
            topic = f"Labels that are unknown in {table.name}, since no column has their name"
            notices.add(topic, in_full(name), column=name)
    return Labels(list(names), states, list(columns.values()))
