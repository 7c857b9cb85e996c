"""Choosing the data. Whatever is not a plain sample is stored at once, with its corrections."""

from collections.abc import Mapping
from dataclasses import replace
from itertools import count

from mlcore.data import snapshot
from mlcore.data.dataset import Reading
from mlcore.data.origin import Files, Origin, column_of
from mlcore.data.reading.source import are_paired
from mlcore.runs.desk import Desk, Paper
from mlcore.runs.subject import Subject
from mlcore.support.errors import DataError
from pages.state import kept_files
from pages.state.visit import Failure, Visit, first_subject


def uploads(desk: Desk) -> dict[str, str]:
    """Return the titles of the owner's stored data, by key, the latest first."""
    return {key: about["title"] for key, about in desk.abouts("upload").items()}


def key_of(origin: Origin) -> str:
    return origin.files.digest[:16]


def upload_key(desk: Desk, origin: Origin) -> str | None:
    """Return the key of the upload of these files, which another tab may have corrected since."""
    return key if (key := key_of(origin)) in uploads(desk) else None


def stored_key(desk: Desk, subject: Subject) -> str | None:
    """Return the key of the upload that is this very reading, if one is."""
    about = desk.abouts("upload").get(key := key_of(subject.origin))
    return key if about and about["reading"] == snapshot.digest(subject.data) else None


def load(desk: Desk, key: str) -> Subject:
    if (paper := desk.get("upload", key)) is None:
        raise DataError("The link names data that was removed, or is someone else's.")
    return paper.subjects[0]


def store(desk: Desk, subject: Subject) -> str:
    """Keep an upload, in the place of any other reading of the same files. Return its key."""
    key, titles = key_of(subject.origin), uploads(desk)
    name = subject.data.name + " (corrected)" * bool(subject.origin.sample)
    numbered = (f"{name} ({n})" if n > 1 else name for n in count(1))
    title = titles.get(key) or next(own for own in numbered if own not in titles.values())
    desk.held.pop(("upload", key), None)
    about = {"title": title, "reading": snapshot.digest(subject.data)}
    desk.put("upload", key, Paper(about, [subject]))
    return key


def use(visit: Visit, subject: Subject) -> None:
    visit.subject = subject
    if not subject.origin.is_plain_sample:
        store(visit.desk, subject)


def take_stored(visit: Visit, key: str | None) -> None:
    discard_failure(visit)
    if key:
        visit.subject = load(visit.desk, key)


def remove(visit: Visit, key: str) -> None:
    if stored_key(visit.desk, visit.subject) == key:
        visit.subject = first_subject()
    discard_failure(visit)
    visit.desk.remove("upload", key)


def discard_failure(visit: Visit) -> None:
    if visit.failure:
        visit.desk.remove("file", key_of(visit.failure.origin))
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
    if not origin.sample and key_of(origin) not in uploads(visit.desk):
        visit.desk.check_room(sum(map(len, [*files.data.values(), *files.test.values()])))
    try:
        if column_of(data := origin.read(), origin.by) is None:
            origin = replace(origin, by=None)
        subject = Subject(origin, data, origin.split(data))
    except DataError as error:
        visit.failure = Failure(origin, str(error))
        parts = {name: own.tobytes() for name, own in files.to_arrays().items()}
        kept_files.keep(visit.desk, key_of(origin), origin.about, parts)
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
    if is_completed and not visit.failure and key_of(before) != key_of(origin):
        visit.desk.remove("upload", key_of(before))


def is_xml(name: str) -> bool:
    return name.lower().endswith(".xml")


def xml_for(names: list[str], files: Mapping[str, bytes]) -> dict[str, bytes]:
    """Pick the XML files that are named after some data files."""
    return {
        xml: content
        for xml, content in files.items()
        if is_xml(xml) and any(name.startswith(xml[:-4]) for name in names)
    }
