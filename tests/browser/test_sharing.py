"""Sharing ends when the owner ends it, and a link to the settings holds nothing else."""

import re

from playwright.sync_api import expect

from tests.browser.steps import pick, press, settle, slide, status, upload, wait_for_rival
from tests.pages.acts import CSV


def test_no_open_tab_of_a_guests_gets_anything_once_sharing_has_stopped(
    server, page, finish_run, new_visitor
):
    page.goto(f"{server}/?generations=1")
    upload(page, {"private.csv": CSV})
    expect(status(page)).to_contain_text("private")
    finish_run()
    press(page, "Runs", "link")
    press(page, "Share")
    press(page, "Share it, with its data")
    link = page.get_by_test_id("stCode").text_content()

    guest = new_visitor()

    def tab_on(path):
        (tab := guest.context.new_page()).goto(link.replace("/evolve", path))
        expect(status(tab)).to_contain_text("someone else's")
        settle(tab)
        return tab

    wait_for_rival(first := tab_on("/rules"))
    first.close()
    starting, stepping, learning, reading = map(tab_on, ["/evolve"] * 2 + ["/rules"] * 2)
    correcting = tab_on("/")
    expect(correcting.get_by_text("without the file that it was read from")).to_be_visible()
    pick(learning, "size >")
    press(learning, "Never use it")
    expect(learning.get_by_role("textbox", name="Guidance")).to_have_value(re.compile("NEVER"))
    press(reading, "Download")
    expect(reading.get_by_role("button", name="Report")).to_be_visible()
    expect(reading.get_by_role("button", name="Recipe")).to_have_count(0)
    press(page, "Stop sharing")
    expect(status(page)).not_to_contain_text("shared")

    press(starting, "Start")
    press(stepping, "Step")
    press(learning, "Learn again")
    slide(correcting, "Held-out share", "End")
    for tab in (starting, stepping, learning, correcting):
        expect(tab.get_by_role("alert")).to_contain_text("Run 1 is no longer shared")
        expect(status(tab)).to_contain_text(re.compile("Support tickets.*none yet"))
    press(reading, "Report")
    expect(reading.get_by_test_id("stDownloadButtonError")).to_be_visible()

    guest.goto(f"{server}/runs")
    expect(guest.get_by_text("You have no runs yet")).to_be_visible()
    press(guest, "Data", "link")
    expect(guest.get_by_text("Try a sample")).to_be_visible()
    settle(guest)
    expect(guest.get_by_text("Your stored data")).to_have_count(0)


def test_a_link_to_the_settings_brings_a_class_the_sample_and_its_guidance(
    server, page, finish_run, new_visitor
):
    page.goto(f"{server}/evolve?sample=tickets&generations=2&guidance=NEVER topic")
    finish_run()
    expect(page).to_have_url(re.compile("run="))
    assert "topic" not in page.url
    page.context.grant_permissions(["clipboard-read"])
    page.get_by_role("textbox", name="Guidance").fill("NEVER channel")
    press(page, "Copy a link to these settings")
    expect(page.get_by_role("textbox", name="Link")).to_have_value(re.compile("channel"))
    link = page.evaluate("navigator.clipboard.readText()")
    assert link == f"{server}/evolve?sample=tickets&generations=2&guidance=NEVER+channel"

    (pupil := new_visitor()).goto(link)
    expect(pupil.get_by_role("textbox", name="Guidance")).to_have_value("NEVER channel")
    expect(status(pupil)).to_contain_text(re.compile("Support tickets.*none yet"))
    settle(pupil)
    expect(pupil.get_by_role("alert")).to_have_count(0)
