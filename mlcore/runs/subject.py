"""What a run learns from, and its stored form. Its large parts are named by their content."""

import json
import re
import zlib
from collections.abc import Callable
from functools import partial
from typing import Any, NamedTuple
from zipfile import BadZipFile

import numpy as np

from mlcore.data import snapshot
from mlcore.data.dataset import Dataset
from mlcore.data.origin import Files, Origin
from mlcore.data.samples import list_samples
from mlcore.data.splits import Split
from mlcore.runs.record import VERSION
from mlcore.support.errors import DataError
from mlcore.support.npz import as_array, read_npz, write_npz

DATA_FOLDER = "data"
USES = "uses"
"""The member of a stored file that lists the data files which it needs."""

Reader = Callable[[str], bytes]


class Subject(NamedTuple):
    origin: Origin
    data: Dataset
    split: Split

    @classmethod
    def of(cls, origin: Origin) -> "Subject":
        return cls(origin, data := origin.read(), origin.split(data))

    def has_rows_of(self, other: "Subject") -> bool:
        return self.data is other.data and np.array_equal(self.split.test, other.split.test)

    def data_files(self) -> dict[str, Callable[[], bytes]]:
        """Return the paths of the files as they were given and of their reading, with writers."""
        parts: dict[str, Callable[[], Any]] = {
            self.origin.files.digest: self.origin.files.to_arrays,
            snapshot.digest(self.data): partial(snapshot.to_arrays, self.data),
        }
        return {f"{DATA_FOLDER}/{key}.npz": partial(_packed, own) for key, own in parts.items()}

    def to_npz(self) -> bytes:
        return write_npz(
            VERSION,
            {
                "about": as_array(self.origin.about),
                USES: as_array(list(self.data_files())),
                **self.split._asdict(),
            },
        )

    @classmethod
    def from_npz(cls, content: bytes, read: Reader) -> "Subject":
        saved = read_npz(VERSION, content)
        files, table = (_data_file(path, read) for path in json.loads(saved[USES].tobytes()))
        origin = stored_origin(Files.from_arrays(files), json.loads(saved["about"].tobytes()))
        data = snapshot.shared(snapshot.from_arrays(table))
        rows = np.arange(len(data.Y))
        return cls(origin, data, Split(*(rows[saved[part].ravel()] for part in Split._fields)))


def _data_file(path: str, read: Reader) -> dict[str, Any]:
    if not re.fullmatch(rf"{DATA_FOLDER}/[0-9a-f]+\.npz", path):
        raise ValueError(path)
    try:
        return read_npz(VERSION, read(path))
    except DataError:
        raise
    except (OSError, KeyError, ValueError, EOFError, BadZipFile, zlib.error) as error:
        raise DataError(f"its {path} is damaged or missing") from error


def stored_origin(files: Files, about: dict[str, Any]) -> Origin:
    sample = list_samples().get(about["sample"])
    if sample and files.data != Origin.of_sample(sample.key).files.data:
        sample = None  # The run was made on another edition of it.
    share, by = min(max(float(about["share"]), 0), 0.5), about["by"] and str(about["by"])
    return Origin(files, dict(about["choices"]), sample, share, by)


def _packed(arrays: Callable[[], Any]) -> bytes:
    return write_npz(VERSION, arrays())
