"""A visitor acts again before the answer to the last action has arrived."""

from contextlib import contextmanager

import pytest
from playwright.sync_api import expect

from tests.browser.steps import choose, press, settle, status, upload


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
        yield
        while held:
            browser, message = held.pop(0)
            browser.send(message)
        is_holding = False

    page.route_web_socket("**/_stcore/stream", connect)
    return holding


def test_the_old_label_column_is_not_chosen_by_closing_a_fold(server, page, answers_held):
    rows = [f"{n % 7},{['a; b', 'b', 'c'][n % 3]}" for n in range(30)]
    page.goto(server)
    upload(page, {"cases.csv": "\n".join(["one,two", "size,tags", *rows])})
    expect(page.get_by_role("button", name="Remove two")).to_be_visible()
    press(page, "Header row")
    expect(field := page.get_by_role("spinbutton", name="Header row")).to_be_visible()
    with answers_held():
        field.fill("2")
        field.press("Enter")
        page.wait_for_timeout(1500)
        page.keyboard.press("Escape")
        page.wait_for_timeout(1500)
    press(page, "Drop labels")
    choose(page, "Labels to drop", "c")
    expect(status(page)).to_contain_text("1 feature, 2 labels")
    expect(page.get_by_role("button", name="Remove tags")).to_be_visible()
