"""An owner's stored data: one reading of each set of files."""

from itertools import count

from mlcore.data import snapshot
from mlcore.data.origin import Origin
from mlcore.runs.storage.desk import Desk, Paper
from mlcore.runs.subject import Subject
from mlcore.support.errors import DataError


def titles(desk: Desk) -> dict[str, str]:
    """Return the titles of the owner's stored data, by key, the latest first."""
    return {key: about["title"] for key, about in desk.abouts("upload").items()}


def key_of(origin: Origin) -> str:
    return origin.files.digest[:16]


def upload_key(desk: Desk, origin: Origin) -> str | None:
    """Return the key of the upload of these files, which another tab may have corrected since."""
    return key if (key := key_of(origin)) in titles(desk) else None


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
    key, taken = key_of(subject.origin), titles(desk)
    name = subject.data.name + " (corrected)" * bool(subject.origin.sample)
    numbered = (f"{name} ({n})" if n > 1 else name for n in count(1))
    title = taken.get(key) or next(own for own in numbered if own not in taken.values())
    desk.held.pop(("upload", key), None)
    about = {"title": title, "reading": snapshot.digest(subject.data)}
    desk.put("upload", key, Paper(about, [subject]))
    return key
