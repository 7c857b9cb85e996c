import csv
import io
import re
import subprocess
import sys

import pytest
from playwright.sync_api import expect

from mlcore import load_model, make_learner
from mlcore.data.samples import load_sample
from tests.browser.steps import choose, download, listed_runs, press, settle, status, upload
from tests.tables import mixed_table


def visit_tabs(page, *names):
    for name in names:
        press(page, name, "tab")
        page.wait_for_timeout(200)
        settle(page)
        expect(page.get_by_test_id("stException")).to_have_count(0)


def test_a_run_is_stepped_reloaded_resumed_and_stopped(server, page):
    page.goto(f"{server}/evolve")
    page.get_by_text("Slow").click()
    press(page, "Step")
    expect(page.get_by_text("Paused, generation 0 of 30")).to_be_visible(timeout=240_000)
    expect(page.locator(".live-chart .point").first).to_be_attached()
    page.locator(".live-chart").evaluate("chart => chart.dataset.first = 'yes'")
    press(page, "Step")
    expect(page.get_by_text("Paused, generation 1 of 30")).to_be_visible()
    expect(page.locator(".live-chart")).to_have_attribute("data-first", "yes")
    page.reload()
    press(page, "Resume")
    expect(page.get_by_text(re.compile("Running, generation [2-9] of"))).to_be_visible()
    press(page, "Stop")
    expect(page.get_by_text("Stopped, generation")).to_be_visible()
    press(page, "Next: read the rules")
    expect(page.get_by_text("topic = billing").first).to_be_visible()


def test_a_rule_is_selected_edited_undone_explained_and_downloaded(server, page, finish_run):
    page.goto(server)
    finish_run()
    press(page, "Rules", "link")
    press(page, "Inspect and edit", "tab")
    choose(page, "Label", "refund")
    selected = page.get_by_test_id("selected-rule")
    expect(selected).to_contain_text("topic = billing")
    settle(page)
    page.get_by_test_id("stDataFrame").click(position={"x": 16, "y": 80})
    expect(selected).to_contain_text("topic = delivery AND days_open > 5")

    page.get_by_role("spinbutton", name="Threshold").fill("9")
    page.keyboard.press("Enter")
    expect(selected).to_contain_text(re.compile("days_open > 9.*edited"))
    expect(page.get_by_text("(unedited 0.9").first).to_be_visible()
    expect(page.get_by_text("grow optimistic")).to_be_visible()
    press(page, "Drop")
    expect(selected).to_contain_text("IF days_open > 9 THEN")
    press(page, "Undo")
    expect(selected).to_contain_text("topic = delivery AND days_open > 9")
    press(page, "Switch off")
    expect(status(page)).to_contain_text("6 rules")

    press(page, "New rule")
    page.get_by_role("textbox", name="Rule").fill("IF chanel = chat THEN refund")
    press(page, "Add the rule")
    expect(page.get_by_role("alert")).to_contain_text("Did you mean channel?")
    page.get_by_role("textbox", name="Rule").fill("IF messages >= 0 THEN refund")
    press(page, "Add the rule")
    expect(status(page)).to_contain_text("7 rules, 14 conditions · edited")

    press(page, "Download")
    assert load_model(download(page, "Model")).rules_[-1].edited
    assert "IF messages ≥ 0 THEN refund  # edited" in download(page, "Text").read_text("utf-8")
    assert 't."messages" >= 0' in download(page, "SQL").read_text("utf-8")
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
    page.reload()
    expect(status(page)).to_contain_text("7 rules, 14 conditions · edited")


