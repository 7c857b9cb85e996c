"""Unpacking zip, gzip and bzip2 files, within the limit on size."""

import io
import zipfile
from collections.abc import Iterator
from contextlib import contextmanager

from mlcore.data.formats.files import DAMAGE, File, opener_for, unpacked_name, unpacking
from mlcore.support import limits
from mlcore.support.errors import DataError
from mlcore.support.limits import check_size

# A zip of a zip of a gzip is the deepest that people make. Deeper ones may hold themselves.
_DEEPEST = 3
# Up to this size a file is unpacked in one go. A larger one is measured first.
_UNMEASURED_BYTES = 2**25


def unpack(file: File, depth: int = 0) -> Iterator[File]:
    """The file itself, or what it holds if it is compressed."""
    check_size(file.name, len(file.content))
    inner = _members(file) if is_zip(file) else _decompressed(file)
    if inner is None:
        yield file
    elif depth == _DEEPEST:
        raise DataError(f"{file.name} is more than {_DEEPEST} archives deep. Unpack it first.")
    else:
        size = 0
        for member in inner:
            for part in unpack(member, depth + 1):
                size += len(part.content)
                check_size(file.name, size)
                yield part


def is_zip(file: File) -> bool:
    return file.signature.startswith((b"PK\x03\x04", b"PK\x05\x06"))


def is_ods(file: File) -> bool:
    with open_zip(file) as archive:
        return {"mimetype", "content.xml"} <= set(archive.namelist())


@contextmanager
def open_zip(file: File) -> Iterator[zipfile.ZipFile]:
    with unpacking(file.name), zipfile.ZipFile(io.BytesIO(file.content)) as archive:
        check_size(file.name, sum(member.file_size for member in archive.infolist()))
        yield archive


def stated_size(file: File) -> int:
    """What a zip says that it holds, with the zips in it unpacked too."""
    size = 0
    with open_zip(file) as archive:
        for member in archive.infolist():
            try:
                with zipfile.ZipFile(io.BytesIO(archive.read(member))) as inner:
                    size += sum(part.file_size for part in inner.infolist())
            except DAMAGE:  # It is no zip. If it is a damaged one, its reader says so.
                size += member.file_size
    return size


def _members(file: File) -> list[File] | None:
    with open_zip(file) as archive:
        if "[Content_Types].xml" in archive.namelist() or is_ods(file):  # a workbook
            return None
        members = []
        for member in archive.infolist():
            name = member.filename.replace("\\", "/").rpartition("/")[2]
            if name and not name.startswith("."):
                with archive.open(member) as stream:
                    members.append(File(name, stream.read(member.file_size)))
        return members


def _decompressed(file: File) -> list[File] | None:
    if (opener := opener_for(file.signature)) is None:
        return None
    with unpacking(file.name), opener(io.BytesIO(file.content)) as stream:
        content = stream.read(_UNMEASURED_BYTES)
        if stream.peek(1):
            # Seeking unpacks without keeping, so a file that never ends takes no memory.
            check_size(file.name, size := stream.seek(limits.most_bytes() + 1))
            stream.seek(0)
            content = stream.read(size)
    return [File(unpacked_name(file.name), content)]
