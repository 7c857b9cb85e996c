import re
from urllib.parse import urlsplit

from playwright.sync_api import expect

from mlcore import load_model, make_learner
from mlcore.data.origin import Origin
from tests.browser.serving import running_server
from tests.browser.steps import download, listed_runs, press, settle, status, upload
from tests.runs.making import ORIGIN


def test_runs_are_renamed_exported_imported_compared_and_deleted(server, page, finish_run):
    page.goto(server)
    finish_run()
    press(page, "Runs", "link")
    press(page, "Rename")
    page.get_by_role("textbox", name="Name").fill("<b>best</b> **yet**")
    press(page, "Save the name")
    expect(status(page)).to_contain_text("<b>best</b> **yet**")
    exported = download(page, "Export").read_bytes()
    press(page, "Import")
    upload(page, {"notes.zip": "not a run"}, "An exported run")
    expect(page.get_by_role("alert")).to_contain_text("notes.zip is not an exported run")
    press(page, "Import")
    upload(page, {"run.zip": exported}, "An exported run")
    expect(listed_runs(page)).to_have_text(["<b>best</b> **yet**"] * 2)

    settle(page)
    page.get_by_test_id("stDataFrame").click(position={"x": 16, "y": 18})
    press(page, "Rules in common", "tab")
    expect(page.get_by_text(re.compile(r"(\d+) of \1 rules are in all"))).to_be_visible()
    press(page, "Delete 2 runs")
    press(page, "Delete for good")
    expect(page.get_by_text("You have no runs yet")).to_be_visible()


def test_a_visitor_sees_only_their_own_and_may_only_read_by_a_link(
    server, page, finish_run, new_visitor
):
    page.goto(server)
    upload(page, {"private.csv": ORIGIN.files.data["mixed.csv"]})
    expect(status(page)).to_contain_text("private")
    finish_run()
    expect(page).to_have_url(re.compile("run="))
    learned = page.get_by_test_id("run-rules").text_content()

    other = new_visitor()
    other.goto(f"{server}/runs")
    expect(other.get_by_text("You have no runs yet")).to_be_visible()
    expect(status(other)).not_to_contain_text("private")
    other.goto(page.url)
    expect(status(other)).to_contain_text("someone else's: read only")
    expect(other.get_by_test_id("run-rules")).to_have_text(learned)
    expect(other.get_by_role("button", name=re.compile("Continue|Keep"))).to_have_count(0)
    press(other, "Rules", "link")
    press(other, "Inspect and edit", "tab")
    press(other, "Switch off")
    expect(status(other)).to_contain_text("edited")
    press(other, "Runs", "link")
    expect(other.get_by_text("You have no runs yet")).to_be_visible()

    page.reload()
    press(page, "Runs", "link")
    expect(listed_runs(page)).to_have_text(["Run 1"])
    expect(status(page)).not_to_contain_text(re.compile("edited|read only"))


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
    assert continued == whole.fit(data.X.iloc[train], data.Y.iloc[train]).rules_
