"""Named bytes: unpacking them, and reading them as text."""

import bz2
import gzip
import io
import lzma
import math
import zipfile
import zlib
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import PurePosixPath
from typing import TextIO

from charset_normalizer import from_bytes

from mlcore.support import limits
from mlcore.support.errors import DataError
from mlcore.support.limits import check_size

_DAMAGE = (OSError, EOFError, ValueError, RuntimeError, zlib.error, lzma.LZMAError)
_DEEPEST = 3
_ENOUGH_ASCII = 2**16
_UNMEASURED_BYTES = 2**25


@dataclass(frozen=True)
class File:
    name: str
    content: bytes = field(repr=False)

    @property
    def suffix(self) -> str:
        return PurePosixPath(self.name).suffix.lower()

    @property
    def stem(self) -> str:
        return PurePosixPath(self.name).stem

    @contextmanager
    def as_text(self) -> Iterator[TextIO]:
        """Open the text. Each line is ended by a line feed, whatever ended it in the file."""
        try:
            stream = io.TextIOWrapper(io.BytesIO(self.content), self._encoding)
            if self._is_padded:
                plain = stream.read().replace("\0", "").encode()
                stream = io.TextIOWrapper(io.BytesIO(plain), "utf_8")
            yield stream
        except UnicodeError as error:
            raise self._not_text() from error

    def lines(self) -> Iterator[str]:
        with self.as_text() as stream:
            yield from stream

    @cached_property
    def _is_padded(self) -> bool:
        return b"\0" in self.content

    @cached_property
    def _encoding(self) -> str:
        # Tables look nothing like prose, so any encoding that fits is accepted, and UTF-8 first.
        matches = from_bytes(
            self.content[:_ENOUGH_ASCII] if self.content.isascii() else self.content,
            cp_isolation=["utf_8", "utf_16", "cp1252"],
            threshold=math.inf,
            preemptive_behaviour=False,
        )
        fitting = {name for match in matches for name in match.could_be_from_charset}
        if not fitting:
            raise self._not_text()
        return "utf_8_sig" if "utf_8" in fitting else max(fitting)

    def _not_text(self) -> DataError:
        return DataError(
            f"{self.name} is not text in UTF-8, UTF-16 or Windows-1252, nor a workbook, Parquet or "
            "SQLite file. Save it as CSV in UTF-8."
        )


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
    return file.content.startswith((b"PK\x03\x04", b"PK\x05\x06"))


def is_ods(file: File) -> bool:
    with open_zip(file) as archive:
        return {"mimetype", "content.xml"} <= set(archive.namelist())


@contextmanager
def open_zip(file: File) -> Iterator[zipfile.ZipFile]:
    with _unpacking(file), zipfile.ZipFile(io.BytesIO(file.content)) as archive:
        check_size(file.name, sum(member.file_size for member in archive.infolist()))
        yield archive


def stated_size(file: File) -> int:
    """What a zip says that it holds, with the zips in it unpacked too."""
    size = 0
    with open_zip(file) as archive:
        for member in archive.infolist():
            try:
                with zipfile.ZipFile(io.BytesIO(archive.read(member))) as inner:
                    size += sum(own.file_size for own in inner.infolist())
            except (*_DAMAGE, zipfile.BadZipFile):  # If it is damaged, its reader says so.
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
    stream: gzip.GzipFile | bz2.BZ2File
    if file.content.startswith(b"\x1f\x8b"):
        stream = gzip.GzipFile(fileobj=io.BytesIO(file.content))
    elif file.content.startswith(b"BZh") and file.content[4:10] in (b"1AY&SY", b"\x17rE8P\x90"):
        stream = bz2.BZ2File(io.BytesIO(file.content))
    else:
        return None
    with _unpacking(file):
        content = stream.read(_UNMEASURED_BYTES)
        if stream.peek(1):
            # Seeking unpacks without keeping, so a file that never ends takes no memory.
            check_size(file.name, size := stream.seek(limits.most_bytes() + 1))
            stream.seek(0)
            content = stream.read(size)
    return [File(file.stem if file.suffix in (".gz", ".bz2") else file.name, content)]


@contextmanager
def _unpacking(file: File) -> Iterator[None]:
    try:
        yield
    except DataError:
        raise
    except (*_DAMAGE, zipfile.BadZipFile) as error:
        raise DataError(
            f"{file.name} cannot be unpacked: it is damaged, cut short or has a password. "
            "Save or download it again."
        ) from error
