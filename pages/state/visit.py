"""All that one browser tab has chosen. It knows nothing of Streamlit.

A `Visit` holds the tab's data, settings, run and files. The other modules of this package are
functions that act on it, one module for each subject.

Runs, uploads and files are *stored things*: all tabs share them, and another tab may change or
delete one at any time. So the visit reaches them through its `Gate`, and in three ways:

- `gate.see(thing)` notes the revision that the tab is about to show.
- `gate.check_seen(thing)` raises if the thing has changed since then.
- `gate.changing(thing)` makes the same check, and stores the change that is made inside it.
"""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Any, NamedTuple, TypeVar

from mlcore.data.origin import Origin
from mlcore.data.samples import list_samples
from mlcore.evolution.settings import Settings
from mlcore.runs.editing.editor import Edit, RuleEditor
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
from mlcore.support.parameters import Parameter
from pages.state.fair_lock import FairLock
from pages.state.parameters import ChosenSettings

if TYPE_CHECKING:  # Slow to import: see docs/architecture.md.
    from mlcore.runs.jobs.label_check import LabelCheck

MISS_COST = Parameter(
    group="",
    title="False alarms that one miss is worth",
    help="With 5, missing a row that has the label is as bad as flagging five that don't.",
    default=None,
    type=float,
    limits=(0.001, 1e6),
)
"""Declares `Visit.miss_cost`, for its field and for the address."""
PACES = {"Slow": 1.0, "Easy to watch": 0.15, "Fastest": 0.0}
"""The least seconds that a generation takes, so that a person can follow a quick run."""
USUAL_PACE = "Easy to watch"

Singleton = TypeVar("Singleton", Choices, LatestStudy)


class Pick(NamedTuple):
    """What is open beside the list on the Rules page: a rule under a label, or the label itself."""

    number: int = 0
    """The rule's `Rule.number`, or 0 for no rule."""
    label: str | None = None


class Deletion(NamedTuple):
    """What the tab has just deleted, and offers to bring back."""

    entries: list[Entry]
    were_in_use: list[Stored]
    """Those of them that the tab was using, and will use again after Undo."""


class Messages(NamedTuple):
    """What is shown at the top of a page."""

    errors: tuple[str, ...] = ()
    notices: tuple[str, ...] = ()


class InUse(NamedTuple):
    """A note of the data, the settings and the model that a tab is using, to go back to."""

    subject: Subject
    upload: Upload | None
    chosen: ChosenSettings
    run: Run | None
    model_file: ModelFile | None
    new_rows: RowsFile | None

    @classmethod
    def of(cls, visit: "Visit") -> "InUse":
        return cls(
            subject=visit.subject,
            upload=visit.upload,
            chosen=visit.chosen,
            run=visit.run,
            model_file=visit.model_file,
            new_rows=visit.new_rows,
        )

    def restore(self, visit: "Visit") -> None:
        # These two calls change the guidance and close the model file, so they come first.
        visit.set_data(self.subject, self.upload)
        visit.set_run(self.run)
        visit.chosen = self.chosen
        visit.model_file = self.model_file
        visit.new_rows = self.new_rows


class _GuestsCopy(NamedTuple):
    """The rules of a run that someone else has shared, on what a guest may see of its data."""

    editor: RuleEditor
    original: RuleEditor | None
    """The owner's editor that it was copied from. It is None once the guest has made an edit."""


def opening_subject() -> Subject:
    """Return the sample that the dashboard opens on."""
    first_sample = next(iter(list_samples()))
    return Subject.of(Origin.of_sample(first_sample))


