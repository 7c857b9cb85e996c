import re

from playwright.sync_api import expect

from tests.browser.steps import press, settle


def says(page, text):
    expect(page.locator(".verdict")).to_contain_text(text, timeout=240_000)


def fits(page):
    """Nothing of the picture is cut off, and it and the controls are all on the first screen."""
    assert page.locator(".stage").evaluate("own => own.scrollWidth <= own.clientWidth")
    assert page.locator(".picture").evaluate("own => own.scrollHeight <= own.clientHeight + 2")
    for part in (page.get_by_test_id("stExpander"), page.get_by_test_id("stButtonGroup").last):
        expect(part).to_be_in_viewport(ratio=1)


def open_lesson(page, tab, verdict):
    press(page, tab, "radio")
    says(page, verdict)
    fits(page)


def pick(page, title, caption):
    settle(page)
    page.get_by_role("radiogroup", name=title).get_by_role(
        "radio", name=caption, exact=True
    ).click()


def test_each_lessons_controls_work(server, page):
    page.goto(f"{server}/learn")
    says(page, "With 4 wrong squares")
    fits(page)
    pick(page, "Or start from", "All but the rose")
    says(page, "With 1 wrong square")
    press(page, "rose on plot 5")
    says(page, "Perfect!")
    expect(page.get_by_text("All in one plot.")).to_be_hidden()
    page.get_by_text("Try this.").click()
    expect(page.get_by_text("All in one plot.")).to_be_visible()

    open_lesson(page, "Genes", "5 of the 14 symbols")
    pick(page, "Start from", "Tiny")
    says(page, "12 of the 14 symbols")
    page.get_by_label("head 1", exact=True).select_option(label="OR")
    says(page, re.compile("^2 of the 14 symbols"))
    page.get_by_role("slider", name="Level").fill("0")
    expect(page.locator(".tree text")).to_have_text(["OR", "?", "?"])

    open_lesson(page, "Breeding", "Child A")
    pick(page, "Operator", "Mutation")
    says(page, "Child A has 1 new symbol")
    children = page.locator(".family").inner_text()
    pick(page, "Seed", "3")
    expect(page.locator(".family")).not_to_have_text(children, use_inner_text=True)

    open_lesson(page, "Regions", "Overfitting.")
    press(page, "Play or stop")
    expect(page.locator(".player")).to_have_text(re.compile(r"generation [1-9]$"))
    pick(page, "Budget of conditions", "2")
    says(page, "Too simple.")
    pick(page, "Flukes (noise)", "0%")
    pick(page, "Budget of conditions", "4")
    says(page, "About right.")
    expect(page.locator(".region")).to_have_count(1)

    open_lesson(page, "Tokens", "C overtakes B.")
    press(page, "rule B covers plot 4")
    says(page, "No rule overtakes")
    pick(page, "Show", "A whole run")
    says(page, "with tokens and")
    fits(page)

    open_lesson(page, "Combinations", "Sharing pays.")
    pick(page, "The plants grow", "Overlapping")
    pick(page, "Budget of conditions", "12")
    says(page, "Nothing to share.")

    open_lesson(page, "Additions", "As published, it paints")
    press(page, "Final selection", "switch")
    says(page, "Final selection keeps only")
    press(page, "Laws", "switch")
    says(page, "These are now our default settings.")

    open_lesson(page, "Race", "Evolution wins.")

    open_lesson(page, "Losses", "Hamming loss asks for sunflower,")
    pick(page, "Steps of a greedy walk", "3")
    says(page, "missed the commonest answer")
    press(page, "more plots with mint")
    says(page, "greed was good enough")
    expect(page).to_have_url(re.compile("counts=14110040"))
    page.reload()
    says(page, "greed was good enough")


def test_a_link_sets_the_controls_and_what_is_wrong_in_it_is_told(server, page):
    page.goto(f"{server}/learn?lesson=regions&budget=2&luck=99999999")
    says(page, "Too simple.")
    expect(page.get_by_role("alert")).to_contain_text("this lesson has no luck '99999999'")


def test_a_help_text_links_to_its_lesson(server, page):
    page.goto(f"{server}/evolve")
    settle(page)
    page.get_by_role("button", name="Help for Objective").hover()
    with page.context.expect_page() as opened:
        page.get_by_role("link", name="The best answer depends on the loss").click()
    says(opened.value, "Hamming loss asks for")
