"""Trying a model file on data that it may not have been made from.

Only the columns that its rules read, and the labels that they give, have to be there.
"""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from typing import NamedTuple

import numpy as np
import pandas as pd

from mlcore.data.dataset import Dataset, column_of
from mlcore.data.encoding import columns_of
from mlcore.data.labels.match_labels import are_mostly_there
from mlcore.data.labels.on_off import state_of
from mlcore.data.labels.states import OFF
from mlcore.data.splits import Split
from mlcore.data.weights import repeated
from mlcore.evaluation.inspection import Inspection
from mlcore.rules.files.model_file import SavedModel
from mlcore.rules.text.printing import name_text
from mlcore.rules.text.unmeasured import is_measured
from mlcore.support.arrays import Ints
from mlcore.support.messages import MOST_SHOWN, like_name, named, suggestion

# Where so many rows are expected to have a label, chance leaves none about one time in 22,000.
_TOO_MANY_TO_VANISH = 10


class Misfit(NamedTuple):
    """A column or a label that the data does not have as the rules need it."""

    name: str
    sentence: str


class _Fault(NamedTuple):
    """A misfit, before its sentence gets a line number and a suggestion."""

    name: str
    line: int | None
    sentence: str
    may_mean: pd.Index | None = None
    """The names of which it may be a misspelling."""


def misfits(saved: SavedModel, data: Dataset) -> list[Misfit]:
    """Return what keeps a model from being tried on some data: first labels, and then columns."""
    faults = [*_label_faults(saved, data), *_column_faults(saved, data)]
    found = []
    for place, fault in enumerate(faults):
        sentence = fault.sentence
        # Finding the nearest of many names is slow, and only the first few misfits are shown.
        if fault.may_mean is not None and place < MOST_SHOWN:
            sentence += f" {suggestion(fault.name, fault.may_mean.tolist(), name_text)}"
        if fault.line is not None:
            sentence = f"Line {fault.line}: {sentence}"
        found.append(Misfit(fault.name, sentence))
    return found


def try_on(
    saved: SavedModel, data: Dataset, split: Split, groups: Ints | None = None
) -> Inspection:
    """Try a model that has no `misfits`.

    Rules that have no probabilities get them from the training rows.
    """
    data = with_absent_labels(data, saved.rules.labels)
    if saved.text is None:
        rules = saved.rules
    else:
        rules = saved.text.rules({column.name: column for column in columns_of(data.X)})
    tried = Inspection(rules, data, split, groups)
    if is_measured(rules):
        return tried
    # This imports SciPy's optimisers, which the dashboard must open without.
    from mlcore.rules.text.measuring import measured

    rows = repeated(split.train, data.weights)
    truth = np.where(tried.known[rows], tried.truth[rows], np.float32("nan"))
    return tried.of(measured(rules, tried.fired[rows], truth))


def with_absent_labels(data: Dataset, labels: Sequence[str]) -> Dataset:
    """Add the labels that some data lacks, such as a rare tag that no row had this month.

    One is off where rows list their tags, or have a column that never says yes. Else it is unknown.
    """
    absent = [label for label in labels if label not in data.Y]
    if not absent:
        return data
    never_on = [label for label in absent if _is_never_on(data, label)]
    are_listed = data.reading is not None and bool(data.reading.listing_columns)
    off = np.where(data.labelled, 0, np.nan)
    added = {label: off if are_listed or label in never_on else np.nan for label in absent}
    X = data.X.drop(columns=never_on, errors="ignore")
    return replace(data, X=X, Y=pd.concat([data.Y, pd.DataFrame(added, data.Y.index)], axis=1))


def _label_faults(saved: SavedModel, data: Dataset) -> Iterator[_Fault]:
    columns_in_file = data.reading.kinds if data.reading else {}
    for label in _missed_labels(saved, data):
        line = saved.text.line_of_label(label) if saved.text else None
        start = f"The rules give {name_text(label)}"
        if label in columns_in_file:
            yield _Fault(label, line, f"{start}, but here that column is not chosen as a label.")
        elif _looks_replaced(saved, data, label):
            others = named(name for name in data.Y.columns if name not in saved.rules.labels)
            sentence = (
                f"{start}, but the data has no such label. If it was merged from some of {others}, "
                "merge them here too. If not, drop those labels."
            )
            yield _Fault(label, line, sentence)
        else:
            yield _Fault(label, line, f"{start}, but the data has no such label.", data.Y.columns)


def _column_faults(saved: SavedModel, data: Dataset) -> Iterator[_Fault]:
    kinds = data.reading.kinds if data.reading else {}
    for column in saved.rules.used_columns:
        name, kind = column.name, column.kind
        line = saved.text.line_of_column(name) if saved.text else None
        start = f"The rules read {name_text(name)}"
        if name in data.X:
            # The kind of a typed column is only a guess, which the data may overrule.
            if saved.text is None and kinds.get(name, kind) != kind:
                yield _Fault(name, line, f"{start} as {kind}, but here its kind is {kinds[name]}.")
        elif name in data.Y:
            yield _Fault(name, line, f"{start}, but here that column is chosen as a label.")
        elif name in kinds:
            yield _Fault(name, line, f"{start}, but here that column is left out.")
        else:
            yield _Fault(name, line, f"{start}, but the data has no such column.", data.X.columns)


def _missed_labels(saved: SavedModel, data: Dataset) -> list[str]:
    """Return the labels that the rules give and the data lacks, if that looks like a mistake.

    It does if most are lacking, if another column has the name, if a typed one looks misspelt, or
    if others seem to stand in its place. Any other is taken for a rare label that no row has: see
    `with_absent_labels`.
    """
    given = [label for label in saved.rules.labels if label not in saved.rules.idle_labels]
    lacking = [name for name in given if name not in data.Y and not _is_never_on(data, name)]
    if not are_mostly_there(len(given) - len(lacking), len(given)):
        return lacking
    others = [label for label in data.Y.columns if label not in saved.rules.labels]

    def looks_misspelt(label: str) -> bool:
        return saved.text is not None and like_name(label, others) is not None

    return [
        label
        for label in lacking
        if column_of(data, label) is not None
        or looks_misspelt(label)
        or _looks_replaced(saved, data, label)
    ]


def _looks_replaced(saved: SavedModel, data: Dataset, label: str) -> bool:
    """Whether a lacking label was too common to be absent by chance, and the data has new ones.

    So it is with a label that was merged for learning, if the data lacks that merge.
    """
    record = saved.track_record
    if record is None or set(data.Y.columns) <= set(saved.rules.labels):
        return False
    n_with_label = record.counts["recall"][saved.rules.labels.index(label)].tries
    n_expected = n_with_label / max(1, record.n_rows) * data.annotated.sum()
    return bool(n_expected >= _TOO_MANY_TO_VANISH)


def _is_never_on(data: Dataset, label: str) -> bool:
    """Whether a column of that name only ever says no, and so was not taken for a label."""
    column = column_of(data, label)
    if column is None:
        return False
    values = column.dropna().unique()
    return len(values) == 1 and (values[0] == 0 or state_of(str(values[0])) == OFF)
