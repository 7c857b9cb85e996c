"""Converters from the formats of earlier releases. No other code knows of those formats.

Each turns old files into today's, which are then stored in their place, so it runs once.

    run_1/      a run of 0.1.0
    run_2.py    a run of 0.2.0
    desk_1.py   the desk of 0.2.0
    edits_1.py  the edits that both of those hold
"""

import json
from collections.abc import Callable, Mapping
from contextlib import AbstractContextManager, suppress
from pathlib import Path

from mlcore.runs.storage import run_files
from mlcore.runs.storage.owner_folder import OwnerFolder
from mlcore.runs.storage.subject_files import DATA_FOLDER, Reader, blaming
from mlcore.runs.storage.upgrades import desk_1, run_1, run_2

TakingTurn = Callable[[], AbstractContextManager[None]]
"""Waits for a share of the processor."""


def converted_run(read: Reader, title: str, turn: TakingTurn) -> dict[str, bytes]:
    """Return the files that bring a run up to date, in the order in which to write them."""
    with blaming(run_files.RECORD, title):
        record = json.loads(read(run_files.RECORD))
        if record["version"] == 2:
            new_record = json.dumps(run_2.upgraded(record)).encode()
            return run_2.upgraded_edits(read) | {run_files.RECORD: new_record}
        if record["version"] != 1:
            return {}
    from mlcore.runs.storage.upgrades.run_1 import migration  # It is slow to import.

    with turn():
        return migration.converted(read, title)


def overlaid(read: Reader, files: Mapping[str, bytes]) -> Reader:
    return lambda name: files[name] if name in files else read(name)


def upgrade_run(folder: OwnerFolder, place: Path, turn: TakingTurn) -> tuple[Reader, bool]:
    """Bring a run's folder up to date.

    Return a reader of the run, and whether the disk has it so. A full disk may not.
    """
    read, title = folder.reader(place), f"The run {place.name[:6]}"
    with blaming(run_files.RECORD, title):
        old_record = read(run_files.RECORD)
    files = converted_run(overlaid(read, {run_files.RECORD: old_record}), title, turn)
    if not files:
        return read, True
    try:
        with folder.lock:
            if read(run_files.RECORD) == old_record:  # Or else another tab has just done it.
                for name, content in files.items():
                    is_data = name.startswith(f"{DATA_FOLDER}/")
                    folder.write((folder.path if is_data else place) / name, content)
                for name in run_1.OLD_FILES:
                    (place / name).unlink(missing_ok=True)
    except OSError:
        return overlaid(read, files), False
    return read, True


def upgrade_desk(folder: OwnerFolder) -> None:
    """Bring a desk up to date. What is damaged stays as it is, for whoever opens it to tell."""
    for path in desk_1.old_files(folder):
        with suppress(Exception):
            desk_1.upgrade(folder, path)