@pytest.mark.parametrize("voting", ["Any rule gives its labels", "Weighted: points add up"])
def test_odd_names_go_through_every_view_and_file(server, page, finish_run, voting, tmp_path):
    X, Y = mixed_table(200)
    names = {"size": "<b>size</b>", "colour": "=1+1", "big": "**big** :red[x]", "late": "<i>late"}
    table = X.join(Y).rename(columns=names).to_csv(index=False)
    (tmp_path / "odd.csv").write_text(table)
    page.goto(server)
    upload(page, {"odd.csv": table})
    expect(status(page)).to_contain_text("odd · 200 rows")
    press(page, "Evolve", "link")
    choose(page, "Voting", voting)
    finish_run()
    press(page, "Rules", "link")
    expect(page.get_by_text('"<b>size</b>" >').first).to_be_visible()
    visit_tabs(page, "Inspect and edit")
    for feature in ("day", "=1+1"):
        choose(page, "Feature", feature)
        visit_tabs(page, "Rows", "Distributions", "Genome", "Conditions")
    visit_tabs(page, "Labels", "Overview", "All scores")

    press(page, "Download")
    model = download(page, "Model")
    recipe = [sys.executable, "-X", "utf8", download(page, "Recipe")]
    repeated = subprocess.run(recipe, cwd=tmp_path, capture_output=True, check=True).stdout
    assert repeated.decode().strip() == str(load_model(model).rules_)
    report = download(page, "Report").read_text("utf-8")
    assert "&lt;b&gt;size" in report
    assert "<b>size" not in report
    page.keyboard.press("Escape")

    visit_tabs(page, "Size")
    page.get_by_role("slider").press("Home")
    expect(status(page)).to_contain_text("0 conditions")
    visit_tabs(page, "Rules", "Inspect and edit", "Labels", "Overview")

    page.goto(f"{server}/predict")
    upload(page, {"model.json": model.read_text()}, "Use a saved model")
    expect(page.get_by_test_id("prediction")).to_be_visible()
    upload(page, {"new.csv": table}, "new rows")
    expect(page.get_by_text("on the file's 200 labelled rows")).to_be_visible()
    content = download(page, "Download 200 rows").read_text("utf-8-sig")
    rows = list(csv.DictReader(io.StringIO(content)))
    expected = load_model(model).predict(X.rename(columns=names))
    assert [int(row["predicted <i>late"]) for row in rows] == expected[:, -1].tolist()
    assert "'=1+1" in rows[0]
    visit_tabs(page, "One row")


def test_a_decision_is_switched_explained_exported_and_stored(server, page, finish_run):
    page.goto(f"{server}/?voting=weighted&generations=5")
    finish_run()
    press(page, "Rules", "link")
    press(page, "Decision", "tab")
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
    page.locator('input[type="file"]').set_input_files(exported)
    expect(listed_runs(page)).to_have_count(2)
    press(page, "Predict", "link")
    expect(page.get_by_text("This row's expected F1 is")).to_be_visible()


def test_a_boosted_model_is_opened_and_switched_to_top_k(server, page, tmp_path):
    data = load_sample("tickets")
    make_learner("ender", n_rules=12, random_state=0).fit(data.X, data.Y).save(tmp_path / "m.json")
    page.goto(f"{server}/rules")
    upload(page, {"m.json": (tmp_path / "m.json").read_text()}, "Use a saved model")
    visit_tabs(page, "Inspect and edit", "Genome", "Decision")
    choose(page, "Decide by", "Top 1")
    page.get_by_role("spinbutton", name="Labels for each row").fill("2")
    page.keyboard.press("Enter")
    expect(page.get_by_role("combobox", name="Decide by")).to_have_value("Top 2")
    press(page, "Predict", "link")
    expect(page.get_by_test_id("prediction").locator(".chip")).to_have_count(2)
    expect(page.get_by_text("in place 3 of 5")).to_be_visible()


def test_formulas_are_evolved_read_and_explained(server, page, finish_run):
    page.goto(f"{server}/evolve")
    choose(page, "Preset", "GEP-MLC: formulas")
    finish_run()
    expect(page.get_by_test_id("run-rules")).to_contain_text("× [topic = ")
    press(page, "Rules", "link")
    visit_tabs(page, "Inspect and edit", "Distributions", "Genome")
    press(page, "Predict", "link")
    expect(page.get_by_text("fails on its formula, which comes to").first).to_be_visible()
    press(page, "Runs", "link")
    expect(page.get_by_role("gridcell", name="Learner: gep-mlc")).to_be_attached()
