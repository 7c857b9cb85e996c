import re
from pathlib import Path

import pandas as pd
from playwright.sync_api import expect

from mlcore.data.formats.endings import FORMAT_NAMES
from tests.browser.serving import running_server
from tests.browser.steps import (
    PATIENCE,
    choose,
    clear_learners,
    press,
    ready,
    settle,
    status,
    type_learner,
    upload,
    wait_for_text,
)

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
CASES = Path(__file__).parents[1] / "data" / "label_cases"


def table(header, rows):
    return "\n".join([header, *(",".join(map(str, row)) for row in rows)])


def enter(page, title, number):
    expect(field := page.get_by_role("spinbutton", name=title)).to_be_visible()
    settle(page)
    field.fill(str(number))
    field.press("Enter")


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
    ready(page.get_by_test_id("stFileUploader").get_by_test_id("stTooltipHoverTarget")).hover()
    expect(page.get_by_test_id("stTooltipContent")).to_contain_text(FORMAT_NAMES)
    upload(page, {"pets.arff": ARFF})
    expect(page.get_by_role("alert")).to_contain_text("pets.xml")
    expect(status(page)).to_contain_text("Support tickets")
    press(page, "By position")
    enter(page, "The last N columns", 1)
    expect(status(page)).to_contain_text("3 features, 1 label")
    upload(page, {"pets.xml": XML})
    expect(status(page)).to_contain_text("2 features, 2 labels")


def test_corrections_and_held_out_rows_survive_a_page_switch(server, page):
    page.goto(server)
    upload(page, {"visits.csv": VISITS})
    expect(page.get_by_role("status").filter(has_text="'visit id' (a row number)")).to_be_visible()
    press(page, "Columns", "tab")
    choose(page, "Columns to leave out", "shop")
    choose(page, "Change the kind or the gaps of", "spend")
    choose(page, re.compile("^(Selected .*)?Kind$"), "Category")
    expect(page.get_by_text("Features: 1 date, 1 categorical.")).to_be_visible()
    choose(page, "Held-out rows", "By group")
    choose(page, "Group column", "shop")
    settle(page)
    page.get_by_role("slider").press("End")
    expect(status(page)).to_contain_text("(20 held out)")

    press(page, "Evolve", "link")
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
    press(page, "Header row")
    enter(page, "Header row", 2)
    page.keyboard.press("Escape")
    expect(page.get_by_role("alert")).to_contain_text("Set the date order")
    choose(page, "Date order", "Day first: 31/12")
    expect(status(page)).to_contain_text("1 feature, 3 labels")

    press(page, "Columns", "tab")
    press(page, "Remove id")
    expect(status(page)).to_contain_text("2 features, 3 labels")
    choose(page, "Held-out rows", "By date")
    choose(page, "Date column", "day")
    page.get_by_role("slider").press("End")
    expect(status(page)).to_contain_text("(15 held out), 1 feature,")


def test_many_labels_are_chosen_by_part_of_their_name(server, page):
    names = [f"{'tag' if n % 13 == 1 and n < 1950 else 'word'}_{n}" for n in range(2000)]
    rows = [[str((n + row) % 2) for n in range(2000)] for row in range(8)]
    page.goto(server)
    upload(page, {"wide.csv": "\n".join(map(",".join, [names, *rows]))})
    expect(page.get_by_role("alert")).to_contain_text("Choose the label columns")
    settle(page)
    page.get_by_role("combobox", name="Label columns").press_sequentially("tag")
    page.get_by_role("option", name="Select 150 matches").click()
    expect(status(page)).to_contain_text("1,850 features, 150 labels")
    page.mouse.click(5, 400)
    enter(page, "Top labels", 12)
    expect(status(page)).to_contain_text("1,850 features, 12 labels")


