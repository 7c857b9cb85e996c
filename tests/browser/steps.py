"""What a visitor does on any page."""

from playwright.sync_api import expect


def settle(page):
    expect(page.get_by_test_id("stApp")).to_have_attribute("data-test-script-state", "notRunning")


def status(page):
    return page.get_by_test_id("status-line")


def listed_runs(page):
    return page.locator('[role="gridcell"][aria-colindex="1"]')


def upload(page, files, title="Or upload your data"):
    uploader = page.get_by_test_id("stFileUploader").filter(has_text=title)
    expect(uploader).to_have_count(1)
    settle(page)
    contents = {n: own.encode() if isinstance(own, str) else own for n, own in files.items()}
    uploader.locator("input").set_input_files(
        [{"name": n, "mimeType": "text/plain", "buffer": own} for n, own in contents.items()]
    )


def choose(page, title, option):
    box = page.get_by_role("combobox", name=title)
    expect(box).to_be_visible()
    settle(page)
    box.click()
    page.get_by_role("option", name=option, exact=True).click()
    page.mouse.click(5, 400)  # A list that takes several choices stays open.


def press(page, name, role="button"):
    control = page.get_by_role(role, name=name, exact=role == "tab").first
    expect(control).to_be_visible()
    settle(page)
    control.click()


def slide(page, title, key):
    slider = page.locator(f'input[type="range"][aria-label="{title}"]')
    expect(slider).to_be_attached()
    settle(page)
    slider.press(key)


def download(page, name):
    with page.expect_download() as started:
        press(page, name)
    return started.value.path()
