import re

from playwright.sync_api import expect

from mlcore import load_model
from mlcore.data.columns import Column
from mlcore.rules.files.model_file import SavedModel
from mlcore.rules.parsing import parse_rules
from mlcore.rules.ruleset import RuleSet
from tests.browser.steps import (
    choose,
    download,
    download_sql,
    faint_texts,
    listed_runs,
    pick,
    press,
    settle,
    status,
    upload,
    visit_tabs,
    wait_for_text,
)


def test_a_run_is_stepped_reloaded_resumed_and_stopped(server, page):
    page.goto(f"{server}/evolve?generations=500")
    page.wait_for_function("window.Plotly?.react !== undefined")  # A first chart need not wait.
    press(page, "Slow", "radio")
    press(page, "Step")
    wait_for_text(page, "Paused, generation 0 of")
    expect(page.locator(".live-chart .point").first).to_be_attached()
    page.locator(".live-chart.js-plotly-plot").evaluate("chart => chart.dataset.first = 'yes'")
    press(page, "Step")
    expect(page.get_by_text("Paused, generation 1 of")).to_be_visible()
    expect(page.locator(".live-chart.js-plotly-plot")).to_have_attribute("data-first", "yes")
    page.reload()
    press(page, "Resume")
    expect(page.get_by_text(re.compile(r"Running, generation ([2-9]|\d{2,}) of"))).to_be_visible()
    press(page, "Stop")
    expect(page.get_by_text("Stopped, generation")).to_be_visible()
    press(page, "Next: read the rules")
    expect(page.get_by_text("topic = billing").first).to_be_visible()


def open_the_last_rule_by_keyboard(page):
    lines = page.get_by_test_id("rule-list").get_by_role("button")
    page.get_by_role("button", name="New rule").focus()
    for key in ("Tab", "End", "ArrowUp", "ArrowDown", "Enter"):
        page.keyboard.press(key)
    expect(page.get_by_test_id("selected-rule")).to_contain_text("security")
    settle(page)
    page.keyboard.press("Tab")
    expect(page.get_by_role("button", name="Keep this rule")).to_be_focused()
    page.keyboard.press("Tab")
    page.keyboard.press("Enter")
    expect(page.get_by_test_id("stPopoverBody")).to_be_focused()
    page.keyboard.press("Escape")
    expect(page.get_by_role("button", name="Retype")).to_be_focused()
    expect(page.get_by_test_id("stPopoverBody")).to_have_count(0)
    page.keyboard.press("Escape")
    expect(lines.last).to_be_focused()
    page.keyboard.press("Shift+Tab")
    expect(page.get_by_role("button", name="New rule")).to_be_focused()


