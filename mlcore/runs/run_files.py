"""A run as files, and back. docs/runs.md describes the format."""

import io
import json
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import replace
from typing import Any

import numpy as np

from mlcore.data.origin import Files, Origin
from mlcore.data.samples import list_samples
from mlcore.data.splits import Split
from mlcore.evolution.population import Census
from mlcore.evolution.state import State
from mlcore.rules.editing import Version
from mlcore.rules.model_file import SavedModel
from mlcore.rules.ruleset import RuleSet
from mlcore.runs.record import VERSION, Record
from mlcore.runs.run import Edits, Run, Subject
from mlcore.runs.scheduler import Queue
from mlcore.support.errors import DataError
from mlcore.support.limits import check_size

DATA, STATE, VIEWS = "data.npz", "state.npz", "views.npz"
MODEL, EDITS, RECORD = "model.json", "edits.json", "run.json"

Reader = Callable[[str], bytes]


def pack(run: Run, with_data: bool = True) -> Iterator[tuple[str, bytes]]:
    """Yield names and contents, in an order that may be cut short. Hold the run's lock."""
    assert run.state is not None
    assert run.latest is not None
    if with_data:
        yield DATA, _pack_subject(run.subject)
    yield STATE, run.state.to_npz()
    views = {f"census {generation}": view for generation, view in run.censuses.items()}
    views |= {f"labels {generation}": view for generation, view in run.label_f1.items()}
    yield VIEWS, _npz(views)
    yield MODEL, run.saved_model(run.latest.tried.rules, run.record.kept).to_json()
    yield EDITS, _pack_edits(run.edits)
    yield RECORD, run.record.to_json()


def unpack(read: Reader, title: str, queue: Queue, owner: str) -> Run:
    """Open a run whole, or say which of its files is at fault. Errors call it `title`."""
    record = read_record(read, title)
    with _reading(DATA, title):
        run = Run(record, _unpack_subject(read(DATA)), queue, owner)
    model = read_model(read, title)
    with _reading(STATE, title):
        state = State.from_npz(_bounded(read(STATE)))
        run.restore(state, model.rules, int(model.settings["generations"]))
    with _reading(VIEWS, title), np.load(io.BytesIO(_bounded(read(VIEWS)))) as saved:
        for name in set(saved) - {"version"}:
            kind, generation = name.split()
            view = saved[name].astype(np.float16)
            if kind == "census":
                run.censuses[int(generation)] = view.reshape(len(Census._fields), -1)
            else:
                run.label_f1[int(generation)] = view.reshape(run.data.Y.shape[1])
    with _reading(EDITS, title):
        run.edits = _unpack_edits(read(EDITS), run)
    return run


def read_record(read: Reader, title: str) -> Record:
    with _reading(RECORD, title):
        return Record.from_json(read(RECORD))


def read_model(read: Reader, title: str) -> SavedModel:
    with _reading(MODEL, title):
        return SavedModel.from_json(read(MODEL), "it")


@contextmanager
def _reading(name: str, title: str) -> Iterator[None]:
    try:
        yield
    except DataError as error:
        raise DataError(f"{title} cannot be opened ({name}): {str(error).rstrip('.')}.") from error
    except Exception as error:  # Damage can show as nearly any error of json, zipfile or numpy.
        raise DataError(f"{title} cannot be opened: its {name} is damaged or missing.") from error


def _npz(arrays: dict[str, Any]) -> bytes:
    np.savez_compressed(content := io.BytesIO(), version=VERSION, **arrays)
    return content.getvalue()


def _bounded(npz: bytes) -> bytes:
    with np.load(io.BytesIO(npz)) as saved:
        check_size("It", sum(member.file_size for member in saved.zip.infolist()))
    return npz


def _pack_subject(subject: Subject) -> bytes:
    origin, files = subject.origin, subject.origin.files
    about = {
        "data": list(files.data),
        "test": list(files.test),
        "choices": origin.choices,
        "sample": origin.sample and origin.sample.key,
        "share": origin.share,
        "by": origin.by,
    }
    contents = [*files.data.values(), *files.test.values()]
    arrays = {f"file {n}": np.frombuffer(content, np.uint8) for n, content in enumerate(contents)}
    return _npz({"about": json.dumps(about), **subject.split._asdict(), **arrays})


def _unpack_subject(content: bytes) -> Subject:
    with np.load(io.BytesIO(_bounded(content))) as saved:
        about = json.loads(str(saved["about"]))
        places = iter(range(len(saved)))
        data, test = (
            {str(name): saved[f"file {next(places)}"].tobytes() for name in about[part]}
            for part in ("data", "test")
        )
        split = Split(*(saved[part].astype(np.intp).ravel() for part in Split._fields))
    sample = list_samples().get(about["sample"])
    if sample and data != Origin.of_sample(sample.key).files.data:
        sample = None  # The run was made on another edition of it.
    share, by = min(max(float(about["share"]), 0), 0.5), about["by"] and str(about["by"])
    origin = Origin(Files(data, test), dict(about["choices"]), sample, share, by)
    return Subject(origin, origin.read(), split)


def _pack_edits(edits: Edits | None) -> bytes:
    def plain(rules: RuleSet) -> Any:
        return json.loads(SavedModel(rules).to_json())

    document: dict[str, Any] = {"version": VERSION}
    if edits:
        document |= {"generation": edits.generation, "size": edits.size}
        document["edited"] = [
            {
                "size": size,
                "model": plain(rules),
                "off": plain(replace(rules, rules=tuple(rule for _, rule in off))),
                "places": [place for place, _ in off],
            }
            for size, (rules, off) in edits.versions.items()
        ]
    return json.dumps(document).encode()


def _unpack_edits(content: bytes, run: Run) -> Edits | None:
    document = json.loads(content)
    if "generation" not in document:
        return None
    generation = range(run.record.generation + 1)[document["generation"]]
    look = run.look(generation)

    def rules(model: Any) -> RuleSet:
        return look.tried.of(SavedModel.from_json(json.dumps(model).encode(), "it").rules).rules

    def place(size: int | None) -> int | None:
        return None if size is None else min(max(int(size), 0), len(look.path) - 1)

    versions = {
        place(own["size"]): Version(
            rules(own["model"]), tuple(zip(map(int, own["places"]), rules(own["off"]), strict=True))
        )
        for own in document["edited"]
    }
    return Edits(generation, place(document["size"]), versions)
