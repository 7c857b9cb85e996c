"""A real server on loopback, and Chromium to drive it."""

import os
import shutil
import socket
import subprocess
import sys
import time
from contextlib import contextmanager
from pathlib import Path

import pytest
from playwright.sync_api import expect, sync_playwright

from tests.browser.steps import press

ROOT = Path(__file__).parents[2]

expect.set_options(timeout=30_000)


@contextmanager
def running_server():
    with socket.socket() as probe:
        probe.bind(("127.0.0.1", 0))
        port = probe.getsockname()[1]
    launch = "import sys, mlcore.cli; sys.exit(mlcore.cli.main())"
    process = subprocess.Popen(
        [sys.executable, "-c", launch, "--port", str(port), "--no-browser"], cwd=ROOT
    )
    try:
        while process.poll() is None:
            with socket.socket() as probe:
                if probe.connect_ex(("127.0.0.1", port)) == 0:
                    break
            time.sleep(0.1)
        yield f"http://127.0.0.1:{port}"
    finally:
        process.terminate()
        process.wait()


@pytest.fixture(scope="session")
def browser():
    chromium = shutil.which("chromium") or shutil.which("chromium-browser")
    if chromium is None:
        if os.environ.get("RULESCOPE_REQUIRE_BROWSER"):
            pytest.fail("Browser tests are required, but chromium is not on PATH.")
        pytest.skip("Browser tests need chromium on PATH.")
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=chromium)


@pytest.fixture(scope="session")
def server(browser):
    with running_server() as url:
        yield url


@pytest.fixture
def cold_server(browser):
    with running_server() as url:
        yield url


@pytest.fixture
def page(browser):
    """A new visitor. The test fails if a page shows an exception or asks another host."""
    context = browser.new_context(viewport={"width": 1280, "height": 720})
    page, requested = context.new_page(), []
    page.on("request", lambda request: requested.append(request.url))
    yield page
    exceptions = page.get_by_test_id("stException").count()
    context.close()
    assert not exceptions
    assert not [
        url for url in requested if not url.startswith(("http://127.0.0.1", "blob:", "data:"))
    ]


@pytest.fixture
def finish_run(page):
    """Go to the Evolve page, press Start, and wait for the end of the run."""

    def finish():
        press(page, "Evolve", "link")
        press(page, "Fastest", "radio")
        press(page, "Start")
        # The first run of a fresh installation waits for the kernels to compile.
        expect(page.get_by_text("Finished").first).to_be_visible(timeout=240_000)

    return finish
