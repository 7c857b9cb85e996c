"""A file's name and bytes, in memory or still on the disk."""

import bz2
import gzip
import io
import lzma
import zipfile
import zlib
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path, PurePosixPath
from typing import Any, BinaryIO

from mlcore.support.errors import DataError

DAMAGE = (
    OSError,
    EOFError,
    ValueError,
    RuntimeError,
    zlib.error,
    lzma.LZMAError,
    zipfile.BadZipFile,
)
"""What the standard library raises for an archive that it cannot unpack."""

# The longest signature that is looked for is SQLite's.
_SIGNATURE_BYTES = 16


class File:
    def __init__(self, name: str, content: bytes) -> None:
        self.name = name
        self.content = content

    @property
    def suffix(self) -> str:
        return PurePosixPath(self.name).suffix.lower()

    @property
    def stem(self) -> str:
        return PurePosixPath(self.name).stem

    @property
    def signature(self) -> bytes:
        """The first few bytes."""
        with self.open() as stream:
            return stream.read(_SIGNATURE_BYTES)

    @contextmanager
    def open(self) -> Iterator[BinaryIO]:
        yield io.BytesIO(self.content)


class DiskFile(File):
    """A file that is read piece by piece, and so has no `content`. It may be .gz or .bz2."""

    def __init__(self, path: Path) -> None:
        self._path = path
        self._size = path.stat().st_size
        self._streams: list[BinaryIO] = []
        with path.open("rb") as stream:
            self._opener = opener_for(stream.read(_SIGNATURE_BYTES))
        self.name = unpacked_name(path.name) if self._opener else path.name

    @property
    def share_read(self) -> float:
        """How far the latest reading has come, from 0 to 1."""
        return self._streams[-1].tell() / max(1, self._size) if self._streams else 1.0

    @contextmanager
    def open(self) -> Iterator[BinaryIO]:
        with self._path.open("rb") as stream:
            self._streams.append(stream)
            try:
                if self._opener is None:
                    yield stream
                else:
                    with unpacking(self._path.name), self._opener(stream) as unpacked:
                        yield unpacked
            finally:
                self._streams.remove(stream)


def opener_for(signature: bytes) -> Any:
    """Return `gzip.open` or `bz2.open` if a file that begins so needs it, or else None."""
    if signature.startswith(b"\x1f\x8b"):
        return gzip.open
    # BZh alone could begin a text. Then comes the mark of a block, or of the stream's end.
    if signature.startswith(b"BZh") and signature[4:10] in (b"1AY&SY", b"\x17rE8P\x90"):
        return bz2.open
    return None


def unpacked_name(name: str) -> str:
    path = PurePosixPath(name)
    return path.stem if path.suffix.lower() in (".gz", ".bz2") else name


@contextmanager
def unpacking(name: str) -> Iterator[None]:
    try:
        yield
    except DataError:
        raise
    except DAMAGE as error:
        raise DataError(
            f"{name} cannot be unpacked: it is damaged, cut short or has a password. "
            "Save or download it again."
        ) from error
