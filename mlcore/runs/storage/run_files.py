"""A run as files, and back. docs/architecture.md describes the format."""

import io
import itertools
import json
import shutil
import zipfile
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import replace
from typing import NamedTuple

from mlcore.evaluation.checking.records import record_of
from mlcore.learners.update.earlier_model import EarlierModel
from mlcore.rules.editing import Version
from mlcore.rules.files.bundle import pack_rules
from mlcore.rules.files.model_file import SavedModel
from mlcore.rules.ruleset import RuleSet
from mlcore.runs.editing.stored_edits import unpack_edits
from mlcore.runs.jobs.queue import Queue
from mlcore.runs.jobs.run import Run
from mlcore.runs.record import ARRAYS_VERSION, VERSION, Record
from mlcore.runs.storage.owner_folder import OwnerFolder
from mlcore.runs.storage.subject_files import (
    Reader,
    blaming,
    data_files,
    read_subject,
    write_subject,
)
from mlcore.runs.stored import DamagedError
from mlcore.support.npz import as_array, check_version, read_npz, write_npz

SUBJECT, STATE, SHOWN, EDITS = "subject.npz", "evolution.npz", "shown.npz", "edits.npz"
EARLIER, RECORD, MODEL = "earlier.json", "run.json", "model.json"
NAMES = SUBJECT, EARLIER, STATE, SHOWN, EDITS, RECORD, MODEL
"""In the order in which they are written. Wherever a crash cuts that short, the run opens."""


class RunFile(NamedTuple):
    stamp: object
    """Changes whenever the content does."""
    content: Callable[[], bytes]


def pack(run: Run, for_export: bool = False) -> dict[str, RunFile]:
    """Return a run's own files as they stand. Their contents are made only when asked for."""
    history = run.history
    # Counting a track record takes about as long as a live try, which the next one will replace.
    has_track_record = for_export or not run.record.is_try
    with history.lock:
        editor, edits, record = run.model.editor, run.model.edits.copy(), run.record.to_json()
        state, shown = history.state, history.shown()
    assert editor is not None

    def write_edits() -> bytes:
        return write_npz(ARRAYS_VERSION, {str(n): as_array(packed) for n, packed in edits.items()})

    def write_model() -> bytes:
        saved = history.saved_model(editor.rules, editor.generation)
        track_record = record_of(editor.current, history.earlier) if has_track_record else None
        return replace(saved, track_record=track_record).to_whole_json()

    parts = {
        SUBJECT: RunFile(None, lambda: write_subject(run.subject)),
        SHOWN: RunFile(shown.keys(), lambda: write_npz(ARRAYS_VERSION, shown)),
        EDITS: RunFile(edits, write_edits),
        RECORD: RunFile(record, lambda: record),
        MODEL: RunFile((editor.rules, has_track_record), write_model),
    }
    if state is not None:  # Or else it was damaged, and has not been needed since.
        parts[STATE] = RunFile(state.generation, state.to_npz)
    if earlier := history.earlier:
        parts[EARLIER] = RunFile(None, lambda: _write_earlier(earlier))
    return {name: parts[name] for name in NAMES if name in parts}


def export(run: Run) -> bytes:
    """Return a run as one zip file, with no more of its data than `Subject.for_others`.

    It is made from memory, so a full disk does not matter.
    """
    subject = run.subject.for_others
    with run.history.lock:
        writers = {name: part.content for name, part in pack(run, for_export=True).items()}
        record = replace(run.record, share_key=None, parent="", revision=0).to_json()
    writers |= {SUBJECT: lambda: write_subject(subject), RECORD: lambda: record}
    with zipfile.ZipFile(content := io.BytesIO(), "w", zipfile.ZIP_DEFLATED) as zipped:
        for name, write in (data_files(subject) | writers).items():
            zipped.writestr(name, write())
    return content.getvalue()


