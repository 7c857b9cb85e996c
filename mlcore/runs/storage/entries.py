"""The lines of a list of stored things, which are read without opening the things."""

import time
from collections.abc import Callable
from pathlib import Path
from typing import Any, NamedTuple

from mlcore.runs.jobs.run import Run
from mlcore.runs.record import Record
from mlcore.runs.storage import desk, run_files
from mlcore.runs.storage.desk import DeskItem
from mlcore.runs.storage.owner_folder import RUN_ID
from mlcore.runs.storage.subject_files import Reader
from mlcore.runs.stored import DamagedError, Stored


class Entry(NamedTuple):
    id: str
    title: str
    revision: int = 0
    time: float = 0.0
    """When a run was begun, or anything else was last changed, in seconds since 1970."""
    record: Record | None = None
    """A run's, unless it is damaged."""
    status: str = ""
    about: dict[str, Any] = {}  # noqa: RUF012
    """A desk item's."""
    fault: str = ""
    """Why it cannot be read."""

    @property
    def kind(self) -> str:
        return kind_of(self.id)

    @property
    def key(self) -> str:
        """A desk item's, as an address has it."""
        return self.id.partition("-")[2]


def kind_of(stored_id: str) -> str:
    return Run.kind if RUN_ID.fullmatch(stored_id) else stored_id.partition("-")[0]


def entry_of(thing: Stored) -> Entry | None:
    """Describe a thing in memory. A run is listed from its first rules on."""
    if isinstance(thing, DeskItem):
        return Entry(
            thing.id, thing.title, thing.revision, time.time(), about=thing.contents().about
        )
    assert isinstance(thing, Run)
    return None if thing.model.editor is None else _of_run(thing.id, thing.record, thing.status)


def read_entry(path: Path, run_reader: Callable[[], Reader]) -> Entry:
    """Describe a thing on the disk, by a desk item's file or by a run's record."""
    is_run = path.name == run_files.RECORD
    stored_id = path.parent.name if is_run else path.stem
    try:
        if is_run:
            record = run_files.read_record(run_reader(), f"The run {stored_id[:6]}")
            return _of_run(stored_id, record, record.status)
        title, revision, about = desk.read_heading(path, kind_of(stored_id))
        return Entry(stored_id, title, revision, _changed_at(path), about=about)
    except DamagedError as error:
        title = stored_id[:6] if is_run else path.name
        return Entry(stored_id, title, status="damaged", fault=str(error))


def _of_run(run_id: str, record: Record, status: str) -> Entry:
    return Entry(
        id=run_id,
        title=record.name,
        revision=record.revision,
        time=record.created.timestamp(),
        record=record,
        status=status,
    )


def _changed_at(path: Path) -> float:
    try:
        return path.stat().st_mtime
    except FileNotFoundError:  # Another tab has just deleted it.
        return 0.0
