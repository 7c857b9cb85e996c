"""Users' text stays text on every page, in every chart and in every download."""

import csv
import io
import json
import re
import subprocess
import sys
from html import escape

import numpy as np
import pandas as pd
from playwright.sync_api import expect

from mlcore import load_model
from mlcore.support.limits import MAX_CHARACTERS
from tests.browser.steps import (
    PATIENCE,
    clear_learners,
    download,
    download_sql,
    listed_runs,
    open_ticked,
    pick,
    press,
    slide,
    status,
    tick,
    type_learner,
    upload,
    visit_tabs,
    wait_for_text,
)
from tests.rules.databases import open_duckdb

FILE, RUN = "~~wobble~~ $x$.csv", "<u>zigzag</u> ![](x)"
CATEGORIES = ["<i>quill</i>", "`plume` <img src=x>", '@sum\'s "kiosk"']
LABELS = ['it\'s "on"', ":red[out]age", "a); DROP TABLE t; --"]
SPELLINGS = "**days", "<b>amount", "<i>quill", "`plume", "~~wobble", "<u>zigzag"
SPELLINGS += "<s>Tundra", ":red[Fjord", "**Gecko", "<em>Walrus", "<q>Yonder"
NOTE, TOOLS = "<q>Yonder $n$", "-tools"
TEXTS = ['=HYPERLINK("x") <s>Tundra</s> \\', "+1 :red[Fjord] $x$ it's <img src=x>", "@ [a](x) `"]
ITEMS = ["**Gecko**", '+<em>Walrus \\ "q\'s"', "=$x$ ![](x)"]
GUIDANCE = "\n".join(
    [
        "# </pre></textarea><img src=x> $x$ ''' \\",
        f'KEEP IF "{NOTE}" contains "<s>Tundra</s> \\\\" AND "{TOOLS}" has {json.dumps(ITEMS[1])} '
        f'THEN "{LABELS[1]}"',
        f'NEVER "{TOOLS}" has "{ITEMS[2]}"',
        f'"{LABELS[1]}" PRECISION 1',
    ]
)


def odd_table():
    random, n = np.random.default_rng(0), 150
    days, amount, kind = (
        random.integers(1, 20, n),
        random.normal(size=n),
        random.integers(3, size=n),
    )
    features = {"**days**": days, "<b>amount</b> [$](x)": amount.round(2)}
    features["=1+1"] = np.array(CATEGORIES)[kind]
    features["when"] = pd.Timestamp("2024-01-01") + pd.to_timedelta(
        random.integers(90, size=n), "D"
    )
    features[NOTE] = [f"{TEXTS[row % 3]} please see to order {row} for us" for row in range(n)]
    # Lists of several lengths could be the labels.
    features[TOOLS] = [", ".join(random.permutation(ITEMS)[:2]) for _ in range(n)]
    late = features["when"] > "2024-02-01"
    labels = (days > 10) & (kind != 1), (amount > 0) & late, (kind == 0) | (days < 3)
    return pd.DataFrame(features | dict(zip(LABELS, np.array(labels, int), strict=True)))


def assert_plain(page):
    """Where markup had been obeyed, a word would show without what stands before it."""
    text = page.locator("body").text_content()
    for spelling in SPELLINGS:
        word = re.findall(r"\w{4,}", spelling)[0]
        assert not re.findall(
            rf".{{0,40}}(?<!{re.escape(spelling.removesuffix(word))}){word}", text
        )
    assert "outage" not in text
    assert not page.locator('[src="x"], [href="x"], .katex').count()


def visit(page, *tabs):
    for tab in tabs:
        visit_tabs(page, tab)
        assert_plain(page)


