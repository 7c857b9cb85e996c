"""Beginning a sweep, a cross-validation or a comparison, and finding the latest of each."""

from typing import Any

from mlcore.runs.jobs.batches import Batch
from mlcore.runs.jobs.studies import Study, StudyKind
from mlcore.runs.storage.latest_study import LatestStudy
from pages.state.visit import Visit


def latest(visit: Visit, kind: StudyKind) -> tuple[Batch, Study] | None:
    """Return the owner's latest study of a kind, which the page is about to show."""
    stored = visit.standing(LatestStudy, kind)
    visit.gate.see(stored)
    return stored.found(visit.gate.queue)


def begin(visit: Visit, study: Study) -> None:
    """Begin a study, in the place of the one that the page showed."""
    visit.gate.check_room()
    stored = visit.standing(LatestStudy, study.kind)
    with visit.gate.changing(stored):
        stored.begin(study, visit.gate.queue)


def begin_on_current(visit: Visit, kind: StudyKind, options: dict[str, Any]) -> None:
    """Begin a study of the current data and settings."""
    subject = visit.subject_to_learn_from()
    begin(visit, Study(kind, {"": subject}, {"": visit.chosen.spec}, options))


def resume(visit: Visit, kind: StudyKind) -> None:
    stored = visit.standing(LatestStudy, kind)
    with visit.gate.changing(stored):
        stored.resume(visit.gate.queue)