def test_an_upload_opens_on_its_labels_which_can_be_changed(server, page):
    page.goto(server)
    press(page, "Label sets", "tab")
    expect(page.get_by_text("Cardinality")).to_be_visible()
    expect(page.get_by_role("tab")).to_have_count(5)
    upload(page, {"visits.csv": VISITS})
    expect(page.get_by_role("heading", name="What do you want to predict?")).to_be_in_viewport()
    expect(page.locator(".bartext")).to_have_text(["26 (65%)", "24 (60%)"])
    expect(page.locator("[role=columnheader]").first).to_have_text("coffee")
    for unused in ("Separator", "Item column", "Top labels", "Label values", "Sheet"):
        expect(page.get_by_text(unused, exact=True)).to_have_count(0)

    press(page, "Clear all")
    expect(page.get_by_role("alert")).to_contain_text("Choose at least one label column")
    choose(page, "Label columns", "shop")
    expect(status(page)).to_contain_text("4 features, 4 labels")
    expect(page.get_by_role("radio", name="Classes")).to_be_checked()
    press(page, "Grades", "radio")
    expect(page.get_by_role("alert")).to_contain_text("Give their order")
    page.get_by_role("combobox", name="Order of").click()
    for grade in "dbca":
        page.get_by_role("option", name=grade, exact=True).click()
    expect(page.locator(".ytick")).to_have_text(["shop ≥ b", "shop ≥ c", "shop ≥ a"])


def test_tags_are_parted_merged_and_dropped_for_good(server, page):
    cells = ["red~big", "blue", "red", "big~round", "blue~round", "round"]
    page.goto(server)
    upload(page, {"toys.csv": table("size,tags", ((n % 7, cells[n % 6]) for n in range(36)))})
    expect(page.get_by_role("alert")).to_contain_text("may be one label or several")
    page.get_by_role("combobox", name="Separator").press_sequentially("~")
    page.get_by_role("option", name="~").click()
    expect(status(page)).to_contain_text("4 labels")
    page.mouse.click(5, 400)
    press(page, "Merge labels")
    page.get_by_role("combobox", name="Labels to merge").click()
    for label in ("red", "blue"):
        page.get_by_role("option", name=label).click()
    page.keyboard.press("Tab")
    page.get_by_role("textbox", name="New name").fill("*painted*")
    page.get_by_role("button", name="Merge", exact=True).dblclick()
    expect(page.get_by_role("button", name="Unmerge *painted*")).to_be_visible()
    page.mouse.click(5, 400)
    press(page, "Drop labels")
    choose(page, "Labels to drop", "big")
    expect(page.locator(".ytick")).to_have_text(["*painted*", "round"])

    page.reload()
    press(page, "Drop labels")
    press(page, "Remove big")
    expect(page.locator(".ytick")).to_have_text(["*painted*", "round", "big"])


def test_a_row_for_each_tag_is_joined_by_its_item(server, page):
    page.goto(server)
    upload(page, {"orders.csv": (CASES / "one-row-per-tag.csv").read_bytes()})
    choose(page, "Item column", "order")
    expect(status(page)).to_contain_text("orders · 29 rows")
    expect(page.get_by_role("radio", name="Tags")).to_be_checked()


def test_a_refusal_comes_with_its_cure_and_new_rows_are_read_alike(server, page, finish_run):
    rows = [(n % 10, ("0", "1")[n % 10 > 4], ("1", "0", "**x**")[n % 3]) for n in range(60)]
    page.goto(f"{server}/?generations=1")
    upload(page, {"marks.csv": table("size,a,b", rows)})
    choose(page, "Label columns", "a")
    choose(page, "Label columns", "b")
    expect(page.get_by_role("alert")).to_contain_text("Say in the label values")
    expect(page.get_by_text("'**x**', in 20 cells")).to_be_visible()
    meaning = page.get_by_role("radiogroup", name="**x**")
    meaning.get_by_role("radio", name="On").click()
    expect(page.locator(".bartext")).to_have_text(["40 (67%)", "30 (50%)"])

    finish_run()
    press(page, "Predict", "link")
    new_rows = "size;a;b\n1.000;0;**x**\n7.000;;**x**\n8.000;1;0\n2.000;0;1\n9.000;;\n"
    upload(page, {"new.csv": new_rows}, "new rows")
    expect(page.get_by_role("alert")).to_contain_text("Set the decimal mark")
    choose(page, "Decimal mark", "Point: 1,234.5")
    expect(page.get_by_text("too few rows, then or now, to tell")).to_be_visible()
    press(page, "Then and now", "tab")
    page.get_by_text("All scores").click()
    expect(page.get_by_text("4 labelled rows, leaving out 1 unknown label cell")).to_be_visible()


