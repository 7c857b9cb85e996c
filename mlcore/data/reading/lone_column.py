"""Several labels from one column: the tags that it lists, its classes, or its grades."""

from collections import Counter
from collections.abc import Collection, Sequence
from dataclasses import replace
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from mlcore.data import listings
from mlcore.data.formats.raw_table import RawTable, Text, as_text
from mlcore.data.outcomes import AT_LEAST
from mlcore.data.ranges import natural_order
from mlcore.data.reading import strings
from mlcore.data.reading.cell_parsing import GAP_WORDS, is_no_answer, is_number
from mlcore.data.reading.labels import OFF, ON, UNKNOWN, LabelOptions, Labels
from mlcore.data.reading.on_off import meanings, value_key
from mlcore.support.errors import DataError
from mlcore.support.limits import check_label_cells
from mlcore.support.messages import Notices, counted, named, quoted

_MANY = 20


class Listed(NamedTuple):
    """Each row's place among the `lists` of labels. None stands for unknown labels."""

    codes: NDArray[Any]
    lists: list[set[str] | None]
    names: list[str]

    def counts(self) -> Counter[str]:
        counts = Counter(dict.fromkeys(self.names, 0))
        rows = np.bincount(self.codes, minlength=len(self.lists)).tolist()
        for names, n_rows in zip(self.lists, rows, strict=True):
            for name in names or ():
                counts[name] += n_rows
        return counts

    def merged(self, new_names: dict[str, str]) -> "Listed":
        lists = [own and {new_names.get(name, name) for name in own} for own in self.lists]
        names = dict.fromkeys(new_names.get(name, name) for name in self.names)
        return Listed(self.codes, lists, list(names))

    def by_item(self, items: NDArray[np.intp]) -> "Listed":
        lists: list[set[str] | None] = [None] * (items.max() + 1)
        for item, code in zip(items.tolist(), self.codes.tolist(), strict=True):
            if (names := self.lists[code]) is not None:
                lists[item] = names.union(lists[item] or ())
        return Listed(np.arange(len(lists)), lists, self.names)

    def states(self, names: Sequence[str], are_classes: bool) -> NDArray[np.uint8]:
        """A row whose class is not among the names is unknown, so that the rest have one each."""
        places = {name: place for place, name in enumerate(names)}
        states = np.zeros((len(names), len(self.lists)), np.uint8)
        for code, own in enumerate(self.lists):
            if own is None or (are_classes and own and places.keys().isdisjoint(own)):
                states[:, code] = UNKNOWN
            else:
                states[[places[name] for name in own if name in places], code] = ON
        return states.take(self.codes, axis=1)


def read_lone_column(
    table: RawTable,
    column: str,
    options: LabelOptions,
    items: NDArray[np.intp] | None,
    notices: Notices,
) -> Labels:
    """`items` says which item each row belongs to, if an item has several."""
    is_guess = options.separator is None and not (options.kind or options.top_labels)
    options = settled(table, column, options, notices)
    listed = read_listed(table, column, options, notices)
    if not listed.names:
        raise DataError(
            f"{table.name}: {quoted(column)} lists no labels. Choose other label columns."
        )
    options.check_names(table, listed.names)
    listed = listed.merged(options.new_names)
    listed = listed if items is None else listed.by_item(items)
    counts = listed.counts()
    lone = [name for name, count in counts.items() if count == 1]
    if is_guess and len(lone) >= _MANY and 2 * len(lone) > counts.total():
        raise DataError(
            f"{table.name}: {quoted(column)} gives {len(counts):,} labels, and {len(lone):,} are "
            f"in only one row, such as {named(lone, 2)}. Set the separator if its cells list "
            "several, set top labels to keep the commonest, or choose other label columns."
        )
    names = options.kept(table, counts)
    check_label_cells(table.name, len(names), len(table), "Set top labels to keep the commonest.")
    return Labels(names, listed.states(names, options.kind == "category"), [], column, options)


def settled(table: RawTable, column: str, options: LabelOptions, notices: Notices) -> LabelOptions:
    """Fill in the column's kind and separator, and say what they are."""
    text = _text(table, column, options)
    kind, marks = options.kind, options.separator
    answers = [word for word in text.words.tolist() if not is_no_answer(word)]
    if kind is None and (marks or options.item):
        kind = "list"
    elif kind is None and (text.order or (marks is None and _order_themselves(answers))):
        kind = "ordered"
    if isinstance(kind, list) or kind == "ordered":
        order = strings.chosen(table, column, text, kind).categories
        notices.say(
            f"{quoted(column)} was read as grades, lowest first: {named(order, 12)}. "
            "Each label says that a row has at least that grade."
        )
        return replace(options, kind=list(order), separator=[])
    if kind not in (None, "list", "category"):
        raise DataError(
            f"{quoted(column)} holds the labels, so its kind must be list, category or an order."
        )
    words = [word for word in answers if word.lower() not in GAP_WORDS]
    is_packed = bool(listings.are_bracketed(words) or listings.bit_vectors(words))
    if marks is None:
        marks = [] if kind == "category" or is_packed else _separators(table, column, words)
        if len(marks) > 1 or not set(marks) <= set(listings.USUAL_SEPARATORS):
            notices.say(f"The separator of {quoted(column)} was taken to be {named(marks)}.")
    if kind is None and not (marks or is_packed):
        kind = "category"
        notices.say(
            f"{quoted(column)} was read as classes: a row has exactly one, and a blank is "
            "unknown. If its cells list labels, set the separator. If they are grades, give "
            "their order."
        )
    return replace(options, kind=kind or "list", separator=marks)


