"""What commands write: files, notes and progress."""

import os
import sys
import textwrap
from collections.abc import Iterable
from pathlib import Path

import pandas as pd

from mlcore.data.loading import with_xml
from mlcore.support.atomic_write import write_atomically
from mlcore.support.errors import DataError

# In characters. Text fits a terminal of the traditional width. A line of progress stays short of
# it, since one that wrapped could not be written over.
_TEXT_WIDTH, _PROGRESS_WIDTH, _BAR_WIDTH = 80, 78, 40


def writable(name: str, *inputs: str | None) -> Path:
    """Return an output's path, or refuse it before any work is spent on it.

    It may be none of the `inputs`, nor the XML list of labels that is read with one of them.
    """
    path = Path(os.path.realpath(name))
    if path.exists() and not path.is_file():
        raise DataError(f"{name} is not a regular file. Give a file's name.")
    if not path.parent.is_dir() or not os.access(path.parent, os.W_OK):
        raise DataError(f"{name} cannot be written: its folder is missing or read-only.")
    for given in filter(None, inputs):
        if any(is_same_file(path, read) for read in with_xml(Path(given))):
            raise DataError(f"{name} is an input too, and would be lost. Give another name.")
    return path


def is_same_file(first: str | Path, second: str | Path) -> bool:
    """Whether two paths lead to one file, as data.csv and Data.csv do on some disks."""
    try:
        return Path(first).samefile(second)
    except OSError:  # A file that does not exist yet has only its name to go by.
        return os.path.realpath(first) == os.path.realpath(second)


def write(text: str, path: Path | None = None) -> None:
    write_parts([text], path)


def write_parts(parts: Iterable[str], path: Path | None = None) -> None:
    """Write to a file, which appears only once it is whole, or else to standard output."""
    content = (part.encode(errors="replace") for part in parts)
    if path is None:
        sys.stdout.buffer.writelines(content)
    else:
        write_atomically(path, content)


def note(sentences: Iterable[str], kind: str = "Note") -> None:
    """Write to standard error, so that a command's output can be piped."""
    for sentence in sentences:
        print(f"{kind}: {sentence}", file=sys.stderr)


def show_progress(text: str) -> None:
    """Write over the last line of progress, on a terminal only. An empty text clears it."""
    if sys.stderr.isatty():
        line = text[:_PROGRESS_WIDTH].ljust(_PROGRESS_WIDTH)
        print(f"\r{line}\r", end="", file=sys.stderr, flush=True)


def show_bar(share: float, text: str) -> None:
    """Show how much of some work is done, from 0 to 1."""
    filled = "#" * round(share * _BAR_WIDTH)
    show_progress(f"[{filled.ljust(_BAR_WIDTH)}] {share:4.0%}  {text}")


def aligned(table: pd.DataFrame) -> str:
    return table.rename_axis(index=None, columns=None).to_string(na_rep="")


def wrapped(text: str) -> str:
    return textwrap.fill(text, _TEXT_WIDTH, break_on_hyphens=False)
