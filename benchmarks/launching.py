"""How long it takes from the command to the first page and the first rules."""

import os
import time
from tempfile import TemporaryDirectory
from unittest.mock import patch

import pandas as pd
from playwright.sync_api import Page

from benchmarks.browsing import new_page
from benchmarks.protocol import print_table
from tests.browser.serving import running_server

N_LAUNCHES = 3


def _wait_for(page: Page, selector: str) -> None:
    """Playwright's own waiting looks ever more seldom, and would add up to half a second."""
    is_there = "selector => document.querySelector(selector)"
    page.wait_for_function(is_there, arg=selector, polling=100, timeout=300_000)


def _launch() -> dict[str, float]:
    """Do as a newcomer does, in a browser that has nothing in its cache."""
    seconds = {}
    with TemporaryDirectory() as home, new_page(1280, 720) as page:
        began = time.perf_counter()
        with running_server(home, on_tickets=False) as (url, _):
            page.goto(url, wait_until="commit")
            _wait_for(page, ".st-key-welcome h1")
            seconds["the first page"] = time.perf_counter() - began
            _wait_for(page, ".live-chart svg")
            seconds["its chart"] = time.perf_counter() - began
            page.get_by_role("button", name="Learn rules from an example").click()
            _wait_for(page, "[data-testid=run-rules]")
            seconds["the first rules"] = time.perf_counter() - began
    return seconds


def _launch_uncompiled() -> dict[str, float]:
    with TemporaryDirectory() as cache, patch.dict(os.environ, NUMBA_CACHE_DIR=cache):
        return _launch()


def measure() -> None:
    launches = {"the first launch": _launch_uncompiled, "a later launch": _launch}
    medians = {
        title: pd.DataFrame([launch() for _ in range(N_LAUNCHES)]).median()
        for title, launch in launches.items()
    }
    print_table(pd.DataFrame(medians).T.rename_axis("seconds to"), "{:.1f}")
