from playwright.sync_api import expect

from tests.browser.steps import press, status, upload
from tests.pages.test_updating import CHANGED, OLD


def test_a_rule_book_fails_its_check_is_updated_and_a_change_is_declined(server, page):
    page.goto(server)
    upload(page, {"parcels.csv": OLD})
    expect(status(page)).to_contain_text("parcels")
    press(page, "Predict", "link")
    book = "4. IF km > 80 THEN late\n7. IF kg > 80 THEN late"
    upload(page, {"book.txt": book}, "Use a saved model")
    upload(page, {"march.csv": CHANGED}, "Predict for a file")
    expect(page.get_by_text("rule 7 is right less often")).to_be_visible()
    press(page, "Update")
    page.wait_for_url("**/rules?*run=*")
    expect(status(page)).to_contain_text("parcels + march")
    page.reload()  # The update may not have ended.
    summary = page.get_by_test_id("update")
    expect(summary).to_contain_text("1 rule unchanged, 1 dropped, 1 added.")
    press(page, "Decline")
    expect(summary).to_contain_text("2 rules unchanged, 1 added, 1 change declined.")
    press(page, "Rules", "tab")
    expect(page.locator('.rule[data-pick^="7 "]')).to_contain_text("kg > 80")
