"""`rulescope describe`: how a file is read, and what is in it."""

import json
from argparse import Namespace
from collections import Counter
from dataclasses import asdict

from mlcore.commands import console, reading
from mlcore.data import statistics
from mlcore.support.messages import counted

_LISTED_LABELS = 20


def run(arguments: Namespace) -> None:
    data = reading.dataset(arguments, arguments.file, arguments.test)
    summary, frequencies = statistics.summarise(data), statistics.label_frequencies(data)
    assert data.reading is not None
    if arguments.json:
        facts = {
            "name": data.name,
            "rows": len(data.Y),
            "features": data.X.shape[1],
            "labels": data.Y.shape[1],
            **summary._asdict(),
            "test_rows": 0 if data.given_test is None else int(data.given_test.sum()),
            "label_rows": frequencies["rows"][data.Y.columns].to_dict(),
            "reading": asdict(data.reading),
            "notices": data.notices,
        }
        print(json.dumps(facts, indent=2))
        return
    kinds = Counter(data.reading.kinds[name] for name in data.X.columns)
    lines = [
        f"{data.name} ({data.reading.format}): {counted(len(data.Y), 'row')}, "
        f"{counted(data.X.shape[1], 'feature')}, {counted(data.Y.shape[1], 'label')}",
        "Features by kind: " + ", ".join(f"{kind} {count:,}" for kind, count in kinds.items()),
        f"Cardinality {summary.cardinality:.3f}, density {summary.density:.3f}, "
        f"{counted(summary.distinct_sets, 'label set')}",
        *(f"Note: {notice}" for notice in reading.notices(data)),
        f"\n{'rows':>9}   share  label",
    ]
    shown = frequencies[:_LISTED_LABELS]
    lines += [f"{rows:9,}  {share:6.1%}  {label}" for label, rows, share in shown.itertuples()]
    if rest := len(frequencies) - len(shown):
        lines.append(f"and {rest:,} more, which --json lists")
    console.write("\n".join(lines) + "\n")
