"""From a run of format 2 to format 3. The record and the edits differ."""

from typing import Any

from mlcore.runs.storage.run_files import EDITS
from mlcore.runs.storage.subject_files import Reader
from mlcore.runs.storage.upgrades import edits_1
from mlcore.support.npz import as_array, read_npz, write_npz

_ARRAYS_VERSION = 2


def upgraded_edits(read: Reader) -> dict[str, bytes]:
    """Return the new file of edits by its name, unless the old one cannot be read."""
    try:
        by_generation = read_npz(_ARRAYS_VERSION, read(EDITS))
    except Exception as error:
        if isinstance(error, OSError | MemoryError) and not isinstance(error, FileNotFoundError):
            raise  # The file may be sound, so the run must wait for another try.
        return {}  # Opening the run makes them good from its model.
    edits = {n: as_array(edits_1.upgraded(old.tobytes())) for n, old in by_generation.items()}
    return {EDITS: write_npz(_ARRAYS_VERSION, edits)}


def upgraded(record: dict[str, Any]) -> dict[str, Any]:
    new: dict[str, Any] = record | {
        "version": 3,
        "revision": 0,
        "seconds": 0.0,
        "parent": record.get("parent", ""),
        "inheritance": [None, None],
        # The links that were handed out hold the id alone.
        "share_key": "" if record["is_shared"] else None,
        "script": {},
        "script_end": 0,
        # Every metric had micro F1's constant. Opening the run works them out anew.
        "baselines": {},
    }
    # A replay had the original's length among its settings, and went through the original's phases.
    script, length = record["script"], record["settings"]["generations"]
    if script and length is not None and len(record["progress"]) <= length:
        new |= {"script": script, "script_end": length}
        new["settings"] = script[max(script, key=int)]
    return new
