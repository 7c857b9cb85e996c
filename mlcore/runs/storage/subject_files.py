"""A subject as files, and back. Its large parts are named by their content, and stored once."""

import json
import re
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import Any

import numpy as np

from mlcore.data import snapshot
from mlcore.data.origin import Files, Origin
from mlcore.data.samples import list_samples
from mlcore.data.splits import Split
from mlcore.runs.record import ARRAYS_VERSION
from mlcore.runs.stored import DamagedError
from mlcore.runs.subject import Subject
from mlcore.support.errors import DataError
from mlcore.support.npz import as_array, read_npz, write_npz

DATA_FOLDER = "data"
USES = "uses"
"""The member of a stored file that lists the data files which it needs."""

Reader = Callable[[str], bytes]
"""Returns a stored file's content, by its name."""


def data_files(subject: Subject) -> dict[str, Callable[[], bytes]]:
    """Return a writer for the files as they were given, and one for the table, by their paths."""
    files, data = subject.origin.files, subject.data
    writers = {
        files.digest: lambda: write_npz(ARRAYS_VERSION, files.to_arrays()),
        snapshot.digest(data): lambda: write_npz(ARRAYS_VERSION, snapshot.to_arrays(data)),
    }
    return {f"{DATA_FOLDER}/{digest}.npz": write for digest, write in writers.items()}


def write_subject(subject: Subject) -> bytes:
    about, uses = as_array(subject.origin.about), as_array(list(data_files(subject)))
    return write_npz(ARRAYS_VERSION, {"about": about, USES: uses, **subject.split._asdict()})


def read_subject(content: bytes, read: Reader) -> Subject:
    saved = read_npz(ARRAYS_VERSION, content)
    files, table = (_read_data_file(path, read) for path in json.loads(saved[USES].tobytes()))
    origin = stored_origin(Files.from_arrays(files), json.loads(saved["about"].tobytes()))
    data = snapshot.shared(snapshot.from_arrays(table))
    rows = np.arange(len(data.Y))  # As an index into these, a row that is not there raises.
    return Subject(origin, data, Split(*(rows[saved[part].ravel()] for part in Split._fields)))


def stored_origin(files: Files, about: dict[str, Any]) -> Origin:
    """Rebuild an origin from its files and its `about`."""
    sample = list_samples().get(about["sample"])
    if sample and files.data != Origin.of_sample(sample.key).files.data:
        sample = None  # The run was made on another edition of it.
    return Origin(
        files=files,
        choices=dict(about["choices"]),
        sample=sample,
        share=min(max(float(about["share"]), 0), 0.5),
        by=about["by"] and str(about["by"]),
    )


@contextmanager
def blaming(name: str, title: str) -> Iterator[None]:
    """Turn whatever goes wrong in reading the file `name` into an error about the thing `title`."""
    try:
        yield
    except DataError as error:
        cause = str(error).rstrip(".")
        raise DamagedError(f"{title} cannot be opened ({name}): {cause}.") from error
    except Exception as error:  # Damage can show as nearly any error of json, zipfile or numpy.
        message = f"{title} cannot be opened: its {name} is damaged or missing."
        raise DamagedError(message) from error


def _read_data_file(path: str, read: Reader) -> dict[str, Any]:
    if not re.fullmatch(rf"{DATA_FOLDER}/[0-9a-f]+\.npz", path):
        raise ValueError(path)
    try:
        return read_npz(ARRAYS_VERSION, read(path))
    except DataError:
        raise
    except Exception as error:
        raise DataError(f"its {path} is damaged or missing") from error
