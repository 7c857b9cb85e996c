"""The labels that each cell of a column names: its tags, its class, or the grades up to its own."""

from collections import Counter
from collections.abc import Collection, Mapping, Sequence
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from mlcore.data.cells import Text, as_text
from mlcore.data.kinds import listings
from mlcore.data.kinds.gaps import GAP_WORDS, is_no_answer, value_key
from mlcore.data.labels.on_off import meanings
from mlcore.data.labels.pooling import pooled
from mlcore.data.labels.states import OFF, ON, UNKNOWN, LabelOptions
from mlcore.data.notices import Notices
from mlcore.data.outcomes import AT_LEAST
from mlcore.data.raw_table import RawTable
from mlcore.support.messages import in_full, quoted

OTHERS_UNKNOWN = ""
"""Among a row's tags, it says that the row may have others too. No tag has this name."""


class Listed(NamedTuple):
    """Each row's place among the `lists` of labels. None stands for unknown labels."""

    codes: NDArray[Any]
    """Shape (n_rows,)."""
    lists: list[set[str] | None]
    names: list[str]

    def counts(self) -> Counter[str]:
        """How many rows have each label."""
        counts = Counter(dict.fromkeys(self.names, 0))
        rows = np.bincount(self.codes, minlength=len(self.lists)).tolist()
        for names, n_rows in zip(self.lists, rows, strict=True):
            for name in names or ():
                counts[name] += n_rows
        del counts[OTHERS_UNKNOWN]
        return counts

    def merged(self, new_names: dict[str, str]) -> "Listed":
        lists = [names and {new_names.get(name, name) for name in names} for names in self.lists]
        names = dict.fromkeys(new_names.get(name, name) for name in self.names)
        return Listed(self.codes, lists, list(names))

    def by_item(self, items: NDArray[np.intp]) -> "Listed":
        """Give each item the labels of all its rows. `items` has shape (n_rows,)."""
        lists: list[set[str] | None] = [None] * (items.max() + 1)
        for item, code in zip(items.tolist(), self.codes.tolist(), strict=True):
            if (names := self.lists[code]) is not None:
                lists[item] = names.union(lists[item] or ())
        return Listed(np.arange(len(lists)), lists, self.names)

    def states(self, names: Sequence[str], are_classes: bool) -> NDArray[np.uint8]:
        """Return OFF, ON or UNKNOWN, in shape (n_names, n_rows).

        A row whose class is not among the names is unknown, so that the rest have one each.
        """
        places = {name: place for place, name in enumerate(names)}
        states = np.zeros((len(names), len(self.lists)), np.uint8)
        for code, listed in enumerate(self.lists):
            is_other_class = are_classes and listed and places.keys().isdisjoint(listed)
            if listed is None or is_other_class or OTHERS_UNKNOWN in listed:
                states[:, code] = UNKNOWN
            states[[places[name] for name in listed or () if name in places], code] = ON
        return states.take(self.codes, axis=1)


def read_listed(
    table: RawTable,
    columns: Sequence[str],
    options: LabelOptions,
    notices: Notices,
    known: Collection[str] = (),
) -> Listed:
    """Read one column, or pool several, by options that are settled."""
    if len(columns) == 1:
        return read_cells(as_text(table.columns[columns[0]]), columns[0], options, notices, known)
    text, rows = pooled(table, columns)
    return read_cells(text, columns[0], options, notices, known).by_item(rows)


def read_cells(
    text: Text, column: str, options: LabelOptions, notices: Notices, known: Collection[str] = ()
) -> Listed:
    """A `known` label is never split."""
    given, every_word = meanings(options.label_values), text.words.tolist()
    said = {word: given.get(value_key(word)) for word in every_word} if given else {}
    words = [word for word in every_word if word and said.get(word) in (None, ON)]
    whole = {*known, *(word for word, state in said.items() if state == ON)}
    if isinstance(options.kind, list):
        found, names = _grades(column, words, options.kind, known, notices)
    else:
        if options.kind == "category":
            found = {word: {word} for word in words if word in whole or not is_no_answer(word)}
        else:
            found = _with_meanings(
                _tags(column, words, options.separator or [], whole, notices), given
            )
        names = sorted(set().union(*found.values()) - {OTHERS_UNKNOWN})

    def labels_of(word: str) -> set[str] | None:
        state = said.get(word)
        if state in (None, ON) and word in found:
            return found[word]
        if options.kind != "list":
            return set() if state == OFF else None
        if state in (None, OFF):
            return set()
        return {OTHERS_UNKNOWN} if word else None

    lists = [*map(labels_of, every_word), set() if given.get("?") == OFF else None]
    codes = np.where(text.codes < 0, len(every_word), text.codes.astype(np.intp))
    return Listed(codes, lists, names)


def _grades(
    column: str, words: list[str], order: list[str], known: Collection[str], notices: Notices
) -> tuple[dict[str, set[str]], list[str]]:
    """Return each grade's labels, and all the labels from the lowest up."""
    spelt = (name.partition(AT_LEAST)[0] for name in known if AT_LEAST in name)
    stem = next(spelt, column)  # A model may spell the column in another case.
    names = [f"{stem}{AT_LEAST}{grade}" for grade in order[1:]]
    found = {grade: set(names[:rank]) for rank, grade in enumerate(order) if grade}
    for word in words:
        if word not in found and not is_no_answer(word):
            notices.add("Labels that cannot be read were ignored", quoted(word), column=column)
    return found, names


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
            example = f"{quoted(word)} in {in_full(column)}"
            notices.add("Read as no label", example, option="label_values", column=column)
    return found


def _with_meanings(found: dict[str, set[str]], given: Mapping[str, int]) -> dict[str, set[str]]:
    """A tag that means off is no label. One that means unknown leaves the row's others open."""
    if not given:
        return found
    states = {tag: given.get(value_key(tag), ON) for tag in set().union(*found.values())}
    return {
        word: {tag if states[tag] == ON else OTHERS_UNKNOWN for tag in tags if states[tag] != OFF}
        for word, tags in found.items()
    }
