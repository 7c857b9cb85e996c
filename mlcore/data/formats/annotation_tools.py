"""The JSON that Label Studio and Prodigy export, as records with a plain column of labels."""

from collections import Counter
from collections.abc import Callable, Iterable, Iterator
from itertools import chain, islice
from typing import Any, NamedTuple

from mlcore.data.items import names_in
from mlcore.data.notices import Notices

JsonRecord = dict[str, Any]

_UNKNOWN = "?"
_ANSWERS = ("accept", "reject", "ignore")
_PRODIGY_KEYS = ("options", "config", "tokens")


class Export(NamedTuple):
    records: Iterable[JsonRecord]
    label_column: str | None = None
    is_bookkeeping: Callable[[str], bool] = lambda column: False
    """Whether a column is the tool's own record, which new rows will not have."""


def simplified(records: Iterator[JsonRecord], notices: Notices) -> Export:
    """Know a tool by its first record. Other records are left as they are."""
    top = list(islice(records, 1))
    first, every = top[0] if top else {}, chain(top, records)
    if isinstance(first.get("data"), dict) and isinstance(first.get("annotations"), list):
        return _label_studio(list(every), notices)
    if first.get("answer") in _ANSWERS:
        return _prodigy(first, every)
    return Export(every)


def _label_studio(tasks: list[JsonRecord], notices: Notices) -> Export:
    """A task has a label if at least half of its annotations give it. With none, it is unknown."""
    annotated = [_annotations(task) for task in tasks]
    results = (result for annotations in annotated for results in annotations for result in results)
    if not (questions := {str(result.get("from_name")) for result in results}):
        return Export(tasks)
    records = []
    for task, annotations in zip(tasks, annotated, strict=True):
        votes = Counter(
            label for results in annotations for label in _labels(results, len(questions) > 1)
        )
        given = sorted(label for label, n_votes in votes.items() if 2 * n_votes >= len(annotations))
        records.append(task | {"annotations": given if annotations else _UNKNOWN})
    if n_shared := sum(len(annotations) > 1 for annotations in annotated):
        notices.say(
            f"{n_shared:,} of the tasks have several annotations. Each has the labels that at "
            "least half of them give.",
            column="annotations",
        )

    def is_bookkeeping(column: str) -> bool:
        return column != "id" and not column.startswith(("data.", "meta."))

    return Export(records, "annotations", is_bookkeeping)


def _annotations(task: JsonRecord) -> list[list[JsonRecord]]:
    """Return the results of each annotation that was not cancelled."""
    return [
        _objects(annotation["result"])
        for annotation in _objects(task.get("annotations"))
        if "result" in annotation and not annotation.get("was_cancelled")
    ]


def _objects(value: object) -> list[JsonRecord]:
    return [item for item in value if isinstance(item, dict)] if isinstance(value, list) else []


def _labels(results: list[JsonRecord], name_the_question: bool) -> set[str]:
    """Two questions may both have the answer Yes, so then a label names its question."""
    labels: set[str] = set()
    for result in results:
        value, kind = result.get("value"), str(result.get("type", "choices"))
        if isinstance(value, dict) and (kind in ("choices", "taxonomy") or kind.endswith("labels")):
            prefix = f"{result.get('from_name')}: " if name_the_question else ""
            labels.update(prefix + name for name in names_in(value.get(kind)))
    return labels


def _prodigy(first: JsonRecord, tasks: Iterable[JsonRecord]) -> Export:
    """A task asks for some of its `options`, for `spans`, or whether its one `label` is right.

    In the first two, what was chosen counts only if the whole task was accepted.
    """
    if "accept" in first or "options" in first:
        column = "accept"
    elif "label" in first:
        return Export(tasks, "answer", _is_prodigys)
    elif "_task_hash" in first:
        column = "spans"
    else:
        return Export(tasks)

    def chosen(task: JsonRecord) -> list[str] | str:
        return names_in(task.get(column)) if task.get("answer") == "accept" else _UNKNOWN

    records = (task | {column: chosen(task)} for task in tasks)
    return Export(records, column, lambda name: name == "answer" or _is_prodigys(name))


def _is_prodigys(column: str) -> bool:
    return column.startswith("_") or column.partition(".")[0] in _PRODIGY_KEYS
