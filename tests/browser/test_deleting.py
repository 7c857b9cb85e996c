"""A deletion hits what the visitor saw, is named first, and can be taken back."""

import re

from playwright.sync_api import expect

from tests.browser.steps import (
    PATIENCE,
    another_tab,
    listed_runs,
    press,
    status,
    tick,
    upload,
    wait_for_text,
)
from tests.pages.acts import CSV, model_file


def start(page, name):
    press(page, "Start")
    expect(status(page)).to_contain_text(re.compile(rf"{name} · \d+ rule"), timeout=PATIENCE)


def test_a_tick_stays_with_its_run_when_another_tab_adds_one(server, page):
    page.goto(f"{server}/evolve?generations=0")
    for name in ("Run 1", "Run 2"):
        start(page, name)
    press(page, "Runs", "link")
    tick(page, 0)
    expect(page.get_by_role("button", name="Rename")).to_have_count(0)
    start(another_tab(page, f"{server}/evolve?generations=1"), "Run 3")

    tick(page, 1)
    expect(listed_runs(page)).to_have_text(["Run 3", "Run 2", "Run 1"])
    press(page, "Delete")
    expect(page.get_by_text("Delete Run 1?")).to_be_visible()
    page.get_by_role("button", name="Yes, delete").dblclick()
    expect(listed_runs(page)).to_have_text(["Run 3", "Run 2"])
    press(page, "Undo delete")
    expect(listed_runs(page)).to_have_text(["Run 3", "Run 2", "Run 1"])


def test_a_run_out_of_view_is_not_ticked(server, page):
    page.goto(f"{server}/evolve?generations=0")
    start(page, "Run 1")
    other = another_tab(page, f"{server}/evolve?generations=0")
    for number in range(2, 8):
        start(other, f"Run {number}")
    press(page, "Runs", "link")
    expect(page.get_by_text("To open a run, tick it alone")).to_be_visible()
    tick(page, 0)
    press(page, "Delete")
    expect(page.get_by_text("Delete Run 7?")).to_be_visible()


def test_the_table_notices_that_a_run_has_ended(server, page):
    page.goto(f"{server}/evolve?generations=500")
    press(page, "Slow", "radio")
    press(page, "Start")
    wait_for_text(page, "Running, generation")
    runs = another_tab(page, f"{server}/runs?sample=zoo")
    expect(state := runs.locator('[role="gridcell"][aria-colindex="7"]')).to_have_text(["running"])
    press(page, "Stop")
    expect(state).to_have_text(["stopped"])


def test_remove_spares_the_upload_behind_a_refused_one_and_can_be_taken_back(server, page):
    page.goto(server)
    upload(page, {"good.csv": CSV})
    expect(status(page)).to_contain_text("good ·")
    upload(page, {"bad.csv": "a,b\n1.5,red\n2.5,blue\n"})
    expect(page.get_by_role("alert")).to_be_visible()
    remove = page.get_by_test_id("stPopoverButton").filter(has_text="Remove")
    expect(remove).to_have_count(0)
    press(page, "Back to the current data")
    remove.click()
    expect(page.get_by_text("Remove good?")).to_be_visible()
    press(page, "Yes, remove")
    expect(status(page)).to_contain_text("Support tickets")

    page.goto(f"{server}/runs")
    press(page, "Recently deleted")
    press(page, "Restore")
    expect(page.get_by_role("button", name="Recently deleted")).to_have_count(0)
    press(page, "Data", "link")
    expect(page.get_by_role("combobox", name="Your stored data")).to_be_visible()


def test_an_edited_model_file_is_removed_only_when_confirmed_and_comes_back(server, page):
    page.goto(server)
    upload(page, {"mixed.csv": CSV})
    expect(status(page)).to_contain_text("mixed ·")
    press(page, "Rules", "link")
    upload(page, {"mine.json": model_file()}, "Use a saved model")
    press(page, "Switch off")
    expect(status(page)).to_contain_text("edited")
    press(page, "Remove this file")
    expect(page.get_by_text("Remove mine.json?")).to_be_visible()
    press(page, "Yes, remove")
    expect(status(page)).to_contain_text("none yet")
    press(page, "Undo delete")
    expect(status(page)).to_contain_text(re.compile("mine.json.*edited"))
