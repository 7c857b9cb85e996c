"""Choosing the data. Whatever is not a plain sample is stored at once, with its corrections."""

from collections.abc import Mapping
from dataclasses import replace

from mlcore.data.dataset import Reading
from mlcore.data.origin import Files, Origin, column_of
from mlcore.data.reading.source import are_paired
from mlcore.runs.storage import kept_files, uploads
from mlcore.runs.subject import Subject
from mlcore.support.errors import DataError
from pages.state.visit import Failure, Visit, first_subject


def use(visit: Visit, subject: Subject) -> None:
    visit.subject = subject
    if not subject.origin.is_plain_sample:
        uploads.store(visit.desk, subject)


def take_stored(visit: Visit, key: str | None) -> None:
    discard_failure(visit)
    if key:
        visit.subject = uploads.load(visit.desk, key)


def remove(visit: Visit, key: str) -> None:
    if uploads.stored_key(visit.desk, visit.subject) == key:
        visit.subject = first_subject()
    discard_failure(visit)
    visit.desk.remove("upload", key)


def discard_failure(visit: Visit) -> None:
    if visit.failure:
        visit.desk.remove("file", uploads.key_of(visit.failure.origin))
    visit.failure, visit.n_uploads = None, visit.n_uploads + 1


def latest(visit: Visit) -> Origin:
    """Return the data that the Data page shows: what was refused, or else the current data."""
    return visit.failure.origin if visit.failure else visit.subject.origin


def training_reading(visit: Visit) -> Reading | None:
    """Return how the model's data was read. A model file's is the current data, if it suits."""
    if file := visit.model_file:
        return None if file.lacking(visit.subject) else visit.subject.data.reading
    return visit.run.subject.data.reading if visit.run else None


def attempt(visit: Visit, origin: Origin) -> None:
    """Make this the current data, or else remember why it cannot be."""
    discard_failure(visit)
    files = origin.files
    if not origin.sample and uploads.key_of(origin) not in uploads.titles(visit.desk):
        visit.desk.check_room(sum(map(len, [*files.data.values(), *files.test.values()])))
    try:
        if column_of(data := origin.read(), origin.by) is None:
            origin = replace(origin, by=None)
        subject = Subject(origin, data, origin.split(data))
    except DataError as error:
        visit.failure = Failure(origin, str(error))
        parts = {name: own.tobytes() for name, own in files.to_arrays().items()}
        kept_files.keep(visit.desk, uploads.key_of(origin), origin.about, parts)
    else:
        use(visit, subject)


def take_upload(visit: Visit, uploaded: Mapping[str, bytes]) -> None:
    """A file may complete the one before it: as its XML, or as the other half of a split."""
    before = latest(visit)
    held = before.files.data
    tables, new_tables = ([n for n in names if not is_xml(n)] for names in (held, uploaded))
    if not new_tables and any(".arff" in n.lower() or ".zip" in n.lower() for n in held):
        kept = {name: held[name] for name in tables}
        choices = {name: value for name, value in before.choices.items() if name != "labels"}
        origin = replace(
            before, files=Files(kept | dict(uploaded), before.files.test), choices=choices
        )
    elif len(tables) == len(new_tables) == 1 and are_paired(*tables, *new_tables):
        origin = replace(before, files=Files({**held, **uploaded}))
    else:
        # An XML that came too early waits for the file that it is named after.
        waiting = xml_for(list(uploaded), held) if visit.failure else {}
        origin = Origin(Files(waiting | dict(uploaded)), share=visit.subject.origin.share)
    attempt(visit, origin)
    is_completed = not origin.files.data.keys().isdisjoint(set(tables) - set(uploaded))
    if is_completed and not visit.failure and uploads.key_of(before) != uploads.key_of(origin):
        visit.desk.remove("upload", uploads.key_of(before))


def is_xml(name: str) -> bool:
    return name.lower().endswith(".xml")


def xml_for(names: list[str], files: Mapping[str, bytes]) -> dict[str, bytes]:
    """Pick the XML files that are named after some data files."""
    return {
        xml: content
        for xml, content in files.items()
        if is_xml(xml) and any(name.startswith(xml[:-4]) for name in names)
    }
