"""Beginning a study, such as a sweep or a comparison, and finding the latest of each kind."""

from collections.abc import Iterable, Mapping
from typing import Any

from mlcore.evaluation.tuning.knobs import knob_values
from mlcore.evaluation.tuning.sweep_values import with_current
from mlcore.evaluation.tuning.sweeps import USUAL_SEEDS
from mlcore.runs.jobs.batches import Batch
from mlcore.runs.jobs.studies import Study, StudyKind
from mlcore.runs.storage.latest_study import LatestStudy
from pages.state.visit import Visit


def latest(visit: Visit, kind: StudyKind) -> tuple[Batch, Study] | None:
    """Return the owner's latest study of a kind, which the page is about to show."""
    stored = visit.singleton(LatestStudy, kind)
    visit.gate.see(stored)
    return stored.found(visit.gate.queue)


def begin(visit: Visit, study: Study) -> None:
    """Begin a study, in the place of the one that the page showed."""
    visit.gate.check_room()
    stored = visit.singleton(LatestStudy, study.kind)
    with visit.gate.changing(stored):
        stored.begin(study, visit.gate.queue)


def begin_on_current(visit: Visit, kind: StudyKind, options: dict[str, Any]) -> None:
    """Begin a study of the current data and settings. With one of each, they need no titles."""
    study = Study(
        kind=kind,
        subjects={"": visit.subject_to_learn_from()},
        learners={"": visit.chosen.spec},
        options=options,
    )
    begin(visit, study)


def begin_sweep(visit: Visit, values: Mapping[str, Iterable[Any]], n_seeds: int) -> None:
    """Sweep some parameters over some values. Their current values are tried too."""
    settings = visit.chosen.settings
    n_labels = visit.subject.data.Y.shape[1]
    swept = {name: with_current(settings, name, n_labels, given) for name, given in values.items()}
    begin_on_current(visit, "sweep", {"values": swept, "n_seeds": n_seeds})


def begin_knobs(visit: Visit) -> None:
    values = knob_values(visit.chosen.settings, visit.subject.data)
    begin_on_current(visit, "knobs", {"values": values, "n_seeds": USUAL_SEEDS})


def resume(visit: Visit, kind: StudyKind) -> None:
    """Do the trials that the latest study of a kind has left."""
    stored = visit.singleton(LatestStudy, kind)
    with visit.gate.changing(stored):
        stored.resume(visit.gate.queue)
