"""Replacing a file so that a crash or a full disk leaves the old one whole, and noticing it."""

import errno
import os
import stat
import sys
import uuid
from collections.abc import Callable, Iterable
from contextlib import suppress
from functools import lru_cache, partial
from pathlib import Path
from typing import TypeVar

Content = TypeVar("Content")

# What `open` asks for when it makes a file. The umask then takes some of it away.
_NEW_FILE_MODE = 0o666
# The extended attribute in which Linux keeps a file's access control list: see acl(5).
_ACCESS_LIST = "system.posix_acl_access"


def write_atomically(path: str | os.PathLike[str], content: bytes | Iterable[bytes]) -> None:
    """Write a draft beside a file, and then put it in the file's place.

    As with `open`, a symbolic link is followed, and a file that exists keeps its permissions.
    The content may come in parts. If making one of them fails, the file stays as it was.
    """
    try:
        _replace(Path(path), [content] if isinstance(content, bytes) else content)
    except OSError as error:  # It may name the draft, which means nothing to the caller.
        raise OSError(error.errno, error.strerror, str(path)) from error


def _replace(path: Path, parts: Iterable[bytes]) -> None:
    replaces_file = path.is_file()
    if replaces_file:
        # Whoever opens the draft can go on reading after its mode changes, so it starts private.
        mode = path.stat().st_mode & stat.S_IRWXU
    elif path.exists() and not path.is_dir():  # The rename would remove a device or a pipe.
        raise OSError(errno.EINVAL, "Not a regular file")
    else:
        mode = _NEW_FILE_MODE
    target = Path(os.path.realpath(path))
    draft = target.parent / f".{uuid.uuid4().hex}.part"
    try:
        with open(draft, "xb", opener=partial(os.open, mode=mode)) as file:
            if replaces_file:
                _copy_permissions(target, file.fileno())
            file.writelines(parts)
            file.flush()
            os.fsync(file.fileno())  # Some file systems report a full disk only now.
        draft.replace(target)
    finally:
        draft.unlink(missing_ok=True)


def _copy_permissions(original: Path, draft: int) -> None:
    """Give an open draft the owner, group, access list and mode of the file that it replaces.

    Where the system refuses one of these, the draft is left less readable, and never more.
    """
    if sys.platform == "win32":  # There, a new file takes its permissions from its folder.
        return
    status = original.stat()
    mode = stat.S_IMODE(status.st_mode)
    with suppress(OSError):  # Only a member may give a file to a group.
        os.fchown(draft, -1, status.st_gid)
    if sys.platform == "linux":
        with suppress(OSError):  # The draft may have inherited a list from its folder.
            os.removexattr(draft, _ACCESS_LIST)
    if os.fstat(draft).st_gid != status.st_gid:
        # The group is now other people, so grant only what the group and the rest both had.
        common = (mode >> 3) & mode & stat.S_IRWXO
        mode = (mode & stat.S_IRWXU) | (common << 3) | common
    elif sys.platform == "linux":
        with suppress(OSError):  # Most files have no list.
            os.setxattr(draft, _ACCESS_LIST, os.getxattr(original, _ACCESS_LIST))
    with suppress(OSError):  # FAT and some network disks have no modes.
        os.fchmod(draft, mode)
    with suppress(OSError):  # Only root may give a file to another user.
        os.fchown(draft, status.st_uid, -1)


def cached_by_stamp(read: Callable[[Path], Content]) -> Callable[[Path], Content]:
    """Remember what is read from each file, until the file is replaced."""
    cached = lru_cache(maxsize=1024)(lambda path, _stamp: read(path))

    def read_if_new(path: Path) -> Content:
        try:
            found = path.stat()
        except OSError:
            return read(path)
        return cached(path, (found.st_ino, found.st_mtime_ns, found.st_size))

    return read_if_new
