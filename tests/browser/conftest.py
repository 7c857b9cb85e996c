"""A real server on loopback, and Chromium to drive it."""

import os
from contextlib import contextmanager
from urllib.parse import urlsplit

import pytest
from playwright.sync_api import expect, sync_playwright
from streamlit.proto.ForwardMsg_pb2 import ForwardMsg

from tests.browser.serving import CHROMIUM, QUICKLY, running_server
from tests.browser.steps import PATIENCE, press, settle, wait_for_text

# In milliseconds. Only a test that fails waits this long, so it allows for a very busy machine.
TIMEOUT = 60_000
expect.set_options(timeout=TIMEOUT)
# Without a graphics card, the placeholders that pulse while a page loads cost seconds to draw.
SCREEN = {"viewport": {"width": 1280, "height": 720}, "reduced_motion": "reduce"}
# The tabs of one site then share a process, and so the scripts that it has compiled.
LAUNCH = {"executable_path": CHROMIUM, "args": ["--process-per-site"]}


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
    return chromium.launch(**LAUNCH)


@pytest.fixture(scope="session")
def profile(chromium, tmp_path_factory):
    """A browser that keeps the pages' compiled scripts from one test to the next."""
    folder = tmp_path_factory.mktemp("profile")
    context = chromium.launch_persistent_context(folder, **LAUNCH, **SCREEN)
    context.set_default_timeout(TIMEOUT)
    return context


@pytest.fixture(scope="session")
def server(profile, tmp_path_factory):
    """The address of a shared server, on which no test sees another's runs."""
    home = tmp_path_factory.mktemp("home")
    with running_server(home, "--host", "127.0.0.1", prelude=QUICKLY) as (url, _):
        profile.pages[0].goto(f"{url}/_stcore/health")  # This tab keeps the site's process alive.
        yield url


@pytest.fixture
def new_visitor(request, profile):
    """Opens a browser of its own. The test fails if it shows an exception or asks another host."""
    pages, requested = [], []

    def arrive():
        context = profile
        if pages:
            context = request.getfixturevalue("browser").new_context(**SCREEN)
            context.set_default_timeout(TIMEOUT)
        pages.append(page := context.new_page())
        page.on("request", lambda sent: requested.append(sent.url))
        return page

    yield arrive
    exceptions = sum(page.get_by_test_id("stException").count() for page in pages)
    for page in pages[1:]:
        page.context.close()
    for page in profile.pages[1:]:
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
        settle(page)
        if not urlsplit(page.url).path.endswith("/evolve"):
            press(page, "Evolve", "link")
        press(page, "Start")
        wait_for_text(page, "Finished")

    return finish


@pytest.fixture
def answers_held(page):
    """Within it, what the server sends is kept back. It arrives afterwards.

    It gives another context manager, which ends once the server has answered what was done in it.
    """
    held, sockets, is_holding = [], [], False

    def connect(browser):
        def pass_on(message):
            if is_holding:
                held.append((browser, message))
            else:
                browser.send(message)

        browser.connect_to_server().on_message(pass_on)

    def remember(socket):
        sockets.append(socket)

    def ends_an_answer(frame):
        return ForwardMsg.FromString(frame).WhichOneof("type") == "script_finished"

    def answered():
        return sockets[-1].expect_event("framereceived", ends_an_answer, timeout=PATIENCE)

    @contextmanager
    def holding():
        nonlocal is_holding
        settle(page)
        is_holding = True
        yield answered
        while held:
            browser, message = held.pop(0)
            browser.send(message)
        is_holding = False

    page.on("websocket", remember)
    page.route_web_socket("**/_stcore/stream", connect)
    return holding
