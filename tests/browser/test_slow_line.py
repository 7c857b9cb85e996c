"""A visitor acts again before the answer to the last action has arrived."""

from playwright.sync_api import expect

from tests.browser.steps import choose, press, status, upload


def set_header_row_and_close_its_fold(page, answers_held):
    press(page, "Header row")
    expect(field := page.get_by_role("spinbutton", name="Header row")).to_be_visible()
    with answers_held():
        field.fill("2")
        field.press("Enter")
        page.wait_for_timeout(1500)  # The server finishes with one action before the next comes.
        page.keyboard.press("Escape")
        page.wait_for_timeout(1500)


def test_the_old_label_column_is_not_chosen_again(server, page, answers_held):
    rows = [f"{n % 7},{['a; b', 'b', 'c'][n % 3]}" for n in range(30)]
    page.goto(server)
    upload(page, {"cases.csv": "\n".join(["one,two", "size,tags", *rows])})
    expect(page.get_by_role("button", name="Remove two")).to_be_visible()
    set_header_row_and_close_its_fold(page, answers_held)
    press(page, "Drop labels")
    choose(page, "Labels to drop", "c")
    expect(status(page)).to_contain_text("1 feature, 2 labels")
    expect(page.get_by_role("button", name="Remove tags")).to_be_visible()


def test_the_old_sample_does_not_replace_a_refused_upload(server, page, answers_held):
    rows = [f"0{1 + n % 9}/0{1 + n % 2}/2024,{['a; b', 'b', 'c'][n % 3]}" for n in range(30)]
    page.goto(server)
    upload(page, {"cases.csv": "\n".join(["one,two", "day,tags", *rows])})
    expect(page.get_by_role("alert")).to_contain_text("'one'")
    set_header_row_and_close_its_fold(page, answers_held)
    expect(page.get_by_role("alert")).to_contain_text("'day'")
    choose(page, "Date order", "Day first: 31/12")
    expect(status(page)).to_contain_text("cases · 30 rows")
