import re

import numpy as np
import pandas as pd
from playwright.sync_api import expect

from tests.browser.steps import (
    PATIENCE,
    choose,
    click,
    listed_runs,
    press,
    ready,
    settle,
    slide,
    status,
    upload,
    wait_for_text,
)


def rules(page):
    return page.get_by_test_id("run-rules")


def forget_last_press(page):
    """On a quick machine, presses on two marks that lie close could make a double click."""
    ready(page.locator(".live-chart.js-plotly-plot")).evaluate("chart => delete chart.lastPress")


def test_live_tries_replace_each_other_until_one_is_kept(server, page):
    page.goto(f"{server}/evolve?sample=garden&live=true&max_conditions=3&generations=oops")
    expect(page.get_by_role("alert")).to_contain_text("generations must be a whole number")
    wait_for_text(page, "Finished")
    expect(status(page)).to_contain_text(re.compile("Garden.*live try.* [23] conditions"))
    slide(page, "Most conditions", "Home")
    expect(rules(page)).to_contain_text(re.compile(r"\b1 condition"))
    expect(page.get_by_text("the previous run's")).to_be_visible()
    page.wait_for_function(
        "() => document.querySelector('.live-chart')?.data?.some(trace => trace.opacity < 1)"
    )
    expect(page).to_have_url(re.compile("max_conditions=1"))
    press(page, "Keep this try")
    expect(status(page)).not_to_contain_text("live try")
    for budget in (2, 3):
        slide(page, "Most conditions", "ArrowRight")
        expect(page).to_have_url(re.compile(f"max_conditions={budget}"))
    press(page, "Runs", "link")
    expect(listed_runs(page)).to_have_text(["Run 2 (live try)", "Run 1"])


def test_the_other_voting_is_offered_where_it_does_better(server, page):
    marks = pd.DataFrame(np.random.default_rng(0).integers(5, size=(800, 15))).add_prefix("x")
    marks["label"] = 1 * (marks.sum(axis=1) > 30)
    page.goto(server)
    upload(page, {"marks.csv": marks.to_csv(index=False)})
    expect(status(page)).to_contain_text("15 features, 1 label")
    press(page, "Evolve", "link")
    press(page, "Start")
    wait_for_text(page, "voting does better on this data")
    press(page, "Learn with weighted voting")
    expect(status(page)).to_contain_text("Run 2")
    expect(rules(page)).to_contain_text(re.compile(r"label\s*\+\d"))
    expect(page.get_by_text("voting does better on this data")).to_have_count(0)


def test_a_run_is_tuned_rewound_continued_and_replayed(server, page):
    page.goto(f"{server}/evolve?generations=4")
    press(page, "Step")
    wait_for_text(page, "Paused, generation 0 of 4")
    page.get_by_text("Operators").click()
    slide(page, "Mutation", "End")
    choose(page, "Voting", "Weighted: points add up")
    expect(page.get_by_text("Changing Voting takes a new run")).to_be_visible()
    choose(page, "Voting", "Any rule gives its labels")
    press(page, "Resume")
    expect(page.get_by_text("Finished, generation 4 of 4")).to_be_visible()
    change = page.get_by_text("(1) From generation 1, Mutation: 1.")
    expect(change).to_be_visible()

    slide(page, "Generation", "Home")
    expect(page.get_by_text("In generation 0,")).to_be_visible()
    first = rules(page).locator("b").first.text_content()
    expect(status(page)).not_to_contain_text(first)
    press(page, "Keep this one")
    expect(status(page)).to_contain_text(first)
    press(page, "Continue to 14")
    expect(page.get_by_text("Finished, generation 14 of 14")).to_be_visible()
    expect(status(page)).to_contain_text(first)
    learned = rules(page).text_content()
    slide(page, "Generation", "End")
    expect(page.get_by_text("In generation 0,")).to_have_count(0)
    press(page, "Population", "tab")
    expect(page.get_by_text("The distinct rules of generation 14")).to_be_visible()

    press(page, "Runs", "link")
    press(page, "Replay")
    expect(status(page)).to_contain_text("Replay of Run 1")
    expect(page.get_by_text("Finished, generation 14 of 14")).to_be_visible()
    expect(change).to_be_visible()
    expect(rules(page)).to_have_text(learned)


