import re
from urllib.parse import urlsplit

import pytest
from playwright.sync_api import expect

from mlcore import load_model, make_learner
from mlcore.data.origin import Origin
from mlcore.rules.files.trimming import trimmed
from tests.browser.serving import running_server
from tests.browser.steps import download, listed_runs, press, settle, status, upload


def test_runs_are_renamed_exported_imported_compared_and_deleted(server, page, finish_run):
    page.goto(server)
    finish_run()
    press(page, "Runs", "link")
    press(page, "Rename")
    page.get_by_role("textbox", name="Name").fill("<b>best</b> **yet**")
    press(page, "Save the name")
    expect(status(page)).to_contain_text("<b>best</b> **yet**")
    with page.expect_download() as started:
        press(page, "Export")
    assert started.value.suggested_filename == "b-best-b-yet.zip"
    exported = started.value.path().read_bytes()
    press(page, "Import")
    upload(page, {"notes.zip": "not a run"}, "An exported run")
    expect(page.get_by_role("alert")).to_contain_text("notes.zip is not an exported run")
    press(page, "Import")
    upload(page, {"run.zip": exported}, "An exported run")
    expect(listed_runs(page)).to_have_text(
        ["<b>best</b> **yet** (imported)", "<b>best</b> **yet**"]
    )

    settle(page)
    page.get_by_test_id("stDataFrame").click(position={"x": 16, "y": 18})
    expect(page.get_by_text("To open a run, tick it alone")).to_be_visible()
    press(page, "Rules in common", "tab")
    expect(page.get_by_text(re.compile(r"(\d+) of \1 rules are in all"))).to_be_visible()
    press(page, "Delete 2 runs")
    press(page, "Yes, delete")
    expect(page.get_by_text("You have no runs yet")).to_be_visible()


@pytest.mark.long
def test_a_run_outlives_its_tab_and_a_killed_server(page, tmp_path):
    with running_server(tmp_path) as (url, process):
        page.goto(f"{url}/evolve?generations=60")
        press(page, "Slow", "radio")
        press(page, "Start")
        expect(page.get_by_text("Running, generation 1 ")).to_be_visible(timeout=240_000)
        link = page.url
        page.goto("about:blank")
        page.wait_for_timeout(2000)
        page.goto(link)
        expect(page.get_by_text(re.compile(r"Running, generation ([3-9]|\d\d) "))).to_be_visible()
        process.kill()
    with running_server(tmp_path, port=urlsplit(url).port):
        page.goto(link)
        expect(page.get_by_text("The server stopped during this run")).to_be_visible()
        press(page, "Fastest", "radio")
        press(page, "Resume")
        expect(page.get_by_text("Finished, generation 60 of 60")).to_be_visible()
        press(page, "Rules", "link")
        press(page, "Download")
        continued = load_model(download(page, "Model")).rules_
    origin = Origin.of_sample("tickets")
    train = origin.split(data := origin.read()).train
    whole = make_learner("gc-k", generations=60, random_state=0)
    assert continued == trimmed(whole.fit(data.X.iloc[train], data.Y.iloc[train]).rules_)
