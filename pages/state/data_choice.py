"""Choosing the data. Whatever is not a plain sample is stored at once, with its corrections."""

from collections.abc import Mapping, Sequence
from copy import copy
from dataclasses import replace

from mlcore.data.dataset import Reading, column_of
from mlcore.data.origin import Files, Origin
from mlcore.data.reading.source import are_paired
from mlcore.runs.storage.subject_files import stored_origin
from mlcore.runs.storage.uploads import RefusedUpload, Revision, Upload, describe
from mlcore.runs.stored import DamagedError, StaleError
from mlcore.runs.subject import Subject
from mlcore.support.errors import DataError
from mlcore.support.messages import quoted
from pages.state import file_choice
from pages.state.visit import Visit

Uploaded = Sequence[tuple[str, bytes]]
"""Files' names and contents. Two may have one name."""


def origin_on_screen(visit: Visit) -> Origin:
    """Return the data that the Data page shows: what was refused, or else the current data."""
    return visit.refused.origin if visit.refused else visit.subject.origin


def training_reading(visit: Visit) -> Reading | None:
    """Return how the model's data was read. A model file's is the current data, if it suits."""
    if file := visit.model_file:
        return None if file.misfits(visit.subject) else visit.subject.data.reading
    return visit.gate.subject_of(visit.run).data.reading if visit.run else None


# Finding what is stored.


def upload_of(visit: Visit, files: Files, or_part: bool = False) -> Upload | None:
    """Return the latest upload of the same data files, however it reads them.

    Failing that, `or_part` takes one that has others too, such as the other half of a pair.
    """
    entries, wanted = visit.gate.entries(Upload), files.data_digests
    found = [entry for entry in entries if entry.about.get("files") == wanted]
    if or_part and not found:
        found = [entry for entry in entries if set(wanted) <= set(entry.about.get("files", ()))]
    return visit.gate.open(Upload, found[0].id) if found else None


def take_data_of_run(visit: Visit, subject: Subject) -> None:
    """Make a run's data the current, as its upload if that still reads it in just this way."""
    upload = None
    if not subject.origin.is_plain_sample:
        about = describe(subject)
        ids = [entry.id for entry in visit.gate.entries(Upload) if entry.about == about]
        upload = visit.gate.open(Upload, ids[0]) if ids else None
    visit.set_data(subject, upload)


def later_reading(visit: Visit) -> Upload | None:
    """If the current data is an earlier run's reading of an upload, return that upload."""
    subject = visit.subject
    if visit.upload or subject.origin.sample or not subject.has_files:
        return None
    return upload_of(visit, subject.origin.files, or_part=True)


# Taking other data.


def take_stored(visit: Visit, key: str) -> None:
    upload = visit.gate.open(Upload, Upload.id_for(key))
    try:
        subject = upload.subject
    except DamagedError:
        visit.damaged_uploads.add(upload.id)
        raise
    visit.set_data(subject, upload)
    discard_refused(visit)


def take(visit: Visit, origin: Origin) -> None:
    """Make some files the current data. If they are stored, that is with their corrections."""
    if origin.sample or not _take_if_stored(visit, origin.files):
        _read_or_refuse(visit, origin, None)


def take_upload(visit: Visit, uploaded: Uploaded) -> None:
    """A file may complete or mend those before it: as an XML file, or as one half of a split."""
    visit.widget_edition += 1
    files, before = by_name(uploaded), origin_on_screen(visit)
    if (completed := _completed(before, files, is_refused=visit.refused is not None)) is None:
        # An XML that came too early waits for the file that it is named after.
        waiting = xml_for(list(files), before.files.data) if visit.refused else {}
        take(visit, Origin(Files(waiting | files), share=visit.subject.origin.share))
    elif completed.files.test or not _take_if_stored(visit, completed.files):
        correct(visit, completed)


def take_refused(visit: Visit, key: str) -> None:
    """Go back to a refused upload, after a reload."""
    visit.refused = refused = visit.gate.open(RefusedUpload, RefusedUpload.id_for(key))
    try:
        Subject.of(refused.origin)
    except DataError as error:
        refused.error = _bare(error)
    else:  # This release reads what an earlier one refused.
        correct(visit, refused.origin)


def discard_refused(visit: Visit) -> None:
    if visit.refused:
        visit.gate.erase(visit.refused.id)
    visit.refused = None
    visit.widget_edition += 1


def store(visit: Visit, subject: Subject) -> Upload:
    """Keep data as a new upload."""
    upload = visit.gate.add(Upload.of(visit.owner, subject, _titles(visit)))
    upload.save()
    return upload


def _titles(visit: Visit) -> list[str]:
    return [entry.title for entry in visit.gate.entries(Upload)]


# Correcting the data on screen.


def correct(visit: Visit, origin: Origin) -> None:
    """Read what the Data page shows in another way, or with more files."""
    _read_or_refuse(visit, origin, _upload_on_screen(visit))


def hold_out(visit: Visit, share: float, by: str | None) -> None:
    upload = _upload_on_screen(visit)
    _make_current(visit, visit.subject.holding_out(share, by), upload)


def _upload_on_screen(visit: Visit) -> Upload | None:
    """Return the upload that a correction would replace, or raise if that is newer than it."""
    failure, upload = visit.refused, visit.upload
    if failure and failure.corrects is None:
        return None
    if upload is not None:
        visit.gate.check_seen(upload)
        if failure and failure.corrects != Revision(upload.id, upload.revision):
            return None
    elif later := later_reading(visit):
        visit.set_data(later.subject, later)
        raise StaleError(
            f"{later.title} has been changed since that run, so nothing was done. "
            "This page now shows the latest."
        )
    return upload


