"""What `rulescope describe`, `fit`, `predict` and `export` do.

Only `fit` imports the learners, so the others need neither numba nor scikit-learn.
"""

import json
import os
import re
import sys
from argparse import Namespace
from collections import Counter
from collections.abc import Collection, Iterable
from dataclasses import asdict
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from mlcore import metrics
from mlcore.data import statistics
from mlcore.data.dataset import Dataset
from mlcore.data.errors import DataError
from mlcore.data.labels import Choice
from mlcore.data.loading import load_rows, open_source
from mlcore.data.notices import counted, named, quoted
from mlcore.data.splits import Split, hold_out
from mlcore.data.spreadsheets import to_csv
from mlcore.evaluation.inspection import PART_NAMES, Inspection
from mlcore.evolution.settings import OBJECTIVES, PARAMETERS, SEED
from mlcore.files import write_atomically
from mlcore.rules import exports
from mlcore.rules.ruleset import RuleSet
from mlcore.rules.storage import SavedModel

_LISTED_LABELS = 20


def describe(arguments: Namespace) -> None:
    data = _read(arguments)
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
        *(f"Note: {notice}" for notice in data.notices),
        f"\n{'rows':>9}   share  label",
    ]
    shown = frequencies[:_LISTED_LABELS]
    lines += [f"{rows:9,}  {share:6.1%}  {label}" for label, rows, share in shown.itertuples()]
    if rest := len(frequencies) - len(shown):
        lines.append(f"and {rest:,} more, which --json lists")
    _write("\n".join(lines) + "\n", None)


def fit(arguments: Namespace) -> None:
    output = _writable(arguments.output, arguments.file, arguments.test)
    seed = SEED.parse("The seed", str(arguments.seed))
    settings = {"random_state": seed} | _settings(arguments.set)
    data = _read(arguments)
    split = hold_out(data, share=0, seed=0)

    from mlcore.learners.registry import make_learner

    try:
        learner = make_learner(arguments.learner, **settings)
        learner.checked()
    except ValueError as error:
        raise DataError(str(error)) from error
    _print_notices(data)
    try:
        _show_progress("Preparing. The first run compiles the engine, which takes a while.")
        evolution = learner._start(data.X.iloc[split.train], data.Y.iloc[split.train])
        while evolution.generation < learner.generations:
            evolution.step()
            _show_progress(f"Generation {evolution.generation} of {learner.generations}")
        rules = learner._finish(evolution).rules_
    finally:
        _show_progress("")
    learner.save(output)
    size = f"{counted(len(rules), 'rule')} with {counted(rules.n_conditions, 'condition')}"
    _write(f"Saved {size} to {arguments.output}.\n\n{_score_table(rules, data, split)}\n", None)


def predict(arguments: Namespace) -> None:
    inputs = arguments.model, arguments.file
    output = _writable(arguments.output, *inputs) if arguments.output else None
    saved = SavedModel.load(arguments.model)
    rules = saved.rules
    data = load_rows(arguments.file, rules.used_columns, rules.labels, **_layout(arguments))
    if saved.classes is None:
        predicted = rules.predict(data.X)
    else:  # Each row has exactly one class.
        predicted = np.eye(len(rules.labels), dtype=int)[rules.predict_proba(data.X).argmax(axis=1)]
    table = pd.DataFrame(predicted, columns=list(rules.labels))
    _write(to_csv(table), output)
    _print_notices(data)


def export(arguments: Namespace) -> None:
    output = _writable(arguments.output, arguments.model) if arguments.output else None
    text = exports.export(SavedModel.load(arguments.model).rules, arguments.format, arguments.table)
    _write(text, output)


def _layout(arguments: Namespace) -> dict[str, Any]:
    return {key: vars(arguments)[key] for key in ("sheet", "header_row", "decimal", "day_first")}