@dataclass(eq=False)
class Visit:
    """The state of one tab. It lasts until a reload, after which `address.arrive` rebuilds it."""

    gate: Gate

    # The data. Change `subject` and `upload` only through `set_data`.
    subject: Subject = field(default_factory=opening_subject)
    """What the next run will learn from. The current run keeps the data that it was started on."""
    upload: Upload | None = None
    """Where the subject is stored. A plain sample has no upload, nor has an old run's data."""
    refused: RefusedUpload | None = None
    """Files that could not be read. The Data page shows them, and the subject stays as it was."""
    damaged_uploads: set[str] = field(default_factory=set)
    """The ids of uploads whose data turned out to be damaged. Listing them does not show that."""
    widget_edition: int = 0
    """Part of the keys of uploaders and pickers of data. Raising it makes them start afresh."""
    label_check: "LabelCheck | None" = None
    """The search for suspect labels that the tab last showed. Holding it keeps it in memory."""
    guidance_by_data: dict[str, str | None] = field(default_factory=dict)
    """The guidance for data that is no longer the current, by `Subject.source_digest`."""

    # The settings and the run. Change `run` only through `set_run`.
    chosen: ChosenSettings = field(default_factory=ChosenSettings)
    is_live: bool = False
    """Whether each change of a setting starts a new run. Such a run is called a *try*."""
    pace: str = USUAL_PACE
    run: Run | None = None
    run_settings: Settings | None = None
    """The run's settings when they were last copied to `chosen`, to tell what has changed since."""
    previous_record: Record | None = None
    """The record of the run before the current one, which charts show faintly behind it."""
    parent: Run | None = None
    """The run that the current one was learned again from, once it has been opened."""
    relearning: Run | None = None
    """A run that this tab has just begun with Learn again or Update, until it first rests."""
    before_update: InUse | None = None
    """What cancelling such an update goes back to."""

    # The Rules and Predict pages.
    model_file: ModelFile | None = None
    """While there is one, these pages use it instead of the run."""
    new_rows: RowsFile | None = None
    """The file of rows to predict."""
    search: str = ""
    """The words that the list of rules is filtered by."""
    selected: Pick = field(default_factory=Pick)
    is_sent_to_rule: bool = False
    """Whether another page has picked that rule, and the Rules page has yet to open on it."""
    breakdown_by: str | None = None
    """The column that the Scores tab and the report divide the rows by, once one is chosen."""
    miss_cost: float | None = None
    """How many false alarms a miss is worth on the Decision tab, once that has been typed."""

    # The Compare page.
    compared_data_key: str = ""
    """The key of the data that was current when this tab last drew the Compare page."""
    n_drawings: int = 0
    """How often a whole page has begun to be drawn."""

    # What lasts only until another page is opened.
    page: str = ""
    """The path of the page that was drawn last."""
    ticked_runs: list[str] | None = None
    """The ids of the runs that are ticked on the Runs page. With None, the page ticks one."""
    deletion: Deletion | None = None
    compared_uploads: dict[str, Upload] = field(default_factory=dict)
    """The uploads that the Compare page has read, by id. Holding them keeps them in memory."""

    # Messages for the page that is being drawn, or else for the next.
    errors: list[str] = field(default_factory=list)
    notices: list[str] = field(default_factory=list)
    _shown_messages: Messages = field(default_factory=Messages)

    stored_address: dict[str, str] | None = None
    """The address's query as it was last stored. It is None until `address.arrive` has run."""
    lock: FairLock = field(default_factory=FairLock)
    """Held by each action, and waited for by each drawing.

    Each click gets a thread of its own, even while the last one's is still reading a large file.
    Without the lock, the page would be drawn from a half-made change, and stay so.
    """
    _guests_copy: _GuestsCopy | None = None
    _singletons: dict[str, Any] = field(default_factory=dict)

    @property
    def owner(self) -> str:
        """The name that this visitor's things are stored under."""
        return self.gate.visitor

    # The data.

    def set_data(self, subject: Subject, upload: Upload | None = None) -> None:
        """Make some data the current. `upload` is where it is stored, if anywhere."""
        if subject.source_digest != self.subject.source_digest:
            self._swap_guidance(subject)
            self.breakdown_by = None
            self.miss_cost = None
        self.subject = subject
        self.upload = upload
        self.widget_edition += 1
        if upload is not None:
            self.gate.see(upload)

    def _swap_guidance(self, new: Subject) -> None:
        """Put away the current data's guidance, and bring back any that the new data had."""
        self.guidance_by_data[self.subject.source_digest] = self.chosen["guidance"]
        # With a test file more or less, or as half of a pair, it is still the same table.
        current_files = set(self.subject.origin.files.data_digests)
        if current_files.isdisjoint(new.origin.files.data_digests):
            guidance = self.guidance_by_data.pop(new.source_digest, None)
            self.chosen = self.chosen.updated({"guidance": guidance})

    def subject_to_learn_from(self) -> Subject:
        """Return the current data, or raise if another tab has corrected it since it was shown."""
        if self.upload is not None:
            self.gate.check_seen(self.upload)
        return self.subject

    # The run and the model.

    @property
    def owned_run(self) -> Run | None:
        """The current run, unless it is one that someone else has shared."""
        if self.run is not None and self.run.owner == self.owner:
            return self.run
        return None

    def set_run(self, run: Run | None) -> None:
        """Make a run the current one. It takes the place of any model file."""
        self.run = run
        self._guests_copy = None
        self.selected = Pick()
        if run is not None:
            self.gate.see(run)
            self.model_file = None
            self.run_settings = run.record.settings

    @property
    def model_source(self) -> ModelFile | Run | None:
        """Where the model in use is kept."""
        return self.model_file or self.run

    @property
    def editor(self) -> RuleEditor | None:
        """The model in use. A model file has none while the current data lacks its columns."""
        if self.model_file:
            return self.model_file.editor(self.subject)
        if self.run is None:
            return None
        owners_editor = self.run.model.editor
        if owners_editor is None or self.owned_run:
            return owners_editor
        # A guest's copy follows the owner's edits, until the guest makes one.
        copy = self._guests_copy
        if copy is None or copy.original not in (None, owners_editor):
            editor = owners_editor.on(self.gate.subject_of(self.run))
            copy = self._guests_copy = _GuestsCopy(editor=editor, original=owners_editor)
        return copy.editor

    def edit(self, source: ModelFile | Run, edit: Edit) -> None:
        """Apply an edit to the rules that it was made on, or raise if they have changed."""
        if isinstance(source, ModelFile):
            with self.gate.changing(source):
                source.edit(edit, self.subject)
        elif source.owner == self.owner:
            with self.gate.changing(source):
                source.edit(edit)
        else:  # A guest may try edits, but on a copy that is not stored.
            self.gate.check(source)
            copy = self._guests_copy
            editor = copy.editor if copy and copy.original is None else edit.seen
            self._guests_copy = _GuestsCopy(editor=edit.applied_to(editor), original=None)

    # Stored things.

    def singleton(self, kind: type[Singleton], key: str) -> Singleton:
        """Return a thing of which each owner has just one, such as the latest sweep.

        If there is none yet, or it is damaged, an empty one takes its place.
        """
        stored_id = kind.id_for(key)
        if stored_id not in self._singletons:
            try:
                thing = self.gate.open(kind, stored_id)
            except (GoneError, DamagedError) as error:
                if isinstance(error, DamagedError):
                    self.errors.append(str(error))
                thing = self.gate.add(kind(self.owner, key))
            self.gate.see(thing)
            self._singletons[stored_id] = thing
        return self._singletons[stored_id]

    def lost_things(self) -> dict[Stored, str]:
        """Return the things in use that were deleted or are no longer shared, with the reasons."""
        reasons = {}
        for thing in filter(None, (self.run, self.upload, self.model_file, self.new_rows)):
            try:
                self.gate.check(thing)
            except GoneError as error:
                reasons[thing] = str(error)
        return reasons

    def stop_using(self, things: list[Stored]) -> None:
        """Stop using some things. Where the data goes too, the opening sample takes its place."""
        if self.run in things:
            if self._has_data_of_shared_run():
                self.set_data(opening_subject())
            self.is_live = False  # Or else two tabs would go on replacing each other's tries.
            self.set_run(None)
        if self.upload in things:
            self.set_data(opening_subject())
        if self.model_file in things:
            self.model_file = None
        if self.new_rows in things:
            self.new_rows = None

    def _has_data_of_shared_run(self) -> bool:
        """Whether the current data came with a run that someone else has shared."""
        if self.run is None or self.owned_run or self.upload:
            return False
        return self.subject.data is self.run.subject.for_others.data

    def drop_lost_things(self) -> None:
        """Stop using the `lost_things`, and say why. This comes before every action.

        If the data is among them, raise: the action was meant for it, not for what replaces it.
        """
        reasons = self.lost_things()
        subject_before = self.subject
        self.stop_using(list(reasons))
        if self.subject is not subject_before:
            raise GoneError(" ".join(reasons.values()))
        self.errors += reasons.values()

    def refresh(self, page: str) -> None:
        """Catch up with what other tabs have done. This comes before every drawing of a page."""
        self.n_drawings += 1
        # Or else a rerun in mid-drawing would bring back the last page's messages.
        self._shown_messages = Messages()
        if page != self.page:
            self.page = page
            self.ticked_runs = None
            self.deletion = None
            self.compared_uploads = {}
        with self.reporting_errors():
            self.drop_lost_things()
        for thing in filter(None, (self.run, self.model_file, self.new_rows)):
            self.gate.see(thing)
        if self.upload is not None:
            has_changed = self.gate.see(self.upload)
            if has_changed:
                self.set_data(self.upload.subject, self.upload)
        # A refused correction builds on one revision of the upload, and means nothing without it.
        if self.refused and self.refused.corrects not in (None, revision_of(self.upload)):
            self.refused = None

    # Messages.

    def take_messages(self) -> Messages:
        """Return the errors and notices that wait to be shown, without repeats, and clear them."""
        self._shown_messages = Messages(
            errors=tuple(dict.fromkeys(self.errors)), notices=tuple(dict.fromkeys(self.notices))
        )
        self.errors.clear()
        self.notices.clear()
        return self._shown_messages

    def repeat_messages(self) -> None:
        """Show the same messages in the next drawing. It is for one that nobody clicked for."""
        self.errors[:0] = self._shown_messages.errors
        self.notices[:0] = self._shown_messages.notices

    @contextmanager
    def reporting_errors(self) -> Iterator[None]:
        """Turn a refusal of what is done inside into a message on the page."""
        try:
            yield
        except DataError as error:
            self.errors.append(str(error))
        except OSError as error:
            self.errors.append(f"The disk refused that: {error.strerror}.")


def revision_of(upload: Upload | None) -> Revision | None:
    return None if upload is None else Revision(upload.id, upload.revision)
