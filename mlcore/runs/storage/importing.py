"""Reading an exported run. No name in the file is used as a path."""

import io
import zipfile
from contextlib import nullcontext
from datetime import UTC, datetime

from mlcore.data.formats import archives
from mlcore.data.formats.files import File
from mlcore.runs.jobs.memory_limit import check_run
from mlcore.runs.jobs.queue import Queue, errand
from mlcore.runs.jobs.run import Run
from mlcore.runs.record import LONGEST_NAME
from mlcore.runs.storage import run_files, upgrades
from mlcore.runs.storage.subject_files import blaming
from mlcore.support.errors import DataError
from mlcore.support.limits import check_size

_IMPORTED = " (imported)"


def read_export(name: str, content: bytes, queue: Queue, owner: str) -> Run:
    """Return the run in a file as a new one of the owner's, which is yet to be stored."""
    try:
        zipped = zipfile.ZipFile(io.BytesIO(content))
        zipped.getinfo(run_files.RECORD)
    except (zipfile.BadZipFile, KeyError, ValueError, NotImplementedError) as error:
        raise DataError(
            f"{name} is not an exported run, or is damaged. Export it again on the Runs page."
        ) from error
    with errand(queue, owner):
        check_size(name, archives.stated_size(File(name, content)))
        converted = upgrades.converted_run(zipped.read, name, nullcontext)
        read = upgrades.overlaid(zipped.read, converted)
        check_run(run_files.read_record(read, name))
        run = run_files.unpack(read, name, queue, owner)
        with blaming(run_files.STATE, name):
            run.history.trainer()  # It checks a stranger's population against the data.
    record = run.record
    record.name = record.name[: LONGEST_NAME - len(_IMPORTED)] + _IMPORTED
    record.created, record.is_try, record.share_key = datetime.now(UTC), False, None
    record.seconds = run.seconds = 0.0
    return run
