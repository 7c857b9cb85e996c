"""Storage recovers from a full disk and from damage, and the pages say what happened."""

import os
import re

from playwright.sync_api import expect

from tests.browser.serving import running_server
from tests.browser.steps import PATIENCE, listed_runs, open_ticked, press, status, tick

# The disk is full while a file exists. Nothing is tried again before the server stops.
FULL_DISK = """
import errno, os
from mlcore.runs.storage import unsaved
unsaved.RETRY_SECONDS, fsync = 10**6, os.fsync
def refuse_if_full(descriptor):
    if os.path.exists({flag!r}):
        raise OSError(errno.ENOSPC, "No space left on device")
    fsync(descriptor)
os.fsync = refuse_if_full
"""


def test_runs_outlive_a_full_disk_a_stop_and_damage(page, tmp_path):
    home, flag = tmp_path / "home", tmp_path / "full"
    with running_server(home, prelude=FULL_DISK.format(flag=str(flag))) as server:
        flag.touch()
        page.goto(f"{server.url}/evolve?generations=1")
        for name in ("Run 1", "Run 2"):
            press(page, "Start")
            expect(status(page)).to_contain_text(
                re.compile(rf"{name} · \d+ rule"), timeout=PATIENCE
            )
            expect(page.get_by_role("alert")).to_contain_text(re.compile(f"{name}.*No space left"))
        flag.unlink()

    for record in home.glob("runs/local/*/run.json"):
        name = "shown.npz" if b"Run 2" in record.read_bytes() else "subject.npz"
        os.truncate(record.with_name(name), 50)
    with running_server(home) as server:
        page.goto(f"{server.url}/runs")
        expect(listed_runs(page)).to_have_text(["Run 2", "Run 1"])
        expect(page.get_by_text("The shown.npz of Run 2 was damaged")).to_be_visible()
        tick(page, 0)
        expect(page.get_by_role("button", name="Rename")).to_have_count(0)
        tick(page, 1)
        open_ticked(page)
        expect(page.get_by_role("alert")).to_contain_text("subject.npz is damaged")
        expect(status(page)).to_contain_text("Model file Run 1.json")
