"""A visitor's work is never lost, misplaced or given away."""

import re
from urllib.parse import urlsplit

from playwright.sync_api import expect

from tests.browser.serving import running_server
from tests.browser.steps import (
    PATIENCE,
    choose,
    download,
    download_sql,
    listed_runs,
    press,
    ready,
    settle,
    slide,
    status,
    upload,
    wait_for_rival,
    wait_for_text,
)
from tests.pages.acts import CSV


def inspect(page):
    press(page, "Rules", "link")
    expect(selected := page.get_by_test_id("selected-rule")).to_be_visible()
    settle(page)
    return selected


def n_rules(page):
    return int(re.search(r"(\d+) rules", status(page).text_content())[1])


def leave_out(page, column):
    press(page, "Data", "link")
    press(page, "Columns", "tab")
    choose(page, "Columns to leave out", column)


def test_an_action_applies_once_to_what_was_on_screen(server, page):
    page.goto(f"{server}/evolve?voting=weighted&generations=5")
    ready(page.get_by_role("button", name="Start")).dblclick()
    wait_for_text(page, "Finished")
    selected, before = inspect(page), n_rules(page)
    wait_for_rival(page)
    (second := page.context.new_page()).goto(page.url)
    inspect(second)

    page.get_by_role("button", name="Switch off").dblclick(delay=150)
    expect(status(page)).to_contain_text(f"{before - 1} rules")
    press(second, "Switch off")
    expect(second.get_by_role("alert")).to_contain_text("Run 1 changed in another tab")
    expect(status(second)).to_contain_text(f"{before - 1} rules")

    expect(page.get_by_role("button", name="Switch on")).to_be_visible()
    press(page, "New rule")
    page.get_by_role("textbox", name="Rule").fill("IF messages > 1 THEN refund +9")
    press(page, "Add the rules")
    expect(selected).to_contain_text("messages > 1")
    settle(page)
    for _ in range(5):
        page.get_by_test_id("stNumberInputStepUp").click(delay=40)
    expect(selected).to_contain_text("messages > 6")

    press(page, "Download")
    page.get_by_role("textbox", name="The table that the SQL reads").press_sequentially("orders")
    assert '"orders"' in download_sql(page, "SQLite").read_text("utf-8")
    assert "FROM `orders`" in download_sql(page, "MySQL").read_text("utf-8")
    page.keyboard.press("Escape")
    press(page, "Runs", "link")
    expect(listed_runs(page)).to_have_text(["Run 1"])
    press(page, "Delete")
    press(page, "Yes, delete")
    expect(page.get_by_text("You have no runs yet")).to_be_visible()
    press(second, "Switch on")
    expect(second.get_by_role("alert")).to_contain_text("Run 1 was deleted")
    expect(status(second)).to_contain_text("none yet")


def test_a_run_has_one_model_on_every_page(server, page, finish_run):
    page.goto(f"{server}/evolve?generations=3")
    finish_run()
    press(page, "Rules", "link")
    press(page, "Size", "tab")
    smaller = n_rules(page) - 1
    slide(page, "Size of the rule set", "ArrowLeft")
    expect(status(page)).to_contain_text(f"{smaller} rules")
    verdict = ready(page.get_by_test_id("verdict-lines")).text_content()
    score = re.search(r"Micro F1 on held-out rows is (0\.\d+)", verdict)[1]
    press(page, "Download")
    model = download(page, "Model").read_bytes()
    page.keyboard.press("Escape")
    press(page, "Evolve", "link")
    press(page, "Continue to 13")
    wait_for_text(page, "Finished, generation 13")
    expect(page.get_by_text(f"on the Rules page, Micro F1 is {score}")).to_be_visible()
    press(page, "Runs", "link")
    expect(page.locator('[role="gridcell"][aria-colindex="5"]')).to_have_text([str(smaller)])

    press(page, "Data", "link")
    choose(page, "Try a sample", "Zoo animals")
    press(page, "Predict", "link")
    upload(page, {"mine.json": model}, "Use a saved model")
    expect(status(page)).to_contain_text(f"Model file mine.json · {smaller} rules")
    press(page, "Rules", "link")
    expect(page).to_have_url(re.compile(r"/rules\?.*model="))
    page.reload()
    expect(page.get_by_text("These rules do not fit the current data")).to_be_visible()
    expect(page.get_by_text("IF topic = billing").first).to_be_visible()


