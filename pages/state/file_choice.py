"""Taking a model file, or rows to predict."""

from typing import TypeVar

from mlcore.runs.storage.desk import DeskItem
from mlcore.runs.storage.kept_files import KeptFile, ModelFile, RowsFile
from pages.state.visit import Visit

Item = TypeVar("Item", bound=DeskItem)
File = TypeVar("File", bound=KeptFile)

# Some items are stored only so that a reload finds them. So many of each kind are kept, which is
# more than anyone has tabs open.
MOST_KEPT = 20


def take_model(visit: Visit, name: str, content: bytes) -> None:
    """Make an uploaded model file, or text of rules, the model in use."""
    file = _find_or_store(visit, ModelFile, name, content)
    visit.model_file = file
    visit.notices += file.saved.notices
    if file.edits:
        visit.notices.append(f"You have edited {name} before, so here it is with those edits.")


def take_stored_model(visit: Visit, key: str) -> None:
    visit.model_file = visit.gate.open(ModelFile, ModelFile.id_for(key))
    visit.gate.see(visit.model_file)


def take_rows(visit: Visit, name: str, content: bytes) -> None:
    visit.new_rows = _find_or_store(visit, RowsFile, name, content)


def stored_models(visit: Visit) -> dict[str, str]:
    """Return the titles of the model files that can be taken up again, by key."""
    return {
        entry.key: f"{entry.title} (edited)" if entry.about.get("is_edited") else entry.title
        for entry in visit.gate.entries(ModelFile)
        if not entry.fault
    }


def keep(visit: Visit, item: Item) -> Item:
    """Store an item, and erase the oldest of its kind, unless they hold someone's edits."""
    item = visit.gate.add(item)
    item.save()
    for entry in visit.gate.entries(type(item))[MOST_KEPT:]:
        if not (entry.about.get("is_edited") or entry.fault):
            visit.gate.erase(entry.id)
    return item


def _find_or_store(visit: Visit, kind: type[File], name: str, content: bytes) -> File:
    """Return the stored file with this name and content, or else store it."""
    visit.widget_edition += 1
    new = kind(visit.owner, name, content)
    for entry in visit.gate.entries(kind):
        if (entry.title, entry.about.get("digest")) == (name, new.digest):
            known = visit.gate.open(kind, entry.id)
            visit.gate.see(known)
            return known
    visit.gate.check_room(len(content))
    return keep(visit, new)
