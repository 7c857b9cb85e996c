"""All that one browser tab has chosen. It knows nothing of Streamlit."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from typing import Any, NamedTuple, TypeVar

from mlcore.data.origin import Origin
from mlcore.data.samples import list_samples
from mlcore.evolution.settings import Settings
from mlcore.runs.editing.editor import Edit, RuleEditor
from mlcore.runs.jobs.label_check import LabelCheck
from mlcore.runs.jobs.run import Run
from mlcore.runs.record import Record
from mlcore.runs.storage.choices import Choices
from mlcore.runs.storage.entries import Entry
from mlcore.runs.storage.gate import Gate
from mlcore.runs.storage.kept_files import ModelFile, RowsFile
from mlcore.runs.storage.latest_study import LatestStudy
from mlcore.runs.storage.uploads import RefusedUpload, Revision, Upload
from mlcore.runs.stored import DamagedError, GoneError, Stored
from mlcore.runs.subject import Subject
from mlcore.support.errors import DataError
from pages.state.fair_lock import FairLock
from pages.state.parameters import Chosen

PACES = {"Slow": 1.0, "Easy to watch": 0.15, "Fastest": 0.0}
USUAL_PACE = "Easy to watch"

Standing = TypeVar("Standing", Choices, LatestStudy)


class Pick(NamedTuple):
    """What is open beside the list: a rule as it stands under a label, or with 0, that label."""

    number: int = 0
    label: str | None = None


class Deletion(NamedTuple):
    """What the tab has just deleted, and offers to bring back."""

    entries: list[Entry]
    were_in_use: list[Stored]


class Told(NamedTuple):
    """The errors and the notices that are on screen."""

    messages: tuple[str, ...] = ()
    notices: tuple[str, ...] = ()


class InUse(NamedTuple):
    """The data, the settings and the model of a tab, to go back to."""

    subject: Subject
    upload: Upload | None
    chosen: Chosen
    run: Run | None
    model_file: ModelFile | None
    new_rows: RowsFile | None

    @classmethod
    def of(cls, visit: "Visit") -> "InUse":
        return cls(*(getattr(visit, name) for name in cls._fields))

    def restore(self, visit: "Visit") -> None:
        visit.use(self.subject, self.upload)
        visit.set_run(self.run)
        visit.chosen, visit.model_file, visit.new_rows = self.chosen, self.model_file, self.new_rows


class _GuestsCopy(NamedTuple):
    """A shared run's rules, tried on what a guest may have of its data."""

    editor: RuleEditor
    follows: RuleEditor | None
    """The owner's editor that it mirrors, until the guest tries an edit."""


def first_subject() -> Subject:
    return Subject.of(Origin.of_sample(next(iter(list_samples()))))


