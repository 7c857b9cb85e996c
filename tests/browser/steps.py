"""What a visitor does on any page.

A step waits until the page is at rest, acts, and waits for the answer. An `expect` that follows
then holds at its first try. That matters: at each failed one, Playwright describes the whole page.
"""

from pathlib import Path

from playwright.sync_api import TimeoutError as PlaywrightTimeout
from playwright.sync_api import expect

FAINT_TEXTS = Path(__file__).with_name("contrast.js").read_text("utf-8")
IS_ANSWERED = Path(__file__).with_name("answered.js").read_text("utf-8")
# In milliseconds. On a new machine, a page may have to wait until the kernels are compiled.
PATIENCE = 240_000
# Playwright would look at each frame, which keeps the browser drawing frames.
POLLING = 20
ARE_CHARTS_DRAWN = """() => [...document.querySelectorAll(".live-chart")].every(
    chart => !chart.clientWidth || chart.layout?.width === chart.clientWidth
)"""


def settle(page):
    """Wait until the page has drawn the server's answer to the last step."""
    page.wait_for_function(IS_ANSWERED, polling=POLLING, timeout=PATIENCE)


def ready(control):
    """Wait for a control, and for the rest of the drawing that brought it."""
    settle(control.page)
    control.wait_for()
    settle(control.page)
    return control


def click(control, **options):
    ready(control).click(**options)
    settle(control.page)


def wait_for_text(page, text):
    """Wait for the words that end some long work, such as a run."""
    page.get_by_text(text).first.wait_for(timeout=PATIENCE)
    settle(page)


def lesson_says(page, text, **options):
    settle(page)
    expect(page.locator(".verdict")).to_contain_text(text, timeout=PATIENCE, **options)
    settle(page)


def faint_texts(page):
    """Return the texts whose contrast is under 4.5, in the dark theme or the light one."""
    faint = []
    for theme in ("dark", "light"):
        page.emulate_media(color_scheme=theme)
        expect(page.get_by_test_id("stApp")).to_have_css("color-scheme", theme)
        settle(page)
        # Colours fade from one theme to the other, and what was stale fades back in.
        page.wait_for_function("!document.getAnimations().some(a => a instanceof CSSTransition)")
        faint += page.locator("body *").evaluate_all(FAINT_TEXTS)
    return faint


def status(page):
    return page.get_by_test_id("status-line")


def listed_runs(page):
    return page.locator('[role="gridcell"][aria-colindex="1"]')


def upload(page, files, title="Or upload your data"):
    uploader = page.get_by_test_id("stFileUploader").filter(has_text=title)
    settle(page)
    expect(uploader).to_have_count(1)
    settle(page)
    payloads = []
    for name, content in files.items():
        buffer = content.encode() if isinstance(content, str) else content
        payloads.append({"name": name, "mimeType": "text/plain", "buffer": buffer})
    n_asked = page.evaluate("questions.asked")
    uploader.locator("input").set_input_files(payloads)
    # The page asks for a new drawing only once the files have arrived.
    page.wait_for_function(f"questions.asked > {n_asked}", polling=POLLING, timeout=PATIENCE)
    settle(page)


def choose(page, title, option):
    _click_option(page, title, option)
    page.mouse.click(5, 400)  # A list that takes several choices stays open.
    settle(page)


def _click_option(page, title, option):
    box = page.get_by_role("combobox", name=title)
    entry = page.get_by_role("option", name=option, exact=True)
    for tries_left in reversed(range(4)):
        ready(box).click()
        try:
            entry.click(timeout=5000)
            break
        except PlaywrightTimeout:  # Scrolling, or the page's answer to the last step, closed it.
            if not tries_left:
                raise


def press(page, name, role="button"):
    click(page.get_by_role(role, name=name, exact=role == "tab").first)


def slide(page, title, key):
    slider = page.locator(f'input[type="range"][aria-label="{title}"]')
    settle(page)
    slider.wait_for(state="attached")
    settle(page)
    slider.press(key)


def download(page, name):
    with page.expect_download() as started:
        press(page, name)
    return started.value.path()


def download_sql(page, database):
    """Choose a database in the open Download menu, which a click beside it would close."""
    _click_option(page, "Database", database)
    return download(page, "SQL")


def visit_tabs(page, *names):
    for name in names:
        press(page, name, "tab")
        page.wait_for_function(ARE_CHARTS_DRAWN, polling=POLLING)
        expect(page.get_by_test_id("stException")).to_have_count(0)


def wait_for_rival(page):
    """A Rules page that is drawn afterwards does not poll, so it can go stale."""
    expect(page.get_by_test_id("verdict-lines")).to_contain_text("A black box (", timeout=PATIENCE)


def pick(page, text):
    """Click the first rule or label in the list that has some text."""
    click(page.get_by_test_id("rule-list").get_by_role("button").filter(has_text=text).first)


def clear_learners(page):
    ready(page.get_by_text(" fits."))
    click(page.get_by_role("button", name="Clear all").last)
    expect(page.get_by_role("button", name="Compare")).to_be_disabled()


def type_learner(page, text):
    box = page.get_by_role("combobox", name="Learners")
    box.fill(text)
    page.get_by_role("option", name=text).first.click()
    page.keyboard.press("Escape")
    settle(page)


def another_tab(page, url=None):
    (tab := page.context.new_page()).goto(url or page.url)
    ready(status(tab))
    return tab


def tick(page, row):
    """Tick or untick a row of the table of runs, counted from 0."""
    listed_runs(page).nth(row).wait_for(state="attached")
    click(page.get_by_test_id("stDataFrame"), position={"x": 16, "y": 43 + 28 * row})


def open_ticked(page):
    """A select box's arrow is named Open too."""
    click(page.locator('[class*="st-key-open_"] button'))
