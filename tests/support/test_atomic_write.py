"""Replacing a file changes its content, and not who may read it."""

import errno
import os
import stat
import struct
import sys

import pytest

from mlcore import load_model, make_learner
from mlcore.support.atomic_write import write_atomically
from tests.tables import mixed_table

pytestmark = pytest.mark.skipif(sys.platform == "win32", reason="Windows has no modes.")

ACCESS_LIST, DEFAULT_LIST = "system.posix_acl_access", "system.posix_acl_default"
STRANGER = 54321


@pytest.fixture(autouse=True)
def _usual_umask():
    before = os.umask(0o022)
    yield
    os.umask(before)


@pytest.fixture
def path(tmp_path):
    (tmp_path / "file").write_bytes(b"old")
    return tmp_path / "file"


def mode_of(path):
    return stat.S_IMODE(path.stat().st_mode)


def give_to_a_stranger(path):
    if os.geteuid() != 0:
        pytest.skip("Only root can give a file away.")
    os.chown(path, STRANGER, STRANGER)


def let_a_stranger_read(path, attribute):
    """Set the list user::rw-, user:STRANGER:r--, group::---, mask::r--, other::---."""
    entries = [(1, 6, -1), (2, 4, STRANGER), (4, 0, -1), (16, 4, -1), (32, 0, -1)]
    packed = struct.pack("<I", 2) + b"".join(struct.pack("<HHi", *entry) for entry in entries)
    try:
        os.setxattr(path, attribute, packed)
    except (AttributeError, OSError):
        pytest.skip("This disk has no access control lists.")
    return packed


def refuse(*_arguments):
    raise PermissionError(errno.EPERM, "Operation not permitted")


@pytest.mark.parametrize("mode", [0o600, 0o640, 0o400, 0o666, 0o755], ids=oct)
def test_the_mode_is_kept_and_the_draft_never_allows_more(path, mode, monkeypatch):
    path.chmod(mode)
    draft_modes, real_open = [], os.open

    def watch(descriptor):
        draft_modes.append(stat.S_IMODE(os.fstat(descriptor).st_mode))

    def watched_open(*arguments, **keywords):
        descriptor = real_open(*arguments, **keywords)
        watch(descriptor)
        return descriptor

    monkeypatch.setattr(os, "open", watched_open)
    monkeypatch.setattr(os, "fsync", watch)
    write_atomically(path, b"new")
    assert draft_modes == [mode & 0o700, mode]
    assert (path.read_bytes(), mode_of(path)) == (b"new", mode)


def test_a_new_file_follows_the_umask(tmp_path):
    os.umask(0o027)
    write_atomically(tmp_path / "new", b"new")
    assert mode_of(tmp_path / "new") == 0o640


def test_the_owner_and_group_are_kept(path):
    give_to_a_stranger(path)
    write_atomically(path, b"new")
    assert (path.stat().st_uid, path.stat().st_gid) == (STRANGER, STRANGER)


@pytest.mark.parametrize(("before", "after"), [(0o640, 0o600), (0o664, 0o644), (0o604, 0o600)])
def test_nobody_gains_if_the_group_cannot_be_kept(path, before, after, monkeypatch):
    give_to_a_stranger(path)
    path.chmod(before)
    monkeypatch.setattr(os, "fchown", refuse)
    write_atomically(path, b"new")
    assert mode_of(path) == after


def test_a_disk_without_modes_is_still_written(path, monkeypatch):
    monkeypatch.setattr(os, "fchmod", refuse)
    write_atomically(path, b"new")
    assert path.read_bytes() == b"new"


def test_an_access_list_is_kept(path):
    packed = let_a_stranger_read(path, ACCESS_LIST)
    write_atomically(path, b"new")
    assert os.getxattr(path, ACCESS_LIST) == packed


def test_the_folders_access_list_is_not_gained(path):
    let_a_stranger_read(path.parent, DEFAULT_LIST)
    write_atomically(path, b"new")
    assert ACCESS_LIST not in os.listxattr(path)


def test_saving_a_model_through_a_link_replaces_the_file_and_keeps_the_link(path):
    path.chmod(0o600)
    link = path.with_name("latest.json")
    link.symlink_to(path.name)
    model = make_learner("ender", n_rules=2).fit(*mixed_table(60))
    model.save(link)
    assert link.is_symlink()
    assert mode_of(path) == 0o600
    assert str(load_model(path).rules_) == str(model.rules_)


def test_a_link_to_a_file_that_is_yet_to_be_made_is_followed(tmp_path):
    (tmp_path / "link").symlink_to("file")
    write_atomically(tmp_path / "link", b"new")
    assert (tmp_path / "file").read_bytes() == b"new"


@pytest.mark.parametrize(
    ("make", "cause"), [(os.mkfifo, "Not a regular file"), (os.mkdir, "Is a directory")]
)
def test_only_a_regular_file_is_replaced(tmp_path, make, cause):
    make(tmp_path / "other")
    (tmp_path / "link").symlink_to("other")
    with pytest.raises(OSError, match=f"{cause}: .*link"):
        write_atomically(tmp_path / "link", b"new")
    assert not (tmp_path / "other").is_file()
    assert sorted(entry.name for entry in tmp_path.iterdir()) == ["link", "other"]