@dataclass(eq=False)
class Visit:
    gate: Gate
    subject: Subject = field(default_factory=first_subject)
    """What the next run will learn from. The current run keeps the data that it was started on."""
    upload: Upload | None = None
    """Where that is stored. A plain sample has no upload, nor has an earlier run's reading."""
    failure: RefusedUpload | None = None
    damaged_uploads: set[str] = field(default_factory=set)
    """The ids of those whose data has turned out to be damaged, which a list cannot tell."""
    widget_edition: int = 0
    """Part of the keys of uploaders and pickers of data. Raising it makes them start afresh."""
    label_check: LabelCheck | None = None
    """The search for suspect labels that the tab last showed, which this keeps in memory."""
    chosen: Chosen = field(default_factory=Chosen)
    is_live: bool = False
    pace: str = USUAL_PACE
    run: Run | None = None
    run_settings: Settings | None = None
    """The current run's, as the panel last took them over."""
    previous: Record | None = None
    """The run before the current one."""
    model_file: ModelFile | None = None
    """While there is one, the Rules and Predict pages use it instead of the run."""
    new_rows: RowsFile | None = None
    parent: Run | None = None
    """The run that the current one was learned again from, once it has been opened."""
    relearning: Run | None = None
    """A run that this tab has just begun with Learn again or Update, until it first rests."""
    before_update: InUse | None = None
    """What cancelling such an update goes back to."""
    set_aside: dict[str, str | None] = field(default_factory=dict)
    """The guidance for data that is no longer the current, by `Subject.source_digest`."""
    search: str = ""
    selected: Pick = field(default_factory=Pick)
    is_sent_to_rule: bool = False
    """Whether another page has picked that rule, and the Rules page has yet to open on it."""
    breakdown_by: str | None = None
    """The column that the Scores tab and the report divide the rows by, once one is chosen."""
    miss_cost: float | None = None
    """How many false alarms a miss is worth on the Decision tab, once that has been typed."""
    ticked: list[str] | None = None
    """The ids of the runs that are ticked on the Runs page, once the visitor has ticked any."""
    deletion: Deletion | None = None
    compared: str = ""
    """The current data, as the Compare page last saw it."""
    compared_uploads: dict[str, Upload] = field(default_factory=dict)
    """By id, those that the Compare page has read. They stay in memory while it is open."""
    page: str = ""
    lesson: str | None = None
    lesson_values: dict[str, dict[str, Any]] = field(default_factory=dict)
    messages: list[str] = field(default_factory=list)
    """Errors for the page that is being drawn, or else the next."""
    notices: list[str] = field(default_factory=list)
    """The same, of what is no error."""
    told: Told = field(default_factory=Told)
    remembered: dict[str, str] | None = None
    """The address as it was last stored. It is None until the visitor has arrived."""
    lock: FairLock = field(default_factory=FairLock)
    """Held by each action, and waited for by each drawing.

    Each click gets a thread of its own, even while the last one's is still reading a large file.
    Without the lock, the page would be drawn from a half-made change, and stay so.
    """
    _guests_copy: _GuestsCopy | None = None
    _standing: dict[str, Any] = field(default_factory=dict)

    @property
    def owner(self) -> str:
        return self.gate.visitor

    # The data.

    def use(self, subject: Subject, upload: Upload | None = None) -> None:
        """Make some data the current. Guidance is about its data, so it is swapped too."""
        before, now = self.subject.source_digest, subject.source_digest
        if now != before:
            self.set_aside[before] = self.chosen["guidance"]
            self.breakdown_by, self.miss_cost = None, None
            # With a test file more or less, or as half of a pair, it is still the same table.
            files = set(self.subject.origin.files.data_digests)
            if files.isdisjoint(subject.origin.files.data_digests):
                self.chosen = self.chosen.but({"guidance": self.set_aside.pop(now, None)})
        self.subject, self.upload = subject, upload
        self.widget_edition += 1
        if upload is not None:
            self.gate.see(upload)

    def subject_to_learn_from(self) -> Subject:
        """Return the current data, unless another tab has corrected it since this one showed it."""
        if self.upload is not None:
            self.gate.check_seen(self.upload)
        return self.subject

    # The run and the model.

    @property
    def own_run(self) -> Run | None:
        """The current run, if the visitor may change it."""
        return self.run if self.run and self.run.owner == self.owner else None

    def set_run(self, run: Run | None) -> None:
        self.run, self._guests_copy, self.selected = run, None, Pick()
        if run:
            self.gate.see(run)
            self.model_file, self.run_settings = None, run.record.settings

    @property
    def model_source(self) -> ModelFile | Run | None:
        return self.model_file or self.run

    @property
    def editor(self) -> RuleEditor | None:
        """The model in use. A model file has none while the current data lacks its columns."""
        if self.model_file:
            return self.model_file.editor(self.subject)
        if self.run is None or (owners := self.run.model.editor) is None:
            return None
        if self.own_run:
            return owners
        copy = self._guests_copy
        if copy is None or copy.follows not in (None, owners):
            copy = _GuestsCopy(owners.on(self.gate.subject_of(self.run)), follows=owners)
            self._guests_copy = copy
        return copy.editor

    def edit(self, source: ModelFile | Run, edit: Edit) -> None:
        """Apply an edit to the rules that it was made on, or say that they have changed."""
        if isinstance(source, ModelFile):
            with self.gate.changing(source):
                source.edit(edit, self.subject)
        elif source.owner == self.owner:
            with self.gate.changing(source):
                source.edit(edit)
        else:  # A guest may try edits, but on a copy that is not stored.
            self.gate.check(source)
            copy = self._guests_copy
            editor = copy.editor if copy and copy.follows is None else edit.seen
            self._guests_copy = _GuestsCopy(edit.applied_to(editor), follows=None)

    # What is stored.

    def standing(self, kind: type[Standing], key: str) -> Standing:
        """Return something of which each owner has one, such as the latest sweep. It may be new."""
        stored_id = kind.id_for(key)
        if stored_id not in self._standing:
            try:
                thing = self.gate.open(kind, stored_id)
            except (GoneError, DamagedError) as error:
                if isinstance(error, DamagedError):
                    self.messages.append(str(error))
                thing = self.gate.add(kind(self.owner, key))
            self.gate.see(thing)
            self._standing[stored_id] = thing
        return self._standing[stored_id]

    def lost(self) -> dict[Stored, str]:
        """Return what the tab holds but the gate no longer opens to it, each with the reason."""
        lost = {}
        for thing in filter(None, (self.run, self.upload, self.model_file, self.new_rows)):
            try:
                self.gate.check(thing)
            except GoneError as error:
                lost[thing] = str(error)
        return lost

    def let_go(self, things: list[Stored]) -> None:
        """Stop using some things. A shared run takes its data along."""
        if (run := self.run) in things:
            is_guests = self.own_run is None and self.upload is None
            if is_guests and run and self.subject.data is run.subject.for_others.data:
                self.use(first_subject())
            self.is_live = False  # Or else two tabs would go on replacing each other's tries.
            self.set_run(None)
        if self.upload in things:
            self.use(first_subject())
        if self.model_file in things:
            self.model_file = None
        if self.new_rows in things:
            self.new_rows = None

    def check(self) -> None:
        """Let go of what was deleted, or is no longer shared. This comes before every action.

        If the data has gone too, raise: the action was meant for that, not for what replaces it.
        """
        lost, subject = self.lost(), self.subject
        self.let_go(list(lost))
        if self.subject is not subject:
            raise GoneError(" ".join(lost.values()))
        self.messages += lost.values()

    def refresh(self, page: str) -> None:
        """Take up what other tabs have done. This comes before every drawing of a page."""
        self.told = Told()  # Or else a rerun in mid-drawing would bring back the last ones.
        if page != self.page:
            self.page, self.deletion, self.ticked, self.compared_uploads = page, None, None, {}
        with self.telling():
            self.check()
        for thing in filter(None, (self.run, self.model_file, self.new_rows)):
            self.gate.see(thing)
        if (upload := self.upload) and self.gate.see(upload):
            self.use(upload.subject, upload)
        if (failure := self.failure) and failure.corrects is not None:
            now = upload and Revision(upload.id, upload.revision)
            if failure.corrects != now:  # Its choices began as those of a reading that has gone.
                self.failure = None

    # What the visitor is told.

    def tell(self) -> Told:
        """Hand over the errors and notices that are waiting, each once, to be shown."""
        self.told = Told(
            messages=tuple(dict.fromkeys(self.messages)), notices=tuple(dict.fromkeys(self.notices))
        )
        self.messages.clear()
        self.notices.clear()
        return self.told

    def tell_again(self) -> None:
        """Keep what is on screen for the next drawing, if the visitor did not ask for that one."""
        self.messages[:0] = self.told.messages
        self.notices[:0] = self.told.notices

    @contextmanager
    def telling(self) -> Iterator[None]:
        """Tell the visitor why, if what is done inside is refused."""
        try:
            yield
        except DataError as error:
            self.messages.append(str(error))
        except OSError as error:
            self.messages.append(f"The disk refused that: {error.strerror}.")
