"""What a run learns from, and its stored form. Its large parts are named by their content."""

import json
import re
from collections.abc import Callable
from functools import partial
from typing import Any, NamedTuple

import numpy as np

from mlcore.data import snapshot
from mlcore.data.dataset import Dataset
from mlcore.data.origin import Files, Origin
from mlcore.data.samples import list_samples
from mlcore.data.splits import Split
from mlcore.runs.record import VERSION
from mlcore.support.npz import as_array, read_npz, write_npz

DATA_FOLDER = "data"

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
        origin = self.origin
        about = {
            "data_files": list(self.data_files()),
            "choices": origin.choices,
            "sample": origin.sample and origin.sample.key,
            "share": origin.share,
            "by": origin.by,
        }
        return write_npz(VERSION, {"about": as_array(about), **self.split._asdict()})

    @classmethod
    def from_npz(cls, content: bytes, read: Callable[[str], dict[str, Any]]) -> "Subject":
        saved = read_npz(VERSION, content)
        files, table = map(read, data_files_in(content))
        origin = stored_origin(Files.from_arrays(files), json.loads(saved["about"].tobytes()))
        data = snapshot.shared(snapshot.from_arrays(table))
        rows = np.arange(len(data.Y))
        return cls(origin, data, Split(*(rows[saved[part].ravel()] for part in Split._fields)))


def data_files_in(content: bytes) -> list[str]:
    """Return the paths that a stored subject refers to."""
    paths = json.loads(read_npz(VERSION, content)["about"].tobytes())["data_files"]
    return [path for path in paths if re.fullmatch(rf"{DATA_FOLDER}/[0-9a-f]+\.npz", path)]


def stored_origin(files: Files, about: dict[str, Any]) -> Origin:
    sample = list_samples().get(about["sample"])
    if sample and files.data != Origin.of_sample(sample.key).files.data:
        sample = None  # The run was made on another edition of it.
    share, by = min(max(float(about["share"]), 0), 0.5), about["by"] and str(about["by"])
    return Origin(files, dict(about["choices"]), sample, share, by)


def _packed(arrays: Callable[[], Any]) -> bytes:
    return write_npz(VERSION, arrays())
