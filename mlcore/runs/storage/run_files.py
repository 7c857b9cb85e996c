"""A run as files, and back. docs/runs.md describes the format."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import NamedTuple

from mlcore.evolution.state import State
from mlcore.rules.model_file import SavedModel
from mlcore.runs.jobs.queue import Queue
from mlcore.runs.jobs.run import Run
from mlcore.runs.record import VERSION, Record
from mlcore.runs.subject import Reader, Subject
from mlcore.support.errors import DataError
from mlcore.support.npz import as_array, read_npz, write_npz

SUBJECT, STATE, SHOWN, EDITS = "subject.npz", "evolution.npz", "shown.npz", "edits.npz"
RECORD, MODEL = "run.json", "model.json"


class Part(NamedTuple):
    stamp: object
    """Changes whenever the content does."""
    content: Callable[[], bytes]


def pack(run: Run) -> dict[str, Part]:
    """Return the files but the data's, in an order that may be cut short.

    Hold the lock for this. Their contents can be made later, without it.
    """
    history, editor, edits = run.history, run.model.editor, run.model.edits.copy()
    assert history.state is not None
    assert editor is not None
    generation, rules, record = history.state.generation, editor.rules, run.record.to_json()
    shown = history.shown()
    return {
        SUBJECT: Part(None, run.subject.to_npz),
        STATE: Part(generation, history.state.to_npz),
        SHOWN: Part(shown.keys(), lambda: write_npz(VERSION, shown)),
        EDITS: Part(edits, lambda: write_npz(VERSION, {str(n): as_array(edits[n]) for n in edits})),
        RECORD: Part(record, lambda: record),
        MODEL: Part(rules, lambda: history.saved_model(rules, editor.generation).to_whole_json()),
    }


def unpack(read: Reader, title: str, queue: Queue, owner: str) -> Run:
    """Open a run whole, or say which of its files is at fault. Errors call it `title`."""
    record = read_record(read, title)
    with blaming(SUBJECT, title):
        run = Run(record, Subject.from_npz(read(SUBJECT), read), queue, owner)
    history = run.history
    history.columns = read_model(read, title).rules.columns
    with blaming(STATE, title):
        history.take_up(State.from_npz(read(STATE)))
    with blaming(SHOWN, title):
        for name, view in read_npz(VERSION, read(SHOWN)).items():
            history.restore(name, view)
        run.latest = history.look(record.kept)
    with blaming(EDITS, title):
        run.model.edits = {
            int(n): own.tobytes() for n, own in read_npz(VERSION, read(EDITS)).items()
        }
        run.model.show(record.kept)
    return run


def read_record(read: Reader, title: str) -> Record:
    with blaming(RECORD, title):
        return Record.from_json(read(RECORD))


def read_model(read: Reader, title: str) -> SavedModel:
    with blaming(MODEL, title):
        return SavedModel.from_json(read(MODEL), "it")


@contextmanager
def blaming(name: str, title: str) -> Iterator[None]:
    try:
        yield
    except DataError as error:
        raise DataError(f"{title} cannot be opened ({name}): {str(error).rstrip('.')}.") from error
    except Exception as error:  # Damage can show as nearly any error of json, zipfile or numpy.
        raise DataError(f"{title} cannot be opened: its {name} is damaged or missing.") from error
