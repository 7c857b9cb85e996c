"""The server's folder of data files. No name or link leads out of it."""

from functools import lru_cache
from itertools import islice
from pathlib import Path

from mlcore.data.formats.database import log_of
from mlcore.data.formats.endings import DATA_ENDINGS
from mlcore.data.loading import read_files, with_xml
from mlcore.data.origin import Files, Origin
from mlcore.support.errors import DataError

MOST_FILES = 1000


def list_files(folder: Path) -> list[str]:
    """Return the data files in a folder and below it, as paths from there."""
    names = (path.relative_to(folder) for path in folder.rglob("*"))
    offered = (name.as_posix() for name in names if _is_offered(folder, name))
    return sorted(islice(offered, MOST_FILES), key=str.casefold)


def open_file(folder: Path, name: str) -> Origin:
    """Return one of `list_files`, with its XML."""
    if name not in list_files(folder):
        raise DataError(f"The server's data folder has no file {name}.")
    paths = tuple(path for path in with_xml(folder / name) if _is_inside(folder, path))
    try:
        changing = [*paths, *filter(Path.exists, map(log_of, paths))]
        return Origin(_files(paths, tuple(path.stat().st_mtime_ns for path in changing)))
    except OSError as error:
        raise DataError(f"{name} cannot be read: {error.strerror}.") from error


@lru_cache(maxsize=4)
def _files(paths: tuple[Path, ...], _stamps: tuple[int, ...]) -> Files:
    return Files(read_files(paths))


def _is_offered(folder: Path, name: Path) -> bool:
    is_hidden = any(part.startswith(".") for part in name.parts)
    is_data = name.suffix.lower() in DATA_ENDINGS
    return is_data and not is_hidden and _is_inside(folder, folder / name)


def _is_inside(folder: Path, path: Path) -> bool:
    return path.is_file() and path.resolve().is_relative_to(folder.resolve())