def test_markup_goes_through_every_page_and_file(server, page, finish_run, tmp_path):
    table = odd_table()
    (tmp_path / FILE).write_text(text := table.to_csv(index=False))
    page.goto(f"{server}/?voting=weighted&generations=3")
    upload(page, {FILE: text})
    expect(status(page)).to_contain_text("~~wobble~~ $x$ · 150 rows")
    expect(page.locator(".ytick").filter(has_text=LABELS[1]).first).to_be_visible()
    visit(page, "Labels", "Columns", "Label sets", "Dependence")

    finish_run()
    visit(page, "Population", "Sweep")
    press(page, "Sweep")
    wait_for_text(page, "Keep Most conditions")
    visit(page, "Sweep", "Progress")

    press(page, "Runs", "link")
    press(page, "Rename")
    page.get_by_role("textbox", name="Name").fill(RUN)
    press(page, "Save the name")
    expect(status(page)).to_contain_text(RUN)
    exported = download(page, "Export").read_bytes()
    press(page, "Import")
    upload(page, {"run.zip": exported}, "An exported run")
    expect(listed_runs(page)).to_have_text([f"{RUN} (imported)", RUN])
    page.get_by_test_id("stDataFrame").click(position={"x": 16, "y": 18})
    visit(page, "Scores", "Settings that differ", "Rules in common")
    press(page, "Delete 2 runs")
    press(page, "Yes, delete")
    press(page, "Recently deleted")
    expect(page.get_by_role("button", name="Restore")).to_have_count(2)
    expect(page.get_by_text(f"{RUN} (imported)", exact=True).last).to_be_visible()
    expect(page.get_by_text(f"Deleted {RUN} (imported), {RUN}.")).to_be_visible()
    page.keyboard.press("Escape")
    press(page, "Undo delete")
    expect(page.get_by_role("button", name="Rename")).to_be_visible()
    tick(page, 0)
    expect(page.get_by_role("button", name="Rename")).to_have_count(0)
    tick(page, 1)
    open_ticked(page)  # The original, which has its file and so a recipe.
    expect(page.get_by_role("button", name="Step")).to_be_visible()

    press(page, "Rules", "link")
    expect(page.get_by_text('"**days**" >').first).to_be_visible()
    for words, view in (("when", "Rows"), ("<b>amount", "Distributions"), ("=1+1", "Conditions")):
        pick(page, words)
        expect(page.get_by_test_id("selected-rule")).to_contain_text(words)
        press(page, view, "radio")
        visit(page, "Rules")
    press(page, "Not for this label")
    pick(page, re.compile(r'^":red'))
    visit(page, "Rules", "Size")
    page.get_by_role("slider").press("Home")
    expect(status(page)).to_contain_text(" 0 conditions")
    slide(page, "Size of the rule set", "End")  # Learning again keeps the size.
    expect(status(page)).not_to_contain_text(" 0 conditions")
    visit(page, "Rules")
    guide(page)
    visit(page, "Decision", "Scores")
    press(page, "Download")
    model = download(page, "Model")
    rules = load_model(model).rules_
    assert load_model(model).guidance == GUIDANCE
    expected = rules.predict(table)
    files = {name: download(page, name) for name in ("Recipe", "Report", "Table", "Python")}
    files["SQL"] = download_sql(page, "DuckDB")
    page.keyboard.press("Escape")
    assert_exports_hold(files, rules, table, tmp_path)
    visit(page, "Report")
    press(page, "Runs", "link")
    expect(listed_runs(page)).to_have_count(3)
    assert_plain(page)

    press(page, "Compare", "link")
    clear_learners(page)
    type_learner(page, f"{RUN} (saved)")
    expect(page.get_by_text("5 fits.")).to_be_visible()
    press(page, "Compare")
    expect(page.get_by_text("provisional")).to_have_count(0, timeout=PATIENCE)
    wait_for_text(page, re.compile("zigzag.* Micro F1"))
    visit(page, "Score against size", "Every metric")

    press(page, "Predict", "link")
    upload(page, {"<u>zigzag.json": model.read_text()}, "Use a saved model")
    expect(page.get_by_text("Read its rules")).to_be_visible()
    upload(page, {FILE: text}, "new rows")
    press(page, "Then and now", "tab")
    expect(page.get_by_text("Now: 150 rows, 150 of them labelled")).to_be_visible()
    assert_plain(page)
    press(page, "All rows", "tab")
    expect(page.get_by_role("button", name="Download 150 rows")).to_be_visible()
    assert_plain(page)
    rows = cells(download(page, "Download 150 rows"))
    assert [int(row[f"predicted {LABELS[2]}"]) for row in rows] == expected[:, 2].tolist()
    assert {row["'=1+1"] for row in rows} == {*CATEGORIES[:2], f"'{CATEGORIES[2]}"}
    assert {row[NOTE][:2] for row in rows} == {"'=", "'+", "'@"}
    assert {row[f"'{TOOLS}"][:2] for row in rows} == {"**", "'+"}
    visit(page, "One row")
    typed = page.get_by_placeholder("Type a text")
    expect(page.get_by_text(f"“{TEXTS[0]}")).to_be_visible()
    typed.fill(TEXTS[1])
    expect(page.get_by_text(f"“{TEXTS[1]}”")).to_be_visible()
    assert_plain(page)
    typed.fill("a " * (MAX_CHARACTERS // 2 + 1))
    expect(page.get_by_role("alert")).to_contain_text(f"'{NOTE}' has 1,000,002 characters")


def guide(page):
    """Learn again under guidance on the text and the list, and look at the rule that it keeps."""
    box = page.get_by_role("textbox", name="Guidance")
    box.fill(f'NEVER "{TOOLS}" has "{ITEMS[0]} $x$ <img src=x>"')
    press(page, "Learn again")
    expect(page.get_by_role("alert")).to_contain_text(f'Choose from "{ITEMS[0]}", ')
    assert_plain(page)
    box.fill(GUIDANCE)
    press(page, "Learn again")
    expect(page.get_by_test_id("what-changed")).to_contain_text("<s>Tundra", timeout=PATIENCE)
    pick(page, "Tundra")
    expect(page.get_by_test_id("selected-rule")).to_contain_text("<em>Walrus")
    page.get_by_role("button", name="Never use it").last.hover()
    expect(page.get_by_test_id("stTooltipContent")).to_contain_text(json.dumps(ITEMS[1]))
    assert_plain(page)
    for view, shown in (("Distributions", ".xtick"), ("Rows", "table.texts")):
        press(page, view, "radio")
        expect(page.locator(shown).filter(has_text="<em>Walrus").first).to_be_visible()
        visit(page, "Rules")


def cells(path):
    return list(csv.DictReader(io.StringIO(path.read_text("utf-8-sig"))))


def assert_exports_hold(files, rules, table, folder):
    expected = rules.predict(table).tolist()
    recipe = [sys.executable, "-X", "utf8", files["Recipe"]]
    repeated = subprocess.run(recipe, cwd=folder, capture_output=True, check=True).stdout
    assert repeated.decode().strip() == str(rules)

    for shown in (files["Report"].read_text("utf-8"), rules._repr_html_()):
        assert [
            text for text in ("<b>amount", "<s>Tundra", "<em>Walrus") if escape(text) not in shown
        ] == []
        assert [tag for tag in (*SPELLINGS, "<img src=x") if tag[0] == "<" and tag in shown] == []
    assert not [
        c for row in cells(files["Table"]) for c in row.values() if c.startswith(("=", "@"))
    ]

    exec(files["Python"].read_text("utf-8"), module := {})
    given = map(module["predict"], json.loads(table.to_json(orient="records", date_format="iso")))
    assert [[int(label in row) for label in LABELS] for row in given] == expected
    with open_duckdb() as database:
        database.cursor.register("data", table)
        assert database.select(files["SQL"].read_text("utf-8")) == (LABELS, expected)
