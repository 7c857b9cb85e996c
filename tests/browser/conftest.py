"""A real server on loopback, and Chromium to drive it."""

import os
from contextlib import contextmanager

import pytest
from playwright.sync_api import expect, sync_playwright

from tests.browser.serving import CHROMIUM, FITTING_EACH_RIVAL_ONCE, running_server
from tests.browser.steps import press, settle

expect.set_options(timeout=30_000)
SCREEN = {"width": 1280, "height": 720}


@pytest.fixture(scope="session")
def chromium():
    if CHROMIUM is None:
        if os.environ.get("RULESCOPE_REQUIRE_BROWSER"):
            pytest.fail("Browser tests are required, but chromium is not on PATH.")
        pytest.skip("Browser tests need chromium on PATH.")
    with sync_playwright() as playwright:
        yield playwright.chromium


@pytest.fixture(scope="session")
def browser(chromium):
    return chromium.launch(executable_path=CHROMIUM)


@pytest.fixture(scope="session")
def profile(chromium, tmp_path_factory):
    """A browser that keeps the pages' compiled scripts from one test to the next."""
    folder = tmp_path_factory.mktemp("profile")
    return chromium.launch_persistent_context(folder, executable_path=CHROMIUM, viewport=SCREEN)


@pytest.fixture(scope="session")
def server(chromium, tmp_path_factory):
    """A shared server, so that no test sees another's runs."""
    home = tmp_path_factory.mktemp("home")
    with running_server(home, "--host", "127.0.0.1", prelude=FITTING_EACH_RIVAL_ONCE) as own:
        yield own.url


@pytest.fixture
def cold_server(chromium, tmp_path):
    with running_server(tmp_path / "home") as own:
        yield own.url


@pytest.fixture
def new_visitor(browser, profile):
    """Opens a browser of its own. The test fails if it shows an exception or asks another host."""
    pages, requested = [], []

    def arrive():
        pages.append((browser.new_context(viewport=SCREEN) if pages else profile).new_page())
        pages[-1].on("request", lambda request: requested.append(request.url))
        return pages[-1]

    yield arrive
    exceptions = sum(page.get_by_test_id("stException").count() for page in pages)
    for page in pages[1:]:
        page.context.close()
    for page in profile.pages:
        page.close()
    profile.clear_cookies()
    assert not exceptions
    assert not [
        url for url in requested if not url.startswith(("http://127.0.0.1", "blob:", "data:"))
    ]


@pytest.fixture
def page(new_visitor):
    return new_visitor()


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


@pytest.fixture
def answers_held(page):
    """Within it, what the server sends is kept back. It arrives afterwards."""
    held, is_holding = [], False

    def connect(browser):
        def pass_on(message):
            if is_holding:
                held.append((browser, message))
            else:
                browser.send(message)

        browser.connect_to_server().on_message(pass_on)

    @contextmanager
    def holding():
        nonlocal is_holding
        settle(page)
        is_holding = True
        yield held
        while held:
            browser, message = held.pop(0)
            browser.send(message)
        is_holding = False

    page.route_web_socket("**/_stcore/stream", connect)
    return holding
