"""Every run on disk: a folder for each owner, and in it one for each run and one for their data."""

import io
import re
import shutil
import threading
import time
import zipfile
from contextlib import suppress
from dataclasses import replace
from functools import lru_cache
from pathlib import Path
from typing import NamedTuple
from weakref import WeakKeyDictionary, WeakValueDictionary

from mlcore.evolution.state import SEARCH, State
from mlcore.rules.ruleset import RuleSet
from mlcore.runs import run_files
from mlcore.runs.format_1 import migration
from mlcore.runs.record import Record, is_in_format_1
from mlcore.runs.run import Run
from mlcore.runs.scheduler import Queue
from mlcore.runs.subject import DATA_FOLDER, Reader, Subject, data_files_in
from mlcore.support.atomic_write import write_atomically
from mlcore.support.errors import DataError
from mlcore.support.limits import check_size

_ID = re.compile("[0-9a-f]{24}")
_LEFTOVER_SECONDS = 3600


class Entry(NamedTuple):
    """A line of the list of runs. A damaged one has no record, and says why."""

    id: str
    record: Record | None
    status: str
    fault: str = ""


class Store:
    """Anyone who knows a run's id may open it. Only its owner may list or delete it."""

    def __init__(self, home: Path, queue: Queue) -> None:
        self.queue, self._root = queue, home / "runs"
        self._open: WeakValueDictionary[str, Run] = WeakValueDictionary()
        self._unsaved: dict[str, Run] = {}
        """Each owner's latest run that the disk refused, which would otherwise be forgotten."""
        self._written: WeakKeyDictionary[Run, dict[str, object]] = WeakKeyDictionary()
        """The stamps of each run's files, as the disk has them."""
        self._lock = threading.Lock()
        self._clear_leftovers()

    def new(self, owner: str, record: Record, subject: Subject) -> Run:
        """Return a run that has yet to be started. One without a name is given a number."""
        if not record.name:
            names = (entry.record.name for entry in self.entries(owner) if entry.record)
            numbers = (int(name[4:]) for name in names if re.fullmatch(r"Run \d{1,9}", name))
            record.name = f"Run {1 + max(numbers, default=0)}"
        return self._adopt(Run(record, subject, self.queue, owner))

    def open(self, run_id: str) -> Run:
        if run := self._open.get(run_id):
            return run
        found = self._root.glob(f"*/{run_id}") if _ID.fullmatch(run_id) else iter(())
        if (folder := next(found, None)) is None:
            raise DataError("There is no such run here. It may have been deleted or replaced.")
        run, is_old = self._unpack(_reader(folder), "The run", folder.parent.name)
        run.id = run_id
        if not is_old:
            self._written[run] = {name: part.stamp for name, part in run_files.pack(run).items()}
        (run := self._adopt(run)).save()
        return run

    def entries(self, owner: str) -> list[Entry]:
        """List an owner's runs, the latest first."""
        with self._lock:
            own = [run for run in self._open.values() if run.owner == owner]
        entries = {run.id: Entry(run.id, run.record, run.status) for run in own if run.model.editor}
        for folder in (self._root / owner).glob("*"):
            if _ID.fullmatch(folder.name) and folder.name not in entries:
                entries[folder.name] = _entry(folder, _stamp(folder / run_files.RECORD))
        return sorted(
            entries.values(), key=lambda e: -e.record.created.timestamp() if e.record else 0
        )

    def rules(self, owner: str, run_id: str) -> RuleSet:
        """Return a listed run's model without opening its data."""
        if (run := self._open.get(run_id)) and run.model.editor:
            return run.model.editor.rules
        return run_files.read_model(_reader(self._folder(owner, run_id)), "The run").rules

    def delete(self, owner: str, run_id: str) -> None:
        folder, run = self._folder(owner, run_id), self._open.get(run_id)
        if run is not None and run.owner == owner:
            run.discard()
            with self._lock:
                self._open.pop(run_id, None)
            if self._unsaved.get(owner) is run:
                del self._unsaved[owner]
        _remove(folder)
        self._remove_unused_data(owner)

    def export(self, run_id: str) -> bytes:
        """Return a run as one zip file. It is made from memory, so a full disk does not matter."""
        run = self.open(run_id)
        with (
            run.history.lock,
            zipfile.ZipFile(content := io.BytesIO(), "w", zipfile.ZIP_DEFLATED) as zipped,
        ):
            for name, write in run.subject.data_files().items():
                zipped.writestr(name, write())
            for name, part in run_files.pack(run).items():
                zipped.writestr(name, part.content())
        return content.getvalue()

    def take_in(self, owner: str, name: str, content: bytes) -> Run:
        """Add an exported run, under an id of its own. No name in the file is used as a path."""
        try:
            zipped = zipfile.ZipFile(io.BytesIO(content))
            zipped.getinfo(run_files.RECORD)
        except (zipfile.BadZipFile, KeyError, ValueError, NotImplementedError) as error:
            raise DataError(
                f"{name} is not an exported run, or is damaged. Export it again on the Runs page."
            ) from error
        check_size(name, sum(member.file_size for member in zipped.infolist()))
        run, _ = self._unpack(zipped.read, name, owner)
        with run_files.blaming(run_files.STATE, name):
            run.history.engine()
        self._adopt(run).save(for_good=True)
        return run

    def replay(self, owner: str, original: Run, pace: float = 0) -> Run:
        """Run a run again, with each of its changes at the same generation."""
        old, state = original.record, original.history.state
        assert state is not None
        settings = replace(old.phases[0], generations=old.generation)
        record = Record(f"Replay of {old.name}", old.learner, settings, old.seed)
        record.script, record.chosen = old.phases, old.chosen
        run = self.new(owner, record, original.subject)
        run.history.state, run.pace = State(state.seed, state.checksum, state.vocabulary), pace
        if old.search == SEARCH:  # Or else they would be edits of rules that it may not find.
            run.model.edits = original.model.edits.copy()
        run.resume()
        return run

    def _unpack(self, read: Reader, title: str, owner: str) -> tuple[Run, bool]:
        with run_files.blaming(run_files.RECORD, title):
            is_old = is_in_format_1(read(run_files.RECORD))
        return (migration if is_old else run_files).unpack(read, title, self.queue, owner), is_old

    def _adopt(self, run: Run) -> Run:
        run.saver = self._write
        with self._lock:
            return self._open.setdefault(run.id, run)

    def _folder(self, owner: str, run_id: str) -> Path:
        if not _ID.fullmatch(run_id):
            raise DataError("That is not a run's id.")
        return self._root / owner / run_id

    def _write(self, run: Run) -> None:
        folder = self._folder(run.owner, run.id)
        is_new = not folder.exists()
        # A new folder gets its name only once it is whole.
        target = _draft_of(folder) if is_new else folder
        try:
            target.mkdir(parents=True, exist_ok=True)
            written = {} if is_new else self._written.get(run, {})
            for name, write in run.subject.data_files().items() if not written else ():
                if not _is_sound(path := folder.parent / name, _stamp(path)):
                    path.parent.mkdir(exist_ok=True)
                    write_atomically(path, write())
            parts = run_files.pack(run)
            for name, part in parts.items():
                if name not in written or written[name] != part.stamp:
                    write_atomically(target / name, part.content())
            for name in migration.OWN_FILES:
                (target / name).unlink(missing_ok=True)
            if is_new:
                target.rename(folder)
        except OSError:
            shutil.rmtree(_draft_of(folder), ignore_errors=True)
            if run.saver:
                self._unsaved[run.owner] = run
            raise
        self._written[run] = {name: part.stamp for name, part in parts.items()}
        if self._unsaved.get(run.owner) is run:
            del self._unsaved[run.owner]
        if run.saver is None:  # It was deleted meanwhile.
            _remove(folder)
            self._remove_unused_data(run.owner)

    def _remove_unused_data(self, owner: str) -> None:
        """Nothing goes while some run's subject cannot be read: the data may be that run's."""
        root = self._root / owner
        with self._lock, suppress(Exception):
            own = (run for run in self._open.values() if run.owner == owner)
            used = {name for run in own for name in run.subject.data_files()}
            for path in root.glob(f"[!.]*/{run_files.SUBJECT}"):
                used.update(_data_files(path, _stamp(path)))
            for path in set(root.glob(f"{DATA_FOLDER}/*.npz")) - {root / name for name in used}:
                path.unlink()

    def _clear_leftovers(self) -> None:
        """Remove what a killed server was writing. A recent draft may be another server's."""
        for draft in [*self._root.glob("*/.*.part"), *self._root.glob("*/*/.*.part")]:
            with suppress(OSError):
                if time.time() - draft.stat().st_mtime > _LEFTOVER_SECONDS:
                    shutil.rmtree(draft) if draft.is_dir() else draft.unlink()