def test_a_leak_is_left_out_or_held_out_by_with_one_click(server, page):
    ill = [number * number % 7 < 2 for number in range(40)]
    rows = [(n // 4, n % 9, ill[n // 4] * "30", ill[n // 4] + 0, n // 4 % 2) for n in range(160)]
    page.goto(server)
    upload(page, {"scans.csv": table("patient id,size,onset,ill,odd", rows)})
    expect(status(page)).to_contain_text("3 features")
    settle(page)
    page.get_by_role("button", name="Leave out onset").dblclick(delay=150)
    expect(status(page)).to_contain_text("2 features")
    press(page, "Leave out patient id")
    expect(status(page)).to_contain_text("1 feature,")
    press(page, "Hold out by patient id")
    expect(page.get_by_role("combobox", name="Group column")).to_have_value("patient id")
    expect(page.get_by_role("button", name=re.compile("(Leave|Hold) out "))).to_have_count(0)


def test_the_latest_year_is_held_out_and_the_folds_follow_it(server, page):
    rows = [(1994 + n // 40, n % 9, int(n % 9 > 5), n % 2) for n in range(160)]
    page.goto(f"{server}/?generations=1")
    upload(page, {"claims.csv": table("year,size,large,odd", rows)})
    expect(status(page)).to_contain_text("2 features")
    choose(page, "Held-out rows", "By date")
    choose(page, "Date column", "year")
    expect(status(page)).to_contain_text("(40 held out), 1 feature,")
    press(page, "Evolve rules")
    press(page, "Cross-validation", "tab")
    press(page, "Cross-validate")
    how = page.get_by_text("The rows are cut into periods by 'year', for 3 folds.")
    expect(how).to_be_visible(timeout=PATIENCE)
    press(page, "Compare", "link")
    clear_learners(page)
    type_learner(page, "br-tree")
    press(page, "Compare")
    wait_for_text(page, "Means over")
    expect(how).to_be_visible()


def test_the_button_that_starts_a_run_names_unusual_settings_and_can_drop_them(server, page):
    page.goto(f"{server}/?generations=3")
    named = page.get_by_text('the preset "Recommended", but with Generations: 3')
    expect(named).to_be_visible()
    press(page, "Use the recommended settings")
    expect(named).to_have_count(0)
    expect(page).not_to_have_url(re.compile("generations"))


def test_a_table_grows_with_the_window_and_says_why_a_column_is_left_out(server, page):
    page.goto(server)
    upload(page, {"visits.csv": VISITS})
    expect(status(page)).to_contain_text("visits ·")
    preview = page.locator(".st-key-tall-preview").get_by_test_id("stDataFrameResizable")
    settle(page)
    expect(preview).to_have_count(1)  # The last data set's table goes when the page is whole.
    for window, height in ((720, "288px"), (1080, "600px")):
        page.set_viewport_size({"width": 1280, "height": window})
        expect(preview).to_have_css("height", height)
    press(page, "Columns", "tab")
    expect(page.locator(".st-key-tall-columns")).to_contain_text("left out: a row number")


def test_a_page_opens_from_a_link_to_a_server_that_has_drawn_none(page, tmp_path):
    with running_server(tmp_path) as server:
        page.goto(f"{server.url}/predict")
        expect(ready(status(page))).to_contain_text("Support tickets")
        link = page.get_by_role("link", name="Predict").first
        expect(link).to_have_attribute("aria-current", "page")


def test_a_refusal_offers_the_quote_and_a_fold_the_encoding(server, page):
    rows = [f"'{['Łódź; east', 'Gdańsk'][n % 2]}';{n % 7};{n % 3 > 0:d}" for n in range(30)]
    page.goto(server)
    upload(page, {"towns.csv": "\n".join(["town;size;late", *rows]).encode("cp1250")})
    expect(page.get_by_role("alert")).to_contain_text("set the delimiter or the quote")
    choose(page, "Quote", "single (')")
    expect(page.get_by_role("status").filter(has_text="Check this")).to_contain_text("£ód")
    press(page, "delimiter and encoding")
    choose(page, "Encoding", "Windows-1250 (Central European)")
    expect(page.locator(".ytick").filter(has_text="Łódź")).to_be_visible()
    expect(page.get_by_text("£ód")).to_have_count(0)


def test_the_page_asks_what_a_row_without_tags_means(server, page):
    cells = ["bug;docs", "bug", "", "docs"]
    page.goto(server)
    upload(page, {"issues.csv": table("size,tags", ((n % 7, cells[n % 4]) for n in range(40)))})
    expect(page.get_by_text("10 rows have no tag")).to_be_visible()
    press(page, "Not tagged yet", "radio")
    expect(page.get_by_text("every label is unknown: 10 rows")).to_be_visible()
    page.reload()
    expect(page.get_by_role("radio", name="Not tagged yet")).to_be_checked()
