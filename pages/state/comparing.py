"""What an owner has chosen on the Compare page, and what there is to choose from."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import asdict, dataclass, field, replace
from functools import cache, lru_cache, partial
from pathlib import Path
from typing import Any, NamedTuple

from mlcore.data import data_folder, snapshot
from mlcore.data.origin import Files, Origin
from mlcore.data.samples import list_samples
from mlcore.evaluation.comparison import N_FOLDS
from mlcore.learners.registry import MOST_WANTED
from mlcore.learners.specs import learner_of
from mlcore.runs.jobs.run import Run
from mlcore.runs.jobs.studies import Spec, Study
from mlcore.runs.storage.choices import Choices
from mlcore.runs.storage.uploads import Upload
from mlcore.runs.subject import Subject
from mlcore.support.errors import DataError
from pages.state import data_choice, pairing, studying
from pages.state.parameters import ChosenSettings
from pages.state.visit import Visit

EVOLVE_PAGE = "Evolve page's settings"
"""The title of the learner that has whatever settings are chosen on that page."""
SAVED_MARK = "(saved)"
"""Follows a run's name, in the title of the learner that has its settings."""


@dataclass(frozen=True)
class Setup:
    """What the form asks for. It is stored for the owner, under the names of these fields."""

    sets: list[str] = field(default_factory=list)
    """The data sets, as keys of `sources`."""
    learners: list[str] = field(default_factory=lambda: list(MOST_WANTED))
    """Each is a title in `saved_learners`, or a text such as "gc-k:generations=100"."""
    n_folds: int = N_FOLDS
    n_seeds: int = 1
    time_limit: int = 120
    """The seconds of processor time for one learner on one fold."""
    objective: str | None = None
    """With None, each learner keeps its default."""
    current: str = ""
    """The key of the data that was current when the owner last opened the page, in any tab."""


class DataSource(NamedTuple):
    """A data set on offer. It is read only if it is chosen."""

    title: str
    load: Callable[[], Subject]


# The owner's choices.


def _stored_setup(visit: Visit) -> Choices:
    return visit.singleton(Choices, "compare")


def _stored_view(visit: Visit) -> Choices:
    """Return the choices that say how results are viewed, and not what is compared."""
    return visit.singleton(Choices, "results")


def choices(visit: Visit) -> Setup:
    """Return the owner's setup, which the page is about to show."""
    stored = _stored_setup(visit)
    visit.gate.see(stored)
    return Setup(**stored.values)


def choose(visit: Visit, **values: Any) -> None:
    """Change some fields of the owner's `Setup`."""
    stored = _stored_setup(visit)
    with visit.gate.changing(stored):
        stored.values = asdict(replace(Setup(**stored.values), **values))


def viewed(visit: Visit, name: str, offered: Sequence[str]) -> str:
    """Return the "metric" or the "control" that the owner last chose, or else the first offered."""
    chosen = _stored_view(visit).values.get(name, "")
    return chosen if chosen in offered else offered[0]


def view(visit: Visit, name: str, value: str) -> None:
    """Store a choice of how to view results. It changes no work, so the last tab wins."""
    stored = _stored_view(visit)
    visit.gate.overwrite(stored, stored.values | {name: value})


def begin(visit: Visit, study: Study) -> None:
    """Begin the comparison that the page showed, unless another tab has changed the setup since."""
    visit.gate.check_seen(_stored_setup(visit))
    studying.begin(visit, study)


def follow_data(visit: Visit) -> None:
    """Choose the current data, if it is new to this page.

    It replaces a single chosen data set, and is added to several.
    """
    key = _current_key(visit)
    setup = choices(visit)
    # The tab's own note keeps two tabs with different data from undoing each other's choice.
    is_new = key not in (setup.current, visit.compared_data_key)
    visit.compared_data_key = key
    if is_new:
        kept = setup.sets if len(setup.sets) > 1 else []
        choose(visit, current=key, sets=_with_key(kept, key))


def _with_key(keys: list[str], key: str) -> list[str]:
    return keys if key in keys else [*keys, key]


# What there is to choose from.