def read_listed(
    table: RawTable,
    column: str,
    options: LabelOptions,
    notices: Notices,
    known: Collection[str] = (),
) -> Listed:
    """Read a column by options that are settled. A `known` label is never split."""
    text, given = as_text(table.columns[column]), meanings(options.label_values)
    words = text.words.tolist()
    said = {word: given.get(value_key(word)) for word in words} if given else {}
    words = [word for word in words if word and said.get(word) in (None, ON)]
    if isinstance(order := options.kind, list):
        spelt = (name.partition(AT_LEAST)[0] for name in known if AT_LEAST in name)
        stem = next(spelt, column)  # A model may spell the column in another case.
        names = [f"{stem}{AT_LEAST}{grade}" for grade in order[1:]]
        found = {grade: set(names[:rank]) for rank, grade in enumerate(order) if grade}
        for word in (word for word in words if word not in found and not is_no_answer(word)):
            notices.add("Labels that cannot be read were ignored", quoted(word))
    else:
        meant = {*known, *(word for word, state in said.items() if state == ON)}
        if options.kind == "category":
            found = {word: {word} for word in words if word in meant or not is_no_answer(word)}
        else:
            found = _tags(column, words, options.separator or [], meant, notices)
        names = sorted(set().union(*found.values()))
    blank = OFF if options.kind == "list" else UNKNOWN

    def labels_of(word: str, state: int | None) -> set[str] | None:
        if state in (None, ON) and word in found:
            return found[word]
        return set() if (blank if state is None else state) == OFF else None

    lists = [labels_of(word, said.get(word)) for word in text.words.tolist()]
    lists.append(set() if given.get("?") == OFF else None)
    return Listed(
        np.where(text.codes < 0, len(lists) - 1, text.codes.astype(np.intp)), lists, names
    )


def _text(table: RawTable, column: str, options: LabelOptions) -> Text:
    """The column without the cells that the user says hold no label."""
    text = as_text(table.columns[column])
    if given := meanings(options.label_values):
        words = text.words.tolist()
        return text.reworded(w if given.get(value_key(w), ON) == ON else None for w in words)
    return text


def _order_themselves(answers: list[str]) -> bool:
    """Bare numbers may be classes, or lists of them."""
    return len(answers) > 2 and not all(map(is_number, answers)) and bool(natural_order(answers))


def _separators(table: RawTable, column: str, words: list[str]) -> list[str]:
    """An unusual separator shows itself by leaving fewer labels than there are different cells."""
    if marks := listings.usual_separators(words):
        return marks
    others = [m for m in listings.OTHER_SEPARATORS if len({word.count(m) for word in words}) > 1]
    n_items, mark = min(
        ((listings.n_items(words, [m]), m) for m in others), default=(len(words), "")
    )
    if n_items >= len(words):
        return []
    if 2 * n_items > len(words):
        example = max(words, key=lambda word: word.count(mark))
        raise DataError(
            f"{table.name}: in {quoted(column)}, {quoted(example)} may be one label or several. "
            f"Set the separator: {mark!r} gives {counted(n_items, 'label')}, and none ('') gives "
            f"{len(words):,} classes."
        )
    return [mark]


def _tags(
    column: str, words: list[str], marks: list[str], known: set[str], notices: Notices
) -> dict[str, set[str]]:
    gaps = [word for word in words if word.lower() in GAP_WORDS]
    words = [word for word in words if word.lower() not in GAP_WORDS]
    if words and (vectors := listings.bit_vectors(words)):
        width = len(str(len(vectors[0])))
        lists = [
            {f"{column}_{place:0{width}}" for place, bit in enumerate(vector, 1) if bit == "1"}
            for vector in vectors
        ]
    else:
        lists = listings.spelt_lists(words, marks, known)
    found, tags = dict(zip(words, lists, strict=True)), known.union(*lists)
    for word in gaps:
        if word in tags:  # NA that is listed beside other tags is one too.
            found[word] = {word}
        else:
            notices.add("Read as no label", f"{quoted(word)} in {quoted(column)}")
    return found
