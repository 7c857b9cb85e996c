import re
from dataclasses import replace

import pandas as pd
import pytest
from playwright.sync_api import expect

from mlcore.data.columns import Column
from mlcore.rules.files.model_file import SavedModel
from mlcore.rules.parsing import parse_rules
from mlcore.rules.ruleset import RuleSet
from tests.browser.steps import download, press, settle, status, upload


@pytest.mark.parametrize("n_labels", [2, 1000])
def test_sorting_by_a_probability_finds_the_likeliest_of_all_rows(server, page, n_labels):
    labels = ("fraud", *(f"tag{number}" for number in range(1, n_labels)))
    like = RuleSet((), (Column("x", "number"),), labels, (0.1,) * n_labels, "weighted")
    like = replace(like, pass_marks=(1,) * n_labels)
    rules = parse_rules(
        "IF x > 10 THEN fraud +300\nIF x = 1400 THEN fraud +1\nIF x = 7 THEN fraud -1", like
    )
    rows = pd.DataFrame({"x": range(1, 1501)})
    page.goto(f"{server}/predict")
    upload(page, {"model.json": SavedModel(rules).to_json()}, "Use a saved model")
    expect(page.get_by_text("Read its rules")).to_be_visible()
    upload(page, {"new.csv": rows.to_csv(index=False)}, "new rows")
    first_row = page.locator('[role="gridcell"][aria-colindex="1"]').first
    expect(first_row).to_have_text("1")
    expect(page.get_by_role("combobox", name="Probabilities of")).to_have_count(int(n_labels > 2))
    for top in ("7", "1400"):  # The first click sorts upwards.
        settle(page)
        page.get_by_test_id("stDataFrame").click(position={"x": 635, "y": 18}, delay=100)
        expect(first_row).to_have_text(top)
    table = pd.read_csv(download(page, "Download 1,500 rows"))
    found = table[[f"probability {label}" for label in labels]]
    assert (found.to_numpy() == rules.predict_proba(rows)).all()


def test_an_unsure_answer_says_why_only_beside_its_training_rows(server, page, finish_run):
    rows = [f"{n % 2},{int(n % 2 and n % 10 > 4)}" for n in range(1, 401)]
    page.goto(server)
    upload(page, {"sizes.csv": "\n".join(["size,big", *(f"1{row}" for row in rows)])})
    expect(status(page)).to_contain_text("sizes ·")
    finish_run()
    press(page, "Rules", "link")
    press(page, "Download")
    model = download(page, "Model").read_bytes()
    page.keyboard.press("Escape")
    press(page, "Predict", "link")
    page.get_by_role("spinbutton", name="size").fill("11")
    page.keyboard.press("Enter")
    doubt = page.get_by_test_id("doubt")
    expect(doubt).to_have_text(
        re.compile(r"Unsure: of 1\d\d training rows like this one, \d\d have")
    )
    upload(page, {"model.json": model}, "Use a saved model")
    expect(page.get_by_text("Read its rules")).to_be_visible()
    page.get_by_role("spinbutton", name="size").fill("11")
    page.keyboard.press("Enter")
    expect(page.get_by_test_id("prediction")).to_contain_text("Predicted: big")
    expect(doubt).to_have_count(0)

    # The downloaded model has its held-out rows' record, and the sizes are now in other units.
    upload(page, {"new.csv": "\n".join(["size,big", *(f"100{row}" for row in rows)])}, "new rows")
    expect(page.get_by_text("do not hold on this file's 400 rows: column 'size'")).to_be_visible()
    press(page, "Then and now", "tab")
    expect(page.get_by_text("Then: 100 held-out rows.")).to_be_visible()
