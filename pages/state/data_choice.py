"""Choosing the data, and reading it again with corrections.

An `Origin` is some files with the choices of how to read them, and a `Subject` is the table that
results. Whatever is not a plain sample is stored at once as an `Upload`, which each correction then
replaces. If the files cannot be read, the current data stays, and they become `visit.refused`.
"""

from collections.abc import Sequence
from copy import copy
from dataclasses import replace

from mlcore.data.dataset import Reading, column_of
from mlcore.data.origin import Files, Origin
from mlcore.runs.storage.subject_files import stored_origin
from mlcore.runs.storage.uploads import RefusedUpload, Upload, describe
from mlcore.runs.stored import DamagedError, StaleError
from mlcore.runs.subject import Subject
from mlcore.support.errors import DataError
from pages.state import file_choice, pairing
from pages.state.visit import Visit, revision_of

Uploaded = Sequence[tuple[str, bytes]]
"""Files' names and contents. Two may have one name."""

# With more, the rules would learn from fewer rows than they are scored on.
MOST_HELD_OUT_PERCENT = 50


def origin_on_screen(visit: Visit) -> Origin:
    """Return the data that the Data page shows: what was refused, or else the current data."""
    return visit.refused.origin if visit.refused else visit.subject.origin


def training_reading(visit: Visit) -> Reading | None:
    """Return how the model's data was read, so that new rows can be read in the same way."""
    if visit.model_file:  # It has no data, so the current data stands in if that suits it.
        return None if visit.model_file.misfits(visit.subject) else visit.subject.data.reading
    if visit.run:
        return visit.gate.subject_of(visit.run).data.reading
    return None


# Finding and storing uploads.


def find_upload(visit: Visit, files: Files, may_have_more: bool = False) -> Upload | None:
    """Return the latest upload of the same data files, whatever its corrections.

    Failing that, `may_have_more` accepts one with further files, such as the other half of a pair.
    """
    entries = visit.gate.entries(Upload)
    wanted = files.data_digests
    matches = [entry for entry in entries if entry.about.get("files") == wanted]
    if may_have_more and not matches:
        matches = [entry for entry in entries if set(wanted) <= set(entry.about.get("files", ()))]
    return visit.gate.open(Upload, matches[0].id) if matches else None


def newer_upload(visit: Visit) -> Upload | None:
    """If the current data is a run's, and its upload has been corrected since, return that."""
    subject = visit.subject
    if visit.upload or subject.origin.sample or not subject.has_files:
        return None
    return find_upload(visit, subject.origin.files, may_have_more=True)


def store(visit: Visit, subject: Subject) -> Upload:
    """Store data as a new upload."""
    upload = visit.gate.add(Upload.of(visit.owner, subject, _upload_titles(visit)))
    upload.save()
    return upload


def _upload_titles(visit: Visit) -> list[str]:
    return [entry.title for entry in visit.gate.entries(Upload)]


# Taking other data.


def take(visit: Visit, origin: Origin) -> None:
    """Make some files the current data. If they are stored already, their corrections come too."""
    if not origin.sample and _take_if_stored(visit, origin.files):
        return
    _read_or_refuse(visit, origin, replaced=None)


def take_upload(visit: Visit, uploaded: Uploaded) -> None:
    """Take uploaded files as new data, unless they complete or mend the data on screen."""
    visit.widget_edition += 1
    files = pairing.by_name(uploaded)
    on_screen = origin_on_screen(visit)
    completed = pairing.completed(on_screen, files, is_refused=visit.refused is not None)
    if completed is None:
        if visit.refused:  # It may be an XML file that came before its ARFF file.
            files = pairing.xml_for(list(files), on_screen.files.data) | files
        take(visit, Origin(Files(files), share=visit.subject.origin.share))
    # Uploads are found by their data files alone, so a stored one would lack this test file.
    elif completed.files.test or not _take_if_stored(visit, completed.files):
        correct(visit, completed)


def take_stored(visit: Visit, key: str) -> None:
    """Make one of the owner's uploads the current data."""
    upload = visit.gate.open(Upload, Upload.id_for(key))
    try:
        subject = upload.subject
    except DamagedError:
        visit.damaged_uploads.add(upload.id)
        raise
    visit.set_data(subject, upload)
    discard_refused(visit)


def take_data_of_run(visit: Visit, subject: Subject) -> None:
    """Make a run's data the current, with its upload if that still reads the files the same way."""
    upload = None
    if not subject.origin.is_plain_sample:
        about = describe(subject)
        ids = [entry.id for entry in visit.gate.entries(Upload) if entry.about == about]
        upload = visit.gate.open(Upload, ids[0]) if ids else None
    visit.set_data(subject, upload)


