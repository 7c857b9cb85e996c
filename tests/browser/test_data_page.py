import re

import pandas as pd
import pytest
from playwright.sync_api import expect

from tests.browser.steps import choose, press, settle, status, upload

ARFF = "\n".join(
    ["@relation pets", "@attribute weight numeric", "@attribute coat {fur,scales}"]
    + ["@attribute heavy {0,1}", "@attribute furry {0,1}", "@data"]
    + [f"{n % 10},{'fur' if n % 3 else 'scales'},{n % 10 > 5:d},{n % 3 > 0:d}" for n in range(80)]
)
XML = '<labels><label name="heavy"/><label name="furry"/></labels>'
VISITS = "visit id,shop,day,spend,coffee,cake\n" + "\n".join(
    f"{n},{'abcd'[n % 4]},2024-01-{1 + n // 2:02},{n % 7},{n % 3 > 0:d},{n % 5 > 1:d}"
    for n in range(40)
)


def test_from_an_upload_to_rules_and_past_a_failed_upload(server, page, finish_run):
    page.goto(server)
    upload(page, {"pets.arff": ARFF, "pets.xml": XML})
    expect(status(page)).to_contain_text("pets · 80 rows (20 held out), 2 features, 2 labels")
    finish_run()
    page.get_by_role("link", name="Rules").first.click()
    expect(page.get_by_text(re.compile(r"weight [>≥] \d")).first).to_be_attached()

    page.get_by_role("link", name="Data").first.click()
    upload(page, {"broken.xlsx": "not a workbook"})
    expect(page.get_by_role("alert")).to_contain_text("broken.xlsx")
    expect(status(page)).to_contain_text(re.compile(r"pets · 80 rows.*\d conditions?$"))

    page.reload()
    expect(page.get_by_role("alert")).to_contain_text("broken.xlsx")
    press(page, "Back to the current data")
    expect(page.get_by_text("Read pets.arff + pets.xml as ARFF")).to_be_visible()
    choose(page, "Try a sample", "Zoo animals")
    expect(status(page)).to_contain_text("made on other data: pets")
    expect(page.get_by_text("Richard Forsyth")).to_be_visible()


def test_an_arff_asks_for_its_labels_or_its_xml(server, page):
    page.goto(server)
    upload(page, {"pets.arff": ARFF})
    expect(page.get_by_role("alert")).to_contain_text("pets.xml")
    expect(status(page)).to_contain_text("Support tickets")
    page.get_by_text("Last N").click()
    page.get_by_label("Number of label columns").fill("1")
    page.get_by_role("button", name="Apply").click()
    expect(status(page)).to_contain_text("3 features, 1 label")
    upload(page, {"pets.xml": XML})
    expect(status(page)).to_contain_text("2 features, 2 labels")


def test_corrections_and_held_out_rows_survive_a_page_switch(server, page):
    page.goto(server)
    upload(page, {"visits.csv": VISITS})
    expect(page.get_by_role("status").filter(has_text="'visit id' (a row number)")).to_be_visible()
    page.get_by_role("tab", name="Corrections").click()
    choose(page, "Columns to leave out", "shop")
    choose(page, "Read as categories", "spend")
    page.get_by_role("button", name="Apply").click()
    expect(page.get_by_text("Features: 1 date, 1 categorical.")).to_be_visible()
    choose(page, "Held-out rows", "By group")
    choose(page, "Group column", "shop")
    settle(page)
    page.get_by_role("slider").press("End")
    expect(status(page)).to_contain_text("(20 held out)")

    page.get_by_role("button", name="Next: evolve rules").click()
    page.wait_for_url(re.compile("/evolve"))
    page.get_by_role("link", name="Data").first.click()
    expect(page.get_by_role("combobox", name="Group column")).to_have_value("shop")
    expect(status(page)).to_contain_text("visits · 40 rows (20 held out), 2 features")

    choose(page, "Held-out rows", "From a test file")
    upload(page, {"later.csv": "\n".join(VISITS.splitlines()[:7])}, "Test file")
    expect(status(page)).to_contain_text("46 rows (6 held out), 2 features")


def test_a_workbook_is_corrected_with_no_new_upload(server, page, tmp_path):
    rows = [[n, f"{1 + n % 9:02}/0{1 + n % 2}/2024", ["a; b", "b", "c"][n % 3]] for n in range(30)]
    with pd.ExcelWriter(path := tmp_path / "book.xlsx") as book:
        pd.DataFrame([["word"] * 9] * 40).to_excel(book, sheet_name="Notes", index=False)
        sheet = pd.DataFrame([["one", "two", "three"], ["id", "day", "tags"], *rows])
        sheet.to_excel(book, sheet_name="Cases", index=False, header=False)
    page.goto(server)
    page.get_by_test_id("stFileUploader").locator("input").set_input_files(path)
    choose(page, "Sheet", "Cases")
    page.get_by_role("spinbutton", name="Header row").fill("2")
    page.get_by_text("Listed in one column").click()
    choose(page, "The column that lists", "tags")
    page.get_by_role("button", name="Apply").click()
    expect(page.get_by_role("alert")).to_contain_text("the day or the month first")
    choose(page, "Date order", "Day first: 31/12")
    page.get_by_role("button", name="Apply").click()
    expect(status(page)).to_contain_text("1 feature, 3 labels")

    page.get_by_role("tab", name="Corrections").click()
    page.get_by_role("button", name="Remove id").click()
    page.get_by_role("button", name="Apply").click()
    expect(status(page)).to_contain_text("2 features, 3 labels")
    choose(page, "Held-out rows", "By date")
    choose(page, "Date column", "day")
    page.get_by_role("slider").press("End")
    expect(status(page)).to_contain_text("(15 held out)")


def test_many_labels_are_chosen_by_part_of_their_name(server, page):
    names = [f"{'tag' if n % 13 == 1 and n < 1950 else 'word'}_{n}" for n in range(2000)]
    rows = [[str((n + row) % 2) for n in range(2000)] for row in range(8)]
    page.goto(server)
    upload(page, {"wide.csv": "\n".join(map(",".join, [names, *rows]))})
    page.get_by_role("combobox", name="Label columns").press_sequentially("tag")
    page.get_by_role("option", name="Select 150 matches").click()
    page.mouse.click(5, 400)
    page.get_by_role("button", name="Apply").click()
    expect(status(page)).to_contain_text("1,850 features, 150 labels")


@pytest.mark.parametrize("path", ["", "evolve", "rules", "predict"])
def test_each_page_opens_from_a_cold_link(cold_server, page, path):
    page.goto(f"{cold_server}/{path}")
    expect(status(page)).to_contain_text("Support tickets")
    settle(page)
    expect(page.get_by_role("link", name=path or "Data").first).to_have_attribute(
        "aria-current", "page"
    )
