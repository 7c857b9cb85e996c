"""Every run on disk: a folder for each owner, and in it one for each run."""

import io
import itertools
import re
import shutil
import threading
import zipfile
from contextlib import suppress
from dataclasses import replace
from datetime import UTC, datetime
from pathlib import Path
from typing import NamedTuple
from weakref import WeakKeyDictionary, WeakValueDictionary

from mlcore.data.formats import archives
from mlcore.evolution.state import SEARCH, State
from mlcore.rules.ruleset import RuleSet
from mlcore.runs.jobs.memory_limit import check_run
from mlcore.runs.jobs.queue import Queue, errand
from mlcore.runs.jobs.run import Run
from mlcore.runs.record import LONGEST_NAME, Record, is_in_format_1
from mlcore.runs.storage import run_files
from mlcore.runs.storage.desk import Desk
from mlcore.runs.storage.upgrades.run_1 import migration
from mlcore.runs.subject import Reader, Subject
from mlcore.support.atomic_write import cached_by_stamp, write_atomically
from mlcore.support.errors import DataError
from mlcore.support.limits import check_size

_ID = re.compile("[0-9a-f]{24}")
_NO_SUCH_RUN = "That run cannot be opened: it was deleted or replaced, or is not shared with you."


class Entry(NamedTuple):
    """A line of the list of runs. A damaged one has no record, and says why."""

    id: str
    record: Record | None
    status: str
    fault: str = ""


