import json
import re
from urllib.parse import urlsplit

from playwright.sync_api import expect

from mlcore import load_model, make_learner
from mlcore.data.origin import Origin
from mlcore.rules.files.trimming import trimmed
from tests.browser.serving import QUICKLY, running_server
from tests.browser.steps import download, listed_runs, press, settle, status, upload, wait_for_text
from tests.waiting import until


def test_runs_are_renamed_exported_imported_compared_and_deleted(server, page, finish_run):
    page.goto(f"{server}/evolve?generations=2")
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


STORING_OFTEN = """
from mlcore.runs.jobs import pacing
pacing.CHECKPOINT_SECONDS = 0
"""


def stored_generation(home):
    """Return the last generation of the only run that is on the disk, or -1 before its first."""
    records = [json.loads(path.read_bytes()) for path in home.glob("runs/local/*/run.json")]
    return len(records[0]["progress"]) - 1 if records else -1


def test_a_run_outlives_its_tab_and_a_killed_server(page, tmp_path):
    with running_server(tmp_path, prelude=STORING_OFTEN) as (url, process):
        page.goto(f"{url}/evolve?generations=500")
        press(page, "Slow", "radio")
        press(page, "Start")
        wait_for_text(page, "Running, generation")
        link = page.url
        page.goto("about:blank")
        left_at = stored_generation(tmp_path)
        until(lambda: stored_generation(tmp_path) > left_at + 2)
        page.goto(link)
        wait_for_text(page, "Running, generation")
        process.kill()
    next_generation = stored_generation(tmp_path) + 1
    with running_server(tmp_path, port=urlsplit(url).port, prelude=QUICKLY):
        page.goto(link)
        wait_for_text(page, "The server stopped during this run")
        expect(page.get_by_role("button", name="Resume")).to_be_enabled()
        press(page, "Step")
        wait_for_text(page, f"Paused, generation {next_generation} of 500")
        press(page, "Rules", "link")
        press(page, "Download")
        continued = load_model(download(page, "Model")).rules_
    origin = Origin.of_sample("tickets")
    train = origin.split(data := origin.read()).train
    whole = make_learner("gc-k", generations=next_generation, random_state=0)
    assert continued == trimmed(whole.fit(data.X.iloc[train], data.Y.iloc[train]).rules_)
