from playwright.sync_api import expect

from mlcore.data.columns import Column
from mlcore.rules.files.model_file import SavedModel
from mlcore.rules.parsing import parse_rules
from mlcore.rules.ruleset import RuleSet
from tests.browser.steps import press, status, upload
from tests.browser.test_one_outcome import ORDERS


def test_typed_rules_are_put_beside_learned_ones(server, page):
    page.goto(f"{server}/rules?generations=2")
    upload(page, {"book.txt": "if users_affected >= 10 then engineer"}, "Use a saved model")
    press(page, "Learn rules and compare")
    expect(page.get_by_test_id("beside-learned")).to_contain_text("on the one label that yours")
    expect(status(page)).to_contain_text("book.txt")
    press(page, "Against learned rules", "tab")
    expect(page.get_by_text("Your rules never give 4 other labels")).to_be_visible()


def test_a_model_file_shows_the_promise_that_it_was_learned_under(server, page):
    blank = RuleSet((), (Column("amount", "number"),), ("late",), (0.2,))
    rules = parse_rules("IF amount > 37 THEN late", blank)
    saved = SavedModel(rules, settings={"guidance": "PRECISION 0.9"})
    page.goto(server)
    upload(page, {"orders.csv": ORDERS})
    press(page, "Rules", "link")
    upload(page, {"model.json": saved.to_json()}, "Use a saved model")
    press(page, "Decision", "tab")
    expect(page.get_by_text("Line 1 asks for a precision of 90%")).to_be_visible()
    expect(page.get_by_role("slider", name="Cut-off")).to_have_count(0)