def test_a_rule_is_selected_edited_undone_explained_and_downloaded(server, page):
    page.goto(server)
    expect(page.get_by_test_id("example")).to_contain_text("microphone = lectern")
    expect(page.get_by_test_id("stFileUploader")).to_be_visible()
    assert faint_texts(page) == []
    with page.expect_file_chooser():
        press(page, "Bring your own file")
    page.get_by_role("button", name="Evolve rules").dblclick()
    wait_for_text(page, "Finished")
    expect(status(page)).to_contain_text("Run 1")
    press(page, "Rules", "link")
    selected = page.get_by_test_id("selected-rule")
    expect(selected).to_contain_text("THEN")
    expect(page.get_by_test_id("rule-list")).not_to_contain_text("THEN")
    assert faint_texts(page) == []
    open_the_last_rule_by_keyboard(page)
    pick(page, "topic = delivery AND days_open > 5")
    expect(selected).to_contain_text("topic = delivery AND days_open > 5")

    page.get_by_role("spinbutton", name="Threshold").fill("9")
    page.keyboard.press("Enter")
    expect(selected).to_contain_text(re.compile("days_open > 9.*edited"))
    expect(page.get_by_text("unedited 0.9").first).to_be_visible()
    expect(page.get_by_text("rules were edited by hand")).to_be_visible()
    press(page, "Drop")
    expect(selected).to_contain_text("IF days_open > 9 THEN")
    press(page, "Undo")
    expect(selected).to_contain_text("topic = delivery AND days_open > 9")
    press(page, "Switch off")
    expect(status(page)).to_contain_text("6 rules")

    press(page, "New rule")
    page.get_by_role("textbox", name="Rule").fill("IF chanel = chat THEN refund")
    press(page, "Add the rules")
    expect(page.get_by_role("alert")).to_contain_text("Did you mean channel?")
    page.get_by_role("textbox", name="Rule").fill("IF messages >= 0 THEN refund")
    press(page, "Add the rules")
    expect(status(page)).to_contain_text("7 rules, 14 conditions · edited")

    press(page, "Download")
    assert load_model(download(page, "Model")).rules_[-1].edited
    assert "IF messages ≥ 0 THEN refund  # edited" in download(page, "Text").read_text("utf-8")
    press(page, "SQL")
    expect(page.get_by_text("Choose your database first")).to_be_visible()
    assert 't."messages" >= 0' in download_sql(page, "DuckDB").read_text("utf-8")
    page.get_by_text("Python and SQL give probabilities too").click()
    assert '"probability refund"' in download_sql(page, "SQLite").read_text("utf-8")
    assert "def predict_proba" in download(page, "Python").read_text("utf-8")
    page.keyboard.press("Escape")

    press(page, "Predict", "link")
    expect(page.get_by_test_id("prediction")).to_contain_text(
        re.compile("Predicted:.*refund.*True")
    )
    choose(page, "topic", "login")
    page.get_by_role("spinbutton", name="messages").fill("-1")
    page.keyboard.press("Enter")
    expect(page.get_by_test_id("prediction")).to_have_text("Predicted: no label")
    expect(page.get_by_text("fails on messages > 3 (it is -1)")).to_be_visible()

    press(page, "Rules", "link")
    expect(page).to_have_url(re.compile(r"/rules\?.*run="))
    page.reload()
    expect(status(page)).to_contain_text("7 rules, 14 conditions · edited")


def test_a_decision_is_switched_explained_exported_and_stored(server, page, finish_run):
    page.goto(f"{server}/evolve?voting=weighted&generations=5")
    finish_run()
    press(page, "Rules", "link")
    press(page, "Decision", "tab")
    page.get_by_text("Other ways to decide").click()
    choose(page, "Decide by", "GFM, for Example F1")
    expect(page.get_by_text("Example F1 on held-out rows")).to_be_visible()
    press(page, "Download")
    expect(page.get_by_text("SQL cannot carry GFM")).to_be_visible()
    expect(page.get_by_role("button", name="Python")).to_be_disabled()
    assert load_model(download(page, "Model")).rules_.decision.by == "gfm"
    assert "best expected F1 (GFM)" in download(page, "Report").read_text("utf-8")
    page.keyboard.press("Escape")
    press(page, "Runs", "link")
    exported = download(page, "Export")
    press(page, "Import")
    upload(page, {"run.zip": exported.read_bytes()}, "An exported run")
    expect(listed_runs(page)).to_have_count(2)
    press(page, "Predict", "link")
    expect(page.get_by_text("This row's expected F1 is")).to_be_visible()


def test_formulas_are_evolved_read_and_explained(server, page, finish_run):
    page.goto(f"{server}/evolve")
    choose(page, "Preset", "GEP-MLC: formulas")
    finish_run()
    expect(page.get_by_test_id("run-rules")).to_contain_text("× [topic = ")
    press(page, "Rules", "link")
    press(page, "Distributions", "radio")
    page.get_by_text("Genome").click()
    expect(page.get_by_text("Gene 1")).to_be_visible()
    expect(page.get_by_role("button", name="Wrong direction")).to_have_count(0)
    press(page, "Predict", "link")
    expect(page.get_by_text("fails on its formula, which comes to").first).to_be_visible()
    press(page, "Runs", "link")
    expect(page.locator('[role="gridcell"]', has_text="Learner: gep-mlc")).to_be_attached()


