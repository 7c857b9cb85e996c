"""The lessons on a phone, and the other pages on a phone and a tablet."""

import pytest
from playwright.sync_api import TimeoutError as PlaywrightTimeout
from playwright.sync_api import expect

from tests.browser.steps import ARE_CHARTS_DRAWN, POLLING, lesson_says, press, ready

PHONE, TABLET = {"width": 390, "height": 844}, {"width": 820, "height": 1180}
# Each returns the texts of what is wrong.
OFF_SCREEN = """parts => parts.filter(part => {
    const box = part.getBoundingClientRect();
    return box.width && (box.left < 0 || box.right > innerWidth);
}).map(part => part.textContent)"""
OVERPRINTED = """parts => parts.filter(part => parts.some(other => {
    const [a, b] = [part, other].map(each => each.getBoundingClientRect());
    return part !== other && Math.min(a.right, b.right) - Math.max(a.left, b.left) > 2
        && Math.min(a.bottom, b.bottom) - Math.max(a.top, b.top) > 2;
})).map(part => part.textContent)"""
TITLES = ".js-plotly-plot :is(.annotation-text, .legendtext, .gtitle)"
CONTROLS = ".stMain :is(.stButton, .stSlider, .stSelectbox, .stTextInput), .stMainMenu"
FAULTS = f"""() => [
    ...({OFF_SCREEN})([...document.querySelectorAll("{TITLES}, {CONTROLS}")]),
    ...({OVERPRINTED})([...document.querySelectorAll("{TITLES}")]),
]"""


def test_each_lesson_fits_a_phone_and_is_played_by_touch(server, browser):
    with browser.new_context(
        viewport=PHONE, has_touch=True, is_mobile=True, reduced_motion="reduce"
    ) as context:
        page = context.new_page()
        page.goto(f"{server}/learn")
        for role, name, verdict in (
            ("button", "rose on plot 5", "With 3 wrong squares"),
            ("radio", "Genes", "5 of the 14 symbols"),
            ("radio", "Breeding", "Child A"),
            ("radio", "Regions", "Overfitting."),
            ("radio", "Tokens", "C overtakes B."),
            ("button", "rule B covers plot 4", "No rule overtakes"),
            ("radio", "A whole run", "with tokens and"),
            ("radio", "Combinations", "Sharing pays."),
            ("radio", "Additions", "As published, it paints"),
            ("switch", "Final selection", "Final selection keeps only"),
            ("radio", "Race", "Evolution wins."),
            ("radio", "Losses", "Hamming loss asks for"),
            ("button", "more plots with mint", "mint (tied with 1 other)"),
        ):
            control = ready(page.get_by_role(role, name=name))
            assert min(control.bounding_box()[side] for side in ("width", "height")) >= 30
            control.tap()
            lesson_says(page, verdict)
            assert page.locator(".board *").evaluate_all(OFF_SCREEN) == []
            assert page.locator(".board").bounding_box()["height"] < PHONE["height"] - 60


def is_usable(page, title):
    """At both widths, no control or chart title is off screen, and no two titles meet."""
    is_in_order = f"({ARE_CHARTS_DRAWN})() && !({FAULTS})().length"
    for size in (PHONE, TABLET):
        page.set_viewport_size(size)
        expect(page.locator(TITLES).filter(has_text=title)).to_be_visible()
        try:
            page.wait_for_function(is_in_order, polling=POLLING)
        except PlaywrightTimeout:
            pytest.fail(f"At a width of {size['width']}: {page.evaluate(FAULTS)}")


def test_the_pages_are_usable_on_a_phone_and_a_tablet(server, page, finish_run):
    page.goto(f"{server}/?generations=3")
    is_usable(page, "Rows with each label")
    page.set_viewport_size(PHONE)
    expect(page.get_by_text("What do you want to predict?")).to_be_in_viewport()
    expect(page.get_by_text("Evolve rules")).not_to_be_in_viewport()
    page.set_viewport_size(TABLET)
    press(page, "Label sets", "tab")
    is_usable(page, "Rows with both labels")
    press(page, "Dependence", "tab")
    is_usable(page, "Given the features")
    finish_run()
    is_usable(page, "token winners together")
    press(page, "Population", "tab")
    is_usable(page, "Who holds the tokens")
    press(page, "Runs", "link")
    is_usable(page, "Score against size")
    press(page, "Rules", "link")
    press(page, "Distributions", "radio")
    is_usable(page, "topic")
    page.set_viewport_size(PHONE)
    press(page, "Download")
    expect(page.get_by_text("For a spreadsheet.")).to_be_in_viewport(ratio=1)