def _read(arguments: Namespace) -> Dataset:
    source = open_source(arguments.file, arguments.test)
    columns = set(source.outline(sheet=arguments.sheet, header_row=arguments.header_row).columns)
    kinds: dict[str, Any] = _pairs("--kind", arguments.kind, "zip=category")
    return source.dataset(
        _label_choice(arguments.labels, columns),
        kinds=kinds,
        drop=_names(arguments.drop, columns),
        keep=_names(arguments.keep, columns),
        **_layout(arguments),
    )


def _label_choice(words: list[str], columns: Collection[str]) -> Choice | None:
    if len(words) != 1:
        return _names(words, columns) if words else None
    if re.fullmatch(r"[-+]?\d{1,18}", words[0]):
        return int(words[0])
    names = _names(words, columns)
    return names[0] if len(names) == 1 else names


def _names(words: Iterable[str], columns: Collection[str]) -> list[str]:
    """Split words at commas, unless the comma is part of a column's name."""
    parts = (part for word in words for part in ([word] if word in columns else word.split(",")))
    return [part.strip() for part in parts if part.strip()]


def _pairs(flag: str, words: Iterable[str], example: str) -> dict[str, str]:
    pairs = {}
    for word in words:
        name, _, value = word.rpartition("=")
        if not name:
            raise DataError(f"{flag} takes pairs such as {example}, not {quoted(word)}.")
        pairs[name] = value
    return pairs


def _settings(words: Iterable[str]) -> dict[str, Any]:
    known = {**PARAMETERS, "n_jobs": SEED._replace(limits=(-1024, 1024)), "random_state": SEED}
    settings = {}
    for name, text in _pairs("--set", words, "generations=50").items():
        if name not in known:
            raise DataError(f"There is no parameter {quoted(name)}. Use {named(list(known), 99)}.")
        settings[name] = known[name].parse(name, text)
    if settings.get("n_jobs") == 0:
        raise DataError("n_jobs must be a number of threads, or -1 for all.")
    return settings


def _score_table(rules: RuleSet, data: Dataset, split: Split) -> str:
    tried, columns = Inspection(rules, data, split), dict[tuple[str, str], Any]()
    for part in tried.parts:
        rows = counted(len(getattr(split, part)), f"{PART_NAMES[part]} row")
        columns[rows, "rules"] = [tried.score(key, part) for key in OBJECTIVES]
        columns[rows, "baseline"] = [*map(tried.baseline_scores(part).get, OBJECTIVES)]
    table = pd.DataFrame(columns, index=[metrics.METRICS[key].title for key in OBJECTIVES])
    lines = [table.to_string(float_format="{:.3f}".format, col_space=10), ""]
    lines.append("The baseline always predicts the commonest labels.")
    if not len(split.test):
        lines.append("Scores on training rows flatter the rules. Give --test FILE for fair ones.")
    return "\n".join(lines)


def _writable(name: str, *inputs: str | None) -> Path:
    """Refuse an output that cannot be written before any work is spent on it."""
    path = Path(os.path.realpath(name))
    if path.exists() and not path.is_file():
        raise DataError(f"{name} is not a regular file. Give -o a file's name.")
    if not path.parent.is_dir() or not os.access(path.parent, os.W_OK):
        raise DataError(f"{name} cannot be written: its folder is missing or read-only.")
    if path in (Path(os.path.realpath(given)) for given in inputs if given):
        raise DataError(f"{name} is an input too, and would be lost. Give -o another name.")
    return path


def _write(text: str, path: Path | None) -> None:
    content = text.encode(errors="replace")
    if path is None:
        sys.stdout.buffer.write(content)
    else:
        write_atomically(path, content)


def _print_notices(data: Dataset) -> None:
    for notice in data.notices:
        print(f"Note: {notice}", file=sys.stderr)


def _show_progress(text: str) -> None:
    if sys.stderr.isatty():
        print(f"\r{text:<70}\r", end="", file=sys.stderr, flush=True)
