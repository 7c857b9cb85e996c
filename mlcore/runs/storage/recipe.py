"""The lines of Python that repeat a run. Users' text appears only in literals."""

from typing import Any

import numpy as np

from mlcore.data.reading.training_rows import HELD_OUT_BY
from mlcore.learners.registry import make_learner
from mlcore.runs.editing.editor import RuleEditor
from mlcore.runs.record import Record
from mlcore.runs.subject import Subject
from mlcore.support.errors import DataError


def write(record: Record, subject: Subject, editor: RuleEditor) -> str:
    """Return a script that learns the editor's rules again. The subject must have its files."""
    origin, data = subject.origin, subject.data
    lines = ["from mlcore import load_dataset, make_learner"]
    if origin.sample:
        lines.append("from mlcore.data.samples import list_samples")
    lines += ["from mlcore.data.splits import hold_out", ""]
    if not origin.sample:
        lines.append("# Run this in the folder that holds the files.")

    lines.append(f"data = load_dataset({_reading(subject)})")
    lines += _splitting(subject)

    weights = "" if data.weights is None else ", sample_weight=data.weights[train]"
    fit = f"model.fit(data.X.iloc[train], data.Y.iloc[train]{weights})"
    first, *later = _stretches(record, editor.generation)
    lines += [f"model = make_learner({record.learner!r}, {_arguments(first)})", fit]
    for changes in later:
        lines += [f"model.set_params(warm_start=True, {_arguments(changes)})", fit]

    if editor.size is not None:
        lines.append(f"model.rules_ = model.path_[{editor.size}]")
    remark = "  # As learned, without your edits or choice of decision." if editor.n_edits else ""
    lines.append(f"print(model.rules_){remark}")
    return "\n".join(lines) + "\n"


def _splitting(subject: Subject) -> list[str]:
    """Return the lines that give the run's own rows, as `train` and `test`."""
    origin, data = subject.origin, subject.data
    if not _is_split_as_today(subject):
        return [
            "# An earlier version of hold_out chose these rows.",
            f"test = {subject.split.test.tolist()}",
            "train = sorted(set(hold_out(data, share=0, seed=0).train) - set(test))",
        ]
    by = ""
    if subject.by is not None:
        by = f", by=data.{'X' if origin.by in data.X else 'aside'}[{origin.by!r}]"
    return [f"train, test = hold_out(data, share={origin.share!r}, seed=0{by})"]


def _is_split_as_today(subject: Subject) -> bool:
    try:
        return all(map(np.array_equal, subject.origin.split(subject.data), subject.split))
    except DataError:
        return False


def _stretches(record: Record, last: int) -> list[dict[str, Any]]:
    """Return, for each stretch of the run up to a generation, what to set and how far to go."""
    usual = make_learner(record.learner).checked()
    changes = {0: record.phases[0].changes_from(usual) | {"random_state": record.seed}}
    changes |= {first: values for first, values in record.changes().items() if first <= last}
    ends = [*(first - 1 for first in list(changes)[1:]), last]
    return [
        values | {"generations": end} for values, end in zip(changes.values(), ends, strict=True)
    ]


def _reading(subject: Subject) -> str:
    origin, reading = subject.origin, subject.data.reading
    # Of a pair of files, and perhaps their whole, training goes first and test last.
    names = sorted(
        (name for name in origin.files.data if not name.lower().endswith(".xml")),
        key=lambda name: name.lower().count("test") - name.lower().count("train"),
    )
    path = f"list_samples()[{origin.sample.key!r}].path" if origin.sample else repr(names[0])
    test = next(iter(origin.files.test), names[-1] if len(names) > 1 else None)
    choices = {k: v for k, v in {**origin.choices, "test": test}.items() if v not in (None, [], {})}
    if reading and origin.by is not None and reading.left_out.get(origin.by) == HELD_OUT_BY:
        choices["drop"] = [*choices.get("drop", []), origin.by]
    return ", ".join(filter(None, [path, _arguments(choices)]))


def _arguments(values: dict[str, Any]) -> str:
    return ", ".join(f"{name}={value!r}" for name, value in values.items())
