"""The server or the line is slow, so that one drawing of a page overtakes another."""

import re

from playwright.sync_api import expect

from tests.browser.serving import running_server
from tests.browser.steps import choose, press, settle, slide, status, upload


def set_header_row_and_close_its_fold(page, answers_held):
    press(page, "Header row")
    expect(field := page.get_by_role("spinbutton", name="Header row")).to_be_visible()
    with answers_held():
        field.fill("2")
        field.press("Enter")
        page.wait_for_timeout(1500)  # The server finishes with one action before the next comes.
        page.keyboard.press("Escape")
        page.wait_for_timeout(1500)


def test_the_old_label_column_is_not_chosen_again(server, page, answers_held):
    rows = [f"{n % 7},{['a; b', 'b', 'c'][n % 3]}" for n in range(30)]
    page.goto(server)
    upload(page, {"cases.csv": "\n".join(["one,two", "size,tags", *rows])})
    expect(page.get_by_role("button", name="Remove two")).to_be_visible()
    set_header_row_and_close_its_fold(page, answers_held)
    press(page, "Drop labels")
    choose(page, "Labels to drop", "c")
    expect(status(page)).to_contain_text("1 feature, 2 labels")
    expect(page.get_by_role("button", name="Remove tags")).to_be_visible()


def test_the_old_sample_does_not_replace_a_refused_upload(server, page, answers_held):
    rows = [f"0{1 + n % 9}/0{1 + n % 2}/2024,{['a; b', 'b', 'c'][n % 3]}" for n in range(30)]
    page.goto(server)
    upload(page, {"cases.csv": "\n".join(["one,two", "day,tags", *rows])})
    expect(page.get_by_role("alert")).to_contain_text("'one'")
    set_header_row_and_close_its_fold(page, answers_held)
    expect(page.get_by_role("alert")).to_contain_text("'day'")
    choose(page, "Date order", "Day first: 31/12")
    expect(status(page)).to_contain_text("cases · 30 rows")


READING_WAITS_WHILE_FILE_EXISTS = """
import os, time
from mlcore.data.origin import Origin
read = Origin.read
def read_when_let(origin):
    while os.path.exists({flag!r}):
        time.sleep(0.01)
    return read(origin)
Origin.read = read_when_let
"""


def test_a_slow_correction_is_shown_though_a_click_came_meanwhile(page, tmp_path):
    flag = tmp_path / "slow"
    rows = [f"{n % 7},{['a; b', 'b', 'c'][n % 3]}" for n in range(30)]
    prelude = READING_WAITS_WHILE_FILE_EXISTS.format(flag=str(flag))
    with running_server(tmp_path / "home", prelude=prelude) as server:
        page.goto(server.url)
        upload(page, {"cases.csv": "\n".join(["one,two", "size,tags", *rows])})
        expect(page.get_by_role("button", name="Remove two")).to_be_visible()
        press(page, "Header row")
        expect(field := page.get_by_role("spinbutton", name="Header row")).to_be_visible()
        settle(page)
        flag.touch()
        field.fill("2")
        field.press("Enter")
        page.wait_for_timeout(1000)  # The reading begins before the next action comes.
        page.keyboard.press("Escape")
        page.wait_for_timeout(1000)
        flag.unlink()
        expect(page.get_by_role("button", name="Remove tags")).to_be_visible()


def test_controls_whose_scripts_load_late_still_show_their_values(server, page):
    held = []

    def hold(route):
        held.append(route)

    page.route(re.compile(r"/(Checkbox|Slider)\.[^/]*\.js"), hold)
    page.goto(f"{server}/evolve?sample=garden&live=true&max_conditions=3&generations=2")
    expect(page.get_by_text("Finished")).to_be_visible(timeout=240_000)
    press(page, "Keep this try")  # Any action draws the page once more.
    expect(page.get_by_role("button", name="Kept")).to_be_visible()
    settle(page)
    assert held
    for route in held:
        route.continue_()
    expect(page.locator('input[type="checkbox"][aria-label="Live"]')).to_be_checked()
    expect(page.locator('input[type="range"][aria-label="Generation"]')).to_have_value("2")
    slide(page, "Most conditions", "ArrowLeft")
    expect(status(page)).to_contain_text("live try")
    expect(page).to_have_url(re.compile("max_conditions=2"))
