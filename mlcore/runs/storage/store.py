"""Everything that a server keeps: opening, listing, saving and deleting it.

The store asks nobody's rights. Visitors reach it only through a `Gate`.
"""

import threading
from collections.abc import Callable
from contextlib import suppress
from functools import partial
from pathlib import Path
from typing import Any, TypeVar
from weakref import WeakValueDictionary

from mlcore.runs.jobs.queue import Queue, errand
from mlcore.runs.jobs.run import Run
from mlcore.runs.storage import desk, run_files, upgrades
from mlcore.runs.storage.desk import DeskItem
from mlcore.runs.storage.entries import Entry, entry_of, kind_of, read_entry
from mlcore.runs.storage.home import RUNS
from mlcore.runs.storage.owner_folder import RUN_ID, OwnerFolder
from mlcore.runs.storage.subject_files import Reader
from mlcore.runs.storage.unsaved import Unsaved
from mlcore.runs.stored import GoneError, Stored
from mlcore.support.atomic_write import cached_by_stamp
from mlcore.support.errors import DataError

Thing = TypeVar("Thing", bound=Stored)

# While the disk is full, each of an owner's runs stays in memory. This many is an afternoon's work.
MOST_UNSAVED = 20
GONE = "It was deleted or replaced, or is someone else's."