def test_corrections_choices_and_results_outlive_the_server(page, tmp_path):
    with running_server(tmp_path) as (url, process):
        page.goto(f"{url}/evolve?generations=1")
        press(page, "Cross-validation", "tab")
        press(page, "Cross-validate")
        expect(result := page.get_by_text("over 5 folds")).to_be_visible(timeout=PATIENCE)
        scored = result.text_content()
        press(page, "Compare", "link")
        press(page, "About the learners")
        press(page, "Choose the thesis's learners")
        page.keyboard.press("Escape")
        expect(page.get_by_text("55 fits")).to_be_visible()
        leave_out(page, "topic")
        expect(page).to_have_url(re.compile("data="))
        sizes = ready(status(page)).text_content()
        process.kill()
    with running_server(tmp_path, port=urlsplit(url).port):
        page.reload()
        expect(status(page)).to_have_text(sizes)
        press(page, "Evolve", "link")
        press(page, "Cross-validation", "tab")
        expect(result).to_have_text(scored)
        expect(page.get_by_text("out of date: the data changed")).to_be_visible()
        press(page, "Compare", "link")
        expect(page.get_by_text("55 fits")).to_be_visible()
        page.goto(url)
        upload(page, {"orders-train.csv": CSV})
        expect(status(page)).to_contain_text("orders-train")
        upload(page, {"orders-test.csv": CSV})
        expect(status(page)).to_contain_text("400 rows (200 held out)")


def test_a_run_is_private_until_it_is_shared(server, page, finish_run, new_visitor):
    page.goto(f"{server}/?generations=2")
    upload(page, {"private.csv": CSV})
    expect(status(page)).to_contain_text("private")
    finish_run()
    expect(page).to_have_url(re.compile("run="))
    learned = page.get_by_test_id("run-rules").text_content()
    (guest := new_visitor()).goto(page.url)
    expect(guest.get_by_role("status").filter(has_text="not shared with you")).to_be_visible()
    expect(guest.get_by_role("alert")).to_have_count(0)
    expect(status(guest)).to_contain_text("Support tickets")
    expect(guest).to_have_url(re.compile("generations=2"))

    press(page, "Lessons", "link")
    expect(page).to_have_url(f"{server}/learn?lesson=labels")
    page.reload()
    expect(status(page)).to_contain_text(re.compile("private.*Run 1"))
    press(page, "Runs", "link")
    press(page, "Share")
    press(page, "Share it, with its data")
    guest.goto(page.get_by_test_id("stCode").text_content())
    expect(status(guest)).to_contain_text("someone else's: read only")
    expect(guest.get_by_test_id("run-rules")).to_have_text(learned)
    expect(guest.get_by_role("button", name=re.compile("Continue|Keep"))).to_have_count(0)
    inspect(guest)
    wait_for_rival(guest)
    press(guest, "Switch off")
    expect(status(guest)).to_contain_text("edited")

    press(page, "Stop sharing")
    expect(status(page)).not_to_contain_text(re.compile("shared|edited"))
    press(guest, "Runs", "link")
    expect(guest.get_by_role("alert")).to_contain_text("no longer shared")
    expect(guest.get_by_text("You have no runs yet")).to_be_visible()
    expect(status(guest)).not_to_contain_text("private")


def test_a_paused_run_says_what_it_takes_and_can_be_kept(server, page):
    page.goto(f"{server}/evolve")
    for generation in range(2):
        press(page, "Step")
        wait_for_text(page, f"Paused, generation {generation}")
    choose(page, "Preset", "As published")
    expect(page.get_by_text("this run ignores all your changes")).to_be_visible()
    slide(page, "Generation", "Home")
    expect(page.get_by_text("In generation 0,")).to_be_visible()
    press(page, "Keep this one")
    expect(page.get_by_text("model stays that of generation 0")).to_be_visible()
