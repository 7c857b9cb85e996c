from dataclasses import replace

from playwright.sync_api import expect

from mlcore import load_model, make_learner
from mlcore.data.samples import load_sample
from mlcore.rules.files.trimming import trimmed
from tests.browser.steps import choose, download, download_sql, press, status, upload, visit_tabs


def test_label_dependence_is_shown_both_ways(server, page):
    page.goto(server)
    press(page, "Dependence", "tab")
    expect(page.get_by_text("and none given the features")).to_be_visible()
    expect(page.get_by_text("Given the features", exact=True)).to_be_visible()
    choose(page, "Try a sample", "Medical care in old age")
    expect(status(page)).to_contain_text("Medical care")
    press(page, "Dependence", "tab")
    expect(page.get_by_text("aim at subset accuracy if the whole set")).to_be_visible()
    upload(page, {"few.csv": "x,a,b\n1.5,0,1\n2.5,1,1\n3.5,1,0\n4.5,0,0\n"})
    expect(status(page)).to_contain_text("few")
    press(page, "Dependence", "tab")
    expect(page.get_by_text("takes 2 labels and 50 labelled rows")).to_be_visible()


def test_a_saved_ender_model_is_read_edited_exported_and_used(server, page, tmp_path):
    data = load_sample("tickets")
    model = make_learner("ender", n_rules=12, random_state=0).fit(data.X, data.Y)
    model.save(tmp_path / "ender.json")
    page.goto(f"{server}/rules")
    upload(page, {"ender.json": (tmp_path / "ender.json").read_text()}, "Use a saved model")
    expect(page.get_by_text("on held-out rows").first).to_be_visible()
    visit_tabs(page, "Scores", "Rules")
    press(page, "Switch off")
    expect(page.get_by_text("unedited").first).to_be_visible()
    press(page, "Download")
    edited = load_model(download(page, "Model"))
    assert (type(edited), edited.rules_.rules) == (
        type(model),
        trimmed(replace(model.rules_, rules=model.rules_.rules[1:])).rules,
    )
    assert "SELECT" in download_sql(page, "SQLite").read_text("utf-8")
    page.keyboard.press("Escape")

    visit_tabs(page, "Decision")
    page.get_by_text("Other ways to decide").click()
    choose(page, "Decide by", "Top 1")
    page.get_by_role("spinbutton", name="Labels for each row").fill("2")
    page.keyboard.press("Enter")
    expect(page.get_by_role("combobox", name="Decide by")).to_have_value("Top 2")

    press(page, "Predict", "link")
    expect(status(page)).to_contain_text(f"{len(model.rules_) - 1} rules")
    expect(page.get_by_text("in place 3 of 5")).to_be_visible()
    press(page, "Data", "link")
    choose(page, "Try a sample", "Zoo animals")
    expect(status(page)).to_contain_text("Zoo")
    press(page, "Rules", "link")
    expect(
        page.get_by_text("The rules give escalated, but the data has no such label")
    ).to_be_visible()
    press(page, "Remove this file")
    press(page, "Yes, remove")
    expect(page.get_by_text("There are no rules yet.")).to_be_visible()
