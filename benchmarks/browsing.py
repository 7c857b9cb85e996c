"""How long the pages take to answer, from a click to the result in a real browser."""

import re
import statistics
import time
from collections.abc import Iterator
from contextlib import contextmanager
from tempfile import TemporaryDirectory

import pandas as pd
from playwright.sync_api import Page, sync_playwright

from benchmarks.protocol import VOTINGS, markdown
from mlcore.data.samples import list_samples
from tests.browser.serving import CHROMIUM, running_server

REPEATS = 2
# The first changes only the final selection, and the second breeds a run again.
SLIDERS = "Most conditions", "Mutation"
_RUN = "new URLSearchParams(location.search).get('run')"
_WHEN_LEARNED = f"""(before) => {_RUN} != before
    && document.querySelector('.live-chart')?.data?.some(t => !t.opacity
        && document.body.textContent.includes(`Finished, generation ${{t.x.at(-1)}}.`))
    && document.querySelector('[data-test-script-state="notRunning"]')"""


@contextmanager
def new_page(width: int, height: int) -> Iterator[Page]:
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=CHROMIUM)
        yield browser.new_page(viewport={"width": width, "height": height})


def _slide(page: Page, title: str, key: str) -> float:
    """Move a slider a step, and wait for the finished run's curves and rules."""
    slider = page.locator(f'input[type="range"][aria-label="{title}"]')
    page.wait_for_timeout(700)  # As a person would, who looks at the last result.
    before, began = page.evaluate(_RUN), time.perf_counter()
    slider.press(key)
    page.wait_for_function(_WHEN_LEARNED, arg=before)
    return time.perf_counter() - began


def _tune(page: Page, url: str, sample: str, voting: str) -> dict[str, float]:
    page.goto(f"{url}/evolve?live=true&voting={voting}&sample={sample}")
    page.get_by_text("Finished").wait_for(timeout=300_000)
    page.get_by_text("Operators", exact=True).click()
    medians = {}
    for title in SLIDERS:
        times = [_slide(page, title, key) for key in ("ArrowLeft", "ArrowRight") * REPEATS]
        medians[f"{title}, {voting}"] = statistics.median(times)
    return medians


def live() -> None:
    rows: dict[str, dict[str, float]] = {sample: {} for sample in list_samples()}
    with (
        TemporaryDirectory() as home,
        running_server(home) as (url, _),
        new_page(1280, 720) as page,
    ):
        for sample, row in rows.items():
            for voting in VOTINGS:
                row.update(_tune(page, url, sample, voting))
    print(markdown(pd.DataFrame(rows).T.rename_axis("seconds"), "{:.2f}"), flush=True)


def _try_knobs(page: Page, url: str, sample: str) -> pd.Series:
    page.goto(f"{url}/evolve?sample={sample}")
    page.get_by_role("tab", name="Knobs").click()
    page.get_by_role("button", name="Which knobs matter here?").click()
    began = time.perf_counter()
    page.get_by_role("button", name="Cancel").wait_for()
    answer = page.get_by_role("paragraph").filter(has_text=re.compile("matters? here:"))
    answer.wait_for(timeout=300_000)
    return pd.Series({"s": f"{time.perf_counter() - began:.0f}", "answer": answer.inner_text()})


def knobs() -> None:
    with (
        TemporaryDirectory() as home,
        running_server(home) as (url, _),
        new_page(1280, 720) as page,
    ):
        rows = {sample: _try_knobs(page, url, sample) for sample in list_samples()}
    print(markdown(pd.DataFrame(rows).T.rename_axis("sample")), flush=True)
