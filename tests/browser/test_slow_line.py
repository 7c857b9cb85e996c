"""The server or the line is slow, so that one drawing of a page overtakes another."""

import re

from playwright.sync_api import expect

from tests.browser.serving import running_server
from tests.browser.steps import choose, press, settle, slide, status, upload, wait_for_text


def set_header_row_and_close_its_fold(page, answers_held):
    press(page, "Header row")
    expect(field := page.get_by_role("spinbutton", name="Header row")).to_be_visible()
    with answers_held() as answered:
        with answered():
            field.fill("2")
            field.press("Enter")
        with answered():
            page.keyboard.press("Escape")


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


# A reading with a header row says that it has begun, and goes on once the next drawing has too.
READING_UNTIL_THE_NEXT_DRAWING = """
import threading
from mlcore.data.origin import Origin
from pages.state.fair_lock import FairLock
read, held = Origin.read, FairLock.held
readers, next_drawing = set(), threading.Event()
def read_slowly(origin):
    if origin.choices.get("header_row") and not readers:
        readers.add(threading.current_thread())
        print("reading", flush=True)
        next_drawing.wait()
    return read(origin)
def held_noting_others(lock):
    if readers and threading.current_thread() not in readers:
        next_drawing.set()
    return held(lock)
Origin.read, FairLock.held = read_slowly, held_noting_others
"""


def test_a_slow_correction_is_shown_though_a_click_came_meanwhile(page, tmp_path):
    rows = [f"{n % 7},{['a; b', 'b', 'c'][n % 3]}" for n in range(30)]
    with running_server(tmp_path, prelude=READING_UNTIL_THE_NEXT_DRAWING) as server:
        page.goto(server.url)
        upload(page, {"cases.csv": "\n".join(["one,two", "size,tags", *rows])})
        expect(page.get_by_role("button", name="Remove two")).to_be_visible()
        press(page, "Header row")
        expect(field := page.get_by_role("spinbutton", name="Header row")).to_be_visible()
        settle(page)
        field.fill("2")
        field.press("Enter")
        assert "reading\n" in server.process.stdout
        page.keyboard.press("Escape")
        expect(page.get_by_role("button", name="Remove tags")).to_be_visible()


def test_controls_whose_scripts_load_late_still_show_their_values(server, page):
    held = []

    def hold(route):
        held.append(route)

    page.route(re.compile(r"/(Checkbox|Slider)\.[^/]*\.js"), hold)
    page.goto(f"{server}/evolve?sample=garden&live=true&max_conditions=3&generations=2")
    wait_for_text(page, "Finished")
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