def _read_or_refuse(visit: Visit, origin: Origin, upload: Upload | None) -> None:
    """Make this the current data, or else remember why it cannot be."""
    files = origin.files
    if not origin.sample and not origin_on_screen(visit).files.includes(files):
        visit.gate.check_room(sum(map(len, [*files.data.values(), *files.test.values()])))
    try:
        data = origin.read()
        if column_of(data, origin.by) is None:
            origin = replace(origin, by=None)
        subject = Subject(origin, data, origin.split(data))
    except DataError as error:
        corrects = None if upload is None else Revision(upload.id, upload.revision)
        discard_refused(visit)
        visit.refused = file_choice.keep(visit, RefusedUpload(visit.owner, origin, corrects))
        visit.refused.error = _bare(error)
    else:
        _make_current(visit, subject, upload)


def _bare(error: DataError) -> DataError:
    """Return a copy with no traceback, whose frames would keep the half-read table in memory."""
    return copy(error)


def _make_current(visit: Visit, subject: Subject, upload: Upload | None) -> None:
    """Store a reading in an upload's place. No file of the upload's is lost that way."""
    files, files_before = subject.origin.files, visit.subject.origin.files
    is_plain_sample = subject.origin.is_plain_sample
    if upload is not None and files.includes(files_before) and not is_plain_sample:
        with visit.gate.changing(upload):
            upload.replace(subject, _titles(visit))
    else:
        if upload is not None and files.data == files_before.data:
            # Its test file or a sample's last correction was taken away. The trash still has it.
            visit.gate.delete([upload.id])
        upload = None if is_plain_sample else store(visit, subject)
    visit.set_data(subject, upload)
    discard_refused(visit)


def _take_if_stored(visit: Visit, files: Files) -> bool:
    """If these files are stored, take them with their corrections, and return True."""
    if (upload := upload_of(visit, files, or_part=True)) is None:
        return False
    try:
        subject = upload.subject
    except DamagedError as error:
        if upload.about["files"] != files.data_digests or upload.about["has_test_file"]:
            visit.errors.append(f"{error} This file is read afresh, without your corrections.")
            return False
        subject = Subject.of(stored_origin(files, upload.about["origin"]))  # The files mend it.
        with visit.gate.changing(upload, regardless=True):
            upload.replace(subject)
        visit.damaged_uploads.discard(upload.id)
    visit.set_data(subject, upload)
    discard_refused(visit)
    if subject.origin.choices or not files.includes(subject.origin.files):
        visit.notices.append(
            f"You have brought {upload.title} before, so here it is with your corrections. "
            "To start afresh, remove it first."
        )
    return True


# Files that belong together.


def _completed(before: Origin, new: dict[str, bytes], is_refused: bool) -> Origin | None:
    """Return the data on screen with new files among its own, if they belong there."""
    mended = _mended(before, new) if is_refused else None
    return _with_xml(before, new) or mended or _paired(before, new)


def _with_xml(before: Origin, new: dict[str, bytes]) -> Origin | None:
    """An XML file that comes alone names the labels of the ARFF file on screen."""
    held = before.files.data
    may_be_arff = any(".arff" in name.lower() or ".zip" in name.lower() for name in held)
    if _tables(new) or not may_be_arff:
        return None
    choices = {name: value for name, value in before.choices.items() if name != "labels"}
    tables = {name: held[name] for name in _tables(held)}
    return replace(before, files=Files(tables | new, before.files.test), choices=choices)


def _mended(refused: Origin, new: dict[str, bytes]) -> Origin | None:
    """A file with the name of one of several refused files takes that one's place."""
    held, test = dict(refused.files.data), dict(refused.files.test)
    if new == held:  # The same again, which keeps the choices made so far.
        return refused
    if new.keys() <= test.keys():
        return replace(refused, files=Files(held, test | new))
    if new.keys() <= held.keys() and len(new) < len(held) + len(test):
        return replace(refused, files=Files(held | new, test))
    return None


def _paired(before: Origin, new: dict[str, bytes]) -> Origin | None:
    """NAME-test joins the NAME-train on screen, or the other way round, in any old one's place."""
    held, new_tables = before.files.data, _tables(new)
    if len(new_tables) != 1:
        return None
    if not (halves := [name for name in _tables(held) if are_paired(name, *new_tables)]):
        return None
    kept = {name: content for name, content in held.items() if name in halves or is_xml(name)}
    return replace(before, files=Files(kept | new))


def by_name(uploaded: Uploaded) -> dict[str, bytes]:
    """Return files that belong together. They are told apart by name, so that must be possible."""
    files: dict[str, bytes] = {}
    for name, content in uploaded:
        if files.setdefault(name, content) != content:
            raise DataError(f"Two different files are named {quoted(name)}. Rename one of them.")
    return files


def is_xml(name: str) -> bool:
    return name.lower().endswith(".xml")


def xml_for(names: list[str], files: Mapping[str, bytes]) -> dict[str, bytes]:
    """Pick the XML files that are named after some data files."""
    return {
        xml: content
        for xml, content in files.items()
        if is_xml(xml) and any(name.startswith(xml[:-4]) for name in names)
    }


def _tables(files: Mapping[str, bytes]) -> list[str]:
    return [name for name in files if not is_xml(name)]
