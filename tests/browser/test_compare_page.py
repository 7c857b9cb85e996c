import pandas as pd
from playwright.sync_api import expect

from tests.browser.steps import (
    choose,
    clear_learners,
    download,
    press,
    settle,
    type_learner,
    upload,
    wait_for_text,
)
from tests.tables import mixed_table


def test_learners_are_compared_over_several_data_sets(page, server):
    page.goto(f"{server}/compare")
    press(page, "Add data files")
    tables = {f"**{n}** <i>.csv": pd.concat(mixed_table(60, n), axis=1) for n in range(4)}
    upload(page, {name: table.to_csv(index=False) for name, table in tables.items()}, "Each file")
    expect(page.get_by_text("5 folds, 1 seed: up to 125 fits.")).to_be_visible()
    press(page, "Remove black-box")  # It would take longer than all the others together.
    press(page, "Folds and limits")
    page.get_by_role("spinbutton", name="Folds").fill("2")
    page.get_by_role("spinbutton", name="Folds").press("Enter")
    expect(page.get_by_text("2 folds, 1 seed: up to 40 fits.")).to_be_visible()
    page.keyboard.press("Escape")

    press(page, "Compare")
    wait_for_text(page, "best mean rank over 5 data sets")
    expect(page.get_by_role("button", name="Cancel")).to_have_count(0)
    scores = pd.read_csv(download(page, "CSV"))
    assert (len(scores), set(scores["folds"])) == (20, {2})
    assert r"{*}{*}0{*}{*} \textless{}i\textgreater{}" in download(page, "LaTeX").read_text()

    press(page, "Ranks and tests", "tab")
    choose(page, "Test the others against", "br-tree")
    expect(page.get_by_text("critical difference around br-tree")).to_be_visible()
    page.reload()
    press(page, "Ranks and tests", "tab")
    expect(page.get_by_text("critical difference around br-tree")).to_be_visible()
    expect(page.get_by_text("The learners differ by more than chance")).to_be_visible()
    expect(page.get_by_text("Mean rank (1 is the best)")).to_be_visible()
    press(page, "Score against size", "tab")
    choose(page, "Results on", "**1** <i>")
    expect(page.get_by_text("On **1** <i>, ")).to_be_visible()
    expect(page.get_by_text("Size of the model")).to_be_visible()
    expect(page.locator(".live-chart .scatterlayer .point")).to_have_count(4)


def test_a_saved_run_is_compared_and_a_slow_learner_is_cancelled_then_timed_out(
    page, server, finish_run
):
    page.goto(f"{server}/evolve?generations=1")
    finish_run()
    press(page, "Compare", "link")
    clear_learners(page)
    type_learner(page, "Run 1 (saved)")
    expect(page.get_by_text("5 folds, 1 seed: up to 5 fits.")).to_be_visible()
    type_learner(page, "bp-mll:epochs=1000000")
    expect(page.get_by_text("5 folds, 1 seed: up to 10 fits.")).to_be_visible()
    for start in ("Compare", "Do the rest"):
        press(page, start)
        press(page, "Cancel")
        wait_for_text(page, "Cancelled, with")

    press(page, "Folds and limits")
    page.get_by_role("spinbutton", name="Time limit").fill("5")
    page.keyboard.press("Enter")
    settle(page)
    page.keyboard.press("Escape")
    press(page, "Compare")
    wait_for_text(page, "It passed the time limit of 5 s.")
    expect(page.get_by_text("Run 1 (saved) has the best Micro F1")).to_be_visible()
    expect(page.get_by_text("unfinished")).to_have_count(0)
    press(page, "About the learners")
    press(page, "Choose the thesis's learners")
    page.keyboard.press("Escape")
    expect(page.get_by_text("5 folds, 1 seed: up to 55 fits.")).to_be_visible()
