import re

import pandas as pd
from playwright.sync_api import expect

from mlcore import load_model
from tests.browser.steps import PATIENCE, choose, download, press, slide, status, upload
from tests.evaluation.claims import claims


def test_an_analyst_goes_from_the_verdict_to_a_cut_off_and_a_report(server, page, finish_run):
    data = claims().data
    policy = data.aside.policy.cat.rename_categories({"collision": "<b>collision"})
    table = pd.concat([data.X.round(3), policy, data.aside.filed, data.Y], axis=1)
    page.goto(f"{server}/?voting=weighted&generations=3")
    upload(page, {"claims.csv": table.to_csv(index=False)})
    expect(status(page)).to_contain_text("claims")
    finish_run()
    press(page, "Rules", "link")
    figures, lines = page.get_by_test_id("key-figures"), page.get_by_test_id("verdict-lines")
    expect(figures).to_contain_text(re.compile("Caught.*Missed.*Flagged.*Right.*Lift.*AUC.*Size"))
    expect(lines).to_contain_text("if it flags as many rows", timeout=PATIENCE)
    expect(lines).not_to_contain_text("optimistic")

    press(page, "Decision", "tab")
    slide(page, "Cut-off", "Home")
    expect(figures).to_contain_text(re.compile(r"Caught\s*100%"))
    expect(lines).to_contain_text("the decision was set by hand")
    page.reload()
    expect(figures).to_contain_text(re.compile(r"Flagged\s*100%"))

    press(page, "Decision", "tab")
    page.get_by_role("spinbutton", name="False alarms that one miss is worth").fill("4")
    page.keyboard.press("Enter")
    expect(page.get_by_text(re.compile("against [1-9][0-9]{2} for flagging none"))).to_be_visible()
    expect(page).to_have_url(re.compile("miss_cost=4"))
    page.reload()
    press(page, "Decision", "tab")
    expect(page.get_by_text("With a miss worth 4")).to_be_visible()
    page.get_by_role("button", name="Learn again for this cost").dblclick()
    expect(status(page)).to_contain_text("Run 2")
    expect(lines).to_contain_text("the guidance was changed", timeout=PATIENCE)
    expect(lines).not_to_contain_text("set by hand")

    press(page, "Scores", "tab")
    choose(page, "Break the figures down by", "policy")
    expect(page.get_by_test_id("groups")).to_contain_text("<b>collision")
    press(page, "Download")
    assert load_model(download(page, "Model")).guidance == "MISS COSTS 4"
    report = download(page, "Report").read_text("utf-8")
    opening = ["Tested on", "With a miss worth 4", "A black box", "&lt;b&gt;collision", "Appendix"]
    places = [report.index(words) for words in opening]
    assert places == sorted(places)

    page.keyboard.press("Escape")
    press(page, "Rules", "tab")
    page.get_by_role("textbox", name="Guidance").fill("FLAGS 10%")
    press(page, "Learn again")
    expect(status(page)).to_contain_text("Run 3")
    press(page, "Decision", "tab")
    expect(page.get_by_text("Line 1 asks for a limit of 10% of rows")).to_be_visible()
    expect(page.get_by_role("slider")).to_have_count(0)
