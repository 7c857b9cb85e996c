"""From the files of format 1 to a run, which is then stored like any other."""

import json
from contextlib import suppress
from pathlib import Path
from typing import Any

import numpy as np

from mlcore.data.encoding import encode_features
from mlcore.data.origin import Files
from mlcore.data.splits import Split
from mlcore.evolution.state import State
from mlcore.rules.bundle import pack_rules
from mlcore.rules.editing import Version
from mlcore.rules.model_file import SavedModel
from mlcore.rules.ruleset import RuleSet
from mlcore.runs.jobs.queue import Queue
from mlcore.runs.jobs.run import Run
from mlcore.runs.record import Record
from mlcore.runs.storage.run_files import blaming, read_model, read_record
from mlcore.runs.storage.upgrades.run_1 import binning, reading
from mlcore.runs.subject import Reader, Subject, stored_origin
from mlcore.support.npz import read_npz

OWN_FILES = DATA, STATE, VIEWS, EDITS = "data.npz", "state.npz", "views.npz", "edits.json"
"""No later format has these names, so they are whole until a later `run.json` is in place."""


def has_edits(folder: Path) -> bool:
    with suppress(OSError):
        return b"generation" in (folder / EDITS).read_bytes()
    return False


def unpack(read: Reader, title: str, queue: Queue, owner: str) -> Run:
    record, model = read_record(read, title), read_model(read, title)
    with blaming(DATA, title):
        run = Run(record, _subject(read_npz(1, read(DATA)), model.rules, record), queue, owner)
    history = run.history
    history.columns = model.rules.columns
    with blaming(STATE, title):
        history.take_up(_state(read_npz(1, read(STATE)), run.subject, record))
        record.n_inherited = len(record.progress)
        kept = range(record.n_inherited)[model.settings["generations"]]
        history.rules[kept] = pack_rules([model.rules])
        run.latest = history.look(kept)
        run.model.show(kept)
        record.chosen = kept if run.over and kept < record.generation else None
    with blaming(VIEWS, title):
        for name, view in read_npz(1, read(VIEWS)).items():
            history.restore(name, view)
    with blaming(EDITS, title):
        if "generation" in (edits := json.loads(read(EDITS))):
            _edit(run, edits)
    return run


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
    named = {f"vocabulary_{name}": part for name, part in vocabulary._asdict().items()}
    return State.from_arrays(saved | named)


def _edit(run: Run, edits: dict[str, Any]) -> None:
    def rules(model: Any) -> RuleSet:
        return SavedModel.from_json(json.dumps(model).encode(), "it").rules

    editor = run.model.editor_of(range(run.record.n_inherited)[edits["generation"]])

    def resize(size: int | None) -> None:
        if size is not None or editor.size is not None:
            rule_sets, recommended = editor.sizes
            editor.resize(recommended if size is None else min(max(size, 0), len(rule_sets) - 1))

    for own in edits["edited"]:
        resize(own["size"])
        off = tuple(zip(map(int, own["places"]), rules(own["off"]), strict=True))
        editor.draft.restore(Version(rules(own["model"]), off))
    resize(edits["size"])
    run.model.adopt(editor)