def take_refused(visit: Visit, key: str) -> None:
    """Go back to a refused upload after a reload. Its error is not stored, so it is read again."""
    refused = visit.gate.open(RefusedUpload, RefusedUpload.id_for(key))
    visit.refused = refused
    try:
        Subject.of(refused.origin)
    except DataError as error:
        refused.error = _without_traceback(error)
    else:  # This release reads what an earlier one refused.
        correct(visit, refused.origin)


def discard_refused(visit: Visit) -> None:
    """Forget any refused files, so that the Data page shows the current data again."""
    if visit.refused:
        visit.gate.erase(visit.refused.id)
    visit.refused = None
    visit.widget_edition += 1


def _take_if_stored(visit: Visit, files: Files) -> bool:
    """If these files are stored, take them with their corrections, and return True."""
    upload = find_upload(visit, files, may_have_more=True)
    if upload is None:
        return False
    try:
        subject = upload.subject
    except DamagedError as error:
        if upload.about["files"] != files.data_digests or upload.about["has_test_file"]:
            visit.errors.append(f"{error} This file is read afresh, without your corrections.")
            return False
        subject = _repair(visit, upload, files)
    visit.set_data(subject, upload)
    discard_refused(visit)
    if subject.origin.choices or not files.includes(subject.origin.files):
        visit.notices.append(
            f"You have brought {upload.title} before, so here it is with your corrections. "
            "To start afresh, remove it first."
        )
    return True


def _repair(visit: Visit, upload: Upload, files: Files) -> Subject:
    """Rebuild a damaged upload from all of its files, under the corrections in its heading."""
    subject = Subject.of(stored_origin(files, upload.about["origin"]))
    with visit.gate.changing(upload, regardless=True):
        upload.replace(subject)
    visit.damaged_uploads.discard(upload.id)
    return subject


# Correcting the data on screen.


def correct(visit: Visit, origin: Origin) -> None:
    """Read what the Data page shows in another way, or with more files."""
    _read_or_refuse(visit, origin, replaced=_upload_on_screen(visit))


def hold_out(visit: Visit, share: float, by: str | None) -> None:
    """Hold out another share of the rows, at random or by a column. No file is read again."""
    replaced = _upload_on_screen(visit)
    _make_current(visit, visit.subject.holding_out(share, by), replaced)


def _upload_on_screen(visit: Visit) -> Upload | None:
    """Return the upload that a correction would replace. Raise if the page showed an old one."""
    refused = visit.refused
    if refused and refused.corrects is None:  # They are new files, and not the current upload's.
        return None
    if visit.upload is not None:
        visit.gate.check_seen(visit.upload)
        if refused and refused.corrects != revision_of(visit.upload):
            return None
        return visit.upload
    if newer := newer_upload(visit):
        visit.set_data(newer.subject, newer)
        raise StaleError(
            f"{newer.title} has been changed since that run, so nothing was done. "
            "This page now shows the latest."
        )
    return None


def _read_or_refuse(visit: Visit, origin: Origin, replaced: Upload | None) -> None:
    """Read some files and make them the current data, or else keep them as `visit.refused`."""
    files = origin.files
    if not origin.sample and not origin_on_screen(visit).files.includes(files):
        n_bytes = sum(len(content) for content in [*files.data.values(), *files.test.values()])
        visit.gate.check_room(n_bytes)
    try:
        data = origin.read()
        if column_of(data, origin.by) is None:  # A correction may have taken that column away.
            origin = replace(origin, by=None)
        subject = Subject(origin, data, origin.split(data))
    except DataError as error:
        refused = RefusedUpload(visit.owner, origin, revision_of(replaced))
        discard_refused(visit)
        visit.refused = file_choice.keep(visit, refused)
        visit.refused.error = _without_traceback(error)
    else:
        _make_current(visit, subject, replaced)


def _without_traceback(error: DataError) -> DataError:
    """Return a copy to hold on to. A traceback's frames would keep the half-read table alive."""
    return copy(error)


def _make_current(visit: Visit, subject: Subject, replaced: Upload | None) -> None:
    """Make some data the current, and store it: in place of `replaced`, if that loses no file."""
    files = subject.origin.files
    files_before = visit.subject.origin.files
    is_plain_sample = subject.origin.is_plain_sample
    upload: Upload | None
    if replaced is not None and files.includes(files_before) and not is_plain_sample:
        with visit.gate.changing(replaced):
            replaced.replace(subject, _upload_titles(visit))
        upload = replaced
    else:
        if replaced is not None and files.data == files_before.data:
            # Its test file or a sample's last correction was taken away. The trash still has it.
            visit.gate.delete([replaced.id])
        upload = None if is_plain_sample else store(visit, subject)
    visit.set_data(subject, upload)
    discard_refused(visit)
