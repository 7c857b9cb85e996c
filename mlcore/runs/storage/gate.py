"""The one way from a visitor to what is stored.

Each tab has a gate. At the moment of each read or action it checks the visitor's right to the
thing. It also remembers the revision of each thing as the tab last showed it, so every action
names an id and a revision, and is refused if either is stale. The tab's own changes count as seen,
so quick clicks in one tab never make each other stale.
"""

import secrets
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from typing import TypeVar

from mlcore.rules.files.model_file import SavedModel
from mlcore.runs.jobs.run import Run
from mlcore.runs.storage import run_files
from mlcore.runs.storage.choices import Choices
from mlcore.runs.storage.entries import Entry
from mlcore.runs.storage.owner_folder import RUN_ID
from mlcore.runs.storage.store import GONE, Store
from mlcore.runs.stored import DamagedError, GoneError, StaleError, Stored
from mlcore.runs.subject import Subject

Thing = TypeVar("Thing", bound=Stored)

_LINKS = "links"
"""The key of the choices that hold, by run id, the links which a guest has followed."""


class Gate:
    def __init__(self, store: Store, visitor: str) -> None:
        self._store, self.visitor, self.queue = store, visitor, store.queue
        self._seen: dict[str, int] = {}
        """Revisions, by id."""
        self._links: dict[str, str] = {}
        """By id, the links to others' runs that this tab has opened."""

    # Reading.

    def open(self, kind: type[Thing], stored_id: str) -> Thing:
        """Open one of the visitor's own things."""
        return self._store.open(self.visitor, kind, stored_id)

    def open_run(self, link: str) -> Run:
        """Open one's own run by its id, or a shared one by its link.

        The link is remembered, so that from then on the guest's address too needs only the id.
        """
        run_id = match[0] if (match := RUN_ID.match(link)) else ""
        owner = self._store.owner_of(run_id)
        if owner == self.visitor:
            return self.open(Run, run_id)
        followed = self._followed_links()
        entry = self._store.entry(owner, run_id)
        record = entry and entry.record
        for given in (link, followed.values.get(run_id, "")):
            if record and record.share_key is not None and _same(given, run_id + record.share_key):
                run = self._store.open(owner, Run, run_id)
                self._links[run_id] = given
                self.check(run)
                self.overwrite(followed, followed.values | {run_id: given})
                return run
        raise GoneError(GONE)

    def check(self, thing: Stored) -> None:
        """Raise unless the visitor may read the thing at this moment."""
        if thing.is_deleted:
            raise GoneError(f"{thing.title} was deleted or replaced.")
        if thing.owner == self.visitor:
            return
        link = thing.link if isinstance(thing, Run) else None
        if link is None or link != self._links.get(thing.id):
            raise GoneError(f"{thing.title} is no longer shared.")

    def check_owner(self, thing: Stored) -> None:
        self.check(thing)
        if thing.owner != self.visitor:
            raise GoneError(f"{thing.title} is someone else's, so you cannot change it.")

    def subject_of(self, run: Run) -> Subject:
        """Return as much of a run's data as the visitor may have."""
        self.check(run)
        return run.subject if run.owner == self.visitor else run.subject.for_others

    def model_of(self, run_id: str) -> SavedModel:
        """Return the model of one's own run without opening its data, which may be damaged."""
        if run := self._store.in_use(self.visitor, run_id):
            assert isinstance(run, Run)
            self.check(run)
            if editor := run.model.editor:
                return run.history.saved_model(editor.rules, editor.generation)
        return run_files.read_model(self._store.run_reader(self.visitor, run_id), "The run")

    def entries(self, kind: type[Stored]) -> list[Entry]:
        """List the visitor's own things of a kind, the latest first."""
        return self._store.entries(self.visitor, kind.kind)

    def trash(self) -> list[Entry]:
        return self._store.entries(self.visitor, is_deleted=True)

    def unsaved(self) -> dict[Stored, str]:
        """Return the visitor's things that the disk has refused, each with the cause."""
        return self._store.unsaved.of(self.visitor)

    # Revisions.

    def see(self, thing: Stored | Entry) -> bool:
        """Note that the tab is about to show a thing. Return whether that is news to the tab."""
        revision = thing.revision
        is_news = self._seen.get(thing.id) != revision
        self._seen[thing.id] = revision
        return is_news

    def check_seen(self, thing: Stored | Entry) -> None:
        """Raise unless the tab has shown the thing as it now is."""
        if self._seen.get(thing.id) != thing.revision:
            raise StaleError(
                f"{thing.title} changed in another tab, so nothing was done. "
                "This page now shows the latest."
            )

    # Writing.

    def add(self, thing: Thing) -> Thing:
        """Keep a new thing of the visitor's from its first `save` on."""
        self.check_owner(thing)
        thing = self._store.add(thing)
        self.see(thing)
        return thing

    def check_room(self, incoming: int = 0) -> None:
        self._store.check_room(self.visitor, incoming)

    @contextmanager
    def changing(self, thing: Stored, regardless: bool = False) -> Iterator[None]:
        """Let the owner change a thing that the tab has shown as it is. Then it is stored.

        A change that can replace nobody's work may be made `regardless` of what the tab has shown.
        """
        with thing.lock:
            self.check_owner(thing)
            if not regardless:
                self.check_seen(thing)
            yield
            thing.revision += 1
            self.see(thing)
        thing.save()

    def overwrite(self, choices: Choices, values: dict[str, object]) -> None:
        """Store values that only say where the visitor was last, so that the last tab wins."""
        if values != choices.values:
            with self.changing(choices, regardless=True):
                choices.values = values

    def delete(self, ids: Sequence[str], regardless: bool = False) -> list[Entry]:
        """Move things to the trash: all of them, or if one has changed, none. Return them."""
        found = (self._store.entry(self.visitor, stored_id) for stored_id in ids)
        entries = [entry for entry in found if entry is not None]
        if not regardless:
            for entry in entries:
                self.check_seen(entry)
        for entry in entries:
            if entry.record and entry.record.is_shared:
                self._stop_sharing(entry.id)
            self._store.delete(self.visitor, entry.id)
        return entries

    def _stop_sharing(self, run_id: str) -> None:
        """A run may be deleted just to end its sharing, so restoring it must not share it again."""
        with suppress(DamagedError):  # A run that cannot be opened must still be deletable.
            run = self.open(Run, run_id)
            with self.changing(run, regardless=True):
                run.share(False)

    def restore(self, stored_id: str) -> None:
        if not any(self._store.entry(self.visitor, stored_id, gone) for gone in (True, False)):
            raise GoneError("It has been deleted for good since.")
        self._store.restore(self.visitor, stored_id)

    def erase(self, stored_id: str) -> None:
        """Delete for good what holds no work, such as a live try or a file with no edits."""
        self._store.erase(self.visitor, stored_id)

    def empty_trash(self, ids: Sequence[str]) -> None:
        """Delete for good those of some things that are still in the trash."""
        for entry in self.trash():
            if entry.id in ids:
                self.erase(entry.id)

    def try_saving_again(self) -> None:
        self._store.unsaved.try_again()

    def _followed_links(self) -> Choices:
        with suppress(GoneError, DamagedError):  # Following a link again makes up for damage.
            return self.open(Choices, Choices.id_for(_LINKS))
        return self.add(Choices(self.visitor, _LINKS))


def _same(given: str, secret: str) -> bool:
    return secrets.compare_digest(given.encode(errors="replace"), secret.encode(errors="replace"))
