"""Finding the column that holds a model's labels by its cells, where its name does not tell."""

from collections.abc import Collection, Sequence
from dataclasses import replace

from mlcore.data.cells import as_text
from mlcore.data.kinds import listings
from mlcore.data.kinds.gaps import is_no_answer
from mlcore.data.kinds.numbers import is_number
from mlcore.data.kinds.ranges import natural_order
from mlcore.data.labels.pooling import LABEL_NAME, stem_of
from mlcore.data.labels.separators import other_marks
from mlcore.data.labels.states import LabelOptions
from mlcore.data.notices import Notices
from mlcore.data.outcomes import AT_LEAST
from mlcore.data.raw_table import RawTable
from mlcore.data.spelling import fold
from mlcore.support.messages import in_full, quoted

# So many of a column's distinct cells show whether it lists the labels.
_SAMPLE = 500
# Most of a column's tags must be the model's. A model of only the commonest tags leaves a long tail
# of others, so a tenth will do in a column that has most of its labels, or is called `tags`.
_MOSTLY, _SOME = 0.5, 0.1

Found = tuple[str, LabelOptions]
"""A column, and how to read it."""


def is_called_labels(column: str) -> bool:
    return bool(LABEL_NAME.fullmatch(stem_of(column)))


def find_grades(
    table: RawTable, others: Sequence[str], names: Sequence[str], notices: Notices
) -> Found | None:
    """The labels name their column, and every grade but the lowest.

    Under another name, it is the only one of the `others` that has those grades.
    """
    stems, _, grades = zip(*(name.partition(AT_LEAST) for name in names), strict=True)
    if len(set(stems)) > 1 or not all(grades):
        return None
    if (column := table.match(stems[0])) is None:
        alike = [name for name in others if _has_grades(table, name, grades)]
        if len(alike) != 1:
            return None
        (column,) = alike
    lower = [word for word in _answers(table, column, grades) if word not in grades]
    order = natural_order([*grades, *lower]) or ()
    if [grade for grade in order if grade in grades] != list(grades):
        order = (lower[0] if len(lower) == 1 else "", *grades)
        if order[0]:
            sentence = f"{quoted(order[0])} was taken for the lowest grade of {in_full(column)}."
            notices.say(sentence, column=column)
    elif order[0] in grades:
        order = ("", *order)
    return column, LabelOptions(kind=list(order))


def _has_grades(table: RawTable, column: str, grades: Sequence[str]) -> bool:
    """Whether a column holds some of the grades, and at most one other answer: the lowest."""
    answers = set(_answers(table, column, grades))
    return not answers.isdisjoint(grades) and len(answers.difference(grades)) <= 1


def find_listing(
    table: RawTable, spare: Sequence[str], names: Sequence[str], options: LabelOptions
) -> Found | None:
    """Find the column that lists these labels, and how it parts them."""
    known, found = set(names), {}
    for column in spare:
        words, is_called = _answers(table, column, known), is_called_labels(column)
        if words and listings.bit_vectors(words) and names[0].startswith(f"{column}_"):
            return column, replace(options, kind="list", separator=[])
        # A feature may have a value Card beside the tag card, so only here is the case passed over.
        spelt = fold if is_called else str
        sought, joined = set(map(spelt, names)), spelt("\n".join(words))
        # Bare numbers may be any feature, unless they are just the labels.
        are_bare_numbers = all(is_number(word) and "," not in word for word in words)
        if not any(name in joined for name in sought) or (
            are_bare_numbers and set(words) != known and not is_called
        ):
            continue
        usual = listings.usual_separators(words)
        # The blank has no mark, so one is tried even if every cell has it equally often.
        for marks in ([], usual, *([mark] for mark in other_marks(["", *words]))):
            items = [*map(spelt, _items(words, marks, known))]
            share = _share_among(items, sought)
            has_most = 2 * len(sought.intersection(items)) > max(2, len(sought))
            is_plain = marks in ([], usual)  # Prose has the labels' names too, between spaces.
            if share >= (_SOME if is_plain and (is_called or has_most) else _MOSTLY):
                is_packed = listings.are_bracketed(words) or any(map(listings.is_packed, words))
                kind = "list" if marks or is_packed else "category"
                found[column, tuple(marks), kind] = is_called, share
    if not found:
        return None
    column, parting, kind = max(found, key=found.__getitem__)
    return column, replace(options, kind=kind, separator=list(parting))


def with_its_separator(
    table: RawTable, column: str, names: Sequence[str], options: LabelOptions
) -> LabelOptions:
    """Take the column's own separator, if it has none of the model's and lists labels by that."""
    words, marks = _answers(table, column, names), options.separator or []
    if any(mark in word for mark in marks for word in words):
        return options
    usual, known = listings.usual_separators(words), set(names)
    before, now = (_share_among(_items(words, tried, known), known) for tried in (marks, usual))
    return replace(options, separator=usual) if now > before else options


def _answers(table: RawTable, column: str, known: Collection[str]) -> list[str]:
    words = as_text(table.columns[column]).words[:_SAMPLE].tolist()
    return [word for word in words if word in known or not is_no_answer(word)]


def _items(words: list[str], marks: list[str], known: set[str]) -> list[str]:
    return [item for cell in listings.spelt_lists(words, marks, known) for item in cell]


def _share_among(items: list[str], names: set[str]) -> float:
    return sum(item in names for item in items) / max(1, len(items))