class Store:
    def __init__(self, home: Path, queue: Queue, quota: int | None = None) -> None:
        """`quota` is the bytes that each owner may fill."""
        self.queue, self._root, self._quota = queue, home / RUNS, quota
        self.unsaved = Unsaved()
        self._lock = threading.Lock()
        self._folders: WeakValueDictionary[str, OwnerFolder] = WeakValueDictionary()
        self._open: WeakValueDictionary[tuple[str, str], Stored] = WeakValueDictionary()
        """The one object in memory of each thing that is in use, by its owner and its id."""
        self._entry_in = cached_by_stamp(self._read_entry)
        for path in self._root.glob("*/"):
            with suppress(OSError):
                self._folder(path.name).remove_drafts()
                self._erase_expired(path.name)

    def add(self, thing: Thing) -> Thing:
        """Keep a new thing from its first `save` on. If its id is taken, return what has it."""
        folder = self._folder(thing.owner)
        self._trim_trash(thing.owner)
        if isinstance(thing, Run):
            return self._adopt(thing, run_files.RunWriter(folder))
        return self._adopt(thing, partial(desk.write_item, folder))

    def open(self, owner: str, kind: type[Thing], stored_id: str) -> Thing:
        thing = self.in_use(owner, stored_id)
        if thing is None and kind_of(stored_id) == kind.kind:
            thing = self._load(owner, kind, stored_id)
        if not isinstance(thing, kind) or thing.is_deleted:
            raise GoneError(GONE)
        return thing

    def in_use(self, owner: str, stored_id: str) -> Stored | None:
        """Return a thing if it is in memory."""
        with self._lock:
            return self._open.get((owner, stored_id))

    def owner_of(self, run_id: str) -> str:
        with self._lock:
            owners = [owner for owner, stored_id in self._open if stored_id == run_id]
        if not owners and RUN_ID.fullmatch(run_id):
            owners = [path.parent.name for path in self._root.glob(f"*/{run_id}")]
        if not owners:
            raise GoneError(GONE)
        return owners[0]

    def run_reader(self, owner: str, run_id: str) -> Reader:
        """Return a reader of a run's files as the disk has them."""
        folder = self._folder(owner)
        return folder.reader(folder.place_of(run_id))

    def entries(self, owner: str, kind: str | None = None, is_deleted: bool = False) -> list[Entry]:
        """List an owner's things of a kind, or of any, without opening them: the latest first."""
        if is_deleted:
            self._erase_expired(owner)
        in_memory = (thing.id for thing in self._things_in_memory(owner))
        ids = {*self._folder(owner).ids(is_deleted), *in_memory}
        wanted = (stored_id for stored_id in ids if kind in (None, kind_of(stored_id)))
        found = (self.entry(owner, stored_id, is_deleted) for stored_id in wanted)
        return sorted(filter(None, found), key=lambda entry: (-entry.time, entry.id))

    def entry(self, owner: str, stored_id: str, is_deleted: bool = False) -> Entry | None:
        thing = self.in_use(owner, stored_id)
        if isinstance(thing, Run) or (thing is not None and thing in self.unsaved):
            return entry_of(thing) if thing.is_deleted == is_deleted else None
        place = self._folder(owner).place_of(stored_id, is_deleted)
        if not place.exists():
            return None
        return self._entry_in(place / run_files.RECORD if place.is_dir() else place)

    def delete(self, owner: str, stored_id: str) -> None:
        """Move a thing to the trash. A run that is at work ends at once."""
        self._move(owner, stored_id, to_trash=True)

    def restore(self, owner: str, stored_id: str) -> None:
        self._move(owner, stored_id, to_trash=False)

    def erase(self, owner: str, stored_id: str) -> None:
        """Delete a thing for good, with any data that only it used."""
        folder = self._folder(owner)
        with folder.lock:
            with self._lock:
                thing = self._open.pop((owner, stored_id), None)
            if thing is not None:
                thing.saver, thing.is_deleted = None, True
                self.unsaved.forget(thing)
            folder.erase(stored_id)
        if isinstance(thing, Run):
            thing.abort()
        # The try that replaces this one may not be stored yet, but needs the same data.
        runs = (other for other in self._things_in_memory(owner) if isinstance(other, Run))
        folder.remove_unused_data([run.subject for run in runs])

    def check_room(self, owner: str, incoming: int = 0) -> None:
        """Refuse to take more bytes than fit. The trash does not count: it makes way."""
        if len(self.unsaved.of(owner)) >= MOST_UNSAVED:
            raise DataError("The disk has refused too much of your work. Free some space first.")
        if self._quota is None:
            return
        if (used := self._folder(owner).size_without_trash()) + incoming > self._quota:
            raise DataError(
                f"There is no room for that: you have used {used / 1e6:,.1f} of the "
                f"{self._quota / 1e6:,g} MB that this server keeps for each visitor. Export and "
                "delete runs on the Runs page, or remove uploads on the Data page."
            )

    def close(self) -> None:
        """Store all that the disk lacks, as the server ends. A job at work stays "interrupted"."""
        self.unsaved.try_again()
        with self._lock:
            things = list(self._open.values())
        for thing in things:
            if thing.is_at_work:
                thing.save()

    def _folder(self, owner: str) -> OwnerFolder:
        with self._lock:
            is_new = owner not in self._folders
            folder = self._folders.setdefault(owner, OwnerFolder(self._root / owner))
            if is_new:  # Under the lock, so that nobody meets the desk half converted.
                upgrades.upgrade_desk(folder)
        return folder

    def _things_in_memory(self, owner: str) -> list[Stored]:
        with self._lock:
            return [thing for thing in self._open.values() if thing.owner == owner]

    def _adopt(self, thing: Thing, write: Callable[[Any], None]) -> Thing:
        thing.saver = partial(self.unsaved.attempt, write)
        with self._lock:
            return self._open.setdefault((thing.owner, thing.id), thing)  # type: ignore[return-value]

    def _load(self, owner: str, kind: type[Stored], stored_id: str) -> Stored:
        folder = self._folder(owner)
        place = folder.place_of(stored_id)
        if not place.exists():
            raise GoneError(GONE)
        thing: Stored
        write: Callable[[Any], None]
        if issubclass(kind, DeskItem):
            thing, write = desk.read_item(folder, kind, stored_id), partial(desk.write_item, folder)
        else:
            read, is_on_disk = self._upgraded(folder, place)
            thing = run = run_files.unpack(read, "The run", self.queue, owner)
            run.id = stored_id
            write = run_files.RunWriter(folder, run if is_on_disk and not run.repairs else None)
        with folder.lock:
            if not place.exists():  # It was deleted while it was being read.
                raise GoneError(GONE)
            thing = self._adopt(thing, write)
        if isinstance(thing, Run):
            thing.save()  # It may have been repaired.
        return thing

    def _upgraded(self, folder: OwnerFolder, place: Path) -> tuple[Reader, bool]:
        """Return a reader of a run in today's format, and whether the disk has it so."""
        turn = partial(errand, self.queue, folder.path.name)
        return upgrades.upgrade_run(folder, place, turn)

    def _read_entry(self, path: Path) -> Entry:
        """`path` is a desk item's file, or a run's record."""
        owner = path.relative_to(self._root).parts[0]
        return read_entry(path, lambda: self._upgraded(self._folder(owner), path.parent)[0])

    def _move(self, owner: str, stored_id: str, to_trash: bool) -> None:
        folder = self._folder(owner)
        with folder.lock:
            folder.move(stored_id, to_trash)
            if thing := self.in_use(owner, stored_id):
                thing.is_deleted = to_trash
        if isinstance(thing, Run) and to_trash:
            thing.abort()

    def _trim_trash(self, owner: str) -> None:
        """While an owner is over the quota, erase what is oldest in the trash."""
        if self._quota is None:
            return
        folder = self._folder(owner)
        for entry in reversed(self.entries(owner, is_deleted=True)):
            if folder.size() <= self._quota:
                return
            self.erase(owner, entry.id)

    def _erase_expired(self, owner: str) -> None:
        for stored_id in self._folder(owner).expired():
            self.erase(owner, stored_id)