def sources(visit: Visit, folder: Path | None) -> dict[str, DataSource]:
    """Return the samples, the files in the server's folder, the uploads and the current data."""
    offered = {
        f"sample:{key}": DataSource(sample.title, partial(_load_sample, key))
        for key, sample in list_samples().items()
    }
    if folder:
        for name in data_folder.list_files(folder):
            offered[f"file:{name}"] = DataSource(name, partial(_load_file, folder, name))
    for entry in visit.gate.entries(Upload):
        if not entry.fault:  # The Data page reports a damaged one.
            load = partial(_load_upload, visit, entry.id)
            offered[f"upload:{entry.key}"] = DataSource(entry.title, load)
    current = DataSource(visit.subject.data.name, lambda: visit.subject)
    offered.setdefault(_current_key(visit), current)
    return _with_distinct_titles(offered)


def _with_distinct_titles(offered: Mapping[str, DataSource]) -> dict[str, DataSource]:
    """Results are listed by title, so two data sets must not share one."""
    distinct = {}
    taken = set()
    for key, source in offered.items():
        title = source.title
        while title in taken:
            title += " (other)"
        taken.add(title)
        distinct[key] = source._replace(title=title)
    return distinct


def take_files(visit: Visit, uploaded: data_choice.Uploaded) -> None:
    """Store each uploaded table as a data set, and add it to the chosen ones."""
    visit.widget_edition += 1
    tables = [(name, content) for name, content in uploaded if not pairing.is_xml(name)]
    xml_files = pairing.by_name([file for file in uploaded if file not in tables])
    if not tables:
        raise DataError("Give an XML file together with its ARFF file.")
    visit.gate.check_room(sum(len(content) for _, content in uploaded))
    for name, content in tables:
        files = Files(pairing.xml_for([name], xml_files) | {name: content})
        try:
            upload = data_choice.find_upload(visit, files)
            if upload is None:
                upload = data_choice.store(visit, Subject.of(Origin(files)))
        except DataError as error:
            visit.errors.append(f"{error} The Data page has the controls for that.")
        else:
            choose(visit, sets=_with_key(choices(visit).sets, f"upload:{upload.key}"))


def saved_learners(visit: Visit) -> dict[str, Spec]:
    """Return the Evolve page's settings and those of each kept run, by title."""
    saved = {EVOLVE_PAGE: visit.chosen.spec}
    # The oldest come first, so that a new run of the same name changes no existing title.
    for entry in reversed(visit.gate.entries(Run)):
        if entry.record is None or entry.record.is_try:
            continue
        title = f"{entry.record.name} {SAVED_MARK}"
        if title in saved:
            title += f" {entry.id[:6]}"
        saved[title] = ChosenSettings.of_model(entry.record).spec
    return saved


def study_of(setup: Setup, offered: Mapping[str, DataSource], saved: Mapping[str, Spec]) -> Study:
    """Read the chosen data sets, and return the comparison that a setup asks for."""
    chosen_sources = [offered[key] for key in setup.sets if key in offered]
    return Study(
        kind="comparison",
        subjects={source.title: source.load() for source in chosen_sources},
        learners={
            title: saved.get(title) or _typed_spec(title, setup.objective)
            for title in setup.learners
        },
        options={
            "n_folds": setup.n_folds,
            "seeds": list(range(setup.n_seeds)),
            "time_limit": setup.time_limit,
        },
    )


def _typed_spec(text: str, objective: str | None) -> Spec:
    """Parse a learner such as "gc-k:generations=100"."""
    name = text.split(":")[0].strip().lower()
    learner = learner_of(text, {"objective": objective} if objective else {})
    return name, learner.get_params()


def _current_key(visit: Visit) -> str:
    """Return the current data's key among the `sources`."""
    origin = visit.subject.origin
    if origin.sample and origin.is_plain_sample:
        return f"sample:{origin.sample.key}"
    if visit.upload:
        return f"upload:{visit.upload.key}"
    return f"open:{snapshot.digest(visit.subject.data)}"


@cache
def _load_sample(key: str) -> Subject:
    return Subject.of(Origin.of_sample(key))


def _load_file(folder: Path, name: str) -> Subject:
    return _read_file(folder, name, (folder / name).stat().st_mtime_ns)


@lru_cache(maxsize=16)
def _read_file(folder: Path, name: str, _modified_ns: int) -> Subject:
    """The time of the last change is in the cache's key, so that a changed file is read again."""
    return Subject.of(data_folder.open_file(folder, name))


def _load_upload(visit: Visit, stored_id: str) -> Subject:
    if visit.upload and visit.upload.id == stored_id:
        return visit.subject
    upload = visit.gate.open(Upload, stored_id)
    visit.compared_uploads[stored_id] = upload
    return upload.subject
