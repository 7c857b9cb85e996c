from dataclasses import replace

from playwright.sync_api import expect

from mlcore.data.columns import Column
from mlcore.rules.files.model_file import SavedModel
from mlcore.rules.parsing import parse_rules
from mlcore.rules.ruleset import RuleSet
from mlcore.selection.shortfalls import LEFT_TO_A_PERSON
from tests.browser.steps import press, settle, upload


def test_a_changed_row_says_so_and_can_be_restored(server, page):
    columns = Column("text", "text"), Column("city", "category", ("Bern", "Oslo", "Rome"))
    rules = parse_rules(
        "IF text contains any of {lost, stolen} AND city in {Oslo, Rome} THEN card",
        RuleSet((), columns, ("card", "fraud"), (0.1, 0.1)),
    )
    rules = replace(rules, unlearned=(("fraud", LEFT_TO_A_PERSON),))
    page.goto(f"{server}/predict")
    upload(page, {"model.json": SavedModel(rules).to_json()}, "Use a saved model")
    expect(page.get_by_text("Read its rules")).to_be_visible()
    upload(page, {"new.csv": "text,city,card,fraud\nhello,Oslo,1,0\nhi,Bern,0,0\n"}, "new rows")
    press(page, "One row", "tab")
    answer, text = page.get_by_test_id("prediction"), page.get_by_role("textbox", name="text")
    expect(answer).to_contain_text("Left to a person: 'fraud'")
    expect(page.get_by_text("fails on text contains any of {lost, stolen}.")).to_be_visible()

    def type_over():
        settle(page)
        text.fill("it was stolen")
        expect(page.get_by_text("this is no longer row 1")).to_be_visible()
        expect(answer).not_to_contain_text("True:")

    def go_to(row):
        page.get_by_role("spinbutton", name="Row, from").fill(row)
        page.keyboard.press("Enter")

    type_over()
    press(page, "Restore row")
    expect(text).to_have_value("hello")
    expect(answer).to_contain_text("True: card")
    type_over()
    go_to("2")
    expect(page.get_by_text("stolen} and city in {Oslo, Rome} (it is Bern).")).to_be_visible()
    go_to("1")
    expect(text).to_have_value("hello")
