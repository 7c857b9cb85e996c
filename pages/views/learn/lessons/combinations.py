"""Lesson 6: GC-1 and GC-label."""

from collections.abc import Iterator

import numpy as np

from mlcore.lessons import garden
from mlcore.lessons.combinations import BUDGETS, GARDENS, LearnedCombinations, learn
from mlcore.rules.ruleset import RuleSet
from pages.ui import style
from pages.views.learn.drawing import (
    classes,
    colour,
    div,
    garden_map,
    heading,
    meter,
    rectangle,
    rule_words,
    small,
    tag,
)
from pages.views.learn.lesson import LUCK, Lesson, LessonControl, Picture, numbers

_CSS = """<style>
.side { width: 27.5em; height: 26em; padding: 0.7em 0.9em; border: 1px solid var(--line);
  border-radius: 0.6em; }
.side p { margin: 0; font-size: 0.88em; }
.side .region { fill-opacity: 0.06; }
.coins { display: grid; grid-template-columns: repeat(4, 1fr); gap: 0.25em; }
.coins i { height: 1.3em; border-radius: 0.3em; box-shadow: inset 0 0 0 1px var(--line); }
.coins .spent { background: var(--faint); }
@container (max-width: 620px) {
  .side { width: 100%; height: auto; }
}
</style>"""
_LEARNERS = {
    "single": ("GC-1", "a rule names one plant"),
    "combinations": ("GC-label", "a rule may name several"),
}
# Where each plant's dot stands within a plot, to the right and down, so that all three show.
_OFFSETS = ((0, -0.19), (-0.2, 0.16), (0.2, 0.16))


def draw(beds: str, budget: int, luck: int) -> Picture:
    results = {kind: learn(beds, kind, budget, luck) for kind in _LEARNERS}
    sides = (_side(*_LEARNERS[kind], result, budget) for kind, result in results.items())
    return Picture(_CSS + div("row", sides, style="--gap: 1em"), _verdict(*results.values()))


def _side(name: str, note: str, result: LearnedCombinations, budget: int) -> str:
    rules = result.rules
    coins = (tag("i", classes(spent=place < rules.n_conditions)) for place in range(budget))
    figures = div(
        "stack",
        meter("Micro F1", result.score),
        "<br>",
        small(f"{rules.n_conditions} of {budget} conditions"),
        div("coins", coins),
        "<br>",
        small("● flower found<br>○ flower missed"),
        style="flex: 1",
    )
    layers = tag("g", "", _regions(rules)), tag("g", "", _flowers(result))
    plots = garden_map(16, f"The flowers, and the regions of {name}", *layers)
    return div(
        "side stack",
        heading(name, note),
        div("row", plots, figures, style="--gap: 1em"),
        (tag("p", "", rule_words(rule.body, rule.labels)) for rule in rules),
    )


def _regions(rules: RuleSet) -> Iterator[str]:
    """Draw each rule a little larger than the last, so that equal ones both show."""
    for place, rule in enumerate(rules):
        paint = colour(rule.labels[0]) if len(rule.labels) == 1 else "currentColor"
        for box in garden.boxes(rule.body):
            larger = np.add(box, 0.14 * place * np.array([-1, 1, -1, 1])).clip(0, garden.SIDE)
            yield rectangle(garden.Box(*larger), "region", fill=paint, stroke=paint)


def _flowers(result: LearnedCombinations) -> Iterator[str]:
    X = garden.tiles()
    for label, (plant, (right, down)) in enumerate(zip(result.rules.labels, _OFFSETS, strict=True)):
        for row in np.flatnonzero(result.truth[plant]):
            sun, water = X.iloc[row]
            paint = {"fill": colour(plant) if result.predicted[row, label] else "none"}
            centre = {"cx": sun + right, "cy": garden.SIDE - water + down}
            yield tag("circle", **centre, r=0.15, stroke=colour(plant), **paint)


def _verdict(single: LearnedCombinations, combined: LearnedCombinations) -> str:
    single_size = style.size_text(len(single.rules), single.rules.n_conditions)
    combined_size = style.size_text(len(combined.rules), combined.rules.n_conditions)
    if all(len(rule.labels) == 1 for rule in combined.rules):
        return (
            "<b>No need to share.</b> Here GC-label also gives each rule a single plant. It scores "
            f"{combined.score:.0%}, and GC-1 {single.score:.0%}."
        )
    return (
        f"<b>Sharing pays.</b> GC-label scores {combined.score:.0%} with {combined_size}. "
        f"GC-1 scores {single.score:.0%} with {single_size}."
    )


LESSON = Lesson(
    key="combinations",
    short_title="Combinations",
    intro=(
        "Our learner comes in two kinds. They differ in the part of a rule after THEN, its "
        "**consequent**. In **GC-1** it names one plant. In **GC-label** it may name several.\n\n"
        "Both get the same garden and the same budget. Dots are flowers, and each rectangle is a "
        "rule. Which does more with its conditions?"
    ),
    controls=[
        LessonControl(
            name="beds",
            label="The plants grow",
            options={name.capitalize(): name for name in GARDENS},
            default="together",
        ),
        LessonControl(
            name="budget", label="Budget of conditions", options=numbers(BUDGETS), default=8
        ),
        LUCK,
    ],
    draw=draw,
    question="When the beds overlap, what budget does GC-1 need to catch up?",
    answer=(
        "A budget of **12**, which buys an exact rule for each plant. GC-label then stops sharing "
        "too. With less, it lets one rule stand for plants that it nearly suits, and wins. When "
        "the plants grow **together**, one rule does the work of three. When they grow **apart**, "
        "the two learners score the same."
    ),
)