def _draft_of(folder: Path) -> Path:
    return folder.with_name(f".{folder.name}.part")


def _remove(folder: Path) -> None:
    """Take a run off the list in one step, so that a crash leaves no half of it."""
    with suppress(FileNotFoundError):
        shutil.rmtree(folder.rename(folder.with_name(f".{folder.name}.gone.part")), True)


def _reader(folder: Path) -> Reader:
    return lambda name: ((folder.parent if "/" in name else folder) / name).read_bytes()


def _stamp(path: Path) -> tuple[int, int] | None:
    with suppress(OSError):
        found = path.stat()
        return found.st_mtime_ns, found.st_size
    return None


@lru_cache(maxsize=1024)
def _is_sound(path: Path, _stamp: object) -> bool:
    with suppress(Exception), zipfile.ZipFile(path) as zipped:
        return zipped.testzip() is None
    return False


@lru_cache(maxsize=1024)
def _data_files(subject: Path, _stamp: object) -> list[str]:
    return data_files_in(subject.read_bytes())


@lru_cache(maxsize=1024)
def _entry(folder: Path, _stamp: object) -> Entry:
    try:
        record = run_files.read_record(_reader(folder), f"The run {folder.name[:6]}")
    except DataError as error:
        return Entry(folder.name, None, "damaged", str(error))
    return Entry(folder.name, record, record.status)