def test_an_analyst_objects_learns_again_and_reads_the_report(server, page, finish_run):
    page.goto(f"{server}/evolve")
    finish_run()
    press(page, "Rules", "link")
    guidance, rules = page.get_by_role("textbox", name="Guidance"), page.get_by_test_id("rule-list")
    pick(page, "topic = delivery AND days_open > 5")
    expect(page.get_by_test_id("selected-rule")).to_contain_text("days_open")
    press(page, "Wrong direction")
    expect(guidance).to_have_value("refund FALLS WITH days_open")
    expect(rules).to_contain_text("against line 1")
    pick(page, re.compile("^engineer"))
    page.locator(".live-chart .point").first.hover(force=True)
    expect(page.get_by_text(re.compile("Ask for"))).to_be_visible()
    page.locator(".live-chart .point").first.click(force=True)
    expect(guidance).to_have_value(re.compile(r"days_open\nengineer (PRECISION|RECALL) [01]"))
    page.reload()
    expect(guidance).to_have_value(re.compile("engineer"))
    settle(page)
    guidance.fill("refund FALLS WITH days_open\nNEVER chanel")
    press(page, "Learn again")
    expect(page.get_by_role("alert")).to_contain_text(re.compile("Line 2.*Did you mean channel"))
    guidance.fill("refund FALLS WITH days_open")
    page.get_by_role("button", name="Learn again").dblclick()
    changed = page.get_by_test_id("what-changed")
    expect(changed).to_contain_text(re.compile(r"Since Run 1.*\(-0\.0.*−IF topic = delivery"))
    expect(status(page)).to_contain_text("Run 2")
    visit_tabs(page, "Report")
    expect(page.frame_locator("iframe").get_by_text("10 of 10").first).to_be_visible()
    assert "refund FALLS WITH" in download(page, "Download the report").read_text("utf-8")


def test_a_ban_on_a_star_is_explained(server, page, finish_run):
    words = ("cancel", "cancelled", "cancelling", "cancels", "thanks", "hello", "order", "late")
    rows = (f"please {words[n % 8]} it on day {n} if you can,{n % 8 < 4:d}" for n in range(200))
    page.goto(server)
    upload(page, {"notes.csv": "\n".join(["note,leaving", *rows])})
    expect(status(page)).to_contain_text("notes ·")
    finish_run()
    page.get_by_role("link", name="Rules").first.click()
    pick(page, "*")
    expect(page.get_by_text("a ban covers every word that fits")).to_be_visible()


def test_a_category_that_a_model_file_left_out_can_be_typed(server, page):
    emails = Column("email", "category", tuple(f"user{number}" for number in range(200)))
    like = RuleSet((), (emails,), ("other",), (0.1,))
    content = SavedModel(parse_rules("IF email != user7 THEN other", like)).to_json()
    page.goto(f"{server}/predict")
    upload(page, {"model.json": content}, "Use a saved model")
    box = page.get_by_role("combobox", name="email")
    expect(box).to_be_visible()
    settle(page)
    box.fill("user8")
    page.get_by_role("option", name="user8").click()
    expect(page.get_by_test_id("prediction")).to_contain_text("Predicted: other")


def test_a_label_without_rules_is_folded_away_and_can_be_searched_for(server, page, finish_run):
    rows = [f"{n % 10},{int(n % 10 > 5)},{int(n == 7)}" for n in range(120)]
    page.goto(server)
    upload(page, {"sizes.csv": "\n".join(["size,big,*rare*", *rows])})
    expect(status(page)).to_contain_text("2 labels")
    finish_run()
    press(page, "Rules", "link")
    listed = page.get_by_test_id("rule-list")
    listed.get_by_text("1 label has no rules").click()
    expect(listed.get_by_text("*rare*")).to_be_visible()
    expect(listed.get_by_role("button").filter(has_text="*rare*")).to_have_count(0)
    page.get_by_role("textbox", name="Search").fill("rare")
    page.keyboard.press("Enter")
    expect(page.get_by_test_id("selected-label")).to_contain_text("*rare*")


def test_an_objection_stays_in_the_box_after_learning_again(server, page, finish_run):
    page.goto(f"{server}/evolve?generations=2")
    finish_run()
    press(page, "Rules", "link")
    press(page, "Never use it")
    box = page.get_by_role("textbox", name="Guidance")
    objection = box.input_value()
    assert objection.startswith("NEVER")
    press(page, "Learn again")
    expect(page.get_by_test_id("what-changed")).to_be_visible()
    press(page, "Decision", "tab")
    press(page, "Rules", "tab")
    expect(box).to_have_value(objection)
