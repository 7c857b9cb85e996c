"""The lines of Python that repeat a run. Users' text appears only in literals."""

from typing import Any

from mlcore.data.origin import Origin, column_of
from mlcore.learners.registry import make_learner
from mlcore.runs.editing.editor import RuleEditor
from mlcore.runs.jobs.run import Run


def write(run: Run, editor: RuleEditor) -> str:
    origin, record, data = run.subject.origin, run.record, run.subject.data
    usual, last = make_learner(record.learner).checked(), editor.generation
    changes = {0: record.phases[0].changes_from(usual) | {"random_state": record.seed}}
    changes |= {first: own for first, own in record.changes().items() if first <= last}
    ends = [*(first - 1 for first in list(changes)[1:]), last]
    first, *later = (
        own | {"generations": end} for own, end in zip(changes.values(), ends, strict=True)
    )
    weights = ", sample_weight=data.weights[train]" * (data.weights is not None)
    fit = f"model.fit(data.X.iloc[train], data.Y.iloc[train]{weights})"
    frame = "X" if origin.by in data.X else "aside"
    by = "" if column_of(data, origin.by) is None else f", by=data.{frame}[{origin.by!r}]"
    lines = [
        "from mlcore import load_dataset, make_learner",
        *["from mlcore.data.samples import list_samples"] * (origin.sample is not None),
        "from mlcore.data.splits import hold_out",
        "",
        *["# Run this in the folder that holds the files."] * (origin.sample is None),
        f"data = load_dataset({_reading(origin)})",
        f"train, test = hold_out(data, share={origin.share!r}, seed=0{by})",
        f"model = make_learner({record.learner!r}, {_arguments(first)})",
        fit,
        *(f"model.set_params(warm_start=True, {_arguments(own)})\n{fit}" for own in later),
        *[f"model.rules_ = model.path_[{editor.size}]"] * (editor.size is not None),
        "print(model.rules_)"
        + "  # As learned, without your edits or choice of decision." * bool(editor.draft.n_edits),
    ]
    return "\n".join(lines) + "\n"


def _reading(origin: Origin) -> str:
    # Of a pair of files, and perhaps their whole, training goes first and test last.
    names = sorted(
        (name for name in origin.files.data if not name.lower().endswith(".xml")),
        key=lambda name: name.lower().count("test") - name.lower().count("train"),
    )
    path = f"list_samples()[{origin.sample.key!r}].path" if origin.sample else repr(names[0])
    test = next(iter(origin.files.test), names[-1] if len(names) > 1 else None)
    choices = {k: v for k, v in {**origin.choices, "test": test}.items() if v not in (None, [], {})}
    return ", ".join(filter(None, [path, _arguments(choices)]))


def _arguments(values: dict[str, Any]) -> str:
    return ", ".join(f"{name}={value!r}" for name, value in values.items())
