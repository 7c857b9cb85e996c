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
from pages.state import data_choice, studying
from pages.state.parameters import ChosenSettings
from pages.state.visit import Visit

EVOLVE_PAGE = "Evolve page's settings"
_VIEW = "results"
"""The key of the choices that say how results are viewed, and not what is compared."""


@dataclass(frozen=True)
class Setup:
    sets: list[str] = field(default_factory=list)
    """Keys of `sources`."""
    learners: list[str] = field(default_factory=lambda: list(MOST_WANTED))
    n_folds: int = N_FOLDS
    n_seeds: int = 1
    time_limit: int = 120
    objective: str | None = None
    current: str = ""
    """The data that was current on the last visit to the page."""


class DataSource(NamedTuple):
    title: str
    load: Callable[[], Subject]


def choices(visit: Visit) -> Setup:
    """Return the owner's choices, which the page is about to show."""
    stored = visit.singleton(Choices, "compare")
    visit.gate.see(stored)
    return Setup(**stored.values)


def choose(visit: Visit, **values: Any) -> None:
    stored = visit.singleton(Choices, "compare")
    with visit.gate.changing(stored):
        stored.values = asdict(replace(Setup(**stored.values), **values))


def viewed(visit: Visit, name: str, offered: Sequence[str]) -> str:
    """Return the "metric" or the "control" that the owner last chose, or else the first offered."""
    chosen = visit.singleton(Choices, _VIEW).values.get(name, "")
    return chosen if chosen in offered else offered[0]


def view(visit: Visit, name: str, value: str) -> None:
    """Keep a choice of how to view results. It changes no work, so the last tab wins."""
    stored = visit.singleton(Choices, _VIEW)
    visit.gate.overwrite(stored, stored.values | {name: value})


def begin(visit: Visit, study: Study) -> None:
    """Begin the comparison that the page showed, unless another tab has chosen otherwise since."""
    visit.gate.check_seen(visit.singleton(Choices, "compare"))
    studying.begin(visit, study)


def follow_data(visit: Visit) -> None:
    """Choose data that has become the current. It replaces a single choice, and joins several."""
    key, before = _current_key(visit), choices(visit)
    is_new, visit.compared_data_key = key not in (before.current, visit.compared_data_key), key
    if is_new:
        earlier = before.sets if len(before.sets) > 1 else []
        choose(visit, current=key, sets=list(dict.fromkeys([*earlier, key])))


def sources(visit: Visit, folder: Path | None) -> dict[str, DataSource]:
    """Offer the samples, the server's files, the owner's uploads and the current data."""
    found = {
        f"sample:{key}": DataSource(sample.title, partial(_sample, key))
        for key, sample in list_samples().items()
    }
    if folder:
        for name in data_folder.list_files(folder):
            found[f"file:{name}"] = DataSource(name, partial(_file, folder, name))
    for entry in visit.gate.entries(Upload):
        if not entry.fault:  # The Data page tells of it.
            found[f"upload:{entry.key}"] = DataSource(
                entry.title, partial(_upload, visit, entry.id)
            )
    found.setdefault(
        _current_key(visit), DataSource(visit.subject.data.name, lambda: visit.subject)
    )
    titles: set[str] = set()
    for key, source in found.items():
        while found[key].title in titles:
            found[key] = source._replace(title=f"{found[key].title} (other)")
        titles.add(found[key].title)
    return found


def take_files(visit: Visit, uploaded: data_choice.Uploaded) -> None:
    """Make each file a data set, and choose it."""
    visit.widget_edition += 1
    tables = [(name, content) for name, content in uploaded if not data_choice.is_xml(name)]
    xml = data_choice.by_name([file for file in uploaded if data_choice.is_xml(file[0])])
    if not tables:
        raise DataError("Give an XML file together with its ARFF file.")
    visit.gate.check_room(sum(len(content) for _, content in uploaded))
    for name, content in tables:
        files = Files(data_choice.xml_for([name], xml) | {name: content})
        try:
            upload = data_choice.upload_of(visit, files)
            upload = upload or data_choice.store(visit, Subject.of(Origin(files)))
        except DataError as error:
            visit.errors.append(f"{error} The Data page has the controls for that.")
        else:
            choose(visit, sets=list(dict.fromkeys([*choices(visit).sets, f"upload:{upload.key}"])))


def saved_learners(visit: Visit) -> dict[str, Spec]:
    saved = {EVOLVE_PAGE: visit.chosen.spec}
    for entry in reversed(visit.gate.entries(Run)):
        if (record := entry.record) and not record.is_try:
            title = f"{record.name} (saved)"
            if title in saved:
                title += f" {entry.id[:6]}"
            saved[title] = ChosenSettings.of_model(record).spec
    return saved


def study_of(chosen: Setup, found: Mapping[str, DataSource], saved: Mapping[str, Spec]) -> Study:
    def spec(text: str) -> Spec:
        common = {"objective": chosen.objective} if chosen.objective else {}
        return text.split(":")[0].strip().lower(), learner_of(text, common).get_params()

    subjects = {found[key].title: found[key].load() for key in chosen.sets if key in found}
    learners = {title: saved.get(title) or spec(title) for title in chosen.learners}
    options = {"n_folds": chosen.n_folds, "seeds": list(range(chosen.n_seeds))}
    return Study("comparison", subjects, learners, options | {"time_limit": chosen.time_limit})


def _current_key(visit: Visit) -> str:
    origin = visit.subject.origin
    if origin.sample and origin.is_plain_sample:
        return f"sample:{origin.sample.key}"
    if visit.upload:
        return f"upload:{visit.upload.key}"
    return f"open:{snapshot.digest(visit.subject.data)}"


@cache
def _sample(key: str) -> Subject:
    return Subject.of(Origin.of_sample(key))


def _file(folder: Path, name: str) -> Subject:
    return _read_file(folder, name, (folder / name).stat().st_mtime_ns)


@lru_cache(maxsize=16)
def _read_file(folder: Path, name: str, _stamp: int) -> Subject:
    return Subject.of(data_folder.open_file(folder, name))


def _upload(visit: Visit, stored_id: str) -> Subject:
    if visit.upload and visit.upload.id == stored_id:
        return visit.subject
    visit.compared_uploads[stored_id] = upload = visit.gate.open(Upload, stored_id)
    return upload.subject
