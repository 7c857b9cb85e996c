"""An older tab replaces no newer work, and the guard swallows none of a tab's own clicks."""

import re

from playwright.sync_api import expect

from tests.browser.steps import (
    PATIENCE,
    another_tab,
    choose,
    open_ticked,
    pick,
    press,
    ready,
    settle,
    slide,
    status,
    upload,
    wait_for_text,
)
from tests.pages.acts import CSV


def test_corrections_outlive_an_older_tab_an_earlier_run_and_the_same_file(
    server, page, finish_run
):
    page.goto(f"{server}/?generations=0")
    upload(page, {"mixed.csv": CSV})
    expect(status(page)).to_contain_text("mixed ·")
    n_features = int(re.search(r"(\d+) features", status(page).text_content())[1])
    corrected = f"(50 held out), {n_features - 1} features"
    finish_run()
    older = another_tab(page, page.url.replace("/evolve", "/"))
    press(page, "Data", "link")
    press(page, "Columns", "tab")
    choose(page, "Columns to leave out", "colour")
    expect(status(page)).to_contain_text(corrected)

    slide(older, "Held-out share", "End")
    expect(older.get_by_role("alert")).to_contain_text("mixed changed in another tab")
    expect(status(older)).to_contain_text(corrected)

    press(page, "Runs", "link")
    open_ticked(page)
    expect(status(page)).to_contain_text(f"{n_features} features")
    press(page, "Data", "link")
    expect(page.get_by_text("This is the data that the run learned from")).to_be_visible()
    slide(page, "Held-out share", "End")
    expect(page.get_by_role("alert")).to_contain_text("has been changed since")
    upload(page, {"mixed.csv": CSV})
    expect(page.get_by_text("here it is with your corrections")).to_be_visible()
    slide(page, "Held-out share", "End")
    expect(status(page)).to_contain_text(f"(100 held out), {n_features - 1} features")


def test_two_tabs_on_a_paused_run_keep_each_others_settings(server, page):
    page.goto(f"{server}/evolve")
    press(page, "Step")
    wait_for_text(page, "Paused, generation 0")
    older = another_tab(page)
    expect(older.get_by_text("Paused, generation 0")).to_be_visible()
    choose(page, "Objective", "Macro F1")
    expect(page).to_have_url(re.compile("objective=macro_f1"))
    slide(older, "Most conditions", "Home")
    expect(older.get_by_role("alert")).to_contain_text("Run 1 changed in another tab")
    slide(older, "Most conditions", "Home")
    expect(older).to_have_url(re.compile("objective=macro_f1.*max_conditions=1&"))


def test_two_files_of_one_name_are_two_data_sets_to_compare(server, page):
    page.goto(f"{server}/compare")
    press(page, "Add data files")
    halves = CSV, b"".join(CSV.splitlines(keepends=True)[:101])
    page.get_by_test_id("stFileUploader").locator("input").set_input_files(
        [{"name": "train.csv", "mimeType": "text/plain", "buffer": half} for half in halves]
    )
    expect(page.get_by_text("train (2)")).to_be_visible()
    expect(page.get_by_text("75 fits")).to_be_visible()


def test_every_quick_click_counts_and_gets_what_was_typed(server, page, answers_held, finish_run):
    page.goto(f"{server}/evolve")
    finish_run()
    press(page, "Rules", "link")
    pick(page, "topic = delivery AND days_open > 5")
    expect(rule := page.get_by_test_id("selected-rule")).to_contain_text("days_open > 5")
    threshold = ready(page.get_by_role("spinbutton", name="Threshold"))
    an_emptied_threshold_comes_back(page, rule, threshold)
    quick_clicks_all_count(page, rule, threshold, answers_held)
    a_click_that_follows_typing_gets_what_was_typed(page, threshold)


def an_emptied_threshold_comes_back(page, rule, threshold):
    threshold.fill("")
    threshold.press("Enter")
    expect(ready(threshold)).to_have_value("5")
    expect(rule).to_contain_text("days_open > 5")
    expect(status(page)).not_to_contain_text("edited")


def quick_clicks_all_count(page, rule, threshold, answers_held):
    for value in "678":
        threshold.fill(value)
        threshold.press("Enter")
        expect(rule).to_contain_text(f"days_open > {value}")
        settle(page)
    threshold.fill("9")
    page.get_by_role("button", name="Drop").first.click()
    expect(rule).to_contain_text("IF days_open > 9 THEN")
    with answers_held():
        page.get_by_role("button", name="Undo").click(click_count=3)
    expect(rule).to_contain_text("topic = delivery AND days_open > 7")
    page.get_by_role("button", name="Redo").dblclick()
    expect(rule).to_contain_text("topic = delivery AND days_open > 9")
    expect(page.get_by_role("alert")).to_have_count(0)


def a_click_that_follows_typing_gets_what_was_typed(page, threshold):
    guidance = page.get_by_role("textbox", name="Guidance")
    ready(threshold).fill("8")
    page.get_by_role("button", name="Keep this rule").click()
    expect(guidance).to_have_value(re.compile("days_open > 8"))
    settle(page)
    threshold.fill("9")
    page.get_by_role("button", name="Learn again").click()
    expect(status(page)).to_contain_text("Run 2")
    expect(guidance).to_have_value(re.compile("days_open > 9"))


def test_a_size_and_a_decision_outlast_learning_again_and_a_rule_stays_off(
    server, page, finish_run
):
    page.goto(f"{server}/evolve?voting=weighted&generations=3")
    finish_run()
    press(page, "Rules", "link")
    press(page, "Switch off")
    expect(page.get_by_role("button", name="Switch on")).to_be_visible()
    press(page, "Decision", "tab")
    page.get_by_text("Other ways to decide").click()
    choose(page, "Decide by", "GFM, for Example F1")
    press(page, "Size", "tab")
    before = status(page).text_content()
    slide(page, "Size of the rule set", "ArrowLeft")
    expect(status(page)).not_to_have_text(before)
    press(page, "Rules", "tab")
    expect(page.get_by_test_id("rule-list")).to_contain_text("switched off")
    settle(page)
    page.get_by_role("textbox", name="Guidance").fill("NEVER channel")
    press(page, "Learn again")
    changed = page.get_by_test_id("what-changed")
    expect(changed).to_contain_text("Your decision was kept: GFM", timeout=PATIENCE)
    expect(changed).to_contain_text("the size nearest to the one that you picked")
