from playwright.sync_api import expect

from tests.browser.steps import press, status, upload


def test_typed_rules_are_put_beside_learned_ones(server, page):
    page.goto(f"{server}/rules?generations=2")
    upload(page, {"book.txt": "if users_affected >= 10 then engineer"}, "Use a saved model")
    press(page, "Learn rules and compare")
    expect(page.get_by_test_id("beside-learned")).to_contain_text("on the one label that yours")
    expect(status(page)).to_contain_text("book.txt")
    press(page, "Against learned rules", "tab")
    expect(page.get_by_text("Your rules never give 4 other labels")).to_be_visible()