def test_the_first_run_climbs_stops_by_itself_and_shows_where_its_rules_were_born(server, page):
    page.goto(f"{server}/evolve?sample=rooms")
    press(page, "Start")
    wait_for_text(page, "It stopped by itself")
    # Once the curve is whole the page is drawn anew, which would lose a click on its way.
    page.get_by_text("being filled in").wait_for(state="detached", timeout=PATIENCE)
    page.reload()
    parent = rules(page).get_by_text("PARENT", exact=True).first
    expect(parent).to_be_attached()
    expect(parent).to_be_hidden()
    assert page.locator(".st-key-run-rules").bounding_box()["height"] > 450

    title = rules(page).locator("b").first
    marks = page.locator(".live-chart .subplot.xy3 .point")
    expect(marks.first).to_be_visible()
    generations = marks.evaluate_all("marks => marks.map(mark => mark.__data__.x)")
    assert len(generations) > len(set(generations)) > 5
    for place, generation in enumerate(generations):
        forget_last_press(page)
        click(marks.nth(place), force=True)
        expect(title).to_have_text(re.compile(rf"^Born in generations? {generation}\b"))
        if generation == max(generations):
            expect(parent).to_be_visible()
        press(page, "Show all rules")
        expect(title).to_contain_text("26 rules")

    # The axes must not move under the second click of two.
    place_before = marks.first.bounding_box()
    forget_last_press(page)
    marks.first.dblclick(force=True)
    expect(title).to_have_text(re.compile(rf"^Born in generations? {generations[0]}\b"))
    assert marks.first.bounding_box() == place_before

    press(page, "Population", "tab")
    expect(band := page.locator(".annotation-text", has_text="rule ").first).to_be_visible()
    number, box = band.text_content().split()[1], band.bounding_box()
    settle(page)
    page.mouse.click(box["x"] - 40, box["y"] + box["height"] / 2)
    expect(page).to_have_url(re.compile("/rules"))
    picked = page.get_by_test_id("rule-list").locator('[aria-pressed="true"]')
    expect(picked).to_have_text(re.compile(rf"^\s*{number}\s*IF"))


def test_a_knob_opens_its_sweep_whose_result_is_adopted_and_cross_validated(server, page):
    page.goto(f"{server}/evolve?sample=garden&generations=0&population_size=40&max_conditions=2")
    press(page, "Knobs", "tab")
    press(page, "Which knobs matter here?")
    wait_for_text(page, re.compile("matters? here:"))
    settle(page)
    expect(page.locator(".ytick", has_text="Mutation")).to_have_count(0)
    row = page.locator(".ytick", has_text="Most conditions: 2 → 4").bounding_box()
    page.mouse.click(row["x"] + row["width"] / 2, row["y"] + row["height"] / 2)
    values = page.get_by_role("textbox", name="Values")
    expect(values).to_have_value("1, 2, 4, 8, 16")
    wait_for_text(page, "beats your current Most conditions: 2")

    choose(page, "Second parameter", "Population")
    expect(values).to_have_count(2)
    choose(page, "Second parameter", "None")
    expect(values).to_have_count(1)
    values.fill("20, lots")
    press(page, "Sweep")
    expect(page.get_by_role("alert")).to_contain_text("Most conditions must be a whole number")
    values.fill("20")
    press(page, "Sweep")
    wait_for_text(page, "Most conditions: 20 beats")
    press(page, "Use it")
    expect(page.get_by_text("Keep Most conditions: 20.")).to_be_visible()
    expect(page).to_have_url(re.compile("max_conditions=20"))

    press(page, "Cross-validation", "tab")
    press(page, "Cross-validate")
    expect(page.get_by_text(re.compile(r"Micro F1 is 0\.\d+ ± .* over 5 folds"))).to_be_visible()
    expect(page.get_by_text("but with Generations: 0, Most conditions: 20")).to_be_visible()
    press(page, "Sweep", "tab")
    expect(page.locator(".live-chart .xtick")).to_have_text(["2", "20"])
    settle(page)
    area = page.locator(".live-chart .nsewdrag").bounding_box()
    page.mouse.click(area["x"] + area["width"] / 4, area["y"] + area["height"] / 2)
    expect(page.get_by_text("Most conditions: 2 is worse")).to_be_visible()
    press(page, "Use this value")
    expect(page).to_have_url(re.compile("max_conditions=2(&|$)"))
    press(page, "Cross-validation", "tab")
    expect(page.get_by_text("the settings changed since (now Most conditions: 2)")).to_be_visible()
