"""Arrays as versioned .npz files, which hold no pickle."""

import io
import json
import zipfile
from collections.abc import Mapping
from types import SimpleNamespace
from typing import Any

import numpy as np

from mlcore.support.checking_in import CheckIn
from mlcore.support.errors import DataError
from mlcore.support.limits import check_size


def write_npz(version: int, arrays: Mapping[str, Any], check_in: CheckIn = lambda: None) -> bytes:
    def write(piece: bytes) -> None:  # numpy hands over 16 MiB at a time.
        check_in()
        member.write(piece)

    # numpy's own compression takes several times as long, to gain little.
    with zipfile.ZipFile(
        content := io.BytesIO(), "w", zipfile.ZIP_DEFLATED, compresslevel=1
    ) as npz:
        for name, array in {"version": version, **arrays}.items():
            with npz.open(f"{name}.npy", "w", force_zip64=True) as member:
                np.save(SimpleNamespace(write=write), array, allow_pickle=False)
    return content.getvalue()


def read_npz(version: int, content: bytes) -> dict[str, Any]:
    with np.load(io.BytesIO(content)) as saved:
        # What a server has stored itself must open, whatever it allows in an upload.
        check_size("It", sum(member.file_size for member in saved.zip.infolist()), is_stored=True)
        check_version(saved["version"], version)
        return {name: saved[name] for name in saved if name != "version"}


def check_version(found: Any, known: int) -> None:
    if found != known:
        raise DataError(f"it has format version {found}. Upgrade rulescope")


def as_array(value: Any) -> Any:
    """Return bytes as an array, and anything else as an array of its JSON."""
    return np.frombuffer(value if isinstance(value, bytes) else json.dumps(value).encode(), "u1")
