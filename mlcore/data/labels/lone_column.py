"""Several labels from one column, or from a few that are pooled: tags, classes or grades."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np
from numpy.typing import NDArray

from mlcore.data.cells import Text, as_text
from mlcore.data.kinds import listings, strings
from mlcore.data.kinds.gaps import GAP_WORDS, is_no_answer, value_key
from mlcore.data.kinds.numbers import is_number
from mlcore.data.kinds.ranges import natural_order
from mlcore.data.labels.listed import Listed, read_listed
from mlcore.data.labels.on_off import meanings
from mlcore.data.labels.pooling import all_cells
from mlcore.data.labels.separators import find_separators
from mlcore.data.labels.states import ON, LabelOptions, Labels
from mlcore.data.notices import Notices
from mlcore.data.raw_table import RawTable
from mlcore.support.errors import DataError
from mlcore.support.limits import check_label_cells
from mlcore.support.messages import counted, in_full, named, quoted

# So many labels with one row each are no accident of a small file.
_MANY = 20
_GRADES_SHOWN = 12


def read_lone_column(
    table: RawTable,
    columns: Sequence[str],
    options: LabelOptions,
    items: NDArray[np.intp] | None,
    notices: Notices,
) -> Labels:
    """`items`, of shape (n_rows,), says which item each row belongs to, if an item has several."""
    column = columns[0]
    is_guess = options.separator is None and not (options.kind or options.top_labels)
    if len(columns) == 1:
        options = _settled(table, column, options, notices)
    else:
        options = _settled_for_pooling(table, columns, options, notices)
    listed = read_listed(table, columns, options, notices)
    if not listed.names:
        message = f"{table.name}: {in_full(column)} lists no labels. Choose other label columns."
        raise DataError(message, option="labels", column=column)
    if "," in (options.separator or ()):
        _warn_of_commas(column, listed.names, notices)
    _warn_of_absent_values(table, columns, options, notices)
    options.check_names(table, listed.names)
    listed = listed.merged(options.new_names)
    listed = listed if items is None else listed.by_item(items)
    counts = listed.counts()
    lone = [name for name, count in counts.items() if count == 1]
    if is_guess and len(lone) >= _MANY and 2 * len(lone) > counts.total():
        raise DataError(
            f"{table.name}: {in_full(column)} gives {len(counts):,} labels, and {len(lone):,} are "
            f"in only one row, such as {named(lone, 2)}. Set the separator if its cells list "
            "several, set top labels to keep the commonest, or choose other label columns.",
            option="top_labels",
            column=column,
        )
    names = options.kept(table, counts)
    check_label_cells(table.name, len(names), len(table), "Set top labels to keep the commonest.")
    if options.kind == "list":
        _warn_of_emptied_rows(column, listed, options.drop_labels, notices)
    states = listed.states(names, are_classes=options.kind == "category")
    return Labels.listed_in(columns, names, states, options)


def _settled(table: RawTable, column: str, options: LabelOptions, notices: Notices) -> LabelOptions:
    """Fill in the column's kind and separator, and say what they are."""
    text = _without_meant(as_text(table.columns[column]), options)
    kind, marks = options.kind, options.separator
    answers = [word for word in text.words.tolist() if not is_no_answer(word)]
    if kind is None and (marks or options.item):
        kind = "list"
    elif kind is None and (text.order or (marks is None and _order_themselves(answers))):
        kind = "ordered"
    if isinstance(kind, list) or kind == "ordered":
        order = strings.chosen(table, column, text, kind).categories
        notices.say(
            f"{in_full(column)} was read as grades, lowest first: {named(order, _GRADES_SHOWN)}. "
            "Each label says that a row has at least that grade.",
            option="kinds",
            column=column,
        )
        return replace(options, kind=list(order), separator=[])
    if kind not in (None, "list", "category"):
        message = (
            f"{in_full(column)} holds the labels, so its kind must be list, category or an order."
        )
        raise DataError(message, option="kinds", column=column)
    words = [word for word in answers if word.lower() not in GAP_WORDS]
    needs_no_separator = bool(listings.are_bracketed(words) or listings.bit_vectors(words))
    if marks is None:
        marks = (
            []
            if kind == "category" or needs_no_separator
            else find_separators(table.name, column, words)
        )
        if len(marks) > 1 or not set(marks) <= set(listings.USUAL_SEPARATORS):
            sentence = f"The separator of {in_full(column)} was taken to be {named(marks)}."
            notices.say(sentence, option="separator", column=column)
    if kind is None and not (marks or needs_no_separator or any(map(listings.is_packed, words))):
        kind = "category"
        notices.say(
            f"{in_full(column)} was read as classes: a row has exactly one, and a blank is "
            "unknown. If its cells list labels, set the separator. If they are grades, give "
            "their order.",
            option="separator",
            column=column,
        )
    return replace(options, kind=kind or "list", separator=marks)


def _settled_for_pooling(
    table: RawTable, columns: Sequence[str], options: LabelOptions, notices: Notices
) -> LabelOptions:
    notices.say(f"The tags in {named(columns)} were pooled.", option="labels", column=columns[0])
    if (marks := options.separator) is None:
        # Each cell is meant to be one tag, so a comma in it is likelier a part of its name.
        words = all_cells(table, columns).words.tolist()
        marks = [mark for mark in listings.usual_separators(words) if mark != ","]
    return replace(options, kind="list", separator=marks)


def _without_meant(text: Text, options: LabelOptions) -> Text:
    """The column without the cells that the user says hold no label."""
    if given := meanings(options.label_values):
        words = text.words.tolist()
        return text.reworded(w if given.get(value_key(w), ON) == ON else None for w in words)
    return text


def _order_themselves(answers: list[str]) -> bool:
    """Bare numbers may be classes, or lists of them."""
    return len(answers) > 2 and not all(map(is_number, answers)) and bool(natural_order(answers))


def _warn_of_absent_values(
    table: RawTable, columns: Sequence[str], options: LabelOptions, notices: Notices
) -> None:
    """A misspelt tag would leave its rows as they are, in silence."""
    if not (values := [value for value in options.label_values if value not in ("", "?")]):
        return
    cells = set(all_cells(table, columns).words.tolist())
    as_tags = replace(options, label_values={}, kind="list")
    found = set(map(value_key, cells.union(read_listed(table, columns, as_tags, Notices()).names)))
    for value in values:
        if value_key(value) not in found:
            topic = "Named in the label values, but in no cell"
            notices.add(
                topic, quoted(value), option="label_values", column=columns[0], is_danger=True
            )


def _warn_of_commas(column: str, names: list[str], notices: Notices) -> None:
    for name in names:
        if ", " in name and "(" not in name:
            notices.add(
                "Each taken for one tag, since its parts come only together. To split them, set "
                "the separator to a comma and a space",
                quoted(name),
                option="separator",
                column=column,
            )


def _warn_of_emptied_rows(
    column: str, listed: Listed, dropped: list[str], notices: Notices
) -> None:
    """A tag such as Needs Triage is no label, but neither does it say that a row has none."""
    gone = set(dropped)
    is_emptied = np.array([bool(names and names <= gone) for names in listed.lists])
    if n_rows := int(is_emptied[listed.codes].sum()):
        notices.say(
            f"{counted(n_rows, 'row')} had only dropped tags, and now count as having no label. If "
            "such a tag means that a row is not tagged yet, say in the label values that it means "
            "unknown.",
            option="label_values",
            column=column,
            is_danger=True,
        )
