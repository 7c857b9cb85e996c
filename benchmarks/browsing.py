"""How long the pages take to answer, from a click to the result in a real browser."""

import re
import time
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from tempfile import TemporaryDirectory

import pandas as pd
from playwright.sync_api import Page, sync_playwright

from benchmarks.protocol import VOTINGS, markdown
from mlcore.data.samples import list_samples
from tests.browser.serving import CHROMIUM, running_server

REPEATS = 5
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


def _slide(page: Page, key: str) -> float:
    """Move the slider of conditions a step, and wait for that run's curves and rules."""
    slider = page.locator('input[type="range"][aria-label="Most conditions"]')
    page.wait_for_timeout(700)
    before, began = page.evaluate(_RUN), time.perf_counter()
    slider.press(key)
    page.wait_for_function(_WHEN_LEARNED, arg=before)
    return time.perf_counter() - began


def _tune(page: Page, url: str, data: str | Path, voting: str) -> str:
    sample = f"&sample={data}" * isinstance(data, str)
    page.goto(f"{url}/?live=true&voting={voting}{sample}")
    if isinstance(data, Path):
        page.locator("input[type=file]").set_input_files([data, data.with_suffix(".xml")])
        page.get_by_text(f"{data.stem} ·").wait_for()
    page.get_by_role("link", name="Evolve").click()
    page.get_by_text("Finished").wait_for(timeout=300_000)
    times = pd.Series([_slide(page, key) for key in ("ArrowRight", "ArrowLeft") * REPEATS])
    return f"{times.median():.2f} ({times.max():.2f})"


def live(paths: list[Path]) -> None:
    sets: dict[str, str | Path] = {key: key for key in list_samples()}
    sets |= {path.stem: path for path in paths}
    with (
        TemporaryDirectory() as home,
        running_server(home) as (url, _),
        new_page(1280, 720) as page,
    ):
        columns = {
            f"{voting}, s": {name: _tune(page, url, data, voting) for name, data in sets.items()}
            for voting in VOTINGS
        }
    print(markdown(pd.DataFrame(columns).rename_axis("median (slowest)")), flush=True)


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
