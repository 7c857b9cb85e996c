"""Uploaded files that belong together: an ARFF file and its XML, or the two halves of a split.

They may be uploaded one after the other, so a new file may complete what is already on screen.
"""

from collections.abc import Mapping, Sequence
from dataclasses import replace

from mlcore.data.origin import Files, Origin
from mlcore.data.reading.source import are_paired
from mlcore.support.errors import DataError
from mlcore.support.messages import quoted


def by_name(uploaded: Sequence[tuple[str, bytes]]) -> dict[str, bytes]:
    """Return files' contents by name, or raise if two different files have the same name."""
    files: dict[str, bytes] = {}
    for name, content in uploaded:
        if files.setdefault(name, content) != content:
            raise DataError(f"Two different files are named {quoted(name)}. Rename one of them.")
    return files


def is_xml(name: str) -> bool:
    return name.lower().endswith(".xml")


def xml_for(table_names: list[str], files: Mapping[str, bytes]) -> dict[str, bytes]:
    """Pick the XML files that are named after some tables, as yeast.xml is for yeast-train.arff."""
    return {
        name: content
        for name, content in files.items()
        if is_xml(name) and any(table.startswith(name[: -len(".xml")]) for table in table_names)
    }


def completed(on_screen: Origin, new: dict[str, bytes], is_refused: bool) -> Origin | None:
    """Return the data on screen with some new files added, or None if they are other data."""
    if with_xml := _with_xml(on_screen, new):
        return with_xml
    if is_refused and (mended := _with_mended_files(on_screen, new)):
        return mended
    return _with_other_half(on_screen, new)


def _with_xml(on_screen: Origin, new: dict[str, bytes]) -> Origin | None:
    """An XML file that comes alone names the labels of the ARFF file on screen."""
    old = on_screen.files.data
    may_be_arff = any(".arff" in name.lower() or ".zip" in name.lower() for name in old)
    if _table_names(new) or not may_be_arff:
        return None
    choices = {name: value for name, value in on_screen.choices.items() if name != "labels"}
    tables = {name: old[name] for name in _table_names(old)}
    return replace(on_screen, files=Files(tables | new, on_screen.files.test), choices=choices)


def _with_mended_files(refused: Origin, new: dict[str, bytes]) -> Origin | None:
    """A file with the name of one of several refused files takes that one's place."""
    data = dict(refused.files.data)
    test = dict(refused.files.test)
    if new == data:  # The same files again, which keep the choices made so far.
        return refused
    if new.keys() <= test.keys():
        return replace(refused, files=Files(data, test | new))
    if new.keys() <= data.keys() and len(new) < len(data) + len(test):
        return replace(refused, files=Files(data | new, test))
    return None


def _with_other_half(on_screen: Origin, new: dict[str, bytes]) -> Origin | None:
    """NAME-test joins the NAME-train on screen, or the other way round. It replaces any old one."""
    old = on_screen.files.data
    new_tables = _table_names(new)
    if len(new_tables) != 1:
        return None
    halves = [name for name in _table_names(old) if are_paired(name, new_tables[0])]
    if not halves:
        return None
    kept = {name: content for name, content in old.items() if name in halves or is_xml(name)}
    return replace(on_screen, files=Files(kept | new))


def _table_names(files: Mapping[str, bytes]) -> list[str]:
    return [name for name in files if not is_xml(name)]
