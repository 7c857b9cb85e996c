import pandas as pd
from playwright.sync_api import expect

from tests.browser.steps import PATIENCE, download, press, status, upload

LABEL = "=<b>late</b>"
ORDERS = pd.DataFrame({"order_id": [f"A-{7 * n}" for n in range(200)], "amount": range(200)})
ORDERS["amount"] = ORDERS["amount"] * 7 % 10
ORDERS[LABEL] = ((ORDERS["amount"] > 6) & (ORDERS.index != 4)).astype(int)


def test_suspect_labels_are_shown_kept_and_downloaded(server, page):
    page.goto(server)
    upload(page, {"orders.csv": ORDERS.to_csv(index=False)})
    expect(status(page)).to_contain_text("1 label")
    press(page, "Suspect labels", "tab")
    press(page, "Check the labels")
    expect(page.locator(".texts")).to_contain_text(f"5A-28{LABEL}", timeout=PATIENCE)
    page.reload()
    press(page, "Suspect labels", "tab")
    found = pd.read_csv(download(page, "Download CSV"))
    assert found[["row", "order_id", "label"]].to_numpy().tolist() == [[5, "A-28", f"'{LABEL}"]]
