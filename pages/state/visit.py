"""All that one browser tab has chosen. It knows nothing of Streamlit."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from typing import Any, NamedTuple

from mlcore.data.origin import Origin
from mlcore.data.samples import list_samples
from mlcore.runs.editing.editor import Edit, RuleEditor
from mlcore.runs.jobs.run import Run
from mlcore.runs.record import Record
from mlcore.runs.storage.kept_files import KeptFile, ModelFile
from mlcore.runs.storage.store import Store
from mlcore.runs.subject import Subject
from mlcore.support.errors import DataError
from pages.state.parameters import Chosen

PACES = {"Slow": 1.0, "Easy to watch": 0.15, "Fastest": 0.0}
USUAL_PACE = "Easy to watch"


class Failure(NamedTuple):
    """Data that could not be read, and waits for a correction."""

    origin: Origin
    message: str


class Pick(NamedTuple):
    """What is open beside the list: a rule as it stands under a label, or with 0, that label."""

    number: int = 0
    label: str | None = None


def first_subject() -> Subject:
    return Subject.of(Origin.of_sample(next(iter(list_samples()))))


@dataclass(eq=False)
class Visit:
    store: Store
    owner: str
    subject: Subject = field(default_factory=first_subject)
    """What the next run will learn from. The current run keeps the data that it was started on."""
    failure: Failure | None = None
    n_uploads: int = 0
    """Counts the tries to take in a file or a correction. Their widgets start afresh with each."""
    chosen: Chosen = field(default_factory=Chosen)
    is_live: bool = False
    pace: str = USUAL_PACE
    run: Run | None = None
    previous: Record | None = None
    """The run before the current one."""
    model_file: ModelFile | None = None
    """While there is one, the Rules and Predict pages use it instead of the run."""
    new_rows: KeptFile | None = None
    parent: Run | None = None
    """The run that the current one was learned again from, once it has been opened."""
    files_guided: str = ""
    """The digest of the files that the chosen guidance is about."""
    set_aside: dict[str, str | None] = field(default_factory=dict)
    """The guidance for files that are no longer the current ones, by their digest."""
    search: str = ""
    selected: Pick = field(default_factory=Pick)
    compared: str = ""
    """The current data, as the Compare page last saw it."""
    lesson: str | None = None
    lesson_values: dict[str, dict[str, Any]] = field(default_factory=dict)
    messages: list[str] = field(default_factory=list)
    """For the page that is being drawn, or else the next."""
    remembered: dict[str, str] | None = None
    """The address as it was last stored. It is None until the visitor has arrived."""
    _guests_copy: RuleEditor | None = None

    def __post_init__(self) -> None:
        self.desk = self.store.desk(self.owner)

    @property
    def own_run(self) -> Run | None:
        """The current run, if the visitor may change it."""
        return self.run if self.run and self.run.owner == self.owner else None

    @property
    def editor(self) -> RuleEditor | None:
        """The model in use. A model file has none while the current data lacks its columns."""
        if self.model_file:
            return self.model_file.editor(self.subject)
        if self.run is None or (owners := self.run.model.editor) is None:
            return None
        return self._guests_copy or owners

    def edit(self, edit: Edit) -> None:
        """Apply an edit to the rules that it was made on, or say that they have changed."""
        self.check_run()
        if self.model_file:
            self.model_file.take(edit.applied_to(self.editor))
        elif self.own_run:
            self.own_run.edit(edit)
        elif self.run:  # A guest may try edits, but on a copy that is not stored.
            self._guests_copy = edit.applied_to(self._guests_copy or edit.seen)

    def set_run(self, run: Run | None) -> None:
        self.run, self._guests_copy, self.selected = run, None, Pick()
        if run:
            self.model_file = None

    def check_run(self) -> None:
        """Let go of a run that was deleted, or is no longer shared."""
        if (run := self.run) is None or run.is_open_to(self.owner):
            return
        fate = "was deleted or replaced" if run.is_deleted else "is no longer shared"
        self.messages.append(f"{run.record.name} {fate}.")
        if self.own_run is None and self.subject.origin.files is run.subject.origin.files:
            self.subject = first_subject()
        self.is_live = False  # Or else two tabs would go on replacing each other's tries.
        self.set_run(None)

    @contextmanager
    def telling(self) -> Iterator[None]:
        """Tell the visitor why, if what is done inside is refused."""
        try:
            yield
        except DataError as error:
            self.messages.append(str(error))
        except OSError as error:
            self.messages.append(f"The disk refused that: {error.strerror}.")