class RunWriter:
    """Keeps one run's folder up to date, and writes only the files that have changed."""

    def __init__(self, folder: OwnerFolder, as_on_disk: Run | None = None) -> None:
        self._folder = folder
        parts = pack(as_on_disk) if as_on_disk else {}
        self._stamps = {name: part.stamp for name, part in parts.items()}
        """Of the files as the disk has them."""
        self._serials, self._last_serial = itertools.count(), 0

    def __call__(self, run: Run) -> None:
        if run.model.editor is None:  # A run is stored from its first rules on.
            return
        with run.history.lock:
            parts, serial = pack(run), next(self._serials)
        if STATE in parts and self._stamps.get(STATE) != parts[STATE].stamp:
            # This may take long, and a job may wait for its turn in it, so no lock is held.
            content = parts[STATE].content()
            parts[STATE] = parts[STATE]._replace(content=lambda: content)
        with self._folder.lock:
            is_overtaken, is_erased = serial < self._last_serial, run.saver is None
            if not (is_overtaken or is_erased):
                self._write(run, parts)
                self._last_serial = serial

    def _write(self, run: Run, parts: dict[str, RunFile]) -> None:
        place = self._folder.place_of(run.id, run.is_deleted)
        is_new = not place.exists()
        # A new folder gets its name only once it is whole.
        target = place.with_name(f".{place.name}.part") if is_new else place
        written = {} if is_new else self._stamps
        try:
            if not written:
                self._folder.add_data(run.subject)
            for name, part in parts.items():
                if name not in written or written[name] != part.stamp:
                    self._folder.write(target / name, part.content())
                    written[name] = part.stamp
            if is_new:
                target.rename(place)
        except OSError:
            if is_new:
                shutil.rmtree(target, ignore_errors=True)
            raise
        self._stamps = written


def unpack(read: Reader, title: str, queue: Queue, owner: str) -> Run:
    """Open a run, or say which of its files is at fault. Errors call it `title`.

    It needs its record and its data. Any other file that is damaged is made good from the rest, as
    far as that goes, and `Run.repairs` says so.
    """
    from mlcore.evolution.state import State  # It needs numba, which is slow to import.

    record = read_record(read, title)
    with blaming(SUBJECT, title):
        run = Run(record, read_subject(read(SUBJECT), read), queue, owner)
    history, kept, is_edited = run.history, record.kept, bool(record.edited)

    with _repairing(run, STATE, "Its population will be bred again when it is needed."):
        history.take_up(State.from_npz(read(STATE)))
    # `take_up` marks the record as interrupted if the stored population is ahead of it.
    run.state = record.status

    if record.is_update:
        with _repairing(run, EARLIER, "Its model is whole, but its changes cannot be listed."):
            history.earlier = _read_earlier(read(EARLIER), len(run.subject.data.Y))
        record.is_update = history.earlier is not None

    model: RuleSet | None = None
    with _repairing(run, MODEL, "It was written again from the other files."):
        model = read_model(read, title).rules
    with blaming(MODEL, title):
        history.columns = (
            history.trainer().path(0).recommended if model is None else model
        ).columns

    shown_is_lost = "Its model is whole. Other generations' rules will be worked out again."
    with _repairing(run, SHOWN, shown_is_lost):
        for name, view in read_npz(ARRAYS_VERSION, read(SHOWN)).items():
            history.restore(name, view)
    if kept not in history.rules and model is not None and not is_edited:
        history.rules[kept] = pack_rules([model])
    with blaming(SHOWN, title):
        run.latest = history.look(kept)

    edits = None
    with _repairing(run, EDITS, "Its model is whole, but its edits can be undone only as one."):
        edits = _read_edits(read(EDITS), run)
    with blaming(EDITS, title):
        run.model.edits = edits or {}
        run.model.show(kept)
        if edits is None and model is not None and is_edited:
            _take_as_edited(run, model)
    return run


def read_record(read: Reader, title: str) -> Record:
    with blaming(RECORD, title):
        return Record.from_json(read(RECORD))


def read_model(read: Reader, title: str) -> SavedModel:
    with blaming(MODEL, title):
        return SavedModel.from_json(read(MODEL), "it")


def _write_earlier(earlier: EarlierModel) -> bytes:
    return json.dumps({"version": VERSION} | earlier.to_json()).encode()


def _read_earlier(content: bytes, n_rows: int) -> EarlierModel:
    saved = json.loads(content)
    check_version(saved["version"], VERSION)
    return EarlierModel.from_json(saved, n_rows)


def _read_edits(content: bytes, run: Run) -> dict[int, bytes]:
    edits = {int(n): packed.tobytes() for n, packed in read_npz(ARRAYS_VERSION, content).items()}
    for packed in edits.values():
        unpack_edits(packed, run.history.columns)  # It raises if they are damaged.
    return edits


def _take_as_edited(run: Run, model: RuleSet) -> None:
    editor = run.model.editor
    assert editor is not None
    version = Version(model)
    run.model.adopt(editor.changed(lambda edited: edited.draft.restore(version)))


@contextmanager
def _repairing(run: Run, name: str, remedy: str) -> Iterator[None]:
    """If reading a file fails, note that and go on."""
    try:
        with blaming(name, run.title):
            yield
    except DamagedError as error:
        cause = error.__cause__
        if isinstance(cause, OSError | MemoryError) and not isinstance(cause, FileNotFoundError):
            raise  # The file may be sound, and a repair would overwrite it.
        run.repairs.append(f"The {name} of {run.title} was damaged. {remedy}")
