"""Deleting runs, uploads and files, and taking that back."""

from collections.abc import Sequence

from mlcore.runs.jobs.run import Run
from mlcore.runs.storage.kept_files import ModelFile, RowsFile
from mlcore.runs.storage.uploads import Upload
from pages.state.visit import Deletion, Visit


def delete(visit: Visit, ids: Sequence[str]) -> None:
    """Move some stored things to the trash, and offer to undo that."""
    entries = visit.gate.delete(ids)
    if not entries:  # A second click.
        return
    were_in_use = [thing for thing in visit.lost_things() if thing.id in ids]
    visit.stop_using(were_in_use)
    visit.deletion = Deletion(entries=entries, were_in_use=were_in_use)


def undo(visit: Visit, deletion: Deletion) -> None:
    """Bring back what was deleted, and use again what was in use."""
    if visit.deletion is not deletion:  # A second click.
        return
    visit.deletion = None
    visit.ticked_runs = None
    for entry in deletion.entries:
        visit.gate.restore(entry.id)
    for thing in deletion.were_in_use:
        match thing:
            case Run() if visit.run is None:
                visit.set_run(thing)
            case Upload():
                visit.set_data(thing.subject, thing)
            case ModelFile():
                visit.model_file = thing
            case RowsFile():
                visit.new_rows = thing


def restore(visit: Visit, stored_id: str) -> None:
    """Bring one thing back from the trash, without putting it to use."""
    visit.deletion = None
    visit.gate.restore(stored_id)


def empty_trash(visit: Visit, ids: Sequence[str]) -> None:
    visit.deletion = None
    visit.gate.empty_trash(ids)
