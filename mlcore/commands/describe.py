"""`rulescope describe`: how a file is read, and what is in it."""

import json
from argparse import Namespace
from collections import Counter
from dataclasses import asdict
from typing import Any

from mlcore.commands import console, reading
from mlcore.data import statistics
from mlcore.data.dataset import Dataset
from mlcore.support.messages import counted

MOST_LABELS = 20  # A screenful.


def run(arguments: Namespace) -> None:
    data = reading.dataset(arguments, arguments.file, arguments.test)
    if arguments.json:
        console.write(json.dumps(_facts(data), indent=2) + "\n")
    else:
        console.write("\n".join([*_summary_lines(data), "", *_label_lines(data)]) + "\n")


def _facts(data: Dataset) -> dict[str, Any]:
    assert data.reading is not None
    n_rows_by_label = statistics.label_frequencies(data)["rows"]
    return {
        "name": data.name,
        "rows": len(data.Y),
        "features": data.X.shape[1],
        "labels": data.Y.shape[1],
        **statistics.summarise(data)._asdict(),
        "test_rows": 0 if data.given_test is None else int(data.given_test.sum()),
        "label_rows": n_rows_by_label[data.Y.columns].to_dict(),
        "reading": asdict(data.reading),
        "notices": data.notices,
    }


def _summary_lines(data: Dataset) -> list[str]:
    assert data.reading is not None
    summary = statistics.summarise(data)
    kinds = Counter(data.reading.kinds[name] for name in data.X.columns)
    return [
        f"{data.name} ({data.reading.format}): {counted(len(data.Y), 'row')}, "
        f"{counted(data.X.shape[1], 'feature')}, {counted(data.Y.shape[1], 'label')}",
        "Features by kind: " + ", ".join(f"{kind} {count:,}" for kind, count in kinds.items()),
        f"Cardinality {summary.cardinality:.3f}, density {summary.density:.3f}, "
        f"{counted(summary.distinct_sets, 'label set')}",
        *(f"Note: {notice}" for notice in reading.notices(data)),
    ]


def _label_lines(data: Dataset) -> list[str]:
    frequencies = statistics.label_frequencies(data)
    lines = ["     rows   share  label"]
    for label, n_rows, share in frequencies.head(MOST_LABELS).itertuples():
        lines.append(f"{n_rows:9,}  {share:6.1%}  {label}")
    if len(frequencies) > MOST_LABELS:
        lines.append(f"and {len(frequencies) - MOST_LABELS:,} more, which --json lists")
    return lines
