from playwright.sync_api import expect

from tests.browser.steps import press, status, upload

ORDERS = "amount,late\n" + "".join(f"{n % 50},{int(n % 50 > 37)}\n" for n in range(300))


def test_one_label_is_shown_in_plain_words(server, page, finish_run):
    page.goto(server)
    expect(page.get_by_role("tab", name="Label sets")).to_be_visible()
    upload(page, {"orders.csv": ORDERS})
    expect(status(page)).to_contain_text("1 label")
    expect(page.get_by_role("tab")).to_have_text(["Labels", "Columns", "Suspect labels"])
    finish_run()
    expect(page.get_by_text(". F1 is")).to_be_visible()
    press(page, "Rules", "link")
    expect(page.get_by_text("Without it, F1 would")).to_be_visible()
    press(page, "Size", "tab")
    expect(page.locator(".live-chart").filter(has_text="recommended")).to_be_visible()
    expect(page.locator(".ytitle")).to_have_text("F1")
    press(page, "Runs", "link")
    expect(
        page.locator(".live-chart").get_by_text("F1 on held-out rows", exact=True)
    ).to_be_visible()
