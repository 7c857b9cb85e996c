"""How long it takes from the command to the first page and the first rules."""

import os
import subprocess
import sys
import time
from pathlib import Path
from tempfile import TemporaryDirectory
from unittest.mock import patch

import pandas as pd
from playwright.sync_api import Page

from benchmarks.browsing import new_page
from benchmarks.protocol import markdown
from tests.browser.serving import running_server

WARM_LAUNCHES = 3


def _launch(page: Page) -> dict[str, float]:
    """Press Start as soon as it can be reached."""
    began = time.perf_counter()
    subprocess.check_output([Path(sys.executable).with_name("rulescope"), "--help"])
    seconds, began = {"--help": time.perf_counter() - began}, time.perf_counter()
    with TemporaryDirectory() as home, running_server(home, on_tickets=False) as (url, _):
        page.goto(url)
        page.get_by_text("Rows with each label").wait_for()
        seconds["the first page"] = time.perf_counter() - began
        page.get_by_role("link", name="Evolve").click()
        page.get_by_role("button", name="Start").click()
        page.get_by_test_id("run-rules").wait_for(timeout=300_000)
        seconds["the first rules"] = time.perf_counter() - began
        page.get_by_text("Finished").wait_for(timeout=300_000)
    return seconds


def measure() -> None:
    with (
        TemporaryDirectory() as cache,
        patch.dict(os.environ, NUMBA_CACHE_DIR=cache),
        new_page(1280, 720) as page,
    ):
        cold = _launch(page)
        warm = pd.DataFrame([_launch(page) for _ in range(WARM_LAUNCHES)]).median()
    table = pd.DataFrame({"cold": cold, "warm": warm}).T.rename_axis("seconds to")
    print(markdown(table, "{:.2f}"), flush=True)
