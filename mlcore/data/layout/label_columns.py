"""Which columns hold the labels. The user's word beats the XML's, the file's and a guess."""

from collections.abc import Collection, Mapping
from contextlib import suppress
from pathlib import PurePosixPath

import numpy as np

from mlcore.data.formats.files import File
from mlcore.data.formats.mulan import read_label_names, whole_name
from mlcore.data.labels.label_search import is_called_labels
from mlcore.data.labels.on_off import is_on_off
from mlcore.data.labels.pooling import are_pooled
from mlcore.data.layout.label_guess import guess_label_columns
from mlcore.data.notices import Notices
from mlcore.data.options import LabelChoice
from mlcore.data.raw_table import RawTable
from mlcore.support.errors import DataError
from mlcore.support.messages import counted, in_full, named


def find_label_columns(
    table: RawTable,
    choice: LabelChoice | None,
    xml: File | None,
    dropped: Collection[str],
    label_values: Mapping[str, str],
    notices: Notices,
) -> tuple[list[str], bool]:
    """Return the columns, and whether they are a guess. `xml` is Mulan's list of labels."""
    claims = _claims(table, xml, must_be_sound=choice is None)
    if choice is not None:
        origin, columns = "your choice", chosen_columns(table, choice)
    elif claims:
        origin, claim = claims.pop(0)
        listed = set(chosen_columns(table, claim, f" (from {origin})"))
        columns = [name for name in table.columns if name in listed]
        if isinstance(claim, int):
            sentence = f"Check the labels, which come from {origin}: {named(columns)}."
            notices.say(sentence, option="labels", is_danger=True)
    elif table.format == "ARFF":
        raise DataError(
            f"{table.name} does not say which attributes are labels. Add its XML file, "
            f"{whole_name(PurePosixPath(table.name).stem)}.xml, or choose the label columns.",
            option="labels",
        )
    else:
        return _guess(table, dropped, label_values, notices), True
    for rival, claim in claims:
        with suppress(DataError):
            if set(chosen_columns(table, claim)) == set(columns):
                continue
        notices.say(f"The labels follow {origin}, although {rival} names others.", option="labels")
    if choice is None or len(columns) > 1:
        columns = chosen_columns(table, [name for name in columns if name not in dropped])
    return columns, False


def _guess(
    table: RawTable, dropped: Collection[str], label_values: Mapping[str, str], notices: Notices
) -> list[str]:
    """Guess as if no column were left out, as far as that finds labels.

    Leaving a column out, or making it the weights, must not turn its neighbours into labels. The
    exception is at the table's right end, where labels usually are: they may stand just before it.
    """
    names = list(table.columns)
    kept = [name for name in names if name not in dropped]
    if not kept or kept == names:
        return guess_label_columns(table, kept, label_values, notices)

    def guess_among(columns: list[str], notices: Notices) -> list[str]:
        try:
            found = guess_label_columns(table, columns, label_values, notices)
        except DataError:
            return []
        return [name for name in found if name not in dropped]

    # Columns that list tags, or have a name such as `label`, are labels wherever they stand.
    as_written = guess_among(names, Notices())
    if any(_is_labels_anywhere(table, name, label_values) for name in as_written):
        return guess_among(names, notices)
    first, last = names.index(kept[0]), names.index(kept[-1])
    return (
        guess_among(names[: last + 1], notices)
        or guess_among(names[first : last + 1], notices)
        or guess_label_columns(table, kept, label_values, notices)
    )


def _is_labels_anywhere(table: RawTable, name: str, label_values: Mapping[str, str]) -> bool:
    """Whether a guessed column owes that to its name or its cells, and not to its place."""
    return is_called_labels(name) or not is_on_off(name, table.columns[name], label_values)


def chosen_columns(table: RawTable, choice: LabelChoice, asker: str = "") -> list[str]:
    """One name stands for all the columns of tags under that heading, as Jira's Labels."""
    if isinstance(choice, int | np.integer):
        names = list(table.columns)
        if not 0 < abs(choice) < len(names):
            raise DataError(
                f"{table.name} has {counted(len(names), 'column')}, so {choice}{asker} cannot be "
                "the number of labels. Give N for the first N columns, or -N for the last.",
                option="labels",
            )
        return names[:choice] if choice > 0 else names[choice:]
    chosen = [choice] if isinstance(choice, str) else [str(name) for name in choice]
    if not chosen:
        message = f"{table.name} has no labels. Choose at least one label column."
        raise DataError(message, option="labels")
    if len(lacking := [name for name in chosen if table.match(name) is None]) > 1:
        raise DataError(
            f"{table.name} has no columns {in_full(*lacking)}{asker}. "
            f"It has {named(table.columns)}.",
            option="labels",
            column=lacking[0],
            others=lacking[1:],
        )
    columns = list(dict.fromkeys(table.find(name, "labels", asker) for name in chosen))
    if len(columns) == 1 and len(repeats := table.under_heading(columns[0])) > 1:
        return repeats if are_pooled(table, repeats, {}) else columns
    return columns


def _claims(
    table: RawTable, xml: File | None, must_be_sound: bool
) -> list[tuple[str, LabelChoice]]:
    """Return who says which columns are labels, and what they say, the most trusted first."""
    claims: list[tuple[str, LabelChoice]] = []
    if xml:
        try:
            claims.append((xml.name, read_label_names(xml)))
        except DataError:
            if must_be_sound:
                raise
    if isinstance(table.labels, int):
        claims.append((f"the option -C {table.labels}", table.labels))
    elif table.labels is not None:
        claims.append((table.name, table.labels))
    return claims
