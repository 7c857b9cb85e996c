import re

from playwright.sync_api import expect

from tests.browser.steps import FAINT_TEXTS, POLLING, click, lesson_says, press, settle

# A busy machine could miss the first frames of a film, so they are noted as they are shown.
NOTE_FRAMES = """board => {
    window.captions = [];
    const note = () => captions.push(board.querySelector(".player").textContent.trim());
    const changes = { childList: true, characterData: true, subtree: true };
    new MutationObserver(note).observe(board, changes);
}"""


def says(page, text):
    """Unlike `lesson_says`, it takes no notice of a verdict that is still hidden."""
    lesson_says(page, text, use_inner_text=True)


def fits(page):
    """All is whole on the first screen. The picture is legible, and its squares are one stop."""
    assert page.locator(".stage").evaluate("stage => stage.scrollWidth <= stage.clientWidth")
    assert page.locator(".picture").evaluate("part => part.scrollHeight <= part.clientHeight + 2")
    for part in (page.get_by_test_id("stExpander"), page.get_by_test_id("stButtonGroup").last):
        expect(part).to_be_in_viewport(ratio=1)
    assert page.locator(".board *").evaluate_all(FAINT_TEXTS) == []
    assert page.locator("[data-control]:not([tabindex='-1'])").count() <= 1


def skip_to_the_end(page, verdict):
    """A film that opens on its first frame gives its verdict only on its last."""
    slider = page.locator(".player input")
    expect(slider).to_have_value("0")
    expect(page.get_by_text(verdict)).to_be_hidden()
    slider.press("End")
    says(page, verdict)
    fits(page)


def open_lesson(page, tab, verdict):
    press(page, tab, "radio")
    says(page, verdict)
    fits(page)


def pick(page, title, caption):
    options = page.get_by_role("radiogroup", name=title)
    click(options.get_by_role("radio", name=caption, exact=True))


def test_each_lessons_controls_work(server, page):
    page.emulate_media(color_scheme="dark")
    page.goto(f"{server}/learn")
    says(page, "With 4 wrong squares")
    fits(page)
    pick(page, "Or start from", "All but the rose")
    says(page, "With 1 wrong square")
    settle(page)
    page.get_by_role("button", name="bluebell on plot 1").focus()
    for key in [*["ArrowDown"] * 4, *["ArrowRight"] * 3, "Enter"]:
        page.keyboard.press(key)
    says(page, "Perfect!")
    expect(page.get_by_role("button", name="rose on plot 5")).to_be_focused()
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
    says(page, "changed in 1 place")

    open_lesson(page, "Regions", "Overfitting.")
    page.locator(".board").evaluate(NOTE_FRAMES)
    press(page, "Play or stop")
    page.wait_for_function("captions.some(text => /generation [1-9]$/.test(text))", polling=POLLING)
    pick(page, "Budget of conditions", "4")
    says(page, "About right.")
    expect(page.locator(".region")).to_have_count(1)
    page.get_by_text("Try this.").click()
    expect(page.locator(".legendtext")).to_have_text(["Training plots", "New plots"])

    open_lesson(page, "Tokens", "C overtakes B.")
    press(page, "rule B covers plot 4")
    says(page, "No rule overtakes")
    pick(page, "Show", "A whole run")
    says(page, "Press Play")
    skip_to_the_end(page, "with tokens and")

    open_lesson(page, "Combinations", "Sharing pays.")

    open_lesson(page, "Additions", "As published, it paints")
    press(page, "Final selection", "switch")
    says(page, "Final selection keeps only")

    open_lesson(page, "Race", "Who will paint the beds")
    skip_to_the_end(page, "Evolution wins.")

    open_lesson(page, "Chance", "The first rules are random.")
    skip_to_the_end(page, "the learner keeps no rule")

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
    page.set_viewport_size({"width": 390, "height": 844})
    expect(page.locator(".map")).to_be_in_viewport(ratio=1)