class Store:
    """Only its owner may list or delete a run, or open one that is not shared."""

    def __init__(self, home: Path, queue: Queue, quota: int | None = None) -> None:
        self.queue, self._root, self._quota = queue, home / "runs", quota
        self._desks: WeakValueDictionary[str, Desk] = WeakValueDictionary()
        self._open: WeakValueDictionary[str, Run] = WeakValueDictionary()
        self._unsaved: dict[str, Run] = {}
        """Each owner's latest run that the disk refused, which would otherwise be forgotten."""
        self._written: WeakKeyDictionary[Run, dict[str, object]] = WeakKeyDictionary()
        """The stamps of each run's files, as the disk has them."""
        self._serials, self._last_serial = itertools.count(), WeakKeyDictionary[Run, int]()
        self._lock = threading.Lock()
        for draft in [*self._root.glob("*/.*.part"), *self._root.glob("*/*/.*.part")]:
            with suppress(OSError):  # A killed server was writing it.
                shutil.rmtree(draft) if draft.is_dir() else draft.unlink()

    def desk(self, owner: str) -> Desk:
        with self._lock:
            return self._desks.setdefault(owner, Desk(self._root / owner, self._quota))

    def new(self, owner: str, record: Record, subject: Subject) -> Run:
        """Return a run that has yet to be started. One without a name is given a number."""
        check_run(record, subject)
        self.desk(owner).check_room()
        if not record.name:
            names = (entry.record.name for entry in self.entries(owner) if entry.record)
            numbers = (int(name[4:]) for name in names if re.fullmatch(r"Run \d{1,9}", name))
            record.name = f"Run {1 + max(numbers, default=0)}"
        return self._adopt(Run(record, subject, self.queue, owner))

    def open(self, run_id: str, asker: str | None = None) -> Run:
        if (run := self._open.get(run_id)) is None:
            found = self._root.glob(f"*/{run_id}") if _ID.fullmatch(run_id) else iter(())
            if (folder := next(found, None)) is None:
                raise DataError(_NO_SUCH_RUN)
            record = _entry(folder / run_files.RECORD).record
            if asker not in (None, folder.parent.name) and not (record and record.is_shared):
                raise DataError(_NO_SUCH_RUN)
            run = self._load(folder)
        if asker is not None and not run.is_open_to(asker):
            raise DataError(_NO_SUCH_RUN)
        return run

    def entries(self, owner: str) -> list[Entry]:
        """List an owner's runs, the latest first."""
        own = self._open_runs(owner)
        entries = {run.id: Entry(run.id, run.record, run.status) for run in own if run.model.editor}
        for folder in (self._root / owner).glob("*"):
            if _ID.fullmatch(folder.name) and folder.name not in entries:
                if migration.has_edits(folder):  # Its record describes the unedited rules.
                    with suppress(DataError):
                        self._load(folder)
                entries[folder.name] = _entry(folder / run_files.RECORD)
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
        self._remove(folder)

    def export(self, run_id: str) -> bytes:
        """Return a run as one zip file. It is made from memory, so a full disk does not matter."""
        run = self.open(run_id)
        with run.history.lock:
            parts = run_files.pack(run)
        with zipfile.ZipFile(content := io.BytesIO(), "w", zipfile.ZIP_DEFLATED) as zipped:
            for name, write in run.subject.data_files().items():
                zipped.writestr(name, write())
            for name, part in parts.items():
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
        self.desk(owner).check_room(len(content))
        with errand(self.queue, owner):
            check_size(name, archives.stated_size(archives.File(name, content)))
            run, _ = self._unpack(zipped.read, name, owner)
            check_run(run.record, run.subject)
            with run_files.blaming(run_files.STATE, name):
                run.history.engine()
        record = run.record
        record.name, record.is_shared = f"{record.name[: LONGEST_NAME - 11]} (imported)", False
        record.created = datetime.now(UTC)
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
        run.history.state = State(state.seed, state.checksum, state.vocabulary, state.terms)
        run.pace = pace
        if old.search == SEARCH:  # Or else they would be edits of rules that it may not find.
            run.model.edits = original.model.edits.copy()
        run.resume()
        return run

    def _load(self, folder: Path) -> Run:
        run, is_old = self._unpack(_reader(folder), "The run", folder.parent.name)
        run.id = folder.name
        if not is_old:
            self._written[run] = {name: part.stamp for name, part in run_files.pack(run).items()}
        (run := self._adopt(run)).save()
        return run

    def _unpack(self, read: Reader, title: str, owner: str) -> tuple[Run, bool]:
        with run_files.blaming(run_files.RECORD, title):
            is_old = is_in_format_1(read(run_files.RECORD))
        return (migration if is_old else run_files).unpack(read, title, self.queue, owner), is_old

    def _adopt(self, run: Run) -> Run:
        run.saver = self._save
        with self._lock:
            return self._open.setdefault(run.id, run)

    def _folder(self, owner: str, run_id: str) -> Path:
        if not _ID.fullmatch(run_id):
            raise DataError("That is not a run's id.")
        return self._root / owner / run_id

    def _save(self, run: Run) -> None:
        with run.history.lock:
            parts, serial = run_files.pack(run), next(self._serials)
        state = parts[run_files.STATE]
        if self._written.get(run, {}).get(run_files.STATE) != state.stamp:
            content = state.content()  # This may take long, and a job may wait for its turn in it.
            parts[run_files.STATE] = state._replace(content=lambda: content)
        with run.history.lock:
            if serial >= self._last_serial.get(run, 0):  # Or else a later save has overtaken it.
                self._write(run, parts)
                self._last_serial[run] = serial

    def _write(self, run: Run, parts: dict[str, run_files.Part]) -> None:
        folder, desk = self._folder(run.owner, run.id), self.desk(run.owner)
        # A new folder gets its name only once it is whole.
        target = folder if folder.exists() else folder.with_name(f".{folder.name}.part")
        written = self._written.get(run, {}) if target == folder else {}
        try:
            with desk.data.lock:
                if not written:
                    desk.data.add(run.subject)
                target.mkdir(parents=True, exist_ok=True)
                for name, part in parts.items():
                    if name not in written or written[name] != part.stamp:
                        write_atomically(target / name, part.content())
                for name in migration.OWN_FILES:
                    (target / name).unlink(missing_ok=True)
                if target != folder:
                    target.rename(folder)
        except OSError:
            if target != folder:
                shutil.rmtree(target, ignore_errors=True)
            if not run.is_deleted:
                self._unsaved[run.owner] = run
            raise
        self._written[run] = {name: part.stamp for name, part in parts.items()}
        if self._unsaved.get(run.owner) is run:
            del self._unsaved[run.owner]
        if run.is_deleted:
            self._remove(folder)

    def _remove(self, folder: Path) -> None:
        """Take a run off the list in one step, so that a crash leaves no half of it."""
        with suppress(FileNotFoundError):
            shutil.rmtree(folder.rename(folder.with_name(f".{folder.name}.gone.part")), True)
        # The try that replaces this one may not be stored yet, but needs the same data.
        owner = folder.parent.name
        self.desk(owner).data.remove_unused([run.subject for run in self._open_runs(owner)])

    def _open_runs(self, owner: str) -> list[Run]:
        with self._lock:
            return [run for run in self._open.values() if run.owner == owner]


def _reader(folder: Path) -> Reader:
    return lambda name: ((folder.parent if "/" in name else folder) / name).read_bytes()


@cached_by_stamp
def _entry(record_file: Path) -> Entry:
    folder = record_file.parent
    try:
        record = run_files.read_record(_reader(folder), f"The run {folder.name[:6]}")
    except DataError as error:
        return Entry(folder.name, None, "damaged", str(error))
    return Entry(folder.name, record, record.status)
