"""From a desk of format 1 to format 2.

An item had no title and no revision, and "file" was the kind of a model, of rows to predict and
of a refused upload alike. Each keeps its key, so addresses go on working.
"""

import hashlib
import json
from pathlib import Path
from typing import Any

import numpy as np

from mlcore.data.origin import Files
from mlcore.rules.files.model_file import SavedModel
from mlcore.runs.storage.owner_folder import DESK, OwnerFolder
from mlcore.runs.storage.subject_files import read_subject
from mlcore.runs.storage.upgrades import edits_1
from mlcore.support.atomic_write import cached_by_stamp
from mlcore.support.errors import DataError
from mlcore.support.npz import as_array, read_npz, write_npz

_DATA_VERSION = 2
"""Of the subjects and data files that a desk of format 1 holds."""


def old_files(folder: OwnerFolder) -> list[Path]:
    paths = folder.path.glob(f"{DESK}/*.npz")
    return [path for path in paths if path.name.startswith("file-") or _version(path) == 1]


def upgrade(folder: OwnerFolder, path: Path) -> None:
    kind, _, key = path.stem.partition("-")
    try:
        members = read_npz(1, path.read_bytes())
    except Exception:
        if kind == "file":  # Nobody opens that kind now, and its owner should hear of the damage.
            path.replace(path.with_name(f"model-{key}.npz"))
        raise
    about = json.loads(members.pop("about").tobytes())
    title = ""
    if kind == "upload":
        title, about = about["title"], _upload(folder, members, about)
    elif kind == "study":
        # Only 0.2.0 wrote these, with search 2. It did not say why a study was left unfinished.
        about |= {"state": "interrupted", "error": "", "seconds": 0.0, "search": 2}
        about["has_lost_its_splits"] = True
        if key == "folds":
            about["options"] = {"n_folds": _n_folds(folder, members)}
    elif kind == "file" and "part names" in members:
        kind, about = "refused", {"origin": about, "corrects": None}
    elif kind == "file":
        title, content = about, members["part content"].tobytes()
        kind = "model" if _is_model(content) else "rows"
        is_edited = bool(len(members["part edits"]))
        members["part edits"] = as_array(edits_1.upgraded(members["part edits"].tobytes()))
        about = {"digest": hashlib.sha256(content).hexdigest(), "is_edited": is_edited}
    heading = as_array({"title": title, "revision": 0, "about": about})
    new_path = path.with_name(f"{kind}-{key}.npz")
    folder.write(new_path, write_npz(2, members | {"heading": heading}))
    if new_path != path:
        path.unlink()


def _upload(folder: OwnerFolder, members: dict[str, Any], about: Any) -> dict[str, Any]:
    subject = read_npz(_DATA_VERSION, members["subject 0"].tobytes())
    files_path, _ = json.loads(subject["uses"].tobytes())
    try:
        files = Files.from_arrays(read_npz(_DATA_VERSION, folder.read_data(files_path)))
        digests, has_test_file = files.data_digests, bool(files.test)
    except Exception:  # It is damaged. If it was a single file, its name is that file's digest.
        digests, has_test_file = [Path(files_path).stem], False
    return {
        "files": digests,
        "has_test_file": has_test_file,
        "table": about["reading"],
        "origin": json.loads(subject["about"].tobytes()),
    }


def _is_model(content: bytes) -> bool:
    try:
        SavedModel.from_json(content, "it")
    except DataError:
        return False
    return True


@cached_by_stamp
def _version(path: Path) -> int | None:
    try:
        with np.load(path) as saved:
            return int(saved["version"])
    except Exception:
        return None


def _n_folds(folder: OwnerFolder, members: dict[str, Any]) -> int:
    """A cross-validation had five folds, or one for each group if there were fewer groups."""
    try:
        subject = read_subject(members["subject 0"].tobytes(), folder.read_data)
    except Exception:  # It is damaged, which its owner hears on opening it.
        return 5
    if (by := subject.by) is None or by.dtype.kind == "M":
        return 5
    return min(5, by[subject.data.annotated].nunique(dropna=False))
