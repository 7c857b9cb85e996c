"""From the files of format 1 to today's.

0.1.0 stored the rules of one generation, and the place of a chosen size. That size is worked out
here, once, as 0.1.0 did it. Generations that were never stored use today's selection.
"""

import json
from collections.abc import Iterator
from dataclasses import replace
from functools import partial
from typing import Any

import numpy as np

from mlcore.data.encoding import encode_features
from mlcore.data.origin import Files
from mlcore.data.splits import Split
from mlcore.evolution.lineage import UNKNOWN, random_births
from mlcore.evolution.state import State
from mlcore.evolution.task import Task
from mlcore.features.space import Blueprint
from mlcore.rules.editing import Version
from mlcore.rules.files.bundle import pack_rules
from mlcore.rules.files.model_file import SavedModel
from mlcore.rules.files.upgrades import NOT_IN_FORMAT_1
from mlcore.rules.numbering import Numbering
from mlcore.rules.ruleset import RuleSet
from mlcore.runs.editing.stored_edits import Steps, pack_edits
from mlcore.runs.jobs.queue import Queue
from mlcore.runs.jobs.run import Run
from mlcore.runs.record import Record
from mlcore.runs.storage import run_files
from mlcore.runs.storage.subject_files import Reader, blaming, data_files, stored_origin
from mlcore.runs.storage.upgrades import edits_1, run_2
from mlcore.runs.storage.upgrades.run_1 import (
    DATA,
    EDITS,
    STATE,
    VIEWS,
    binning,
    reading,
    selection,
)
from mlcore.runs.subject import Subject
from mlcore.selection.pool import Pool
from mlcore.selection.sizes import Sized
from mlcore.support.npz import read_npz


def converted(read: Reader, title: str) -> dict[str, bytes]:
    with blaming(run_files.RECORD, title):
        record = _record(json.loads(read(run_files.RECORD)))
    model = run_files.read_model(read, title)
    with blaming(DATA, title):
        subject = _subject(read_npz(1, read(DATA)), model.rules, record)
    run = Run(record, subject, Queue(slots=1))
    history = run.history
    history.columns = model.rules.columns
    with blaming(STATE, title):
        history.take_up(_state(read_npz(1, read(STATE)), subject, record))
        kept = range(len(record.progress))[model.settings["generations"]]
        history.rules[kept] = pack_rules([model.rules])
        record.chosen = kept if run.over and kept < record.generation else None
    with blaming(VIEWS, title):
        for name, view in read_npz(1, read(VIEWS)).items():
            history.restore(name, view)
    with blaming(EDITS, title):
        if "generation" in (edits := json.loads(read(EDITS))):
            kept = range(len(record.progress))[edits["generation"]]
            _take_edits(run, kept, edits)
        run.model.show(kept)
    writers = data_files(subject) | {n: part.content for n, part in run_files.pack(run).items()}
    return {name: write() for name, write in writers.items()}


def _record(saved: dict[str, Any]) -> Record:
    in_format_2 = saved | {
        "settings": NOT_IN_FORMAT_1 | saved["settings"],
        "phases": _phases(saved["phases"]),
        "chosen": None,
        "edited": {},
        "script": {},
        "search": 1,
        "is_shared": True,  # Its links have always worked.
    }
    return Record.from_json(json.dumps(run_2.upgraded(in_format_2)).encode())


def _phases(saved: dict[str, Any]) -> dict[str, Any]:
    return {first: NOT_IN_FORMAT_1 | settings for first, settings in saved.items()}


def _subject(saved: dict[str, Any], rules: RuleSet, record: Record) -> Subject:
    about = json.loads(str(saved["about"]))
    contents = (saved[f"file {n}"].tobytes() for n in range(len(saved)))
    files = Files(*({str(n): next(contents) for n in about[part]} for part in ("data", "test")))
    origin = stored_origin(files, about)
    split = Split(*(saved[part].astype(np.intp).ravel() for part in ("train", "test")))
    return Subject(origin, reading.dataset(origin, rules, split, record.rows_checksum), split)


def _state(saved: dict[str, Any], subject: Subject, record: Record) -> State:
    features, settings = encode_features(subject.data.X.iloc[subject.split.train]), record.phases[0]
    vocabulary = binning.vocabulary(features, settings)
    if settings.genome == "formulas":
        variables, fills = binning.variables(features, vocabulary)
        vocabulary = vocabulary._replace(variables=variables, fills=fills)
    shape = saved["genomes"].shape[1:]
    added = {
        "phases": json.dumps(_phases(json.loads(str(saved["phases"])))),
        "births": random_births(UNKNOWN, len(saved["genomes"]), shape),
        "archive_births": random_births(UNKNOWN, len(saved["archive_genomes"]), shape),
        **Blueprint(terms={}, recipes={}, vocabulary=vocabulary).to_arrays(),
    }
    return State.from_arrays(saved | added)


def _take_edits(run: Run, generation: int, edits: dict[str, Any]) -> None:
    """0.1.0 kept each size's edited rules, and no steps. They become one step."""
    history = run.history
    places = [edits["size"], *(edited["size"] for edited in edits["edited"])]
    has_sizes = any(place is not None for place in places)
    if has_sizes or generation not in history.rules:
        trainer = history.trainer()
        n_comparisons = len(trainer.genome_kind.space.comparisons.holds)
        path = trainer.path(generation, partial(_select, n_comparisons))
        history.rules.setdefault(generation, pack_rules([path.recommended]))
        rule_sets, recommended = history.keep_sizes(path)
    else:
        rule_sets, recommended = [history.look(generation).tried.rules], 0

    def size_at(place: int | None) -> tuple[int | None, RuleSet]:
        place = recommended if place is None else min(max(place, 0), len(rule_sets) - 1)
        return None if place == recommended else place, rule_sets[place]

    steps_by_size: dict[int | None, Steps] = {}
    for edited in edits["edited"]:
        size, learned = size_at(edited["size"])
        steps_by_size[size] = [Version(learned), _version(edited)], 1
    chosen_size, learned = size_at(edits["size"])
    if steps_by_size or chosen_size is not None:
        steps_by_size[chosen_size] = steps_by_size.pop(chosen_size, ([Version(learned)], 0))
        run.model.edits[generation] = pack_edits(chosen_size, steps_by_size, Numbering())
        run.record.chosen = generation


def _version(edited: dict[str, Any]) -> Version:
    """Rules had no lasting numbers, so those that are off get the numbers of their places."""
    rules, off = (
        SavedModel.from_json(json.dumps(edited[name]).encode(), "it").rules
        for name in ("model", "off")
    )
    skipped = tuple(edits_1.numbers_left([int(place) for place in edited["places"]], len(rules)))
    free = [number for number in range(1, len(rules) + len(off) + 1) if number not in skipped]
    by_number = dict(zip([*free, *skipped], [*rules, *off], strict=True))
    return Version(replace(rules, rules=tuple(by_number[n] for n in sorted(by_number))), skipped)


def _select(n_comparisons: int, pool: Pool, task: Task) -> Iterator[Sized]:
    return selection.select(
        pool.covers, pool.lengths, pool.only_consequents, task.Y, n_comparisons, task.settings
    )
